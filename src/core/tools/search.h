/* A ranked search of the catalogue. It counts in integers, so every host gives the same order. */
#pragma once

#include "core/tools/catalogue.h"

/* Zero is an index that the first search fills, by reading every tool. It serves one catalogue. */
typedef struct {
    buf mentions, profiles;
    bool is_built;
} search_index;

/* Appends catalogue_write_line() for at most `most` tools that match some word of `query`, the best first. */
void search_tools(search_index *index, const catalogue *c, bytes query, size_t most, buf *out);

void search_index_free(search_index *index);
