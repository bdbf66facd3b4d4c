/* The headers that the application attaches to requests by URL. They are in no journal, save or answer. */
#pragma once

#include "core/base/arena.h"
#include "hutch.h"

/* Zero is none. */
typedef struct {
    arena arena;
    struct secret *at;
    size_t count;
} secrets;

hutch_status secrets_read(const hutch_options *options, secrets *out, hutch_error *err);
void secrets_free(secrets *all);
