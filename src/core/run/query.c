#include "core/run/query.h"

#include "core/assets.h"
#include "core/base/mem.h"
#include "core/journal/replay.h"
#include "core/run/output.h"
#include "core/run/stop.h"

enum { INPUT_PIECE = 64 << 10, LONGEST_KEY = 2048, MOST_REMEMBERED = 10000 };

static void ask_for_input(void *arg)
{
    run *r = arg;
    size_t got = r->request.on_input(r->request.user, r->input.ptr, r->input.len);
    buf_truncate(&r->input, got < r->input.len ? got : r->input.len);
}

static void refill_input(hutch_sandbox *box)
{
    run *r = &box->run;
    r->input_used = 0;
    buf_truncate(&r->input, 0);
    journal_entry more = { .kind = ENTRY_INPUT };
    if (box->replay) {
        if (replay_next(box, ENTRY_INPUT, &more))
            buf_add(&r->input, more.data);
    } else if (!r->request.on_input) {
        stop_run(box, STOP_INPUT_LOST);
        return;
    } else if (buf_extend(&r->input, INPUT_PIECE)) {
        sandbox_call_out(box, ask_for_input, r);
    }
    more.data = buf_bytes(&r->input);
    r->input_is_open = more.data.len > 0;
    if (r->input.failed)
        stop_run(box, STOP_HOST_FAILED);
    sandbox_record(box, &more);
    stop_if_due(box, clock_now_ms(&r->clock)); /* an interrupted read must not pass for the end of the input */
}

static bool next_input(hutch_sandbox *box, bytes *out)
{
    run *r = &box->run;
    if (r->input_used == r->input.len && r->input_is_open && !r->stop)
        refill_input(box);
    *out = bytes_from(buf_bytes(&r->input), r->input_used);
    out->len = out->len < INPUT_PIECE ? out->len : INPUT_PIECE;
    r->input_used += out->len;
    return !r->stop;
}

/* A replay has no tools, so the journal keeps what the guest is told about them. Once is enough. */
typedef struct {
    map_node node;
    size_t answer_len;
    char text[]; /* the question, then the answer */
} told;

bool query_remember(hutch_sandbox *box, bytes question, bytes answer)
{
    told *t = mem_alloc(sizeof *t + question.len + answer.len);
    if (!t)
        return false;
    *t = (told){ .node.key = { t->text, question.len }, .answer_len = answer.len };
    memcpy(t->text, question.ptr, question.len);
    memcpy(t->text + question.len, answer.ptr, answer.len);
    if (!map_insert(&box->told, &t->node))
        mem_free(t);
    return true;
}

void query_forget(hutch_sandbox *box)
{
    while (box->told.root)
        mem_free(map_remove(&box->told, box->told.root->key));
}

static bool search(hutch_sandbox *box, const catalogue *c, bytes key, buf *out)
{
    enum { MOST_DIGITS = 9 };
    size_t most = 0, at = 0;
    for (; at < key.len && at < MOST_DIGITS && key.ptr[at] >= '0' && key.ptr[at] <= '9'; at++)
        most = most * 10 + (size_t)(key.ptr[at] - '0');
    if (at == key.len || key.ptr[at] != ' ')
        return false;
    search_tools(&box->search, c, bytes_from(key, at + 1), most, out);
    return true;
}

static void explain_unknown(const catalogue *c, bytes name, buf *out)
{
    bool is_tool = tools_find(c->all, name) != NULL;
    bool is_hidden = is_tool ? !catalogue_find(c, name)
                             : tools_have_group(c->all, name) && !catalogue_count(c, tools_in_group(c->all, name));
    if (is_hidden)
        buf_printf(out, "the policy allows no call of %.*s%s.", BYTES_ARG(name), is_tool ? "" : ".*");
    else
        tools_explain_unknown(c->all, name, out);
}

bool query_compose(hutch_sandbox *box, guest_query kind, bytes key, buf *out)
{
    const catalogue c = { box->tools, box->authority };
    const tool *t = tools_find(box->tools, key);
    tool_span left = catalogue_all(&c);
    switch (kind) {
    case QUERY_TOOL_KIND:
        buf_add_text(out, t ? "t" : "");
        buf_add_text(out, tools_have_group(box->tools, key) ? "g" : "");
        return out->len > 0;
    case QUERY_TOOL_PARTS:
        tools_list_parts(box->tools, key, out);
        return true;
    case QUERY_TOOL_UNKNOWN:
        explain_unknown(&c, key, out);
        return true;
    case QUERY_TOOL_LIST:
        while (!out->failed && (t = catalogue_next(&c, &left)))
            catalogue_write_line(t, out);
        return true;
    case QUERY_TOOL_SCHEMA: /* of a tool with a mistake, the call tells */
        if (t)
            json_write(out,
                       tool_read_into(t, out) && t->input_schema ? t->input_schema : &(json){ .type = JSON_OBJECT });
        return t != NULL;
    case QUERY_TOOL_HELP:
        if ((t = catalogue_find(&c, key)))
            catalogue_declare(&c, t, out);
        return t != NULL;
    case QUERY_TOOL_SEARCH:
        return search(box, &c, key, out);
    case QUERY_TOOL_DECLARE:
        return catalogue_declare_named(&c, key, out);
    case QUERY_TOOL_PATH:
        return catalogue_read_path(&c, key, out);
    case QUERY_TOOL_FOLDER:
        return catalogue_list_path(&c, key, out);
    case QUERY_RULES:
        authority_describe(box->authority, out);
        return true;
    default:
        return false;
    }
}

bool query_about_tools(hutch_sandbox *box, guest_query kind, bytes key, buf *room, bytes *out)
{
    if (key.len > LONGEST_KEY || kind > UINT8_MAX)
        return false;
    char text[1 + LONGEST_KEY];
    text[0] = (char)kind;
    memcpy(text + 1, key.ptr, key.len);
    bytes question = { text, 1 + key.len };
    const told *known = map_find(&box->told, question);
    if (box->replay) {
        *out = known ? (bytes){ known->text + question.len, known->answer_len } : BYTES("");
        return known != NULL;
    }
    buf_reset(room);
    bool found = query_compose(box, kind, bytes_from(question, 1), room) && !room->failed;
    if (room->failed)
        stop_run(box, STOP_HOST_FAILED);
    *out = buf_bytes(room);
    if (found && !known && sandbox_record(box, &(journal_entry){ ENTRY_QUERY, .name = question, .data = *out }) &&
        box->told.count < MOST_REMEMBERED)
        query_remember(box, question, BYTES(""));
    return found;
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
    return query_about_tools(box, kind, key, &box->answer, out);
}
