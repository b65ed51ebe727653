#include "cli/mcp/ledger_access.h"

#include "base/clock.h"
#include "base/project_dir.h"
#include "cli/orchestrate/commands.h"
#include "rollover/checks.h"
#include "templates/ledger.h"

enum { JUDGING_MS = 45000 };

struct ledger *project_ledger_open(struct error *err) {
    AUTO_FREE char *root = project_dir_locate(NULL, NULL);
    return ledger_open(root, err);
}

struct verify_options request_options(const struct target *target, struct recorded_runs **runs) {
    struct verify_options options = granted_options();
    options.runs = *runs = checks_for_target(target);
    options.deadline_ms = clock_monotonic_ms() + JUDGING_MS;
    return options;
}

int project_ledger_view(struct ledger *ledger, struct target *target, size_t max_facts,
                        const char *find, struct ledger_view *view, struct error *err) {
    AUTO_RUNS *runs = NULL;
    struct verify_options options = request_options(target, &runs);
    const struct ledger_query query = {max_facts, find, .options = &options};
    return ledger_view(ledger, target, &query, view, err);
}

void view_as_context(const struct ledger_view *view, size_t max_bytes, struct buf *out) {
    if (view->established.count || view->known_false.count || view->stale.count)
        buf_add(out, template_ledger_preface_md);
    ledger_view_render(view, max_bytes, out);
}
