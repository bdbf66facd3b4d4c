#include "cli/prompt.h"

#include "cli/cli.h"
#include "cli/editor.h"
#include "cli/report.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    const prompt_style *style;
    session session;
    editor editor;
    buf entry;
    hutch_result *unfinished; /* why `entry` could not run yet */
    int status;               /* of the last entry */
} prompt;

/* The entry will be run again with more lines, so it must have done nothing. */
static bool wants_more(const prompt *p, hutch_result *result)
{
    const char *phrase = p->style->lang == HUTCH_LANG_SH ? "unexpected end of file" : "unexpected end of input";
    if (hutch_result_status(result) != HUTCH_RAN_ERROR || report_part(result, HUTCH_RESULT_STDOUT).len ||
        report_part(result, HUTCH_RESULT_CALLS).len > 2)
        return false;
    for (const char *at = report_part(result, HUTCH_RESULT_ERROR).ptr; *at && *at != '\n'; at++)
        if (strncasecmp(at, phrase, strlen(phrase)) == 0)
            return true;
    return false;
}

static void drop_entry(prompt *p)
{
    hutch_result_free(p->unfinished);
    p->unfinished = NULL;
    buf_reset(&p->entry);
}

static void report(prompt *p, hutch_result *result)
{
    session *s = &p->session;
    s->mid_line |= s->stop == STOP_SIGNAL && p->editor.is_terminal; /* after the terminal's ^C */
    report_plainly(s, result, BYTES(""));
    if (s->mid_line && p->editor.is_terminal)
        session_write(s, STDERR_FILENO, BYTES("\n"));
    session_flush(s);
    p->status = report_exit_status(s, result);
}

/* Returns whether the session goes on. */
static bool run_entry(prompt *p)
{
    session *s = &p->session;
    hutch_run run = { .lang = p->style->lang, .code = p->entry.ptr, .code_len = p->entry.len };
    run.name = p->style->script_name;
    hutch_result *result = session_run(s, &run, p->editor.is_terminal);
    if (!result) {
        p->status = STATUS_TROUBLE;
        return false;
    }
    if (s->stop == STOP_NONE && wants_more(p, result)) {
        hutch_result_free(p->unfinished);
        p->unfinished = result;
        return true;
    }
    report(p, result);
    hutch_result_free(result);
    drop_entry(p);
    if (s->stop == STOP_SIGNAL)
        return s->signal_number == SIGINT && p->editor.is_terminal;
    return s->stop == STOP_NONE || s->stop == STOP_WALL_TIME;
}

static bool asks_to_leave(prompt *p, const char *line)
{
    line += strspn(line, " \t");
    if (!bytes_starts(bytes_of(line), bytes_of(p->style->leave)))
        return false;
    const char *rest = line + strlen(p->style->leave);
    char *end = (char *)rest;
    long status = *rest == ' ' ? strtol(rest, &end, 10) : 0;
    if (end[strspn(end, " \t;")])
        return false;
    if (end != rest || p->style->lang == HUTCH_LANG_JS)
        p->status = (int)(status & 0xFF);
    return true;
}

/* A shell would run a line that ends in a backslash as if nothing followed. */
static bool is_continued(const char *line)
{
    size_t len = strlen(line), backslashes = 0;
    while (backslashes < len && line[len - backslashes - 1] == '\\')
        backslashes++;
    return backslashes % 2;
}

static bool take_line(prompt *p)
{
    const char *line;
    editor_outcome outcome = editor_read(&p->editor, p->entry.len ? p->style->more : p->style->first, &line);
    if (outcome == EDITOR_END && !p->unfinished) {
        p->status = p->editor.is_terminal && p->style->lang == HUTCH_LANG_JS ? 0 : p->status;
        return false;
    }
    if (outcome != EDITOR_LINE) {
        if (outcome == EDITOR_END)
            report(p, p->unfinished);
        drop_entry(p);
        return p->editor.is_terminal;
    }
    if (p->entry.len == 0 && line[strspn(line, " \t")] == 0)
        return true;
    if (p->entry.len == 0 && asks_to_leave(p, line))
        return false;
    buf_printf(&p->entry, "%s\n", line);
    if (p->entry.failed) {
        p->status = STATUS_TROUBLE;
        return complain("out of memory");
    }
    return (p->style->lang == HUTCH_LANG_SH && is_continued(line)) || run_entry(p);
}

int prompt_run(const settings *given, const prompt_style *style)
{
    if (given->operands[0]) {
        complain("a prompt takes only flags. To run a file: hutch run %s", given->operands[0]);
        return STATUS_TROUBLE;
    }
    prompt p = { .style = style, .status = STATUS_TROUBLE };
    if (session_open(given, &p.session)) {
        p.status = 0;
        editor_open(&p.editor);
        if (p.editor.is_terminal)
            fprintf(stderr, "hutch %s, %s. Ctrl-D leaves.\n", hutch_version(), style->language_name);
        while (take_line(&p)) {
        }
        editor_close(&p.editor);
    }
    drop_entry(&p);
    buf_free(&p.entry);
    session_close(&p.session);
    return p.status;
}
