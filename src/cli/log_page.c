#include "cli/log_page.h"

#include "cli/log_entry.h"
#include "cli/report.h"
#include "cli/text_file.h"
#include "core/base/utf8.h"

enum { LONGEST_BLOCK = 100000, LONGEST_CELL = 2000 };

static const char head[] =
    "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=viewport content=\"width=device-width, initial-scale=1\"><title>hutch log</title>\n<style>\n"
    ":root{color-scheme:light dark;--line:#8884;--good:#1a7f37;--bad:#cf222e;--wait:#b57600}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:70rem;margin:2rem auto;padding:0 1rem}\n"
    "section{border:1px solid var(--line);border-radius:8px;padding:0 1rem 1rem;margin:1.5rem 0}\n"
    "h2{font-size:1.1rem}h3{font-size:.8rem;text-transform:uppercase;opacity:.65;margin:1rem 0 .3rem}\n"
    "small{font-weight:400;opacity:.7;font-size:.85rem}\n"
    "pre,code{font:13px/1.4 ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere}\n"
    "pre{background:#8881;padding:.6rem;border-radius:6px;margin:0;max-height:28rem;overflow:auto}\n"
    ".effect{display:grid;grid-template-columns:5fr 3fr 3fr;gap:.2rem 1rem;padding:.35rem 0;"
    "border-top:1px solid var(--line)}\n"
    "@media(max-width:40rem){.effect{grid-template-columns:1fr}}.effect small{display:block;overflow-wrap:anywhere}\n"
    ".track{background:#8882;height:10px;margin-top:5px;border-radius:3px;position:relative}\n"
    ".track i{position:absolute;height:100%;min-width:3px;border-radius:3px;background:currentColor}\n"
    ".good{color:var(--good)}.bad{color:var(--bad)}.wait{color:var(--wait)}\n"
    "</style>\n<h1>hutch log</h1>\n";

static void add_line(buf *out, bytes text)
{
    buf visible = { 0 };
    text_add_escaped(&visible, text);
    for (size_t i = 0; i < visible.len; i++) {
        char c = visible.ptr[i];
        if (strchr("<>&\"'", c))
            buf_printf(out, "&#%d;", c);
        else
            buf_add_char(out, c);
    }
    out->failed |= visible.failed;
    buf_free(&visible);
}

/* All that a script or a tool wrote goes through here. */
static void add_text(buf *out, bytes whole, size_t most)
{
    bytes text = utf8_clip(whole, most);
    for (size_t from = 0, at = 0; at <= text.len; at++) {
        if (at < text.len && text.ptr[at] != '\n' && text.ptr[at] != '\t')
            continue;
        add_line(out, (bytes){ text.ptr + from, at - from });
        buf_add(out, (bytes){ text.ptr + at, at < text.len });
        from = at + 1;
    }
    if (text.len < whole.len)
        buf_printf(out, " <small>[%zu more bytes]</small>", whole.len - text.len);
}

static void add_block(buf *out, const char *title, bytes text)
{
    if (text.len == 0)
        return;
    buf_printf(out, "<h3>%s</h3><pre>\n", title);
    add_text(out, text, LONGEST_BLOCK);
    buf_add_text(out, "</pre>\n");
}

static void add_built(buf *out, void (*build)(buf *, const json *), const json *entry)
{
    buf text = { 0 };
    build(&text, entry);
    add_text(out, buf_bytes(&text), LONGEST_CELL);
    out->failed |= text.failed;
    buf_free(&text);
}

static const char *colour_of(bytes word)
{
    return bytes_is(word, "ok") ? "good" : word.len == 0 || bytes_is(word, "ask") ? "wait" : "bad";
}

static bool is_script(const json *entry)
{
    return bytes_is(entry_text(entry, "kind"), "script");
}

static int64_t end_of(const json *entry)
{
    int64_t start = entry_time(entry, "time"), end = entry_time(entry, "end_time");
    return end > start ? end : start;
}

static void add_effect(buf *out, const json *entry, int64_t start, int64_t span)
{
    bytes verdict = entry_text(entry, "verdict");
    const char *colour = colour_of(bytes_is(verdict, "allow") ? entry_text(entry, "outcome") : verdict);
    int64_t from = entry_time(entry, "time") - start, took = end_of(entry) - entry_time(entry, "time");
    buf_add_text(out, "<div class=effect><code>");
    add_built(out, entry_add_subject, entry);
    buf_printf(out, "</code><div><b class=%s>", colour);
    add_built(out, entry_add_fate, entry);
    buf_add_text(out, "</b><small>");
    add_text(out, entry_text(entry, entry_text(entry, "error").len ? "error" : "rule"), LONGEST_CELL);
    buf_printf(out,
               "</small></div><div><div class=track><i class=%s style=\"left:%.1f%%;width:%.1f%%\"></i></div>"
               "<small>at %lld ms, for %lld ms</small></div></div>\n",
               colour, 99.0 * (double)from / (double)span, 99.0 * (double)took / (double)span, (long long)from,
               (long long)took);
}

/* Returns the next script. `result` is NULL if the run could not be replayed. */
static const json *add_run(buf *out, const json *script, size_t number, hutch_result *result)
{
    int64_t start = entry_time(script, "time"), end = end_of(script);
    const json *next = script->next;
    for (; next && !is_script(next); next = next->next)
        end = end_of(next) > end ? end_of(next) : end;
    bytes status = entry_text(script, "status");
    buf_printf(out, "<section><h2>Run %zu: <span class=%s>", number, colour_of(status));
    add_line(out, status.len ? status : BYTES("paused"));
    buf_add_text(out, "</span> <small>");
    entry_add_time(out, start);
    buf_printf(out, " UTC, %lld ms</small></h2>\n", (long long)(end - start));
    add_block(out, bytes_is(entry_text(script, "lang"), "sh") ? "Shell" : "JavaScript", entry_text(script, "code"));
    buf_add_text(out, script->next != next ? "<h3>Effects</h3>\n" : "");
    for (const json *effect = script->next; effect != next; effect = effect->next)
        add_effect(out, effect, start, end > start ? end - start : 1);
    if (result) {
        add_block(out, "Output", report_part(result, HUTCH_RESULT_STDOUT));
        add_block(out, "Standard error", report_part(result, HUTCH_RESULT_STDERR));
        add_block(out, "Value", report_part(result, HUTCH_RESULT_VALUE));
    } else {
        buf_add_text(out, "<p><small>This run cannot be replayed, so its output is not shown.</small>\n");
    }
    add_block(out, "Error", entry_text(script, "error"));
    buf_add_text(out, "</section>\n");
    return next;
}

typedef struct {
    buf *out;
    const json *next; /* the next script to draw */
    size_t drawn;
} page;

static void draw_take(void *user, hutch_result *result)
{
    page *p = user;
    while (p->next && result && json_get(p->next, "replayable"))
        p->next = add_run(p->out, p->next, ++p->drawn, NULL);
    if (p->next)
        p->next = add_run(p->out, p->next, ++p->drawn, result);
    hutch_result_free(result);
}

void log_page_write(const saved_file *file, const json *entries, buf *out)
{
    buf_add_text(out, head);
    page p = { out, entries->first };
    if (p.next && !is_script(p.next))
        buf_add_text(out, "<p>The oldest entries were dropped at the limit on history.\n");
    while (p.next && !is_script(p.next))
        p.next = p.next->next;
    hutch_sandbox *box = NULL;
    saved_file_replay(file, draw_take, &p, &box, NULL);
    hutch_sandbox_free(box);
    while (p.next)
        draw_take(&p, NULL);
}
