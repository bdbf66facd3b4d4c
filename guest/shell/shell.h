/* The state of one shell or subshell, and what every part of the interpreter uses.
 *
 * There is no longjmp. A fatal error ends the task. Any other change of course sets `flow`, after which nothing more
 * runs or is reported, and each caller that would act on a result checks it first. */
#pragma once

#include "shell/table.h"

/* Positions in SET_OPTIONS. */
enum {
    SET_ALLEXPORT,
    SET_BRACEEXPAND,
    SET_EMACS,
    SET_ERREXIT,
    SET_ERRTRACE,
    SET_FUNCTRACE,
    SET_HASHALL,
    SET_INTERACTIVE_COMMENTS = 10,
    SET_KEYWORD,
    SET_MONITOR,
    SET_NOCLOBBER,
    SET_NOEXEC,
    SET_NOGLOB,
    SET_NOUNSET = 18,
    SET_ONECMD,
    SET_PHYSICAL,
    SET_PIPEFAIL,
    SET_POSIX,
    SET_VERBOSE = 24,
    SET_VI,
    SET_XTRACE,
    SET_COUNT,
};

#define SET_OPTIONS \
    "allexport braceexpand emacs errexit errtrace functrace hashall histexpand history ignoreeof " \
    "interactive-comments keyword monitor noclobber noexec noglob nolog notify nounset onecmd physical pipefail " \
    "posix privileged verbose vi xtrace "
#define SET_LETTERS "aB eEThH   kmCnf butP  pv x"

/* Positions in SHOPT_OPTIONS. */
enum {
    SHOPT_ASSOC_EXPAND_ONCE = 1,
    SHOPT_CDABLE_VARS,
    SHOPT_COMPAT31 = 8,
    SHOPT_COMPAT44 = 14,
    SHOPT_DOTGLOB = 18,
    SHOPT_EXECFAIL,
    SHOPT_EXPAND_ALIASES,
    SHOPT_EXTDEBUG,
    SHOPT_EXTGLOB,
    SHOPT_FAILGLOB = 24,
    SHOPT_GLOBSKIPDOTS = 27,
    SHOPT_GLOBSTAR,
    SHOPT_INHERIT_ERREXIT = 35,
    SHOPT_LASTPIPE = 37,
    SHOPT_LOCALVAR_INHERIT = 39,
    SHOPT_LOCALVAR_UNSET,
    SHOPT_NOCASEGLOB = 44,
    SHOPT_NOCASEMATCH,
    SHOPT_NULLGLOB = 47,
    SHOPT_PATSUB_REPLACEMENT,
    SHOPT_SHIFT_VERBOSE = 53,
    SHOPT_SOURCEPATH,
    SHOPT_VARREDIR_CLOSE,
    SHOPT_XPG_ECHO,
    SHOPT_COUNT,
};

#define SHOPT_OPTIONS \
    "autocd assoc_expand_once cdable_vars cdspell checkhash checkjobs checkwinsize cmdhist compat31 compat32 " \
    "compat40 compat41 compat42 compat43 compat44 complete_fullquote direxpand dirspell dotglob execfail " \
    "expand_aliases extdebug extglob extquote failglob force_fignore globasciiranges globskipdots globstar " \
    "gnu_errfmt histappend histreedit histverify hostcomplete huponexit inherit_errexit interactive_comments " \
    "lastpipe lithist localvar_inherit localvar_unset login_shell mailwarn no_empty_cmd_completion nocaseglob " \
    "nocasematch noexpand_translation nullglob patsub_replacement progcomp progcomp_alias promptvars " \
    "restricted_shell shift_verbose sourcepath varredir_close xpg_echo "

typedef enum {
    FLOW_ON,
    FLOW_BREAK,
    FLOW_CONTINUE,
    FLOW_RETURN,
    FLOW_DISCARD, /* an error abandons the rest of the line's commands */
} flow;

/* A function that is running, or a file that is being read. */
typedef struct frame {
    struct frame *caller;
    const char *name; /* the function's, "source" or "main" */
    const char *source;
    int call_line;
    bool *options_before; /* after `local -` */
} frame;

/* What a trap can be set on. The numbers between the first two are signals. */
enum { TRAP_EXIT, TRAP_DEBUG = 65, TRAP_ERR, TRAP_RETURN, TRAP_COUNT };

enum {
    TABLE_VARIABLES,
    TABLE_FUNCTIONS,
    TABLE_ALIASES,
    TABLE_HASHED,   /* command name -> path */
    TABLE_TRAPS,    /* condition name -> code */
    TABLE_DISABLED, /* builtins that `enable -n` turned off */
    TABLE_PRIVATE,  /* "folder", the logical one; "stack", pushd's */
    TABLE_COUNT,
};

/* What one run leaves for the next. */
typedef struct {
    table *tables[TABLE_COUNT];
    bool shopt[SHOPT_COUNT];
} lasting_state;

/* A descriptor to put back after a command. */
typedef struct {
    int fd;
    int copy; /* -1 if it was closed */
    enum { SAVED_REDIRECTION, SAVED_READ_PROCESS, SAVED_WRITE_PROCESS } kind;
} saved_fd;

typedef struct shell {
    /* A subshell starts with a copy of this first group. */
    lasting_state kept;
    bool option[SET_COUNT];
    char started_with;   /* 'c' or 's', for $- */
    bool is_program;     /* it only runs one builtin as a program */
    bool is_interactive; /* after bash -i, which shows in $- and turns on aliases */
    bool is_subshell, input_redirected;
    int status, line;
    int pid, last_background;
    int subshells, trace_depth;
    int tolerant; /* above 0 where a failure does not count for set -e */
    int level, function_level;
    int calls; /* functions and sourced files that `return` can leave */
    int loops;
    int status_before_trap;
    int running_traps;
    bool trap_live[TRAP_COUNT], trap_running[TRAP_COUNT];
    uint32_t seed, last_random;
    int64_t started_ms;
    identifier ifs;
    const node *command; /* for BASH_COMMAND, in `command_unit` */
    unit *command_unit;
    const char *name; /* $0 */
    strings arguments;
    frame *frame;

    /* And this group empty, or with its own copies. */
    pool scratch;
    flow flow;
    int flow_loops;
    bool substituted; /* a command substitution has set the status */
    bool arguments_were_set, traps_inherited;
    uint64_t pending_signals;
    const node *final;          /* nothing follows this command, so a program may take over the task */
    const node *lone;           /* all that this child runs, so its failure is the parent's to act on */
    table *variables_before;    /* while a program's redirections are made, which bash does in the child */
    size_t saved_before;        /* the length of `saved` before the running builtin's redirections */
    struct element_list *lists; /* the running builtin's operands name=(...) */
    int nesting;
    bool is_crowded;     /* waiting did not make room for more jobs */
    const char *builtin; /* the running one's name, for messages */
    void *owned_arguments;
    writer out;
    str last_argument, code;
    str pipe_status;     /* a byte for each command */
    str locals;          /* for each local variable, its name, a NUL and its level */
    str units;           /* unit pointers: all the code that is running */
    str saved;           /* saved_fd */
    str jobs;            /* job */
    struct regex *regex; /* the last one that =~ used, and its text */
    str regex_text;
    unsigned regex_flags;
} shell;

static inline table **sh_table(shell *sh, int which)
{
    return &sh->kept.tables[which];
}

/* state.c */

/* A shell with no variables, in the current task. With `from`, it takes over those tables. */
shell *sh_new(const lasting_state *from);

/* A subshell's state, in the current task's heap. */
shell *sh_copy(const shell *parent);

/* Lets go of all that is shared. Doing it again does nothing. */
void sh_release(void *state);

/* A new unit, or one that exists, stays alive until the matching sh_drop_unit(). */
unit *sh_new_unit(shell *sh, const char *source);
void sh_hold_unit(shell *sh, unit *u);
void sh_drop_unit(shell *sh);
unit *sh_unit(const shell *sh);

void sh_set_arguments(shell *sh, char *const *items, size_t count);

/* Prints "script: line N: builtin: message", and returns 1. */
int sh_error(shell *sh, const char *format, ...) PRINTF_LIKE(2);

/* As sh_error(), and abandons the line. */
void sh_abandon(shell *sh, const char *format, ...) PRINTF_LIKE(2);
void sh_discard(shell *sh);

/* As sh_error(), and ends the shell. In a program's redirections it only abandons those. */
void sh_fatal(shell *sh, const char *format, ...) PRINTF_LIKE(2);

/* For a special builtin that was misused: ends the shell in POSIX mode, and otherwise returns the status. */
int sh_special_failure(shell *sh, int status);

/* For what bash has and we lack: an error that also goes to the notes. Returns 2. */
int sh_unsupported(shell *sh, const char *format, ...) PRINTF_LIKE(2);

/* Writes to standard error, after what is waiting for standard output. */
void sh_say(shell *sh, const char *text);

/* The length of the character at `text`, and the count of characters. Both go by bytes where the locale is C. */
size_t sh_char_length(shell *sh, span text);
bool sh_counts_bytes(shell *sh);

/* options.c */

void sh_default_options(shell *sh, bool shopts_too);

/* These return false after an error message. */
bool sh_set_option(shell *sh, int index, bool on);
bool sh_set_shopt(shell *sh, const char *name, bool on);

/* Applies set's options from the start of `words`, and returns how many words that took, or -1 after an error. */
int sh_apply_options(shell *sh, char *const *words, bool *ended);
char *sh_option_letters(shell *sh);
char *sh_option_names(shell *sh, bool shopts);

/* arithmetic.c */

/* Evaluates text that is already expanded. `parsed` is its formula, or NULL. False after an error message. */
bool sh_arithmetic(shell *sh, const char *text, const formula *parsed, int64_t *out);

/* As sh_arithmetic(), but an error abandons the line. */
int64_t sh_calculate(shell *sh, const char *text);
int64_t sh_calculate_word(shell *sh, const word *w);

/* folders.c */

const char *sh_folder(shell *sh);
void sh_set_folder(shell *sh, const char *path);

/* `path` with ~ in place of $HOME. */
const char *sh_tilde_folder(shell *sh, const char *path);

/* The current folder, then what pushd has saved. */
strings sh_folder_stack(shell *sh);
