/* Starting a shell: the one of a run, and the commands bash and sh. */
#include "commands/lib/command.h"
#include "commands/lib/program.h"
#include "kernel/host.h"
#include "kernel/language.h"
#include "shell/run.h"
#include "shell/variables.h"

/* What the last run left. Only a run's own shell touches it, and runs do not overlap. */
static struct {
    lasting_state state;
    bool exists;
    int status;
    uint32_t umask;
} session;

/* However the run ends, even in the middle of a function. */
static void keep_session(void *arg)
{
    shell *sh = arg;
    while (sh->level)
        sh_close_scope(sh, 0);
    session.state = sh->kept;
    session.state.tables[TABLE_TRAPS] = NULL;
    for (int i = 0; i < TABLE_COUNT; i++)
        table_share(session.state.tables[i]);
    session.exists = true;
    session.status = sh->status;
    session.umask = sys_umask(-1);
    sh_release(sh);
}

static void resume_session(shell *sh)
{
    sh_restart_variables(sh);
    sys_umask((int)session.umask);
    sh->status = session.status;
    int error = sys_chdir(sh_folder(sh));
    if (error) {
        host_note("The shell's folder was %s, which now gives: %s. It starts in %s.", sh_folder(sh),
                  sys_strerror(error), sys_cwd());
        sh_set_folder(sh, sys_cwd());
        sh_set(sh, "PWD", sys_cwd());
    }
}

static void start_session(shell *sh)
{
    static const char *const defaults[][2] = { { "PATH", PROGRAM_DEFAULT_PATH },
                                               { "HOME", "/workspace" },
                                               { "USER", "user" } };
    for (size_t i = 0; i < COUNT(defaults); i++)
        if (!env_get(defaults[i][0]))
            env_set(defaults[i][0], defaults[i][1]);
    sh_start_variables(sh);
}

static const char *without_nuls(shell *sh, const char *code, size_t len)
{
    if (strlen(code) == len)
        return code;
    draft text = { .pool = &sh->scratch };
    for (size_t at = 0; at < len; at += strlen(code + at) + 1)
        draft_text(&text, code + at);
    return draft_done(&text);
}

static void note_line_ends(const char *code)
{
    size_t len = strcspn(code, "\n");
    if (len && code[len] && code[len - 1] == '\r')
        host_note(
            "The script's lines end in CR LF. As in bash, each CR is part of the last word of its line. End lines with LF alone.");
}

static _Noreturn void run_main(shell *sh, code_source *from, bool is_file)
{
    frame main_frame = { NULL, "main", sh->name, 0, NULL };
    sh->frame = is_file ? &main_frame : NULL;
    from->source = sh->name;
    from->line = 1;
    if (from->code)
        note_line_ends(from->code);
    sh_exit(sh, sh_run_code(sh, from));
}

int shell_run(const script *s)
{
    shell *sh = sh_new(session.exists ? &session.state : NULL);
    if (*s->name)
        sh->name = s->name;
    else if (s->is_program)
        sh->started_with = 'c';
    sh_set_arguments(sh, s->args, s->arg_count);
    bool resumes = session.exists;
    session.exists = false;
    if (!resumes)
        start_session(sh);
    task_on_end(keep_session, sh);
    if (resumes)
        resume_session(sh);
    run_main(sh, &(code_source){ .code = without_nuls(sh, s->code, s->code_len), .is_entry = !s->is_program },
             *s->name);
}

/* Takes bash's own letters out of a word of options, and leaves those of the set builtin. */
static char *take_letters(cmd *c, shell *sh, const char *option, char *mode)
{
    draft rest = { .pool = &sh->scratch };
    for (const char *at = option; *at; at++) {
        if (*at == 'i')
            sh->kept.shopt[SHOPT_EXPAND_ALIASES] = sh->is_interactive = true;
        if (*at == 'r' || *at == 'D')
            cmd_unsupported(c, "-%c is not supported: this shell only runs scripts", *at);
        if (*at == 'c' || (*at == 's' && !*mode))
            *mode = *at;
        if (!one_of(*at, "csil"))
            draft_char(&rest, *at);
    }
    return draft_done(&rest);
}

static void take_long_option(cmd *c, shell *sh, const char *option)
{
    if (same(option, "--version")) {
        put_text(
            &c->out,
            "GNU bash, version 5.2.15(1)-release (wasm32-unknown-linux-gnu)\nThis is hutch's own shell, which follows that version.\n");
        cmd_exit(c, 0);
    }
    if (same(option, "--posix") || same(option, "--verbose"))
        sh_set_option(sh, sh_word_index(SET_OPTIONS, option + 2), true);
    else if (sh_word_index("--norc --noprofile --login --noediting ", option) < 0)
        cmd_unsupported(c, "%s: invalid option", option);
}

/* Returns the operands. *mode becomes 'c' or 's' if that option is given. */
static char **take_options(cmd *c, shell *sh, char *mode, const char **startup)
{
    char **arg = c->argv;
    while (*arg && one_of(**arg, "-+")) {
        char *option = *arg++;
        if (same(option, "--") || same(option, "-"))
            break;
        if (*arg && (same(option, "--rcfile") || same(option, "--init-file"))) {
            *startup = *arg++;
        } else if (option[1] == '-') {
            take_long_option(c, sh, option);
        } else if (same(option + 1, "O") && *arg) {
            if (!sh_set_shopt(sh, *arg++, *option == '-'))
                task_exit(2);
        } else if ((option = take_letters(c, sh, option, mode))[1]) {
            bool ended;
            char *words[] = { option, strchr(option, 'o') ? *arg : NULL, NULL };
            int used = sh_apply_options(sh, words, &ended);
            if (used < 0)
                task_exit(2);
            arg += used - 1;
        }
    }
    return arg;
}

static const char *load_script(cmd *c, const char *path)
{
    char *code = NULL;
    int error = sh_read_script(path, &code);
    const char *search = env_get("PATH"),
               *found = error == -ENOENT && search ? program_search(path, &search, true) : NULL;
    if (error && (!found || sh_read_script(found, &code) < 0)) {
        cmd_warn(c, "%s: %s", path, sys_strerror(error));
        task_exit(error == -ENOENT ? 127 : 126);
    }
    return code;
}

static void run_startup(shell *sh, const char *path)
{
    char *code;
    if (path && sh_read_script(path, &code) == 0)
        sh_run_code(sh, &(code_source){ .code = code, .source = pool_text(&sh->scratch, path), .line = 1 });
}

static int run_bash(void *arg)
{
    cmd *c = arg;
    shell *sh = sh_new(NULL);
    sh->name = c->called_as;
    sh->is_program = true;
    sh->builtin = c->self->name;
    const char *startup = NULL;
    char mode = 0, **operands = take_options(c, sh, &mode, &startup);
    sh->is_program = false;
    sh->builtin = NULL;
    code_source from = { .is_last = mode == 'c', .label = mode == 'c' ? "-c" : NULL };
    if (mode == 'c' && !(from.code = *operands++))
        cmd_fail(c, "-c: option requires an argument");
    bool is_file = !mode && *operands;
    if (is_file)
        from.code = load_script(c, *operands);
    if (mode != 's' && *operands)
        sh->name = *operands++;
    sh->started_with = is_file ? 0 : mode ? mode : 's';
    sh_set_arguments(sh, operands, (size_t)(c->argv + c->argc - operands));
    sh_start_variables(sh);
    if (mode == 'c')
        sh_set(sh, "BASH_EXECUTION_STRING", from.code);
    run_startup(sh, sh->is_interactive ? startup : env_get("BASH_ENV"));
    run_main(sh, &from, is_file);
}

static int bash_run(cmd *c)
{
    task_exec(run_bash, task_memdup(c, sizeof *c), sh_stack_size());
}

#define SHELL_USAGE "[-aCefnuvx] [-o OPTION] [-O SHOPT] [FILE [ARG]... | -c CODE [NAME [ARG]...] | -s [ARG]...]"

const command cmd_bash = { "bash", SHELL_USAGE, "Run a shell script.", .run = bash_run, CMD_RAW_ARGS, 2 };
const command cmd_sh = { "sh", SHELL_USAGE, "Run a shell script, as bash does.", .run = bash_run, CMD_RAW_ARGS, 2 };
