#include "drivers/harness/drop_in.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

void drop_in_add_json(cJSON *files, const char *path, const cJSON *content) {
    AUTO_BUF text = {0};
    json_print_pretty(&text, content);
    json_add_textf(files, path, "%s\n", buf_text(&text));
}

int drop_in_write(const char *folder, const cJSON *files, struct error *err) {
    const cJSON *file;
    cJSON_ArrayForEach (file, files) {
        AUTO_FREE char *path = path_join(folder, file->string);
        AUTO_FREE char *parent = path_parent(path);
        AUTO_BUF present = {0};
        if (file_read(path, MIB, &present, NULL) == 0 &&
            text_equal(buf_text(&present), json_as_text(file)))
            continue;
        if (dir_create(parent, 0700, err) < 0 ||
            file_write_atomic(path, bytes_of(json_as_text(file)), 0600, err) < 0)
            return -1;
    }
    return 0;
}
