/* An entry is a judged claim in the form that is stored and exported, complete in itself:
 *
 *     {"grade": "VERIFIED", "claim": {...}, "identity": "...", "statement": "...",
 *      "rests_on": {path: hash}, "premises": [{"claim": ..., "identity": ...}]}
 *
 * The grade is a tier, OBSERVED or REFUTED. The last two keys are for folders alone. An entry or a
 * premise about one architecture of a universal file also has "slice", and an entry that rests on
 * random inputs has "seed". */
#pragma once
#include "verifier/verify.h"

/* NULL if the result is undecided, or too large to store. The caller frees it. */
cJSON *entry_from_result(const struct report *report, const struct result *result, bool in_folder);
cJSON *entry_premise(const struct result *result);
/* What the ledger files the result under. The caller frees it. */
char *entry_key(const struct result *result);
const char *entry_grade(const struct result *result); /* NULL if it is undecided */
bool entry_is_refutation(const cJSON *entry);

struct rejudged {
    const cJSON *entry;
    const struct result *result;
    const struct result *failed; /* the result or premise that is not as stored; NULL if it holds */
};

struct rejudging {
    struct rejudged *items; /* parallel to the entries */
    size_t count;
    cJSON *claims;
    struct report *report;
};

/* Judges an array of untrusted entries, and their premises, in one batch. */
int entries_rejudge(struct target *target, const cJSON *entries,
                    const struct verify_options *options, struct rejudging *out, struct error *err);
void rejudging_release(struct rejudging *rejudging);
