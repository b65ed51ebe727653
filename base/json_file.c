#include "base/json_file.h"

#include "base/file.h"

cJSON *json_file_read(const char *path, uint64_t newest_version, size_t max_bytes,
                      struct error *err) {
    AUTO_BUF text = {0};
    if (file_read(path, max_bytes, &text, err) < 0)
        return NULL;
    AUTO_JSON *document = json_parse(buf_bytes(&text), err);
    uint64_t version = json_u64_or(document, "version", 0);
    if (!document)
        error_prefix(err, "'%s'", path);
    else if (version == 0)
        error_set(err, ERROR_INPUT, "'%s' has no format version; move it away", path);
    else if (version > newest_version)
        error_set(err, ERROR_INPUT, "'%s' was written by a newer reverify; upgrade", path);
    else
        return json_take(&document);
    return NULL;
}

int json_file_write(const char *path, const cJSON *document, struct error *err) {
    AUTO_BUF text = {0};
    json_print_pretty(&text, document);
    buf_add_char(&text, '\n');
    return file_write_atomic(path, buf_bytes(&text), 0600, err);
}

int json_file_append(const char *path, const cJSON *record, bool durable, struct error *err) {
    AUTO_BUF line = {0};
    json_print(&line, record);
    buf_add_char(&line, '\n');
    return file_append(path, buf_bytes(&line), durable, err);
}
