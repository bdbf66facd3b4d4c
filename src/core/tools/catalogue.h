/* The tools that a model is told of: those that the policy might allow. Running out of memory is remembered in `out`.
 */
#pragma once

#include "core/policy/authority.h"

typedef struct {
    const tools *all;
    const authority *auth;
} catalogue;

static inline tool_span catalogue_all(const catalogue *c)
{
    return (tool_span){ 0, tools_count(c->all) };
}

/* Takes the next such tool from the span. NULL at its end. */
const tool *catalogue_next(const catalogue *c, tool_span *left);

size_t catalogue_count(const catalogue *c, tool_span span);
const tool *catalogue_find(const catalogue *c, bytes name);

/* A line with the tool's name, a tab, and the start of its description. */
void catalogue_write_line(const tool *t, buf *out);

/* The tool's declaration, and the rules on it that say more than that it is allowed. */
void catalogue_declare(const catalogue *c, const tool *t, buf *out);

/* Declares the tool and the group that have this name. A large group only gets a line for each tool. */
bool catalogue_declare_named(const catalogue *c, bytes name, buf *out);

/* The catalogue as files, in which the tool a.b is "a/b.d.ts". The top folder's path is empty. Each of these returns
 * false if there is no such thing. */

enum { CATALOGUE_FILE = 'f', CATALOGUE_FOLDER = 'd' };

/* Appends CATALOGUE_FOLDER, or CATALOGUE_FILE and the content. */
bool catalogue_read_path(const catalogue *c, bytes path, buf *out);

/* Appends, for each entry, one of those letters, its name and a NUL. */
bool catalogue_list_path(const catalogue *c, bytes path, buf *out);
