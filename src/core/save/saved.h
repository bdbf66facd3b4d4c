/* What a save or a state holds, taken out of its records. */
#pragma once

#include "core/run/sandbox.h"

/* Each `_at` is the size that the journal had when that part was written. Zero is an empty one. */
typedef struct {
    buf base, journal, ledger, image;
    buf files; /* each snapshot as its `_at` and then its bytes */
    size_t ledger_at, image_at, image_files_end;

    /* From the journal */
    size_t replay_from; /* past what is only kept for the log */
    uint64_t last_call;
    bytes nonce;
    bool was_guarded, is_full;

    container container;   /* as it was after the last record */
    bool has_partial_copy; /* more records would be taken for the rest of it */
} saved;

hutch_status saved_read(bytes data, bytes key, const hutch_limits *limits, saved *out, hutch_error *err);

/* A state may end inside its first copy. Only where that was appended is it a crash, and not damage. */
hutch_status saved_check_whole(const saved *s, hutch_error *err);

/* Straight from a sandbox, and without its ledger. */
hutch_status saved_copy(hutch_sandbox *box, saved *out, hutch_error *err);

void saved_free(saved *s);
