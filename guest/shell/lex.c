/* Characters, lines, aliases and here-documents, as the parser meets them. */
#include "shell/lex.h"

#include "shell/table.h"

enum { DEEPEST_SYNTAX = 2000, DEEPEST_QUOTING = 200 };

static void own_code(parser *p)
{
    if (p->code != p->owned.ptr)
        str_add_text(&p->owned, p->code);
}

/* A byte at a time, since the rest of the input belongs to the commands. */
static bool read_more_code(parser *p)
{
    if (!p->reads_input)
        return false;
    own_code(p);
    size_t before = p->owned.len;
    for (char c = 0; c != '\n' && p->reads_input;) {
        task_poll();
        p->reads_input = sys_read(0, &c, 1) == 1;
        if (p->reads_input && c)
            str_add_char(&p->owned, c);
    }
    p->code = str_text(&p->owned);
    return p->owned.len > before;
}

char lex_raw(parser *p)
{
    if (p->error)
        return 0;
    if (!p->code[p->at])
        read_more_code(p);
    return p->code[p->at];
}

char lex_peek(parser *p)
{
    char c;
    while ((c = lex_raw(p)) == '\\' && p->code[p->at + 1] == '\n')
        p->at += 2;
    return c;
}

bool lex_take(parser *p, const char *text)
{
    size_t start = p->at;
    for (; *text; text++, p->at++) {
        if (lex_peek(p) != *text) {
            p->at = start;
            return false;
        }
    }
    return true;
}

bool lex_keyword(parser *p, const char *keyword)
{
    size_t start = p->at;
    if (lex_take(p, keyword) && ends_word(lex_peek(p)))
        return true;
    p->at = start;
    return false;
}

bool lex_sees(parser *p, const char *keyword)
{
    size_t start = p->at;
    bool found = lex_keyword(p, keyword);
    p->at = start;
    return found;
}

bool lex_sees_word(parser *p)
{
    char c = lex_blanks(p);
    return !ends_word(c) || ((c == '<' || c == '>') && p->code[p->at + 1] == '(');
}

char lex_blanks(parser *p)
{
    char c;
    while ((c = lex_peek(p)) == ' ' || c == '\t')
        p->at++;
    if (c != '#')
        return c;
    p->at += strcspn(p->code + p->at, "\n");
    return p->code[p->at];
}

char lex_lines(parser *p)
{
    char c;
    while ((c = lex_blanks(p)) == '\n')
        lex_line_end(p);
    return c;
}

/* Adds one line without its end. Lines that a backslash continues are joined where the body expands. */
static void read_body_line(parser *p, const redirection *r, draft *body)
{
    while (r->kind == REDIRECT_HERE_TABS && lex_raw(p) == '\t')
        p->at++;
    for (char c; (c = r->body_expands ? lex_peek(p) : lex_raw(p)) && c != '\n';) {
        const char *rest = p->code + p->at;
        size_t len = c == '\\' ? 1U + (r->body_expands && rest[1]) : strcspn(rest, "\\\n");
        draft_add(body, rest, len);
        p->at += len;
    }
}

static void read_body(parser *p, redirection *r)
{
    draft body = { .pool = p->pool };
    size_t len = strlen(r->delimiter);
    int first_line = lex_line(p) - 1;
    for (;;) {
        if (!lex_raw(p)) {
            p->warning = pool_format(p->pool, "here-document at line %d delimited by end-of-file (wanted `%s')",
                                     first_line, r->delimiter);
            break;
        }
        size_t start = body.len;
        read_body_line(p, r, &body);
        const char *line = draft_done(&body) + start;
        if (!strncmp(line, r->delimiter, len) && (!line[len] || (p->substitutions && line[len] == ')'))) {
            p->at = line[len] ? p->at - strlen(line + len) : p->at + (p->code[p->at] == '\n');
            body.len = start;
            break;
        }
        p->at += p->code[p->at] == '\n';
        draft_char(&body, '\n');
    }
    r->body = draft_done(&body);
}

void lex_line_end(parser *p)
{
    p->at += p->code[p->at] == '\n';
    for (; p->unread; p->unread = p->unread->next_unread)
        read_body(p, p->unread);
}

static const char *skip_nested(const char *at, int depth);

static const char *find_closer(const char *open, int depth)
{
    char opener = *open, closer = opener == '(' ? ')' : opener == '[' ? ']' : opener == '{' ? '}' : '"';
    size_t nested = 0;
    for (const char *at = open + 1; *at;) {
        if (*at == closer && nested-- == 0)
            return at;
        nested += *at == opener && opener != '{';
        at = opener == '"' && (*at == '\'' || (*at == '$' && at[1] == '\'')) ? at + 1 : skip_nested(at, depth + 1);
    }
    return NULL;
}

static const char *skip_nested(const char *at, int depth)
{
    if (*at == '\\')
        return at + 1 + (at[1] != 0);
    bool dollar = *at == '$' && one_of(at[1], "({'");
    at += dollar;
    if (*at == '\'' || *at == '`') {
        const char *end = at + 1;
        for (; *end && *end != *at; end++)
            end += *end == '\\' && end[1] && (dollar || *at == '`');
        return end + (*end != 0);
    }
    if (!dollar && *at != '"')
        return at + (*at != 0);
    const char *end = depth < DEEPEST_QUOTING ? find_closer(at, depth) : NULL;
    return end ? end + 1 : at + strlen(at);
}

const char *sh_skip_quoted(const char *at)
{
    return skip_nested(at, 0);
}

const char *sh_closing_bracket(const char *open)
{
    return find_closer(open, 0);
}

size_t lex_closing(parser *p, size_t open)
{
    const char *end;
    while (!(end = sh_closing_bracket(p->code + open)) && read_more_code(p))
        continue;
    return end ? (size_t)(end - p->code) : 0;
}

bool lex_alias(parser *p)
{
    if (!p->aliases || !lex_blanks(p))
        return false;
    size_t len = 0;
    while (!ends_word(p->code[p->at + len]))
        len++;
    const char *name = pool_copy(p->pool, p->code + p->at, len);
    const variable *alias = table_find(p->aliases, sh_identifier(name));
    while (p->expanding_count && p->expanding[p->expanding_count - 1].end <= p->at)
        p->expanding_count--;
    for (int i = 0; alias && i < p->expanding_count; i++)
        if (same(p->expanding[i].name, name))
            return false;
    if (!alias || p->expanding_count == MOST_NESTED_ALIASES)
        return false;
    task_poll();
    own_code(p);
    str_reserve(&p->owned, alias->len);
    char *here = p->owned.ptr + p->at;
    memmove(here + alias->len, here + len, p->owned.len - p->at - len);
    memcpy(here, alias->value, alias->len);
    p->owned.len += alias->len - len;
    p->code = str_text(&p->owned);
    for (int i = 0; i < p->expanding_count; i++)
        p->expanding[i].end += alias->len - len;
    p->expanding[p->expanding_count].name = name;
    p->expanding[p->expanding_count++].end = p->at + alias->len;
    if (p->alias_follows > p->at)
        p->alias_follows += alias->len - len;
    else
        p->alias_follows = alias->len && one_of(alias->value[alias->len - 1], " \t") ? p->at + alias->len : 0;
    return true;
}

int lex_line(parser *p)
{
    for (; p->counted < p->at; p->counted++)
        p->line += p->code[p->counted] == '\n';
    for (; p->counted > p->at; p->counted--)
        p->line -= p->code[p->counted - 1] == '\n';
    return p->line;
}

char *lex_since(parser *p, size_t start)
{
    return pool_copy(p->pool, p->code + start, p->at - start);
}

void lex_enter(parser *p)
{
    task_poll();
    sh_check_stack();
    if (++p->depth > DEEPEST_SYNTAX)
        task_fail_run("The script was stopped because its syntax nests too deeply. Flatten it.");
}

node *lex_node(parser *p, node_kind kind)
{
    node *n = LEX_NEW(p, node);
    n->kind = kind;
    n->line = lex_line(p);
    return n;
}

void lex_fail(parser *p, const char *format, ...)
{
    if (p->error)
        return;
    va_list args;
    va_start(args, format);
    p->error = pool_vformat(p->pool, format, args);
    va_end(args);
    p->error_line = lex_line(p);
    if (!p->unfinished && !p->code[p->at + strspn(p->code + p->at, " \t\n")] && strstr(p->error, "conditional")) {
        p->unfinished = true;
        p->error = pool_format(p->pool, "%s: unexpected end of file", p->error);
    }
}

void lex_unexpected(parser *p)
{
    char c = lex_blanks(p);
    if (p->error)
        return;
    if (!c) {
        p->unfinished = true;
        lex_fail(p, "syntax error: unexpected end of file");
        return;
    }
    const char *token = p->code + p->at, *start = token;
    int len = 1;
    if (one_of(c, ";&|<>"))
        len += token[1] == c || (token[1] == '&' && c != '&');
    while (!ends_word(c) && !ends_word(token[len]))
        len++;
    while (start > p->code && start[-1] != '\n')
        start--;
    p->error_code = pool_copy(p->pool, start, strcspn(start, "\n"));
    lex_fail(p, "syntax error near unexpected token `%.*s'", c == '\n' ? 7 : len, c == '\n' ? "newline" : token);
}

void lex_unclosed(parser *p, char closer, size_t start)
{
    if (p->error)
        return;
    size_t end = p->at;
    p->at = start;
    p->unfinished = true;
    lex_fail(p, "syntax error: unexpected end of file while looking for matching `%c'", closer);
    p->at = end;
}

bool sh_parse_finished(const parser *p)
{
    return !p->reads_input && !p->code[p->at + strspn(p->code + p->at, " \t\n")];
}

void sh_unit_release(unit *u)
{
    if (!u || --u->users)
        return;
    pool_free(&u->pool);
    task_free(u);
}

size_t sh_name_length(const char *text)
{
    size_t len = 0;
    while (is_name_char(text[len]))
        len++;
    return is_decimal(*text) ? 0 : len;
}

bool sh_is_name(const char *text)
{
    return *text && !text[sh_name_length(text)];
}
