/* The calls of sys.h that reach the core's file system. */
#include "kernel/file_imports.h"
#include "kernel/open_file.h"

#include <string.h>

/* An absolute path. One that would be too long is cut just past the core's limit, so that the core refuses it. */
typedef struct {
    size_t len;
    char text[WASI_PATH_MOST + 2];
} full_path;

#define PATH_ARG(path) (uintptr_t)(path).text, (path).len

static void path_add(full_path *p, const char *text)
{
    size_t len = strlen(text);
    size_t room = sizeof p->text - 1 - p->len;
    len = len < room ? len : room;
    memcpy(p->text + p->len, text, len);
    p->len += len;
    p->text[p->len] = 0;
}

static void path_set(full_path *p, const char *path)
{
    p->len = 0;
    if (path[0] && path[0] != '/') {
        path_add(p, sys_cwd());
        path_add(p, p->len > 1 ? "/" : "");
    }
    path_add(p, path);
}

/* Resolves links and dots, in place. */
static int path_make_real(full_path *p)
{
    uint32_t len = 0;
    int32_t error = host_path_resolve(WASI_ROOT_FD, PATH_ARG(*p), (uintptr_t)p->text, WASI_PATH_MOST, (uintptr_t)&len);
    if (!error)
        p->text[p->len = len] = 0;
    return error_from_wasi(error);
}

static file_type type_from_wasi(uint8_t type)
{
    switch (type) {
    case WASI_TYPE_FOLDER:
        return FILE_FOLDER;
    case WASI_TYPE_SYMLINK:
        return FILE_SYMLINK;
    case WASI_TYPE_DEVICE:
        return FILE_DEVICE;
    case WASI_TYPE_PIPE:
        return FILE_PIPE;
    default:
        return FILE_REGULAR;
    }
}

static int info_from_wasi(int32_t error, const wasi_filestat *s, file_info *out)
{
    if (error)
        return error_from_wasi(error);
    *out = (file_info){
        .type = type_from_wasi(s->type),
        .mode = s->mode,
        .device = s->device,
        .inode = s->inode,
        .links = s->links,
        .size = (int64_t)s->size,
        .accessed_ns = s->accessed_ns,
        .modified_ns = s->modified_ns,
        .changed_ns = s->changed_ns,
    };
    return 0;
}

static int core_stat(const full_path *p, uint32_t lookup, file_info *out)
{
    wasi_filestat s = { 0 };
    return info_from_wasi(host_path_filestat_get(WASI_ROOT_FD, lookup, PATH_ARG(*p), (uintptr_t)&s), &s, out);
}

static int stat_path(const char *path, uint32_t lookup, file_info *out)
{
    full_path p;
    path_set(&p, path);
    if (is_device_path(p.text))
        return device_stat(p.text, out);
    int error = core_stat(&p, lookup, out);
    if (!error && out->type == FILE_DEVICE && !path_make_real(&p) && is_device_path(p.text))
        return device_stat(p.text, out);
    return error;
}

int sys_stat(const char *path, file_info *out)
{
    return stat_path(path, WASI_LOOKUP_FOLLOW, out);
}

int sys_lstat(const char *path, file_info *out)
{
    return stat_path(path, 0, out);
}

static int stored_stat(open_file *file, file_info *out)
{
    wasi_filestat s = { 0 };
    return info_from_wasi(host_fd_filestat_get(file->id, (uintptr_t)&s), &s, out);
}

static ssize_t stored_read(open_file *file, void *into, size_t len)
{
    wasi_iovec part = { (uintptr_t)into, len };
    uint32_t count = 0;
    int32_t error = host_fd_pread(file->id, (uintptr_t)&part, 1, (uint64_t)file->offset, (uintptr_t)&count);
    file->offset += count;
    return error ? error_from_wasi(error) : (ssize_t)count;
}

static int64_t stored_seek(open_file *file, int64_t offset, seek_origin origin)
{
    file_info info = { 0 };
    int error = origin == SEEK_FROM_END ? stored_stat(file, &info) : 0;
    int64_t target = error ? error : seek_target(file->offset, info.size, offset, origin);
    if (target >= 0)
        file->offset = target;
    return target;
}

static int stored_write(open_file *file, const char *data, size_t len)
{
    if (file->flags & OPEN_APPEND)
        stored_seek(file, 0, SEEK_FROM_END);
    for (size_t done = 0; done < len;) {
        wasi_iovec part = { (uintptr_t)(data + done), len - done };
        uint32_t count = 0;
        int32_t error = host_fd_pwrite(file->id, (uintptr_t)&part, 1, (uint64_t)file->offset, (uintptr_t)&count);
        if (error)
            return error_from_wasi(error);
        file->offset += count;
        done += count;
    }
    return 0;
}

static int stored_truncate(open_file *file, int64_t size)
{
    return error_from_wasi(host_fd_filestat_set_size(file->id, (uint64_t)size));
}

static void stored_close(open_file *file)
{
    host_fd_close(file->id);
}

static const file_kind stored_kind = {
    .read = stored_read,
    .write = stored_write,
    .seek = stored_seek,
    .truncate = stored_truncate,
    .stat = stored_stat,
    .close = stored_close,
};

static int core_open(const full_path *p, int flags, uint32_t wasi_flags, uint32_t *handle)
{
    uint64_t rights = (flags & OPEN_READ ? WASI_RIGHT_READ : 0) | (flags & OPEN_WRITE ? WASI_RIGHT_WRITE : 0);
    wasi_flags |= (flags & OPEN_CREATE ? WASI_OPEN_CREATE : 0) | (flags & OPEN_TRUNCATE ? WASI_OPEN_TRUNCATE : 0) |
                  (flags & OPEN_EXCLUSIVE ? WASI_OPEN_EXCLUSIVE : 0);
    uint32_t lookup = flags & OPEN_NOFOLLOW ? 0 : WASI_LOOKUP_FOLLOW;
    uint32_t fd_flags = flags & OPEN_APPEND ? WASI_FD_APPEND : 0;
    return error_from_wasi(
        host_path_open(WASI_ROOT_FD, lookup, PATH_ARG(*p), wasi_flags, rights, 0, fd_flags, (uintptr_t)handle));
}

/* For a name that the core knows and cannot open. */
static int open_special(full_path *p, int flags)
{
    file_info info;
    int error = core_stat(p, WASI_LOOKUP_FOLLOW, &info);
    if (!error && info.type == FILE_PIPE)
        return named_pipe_open(info.inode, flags);
    if (error || (error = path_make_real(p)))
        return error;
    return is_device_path(p->text) ? device_open(p->text, flags) : -ENXIO;
}

static int set_mode(const full_path *p, uint32_t mode)
{
    return error_from_wasi(host_path_set_mode(WASI_ROOT_FD, PATH_ARG(*p), mode));
}

static uint32_t masked(uint32_t mode)
{
    return mode & 07777 & ~sys_umask(-1);
}

int sys_open(const char *path, int flags, uint32_t mode)
{
    full_path p;
    path_set(&p, path);
    if (flags & OPEN_APPEND)
        flags |= OPEN_WRITE;
    if (!(flags & OPEN_WRITE))
        flags |= OPEN_READ;
    if (is_device_path(p.text))
        return device_open(p.text, flags);
    file_info info;
    bool needs_mode = (flags & OPEN_CREATE) && masked(mode) != WASI_NEW_FILE_MODE &&
                      core_stat(&p, WASI_LOOKUP_FOLLOW, &info) == -ENOENT;
    uint32_t handle = 0;
    int error = core_open(&p, flags, 0, &handle);
    if (error)
        return error == -ENXIO ? open_special(&p, flags) : error;
    if (needs_mode && (error = set_mode(&p, masked(mode)))) {
        host_fd_close(handle);
        return error;
    }
    return descriptor_add((open_file){ .kind = &stored_kind, .flags = flags, .id = handle });
}

/* Every entry of a folder, as fd_readdir gives them, in the current task's heap. */
static int read_listing(const char *path, char **listing, uint32_t *len)
{
    full_path p;
    path_set(&p, path);
    uint32_t handle = 0;
    int error = core_open(&p, OPEN_READ, WASI_OPEN_FOLDER, &handle);
    if (error)
        return error;
    for (size_t room = 4096;; room *= 4) {
        *listing = task_alloc(room);
        error = error_from_wasi(host_fd_readdir(handle, (uintptr_t)*listing, room, 0, (uintptr_t)len));
        if (!error && *len < room)
            break;
        task_free(*listing);
        if (error)
            break;
    }
    host_fd_close(handle);
    return error;
}

ssize_t sys_list(const char *path, folder_entry **out)
{
    char *listing = NULL;
    uint32_t len = 0;
    int error = read_listing(path, &listing, &len);
    if (error)
        return error;
    wasi_dirent head;
    size_t count = 0;
    for (size_t at = 0; at < len; at += sizeof head + head.name_len, count++)
        memcpy(&head, listing + at, sizeof head);
    folder_entry *entries = task_alloc(count * (sizeof *entries + 1) + len - count * sizeof head);
    char *name = (char *)(entries + count);
    for (size_t at = 0, i = 0; i < count; at += sizeof head + head.name_len, i++) {
        memcpy(&head, listing + at, sizeof head);
        memcpy(name, listing + at + sizeof head, head.name_len);
        name[head.name_len] = 0;
        entries[i] = (folder_entry){ name, type_from_wasi(head.type) };
        name += head.name_len + 1;
    }
    task_free(listing);
    *out = entries;
    return (ssize_t)count;
}

int sys_mkdir(const char *path, uint32_t mode)
{
    full_path p;
    path_set(&p, path);
    int error = error_from_wasi(host_path_create_directory(WASI_ROOT_FD, PATH_ARG(p)));
    return error || masked(mode) == WASI_NEW_FOLDER_MODE ? error : set_mode(&p, masked(mode));
}

int sys_mkfifo(const char *path, uint32_t mode)
{
    full_path p;
    path_set(&p, path);
    int error = error_from_wasi(host_path_create_pipe(WASI_ROOT_FD, PATH_ARG(p)));
    return error || masked(mode) == WASI_NEW_FILE_MODE ? error : set_mode(&p, masked(mode));
}

int sys_rmdir(const char *path)
{
    full_path p;
    path_set(&p, path);
    return error_from_wasi(host_path_remove_directory(WASI_ROOT_FD, PATH_ARG(p)));
}

int sys_unlink(const char *path)
{
    full_path p;
    path_set(&p, path);
    return error_from_wasi(host_path_unlink_file(WASI_ROOT_FD, PATH_ARG(p)));
}

int sys_rename(const char *from, const char *to)
{
    full_path source;
    full_path target;
    path_set(&source, from);
    path_set(&target, to);
    return error_from_wasi(host_path_rename(WASI_ROOT_FD, PATH_ARG(source), WASI_ROOT_FD, PATH_ARG(target)));
}

int sys_link(const char *existing, const char *path)
{
    full_path source;
    full_path target;
    path_set(&source, existing);
    path_set(&target, path);
    return error_from_wasi(host_path_link(WASI_ROOT_FD, 0, PATH_ARG(source), WASI_ROOT_FD, PATH_ARG(target)));
}

int sys_symlink(const char *target, const char *path)
{
    full_path p;
    path_set(&p, path);
    return error_from_wasi(host_path_symlink((uintptr_t)target, strlen(target), WASI_ROOT_FD, PATH_ARG(p)));
}

int sys_chmod(const char *path, uint32_t mode)
{
    full_path p;
    path_set(&p, path);
    return set_mode(&p, mode);
}

static uint32_t time_flag(int64_t ns, uint32_t given, uint32_t now)
{
    return ns == SYS_TIME_KEEP ? 0 : ns == SYS_TIME_NOW ? now : given;
}

int sys_set_times(const char *path, int64_t accessed_ns, int64_t modified_ns, bool follow)
{
    full_path p;
    path_set(&p, path);
    uint32_t which = time_flag(accessed_ns, WASI_SET_ACCESSED, WASI_SET_ACCESSED_NOW) |
                     time_flag(modified_ns, WASI_SET_MODIFIED, WASI_SET_MODIFIED_NOW);
    return error_from_wasi(host_path_filestat_set_times(WASI_ROOT_FD, follow ? WASI_LOOKUP_FOLLOW : 0, PATH_ARG(p),
                                                        (uint64_t)accessed_ns, (uint64_t)modified_ns, which));
}

int sys_readlink(const char *path, char **out)
{
    full_path p;
    path_set(&p, path);
    uint32_t len = 0;
    int32_t error = host_path_readlink(WASI_ROOT_FD, PATH_ARG(p), (uintptr_t)p.text, WASI_PATH_MOST, (uintptr_t)&len);
    if (!error)
        *out = task_memdup(p.text, len);
    return error_from_wasi(error);
}

int sys_realpath(const char *path, char **out)
{
    full_path p;
    path_set(&p, path);
    int error = is_device_path(p.text) ? 0 : path_make_real(&p);
    if (!error)
        *out = task_memdup(p.text, p.len);
    return error;
}

int sys_chdir(const char *path)
{
    full_path p;
    path_set(&p, path);
    /* Every run starts here, and most touch no file. */
    if (strcmp(p.text, "/workspace") == 0)
        return descriptors_set_cwd(p.text);
    /* Looking up "." shows that this is a folder, and may be searched. */
    path_add(&p, p.len ? "/." : "");
    int error = path_make_real(&p);
    return error ? error : descriptors_set_cwd(p.text);
}

int sys_space(file_space *out)
{
    files_usage usage = { 0 };
    int32_t error = host_files_usage((uintptr_t)&usage);
    *out = (file_space){ usage.bytes, usage.most_bytes, usage.entries, usage.most_entries };
    return error_from_wasi(error);
}
