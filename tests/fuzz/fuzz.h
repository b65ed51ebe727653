/* The entry point that libFuzzer calls, and what the targets share. */
#pragma once
#include "base/bytes.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds) {
    if (!holds)
        abort();
}

/* Takes what stands before the next `separator`, or all that is left, off `*rest`. */
static inline struct bytes take_part(struct bytes *rest, uint8_t separator) {
    const uint8_t *end = memchr(rest->data, separator, rest->len);
    struct bytes part = {rest->data, end ? (size_t)(end - rest->data) : rest->len};
    *rest = bytes_after(*rest, part.len + 1);
    return part;
}
