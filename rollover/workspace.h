/* What git says of a chain's folder, for # WORKSPACE. No model has a hand in it. */
#pragma once
#include "rollover/chain.h"
#include "verifier/folder/folder.h"

/* Records the commit that the chain starts on, and the edits that the user had made before. */
int workspace_start(const struct chain *chain, struct folder *folder, struct error *err);

/* Appends escaped lines: the branch, an unfinished operation, and commits since the start. */
void workspace_describe_history(const struct chain *chain, struct folder *folder,
                                struct strlist *lines);
/* Appends escaped lines: the files that the chain changed, then the user's earlier edits. */
void workspace_describe_files(const struct chain *chain, struct folder *folder,
                              struct strlist *lines);
