/* Allocation that cannot fail. Exhausted memory aborts, so cap every size that comes from input. */
#pragma once
#include "base/attr.h"

#include <stddef.h>
#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Returns `pointer`, or aborts if it is NULL. For other libraries' allocators. */
NEVER_NULL void *memory_checked(void *pointer);
NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *old, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t len);
NEVER_NULL PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);

/* Frees `*slot` and stores a copy of `text`, which may be NULL or point into `*slot`. */
void string_replace(char **slot, const char *text);

static inline void memory_release(void *pointer_to_pointer) {
    free(*(void **)pointer_to_pointer);
}
#define AUTO_FREE AUTO(memory_release)

/* Hands an AUTO_FREE pointer over to the caller. */
static inline void *memory_take(void *pointer_to_pointer) {
    void *taken = *(void **)pointer_to_pointer;
    *(void **)pointer_to_pointer = NULL;
    return taken;
}

NEVER_NULL void *memory_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Appends to `list`, any struct with `items`, `count` and `capacity`. */
#define ARRAY_PUSH(list, ...)                                                                      \
    do {                                                                                           \
        if ((list).count == (list).capacity)                                                       \
            (list).items = memory_grow((list).items, &(list).capacity, (list).count + 1,           \
                                       sizeof(__typeof__(*(list).items)));                         \
        (list).items[(list).count] = (__VA_ARGS__);                                                \
        (list).count++;                                                                            \
    } while (0)
