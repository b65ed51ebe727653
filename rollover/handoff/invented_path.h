/* Prose names files loosely, so a missing one is held against it only when nothing else explains
 * it.
 */
#pragma once
#include <stdbool.h>

struct folder;

/* `name` has an extension. False in any doubt. */
bool path_is_invented(struct folder *look, const char *name);
