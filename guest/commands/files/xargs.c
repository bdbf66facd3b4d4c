#include "commands/files/names.h"
#include "commands/lib/program.h"

#include <stdlib.h>

enum {
    NUL,
    DELIMITER,
    ARG_FILE,
    END_WORD,
    END_WORD_OPTIONAL,
    REPLACE,
    REPLACE_OPTIONAL,
    LINES,
    LINES_OPTIONAL,
    MAX_ARGS,
    MAX_CHARS,
    MAX_PROCS,
    SLOT_VARIABLE,
    NO_RUN_IF_EMPTY,
    VERBOSE,
    EXIT,
};
static const cmd_option options[] = {
    [NUL] = { '0', "null", OPT_FLAG, "items end in NUL, and quotes are not special" },
    [DELIMITER] = { 'd', "delimiter", OPT_TEXT, "items end in this character, and quotes are not special" },
    [ARG_FILE] = { 'a', "arg-file", OPT_TEXT, "read items from this file" },
    [END_WORD] = { 'E', NULL, OPT_TEXT, "stop reading at this item" },
    [END_WORD_OPTIONAL] = { 'e', "eof", OPT_OPTIONAL, "the same" },
    [REPLACE] = { 'I', NULL, OPT_TEXT, "run once a line, with the line in place of this text" },
    [REPLACE_OPTIONAL] = { 'i', "replace", OPT_OPTIONAL, "the same; by default {}" },
    [LINES] = { 'L', NULL, OPT_TEXT, "use at most this many lines a command" },
    [LINES_OPTIONAL] = { 'l', "max-lines", OPT_OPTIONAL, "the same; by default 1" },
    [MAX_ARGS] = { 'n', "max-args", OPT_TEXT, "use at most this many items a command" },
    [MAX_CHARS] = { 's', "max-chars", OPT_TEXT, "keep a command line within this many bytes" },
    [MAX_PROCS] = { 'P', "max-procs", OPT_COUNT, "run up to this many commands at once; 0 for as many as possible" },
    [SLOT_VARIABLE] = { 0, "process-slot-var", OPT_TEXT, "give each running command its own number in this variable" },
    [NO_RUN_IF_EMPTY] = { 'r', "no-run-if-empty", OPT_FLAG, "run nothing if there are no items" },
    [VERBOSE] = { 't', "verbose", OPT_FLAG, "print each command on standard error" },
    [EXIT] = { 'x', "exit", OPT_FLAG, "fail if the items of -n do not fit in -s" },
};

enum { MOST_AT_ONCE = 64, DEFAULT_CHARS = 128 << 10, NO_DELIMITER = -1 };
enum { SOME_FAILED = 123, ABORTED = 124, KILLED = 125 };

typedef struct {
    cmd *c;
    reader in;
    span chunk; /* read, and not yet used */
    int delimiter;
    const char *end_word, *marker;
    uint64_t most_lines, most_args, most_chars;

    char **template;
    size_t template_count, template_chars;
    char **words; /* the template, then the items so far */
    size_t word_count, word_capacity, chars;
    uint64_t lines;

    int running[MOST_AT_ONCE]; /* by slot: a pid, or 0 */
    size_t slot_count, running_count;
    bool has_run;
    int status;
} xargs;

/* Waits for one command, and returns whether more may start. */
static bool reap(xargs *x)
{
    int status = 0;
    int pid = task_wait(-1, &status, true);
    for (size_t slot = 0; slot < x->slot_count; slot++) {
        if (x->running[slot] && (x->running[slot] == pid || pid == -ECHILD)) {
            x->running[slot] = 0;
            x->running_count--;
        }
    }
    const char *name = x->template[0];
    int signal = status - 128;
    if (status == 255) {
        cmd_warn(x->c, "%s: exited with status 255; aborting", name);
        x->status = ABORTED;
    } else if (signal == SIGNAL_PIPE || signal == SIGNAL_TERM || signal == SIGNAL_KILL) {
        cmd_warn(x->c, "%s: terminated by signal %d", name, signal);
        x->status = KILLED;
    } else if ((status == 126 || status == 127) && !program_locate(name)) {
        x->status = status;
    } else if (status && !x->status) {
        x->status = SOME_FAILED;
    }
    return x->status <= SOME_FAILED;
}

static _Noreturn void finish(xargs *x, int failure)
{
    while (x->running_count)
        reap(x);
    cmd_exit(x->c, failure ? failure : x->status);
}

static void trace(char *const *argv)
{
    str line = { 0 };
    for (; *argv; argv++) {
        name_add_quoted(&line, *argv, QUOTE_SHELL_ESCAPE);
        str_add_char(&line, argv[1] ? ' ' : '\n');
    }
    sys_write(2, line.ptr, line.len);
    str_free(&line);
}

static void launch(xargs *x, char *const *argv)
{
    size_t slot = 0;
    while (x->running[slot])
        slot++;
    if (opt_flag(x->c, VERBOSE))
        trace(argv);
    task *child = program_spawn(argv);
    task *self = task_enter(child);
    if (x->in.fd == 0) {
        sys_close(0);
        sys_open("/dev/null", OPEN_READ, 0);
    } else {
        sys_close(x->in.fd);
    }
    if (opt_flag(x->c, SLOT_VARIABLE)) {
        str number = { 0 };
        str_printf(&number, "%zu", slot);
        env_set(opt_text(x->c, SLOT_VARIABLE, ""), str_text(&number));
    }
    task_enter(self);
    x->running[slot] = task_pid(child);
    x->running_count++;
    x->has_run = true;
    while (x->running_count == x->slot_count) {
        if (!reap(x))
            finish(x, 0);
    }
}

static void add_word(xargs *x, char *word)
{
    if (x->word_count + 1 >= x->word_capacity) {
        x->word_capacity = x->word_capacity * 2 + 16;
        x->words = task_resize_array(x->words, x->word_capacity, sizeof(char *));
    }
    x->words[x->word_count++] = word;
    x->words[x->word_count] = NULL;
    x->chars += strlen(word) + 1;
}

static void launch_batch(xargs *x)
{
    launch(x, x->words);
    while (x->word_count > x->template_count)
        task_free(x->words[--x->word_count]);
    x->words[x->word_count] = NULL;
    x->chars = x->template_chars;
    x->lines = 0;
}

static void launch_replaced(xargs *x, const char *item)
{
    for (size_t i = 1; i < x->template_count; i++)
        x->words[i] = text_replaced(x->template[i], x->marker, item);
    launch(x, x->words);
    for (size_t i = 1; i < x->template_count; i++)
        task_free(x->words[i]);
}

static _Noreturn void give_up(xargs *x, const char *message)
{
    if (x->word_count > x->template_count && !opt_flag(x->c, EXIT) && !x->most_lines)
        launch_batch(x);
    while (x->running_count)
        reap(x);
    cmd_warn(x->c, "%s", message);
    finish(x, 1);
}

static int next_byte(xargs *x)
{
    if (!x->chunk.len && !read_chunk(&x->in, &x->chunk))
        return -1;
    x->chunk.len--;
    return (unsigned char)*x->chunk.ptr++;
}

static void add_byte(xargs *x, str *item, int byte)
{
    if (x->template_chars + item->len + 1 >= x->most_chars)
        give_up(x, "argument line too long");
    str_add_char(item, (char)byte);
}

static void read_quoted(xargs *x, str *item, int quote)
{
    for (int byte; (byte = next_byte(x)) != quote;) {
        if (byte < 0 || byte == '\n')
            give_up(
                x, quote == '"'
                       ? "unmatched double quote; by default quotes are special to xargs unless you use the -0 option"
                       : "unmatched single quote; by default quotes are special to xargs unless you use the -0 option");
        add_byte(x, item, byte);
    }
}

/* False at the end. A line that ends in a blank goes on in the next. */
static bool read_item(xargs *x, str *item, bool *ends_line)
{
    bool started = false;
    int byte;
    while ((byte = next_byte(x)) >= 0 && byte != x->delimiter) {
        bool is_blank = byte == ' ' || byte == '\t';
        if (x->delimiter != NO_DELIMITER) {
            add_byte(x, item, byte);
        } else if (!started && (is_blank || (byte >= '\n' && byte <= '\r'))) {
            continue;
        } else if (byte == '\n' || (is_blank && !x->marker)) {
            break;
        } else if (byte == '"' || byte == '\'') {
            read_quoted(x, item, byte);
        } else if (byte != '\\' || (byte = next_byte(x)) >= 0) {
            add_byte(x, item, byte);
        }
        started = true;
    }
    *ends_line = byte == '\n' || x->delimiter != NO_DELIMITER;
    if (x->end_word && x->delimiter == NO_DELIMITER && strcmp(str_text(item), x->end_word) == 0)
        return false;
    return started || byte >= 0;
}

static void take_item(xargs *x, const char *item, bool ends_line)
{
    if (x->marker) {
        launch_replaced(x, item);
        return;
    }
    if (x->chars + strlen(item) + 1 > x->most_chars && x->word_count > x->template_count) {
        if (x->most_lines || (x->most_args && opt_flag(x->c, EXIT)))
            give_up(x, "argument list too long");
        launch_batch(x);
    }
    add_word(x, task_strdup(item));
    x->lines += ends_line;
    if (x->word_count - x->template_count == x->most_args || (x->most_lines && x->lines == x->most_lines))
        launch_batch(x);
}

static int parse_delimiter(cmd *c, const char *text)
{
    static const char letters[] = "abtnvfr";
    if (text[0] && !text[1])
        return (unsigned char)text[0];
    if (text[0] == '\\' && !text[2] && strchr(letters, text[1]))
        return '\a' + (int)(strchr(letters, text[1]) - letters);
    if (strcmp(text, "\\\\") == 0)
        return '\\';
    bool is_hex = text[0] == '\\' && text[1] == 'x';
    const char *digits = text[0] == '\\' ? text + 1 + is_hex : "";
    size_t len = strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "01234567");
    long value = len && !digits[len] ? strtol(digits, NULL, is_hex ? 16 : 8) : -1;
    if (value < 0 || value > 255)
        cmd_fail(c,
                 "Invalid input delimiter specification %s: the delimiter must be either a single character or an "
                 "escape sequence starting with \\.",
                 text);
    return (int)value;
}

static uint64_t parse_positive(cmd *c, const cmd_given *given)
{
    const char *text = given->value ? given->value : "1";
    uint64_t number = 0;
    if (text[strspn(text, "+0123456789")] || !parse_count(text, &number))
        cmd_usage(c, "invalid number \"%s\" for -%c option", text, options[given->index].letter);
    if (!number)
        cmd_usage(c, "value 0 for -%c option should be >= 1", options[given->index].letter);
    return number;
}

/* -I, -L and -n exclude each other, and the last one wins; but -n 1 agrees with -I. */
static void choose_batching(xargs *x, const cmd_given *given)
{
    bool replaces = given->index <= REPLACE_OPTIONAL;
    uint64_t number = replaces ? 0 : parse_positive(x->c, given);
    if (given->index == MAX_ARGS && number == 1 && x->marker)
        return;
    const char *before = x->marker ? "--replace" : x->most_lines ? "--max-lines" : x->most_args ? "--max-args" : NULL;
    const char *now = replaces ? "--replace/-I/-i" : given->index == MAX_ARGS ? "--max-args/-n" : "--max-lines/-L/-l";
    if (before && strncmp(before, now, strlen(before)) != 0)
        cmd_warn(x->c, "warning: options %s and %s are mutually exclusive, ignoring previous %s value", before, now,
                 before);
    x->marker = !replaces ? NULL : given->value ? given->value : "{}";
    x->most_args = given->index == MAX_ARGS ? number : 0;
    x->most_lines = given->index == MAX_ARGS ? 0 : number;
}

static void read_options(xargs *x)
{
    cmd *c = x->c;
    for (int i = 0; i < c->given_count; i++) {
        const cmd_given *given = &c->given[i];
        if (given->index == NUL || given->index == DELIMITER)
            x->delimiter = given->value ? parse_delimiter(c, given->value) : 0;
        else if (given->index == END_WORD || given->index == END_WORD_OPTIONAL)
            x->end_word = given->value && *given->value ? given->value : NULL;
        else if (given->index >= REPLACE && given->index <= MAX_ARGS)
            choose_batching(x, given);
        else if (given->index == MAX_CHARS)
            x->most_chars = parse_positive(c, given);
    }
    uint64_t procs = opt_count(c, MAX_PROCS, 1);
    x->slot_count = procs && procs < MOST_AT_ONCE ? (size_t)procs : MOST_AT_ONCE;
    const char *file = opt_text(c, ARG_FILE, "-");
    x->in.fd = strcmp(file, "-") == 0 ? 0 : sys_open(file, OPEN_READ, 0);
    if (x->in.fd < 0)
        cmd_fail(c, "Cannot open input file ‘%s’: %s", file, sys_strerror(x->in.fd));
}

static int run(cmd *c)
{
    xargs x = { .c = c, .delimiter = NO_DELIMITER, .most_chars = DEFAULT_CHARS };
    char *echo[] = { task_strdup("echo") };
    read_options(&x);
    x.template = c->argc ? c->argv : echo;
    x.template_count = c->argc ? (size_t)c->argc : 1;
    for (size_t i = 0; i < x.template_count; i++)
        add_word(&x, x.template[i]);
    x.template_chars = x.chars;
    if (x.chars > x.most_chars)
        cmd_fail(c, "cannot fit single argument within argument list size limit");
    str item = { 0 };
    bool warned = false;
    for (bool ends_line; read_item(&x, &item, &ends_line); item.len = 0) {
        if (!warned && (warned = strlen(str_text(&item)) < item.len))
            cmd_warn(c, "WARNING: a NUL character occurred in the input.  It cannot be passed through in the argument "
                        "list.  Did you mean to use the --null option?");
        take_item(&x, str_text(&item), ends_line);
    }
    if (x.in.error)
        give_up(&x, sys_strerror(x.in.error));
    if (x.word_count > x.template_count || (!x.has_run && !x.marker && !opt_flag(c, NO_RUN_IF_EMPTY)))
        launch_batch(&x);
    finish(&x, 0);
}

const command cmd_xargs = {
    "xargs",
    "[OPTION]... [COMMAND [ARGUMENT]...]",
    "Run a command on the items of standard input.",
    options,
    COUNT(options),
    run,
    .flags = CMD_OPTIONS_FIRST,
};
