/* The variables that the shell itself keeps, and the environment. */
#include "commands/lib/program.h"
#include "kernel/host.h"
#include "shell/expand.h"
#include "shell/run.h"
#include "shell/variables.h"

enum {
    SPECIAL_RANDOM = 1,
    SPECIAL_SRANDOM,
    SPECIAL_BASHPID,
    SPECIAL_SECONDS,
    SPECIAL_EPOCHSECONDS,
    SPECIAL_LINENO,
    SPECIAL_SUBSHELL,
    SPECIAL_EPOCHREALTIME,
    SPECIAL_COMMAND,
    SPECIAL_ARGV0,
    SPECIAL_LAST_ARGUMENT,
    SPECIAL_SHELLOPTS,
    SPECIAL_BASHOPTS,
    SPECIAL_FUNCNAME,
    SPECIAL_SOURCE,
    SPECIAL_CALL_LINES,
    SPECIAL_PIPESTATUS,
    SPECIAL_DIRSTACK,
    SPECIAL_ALIASES,
    SPECIAL_CMDS,
};

static const char special_names[] =
    "RANDOM SRANDOM BASHPID SECONDS EPOCHSECONDS LINENO BASH_SUBSHELL EPOCHREALTIME BASH_COMMAND BASH_ARGV0 _ "
    "SHELLOPTS BASHOPTS FUNCNAME BASH_SOURCE BASH_LINENO PIPESTATUS DIRSTACK BASH_ALIASES BASH_CMDS ";

#define FUNCTION_PREFIX "BASH_FUNC_"

/* Park and Miller's generator, folded as bash does, so that a seeded script gives the same numbers. */
static int64_t next_random(shell *sh)
{
    uint32_t value;
    do {
        sh->seed = (uint32_t)((uint64_t)(sh->seed ? sh->seed : 123459876) * 16807 % INT32_MAX);
        value = ((sh->seed >> 16) ^ sh->seed) & INT16_MAX;
    } while (value == sh->last_random);
    return sh->last_random = value;
}

static const char *scalar_now(shell *sh, int which)
{
    pool *p = &sh->scratch;
    draft text = { .pool = p };
    switch (which) {
    case SPECIAL_RANDOM:
        return pool_number(p, next_random(sh));
    case SPECIAL_SRANDOM:
        return pool_number(p, (uint32_t)host_random());
    case SPECIAL_BASHPID:
        return pool_number(p, task_pid(task_self()));
    case SPECIAL_SECONDS:
        return pool_number(p, (host_now_ms() - sh->started_ms) / 1000);
    case SPECIAL_EPOCHSECONDS:
        return pool_number(p, host_now_ms() / 1000);
    case SPECIAL_LINENO:
        return pool_number(p, sh->line);
    case SPECIAL_SUBSHELL:
        return pool_number(p, sh->subshells);
    case SPECIAL_EPOCHREALTIME: {
        int64_t now = host_now_ms();
        return pool_format(p, "%lld.%03d000", (long long)(now / 1000), (int)(now % 1000));
    }
    case SPECIAL_COMMAND:
        if (sh->command)
            sh_print_command(&text, sh->command);
        if (sh->command && sh->command->kind >= NODE_FOR && sh->command->kind <= NODE_CASE)
            text.len = strcspn(draft_done(&text), sh->command->kind == NODE_FOR ? ";" : "\n");
        return draft_done(&text);
    case SPECIAL_ARGV0:
        return sh->name;
    case SPECIAL_LAST_ARGUMENT:
        return str_text(&sh->last_argument);
    default:
        return sh_option_names(sh, which == SPECIAL_BASHOPTS);
    }
}

static void fill_array(shell *sh, int which, array *items)
{
    char room[NUMBER_ROOM];
    if (which == SPECIAL_PIPESTATUS) {
        for (size_t i = 0; i < sh->pipe_status.len; i++)
            array_push(items, sh_number_text(room, (unsigned char)sh->pipe_status.ptr[i]));
    } else if (which == SPECIAL_DIRSTACK) {
        strings stack = sh_folder_stack(sh);
        for (size_t i = 0; i < stack.count; i++)
            array_push(items, stack.items[i]);
    } else if (which >= SPECIAL_ALIASES) {
        size_t position = 0;
        const table *t = *sh_table(sh, which == SPECIAL_ALIASES ? TABLE_ALIASES : TABLE_HASHED);
        for (const variable *v; (v = table_next(t, &position));)
            array_put(items, (array_key){ .text = v->name }, v->value);
    } else {
        for (const frame *f = sh->frame; f; f = f->caller)
            array_push(items, which == SPECIAL_FUNCNAME ? f->name
                              : which == SPECIAL_SOURCE ? f->source
                                                        : sh_number_text(room, f->call_line));
    }
}

const variable *sh_refresh(shell *sh, const variable *stale)
{
    variable *v = table_edit(sh_table(sh, TABLE_VARIABLES), (identifier){ stale->name, stale->hash }, 0, false);
    if (v->special < SPECIAL_FUNCNAME) {
        const char *value = scalar_now(sh, v->special);
        if (v->items)
            variable_clear(v);
        variable_write(v, value, strlen(value), false);
    } else {
        variable_clear(v);
        if (v->special != SPECIAL_FUNCNAME || sh->function_level)
            fill_array(sh, v->special, variable_array(v, VAR_INDEXED));
    }
    return v;
}

void sh_special_stored(shell *sh, const variable *v, const place *at, const char *value)
{
    int64_t number = 0;
    sh_parse_number(value, &number);
    if (v->special == SPECIAL_RANDOM) {
        sh->seed = (uint32_t)number;
        sh->last_random = 0;
    } else if (v->special == SPECIAL_SECONDS) {
        sh->started_ms = host_now_ms() - (int64_t)(int32_t)number * 1000;
    } else if (v->special == SPECIAL_ARGV0) {
        table_put(sh_table(sh, TABLE_PRIVATE), "name", value);
        sh->name = table_get(*sh_table(sh, TABLE_PRIVATE), "name");
    } else if (v->special >= SPECIAL_ALIASES) {
        table_put(sh_table(sh, v->special == SPECIAL_ALIASES ? TABLE_ALIASES : TABLE_HASHED), at->key.text, value);
    }
}

static variable *define(shell *sh, const char *name, const char *value, unsigned flags)
{
    variable *v = table_edit(sh_table(sh, TABLE_VARIABLES), sh_identifier(name), 0, false);
    variable_clear(v);
    if (value)
        variable_write(v, value, strlen(value), false);
    v->flags = (uint16_t)((v->flags & VAR_EXPORT) | flags);
    return v;
}

/* Takes only one definition of that very name, so that the environment cannot run code. */
static void import_function(shell *sh, const char *name, const char *body)
{
    parser p = sh_start_parser(sh, pool_format(&sh->scratch, "%s %s", name, body));
    p.extglob = true;
    p.aliases = NULL;
    const node *n = sh_parse_next(&p);
    if (!p.error && n && n->kind == NODE_FUNCTION && same(n->text, name) && sh_parse_finished(&p))
        sh_define_function(sh, n)->flags |= VAR_EXPORT;
    sh_drop_unit(sh);
}

static void import_environment(shell *sh)
{
    size_t prefix = strlen(FUNCTION_PREFIX);
    for (char *const *entry = env_all(); *entry; entry++) {
        size_t len = strcspn(*entry, "=");
        char *name = pool_copy(&sh->scratch, *entry, len);
        const char *value = *entry + len + ((*entry)[len] != 0);
        if (len > prefix + 2 && !strncmp(name, FUNCTION_PREFIX, prefix) && same(name + len - 2, "%%")) {
            name[len - 2] = 0;
            import_function(sh, name + prefix, value);
        } else {
            define(sh, name, value, VAR_EXPORT);
        }
    }
}

static void import_options(shell *sh)
{
    const char *names = env_get("SHELLOPTS");
    for (int i = 0; names && i < SET_COUNT; i++) {
        span name = sh_word_at(SET_OPTIONS, i);
        const char *wanted = pool_format(&sh->scratch, ":%.*s:", (int)name.len, name.ptr);
        sh->option[i] |= strstr(pool_format(&sh->scratch, ":%s:", names), wanted) != NULL;
    }
}

void sh_start_variables(shell *sh)
{
    static const char *const defaults[][2] = {
        { "PATH", PROGRAM_DEFAULT_PATH }, { "BASH", "/usr/bin/bash" }, { "BASH_VERSION", "5.2.15(1)-release" },
        { "HOSTNAME", "sandbox" },        { "HOSTTYPE", "wasm32" },    { "MACHTYPE", "wasm32-unknown-linux-gnu" },
        { "OSTYPE", "linux-gnu" },        { "OPTERR", "1" },           { "PS4", "+ " },
        { "SHELL", "/bin/bash" },         { "TERM", "dumb" },
    };
    static const char *const version[] = { "5", "2", "15", "1", "release", "wasm32-unknown-linux-gnu" };
    for (size_t i = 0; i < COUNT(defaults); i++)
        define(sh, defaults[i][0], defaults[i][1], 0);
    import_environment(sh);
    import_options(sh);
    define(sh, "UID", "1000", VAR_INTEGER | VAR_READONLY);
    define(sh, "EUID", "1000", VAR_INTEGER | VAR_READONLY);
    define(sh, "PPID", pool_number(&sh->scratch, task_parent_pid()), VAR_INTEGER | VAR_READONLY);
    array_push(variable_array(define(sh, "GROUPS", NULL, 0), VAR_INDEXED), "1000");
    array *parts = variable_array(define(sh, "BASH_VERSINFO", NULL, VAR_READONLY), VAR_INDEXED);
    for (size_t i = 0; i < COUNT(version); i++)
        array_push(parts, version[i]);
    int64_t depth = 0;
    sh_parse_number(env_get("SHLVL") ? env_get("SHLVL") : "", &depth);
    define(sh, "SHLVL", pool_number(&sh->scratch, (int32_t)depth + INT64_C(1)), VAR_EXPORT);
    const char *before = env_get("OLDPWD");
    define(sh, "OLDPWD", before && sh_test_unary(sh, 'd', before) ? before : NULL, VAR_EXPORT);
    char *real;
    const char *folder = env_get("PWD");
    if (!folder || *folder != '/' ||
        (!same(folder, sys_cwd()) && (sys_realpath(folder, &real) < 0 || !same(real, sys_cwd()))))
        folder = sys_cwd();
    sh_set_folder(sh, folder);
    define(sh, "PWD", folder, VAR_EXPORT);
    for (int i = SPECIAL_RANDOM; i <= SPECIAL_CMDS; i++) {
        span name = sh_word_at(special_names, i - 1);
        unsigned flags = i <= SPECIAL_SECONDS     ? VAR_INTEGER
                         : i >= SPECIAL_ALIASES   ? VAR_ASSOCIATIVE
                         : i >= SPECIAL_FUNCNAME  ? VAR_INDEXED
                         : i >= SPECIAL_SHELLOPTS ? VAR_READONLY
                                                  : 0;
        define(sh, pool_copy(&sh->scratch, name.ptr, name.len), NULL, flags)->special = (uint8_t)i;
    }
    sh_restart_variables(sh);
}

void sh_restart_variables(shell *sh)
{
    define(sh, "IFS", " \t\n", 0);
    define(sh, "OPTIND", "1", VAR_INTEGER);
    sh->started_ms = host_now_ms();
}

void sh_export_all(shell *sh)
{
    static const char *const live[] = { "SHELLOPTS", "BASHOPTS" };
    for (size_t i = 0; i < COUNT(live); i++) {
        const variable *v = table_find(*sh_table(sh, TABLE_VARIABLES), sh_identifier(live[i]));
        if (v && v->special && (v->flags & VAR_EXPORT))
            sh_refresh(sh, v);
    }
    env_clear();
    size_t position = 0;
    for (const variable *v; (v = table_next(*sh_table(sh, TABLE_VARIABLES), &position));) {
        while (v && !((v->flags & VAR_EXPORT) && (v->value || v->items)))
            v = v->outer;
        if (v && v->value && v->special != SPECIAL_LAST_ARGUMENT)
            env_set(v->name, v->value);
    }
    position = 0;
    for (const variable *v; (v = table_next(*sh_table(sh, TABLE_FUNCTIONS), &position));) {
        if (v->flags & VAR_EXPORT) {
            draft text = { .pool = &sh->scratch };
            sh_print_function(&text, "", v->body);
            const char *body = draft_done(&text) + 1;
            env_set(pool_format(&sh->scratch, FUNCTION_PREFIX "%s%%%%", v->name), body);
        }
    }
}
