#include "base/path.h"

#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"

#include <pwd.h>
#include <unistd.h>

char *path_join(const char *folder, const char *name) {
    if (*name == '/' || !*folder)
        return xstrdup(name);
    return xasprintf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

char *path_parent(const char *path) {
    size_t len = strlen(path);
    while (len > 1 && path[len - 1] == '/')
        len--;
    while (len > 0 && path[len - 1] != '/')
        len--;
    while (len > 1 && path[len - 1] == '/')
        len--;
    return len ? xstrndup(path, len) : xstrdup(".");
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *folder, const char *path) {
    size_t len = strlen(folder) - text_ends_with(folder, "/");
    if (strncmp(path, folder, len) != 0 || (path[len] && path[len] != '/'))
        return NULL;
    return path + len + (path[len] == '/');
}

char *path_absolute(const char *path) {
    char *resolved = realpath(path, NULL);
    if (resolved)
        return resolved;
    AUTO_FREE char *here = realpath(".", NULL);
    return path_join(here ? here : "", path);
}

char *path_in_home(const char *name) {
    const char *home = getenv("HOME");
    if (!home || *home != '/') {
        const struct passwd *user = getpwuid(getuid());
        home = user ? user->pw_dir : NULL;
    }
    return home ? path_join(home, name) : NULL;
}

static bool is_program(const char *path) {
    return access(path, X_OK) == 0 && !dir_exists(path);
}

char *path_find_program(const char *name) {
    if (strchr(name, '/'))
        return is_program(name) ? xstrdup(name) : NULL;
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/usr/bin:/bin";; at++) {
        size_t len = strcspn(at, ":");
        AUTO_FREE char *folder = len ? xstrndup(at, len) : xstrdup(".");
        AUTO_FREE char *path = path_join(folder, name);
        if (is_program(path))
            return memory_take(&path);
        at += len;
        if (!*at)
            return NULL;
    }
}

char *path_beside_program(const char *name) {
    AUTO_FREE char *program = platform_program_path();
    if (!program)
        program = path_find_program("reverify");
    AUTO_FREE char *folder = path_parent(program ? program : "");
    return path_join(folder, name);
}

bool path_is_safe_name(const char *name) {
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    return name && *name && *name != '.' && strlen(name) <= 128 && !name[strspn(name, safe)];
}
