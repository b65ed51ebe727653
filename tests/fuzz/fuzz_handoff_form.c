/* Every section of an accepted hand-off lies inside its text. */
#include "fuzz.h"

#include "rollover/handoff.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO(handoff_release) struct handoff handoff = {0};
    if (handoff_parse(bytes_from(data, size), &handoff, NULL) < 0)
        return 0;
    struct bytes text = buf_bytes(&handoff.text);
    for (size_t i = 0; i < HANDOFF_SECTION_COUNT; i++) {
        struct bytes body = handoff.sections[i];
        if (body.len > 0 && (body.data < text.data || body.data + body.len > text.data + text.len))
            abort();
    }
    return 0;
}
