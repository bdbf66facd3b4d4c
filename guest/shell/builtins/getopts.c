#include "shell/builtins/builtins.h"

/* `value` is NULL to unset $OPTARG. Setting $OPTIND resets the place inside a word, so that is set after it. */
static bool give_option(shell *sh, const char *name, char letter, const char *value, int64_t index, int offset)
{
    place optarg = place_of(sh_identifier("OPTARG"));
    place optind = place_of(sh_identifier("OPTIND"));
    if (sh_set_number(sh, "OPTIND", index))
        table_edit(sh_table(sh, TABLE_VARIABLES), optind.name, optind.level, false)->tally = offset;
    if (value)
        sh_set(sh, "OPTARG", value);
    else
        sh_unset(sh, &optarg);
    return sh_set(sh, name, (char[]){ letter, 0 });
}

static void complain(shell *sh, const char *problem, char letter)
{
    const char *speaks = sh_get(sh, "OPTERR");
    if (!speaks || !same(speaks, "0"))
        sh_say(sh, pool_format(&sh->scratch, "%s: %s -- %c\n", sh->name, problem, letter));
}

int builtin_getopts(shell *sh, call *c)
{
    if (c->argc < 2)
        return sh_usage(sh);
    const char *letters = c->argv[0], *name = c->argv[1], *position = sh_get(sh, "OPTIND");
    strings words = c->argc > 2 ? (strings){ c->argv + 2, c->argc - 2, 0 } : sh->arguments;
    int64_t index = 1, count = (int64_t)words.count;
    if (!position || !sh_parse_number(position, &index) || index < 1)
        index = 1;
    const char *arg = index <= count ? words.items[index - 1] : "";
    if (arg[0] != '-' || !arg[1] || same(arg, "--")) {
        give_option(sh, name, '?', NULL, index > count ? count + 1 : index + same(arg, "--"), 0);
        return 1;
    }
    int offset = position ? sh_find(sh, "OPTIND")->tally : 0;
    offset = offset && (size_t)offset < strlen(arg) ? offset : 1;
    char letter = arg[offset++], own_text[] = { letter, 0 };
    const char *known = letter == ':' ? NULL : strchr(letters, letter), *value = NULL;
    bool is_silent = *letters == ':', takes_value = known && known[1] == ':';
    if (takes_value)
        value = arg[offset] ? arg + offset : index < count ? words.items[index++] : NULL;
    if (takes_value || !arg[offset]) {
        index++;
        offset = 0;
    }
    if (!known || (takes_value && !value)) {
        if (!is_silent)
            complain(sh, known ? "option requires an argument" : "illegal option", letter);
        value = is_silent ? own_text : NULL;
        letter = known && is_silent ? ':' : '?';
    }
    return !give_option(sh, name, letter, value, index, offset);
}
