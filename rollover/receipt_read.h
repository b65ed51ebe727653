/* Reading a stored receipt. */
#pragma once
#include "rollover/receipt.h"

/* For a missing one, `err->system_code` is ENOENT. */
cJSON *receipt_read(const struct chain *chain, uint64_t number, struct error *err);
