#include "drivers/harness/codex_fork.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "drivers/harness/codex_transcript.h"

enum { MOST_FORKS_IN_A_ROW = 32, DATE_LEVELS = 3 };

struct inherited {
    struct transcript_reader *heir;
    uint64_t end;
};

static void pass_on(const struct transcript_item *item, void *context) {
    const struct inherited *inherited = context;
    bool is_users = item->kind == TRANSCRIPT_USER || item->kind == TRANSCRIPT_PLAN;
    if (is_users && item->offset < inherited->end)
        transcript_emit(inherited->heir, *item);
}

/* Looks `levels` folders deep, the latest date first. The caller frees the path. */
static char *find_transcript(const char *folder, unsigned levels, const char *ending) {
    AUTO_STRLIST names = {0};
    if (dir_list(folder, &names, NULL) < 0)
        return NULL;
    for (size_t i = names.count; i-- > 0;) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        if (levels == 0 && text_ends_with(path, ending))
            return memory_take(&path);
        char *found = levels > 0 ? find_transcript(path, levels - 1, ending) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static char *path_of_thread(const char *own_path, const char *thread) {
    AUTO_FREE char *sessions = path_parent(own_path);
    for (unsigned i = 0; i < DATE_LEVELS; i++) {
        AUTO_FREE char *below = sessions;
        sessions = path_parent(below);
    }
    if (!text_equal(path_name(sessions), "sessions"))
        return NULL;
    AUTO_FREE char *ending = xasprintf("-%s.jsonl", thread);
    AUTO_FREE char *archive = path_join(sessions, "../archived_sessions");
    char *found = find_transcript(sessions, DATE_LEVELS, ending);
    return found ? found : find_transcript(archive, 0, ending);
}

void codex_read_fork_base(const cJSON *base, struct transcript_reader *reader) {
    const char *thread = json_text(base, "thread_id");
    uint64_t depth = json_u64_or(reader->memory, "forks", 0);
    if (!thread || !reader->path || reader->offset > 0 || depth >= MOST_FORKS_IN_A_ROW)
        return;
    AUTO_FREE char *path = path_of_thread(reader->path, thread);
    AUTO_JSON *memory = json_new_object();
    json_add_u64(memory, "forks", depth + 1);
    struct inherited inherited = {reader, json_u64_or(base, "end_byte_offset", 0)};
    struct transcript_reader earlier = {
        .memory = memory, .visit = pass_on, .context = &inherited, .path = path};
    if (path)
        transcript_scan(&codex_transcript, path, &earlier, NULL);
}
