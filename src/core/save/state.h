/* A state store: a save that is appended to as the sandbox works, so that it survives a crash. */
#pragma once

#include "core/save/container.h"

/* Zero is no store. */
typedef struct {
    hutch_store store;
    bool owns_store; /* the platform opened it */
    bool has_failed; /* the store may hold a part of a record, so nothing more may be added */
    bool is_stale;   /* what the store holds must be replaced by a whole copy */
    bool is_torn;
    seal seal;
    buf key;
    /* How far the store has got. */
    size_t journal_end;
    int64_t files_ns;
    uint64_t size, whole_size; /* of the store, and of its last whole copy */
    uint64_t image_size, cpu_since_image_ns;
} durable_state;

typedef enum {
    FLUSH_ANSWER,     /* survives the process */
    FLUSH_EFFECT,     /* survives the machine */
    FLUSH_CHECKPOINT, /* the same, with the files: the sandbox is idle or paused */
} flush_kind;

/* Writes what the store lacks. Does nothing without a store. */
hutch_status state_flush(hutch_sandbox *box, flush_kind kind, hutch_error *err);

/* Before closing: writes down what forks and children have spent. */
void state_keep_shared_spending(hutch_sandbox *box);

void state_close(durable_state *s);
