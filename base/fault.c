#include "base/fault.h"

#include "base/number.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

int fault_point(const char *name) {
    static atomic_uint passed;
    const char *plan = REVERIFY_FAULT_POINTS ? getenv("REVERIFY_FAULT") : NULL;
    if (text_equal(plan, "list"))
        fprintf(stderr, "reverify: fault point %s\n", name);
    const char *colon = plan ? strchr(plan, ':') : NULL;
    uint64_t chosen;
    if (!colon || !number_parse_u64(colon + 1, &chosen) || ++passed != chosen)
        return 0;
    fprintf(stderr, "reverify: injected fault at %s\n", name);
    if (text_starts_with(plan, "kill:"))
        raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}
