/* A folder for targets that touch files. It is HOME too, and holds "f" and "a.c". */
#pragma once
#include "base/file.h"
#include "base/path.h"
#include "fuzz.h"

#include <fcntl.h>
#include <unistd.h>

static char *scratch;

static inline void scratch_remove(void) {
    dir_remove_tree(scratch, NULL);
}

/* Makes it the working folder, and returns the former one. */
static inline int scratch_enter(void) {
    int former = open(".", O_RDONLY | O_CLOEXEC); /* libFuzzer's own paths may be relative */
    bool is_new = !scratch;
    if (is_new)
        scratch = dir_create_temporary(NULL);
    require(former >= 0 && scratch && chdir(scratch) == 0);
    if (!is_new)
        return former;
    atexit(scratch_remove);
    require(unsetenv("REVERIFY_LEDGER_DIR") == 0 && unsetenv("REVERIFY_ROLLOVER_STATE_DIR") == 0 &&
            unsetenv("REVERIFY_ALLOW_NATIVE_EXEC") == 0 && setenv("HOME", scratch, 1) == 0);
    require(file_write_atomic("f", bytes_of("\x55\x48\x89\xe5\xc3 some text"), 0600, NULL) == 0);
    require(file_write_atomic("a.c", bytes_of("int f(void) { return 1; }\n"), 0600, NULL) == 0);
    return former;
}

static inline void scratch_leave(int *former) {
    require(fchdir(*former) == 0);
    fd_release(former);
}
#define IN_SCRATCH AUTO(scratch_leave) UNUSED int former_folder = scratch_enter()

/* Whether a JSON string in it could be a path that leaves the folder. */
static inline bool may_leave_scratch(struct bytes json) {
    return bytes_contain(json, "\"/") || bytes_contain(json, "\\/") || bytes_contain(json, "..") ||
           bytes_contain(json, "\\u002");
}
