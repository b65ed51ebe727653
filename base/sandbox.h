/* Runs an untrusted program under bubblewrap: no network, no view of the user's files, an empty
 * environment, and limits. Nothing is written to the host, and nothing outlives the call. */
#pragma once
#include "base/process.h"

/* Appears as /work/NAME, the working folder, and may be executed. */
struct sandbox_file {
    const char *name;
    struct bytes content;
    bool writable;
};

struct sandbox_limits {
    unsigned wall_ms;
    size_t memory_bytes;  /* address space of each process */
    size_t output_bytes;  /* of each stream */
    size_t file_bytes;    /* of each file */
    size_t scratch_bytes; /* of /tmp; with 0 there is none */
    /* With 1, starting a process or a thread ends the program by SIGSYS. A higher limit is for
     * trusted tools such as a compiler: the kernel does not hold root to it. */
    unsigned processes;
};

struct sandbox_job {
    const char *const *argv;    /* argv[0] is an absolute path inside the sandbox */
    const char *executable;     /* what /proc/self/exe names, if not argv[0] */
    const char *const *env;     /* NAME=value entries; may be NULL */
    const char *const *visible; /* host paths to show read-only besides /usr; may be NULL */
    const struct sandbox_file *files;
    size_t file_count;
    struct bytes input;
    struct sandbox_limits limits;
};

/* Whether a sandbox works here. The error says how to get one. */
int sandbox_check(struct error *err);
/* Fails as sandbox_check does. A program ended by a signal has the status 128 plus that signal. */
int sandbox_run(const struct sandbox_job *job, struct process_result *result, struct error *err);
