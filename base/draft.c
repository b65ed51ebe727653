#include "base/draft.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_PREFIX ".reverify-draft-"

/* In the moment before its lock, a new draft can be taken for an abandoned one. */
static bool was_removed_before_lock(int fd) {
    struct stat status;
    return flock(fd, LOCK_EX) == 0 && fstat(fd, &status) == 0 && status.st_nlink == 0;
}

int draft_create(const char *folder, char **path) {
    for (;;) {
        *path = path_join(folder, DRAFT_PREFIX "XXXXXX");
        int fd = mkostemp(*path, O_CLOEXEC);
        if (fd < 0 || !was_removed_before_lock(fd))
            return fd;
        close(fd);
        free(*path);
    }
}

void drafts_remove_abandoned(const char *folder) {
    AUTO_STRLIST names = {0};
    dir_list(folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        if (!text_starts_with(names.items[i], DRAFT_PREFIX))
            continue;
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        AUTO_FD fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
            unlink(path);
    }
}
