#include "cli/audit.h"

#include "cli/cli.h"
#include "cli/log_entry.h"
#include "cli/text_file.h"
#include "core/audit/chain.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { STATUS_BROKEN = 1 };

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool audit_open(const settings *given, hutch_audit **out)
{
    if (!given->audit_path)
        return given->redact.count == 0 ||
               complain("--redact applies only to an audit log, and not to a state or output; give --audit FILE");
    hutch_audit_options options = {
        .size = sizeof options,
        .path = given->audit_path,
        .redact = (const char *const *)given->redact.at,
        .redact_count = given->redact.count,
    };
    hutch_error err;
    if (hutch_audit_new(&options, out, &err) != HUTCH_OK)
        return complain("%s", err.message);
    return !given->state_path || !is_same_file(given->state_path, given->audit_path) ||
           complain("--state and --audit need a file each");
}

bool audit_is_stream(bytes content)
{
    return bytes_starts(content, BYTES("{\"kind\":"));
}

/* The chain */

typedef struct {
    chain_hash last;
    size_t lines;
    size_t broken_at; /* the first bad line; 0 for none */
    const char *fault;
} chain_check;

/* `line` has its newline, if there is one. */
static void check_line(chain_check *check, bytes line)
{
    check->lines++;
    if (check->broken_at)
        return;
    chain_hash claimed;
    if (chain_read_ending(line, &claimed)) {
        check->last = chain_next(&check->last, (bytes){ line.ptr, line.len - CHAIN_ENDING });
        if (!chain_equal(&check->last, &claimed))
            check->fault = "the chain breaks here: this line was changed, added or moved, or lines before it are gone";
    } else if (line.len >= 2 && bytes_is(bytes_from(line, line.len - 2), "\r\n")) {
        check->fault = "this line ends in CRLF, which hutch never writes; check a copy that was not converted";
    } else {
        check->fault = "this is not a whole line of an audit log";
    }
    check->broken_at = check->fault ? check->lines : 0;
}

static int report_break(const chain_check *check, const char *path)
{
    complain("%s:%zu: %s", path, check->broken_at, check->fault);
    return STATUS_BROKEN;
}

/* Returns an errno value. *kept_at is the line that has the hash `kept`. */
static int check_file(const char *path, const chain_hash *kept, chain_check *check, size_t *kept_at)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return errno;
    char *line = NULL;
    size_t room = 0;
    for (ssize_t len; !check->broken_at && (len = getline(&line, &room, file)) > 0;) {
        check_line(check, (bytes){ line, (size_t)len });
        *kept_at = chain_equal(&check->last, kept) ? check->lines : *kept_at;
    }
    int error = check->broken_at || feof(file) ? 0 : errno ? errno : EIO;
    free(line);
    fclose(file);
    return error;
}

int audit_verify(const settings *given)
{
    const char *path = given->operands[0], *hash = path ? given->operands[1] : NULL;
    chain_hash kept = chain_start();
    if (!path || (hash && (given->operands[2] || !chain_hash_read(bytes_of(hash), &kept))) || given->html) {
        complain("write it as: hutch log --verify FILE [HASH], where HASH is 64 hexadecimal digits");
        return STATUS_TROUBLE;
    }
    chain_check check = { chain_start() };
    size_t kept_at = 0;
    int error = check_file(path, &kept, &check, &kept_at);
    if (error) {
        complain("cannot read %s: %s", path, strerror(error));
        return STATUS_TROUBLE;
    }
    if (check.broken_at)
        return report_break(&check, path);
    if (hash && !chain_equal(&check.last, &kept)) {
        if (kept_at)
            complain("%s: that hash vouches for the first %zu lines, but not for the %zu that follow", path, kept_at,
                     check.lines - kept_at);
        else
            complain("%s: no line has that hash: the end was cut off, the log was rewritten, or it is another log",
                     path);
        return STATUS_BROKEN;
    }
    if (given->json)
        printf("{\"lines\":%zu,\"hash\":\"%s\"}\n", check.lines, check.last.digits);
    else
        printf("%zu lines, chained to %s\n%s", check.lines, check.last.digits,
               hash ? ""
                    : "Only a hash that you kept can show a cut end or a rewritten log: give it after the file.\n");
    return fflush(stdout) == 0 || complain("cannot write to standard output") ? 0 : STATUS_TROUBLE;
}

/* Printing */

static void add_word(buf *out, const char *joint, const json *entry, const char *key)
{
    bytes word = entry_text(entry, key);
    buf_add_text(out, word.len ? joint : "");
    buf_add(out, word);
}

static void add_summary(buf *out, const json *entry)
{
    static const char *const results[] = { "lang", "verdict", "ruling", "outcome", "intercepted" };
    entry_add_time(out, entry_time(entry, "time"));
    add_word(out, "  ", entry, "sandbox");
    add_word(out, "  ", entry, "kind");
    add_word(out, " #", entry, "id");
    add_word(out, " of ", entry, "parent");
    size_t before = out->len;
    buf_add_char(out, ' ');
    entry_add_subject(out, entry);
    buf_truncate(out, out->len == before + 1 ? before : out->len);
    for (size_t i = 0; i < COUNT(results); i++)
        add_word(out, ": ", entry, results[i]);
    add_word(out, json_get(entry, "outcome") ? ", " : ": ", entry, "status");
    add_word(out, " by ", entry, "by");
}

static void add_line(buf *out, size_t number, bytes line)
{
    arena scratch = { 0 };
    json *entry;
    buf_printf(out, "%6zu  ", number);
    if (json_parse(&scratch, line, JSON_DEEPEST, &entry, NULL) == HUTCH_OK && json_get(entry, "kind")) {
        buf summary = { 0 };
        add_summary(&summary, entry);
        text_add_escaped(out, buf_bytes(&summary));
        out->failed |= summary.failed;
        buf_free(&summary);
        buf_add_char(out, '\n');
        entry_add_detail(out, "| ", entry_text(entry, "code"));
        entry_add_detail(out, "rule: ", entry_text(entry, "rule"));
        entry_add_detail(out, "error: ", entry_text(entry, "error"));
    } else {
        text_add_escaped(out, (bytes){ line.ptr, line.len - (line.ptr[line.len - 1] == '\n') });
        buf_add_char(out, '\n');
    }
    arena_free(&scratch);
}

int audit_print(const settings *given, const char *path, bytes content)
{
    if (given->html || given->json) {
        complain(given->html ? "--html needs a state or a save, which has the runs' output; %s is an audit log"
                             : "%s is JSON Lines already; leave out --json to read it, or add --verify to check it",
                 path);
        return STATUS_TROUBLE;
    }
    chain_check check = { chain_start() };
    buf out = { 0 };
    bool printed = true;
    while (printed && content.len) {
        const char *end = memchr(content.ptr, '\n', content.len);
        bytes line = { content.ptr, end ? (size_t)(end + 1 - content.ptr) : content.len };
        content = bytes_from(content, line.len);
        check_line(&check, line);
        buf_truncate(&out, 0);
        add_line(&out, check.lines, line);
        printed = !out.failed && fwrite(out.ptr, 1, out.len, stdout) == out.len;
    }
    buf_free(&out);
    if (!printed || fflush(stdout) != 0) {
        complain("cannot write the log to standard output");
        return STATUS_TROUBLE;
    }
    return check.broken_at ? report_break(&check, path) : 0;
}
