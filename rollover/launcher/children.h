/* The launcher's child and all below it. The child shares our terminal and process group, so that
 * Ctrl-C, Ctrl-Z and resizing reach it as they reach the bare CLI. libuv's spawn is not used: it
 * resets ignored signals, and cannot reap the orphans that we adopt. */
#pragma once
#include "base/error.h"
#include "drivers/harness/harness.h"

#include <sys/types.h>

/* `stdio` holds the child's three descriptors; -1 gives it ours. Returns its pid. */
pid_t children_spawn(const char *const *argv, const struct strlist *extra_env, const int stdio[3],
                     struct error *err);

struct child_news {
    bool stopped;
    bool exited;
    int status; /* the exit status, or 128 plus the signal */
    int signal;
};

/* Reaps whatever has ended, and reports on `child`. */
struct child_news children_reap(pid_t child);

/* Sends `signal` (0 for none) to every process below us, except the harness's shared services.
 * Returns how many there were. */
size_t children_signal_all(const struct harness *harness, int signal);
