#include "base/platform/sandbox_kernel.h"

#include <errno.h>

bool sandbox_filter_build(UNUSED bool may_fork, UNUSED struct buf *out) {
    return false;
}

int sandbox_memory_file(void) {
    errno = ENOSYS;
    return -1;
}
