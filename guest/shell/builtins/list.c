/* The list of builtins, and the parsing of their options. */
#include "commands/lib/pattern.h"
#include "shell/builtins/builtins.h"

static int builtin_true(shell *sh, call *c)
{
    return 0;
}

static int builtin_false(shell *sh, call *c)
{
    return 1;
}

static int builtin_interactive(shell *sh, call *c)
{
    return sh_unsupported(sh, "not supported: it needs a terminal, and this shell only runs scripts");
}

static int builtin_job_control(shell *sh, call *c)
{
    return sh_error(sh, "no job control");
}

static int builtin_logout(shell *sh, call *c)
{
    return sh_error(sh, "not login shell: use `exit'");
}

static builtin_function builtin_help;

#define DECLARE_OPTIONS "aAcfFgiIlnprtux", "[-aAfFgiIlnprtux] [name[=value] ...]", BUILTIN_PLUS
#define MAPFILE_OPTIONS \
    "d:n:O:s:tu:C:c:", "[-d delim] [-n count] [-O origin] [-s count] [-t] [-u fd] [-C callback] [-c quantum] [array]"

static const builtin builtins[] = {
    { ".", builtin_source, "", "filename [arguments]", BUILTIN_SPECIAL | BUILTIN_RUNS_CODE },
    { ":", builtin_true, NULL, "", BUILTIN_SPECIAL },
    { "[", builtin_bracket, NULL, "arg... ]" },
    { "alias", builtin_alias, "p", "[-p] [name[=value] ... ]" },
    { "bg", builtin_job_control, NULL, "[job_spec ...]" },
    { "bind", builtin_interactive, NULL, "(not supported)" },
    { "break", builtin_break, NULL, "[n]", BUILTIN_SPECIAL },
    { "builtin", builtin_builtin, "", "[shell-builtin [arg ...]]", BUILTIN_RUNS_CODE },
    { "caller", builtin_caller, "", "[expr]" },
    { "cd", builtin_cd, "LPe", "[-L|[-P [-e]]] [dir]" },
    { "command", builtin_command, "pvV", "[-pVv] command [arg ...]", BUILTIN_RUNS_CODE },
    { "compgen", builtin_compgen, "abcdefkvo:A:G:W:X:P:S:F:C:",
      "[-abcdefkv] [-A action] [-G globpat] [-W wordlist] [-F function] [-X filterpat] [-P prefix] [-S suffix] [word]" },
    { "complete", builtin_interactive, NULL, "(not supported)" },
    { "compopt", builtin_interactive, NULL, "(not supported)" },
    { "continue", builtin_continue, NULL, "[n]", BUILTIN_SPECIAL },
    { "declare", builtin_declare, DECLARE_OPTIONS },
    { "dirs", builtin_dirs, NULL, "[-clpv] [+N] [-N]" },
    { "disown", builtin_disown, "ahr", "[-h] [-ar] [jobspec ... | pid ...]" },
    { "echo", builtin_echo, NULL, "[-neE] [arg ...]" },
    { "enable", builtin_enable, "anps", "[-a] [-nps] [name ...]" },
    { "eval", builtin_eval, "", "[arg ...]", BUILTIN_SPECIAL | BUILTIN_RUNS_CODE },
    { "exec", builtin_exec, "cla:", "[-cl] [-a name] [command [argument ...]] [redirection ...]", BUILTIN_SPECIAL },
    { "exit", builtin_exit, NULL, "[n]", BUILTIN_SPECIAL },
    { "export", builtin_export, "aAfnp", "[-fn] [name[=value] ...] or export -p", BUILTIN_SPECIAL },
    { "false", builtin_false, NULL, "" },
    { "fc", builtin_interactive, NULL, "(not supported)" },
    { "fg", builtin_job_control, NULL, "[job_spec]" },
    { "getopts", builtin_getopts, "", "optstring name [arg ...]" },
    { "hash", builtin_hash, "dlp:rt", "[-lr] [-p pathname] [-dt] [name ...]" },
    { "help", builtin_help, "dms", "[pattern ...]" },
    { "history", builtin_interactive, NULL, "(not supported)" },
    { "jobs", builtin_jobs, "lnprs", "[-lnprs] [jobspec ...]" },
    { "kill", builtin_kill, NULL, "[-s sigspec | -n signum | -sigspec] pid | jobspec ... or kill -l [sigspec]" },
    { "let", builtin_let, NULL, "arg [arg ...]" },
    { "local", builtin_local, DECLARE_OPTIONS },
    { "logout", builtin_logout, NULL, "[n]" },
    { "mapfile", builtin_mapfile, MAPFILE_OPTIONS },
    { "popd", builtin_popd, NULL, "[-n] [+N | -N]" },
    { "printf", builtin_printf, "v:", "[-v var] format [arguments]" },
    { "pushd", builtin_pushd, NULL, "[-n] [+N | -N | dir]" },
    { "pwd", builtin_pwd, "LP", "[-LP]" },
    { "read", builtin_read, "ersa:d:i:n:N:p:t:u:",
      "[-ers] [-a array] [-d delim] [-i text] [-n nchars] [-N nchars] [-p prompt] [-t timeout] [-u fd] [name ...]" },
    { "readarray", builtin_mapfile, MAPFILE_OPTIONS },
    { "readonly", builtin_readonly, "aAfnp", "[-aAf] [name[=value] ...] or readonly -p", BUILTIN_SPECIAL },
    { "return", builtin_return, NULL, "[n]", BUILTIN_SPECIAL },
    { "set", builtin_set, NULL, "[-abefhmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]", BUILTIN_SPECIAL },
    { "shift", builtin_shift, NULL, "[n]", BUILTIN_SPECIAL },
    { "shopt", builtin_shopt, "pqsuo", "[-pqsu] [-o] [optname ...]" },
    { "source", builtin_source, "", "filename [arguments]", BUILTIN_SPECIAL | BUILTIN_RUNS_CODE },
    { "suspend", builtin_job_control, NULL, "[-f]" },
    { "test", builtin_test, NULL, "[expr]" },
    { "times", builtin_times, "", "", BUILTIN_SPECIAL },
    { "trap", builtin_trap, "lp", "[-lp] [[arg] signal_spec ...]", BUILTIN_SPECIAL },
    { "true", builtin_true, NULL, "" },
    { "type", builtin_type, "afptP", "[-afptP] name [name ...]" },
    { "typeset", builtin_declare, DECLARE_OPTIONS },
    { "ulimit", builtin_ulimit, "SHacdfmnstuv", "[-SHacdfmnstuv]" },
    { "umask", builtin_umask, "pS", "[-p] [-S] [mode]" },
    { "unalias", builtin_unalias, "a", "[-a] name [name ...]" },
    { "unset", builtin_unset, "fvn", "[-f] [-v] [-n] [name ...]", BUILTIN_SPECIAL },
    { "wait", builtin_wait, "fnp:", "[-fn] [-p var] [id ...]" },
};

static int builtin_help(shell *sh, call *c)
{
    bool found = false;
    for (size_t i = 0; i == 0 || i < c->argc; i++) {
        for (const builtin *b = builtins; b < builtins + COUNT(builtins); b++) {
            if (!c->argc || same(c->argv[i], b->name) || pattern_match(span_of(c->argv[i]), span_of(b->name), 0)) {
                put_format(&sh->out, "%s: %s %s\n", b->name, b->name, b->usage);
                found = true;
            }
        }
    }
    return found ? 0 : sh_error(sh, "no help topics match `%s'. Try `%s --help'.", c->argv[0], c->argv[0]);
}

const builtin *sh_builtin_named(const char *name)
{
    for (size_t low = 0, high = COUNT(builtins); low < high;) {
        size_t middle = (low + high) / 2;
        const char *a = name, *b = builtins[middle].name;
        while (*a && *a == *b)
            a++, b++;
        if (*a == *b)
            return &builtins[middle];
        if (*a < *b)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

const builtin *sh_enabled_builtin(shell *sh, const char *name)
{
    const table *disabled = *sh_table(sh, TABLE_DISABLED);
    return disabled && table_get(disabled, name) ? NULL : sh_builtin_named(name);
}

const builtin *sh_builtin_at(size_t position)
{
    return position < COUNT(builtins) ? &builtins[position] : NULL;
}

int sh_usage(shell *sh)
{
    const builtin *b = sh_builtin_named(sh->builtin);
    sh_say(sh, pool_format(&sh->scratch, "%s: usage: %s %s\n", b->name, b->name, b->usage));
    return 2;
}

void sh_skip_dashes(call *c)
{
    if (c->argc && same(c->argv[0], "--")) {
        c->argv++;
        c->argc--;
    }
}

/* The place of the option's value, or a free one. */
static size_t value_slot(const call *c, char letter)
{
    size_t slot = 0;
    while (c->letters[slot] && c->letters[slot] != letter)
        slot++;
    return slot;
}

const char *option_value(const call *c, char letter)
{
    return given(c, letter) ? c->values[value_slot(c, letter)] : NULL;
}

static bool parse_letters(shell *sh, const builtin *b, call *c, const char *option)
{
    for (const char *at = option + 1; *at; at++) {
        const char *known = is_letter(*at) ? strchr(b->options, *at) : NULL;
        if (!known)
            return !sh_error(sh, "%c%c: invalid option", *option, *at);
        *(*option == '-' ? &c->minus : &c->plus) |= letter_bit(*at);
        /* Of cd's and pwd's -L and -P, the last counts. */
        if (*at == 'L')
            c->minus &= ~letter_bit('P');
        if (known[1] != ':')
            continue;
        if (!at[1] && !c->argc)
            return !sh_error(sh, "-%c: option requires an argument", *at);
        size_t slot = value_slot(c, *at);
        c->letters[slot] = *at;
        c->values[slot] = at[1] ? at + 1 : *c->argv++;
        c->argc -= !at[1];
        break;
    }
    return true;
}

/* Returns 0, or the status with which the builtin ends. */
static int parse_options(shell *sh, const builtin *b, call *c)
{
    while (c->argc && (**c->argv == '-' || (**c->argv == '+' && (b->flags & BUILTIN_PLUS))) && c->argv[0][1]) {
        const char *option = *c->argv++;
        c->argc--;
        if (same(option, "--"))
            break;
        if (same(option, "--help")) {
            put_format(&sh->out, "%s: %s %s\n", b->name, b->name, b->usage);
            return 2;
        }
        if (!parse_letters(sh, b, c, option))
            return sh_usage(sh);
    }
    return 0;
}

/* To a few builtins, --help is a word like any other. */
static bool asks_for_help(const builtin *b, const call *c)
{
    return c->argc && same(c->argv[0], "--help") &&
           !pattern_match(span_of("@(:|\\[|echo|false|test|true)"), span_of(b->name), PATTERN_EXTGLOB);
}

int sh_run_builtin(shell *sh, const builtin *b, char **argv, size_t argc)
{
    call c = { argv + 1, argc - 1 };
    const char *outer = sh->builtin;
    sh->builtin = b->name;
    int status = b->options || asks_for_help(b, &c) ? parse_options(sh, b, &c) : 0;
    if (b->flags & BUILTIN_RUNS_CODE)
        sh->builtin = NULL;
    status = status ? status : b->run(sh, &c);
    int error = writer_flush(&sh->out);
    if (error) {
        sh->out.error = 0;
        status = sh_error(sh, "write error: %s", sys_strerror(error));
    }
    sh->builtin = outer;
    return status;
}
