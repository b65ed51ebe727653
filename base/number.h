/* Numbers from text. Each call takes the whole text or fails; nothing wraps or is cut to fit. */
#pragma once
#include "base/attr.h"

#include <stdbool.h>
#include <stdint.h>

/* 0 to 15, or -1. */
int number_hex_digit(int c);
/* Decimal, or hex after 0x. */
MUST_USE bool number_parse_u64(const char *text, uint64_t *out);
/* The same after an optional minus. */
MUST_USE bool number_parse_i64(const char *text, int64_t *out);
/* Finite values only. */
MUST_USE bool number_parse_real(const char *text, double *out);
/* As number_parse_u64, or in thousands or millions: 200k, 1.5M. */
MUST_USE bool number_parse_count(const char *text, uint64_t *out);
/* Seconds, or with a unit: 90s, 30m, 1.5h, 2d. */
MUST_USE bool number_parse_seconds(const char *text, uint64_t *out);
