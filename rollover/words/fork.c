#include "rollover/words/fork.h"

#include "base/text.h"
#include "rollover/words/messages.h"
#include "rollover/words/sent.h"

int fork_note(struct chain *chain, const struct transcript_item *item, struct error *err) {
    static const char before_id[] = "rollover show ";
    bool is_prompt = item->kind == TRANSCRIPT_USER || item->kind == TRANSCRIPT_PROMPT;
    if (!is_prompt || chain->inherited || chain->session_number > 1 || chain->spoke_at > 0 ||
        !text_starts_with(item->text, "[reverify opening]"))
        return 0;
    const char *named = strstr(item->text, before_id);
    if (!named)
        return 0;
    named += strlen(before_id);
    AUTO_FREE char *id = xstrndup(named, strspn(named, "0123456789abcdef-"));
    AUTO_CHAIN *parent = chain_read(id, NULL);
    uint64_t sent_in = parent ? sent_session(parent, item->text) : 0;
    chain->inherited = sent_in > 0;
    return sent_in ? messages_inherit(chain, parent, sent_in + 1, err) : 0;
}
