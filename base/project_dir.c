#include "base/project_dir.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <sys/stat.h>

static const char default_name[] = ".reverify";

char *project_dir_locate(const char *project, const char *chosen) {
    if (!chosen)
        chosen = getenv("REVERIFY_LEDGER_DIR");
    AUTO_FREE char *base = path_absolute(project ? project : ".");
    return path_join(base, chosen && *chosen ? chosen : default_name);
}

static int refuse_symlink(const char *path, struct error *err) {
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        return error_set(err, ERROR_INPUT,
                         "'%s' is a symlink, which reverify does not follow; remove it, or name "
                         "another folder in REVERIFY_LEDGER_DIR",
                         path);
    return 0;
}

int project_dir_check(const char *root, const char *relative, struct error *err) {
    /* A folder that the user named may be a link of their own. */
    if (text_equal(path_name(root), default_name) && refuse_symlink(root, err) < 0)
        return -1;
    for (size_t len = 0; relative && relative[len]; len += relative[len] == '/') {
        len += strcspn(relative + len, "/");
        AUTO_FREE char *step = xasprintf("%s/%.*s", root, (int)len, relative);
        if (refuse_symlink(step, err) < 0)
            return -1;
    }
    return 0;
}

char *project_dir_create(const char *root, const char *subfolder, struct error *err) {
    /* Hiding a folder that the user already keeps other files in would hide those too. */
    bool ours = !dir_exists(root) || text_equal(path_name(root), default_name);
    AUTO_FREE char *folder = subfolder ? path_join(root, subfolder) : xstrdup(root);
    if (project_dir_check(root, subfolder, err) < 0 || dir_create(folder, 0700, err) < 0)
        return NULL;
    AUTO_FREE char *ignore = path_join(root, ".gitignore");
    if (ours && !file_exists(ignore) && file_write_atomic(ignore, bytes_of("*\n"), 0644, err) < 0)
        return NULL;
    return memory_take(&folder);
}
