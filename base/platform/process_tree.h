/* What both sides of the seam do with a list of processes. */
#pragma once
#include "base/platform.h"

/* Those of `all` that are below our own process, parents first. Uses up `all`. */
struct process_list process_tree_below_us(struct process_list all);
/* For a process that could not be looked up. */
bool process_exists(pid_t pid);
