/* One line from an MCP client. Tools really run, in a folder of their own that holds the file "f".
 */
#include "base/file.h"
#include "base/path.h"
#include "cli/mcp/rpc.h"
#include "fuzz.h"

#include <fcntl.h>
#include <unistd.h>

static char *folder;

static void remove_folder(void) {
    dir_remove_tree(folder, NULL);
}

static void make_folder(void) {
    folder = dir_create_temporary(NULL);
    AUTO_FREE char *file = folder ? path_join(folder, "f") : NULL;
    if (!file || unsetenv("REVERIFY_LEDGER_DIR") < 0 ||
        unsetenv("REVERIFY_ALLOW_NATIVE_EXEC") < 0 || setenv("HOME", folder, 1) < 0 ||
        file_write_atomic(file, bytes_of("\x55\x48\x89\xe5\xc3 some text"), 0600, NULL) < 0)
        abort();
    atexit(remove_folder);
}

/* Whether a string in it could be a path that leaves the folder. */
static bool may_leave(struct bytes line) {
    return bytes_contain(line, "\"/") || bytes_contain(line, "\\/") || bytes_contain(line, "..") ||
           bytes_contain(line, "\\u002");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes line = bytes_from(data, size);
    if (may_leave(line))
        return 0;
    if (!folder)
        make_folder();
    AUTO_FD start = open(".", O_RDONLY | O_CLOEXEC); /* libFuzzer's own paths may be relative */
    if (start < 0 || chdir(folder) < 0)
        abort();
    AUTO(recent_target_release) struct recent_target recent = {0};
    AUTO_JSON *reply = rpc_answer(line, &recent);
    if (fchdir(start) < 0)
        abort();
    if (!reply)
        return 0;
    AUTO_BUF text = {0};
    json_print(&text, reply);
    AUTO_JSON *again = json_parse_with(buf_bytes(&text), JSON_KEEP_DUPLICATES, NULL);
    if (!again || memchr(text.data, '\n', text.len))
        abort();
    return 0;
}
