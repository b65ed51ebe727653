#include "base/platform/process_tree.h"

#include "base/memory.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

struct process_list process_tree_below_us(struct process_list all) {
    struct process_list below = {0};
    const pid_t self = getpid();
    pid_t parent = self;
    for (size_t next = 0;; parent = below.items[next++].pid) {
        for (size_t i = 0; i < all.count; i++) {
            if (all.items[i].parent == parent && all.items[i].pid != self) {
                ARRAY_PUSH(below, all.items[i]);
                all.items[i].parent = -1; /* a reused pid must not make a cycle */
            }
        }
        if (next == below.count)
            break;
    }
    free(all.items);
    return below;
}

bool process_exists(pid_t pid) {
    return pid > 0 && (kill(pid, 0) == 0 || errno == EPERM);
}
