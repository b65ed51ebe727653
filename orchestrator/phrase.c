#include "orchestrator/phrase.h"

#include "base/bytes.h"
#include "templates/orchestrate.h"

#include <stdio.h>
#include <stdlib.h>

struct phrase phrase(const char *name) {
    struct bytes rest = bytes_of(template_orchestrate_phrases_md), line;
    while (bytes_next_line(&rest, &line)) {
        struct bytes tail = bytes_after(line, strlen(name));
        if (!bytes_start_with(line, name) || !bytes_start_with(tail, ": "))
            continue;
        struct phrase found;
        snprintf(found.text, sizeof found.text, "%.*s", (int)tail.len - 2, tail.data + 2);
        return found;
    }
    abort();
}
