#include "hooks/install/plan.h"

#include "base/draft.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/text.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

void plan_release(struct plan *plan) {
    for (size_t i = 0; i < plan->count; i++) {
        struct staged_file *file = plan->items[i];
        free(file->path);
        free(file->backup);
        buf_release(&file->before);
        buf_release(&file->after);
        buf_release(&file->why);
        free(file);
    }
    free((void *)plan->items);
    strlist_release(&plan->own_folders);
    strlist_release(&plan->notes);
    *plan = (struct plan){0};
}

/* Returns 1 if the file exists. */
static int read_if_present(const char *path, struct buf *content, struct error *err) {
    struct stat status;
    if (lstat(path, &status) < 0 && errno == ENOENT)
        return 0;
    if (!file_exists(path) && errno == ENOENT)
        return error_set(err, ERROR_INPUT, "'%s' is a symlink to nothing; repair or remove it",
                         path);
    uint64_t size;
    AUTO_FD fd = file_open_regular(path, &size, err);
    return fd < 0 || fd_read_all(fd, path, PLAN_MAX_FILE_BYTES, content, err) < 0 ? -1 : 1;
}

struct staged_file *plan_file(struct plan *plan, const char *path, struct error *err) {
    for (size_t i = 0; i < plan->count; i++)
        if (text_equal(plan->items[i]->path, path))
            return plan->items[i];
    AUTO_BUF content = {0};
    int found = read_if_present(path, &content, err);
    if (found < 0)
        return NULL;
    struct staged_file *file = xcalloc(1, sizeof *file);
    *file = (struct staged_file){xstrdup(path), .existed = found, .exists = found};
    buf_add_bytes(&file->before, buf_bytes(&content));
    buf_add_bytes(&file->after, buf_bytes(&content));
    ARRAY_PUSH(*plan, file);
    return file;
}

bool staged_file_changes(const struct staged_file *file) {
    return file->exists != file->existed ||
           !bytes_equal(buf_bytes(&file->before), buf_bytes(&file->after));
}

const struct staged_file *plan_first_change(const struct plan *plan) {
    for (size_t i = 0; i < plan->count; i++)
        if (staged_file_changes(plan->items[i]))
            return plan->items[i];
    return NULL;
}

void staged_file_set(struct staged_file *file, const struct buf *content, const char *why) {
    if (content ? file->exists && bytes_equal(buf_bytes(content), buf_bytes(&file->after))
                : !file->exists)
        return;
    file->exists = content != NULL;
    buf_truncate(&file->after, 0);
    if (content)
        buf_add_bytes(&file->after, buf_bytes(content));
    if (why && !strstr(buf_text(&file->why), why))
        buf_printf(&file->why, "%s%s", file->why.len > 0 ? "; " : "", why);
}

int plan_drop_in(struct plan *plan, const char *path, const char *text, const char *why,
                 struct error *err) {
    struct staged_file *file = plan_file(plan, path, err);
    if (!file)
        return -1;
    AUTO_BUF content = {0};
    buf_add_bytes(&content, bytes_of(text));
    file->is_ours = true;
    staged_file_set(file, text ? &content : NULL, why);
    return 0;
}

int plan_load(struct plan *plan, const char *path, struct document *document, struct error *err) {
    const struct staged_file *file = plan_file(plan, path, err);
    if (!file)
        return -1;
    if (document_load(document, buf_bytes(&file->after), err) < 0)
        return error_prefix(err, "cannot parse '%s'", path);
    return 0;
}

void plan_store(struct plan *plan, const char *path, const struct document *document,
                const char *why) {
    struct staged_file *file = plan_file(plan, path, NULL);
    struct bytes text = buf_bytes(&document->text);
    if (bytes_equal(text, buf_bytes(&file->after)))
        return;
    staged_file_set(file, &document->text, why);
    text = bytes_trim(text);
    file->is_bare = text.len == 0 || bytes_equal(text, bytes_of("{}"));
}

bool file_has_sha256(const char *path, const char *sha256) {
    struct sha256 now;
    if (!sha256)
        return !file_exists(path);
    return sha256_of_file(path, &now, NULL) == 0 && text_equal(sha256, now.hex);
}

static int check_writable(const struct staged_file *file, struct error *err) {
    AUTO_FREE char *target = path_absolute(file->path);
    struct stat status;
    /* The mode is asked too, because root may write anything. */
    if (stat(target, &status) == 0 && (!(status.st_mode & 0222) || access(target, W_OK) < 0))
        return error_set(err, ERROR_INPUT, "'%s' is read-only; make it writable", target);
    AUTO_FREE char *folder = path_parent(target);
    while (!file_exists(folder)) {
        AUTO_FREE char *above = path_parent(folder);
        string_replace(&folder, above);
    }
    if (access(folder, W_OK) < 0)
        return error_errno(err, "cannot write in '%s'", folder);
    return 0;
}

static int check_unchanged(const struct staged_file *file, struct error *err) {
    AUTO_BUF now = {0};
    int found = read_if_present(file->path, &now, err);
    if (found < 0)
        return -1;
    if (found != file->existed || !bytes_equal(buf_bytes(&now), buf_bytes(&file->before)))
        return error_set(err, ERROR_INPUT, "another program has just changed '%s'", file->path);
    return 0;
}

int plan_check(const struct plan *plan, struct error *err) {
    for (size_t i = 0; i < plan->count; i++)
        if (staged_file_changes(plan->items[i]) &&
            (check_writable(plan->items[i], err) < 0 || check_unchanged(plan->items[i], err) < 0))
            return -1;
    return 0;
}

static int write_file(const struct staged_file *file, struct error *err) {
    if (!file->exists)
        return dir_remove_tree(file->path, err);
    AUTO_FREE char *target = path_absolute(file->path);
    AUTO_FREE char *folder = path_parent(target);
    struct stat old;
    bool replaces = stat(target, &old) == 0;
    mode_t mask = umask(0);
    umask(mask);
    mode_t mode = replaces ? old.st_mode & 07777 : 0666 & ~mask;
    if (dir_create(folder, 0777, err) < 0)
        return -1;
    return file_write_atomic(target, buf_bytes(&file->after), mode, err);
}

static void remove_drafts_beside(const char *path) {
    AUTO_FREE char *target = path_absolute(path);
    AUTO_FREE char *folder = path_parent(target);
    drafts_remove_abandoned(folder);
}

int plan_apply(const struct plan *plan, struct error *err) {
    for (size_t i = 0; i < plan->count; i++) {
        const struct staged_file *file = plan->items[i];
        remove_drafts_beside(file->path);
        if (staged_file_changes(file) &&
            (check_unchanged(file, err) < 0 || write_file(file, err) < 0))
            return -1;
    }
    return 0;
}
