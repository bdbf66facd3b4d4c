/* while, until, for and select. */
#include "shell/builtins/builtins.h"
#include "shell/expand.h"

/* Takes up a break or continue that is meant for this loop, and returns whether the loop goes on. */
static bool goes_on(shell *sh)
{
    if ((sh->flow != FLOW_BREAK && sh->flow != FLOW_CONTINUE) || --sh->flow_loops)
        return !sh->flow && !sh->option[SET_NOEXEC];
    bool continues = sh->flow == FLOW_CONTINUE;
    sh->flow = FLOW_ON;
    return continues;
}

static void run_while(shell *sh, const node *n)
{
    int status = 0;
    do {
        if (sh_try(sh, n->first) != (n->kind == NODE_WHILE) && !sh->flow) {
            sh->status = status;
            return;
        }
        sh_run(sh, n->second);
        status = sh->status;
    } while (goes_on(sh));
}

/* An empty expression is true. One that fails gives -1. */
static int count_step(shell *sh, const node *n, const word *w)
{
    pool_mark mark = pool_save(&sh->scratch);
    sh_announce(sh, n);
    const char *text = *w->raw ? sh_expand(sh, w, AS_ARITHMETIC) : "1";
    if (sh->option[SET_XTRACE])
        sh_trace(sh, "(( %s ))", text);
    int64_t value;
    sh->builtin = "((";
    bool is_valid = sh_arithmetic(sh, text, *w->raw ? w->formula : NULL, &value);
    sh->builtin = NULL;
    pool_restore(&sh->scratch, mark);
    return is_valid ? value != 0 : -1;
}

static void run_counting(shell *sh, const node *n)
{
    const word *test = n->words->next;
    int status = 0, outcome = count_step(sh, n, n->words);
    while (outcome >= 0 && (outcome = count_step(sh, n, test)) > 0) {
        sh_run(sh, n->second);
        status = sh->status;
        if (!goes_on(sh))
            return;
        outcome = count_step(sh, n, test->next);
    }
    sh->status = outcome < 0 ? 1 : status;
}

/* A nameref is pointed at each item, and not assigned through. */
static bool bind_item(shell *sh, identifier name, const char *item)
{
    place at = place_of(name);
    return sh_store(sh, &at, item, false);
}

static void trace_loop(shell *sh, const node *n)
{
    draft line = { .pool = &sh->scratch };
    for (const word *w = n->words; w; w = w->next)
        draft_format(&line, " %s", w->raw);
    sh_trace(sh, "%s %s in%s", n->kind == NODE_FOR ? "for" : "select", n->text, draft_done(&line));
}

/* The item that standard input chooses, which is empty if it names none. NULL at the end of the input. */
static const char *choose(shell *sh, const strings *items, bool shows_menu)
{
    for (;; shows_menu = true) {
        for (size_t i = 0; shows_menu && i < items->count; i++)
            sh_say(sh, pool_format(&sh->scratch, "%zu) %s\n", i + 1, items->items[i]));
        sh_say(sh, sh_get(sh, "PS3") ? sh_get(sh, "PS3") : "#? ");
        char *argv[] = { "read", NULL };
        if (sh_run_builtin(sh, sh_builtin_named("read"), argv, 1) != 0) {
            sys_write(1, "\n", 1);
            return NULL;
        }
        const char *reply = sh_get(sh, "REPLY");
        int64_t number;
        if (reply && *reply)
            return sh_parse_number(reply, &number) && (uint64_t)number - 1 < items->count ? items->items[number - 1]
                                                                                          : "";
    }
}

static void run_for(shell *sh, const node *n)
{
    sh->line = n->line;
    if (!sh_is_name(n->text)) {
        sh->status = sh_error(sh, "`%s': not a valid identifier", n->text);
        return;
    }
    strings items = { 0 };
    for (const word *w = n->words; w && !sh->flow; w = w->next)
        sh_expand_fields(sh, w, &items);
    if (!items.count && !sh->flow)
        sh->status = 0;
    identifier name = sh_identifier(n->text);
    pool_mark mark = pool_save(&sh->scratch);
    for (size_t i = 0; items.count && (n->kind == NODE_SELECT || i < items.count) && !sh->flow; i++) {
        pool_restore(&sh->scratch, mark);
        if (sh->option[SET_XTRACE])
            trace_loop(sh, n);
        if (!sh_announce(sh, n))
            continue;
        const char *item = n->kind == NODE_FOR ? items.items[i] : choose(sh, &items, i == 0);
        if (!item || !bind_item(sh, name, item)) {
            sh->status = 1;
            return;
        }
        sh_run(sh, n->second);
        if (!goes_on(sh))
            return;
    }
}

void sh_run_loop(shell *sh, const node *n)
{
    sh->loops++;
    if (n->kind == NODE_COUNTING)
        run_counting(sh, n);
    else if (n->kind == NODE_FOR || n->kind == NODE_SELECT)
        run_for(sh, n);
    else
        run_while(sh, n);
    sh->loops--;
}
