#include "verifier/live_file.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FINE_STAMP_MS = 20, WHOLE_SECOND_STAMP_MS = 2000 };

/* The signal handler walks these without a lock, so they are reused and never freed. */
struct live_file {
    struct live_file *next;
    atomic_bool in_use, lost_pages;
    uint8_t *_Atomic start; /* NULL unless it is mapped */
    atomic_size_t size;
    int fd;
    struct stat seen;
};

static struct live_file *_Atomic files;
static struct sigaction earlier_action;
static size_t page_bytes;

static void *map_zeros(void *at, size_t size) {
    return mmap(at, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

static void on_bus_error(int number, siginfo_t *info, UNUSED void *context) {
    for (struct live_file *each = files; each; each = each->next) {
        uint8_t *start = each->start;
        size_t at = (uintptr_t)info->si_addr - (uintptr_t)start;
        if (!start || at >= each->size)
            continue;
        each->lost_pages = true;
        at -= at % page_bytes;
        if (map_zeros(start + at, each->size - at) != MAP_FAILED)
            return;
    }
    sigaction(number, &earlier_action, NULL);
    raise(number);
}

static void catch_bus_errors(void) {
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, &earlier_action);
}

static struct live_file *take_record(void) {
    for (struct live_file *each = files; each; each = each->next)
        if (!atomic_exchange(&each->in_use, true))
            return each;
    struct live_file *record = xcalloc(1, sizeof *record);
    record->in_use = true;
    while (!atomic_compare_exchange_weak(&files, &record->next, record))
        continue;
    return record;
}

/* Two writes within one tick of the file system's clock get the same stamp. */
static void outwait_stamp(struct timespec stamp) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double age_ms =
        difftime(now.tv_sec, stamp.tv_sec) * 1e3 + (double)(now.tv_nsec - stamp.tv_nsec) / 1e6;
    double tick_ms = stamp.tv_nsec ? FINE_STAMP_MS : WHOLE_SECOND_STAMP_MS;
    if (age_ms >= 0 && age_ms < tick_ms)
        clock_sleep_ms((unsigned)(tick_ms - age_ms) + 1);
}

struct live_file *live_file_open(int fd, const char *name, struct error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_bus_errors);
    struct live_file *file = take_record();
    file->lost_pages = false;
    file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (file->fd >= 0 && fstat(fd, &file->seen) == 0) {
        file->size = (size_t)file->seen.st_size;
        void *room = map_zeros(NULL, file->size + page_bytes);
        file->start = room == MAP_FAILED ? NULL : room;
    }
    if (!file->start ||
        mmap(file->start, file->size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == MAP_FAILED) {
        error_errno(err, "cannot map '%s'", name);
        live_file_close(file);
        return NULL;
    }
    outwait_stamp(file->seen.st_ctim);
    return file;
}

void live_file_close(struct live_file *file) {
    if (!file)
        return;
    uint8_t *start = atomic_exchange(&file->start, NULL);
    if (start)
        munmap(start, file->size + page_bytes);
    if (file->fd >= 0)
        close(file->fd);
    file->in_use = false;
}

struct bytes live_file_bytes(const struct live_file *file) {
    return bytes_from(file->start, file->size);
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* A writer can put the modification time back, but not the change time. A link moves that too. */
bool live_file_has_changed(const struct live_file *file) {
    const struct stat *seen = &file->seen;
    struct stat now;
    return file->lost_pages || fstat(file->fd, &now) < 0 || now.st_size != seen->st_size ||
           !same_time(now.st_mtim, seen->st_mtim) ||
           (!same_time(now.st_ctim, seen->st_ctim) && now.st_nlink == seen->st_nlink);
}
