/* Judges a saved report's claims again, and compares the two reports. */
#pragma once
#include "verifier/verify.h"

/* The claims of `saved`, which may come from the Python tool, and in `options` the seed and the
 * other settings that it was made with. Fails if it is no report, or of a newer format. */
cJSON *replay_claims(const cJSON *saved, struct verify_options *options, struct error *err);

enum replay_outcome {
    REPLAY_SAME,
    REPLAY_UNDECIDED, /* the only differences are claims that cannot be decided now */
    REPLAY_DIFFERENT,
};

/* Appends {"claim": number from 1 or null, "field", "saved", "now"} to `differences` for what
 * contradicts the saved report, and to `notes` for what does not: other versions, and weights that
 * a ledger or a fact sheet may have lowered. */
enum replay_outcome replay_compare(const cJSON *saved, const struct report *now, cJSON *differences,
                                   cJSON *notes);
