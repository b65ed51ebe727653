#include "cli/recovery/score/table.h"

#include "cli/output.h"

#include <inttypes.h>

enum { ADDRESSES_PER_LINE = 8 };

static void print_row(const cJSON *row, const char *name) {
    double precision = 0, recall = 0, seconds = 0;
    if (!json_as_real(json_get(row, "precision"), &precision) ||
        !json_as_real(json_get(row, "recall"), &recall) ||
        !json_as_real(json_get(row, "seconds"), &seconds)) {
        output_line("%54s  %s: %s", "failed", name, json_text(row, "error"));
        return;
    }
    output_line("%9" PRIu64 " %7" PRIu64 " %7" PRIu64 " %10.5f %8.5f %8.3f  %s",
                json_u64_or(row, "tp", 0), json_u64_or(row, "fp", 0), json_u64_or(row, "fn", 0),
                precision, recall, seconds, name);
}

static void print_addresses(const cJSON *by_mode, const char *title) {
    const cJSON *list = NULL;
    cJSON_ArrayForEach (list, by_mode) {
        printf("\n%s (%s):", title, list->string);
        size_t count = 0;
        const cJSON *address = NULL;
        cJSON_ArrayForEach (address, list)
            printf("%s%s", count++ % ADDRESSES_PER_LINE ? " " : "\n  ", json_as_text(address));
        printf("\n");
    }
}

void score_print_table(const cJSON *result, bool is_single, bool with_errors) {
    const cJSON *binaries = json_get(result, "binaries");
    output_line("%9s %7s %7s %10s %8s %8s  %s", "TP", "FP", "FN", "precision", "recall", "seconds",
                "binary");
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, binaries)
        print_row(row, json_text(row, "path"));
    if (!is_single) {
        AUTO_FREE char *name =
            xasprintf("total (%" PRIu64 " failed)", json_u64_or(result, "failures", 0));
        print_row(result, name);
    } else if (with_errors) {
        print_addresses(json_get(binaries->child, "false_positives"), "False positives");
        print_addresses(json_get(binaries->child, "false_negatives"), "False negatives");
    }
}
