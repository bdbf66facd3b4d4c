#include "cli/asking.h"

#include "cli/cli.h"
#include "cli/text_file.h"
#include "core/base/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static void show(const json *call)
{
    buf line = { 0 }, args = { 0 };
    json_write(&args, json_get(call, "args"));
    text_add_escaped(&line, json_get(call, "tool")->text);
    buf_add_char(&line, ' ');
    text_add_escaped(&line, buf_bytes(&args));
    if (json_get(call, "in_doubt")->type == JSON_TRUE) {
        buf_add_text(&line, "\n  is in doubt: it was in flight at a crash, and may have been made");
    } else {
        buf_add_text(&line, "\n  needs approval under: ");
        text_add_escaped(&line, json_get(call, "rule")->text);
    }
    complain("call %s: %s", json_get(call, "id")->text.ptr, line.failed || args.failed ? "(out of memory)" : line.ptr);
    buf_free(&line);
    buf_free(&args);
}

void tell_of_pending(bytes pending)
{
    arena scratch = { 0 };
    json *list;
    if (json_parse(&scratch, pending, JSON_DEEPEST + 2, &list, NULL) == HUTCH_OK)
        JSON_EACH (call, list)
            show(call);
    complain(
        "paused. With the same flags, `hutch approve ID` or `hutch reject ID` goes on; `hutch resume --cancel` ends it");
    arena_free(&scratch);
}

/* Reads byte by byte, so that what follows the line is left for the script. False at the end of the input. */
static bool read_answer(buf *line)
{
    char c = 0;
    while (read(STDIN_FILENO, &c, 1) == 1 && c != '\n')
        buf_add_char(line, c);
    return c == '\n';
}

static hutch_status ask(session *s, const json *call, hutch_error *err)
{
    show(call);
    fputs("Make this call? [y/N, or a reason to refuse] ", stderr);
    buf line = { 0 };
    const char *answer = read_answer(&line) ? buf_bytes(&line).ptr : "", *id = json_get(call, "id")->text.ptr;
    bool is_no = strcasecmp(answer, "n") == 0 || strcasecmp(answer, "no") == 0;
    hutch_status status = strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0
                              ? hutch_approve(s->box, id, getenv("USER"), err)
                              : hutch_reject(s->box, id, is_no ? NULL : answer, getenv("USER"), err);
    buf_free(&line);
    return status;
}

bool ask_about_pending(session *s)
{
    static const char nobody[] = "nobody can be asked here; run hutch in a terminal, or with --state";
    bool can_ask = isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
    if (!can_ask && s->given->state_path)
        return false;
    arena scratch = { 0 };
    hutch_data *data = NULL;
    hutch_error err;
    bytes text;
    json *list = NULL;
    hutch_status status = hutch_pending(s->box, &data, &err);
    if (status == HUTCH_OK) {
        text.ptr = hutch_data_get(data, &text.len);
        status = json_parse(&scratch, text, JSON_DEEPEST + 2, &list, &err);
    }
    for (const json *call = list ? list->first : NULL; call && status == HUTCH_OK; call = call->next)
        status =
            can_ask ? ask(s, call, &err) : hutch_reject(s->box, json_get(call, "id")->text.ptr, nobody, NULL, &err);
    hutch_data_free(data);
    arena_free(&scratch);
    return status == HUTCH_OK || complain("%s", err.message);
}
