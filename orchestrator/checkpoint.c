#include "orchestrator/checkpoint.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json_file.h"
#include "base/path.h"
#include "base/project_dir.h"
#include "base/sha256.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>

enum {
    FORMAT_VERSION = 1,
    MAX_FILE_BYTES = 16 << 20,
    MAX_ITEM_BYTES = 4000,
    MAX_ITEMS = 100,
    MAX_NOTES = 12,
    LEAST_SHOWN_BYTES = 40,
};

struct checkpoint_store {
    char *root, *task, *subfolder;
    int lock;
};

static char *task_subfolder(const char *task, struct error *err) {
    if (path_is_safe_name(task))
        return xasprintf("sessions/%s", task);
    error_set(err, ERROR_INPUT,
              "'%.200s' cannot name a task; use up to 128 letters, digits, '.', '_' and '-'", task);
    return NULL;
}

struct checkpoint_store *checkpoint_open(const char *root, const char *task, struct error *err) {
    AUTO_FREE char *subfolder = task_subfolder(task, err);
    AUTO_FREE char *folder = subfolder ? project_dir_create(root, subfolder, err) : NULL;
    if (!folder)
        return NULL;
    AUTO_FREE char *path = path_join(folder, "lock");
    int lock = file_lock(path, 0, err);
    if (lock < 0) {
        if (err && err->system_code == EWOULDBLOCK)
            error_set(err, ERROR_INPUT,
                      "another run is working on task '%s'; wait for it, or choose another task",
                      task);
        return NULL;
    }
    struct checkpoint_store *store = xmalloc(sizeof *store);
    *store = (struct checkpoint_store){xstrdup(root), xstrdup(task), memory_take(&subfolder), lock};
    return store;
}

void checkpoint_close(struct checkpoint_store *store) {
    if (!store)
        return;
    fd_release(&store->lock);
    free(store->root);
    free(store->task);
    free(store->subfolder);
    free(store);
}

void checkpoint_release(struct checkpoint_store **store) {
    checkpoint_close(*store);
}

cJSON *checkpoint_load(const char *root, const char *task, struct error *err) {
    AUTO_FREE char *subfolder = task_subfolder(task, err);
    if (!subfolder)
        return NULL;
    AUTO_FREE char *relative = path_join(subfolder, "checkpoint.json");
    AUTO_FREE char *path = path_join(root, relative);
    if (project_dir_check(root, relative, err) < 0)
        return NULL;
    if (!file_exists(path))
        return json_new_object();
    uint64_t size;
    AUTO_FD regular = file_open_regular(path, &size, err);
    return regular < 0 ? NULL : json_file_read(path, FORMAT_VERSION, MAX_FILE_BYTES, err);
}

int checkpoint_save(struct checkpoint_store *store, cJSON *state, struct error *err) {
    json_set(state, "version", json_new_u64(FORMAT_VERSION));
    json_set(state, "task", json_new_text(store->task));
    json_set(state, "updated", json_new_text(clock_timestamp().text));
    AUTO_FREE char *folder = project_dir_create(store->root, store->subfolder, err);
    AUTO_FREE char *path = folder ? path_join(folder, "checkpoint.json") : NULL;
    return path ? json_file_write(path, state, err) : -1;
}

static char *receipt_path_in(const char *folder, uint64_t number) {
    return xasprintf("%s/%04" PRIu64 ".json", folder, number);
}

int checkpoint_add_receipt(struct checkpoint_store *store, cJSON *state, cJSON *receipt,
                           struct error *err) {
    AUTO_FREE char *history = path_join(store->subfolder, "history");
    AUTO_FREE char *folder = project_dir_create(store->root, history, err);
    if (!folder)
        return -1;
    /* A crash can leave a receipt that the state does not count yet. */
    uint64_t number = MIN_OF(json_u64_or(state, "receipts", 0), UINT32_MAX);
    AUTO_FREE char *path = NULL;
    do {
        free(path);
        path = receipt_path_in(folder, ++number);
    } while (file_exists(path));
    AUTO_FREE char *previous = receipt_path_in(folder, number - 1);
    struct sha256 hash;
    bool has_previous = sha256_of_file(previous, &hash, NULL) == 0;

    json_set(receipt, "version", json_new_u64(FORMAT_VERSION));
    json_set(receipt, "at", json_new_text(clock_timestamp().text));
    json_set(receipt, "task", json_new_text(store->task));
    json_set(receipt, "checkpoint", json_copy(json_get(state, "checkpoint")));
    json_set(receipt, "previous_receipt_sha256", json_new_text(has_previous ? hash.hex : NULL));
    if (json_file_write(path, receipt, err) < 0)
        return -1;
    json_set(state, "receipts", json_new_u64(number));
    return 0;
}

/* Anything but a string is kept as its JSON. NULL if it says nothing. */
static cJSON *bounded_text(const cJSON *given) {
    AUTO_BUF printed = {0};
    if (cJSON_IsString(given))
        buf_add(&printed, json_as_text(given));
    else if (given && !cJSON_IsNull(given))
        json_print(&printed, given);
    struct bytes text = buf_bytes(&printed);
    text.len = utf8_prefix_len(text, MAX_ITEM_BYTES);
    return bytes_trim(text).len ? json_new_bytes(text) : NULL;
}

static bool add_list(cJSON *checkpoint, const char *key, const cJSON *given) {
    cJSON *list = json_add_array(checkpoint, key);
    const cJSON *item = cJSON_IsArray(given) ? given->child : given;
    for (size_t count = 0; item && count < MAX_ITEMS; count++) {
        cJSON *text = bounded_text(item);
        if (text)
            json_add(list, NULL, text);
        item = item == given ? NULL : item->next;
    }
    return list->child != NULL;
}

bool checkpoint_set(cJSON *state, const cJSON *given) {
    AUTO_JSON *checkpoint = json_new_object();
    bool says_something = add_list(checkpoint, "decisions", json_get(given, "decisions"));
    says_something |= add_list(checkpoint, "todo", json_get(given, "todo"));
    cJSON *next = bounded_text(cJSON_IsString(given) ? given : json_get(given, "next"));
    json_add(checkpoint, "next", next ? next : json_new_text(""));
    if (says_something || next)
        json_set(state, "checkpoint", json_take(&checkpoint));
    return says_something || next;
}

void checkpoint_add_note(cJSON *state, const char *note) {
    struct bytes text = bytes_trim(bytes_of(note));
    if (text.len == 0)
        return;
    cJSON *notes = json_get(state, "notes");
    if (!cJSON_IsArray(notes))
        notes = json_set(state, "notes", json_new_array());
    text.len = utf8_prefix_len(text, MAX_ITEM_BYTES);
    json_add(notes, NULL, json_new_bytes(text));
    for (int excess = cJSON_GetArraySize(notes) - MAX_NOTES; excess > 0; excess--)
        cJSON_DeleteItemFromArray(notes, 0);
}

/* A line takes at most half of the room that is left, so that one long text hides no others. */
static void add_line(struct buf *section, size_t max_bytes, const char *key, const cJSON *value) {
    static const char cut[] = " [cut]";
    const char *text = json_as_text(value);
    size_t room = max_bytes - MIN_OF(max_bytes, section->len + strlen("\n\n") + strlen(cut));
    if (!text || !*text || room < LEAST_SHOWN_BYTES)
        return;
    AUTO_BUF line = {0};
    buf_printf(&line, "> %s: ", key);
    text_escape_line(&line, bytes_of(text));
    size_t len = utf8_prefix_len(buf_bytes(&line), MAX_OF(room / 2, LEAST_SHOWN_BYTES));
    buf_printf(section, "%.*s%s\n", (int)len, line.data, len < line.len ? cut : "");
}

void checkpoint_render(const cJSON *state, size_t max_bytes, struct buf *out) {
    static const char heading[] = "# HAND-OFF (UNVERIFIED)\n";
    static const char *const lists[] = {"todo", "decisions"};
    AUTO_BUF section = {0};
    buf_add(&section, heading);
    add_line(&section, max_bytes, "next", json_at(state, "checkpoint.next"));
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const cJSON *list = json_get(json_get(state, "checkpoint"), lists[i]), *item;
        cJSON_ArrayForEach (item, list) {
            add_line(&section, max_bytes, lists[i], item);
        }
    }
    const cJSON *notes = json_get(state, "notes");
    int count = cJSON_GetArraySize(notes);
    for (int back = 1; back <= MIN_OF(count, MAX_NOTES); back++)
        add_line(&section, max_bytes, "note", cJSON_GetArrayItem(notes, count - back));
    if (section.len > strlen(heading))
        buf_printf(out, "%s\n", buf_text(&section));
}
