/* The parser's own helpers. After an error the code seems to end, so that every loop stops and no caller must check. */
#pragma once

#include "shell/syntax.h"

/* The next character, or 0 at the end. lex_peek() first drops any backslash-newline. */
char lex_raw(parser *p);
char lex_peek(parser *p);

/* Consumes `text` if it is next. */
bool lex_take(parser *p, const char *text);

/* Whether `keyword` is next as a whole word; lex_keyword() consumes it. */
bool lex_sees(parser *p, const char *keyword);
bool lex_keyword(parser *p, const char *keyword);

/* Skips blanks and a comment, and returns the next character. lex_lines() skips line ends too. */
char lex_blanks(parser *p);
char lex_lines(parser *p);

/* Consumes a line end, and the here-documents after it. */
void lex_line_end(parser *p);

/* The offset of the bracket that closes the one at the offset `open`, or 0. */
size_t lex_closing(parser *p, size_t open);

/* Replaces the next word by its alias, if it has one. */
bool lex_alias(parser *p);

int lex_line(parser *p);
char *lex_since(parser *p, size_t start);
void lex_enter(parser *p);

void lex_fail(parser *p, const char *format, ...) PRINTF_LIKE(2);
void lex_unexpected(parser *p);
void lex_unclosed(parser *p, char closer, size_t start);

static inline bool ends_word(char c)
{
    return c == 0 || c == ' ' || c == '\n' || c == ';' || c == '\t' || c == '|' || c == '&' || c == ')' || c == '(' ||
           c == '<' || c == '>';
}

bool lex_sees_word(parser *p);

#define LEX_NEW(p, type) ((type *)pool_zeroed((p)->pool, sizeof(type)))

node *lex_node(parser *p, node_kind kind);

/* A word that must be there. */
word *sh_parse_operand(parser *p, quoting how);

/* NULL, with nothing consumed, if no assignment is next. With `lists_only`, only name=(...) counts. */
assignment *sh_parse_assignment(parser *p, bool lists_only);

/* At "((": the expression, or NULL with nothing consumed if these are nested subshells. */
word *sh_parse_arithmetic(parser *p);

/* After "$(" or "<(": the commands and the closing parenthesis. */
node *sh_parse_substitution(parser *p);

/* After "[[". */
node *sh_parse_condition(parser *p);
