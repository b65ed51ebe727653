#include "rollover/history/recall.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "rollover/history/recall_index.h"
#include "rollover/opening/quote.h"

enum { MOST_WORDS = 64, EXCERPT_BYTES = 400 };

#define COLUMNS "SELECT source, session, about, text, "
#define CHOSEN_SOURCE " AND (?2 IS NULL OR source = ?2) "

static const char by_words[] = COLUMNS
    "snippet(passages, 0, '', '', '...', 40) FROM passages WHERE passages MATCH ?1" CHOSEN_SOURCE
    "ORDER BY rank LIMIT ?3";
/* For part of a name, and for scripts that have no spaces between words. */
static const char by_substring[] =
    COLUMNS "substr(text, max(1, instr(lower(text), lower(?1)) - 60), 130) FROM passages "
            "WHERE instr(lower(text), lower(?1))" CHOSEN_SOURCE "ORDER BY rowid DESC LIMIT ?3";

/* Each word becomes a quoted string, so nothing in it is syntax. */
static char *expression_of(const char *words, const char *between) {
    AUTO_BUF expression = {0};
    const char *at = words + strspn(words, " \t\r\n");
    for (size_t count = 0; *at && count < MOST_WORDS; count++) {
        buf_printf(&expression, "%s\"", count ? between : "");
        for (; *at && !strchr(" \t\r\n", *at); at++)
            buf_add_char(&expression, (char)(*at == '"' ? ' ' : *at));
        buf_add_char(&expression, '"');
        at += strspn(at, " \t\r\n");
    }
    return buf_take(&expression);
}

static const char *column(sqlite3_stmt *row, int index) {
    return (const char *)sqlite3_column_text(row, index);
}

static void add_hit(sqlite3_stmt *row, cJSON *hits) {
    cJSON *hit = json_add_object(hits, NULL);
    json_add_text(hit, "source", column(row, 0));
    json_add_u64(hit, "session", (uint64_t)sqlite3_column_int64(row, 1));
    json_add_text(hit, "about", column(row, 2));
    AUTO_BUF shortened = {0}, excerpt = {0};
    quote_shortened(&shortened, bytes_trim(bytes_of(column(row, 4))), EXCERPT_BYTES);
    for (const char *at = buf_text(&shortened); *at; at++)
        if (!byte_is_space((uint8_t)*at) || !byte_is_space((uint8_t)at[1]))
            buf_add_char(&excerpt, (char)(byte_is_space((uint8_t)*at) ? ' ' : *at));
    json_add_text(hit, "excerpt", buf_text(&excerpt));
    json_add_text(hit, "text", column(row, 3));
}

static int find(sqlite3 *index, const char *sql, const char *wanted,
                const struct recall_query *query, cJSON *hits) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(index, sql, -1, &statement, NULL) != SQLITE_OK)
        return -1;
    sqlite3_bind_text(statement, 1, wanted, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, query->source, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 3, (sqlite3_int64)query->limit);
    while (sqlite3_step(statement) == SQLITE_ROW)
        add_hit(statement, hits);
    return sqlite3_finalize(statement) == SQLITE_OK ? 0 : -1;
}

static cJSON *search_in(const struct chain *chain, const char *path,
                        const struct recall_query *query, struct error *err) {
    AUTO(recall_index_release) sqlite3 *index = recall_index_open(chain, path, err);
    if (!index)
        return NULL;
    AUTO_FREE char *all = expression_of(query->words, " AND ");
    AUTO_FREE char *some = expression_of(query->words, " OR ");
    const struct {
        const char *name, *sql, *wanted;
    } tries[] = {
        {"all words", by_words, all},
        {"substring", by_substring, query->words},
        {"some words", by_words, some},
    };
    AUTO_JSON *result = json_new_object();
    json_add(result, "match", NULL);
    cJSON *hits = json_add_array(result, "hits");
    for (size_t i = 0; i < COUNT_OF(tries) && !hits->child; i++) {
        if (find(index, tries[i].sql, tries[i].wanted, query, hits) < 0) {
            error_set(err, ERROR_SYSTEM, "the search failed: %s", sqlite3_errmsg(index));
            return NULL;
        }
        if (hits->child)
            json_set(result, "match", json_new_text(tries[i].name));
    }
    return json_take(&result);
}

cJSON *recall_search(const struct chain *chain, const struct recall_query *query,
                     struct error *err) {
    if (bytes_trim(bytes_of(query->words)).len == 0) {
        error_set(err, ERROR_USAGE, "give at least one word to search for");
        return NULL;
    }
    AUTO_FREE char *path = chain_path(chain, RECALL_INDEX);
    cJSON *result = search_in(chain, path, query, NULL);
    return result ? result : search_in(chain, NULL, query, err);
}

int recall_drop_index(const char *folder, struct error *err) {
    AUTO_FREE char *path = path_join(folder, RECALL_INDEX);
    AUTO_FREE char *journal = xasprintf("%s-journal", path);
    return dir_remove_tree(path, err) < 0 ? -1 : dir_remove_tree(journal, err);
}
