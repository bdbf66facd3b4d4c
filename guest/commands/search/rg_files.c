/* Which files rg searches: ignore files, hidden names, globs and types. */
#include "commands/lib/pattern.h"
#include "commands/search/rg.h"
#include "regex/scan.h"

typedef struct glob_rule {
    span glob;
    bool negated, anchored, only_folders, any_case;
} glob_rule;

typedef enum { FITS_NONE, FITS_PLAIN, FITS_NEGATED } verdict;

/* ---- Globs ---- */

static void add_alternatives(glob_list *list, glob_rule rule, span glob, int braces_left)
{
    size_t open = scan_find(glob, 0, '{'), close = scan_find(glob, open, '}');
    if (close == glob.len || !braces_left || (open && glob.ptr[open - 1] == '\\')) {
        rule.glob = (span){ task_memdup(glob.ptr, glob.len), glob.len };
        if (list->count % 16 == 0)
            list->items = task_resize_array(list->items, list->count + 16, sizeof rule);
        list->items[list->count++] = rule;
        return;
    }
    str one = { 0 };
    for (size_t at = open + 1, end; at <= close; at = end + 1) {
        end = scan_find((span){ glob.ptr, close }, at, ',');
        one.len = 0;
        str_add(&one, glob.ptr, open);
        str_add(&one, glob.ptr + at, end - at);
        str_add(&one, glob.ptr + close + 1, glob.len - close - 1);
        add_alternatives(list, rule, str_span(&one), braces_left - 1);
    }
    str_free(&one);
}

static bool drop_first(span *text, char c)
{
    bool there = text->len && text->ptr[0] == c;
    *text = (span){ text->ptr + there, text->len - there };
    return there;
}

void glob_list_add(glob_list *list, span glob, bool any_case)
{
    glob_rule rule = { .any_case = any_case, .negated = drop_first(&glob, '!') };
    rule.only_folders = glob.len && glob.ptr[glob.len - 1] == '/';
    glob.len -= rule.only_folders;
    rule.anchored = scan_find(glob, 0, '/') < glob.len;
    drop_first(&glob, '/');
    add_alternatives(list, rule, glob, 8);
}

int glob_list_read(glob_list *list, const char *path)
{
    reader in = { .fd = sys_open(path, OPEN_READ, 0) };
    if (in.fd < 0)
        return in.fd;
    for (span line; read_line(&in, '\n', &line);) {
        while (line.len && strchr(" \t\r", line.ptr[line.len - 1]) && (line.len < 2 || line.ptr[line.len - 2] != '\\'))
            line.len--;
        if (line.len && line.ptr[0] != '#')
            glob_list_add(list, line, false);
    }
    reader_finish(&in);
    sys_close(in.fd);
    return in.error;
}

static void glob_list_free(glob_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        task_free((char *)list->items[i].glob.ptr);
    task_free(list->items);
}

/* Matches one part of the path at a time. A part that is ** stands for any number of them. */
static bool path_fits(span glob, span path, unsigned flags)
{
    size_t g = 0, p = 0, retry_g = 0, retry_p = 0;
    while (p <= path.len) {
        size_t p_end = scan_find(path, p, '/');
        span part = { "", 0 };
        if (g <= glob.len)
            part = (span){ glob.ptr + g, scan_find(glob, g, '/') - g };
        if (span_equal(part, span_of("**"))) {
            g += 3;
            if (g > glob.len)
                return true;
            retry_g = g;
            retry_p = p;
        } else if (g <= glob.len && pattern_match(part, (span){ path.ptr + p, p_end - p }, flags)) {
            g += part.len + 1;
            p = p_end + 1;
        } else if (retry_g) {
            g = retry_g;
            p = retry_p = scan_find(path, retry_p, '/') + 1;
        } else {
            return false;
        }
    }
    return g > glob.len;
}

static verdict judge(const glob_list *list, const char *path, bool is_folder)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    for (size_t i = list->count; i--;) {
        const glob_rule *rule = &list->items[i];
        unsigned flags = rule->any_case ? PATTERN_FOLD_CASE : 0;
        if ((is_folder || !rule->only_folders) && path_fits(rule->glob, span_of(rule->anchored ? path : name), flags))
            return rule->negated ? FITS_NEGATED : FITS_PLAIN;
    }
    return FITS_NONE;
}

static bool has_plain_rule(const glob_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (!list->items[i].negated)
            return true;
    return false;
}

/* ---- Types ---- */

static const char file_types[] =
    "asm *.{asm,s,S}\nawk *.awk\nc *.[chH] *.[chH].in *.cats\nclojure *.{clj,cljc,cljs,cljx}\n"
    "cmake *.cmake CMakeLists.txt\nconfig *.{cfg,conf,config,ini}\n"
    "cpp *.{[ChH],[ch]pp,[ch]xx,cc,hh}{,.in} *.inl\ncs *.cs\ncsharp *.cs\ncss *.{css,scss}\ncsv *.csv\ndart *.dart\n"
    "diff *.{diff,patch}\ndocker *Dockerfile*\nelixir *.{eex,ex,exs}\nerlang *.{erl,hrl}\ngo *.go\ngradle *.gradle\n"
    "graphql *.{graphql,graphqls}\ngroovy *.{gradle,groovy}\nh *.{h,hpp}\nhaskell *.{hs,lhs,hsc}\n"
    "html *.{ejs,htm,html}\njava *.{java,jsp,jspx,properties}\njinja *.{j2,jinja,jinja2}\njs *.{js,jsx,vue,cjs,mjs}\n"
    "json *.json composer.lock\njsonl *.jsonl\njulia *.jl\njupyter *.{ipynb,jpynb}\nkotlin *.{kt,kts}\nless *.less\n"
    "lock *.lock package-lock.json\nlog *.log\nlua *.lua\n"
    "make *.{mak,mk} {[Gg][Nn][Uu]m,[Mm]}akefile{,.am,.in}\nmarkdown *.{markdown,md,mdown,mkdn}\n"
    "md *.{markdown,md,mdown,mkdn}\nnix *.nix\nobjc *.[hm]\nocaml *.{ml,mli,mll,mly}\n"
    "perl *.{PL,perl,pl,plh,plx,pm,t}\nphp *.{php,php[345],phtml}\nprotobuf *.proto\npy *.{py,pyi}\n"
    "python *.{py,pyi}\nr *.{R,Rmd,Rnw,r}\nreadme *README README*\nrst *.rst\n"
    "ruby *.{gemspec,rb,rbw} .irbrc Gemfile Rakefile config.ru\nrust *.rs\nsass *.{sass,scss}\nscala *.{sbt,scala}\n"
    "sh *.{bash,csh,ksh,sh,tcsh,zsh} {*,}.{bashrc,cshrc,kshrc,zshrc} .bash_{login,logout,profile} .profile\n"
    "sql *.{psql,sql}\nsvelte *.svelte\nsvg *.svg\nswift *.swift\ntex *.{bib,cls,dtx,ins,ltx,sty,tex}\ntf *.tf\n"
    "toml *.toml Cargo.lock\nts *.{ts,tsx,cts,mts}\ntxt *.txt\ntypescript *.{ts,tsx,cts,mts}\nvim *.vim\nvue *.vue\n"
    "xml *.{dtd,rng,sch,xhtml,xjb,xml,xml.dist,xsd,xsl,xslt}\nyaml *.{yaml,yml}\nzig *.zig\nzsh *.zsh .zshenv .zshrc\n";

bool glob_list_add_type(glob_list *list, span name, bool negated)
{
    bool found = false;
    for (const char *line = file_types; *line; line = strchr(line, '\n') + 1) {
        span word = { line, strcspn(line, " ") };
        if (!span_equal(word, name) && !span_equal(name, span_of("all")))
            continue;
        for (found = true; word.ptr[word.len] == ' ';) {
            word.ptr += word.len + 1;
            word.len = strcspn(word.ptr, " \n");
            add_alternatives(list, (glob_rule){ .negated = negated }, word, 8);
        }
    }
    return found;
}

void list_file_types(writer *out)
{
    for (const char *line = file_types; *line; line = strchr(line, '\n') + 1) {
        glob_list globs = { 0 };
        span name = { line, strcspn(line, " ") };
        glob_list_add_type(&globs, name, false);
        put_span(out, name);
        for (size_t i = 0; i < globs.count; i++)
            put_format(out, "%s %s", i ? "," : ":", globs.items[i].glob.ptr);
        put_char(out, '\n');
        glob_list_free(&globs);
    }
}

/* ---- Walking ---- */

/* In order of precedence. */
static const char *const ignore_files[] = { ".rgignore", ".ignore", ".gitignore", ".git/info/exclude" };
enum { FIRST_GIT_FILE = 2 };

typedef struct folder {
    const struct folder *parent;
    glob_list ignores[COUNT(ignore_files)];
    size_t path_len; /* of its absolute path, with the slash after it */
    bool has_git, in_git;
    file_info info;
} folder;

typedef struct {
    const file_picker *picker;
    str shown;    /* the path as the operand began it */
    str absolute; /* without a slash at the end, so empty for the root */
} walk;

static void enter_folder(walk *w, folder *f)
{
    const file_picker *picker = w->picker;
    size_t len = w->absolute.len;
    f->path_len = len + 1;
    file_info info;
    str_add_text(&w->absolute, "/.git");
    f->has_git = sys_stat(str_text(&w->absolute), &info) == 0;
    f->in_git = f->has_git || !picker->require_git || (f->parent && f->parent->in_git);
    for (size_t i = 0; i < COUNT(ignore_files); i++) {
        w->absolute.len = f->path_len;
        str_add_text(&w->absolute, ignore_files[i]);
        if (i < FIRST_GIT_FILE ? picker->use_dot : picker->use_git && f->in_git)
            glob_list_read(&f->ignores[i], str_text(&w->absolute));
    }
    w->absolute.len = len;
}

static void leave_folder(folder *f)
{
    for (size_t i = 0; i < COUNT(ignore_files); i++)
        glob_list_free(&f->ignores[i]);
}

static verdict judge_by_ignore_files(walk *w, const folder *inside, bool is_folder)
{
    for (size_t i = 0; i < COUNT(ignore_files); i++) {
        for (const folder *f = inside; f; f = i >= FIRST_GIT_FILE && f->has_git ? NULL : f->parent) {
            verdict v = judge(&f->ignores[i], str_text(&w->absolute) + f->path_len, is_folder);
            if (v)
                return v;
        }
    }
    return FITS_NONE;
}

static bool is_chosen(walk *w, const folder *inside, const char *name, bool is_folder)
{
    const file_picker *picker = w->picker;
    const char *path = str_text(&w->shown), *cwd = sys_cwd();
    if (strncmp(path, cwd, strlen(cwd)) == 0 && path[strlen(cwd)] == '/')
        path += strlen(cwd) + 1;
    path += strncmp(path, "./", 2) == 0 ? 2 : 0;
    verdict by_glob = judge(&picker->globs, path, is_folder);
    if (by_glob || (!is_folder && has_plain_rule(&picker->globs)))
        return by_glob == FITS_PLAIN;
    verdict by_ignore = judge_by_ignore_files(w, inside, is_folder);
    by_ignore = by_ignore ? by_ignore : judge(&picker->extra_ignores, path, is_folder);
    if (by_ignore == FITS_PLAIN)
        return false;
    verdict by_type = is_folder ? FITS_NONE : judge(&picker->types, name, false);
    if (by_type || (!is_folder && has_plain_rule(&picker->types)))
        return by_type == FITS_PLAIN;
    return picker->hidden || name[0] != '.' || by_ignore == FITS_NEGATED;
}

void report_file_error(const file_picker *picker, const char *path, int error)
{
    if (!picker->silent)
        cmd_error(picker->c, "%s: %s (os error %d)", path, sys_strerror(error), error == -ENOENT ? 2 : -error);
    picker->c->status = 2;
}

static bool walk_folder(walk *w, const folder *parent, uint64_t depth);

static bool walk_entry(walk *w, const folder *inside, const folder_entry *entry, uint64_t depth)
{
    const file_picker *picker = w->picker;
    file_info info = { .type = entry->type };
    if ((entry->type == FILE_SYMLINK && picker->follow) ||
        (entry->type == FILE_REGULAR && picker->most_bytes != UINT64_MAX)) {
        int error = sys_stat(str_text(&w->shown), &info);
        if (error)
            report_file_error(picker, w->shown.ptr, error);
    }
    if ((info.type != FILE_FOLDER && info.type != FILE_REGULAR) ||
        !is_chosen(w, inside, entry->name, info.type == FILE_FOLDER))
        return true;
    if (info.type == FILE_FOLDER)
        return walk_folder(w, inside, depth + 1);
    return (uint64_t)info.size > picker->most_bytes || picker->visit(picker->state, str_text(&w->shown), false);
}

static bool walk_folder(walk *w, const folder *parent, uint64_t depth)
{
    const file_picker *picker = w->picker;
    if (depth >= picker->most_depth)
        return true;
    folder self = { .parent = parent };
    const char *path = w->shown.len ? str_text(&w->shown) : ".";
    ssize_t count = task_stack_low() ? -ENAMETOOLONG : sys_stat(path, &self.info);
    for (const folder *above = parent; above && !count; above = above->parent)
        if (above->info.type == FILE_FOLDER && above->info.inode == self.info.inode &&
            above->info.device == self.info.device)
            count = -ELOOP;
    folder_entry *entries = NULL;
    count = count ? count : sys_list(path, &entries);
    if (count < 0) {
        report_file_error(picker, path, (int)count);
        return true;
    }
    enter_folder(w, &self);
    size_t shown_len = w->shown.len;
    bool goes_on = true;
    for (ssize_t i = 0; entries && i < count && goes_on; i++) {
        const folder_entry *entry = &entries[picker->reversed ? count - 1 - i : i];
        w->shown.len = shown_len;
        w->absolute.len = self.path_len - 1;
        str_printf(&w->shown, "%s%s", shown_len && w->shown.ptr[shown_len - 1] != '/' ? "/" : "", entry->name);
        str_printf(&w->absolute, "/%s", entry->name);
        goes_on = walk_entry(w, &self, entry, depth);
    }
    leave_folder(&self);
    task_free(entries);
    return goes_on;
}

bool pick_files(const file_picker *picker, const char *path)
{
    file_info info;
    char *real = NULL;
    int error = sys_stat(*path ? path : ".", &info);
    if (!error && info.type != FILE_FOLDER)
        return picker->visit(picker->state, path, true);
    error = error ? error : sys_realpath(*path ? path : ".", &real);
    if (error) {
        report_file_error(picker, path, error);
        return true;
    }
    walk w = { .picker = picker };
    span whole = { real, real[1] ? strlen(real) : 0 };
    folder *above = task_resize_array(NULL, scan_count(whole, '/') + 1, sizeof *above);
    size_t count = 0;
    for (size_t end = 0; picker->use_parents && end < whole.len; end = scan_find(whole, end + 1, '/'), count++) {
        str_add(&w.absolute, real + w.absolute.len, end - w.absolute.len);
        above[count] = (folder){ .parent = count ? &above[count - 1] : NULL };
        enter_folder(&w, &above[count]);
    }
    str_add(&w.absolute, real + w.absolute.len, whole.len - w.absolute.len);
    str_add_text(&w.shown, path);
    bool goes_on = walk_folder(&w, count ? &above[count - 1] : NULL, 0);
    while (count)
        leave_folder(&above[--count]);
    void *blocks[] = { above, real, w.shown.ptr, w.absolute.ptr };
    for (size_t i = 0; i < COUNT(blocks); i++)
        task_free(blocks[i]);
    return goes_on;
}
