#include "orchestrator/answer.h"

#include "orchestrator/phrase.h"

static size_t mistakes(const struct report *report) {
    return report->count - report->verdicts[VERDICT_VERIFIED] - report->verdicts[VERDICT_OBSERVED];
}

static bool is_better_report(const struct report *a, const struct report *b) {
    if (a->grounded != b->grounded)
        return a->grounded;
    if (a->information != b->information)
        return a->information > b->information;
    if (mistakes(a) != mistakes(b))
        return mistakes(a) < mistakes(b);
    return a->count > b->count;
}

/* Of replies that gave no report, one that lets the work go on is best. */
static int usefulness(const struct model_reply *reply) {
    return reply->kind == REPLY_OVERFLOW ? 2 : reply->kind >= REPLY_TEXT ? 1 : 0;
}

static bool is_better(const struct answer *a, const struct answer *b,
                      const struct model_reply *replies) {
    if (a->report && b->report)
        return is_better_report(a->report, b->report);
    if (a->report || b->report)
        return a->report != NULL;
    return usefulness(&replies[a->sample]) > usefulness(&replies[b->sample]);
}

int answer_choose(const struct model_reply *replies, size_t count, struct ledger *ledger,
                  struct target *target, const struct verify_options *options, struct answer *out,
                  struct error *err) {
    for (size_t i = 0; i < count; i++) {
        AUTO(answer_release) struct answer answer = {.sample = i};
        if (replies[i].kind == REPLY_CUT_OFF)
            error_set(&answer.mistake, ERROR_INPUT, "%s", phrase("reply_cut_off").text);
        if (replies[i].kind == REPLY_TEXT &&
            proposal_parse(buf_bytes(&replies[i].text), &answer.proposal, &answer.mistake) == 0) {
            answer.report = ledger_judge(ledger, target, answer.proposal.claims, options, err);
            if (!answer.report)
                return -1;
        }
        if (i == 0 || is_better(&answer, out, replies)) {
            struct answer beaten = *out;
            *out = answer;
            answer = beaten;
        }
    }
    return 0;
}

void answer_release(struct answer *answer) {
    report_free(answer->report);
    proposal_release(&answer->proposal);
    *answer = (struct answer){0};
}
