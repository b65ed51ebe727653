#include "base/random.h"

#include <time.h>
#include <unistd.h>

uint64_t random_u64(void) {
    uint64_t value;
    if (getentropy(&value, sizeof value) == 0)
        return value;
    /* A sandbox may forbid the call. Names need only differ. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return ((uint64_t)now.tv_sec << 30 ^ (uint64_t)now.tv_nsec ^ (uint64_t)getpid() << 44) *
           0x9e3779b97f4a7c15U;
}
