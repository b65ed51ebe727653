/* Full-text search of a chain's conversations and hand-offs. */
#pragma once
#include "rollover/chain/chain.h"

/* In the chain's folder. It is only a cache: where it cannot be written, one in memory is used. */
#define RECALL_INDEX "recall.db"

struct recall_query {
    const char *words;  /* plain words, never query syntax */
    const char *source; /* one of conversation.h, or NULL for all */
    size_t limit;
};

/* Returns {"match", "hits": [{"source", "session", "about", "excerpt", "text"}]}, the best first.
 * It tries passages with "all words", then with the "substring", then with "some words". */
cJSON *recall_search(const struct chain *chain, const struct recall_query *query,
                     struct error *err);
/* Removes the index from a chain's folder. The next search builds it again. */
int recall_drop_index(const char *folder, struct error *err);
