#include "base/platform.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>

void platform_adopt_orphans(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}
#else
void platform_adopt_orphans(void) {
}
#endif

#ifdef __GLIBC__
#include <malloc.h>

void platform_release_memory(void) {
    malloc_trim(0);
}
#else
void platform_release_memory(void) {
}
#endif

char *platform_program_path(void) {
    static const char replaced[] = " (deleted)"; /* after an upgrade, the new one has our path */
    char path[4096];
    ssize_t len = readlink("/proc/self/exe", path, sizeof path - 1);
    if (len <= 0)
        return NULL;
    path[len] = '\0';
    return xstrndup(path, (size_t)len - (text_ends_with(path, replaced) ? strlen(replaced) : 0));
}

static int read_proc(pid_t pid, const char *name, struct buf *out) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    return file_read(path, 4 * MIB, out, NULL);
}

bool platform_process_info(pid_t pid, struct process_info *out) {
    enum { STATE = 3, PARENT = 4, STARTED = 22 }; /* fields of proc(5) */
    *out = (struct process_info){.pid = pid};
    AUTO_BUF stat = {0};
    if (pid <= 0 || read_proc(pid, "stat", &stat) < 0)
        return pid > 0 && !dir_exists("/proc/self") && kill(pid, 0) == 0;
    const char *open = strchr(buf_text(&stat), '('), *at = strrchr(buf_text(&stat), ')');
    if (!open || !at)
        return false;
    snprintf(out->name, sizeof out->name, "%.*s", (int)(at - open - 1), open + 1);
    for (int field = STATE; field <= STARTED && (at = strchr(at, ' ')); field++) {
        at++;
        if (field == STATE)
            out->zombie = *at == 'Z' || *at == 'X';
        else if (field == PARENT)
            out->parent = (pid_t)strtol(at, NULL, 10);
        else if (field == STARTED)
            out->started = strtoull(at, NULL, 10);
    }
    return true;
}

struct process_list platform_descendants(pid_t root) {
    AUTO_STRLIST names = {0};
    dir_list("/proc", &names, NULL);
    struct process_list all = {0}, below = {0};
    for (size_t i = 0; i < names.count; i++) {
        uint64_t pid;
        struct process_info info;
        if (number_parse_u64(names.items[i], &pid) && platform_process_info((pid_t)pid, &info))
            ARRAY_PUSH(all, info);
    }
    pid_t parent = root;
    for (size_t next = 0;; parent = below.items[next++].pid) {
        for (size_t i = 0; i < all.count; i++) {
            if (all.items[i].parent == parent && all.items[i].pid != root) {
                ARRAY_PUSH(below, all.items[i]);
                all.items[i].parent = -1; /* a reused pid must not make a cycle */
            }
        }
        if (next == below.count)
            break;
    }
    free(all.items);
    return below;
}

void platform_process_arguments(pid_t pid, struct strlist *out) {
    AUTO_BUF line = {0};
    if (read_proc(pid, "cmdline", &line) < 0)
        return;
    for (size_t at = 0; at < line.len; at += strlen(line.data + at) + 1)
        strlist_add(out, line.data + at);
}

bool platform_process_lacks_terminal(pid_t pid) {
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++) {
        char path[64], target[64] = {0};
        snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)pid, fd);
        if (readlink(path, target, sizeof target - 1) > 0 &&
            !text_starts_with(target, "/dev/pts/") && !text_starts_with(target, "/dev/tty"))
            return true;
    }
    return false;
}
