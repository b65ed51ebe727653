#include "ledger/database.h"

#include "base/clock.h"
#include "base/fault.h"
#include "base/file.h"
#include "base/path.h"
#include "base/project_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, BUSY_MS = 60000, BUSY_RETRY_MS = 10, MAX_VALUE_BYTES = 32 << 20 };

static const char file_name[] = "ledger.db";
static const char *const suffixes[] = {"", "-wal", "-shm", "-journal"};

/* `counts` saves counting a million rows. A later row of `facts` has a higher id. */
static const char schema[] =
    "CREATE TABLE IF NOT EXISTS targets (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE,"
    "  path TEXT, size INTEGER, updated TEXT, python_stamp TEXT);"
    "CREATE TABLE IF NOT EXISTS facts (id INTEGER PRIMARY KEY, target INTEGER NOT NULL,"
    "  key TEXT NOT NULL, grade TEXT NOT NULL, refuted INTEGER NOT NULL, entry TEXT NOT NULL,"
    "  UNIQUE (target, key));"
    "CREATE INDEX IF NOT EXISTS latest ON facts (target, refuted);"
    "CREATE INDEX IF NOT EXISTS pinned ON facts (target) WHERE grade IN ('PROVEN', 'TESTED');"
    "CREATE TABLE IF NOT EXISTS counts (target INTEGER, grade TEXT, count INTEGER,"
    "  PRIMARY KEY (target, grade)) WITHOUT ROWID;"
    "CREATE TABLE IF NOT EXISTS labels (target INTEGER, key TEXT, label TEXT,"
    "  PRIMARY KEY (target, key, label)) WITHOUT ROWID;"
    "PRAGMA user_version = 1;";

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct database {
    char *root, *path;
    sqlite3 *handle;
    struct {
        struct prepared *items;
        size_t count, capacity;
    } prepared;
};

struct database *database_new(const char *root) {
    struct database *database = xcalloc(1, sizeof *database);
    if (root) {
        database->root = xstrdup(root);
        database->path = path_join(root, file_name);
    }
    return database;
}

static void disconnect(struct database *database) {
    while (database->prepared.count > 0)
        sqlite3_finalize(database->prepared.items[--database->prepared.count].statement);
    sqlite3_close(database->handle);
    database->handle = NULL;
}

void database_free(struct database *database) {
    disconnect(database);
    free(database->prepared.items);
    free(database->root);
    free(database->path);
    free(database);
}

const char *database_path(const struct database *database) {
    return database->path;
}

static int set_aside(struct database *database, struct error *err) {
    disconnect(database);
    AUTO_FREE char *aside =
        xasprintf("%s.damaged-%" PRId64 "-%d", database->path, (int64_t)time(NULL), getpid());
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        AUTO_FREE char *from = xasprintf("%s%s", database->path, suffixes[i]);
        AUTO_FREE char *to = xasprintf("%s%s", aside, suffixes[i]);
        if (rename(from, to) < 0 && errno != ENOENT)
            return error_errno(err, "the ledger '%s' is damaged and cannot be moved away", from);
    }
    return error_set(err, ERROR_INPUT,
                     "the ledger was damaged and is now kept as '%s'; run again to start a new one",
                     aside);
}

/* Describes the connection's latest failure. */
static int fail(struct database *database, struct error *err) {
    const char *path = database->path ? database->path : "in memory";
    int code = sqlite3_errcode(database->handle);
    if (database->path && (code == SQLITE_CORRUPT || code == SQLITE_NOTADB))
        return set_aside(database, err);
    errno = code == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(database->handle);
    if (errno != 0 && (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        return error_errno(err, "cannot use the ledger '%s'", path);
    const char *step = code == SQLITE_BUSY    ? "end the program that holds it"
                       : code == SQLITE_ERROR ? "move it away to start a new one"
                                              : "check its folder's free space and permissions";
    return error_set(err, ERROR_SYSTEM, "cannot use the ledger '%s': %s; %s", path,
                     sqlite3_errmsg(database->handle), step);
}

/* SQLite does not wait for the lock that a change of journal mode needs, so we do. */
static int execute(struct database *database, const char *sql, struct error *err) {
    uint64_t deadline = clock_monotonic_ms() + BUSY_MS;
    for (;;) {
        int code = sqlite3_exec(database->handle, sql, NULL, NULL, NULL);
        if (code == SQLITE_OK)
            return 0;
        if (code != SQLITE_BUSY || clock_monotonic_ms() >= deadline)
            return fail(database, err);
        clock_sleep_ms(BUSY_RETRY_MS);
    }
}

static int check_files(const struct database *database, struct error *err) {
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        AUTO_FREE char *name = xasprintf("%s%s", file_name, suffixes[i]);
        AUTO_FREE char *path = path_join(database->root, name);
        struct stat status;
        if (project_dir_check(database->root, name, err) < 0)
            return -1;
        if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
            return error_set(err, ERROR_INPUT, "'%s' is not a regular file; move it away", path);
    }
    return 0;
}

/* SQLite would create it readable by all. No connection of ours may have it open meanwhile: closing
 * a descriptor drops the process's locks on that file. */
static int create_file(const struct database *database, struct error *err) {
    AUTO_FREE char *folder = project_dir_create(database->root, NULL, err);
    if (!folder)
        return -1;
    AUTO_FD fd = open(database->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && errno != EEXIST)
        return error_errno(err, "cannot create the ledger '%s'", database->path);
    return 0;
}

static char *file_uri(const struct database *database) {
    AUTO_FREE char *folder = path_absolute(database->root);
    AUTO_BUF uri = {0};
    buf_add(&uri, "file://");
    for (const char *c = folder; *c; c++)
        buf_printf(&uri, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
    /* In a read-only folder, as in an agent's sandbox, the shared-memory file cannot be made. */
    AUTO_FREE char *log = xasprintf("%s-wal", database->path);
    bool frozen = access(folder, W_OK) < 0 && !file_exists(log);
    buf_printf(&uri, "/%s%s", file_name, frozen ? "?immutable=1" : "");
    return buf_take(&uri);
}

static void read_number(sqlite3_stmt *row, void *number) {
    *(int64_t *)number = sqlite3_column_int64(row, 0);
}

static int open_handle(struct database *database, bool create, struct error *err) {
    AUTO_FREE char *uri = database->path ? file_uri(database) : xstrdup(":memory:");
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOFOLLOW;
    if (sqlite3_open_v2(uri, &database->handle, flags, NULL) != SQLITE_OK)
        return fail(database, err);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite3_busy_timeout(database->handle, BUSY_MS);

    int64_t version = 0;
    struct sql_call ask = {"PRAGMA user_version", .on_row = read_number, .data = &version};
    if (database_run(database, &ask, err) < 0)
        return -1;
    if (version > FORMAT_VERSION)
        return error_set(err, ERROR_INPUT,
                         "the ledger '%s' was written by a newer reverify; upgrade",
                         database->path);
    if (execute(database, "PRAGMA synchronous = FULL", err) < 0)
        return -1;
    if (version == FORMAT_VERSION || !create)
        return version == FORMAT_VERSION;
    if (execute(database, "PRAGMA journal_mode = WAL", err) < 0 ||
        database_begin(database, err) < 0)
        return -1;
    return database_end(database, execute(database, schema, err), err) < 0 ? -1 : 1;
}

/* After `git clean`, writes to the old file would be acknowledged and lost. */
static bool has_moved(const struct database *database) {
    int moved = 0;
    sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

int database_connect(struct database *database, bool create, struct error *err) {
    if (database->handle && !has_moved(database))
        return 1;
    disconnect(database);
    if (database->path) {
        if (check_files(database, err) < 0 || (create && create_file(database, err) < 0))
            return -1;
        if (!file_exists(database->path))
            return 0;
    }
    int connected = open_handle(database, create, err);
    if (connected <= 0)
        disconnect(database);
    return connected;
}

static sqlite3_stmt *prepare(struct database *database, const char *sql) {
    for (size_t i = 0; i < database->prepared.count; i++)
        if (database->prepared.items[i].sql == sql)
            return database->prepared.items[i].statement;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL) == SQLITE_OK)
        ARRAY_PUSH(database->prepared, (struct prepared){sql, statement});
    return statement;
}

int64_t database_run(struct database *database, const struct sql_call *call, struct error *err) {
    sqlite3_stmt *statement = prepare(database, call->sql);
    if (!statement)
        return fail(database, err);
    for (int i = 0; i < sqlite3_bind_parameter_count(statement); i++) {
        const struct sql_value *value = &call->values[i];
        int code = value->is_text
                       ? sqlite3_bind_text(statement, i + 1, value->text, -1, SQLITE_STATIC)
                       : sqlite3_bind_int64(statement, i + 1, value->number);
        if (code != SQLITE_OK)
            return fail(database, err);
    }
    int64_t rows = 0;
    for (; sqlite3_step(statement) == SQLITE_ROW; rows++)
        if (call->on_row)
            call->on_row(statement, call->data);
    return sqlite3_reset(statement) == SQLITE_OK ? rows : fail(database, err);
}

const char *sql_text(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

int database_begin(struct database *database, struct error *err) {
    return database_run(database, &(struct sql_call){"BEGIN IMMEDIATE"}, err) < 0 ? -1 : 0;
}

int database_end(struct database *database, int64_t status, struct error *err) {
    if (status >= 0 && database->path && fault_point("commit") < 0)
        status = error_errno(err, "cannot write the ledger '%s'", database->path);
    if (status >= 0 && database_run(database, &(struct sql_call){"COMMIT"}, err) >= 0)
        return 0;
    if (database->handle)
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    return -1;
}
