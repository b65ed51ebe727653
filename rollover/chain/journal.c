#include "rollover/chain/journal.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json_file.h"
#include "base/map.h"
#include "base/path.h"

#include <errno.h>
#include <unistd.h>

enum { JOURNAL_VERSION = 1 };
#define JOURNAL_MAX_BYTES (1024 * MIB)

cJSON *journal_record(const struct chain *chain, const char *kind) {
    cJSON *record = json_new_object();
    json_add_u64(record, "version", JOURNAL_VERSION);
    json_add_text(record, "kind", kind);
    struct timestamp now = clock_timestamp();
    json_add_text(record, "at", now.text);
    json_add_u64(record, "session", chain->session_number);
    return record;
}

static char *spare_path(const struct chain *chain, const char *name) {
    return xasprintf("%s/" CHAIN_SPARE_FOLDER "/%s", chain->folder, name);
}

/* A new spare starts as a copy, since the journal may be older than spares are. */
static void append_to_spare(const char *path, const char *spare, const cJSON *record) {
    AUTO_BUF all = {0};
    if (file_exists(spare))
        json_file_append(spare, record, false, NULL);
    else if (dir_create_for(spare, NULL) == 0 &&
             file_read(path, JOURNAL_MAX_BYTES, &all, NULL) == 0)
        file_write_atomic(spare, buf_bytes(&all), 0600, NULL);
}

int journal_append(const struct chain *chain, const char *name, const cJSON *record, bool durable,
                   struct error *err) {
    AUTO_FREE char *path = chain_path(chain, name);
    if (dir_create_for(path, err) < 0 || json_file_append(path, record, durable, err) < 0)
        return -1;
    AUTO_FREE char *spare = durable ? spare_path(chain, name) : NULL;
    if (spare)
        append_to_spare(path, spare, record); /* the record is stored either way */
    return 0;
}

static void index_lines(struct bytes text, struct map *lines) {
    for (struct bytes line; bytes_next_line(&text, &line);)
        map_slot(lines, line);
}

static void add_line(struct buf *out, struct bytes line) {
    buf_add_bytes(out, line);
    buf_add_char(out, '\n');
}

/* Each copy has some of the lines, in their order. One that only the spare has goes in front of the
 * next line that both have. */
static void merge(struct bytes first, struct bytes spare, struct buf *out) {
    AUTO_MAP in_first = {0}, in_spare = {0};
    index_lines(first, &in_first);
    index_lines(spare, &in_spare);
    struct bytes line, other;
    while (bytes_next_line(&first, &line)) {
        while (map_find(&in_spare, line) && bytes_next_line(&spare, &other) &&
               !bytes_equal(other, line))
            if (!map_find(&in_first, other))
                add_line(out, other);
        add_line(out, line);
    }
    while (bytes_next_line(&spare, &other))
        if (!map_find(&in_first, other))
            add_line(out, other);
}

static int read_both(const struct chain *chain, const char *name, struct buf *out,
                     struct error *err) {
    AUTO_FREE char *path = chain_path(chain, name);
    bool missing = access(path, F_OK) < 0 && errno == ENOENT;
    if (!missing && file_read(path, JOURNAL_MAX_BYTES, out, err) < 0)
        return -1;
    AUTO_FREE char *other = spare_path(chain, name);
    AUTO_BUF spare = {0};
    if (file_read(other, JOURNAL_MAX_BYTES, &spare, NULL) < 0 ||
        bytes_equal(buf_bytes(&spare), buf_bytes(out)))
        return 0;
    AUTO_BUF first = *out;
    *out = (struct buf){0};
    merge(buf_bytes(&first), buf_bytes(&spare), out);
    return 0;
}

int journal_visit(const struct chain *chain, const char *name, journal_visitor *visit,
                  void *context, struct error *err) {
    AUTO_BUF text = {0};
    if (read_both(chain, name, &text, err) < 0)
        return -1;
    struct bytes rest = buf_bytes(&text), line;
    while (bytes_next_line(&rest, &line)) {
        AUTO_JSON *record = json_parse(line, NULL);
        if (json_u64_or(record, "version", 0) > JOURNAL_VERSION) {
            AUTO_FREE char *path = chain_path(chain, name);
            return json_file_too_new(path, err);
        }
        if (cJSON_IsObject(record))
            visit(&record, context);
    }
    return 0;
}

static void collect(cJSON **record, void *records) {
    json_add(records, NULL, json_take(record));
}

cJSON *journal_read(const struct chain *chain, const char *name, struct error *err) {
    AUTO_JSON *records = json_new_array();
    return journal_visit(chain, name, collect, records, err) < 0 ? NULL : json_take(&records);
}
