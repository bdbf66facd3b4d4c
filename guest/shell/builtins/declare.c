/* declare, local, export, readonly and unset. */
#include "shell/builtins/builtins.h"
#include "shell/quote.h"

typedef struct {
    unsigned on, off; /* attributes */
    bool is_local, is_global, inherits;
    bool only_marks; /* export and readonly */
} request;

/* name[subscript]+=value, taken apart. */
typedef struct {
    identifier name;
    const char *reference; /* the name with its subscript */
    const char *value;     /* NULL without = */
    const element_list *list;
    bool has_subscript, append;
} operand;

static unsigned attributes_of(uint64_t letters)
{
    unsigned flags = 0;
    for (size_t i = 0; letters && ATTRIBUTE_LETTERS[i]; i++)
        flags |= letters & letter_bit(ATTRIBUTE_LETTERS[i]) ? 1U << i : 0;
    return flags;
}

void sh_show_function(shell *sh, const variable *f)
{
    draft text = { .pool = &sh->scratch };
    sh_print_function(&text, f->name, f->body);
    put(&sh->out, text.ptr, text.len);
    put_char(&sh->out, '\n');
}

int sh_list_variables(shell *sh)
{
    strings names = table_names(*sh_table(sh, TABLE_VARIABLES), &sh->scratch);
    for (size_t i = 0; i < names.count; i++) {
        const variable *v = sh_find(sh, names.items[i]);
        if (v->items)
            put_format(&sh->out, "%s=%s\n", v->name, sh_value_text(sh, v));
        else if (v->value)
            put_format(&sh->out, "%s=%s\n", v->name,
                       *v->value ? sh_quoted(&sh->scratch, v->value, QUOTE_IF_NEEDED) : "");
    }
    names = table_names(sh->option[SET_POSIX] ? NULL : *sh_table(sh, TABLE_FUNCTIONS), &sh->scratch);
    for (size_t i = 0; i < names.count; i++)
        sh_show_function(sh, sh_function(sh, names.items[i]));
    return 0;
}

static void show_variable(shell *sh, const request *r, const variable *v)
{
    const char *line = sh_declaration(sh, v);
    if (r->only_marks && sh->option[SET_POSIX])
        put_format(&sh->out, "%s%s\n", sh->builtin, strchr(line + strlen("declare "), ' '));
    else
        put_format(&sh->out, "%s\n", line);
}

static int show_variables(shell *sh, const call *c, const request *r, bool locals_only)
{
    strings names =
        c->argc ? (strings){ c->argv, c->argc, 0 } : table_names(*sh_table(sh, TABLE_VARIABLES), &sh->scratch);
    unsigned kinds = c->argc ? 0 : r->on & VAR_ARRAY, wanted = c->argc ? 0 : r->on & ~(unsigned)VAR_ARRAY;
    int status = 0;
    for (size_t i = 0; i < names.count; i++) {
        const variable *v = sh_find(sh, names.items[i]);
        if (v && (!locals_only || v->level == sh->function_level) && sh_is_name(v->name)) {
            if ((!kinds || (v->flags & kinds)) && (!wanted || (v->flags & wanted)))
                show_variable(sh, r, v);
        } else if (c->argc) {
            status = sh_error(sh, "%s: not found", names.items[i]);
        }
    }
    return status;
}

static int declare_functions(shell *sh, const call *c, const request *r)
{
    strings names =
        c->argc ? (strings){ c->argv, c->argc, 0 } : table_names(*sh_table(sh, TABLE_FUNCTIONS), &sh->scratch);
    unsigned allowed = VAR_EXPORT | VAR_READONLY | VAR_TRACE;
    int status = 0;
    for (size_t i = 0; i < names.count; i++) {
        const variable *f = sh_function(sh, names.items[i]);
        if (!f) {
            status = r->only_marks   ? sh_error(sh, "%s: not a function", names.items[i])
                     : given(c, 'p') ? sh_error(sh, "%s: not found", names.items[i])
                                     : 1;
        } else if (c->argc && (r->on | r->off) && !given(c, 'p')) {
            variable *edited = table_edit(sh_table(sh, TABLE_FUNCTIONS), sh_identifier(names.items[i]), 0, false);
            edited->flags = (uint16_t)((edited->flags | (r->on & allowed)) & ~(r->off & ~(unsigned)VAR_READONLY));
        } else if (c->argc && given(c, 'F') && sh->kept.shopt[SHOPT_EXTDEBUG]) {
            put_format(&sh->out, "%s %d %s\n", f->name, f->body->line, f->code->source);
        } else if (c->argc && given(c, 'F') && !given(c, 'p')) {
            put_format(&sh->out, "%s\n", f->name);
        } else if (!r->on || (f->flags & r->on)) {
            if (!given(c, 'F'))
                sh_show_function(sh, f);
            if (given(c, 'F') || (f->flags && (!c->argc || given(c, 'p'))))
                put_format(&sh->out, "declare -f%s %s\n", sh_attribute_letters(sh, f), f->name);
        }
    }
    return status;
}

static bool parse_operand(shell *sh, const char *text, const request *r, operand *out)
{
    size_t len = sh_name_length(text);
    const char *end = text + len, *close = *end == '[' ? sh_closing_bracket(end) : NULL;
    *out = (operand){ sh_identifier(pool_copy(&sh->scratch, text, len)), .list = sh_list_for(sh->lists, text) };
    out->has_subscript = close && close > end + 1 && !r->only_marks;
    end = out->has_subscript ? close + 1 : end;
    out->reference = out->has_subscript ? pool_copy(&sh->scratch, text, (size_t)(end - text)) : out->name.text;
    out->append = end[0] == '+' && end[1] == '=';
    end += out->append;
    out->value = *end == '=' ? end + 1 : NULL;
    return (len && (!*end || out->value)) || !sh_error(sh, "`%s': not a valid identifier", text);
}

static bool make_local(shell *sh, const request *r, identifier name)
{
    const variable *outer = table_find(*sh_table(sh, TABLE_VARIABLES), name);
    while (outer && outer->level > sh->function_level)
        outer = outer->outer;
    if (outer && outer->level == sh->function_level)
        return true;
    if (outer && (outer->flags & VAR_READONLY) && !outer->level)
        return !sh_error(sh, "%s: readonly variable", name.text);
    bool is_temporary = outer && (outer->flags & VAR_TEMPORARY) && outer->level == sh->function_level - 1;
    bool inherits = outer && (r->inherits || sh->kept.shopt[SHOPT_LOCALVAR_INHERIT] || is_temporary);
    variable *v = sh_make_local(sh, name, sh->function_level);
    outer = v->outer;
    v->flags = !outer ? 0 : outer->flags & (inherits ? ~(VAR_NAMEREF | VAR_TEMPORARY | VAR_READONLY) : VAR_EXPORT);
    if (!inherits || !outer)
        return true;
    if (outer->value)
        variable_write(v, outer->value, outer->len, false);
    v->items = array_copy(outer->items);
    return true;
}

/* The variable that gets the attributes. Its subscript waits, since they decide how that is read. */
static bool find_target(shell *sh, const request *r, const operand *o, place *at)
{
    if (r->is_local && !make_local(sh, r, o->name))
        return false;
    *at = place_of(o->name);
    at->level = r->is_global ? 0 : r->is_local ? sh->function_level : ANY_LEVEL;
    const variable *v = sh_variable(sh, at);
    if (!v || !(v->flags & VAR_NAMEREF) || ((r->on | r->off) & VAR_NAMEREF))
        return true;
    return sh_locate(sh, o->name, NULL, at);
}

static bool check_nameref(shell *sh, const request *r, const operand *o, const variable *v)
{
    const char *target = o->value ? o->value : v ? v->value : NULL;
    if (o->has_subscript || o->list || (v && (v->flags & VAR_ARRAY)))
        return !sh_error(sh, "%s: reference variable cannot be an array", o->reference);
    if (target && !o->append && !sh_is_reference(target))
        return !sh_error(sh, "`%s': invalid variable name for name reference", target);
    if (target && same(target, o->name.text))
        return r->is_local ? sh_error(sh, "warning: %s: circular name reference", target)
                           : !sh_error(sh, "%s: nameref variable self references not allowed", target);
    return true;
}

static bool check_attributes(shell *sh, const request *r, const operand *o, const variable *v)
{
    unsigned flags = v ? v->flags : 0;
    const char *name = v ? v->name : "";
    if ((r->on & VAR_NAMEREF) && !check_nameref(sh, r, o, v))
        return false;
    if ((flags & VAR_READONLY) && (o->value || (r->off & VAR_READONLY)))
        return !sh_error(sh, "%s: readonly variable", name);
    if (flags & r->off & VAR_ARRAY)
        return !sh_error(sh, "%s: cannot destroy array variables in this way", name);
    if ((flags & VAR_INDEXED) && (r->on & VAR_ASSOCIATIVE))
        return !sh_error(sh, "%s: cannot convert indexed to associative array", name);
    if ((flags & VAR_ASSOCIATIVE) && (r->on & VAR_ARRAY) == VAR_INDEXED)
        return !sh_error(sh, "%s: cannot convert associative to indexed array", name);
    return true;
}

static void set_attributes(variable *v, const request *r, const operand *o)
{
    unsigned kind = r->on & VAR_ASSOCIATIVE                     ? VAR_ASSOCIATIVE
                    : (r->on & VAR_INDEXED) || o->has_subscript ? VAR_INDEXED
                                                                : 0;
    if (r->only_marks && !o->value)
        kind = 0;
    if (kind && v->value)
        variable_array(v, kind);
    else if (!(v->flags & VAR_ARRAY))
        v->flags |= (uint16_t)kind;
    unsigned off = r->off | (r->on & VAR_CASE ? VAR_CASE : 0),
             on = r->on & ~(unsigned)(VAR_ARRAY | VAR_READONLY) & ~r->off;
    if ((on & VAR_LOWER) && (on & VAR_UPPER))
        on &= ~(unsigned)VAR_CASE;
    v->flags = (uint16_t)((v->flags & ~off) | on);
}

static bool assign_operand(shell *sh, const request *r, const operand *o, place *at)
{
    const variable *v = sh_variable(sh, at);
    const element_list *list = o->list;
    bool takes_list = r->only_marks ? r->on & VAR_ARRAY : v->flags & VAR_ARRAY;
    if (!list && takes_list && !o->has_subscript && *o->value == '(' && o->value[strlen(o->value) - 1] == ')' &&
        !(list = sh_expand_elements_text(sh, o->value, v->flags & VAR_ASSOCIATIVE)))
        return false;
    if (o->has_subscript && !sh_locate_text(sh, o->reference, at))
        return false;
    return list ? sh_store_elements(sh, at, list, o->append) : sh_store(sh, at, o->value, o->append);
}

/* `name=value export name` outlasts the command. */
static void keep_temporary(shell *sh, place *at)
{
    const variable *v = sh_variable(sh, at);
    if (!v || !(v->flags & VAR_TEMPORARY) || v->level != sh->level || !v->value)
        return;
    const char *value = pool_text(&sh->scratch, v->value);
    table_remove(sh_table(sh, TABLE_VARIABLES), at->name, ANY_LEVEL);
    if (sh_store(sh, at, value, false))
        sh_edit(sh, at)->flags |= VAR_EXPORT;
}

static bool declare_operand(shell *sh, const request *r, const char *text)
{
    operand o;
    place at;
    if (!parse_operand(sh, text, r, &o) || !find_target(sh, r, &o, &at))
        return false;
    if (r->only_marks && o.value && !o.list && sh->option[SET_XTRACE])
        sh_trace(sh, "%.*s%s", (int)(o.value - text), text,
                 *o.value ? sh_quoted(&sh->scratch, o.value, QUOTE_IF_NEEDED) : "");
    if (!r->is_local && (r->on & (VAR_EXPORT | VAR_READONLY)))
        keep_temporary(sh, &at);
    const variable *old = sh_variable(sh, &at);
    if (!old && r->only_marks && r->off && !o.value)
        return true;
    if (!check_attributes(sh, r, &o, old))
        return false;
    table **variables = sh_table(sh, TABLE_VARIABLES);
    set_attributes(table_edit(variables, at.name, at.level, false), r, &o);
    bool done = !o.value || assign_operand(sh, r, &o, &at);
    if (r->on & VAR_READONLY)
        table_edit(variables, at.name, at.level, false)->flags |= VAR_READONLY;
    return done;
}

static void keep_options(shell *sh)
{
    frame *f = sh->frame;
    while (f->caller && same(f->name, "source"))
        f = f->caller;
    if (!f->options_before)
        f->options_before = memcpy(task_alloc(sizeof sh->option), sh->option, sizeof sh->option);
}

static int declare_all(shell *sh, call *c, const request *r, bool locals_only)
{
    if (given(c, 'f') || given(c, 'F'))
        return declare_functions(sh, c, r);
    if (!c->argc && !c->minus && !r->only_marks && !locals_only)
        return sh_list_variables(sh);
    if (!c->argc || (given(c, 'p') && !r->only_marks))
        return show_variables(sh, c, r, locals_only);
    int status = 0;
    for (char **each = c->argv; *each && !sh->flow; each++) {
        if (r->is_local && same(*each, "-"))
            keep_options(sh);
        else
            status |= !declare_operand(sh, r, *each);
    }
    return status;
}

static request request_of(const shell *sh, const call *c)
{
    return (request){ attributes_of(c->minus), attributes_of(c->plus), sh->function_level && !given(c, 'g'),
                      given(c, 'g'), given(c, 'I') };
}

int builtin_declare(shell *sh, call *c)
{
    request r = request_of(sh, c);
    return declare_all(sh, c, &r, false);
}

int builtin_local(shell *sh, call *c)
{
    request r = request_of(sh, c);
    return sh->function_level ? declare_all(sh, c, &r, true) : sh_error(sh, "can only be used in a function");
}

static int mark_all(shell *sh, call *c, unsigned attribute, bool removes)
{
    request r = { (attributes_of(c->minus) & VAR_ARRAY) | (removes ? 0 : attribute), removes ? attribute : 0,
                  .only_marks = true };
    return sh_special_failure(sh, declare_all(sh, c, &r, false));
}

int builtin_export(shell *sh, call *c)
{
    return mark_all(sh, c, VAR_EXPORT, given(c, 'n') && c->argc);
}

int builtin_readonly(shell *sh, call *c)
{
    return mark_all(sh, c, VAR_READONLY, false);
}

static bool unset_function(shell *sh, const char *name)
{
    const variable *f = sh_function(sh, name);
    if (f && (f->flags & VAR_READONLY))
        return !sh_error(sh, "%s: cannot unset: readonly function", name);
    table_remove(sh_table(sh, TABLE_FUNCTIONS), sh_identifier(name), 0);
    return true;
}

static bool unset_operand(shell *sh, const call *c, const char *text)
{
    bool is_variable = sh_is_reference(text);
    if (given(c, 'f') || (!given(c, 'v') && (!is_variable || (sh_is_name(text) && !sh_find(sh, text)))))
        return unset_function(sh, text);
    if (!is_variable)
        return !sh_error(sh, "`%s': not a valid identifier", text);
    place at = place_of(sh_identifier(text));
    const variable *v = sh_variable(sh, &at);
    if (given(c, 'n'))
        return !v || !(v->flags & VAR_NAMEREF) || sh_unset(sh, &at);
    return sh_locate_text(sh, text, &at) && sh_unset(sh, &at);
}

int builtin_unset(shell *sh, call *c)
{
    if (given(c, 'f') && given(c, 'v'))
        return sh_error(sh, "cannot simultaneously unset a function and a variable");
    int status = 0;
    for (char **each = c->argv; *each && !sh->flow; each++)
        status |= !unset_operand(sh, c, *each);
    return status;
}
