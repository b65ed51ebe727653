#include "rollover/workspace.h"

#include "base/json_file.h"

enum { START_VERSION = 1, MAX_EARLIER_FILES = 20000 };
static const char start_name[] = "workspace.json";

int workspace_start(const struct chain *chain, struct folder *folder, struct error *err) {
    AUTO_JSON *start = json_new_object();
    json_add_u64(start, "version", START_VERSION);
    const struct git_head *head = folder_head(folder, NULL);
    if (head)
        json_add_text(start, "head", buf_text(&head->commit));
    const struct tree *tree = folder_tree(folder, NULL);
    AUTO_JSON *earlier = json_new_object();
    size_t count = 0;
    for (size_t i = 0; tree && i < tree->count && count <= MAX_EARLIER_FILES; i++) {
        if (tree->items[i].change != CHANGE_NONE) {
            json_add_text(earlier, tree->items[i].path, tree->items[i].id);
            count++;
        }
    }
    if (tree && count <= MAX_EARLIER_FILES)
        json_add(start, "earlier", json_take(&earlier));
    AUTO_FREE char *path = chain_path(chain, start_name);
    return json_file_write(path, start, err);
}
