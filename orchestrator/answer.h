/* The verifier's choice among the samples that one request got. */
#pragma once
#include "drivers/model/model.h"
#include "ledger/ledger.h"
#include "orchestrator/proposal.h"

struct answer {
    struct proposal proposal;
    struct report *report; /* NULL unless a reply was well-formed */
    struct error mistake;  /* what is wrong with a reply that was not, worded for the model */
    size_t sample;
};

/* Judges each well-formed reply without recording it, and takes the best: grounded, then the most
 * information, then the fewest mistakes. Fails only if the target or the ledger cannot be read. */
int answer_choose(const struct model_reply *replies, size_t count, struct ledger *ledger,
                  struct target *target, const struct verify_options *options, struct answer *out,
                  struct error *err);
void answer_release(struct answer *answer);
