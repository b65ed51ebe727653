/* Each session's conversation and each hand-off has a range of row ids, and is indexed again as a
 * whole when its file's size has changed. */
#include "rollover/history/recall_index.h"

#include "base/fault.h"
#include "base/file.h"
#include "rollover/chain/receipt.h"
#include "rollover/words/conversation.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { INDEX_VERSION = 1, ROWS_PER_FILE = 1 << 24, BUSY_WAIT_MS = 5000 };

static const char schema[] =
    "CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(text, source UNINDEXED,"
    " session UNINDEXED, about UNINDEXED, tokenize = 'porter unicode61');"
    "CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, size INTEGER);"
    "PRAGMA user_version = 1;";

/* Runs a statement of up to two numbers. Returns its first value, 0 if it has none, or -1. */
static int64_t run(sqlite3 *index, const char *sql, int64_t first, int64_t second) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(index, sql, -1, &statement, NULL) != SQLITE_OK)
        return -1;
    if (sqlite3_bind_parameter_count(statement) > 0)
        sqlite3_bind_int64(statement, 1, first);
    if (sqlite3_bind_parameter_count(statement) > 1)
        sqlite3_bind_int64(statement, 2, second);
    int64_t value = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    return sqlite3_finalize(statement) == SQLITE_OK ? value : -1;
}

static int insert_passages(sqlite3 *index, int64_t row, const cJSON *records) {
    sqlite3_stmt *insert = NULL;
    if (sqlite3_prepare_v2(index,
                           "INSERT INTO passages (rowid, text, source, session, about) "
                           "VALUES (?, ?, ?, ?, ?)",
                           -1, &insert, NULL) != SQLITE_OK)
        return -1;
    bool failed = false;
    const cJSON *record;
    cJSON_ArrayForEach (record, records) {
        sqlite3_bind_int64(insert, 1, row++);
        sqlite3_bind_text(insert, 2, json_text_or(record, "text", ""), -1, SQLITE_STATIC);
        sqlite3_bind_text(insert, 3, json_text_or(record, "kind", ""), -1, SQLITE_STATIC);
        sqlite3_bind_int64(insert, 4, (sqlite3_int64)json_u64_or(record, "session", 0));
        sqlite3_bind_text(insert, 5, json_text(record, "about"), -1, SQLITE_STATIC);
        failed |= sqlite3_step(insert) != SQLITE_DONE;
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    return failed ? -1 : 0;
}

static cJSON *read_handoff(const struct chain *chain, uint64_t number, struct error *err) {
    AUTO_FREE char *path = receipt_handoff_path(chain, number);
    AUTO_BUF text = {0};
    if (file_read(path, MIB, &text, err) < 0)
        return NULL;
    AUTO_JSON *receipt = receipt_read(chain, number, NULL);
    cJSON *records = json_new_array();
    cJSON *record = json_add_object(records, NULL);
    json_add_text(record, "kind", SOURCE_MODEL);
    json_add_text(record, "about", "hand-off");
    json_add_text(record, "text", buf_text(&text));
    json_add_u64(record, "session", json_u64_or(receipt, "session_number", 0));
    return records;
}

static int update_file(sqlite3 *index, const struct chain *chain, uint64_t number, bool is_handoff,
                       struct error *err) {
    AUTO_FREE char *path =
        is_handoff ? receipt_handoff_path(chain, number) : conversation_path(chain, number);
    struct stat status;
    int64_t size = stat(path, &status) == 0 ? status.st_size : 0;
    int64_t id = (int64_t)number * 2 + is_handoff;
    if (run(index, "SELECT size FROM files WHERE id = ?", id, 0) == size)
        return 0;
    AUTO_JSON *records = size == 0    ? json_new_array()
                         : is_handoff ? read_handoff(chain, number, err)
                                      : conversation_read(chain, number, err);
    int64_t first = id * ROWS_PER_FILE;
    if (!records ||
        run(index, "DELETE FROM passages WHERE rowid >= ? AND rowid < ?", first,
            first + ROWS_PER_FILE) < 0 ||
        insert_passages(index, first, records) < 0)
        return -1;
    return run(index, "REPLACE INTO files VALUES (?, ?)", id, size) < 0 ? -1 : 0;
}

static int update(sqlite3 *index, const struct chain *chain, struct error *err) {
    sqlite3_busy_timeout(index, BUSY_WAIT_MS);
    int64_t version = run(index, "PRAGMA user_version", 0, 0);
    if (version < 0 || version > INDEX_VERSION || run(index, "BEGIN IMMEDIATE", 0, 0) < 0 ||
        (version == 0 && sqlite3_exec(index, schema, NULL, NULL, NULL) != SQLITE_OK))
        return -1;
    for (uint64_t number = 1; number <= chain->session_number; number++)
        if (update_file(index, chain, number, false, err) < 0)
            return -1;
    for (uint64_t number = 1; number <= chain->receipts; number++)
        if (update_file(index, chain, number, true, err) < 0)
            return -1;
    return fault_point("commit") < 0 || run(index, "COMMIT", 0, 0) < 0 ? -1 : 0;
}

sqlite3 *recall_index_open(const struct chain *chain, const char *path, struct error *err) {
    if (path) {
        /* SQLite would create it readable by all. */
        AUTO_FD fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
        if (fd < 0) {
            error_errno(err, "cannot write '%s'", path);
            return NULL;
        }
    }
    AUTO(recall_index_release) sqlite3 *index = NULL;
    struct error failure = {0};
    if (sqlite3_open(path ? path : ":memory:", &index) == SQLITE_OK &&
        update(index, chain, &failure) == 0)
        return memory_take(&index);
    int code = sqlite3_errcode(index);
    if (path && (code == SQLITE_CORRUPT || code == SQLITE_NOTADB))
        file_remove(path);
    error_set(err, ERROR_SYSTEM, "cannot index the conversations: %s",
              failure.kind ? failure.message : sqlite3_errmsg(index));
    return NULL;
}

void recall_index_release(sqlite3 **index) {
    sqlite3_close(memory_take(index));
}
