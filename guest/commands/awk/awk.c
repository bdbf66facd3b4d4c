/* awk's options, and the course of a run. The language is POSIX's, with gawk's extensions. */
#include "commands/awk/syntax.h"
#include "regex/scan.h"

enum { SEPARATOR, ASSIGN, PROGRAM_FILE, PROGRAM_TEXT, INCLUDE, CSV, BYTES, VERSION, WORD, NO_EFFECT };

static const cmd_option awk_options[] = {
    [SEPARATOR] = { 'F', "field-separator", OPT_TEXT, "set FS" },
    [ASSIGN] = { 'v', "assign", OPT_TEXT, "NAME=VALUE sets a variable before BEGIN" },
    [PROGRAM_FILE] = { 'f', "file", OPT_TEXT, "add this file to the program" },
    [PROGRAM_TEXT] = { 'e', "source", OPT_TEXT, "add this text to the program" },
    [INCLUDE] = { 'i', "include", OPT_TEXT, "add this file once; `-i inplace` edits the input files" },
    [CSV] = { 'k', "csv", OPT_FLAG, "read comma-separated values, with quotes" },
    [BYTES] = { 'b', "characters-as-bytes", OPT_FLAG, "treat each byte as a character" },
    [VERSION] = { 'V', NULL, OPT_FLAG, "print the version" },
    [WORD] = { 'W', NULL, OPT_TEXT, "version, or interactive, which changes nothing here" },
    [NO_EFFECT] = { 'r', "re-interval", OPT_FLAG, "these change nothing here" },
    { 'O', "optimize", OPT_FLAG, NULL },
    { 's', "no-optimize", OPT_FLAG, NULL },
    { 'N', "use-lc-numeric", OPT_FLAG, NULL },
};

enum { STATUS_FATAL = 2, AWK_STACK = 256 << 10 };

static const char command_line[] = "cmd. line";

char *awk_describe_offset(const awk *a, size_t offset)
{
    const source_piece *piece = a->pieces;
    while (piece + 1 < a->pieces + a->piece_count && piece[1].start <= offset)
        piece++;
    str text = { 0 };
    str_printf(&text, "%s:%zu", piece->name,
               scan_count((span){ a->source.ptr + piece->start, offset - piece->start }, '\n') + 1);
    return str_text(&text);
}

void awk_fail(awk *a, const char *format, ...)
{
    str message = { 0 };
    if (a->at)
        str_printf(&message, "%s: ", awk_describe_offset(a, a->origins[a->at - a->code].offset));
    const value *name = &a->globals[VAR_FILENAME];
    if (a->at && has_text(name) && number_of(&a->globals[VAR_FNR]) > 0)
        str_printf(&message, "(FILENAME=%s FNR=%.0f) ", name->text->data, number_of(&a->globals[VAR_FNR]));
    str_add_text(&message, "fatal: ");
    va_list args;
    va_start(args, format);
    str_vprintf(&message, format, args);
    va_end(args);
    cmd_warn(a->c, "%s", str_text(&message));
    a->has_failed = true;
    awk_finish_edit(a, false);
    awk_close_all(a);
    task_exit(STATUS_FATAL);
}

void awk_exit(awk *a)
{
    if (!a->is_ending) {
        a->is_ending = a->input.is_over = true;
        awk_finish_edit(a, true);
        awk_run_rules(a, RULES_END);
    }
    a->at = NULL;
    awk_close_all(a);
    writer_flush(a->out);
    awk_check_output(a, a->out, NULL);
    cmd_exit(a->c, a->status);
}

/* ---- The program's text ---- */

static void add_source(awk *a, const char *name, span text)
{
    a->pieces = task_resize_array(a->pieces, a->piece_count + 1, sizeof *a->pieces);
    a->pieces[a->piece_count++] = (source_piece){ a->source.len, name };
    str_add(&a->source, text.ptr, text.len);
    str_add_char(&a->source, '\n');
}

static void add_source_file(awk *a, const char *name)
{
    reader in = { .fd = strcmp(name, "-") == 0 ? 0 : sys_open(name, OPEN_READ, 0) };
    if (in.fd == -ENOENT) {
        a->scratch.len = 0;
        str_printf(&a->scratch, "%s.awk", name);
        in.fd = sys_open(str_text(&a->scratch), OPEN_READ, 0);
    }
    span text;
    if (in.fd < 0 || !read_rest(&in, &text))
        awk_fail(a, "cannot open source file `%s' for reading: %s", name, sys_strerror(in.fd < 0 ? in.fd : in.error));
    add_source(a, name, text);
    reader_finish(&in);
    if (in.fd)
        sys_close(in.fd);
}

bool awk_include(awk *a, const char *name)
{
    if (strcmp(name, "inplace") == 0 || strcmp(name, "inplace.awk") == 0) {
        a->input.edits_in_place = true;
        return false;
    }
    for (size_t i = 0; i < a->piece_count; i++)
        if (strcmp(a->pieces[i].name, name) == 0)
            return false;
    add_source_file(a, name);
    return true;
}

static void gather_program(awk *a)
{
    cmd *c = a->c;
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        if (given->index == PROGRAM_FILE)
            add_source_file(a, given->value);
        else if (given->index == PROGRAM_TEXT)
            add_source(a, command_line, span_of(given->value));
        else if (given->index == INCLUDE)
            awk_include(a, given->value);
    }
    if (opt_flag(c, PROGRAM_FILE) || opt_flag(c, PROGRAM_TEXT))
        return;
    if (!c->argc)
        cmd_usage(c, "no program was given\nUsage: %s %s", c->self->name, c->self->usage);
    add_source(a, command_line, span_of(*c->argv++));
    c->argc--;
}

/* ---- Running ---- */

static void set_from_command_line(awk *a)
{
    cmd *c = a->c;
    for (int i = 0; i <= c->argc; i++) {
        value word = text_value(a, span_of(i ? c->argv[i - 1] : c->self->name), VALUE_INPUT);
        *awk_array_at(a, a->globals[VAR_ARGV].array, (size_t)i) = word;
    }
    a->globals[VAR_ARGC] = number_value(c->argc + 1);
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        if (given->index != SEPARATOR && given->index != ASSIGN)
            continue;
        str word = { 0 };
        str_printf(&word, "%s%s", given->index == SEPARATOR ? "FS=" : "", given->value);
        if (!awk_assign_word(a, span_of(str_text(&word))))
            cmd_usage(c, "`%s' argument to `-v' not in `var=value' form", given->value);
        str_free(&word);
    }
}

static int awk_run(cmd *c)
{
    const char *word = opt_text(c, WORD, "interactive");
    if (strcmp(word, "interactive") != 0 && strcmp(word, "version") != 0)
        cmd_unsupported(c, "-W %s is not supported; leave it out", word);
    if (opt_flag(c, VERSION) || *word == 'v')
        cmd_parse(c, 1, (char *[]){ "--version" }, 0);
    awk a = { .c = c, .out = &c->out, .standard_input.tied = &c->out, .seed = 1, .random_state = 1 };
    a.by_bytes = opt_flag(c, BYTES) || regex_locale_flags();
    a.csv = opt_flag(c, CSV);
    awk_make_variables(&a);
    gather_program(&a);
    awk_load_program(&a);
    set_from_command_line(&a);
    awk_run_rules(&a, RULES_BEGIN);
    bool reads_input = false;
    for (rule_kind kind = 0; kind < RULE_KINDS; kind++)
        reads_input |= kind != RULES_BEGIN && a.rules[kind].len;
    for (span record; reads_input && awk_read_main(&a, &record);) {
        awk_set_record(&a, record);
        if (awk_run_rules(&a, RULES_MAIN) == OUTCOME_NEXT_FILE)
            awk_end_file(&a);
    }
    awk_exit(&a);
}

static const char usage[] = "[OPTION]... PROGRAM [FILE | NAME=VALUE]...";

#define AWK_COMMAND(name, summary) \
    { name, usage, summary, awk_options, COUNT(awk_options), awk_run, CMD_OPTIONS_FIRST, 1, AWK_STACK }

const command cmd_awk = AWK_COMMAND("awk", "Run a program on each record of the input. gawk's extensions work.");
const command cmd_gawk = AWK_COMMAND("gawk", "The same as awk.");
