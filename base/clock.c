#include "base/clock.h"

#include <stdio.h>

uint64_t clock_monotonic_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void clock_sleep_ms(unsigned ms) {
    nanosleep(&(struct timespec){ms / 1000, (long)(ms % 1000) * 1000000}, NULL);
}

struct timestamp timestamp_of(struct timespec time) {
    struct timestamp stamp = {0};
    struct tm utc;
    if (!gmtime_r(&time.tv_sec, &utc))
        return stamp;
    size_t len = strftime(stamp.text, sizeof stamp.text, "%FT%T", &utc);
    snprintf(stamp.text + len, sizeof stamp.text - len, ".%03ldZ", time.tv_nsec / 1000000);
    return stamp;
}

struct timestamp clock_timestamp(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return timestamp_of(now);
}
