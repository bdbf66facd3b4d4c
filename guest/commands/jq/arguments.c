#include "commands/jq/arguments.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    NULL_INPUT,
    RAW_INPUT,
    SLURP,
    COMPACT,
    RAW_OUTPUT,
    RAW_OUTPUT0,
    JOIN,
    ASCII,
    SORT_KEYS,
    COLOR,
    MONOCHROME,
    TAB,
    INDENT,
    UNBUFFERED,
    STREAM,
    STREAM_ERRORS,
    SEQUENCE,
    FROM_FILE,
    LIBRARY_PATH,
    ARG,
    ARGJSON,
    SLURPFILE,
    RAWFILE,
    ARGS,
    JSONARGS,
    EXIT_STATUS,
    BINARY,
    DISASSEMBLE,
    TRACE,
    TRACE_ALL,
    RUN_TESTS,
    VERSION,
    BUILD,
    HELP,
};

const cmd_option jq_options[JQ_OPTION_COUNT] = {
    [NULL_INPUT] = { 'n', "null-input", OPT_FLAG, "run once, on null; `input` and `inputs` still read" },
    [RAW_INPUT] = { 'R', "raw-input", OPT_FLAG, "read each line as a string" },
    [SLURP] = { 's', "slurp", OPT_FLAG, "run once, on an array of all the inputs" },
    [COMPACT] = { 'c', "compact-output", OPT_FLAG, "print each result on one line" },
    [RAW_OUTPUT] = { 'r', "raw-output", OPT_FLAG, "print strings without quotes and escapes" },
    [RAW_OUTPUT0] = { 0, "raw-output0", OPT_FLAG, "as -r, with a NUL after each result" },
    [JOIN] = { 'j', "join-output", OPT_FLAG, "as -r, with nothing after each result" },
    [ASCII] = { 'a', "ascii-output", OPT_FLAG, "escape what is not ASCII" },
    [SORT_KEYS] = { 'S', "sort-keys", OPT_FLAG, "print keys in order" },
    [COLOR] = { 'C', "color-output", OPT_FLAG, "print in colour" },
    [MONOCHROME] = { 'M', "monochrome-output", OPT_FLAG, "print no colour" },
    [TAB] = { 0, "tab", OPT_FLAG, "indent with tabs" },
    [INDENT] = { 0, "indent", OPT_TEXT, "indent with this many spaces, at most 7" },
    [UNBUFFERED] = { 0, "unbuffered", OPT_FLAG, "write each result at once" },
    [STREAM] = { 0, "stream", OPT_FLAG, "read the input as [path, leaf] events" },
    [STREAM_ERRORS] = { 0, "stream-errors", OPT_FLAG, "as --stream, with a parse error as an event" },
    [SEQUENCE] = { 0, "seq", OPT_FLAG, "read and write application/json-seq" },
    [FROM_FILE] = { 'f', "from-file", OPT_FLAG, "FILTER names a file that holds the filter" },
    [LIBRARY_PATH] = { 'L', "library-path", OPT_TEXT, "look for modules in this folder" },
    [ARG] = { 0, "arg", OPT_PAIR, "set $NAME to a string" },
    [ARGJSON] = { 0, "argjson", OPT_PAIR, "set $NAME to a JSON value" },
    [SLURPFILE] = { 0, "slurpfile", OPT_PAIR, "set $NAME to an array of the values in a file" },
    [RAWFILE] = { 0, "rawfile", OPT_PAIR, "set $NAME to the text of a file" },
    [ARGS] = { 0, "args", OPT_FLAG, "later operands are strings for $ARGS.positional" },
    [JSONARGS] = { 0, "jsonargs", OPT_FLAG, "later operands are JSON for $ARGS.positional" },
    [EXIT_STATUS] = { 'e', "exit-status", OPT_FLAG, "exit with 1 if the last result is false or null, 4 if none" },
    [BINARY] = { 'b', "binary", OPT_FLAG, "has no effect" },
    [DISASSEMBLE] = { 0, "debug-dump-disasm", OPT_FLAG, "print the filter's bytecode" },
    [TRACE] = { 0, "debug-trace", OPT_FLAG, "print each step" },
    [TRACE_ALL] = { 0, "debug-trace=all", OPT_FLAG, "print each step, with the whole stack" },
    [RUN_TESTS] = { 0, "run-tests", OPT_FLAG, "not supported" },
    [VERSION] = { 'V', "version", OPT_FLAG, "print the version" },
    [BUILD] = { 0, "build-configuration", OPT_FLAG, "print how libjq was built" },
    [HELP] = { 'h', "help", OPT_FLAG, "print this help" },
};

typedef struct {
    cmd *c;
    jq_engine *engine;
    jq_request *request;
    int next; /* word */
    bool given[JQ_OPTION_COUNT];
    int operands_for; /* ARGS, JSONARGS, or 0 for files */
} parsing;

#define REFUSE(p, format, ...) \
    cmd_fail((p)->c, \
             format "\nUse jq --help for help with command-line options,\nor see the jq manpage, or online docs at " \
                    "https://jqlang.org", \
             __VA_ARGS__)

/* Returns NULL, or what went wrong. The content lasts until reader_finish(). */
static const char *read_file(const char *path, reader *r, span *content)
{
    str trouble = { 0 };
    *r = (reader){ .fd = sys_open(path, OPEN_READ, 0) };
    int error = r->fd < 0 ? r->fd : read_rest(r, content) ? 0 : r->error;
    if (r->fd >= 0)
        sys_close(r->fd);
    if (error)
        str_printf(&trouble, "Could not open %s: %s", path,
                   error == -EISDIR ? "It's a directory" : sys_strerror(error));
    return trouble.ptr;
}

/* The first value that is given for a name stands. */
static void take_named_argument(parsing *p, int option)
{
    const char *flag = jq_options[option].name;
    bool from_file = option == SLURPFILE || option == RAWFILE;
    if (p->next + 2 > p->c->argc)
        REFUSE(p, "--%s takes two parameters (e.g. --%s varname %s)", flag, flag,
               from_file       ? "filename"
               : option == ARG ? "value"
                               : "text");
    const char *name = p->c->argv[p->next], *value = p->c->argv[p->next + 1];
    p->next += 2;
    if (jq_engine_has_argument(p->engine, name))
        return;
    if (!from_file) {
        if (jq_engine_add_argument(p->engine, name, option == ARG ? JQ_AS_STRING : JQ_AS_VALUE, span_of(value)))
            REFUSE(p, "invalid JSON text passed to --%s", flag);
        return;
    }
    reader r;
    span content = { 0 };
    const char *trouble = read_file(value, &r, &content);
    if (!trouble)
        trouble = jq_engine_add_argument(p->engine, name, option == RAWFILE ? JQ_AS_STRING : JQ_AS_VALUES, content);
    if (trouble)
        cmd_fail(p->c, "Bad JSON in --%s %s %s: %s", flag, name, value, trouble);
    reader_finish(&r);
}

static const char *take_value(parsing *p, int option)
{
    if (p->next == p->c->argc)
        REFUSE(p, "--%s takes one parameter", jq_options[option].name);
    return p->c->argv[p->next++];
}

static int take_indent(parsing *p)
{
    const char *text = take_value(p, INDENT);
    char *end;
    long width = strtol(text, &end, 10);
    if (width < JQ_INDENT_TAB || width > 7 || isspace((unsigned char)*text) || end == text || *end)
        REFUSE(p, "%s takes a number between -1 and 7", "--indent");
    return (int)width;
}

/* Does what must be done in the order of the options. */
static void take_option(parsing *p, int option)
{
    p->given[option] = true;
    if (option == COMPACT || option == TAB || option == INDENT) {
        p->engine->settings.indent = option == COMPACT ? JQ_INDENT_NONE
                                     : option == TAB   ? JQ_INDENT_TAB
                                                       : take_indent(p);
    } else if (jq_options[option].kind == OPT_PAIR) {
        take_named_argument(p, option);
    } else if (option == ARGS || option == JSONARGS) {
        p->operands_for = option;
    } else if (option == LIBRARY_PATH) {
        jq_engine_add_library_folder(p->engine, take_value(p, option));
    } else if (option == VERSION || option == BUILD) {
        put_text(&p->c->out, option == VERSION ? "jq-" JQ_RELEASE "\n" : JQ_BUILD "\n");
        cmd_exit(p->c, 0);
    } else if (option == HELP) {
        cmd_parse(p->c, 1, (char *[]){ "--help", NULL }, CMD_RAW_ARGS);
    } else if (option == RUN_TESTS) {
        cmd_unsupported(p->c, "--run-tests is not supported; run each filter and compare its output");
    }
}

static void take_long_option(parsing *p, const char *name)
{
    int option = 0;
    while (option < JQ_OPTION_COUNT && strcmp(name, jq_options[option].name) != 0)
        option++;
    if (option == JQ_OPTION_COUNT)
        REFUSE(p, "Unknown option --%s", name);
    take_option(p, option);
}

static void take_letters(parsing *p, const char *letters)
{
    for (; *letters; letters++) {
        int option = 0;
        while (option < JQ_OPTION_COUNT && *letters != jq_options[option].letter)
            option++;
        if (option == JQ_OPTION_COUNT)
            REFUSE(p, "Unknown option -%c", *letters);
        if (option == LIBRARY_PATH && letters[1]) {
            jq_engine_add_library_folder(p->engine, letters + 1);
            return;
        }
        take_option(p, option);
    }
}

static void take_operand(parsing *p, const char *word)
{
    jq_request *r = p->request;
    if (!r->program)
        r->program = word;
    else if (!p->operands_for)
        r->files[r->file_count++] = word;
    else if (jq_engine_add_argument(p->engine, NULL, p->operands_for == ARGS ? JQ_AS_STRING : JQ_AS_VALUE,
                                    span_of(word)))
        REFUSE(p, "invalid JSON text passed to --%s", jq_options[JSONARGS].name);
}

static void load_program_file(parsing *p)
{
    const char *path = p->request->program;
    if (!path)
        REFUSE(p, "%s needs the name of a file", "-f");
    reader r;
    span content = { "", 0 };
    const char *trouble = read_file(path, &r, &content), *slash = strrchr(path, '/');
    if (trouble)
        cmd_fail(p->c, "%s", trouble);
    if (strlen(content.ptr) != content.len)
        cmd_fail(p->c, "program file contains NUL bytes");
    p->request->program = content.ptr;
    if (slash)
        p->request->program_folder = task_memdup(path, (size_t)(slash + 1 - path));
}

static void apply_flags(const bool *given, jq_settings *s, jq_request *r)
{
    *s = (jq_settings){
        .raw_input = given[RAW_INPUT],
        .slurp = given[SLURP],
        .sequence = given[SEQUENCE],
        .stream = given[STREAM] || given[STREAM_ERRORS],
        .stream_errors = given[STREAM_ERRORS],
        .raw_output = given[RAW_OUTPUT] || given[RAW_OUTPUT0] || given[JOIN],
        .no_newline = given[RAW_OUTPUT0] || given[JOIN],
        .nul_after = given[RAW_OUTPUT0],
        .ascii = given[ASCII],
        .sort_keys = given[SORT_KEYS],
        .color = given[COLOR] && !given[MONOCHROME],
        .indent = s->indent,
        .disassemble = given[DISASSEMBLE],
        .trace = given[TRACE],
        .trace_all = given[TRACE_ALL],
    };
    r->null_input = given[NULL_INPUT];
    r->exit_status = given[EXIT_STATUS];
    r->unbuffered = given[UNBUFFERED];
}

void jq_read_arguments(cmd *c, jq_engine *engine, jq_request *out)
{
    *out = (jq_request){ .program_folder = ".", .files = task_resize_array(NULL, (size_t)c->argc + 1, sizeof(char *)) };
    parsing p = { c, engine, out };
    for (bool options_ended = false; p.next < c->argc;) {
        const char *word = c->argv[p.next++];
        if (options_ended || word[0] != '-' || (word[1] != '-' && !isalpha((unsigned char)word[1])))
            take_operand(&p, word);
        else if (word[1] != '-')
            take_letters(&p, word + 1);
        else if (word[2])
            take_long_option(&p, word + 2);
        else
            options_ended = true;
    }
    apply_flags(p.given, &engine->settings, out);
    if (p.given[FROM_FILE])
        load_program_file(&p);
    if (!out->program)
        out->program = ".";
    if (!out->file_count)
        out->files[out->file_count++] = "-";
}
