/* The program, its memory and its children, with only what every Unix has. */
#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

static char *program_path;

void platform_start(const char *program_name) {
    AUTO_FREE char *found = program_name ? path_find_program(program_name) : NULL;
    program_path = found ? path_absolute(found) : NULL;
}

char *platform_program_path(void) {
    return program_path ? xstrdup(program_path) : NULL;
}

void platform_release_memory(void) {
}

/* Keeps another thread from starting a child before a new descriptor is marked. */
static pthread_mutex_t inheritance = PTHREAD_MUTEX_INITIALIZER;

static int open_pair(bool as_socket, int ends[2]) {
    pthread_mutex_lock(&inheritance);
    int status = as_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends);
    for (int i = 0; i < 2 && status == 0; i++)
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
    pthread_mutex_unlock(&inheritance);
    return status;
}

int platform_pipe(int ends[2]) {
    return open_pair(false, ends);
}

int platform_socket_pair(int ends[2]) {
    return open_pair(true, ends);
}

/* posix_spawn cannot change the folder, so a shell does. What it would only print is checked first.
 */
static int add_shell_prefix(const char *program, const char *cwd, struct strlist *words) {
    bool is_relative = strchr(program, '/') != NULL;
    AUTO_FREE char *wanted = is_relative ? path_join(cwd, program) : xstrdup(program);
    AUTO_FREE char *found = path_find_program(wanted);
    if (!dir_exists(cwd) || !found)
        return is_relative && file_exists(wanted) ? EACCES : ENOENT;
    AUTO_FREE char *here = path_absolute(".");
    strlist_add_all(words, "/bin/sh", "-c", "cd -P \"$0\" && exec \"$@\"", NULL);
    strlist_add_owned(words, path_join(here, cwd));
    strlist_add_owned(words, path_join(here, found));
    return 0;
}

int platform_spawn(pid_t *pid, const char *const *argv, const char *const *env, const char *cwd,
                   posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes) {
    AUTO_STRLIST words = {0};
    int code = cwd ? add_shell_prefix(*argv++, cwd, &words) : 0;
    if (code != 0)
        return code;
    for (; *argv; argv++)
        strlist_add(&words, *argv);
    const char *const *whole = strlist_argv(&words);
    pthread_mutex_lock(&inheritance);
    code =
        posix_spawnp(pid, whole[0], actions, attributes, (char *const *)whole, (char *const *)env);
    pthread_mutex_unlock(&inheritance);
    return code;
}
