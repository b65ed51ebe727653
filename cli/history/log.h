/* The two ways to draw a timeline (rollover/history/timeline.h). */
#pragma once
#include "base/json.h"

/* The context's size over a whole chain, in at most a given number of columns. */
struct chart {
    struct chart_column {
        uint64_t tokens; /* the largest size that the column stands for */
        uint64_t session;
    } * items;
    size_t count, capacity;
    uint64_t top; /* of the scale */
};

void chart_init(struct chart *chart, const cJSON *timeline, size_t most_columns);
void chart_release(struct chart *chart);

struct short_count {
    char text[24]; /* 950, 9.5k, 200k, 1.2M */
};
struct short_count short_count(uint64_t count);

void log_print(const cJSON *timeline, size_t width);
/* One page that loads nothing and runs nothing. */
void log_write_html(const cJSON *timeline, struct buf *out);
