#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *err, const char *text) {
    size_t used = strlen(err->message);
    size_t len = MIN_OF(strlen(text), sizeof err->message - 1 - used);
    memcpy(err->message + used, text, len);
    err->message[used + len] = '\0';
}

static const char *next_step(int code) {
    switch (code) {
    case ENOSPC:
    case EDQUOT:
        return "; free some space and try again";
    case EACCES:
        return "; check its owner and mode";
    case EROFS:
        return "; choose a writable folder";
    case ENOENT:
    case ENOTDIR:
        return "; check the path";
    default:
        return "";
    }
}

int error_set(struct error *err, enum error_kind kind, const char *format, ...) {
    if (!err)
        return -1;
    struct error made = {.kind = kind}; /* an argument may point into `err` */
    va_list args;
    va_start(args, format);
    vsnprintf(made.message, sizeof made.message, format, args);
    va_end(args);
    *err = made;
    return -1;
}

int error_errno(struct error *err, const char *format, ...) {
    if (!err)
        return -1;
    struct error made = {.kind = ERROR_SYSTEM, .system_code = errno};
    va_list args;
    va_start(args, format);
    vsnprintf(made.message, sizeof made.message, format, args);
    va_end(args);
    append(&made, ": ");
    append(&made, strerror(made.system_code));
    append(&made, next_step(made.system_code));
    *err = made;
    return -1;
}

int error_prefix(struct error *err, const char *format, ...) {
    if (!err)
        return -1;
    struct error made = {.kind = err->kind, .system_code = err->system_code};
    va_list args;
    va_start(args, format);
    vsnprintf(made.message, sizeof made.message, format, args);
    va_end(args);
    append(&made, ": ");
    append(&made, err->message);
    *err = made;
    return -1;
}
