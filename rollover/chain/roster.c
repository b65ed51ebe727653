#include "rollover/chain/roster.h"

#include "rollover/chain/journal.h"

enum { LATEST_SESSIONS = 8 };
static const char journal_name[] = "sessions.jsonl";

/* A crash between retiring a session and saving the chain leaves it in both places. */
static void add_once(cJSON *roster, const cJSON *session) {
    const cJSON *last = roster->child ? roster->child->prev : NULL;
    if (json_u64_or(session, "number", 0) > json_u64_or(last, "number", 0))
        json_add(roster, NULL, json_copy(session));
}

static void add_retired(cJSON **record, void *roster) {
    add_once(roster, json_get(*record, "entry"));
}

cJSON *roster_read(const struct chain *chain, struct error *err) {
    AUTO_JSON *roster = json_new_array();
    if (journal_visit(chain, journal_name, add_retired, roster, err) < 0)
        return NULL;
    const cJSON *session;
    cJSON_ArrayForEach (session, chain->sessions)
        add_once(roster, session);
    return json_take(&roster);
}

void roster_retire(struct chain *chain) {
    for (int count = cJSON_GetArraySize(chain->sessions); count > LATEST_SESSIONS; count--) {
        AUTO_JSON *record = journal_record(chain, "session");
        json_add(record, "entry", json_copy(chain->sessions->child));
        if (journal_append(chain, journal_name, record, true, NULL) < 0)
            return;
        cJSON_DeleteItemFromArray(chain->sessions, 0);
    }
}
