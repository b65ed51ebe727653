/* The facts of one chain. Its private ledger holds a copy of every claim that it recorded or used,
 * so it outlives the project's own and is out of the model's reach. */
#pragma once
#include "ledger/view.h"
#include "rollover/chain/chain.h"

/* Fills `view` (start from {0}) with facts that were judged again just now, and appends the escaped
 * lines of # WORKSPACE, the most important first. Writes nothing, so it works inside a sandbox. */
int chain_facts(const struct chain *chain, size_t max_facts, struct ledger_view *view,
                struct strlist *workspace, struct error *err);

/* As ledger_record. Under a running chain, the results are marked as that chain's as well. */
int chain_facts_record(struct ledger *ledger, struct target *target, const struct report *report,
                       const char *label, struct ledger_added *added, struct error *err);
/* Judges what chain_facts_record marked in the project's ledger, and copies what holds. That
 * ledger is anyone's to damage, so a failure is only logged. */
void chain_facts_adopt(const struct chain *chain);

/* What it takes to judge claims about the chain's project within `time_ms`. */
struct chain_judging {
    struct target *project;
    struct ledger *ledger; /* the private one */
    struct recorded_runs *runs;
    struct verify_options options;
};

/* Start from {0}, and release it even after a failure. */
int chain_judging_init(struct chain_judging *judging, const struct chain *chain, unsigned time_ms,
                       struct error *err);
void chain_judging_release(struct chain_judging *judging);
#define AUTO_JUDGING AUTO(chain_judging_release) struct chain_judging

struct ledger *chain_open_project_ledger(const struct chain *chain, struct error *err);
