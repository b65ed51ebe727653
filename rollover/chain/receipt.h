/* Receipts. Number n of a chain is receipts/<chain>-<nnnn>.json, and never changes:
 *
 *   version, at, chain, number, harness, session, session_number, tokens, next_step,
 *   transcript_path, transcript_sha256, transcript_bytes, handoff_path, handoff_sha256,
 *   previous_receipt_sha256 (of that file's bytes; null for the first),
 *   first_user_message, latest_user_message
 */
#pragma once
#include "rollover/chain/chain.h"

enum { RECEIPT_VERSION = 1 };

/* The caller frees these. The second names our private copy of the receipt's hand-off. */
char *receipt_path(const struct chain *chain, uint64_t number);
char *receipt_handoff_path(const struct chain *chain, uint64_t number);

/* Stores the copy, then the receipt, and counts it in `chain`, which the caller saves. */
int receipt_issue(struct chain *chain, const char *handoff, struct error *err);
/* For a missing one, `err->system_code` is ENOENT. */
cJSON *receipt_read(const struct chain *chain, uint64_t number, struct error *err);
