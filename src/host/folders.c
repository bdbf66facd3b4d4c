/* Host folders on a POSIX system. Each path is walked from its root by folder descriptors, with O_NOFOLLOW at every
 * step, so a link that appears after the core has looked leads nowhere. */
#include "core/files/host_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NS_PER_SECOND = 1000000000, SAFELY = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC };

static wasi_error last_error(void)
{
    switch (errno) {
#define CASE(name, number, words) \
    case name: \
        return WASI_##name;
        WASI_ERRORS(CASE)
#undef CASE
    case EDQUOT:
        return WASI_ENOSPC;
    case ETXTBSY:
        return WASI_EBUSY;
    default:
        return WASI_EIO;
    }
}

static wasi_error outcome(int returned)
{
    return returned < 0 ? last_error() : WASI_OK;
}

/* The last part of a path, and the folder that holds it. */
typedef struct {
    int root, folder;
    char name[WASI_NAME_MOST + 1];
} spot;

static wasi_error leave(const spot *s, wasi_error error)
{
    if (s->folder != s->root)
        close(s->folder);
    return error;
}

/* After success, call leave(). */
static wasi_error reach(int root, bytes path, spot *s)
{
    *s = (spot){ root, root, "." };
    while (path.len) {
        const char *slash = memchr(path.ptr, '/', path.len);
        bytes name = { path.ptr, slash ? (size_t)(slash - path.ptr) : path.len };
        if (name.len > WASI_NAME_MOST)
            return leave(s, WASI_ENAMETOOLONG);
        if (!name.len || bytes_is(name, ".") || bytes_is(name, "..") || memchr(name.ptr, 0, name.len) ||
            name.len + 1 == path.len)
            return leave(s, WASI_EINVAL);
        memcpy(s->name, name.ptr, name.len);
        s->name[name.len] = 0;
        if (!slash)
            break;
        int next = openat(s->folder, s->name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (next < 0)
            return leave(s, errno == ELOOP ? WASI_ENOTDIR : last_error());
        leave(s, WASI_OK);
        s->folder = next;
        path = bytes_from(path, name.len + 1);
    }
    return WASI_OK;
}

static uint8_t type_of(mode_t mode)
{
    return S_ISREG(mode)   ? WASI_TYPE_FILE
           : S_ISDIR(mode) ? WASI_TYPE_FOLDER
           : S_ISLNK(mode) ? WASI_TYPE_SYMLINK
                           : WASI_TYPE_DEVICE;
}

static int64_t ns_of(struct timespec time)
{
    const int64_t most = INT64_MAX / NS_PER_SECOND - 1;
    int64_t seconds = time.tv_sec > most ? most : time.tv_sec < -most ? -most : time.tv_sec;
    return seconds * NS_PER_SECOND + time.tv_nsec;
}

static wasi_error describe(int returned, const struct stat *info, wasi_filestat *out)
{
    if (returned < 0)
        return last_error();
    *out = (wasi_filestat){
        .device = (uint64_t)info->st_dev + FIRST_HOST_DEVICE,
        .inode = info->st_ino,
        .type = type_of(info->st_mode),
        .mode = info->st_mode & 07777,
        .links = info->st_nlink,
        .size = (uint64_t)info->st_size,
        .accessed_ns = ns_of(info->st_atim),
        .modified_ns = ns_of(info->st_mtim),
        .changed_ns = ns_of(info->st_ctim),
    };
    return WASI_OK;
}

static wasi_error stat_spot(const spot *s, wasi_filestat *out)
{
    struct stat info;
    return describe(fstatat(s->folder, s->name, &info, AT_SYMLINK_NOFOLLOW), &info, out);
}

wasi_error platform_folder_open(const char *host_path, int32_t *root)
{
    return outcome(*root = open(host_path, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

void platform_file_close(int32_t file)
{
    close(file);
}

wasi_error platform_path_stat(int32_t root, bytes path, wasi_filestat *out)
{
    spot s;
    wasi_error error = reach(root, path, &s);
    return error ? error : leave(&s, stat_spot(&s, out));
}

wasi_error platform_path_read_link(int32_t root, bytes path, buf *out)
{
    spot s;
    wasi_error error = reach(root, path, &s);
    if (error)
        return error;
    char target[WASI_PATH_MOST + 1];
    ssize_t len = readlinkat(s.folder, s.name, target, sizeof target);
    if (len < 0)
        return leave(&s, last_error());
    buf_add(out, (bytes){ target, (size_t)len });
    return leave(&s, WASI_OK);
}

static wasi_error read_entries(DIR *folder, uint64_t most, buf *out)
{
    while (most && !out->failed) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? last_error() : WASI_OK;
        bytes name = bytes_of(entry->d_name);
        struct stat info = { .st_mode = DTTOIF(entry->d_type) };
        if (bytes_is(name, ".") || bytes_is(name, "..") ||
            (entry->d_type == DT_UNKNOWN && fstatat(dirfd(folder), name.ptr, &info, AT_SYMLINK_NOFOLLOW) < 0))
            continue;
        buf_add_char(out, (char)type_of(info.st_mode));
        buf_add(out, (bytes){ name.ptr, name.len + 1 });
        most--;
    }
    return WASI_OK;
}

wasi_error platform_path_list(int32_t root, bytes path, uint64_t most, buf *out)
{
    spot s;
    wasi_error error = reach(root, path, &s);
    if (error)
        return error;
    int opened = openat(s.folder, s.name, O_RDONLY | O_DIRECTORY | SAFELY);
    DIR *folder = opened < 0 ? NULL : fdopendir(opened);
    error = folder ? read_entries(folder, most, out) : last_error();
    if (folder)
        closedir(folder);
    else if (opened >= 0)
        close(opened);
    return leave(&s, error);
}

static wasi_error need_file(const wasi_filestat *info)
{
    return info->type == WASI_TYPE_FILE      ? WASI_OK
           : info->type == WASI_TYPE_FOLDER  ? WASI_EISDIR
           : info->type == WASI_TYPE_SYMLINK ? WASI_ELOOP
                                             : WASI_EACCES;
}

/* Looks first, since merely opening a device or a pipe can have an effect, and looks again in case it was swapped. */
static wasi_error open_spot(const spot *s, uint32_t flags, int32_t *file)
{
    wasi_filestat info = { .type = WASI_TYPE_FILE };
    wasi_error error = flags & HOST_CREATE ? WASI_OK : stat_spot(s, &info);
    if (error || (error = need_file(&info)))
        return error;
    int how = !(flags & HOST_WRITE) ? O_RDONLY : flags & HOST_READ ? O_RDWR : O_WRONLY;
    how |= (flags & HOST_APPEND ? O_APPEND : 0) | (flags & HOST_CREATE ? O_CREAT | O_EXCL : 0);
    int opened = openat(s->folder, s->name, how | SAFELY, WASI_NEW_FILE_MODE);
    if (opened < 0)
        return last_error();
    if ((error = platform_file_stat(opened, &info)) || (error = need_file(&info)))
        close(opened);
    else
        *file = opened;
    return error;
}

wasi_error platform_path_open(int32_t root, bytes path, uint32_t flags, int32_t *file)
{
    spot s;
    wasi_error error = reach(root, path, &s);
    return error ? error : leave(&s, open_spot(&s, flags, file));
}

wasi_error platform_path_make_folder(int32_t root, bytes path)
{
    spot s;
    wasi_error error = reach(root, path, &s);
    return error ? error : leave(&s, outcome(mkdirat(s.folder, s.name, WASI_NEW_FOLDER_MODE)));
}

wasi_error platform_path_remove(int32_t root, bytes path, bool is_folder)
{
    spot s;
    wasi_error error = reach(root, path, &s);
    return error ? error : leave(&s, outcome(unlinkat(s.folder, s.name, is_folder ? AT_REMOVEDIR : 0)));
}

wasi_error platform_path_rename(int32_t root, bytes from, bytes to)
{
    spot source, target;
    wasi_error error = reach(root, from, &source);
    if (error)
        return error;
    if (!(error = reach(root, to, &target)))
        error = leave(&target, outcome(renameat(source.folder, source.name, target.folder, target.name)));
    return leave(&source, error);
}

static wasi_error reach_file_or_folder(int root, bytes path, spot *s)
{
    wasi_filestat info = { 0 };
    wasi_error error = reach(root, path, s);
    if (error)
        return error;
    if (!(error = stat_spot(s, &info)) && info.type != WASI_TYPE_FILE && info.type != WASI_TYPE_FOLDER)
        error = WASI_EPERM;
    return error ? leave(s, error) : WASI_OK;
}

wasi_error platform_path_set_mode(int32_t root, bytes path, uint32_t mode)
{
    spot s;
    wasi_error error = reach_file_or_folder(root, path, &s);
    return error ? error : leave(&s, outcome(fchmodat(s.folder, s.name, mode, AT_SYMLINK_NOFOLLOW)));
}

static struct timespec time_of(int64_t ns, bool is_set)
{
    int64_t rest = (ns % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;
    return (struct timespec){ ns / NS_PER_SECOND - (ns < 0 && rest), is_set ? rest : UTIME_OMIT };
}

wasi_error platform_path_set_times(int32_t root, bytes path, int64_t accessed_ns, int64_t modified_ns, uint32_t which)
{
    const struct timespec times[] = { time_of(accessed_ns, which & WASI_SET_ACCESSED),
                                      time_of(modified_ns, which & WASI_SET_MODIFIED) };
    spot s;
    wasi_error error = reach_file_or_folder(root, path, &s);
    return error ? error : leave(&s, outcome(utimensat(s.folder, s.name, times, AT_SYMLINK_NOFOLLOW)));
}

wasi_error platform_file_stat(int32_t file, wasi_filestat *out)
{
    struct stat info;
    return describe(fstat(file, &info), &info, out);
}

wasi_error platform_file_read(int32_t file, uint64_t offset, char *into, size_t len, size_t *count)
{
    for (*count = 0; *count < len;) {
        ssize_t got = pread(file, into + *count, len - *count, (off_t)(offset + *count));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return last_error();
        *count += got < 0 ? 0 : (size_t)got;
    }
    return WASI_OK;
}

wasi_error platform_file_write(int32_t file, uint64_t offset, bytes data)
{
    for (size_t done = 0; done < data.len;) {
        ssize_t put = pwrite(file, data.ptr + done, data.len - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return last_error();
        done += put < 0 ? 0 : (size_t)put;
    }
    return WASI_OK;
}

wasi_error platform_file_resize(int32_t file, uint64_t size)
{
    return outcome(ftruncate(file, (off_t)size));
}
