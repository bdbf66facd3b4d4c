/* [[ ]], and the tests that it shares with the test builtin. */
#include "commands/lib/pattern.h"
#include "commands/lib/program.h"
#include "regex/regex.h"
#include "shell/expand.h"
#include "shell/run.h"
#include "shell/variables.h"

static bool is_set(shell *sh, const char *reference)
{
    int64_t number;
    place at;
    if (sh_parse_number(reference, &number))
        return (uint64_t)number <= sh->arguments.count;
    if (!sh_is_reference(reference) || !sh_locate_text(sh, reference, &at))
        return false;
    const variable *v = sh_variable(sh, &at);
    if (v && at.all && !(v->flags & VAR_ASSOCIATIVE))
        return v->value || array_count(v->items);
    return sh_fetch(sh, &at) != NULL;
}

static bool test_file(char op, const char *path)
{
    static const char type_letters[] = "fdhcp", mode_letters[] = "rwxugk";
    static const uint32_t modes[] = { 0400, 0200, 0100, 04000, 02000, 01000 };
    file_info info;
    op = op == 'L' ? 'h' : op;
    if ((op == 'h' ? sys_lstat(path, &info) : program_stat(path, &info)) < 0)
        return false;
    if (one_of(op, type_letters))
        return type_letters[info.type] == op;
    if (one_of(op, mode_letters))
        return info.mode & modes[strchr(mode_letters, op) - mode_letters];
    if (op == 's')
        return info.size > 0 || info.type == FILE_FOLDER;
    return op == 'N' ? info.modified_ns > info.accessed_ns : one_of(op, "aeOG");
}

bool sh_test_unary(shell *sh, char op, const char *operand)
{
    switch (op) {
    case 'n':
        return *operand;
    case 'z':
        return !*operand;
    case 't':
        return false;
    case 'v':
        return is_set(sh, operand);
    case 'o': {
        int index = sh_word_index(SET_OPTIONS, operand);
        return index >= 0 && sh->option[index];
    }
    case 'R': {
        const variable *v = sh_find(sh, operand);
        return v && v->value && (v->flags & VAR_NAMEREF);
    }
    default:
        return test_file(op, operand);
    }
}

bool sh_test_files(const char *left, const char *op, const char *right)
{
    file_info a, b;
    bool has_a = sys_stat(left, &a) == 0, has_b = sys_stat(right, &b) == 0;
    if (op[1] == 'e')
        return has_a && has_b && a.device == b.device && a.inode == b.inode;
    if (op[1] == 'n')
        return has_a && (!has_b || a.modified_ns > b.modified_ns);
    return has_b && (!has_a || a.modified_ns < b.modified_ns);
}

bool sh_test_numbers(int64_t left, const char *op, int64_t right)
{
    if (op[1] == 'e' || op[1] == 'n')
        return (left == right) == (op[1] == 'e');
    return left == right ? op[2] == 'e' : (left < right) == (op[1] == 'l');
}

static regex *compiled(shell *sh, const char *pattern)
{
    unsigned flags = REGEX_EXTENDED | (sh->kept.shopt[SHOPT_NOCASEMATCH] ? REGEX_IGNORE_CASE : 0) |
                     (sh_counts_bytes(sh) ? REGEX_BYTES : 0);
    if (sh->regex && flags == sh->regex_flags && same(str_text(&sh->regex_text), pattern))
        return sh->regex;
    if (sh->regex)
        regex_free(sh->regex);
    const char *error;
    sh->regex = regex_new(span_of(pattern), flags, &error);
    sh->regex_flags = flags;
    sh->regex_text.len = 0;
    str_add_text(&sh->regex_text, pattern);
    return sh->regex;
}

static int test_regex(shell *sh, const char *text, const char *pattern)
{
    regex *re = compiled(sh, pattern);
    if (!re)
        return 2;
    size_t count = regex_group_count(re) + 1;
    regex_group *groups = pool_take(&sh->scratch, count * sizeof *groups);
    bool found = regex_find(re, span_of(text), 0, groups, count);
    strings parts = { 0 };
    for (size_t i = 0; found && i < count; i++) {
        regex_group g = groups[i];
        strings_add(&sh->scratch, &parts,
                    g.start == REGEX_UNSET ? "" : pool_copy(&sh->scratch, text + g.start, g.end - g.start));
    }
    sh_set_array(sh, "BASH_REMATCH", parts.items, parts.count);
    return !found;
}

static int test_arithmetic(shell *sh, const char *left, const char *op, const char *right)
{
    int64_t a, b;
    sh->builtin = "[[";
    bool holds = sh_arithmetic(sh, left, NULL, &a) && sh_arithmetic(sh, right, NULL, &b) && sh_test_numbers(a, op, b);
    sh->builtin = NULL;
    return !holds;
}

static int test_leaf(shell *sh, const node *n, const char *negation)
{
    const char *op = n->text;
    const word *second = n->words->next;
    bool is_files = second && *op == '-' && (op[2] == 'f' || (op[2] == 't' && one_of(op[1], "no")));
    bool is_numbers = second && *op == '-' && !is_files, is_regex = op[1] == '~', is_pattern = one_of(*op, "=!");
    expansion_mode mode = is_numbers || same(op, "-v") ? AS_ARITHMETIC : AS_STRING;
    const char *left = sh_expand(sh, n->words, mode);
    const char *right = second ? sh_expand(sh, second, is_regex ? AS_REGEX : is_pattern ? AS_PATTERN : mode) : NULL;
    if (sh->option[SET_XTRACE] && right)
        sh_trace(sh, "[[ %s%s %s %s ]]", negation, *left ? left : "''", op, *right ? right : "''");
    else if (sh->option[SET_XTRACE])
        sh_trace(sh, "[[ %s%s %s ]]", negation, op, *left ? left : "''");
    if (sh->flow)
        return 1;
    if (!right)
        return !sh_test_unary(sh, op[1], left);
    if (is_regex)
        return test_regex(sh, left, right);
    if (is_pattern)
        return pattern_match(span_of(right), span_of(left), sh_text_flags(sh, left, true) | PATTERN_EXTGLOB) ==
               (*op == '!');
    if (*op != '-')
        return !(*op == '<' ? strcmp(left, right) < 0 : strcmp(left, right) > 0);
    return is_files ? !sh_test_files(left, op, right) : test_arithmetic(sh, left, op, right);
}

int sh_test_condition(shell *sh, const node *n)
{
    if (n->kind == NODE_TEST)
        return test_leaf(sh, n, "");
    sh_check_stack();
    if (n->kind == NODE_NOT)
        return !(n->first->kind == NODE_TEST ? test_leaf(sh, n->first, "! ") : sh_test_condition(sh, n->first));
    for (n = n->first;; n = n->next) {
        int status = sh_test_condition(sh, n);
        if (!n->next || (n->joiner == '|') == (status == 0))
            return status;
    }
}
