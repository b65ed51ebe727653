#include "hooks/protocol.h"

#include "base/path.h"
#include "base/text.h"

extern const struct hook_protocol hook_protocol_claude;
extern const struct hook_protocol hook_protocol_codex;
extern const struct hook_protocol hook_protocol_gemini;
extern const struct hook_protocol hook_protocol_opencode;

static const struct hook_protocol *const protocols[] = {
    &hook_protocol_claude, &hook_protocol_codex, &hook_protocol_gemini, &hook_protocol_opencode};

const struct hook_protocol *hook_protocol_find(const char *harness) {
    for (size_t i = 0; i < COUNT_OF(protocols); i++)
        if (text_equal(protocols[i]->harness, harness))
            return protocols[i];
    return NULL;
}

bool hook_protocol_read(const struct hook_protocol *protocol, const cJSON *input, bool one_run,
                        struct session_event *event) {
    *event = (struct session_event){.harness = protocol->harness, .one_run = one_run};
    return cJSON_IsObject(input) && protocol->read(input, event) &&
           path_is_safe_name(event->session);
}
