/* hutch log */
#include "cli/audit.h"
#include "cli/cli.h"
#include "cli/log_entry.h"
#include "cli/log_page.h"
#include "cli/text_file.h"

#include <stdio.h>

static void add_entry(buf *out, const json *entry)
{
    bytes kind = entry_text(entry, "kind"), status = entry_text(entry, "status");
    buf line = { 0 };
    if (bytes_is(kind, "gap")) {
        buf_printf(&line, "(%.*s earlier entries were dropped at the limit on history)",
                   BYTES_ARG(entry_text(entry, "dropped")));
    } else {
        buf_printf(&line, "%6.*s  ", BYTES_ARG(entry_text(entry, "entry")));
        entry_add_time(&line, entry_time(entry, "time"));
        buf_printf(&line, "  %.*s ", BYTES_ARG(kind));
    }
    if (bytes_is(kind, "script")) {
        buf_printf(&line, "%.*s: %.*s", BYTES_ARG(entry_text(entry, "lang")),
                   BYTES_ARG(status.len ? status : BYTES("paused")));
    } else if (!bytes_is(kind, "gap")) {
        entry_add_subject(&line, entry);
        buf_add_text(&line, ": ");
        entry_add_fate(&line, entry);
    }
    text_add_escaped(out, buf_bytes(&line));
    buf_add_char(out, '\n');
    out->failed |= line.failed;
    buf_free(&line);
    entry_add_detail(out, "| ", entry_text(entry, "code"));
    entry_add_detail(out, "rule: ", entry_text(entry, "rule"));
    entry_add_detail(out, "error: ", entry_text(entry, "error"));
}

static bool print(const saved_file *file, const json *entries)
{
    buf out = { 0 };
    if (file->given->html)
        log_page_write(file, entries, &out);
    for (const json *entry = entries->first; entry && !file->given->html; entry = entry->next) {
        if (file->given->json) {
            json_write(&out, entry);
            buf_add_char(&out, '\n');
        } else {
            add_entry(&out, entry);
        }
    }
    bool printed = !out.failed && fwrite(buf_bytes(&out).ptr, 1, out.len, stdout) == out.len && fflush(stdout) == 0;
    buf_free(&out);
    return printed || complain("cannot write the log to standard output");
}

static bool print_saved(const saved_file *file)
{
    hutch_sandbox *box = saved_file_load(file);
    hutch_data *data = NULL;
    hutch_error err;
    arena scratch = { 0 };
    bytes text;
    json *entries;
    bool printed = box && (hutch_log(box, &data, &err) == HUTCH_OK || complain("%s", err.message));
    if (printed) {
        text.ptr = hutch_data_get(data, &text.len);
        printed = json_parse(&scratch, text, JSON_DEEPEST + 2, &entries, &err) == HUTCH_OK
                      ? print(file, entries)
                      : complain("%s", err.message);
    }
    arena_free(&scratch);
    hutch_data_free(data);
    hutch_sandbox_free(box);
    return printed;
}

static int show_log(const settings *given)
{
    if (given->verify)
        return audit_verify(given);
    saved_file file;
    int status = STATUS_TROUBLE;
    bool is_read = saved_file_read(given, &file);
    if (is_read && audit_is_stream(buf_bytes(&file.data)))
        status = audit_print(given, file.path, buf_bytes(&file.data));
    else if (is_read && print_saved(&file))
        status = 0;
    saved_file_free(&file);
    return status;
}

const subcommand log_subcommand = {
    "log",
    "print the scripts and effects of a state, a save or an audit log",
    "Usage: hutch log FILE [FLAGS]\n       hutch log --verify FILE [HASH]\n\n"
    "Each line starts with the number of its journal entry, or of its line in an audit log. Times are in UTC.\n",
    FLAGS_SAVED | FLAGS_REPORT | FLAGS_LOG,
    show_log,
};
