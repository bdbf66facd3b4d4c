#include "core/files/application.h"

#include "core/base/utf8.h"
#include "core/run/stop.h"

enum { LONGEST_SHOWN_PATH = 200, MOST_SHOWN = 30, MOST_VISITED = 300 };

static const char *error_words(wasi_error error)
{
#define WORDS(name, number, words) [number] = (words),
    static const char *const words[] = { WASI_ERRORS(WORDS) };
#undef WORDS
    return words[error];
}

/* The application is not bound by modes, which a script sets. Its looking must leave no trace, since that is not in
 * the journal: so a tree that was built only to be looked at goes again. Returns whether that is so. */
static bool begin_looking(files *f)
{
    f->ignores_modes = true;
    return !f->root;
}

static void end_looking(files *f, bool was_unbuilt)
{
    f->ignores_modes = false;
    if (was_unbuilt)
        files_free(f);
}

static wasi_error read_whole(files *f, bytes path, buf *out)
{
    uint32_t fd;
    wasi_error error = files_open(f, path, (open_request){ .read = true, .follow = true }, &fd);
    if (error)
        return error;
    wasi_filestat info;
    size_t count;
    if (!(error = files_handle_stat(f, fd, &info))) {
        char *into = info.size < SIZE_MAX ? buf_extend(out, (size_t)info.size) : NULL;
        error = into ? files_read(f, fd, 0, into, (size_t)info.size, &count) : WASI_ENOMEM;
    }
    files_close(f, fd);
    return error;
}

/* Appends the first `most` names in a folder, each with a NUL after it. */
static wasi_error read_names(files *f, bytes path, size_t most, buf *out)
{
    uint32_t fd;
    wasi_error error =
        files_open(f, path, (open_request){ .read = true, .follow = true, .flags = WASI_OPEN_FOLDER }, &fd);
    if (error)
        return error;
    buf listing = { 0 };
    size_t used = 0;
    for (size_t room = 1024; !error && used == listing.len && used / (sizeof(wasi_dirent) + WASI_NAME_MOST) < most;
         room *= 4)
        error = buf_extend(&listing, room) ? files_list(f, fd, 0, listing.ptr, listing.len, &used) : WASI_ENOMEM;
    wasi_dirent head;
    for (size_t at = 0; !error && at < used && most; at += sizeof head + head.name_len, most--) {
        memcpy(&head, listing.ptr + at, sizeof head);
        buf_add(out, (bytes){ listing.ptr + at + sizeof head, head.name_len });
        buf_add_char(out, 0);
    }
    buf_free(&listing);
    files_close(f, fd);
    return out->failed ? WASI_ENOMEM : error;
}

static wasi_error read_all_names(files *f, bytes path, buf *out)
{
    return read_names(f, path, SIZE_MAX, out);
}

static wasi_error make_parents(files *f, bytes path)
{
    for (size_t end = 1; end + 1 < path.len; end++) {
        wasi_error error = path.ptr[end] == '/' ? files_make_folder(f, (bytes){ path.ptr, end }) : WASI_OK;
        if (error && error != WASI_EEXIST)
            return error;
    }
    return WASI_OK;
}

static wasi_error write_whole(files *f, bytes path, bytes data)
{
    wasi_filestat old = { 0 };
    wasi_error error = files_stat(f, path, true, &old);
    if (error && error != WASI_ENOENT)
        return error;
    if (old.type == WASI_TYPE_FOLDER || path.ptr[path.len - 1] == '/')
        return WASI_EISDIR;
    if (data.len > old.size + (f->usage.most_bytes - f->usage.bytes)) {
        f->quotas_hit |= QUOTA_BYTES;
        return WASI_ENOSPC;
    }
    open_request request = { .write = true, .follow = true, .flags = WASI_OPEN_CREATE | WASI_OPEN_TRUNCATE };
    uint32_t fd;
    if ((error && (error = make_parents(f, path))) || (error = files_open(f, path, request, &fd)))
        return error;
    for (size_t done = 0, count = 0; !error && done < data.len; done += count)
        error = files_write(f, fd, done, bytes_from(data, done), &count);
    files_close(f, fd);
    return error;
}

static bool ends_in_dots(bytes path)
{
    while (path.len && path.ptr[path.len - 1] == '/')
        path.len--;
    size_t dots = 0;
    while (dots < path.len && path.ptr[path.len - 1 - dots] == '.')
        dots++;
    return (dots == 1 || dots == 2) && path.ptr[path.len - 1 - dots] == '/';
}

/* Goes down to something that can be removed, removes it, and goes up one level. */
static wasi_error remove_tree(files *f, bytes top)
{
    if (ends_in_dots(top))
        return WASI_EINVAL;
    buf path = { 0 }, name = { 0 };
    buf_add(&path, top);
    wasi_error error = WASI_OK;
    while (!error && !path.failed) {
        error = files_unlink(f, buf_bytes(&path));
        if (error == WASI_EISDIR)
            error = files_remove_folder(f, buf_bytes(&path));
        if (error == WASI_ENOTEMPTY) {
            buf_truncate(&name, 0);
            if (!(error = read_names(f, buf_bytes(&path), 1, &name)))
                buf_printf(&path, "/%s", name.ptr);
        } else if (!error && path.len == top.len) {
            break;
        } else if (!error) {
            buf_truncate(&path, (size_t)(strrchr(path.ptr, '/') - path.ptr));
        }
    }
    error = path.failed ? WASI_ENOMEM : error;
    buf_free(&path);
    buf_free(&name);
    return error;
}

static hutch_status begin(const hutch_sandbox *box, const char *given, buf *path, hutch_error *err)
{
    if (box->stepping)
        return fail(err, HUTCH_BAD_STATE, "a callback may not use the files of its own sandbox");
    if (!given || !*given)
        return fail(err, HUTCH_INVALID, "the path is empty; \".\" is /workspace");
    buf_printf(path, "%s%s", *given == '/' ? "" : "/workspace/", given);
    return path->failed ? fail_memory(err) : HUTCH_OK;
}

static hutch_status report(files *f, const char *verb, bytes path, wasi_error error, hutch_error *err)
{
    if (!error || error == WASI_ENOMEM)
        return error ? fail_memory(err) : HUTCH_OK;
    buf why = { 0 };
    buf_printf(&why, "cannot %s %.*s: %s", verb, BYTES_ARG(utf8_clip(path, LONGEST_SHOWN_PATH)), error_words(error));
    if (f->quotas_hit) {
        buf_add_text(&why, ": ");
        files_explain_quota(f, &why);
    }
    error_set(err, HUTCH_FILE, "%.*s", BYTES_ARG(buf_bytes(&why)));
    if (err)
        err->code = error;
    buf_free(&why);
    return HUTCH_FILE;
}

static hutch_status look(hutch_sandbox *box, const char *given, const char *verb,
                         wasi_error (*read)(files *, bytes, buf *), hutch_data **out, hutch_error *err)
{
    buf path = { 0 }, found = { 0 };
    hutch_status status = begin(box, given, &path, err);
    if (status == HUTCH_OK) {
        bool was_unbuilt = begin_looking(&box->files);
        status = report(&box->files, verb, buf_bytes(&path), read(&box->files, buf_bytes(&path), &found), err);
        end_looking(&box->files, was_unbuilt);
    }
    if (status == HUTCH_OK)
        status = data_from_buf_take(&found, out, err);
    buf_free(&path);
    buf_free(&found);
    return status;
}

hutch_status hutch_file_read(hutch_sandbox *box, const char *path, hutch_data **out, hutch_error *err)
{
    return look(box, path, "read", read_whole, out, err);
}

hutch_status hutch_file_list(hutch_sandbox *box, const char *path, hutch_data **out, hutch_error *err)
{
    return look(box, path, "list", read_all_names, out, err);
}

hutch_status files_apply(files *f, const journal_entry *change, hutch_error *err)
{
    bytes path = change->name;
    if (!bytes_starts(path, BYTES("/")))
        return fail(err, HUTCH_INVALID, "the path is not absolute");
    files_set_clock(f, change->time);
    f->ignores_modes = true;
    hutch_status status = change->kind == ENTRY_FILE_WRITE
                              ? report(f, "write", path, write_whole(f, path, change->data), err)
                              : report(f, "remove", path, remove_tree(f, path), err);
    f->ignores_modes = false;
    return status;
}

/* A change that fails is in the journal too: it may have done a part, and fails again in the same way. */
static hutch_status change(hutch_sandbox *box, const char *given, entry_kind kind, bytes data, hutch_error *err)
{
    buf path = { 0 };
    hutch_status status = begin(box, given, &path, err);
    journal_entry entry = { kind, .name = buf_bytes(&path), .data = data };
    bool is_at_rest = box->run.phase == PHASE_IDLE || box->run.paused;
    entry.time = is_at_rest ? platform_wall_ms() : clock_now_ms(&box->run.clock);
    if (status == HUTCH_OK && !journal_add(&box->journal, &entry))
        status = fail_memory(err);
    if (status == HUTCH_OK)
        status = files_apply(&box->files, &entry, err);
    if (status == HUTCH_OK)
        status = state_flush(box, is_at_rest && box->journal.is_full ? FLUSH_CHECKPOINT : FLUSH_EFFECT, err);
    buf_free(&path);
    return status;
}

hutch_status hutch_file_write(hutch_sandbox *box, const char *path, const char *data, size_t len, hutch_error *err)
{
    if (!data && len)
        return fail(err, HUTCH_INVALID, "`data` is NULL, but its length is not 0");
    return change(box, path, ENTRY_FILE_WRITE, (bytes){ data, len }, err);
}

hutch_status hutch_file_remove(hutch_sandbox *box, const char *path, hutch_error *err)
{
    return change(box, path, ENTRY_FILE_REMOVE, (bytes){ 0 }, err);
}

typedef struct {
    files *f;
    buf *out;
    buf folders; /* paths to visit, each with a NUL after it */
    size_t shown, visited;
    bool has_more;
} survey;

/* A script chooses names, so each is shown as a JSON string. */
static void survey_entry(survey *s, bytes path)
{
    wasi_filestat info;
    if (bytes_is(path, "/dev") || files_stat(s->f, path, false, &info))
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
    buf names = { 0 }, path = { 0 };
    buf_add_char(&s->folders, 0);
    for (size_t at = 0; at < s->folders.len && !s->folders.failed && s->visited <= MOST_VISITED;
         at += strlen(s->folders.ptr + at) + 1) {
        buf_truncate(&names, 0);
        read_names(s->f, at ? bytes_of(s->folders.ptr + at) : BYTES("/"), MOST_VISITED + 1, &names);
        for (size_t next = 0; next < names.len && !names.failed; next += strlen(names.ptr + next) + 1) {
            buf_truncate(&path, 0);
            buf_printf(&path, "%s/%s", s->folders.ptr + at, names.ptr + next);
            if (!path.failed)
                survey_entry(s, buf_bytes(&path));
        }
    }
    s->out->failed |= s->folders.failed || names.failed || path.failed;
    buf_free(&s->folders);
    buf_free(&names);
    buf_free(&path);
}

void files_describe(files *f, buf *out)
{
    buf_add_text(out, "\nScripts start in /workspace. Files outlive a run, and both languages see the same ones.\n");
    if (!f->usage.entries)
        return;
    survey s = { f, out };
    bool was_unbuilt = begin_looking(f);
    survey_all(&s);
    end_looking(f, was_unbuilt);
    buf_add_text(out, !s.shown ? "" : s.has_more ? ", and more.\n" : ".\n");
}
