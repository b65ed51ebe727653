/* A prompt is known by the count and the hash of its bytes other than white space, which terminals
 * and CLIs change on the way. */
#include "rollover/words/sent.h"

#include "base/sha256.h"
#include "rollover/chain/journal.h"

static void add_without_space(struct buf *out, const char *text) {
    for (; *text; text++)
        if (!byte_is_space((uint8_t)*text))
            buf_add_char(out, *text);
}

int sent_record(const struct chain *chain, const char *text, struct error *err) {
    AUTO_BUF solid = {0};
    add_without_space(&solid, text);
    AUTO_JSON *record = journal_record(chain, "sent");
    json_add_u64(record, "bytes", solid.len);
    struct sha256 hash = sha256_of(buf_bytes(&solid));
    json_add_text(record, "sha256", hash.hex);
    return journal_append(chain, SENT_JOURNAL, record, true, err);
}

struct match {
    struct bytes solid;
    size_t longest;
};

static void try_prefix(cJSON **record, void *context) {
    struct match *match = context;
    struct bytes start;
    if (!bytes_slice(match->solid, 0, json_u64_or(*record, "bytes", 0), &start) ||
        start.len <= match->longest)
        return;
    struct sha256 hash = sha256_of(start);
    if (json_text_is(*record, "sha256", hash.hex))
        match->longest = start.len;
}

int sent_match(const struct chain *chain, const char *text, size_t *len, struct error *err) {
    AUTO_BUF solid = {0};
    add_without_space(&solid, text);
    struct match match = {buf_bytes(&solid)};
    if (journal_visit(chain, SENT_JOURNAL, try_prefix, &match, err) < 0)
        return -1;
    const char *end = text;
    for (size_t seen = 0; seen < match.longest; end++)
        seen += !byte_is_space((uint8_t)*end);
    while (match.longest > 0 && byte_is_space((uint8_t)*end))
        end++;
    *len = (size_t)(end - text);
    return 0;
}

bool sent_is_tagged(const char *text) {
    return bytes_start_with(bytes_trim(bytes_of(text)), "[reverify ");
}

uint64_t sent_session(const struct chain *chain, const char *text) {
    AUTO_BUF solid = {0};
    add_without_space(&solid, text);
    struct sha256 hash = sha256_of(buf_bytes(&solid));
    AUTO_JSON *records = journal_read(chain, SENT_JOURNAL, NULL);
    const cJSON *record;
    cJSON_ArrayForEach (record, records)
        if (json_text_is(record, "sha256", hash.hex))
            return json_u64_or(record, "session", 0);
    return 0;
}
