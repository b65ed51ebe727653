/* Adds up the usage figures of several sessions, so that one result can speak for the chain. */
#pragma once
#include "base/json.h"

/* Adds each number of `earlier` to the number in the same place of the object `result`, and copies
 * objects that only `earlier` has. Keys in `not_sums`, which ends with NULL, stay as they are. */
void totals_add(cJSON *result, const cJSON *earlier, const char *const *not_sums);
