/* False statements that no claim kind covers, since they are about the chain and not its folder:
 * words that the user never said, and a pass that was a failure. They are kept in false.json, and
 * judged again whenever they are shown. */
#pragma once
#include "rollover/chain/chain.h"

/* Appends {"quote": text} or {"passing": command} to the array `statements`. */
void falsehoods_add_quote(cJSON *statements, const char *quote);
void falsehoods_add_passing(cJSON *statements, const char *command);

/* Removes from `statements` all that is not false now, and appends a line for each of the rest. */
void falsehoods_judge(const struct chain *chain, cJSON *statements, struct strlist *lines);
int falsehoods_store(const struct chain *chain, const cJSON *statements, struct error *err);
/* Appends the lines of those that were stored and are still false, the latest first. */
void falsehoods_describe(const struct chain *chain, struct strlist *lines);
