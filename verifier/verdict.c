#include "verifier/verdict.h"

const char *verdict_name(enum verdict verdict) {
    static const char *const names[VERDICT_COUNT] = {
        [VERDICT_INCONCLUSIVE] = "INCONCLUSIVE", [VERDICT_VERIFIED] = "VERIFIED",
        [VERDICT_REFUTED] = "REFUTED",           [VERDICT_OBSERVED] = "OBSERVED",
        [VERDICT_INVALIDATED] = "INVALIDATED",
    };
    return names[verdict];
}

const char *tier_name(enum tier tier) {
    static const char *const names[TIER_COUNT] = {
        [TIER_DERIVED] = "DERIVED",
        [TIER_VERIFIED] = "VERIFIED",
        [TIER_TESTED] = "TESTED",
        [TIER_PROVEN] = "PROVEN",
    };
    return names[tier];
}
