#include "base/sandbox.h"

#include "base/file.h"
#include "base/platform/sandbox_kernel.h"
#include "base/text.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_OPEN_FILES = 64, PROBE_MS = 30000 };

struct fd_list {
    int *items;
    size_t count, capacity;
};

static void fd_list_release(struct fd_list *fds) {
    for (size_t i = 0; i < fds->count; i++)
        fd_release(&fds->items[i]);
    free(fds->items);
}

/* Appends the number of a descriptor from which bubblewrap reads `content`. */
static int add_data(struct strlist *argv, struct fd_list *fds, struct bytes content,
                    struct error *err) {
    int fd = sandbox_memory_file();
    if (fd >= 0)
        ARRAY_PUSH(*fds, fd);
    if (fd < 0 || fd_write_all(fd, content) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return error_errno(err, "cannot pass a file to the sandbox");
    strlist_add_owned(argv, xasprintf("%d", fd));
    return 0;
}

static void add_system(struct strlist *argv, const struct sandbox_job *job) {
    static const char *const system[] = {
        "/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache",
    };
    for (size_t i = 0; i < COUNT_OF(system); i++) {
        char target[64] = "";
        if (readlink(system[i], target, sizeof target - 1) > 0)
            strlist_add_all(argv, "--symlink", target, system[i], NULL);
        else
            strlist_add_all(argv, "--ro-bind-try", system[i], system[i], NULL);
    }
    strlist_add_all(argv, "--dev", "/dev", "--remount-ro", "/dev", NULL);
    /* The loader and some tools find their own files by this link; /proc stays out. */
    const char *executable = job->executable ? job->executable : job->argv[0];
    strlist_add_all(argv, "--symlink", executable, "/proc/self/exe", NULL);
    if (job->limits.scratch_bytes) {
        strlist_add(argv, "--size");
        strlist_add_owned(argv, xasprintf("%zu", job->limits.scratch_bytes));
        strlist_add_all(argv, "--tmpfs", "/tmp", NULL);
    }
    for (const char *const *path = job->visible; path && *path; path++)
        strlist_add_all(argv, "--ro-bind-try", *path, *path, NULL);
}

static int add_files(struct strlist *argv, struct fd_list *fds, const struct sandbox_job *job,
                     struct error *err) {
    strlist_add_all(argv, "--dir", "/work", "--chdir", "/work", NULL);
    for (size_t i = 0; i < job->file_count; i++) {
        const struct sandbox_file *file = &job->files[i];
        strlist_add_all(argv, "--perms", "0700", file->writable ? "--bind-data" : "--file", NULL);
        if (add_data(argv, fds, file->content, err) < 0)
            return -1;
        strlist_add_owned(argv, xasprintf("/work/%s", file->name));
    }
    strlist_add_all(argv, "--remount-ro", "/", NULL);
    return 0;
}

/* Set from inside: outside, the limit on processes would count all of the user's. */
static void add_limits(struct strlist *argv, const struct sandbox_limits *limits) {
    strlist_add_all(argv, "/usr/bin/prlimit", "--core=0", NULL);
    strlist_add_owned(argv, xasprintf("--as=%zu", limits->memory_bytes));
    strlist_add_owned(argv, xasprintf("--fsize=%zu", limits->file_bytes));
    strlist_add_owned(argv, xasprintf("--nofile=%d", MAX_OPEN_FILES));
    if (limits->processes > 1)
        strlist_add_owned(argv, xasprintf("--nproc=%u", limits->processes));
    strlist_add(argv, "--");
}

static int launch(const struct sandbox_job *job, struct process_result *result, struct error *err) {
    AUTO_BUF filter = {0};
    if (!sandbox_filter_build(job->limits.processes > 1, &filter))
        return error_set(err, ERROR_SYSTEM, "it needs a build for Linux on x86-64 or AArch64");
    AUTO_STRLIST argv = {0};
    AUTO(fd_list_release) struct fd_list fds = {0};
    strlist_add_all(&argv, "bwrap", "--unshare-all", "--unshare-user", "--die-with-parent",
                    "--new-session", "--cap-drop", "ALL", "--hostname", "sandbox", "--seccomp",
                    NULL);
    if (add_data(&argv, &fds, buf_bytes(&filter), err) < 0)
        return -1;
    add_system(&argv, job);
    if (add_files(&argv, &fds, job, err) < 0)
        return -1;
    add_limits(&argv, &job->limits);
    for (const char *const *word = job->argv; *word; word++)
        strlist_add(&argv, *word);
    static const char *const no_variables[] = {NULL};
    struct process_options options = {
        .argv = strlist_argv(&argv),
        .env = job->env ? job->env : no_variables,
        .input = job->input,
        .timeout_ms = job->limits.wall_ms,
        .max_output = job->limits.output_bytes,
        .shared_fds = fds.items,
        .shared_fd_count = fds.count,
    };
    return process_run(&options, result, err);
}

int sandbox_check(struct error *err) {
    static atomic_bool works;
    if (works)
        return 0;
    const struct sandbox_job probe = {
        .argv = (const char *const[]){"/bin/true", NULL},
        .limits = {PROBE_MS, 64 * MIB, 4 * KIB, KIB, .scratch_bytes = MIB, .processes = 1},
    };
    AUTO_PROCESS result = {0};
    struct error cause = {0};
    if (launch(&probe, &result, &cause) < 0)
        return error_set(err, ERROR_SYSTEM, "code is only run in a sandbox, and there is none: %s",
                         cause.system_code == ENOENT ? "bwrap is not on PATH; install bubblewrap "
                                                       "0.7 or later (apt install bubblewrap)"
                                                     : cause.message);
    works = result.status == 0;
    if (works)
        return 0;
    AUTO_BUF said = {0};
    text_escape_line(&said, bytes_trim(buf_bytes(&result.errors)));
    return error_set(err, ERROR_SYSTEM,
                     "code is only run in a sandbox, and bubblewrap does not work here (%s); it "
                     "needs version 0.7 or later and unprivileged user namespaces, which a "
                     "container or AppArmor may forbid",
                     buf_text(&said));
}

int sandbox_run(const struct sandbox_job *job, struct process_result *result, struct error *err) {
    *result = (struct process_result){0};
    return sandbox_check(err) < 0 ? -1 : launch(job, result, err);
}
