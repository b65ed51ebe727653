#include "ledger/ledger.h"

#include "base/path.h"
#include "base/text.h"
#include "ledger/database.h"
#include "ledger/entry.h"
#include "ledger/intake.h"
#include "templates/ledger.h"
#include "verifier/target.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { MAX_SHOWN_PATH_BYTES = 300 };

struct ledger *ledger_open(const char *root, struct error *err) {
    AUTO(ledger_release) struct ledger *ledger = xcalloc(1, sizeof *ledger);
    pthread_mutex_init(&ledger->lock, NULL);
    string_replace(&ledger->root, root);
    ledger->database = database_new(root);
    return database_connect(ledger->database, !root, err) < 0 ? NULL : memory_take(&ledger);
}

void ledger_close(struct ledger *ledger) {
    if (!ledger)
        return;
    database_free(ledger->database);
    pthread_mutex_destroy(&ledger->lock);
    free(ledger->root);
    free(ledger);
}

void ledger_release(struct ledger **ledger) {
    ledger_close(*ledger);
}

const char *ledger_path(const struct ledger *ledger) {
    return database_path(ledger->database);
}

struct lookup {
    struct ledger *ledger;
    const struct subject *subject;
};

static bool is_known(void *data, const struct result *result) {
    const struct lookup *lookup = data;
    AUTO_FREE char *key = entry_key(result);
    return store_has_fact(lookup->ledger, lookup->subject, key);
}

struct report *ledger_judge(struct ledger *ledger, struct target *target, const cJSON *claims,
                            const struct verify_options *options, struct error *err) {
    AUTO(subject_release) struct subject subject = {0};
    if (intake_subject(ledger, target, &subject, err) < 0)
        return NULL;
    struct lookup lookup = {ledger, &subject};
    struct verify_options asking = *options;
    asking.is_known = is_known;
    asking.is_known_data = &lookup;
    return verify_claims(target, claims, &asking, err);
}

int ledger_record(struct ledger *ledger, struct target *target, const struct report *report,
                  const char *label, struct ledger_added *added, struct error *err) {
    if (added)
        *added = (struct ledger_added){0};
    if (label && strlen(label) > LEDGER_MAX_LABEL_BYTES)
        return error_set(err, ERROR_INPUT, "a session label has at most %d bytes; shorten it",
                         LEDGER_MAX_LABEL_BYTES);
    AUTO(subject_release) struct subject subject = {0};
    if (subject_init(&subject, target, err) < 0)
        return -1;
    AUTO(store_batch_release) struct store_batch batch = {.label = label, .added = added};
    for (size_t i = 0; i < report->count; i++) {
        const struct result *result = &report->results[i];
        bool says_more = result->broader && result->duplicate && !result->trivial;
        if (result->verdict != VERDICT_VERIFIED || result->weight > 0 || result->known || says_more)
            store_batch_add(&batch, result, entry_from_result(report, result, subject.is_folder));
    }
    return intake_write(ledger, target, &subject, &batch, err);
}

int ledger_index(struct ledger *ledger, struct target *target, struct ledger_index *out,
                 struct error *err) {
    if (!target)
        return intake_python_folder(ledger, err) < 0 ? -1 : store_index(ledger, NULL, out, err);
    AUTO(subject_release) struct subject subject = {0};
    if (intake_subject(ledger, target, &subject, err) < 0 ||
        store_index(ledger, subject.key, out, err) < 0)
        return -1;
    if (out->count == 0)
        ARRAY_PUSH(*out, (struct ledger_target){
                             .sha256 = subject.is_folder ? NULL : xstrdup(subject.key)});
    out->items[0].size = subject.size;
    if (subject.path)
        string_replace(&out->items[0].path, subject.path);
    return 0;
}

void ledger_index_release(struct ledger_index *index) {
    for (size_t i = 0; i < index->count; i++) {
        free(index->items[i].sha256);
        free(index->items[i].path);
        free(index->items[i].updated);
    }
    free(index->items);
    *index = (struct ledger_index){0};
}

cJSON *ledger_target_json(const struct ledger *ledger, const struct ledger_target *item) {
    cJSON *object = json_new_object();
    json_add_text(object, "path", ledger_path(ledger));
    json_add_text(object, "sha256", item->sha256);
    json_add_u64(object, "size", item->size);
    cJSON *paths = json_add_array(object, "paths");
    if (item->path)
        json_add_text(paths, NULL, item->path);
    json_add_text(object, "updated", item->updated);
    counts_json(&item->counts, object);
    return object;
}

void ledger_target_line(const struct ledger_target *item, struct buf *out) {
    struct bytes name = bytes_of(item->path ? item->path : item->sha256);
    name.len = utf8_prefix_len(name, MAX_SHOWN_PATH_BYTES);
    AUTO_BUF escaped = {0};
    text_escape_line(&escaped, name);
    AUTO_BUF word = {0};
    text_shell_quote(&word, buf_text(&escaped));
    AUTO_FREE char *facts = xasprintf("%" PRIu64, item->counts.facts);
    AUTO_FREE char *refuted = xasprintf("%" PRIu64, item->counts.refuted);
    text_fill(out, item->path ? template_ledger_index_md : template_ledger_index_bytes_md, "target",
              buf_text(&word), "facts", facts, "refuted", refuted, NULL);
}

static bool is_inside_working_folder(const char *path) {
    AUTO_FREE char *here = path_absolute(".");
    AUTO_FREE char *there = path_absolute(path);
    return path_below(here, there) != NULL;
}

struct target *ledger_target_open(const struct ledger_target *item, struct error *err) {
    struct stat status;
    if (!item->path) {
        error_set(err, ERROR_INPUT, "bytes that had no path; name them to see their facts");
    } else if (stat(item->path, &status) < 0) {
        error_errno(err, "cannot read '%s'", item->path);
    } else if (!item->sha256) {
        if (S_ISDIR(status.st_mode) && is_inside_working_folder(item->path))
            return target_open_path(item->path, err);
        error_set(err, ERROR_INPUT, "'%s' is outside this folder; name it to see its facts",
                  item->path);
    } else {
        bool may_match = S_ISREG(status.st_mode) && (uint64_t)status.st_size == item->size;
        AUTO(target_release)
        struct target *target = may_match ? target_open_path(item->path, NULL) : NULL;
        if (target && text_equal(target_sha256(target, NULL), item->sha256))
            return memory_take(&target);
        error_set(err, ERROR_INPUT, "'%s' has changed, so these facts are not about it",
                  item->path);
    }
    return NULL;
}

int ledger_clear(struct ledger *ledger, struct target *target, struct error *err) {
    AUTO(subject_release) struct subject subject = {0};
    if (intake_subject(ledger, target, &subject, err) < 0)
        return -1;
    return store_clear(ledger, &subject, err);
}
