#include "commands/search/matcher.h"

#include "regex/scan.h"

#include <oniguruma.h>

/* Oniguruma cannot poll, so a search that goes back this often is given up, as PCRE does. */
enum { DEEPEST_PATTERN = 100, MOST_RETRIES = 100000000 };

struct perl_regex {
    cmd *c;
    OnigSyntaxType syntax;
    OnigRegex compiled;
    OnigRegion *region;
    OnigMatchParam *limits;
    bool bytes;
    span checked; /* the last text, and a copy of it if it is not UTF-8, which Oniguruma must not see */
    str repaired;
};

matcher matcher_for_posix(cmd *c, span patterns, unsigned flags)
{
    const char *error;
    matcher m = { .filter = regex_new(patterns, flags | REGEX_GREP, &error), .fidelity = FINDS_MATCHES };
    if (!m.filter)
        cmd_fail(c, "%s", error);
    m.delimiter = flags & REGEX_NUL_LINES ? '\0' : '\n';
    return m;
}

matcher matcher_for_nothing(cmd *c, unsigned flags)
{
    return matcher_for_posix(c, span_of("\\b\\B"), flags & REGEX_NUL_LINES);
}

static bool starts(span text, size_t at, const char *word)
{
    return strlen(word) <= text.len - at && memcmp(text.ptr + at, word, strlen(word)) == 0;
}

static void refuse_beyond_rust(cmd *c, span pattern, size_t at, unsigned flags)
{
    static const char hint[] = "\nConsider enabling PCRE2 with the --pcre2 flag (-P), which can handle it.";
    if (starts(pattern, at, "(?=") || starts(pattern, at, "(?!") || starts(pattern, at, "(?<=") ||
        starts(pattern, at, "(?<!"))
        cmd_fail(c, "regex parse error: look-around, including look-ahead and look-behind, is not supported%s", hint);
    if (pattern.ptr[at] != '\\' || at + 1 == pattern.len)
        return;
    char next = pattern.ptr[at + 1];
    if (next >= '0' && next <= '9')
        cmd_fail(c, "regex parse error: backreferences are not supported%s", hint);
    if (next && strchr("KGQRZhk", next))
        cmd_fail(c, "regex parse error: unrecognized escape sequence \\%c%s", next, hint);
    if (next == 'n' && !(flags & (PERL_ACROSS_LINES | REGEX_NUL_LINES)))
        cmd_fail(c, "the literal '\"\\n\"' is not allowed in a regex\n"
                    "Consider enabling multiline mode with the --multiline flag (or -U for short).");
}

/* Copies a back-reference that Oniguruma spells otherwise: \g1, \g{1}, \k{name} or (?P=name). Returns its length, or 0
 * if there is none at `at`. */
static size_t respell_reference(str *out, span pattern, size_t at)
{
    size_t start = at + 2, end = start;
    if (starts(pattern, at, "(?P=")) {
        end = scan_find(pattern, start += 2, ')');
    } else if (starts(pattern, at, "\\g{") || starts(pattern, at, "\\k{")) {
        end = scan_find(pattern, ++start, '}');
    } else if (starts(pattern, at, "\\g")) {
        while (end < pattern.len &&
               ((pattern.ptr[end] >= '0' && pattern.ptr[end] <= '9') || (end == start && pattern.ptr[end] == '-')))
            end++;
    }
    if (end > start)
        str_printf(out, "\\k<%.*s>", (int)(end - start), pattern.ptr + start);
    return end > start ? end - at + (start > at + 2) : 0;
}

/* Copies a group that Oniguruma spells otherwise, and returns its length, or 0 if there is none at `at`. */
static size_t respell_group(str *out, span pattern, size_t at)
{
    static const char *const spellings[][2] = { { "(?R)", "\\g<0>" }, { "(?P>", "(?&" }, { "(*F)", "(*FAIL)" } };
    for (size_t i = 0; i < COUNT(spellings); i++) {
        if (starts(pattern, at, spellings[i][0])) {
            str_add_text(out, spellings[i][1]);
            return strlen(spellings[i][0]);
        }
    }
    return respell_reference(out, pattern, at);
}

/* Copies the escape at `at` as Oniguruma spells it, and returns its length. */
static size_t respell_escape(str *out, span pattern, size_t at, unsigned flags, bool in_brackets)
{
    char c = pattern.ptr[at + 1];
    size_t left = pattern.len - at, len = 2;
    if (c == 'h' || (c == 'H' && !in_brackets)) {
        str_add_text(out, in_brackets ? "\\t " : c == 'h' ? "[\\t ]" : "[^\\t ]");
    } else if ((c == '<' || c == '>') && flags & PERL_RUST && !in_brackets) {
        str_add_text(out, c == '<' ? "\\b(?=\\w)" : "\\b(?!\\w)");
    } else if ((c == 'p' || c == 'P') && left > 2 && pattern.ptr[at + 2] != '{') {
        str_printf(out, "\\%c{%c}", c, pattern.ptr[at + len++]);
    } else if (starts(pattern, at, "\\N{U+")) {
        str_add_text(out, "\\x{");
        len = 5;
    } else if ((c == 'u' || c == 'U') && starts(pattern, at + 2, "{")) {
        str_add_text(out, "\\x");
    } else if (c == 'x' && left > 3 && pattern.ptr[at + 2] != '{' && pattern.ptr[at + 2] >= '8' &&
               !(flags & REGEX_BYTES)) {
        str_printf(out, "\\x{%.2s}", pattern.ptr + at + 2);
        len = 4;
    } else {
        while (c == 'Q' && len < left && !starts(pattern, at + len, "\\E"))
            len++;
        str_add(out, pattern.ptr + at, len);
        if (c == 'Q' && len == left)
            str_add_text(out, "\\E");
    }
    return len;
}

static void respell(cmd *c, str *out, span pattern, unsigned flags)
{
    size_t closes_from = 0; /* inside brackets, the first offset at which ] ends them */
    for (size_t at = 0, len; at < pattern.len; at += len) {
        char byte = pattern.ptr[at];
        len = 1;
        if (flags & REGEX_LITERAL) {
            if (byte && strchr("\\^$.|?*+()[]{}", byte))
                str_add_char(out, '\\');
            str_add_char(out, byte);
            continue;
        }
        if (flags & PERL_RUST && !closes_from)
            refuse_beyond_rust(c, pattern, at, flags);
        if (!(flags & PERL_RUST) && byte == '\\' && at + 1 < pattern.len && memchr("FLlUu", pattern.ptr[at + 1], 5))
            cmd_fail(c, "Perl's syntax has no \\%c; for a character's code, write \\x{20AC}", pattern.ptr[at + 1]);
        size_t group_len = closes_from ? 0 : respell_group(out, pattern, at);
        if (group_len) {
            len = group_len;
            continue;
        }
        if (byte == '\\' && at + 1 < pattern.len) {
            len = respell_escape(out, pattern, at, flags, closes_from);
            continue;
        }
        if (byte == '$' && flags & PERL_CRLF && !closes_from) {
            str_add_text(out, "(?=\\r?$)");
            continue;
        }
        if (closes_from && starts(pattern, at, "[:") && scan_find(pattern, at, ']') < pattern.len)
            len = scan_find(pattern, at, ']') + 1 - at;
        else if (byte == '[' && !closes_from)
            closes_from = at + 2 + starts(pattern, at, "[^");
        else if (byte == ']' && at >= closes_from)
            closes_from = 0;
        str_add(out, pattern.ptr + at, len);
    }
}

static void compile(perl_regex *p, span source, unsigned flags)
{
    OnigEncoding encodings[] = { ONIG_ENCODING_UTF8, ONIG_ENCODING_ASCII };
    onig_copy_syntax(&p->syntax, ONIG_SYNTAX_PERL_NG);
    p->syntax.op2 |= ONIG_SYN_OP2_QMARK_CAPITAL_P_NAME | ONIG_SYN_OP2_ESC_V_VTAB;
    p->syntax.op2 |= flags & PERL_RUST ? ONIG_SYN_OP2_CCLASS_SET_OP | ONIG_SYN_OP2_ESC_U_HEX4 : 0;
    p->syntax.behavior |= ONIG_SYN_DIFFERENT_LEN_ALT_LOOK_BEHIND;
    OnigOptionType options = ONIG_OPTION_CAPTURE_GROUP | ONIG_OPTION_DIGIT_IS_ASCII;
    options |= flags & REGEX_IGNORE_CASE ? ONIG_OPTION_IGNORECASE : 0;
    options |= flags & PERL_UNICODE ? 0 : ONIG_OPTION_POSIX_IS_ASCII;
    options |= flags & PERL_DOT_ALL ? ONIG_OPTION_MULTILINE : 0;
    options |= flags & (PERL_ACROSS_LINES | PERL_RUST) ? ONIG_OPTION_NEGATE_SINGLELINE : 0;

    const OnigUChar *text = (const OnigUChar *)source.ptr;
    OnigErrorInfo detail;
    unsigned others_limit = onig_get_parse_depth_limit();
    onig_set_parse_depth_limit(DEEPEST_PATTERN);
    int status = onig_new(&p->compiled, text, text + source.len, options, encodings[p->bytes], &p->syntax, &detail);
    onig_set_parse_depth_limit(others_limit);
    if (status != ONIG_NORMAL) {
        OnigUChar message[ONIG_MAX_ERROR_MESSAGE_LEN];
        onig_error_code_to_str(message, status, &detail);
        if (status == ONIGERR_UNDEFINED_GROUP_OPTION || status == ONIGERR_UNDEFINED_CALLOUT_NAME)
            cmd_unsupported(
                p->c,
                "(?|...), (*VERB) and flags other than (?imsx) are not supported; rewrite the pattern without them");
        cmd_fail(p->c, "regex parse error: %s", (const char *)message);
    }
    p->region = onig_region_new();
    p->limits = onig_new_match_param();
    if (!p->region || !p->limits)
        cmd_fail(p->c, "memory exhausted");
    onig_set_retry_limit_in_search_of_match_param(p->limits, MOST_RETRIES);
}

static regex *make_filter(span patterns, unsigned flags, fidelity *finds)
{
    const unsigned shared = REGEX_LITERAL | REGEX_IGNORE_CASE | REGEX_BYTES | REGEX_WORDS | REGEX_WHOLE;
    if (flags & (REGEX_NUL_LINES | PERL_ACROSS_LINES | PERL_CRLF))
        return NULL;
    *finds = scan_find(patterns, 0, '\n') < patterns.len ? FINDS_LINES : FINDS_MATCHES;
    if (flags & REGEX_WORDS && !(flags & PERL_UNICODE)) {
        *finds = FINDS_CANDIDATES;
        flags &= ~(unsigned)REGEX_WORDS;
    }
    str posix = { 0 };
    const char *error;
    regex *filter = NULL;
    if (flags & REGEX_LITERAL)
        filter = regex_new(patterns, (flags & shared) | REGEX_GREP, &error);
    else if (perl_to_posix(patterns, &flags, &posix, finds))
        filter = regex_new(str_span(&posix), (flags & shared) | REGEX_GREP | REGEX_EXTENDED, &error);
    str_free(&posix);
    return filter;
}

static bool has_any(span text, const char *const *words)
{
    while (*words && !memmem(text.ptr, text.len, *words, strlen(*words)))
        words++;
    return *words;
}

/* Oniguruma tries a pattern that begins with .* only at the start of a line, even if an assertion such as \b comes
 * first. A negative look-ahead before it all stops that. */
static bool needs_guard(span pattern)
{
    return has_any(pattern, (const char *const[]){ ".*", ".+", ".{", "\\N", NULL }) &&
           has_any(pattern, (const char *const[]){ "\\b", "\\B", "\\<", "\\>", "(?=", "(?!", "(?<", NULL });
}

matcher matcher_for_perl(cmd *c, span patterns, unsigned flags)
{
    flags |= scan_utf8(patterns, 0) < patterns.len ? REGEX_BYTES : 0;
    bool wrapped = flags & (REGEX_WHOLE | REGEX_WORDS) || scan_find(patterns, 0, '\n') < patterns.len;
    str source = { 0 };
    str_add_text(&source, needs_guard(patterns) ? "(?!\\b\\B)(?:" : "");
    str_add_text(&source, flags & REGEX_WHOLE ? "^(?:" : flags & REGEX_WORDS ? "(?<!\\w)(?:" : "");
    for (size_t at = 0, end; at <= patterns.len; at = end + 1) {
        end = scan_find(patterns, at, '\n');
        str_add_text(&source, at ? "|(?:" : wrapped ? "(?:" : "");
        respell(c, &source, (span){ patterns.ptr + at, end - at }, flags);
        str_add_text(&source, wrapped ? ")" : "");
    }
    if (flags & (REGEX_WHOLE | REGEX_WORDS))
        str_add_text(&source, !(flags & REGEX_WHOLE) ? ")(?!\\w)" : flags & PERL_CRLF ? ")(?=\\r?$)" : ")$");
    str_add_text(&source, needs_guard(patterns) ? ")" : "");

    matcher m = { .perl = task_zalloc(sizeof *m.perl), .delimiter = flags & REGEX_NUL_LINES ? '\0' : '\n' };
    m.perl->c = c;
    m.perl->bytes = flags & REGEX_BYTES;
    compile(m.perl, str_span(&source), flags);
    str_free(&source);
    m.filter = make_filter(patterns, flags, &m.fidelity);
    return m;
}

void matcher_free(matcher *m)
{
    if (m->perl) {
        onig_region_free(m->perl->region, 1);
        onig_free_match_param(m->perl->limits);
        onig_free(m->perl->compiled);
    }
    regex_free(m->filter);
}

/* The text, with the control character SUB in place of each malformed byte. */
static span well_formed(perl_regex *p, span text, bool is_new)
{
    if (is_new || text.ptr != p->checked.ptr || text.len != p->checked.len) {
        p->checked = text;
        p->repaired.len = 0;
        size_t bad = p->bytes ? text.len : scan_utf8(text, 0);
        if (bad < text.len)
            str_add(&p->repaired, text.ptr, text.len);
        for (; bad < text.len; bad = scan_utf8(text, bad + 1))
            p->repaired.ptr[bad] = '\x1A';
    }
    return p->repaired.len ? str_span(&p->repaired) : text;
}

bool matcher_find(matcher *m, span text, size_t from, regex_group *groups, size_t count)
{
    perl_regex *p = m->perl;
    while (p && !p->bytes && from && from < text.len && (text.ptr[from] & 0xC0) == 0x80)
        from++;
    if (!p || (m->filter && m->fidelity == FINDS_MATCHES && count == 1))
        return regex_find(m->filter, text, from, groups, count);
    task_poll();
    const OnigUChar *start = (const OnigUChar *)well_formed(p, text, from == 0).ptr, *end = start + text.len;
    if (from > text.len)
        return false;
    int status =
        onig_search_with_param(p->compiled, start, end, start + from, end, p->region, ONIG_OPTION_NONE, p->limits);
    if (status < ONIG_MISMATCH)
        cmd_fail(p->c, "exceeded the limit on backtracking; simplify the pattern");
    for (size_t i = 0; status >= 0 && i < count; i++) {
        bool set = i < (size_t)p->region->num_regs && p->region->beg[i] >= 0;
        groups[i].start = set ? (size_t)p->region->beg[i] : REGEX_UNSET;
        groups[i].end = set ? (size_t)p->region->end[i] : REGEX_UNSET;
    }
    return status >= 0;
}

bool matcher_find_line(matcher *m, span text, size_t from, regex_group *line)
{
    for (regex_group match; from < text.len; from = line->end + 1) {
        if (!m->filter)
            *line = (regex_group){ from, scan_find(text, from, m->delimiter) };
        else if (!regex_find_line(m->filter, text, from, line))
            return false;
        else if (m->fidelity != FINDS_CANDIDATES)
            return true;
        if (matcher_find(m, (span){ text.ptr + line->start, line->end - line->start }, 0, &match, 1))
            return true;
    }
    return false;
}

size_t matcher_group_count(const matcher *m)
{
    return m->perl ? (size_t)onig_number_of_captures(m->perl->compiled) : 0;
}

int matcher_group_named(const matcher *m, span name)
{
    const OnigUChar *start = (const OnigUChar *)name.ptr;
    int number = onig_name_to_backref_number(m->perl->compiled, start, start + name.len, m->perl->region);
    return number < 0 ? -1 : number;
}

bool gather_patterns(cmd *c, int pattern_option, int file_option, str *patterns)
{
    if (!opt_flag(c, pattern_option) && !opt_flag(c, file_option)) {
        if (!c->argc)
            cmd_usage(c, "no pattern was given\nUsage: %s %s", c->self->name, c->self->usage);
        str_add_text(patterns, *c->argv++);
        c->argc--;
        return true;
    }
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        reader in;
        if (given->index == pattern_option)
            str_printf(patterns, "%s\n", given->value);
        if (given->index != file_option)
            continue;
        if (cmd_open(c, given->value, &in)) {
            for (span line; read_line(&in, '\n', &line); str_add_char(patterns, '\n'))
                str_add(patterns, line.ptr, line.len);
            cmd_close(c, given->value, &in);
        }
        if (c->status)
            cmd_exit(c, c->status);
    }
    bool any = patterns->len;
    patterns->len -= any;
    return any;
}
