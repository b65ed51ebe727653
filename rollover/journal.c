#include "rollover/journal.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json_file.h"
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

int journal_append(const struct chain *chain, const char *name, const cJSON *record, bool durable,
                   struct error *err) {
    AUTO_FREE char *path = chain_path(chain, name);
    AUTO_FREE char *folder = path_parent(path);
    if (!dir_exists(folder) && dir_create(folder, 0700, err) < 0)
        return -1;
    return json_file_append(path, record, durable, err);
}

int journal_visit(const struct chain *chain, const char *name, journal_visitor *visit,
                  void *context, struct error *err) {
    AUTO_FREE char *path = chain_path(chain, name);
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return 0;
    AUTO_BUF text = {0};
    if (file_read(path, JOURNAL_MAX_BYTES, &text, err) < 0)
        return -1;
    struct bytes rest = buf_bytes(&text), line;
    while (bytes_next_line(&rest, &line)) {
        AUTO_JSON *record = json_parse(line, NULL);
        if (json_u64_or(record, "version", 0) > JOURNAL_VERSION)
            return error_set(err, ERROR_INPUT, "'%s' is from a newer reverify; upgrade to read it",
                             path);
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
