/* cd, pwd, and the stack of folders. The shell's folder is the logical one: links on the way to it are not resolved. */
#include "shell/builtins/builtins.h"

const char *sh_folder(shell *sh)
{
    const char *folder = table_get(*sh_table(sh, TABLE_PRIVATE), "folder");
    return folder ? folder : sys_cwd();
}

void sh_set_folder(shell *sh, const char *path)
{
    table_put(sh_table(sh, TABLE_PRIVATE), "folder", path);
}

/* Whether `path` is `folder` or inside it. */
static bool is_around(const char *folder, const char *path)
{
    size_t len = strlen(folder);
    return !strncmp(path, folder, len) && (!path[len] || path[len] == '/');
}

const char *sh_tilde_folder(shell *sh, const char *path)
{
    const char *home = sh_get(sh, "HOME");
    size_t len = home ? strlen(home) : 0;
    return len > 1 && is_around(home, path) ? pool_format(&sh->scratch, "~%s", path + len) : path;
}

strings sh_folder_stack(shell *sh)
{
    strings stack = { 0 };
    strings_add(&sh->scratch, &stack, pool_text(&sh->scratch, sh_folder(sh)));
    const variable *saved = table_find(*sh_table(sh, TABLE_PRIVATE), sh_identifier("stack"));
    for (array_cursor each = { 0 }; saved && array_next(saved->items, &each);)
        strings_add(&sh->scratch, &stack, pool_text(&sh->scratch, each.value));
    return stack;
}

/* All but the first. */
static void save_stack(shell *sh, const strings *stack)
{
    variable *saved = table_edit(sh_table(sh, TABLE_PRIVATE), sh_identifier("stack"), 0, false);
    variable_clear(saved);
    for (size_t i = 1; i < stack->count; i++)
        array_push(variable_array(saved, VAR_INDEXED), stack->items[i]);
}

static bool is_folder(const char *path)
{
    file_info info;
    return sys_stat(path, &info) == 0 && info.type == FILE_FOLDER;
}

/* The absolute path without . and .., or NULL if a .. follows what is no folder and was not ours. */
static const char *logical_path(shell *sh, const char *path)
{
    draft out = { .pool = &sh->scratch };
    const char *at = *path == '/' ? path : pool_format(&sh->scratch, "%s/%s", sh_folder(sh), path);
    for (size_t len; *(at += strspn(at, "/")); at += len) {
        len = strcspn(at, "/");
        if (len == 2 && at[0] == '.' && at[1] == '.') {
            if (out.len && !is_folder(draft_done(&out)) && !is_around(out.ptr, sh_folder(sh)))
                return NULL;
            while (out.len && out.ptr[--out.len] != '/')
                continue;
        } else if (len != 1 || *at != '.') {
            draft_char(&out, '/');
            draft_add(&out, at, len);
        }
    }
    return out.len ? draft_done(&out) : "/";
}

static int enter(shell *sh, const char *path, bool physical)
{
    const char *logical = physical ? NULL : logical_path(sh, path);
    if (!logical || sys_chdir(logical) < 0) {
        int error = sys_chdir(path);
        if (error)
            return error;
        logical = sys_cwd();
    }
    const char *before = sh_get(sh, "PWD");
    sh_set(sh, "OLDPWD", pool_text(&sh->scratch, before ? before : sh_folder(sh)));
    sh_set_folder(sh, logical);
    sh_set(sh, "PWD", logical);
    return 0;
}

static bool change_folder(shell *sh, const char *path, bool physical, bool announces)
{
    size_t dots = strspn(path, ".");
    bool is_anchored = *path == '/' || (dots && dots <= 2 && (!path[dots] || path[dots] == '/'));
    const char *search = is_anchored ? NULL : sh_get(sh, "CDPATH");
    int error = -ENOENT;
    for (const char *at = search ? pool_text(&sh->scratch, search) : ""; *at && error;) {
        int len = (int)strcspn(at, ":");
        error = enter(sh, len ? pool_format(&sh->scratch, "%.*s/%s", len, at, path) : path, physical);
        announces |= len && !error;
        at += len + (at[len] != 0);
    }
    error = error ? enter(sh, path, physical) : 0;
    const char *named = error && sh->kept.shopt[SHOPT_CDABLE_VARS] && sh_is_name(path) ? sh_get(sh, path) : NULL;
    if (error && (!named || enter(sh, pool_text(&sh->scratch, named), physical) < 0))
        return !sh_error(sh, "%s: %s", path, sys_strerror(error));
    if (announces || named)
        put_format(&sh->out, "%s\n", sh_folder(sh));
    return true;
}

static bool wants_physical(const shell *sh, const call *c)
{
    return given(c, 'P') || (sh->option[SET_PHYSICAL] && !given(c, 'L'));
}

static bool go_to(shell *sh, const char *path, bool physical)
{
    const char *name = !path ? "HOME" : same(path, "-") ? "OLDPWD" : NULL;
    if (name && !(path = sh_get(sh, name)))
        return !sh_error(sh, "%s not set", name);
    return change_folder(sh, *path ? pool_text(&sh->scratch, path) : ".", physical, name && *name == 'O');
}

int builtin_cd(shell *sh, call *c)
{
    return c->argc > 1 ? sh_error(sh, "too many arguments") : !go_to(sh, c->argv[0], wants_physical(sh, c));
}

int builtin_pwd(shell *sh, call *c)
{
    put_format(&sh->out, "%s\n", wants_physical(sh, c) ? sys_cwd() : sh_folder(sh));
    return 0;
}

/* The operands of dirs, pushd and popd. */
typedef struct {
    strings stack;
    const char *folder;
    bool has_position;
    size_t position;
} stack_request;

/* Returns 0, or the status with which the builtin ends. */
static int parse_request(shell *sh, call *c, const char *letters, bool takes_folder, stack_request *r)
{
    *r = (stack_request){ sh_folder_stack(sh) };
    bool only_folders = false;
    for (char **each = c->argv; *each; each++) {
        const char *arg = *each;
        int64_t number;
        if (!only_folders && same(arg, "--")) {
            only_folders = true;
        } else if (only_folders || !one_of(*arg, "+-") || !arg[1]) {
            if (!takes_folder)
                return sh_error(sh, "%s: invalid argument", arg) ? sh_usage(sh) : 0;
            if (r->folder)
                return sh_error(sh, "too many arguments");
            r->folder = arg;
        } else if (*arg == '-' && one_of(arg[1], letters) && !arg[2]) {
            c->minus |= letter_bit(arg[1]);
        } else if (!sh_parse_number(arg + 1, &number)) {
            sh_error(sh, "%s: invalid number", arg);
            return sh_usage(sh);
        } else if ((uint64_t)number >= r->stack.count) {
            return r->stack.count == 1 ? sh_error(sh, "directory stack empty")
                                       : sh_error(sh, "%s: directory stack index out of range", arg);
        } else {
            r->has_position = true;
            r->position = *arg == '+' ? (size_t)number : r->stack.count - 1 - (size_t)number;
        }
    }
    return 0;
}

static int show_stack(shell *sh, const call *c, size_t first, size_t most)
{
    strings stack = sh_folder_stack(sh);
    for (size_t i = first; i < stack.count && most--; i++) {
        if (given(c, 'v'))
            put_format(&sh->out, "%2zu  ", i);
        put_text(&sh->out, given(c, 'l') ? stack.items[i] : sh_tilde_folder(sh, stack.items[i]));
        put_char(&sh->out, given(c, 'v') || given(c, 'p') || !most || i + 1 == stack.count ? '\n' : ' ');
    }
    return 0;
}

int builtin_dirs(shell *sh, call *c)
{
    stack_request r;
    int status = parse_request(sh, c, "clpv", false, &r);
    if (!status && given(c, 'c'))
        save_stack(sh, &(strings){ 0 });
    return status || given(c, 'c') ? status : show_stack(sh, c, r.position, r.has_position ? 1 : SIZE_MAX);
}

int builtin_pushd(shell *sh, call *c)
{
    stack_request r;
    int status = parse_request(sh, c, "n", true, &r);
    if (status)
        return status;
    if (!r.folder && !r.has_position && r.stack.count < 2)
        return sh_error(sh, "no other directory");
    strings stack = { 0 };
    strings_add(&sh->scratch, &stack, r.folder ? r.folder : r.stack.items[r.position]);
    for (size_t i = !r.folder; i < r.stack.count; i++)
        strings_add(&sh->scratch, &stack, r.stack.items[(i + r.position) % r.stack.count]);
    if (r.folder ? given(c, 'n') : !r.has_position) {
        char *first = stack.items[0];
        stack.items[0] = stack.items[1];
        stack.items[1] = first;
    }
    if (!given(c, 'n') && !go_to(sh, stack.items[0], sh->option[SET_PHYSICAL]))
        return 1;
    save_stack(sh, &stack);
    return show_stack(sh, c, 0, SIZE_MAX);
}

int builtin_popd(shell *sh, call *c)
{
    stack_request r;
    int status = parse_request(sh, c, "n", false, &r);
    if (status)
        return status;
    if (r.stack.count < 2)
        return sh_error(sh, "directory stack empty");
    if (!r.position && !given(c, 'n') && !go_to(sh, r.stack.items[1], sh->option[SET_PHYSICAL]))
        return 1;
    r.stack.count--;
    memmove(r.stack.items + r.position, r.stack.items + r.position + 1, (r.stack.count - r.position) * sizeof(char *));
    save_stack(sh, &r.stack);
    return show_stack(sh, c, 0, SIZE_MAX);
}
