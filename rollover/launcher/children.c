#include "rollover/launcher/children.h"

#include "base/fault.h"
#include "base/platform.h"
#include "base/process.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

pid_t children_spawn(const char *const *argv, const struct strlist *extra_env, const int stdio[3],
                     struct error *err) {
    if (fault_point("spawn") < 0)
        return error_errno(err, "cannot run '%s'", argv[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        if (stdio[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, stdio[i], i);
    AUTO_STRLIST env = {0};
    process_environment(NULL, strlist_argv(extra_env), &env);
    pid_t pid = -1;
    int code = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv,
                            (char *const *)strlist_argv(&env));
    posix_spawn_file_actions_destroy(&actions);
    errno = code;
    return code ? error_errno(err, "cannot run '%s'", argv[0]) : pid;
}

struct child_news children_reap(pid_t child) {
    struct child_news news = {0};
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (pid != child)
            continue;
        news.stopped = WIFSTOPPED(status);
        news.exited = !news.stopped;
        news.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        news.status = news.signal ? 128 + news.signal : WEXITSTATUS(status);
    }
    return news;
}

static bool is_shared(const struct harness *harness, pid_t pid) {
    AUTO_STRLIST arguments = {0};
    if (harness->is_shared_service)
        platform_process_arguments(pid, &arguments);
    return arguments.count > 0 && harness->is_shared_service(&arguments);
}

size_t children_signal_all(const struct harness *harness, int signal) {
    struct process_list below = platform_descendants();
    AUTO_FREE bool *spared = xcalloc(below.count, sizeof *spared);
    size_t count = 0;
    for (size_t i = 0; i < below.count; i++) {
        const struct process_info *process = &below.items[i];
        spared[i] = process->zombie || is_shared(harness, process->pid);
        for (size_t k = 0; k < i && !spared[i]; k++)
            spared[i] = spared[k] && below.items[k].pid == process->parent;
        if (spared[i])
            continue;
        count++;
        if (signal && kill(process->pid, signal) == 0)
            kill(process->pid, SIGCONT); /* a stopped process would never see it */
    }
    free(below.items);
    return count;
}
