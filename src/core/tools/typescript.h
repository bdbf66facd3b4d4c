/* Schemas as TypeScript types, for the model to read. */
#pragma once

#include "core/base/map.h"
#include "core/tools/schema.h"

typedef struct type_alias type_alias;

/* Set `out`, and zero the rest. Running out of memory is remembered in `out`. */
typedef struct {
    buf *out;
    bool is_output; /* the type is of what a tool returns, so that bounds and defaults are not worth saying */
    unsigned indent;
    unsigned depth;
    arena arena;
    map by_schema, by_name;
    type_alias *unwritten, *newest;
} type_writer;

bool typescript_is_identifier(bytes name);

/* The name of a member, quoted if it has to be. */
void typescript_write_key(buf *out, bytes key);

/* Starts a line at the writer's indent. */
void typescript_new_line(type_writer *w);

/* A doc comment and a new line, unless `text` is blank. Nothing in `text` can end the comment. */
void typescript_write_comment(type_writer *w, bytes text);

/* The target of a $ref is written as a name. `s` must last until typescript_finish(). */
void typescript_write_type(type_writer *w, const schema *s);

/* Declares the names that were used, one a line, and releases the writer. */
void typescript_finish(type_writer *w);
