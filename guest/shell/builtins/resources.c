/* umask, ulimit and times. */
#include "shell/builtins/builtins.h"

static uint32_t bits_for(const char **at, const char *letters, const uint32_t *bits)
{
    uint32_t all = 0;
    for (; one_of(**at, letters); ++*at)
        all |= bits[strchr(letters, **at) - letters];
    return all;
}

/* Applies u+w,go-rx to the permissions that the mask allows. */
static bool apply_symbolic(shell *sh, const char *at, uint32_t *allowed)
{
    do {
        uint32_t who = bits_for(&at, "ugoa", (const uint32_t[]){ 0700, 070, 07, 0777 });
        char op = *at++;
        if (!one_of(op, "+-="))
            return !sh_error(sh, "`%c': invalid symbolic mode operator", op ? op : ' ');
        who = who ? who : 0777;
        uint32_t what = bits_for(&at, "rwx", (const uint32_t[]){ 0444, 0222, 0111 }) & who;
        if (*at && *at != ',')
            return !sh_error(sh, "`%c': invalid symbolic mode character", *at);
        *allowed = op == '+' ? *allowed | what : op == '-' ? *allowed & ~what : (*allowed & ~who) | what;
    } while (*at++);
    return true;
}

static bool set_mask(shell *sh, const char *text)
{
    uint32_t mask = 0, allowed = ~sys_umask(-1) & 0777;
    for (const char *at = text; is_decimal(*text) && *at; at++) {
        mask = mask * 8 + (uint32_t)(*at - '0');
        if (*at < '0' || *at > '7' || mask > 07777)
            return !sh_error(sh, "%s: octal number out of range", text);
    }
    if (!is_decimal(*text) && !apply_symbolic(sh, text, &allowed))
        return false;
    sys_umask((int)(is_decimal(*text) ? mask : ~allowed & 0777));
    return true;
}

int builtin_umask(shell *sh, call *c)
{
    if (c->argc && !set_mask(sh, c->argv[0]))
        return 1;
    uint32_t mask = sys_umask(-1);
    if (given(c, 'p') && !c->argc)
        put_text(&sh->out, given(c, 'S') ? "umask -S " : "umask ");
    if (!given(c, 'S') && !c->argc)
        put_format(&sh->out, "%04o\n", (unsigned)mask);
    for (int who = 0; given(c, 'S') && who < 3; who++) {
        uint32_t denied = mask >> (6 - 3 * who);
        put_format(&sh->out, "%c=%s%s%s%c", "ugo"[who], denied & 4 ? "" : "r", denied & 2 ? "" : "w",
                   denied & 1 ? "" : "x", who < 2 ? ',' : '\n');
    }
    return 0;
}

int builtin_ulimit(shell *sh, call *c)
{
    static const struct {
        char letter;
        const char *name, *value;
    } limits[] = {
        { 'c', "core file size", "0" },         { 'd', "data seg size", "unlimited" },
        { 'f', "file size", "unlimited" },      { 'm', "max memory size", "unlimited" },
        { 'n', "open files", "1024" },          { 's', "stack size", "1024" },
        { 't', "cpu time", "unlimited" },       { 'u', "max user processes", "256" },
        { 'v', "virtual memory", "unlimited" },
    };
    uint64_t asked = c->minus & ~(letter_bit('S') | letter_bit('H'));
    asked = asked ? asked : letter_bit('f');
    for (size_t i = 0; i < COUNT(limits); i++) {
        if (!given(c, 'a') && !(asked & letter_bit(limits[i].letter)))
            continue;
        if (c->argc && !same(c->argv[0], limits[i].value))
            return sh_unsupported(sh, "-%c %s is not supported: only the application sets limits", limits[i].letter,
                                  c->argv[0]);
        if (!c->argc && asked != letter_bit(limits[i].letter))
            put_format(&sh->out, "%-28s(-%c) ", limits[i].name, limits[i].letter);
        if (!c->argc)
            put_format(&sh->out, "%s\n", limits[i].value);
    }
    return 0;
}

/* The sandbox has no clock for processor time. */
int builtin_times(shell *sh, call *c)
{
    put_text(&sh->out, "0m0.000s 0m0.000s\n0m0.000s 0m0.000s\n");
    return 0;
}
