/* What a command's name stands for: type, command, hash, enable, alias and unalias. */
#include "commands/lib/program.h"
#include "shell/builtins/builtins.h"
#include "shell/quote.h"

typedef struct {
    enum { SHOW_SENTENCE, SHOW_KIND, SHOW_PATH, SHOW_REUSABLE } style;
    bool all, skips_functions, files_only;
    const char *search;
} inquiry;

static void show_alias(shell *sh, const char *name, const char *value)
{
    put_format(&sh->out, "alias %s%s=%s\n", *name == '-' ? "-- " : "", name,
               sh_quoted(&sh->scratch, value, QUOTE_SINGLE));
}

static void show_meaning(shell *sh, const inquiry *q, const char *name, const char *kind, const char *sentence)
{
    if (q->style == SHOW_SENTENCE)
        put_format(&sh->out, "%s is %s\n", name, sentence);
    else if (q->style != SHOW_PATH)
        put_format(&sh->out, "%s\n", q->style == SHOW_KIND ? kind : name);
}

static bool describe_own(shell *sh, const inquiry *q, const char *name)
{
    const char *alias = sh->kept.shopt[SHOPT_EXPAND_ALIASES] ? table_get(*sh_table(sh, TABLE_ALIASES), name) : NULL;
    if (alias && q->style == SHOW_REUSABLE)
        show_alias(sh, name, alias);
    else if (alias)
        show_meaning(sh, q, name, "alias", pool_format(&sh->scratch, "aliased to `%s'", alias));
    bool found = alias != NULL;
    if ((q->all || !found) && sh_word_index(SHELL_KEYWORDS, name) >= 0) {
        show_meaning(sh, q, name, "keyword", "a shell keyword");
        found = true;
    }
    if ((q->all || !found) && !q->skips_functions && sh_function(sh, name)) {
        show_meaning(sh, q, name, "function", "a function");
        if (q->style == SHOW_SENTENCE)
            sh_show_function(sh, sh_function(sh, name));
        found = true;
    }
    const builtin *b = q->all || !found ? sh_enabled_builtin(sh, name) : NULL;
    if (b)
        show_meaning(sh, q, name, "builtin",
                     sh->option[SET_POSIX] && (b->flags & BUILTIN_SPECIAL) ? "a special shell builtin"
                                                                           : "a shell builtin");
    return found || b;
}

static bool show_file(shell *sh, const inquiry *q, const char *name, const char *path, bool is_hashed)
{
    if (q->style == SHOW_SENTENCE)
        put_format(&sh->out, is_hashed ? "%s is hashed (%s)\n" : "%s is %s\n", name, path);
    else
        put_format(&sh->out, "%s\n", q->style == SHOW_KIND ? "file" : path);
    return true;
}

static bool describe(shell *sh, const inquiry *q, const char *name)
{
    bool found = !q->files_only && describe_own(sh, q, name);
    if (found && !q->all)
        return true;
    if (strchr(name, '/')) {
        char *path = program_locate(name);
        task_free(path);
        return path ? show_file(sh, q, name, name, false) : found;
    }
    if (!q->all) {
        const char *path = sh_find_program(sh, name, q->search, false);
        return path && show_file(sh, q, name, path, table_get(*sh_hashed(sh), name) != NULL);
    }
    const char *search = sh_get(sh, "PATH");
    for (char *path; (path = program_search(name, &search, false)); task_free(path))
        found = show_file(sh, q, name, path, false);
    return found;
}

static size_t describe_all(shell *sh, const inquiry *q, const call *c)
{
    size_t found = 0;
    for (char **name = c->argv; *name; name++) {
        if (describe(sh, q, *name))
            found++;
        else if (q->style == SHOW_SENTENCE)
            sh_error(sh, "%s: not found", *name);
    }
    return found;
}

int builtin_type(shell *sh, call *c)
{
    inquiry q = { given(c, 't')                    ? SHOW_KIND
                  : given(c, 'p') || given(c, 'P') ? SHOW_PATH
                                                   : SHOW_SENTENCE,
                  given(c, 'a'), given(c, 'f'), given(c, 'P'), NULL };
    return describe_all(sh, &q, c) < c->argc;
}

int builtin_command(shell *sh, call *c)
{
    inquiry q = { given(c, 'V') ? SHOW_SENTENCE : SHOW_REUSABLE,
                  .search = given(c, 'p') ? PROGRAM_DEFAULT_PATH : NULL };
    if (!c->argc)
        return 0;
    sh_check_stack();
    if (!given(c, 'v') && !given(c, 'V'))
        return sh_run_plain(sh, c->argv, c->argc, q.search);
    sh->builtin = "command";
    return describe_all(sh, &q, c) == 0;
}

static int list_hashed(shell *sh, const call *c, const table *hashed)
{
    strings names = table_names(hashed, &sh->scratch);
    if (!given(c, 'l'))
        put_text(&sh->out, names.count ? "hits\tcommand\n" : "hash: hash table empty\n");
    for (size_t i = 0; i < names.count; i++) {
        const variable *v = table_find(hashed, sh_identifier(names.items[i]));
        if (given(c, 'l'))
            put_format(&sh->out, "builtin hash -p %s %s\n", v->value, v->name);
        else
            put_format(&sh->out, "%4d\t%s\n", v->tally, v->value);
    }
    return 0;
}

static bool hash_one(shell *sh, const call *c, table **hashed, const char *name)
{
    const char *path = table_get(*hashed, name);
    if (given(c, 't')) {
        if (path)
            put_format(&sh->out, "%s%s%s\n", c->argc > 1 ? name : "", c->argc > 1 ? "\t" : "", path);
        return path;
    }
    if (strchr(name, '/') || (!c->minus && (sh_function(sh, name) || sh_enabled_builtin(sh, name))))
        return true;
    table_put(hashed, name, option_value(c, 'p'));
    if (given(c, 'p') || given(c, 'd'))
        return path || given(c, 'p');
    table_put(hashed, name, path = sh_find_program(sh, name, NULL, false));
    return path;
}

int builtin_hash(shell *sh, call *c)
{
    table **hashed = sh_hashed(sh);
    if (given(c, 'r')) {
        table_release(*hashed);
        *hashed = NULL;
    } else if (!c->argc) {
        return given(c, 't') ? sh_error(sh, "-t: option requires an argument") : list_hashed(sh, c, *hashed);
    }
    int status = 0;
    for (char **name = c->argv; *name; name++)
        if (!hash_one(sh, c, hashed, *name))
            status = sh_error(sh, "%s: not found", *name);
    return status;
}

int builtin_enable(shell *sh, call *c)
{
    const builtin *b;
    for (size_t i = 0; !c->argc && (b = sh_builtin_at(i)); i++) {
        bool is_on = sh_enabled_builtin(sh, b->name) != NULL;
        if ((given(c, 'a') || is_on != given(c, 'n')) && (!given(c, 's') || (b->flags & BUILTIN_SPECIAL)))
            put_format(&sh->out, "enable %s%s\n", is_on ? "" : "-n ", b->name);
    }
    int status = 0;
    for (char **name = c->argv; *name; name++) {
        if (sh_builtin_named(*name))
            table_put(sh_table(sh, TABLE_DISABLED), *name, given(c, 'n') ? "" : NULL);
        else
            status = sh_error(sh, "%s: not a shell builtin", *name);
    }
    return status;
}

int builtin_alias(shell *sh, call *c)
{
    table **aliases = sh_table(sh, TABLE_ALIASES);
    strings names = table_names(!c->argc || given(c, 'p') ? *aliases : NULL, &sh->scratch);
    for (size_t i = 0; i < names.count; i++)
        show_alias(sh, names.items[i], table_get(*aliases, names.items[i]));
    int status = 0;
    for (char **each = c->argv; *each; each++) {
        const char *equals = **each ? strchr(*each + 1, '=') : NULL;
        const char *name = equals ? pool_copy(&sh->scratch, *each, (size_t)(equals - *each)) : *each;
        if (equals && strpbrk(name, " \t\n/$`'\"\\|&;()<>"))
            status = sh_error(sh, "`%s': invalid alias name", name);
        else if (equals)
            table_put(aliases, name, equals + 1);
        else if (table_get(*aliases, name))
            show_alias(sh, name, table_get(*aliases, name));
        else
            status = sh_error(sh, "%s: not found", name);
    }
    return status;
}

int builtin_unalias(shell *sh, call *c)
{
    table **aliases = sh_table(sh, TABLE_ALIASES);
    if (given(c, 'a')) {
        table_release(*aliases);
        *aliases = NULL;
        return 0;
    }
    int status = c->argc ? 0 : sh_usage(sh);
    for (char **name = c->argv; *name; name++) {
        if (!table_get(*aliases, *name))
            status = sh_error(sh, "%s: not found", *name);
        table_put(aliases, *name, NULL);
    }
    return status;
}
