#include "core/files/mounts.h"

#include "core/base/mem.h"
#include "core/files/resolve.h"
#include "core/policy/path_pattern.h"
#include "core/run/sandbox.h"

const mount *mounts_find(const mounts *all, bytes path)
{
    for (size_t i = 0; i < all->count; i++)
        if (path_is_within(path, all->list[i].path))
            return &all->list[i];
    return NULL;
}

bool mounts_hang_from(const mounts *all, bytes path)
{
    for (size_t i = 0; i < all->count; i++)
        if (path_is_within(all->list[i].path, path))
            return true;
    return false;
}

void mounts_close(mounts *all)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->list[i].root != NOT_OPEN)
            platform_file_close(all->list[i].root);
    mem_free(all->list);
    buf_free(&all->table);
    buf_free(&all->answer);
    buf_free(&all->shown_path);
    buf_free(&all->shown_to);
    buf_free(&all->ruled);
    *all = (mounts){ 0 };
}

/* Takes the next mount from a table as ENTRY_MOUNTS has it. */
static bool table_next(bytes *table, mount *out)
{
    const char *end = table->len > 1 ? memchr(table->ptr + 1, 0, table->len - 1) : NULL;
    if (!end)
        return false;
    *out = (mount){ bytes_of(table->ptr + 1), (uint32_t)(table->ptr[0] - '0'), NOT_OPEN };
    *table = bytes_from(*table, out->path.len + 2);
    return true;
}

static void table_add(buf *table, uint64_t mode, bytes path)
{
    buf_add_char(table, (char)('0' + mode));
    buf_add(table, path);
    buf_add_char(table, 0);
}

static bool table_find_overlap(bytes table, bytes path, mount *out)
{
    while (table_next(&table, out))
        if (path_is_within(path, out->path) || path_is_within(out->path, path))
            return true;
    return false;
}

static bool is_place_for_mount(bytes path)
{
    if (path.len < 2 || path.len > WASI_PATH_MOST / 2 || path.ptr[0] != '/' || path_is_within(path, BYTES("/dev")))
        return false;
    for (size_t at = 0; at < path.len;) {
        bytes name = path_part(path, at);
        if (!name_is_plain(name))
            return false;
        at += name.len + 1;
    }
    return true;
}

/* Fills the list from all->table. */
static hutch_status read_table(mounts *all, hutch_error *err)
{
    if (!all->table.len && !all->table.failed)
        return HUTCH_OK;
    if (all->table.failed || !(all->list = mem_alloc(MOST_MOUNTS * sizeof *all->list)))
        return fail_memory(err);
    bytes table = buf_bytes(&all->table);
    for (mount m; table_next(&table, &m);) {
        if (all->count == MOST_MOUNTS)
            return fail(err, HUTCH_INVALID, "a sandbox may have %d mounts", MOST_MOUNTS);
        if (m.mode > HUTCH_MOUNT_OVERLAY || !is_place_for_mount(m.path))
            return fail(err, HUTCH_BAD_SAVE, "the save is damaged, in its mounts");
        all->list[all->count++] = m;
    }
    return HUTCH_OK;
}

/* The clock moves only if a folder is made, since a fold records the same table again. */
static wasi_error make_mount_point(files *f, bytes path, int64_t now_ms)
{
    if (!f->root)
        files_set_clock(f, now_ms);
    wasi_error error = tree_prepare(f);
    node *folder = f->root;
    for (size_t at = 0; !error && at < path.len;) {
        bytes name = path_part(path, at);
        node *next = tree_find(folder, name);
        if (!next) {
            files_set_clock(f, now_ms);
            error = tree_create(f, folder, name, WASI_TYPE_FOLDER, (bytes){ 0 }, &next);
        } else if (next->type != WASI_TYPE_FOLDER) {
            error = WASI_ENOTDIR;
        }
        folder = next;
        at += name.len + 1;
    }
    return error;
}

static hutch_status whose_fault(wasi_error error)
{
    bool is_systems = error == WASI_EMFILE || error == WASI_ENFILE || error == WASI_EIO;
    return error == WASI_ENOMEM ? HUTCH_NO_MEMORY : is_systems ? HUTCH_SYSTEM : HUTCH_INVALID;
}

static hutch_status make_mount_points(hutch_sandbox *box, int64_t now_ms, hutch_error *err)
{
    for (size_t i = 0; i < box->mounts.count; i++) {
        bytes path = box->mounts.list[i].path;
        wasi_error error = make_mount_point(&box->files, path, now_ms);
        if (error)
            return fail(err, whose_fault(error), "cannot mount at %s: %s", path.ptr, wasi_error_words(error));
    }
    return HUTCH_OK;
}

hutch_status mounts_apply(hutch_sandbox *box, const journal_entry *item, bool is_past, hutch_error *err)
{
    mounts_close(&box->mounts);
    buf_add(&box->mounts.table, item->data);
    hutch_status status = read_table(&box->mounts, err);
    return status != HUTCH_OK || is_past ? status : make_mount_points(box, item->time, err);
}

bool mounts_record(hutch_sandbox *box)
{
    const mounts *all = &box->mounts;
    return !all->count || journal_add(&box->journal, &(journal_entry){ ENTRY_MOUNTS, .time = all->opened_ms,
                                                                       .data = buf_bytes(&all->table) });
}

static hutch_status read_mount(const hutch_options *options, size_t index, hutch_mount *out, hutch_error *err)
{
    if (!options->mounts)
        return fail(err, HUTCH_INVALID, "`mounts` must point to `mount_count` mounts");
    const char *given = (const char *)options->mounts + index * options->mounts->size;
    hutch_status status = read_sized(out, sizeof *out, given, "hutch_mount", err);
    if (status == HUTCH_OK && (!out->path || !out->host_path || out->mode > HUTCH_MOUNT_OVERLAY))
        return fail(err, HUTCH_INVALID, "a mount needs a `path`, a `host_path` and a known `mode`");
    return status;
}

static hutch_status add_given(buf *table, const hutch_mount *given, hutch_error *err)
{
    bytes path = bytes_of(given->path);
    while (path.len > 1 && path.ptr[path.len - 1] == '/')
        path.len--;
    if (!is_place_for_mount(path))
        return fail(
            err, HUTCH_INVALID,
            "cannot mount at \"%.200s\": give an absolute path such as /data, without . or .., and not / or /dev",
            given->path);
    mount other;
    if (table_find_overlap(buf_bytes(table), path, &other))
        return fail(err, HUTCH_INVALID, "the mounts at %.200s and %.200s overlap; put them side by side",
                    other.path.ptr, given->path);
    table_add(table, given->mode, path);
    return HUTCH_OK;
}

static bytes last_table(const journal *j)
{
    bytes table = { 0 };
    journal_entry item;
    for (size_t at = 0; journal_read(j, &at, &item);)
        if (item.kind == ENTRY_OPTIONS || item.kind == ENTRY_MOUNTS)
            table = item.kind == ENTRY_MOUNTS ? item.data : (bytes){ 0 };
    return table;
}

hutch_status mounts_recall(hutch_sandbox *box, hutch_error *err)
{
    return mounts_apply(box, &(journal_entry){ ENTRY_MOUNTS, .data = last_table(&box->journal) }, true, err);
}

static bool is_scratch_place(bytes path)
{
    return path_is_within(path, BYTES("/workspace")) || path_is_within(path, BYTES("/tmp"));
}

/* A saved mount that is not given again stays, with no folder behind it: so that an overlay keeps its changes, and so
 * that the empty place in memory does not pass for the host's folder. In any other mode, every use of it fails. */
static hutch_status keep_saved_mounts(hutch_sandbox *box, hutch_error *err)
{
    bytes saved_table = last_table(&box->journal);
    for (mount old, now; table_next(&saved_table, &old);) {
        const node *upper = old.mode == HUTCH_MOUNT_OVERLAY ? tree_at(&box->files, old.path) : NULL;
        bool has_changes = upper && upper->type == WASI_TYPE_FOLDER && upper->entries.count;
        if (!has_changes && !box->run.paused && is_scratch_place(old.path))
            continue;
        if (!table_find_overlap(buf_bytes(&box->mounts.table), old.path, &now))
            table_add(&box->mounts.table, has_changes ? old.mode : HUTCH_MOUNT_READ_WRITE, old.path);
        else if (has_changes && (now.mode != old.mode || !bytes_equal(now.path, old.path)))
            return fail(err, HUTCH_INVALID, "the save has changes in an overlay at %.200s; mount that as an overlay",
                        old.path.ptr);
    }
    return HUTCH_OK;
}

static hutch_status open_root(hutch_sandbox *box, mount *m, const char *host_path, hutch_error *err)
{
    int32_t root;
    wasi_error error = platform_folder_open(host_path, &root);
    if (error)
        return fail(err, whose_fault(error), "cannot mount the folder \"%.400s\" at %.200s: %s", host_path, m->path.ptr,
                    wasi_error_words(error));
    m->root = root;
    return authority_add_mount(box->authority, m->path, err);
}

static bool is_host_folder(void *user, bytes path)
{
    const mount *m = mounts_find(user, path);
    wasi_filestat info;
    return m && (path.len == m->path.len ||
                 (!platform_path_stat(m->root, mount_relative(m, path), &info) && info.type == WASI_TYPE_FOLDER));
}

hutch_status mounts_open(hutch_sandbox *box, const hutch_options *options, hutch_error *err)
{
    mounts *all = &box->mounts;
    mounts_close(all);
    all->on_effect = options->on_file_effect;
    all->user = options->file_effect_user;
    hutch_status status = HUTCH_OK;
    hutch_mount given;
    for (size_t i = 0; status == HUTCH_OK && i < options->mount_count; i++)
        if ((status = read_mount(options, i, &given, err)) == HUTCH_OK)
            status = add_given(&all->table, &given, err);
    if (status == HUTCH_OK && (status = keep_saved_mounts(box, err)) == HUTCH_OK)
        status = read_table(all, err);
    for (size_t i = 0; status == HUTCH_OK && i < options->mount_count; i++)
        if ((status = read_mount(options, i, &given, err)) == HUTCH_OK)
            status = open_root(box, &all->list[i], given.host_path, err);
    if (status == HUTCH_OK && all->count && !box->is_loaded) /* later, a script may have made the folder */
        status = authority_check_folders(box->authority, is_host_folder, all, err);
    if (status != HUTCH_OK || !all->count)
        return status;
    all->opened_ms = platform_wall_ms();
    return make_mount_points(box, all->opened_ms, err);
}
