/* The outside of a save or a state file: a header, then records that are each sealed and chained to the one before.
 * docs/saves.md specifies it. */
#pragma once

#include "core/base/error.h"

enum { SEAL_TAG = 16, SEAL_KEY = 32 };

typedef enum {
    RECORD_JOURNAL = 1, /* more entries */
    RECORD_FILES = 2,   /* a snapshot, on top of those before it */
    RECORD_LEDGER = 3,
    RECORD_IMAGE = 4, /* the guest, and a paused run */
    RECORD_BASE = 5,  /* forget all before; the files and image that the folded history starts from */
    RECORD_END = 6,
} record_kind;

typedef struct {
    bool is_keyed;
    uint8_t key[SEAL_KEY];
    uint8_t chain[SEAL_TAG];
} seal;

hutch_status container_check_key(bytes key, hutch_error *err);

/* These remember a failure in `out`. `key` may be empty. */
void container_begin(seal *s, bytes key, bool is_state, buf *out);
void container_add(seal *s, record_kind kind, bytes content, buf *out);

typedef struct {
    seal seal;
    bytes rest;
    bool is_state;
    bool is_torn; /* its writer died in the middle of the last record */
} container;

hutch_status container_open(bytes data, bytes key, container *out, hutch_error *err);

/* Gives the next record, or leaves *kind 0 at the end. `content` is emptied first. */
hutch_status container_next(container *c, uint64_t most_bytes, record_kind *kind, buf *content, hutch_error *err);

/* What must be appended to a torn state before any record. */
void container_mend(const seal *s, buf *out);
