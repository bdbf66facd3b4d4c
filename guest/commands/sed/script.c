/* Parses a sed script. Messages and their positions are GNU's. */
#include "commands/lib/utf8.h"
#include "commands/sed/sed.h"
#include "regex/escapes.h"
#include "regex/scan.h"

enum { END = -1 };
#define NO_BLOCK SIZE_MAX

typedef struct {
    sed *s;
    span script;
    size_t at;
    const script_piece *pieces;
    size_t piece_count;
    size_t open_block; /* its `target` is the block around it, until it closes */
} parser;

static _Noreturn PRINTF_LIKE(2) void fail(const parser *p, const char *format, ...)
{
    str message = { 0 };
    va_list args;
    va_start(args, format);
    str_vprintf(&message, format, args);
    va_end(args);
    const script_piece *piece = p->pieces;
    size_t expressions = !piece->path;
    while (piece + 1 < p->pieces + p->piece_count && piece[1].start < p->at)
        expressions += !(++piece)->path;
    span before = { p->script.ptr + piece->start, p->at - piece->start };
    if (piece->path)
        sed_fail(p->s, 1, "file %s line %zu: %s", piece->path, scan_count(before, '\n') + 1, str_text(&message));
    sed_fail(p->s, 1, "-e expression #%zu, char %zu: %s", expressions, before.len, str_text(&message));
}

static int peek(const parser *p)
{
    return p->at < p->script.len ? (uint8_t)p->script.ptr[p->at] : END;
}

static int next(parser *p)
{
    int c = peek(p);
    p->at += c != END;
    return c;
}

static bool takes(parser *p, int c)
{
    return peek(p) == c && next(p) != END;
}

static bool is_one_of(int c, const char *list)
{
    return c > 0 && strchr(list, c);
}

static int peek_past_blanks(parser *p)
{
    while (is_one_of(peek(p), " \t"))
        p->at++;
    return peek(p);
}

static bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static uint64_t take_number(parser *p)
{
    uint64_t number = 0;
    for (peek_past_blanks(p); is_digit(peek(p)); p->at++)
        number = number < INT64_MAX / 16 ? number * 10 + (uint64_t)(peek(p) - '0') : number;
    return number;
}

static void end_command(parser *p)
{
    int c = peek_past_blanks(p);
    if (c != END && c != '}' && c != '#' && !is_one_of(next(p), "\n;"))
        fail(p, "extra characters after command");
}

/* Takes the text up to the end of the line or one of `stops`. */
static char *take_word(parser *p, str *out, const char *stops)
{
    for (peek_past_blanks(p); peek(p) != END && peek(p) != '\n' && !is_one_of(peek(p), stops);)
        str_add_char(out, (char)next(p));
    return str_text(out);
}

static void check_sandbox(const parser *p)
{
    if (p->s->sandboxed)
        fail(p, "e/r/w commands disabled in sandbox mode");
}

static char *take_path(parser *p, str *out)
{
    check_sandbox(p);
    if (!*take_word(p, out, ""))
        fail(p, "missing filename in r/R/w/W commands");
    return out->ptr;
}

/* ---- Patterns ---- */

/* Copies a bracket expression, in which the delimiter is a character like any other. */
static bool copy_brackets(parser *p, str *out)
{
    size_t start = p->at;
    takes(p, '^');
    takes(p, ']');
    for (int inner = 0, c; (c = peek(p)) != END && c != '\n';) {
        p->at++;
        if (inner && c == inner && takes(p, ']')) {
            inner = 0;
        } else if (!inner && c == '[' && is_one_of(peek(p), ":.=")) {
            inner = next(p);
        } else if (!inner && c == ']') {
            str_add(out, p->script.ptr + start, p->at - start);
            return true;
        }
    }
    return false;
}

static str take_delimited(parser *p, int delimiter, bool is_regex, const char *what)
{
    str out = { 0 };
    if (delimiter >= 0x80 && !(p->s->regex_flags & REGEX_BYTES))
        fail(p, "delimiter character is not a single-byte character");
    while (!takes(p, delimiter)) {
        if (peek(p) == END || peek(p) == '\n')
            fail(p, "unterminated %s", what);
        int c = next(p);
        if (c == '\\' && peek(p) != END) {
            c = next(p);
            if (c != '\n' && (c != delimiter || (!is_regex && c == '&')))
                str_add_char(&out, '\\');
            str_add_char(&out, (char)c);
            continue;
        }
        str_add_char(&out, (char)c);
        if (c == '[' && is_regex && !copy_brackets(p, &out))
            fail(p, "unterminated %s", what);
    }
    return out;
}

static regex *compile_take(parser *p, str source, unsigned flags)
{
    if (!source.len && flags)
        fail(p, "cannot specify modifiers on empty regexp");
    const char *error = NULL;
    regex *re = source.len ? regex_new(str_span(&source), flags | p->s->regex_flags, &error) : NULL;
    if (error)
        fail(p, "%s", error);
    str_free(&source);
    return re;
}

static sed_address parse_address(parser *p)
{
    int c = peek(p);
    if (c == '/' || c == '\\') {
        takes(p, '\\');
        str source = take_delimited(p, next(p), true, "address regex");
        unsigned flags = 0;
        while (is_one_of(peek_past_blanks(p), "IM"))
            flags |= next(p) == 'I' ? REGEX_IGNORE_CASE : REGEX_MULTILINE;
        return (sed_address){ .kind = ADDRESS_MATCH, .pattern = compile_take(p, source, flags) };
    }
    if (takes(p, '+') || takes(p, '~'))
        return (sed_address){ .kind = c == '+' ? ADDRESS_MORE : ADDRESS_MULTIPLE, .step = take_number(p) };
    if (!is_digit(c))
        return (sed_address){ .kind = takes(p, '$') ? ADDRESS_LAST : ADDRESS_NONE };
    sed_address address = { .line = take_number(p) };
    if (peek_past_blanks(p) == '~' && next(p))
        address.step = take_number(p);
    address.kind = address.step ? ADDRESS_STEP : ADDRESS_LINE;
    return address;
}

static void parse_addresses(parser *p, sed_command *step)
{
    step->first = parse_address(p);
    if (step->first.kind >= ADDRESS_MORE)
        fail(p, "invalid usage of +N or ~N as first address");
    if (step->first.kind && peek_past_blanks(p) == ',') {
        p->at++;
        peek_past_blanks(p);
        step->last = parse_address(p);
        if (!step->last.kind) {
            next(p);
            fail(p, "unexpected `,'");
        }
    }
    peek_past_blanks(p);
    step->negated = takes(p, '!');
    peek_past_blanks(p);
    if (takes(p, '!'))
        fail(p, "multiple `!'s");
}

/* ---- s and y ---- */

static replacement_part *add_part(sed_command *step, char kind)
{
    if (!kind && step->part_count && !step->parts[step->part_count - 1].kind)
        return &step->parts[step->part_count - 1];
    step->parts = task_resize_array(step->parts, step->part_count + 1, sizeof *step->parts);
    step->parts[step->part_count] = (replacement_part){ .kind = kind };
    return &step->parts[step->part_count++];
}

/* Gives the byte at `at`, or the one that the escape there stands for, and returns the length. */
static size_t unescape(span text, size_t at, char *byte)
{
    size_t len = escape_decode((span){ text.ptr + at, text.len - at }, ESCAPES_SED, byte);
    if (len)
        return len;
    len = text.ptr[at] == '\\' && at + 1 < text.len ? 2 : 1;
    *byte = text.ptr[at + len - 1];
    return len;
}

static void parse_replacement(sed_command *step, span text)
{
    step->groups_used = 1;
    for (size_t at = 0, len; at < text.len; at += len) {
        char byte = 0;
        len = unescape(text, at, &byte);
        int written = len == 2 ? text.ptr[at + 1] : 0;
        if (text.ptr[at] == '&' || is_digit(written)) {
            size_t group = add_part(step, '&')->group = written ? (size_t)(written - '0') : 0;
            step->groups_used = group < step->groups_used ? step->groups_used : group + 1;
        } else if (is_one_of(written, "LUElu")) {
            add_part(step, byte);
        } else {
            str_add_char(&add_part(step, 0)->text, byte);
        }
    }
}

/* Returns those that are for the regex. */
static unsigned parse_substitute_flags(parser *p, sed_command *step)
{
    unsigned flags = 0;
    for (int c; (c = peek_past_blanks(p)) != END && !is_one_of(c, "}#\n;");) {
        if (is_digit(c)) {
            bool again = step->number > 0;
            step->number = (int64_t)take_number(p);
            if (again || !step->number)
                fail(p,
                     again ? "multiple number options to `s' command" : "number option to `s' command may not be zero");
            continue;
        }
        p->at++;
        if (c == 'g' || c == 'p') {
            bool *flag = c == 'g' ? &step->global : &step->prints;
            if (*flag)
                fail(p, "multiple `%c' options to `s' command", c);
            *flag = true;
        } else if (is_one_of(c, "iImM")) {
            flags |= (c | ' ') == 'i' ? REGEX_IGNORE_CASE : REGEX_MULTILINE;
        } else if (c == 'e') {
            check_sandbox(p);
            step->executes = true;
        } else if (c == 'w') {
            step->file = sed_open_file(p->s, take_path(p, &step->text), true);
        } else if (c != '\r' || peek(p) != '\n') {
            fail(p, "unknown option to `s'");
        }
    }
    takes(p, ';');
    return flags;
}

static void parse_substitute(parser *p, sed_command *step)
{
    int delimiter = next(p);
    str source = take_delimited(p, delimiter, true, "`s' command");
    str replacement = take_delimited(p, delimiter, false, "`s' command");
    parse_replacement(step, str_span(&replacement));
    str_free(&replacement);
    step->pattern = compile_take(p, source, parse_substitute_flags(p, step));
    if (step->pattern && step->groups_used > regex_group_count(step->pattern) + 1)
        fail(p, "invalid reference \\%zu on `s' command's RHS", step->groups_used - 1);
}

static void add_unescaped(str *out, span text)
{
    for (size_t at = 0; at < text.len;) {
        char byte = 0;
        at += unescape(text, at, &byte);
        str_add_char(out, byte);
    }
}

static void parse_transliterate(parser *p, sed_command *step)
{
    int delimiter = next(p);
    for (int i = 0; i < 2; i++) {
        str written = take_delimited(p, delimiter, false, "`y' command");
        add_unescaped(i ? &step->other_text : &step->text, str_span(&written));
        str_free(&written);
    }
    span from = str_span(&step->text), to = str_span(&step->other_text);
    bool by_bytes = p->s->regex_flags & REGEX_BYTES || (utf8_length(from) == from.len && utf8_length(to) == to.len);
    if (by_bytes ? from.len != to.len : utf8_length(from) != utf8_length(to))
        fail(p, "strings for `y' command are different lengths");
    if (by_bytes) {
        step->map = task_alloc(256);
        for (size_t c = 0; c < 256; c++)
            step->map[c] = (uint8_t)c;
        for (size_t i = from.len; i--;)
            step->map[(uint8_t)from.ptr[i]] = (uint8_t)to.ptr[i];
    }
    end_command(p);
}

/* ---- Other commands ---- */

/* The text ends in a newline, unless the script ends right after the backslash: then there is none at all. */
static void parse_text(parser *p, sed_command *step)
{
    if (peek_past_blanks(p) == END)
        fail(p, "expected \\ after `a', `c' or `i'");
    if (takes(p, '\\') && !takes(p, '\n') && peek(p) == END)
        return;
    size_t start = p->at;
    while (peek(p) != END && peek(p) != '\n')
        if (next(p) == '\\' && !takes(p, peek(p)))
            p->script.len = --p->at;
    add_unescaped(&step->text, (span){ p->script.ptr + start, p->at - start });
    str_add_char(&step->text, '\n');
}

static void close_block(parser *p, const sed_command *step)
{
    if (p->open_block == NO_BLOCK)
        fail(p, "unexpected `}'");
    if (step->first.kind)
        fail(p, "`}' doesn't want any addresses");
    sed_command *opener = &p->s->commands[p->open_block];
    p->open_block = opener->target;
    opener->target = p->s->command_count;
}

static void parse_arguments(parser *p, sed_command *step)
{
    char name = step->name;
    if (is_one_of(name, "qQ") && step->last.kind)
        fail(p, "command only uses one address");
    if (is_one_of(name, ":#") && step->first.kind)
        fail(p, name == ':' ? ": doesn't want any addresses" : "comments don't accept any addresses");
    if (name == '{') {
        step->target = p->open_block;
        p->open_block = p->s->command_count;
    } else if (is_one_of(name, "aic")) {
        parse_text(p, step);
    } else if (is_one_of(name, ":btTv")) {
        if (!*take_word(p, &step->text, name == ':' ? "; \t\r" : "; \t\r}") && name == ':')
            fail(p, "\":\" lacks a label");
    } else if (is_one_of(name, "#e")) {
        if (name == 'e')
            check_sandbox(p);
        take_word(p, &step->text, "");
    } else if (is_one_of(name, "rRwW")) {
        take_path(p, &step->text);
        step->file = name == 'r' ? NULL : sed_open_file(p->s, step->text.ptr, name != 'R');
    } else if (is_one_of(name, "sy")) {
        (name == 's' ? parse_substitute : parse_transliterate)(p, step);
    } else if (is_one_of(name, "}=dDFgGhHlnNpPqQxz")) {
        if (name == '}')
            close_block(p, step);
        if (is_one_of(name, "lqQ") && is_digit(peek_past_blanks(p)))
            step->number = (int64_t)take_number(p);
        end_command(p);
    } else {
        fail(p, "unknown command: `%c'", name);
    }
}

static void parse_command(parser *p)
{
    sed *s = p->s;
    sed_command step = { .number = -1 };
    parse_addresses(p, &step);
    if (peek(p) == END || peek(p) == '\n')
        fail(p, "missing command");
    step.name = (char)next(p);
    if (step.first.kind == ADDRESS_LINE && !step.first.line &&
        (step.last.kind ? step.last.kind != ADDRESS_MATCH : step.name != 'r'))
        fail(p, "invalid usage of line address 0");
    parse_arguments(p, &step);
    if (is_one_of(step.name, "#}v"))
        return;
    if (s->command_count % 16 == 0)
        s->commands = task_resize_array(s->commands, s->command_count + 16, sizeof step);
    s->commands[s->command_count++] = step;
}

static void resolve_jump(sed *s, sed_command *jump)
{
    jump->target = s->command_count;
    for (size_t i = 0; i < s->command_count; i++)
        if (s->commands[i].name == ':' && strcmp(s->commands[i].text.ptr, jump->text.ptr) == 0)
            jump->target = i;
    if (jump->text.len && jump->target == s->command_count)
        sed_fail(s, 4, "can't find label for jump to `%s'", jump->text.ptr);
}

void sed_parse(sed *s, span script, const script_piece *pieces, size_t piece_count)
{
    parser p = { s, script, 0, pieces, piece_count, NO_BLOCK };
    if (script.len >= 2 && memcmp(script.ptr, "#n", 2) == 0 && (script.len == 2 || script.ptr[2] == '\n'))
        s->quiet = true;
    while (peek(&p) != END) {
        if (is_one_of(peek(&p), "; \t\n\r\v\f"))
            p.at++;
        else
            parse_command(&p);
    }
    p.at = 0;
    if (p.open_block != NO_BLOCK)
        fail(&p, "unmatched `{'");
    for (size_t i = 0; i < s->command_count; i++)
        if (is_one_of(s->commands[i].name, "btT"))
            resolve_jump(s, &s->commands[i]);
}
