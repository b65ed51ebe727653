/* The part of runner.c that holds a call's arguments, and writes what the call did as text. */
#pragma once
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_ARGS = 16,
    SLOT_BYTES = 128 << 10,
    MAX_PRINTED_BYTES = 64 << 10,
    MAX_LINE_BYTES = 1 << 20,
    SPARE_FILL = 0x55,
    EXIT_MEMORY = 71,
    EXIT_OUTPUT = 72,
};

/* Integers are narrowed in place, so this assumes a little-endian machine. */
union scalar {
    int64_t integer;
    float f;
    double d;
    long double e;
    char *pointer;
};
struct argument {
    char form, kind;
    union scalar value;
    uint32_t size, spare; /* of a buffer, in bytes */
    char original[SLOT_BYTES];
    char *slot;
};
struct line {
    size_t len;
    char text[MAX_LINE_BYTES];
};

static const char *signature; /* the subject's own: two letters for the result, then per argument */
static struct argument arguments[MAX_ARGS];
static uint32_t argument_count;
static char reference_result_form, reference_result_kind;

static void put(struct line *line, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t room = sizeof line->text - line->len;
    size_t len = (size_t)vsnprintf(line->text + line->len, room, format, args);
    va_end(args);
    if (len >= room)
        _exit(EXIT_OUTPUT);
    line->len += len;
}

static void put_quoted(struct line *line, const char *text, size_t len) {
    if (len > MAX_PRINTED_BYTES || line->len + 4 * len + 8 > sizeof line->text)
        _exit(EXIT_OUTPUT);
    line->text[line->len++] = '"';
    for (size_t i = 0; i < len; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c == '"' || c == '\\' || c == '\n')
            put(line, "\\%c", c == '\n' ? 'n' : c);
        else if (c < ' ' || c > '~')
            put(line, "\\%03o", c);
        else
            line->text[line->len++] = (char)c;
    }
    line->text[line->len++] = '"';
}

static size_t kind_size(char kind) {
    if (kind == 'e')
        return sizeof(long double);
    return strchr("lLd", kind) ? 8 : strchr("iIf", kind) ? 4 : strchr("sS", kind) ? 2 : 1;
}

static bool kind_is_real(char kind) {
    return kind == 'f' || kind == 'd' || kind == 'e';
}

static void put_scalar(struct line *line, char kind, const void *at) {
    union scalar value = {0};
    memcpy(&value, at, kind_size(kind));
    int unused_bits = 64 - 8 * (int)kind_size(kind);
    long double real = kind == 'f' ? value.f : kind == 'd' ? value.d : value.e;
    if (kind_is_real(kind) && real != real)
        put(line, "nan");
    else if (kind_is_real(kind))
        put(line, "%.*Lg", real == (double)real ? 17 : 36, real);
    else if (strchr("asil", kind) || (kind == 'c' && (char)-1 < 0))
        put(line, "%lld", (long long)((uint64_t)value.integer << unused_bits) >> unused_bits);
    else
        put(line, "%llu", (unsigned long long)value.integer);
}

/* Returns false for a pointer to something of unknown size. */
static bool put_pointer(struct line *line, const char *pointer, bool is_text) {
    if (!pointer) {
        put(line, "NULL");
        return true;
    }
    for (uint32_t i = 0; i < argument_count; i++) {
        const struct argument *arg = &arguments[i];
        uintptr_t offset = (uintptr_t)pointer - (uintptr_t)arg->value.pointer;
        if (arg->form == '*' && offset <= arg->size + arg->spare) {
            put(line, "argument %u + %zu", i + 1, offset / kind_size(arg->kind));
            if (offset % kind_size(arg->kind))
                put(line, " + %zu bytes", offset % kind_size(arg->kind));
            return true;
        }
    }
    if (is_text)
        put_quoted(line, pointer, strlen(pointer));
    return is_text;
}

static bool put_result(struct line *line, const union scalar *result) {
    char kind = signature[1];
    if (kind == 'v' || reference_result_kind == 'v') {
        put(line, "void");
        return true;
    }
    /* A pointer and a 64-bit integer stand for each other, as in decompiled code. */
    bool is_pointer = signature[0] != '=';
    if (reference_result_form != '=' && (is_pointer || strchr("lL", kind)))
        return put_pointer(line, result->pointer, reference_result_kind == 'c');
    if (is_pointer)
        kind = 'L';
    /* A caller of the reference sees the same bits whether or not the candidate's type is signed.
     */
    if (!kind_is_real(kind) && !kind_is_real(reference_result_kind) &&
        kind_size(kind) == kind_size(reference_result_kind))
        kind = reference_result_kind;
    put_scalar(line, kind, result);
    return true;
}

/* With `whole` unset, text counts up to its terminator. */
static void put_changed_buffers(struct line *line, bool whole) {
    for (uint32_t i = 0; i < argument_count; i++) {
        const struct argument *arg = &arguments[i];
        const char *data = arg->value.pointer;
        size_t size = arg->size + arg->spare;
        if (arg->form != '*' || (whole && arg->kind != 'c') || !memcmp(data, arg->original, size))
            continue;
        if (arg->kind == 'c' && !whole && !strncmp(data, arg->original, size))
            continue;
        put(line, "; argument %u = ", i + 1);
        if (arg->kind == 'c') {
            while (whole && size > arg->size && data[size - 1] == SPARE_FILL)
                size--;
            put_quoted(line, data, whole ? size : strnlen(data, size));
            continue;
        }
        for (size_t at = 0; at < size; at += kind_size(arg->kind)) {
            put(line, at ? ", " : "{");
            put_scalar(line, arg->kind, data + at);
        }
        put(line, "}");
    }
}
