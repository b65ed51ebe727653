/* The temporary file that an atomic write renames into place. Its writer holds a lock on it, so one
 * with no lock was left by a crash. */
#pragma once

/* Creates a private draft in `folder`, and returns its descriptor, or -1 with errno set. The caller
 * frees `*path` either way. */
int draft_create(const char *folder, char **path);
/* They may hold a conversation or a user's settings. */
void drafts_remove_abandoned(const char *folder);
