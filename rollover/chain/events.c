#include "rollover/chain/events.h"

#include "base/file.h"
#include "base/json_file.h"

cJSON *events_of_chain(const struct chain *chain, struct error *err) {
    AUTO_FREE char *path = state_path("events.jsonl");
    AUTO(mapped_file_close) struct mapped_file file = {.bytes = bytes_of("")};
    if (file_exists(path) && mapped_file_open(path, &file, err) < 0)
        return NULL;
    AUTO_JSON *events = json_new_array();
    struct bytes rest = file.bytes, line;
    while (bytes_next_line(&rest, &line)) {
        AUTO_JSON *event = bytes_contain(line, chain->id) ? json_parse(line, NULL) : NULL;
        if (!json_text_is(event, "chain", chain->id))
            continue;
        if (json_u64_or(event, "version", 0) > EVENTS_VERSION) {
            json_file_too_new(path, err);
            return NULL;
        }
        json_add(events, NULL, json_take(&event));
    }
    return json_take(&events);
}
