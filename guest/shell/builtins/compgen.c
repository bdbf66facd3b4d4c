/* compgen, which scripts use to list variables, functions and commands, and to test globs. */
#include "commands/lib/command.h"
#include "commands/lib/pattern.h"
#include "shell/builtins/builtins.h"
#include "shell/expand.h"

#define ACTIONS \
    "alias builtin command directory export file keyword variable function arrayvar setopt shopt enabled helptopic "
#define ACTION_LETTERS "abcdefkv"

enum {
    ALIAS,
    BUILTIN,
    COMMAND,
    DIRECTORY,
    EXPORT,
    FILES,
    KEYWORD,
    VARIABLE,
    FUNCTION,
    ARRAY,
    SETOPT,
    SHOPT,
    ENABLED,
    HELP
};

typedef struct {
    shell *sh;
    const char *prefix;
    strings found;
} completion;

static void offer(completion *g, const char *text)
{
    if (!strncmp(text, g->prefix, strlen(g->prefix)))
        strings_add(&g->sh->scratch, &g->found, text);
}

static void offer_words(completion *g, const char *set)
{
    span each;
    for (int i = 0; (each = sh_word_at(set, i)).len; i++)
        offer(g, pool_copy(&g->sh->scratch, each.ptr, each.len));
}

static void offer_names(completion *g, int which, unsigned attributes)
{
    strings names = table_names(*sh_table(g->sh, which), &g->sh->scratch);
    for (size_t i = 0; i < names.count; i++) {
        const variable *v = which == TABLE_VARIABLES ? sh_find(g->sh, names.items[i]) : NULL;
        if (!v || ((v->value || v->items) && (!attributes || (v->flags & attributes))))
            offer(g, names.items[i]);
    }
}

static void offer_files(completion *g, bool folders_only)
{
    const char *slash = strrchr(g->prefix, '/');
    const char *folder = pool_copy(&g->sh->scratch, g->prefix, slash ? (size_t)(slash + 1 - g->prefix) : 0);
    folder_entry *entries = NULL;
    ssize_t count = sys_list(*folder ? folder : ".", &entries);
    for (ssize_t i = 0; i < count; i++) {
        const char *path = pool_format(&g->sh->scratch, "%s%s", folder, entries[i].name);
        if (!folders_only || sh_test_unary(g->sh, 'd', path))
            offer(g, path);
    }
    task_free(entries);
}

static void offer_action(completion *g, int action)
{
    bool is_command = action == COMMAND;
    if (action == ALIAS || is_command)
        offer_names(g, TABLE_ALIASES, 0);
    if (action == KEYWORD || is_command)
        offer_words(g, SHELL_KEYWORDS);
    if (action == FUNCTION || is_command)
        offer_names(g, TABLE_FUNCTIONS, 0);
    for (size_t i = 0; (action == BUILTIN || action >= ENABLED || is_command) && sh_builtin_at(i); i++)
        if (action != ENABLED || sh_enabled_builtin(g->sh, sh_builtin_at(i)->name))
            offer(g, sh_builtin_at(i)->name);
    for (size_t i = 0; is_command && command_at(i); i++)
        offer(g, command_at(i)->name);
    if (action == DIRECTORY || action == FILES)
        offer_files(g, action == DIRECTORY);
    if (action == VARIABLE || action == EXPORT || action == ARRAY)
        offer_names(g, TABLE_VARIABLES, action == EXPORT ? VAR_EXPORT : action == ARRAY ? VAR_ARRAY : 0);
    if (action == SETOPT || action == SHOPT)
        offer_words(g, action == SETOPT ? SET_OPTIONS : SHOPT_OPTIONS);
}

/* The list is split at $IFS, and then each word is expanded. */
static void offer_list(completion *g, const char *list)
{
    shell *sh = g->sh;
    const char *separators = pool_text(&sh->scratch, sh_separators(sh));
    for (const char *at = list, *end; *at && !sh->flow; at = end + (*end != 0)) {
        for (end = at; *end && !one_of(*end, separators);)
            end = sh_skip_quoted(end);
        strings fields = { 0 }, words = sh_expand_braces(sh, pool_copy(&sh->scratch, at, (size_t)(end - at)));
        bool noglob = sh->option[SET_NOGLOB];
        sh->option[SET_NOGLOB] = true;
        for (size_t i = 0; i < words.count; i++)
            sh_expand_text_fields(sh, words.items[i], QUOTING_OPERAND, &fields);
        sh->option[SET_NOGLOB] = noglob;
        for (size_t i = 0; i < fields.count; i++)
            offer(g, fields.items[i]);
    }
}

static bool is_filtered(shell *sh, const char *filter, const char *text)
{
    bool keeps = filter && *filter == '!' && filter[1] != '(';
    return filter && pattern_match(span_of(filter + keeps), span_of(text), sh_pattern_flags(sh, true)) != keeps;
}

int builtin_compgen(shell *sh, call *c)
{
    completion g = { sh, c->argc ? c->argv[0] : "" };
    if (given(c, 'F') || given(c, 'C') || given(c, 'o'))
        return sh_unsupported(sh, "-F, -C and -o are not supported: this shell completes nothing");
    int action = given(c, 'A') ? sh_word_index(ACTIONS, option_value(c, 'A')) : -1;
    if (given(c, 'A') && action < 0)
        return sh_unsupported(sh, "-A %s is not supported; the actions are: " ACTIONS, option_value(c, 'A'));
    for (int i = 0; i <= HELP; i++)
        if (i == action || (i <= VARIABLE && given(c, ACTION_LETTERS[i])))
            offer_action(&g, i);
    if (given(c, 'G'))
        sh_glob(sh, option_value(c, 'G'), &g.found);
    if (given(c, 'W'))
        offer_list(&g, option_value(c, 'W'));
    bool any = !c->minus;
    for (size_t i = 0; i < g.found.count && !sh->flow; i++) {
        if (!is_filtered(sh, option_value(c, 'X'), g.found.items[i])) {
            put_format(&sh->out, "%s%s%s\n", given(c, 'P') ? option_value(c, 'P') : "", g.found.items[i],
                       given(c, 'S') ? option_value(c, 'S') : "");
            any = true;
        }
    }
    return !any;
}
