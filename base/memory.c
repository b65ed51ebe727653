#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

void *memory_checked(void *pointer) {
    if (pointer)
        return pointer;
    fputs("reverify: out of memory\n", stderr);
    abort();
}

void *xmalloc(size_t size) {
    return memory_checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size) {
    return memory_checked(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *old, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return memory_checked(NULL);
    return memory_checked(realloc(old, total ? total : 1));
}

char *xstrdup(const char *text) {
    return memory_checked(strdup(text));
}

char *xstrndup(const char *text, size_t len) {
    return memory_checked(strndup(text, len));
}

char *xasprintf(const char *format, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int len = vasprintf(&text, format, args);
    va_end(args);
    return memory_checked(len < 0 ? NULL : text);
}

void string_replace(char **slot, const char *text) {
    char *copy = text ? xstrdup(text) : NULL;
    free(*slot);
    *slot = copy;
}

void *memory_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (items && needed <= *capacity)
        return items;
    size_t doubled = *capacity > SIZE_MAX / 2 ? SIZE_MAX : MAX_OF(*capacity * 2, 16);
    *capacity = MAX_OF(doubled, needed);
    return xreallocarray(items, *capacity, item_size);
}
