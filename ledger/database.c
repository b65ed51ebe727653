#include "ledger/database.h"

#include "base/clock.h"
#include "base/fault.h"
#include "base/file.h"
#include "base/path.h"
#include "base/project_dir.h"
#include "ledger/files.h"

#include <errno.h>

enum { FORMAT_VERSION = 1, BUSY_MS = 60000, BUSY_RETRY_MS = 10, MAX_VALUE_BYTES = 32 << 20 };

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
    int opening_lock; /* held only within database_connect */
    struct {
        struct prepared *items;
        size_t count, capacity;
    } prepared;
};

struct database *database_new(const char *root) {
    struct database *database = xcalloc(1, sizeof *database);
    database->opening_lock = -1;
    if (root) {
        database->root = xstrdup(root);
        database->path = path_join(root, LEDGER_FILE_NAME);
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

/* After `git clean`, or once another process has set the file aside. */
static bool has_moved(const struct database *database) {
    int moved = 0;
    sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

/* Many may find the damage at once. All but the first must leave the new ledger alone. */
static int set_aside(struct database *database, struct error *err) {
    fd_release(&database->opening_lock);
    AUTO_FD lock = -1;
    int status = ledger_files_lock(database->root, true, BUSY_MS, &lock, err);
    bool still_there =
        database->handle ? !has_moved(database) : ledger_files_log_is_damaged(database->root);
    /* Closing would copy the log into the damaged file, and delete it. */
    if (database->handle)
        sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    disconnect(database);
    if (status < 0)
        return -1;
    if (still_there)
        return ledger_files_set_aside(database->root, err);
    return error_set(err, ERROR_INPUT,
                     "the ledger '%s' was damaged and has been set aside; run again",
                     database->path);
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

static void read_number(sqlite3_stmt *row, void *number) {
    *(int64_t *)number = sqlite3_column_int64(row, 0);
}

static int open_handle(struct database *database, bool create, struct error *err) {
    AUTO_FREE char *uri = database->path ? ledger_files_uri(database->root) : xstrdup(":memory:");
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

static int open_files(struct database *database, bool create, struct error *err) {
    const char *root = database->root;
    AUTO_FREE char *created = create ? project_dir_create(root, NULL, err) : NULL;
    if ((create && !created) || ledger_files_check(root, err) < 0 ||
        ledger_files_lock(root, false, BUSY_MS, &database->opening_lock, err) < 0)
        return -1;
    if (ledger_files_log_is_damaged(root))
        return set_aside(database, err);
    if (create && ledger_files_create(root, err) < 0)
        return -1;
    return file_exists(database->path) ? open_handle(database, create, err) : 0;
}

int database_connect(struct database *database, bool create, struct error *err) {
    if (database->handle && !has_moved(database))
        return 1;
    disconnect(database);
    int connected =
        database->path ? open_files(database, create, err) : open_handle(database, create, err);
    if (connected <= 0)
        disconnect(database);
    fd_release(&database->opening_lock);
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
        return has_moved(database)
                   ? error_set(err, ERROR_SYSTEM, "the ledger '%s' has just been moved; run again",
                               database->path)
                   : 0;
    if (database->handle)
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    return -1;
}
