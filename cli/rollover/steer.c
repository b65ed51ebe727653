/* `rollover request`, `snooze`, `off` and `on`: they act on a running chain. */
#include "base/text.h"
#include "cli/output.h"
#include "cli/rollover/commands.h"
#include "rollover/attach.h"
#include "rollover/chain/locate.h"
#include "rollover/intake.h"
#include "rollover/observe.h"
#include "rollover/own_command.h"
#include "rollover/policy.h"

#include <inttypes.h>

static void print_outcome(const struct args *args, const struct chain *chain, const char *outcome) {
    AUTO_JSON *result = json_new_object();
    json_add_text(result, "chain", chain->id);
    json_add_text(result, "outcome", outcome);
    if (args_given(args, "json"))
        output_json(result);
    else
        output_line("%s", outcome);
}

static int steer(const struct args *args, const char *id,
                 char *(*change)(struct chain *, const struct args *), struct error *err) {
    AUTO_CHAIN *chain = chain_open(id, err);
    if (!chain || intake_sync(chain, err) < 0)
        return -1;
    if (!chain_is_live(chain))
        return error_set(err, ERROR_INPUT,
                         "chain %s is not running; see 'reverify rollover "
                         "continue'",
                         chain->id);
    AUTO_FREE char *outcome = change(chain, args);
    if (attach_save(chain, NULL, NULL, err) < 0)
        return -1;
    print_outcome(args, chain, outcome);
    return EXIT_PASSED;
}

static int locate_and_steer(const struct args *args,
                            char *(*change)(struct chain *, const struct args *),
                            struct error *err) {
    AUTO_FREE char *id = locate_chain(args_operand(args, 0), true, err);
    return id ? steer(args, id, change, err) : -1;
}

static const char requested[] = "Rollover requested: a hand-off is asked for at the next step.";

static char *request(struct chain *chain, const struct args *args) {
    observe_request(chain, args_text(args, "reason"));
    return xstrdup(chain->guard.requested ? requested : "A rollover is under way already.");
}

static int run_request(const struct args *args, struct error *err) {
    if (locate_and_steer(args, request, err) == EXIT_PASSED)
        return EXIT_PASSED;
    /* A sandbox lets us read our state but not write it. The hook that follows is outside it. */
    AUTO_FREE char *id = args_operand(args, 0) ? NULL : locate_own_chain();
    AUTO_CHAIN *chain = id ? chain_read(id, NULL) : NULL;
    if (!chain)
        return -1;
    AUTO_FREE char *mark =
        xasprintf(REQUEST_MARK "%s] %s", chain->session, args_text(args, "reason"));
    output_notice("%s", mark);
    print_outcome(args, chain, requested);
    return EXIT_PASSED;
}

static char *snooze(struct chain *chain, const struct args *args) {
    struct guard_facts facts = policy_facts(chain);
    uint64_t due = MAX_OF(facts.tokens, guard_trigger(&chain->guard, &facts));
    if (guard_step(&chain->guard, GUARD_SNOOZE, &facts) == GUARD_DO_CANCEL)
        chain_log(chain, "cancelled", NULL);
    if (args_given(args, "by"))
        chain->guard.rearmed_at = due + args_number(args, "by");
    chain_log(chain, "snoozed", NULL);
    return xasprintf("Snoozed: no hand-off in this session before %" PRIu64 " tokens.",
                     chain->guard.rearmed_at);
}

static char *turn_off(struct chain *chain, UNUSED const struct args *args) {
    struct guard_facts facts = policy_facts(chain);
    if (guard_step(&chain->guard, GUARD_INTERRUPT, &facts) == GUARD_DO_CANCEL)
        chain_log(chain, "cancelled", NULL);
    chain->guard.off = true;
    chain->guard.requested = false;
    chain_log(chain, "off", NULL);
    return xstrdup("Rollover is off for this chain; native compaction is in charge.");
}

static char *turn_on(struct chain *chain, UNUSED const struct args *args) {
    chain->guard.off = false;
    if (chain->guard.phase == GUARD_WATCHING)
        guard_reset(&chain->guard);
    chain_log(chain, "on", NULL);
    return xstrdup(chain->threshold ? "Rollover is on for this chain."
                                    : "The threshold is 0, so only 'rollover request' rolls over.");
}

static int run_snooze(const struct args *args, struct error *err) {
    return locate_and_steer(args, snooze, err);
}

static int run_off(const struct args *args, struct error *err) {
    return locate_and_steer(args, turn_off, err);
}

static int run_on(const struct args *args, struct error *err) {
    return locate_and_steer(args, turn_on, err);
}

static const struct option_spec json_only[] = {OPTION_JSON, {0}};

const struct command command_rollover_request = {
    .name = "rollover request",
    .operands = "[CHAIN]",
    .summary = "roll over at the next step, whatever the context's size",
    .details = "The model or you may run it, inside a sandbox too.",
    .example = "reverify rollover request --reason \"the parser is finished\"",
    .options =
        (const struct option_spec[]){
            {"reason", OPTION_TEXT, "TEXT", "why, for the log", "requested"}, OPTION_JSON, {0}},
    .max_operands = 1,
    .run = run_request,
};

const struct command command_rollover_snooze = {
    .name = "rollover snooze",
    .operands = "[CHAIN]",
    .summary = "put the next rollover off by one step",
    .example = "reverify rollover snooze --by 50k",
    .options = (const struct option_spec[]){{"by", OPTION_NUMBER, "TOKENS", "by this much instead",
                                             .min = 1, .max = UINT32_MAX},
                                            OPTION_JSON,
                                            {0}},
    .max_operands = 1,
    .run = run_snooze,
};

const struct command command_rollover_off = {
    .name = "rollover off",
    .operands = "[CHAIN]",
    .summary = "leave the running chain to native compaction",
    .example = "reverify rollover off",
    .options = json_only,
    .max_operands = 1,
    .run = run_off,
};

const struct command command_rollover_on = {
    .name = "rollover on",
    .operands = "[CHAIN]",
    .summary = "undo 'rollover off' or 'rollover snooze'",
    .example = "reverify rollover on",
    .options = json_only,
    .max_operands = 1,
    .run = run_on,
};
