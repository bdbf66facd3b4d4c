/* Parsed code as text, laid out as bash does for `declare -f`. */
#include "shell/syntax.h"

typedef struct {
    draft *out;
    int indent;
    bool in_function;
    strings bodies;  /* of here-documents, which wait for the end of the line */
    bool after_body; /* one was just written, so no semicolon may follow */
} printer;

static void show(printer *pr, const node *n);

static void say(printer *pr, const char *text)
{
    draft_text(pr->out, text);
    pr->after_body = false;
}

static void show_bodies(printer *pr)
{
    if (!pr->bodies.count)
        return;
    say(pr, "\n");
    for (size_t i = 0; i < pr->bodies.count; i++)
        say(pr, pr->bodies.items[i]);
    pr->bodies.count = 0;
    pr->after_body = true;
}

static void new_line(printer *pr, const char *text)
{
    show_bodies(pr);
    say(pr, "\n");
    draft_repeat(pr->out, ' ', (size_t)pr->indent);
    say(pr, text);
}

static void end_statement(printer *pr)
{
    show_bodies(pr);
    if (!pr->after_body && pr->out->ptr[pr->out->len - 1] != '&')
        say(pr, ";");
}

static void show_indented(printer *pr, const node *n)
{
    pr->indent += 4;
    if (n) {
        new_line(pr, "");
        show(pr, n);
    } else {
        say(pr, "\n");
    }
    pr->indent -= 4;
}

static void show_block(printer *pr, const node *n, const char *closer)
{
    show_indented(pr, n);
    end_statement(pr);
    new_line(pr, closer);
}

static void show_words(printer *pr, const word *w, const char *separator)
{
    for (; w; w = w->next) {
        say(pr, w->raw);
        say(pr, w->next ? separator : "");
    }
}

static void show_redirections(printer *pr, const redirection *r, bool spaced)
{
    for (; r; r = r->next, spaced = true) {
        span op = sh_word_at(REDIRECTION_OPERATORS, (int)r->kind);
        bool copies = r->kind == REDIRECT_COPY_INPUT || r->kind == REDIRECT_COPY_OUTPUT;
        say(pr, spaced ? " " : "");
        if (r->fd_variable)
            draft_format(pr->out, "{%s}", r->fd_variable);
        else if (r->fd != (*op.ptr != '<') || (copies && (is_decimal(*r->target->raw) || *r->target->raw == '-')))
            draft_format(pr->out, "%d", r->fd);
        draft_add(pr->out, copies && same(r->target->raw, "-") ? ">&" : op.ptr, op.len);
        if (r->body && !r->body_expands)
            draft_format(pr->out, "'%s'", r->delimiter);
        else
            draft_format(pr->out, "%s%s", copies || r->body ? "" : " ", r->target->raw);
        if (r->body)
            strings_add(pr->out->pool, &pr->bodies, pool_format(pr->out->pool, "%s%s\n", r->body, r->delimiter));
    }
}

static void show_chain(printer *pr, const node *chain)
{
    for (const node *n = chain->first; n; n = n->next) {
        show(pr, n);
        if (chain->kind != NODE_LIST && n->next) {
            say(pr, chain->kind == NODE_PIPELINE ? " |" : n->next->joiner == '&' ? " &&" : " ||");
            show_bodies(pr);
            say(pr, pr->after_body ? "  " : " ");
        } else if (chain->kind == NODE_LIST && n->joiner == '&') {
            say(pr, " &");
            show_bodies(pr);
            say(pr, n->next ? " " : "");
        } else if (n->next) {
            end_statement(pr);
            if (pr->in_function)
                new_line(pr, "");
            else
                say(pr, " ");
        }
    }
}

static void show_function(printer *pr, const char *name, const node *body)
{
    bool was_in_function = pr->in_function, is_group = body->kind == NODE_GROUP;
    pr->in_function = true;
    draft_format(pr->out, "%s () ", name);
    new_line(pr, "{ ");
    show_indented(pr, is_group ? body->first : body);
    new_line(pr, "}");
    show_redirections(pr, is_group ? body->redirections : NULL, true);
    pr->in_function = was_in_function;
}

static void show_case(printer *pr, const node *n)
{
    draft_format(pr->out, "case %s in ", n->words->raw);
    pr->indent += 4;
    for (const node *clause = n->first; clause; clause = clause->next) {
        new_line(pr, "");
        show_words(pr, clause->words, " | ");
        say(pr, ")");
        show_indented(pr, clause->first);
        new_line(pr, clause->joiner == ';' ? ";;" : clause->joiner == '&' ? ";&" : ";;&");
    }
    pr->indent -= 4;
    new_line(pr, "esac");
}

static void show_test(printer *pr, const node *n)
{
    sh_check_stack();
    if (n->kind == NODE_TEST && n->words->next) {
        draft_format(pr->out, "%s %s %s", n->words->raw, n->text, n->words->next->raw);
    } else if (n->kind == NODE_TEST) {
        draft_format(pr->out, "%s %s", n->text, n->words->raw);
    } else {
        say(pr, n->kind == NODE_NOT ? "! " : n->kind == NODE_GROUP ? "( " : "");
        for (const node *each = n->first; each; each = each->next) {
            show_test(pr, each);
            say(pr, !each->next ? "" : each->joiner == '&' ? " && " : " || ");
        }
        say(pr, n->kind == NODE_GROUP ? " )" : "");
    }
}

static void show_control(printer *pr, const node *n)
{
    if (n->kind == NODE_IF || n->kind == NODE_WHILE || n->kind == NODE_UNTIL) {
        say(pr, n->kind == NODE_IF ? "if " : n->kind == NODE_WHILE ? "while " : "until ");
        show(pr, n->first);
        end_statement(pr);
        say(pr, n->kind == NODE_IF ? " then" : " do");
    } else if (n->kind == NODE_COUNTING) {
        say(pr, "for ((");
        for (const word *w = n->words; w; w = w->next)
            draft_format(pr->out, "%s%s", *w->raw ? w->raw : "1", w->next ? "; " : "))");
        new_line(pr, "do");
    } else {
        draft_format(pr->out, "%s %s in ", n->kind == NODE_FOR ? "for" : "select", n->text);
        show_words(pr, n->words, " ");
        say(pr, ";");
        new_line(pr, "do");
    }
    show_block(pr, n->second, n->kind != NODE_IF ? "done" : n->third ? "else" : "fi");
    if (n->third)
        show_block(pr, n->third, "fi");
}

static void show_group(printer *pr, const node *n)
{
    say(pr, "{ ");
    if (pr->in_function) {
        show_indented(pr, n->first);
        new_line(pr, "}");
    } else {
        show(pr, n->first);
        end_statement(pr);
        say(pr, " }");
    }
}

static void show(printer *pr, const node *n)
{
    sh_check_stack();
    pr->after_body = false;
    switch (n->kind) {
    case NODE_SIMPLE:
        for (const assignment *a = n->assignments; a; a = a->next)
            draft_format(pr->out, "%s%s", a->raw, a->next || n->words ? " " : "");
        show_words(pr, n->words, " ");
        break;
    case NODE_LIST:
    case NODE_AND_OR:
    case NODE_PIPELINE:
        show_chain(pr, n);
        break;
    case NODE_NOT:
    case NODE_TIME:
        say(pr, n->kind == NODE_NOT ? "! " : n->text ? "time -p " : "time ");
        show(pr, n->first);
        break;
    case NODE_GROUP:
        show_group(pr, n);
        break;
    case NODE_SUBSHELL:
        say(pr, "( ");
        show(pr, n->first);
        show_bodies(pr);
        say(pr, " )");
        break;
    case NODE_CASE:
        show_case(pr, n);
        break;
    case NODE_ARITHMETIC:
        draft_format(pr->out, "((%s))", n->words->raw);
        break;
    case NODE_CONDITION:
        say(pr, "[[ ");
        show_test(pr, n->first);
        say(pr, " ]]");
        break;
    case NODE_FUNCTION:
        say(pr, "function ");
        show_function(pr, n->text, n->first);
        break;
    case NODE_COPROC:
        draft_format(pr->out, "coproc %s ", n->first->kind == NODE_SIMPLE ? "" : n->text);
        show(pr, n->first);
        break;
    default:
        show_control(pr, n);
    }
    show_redirections(pr, n->redirections, n->kind != NODE_SIMPLE || n->words || n->assignments);
}

void sh_print_command(draft *out, const node *n)
{
    printer pr = { .out = out };
    show(&pr, n);
    show_bodies(&pr);
}

void sh_print_function(draft *out, const char *name, const node *body)
{
    printer pr = { .out = out };
    show_function(&pr, name, body);
    show_bodies(&pr);
}
