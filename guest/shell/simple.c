/* Simple commands: assignments, functions, builtins and programs. */
#include "commands/lib/program.h"
#include "shell/builtins/builtins.h"
#include "shell/expand.h"
#include "shell/quote.h"

static const int function_traps[] = { TRAP_ERR, TRAP_DEBUG, TRAP_RETURN };

variable *sh_define_function(shell *sh, const node *n)
{
    variable *f = table_edit(sh_table(sh, TABLE_FUNCTIONS), sh_identifier(n->text), 0, false);
    unit *old = f->code;
    f->code = sh_unit(sh);
    f->code->users++;
    f->body = n->first;
    f->flags |= sh->option[SET_ALLEXPORT] ? VAR_EXPORT : 0;
    sh_unit_release(old);
    return f;
}

const variable *sh_function(shell *sh, const char *name)
{
    const table *functions = *sh_table(sh, TABLE_FUNCTIONS);
    return functions ? table_find(functions, sh_identifier(name)) : NULL;
}

/* Puts aside the traps that a function does not inherit, and returns their code. */
static const char **suspend_traps(shell *sh, const variable *f)
{
    const char **codes = pool_zeroed(&sh->scratch, COUNT(function_traps) * sizeof *codes);
    for (size_t i = 0; i < COUNT(function_traps); i++) {
        int condition = function_traps[i];
        bool inherits =
            condition == TRAP_ERR ? sh->option[SET_ERRTRACE] : sh->option[SET_FUNCTRACE] || (f->flags & VAR_TRACE);
        if (sh->trap_live[condition] && !inherits) {
            codes[i] = pool_text(&sh->scratch, sh_trap_code(sh, condition));
            sh_set_trap(sh, condition, NULL);
        }
    }
    return codes;
}

static void resume_traps(shell *sh, const char **codes)
{
    for (size_t i = 0; i < COUNT(function_traps); i++)
        if (codes[i] && !sh->trap_live[function_traps[i]])
            sh_set_trap(sh, function_traps[i], codes[i]);
}

static bool passes_nesting_bound(shell *sh, const char *name)
{
    const char *text = sh_get(sh, "FUNCNEST");
    int64_t most;
    if (!text || !sh_parse_number(text, &most) || most <= 0 || sh->calls < most)
        return false;
    sh_abandon(sh, "%s: maximum function nesting level exceeded (%lld)", name, (long long)most);
    return true;
}

static void run_body(shell *sh, const variable *f)
{
    const node *body = f->body;
    const char **traps = sh->kept.tables[TABLE_TRAPS] ? suspend_traps(sh, f) : NULL;
    if (sh->trap_live[TRAP_DEBUG]) {
        sh->line = body->line;
        sh_run_trap(sh, TRAP_DEBUG);
    }
    sh_run(sh, body);
    if (sh->flow == FLOW_RETURN)
        sh->flow = FLOW_ON;
    if (sh->trap_live[TRAP_RETURN])
        sh_run_trap(sh, TRAP_RETURN);
    if (sh->flow == FLOW_RETURN)
        sh->flow = FLOW_ON;
    if (traps)
        resume_traps(sh, traps);
}

static int call_function(shell *sh, const variable *f, char **argv, size_t argc)
{
    if (sh->calls && passes_nesting_bound(sh, argv[0]))
        return 1;
    frame running = { sh->frame, argv[0], f->code->source, sh->line, NULL };
    strings arguments = sh->arguments;
    void *owned_arguments = sh->owned_arguments;
    int loops = sh->loops, function_level = sh->function_level;
    bool arguments_were_set = sh->arguments_were_set;
    sh_hold_unit(sh, f->code);
    size_t scope = sh_open_scope(sh);
    sh->frame = &running;
    sh->arguments = (strings){ argv + 1, argc - 1, 0 };
    sh->owned_arguments = NULL;
    sh->loops = 0;
    sh->function_level = sh->level;
    sh->calls++;

    run_body(sh, f);

    sh->calls--;
    if (running.options_before)
        memcpy(sh->option, running.options_before, sizeof sh->option);
    task_free(running.options_before);
    task_free(sh->owned_arguments);
    sh->owned_arguments = owned_arguments;
    sh->arguments = arguments;
    sh->arguments_were_set = arguments_were_set;
    sh->loops = loops;
    sh->function_level = function_level;
    sh->frame = running.caller;
    sh->line = running.call_line;
    sh_close_scope(sh, scope);
    sh_drop_unit(sh);
    return sh->status;
}

table **sh_hashed(shell *sh)
{
    const char *search = sh_get(sh, "PATH"), *before = table_get(*sh_table(sh, TABLE_PRIVATE), "hashed for");
    table **hashed = sh_table(sh, TABLE_HASHED);
    if (!before || !same(before, search ? search : "")) {
        table_release(*hashed);
        *hashed = NULL;
        table_put(sh_table(sh, TABLE_PRIVATE), "hashed for", search ? search : "");
    }
    return hashed;
}

const char *sh_find_program(shell *sh, const char *name, const char *search, bool remember)
{
    if (strchr(name, '/'))
        return name;
    table **hashed = search || !sh->option[SET_HASHALL] ? NULL : sh_hashed(sh);
    const char *path = hashed ? table_get(*hashed, name) : NULL;
    if (path) {
        path = pool_text(&sh->scratch, path);
    } else {
        search = search ? search : sh_get(sh, "PATH") ? sh_get(sh, "PATH") : "";
        const char *again = search;
        char *found = program_search(name, &search, false);
        remember &= found != NULL;
        if (!found && !(found = program_search(name, &again, true)))
            return NULL;
        path = pool_text(&sh->scratch, found);
        task_free(found);
        if (hashed && remember)
            table_put(hashed, name, path);
    }
    if (hashed && remember)
        table_edit(hashed, sh_identifier(name), 0, false)->tally++;
    return path;
}

void sh_become_program(shell *sh, const char *path, char **argv)
{
    sh_close_copies(sh);
    program_exec(path, argv);
}

static int report_missing(shell *sh, char **argv, size_t argc)
{
    const variable *handler = sh_function(sh, "command_not_found_handle");
    if (!handler) {
        sh_error(sh, "%s: command not found", argv[0]);
        program_note_missing(argv[0]);
        return 127;
    }
    draft code = { .pool = &sh->scratch };
    draft_text(&code, "(command_not_found_handle");
    for (size_t i = 0; i < argc; i++)
        draft_format(&code, " %s", sh_quoted(&sh->scratch, argv[i], QUOTE_SINGLE));
    draft_char(&code, ')');
    return sh_run_code(sh, &(code_source){ .code = draft_done(&code), .line = sh->line });
}

static int run_program(shell *sh, char **argv, size_t argc, const char *search, bool is_final)
{
    const char *path = sh_find_program(sh, argv[0], search, !is_final);
    if (!path)
        return report_missing(sh, argv, argc);
    sh_export_all(sh);
    if (is_final)
        sh_become_program(sh, path, argv);
    task *child = program_spawn_at(path, argv), *self = task_enter(child);
    sh_close_copies(sh);
    task_enter(self);
    return sh_wait_child(sh, task_pid(child));
}

int sh_run_plain(shell *sh, char **argv, size_t argc, const char *search)
{
    const builtin *b = sh_enabled_builtin(sh, argv[0]);
    return b ? sh_run_builtin(sh, b, argv, argc) : run_program(sh, argv, argc, search, false);
}

static bool has_traps(const shell *sh)
{
    return memchr(sh->trap_live, true, sizeof sh->trap_live) != NULL;
}

static int dispatch(shell *sh, const node *n, const strings *words)
{
    const variable *f = sh_function(sh, words->items[0]);
    if (f)
        return call_function(sh, f, words->items, words->count);
    const builtin *b = sh_enabled_builtin(sh, words->items[0]);
    if (b)
        return sh_run_builtin(sh, b, words->items, words->count);
    return run_program(sh, words->items, words->count, NULL, n == sh->final && !has_traps(sh));
}

/* Whether the operand name=(...) of declare or its kin, after these words, is for an associative array. */
static bool declares_associative(shell *sh, const strings *words, identifier name)
{
    bool is_local = sh->function_level && sh_word_index("export readonly ", words->items[0]) < 0;
    for (size_t i = 1; i < words->count && words->items[i][0] == '-'; i++) {
        if (strchr(words->items[i], 'A'))
            return true;
        is_local &= !strchr(words->items[i], 'g');
    }
    const variable *v = sh_find(sh, name.text);
    place at;
    if (!v || (is_local && v->level < sh->function_level) || !sh_locate(sh, name, NULL, &at))
        return false;
    v = sh_variable(sh, &at);
    return v && (v->flags & VAR_ASSOCIATIVE);
}

/* Returns the operands name=(...), each of which is "name=" among the words. */
static element_list *expand_words(shell *sh, const node *n, strings *words)
{
    element_list *lists = NULL;
    for (const word *w = n->words; w && !sh->flow; w = w->next) {
        const assignment *a = w->list;
        if (!a) {
            sh_expand_fields(sh, w, words);
            continue;
        }
        element_list *list = sh_expand_elements(sh, a->elements, declares_associative(sh, words, a->name));
        list->operand =
            pool_format(&sh->scratch, "%s%s%s=", a->name.text, a->subscript ? "[0]" : "", a->append ? "+" : "");
        list->next = lists;
        lists = list;
        strings_add(&sh->scratch, words, list->operand);
        if (sh->option[SET_XTRACE])
            sh_trace_elements(sh, list);
    }
    return lists;
}

static void bind_temporary(shell *sh, identifier name, const char *value)
{
    variable *v = sh_make_local(sh, name, sh->level);
    variable_write(v, value, strlen(value), false);
    v->flags = VAR_TEMPORARY | VAR_EXPORT;
}

/* Expands name=value before a command. NULL if it is refused. */
static const char *temporary_value(shell *sh, const assignment *a, place *at)
{
    if (a->subscript) {
        sh_error(sh, "`%s[%s]': not a valid identifier", a->name.text, a->subscript->raw);
        return NULL;
    }
    const char *value = a->value ? sh_expand(sh, a->value, AS_STRING) : strchr(a->raw, '(');
    if (sh->flow || !sh_locate(sh, a->name, NULL, at))
        return NULL;
    if (sh->option[SET_XTRACE])
        sh_trace_assignment(sh, a, a->value ? value : NULL);
    const variable *v = sh_variable(sh, at);
    if (v && (v->flags & VAR_READONLY)) {
        sh_error(sh, "%s: readonly variable", v->name);
        return NULL;
    }
    const char *old = a->append ? sh_fetch(sh, at) : NULL;
    if (old && v && (v->flags & VAR_INTEGER))
        return pool_number(&sh->scratch, sh_calculate(sh, pool_format(&sh->scratch, "(%s+0)+(%s+0)", old, value)));
    return old ? pool_format(&sh->scratch, "%s%s", old, value) : value;
}

/* Gives names and values in turn. Each value sees those before it, and redirections see none. */
static strings expand_temporaries(shell *sh, const assignment *first)
{
    strings pairs = { 0 };
    size_t scope = sh_open_scope(sh);
    for (const assignment *a = first; a && !sh->flow; a = a->next) {
        place at;
        const char *value = temporary_value(sh, a, &at);
        if (value && a->next)
            bind_temporary(sh, at.name, value);
        if (value) {
            strings_add(&sh->scratch, &pairs, at.name.text);
            strings_add(&sh->scratch, &pairs, value);
        }
    }
    sh_close_scope(sh, scope);
    return pairs;
}

static int dispatch_with(shell *sh, const node *n, const strings *words, const strings *pairs)
{
    const builtin *b = sh->option[SET_POSIX] ? sh_builtin_named(words->items[0]) : NULL;
    bool stays = b && (b->flags & BUILTIN_SPECIAL);
    size_t scope = sh_open_scope(sh);
    for (size_t i = 0; i < pairs->count; i += 2) {
        if (stays)
            sh_set(sh, pairs->items[i], pairs->items[i + 1]);
        else
            bind_temporary(sh, sh_identifier(pairs->items[i]), pairs->items[i + 1]);
    }
    int status = dispatch(sh, n, words);
    sh_close_scope(sh, scope);
    return status;
}

static int run_assignments(shell *sh, const node *n)
{
    for (const assignment *a = n->assignments; a && !sh->flow; a = a->next)
        sh_assign(sh, a);
    sh->last_argument.len = 0;
    if (n->redirections && !sh_redirect(sh, n->redirections))
        return 1;
    return sh->substituted ? sh->status : 0;
}

/* bash makes a program's redirections in the child, so neither their errors nor their assignments reach the shell. */
static bool redirect_program(shell *sh, const redirection *first)
{
    if (sh->variables_before)
        return sh_redirect(sh, first);
    table **variables = sh_table(sh, TABLE_VARIABLES);
    sh->variables_before = table_share(*variables);
    bool done = sh_redirect(sh, first);
    table_release(*variables);
    *variables = sh->variables_before;
    sh->variables_before = NULL;
    sh->flow = FLOW_ON;
    return done;
}

static bool redirect_command(shell *sh, const redirection *first, const char *name)
{
    const builtin *b = sh_enabled_builtin(sh, name);
    bool done = b || sh_function(sh, name) ? sh_redirect(sh, first) : redirect_program(sh, first);
    if (!done && b && (b->flags & BUILTIN_SPECIAL))
        sh_special_failure(sh, 1);
    return done;
}

static int run_words(shell *sh, const node *n, const strings *words, element_list *lists, size_t saved)
{
    strings pairs = n->assignments ? expand_temporaries(sh, n->assignments) : (strings){ 0 };
    if (sh->option[SET_XTRACE])
        sh_trace_words(sh, words, lists);
    if (sh->flow || (n->redirections && !redirect_command(sh, n->redirections, words->items[0])))
        return 1;
    sh->lists = lists;
    sh->saved_before = saved;
    int status = pairs.count ? dispatch_with(sh, n, words, &pairs) : dispatch(sh, n, words);
    sh->lists = NULL;
    sh->last_argument.len = 0;
    const char *last = words->items[words->count - 1];
    str_add(&sh->last_argument, last, lists && lists->operand == last ? sh_name_length(last) : strlen(last));
    return status;
}

void sh_run_simple(shell *sh, const node *n)
{
    if (!sh_announce(sh, n))
        return;
    size_t saved = sh->saved.len;
    bool input_redirected = sh->input_redirected, had_trap = sh->trap_live[TRAP_ERR];
    sh->substituted = false;
    strings words = { 0 };
    element_list *lists = expand_words(sh, n, &words);
    int status = sh->flow ? 1 : words.count ? run_words(sh, n, &words, lists, saved) : run_assignments(sh, n);
    if (sh->saved.len > saved)
        sh_restore_fds(sh, saved);
    sh->input_redirected = input_redirected;
    sh->line = n->line;
    bool hides_trap = sh->trap_live[TRAP_ERR] && (!had_trap || n == sh->lone);
    sh->trap_live[TRAP_ERR] ^= hides_trap;
    sh_conclude(sh, status);
    sh->trap_live[TRAP_ERR] ^= hides_trap;
}
