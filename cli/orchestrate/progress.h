/* Live progress on stderr: on a terminal, a status line below a log of events. Elsewhere only a
 * wait that is long enough to look like a hang is mentioned. Start with progress_new. */
#pragma once
#include "orchestrator/run.h"

struct progress {
    bool is_live, is_drawn;
    size_t targets, finished;
    uint64_t verdicts[VERDICT_COUNT];
    uint64_t started_ms;
    char latest[96];
};

struct progress progress_new(size_t targets);
void progress_step(struct progress *progress, const struct task_status *status);
/* As run_tasks, with the status line shown meanwhile and long waits mentioned. */
int progress_run(struct progress *progress, struct run_options *options,
                 struct run_observer observer, struct run_outcome *outcome, struct error *err);
/* Print between these two, so that the status line is not written over. */
void progress_hide(struct progress *progress);
void progress_show(struct progress *progress);
