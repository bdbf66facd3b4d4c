#include "core/run/query.h"

#include "core/assets.h"
#include "core/run/stop.h"
#include "core/tools/describe.h"

enum { INPUT_PIECE = 64 << 10, LONGEST_KEY = 512 };

static void ask_for_input(void *arg)
{
    run *r = arg;
    size_t got = r->request.on_input(r->request.user, r->input.ptr, r->input.len);
    buf_truncate(&r->input, got < r->input.len ? got : r->input.len);
    if (got == 0)
        r->request.on_input = NULL;
}

static bool next_input(hutch_sandbox *box, bytes *out)
{
    run *r = &box->run;
    if (r->input_used == r->input.len && r->request.on_input && !r->stop) {
        r->input_used = 0;
        buf_truncate(&r->input, 0);
        if (buf_extend(&r->input, INPUT_PIECE))
            sandbox_call_out(box, ask_for_input, r);
        else
            stop_run(box, STOP_HOST_FAILED);
        stop_if_due(box, clock_now_ms(&r->clock)); /* an interrupted read must not pass for the end of the input */
    }
    *out = bytes_from(buf_bytes(&r->input), r->input_used);
    out->len = out->len < INPUT_PIECE ? out->len : INPUT_PIECE;
    r->input_used += out->len;
    return !r->stop && sandbox_record(box, &(journal_entry){ ENTRY_INPUT, .data = *out });
}

static void list_tools(const hutch_sandbox *box, buf *out)
{
    for (size_t i = 0; i < tools_count(box->tools); i++) {
        const tool *t = tools_at(box->tools, i);
        const char *line_end = t->description.len ? memchr(t->description.ptr, '\n', t->description.len) : NULL;
        bytes summary = { t->description.ptr, line_end ? (size_t)(line_end - t->description.ptr) : t->description.len };
        if (authority_might_allow(box->authority, t))
            buf_printf(out, "%s\t%.*s\n", t->name.ptr, BYTES_ARG(summary));
    }
}

static bool answer_about_tools(const hutch_sandbox *box, guest_query kind, bytes name, buf *out)
{
    const tool *t = tools_find(box->tools, name);
    switch (kind) {
    case QUERY_TOOL_KIND:
        buf_add_text(out, t ? "t" : "");
        buf_add_text(out, tools_have_group(box->tools, name) ? "g" : "");
        return out->len > 0;
    case QUERY_TOOL_PARTS:
        tools_list_parts(box->tools, name, out);
        return true;
    case QUERY_TOOL_UNKNOWN:
        tools_explain_unknown(box->tools, name, out);
        return true;
    case QUERY_TOOL_LIST:
        list_tools(box, out);
        return true;
    case QUERY_TOOL_SCHEMA:
        if (t)
            json_write(out, t->input_schema ? t->input_schema : &(json){ .type = JSON_OBJECT });
        return t != NULL;
    case QUERY_TOOL_HELP:
        if (t)
            describe_tool(t, out);
        return t != NULL;
    default:
        return false;
    }
}

bool query_answer(hutch_sandbox *box, guest_query kind, bytes key, bytes *out)
{
    if (key.len > LONGEST_KEY)
        return false;
    if (kind == QUERY_ASSET)
        return asset_find(key, out);
    if (kind == QUERY_INPUT)
        return next_input(box, out);
    if (kind == QUERY_ENV || kind == QUERY_TIMEZONE) {
        *out = buf_bytes(kind == QUERY_ENV ? &box->env : &box->timezone);
        return true;
    }
    buf_reset(&box->answer);
    bool found = answer_about_tools(box, kind, key, &box->answer);
    if (box->answer.failed)
        stop_run(box, STOP_HOST_FAILED);
    *out = buf_bytes(&box->answer);
    return found && !box->answer.failed;
}
