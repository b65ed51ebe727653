/* What the sandbox needs from Linux itself. Elsewhere both calls fail, and there is no sandbox. */
#pragma once
#include "base/buf.h"

/* Appends a seccomp program for what namespaces and resource limits do not cover. */
bool sandbox_filter_build(bool may_fork, struct buf *out);
/* A file that lives in memory and closes on exec. Returns -1 with errno set. */
int sandbox_memory_file(void);
