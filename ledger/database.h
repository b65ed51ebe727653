/* The ledger's SQLite connection: opening an untrusted file, running statements, naming failures.
 * One thread at a time; ledger/store.c holds the lock. */
#pragma once
#include "base/error.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

struct database;

/* `root` is NULL for memory. Touches nothing yet. */
struct database *database_new(const char *root);
void database_free(struct database *database);
const char *database_path(const struct database *database);

/* Returns 1 once connected, or 0 if there is no file and `create` is false. */
int database_connect(struct database *database, bool create, struct error *err);

/* A parameter: text, or else a number. */
struct sql_value {
    bool is_text;
    const char *text; /* NULL binds null */
    int64_t number;
};
#define SQL_TEXT(value) ((struct sql_value){.is_text = true, .text = (value)})
#define SQL_NUMBER(value) ((struct sql_value){.number = (int64_t)(value)})

struct sql_call {
    const char *sql; /* a literal: the prepared statement is kept under its address */
    struct sql_value values[6];
    void (*on_row)(sqlite3_stmt *row, void *data); /* may be NULL */
    void *data;
};

/* Returns how many rows there were. */
int64_t database_run(struct database *database, const struct sql_call *call, struct error *err);
/* A column of a row; "" for null. */
const char *sql_text(sqlite3_stmt *row, int column);

int database_begin(struct database *database, struct error *err);
/* Commits if `status` is not negative, and otherwise rolls back. Returns 0 or -1. */
int database_end(struct database *database, int64_t status, struct error *err);
