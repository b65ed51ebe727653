/* Base64, as RFC 4648 has it. */
#pragma once
#include "base/buf.h"

/* Appends the bytes. White space is passed over; false on any other stray character. */
MUST_USE bool base64_decode(const char *text, struct buf *out);
