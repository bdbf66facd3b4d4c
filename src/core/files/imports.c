/* guest/kernel/file_imports.h names the parameters. Every range is checked before anything changes. */
#include "core/files/imports.h"

#include "core/files/gate.h"
#include "core/run/output.h"
#include "core/run/stop.h"

enum { MOST_PARTS = 1024 };

typedef struct {
    guest_pointer data, len;
} wasi_iovec;

#define SCRIPT_VIEW(box) (&(view){ box, &(box)->files, true })

/* The files, about to be changed. */
static const view *changing(const view *v)
{
    files_set_clock(v->f, sandbox_read_clock(v->box));
    return v;
}

static wasi_error read_path(const guest_memory *memory, uint64_t base, const uint64_t *at_and_len, bytes *out)
{
    if (base != WASI_ROOT_FD)
        return WASI_EBADF;
    if (at_and_len[1] > WASI_PATH_MOST)
        return WASI_ENAMETOOLONG;
    *out = (bytes){ at_and_len[1] ? guest_span(memory, at_and_len[0], at_and_len[1]) : "", (size_t)at_and_len[1] };
    return out->ptr ? WASI_OK : WASI_EFAULT;
}

static wasi_error give(const guest_memory *memory, uint64_t at, const void *data, size_t len)
{
    char *into = guest_span(memory, at, len);
    if (into)
        memcpy(into, data, len);
    return into ? WASI_OK : WASI_EFAULT;
}

static wasi_error give_count(const guest_memory *memory, uint64_t at, size_t count)
{
    return give(memory, at, &(uint32_t){ (uint32_t)count }, sizeof(uint32_t));
}

/* The three arguments are a buffer, its room and where the count goes. What does not fit is cut off. */
static wasi_error give_text(const guest_memory *memory, const uint64_t *args, bytes text)
{
    size_t len = text.len < args[1] ? text.len : (size_t)args[1];
    wasi_error error = give(memory, args[0], text.ptr, len);
    return error ? error : give_count(memory, args[2], len);
}

static wasi_error transfer_part(const view *v, const guest_memory *memory, uint32_t fd, uint64_t offset,
                                wasi_iovec part, bool writes, size_t *count)
{
    char none;
    char *data = part.len ? guest_span(memory, part.data, part.len) : &none;
    if (!data)
        return WASI_EFAULT;
    return writes ? view_write(v, fd, offset, (bytes){ data, part.len }, count)
                  : view_read(v, fd, offset, data, part.len, count);
}

/* As preadv() and pwritev(): a part that is short or fails ends the call, which fails only if nothing was moved. */
static wasi_error transfer(const view *v, const guest_memory *memory, const uint64_t *args, bool writes)
{
    if (args[2] > MOST_PARTS || args[3] > INT64_MAX)
        return WASI_EINVAL;
    const char *parts = guest_span(memory, args[1], args[2] * sizeof(wasi_iovec));
    if (!parts || !guest_span(memory, args[4], sizeof(uint32_t)))
        return WASI_EFAULT;
    size_t total = 0;
    for (size_t i = 0; i < args[2]; i++) {
        wasi_iovec given;
        memcpy(&given, parts + i * sizeof given, sizeof given);
        wasi_iovec part = { given.data,
                            given.len < INT32_MAX - total ? given.len : (guest_pointer)(INT32_MAX - total) };
        size_t count = 0;
        wasi_error error = transfer_part(v, memory, (uint32_t)args[0], args[3] + total, part, writes, &count);
        if (error && (!total || error == WASI_ENOMEM))
            return error;
        total += count;
        if (error || count < given.len)
            break;
    }
    return give_count(memory, args[4], total);
}

static int32_t fd_pread(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    return transfer(SCRIPT_VIEW(box), memory, args, false);
}

static int32_t fd_pwrite(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    return transfer(changing(SCRIPT_VIEW(box)), memory, args, true);
}

static int32_t fd_close(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    return files_close(&box->files, (uint32_t)args[0]);
}

static int32_t fd_readdir(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    char *into = guest_span(memory, args[1], args[2]);
    size_t count;
    wasi_error error =
        into ? view_read_folder(SCRIPT_VIEW(box), (uint32_t)args[0], args[3], into, (size_t)args[2], &count)
             : WASI_EFAULT;
    return error ? error : give_count(memory, args[4], count);
}

static int32_t fd_filestat_get(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    wasi_filestat info;
    wasi_error error = view_handle_stat(SCRIPT_VIEW(box), (uint32_t)args[0], &info);
    return error ? error : give(memory, args[1], &info, sizeof info);
}

static int32_t fd_filestat_set_size(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    return view_resize(changing(SCRIPT_VIEW(box)), (uint32_t)args[0], args[1]);
}

static int32_t path_open(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes path;
    wasi_error error = read_path(memory, args[0], args + 2, &path);
    if (error || !guest_span(memory, args[8], sizeof(uint32_t)))
        return error ? error : WASI_EFAULT;
    open_request request = {
        .read = args[5] & WASI_RIGHT_READ,
        .write = args[5] & WASI_RIGHT_WRITE,
        .append = args[7] & WASI_FD_APPEND,
        .follow = args[1] & WASI_LOOKUP_FOLLOW,
        .flags = (uint32_t)args[4],
    };
    bool may_change = request.write || request.flags & (WASI_OPEN_CREATE | WASI_OPEN_TRUNCATE);
    uint32_t fd, withdrawals = request.write ? gate_withdrawals(SCRIPT_VIEW(box)) : 0;
    if ((error = view_open(may_change ? changing(SCRIPT_VIEW(box)) : SCRIPT_VIEW(box), path, request, &fd)))
        return error;
    files_handle(&box->files, fd)->withdrawals = withdrawals;
    return give_count(memory, args[8], fd);
}

static int32_t path_filestat_get(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes path;
    wasi_filestat info;
    wasi_error error = read_path(memory, args[0], args + 2, &path);
    if (error || (error = view_stat(SCRIPT_VIEW(box), path, args[1] & WASI_LOOKUP_FOLLOW, &info)))
        return error;
    return give(memory, args[4], &info, sizeof info);
}

static int32_t path_filestat_set_times(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes path;
    wasi_error error = read_path(memory, args[0], args + 2, &path);
    bool follow = args[1] & WASI_LOOKUP_FOLLOW;
    return error ? error
                 : view_set_times(changing(SCRIPT_VIEW(box)), path, follow, (int64_t)args[4], (int64_t)args[5],
                                  (uint32_t)args[6]);
}

static wasi_error make_path(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args, wasi_type type)
{
    bytes path;
    wasi_error error = read_path(memory, args[0], args + 1, &path);
    return error ? error : view_make(changing(SCRIPT_VIEW(box)), path, type, (bytes){ 0 });
}

static wasi_error remove_path(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args, bool is_folder)
{
    bytes path;
    wasi_error error = read_path(memory, args[0], args + 1, &path);
    return error ? error : view_remove(changing(SCRIPT_VIEW(box)), path, is_folder);
}

static int32_t path_create_directory(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    return make_path(box, memory, args, WASI_TYPE_FOLDER);
}

static int32_t path_create_pipe(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    return make_path(box, memory, args, WASI_TYPE_PIPE);
}

static int32_t path_remove_directory(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    return remove_path(box, memory, args, true);
}

static int32_t path_unlink_file(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    return remove_path(box, memory, args, false);
}

static int32_t path_set_mode(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes path;
    wasi_error error = read_path(memory, args[0], args + 1, &path);
    return error ? error : view_set_mode(changing(SCRIPT_VIEW(box)), path, (uint32_t)args[3]);
}

static int32_t path_rename(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes from, to;
    wasi_error error = read_path(memory, args[0], args + 1, &from);
    if (error || (error = read_path(memory, args[3], args + 4, &to)))
        return error;
    return view_rename(changing(SCRIPT_VIEW(box)), from, to);
}

static int32_t path_link(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes from, to;
    wasi_error error = read_path(memory, args[0], args + 2, &from);
    if (error || (error = read_path(memory, args[4], args + 5, &to)))
        return error;
    return view_link(changing(SCRIPT_VIEW(box)), from, args[1] & WASI_LOOKUP_FOLLOW, to);
}

static int32_t path_symlink(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes target, path;
    wasi_error error = read_path(memory, args[2], args, &target);
    if (error || (error = read_path(memory, args[2], args + 3, &path)))
        return error;
    return view_make(changing(SCRIPT_VIEW(box)), path, WASI_TYPE_SYMLINK, target);
}

static int32_t path_readlink(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes path, target;
    wasi_error error = read_path(memory, args[0], args + 1, &path);
    if (error || (error = view_read_link(SCRIPT_VIEW(box), path, &target)))
        return error;
    return give_text(memory, args + 3, target);
}

static int32_t path_resolve(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes path;
    location real;
    wasi_error error = read_path(memory, args[0], args + 1, &path);
    if (error || (error = view_real_path(SCRIPT_VIEW(box), path, &real)))
        return error;
    return real.path.len > args[4] ? WASI_ERANGE : give_text(memory, args + 3, real.path);
}

static int32_t get_usage(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    return give(memory, args[0], &box->files.usage, sizeof box->files.usage);
}

const guest_import *file_import_find(bytes module, bytes name)
{
    static const char wasi[] = "wasi_snapshot_preview1";
    static const guest_import imports[] = {
        { wasi, "fd_close", "i", fd_close, true },
        { wasi, "fd_pread", "iiiIi", fd_pread, true },
        { wasi, "fd_pwrite", "iiiIi", fd_pwrite, true },
        { wasi, "fd_readdir", "iiiIi", fd_readdir, true },
        { wasi, "fd_filestat_get", "ii", fd_filestat_get, true },
        { wasi, "fd_filestat_set_size", "iI", fd_filestat_set_size, true },
        { wasi, "path_open", "iiiiiIIii", path_open, true },
        { wasi, "path_filestat_get", "iiiii", path_filestat_get, true },
        { wasi, "path_filestat_set_times", "iiiiIIi", path_filestat_set_times, true },
        { wasi, "path_create_directory", "iii", path_create_directory, true },
        { wasi, "path_remove_directory", "iii", path_remove_directory, true },
        { wasi, "path_unlink_file", "iii", path_unlink_file, true },
        { wasi, "path_rename", "iiiiii", path_rename, true },
        { wasi, "path_link", "iiiiiii", path_link, true },
        { wasi, "path_symlink", "iiiii", path_symlink, true },
        { wasi, "path_readlink", "iiiiii", path_readlink, true },
        { "hutch", "path_resolve", "iiiiii", path_resolve, true },
        { "hutch", "path_set_mode", "iiii", path_set_mode, true },
        { "hutch", "path_create_pipe", "iii", path_create_pipe, true },
        { "hutch", "files_usage", "i", get_usage, true },
    };
    for (size_t i = 0; i < COUNT(imports); i++)
        if (bytes_is(module, imports[i].module) && bytes_is(name, imports[i].name))
            return &imports[i];
    return NULL;
}

/* A script can hide "No space left on device", and cannot hide a note. */
static void note_quota(hutch_sandbox *box)
{
    buf note = { 0 };
    buf_add_text(&note, "No space left on device: ");
    files_explain_quota(&box->files, &note);
    if (note.failed)
        stop_run(box, STOP_HOST_FAILED);
    else
        output_note(box, buf_bytes(&note));
    buf_free(&note);
}

int32_t file_import_invoke(const guest_import *import, hutch_sandbox *box, const guest_memory *memory,
                           const uint64_t *args)
{
    if (!box->files.root && !box->run.stop)
        changing(SCRIPT_VIEW(box)); /* the first folders are about to be made */
    if (box->run.stop)
        return WASI_ECANCELED;
    int32_t error = import->handle(box, memory, args);
    if (error == WASI_ENOMEM) /* a replay would not meet it, so the script must not go on from it */
        stop_run(box, STOP_HOST_FAILED);
    if (box->files.quotas_hit)
        note_quota(box);
    return error;
}
