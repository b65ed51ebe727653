/* Errors travel up in a caller-supplied struct; only the edge of a program prints them. */
#pragma once
#include "base/attr.h"

enum error_kind {
    ERROR_NONE,
    ERROR_USAGE,  /* the command line is wrong */
    ERROR_INPUT,  /* a file, claim or reply is wrong */
    ERROR_SYSTEM, /* the system refused */
};

/* Start from {0}. */
struct error {
    enum error_kind kind;
    int system_code; /* errno for ERROR_SYSTEM; otherwise 0, unless a header names one */
    char message[1024];
};

/* These return -1, so that `return error_set(...)` ends a function. `err` may be NULL. */
PRINTF_LIKE(3, 4) int error_set(struct error *err, enum error_kind kind, const char *format, ...);
/* Appends the cause in errno and, where one is known, the next step. */
PRINTF_LIKE(2, 3) int error_errno(struct error *err, const char *format, ...);
/* Puts "context: " in front of the message that `err` holds. */
PRINTF_LIKE(2, 3) int error_prefix(struct error *err, const char *format, ...);
