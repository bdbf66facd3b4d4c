#include "shell/variables.h"

#include "shell/expand.h"

enum { LONGEST_NAMEREF_CHAIN = 8 };

const variable *sh_variable(shell *sh, const place *at)
{
    const variable *v = table_find(sh->kept.tables[TABLE_VARIABLES], at->name);
    while (v && v->level > at->level)
        v = v->outer;
    return v && v->special ? sh_refresh(sh, v) : v;
}

const variable *sh_find(shell *sh, const char *name)
{
    place at = place_of(sh_identifier(name));
    return sh_variable(sh, &at);
}

bool sh_is_reference(const char *text)
{
    size_t len = sh_name_length(text);
    if (!len || !text[len])
        return len > 0;
    const char *last = text + strlen(text) - 1;
    return text[len] == '[' && *last == ']' && last > text + len + 1;
}

static const variable *find_plain(const shell *sh, const place *at)
{
    const variable *v = table_find(sh->kept.tables[TABLE_VARIABLES], at->name);
    while (v && v->level > at->level)
        v = v->outer;
    return v;
}

static bool is_associative(const shell *sh, const place *at)
{
    const variable *v = find_plain(sh, at);
    return v && (v->flags & VAR_ASSOCIATIVE);
}

void sh_select_index(shell *sh, place *at)
{
    const variable *v = at->key.index < 0 ? sh_variable(sh, at) : NULL;
    at->is_element = true;
    if (v)
        at->key.index += v->items ? array_end(v->items) : v->value != NULL;
}

bool sh_select_element(shell *sh, place *at, const char *subscript)
{
    at->is_element = true;
    at->key.text = subscript;
    if (is_associative(sh, at))
        return !sh->flow;
    const char *builtin = sh->builtin;
    sh->builtin = NULL;
    at->key.index = sh_calculate(sh, subscript);
    sh->builtin = builtin;
    sh_select_index(sh, at);
    return !sh->flow;
}

static bool selects_all(place *at, const char *subscript)
{
    if (!one_of(subscript[0], "@*") || subscript[1])
        return false;
    at->all = subscript[0];
    at->key.text = at->all == '@' ? "@" : "*";
    return true;
}

/* Sets the name from "name" or "name[subscript]", and returns the subscript or NULL. */
static const char *split_reference(shell *sh, const char *text, place *at)
{
    size_t len = sh_name_length(text);
    at->name = sh_identifier(pool_copy(&sh->scratch, text, len));
    return text[len] ? pool_copy(&sh->scratch, text + len + 1, strlen(text + len) - 2) : NULL;
}

static bool select_by_text(shell *sh, place *at, const char *subscript)
{
    if (selects_all(at, subscript))
        return true;
    bool associative = is_associative(sh, at);
    bool is_expanded = associative && sh->builtin && sh->kept.shopt[SHOPT_ASSOC_EXPAND_ONCE];
    return sh_select_element(sh, at, is_expanded ? subscript : sh_expand_subscript(sh, subscript, associative));
}

static bool follow_namerefs(shell *sh, place *at)
{
    const char *first = at->name.text;
    for (int steps = 0;; steps++) {
        const variable *v = find_plain(sh, at);
        if (!v || !(v->flags & VAR_NAMEREF) || !v->value || !sh_is_reference(v->value))
            return true;
        if (steps == LONGEST_NAMEREF_CHAIN)
            return !sh_error(sh, "warning: %s: circular name reference", first);
        const char *subscript = split_reference(sh, v->value, at);
        if (v->level && same(at->name.text, v->name))
            at->level = 0;
        if (subscript) {
            sh_check_stack();
            return follow_namerefs(sh, at) && select_by_text(sh, at, subscript);
        }
    }
}

static bool refuse_second_subscript(shell *sh, const place *at)
{
    return (at->is_element || at->all) && sh_error(sh, "`%s[%s]': not a valid identifier", at->name.text, at->key.text);
}

bool sh_locate(shell *sh, identifier name, const word *subscript, place *out)
{
    *out = place_of(name);
    const variable *v = table_find(sh->kept.tables[TABLE_VARIABLES], name);
    if ((v && (v->flags & VAR_NAMEREF) && !follow_namerefs(sh, out)) || (subscript && refuse_second_subscript(sh, out)))
        return false;
    if (!subscript || selects_all(out, subscript->raw))
        return true;
    bool associative = is_associative(sh, out);
    if (associative || !subscript->formula)
        return sh_select_element(sh, out, sh_expand(sh, subscript, associative ? AS_STRING : AS_ARITHMETIC));
    out->key = (array_key){ sh_calculate_word(sh, subscript), subscript->raw };
    sh_select_index(sh, out);
    return !sh->flow;
}

bool sh_locate_text(shell *sh, const char *text, place *out)
{
    *out = place_of((identifier){ 0 });
    const char *subscript = split_reference(sh, text, out);
    return follow_namerefs(sh, out) &&
           (!subscript || (!refuse_second_subscript(sh, out) && select_by_text(sh, out, subscript)));
}

static bool is_bad_element(const variable *v, const place *at)
{
    return v && (v->flags & VAR_ASSOCIATIVE) ? !*at->key.text : at->key.index < 0;
}

const char *sh_fetch(shell *sh, const place *at)
{
    const variable *v = sh_variable(sh, at);
    if (at->is_element && is_bad_element(v, at))
        sh_error(sh, "%s: bad array subscript", at->name.text);
    return !v ? NULL : v->items ? array_get(v->items, at->key) : at->key.index == 0 ? v->value : NULL;
}

const char *sh_get(shell *sh, const char *name)
{
    place at;
    return sh_locate(sh, sh_identifier(name), NULL, &at) ? sh_fetch(sh, &at) : NULL;
}

const char *sh_separators(shell *sh)
{
    const variable *v = table_find(sh->kept.tables[TABLE_VARIABLES], sh->ifs);
    const char *separators = !v ? NULL : v->items ? array_get(v->items, (array_key){ 0, "0" }) : v->value;
    return separators ? separators : " \t\n";
}

variable *sh_edit(shell *sh, const place *at)
{
    variable *v = table_edit(sh_table(sh, TABLE_VARIABLES), at->name, at->level, false);
    if (!(v->flags & VAR_READONLY))
        return v;
    sh_error(sh, "%s: readonly variable", v->name);
    return NULL;
}

/* Applies the attributes. NULL after an error. */
static const char *converted(shell *sh, const place *at, unsigned flags, const char *value, bool append)
{
    if (!(flags & VAR_INTEGER)) {
        value = sh_change_case(sh, value, flags & VAR_UPPER ? '^' : ',', true, NULL);
        return flags & VAR_CAPITALIZE ? sh_change_case(sh, value, '^', false, NULL) : value;
    }
    const char *old = append ? sh_fetch(sh, at) : NULL;
    uint64_t sum = old ? (uint64_t)sh_calculate(sh, pool_text(&sh->scratch, old)) : 0;
    sum += (uint64_t)sh_calculate(sh, value);
    return sh->flow ? NULL : pool_number(&sh->scratch, (int64_t)sum);
}

static bool store_with_care(shell *sh, const place *at, const char *value, bool append)
{
    variable *v = sh_edit(sh, at);
    if (!v)
        return false;
    if (v->flags & (VAR_INTEGER | VAR_CASE)) {
        unsigned flags = v->flags;
        if (!(value = converted(sh, at, flags, value, append)) || !(v = sh_edit(sh, at)))
            return false;
        append &= !(flags & VAR_INTEGER);
    }
    if (at->is_element || at->all || (v->flags & VAR_ARRAY)) {
        if (is_bad_element(v, at) || (at->all && !(v->flags & VAR_ASSOCIATIVE)))
            return !sh_error(sh, "%s[%s]: bad array subscript", v->name, at->key.text);
        array *items = variable_array(v, VAR_INDEXED);
        const char *old = append ? array_get(items, at->key) : NULL;
        array_put(items, at->key, old ? pool_format(&sh->scratch, "%s%s", old, value) : value);
    } else if ((v->flags & VAR_NAMEREF) && !sh_is_reference(value)) {
        return !sh_error(sh, "`%s': not a valid identifier", value);
    } else {
        variable_write(v, value, strlen(value), append);
        if (sh->option[SET_ALLEXPORT])
            v->flags |= VAR_EXPORT;
    }
    if (v->special)
        sh_special_stored(sh, v, at, value);
    return true;
}

bool sh_store(shell *sh, const place *at, const char *value, bool append)
{
    variable *v = at->is_element || at->all ? NULL : table_owned(sh->kept.tables[TABLE_VARIABLES], at->name);
    if (!v || v->level > at->level || (v->flags & ~(VAR_EXPORT | VAR_TEMPORARY)) || v->special ||
        sh->option[SET_ALLEXPORT])
        return store_with_care(sh, at, value, append);
    variable_write(v, value, text_length(value), append);
    return true;
}

bool sh_set(shell *sh, const char *reference, const char *value)
{
    place at;
    if (!sh_is_reference(reference))
        return !sh_error(sh, "`%s': not a valid identifier", reference);
    return sh_locate_text(sh, reference, &at) && sh_store(sh, &at, value, false);
}

bool sh_set_number(shell *sh, const char *reference, int64_t value)
{
    return sh_set(sh, reference, pool_number(&sh->scratch, value));
}

bool sh_set_array(shell *sh, const char *name, char *const *values, size_t count)
{
    place at;
    if (!sh_is_name(name))
        return !sh_error(sh, "`%s': not a valid identifier", name);
    if (!sh_locate_text(sh, name, &at))
        return false;
    if (is_associative(sh, &at))
        return !sh_error(sh, "%s: not an indexed array", name);
    return sh_store_elements(sh, &at, &(element_list){ .values = { (char **)values, count, 0 } }, false);
}

static bool unset_element(shell *sh, const place *at)
{
    variable *v = sh_edit(sh, at);
    if (at->all && !(v->flags & VAR_ASSOCIATIVE) && v->items) {
        variable_clear(v);
        variable_array(v, VAR_INDEXED);
    } else if (is_bad_element(v, at)) {
        return !sh_error(sh, "[%s]: bad array subscript", at->key.text);
    } else if (!(v->flags & VAR_ARRAY)) {
        return !sh_error(sh, "%s: not an array variable", v->name);
    } else if (v->items) {
        array_remove(v->items, at->key);
    }
    return true;
}

bool sh_unset(shell *sh, const place *at)
{
    const variable *found = find_plain(sh, at);
    if (!found)
        return true;
    if (found->flags & VAR_READONLY)
        return !sh_error(sh, "%s: cannot unset: readonly variable", found->name);
    if (at->all || (at->is_element && ((found->flags & VAR_ARRAY) || at->key.index != 0)))
        return unset_element(sh, at);
    bool stays_local = found->level == sh->function_level || sh->kept.shopt[SHOPT_LOCALVAR_UNSET];
    if (found->level && stays_local && !(found->flags & VAR_TEMPORARY)) {
        variable *v = sh_edit(sh, at);
        variable_clear(v);
        v->flags = 0;
    } else {
        table_remove(sh_table(sh, TABLE_VARIABLES), at->name, at->level);
    }
    return true;
}

size_t sh_open_scope(shell *sh)
{
    sh->level++;
    return sh->locals.len;
}

variable *sh_make_local(shell *sh, identifier name, int level)
{
    str_add(&sh->locals, name.text, strlen(name.text) + 1);
    str_add(&sh->locals, &level, sizeof level);
    return table_edit(sh_table(sh, TABLE_VARIABLES), name, level, true);
}

void sh_close_scope(shell *sh, size_t mark)
{
    table **variables = sh_table(sh, TABLE_VARIABLES);
    size_t kept = mark;
    for (size_t at = mark, size; at < sh->locals.len; at += size) {
        const char *record = sh->locals.ptr + at;
        int level;
        size = strlen(record) + 1 + sizeof level;
        memcpy(&level, record + size - sizeof level, sizeof level);
        if (level < sh->level) {
            memmove(sh->locals.ptr + kept, record, size);
            kept += size;
            continue;
        }
        identifier name = sh_identifier(record);
        const variable *v = table_find(*variables, name);
        if (v && v->level >= level)
            table_remove(variables, name, ANY_LEVEL);
    }
    sh->locals.len = kept;
    sh->level--;
}
