#include "commands/tool/tree.h"

#include "commands/lib/utf8.h"

#include <stdlib.h>

enum { MOST_DEPTH = 256 };

static const char DIGITS[] = "0123456789";

static bool skip(const char **at, const char *word)
{
    size_t len = strlen(word);
    bool found = strncmp(*at, word, len) == 0;
    *at += found ? len : 0;
    return found;
}

static bool skip_any(const char **at, const char *set)
{
    size_t len = strspn(*at, set);
    *at += len;
    return len > 0;
}

static bool skip_mark(const char **at, const char *mark)
{
    skip_any(at, " \t\r\n");
    return skip(at, mark);
}

static bool skip_number(const char **at)
{
    skip(at, "-");
    if (!(skip(at, "0") || skip_any(at, DIGITS)) || (skip(at, ".") && !skip_any(at, DIGITS)))
        return false;
    if (!skip(at, "e") && !skip(at, "E"))
        return true;
    *at += **at == '+' || **at == '-';
    return skip_any(at, DIGITS);
}

/* Surrogates are not joined: the core writes none in a schema, and other strings are only checked. */
static bool read_escape(const char **at, str *text)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = **at ? strchr(letters, **at) : NULL;
    if (letter) {
        str_add_char(text, meanings[letter - letters]);
        ++*at;
        return true;
    }
    char hex[5] = { 0 };
    if (!skip(at, "u") || strspn(strncpy(hex, *at, 4), "0123456789abcdefABCDEF") < 4)
        return false;
    *at += 4;
    char *end = str_reserve(text, 4);
    text->len += utf8_encode((uint32_t)strtoul(hex, NULL, 16), end);
    return true;
}

/* From after the opening quote. */
static const char *read_string(const char **at)
{
    str text = { 0 };
    while (**at != '"') {
        if ((unsigned char)**at < ' ')
            return NULL;
        char c = *(*at)++;
        if (c != '\\')
            str_add_char(&text, c);
        else if (!read_escape(at, &text))
            return NULL;
    }
    ++*at;
    return str_text(&text);
}

static node *read_value(const char **at, int depth);

static bool read_parts(const char **at, node *parent, const char *closer, int depth)
{
    if (skip_mark(at, closer))
        return true;
    node **link = &parent->first;
    do {
        const char *key = NULL;
        if (parent->kind == NODE_OBJECT && !(skip_mark(at, "\"") && (key = read_string(at)) && skip_mark(at, ":")))
            return false;
        if (depth == MOST_DEPTH || !(*link = read_value(at, depth + 1)))
            return false;
        (*link)->key = key;
        link = &(*link)->next;
    } while (skip_mark(at, ","));
    return skip(at, closer);
}

static node *read_value(const char **at, int depth)
{
    node *n = task_zalloc(sizeof *n);
    n->kind = skip_mark(at, "\"") ? NODE_STRING
              : skip(at, "[")     ? NODE_ARRAY
              : skip(at, "{")     ? NODE_OBJECT
              : skip(at, "true")  ? NODE_TRUE
              : skip(at, "false") ? NODE_FALSE
              : skip(at, "null")  ? NODE_NULL
                                  : NODE_NUMBER;
    if (n->kind == NODE_STRING)
        return (n->text = read_string(at)) ? n : NULL;
    if (n->kind == NODE_ARRAY || n->kind == NODE_OBJECT)
        return read_parts(at, n, n->kind == NODE_ARRAY ? "]" : "}", depth) ? n : NULL;
    return n->kind != NODE_NUMBER || skip_number(at) ? n : NULL;
}

const node *tree_read(span text, size_t *error_at)
{
    const char *at = text.ptr;
    const node *root = read_value(&at, 0);
    if (root && skip_mark(&at, "") && at == text.ptr + text.len)
        return root;
    if (error_at)
        *error_at = (size_t)(at - text.ptr) + 1;
    return NULL;
}

const node *tree_member(const node *object, const char *key)
{
    const node *member = object && object->kind == NODE_OBJECT ? object->first : NULL;
    while (member && strcmp(member->key, key) != 0)
        member = member->next;
    return member;
}

const node *tree_item(const node *array, size_t index)
{
    const node *item = array && array->kind == NODE_ARRAY ? array->first : NULL;
    for (; item && index; index--)
        item = item->next;
    return item;
}
