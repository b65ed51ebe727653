#include "drivers/harness/totals.h"

#include "base/strlist.h"

static void add_number(cJSON *number, const cJSON *earlier) {
    AUTO_JSON *sum = json_new_array();
    uint64_t a, b;
    double x, y;
    if (json_as_u64(number, &a) && json_as_u64(earlier, &b))
        json_add_u64(sum, NULL, a + b);
    else if (json_as_real(number, &x) && json_as_real(earlier, &y))
        json_add_real(sum, NULL, x + y);
    if (json_is_number(sum->child))
        string_replace(&number->valuestring, sum->child->valuestring);
}

void totals_add(cJSON *result, const cJSON *earlier, const char *const *not_sums) {
    const cJSON *old;
    cJSON_ArrayForEach (old, earlier) {
        cJSON *now = json_get(result, old->string);
        if (names_include(not_sums, old->string))
            continue;
        if (!now && cJSON_IsObject(old))
            json_add(result, old->string, json_copy(old));
        else if (cJSON_IsObject(now) && cJSON_IsObject(old))
            totals_add(now, old, not_sums);
        else if (now)
            add_number(now, old);
    }
}
