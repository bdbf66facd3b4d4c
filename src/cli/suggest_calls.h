/* The rules that `hutch policy suggest` writes for one tool, and the sets of text that it gathers. */
#pragma once

#include "core/base/json.h"
#include "core/base/map.h"

/* What a suggestion is built in. It remembers running out of memory. */
typedef struct {
    arena arena;
    bool failed;
} workshop;

/* A text in a set, and what is filed under it. */
typedef struct {
    map_node node;
    map inner;
    const json *value;
    size_t count; /* of the times that it was added */
} filed;

#define FILED_EACH(item, set) for (filed *item = map_first(set); item; item = map_after(set, item->node.key))

/* Adds the content of `text` to the set, and empties it. NULL when memory runs out. */
filed *file_take(workshop *w, map *set, buf *text);

/* A string of the policy language, which nothing in `text` can break out of or disguise. */
void add_quoted(buf *out, bytes text);

/* `called` is a tool's name, filed once a call. Under it, each different set of arguments is a `value`, which is no
 * object where the log has clipped it. */
void suggest_calls(workshop *w, const filed *called, buf *out);
