/* Credentials that can be told by their form: vendors' keys, signed tokens, private keys, and
 * passwords in a URL, a header or an assignment. */
#pragma once
#include "base/memory.h"

/* A copy of `text` with each one replaced by "[masked: KIND]". Hiding twice changes nothing more.
 * The time is linear. The caller frees the result. */
NEVER_NULL char *credentials_hide(const char *text);
