/* env and printenv. */
#include "commands/lib/command.h"
#include "commands/lib/program.h"

enum { IGNORE, NUL, UNSET, CHDIR, SPLIT };

static const cmd_option env_options[] = {
    [IGNORE] = { 'i', "ignore-environment", OPT_FLAG, "start with an empty environment" },
    [NUL] = { '0', "null", OPT_FLAG, "end each variable with NUL" },
    [UNSET] = { 'u', "unset", OPT_TEXT, "remove this variable" },
    [CHDIR] = { 'C', "chdir", OPT_TEXT, "run the command in this folder" },
    [SPLIT] = { 'S', "split-string", OPT_TEXT, "split this into arguments, as on a #! line" },
};

static void print_all(cmd *c, char end)
{
    for (char *const *entry = env_all(); *entry; entry++) {
        put_text(&c->out, *entry);
        put_char(&c->out, end);
    }
}

static void add_word(str *words, const char *word)
{
    str_add(words, &word, sizeof word);
}

/* Reads one word of -S, and returns the place after it. */
static const char *split_word(cmd *c, const char *at, str *word)
{
    char quote = 0;
    for (const char *close; *at && (quote || !strchr(" \t\n", *at)); at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = quote ? 0 : *at;
        } else if (quote != '\'' && *at == '$' && at[1] == '{' && (close = strchr(at, '}'))) {
            const char *value = env_get(task_memdup(at + 2, (size_t)(close - at - 2)));
            str_add_text(word, value ? value : "");
            at = close;
        } else if (quote != '\'' && *at == '\\') {
            if (!*++at || !strchr("\\\"'$#nt", *at))
                cmd_unsupported(c, "the escape \\%.1s in -S is not supported; use quotes", at);
            str_add_char(word, *at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
        } else {
            str_add_char(word, *at);
        }
    }
    if (quote)
        cmd_fail(c, "no terminating quote in -S string");
    return at;
}

/* Runs env again, with the words of -S before the operands. */
static _Noreturn void run_split(cmd *c, const char *at)
{
    str words = { 0 };
    add_word(&words, "env");
    while (*(at += strspn(at, " \t\n")) && *at != '#') {
        str word = { 0 };
        at = split_word(c, at, &word);
        add_word(&words, str_text(&word));
    }
    for (int i = 0; i <= c->argc; i++)
        add_word(&words, c->argv[i]);
    program_exec("/usr/bin/env", (char **)(void *)words.ptr);
}

static int env_run(cmd *c)
{
    char **word = c->argv;
    bool has_dash = *word && strcmp(*word, "-") == 0;
    if (has_dash || opt_flag(c, IGNORE))
        env_clear();
    for (int i = 0; i < c->given_count; i++)
        if (c->given[i].index == UNSET)
            env_unset(c->given[i].value);
    const char *folder = opt_text(c, CHDIR, NULL);
    int error = folder ? sys_chdir(folder) : 0;
    if (error)
        cmd_fail(c, "cannot change directory to '%s': %s", folder, sys_strerror(error));
    if (opt_flag(c, SPLIT))
        run_split(c, opt_text(c, SPLIT, ""));
    char *equals;
    for (word += has_dash; *word && (equals = strchr(*word, '=')); word++)
        env_set(task_memdup(*word, (size_t)(equals - *word)), equals + 1);
    if (*word)
        program_exec(NULL, word);
    if (folder)
        cmd_usage(c, "must specify command with --chdir (-C)");
    print_all(c, opt_flag(c, NUL) ? 0 : '\n');
    return 0;
}

const command cmd_env = { "env",
                          "[OPTION]... [NAME=VALUE]... [COMMAND [ARG]...]",
                          "Run a command in a changed environment, or print that.",
                          env_options,
                          COUNT(env_options),
                          env_run,
                          CMD_OPTIONS_FIRST,
                          125 };

static const cmd_option printenv_options[] = { { '0', "null", OPT_FLAG, "end each value with NUL" } };

static int printenv_run(cmd *c)
{
    char end = opt_flag(c, 0) ? 0 : '\n';
    int status = 0;
    if (!c->argc)
        print_all(c, end);
    for (int i = 0; i < c->argc; i++) {
        const char *value = env_get(c->argv[i]);
        if (value) {
            put_text(&c->out, value);
            put_char(&c->out, end);
        }
        status |= !value;
    }
    return status;
}

const command cmd_printenv = { "printenv",
                               "[OPTION]... [NAME]...",
                               "Print environment variables.",
                               printenv_options,
                               COUNT(printenv_options),
                               printenv_run,
                               CMD_OPTIONS_FIRST,
                               2 };
