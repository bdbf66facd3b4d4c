#include "cli/report.h"

#include "cli/asking.h"
#include "cli/cli.h"
#include "core/base/json.h"

#include <signal.h>
#include <unistd.h>

bytes report_part(hutch_result *result, uint32_t part)
{
    size_t len = 0;
    const char *text = hutch_result_get(result, part, &len);
    return text ? (bytes){ text, len } : BYTES("");
}

static uint32_t status_of(const session *s, const hutch_result *result)
{
    return s->stop == STOP_WALL_TIME ? HUTCH_RAN_LIMIT : hutch_result_status(result);
}

static bytes error_of(const session *s, hutch_result *result)
{
    if (s->stop == STOP_WALL_TIME)
        return BYTES(
            "The script was stopped at the wall time limit (wall_seconds) while it waited for standard input.");
    return report_part(result, HUTCH_RESULT_ERROR);
}

int report_exit_status(const session *s, const hutch_result *result)
{
    if (s->stop == STOP_SIGNAL || s->stop == STOP_READER_GONE)
        return STATUS_SIGNAL + (s->stop == STOP_SIGNAL ? s->signal_number : SIGPIPE);
    if (s->stop == STOP_TROUBLE)
        return STATUS_TROUBLE;
    if (status_of(s, result) == HUTCH_RAN_LIMIT)
        return STATUS_LIMIT;
    int code = hutch_result_exit_code(result);
    return code == 0 && status_of(s, result) != HUTCH_RAN_OK ? 1 : code & 0xFF;
}

static void write_line(session *s, int fd, const char *label, bytes text)
{
    if (text.len == 0)
        return;
    if (s->mid_line && (fd == s->pending_fd || isatty(fd)))
        session_write(s, fd, BYTES("\n"));
    session_write(s, fd, bytes_of(label));
    session_write(s, fd, text);
    session_write(s, fd, s->mid_line ? BYTES("\n") : BYTES(""));
}

/* An exit status speaks for itself, and a script that is run as a program writes its own uncaught error. */
static bool is_already_told(bytes written, bytes error)
{
    if (bytes_starts(error, BYTES("The script ended with exit status ")))
        return true;
    for (size_t at = written.len; at >= error.len && at > 0; at--)
        if (bytes_starts(bytes_from(written, at - error.len), error))
            return true;
    return false;
}

static void write_notes(session *s, bytes notes)
{
    arena scratch = { 0 };
    json *list;
    if (notes.len > 2 && json_parse(&scratch, notes, 1, &list, NULL) == HUTCH_OK)
        JSON_EACH (note, list)
            write_line(s, STDERR_FILENO, "hutch: note: ", note->text);
    arena_free(&scratch);
}

void report_plainly(session *s, hutch_result *result, bytes value)
{
    write_line(s, STDOUT_FILENO, "", s->input_cut ? BYTES("") : value);
    bytes error = error_of(s, result);
    if (s->stop != STOP_NONE || status_of(s, result) == HUTCH_RAN_LIMIT)
        write_line(s, STDERR_FILENO, "hutch: ", error);
    else if (!is_already_told(report_part(result, HUTCH_RESULT_STDERR), error))
        write_line(s, STDERR_FILENO, "", error);
    write_notes(s, report_part(result, HUTCH_RESULT_NOTES));
    session_flush(s);
    if (hutch_result_status(result) == HUTCH_RAN_PAUSED)
        tell_of_pending(report_part(result, HUTCH_RESULT_PENDING));
}

static void add_json(buf *out, const char *key, bytes value, const char *if_empty)
{
    buf_printf(out, ",\"%s\":", key);
    buf_add(out, value.len ? value : bytes_of(if_empty));
}

static void add_text(buf *out, const char *key, bytes text)
{
    buf_printf(out, ",\"%s\":", key);
    json_write_string(out, text);
}

void report_as_json(session *s, hutch_result *result)
{
    uint32_t status = status_of(s, result);
    bytes error = error_of(s, result);
    buf out = { 0 };
    buf_printf(&out, "{\"status\":\"%s\",\"exit_code\":%d",
               status == HUTCH_RAN_PAUSED  ? "paused"
               : status == HUTCH_RAN_OK    ? "ok"
               : status == HUTCH_RAN_LIMIT ? "limit"
                                           : "error",
               report_exit_status(s, result));
    add_json(&out, "value", report_part(result, HUTCH_RESULT_VALUE), "null");
    add_text(&out, "stdout", report_part(result, HUTCH_RESULT_STDOUT));
    add_text(&out, "stderr", report_part(result, HUTCH_RESULT_STDERR));
    if (error.len)
        add_text(&out, "error", error);
    else
        add_json(&out, "error", error, "null");
    add_json(&out, "notes", report_part(result, HUTCH_RESULT_NOTES), "[]");
    add_json(&out, "calls", report_part(result, HUTCH_RESULT_CALLS), "[]");
    if (status == HUTCH_RAN_PAUSED)
        add_json(&out, "pending", report_part(result, HUTCH_RESULT_PENDING), "[]");
    add_text(&out, "text", report_part(result, HUTCH_RESULT_TEXT));
    buf_add_text(&out, "}\n");
    if (out.failed) {
        complain("out of memory");
        s->stop = STOP_TROUBLE;
    }
    session_write(s, STDOUT_FILENO, buf_bytes(&out));
    session_flush(s);
    buf_free(&out);
}
