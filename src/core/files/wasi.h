/* The numbers and layouts of WASI preview 1 that files use, for the core and the guest alike. */
#pragma once

#include <stdint.h>

/* Each error's name, its number in WASI, and glibc's words for it. */
#define WASI_ERRORS(X) \
    X(E2BIG, 1, "Argument list too long") \
    X(EACCES, 2, "Permission denied") \
    X(EAGAIN, 6, "Resource temporarily unavailable") \
    X(EBADF, 8, "Bad file descriptor") \
    X(EBUSY, 10, "Device or resource busy") \
    X(ECANCELED, 11, "Operation canceled") \
    X(ECHILD, 12, "No child processes") \
    X(EDEADLK, 16, "Resource deadlock avoided") \
    X(EDOM, 18, "Numerical argument out of domain") \
    X(EEXIST, 20, "File exists") \
    X(EFAULT, 21, "Bad address") \
    X(EFBIG, 22, "File too large") \
    X(EILSEQ, 25, "Invalid or incomplete multibyte or wide character") \
    X(EINTR, 27, "Interrupted system call") \
    X(EINVAL, 28, "Invalid argument") \
    X(EIO, 29, "Input/output error") \
    X(EISDIR, 31, "Is a directory") \
    X(ELOOP, 32, "Too many levels of symbolic links") \
    X(EMFILE, 33, "Too many open files") \
    X(EMLINK, 34, "Too many links") \
    X(ENAMETOOLONG, 37, "File name too long") \
    X(ENFILE, 41, "Too many open files in system") \
    X(ENOENT, 44, "No such file or directory") \
    X(ENOEXEC, 45, "Exec format error") \
    X(ENOMEM, 48, "Cannot allocate memory") \
    X(ENOSPC, 51, "No space left on device") \
    X(ENOSYS, 52, "Function not implemented") \
    X(ENOTDIR, 54, "Not a directory") \
    X(ENOTEMPTY, 55, "Directory not empty") \
    X(ENOTSUP, 58, "Operation not supported") \
    X(ENOTTY, 59, "Inappropriate ioctl for device") \
    X(ENXIO, 60, "No such device or address") \
    X(EOVERFLOW, 61, "Value too large for defined data type") \
    X(EPERM, 63, "Operation not permitted") \
    X(EPIPE, 64, "Broken pipe") \
    X(ERANGE, 68, "Numerical result out of range") \
    X(EROFS, 69, "Read-only file system") \
    X(ESPIPE, 70, "Illegal seek") \
    X(ESRCH, 71, "No such process") \
    X(ETIMEDOUT, 73, "Connection timed out") \
    X(EXDEV, 75, "Invalid cross-device link")

#define WASI_ERROR_CONSTANT(name, number, words) WASI_##name = (number),
typedef enum { WASI_OK = 0, WASI_ERRORS(WASI_ERROR_CONSTANT) } wasi_error;

/* The one preopened folder, "/". Every path is given relative to it, with or without a leading slash. */
enum { WASI_ROOT_FD = 3 };

/* The longest name and path, without a NUL. */
enum { WASI_NAME_MOST = 255, WASI_PATH_MOST = 4095 };

/* Devices and named pipes are only names to the core: opening one gives WASI_ENXIO, and the guest supplies the rest. */
typedef enum {
    WASI_TYPE_DEVICE = 2,
    WASI_TYPE_FOLDER = 3,
    WASI_TYPE_FILE = 4,
    WASI_TYPE_PIPE = 6, /* a stream socket in WASI, which has no named pipes */
    WASI_TYPE_SYMLINK = 7,
} wasi_type;

enum { WASI_LOOKUP_FOLLOW = 1 };
enum { WASI_OPEN_CREATE = 1, WASI_OPEN_FOLDER = 2, WASI_OPEN_EXCLUSIVE = 4, WASI_OPEN_TRUNCATE = 8 };
enum { WASI_FD_APPEND = 1 };
enum { WASI_RIGHT_READ = 1 << 1, WASI_RIGHT_WRITE = 1 << 6 };
enum { WASI_SET_ACCESSED = 1, WASI_SET_ACCESSED_NOW = 2, WASI_SET_MODIFIED = 4, WASI_SET_MODIFIED_NOW = 8 };

/* WASI cannot give a mode to what it makes. These are the modes that it gets. */
enum { WASI_NEW_FILE_MODE = 0644, WASI_NEW_FOLDER_MODE = 0755 };

/* `mode` sits in what WASI leaves as padding. Times are signed, so that they reach back before 1970. */
typedef struct {
    uint64_t device, inode;
    uint8_t type, unused[3];
    uint32_t mode;
    uint64_t links, size;
    int64_t accessed_ns, modified_ns, changed_ns;
} wasi_filestat;

/* The name follows, unaligned and without a NUL. */
typedef struct {
    uint64_t next, inode;
    uint32_t name_len;
    uint8_t type, unused[3];
} wasi_dirent;

/* What the import hutch.files_usage gives. */
typedef struct {
    uint64_t bytes, most_bytes, entries, most_entries;
} files_usage;

_Static_assert(sizeof(wasi_filestat) == 64 && sizeof(wasi_dirent) == 24, "WASI fixes these layouts");
