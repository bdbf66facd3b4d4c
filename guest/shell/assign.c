/* Assignments, and variables written back as assignments. */
#include "shell/expand.h"
#include "shell/quote.h"
#include "shell/run.h"
#include "shell/variables.h"

const element_list *sh_list_for(const element_list *lists, const char *operand)
{
    while (lists && lists->operand != operand)
        lists = lists->next;
    return lists;
}

element_list *sh_expand_elements(shell *sh, const assignment *first, bool associative)
{
    pool *p = &sh->scratch;
    element_list *list = pool_zeroed(p, sizeof *list);
    for (const assignment *a = first; a && !sh->flow; a = a->next) {
        if (a->subscript) {
            const char *key = sh_expand(sh, a->subscript, associative ? AS_STRING : AS_ARITHMETIC);
            while (list->keys.count < list->values.count)
                strings_add(p, &list->keys, NULL);
            strings_add(p, &list->keys, pool_format(p, "%c%s", a->append ? '+' : '=', key));
        }
        if (a->subscript || associative)
            strings_add(p, &list->values, sh_expand(sh, a->value, AS_STRING));
        else
            sh_expand_fields(sh, a->value, &list->values);
    }
    return list;
}

element_list *sh_expand_elements_text(shell *sh, const char *text, bool associative)
{
    parser p = sh_start_parser(sh, text);
    const assignment *first = sh_parse_elements(&p);
    if (!p.error && p.code[p.at])
        p.error = "syntax error: text follows the array's closing parenthesis";
    element_list *list = NULL;
    if (p.error)
        sh_error(sh, "%s", p.error);
    else
        list = sh_expand_elements(sh, first, associative);
    for (size_t i = 0; list && i < list->values.count; i++)
        list->values.items[i] = pool_text(&sh->scratch, list->values.items[i]);
    sh_drop_unit(sh);
    return sh->flow ? NULL : list;
}

bool sh_store_elements(shell *sh, const place *at, const element_list *list, bool append)
{
    if (at->is_element || at->all)
        return !sh_error(sh, "%s[%s]: cannot assign list to array member", at->name.text, at->key.text);
    variable *v = sh_edit(sh, at);
    if (!v)
        return false;
    if (!append)
        variable_clear(v);
    v->flags &= (uint16_t)~VAR_NAMEREF;
    place element = *at;
    element.is_element = true;
    element.key.index = array_end(variable_array(v, VAR_INDEXED));
    bool associative = v->flags & VAR_ASSOCIATIVE;
    for (size_t i = 0; i < list->values.count && !sh->flow; i++) {
        const char *key = i < list->keys.count ? list->keys.items[i] : NULL, *value = list->values.items[i];
        if (associative && (!list->keys.count || !list->keys.items[0])) {
            element.key.text = value;
            value = ++i < list->values.count ? list->values.items[i] : "";
        } else if (associative && !key) {
            sh_error(sh, "%s: %s: must use subscript when assigning associative array", at->name.text, value);
            continue;
        }
        if (!key || sh_select_element(sh, &element, key + 1))
            sh_store(sh, &element, value, key && *key == '+');
        element.key.index = (int64_t)((uint64_t)element.key.index + 1);
    }
    return !sh->flow;
}

void sh_assign(shell *sh, const assignment *a)
{
    place at;
    const char *value = a->value ? sh_expand(sh, a->value, AS_STRING) : NULL;
    bool done = !sh->flow;
    if (done && sh->option[SET_XTRACE])
        sh_trace_assignment(sh, a, value);
    if (a->subscript && !*a->subscript->raw)
        done = !sh_error(sh, "%s[]: bad array subscript", a->name.text);
    done = done && sh_locate(sh, a->name, a->subscript, &at);
    if (done && value) {
        done = sh_store(sh, &at, value, a->append);
    } else if (done) {
        const variable *v = sh_variable(sh, &at);
        const element_list *list = sh_expand_elements(sh, a->elements, v && (v->flags & VAR_ASSOCIATIVE));
        done = !sh->flow && sh_store_elements(sh, &at, list, a->append);
    }
    if (!done && !sh->flow && (sh->option[SET_ERREXIT] || sh->option[SET_POSIX]))
        sh_exit(sh, 1);
    if (!done)
        sh_discard(sh);
}

char *sh_attribute_letters(shell *sh, const variable *v)
{
    draft letters = { .pool = &sh->scratch };
    for (size_t i = 0; v && ATTRIBUTE_LETTERS[i]; i++)
        if (v->flags & (1U << i))
            draft_char(&letters, ATTRIBUTE_LETTERS[i]);
    return draft_done(&letters);
}

char *sh_value_text(shell *sh, const variable *v)
{
    draft out = { .pool = &sh->scratch };
    if (!v->items) {
        sh_quote(&out, v->value, QUOTE_DOUBLE);
        return draft_done(&out);
    }
    bool associative = v->flags & VAR_ASSOCIATIVE;
    draft_char(&out, '(');
    for (array_cursor each = { 0 }; array_next(v->items, &each);) {
        if (associative) {
            draft_char(&out, '[');
            sh_quote(&out, each.key.text, QUOTE_KEY);
        } else {
            draft_format(&out, "%s[%lld", out.len > 1 ? " " : "", (long long)each.key.index);
        }
        draft_text(&out, "]=");
        sh_quote(&out, each.value, QUOTE_DOUBLE);
        draft_text(&out, associative ? " " : "");
    }
    draft_char(&out, ')');
    return draft_done(&out);
}

char *sh_declaration(shell *sh, const variable *v)
{
    const char *letters = sh_attribute_letters(sh, v);
    bool is_set = v->value || v->items;
    return pool_format(&sh->scratch, "declare -%s %s%s%s", *letters ? letters : "-", v->name, is_set ? "=" : "",
                       is_set ? sh_value_text(sh, v) : "");
}
