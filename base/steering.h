/* The characters that untrusted text may not send to a terminal. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* C0 and C1 controls, DEL, line and paragraph separators, and overrides of direction. */
static inline bool char_steers_display(uint32_t c) {
    return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}
