#include "core/tools/describe.h"

#include "core/run/result.h"
#include "core/tools/overview.h"
#include "core/tools/typescript.h"

#include <inttypes.h>

/* Past either of these, the prompt has an overview in place of the declarations. */
enum { MOST_TOOLS_IN_FULL = 100, MOST_BYTES_IN_FULL = 16 << 10 };

static const char about_scripts[] =
    "Your JavaScript runs in a sandbox. Top-level `await` works, and the last expression is the result; console.log "
    "output comes back too. Variables and functions outlive a run, and `" LAST_VALUE_NAME "` is the last result. "
    "TypeScript works too. Node's modules (fs, path, child_process...) load by `require` or `import`, as do papaparse "
    "(quickest), csv-parse and csv-stringify; no other package does.\n";

static const char about_tools[] =
    "A tool takes one object and returns a promise: `await tools.a.b({...})`. Do the whole job in one script, with "
    "loops and Promise.all, and return only what you need. A call that fails or is denied throws; calls made before "
    "it are not undone. Integers beyond 2^53 are BigInt, and bytes are Uint8Array.\n";

static const char about_search[] =
    "too long to declare here. Look one up before you call it, and do not guess its name or arguments. "
    "`tools.$search(\"a few words\", limit = 10)` gives the best matches as `{name, description}`. "
    "`tools.$describe(x)` gives TypeScript declarations, for a name, a group or a list of matches: so start with "
    "`tools.$describe(tools.$search(\"what you need\", 5))`. In the shell, use `tool --search words` and `tool a.b --help`.";

static const char about_folder[] = " The declarations are also files, such as /tools/a/b.d.ts.";

static const char about_shell[] =
    "A script in the language \"sh\" is bash, with the usual GNU commands, awk, jq and node; there is no python or git.";

static const char about_shell_tools[] = " It calls a tool with `tool a.b --name value` or `tool a.b --json '{...}'`.";

static bool needs_argument(const schema *s)
{
    bool needed = s->branches.count > 0;
    for (uint32_t i = 0; needed && i < s->branches.count; i++)
        needed = needs_argument(s->branches.at[i]);
    for (uint32_t i = 0; !needed && i < s->parts.count; i++)
        needed = needs_argument(s->parts.at[i]);
    for (uint32_t i = 0; !needed && i < s->property_count; i++)
        needed = s->properties[i].required;
    return needed;
}

static bool takes_nothing(const schema *s)
{
    return !s->property_count && !s->parts.count && !s->branches.count &&
           (s->others == KEYS_LISTED || s->others == KEYS_FORBIDDEN);
}

static void write_signature(type_writer *w, const tool *t)
{
    buf_add_char(w->out, '(');
    w->is_output = false;
    if (!t->input) {
        buf_add_text(w->out, "args?: object");
    } else if (!takes_nothing(t->input)) {
        buf_add_text(w->out, needs_argument(t->input) ? "args: " : "args?: ");
        typescript_write_type(w, t->input);
    }
    /* An output schema is only shown, so one that cannot be read is left out. */
    const schema *output = NULL;
    if (t->output_schema && schema_compile(&w->arena, t->output_schema, &output, NULL) == HUTCH_NO_MEMORY)
        w->out->failed = true;
    w->is_output = true;
    buf_add_text(w->out, "): Promise<");
    typescript_write_type(w, output);
    buf_add_text(w->out, ">;");
}

/* The part of `name` that begins at `start`. */
static bytes part_at(bytes name, size_t start)
{
    return (bytes){ name.ptr + start, strcspn(name.ptr + start, ".") };
}

/* Returns false, and says so in a comment, if the tool cannot be read. */
static bool read_or_comment(type_writer *w, const tool *t)
{
    if (tool_read_into(t, w->out))
        return true;
    buf text = { 0 };
    buf_printf(&text, "%s " TOOL_IS_BROKEN "%s", t->name.ptr, t->mistake ? t->mistake : "");
    typescript_write_comment(w, buf_bytes(&text));
    w->out->failed |= text.failed;
    buf_free(&text);
    return false;
}

void describe_tool(const tool *t, buf *out)
{
    type_writer w = { .out = out };
    if (!read_or_comment(&w, t))
        return;
    typescript_write_comment(&w, t->description);
    buf_add_text(out, "tools");
    for (size_t at = 0; at < t->name.len; at += part_at(t->name, at).len + 1) {
        bytes part = part_at(t->name, at);
        buf_printf(out, typescript_is_identifier(part) ? ".%.*s" : "[\"%.*s\"]", BYTES_ARG(part));
    }
    write_signature(&w, t);
    buf_add_char(out, '\n');
    typescript_finish(&w);
}

typedef struct {
    type_writer types;
    const tools *all;
    const authority *auth;
    size_t next;    /* the position of the next tool to write */
    size_t stop_at; /* the length of the output at which to give up */
} listing;

/* The next tool that the model can use, if its name starts with `prefix`. */
static const tool *next_tool(listing *l, bytes prefix)
{
    while (l->next < tools_count(l->all) && !authority_might_allow(l->auth, tools_at(l->all, l->next)))
        l->next++;
    const tool *t = l->next < tools_count(l->all) ? tools_at(l->all, l->next) : NULL;
    return t && bytes_starts(t->name, prefix) ? t : NULL;
}

static bool has_usable_members(const listing *l, const tool *t)
{
    listing ahead = { .all = l->all, .auth = l->auth, .next = l->next };
    for (const tool *other; (other = next_tool(&ahead, t->name)); ahead.next++)
        if (other->name.ptr[t->name.len] == '.')
            return true;
    return false;
}

static void write_tool(type_writer *w, const tool *t, bytes key)
{
    typescript_new_line(w);
    if (!read_or_comment(w, t))
        return;
    typescript_write_comment(w, t->description);
    if (key.len)
        typescript_write_key(w->out, key);
    write_signature(w, t);
}

/* `prefix` is the group's name and a dot, or empty. A group may be a tool too. */
static void write_group(listing *l, bytes prefix)
{
    type_writer *w = &l->types;
    buf_add_char(w->out, '{');
    w->indent++;
    const tool *itself = prefix.len ? tools_find(l->all, (bytes){ prefix.ptr, prefix.len - 1 }) : NULL;
    if (itself && authority_might_allow(l->auth, itself))
        write_tool(w, itself, (bytes){ 0 });
    for (const tool *t; w->out->len <= l->stop_at && (t = next_tool(l, prefix));) {
        bytes part = part_at(t->name, prefix.len);
        if (prefix.len + part.len < t->name.len) {
            typescript_new_line(w);
            typescript_write_key(w->out, part);
            buf_add_text(w->out, ": ");
            write_group(l, (bytes){ t->name.ptr, prefix.len + part.len + 1 });
        } else {
            if (!has_usable_members(l, t))
                write_tool(w, t, part);
            l->next++;
        }
    }
    w->indent--;
    typescript_new_line(w);
    buf_add_text(w->out, "};");
}

static void write_rules(const authority *auth, bool is_brief, buf *out)
{
    buf rules = { 0 };
    authority_describe(auth, &rules);
    out->failed |= rules.failed;
    if (rules.len) {
        buf_add_text(
            out, "\nEvery effect is checked against these rules. What no `allow` grants is denied, a `deny` overrides "
                 "it, and a `limit` counts over all runs.\n```\n");
        size_t left_out = is_brief ? overview_write_rules(buf_bytes(&rules), out) : 0;
        buf_add(out, is_brief ? BYTES("") : buf_bytes(&rules));
        buf_add_text(out, "```\n");
        if (left_out)
            buf_printf(
                out,
                "Rules not shown, which apply too: %zu. A tool's declaration has those on it, and `tool --rules` "
                "prints all.\n",
                left_out);
    }
    buf_free(&rules);
}

static void write_time(buf *out, uint64_t ms, const char *after)
{
    buf_printf(out, "%" PRIu64 " %s%s", ms % 1000 ? ms : ms / 1000, ms % 1000 ? "ms" : "s", after);
}

static void write_size(buf *out, uint64_t size, const char *after)
{
    static const char *const units[] = { "bytes", "KB", "MB", "GB" };
    size_t unit = 0;
    for (; unit + 1 < COUNT(units) && size % 1024 == 0; unit++)
        size /= 1024;
    buf_printf(out, "%" PRIu64 " %s%s", size, units[unit], after);
}

static void write_limits(const hutch_limits *limits, bool has_tools, buf *out)
{
    buf_add_text(out, "\nLimits of a run: ");
    write_time(out, limits->cpu_ms, " of CPU, ");
    write_time(out, limits->wall_ms, " in all, ");
    write_size(out, limits->memory_bytes, " of memory, ");
    write_size(out, limits->output_bytes, " of output, ");
    write_size(out, limits->value_bytes, " a value");
    if (has_tools) {
        buf_printf(out, ", %" PRIu64 " calls (%" PRIu64 " at once, ", limits->calls, limits->concurrent_calls);
        write_time(out, limits->tool_ms, " each)");
    }
    buf_printf(out, ". You are shown at most %" PRIu64 " characters of the outcome.\n", limits->result_chars);
}

/* Writes nothing, and returns false, if they do not fit. Among many tools they get only the room of an overview. */
static bool write_declarations(const catalogue *c, buf *out)
{
    bool is_among_many = tools_count(c->all) > MOST_TOOLS_IN_FULL;
    if (is_among_many && catalogue_count(c, catalogue_all(c)) > MOST_READ_AT_ONCE)
        return false;
    size_t start = out->len;
    listing l = { .types.out = out, .all = c->all, .auth = c->auth, .stop_at = start + MOST_BYTES_IN_FULL };
    buf_add_text(out, "```ts\ndeclare const tools: ");
    write_group(&l, (bytes){ 0 });
    buf_add_char(out, '\n');
    typescript_finish(&l.types);
    buf_add_text(out, "```\n");
    bool fits =
        is_among_many ? overview_cost(bytes_from(buf_bytes(out), start)) <= OVERVIEW_BUDGET : out->len <= l.stop_at;
    if (!fits)
        buf_truncate(out, start);
    return fits;
}

void describe_sandbox(const catalogue *c, const hutch_limits *limits, bool has_folder, buf *out)
{
    size_t usable = catalogue_count(c, catalogue_all(c));
    bool is_brief = tools_count(c->all) > MOST_TOOLS_IN_FULL;
    buf_add_text(out, about_scripts);
    buf_printf(out, "%s\n", usable ? about_tools : "There are no tools to call.");
    if (usable && !write_declarations(c, out)) {
        is_brief = true;
        buf_printf(out, "The tools (%zu) are %s%s\n", usable, about_search, has_folder ? about_folder : "");
        overview_write_tools(c, out);
        buf_add_char(out, '\n');
    }
    buf_printf(out, "%s%s\n", about_shell, usable ? about_shell_tools : "");
    write_rules(c->auth, is_brief, out);
    write_limits(limits, usable > 0, out);
}
