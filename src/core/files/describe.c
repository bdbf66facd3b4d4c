/* What the model is told of the files. */
#include "core/files/application.h"
#include "core/files/gate.h"

enum { LONGEST_SHOWN_PATH = 200, MOST_SHOWN = 30, MOST_VISITED = 300 };

typedef struct {
    files *f;
    const mounts *mounts;
    buf *out;
    buf folders; /* paths to visit, each with a NUL after it */
    size_t shown, visited;
    bool has_more;
} survey;

/* A script chooses names, so each is shown as a JSON string. */
static void survey_entry(survey *s, bytes path)
{
    wasi_filestat info;
    if (bytes_is(path, "/dev") || mounts_find(s->mounts, path) || files_stat(s->f, path, false, &info))
        return;
    bool is_folder = info.type == WASI_TYPE_FOLDER;
    if (++s->visited > MOST_VISITED || path.len > LONGEST_SHOWN_PATH || (s->shown == MOST_SHOWN && !is_folder)) {
        s->has_more = true;
        return;
    }
    if (is_folder) {
        buf_add(&s->folders, (bytes){ path.ptr, path.len + 1 });
        return;
    }
    buf_add_text(s->out, s->shown++ ? ", " : "These files exist, with their sizes in bytes: ");
    json_write_string(s->out, path);
    buf_printf(s->out, " (%llu)", (unsigned long long)info.size);
}

/* Level by level, so that one large folder deep down cannot crowd out the files at the top. */
static void survey_all(survey *s)
{
    buf path = { 0 };
    buf_add_char(&s->folders, 0);
    for (size_t at = 0; at < s->folders.len && !s->folders.failed && s->visited <= MOST_VISITED;
         at += strlen(s->folders.ptr + at) + 1) {
        const map *entries = &tree_at(s->f, bytes_of(s->folders.ptr + at))->entries;
        for (const entry *e = map_first(entries); e && s->visited <= MOST_VISITED && !s->folders.failed;
             e = map_after(entries, e->by_name.key)) {
            buf_truncate(&path, 0);
            buf_printf(&path, "%s/%.*s", s->folders.ptr + at, BYTES_ARG(e->by_name.key));
            if (!path.failed)
                survey_entry(s, buf_bytes(&path));
        }
    }
    s->out->failed |= s->folders.failed || path.failed;
    buf_free(&s->folders);
    buf_free(&path);
}

/* Only the top of the folder, and only so much of that, so that the size of the tree does not matter. */
static void describe_top(const view *v, bytes path, buf *out)
{
    found top;
    buf listing = { 0 };
    if (!view_find(v, path, &top) && !view_list(v, path, &top, MOST_VISITED, &listing))
        gate_filter(v, path, &listing);
    bytes rest = buf_bytes(&listing);
    size_t shown = 0;
    for (listed item; shown < MOST_SHOWN && listing_next(&rest, &item); shown++) {
        buf_add_text(out, shown ? ", " : " It has ");
        json_write_string(out, item.name);
        buf_add_text(out, item.type == WASI_TYPE_FOLDER ? " (folder)" : "");
    }
    buf_add_text(out, !shown ? "" : rest.len ? ", and more." : ".");
    buf_free(&listing);
}

static void describe_mount(const view *v, const mount *m, buf *out)
{
    static const char *const modes[] = {
        [HUTCH_MOUNT_READ_ONLY] = "read-only.",
        [HUTCH_MOUNT_READ_WRITE] = "and changes to it are real.",
        [HUTCH_MOUNT_OVERLAY] = "and changes to it stay in the sandbox until the application applies them.",
    };
    if (m->root == NOT_OPEN && m->mode != HUTCH_MOUNT_OVERLAY) {
        buf_printf(out, "%s was a folder of the host, and is no longer there.\n", m->path.ptr);
        return;
    }
    buf_printf(out, "%s is a folder of the host, %s", m->path.ptr, modes[m->mode]);
    if (!v->box->mounts.on_effect) /* which may hide names */
        describe_top(v, m->path, out);
    buf_add_char(out, '\n');
}

void files_describe(hutch_sandbox *box, buf *out)
{
    const view v = view_of(box, false);
    files *f = v.f;
    buf_add_text(out, "\nScripts start in /workspace. Files outlive a run, and both languages see the same ones.\n");
    if (!f->root)
        return;
    survey s = { f, &box->mounts, out };
    bool was_unbuilt = begin_looking(f);
    for (size_t i = 0; i < box->mounts.count; i++)
        describe_mount(&v, &box->mounts.list[i], out);
    survey_all(&s);
    end_looking(f, was_unbuilt);
    buf_add_text(out, !s.shown ? "" : s.has_more ? ", and more.\n" : ".\n");
}
