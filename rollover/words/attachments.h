/* Copies of what the user attached or approved, in the chain's folder and named by their content.
 */
#pragma once
#include "rollover/chain/chain.h"

#define ATTACHMENTS_FOLDER "attachments"

/* Saves each attachment of a transcript item and appends its path to the array `paths`. A file
 * that is gone or over 32 MiB keeps its own path. */
int attachments_save(const struct chain *chain, const cJSON *attachments, cJSON *paths,
                     struct error *err);
/* Saves `text`, masked, and appends the path. */
int attachments_save_text(const struct chain *chain, const char *text, cJSON *paths,
                          struct error *err);
