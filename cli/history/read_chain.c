#include "cli/history/commands.h"
#include "rollover/chain/locate.h"
#include "rollover/intake.h"

struct chain *history_read_chain(const char *name, struct error *err) {
    AUTO_FREE char *id = locate_chain(name, false, err);
    return id ? intake_open_current(id, err) : NULL;
}
