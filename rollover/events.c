#include "rollover/events.h"

#include "base/file.h"

cJSON *events_of_chain(const struct chain *chain, struct error *err) {
    AUTO_FREE char *path = state_path("events.jsonl");
    AUTO(mapped_file_close) struct mapped_file file = {.bytes = bytes_of("")};
    if (file_exists(path) && mapped_file_open(path, &file, err) < 0)
        return NULL;
    cJSON *events = json_new_array();
    struct bytes rest = file.bytes, line;
    while (bytes_next_line(&rest, &line)) {
        AUTO_JSON *event = bytes_contain(line, chain->id) ? json_parse(line, NULL) : NULL;
        if (json_text_is(event, "chain", chain->id))
            json_add(events, NULL, json_take(&event));
    }
    return events;
}
