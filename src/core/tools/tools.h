/* The tools that the application handed in: their names, schemas and descriptions. */
#pragma once

#include "core/base/json.h"

enum { LONGEST_TOOL_NAME = 200 };

/* Up to this many tools are read when the sandbox is made, so that a mistake in one shows at once. */
enum { MOST_READ_AT_ONCE = 32 };

typedef struct tools tools;

typedef struct {
    bytes name;     /* a NUL follows */
    uint32_t index; /* in hutch_options.tools */
    bool is_read;
    tools *owner;
    const hutch_tool *given; /* until it is read; NULL if that had only a name */
    const char *mistake;     /* why it cannot be read */

    /* Set by tool_read(). */
    bytes description;
    const json *input_schema;   /* NULL: any object */
    const json *output_schema;  /* may be NULL */
    const struct schema *input; /* input_schema, compiled */
    uint64_t timeout_ms;        /* 0: the sandbox's */
} tool;

/* As hutch_options.on_tool_needed. */
typedef struct {
    hutch_status (*complete)(void *user, uint32_t index, hutch_tool *given, hutch_error *err);
    void *user;
} tool_source;

/* `list` has the stride sizeof(hutch_tool). Refuses a bad or repeated name, and the mistakes of a tool that it reads.
 */
hutch_status tools_new_from(const hutch_tool *list, size_t count, tool_source source, tools **out, hutch_error *err);

static inline hutch_status tools_new(const hutch_tool *list, size_t count, tools **out, hutch_error *err)
{
    return tools_new_from(list, count, (tool_source){ 0 }, out, err);
}

void tools_free(tools *all);

size_t tools_count(const tools *all);

/* In order of name. */
const tool *tools_at(const tools *all, size_t position);
const tool *tools_find(const tools *all, bytes name);

/* Positions in order of name. */
typedef struct {
    size_t first, end;
} tool_span;

/* The tools whose names start with `prefix`; with `group` and a dot. All are in the group with no name. */
tool_span tools_starting(const tools *all, bytes prefix);
tool_span tools_in_group(const tools *all, bytes group);

/* Appends each distinct name part that follows `prefix` and a dot, with a newline after each. An empty prefix gives the
 * first parts. For "stripe.refund" and "stripe.charges.list", "stripe" gives "charges\nrefund\n". */
void tools_list_parts(const tools *all, bytes prefix, buf *out);

/* Whether some tool's name starts with `prefix` and a dot. */
bool tools_have_group(const tools *all, bytes prefix);

/* Tells the model that there is no such tool, and which it may have meant. */
void tools_explain_unknown(const tools *all, bytes name, buf *out);

/* Reads the tool's description and schemas, unless that has been done. HUTCH_INVALID is for good. */
hutch_status tool_read(const tool *t, hutch_error *err);

/* What the model is told between the name of such a tool and the mistake. */
#define TOOL_IS_BROKEN "cannot be used, as the application declared it wrongly: "

/* As tool_read(), for one who is writing to `out`: false with t->mistake set, or else with `out` failed. */
bool tool_read_into(const tool *t, buf *out);

/* Of a tool that has been read: the first line of its description, and that line as far as its first full stop. */
bytes tool_summary(const tool *t);
bytes tool_first_sentence(const tool *t);

/* Checks `args` against the tool's schema and fills in its defaults, in place, allocating from `a`. A date tag becomes
 * its plain string where the schema asks for a string. HUTCH_INVALID comes with a message for the model. */
hutch_status tool_check_args(const tool *t, json *args, arena *a, hutch_error *err);

/* Of a tool that has been read: whether arguments that pass the schema can have this field. A step of `path` is a key,
 * or has a NULL ptr for the items of an array. When they cannot, appends the fields that there are at the failing step,
 * joined by ", ". */
bool tool_has_field(const tool *t, const bytes *path, size_t steps, buf *known);
