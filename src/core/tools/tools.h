/* The tools that the application handed in: their names, schemas and descriptions. Immutable once made. */
#pragma once

#include "core/base/json.h"

typedef struct {
    bytes name; /* a NUL follows */
    bytes description;
    const json *input_schema;   /* NULL: any object */
    const json *output_schema;  /* may be NULL */
    const struct schema *input; /* input_schema, compiled */
    uint64_t timeout_ms;        /* 0: the sandbox's */
    uint32_t index;             /* in hutch_options.tools */
} tool;

typedef struct tools tools;

/* `list` has the stride sizeof(hutch_tool). Refuses a bad or repeated name, and a schema that cannot be enforced. */
hutch_status tools_new(const hutch_tool *list, size_t count, tools **out, hutch_error *err);
void tools_free(tools *all);

size_t tools_count(const tools *all);

/* In order of name. */
const tool *tools_at(const tools *all, size_t position);
const tool *tools_find(const tools *all, bytes name);

/* Appends each distinct name part that follows `prefix` and a dot, with a newline after each. An empty prefix gives the
 * first parts. For "stripe.refund" and "stripe.charges.list", "stripe" gives "charges\nrefund\n". */
void tools_list_parts(const tools *all, bytes prefix, buf *out);

/* Whether some tool's name starts with `prefix` and a dot. */
bool tools_have_group(const tools *all, bytes prefix);

/* Tells the model that there is no such tool, and which it may have meant. */
void tools_explain_unknown(const tools *all, bytes name, buf *out);

/* Checks `args` against the tool's schema and fills in its defaults, in place, allocating from `a`. A date tag becomes
 * its plain string where the schema asks for a string. HUTCH_INVALID comes with a message for the model. */
hutch_status tool_check_args(const tool *t, json *args, arena *a, hutch_error *err);

/* Whether arguments that pass the schema can have this field. A step of `path` is a key, or has a NULL ptr for the
 * items of an array. When they cannot, appends the fields that there are at the failing step, joined by ", ". */
bool tool_has_field(const tool *t, const bytes *path, size_t steps, buf *known);
