/* The options of set and shopt. */
#include "shell/builtins/builtins.h"
#include "shell/quote.h"

void sh_default_options(shell *sh, bool shopts_too)
{
    static const char *const usual[] = { "checkwinsize",       "cmdhist",       "complete_fullquote",
                                         "extquote",           "force_fignore", "globasciiranges",
                                         "globskipdots",       "hostcomplete",  "interactive_comments",
                                         "patsub_replacement", "progcomp",      "promptvars",
                                         "sourcepath" };
    sh->option[SET_BRACEEXPAND] = sh->option[SET_HASHALL] = sh->option[SET_INTERACTIVE_COMMENTS] = true;
    for (size_t i = 0; shopts_too && i < COUNT(usual); i++)
        sh->kept.shopt[sh_word_index(SHOPT_OPTIONS, usual[i])] = true;
}

bool sh_set_option(shell *sh, int index, bool on)
{
    if (index == SET_KEYWORD && on)
        return !sh_unsupported(sh, "-k is not supported; put assignments before the command");
    if (on && (index == SET_EMACS || index == SET_VI))
        sh->option[SET_EMACS] = sh->option[SET_VI] = false;
    if (index == SET_POSIX)
        sh->kept.shopt[SHOPT_EXPAND_ALIASES] = on;
    sh->option[index] = on;
    return true;
}

bool sh_set_shopt(shell *sh, const char *name, bool on)
{
    int index = sh_word_index(SHOPT_OPTIONS, name);
    if (index < 0)
        return !sh_error(sh, "%s: invalid shell option name", name);
    if (on && index >= SHOPT_COMPAT31 && index <= SHOPT_COMPAT44)
        return !sh_unsupported(sh, "%s is not supported; this shell follows bash 5.2", name);
    sh->kept.shopt[index] = on;
    if (index == SHOPT_EXTDEBUG)
        sh->option[SET_ERRTRACE] = sh->option[SET_FUNCTRACE] = on;
    return true;
}

static void show_option(shell *sh, int index, bool is_shopt, bool as_command)
{
    span name = sh_word_at(is_shopt ? SHOPT_OPTIONS : SET_OPTIONS, index);
    bool on = is_shopt ? sh->kept.shopt[index] : sh->option[index];
    if (!as_command)
        put_format(&sh->out, "%-15.*s\t%s\n", (int)name.len, name.ptr, on ? "on" : "off");
    else
        put_format(&sh->out, "%s %.*s\n",
                   is_shopt ? on ? "shopt -s" : "shopt -u"
                   : on     ? "set -o"
                            : "set +o",
                   (int)name.len, name.ptr);
}

int sh_apply_options(shell *sh, char *const *words, bool *ended)
{
    int used = 0;
    *ended = false;
    while (words[used] && one_of(*words[used], "-+")) {
        const char *option = words[used++];
        bool on = *option == '-';
        *ended = same(option, "--");
        if (same(option, "-"))
            sh->option[SET_XTRACE] = sh->option[SET_VERBOSE] = false;
        if (*ended || same(option, "-"))
            break;
        for (const char *at = option + 1; *at; at++) {
            const char *letter = *at == ' ' ? NULL : strchr(SET_LETTERS, *at), *name = words[used];
            if (*at == 'o' && (!name || !*name || one_of(*name, "-+"))) {
                for (int i = 0; i < SET_COUNT; i++)
                    show_option(sh, i, false, !on);
                continue;
            }
            if (*at != 'o' && !letter)
                return -sh_error(sh, "%c%c: invalid option", *option, *at);
            int index =
                letter ? (int)(strlen(SET_LETTERS) - strlen(letter)) : sh_word_index(SET_OPTIONS, words[used++]);
            if (index < 0)
                return -sh_error(sh, "%s: invalid option name", name);
            if (!sh_set_option(sh, index, on))
                return -1;
        }
    }
    return used;
}

char *sh_option_letters(shell *sh)
{
    draft letters = { .pool = &sh->scratch };
    for (const char *at = "abefhikmnptuvxBCEHPT"; *at; at++)
        if (*at == 'i' ? sh->is_interactive : sh->option[strcspn(SET_LETTERS, (char[]){ *at, 0 })])
            draft_char(&letters, *at);
    draft_char(&letters, sh->started_with);
    return draft_done(&letters);
}

char *sh_option_names(shell *sh, bool shopts)
{
    draft names = { .pool = &sh->scratch };
    for (int i = 0; i < (shopts ? SHOPT_COUNT : SET_COUNT); i++) {
        span name = sh_word_at(shopts ? SHOPT_OPTIONS : SET_OPTIONS, i);
        if (shopts ? sh->kept.shopt[i] : sh->option[i])
            draft_format(&names, "%s%.*s", names.len ? ":" : "", (int)name.len, name.ptr);
    }
    return draft_done(&names);
}

int builtin_set(shell *sh, call *c)
{
    if (!c->argc)
        return sh_list_variables(sh);
    bool ended;
    int used = sh_apply_options(sh, c->argv, &ended);
    if (used < 0)
        return sh_special_failure(sh, 2);
    if (ended || (size_t)used < c->argc) {
        sh_set_arguments(sh, c->argv + used, c->argc - (size_t)used);
        sh->arguments_were_set = true;
    }
    return 0;
}

int builtin_shopt(shell *sh, call *c)
{
    bool is_shopt = !given(c, 'o'), sets = given(c, 's'), changes = sets || given(c, 'u');
    const bool *values = is_shopt ? sh->kept.shopt : sh->option;
    if (sets && given(c, 'u'))
        return sh_error(sh, "cannot set and unset shell options simultaneously");
    for (int i = 0; !c->argc && !given(c, 'q') && i < (is_shopt ? SHOPT_COUNT : SET_COUNT); i++)
        if (!changes || values[i] == sets)
            show_option(sh, i, is_shopt, given(c, 'p'));
    int status = 0;
    for (char **name = c->argv; *name; name++) {
        int index = sh_word_index(is_shopt ? SHOPT_OPTIONS : SET_OPTIONS, *name);
        if (index < 0) {
            status = sh_error(sh, "%s: invalid %soption name", *name, is_shopt ? "shell " : "");
        } else if (changes) {
            status |= !(is_shopt ? sh_set_shopt(sh, *name, sets) : sh_set_option(sh, index, sets));
        } else {
            status |= !values[index];
            if (!given(c, 'q'))
                show_option(sh, index, is_shopt, given(c, 'p'));
        }
    }
    return status;
}
