/* Matching a pattern against the names of files. */
#include "commands/lib/pattern.h"
#include "shell/expand.h"
#include "shell/variables.h"

typedef struct {
    shell *sh;
    strings *out;
    str path;
    unsigned flags;
    const char *ignored; /* $GLOBIGNORE, or NULL */
} globber;

static void walk(globber *g, const char *pattern);

static bool is_ignored(const globber *g)
{
    for (const char *at = g->ignored; at && *at;) {
        size_t len = 0;
        for (int brackets = 0; at[len] && (at[len] != ':' || brackets > 0); len++)
            brackets += (at[len] == '[') - (at[len] == ']');
        if (pattern_match((span){ at, len }, str_span(&g->path), g->flags | PATTERN_PATHNAME))
            return true;
        at += len + (at[len] != 0);
    }
    return false;
}

static void add_path(globber *g)
{
    if (g->path.len && !is_ignored(g))
        strings_add(&g->sh->scratch, g->out, pool_copy(&g->sh->scratch, g->path.ptr, g->path.len));
}

/* Goes on from a name that matched. `rest` is empty, or starts with a slash. */
static void descend(globber *g, const char *name, const char *rest, bool exists)
{
    size_t before = g->path.len, slashes = strspn(rest, "/");
    str_add_text(&g->path, name);
    str_add(&g->path, rest, slashes);
    file_info info;
    if (rest[slashes])
        walk(g, rest + slashes);
    else if (slashes ? sys_stat(str_text(&g->path), &info) == 0 && info.type == FILE_FOLDER
                     : exists || sys_lstat(str_text(&g->path), &info) == 0)
        add_path(g);
    g->path.len = before;
}

static ssize_t list_here(globber *g, folder_entry **entries)
{
    task_poll();
    sh_check_stack();
    *entries = NULL;
    return sys_list(g->path.len ? str_text(&g->path) : ".", entries);
}

/* For **, which does not follow links. */
static void walk_tree(globber *g, const char *rest, bool is_top)
{
    folder_entry *entries;
    ssize_t count = list_here(g, &entries);
    const char *after = rest + strspn(rest, "/");
    if (*after)
        walk(g, after);
    else if (is_top && count >= 0)
        add_path(g);
    for (ssize_t i = 0; i < count; i++) {
        if (entries[i].name[0] == '.' && (g->flags & PATTERN_PERIOD))
            continue;
        if (!*after)
            descend(g, entries[i].name, rest, true);
        if (entries[i].type == FILE_FOLDER) {
            size_t before = g->path.len;
            str_printf(&g->path, "%s/", entries[i].name);
            walk_tree(g, rest, false);
            g->path.len = before;
        }
    }
    task_free(entries);
}

static void walk(globber *g, const char *pattern)
{
    sh_check_stack();
    span first = { pattern, strcspn(pattern, "/") };
    const char *rest = pattern + first.len;
    if (g->sh->kept.shopt[SHOPT_GLOBSTAR] && span_equal(first, span_of("**"))) {
        while (!strncmp(rest, "/**", 3) && (!rest[3] || rest[3] == '/'))
            rest += 3;
        walk_tree(g, rest, true);
    } else if (!pattern_has_magic(first, g->flags)) {
        descend(g, sh_unescape(g->sh, first), rest, false);
    } else {
        folder_entry *entries;
        ssize_t count = list_here(g, &entries);
        bool with_dots = count >= 0 && *pattern == '.' && !g->sh->kept.shopt[SHOPT_GLOBSKIPDOTS] && !g->ignored;
        for (ssize_t i = with_dots ? -2 : 0; i < count; i++) {
            const char *name = i >= 0 ? entries[i].name : i == -1 ? ".." : ".";
            if (pattern_match(first, span_of(name), g->flags))
                descend(g, name, rest, true);
        }
        task_free(entries);
    }
}

size_t sh_glob(shell *sh, const char *pattern, strings *out)
{
    globber g = { .sh = sh, .out = out, .flags = sh_pattern_flags(sh, false), .ignored = sh_get(sh, "GLOBIGNORE") };
    if (g.ignored && !*g.ignored)
        g.ignored = NULL;
    g.flags |= sh->kept.shopt[SHOPT_DOTGLOB] || g.ignored ? 0 : PATTERN_PERIOD;
    g.flags |= sh->kept.shopt[SHOPT_NOCASEGLOB] ? PATTERN_FOLD_CASE : 0;
    size_t before = out->count;
    walk(&g, pattern);
    str_free(&g.path);
    if (out->count > before)
        strings_sort(out->items + before, out->count - before);
    return out->count - before;
}
