#include "rollover/conversation.h"

#include "rollover/journal.h"
#include "rollover/mask.h"
#include "rollover/quote.h"

#include <inttypes.h>

#define PASSAGE_MAX_BYTES (256 * KIB)

static int add_passage(const struct chain *chain, const char *source, const char *about,
                       const char *text, const struct transcript_item *item, struct error *err) {
    if (!about && (!text || !*text))
        return 0;
    AUTO_JSON *record = journal_record(chain, source);
    json_add_u64(record, "offset", item->offset);
    mask_add_text(record, "about", about);
    AUTO_FREE char *masked = mask_credentials(text ? text : "");
    AUTO_BUF kept = {0};
    quote_shortened(&kept, bytes_of(masked), PASSAGE_MAX_BYTES);
    json_add_text(record, "text", buf_text(&kept));
    AUTO_FREE char *name =
        xasprintf(CONVERSATION_FOLDER "/%06" PRIu64 ".jsonl", chain->session_number);
    return journal_append(chain, name, record, false, err);
}

int conversation_note(const struct chain *chain, const struct transcript_item *item,
                      struct error *err) {
    AUTO_FREE char *about = NULL;
    switch (item->kind) {
    case TRANSCRIPT_USER:
        return add_passage(chain, SOURCE_USER, NULL, item->text, item, err);
    case TRANSCRIPT_ANSWER:
        return add_passage(chain, SOURCE_MODEL, NULL, item->text, item, err);
    case TRANSCRIPT_COMMAND:
        return add_passage(chain, SOURCE_TOOL, item->text, item->output, item, err);
    case TRANSCRIPT_TOOL_OUTPUT:
        about = xasprintf("%s%s%s", item->label ? item->label : "", item->text ? " " : "",
                          item->text ? item->text : "");
        return add_passage(chain, SOURCE_TOOL, about, item->output, item, err);
    default:
        return 0;
    }
}
