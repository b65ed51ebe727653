/* Runs an agent CLI with our hooks wired in, and replaces its process when a receipt calls for it.
 */
#pragma once
#include "drivers/harness/harness.h"
#include "rollover/chain/settings.h"

struct launcher_options {
    const struct harness *harness;
    const struct invocation *invocation;
    struct rollover_settings settings;
    uint64_t max_sessions; /* 0 means none, for this and the next two */
    uint64_t max_tokens;
    uint64_t max_seconds;
    const char *until;             /* a shell command of the user's that must pass, or NULL */
    const char *continues;         /* the chain to open a fresh session on, or NULL */
    void (*say)(const char *text); /* shows the user a notice; the text is not yet escaped */
};

struct launcher_result {
    bool started; /* false if it failed before the CLI ran at all */
    int status;
    int signal; /* that ended the CLI or us, so that the caller can end by it too; or 0 */
};

int launcher_run(const struct launcher_options *options, struct launcher_result *result,
                 struct error *err);
