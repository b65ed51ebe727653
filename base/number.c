#include "base/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int number_hex_digit(int c) {
    if (c >= '0' && c <= '9')
        return c - '0';
    c |= 0x20;
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

bool number_parse_u64(const char *text, uint64_t *out) {
    unsigned radix = 10;
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X')) {
        radix = 16;
        text += 2;
    }
    if (!*text)
        return false;
    uint64_t value = 0;
    for (; *text; text++) {
        int digit = number_hex_digit((uint8_t)*text);
        if (digit < 0 || (unsigned)digit >= radix || __builtin_mul_overflow(value, radix, &value) ||
            __builtin_add_overflow(value, (unsigned)digit, &value))
            return false;
    }
    *out = value;
    return true;
}

bool number_parse_i64(const char *text, int64_t *out) {
    bool negative = *text == '-';
    uint64_t size;
    if (!number_parse_u64(text + negative, &size) || size > (uint64_t)INT64_MAX + negative)
        return false;
    *out = (int64_t)(negative ? 0 - size : size);
    return true;
}

bool number_parse_real(const char *text, double *out) {
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || isspace((uint8_t)*text) || !isfinite(value))
        return false;
    *out = value;
    return true;
}

/* `units[i]`, in either case, multiplies by `factors[i]`. */
static bool parse_with_unit(const char *text, const char *units, const double *factors,
                            uint64_t *out) {
    if (number_parse_u64(text, out))
        return true;
    size_t digits = strspn(text, "0123456789.");
    if (digits == 0 || !text[digits] || text[digits + 1])
        return false;
    const char *unit = strchr(units, tolower((uint8_t)text[digits]));
    char *end;
    double value = strtod(text, &end);
    if (!unit || end != text + digits || value * factors[unit - units] > 1e18)
        return false;
    *out = (uint64_t)llround(value * factors[unit - units]);
    return true;
}

bool number_parse_count(const char *text, uint64_t *out) {
    return parse_with_unit(text, "km", (const double[]){1e3, 1e6}, out);
}

bool number_parse_seconds(const char *text, uint64_t *out) {
    return parse_with_unit(text, "smhd", (const double[]){1, 60, 3600, 86400}, out);
}
