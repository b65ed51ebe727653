/* The result of `score` as text. */
#pragma once
#include "base/json.h"

/* A folder gets a total. A single binary gets, `with_errors`, the addresses that were wrong. */
void score_print_table(const cJSON *result, bool is_single, bool with_errors);
