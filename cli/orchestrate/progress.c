#include "cli/orchestrate/progress.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/output.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LONG_WAIT_MS = 10000, DEFAULT_COLUMNS = 80 };

struct progress progress_new(size_t targets) {
    return (struct progress){.is_live =
                                 isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb"),
                             .targets = targets,
                             .started_ms = clock_monotonic_ms(),
                             .latest = "waiting for the model"};
}

void progress_hide(struct progress *progress) {
    if (progress->is_drawn)
        fputs("\r\033[K", stderr);
    progress->is_drawn = false;
}

void progress_show(struct progress *progress) {
    fflush(stdout);
    if (!progress->is_live)
        return;
    uint64_t seconds = (clock_monotonic_ms() - progress->started_ms) / 1000;
    AUTO_BUF line = {0};
    buf_printf(&line, "%" PRIu64 ":%02" PRIu64 "  ", seconds / 60, seconds % 60);
    if (progress->targets > 1)
        buf_printf(&line, "%zu/%zu targets  ", progress->finished, progress->targets);
    buf_printf(&line, "%" PRIu64 " verified, %" PRIu64 " observed, %" PRIu64 " refuted  ",
               progress->verdicts[VERDICT_VERIFIED], progress->verdicts[VERDICT_OBSERVED],
               progress->verdicts[VERDICT_REFUTED]);
    text_escape_line(&line, bytes_of(progress->latest));
    struct winsize size;
    bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    size_t len = utf8_prefix_len(buf_bytes(&line), (sized ? size.ws_col : DEFAULT_COLUMNS) - 1U);
    fprintf(stderr, "\r%.*s\033[K", (int)len, line.data);
    progress->is_drawn = true;
}

void progress_step(struct progress *progress, const struct task_status *status) {
    for (size_t i = 0; status->answered && i < VERDICT_COUNT; i++)
        progress->verdicts[i] += status->verdicts[i];
    snprintf(progress->latest, sizeof progress->latest,
             "%.30s: session %" PRIu64 ", turn %" PRIu64 ", %.1fk tokens",
             path_name(status->target), status->session, status->turn,
             (double)status->context_tokens / 1000);
    if (progress->is_live && progress->targets == 1 && ending_is_rollover(status->ending)) {
        progress_hide(progress);
        output_notice("session %" PRIu64 " ended (%s)", status->session,
                      session_ending_name(status->ending));
    }
    progress_show(progress);
}

static void on_wait(void *data, const char *why, uint64_t wait_ms) {
    struct progress *progress = data;
    if (!progress->is_live && wait_ms < LONG_WAIT_MS)
        return;
    progress_hide(progress);
    output_notice("%s; trying again in %.1f s", why, (double)wait_ms / 1000);
    progress_show(progress);
}

int progress_run(struct progress *progress, struct run_options *options,
                 struct run_observer observer, struct run_outcome *outcome, struct error *err) {
    options->observer = observer;
    options->model.on_wait = on_wait;
    options->model.wait_data = progress;
    progress_show(progress);
    int status = run_tasks(options, outcome, err);
    progress_hide(progress);
    return status;
}
