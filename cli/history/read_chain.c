#include "cli/history/commands.h"
#include "rollover/intake.h"
#include "rollover/locate.h"

/* Inside a sandbox this fails at the lock, and the chain is shown as the hooks last left it. */
static void catch_up(const char *id) {
    AUTO_CHAIN *chain = chain_open(id, NULL);
    if (!chain)
        return;
    uint64_t before = chain->read_offset;
    if (intake_sync(chain, NULL) == 0 && chain->read_offset != before)
        chain_save(chain, NULL);
}

struct chain *history_read_chain(const char *name, struct error *err) {
    AUTO_FREE char *id = locate_chain(name, false, err);
    if (!id)
        return NULL;
    catch_up(id);
    return chain_read(id, err);
}
