/* The outcomes of judging a claim. */
#pragma once

/* Zero is INCONCLUSIVE, so that a forgotten field can never verify. */
enum verdict {
    VERDICT_INCONCLUSIVE,
    VERDICT_VERIFIED,
    VERDICT_REFUTED,
    VERDICT_OBSERVED,
    VERDICT_INVALIDATED,
    VERDICT_COUNT
};

/* How a verified claim is known, from the weakest way to the strongest. */
enum tier { TIER_NONE, TIER_DERIVED, TIER_VERIFIED, TIER_TESTED, TIER_PROVEN, TIER_COUNT };

const char *verdict_name(enum verdict verdict); /* "VERIFIED" */
const char *tier_name(enum tier tier);          /* "PROVEN"; NULL for TIER_NONE */
