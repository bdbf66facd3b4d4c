/* Making, copying and ending a shell's state, and its messages. */
#include "commands/lib/utf8.h"
#include "kernel/host.h"
#include "shell/run.h"
#include "shell/variables.h"

#include <stddef.h>

void sh_too_deep(void)
{
    task_fail_run("The script was stopped at the limit of the shell's stack: functions, commands or expansions nest "
                  "too deeply. End the recursion, or use a loop.");
}

static shell *start_shell(shell *sh)
{
    sh->out.fd = 1;
    task_on_end(sh_release, sh);
    sh->seed = (uint32_t)host_random();
    return sh;
}

shell *sh_new(const lasting_state *from)
{
    shell *sh = task_zalloc(sizeof *sh);
    if (from)
        sh->kept = *from;
    sh_default_options(sh, !from);
    sh->name = "bash";
    sh->ifs = sh_identifier("IFS");
    sh->pid = task_pid(task_self());
    return start_shell(sh);
}

shell *sh_copy(const shell *parent)
{
    shell *sh = memcpy(task_zalloc(sizeof *sh), parent, offsetof(shell, scratch));
    sh->name = pool_text(&sh->scratch, parent->name);
    sh_set_arguments(sh, parent->arguments.items, parent->arguments.count);
    for (frame **link = &sh->frame; *link; link = &(*link)->caller) {
        frame *copy = memcpy(pool_take(&sh->scratch, sizeof *copy), *link, sizeof *copy);
        copy->name = pool_text(&sh->scratch, copy->name);
        copy->source = pool_text(&sh->scratch, copy->source);
        copy->options_before = NULL;
        *link = copy;
    }
    str_add(&sh->pipe_status, parent->pipe_status.ptr, parent->pipe_status.len);
    str_add(&sh->last_argument, parent->last_argument.ptr, parent->last_argument.len);
    sh_hold_unit(sh, sh_unit(parent));
    for (int i = 0; i < TABLE_COUNT; i++)
        table_share(sh->kept.tables[i]);
    if (sh->command_unit)
        sh->command_unit->users++;
    return start_shell(sh);
}

void sh_release(void *state)
{
    shell *sh = state;
    for (int i = 0; i < TABLE_COUNT; i++) {
        table_release(sh->kept.tables[i]);
        sh->kept.tables[i] = NULL;
    }
    table_release(sh->variables_before);
    sh->variables_before = NULL;
    while (sh->units.len)
        sh_drop_unit(sh);
    sh_unit_release(sh->command_unit);
    sh->command_unit = NULL;
}

unit *sh_unit(const shell *sh)
{
    unit *u = NULL;
    if (sh->units.len)
        memcpy(&u, sh->units.ptr + sh->units.len - sizeof(unit *), sizeof(unit *));
    return u;
}

void sh_hold_unit(shell *sh, unit *u)
{
    str_add(&sh->units, &u, sizeof(unit *));
    u->users++;
}

void sh_drop_unit(shell *sh)
{
    sh_unit_release(sh_unit(sh));
    sh->units.len -= sizeof(unit *);
}

unit *sh_new_unit(shell *sh, const char *source)
{
    if (!source)
        source = sh->units.len ? sh_unit(sh)->source : sh->name;
    unit *u = keep_alloc(sizeof *u);
    u->pool.kept = true;
    sh_hold_unit(sh, u);
    u->source = pool_text(&u->pool, source);
    return u;
}

void sh_set_arguments(shell *sh, char *const *items, size_t count)
{
    size_t size = (count + 1) * sizeof(char *);
    for (size_t i = 0; i < count; i++)
        size += strlen(items[i]) + 1;
    char **copy = task_alloc(size), *text = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t len = strlen(items[i]) + 1;
        copy[i] = memcpy(text, items[i], len);
        text += len;
    }
    copy[count] = NULL;
    task_free(sh->owned_arguments);
    sh->owned_arguments = copy;
    sh->arguments = (strings){ copy, count, 0 };
}

void sh_say(shell *sh, const char *text)
{
    writer_flush(&sh->out);
    sys_write(2, text, strlen(text));
}

static const char *report(shell *sh, const char *format, va_list args)
{
    const char *message = pool_vformat(&sh->scratch, format, args);
    if (sh->builtin)
        message = pool_format(&sh->scratch, "%s: %s", sh->builtin, message);
    const char *source = sh->units.len ? sh_unit(sh)->source : sh->name;
    if (sh->is_program)
        sh_say(sh, pool_format(&sh->scratch, "%s\n", message));
    else if (!sh->flow)
        sh_say(sh, pool_format(&sh->scratch, "%s: line %d: %s\n", source, sh->line, message));
    return message;
}

int sh_error(shell *sh, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report(sh, format, args);
    va_end(args);
    return 1;
}

void sh_discard(shell *sh)
{
    sh->status = 1;
    sh->flow = FLOW_DISCARD;
}

void sh_abandon(shell *sh, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report(sh, format, args);
    va_end(args);
    if ((sh->option[SET_ERREXIT] || sh->option[SET_POSIX]) && !sh->variables_before)
        sh_exit(sh, 1);
    sh_discard(sh);
}

void sh_fatal(shell *sh, const char *format, ...)
{
    sh->builtin = NULL;
    va_list args;
    va_start(args, format);
    report(sh, format, args);
    va_end(args);
    if (!sh->variables_before)
        sh_exit(sh, sh->started_with == 'c' && !sh->is_subshell && !sh->option[SET_ERREXIT] ? 127 : 1);
    sh_discard(sh);
}

int sh_special_failure(shell *sh, int status)
{
    if (status && sh->option[SET_POSIX] && !sh->tolerant)
        sh_exit(sh, status);
    return status;
}

int sh_unsupported(shell *sh, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    host_note("%s", report(sh, format, args));
    va_end(args);
    return 2;
}

bool sh_counts_bytes(shell *sh)
{
    static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *locale = sh_get(sh, names[i]);
        if (locale && *locale)
            return same(locale, "C") || same(locale, "POSIX");
    }
    return false;
}

size_t sh_char_length(shell *sh, span text)
{
    uint32_t c;
    return (unsigned char)*text.ptr < 0x80 || sh_counts_bytes(sh) ? 1 : utf8_decode(text.ptr, text.len, &c);
}
