/* read and mapfile. Neither takes more input than it uses. */
#include "commands/lib/utf8.h"
#include "kernel/host.h"
#include "shell/builtins/builtins.h"
#include "shell/expand.h"
#include "shell/quote.h"

#include <stdlib.h>

enum { FIRST_READ = 120, STATUS_TIMED_OUT = 142 };

typedef struct {
    shell *sh;
    int fd;
    char delimiter;
    bool has_delimiter, escapes;
    int64_t most;     /* characters; negative for any number */
    int64_t until_ms; /* 0 to wait for ever */
    int status;       /* why the input ended */
} input;

/* Adds at most `most` bytes, and none after a delimiter. False at the end of the input. */
static bool fetch(input *in, draft *text, size_t most)
{
    task_poll();
    for (wait_queue *queue; (queue = sys_would_wait(in->fd, OPEN_READ));) {
        if (in->until_ms && host_steady_ms() >= in->until_ms) {
            in->status = STATUS_TIMED_OUT;
            return false;
        }
        if (in->until_ms)
            task_block_until(queue, in->until_ms);
        else
            task_block(queue);
        sh_run_signal_traps(in->sh);
    }
    ssize_t got = sys_read_until(in->fd, draft_room(text, most), most, in->delimiter);
    if (got < 0)
        sh_error(in->sh, "read error: %d: %s", in->fd, sys_strerror((int)got));
    in->status = got <= 0;
    text->len += got > 0 ? (size_t)got : 0;
    return got > 0;
}

static bool ends_in_escape(const draft *text, size_t end)
{
    size_t count = 0;
    while (count < end && text->ptr[end - count - 1] == '\\')
        count++;
    return count % 2;
}

/* Reads to a delimiter, and keeps it. */
static bool fetch_record(input *in, draft *text)
{
    size_t start = text->len;
    while (fetch(in, text, FIRST_READ + text->len - start))
        if (text->ptr[text->len - 1] == in->delimiter)
            return true;
    return false;
}

static void fetch_line(input *in, draft *text)
{
    while (fetch_record(in, text)) {
        if (!in->escapes || !ends_in_escape(text, text->len - 1)) {
            text->len--;
            return;
        }
        text->len -= in->delimiter == '\n' ? 2 : 0;
    }
}

static void fetch_characters(input *in, draft *text)
{
    bool by_bytes = sh_counts_bytes(in->sh), escaped = false;
    for (int64_t count = 0; count < in->most && fetch(in, text, 1);) {
        char c = text->ptr[text->len - 1];
        if (!escaped && in->has_delimiter && c == in->delimiter) {
            text->len--;
            return;
        }
        bool continues_line = escaped && c == '\n';
        escaped = in->escapes && !escaped && c == '\\';
        text->len -= continues_line ? 2 : 0;
        count += !continues_line && !escaped && c && (by_bytes || !utf8_unfinished((span){ text->ptr, text->len }));
    }
}

static char *without_nuls(draft *text)
{
    size_t len = strlen(draft_done(text));
    for (size_t i = len; i < text->len; i++)
        if (text->ptr[i])
            text->ptr[len++] = text->ptr[i];
    text->len = len;
    return draft_done(text);
}

/* A line that is being split. Its backslashes are still in it. */
typedef struct {
    pool *pool;
    const char *at, *separators;
    bool escapes;
} splitter;

static bool is_blank_separator(const splitter *s, char c)
{
    return (c == ' ' || c == '\t' || c == '\n') && one_of(c, s->separators);
}

static void skip_blanks(splitter *s)
{
    while (is_blank_separator(s, *s->at))
        s->at++;
}

/* With `is_rest`, separators do not end it, and only blank ones at its end are dropped. */
static char *take_field(splitter *s, bool is_rest)
{
    const char *start = s->at, *end = start;
    bool has_escapes = false;
    while (*s->at && (is_rest || !sh_separator_at(s->separators, s->at))) {
        bool is_escape = s->escapes && *s->at == '\\', is_blank = is_blank_separator(s, *s->at);
        has_escapes |= is_escape;
        s->at += 1 + (is_escape && s->at[1]);
        end = is_blank ? end : s->at;
    }
    char *field = pool_copy(s->pool, start, (size_t)(end - start));
    for (char *from = field, *to = field; has_escapes; has_escapes = (*to++ = *from++) != 0) {
        while (from[0] == '\\' && from[1] == '\n')
            from += 2;
        from += *from == '\\';
    }
    skip_blanks(s);
    s->at += sh_separator_at(s->separators, s->at);
    skip_blanks(s);
    return field;
}

static bool assign_fields(shell *sh, const call *c, splitter *s)
{
    skip_blanks(s);
    if (given(c, 'a')) {
        strings fields = { 0 };
        while (*s->at)
            strings_add(s->pool, &fields, take_field(s, false));
        return sh_set_array(sh, option_value(c, 'a'), fields.items, fields.count);
    }
    if (!c->argc)
        return sh_set(sh, "REPLY", take_field(s, true));
    for (char **name = c->argv; *name; name++) {
        const char *start = s->at, *field = take_field(s, false);
        if (!name[1] && *s->at) {
            s->at = start;
            field = take_field(s, true);
        }
        if (!sh_set(sh, *name, field))
            return false;
    }
    return true;
}

/* Leaves *out alone if the option was not given. */
static bool take_count(shell *sh, const call *c, char letter, const char *what, int64_t *out)
{
    const char *text = option_value(c, letter);
    return !text || (sh_parse_number(text, out) && *out >= 0) || !sh_error(sh, "%s: invalid %s", text, what);
}

static bool start_input(shell *sh, const call *c, input *in)
{
    int64_t fd = 0;
    if (!take_count(sh, c, 'u', "file descriptor specification", &fd))
        return false;
    if (given(c, 'u') && (fd >= SYS_MOST_FDS || sys_dup2((int)fd, (int)fd) < 0))
        return !sh_error(sh, "%lld: invalid file descriptor: Bad file descriptor", (long long)fd);
    *in = (input){ sh, (int)fd, given(c, 'd') ? *option_value(c, 'd') : '\n', .most = -1 };
    return true;
}

int builtin_read(shell *sh, call *c)
{
    input in;
    if (!start_input(sh, c, &in) || !take_count(sh, c, 'n', "number", &in.most) ||
        !take_count(sh, c, 'N', "number", &in.most))
        return 1;
    in.has_delimiter = !given(c, 'N');
    in.escapes = !given(c, 'r');
    if (given(c, 't')) {
        const char *text = option_value(c, 't');
        char *end;
        double seconds = strtod(text, &end);
        if (*end || !(seconds >= 0))
            return sh_error(sh, "%s: invalid timeout specification", text);
        if (seconds == 0) {
            /* A writer that was just started has had no turn yet. */
            task_sleep(0);
            return sys_would_wait(in.fd, OPEN_READ) != NULL;
        }
        in.until_ms = host_steady_ms() + 1 + (int64_t)((seconds < 1e9 ? seconds : 1e9) * 1000);
    }
    if (c->argc && !sh_is_reference(c->argv[0]))
        return sh_error(sh, "`%s': not a valid identifier", c->argv[0]);
    draft text = { .pool = &sh->scratch };
    if (in.most < 0)
        fetch_line(&in, &text);
    else
        fetch_characters(&in, &text);
    bool splits = in.has_delimiter && (c->argc || given(c, 'a'));
    splitter s = { &sh->scratch, without_nuls(&text), "", in.escapes };
    if (splits)
        s.separators = pool_text(&sh->scratch, sh_separators(sh));
    return assign_fields(sh, c, &s) ? in.status : 1;
}

int builtin_mapfile(shell *sh, call *c)
{
    input in;
    int64_t most = 0, origin = 0, skipped = 0, quantum = 5000;
    if (!start_input(sh, c, &in) || !take_count(sh, c, 'n', "line count", &most) ||
        !take_count(sh, c, 'O', "array origin", &origin) || !take_count(sh, c, 's', "line count", &skipped) ||
        !take_count(sh, c, 'c', "callback quantum", &quantum))
        return 1;
    if (!quantum)
        return sh_error(sh, "0: invalid callback quantum");
    const char *name = c->argc ? c->argv[0] : "MAPFILE";
    place at;
    if (((!given(c, 'O') || !sh_find(sh, name)) && !sh_set_array(sh, name, NULL, 0)) || !sh_locate_text(sh, name, &at))
        return 1;
    at.is_element = true;
    pool_mark mark = pool_save(&sh->scratch);
    for (int64_t count = -skipped; !in.status && (!most || count < most); count++) {
        pool_restore(&sh->scratch, mark);
        draft text = { .pool = &sh->scratch };
        bool is_whole = fetch_record(&in, &text);
        if (!text.len || count < 0)
            continue;
        text.len -= is_whole && given(c, 't');
        at.key.index = (int64_t)((uint64_t)origin + (uint64_t)count);
        const char *line = draft_done(&text);
        if (given(c, 'C') && (count + 1) % quantum == 0) {
            const char *code = pool_format(&sh->scratch, "%s %lld %s", option_value(c, 'C'), (long long)at.key.index,
                                           sh_quoted(&sh->scratch, line, QUOTE_SINGLE));
            sh_run_code(sh, &(code_source){ .code = code, .line = sh->line });
        }
        if (!sh_store(sh, &at, line, false))
            return 1;
    }
    return 0;
}
