/* The kernel's file calls. Each gives its result, or a negative error number for lib/fs/errors.js. */
#include "core/base/utf8.h"
#include "js/realm.h"
#include "kernel/host.h"
#include "kernel/stepped.h"
#include "kernel/sys.h"

/* A call that waited may come back to find the task ending. */
static JSValue outcome(JSContext *ctx, int64_t result)
{
    return task_is_ending() ? js_unwind(ctx) : JS_NewInt64(ctx, result);
}

/* lib/ has checked that it is a number. */
static int64_t whole(JSContext *ctx, JSValueConst value)
{
    int64_t number = 0;
    JS_ToInt64(ctx, &number, value);
    return number;
}

static int64_t nanoseconds(JSContext *ctx, JSValueConst value)
{
    const double furthest_ms = 9e12;
    double ms = 0;
    JS_ToFloat64(ctx, &ms, value);
    ms = ms > -furthest_ms ? (ms < furthest_ms ? ms : furthest_ms) : -furthest_ms;
    return (int64_t)ms * 1000000 + (int64_t)((ms - (double)(int64_t)ms) * 1e6);
}

static JSValue milliseconds(JSContext *ctx, int64_t ns)
{
    int64_t ms = ns / 1000000;
    return JS_NewFloat64(ctx, (double)ms + (double)(ns % 1000000) / 1e6);
}

/* [type, mode, device, inode, links, size, accessed, modified, changed] */
static JSValue fields_of(JSContext *ctx, int error, const file_info *info)
{
    if (error)
        return outcome(ctx, error);
    JSValue fields[] = {
        JS_NewInt32(ctx, (int32_t)info->type),   JS_NewUint32(ctx, info->mode),
        JS_NewInt64(ctx, (int64_t)info->device), JS_NewInt64(ctx, (int64_t)info->inode),
        JS_NewInt64(ctx, (int64_t)info->links),  JS_NewInt64(ctx, info->size),
        milliseconds(ctx, info->accessed_ns),    milliseconds(ctx, info->modified_ns),
        milliseconds(ctx, info->changed_ns),
    };
    return JS_NewArrayFrom(ctx, COUNT(fields), fields);
}

/* [[name, type], ...] */
static JSValue entries_of(JSContext *ctx, const char *path)
{
    folder_entry *entries;
    ssize_t count = sys_list(path, &entries);
    if (count < 0)
        return outcome(ctx, count);
    JSValue list = JS_NewArray(ctx);
    for (uint32_t i = 0; i < (size_t)count && !JS_IsException(list); i++) {
        JSValue pair[] = { JS_NewString(ctx, entries[i].name), JS_NewInt32(ctx, (int32_t)entries[i].type) };
        JSValue entry = JS_IsException(pair[0]) ? JS_EXCEPTION : JS_NewArrayFrom(ctx, 2, pair);
        if (JS_IsException(entry) || JS_DefinePropertyValueUint32(ctx, list, i, entry, JS_PROP_C_W_E) < 0) {
            JS_FreeValue(ctx, list);
            list = JS_EXCEPTION;
        }
    }
    task_free(entries);
    return list;
}

static JSValue path_from(JSContext *ctx, int (*find)(const char *path, char **out), const char *path)
{
    char *found;
    int error = find(path, &found);
    if (error)
        return outcome(ctx, error);
    JSValue text = JS_NewString(ctx, found);
    task_free(found);
    return text;
}

enum { OPEN, STAT, LIST, MKDIR, RMDIR, UNLINK, CHMOD, SET_TIMES, READLINK, REALPATH, CHDIR };

static JSValue act_on_path(JSContext *ctx, int call, const char *path, JSValueConst *rest)
{
    file_info info;
    switch (call) {
    case OPEN:
        return outcome(ctx, sys_open(path, (int)whole(ctx, rest[0]), (uint32_t)whole(ctx, rest[1])));
    case STAT:
        return fields_of(ctx, JS_ToBool(ctx, rest[0]) ? sys_stat(path, &info) : sys_lstat(path, &info), &info);
    case LIST:
        return entries_of(ctx, path);
    case MKDIR:
        return outcome(ctx, sys_mkdir(path, (uint32_t)whole(ctx, rest[0])));
    case RMDIR:
        return outcome(ctx, sys_rmdir(path));
    case UNLINK:
        return outcome(ctx, sys_unlink(path));
    case CHMOD:
        return outcome(ctx, sys_chmod(path, (uint32_t)whole(ctx, rest[0])));
    case SET_TIMES:
        return outcome(
            ctx, sys_set_times(path, nanoseconds(ctx, rest[0]), nanoseconds(ctx, rest[1]), JS_ToBool(ctx, rest[2])));
    case CHDIR:
        return outcome(ctx, sys_chdir(path));
    default:
        return path_from(ctx, call == READLINK ? sys_readlink : sys_realpath, path);
    }
}

static JSValue on_path(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int call)
{
    if (task_is_ending())
        return js_unwind(ctx);
    size_t len;
    const char *path = JS_ToCStringLen(ctx, &len, argv[0]);
    JSValue result = !path                 ? JS_EXCEPTION
                     : strlen(path) != len ? outcome(ctx, -EINVAL)
                                           : act_on_path(ctx, call, path, argv + 1);
    JS_FreeCString(ctx, path);
    return result;
}

enum { RENAME, LINK, SYMLINK };

static JSValue on_two_paths(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int call)
{
    if (task_is_ending())
        return js_unwind(ctx);
    const char *first = JS_ToCString(ctx, argv[0]), *second = first ? JS_ToCString(ctx, argv[1]) : NULL;
    int (*act)(const char *, const char *) = call == RENAME ? sys_rename : call == LINK ? sys_link : sys_symlink;
    JSValue result = second ? outcome(ctx, act(first, second)) : JS_EXCEPTION;
    JS_FreeCString(ctx, first);
    JS_FreeCString(ctx, second);
    return result;
}

enum { CLOSE, FSTAT, SEEK, TRUNCATE, UMASK };

static JSValue on_number(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int call)
{
    if (task_is_ending())
        return js_unwind(ctx);
    int number = (int)whole(ctx, argv[0]);
    file_info info;
    switch (call) {
    case CLOSE:
        return outcome(ctx, sys_close(number));
    case FSTAT:
        return fields_of(ctx, sys_fstat(number, &info), &info);
    case SEEK:
        return outcome(ctx, sys_seek(number, whole(ctx, argv[1]), (seek_origin)whole(ctx, argv[2])));
    case TRUNCATE:
        return outcome(ctx, sys_truncate(number, whole(ctx, argv[1])));
    default:
        return outcome(ctx, sys_umask(number));
    }
}

/* read(fd, bytes) and write(fd, text or bytes): the count. */
static JSValue transfer(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int direction)
{
    if (task_is_ending())
        return js_unwind(ctx);
    int fd = (int)whole(ctx, argv[0]);
    js_bytes held;
    if (!js_bytes_get(ctx, argv[1], &held))
        return JS_EXCEPTION;
    int64_t result = direction == OPEN_READ ? sys_read(fd, (char *)held.data.ptr, held.data.len)
                                            : sys_write(fd, held.data.ptr, held.data.len);
    if (direction == OPEN_WRITE && result == 0) {
        result = (int64_t)held.data.len;
        realm_of(ctx)->printed |= fd == 1 || fd == 2;
    }
    js_bytes_release(ctx, &held);
    return outcome(ctx, result);
}

/* Returns the length, or a negative error number. The caller frees *data either way. */
static int64_t read_rest(JSContext *ctx, int fd, char **data)
{
    enum { LEAST = 16 << 10 };
    file_info info;
    bool has_size = sys_fstat(fd, &info) == 0 && info.type == FILE_REGULAR && info.size < INT32_MAX;
    size_t len = 0, capacity = 0;
    for (ssize_t count = 1; count; len += (size_t)count) {
        if (len == capacity) {
            capacity = capacity ? capacity + capacity / 2 + LEAST : has_size ? (size_t)info.size + 1 : LEAST;
            char *grown = task_poll_stepped() ? NULL : js_realloc(ctx, *data, capacity);
            if (!grown)
                return -ENOMEM;
            *data = grown;
        }
        if ((count = sys_read(fd, *data + len, capacity - len)) < 0)
            return count;
    }
    return (int64_t)len;
}

/* readAll(fd, asText): a string if that is wanted and the bytes are UTF-8, and otherwise an ArrayBuffer. */
static JSValue read_all(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    char *data = NULL;
    int64_t len = read_rest(ctx, (int)whole(ctx, argv[0]), &data);
    JSValue result = JS_HasException(ctx) ? JS_EXCEPTION
                     : len < 0            ? outcome(ctx, len)
                     : JS_ToBool(ctx, argv[1]) && utf8_valid((bytes){ data, (size_t)len })
                         ? JS_NewStringLen(ctx, data, (size_t)len)
                         : JS_NewArrayBufferCopy(ctx, (const uint8_t *)data, (size_t)len);
    js_free(ctx, data);
    return result;
}

static JSValue cwd(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewString(ctx, sys_cwd());
}

static JSValue error_name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewString(ctx, sys_error_name((int)whole(ctx, argv[0])));
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_MAGIC_DEF("open", 3, on_path, OPEN),
    JS_CFUNC_MAGIC_DEF("stat", 2, on_path, STAT),
    JS_CFUNC_MAGIC_DEF("list", 1, on_path, LIST),
    JS_CFUNC_MAGIC_DEF("mkdir", 2, on_path, MKDIR),
    JS_CFUNC_MAGIC_DEF("rmdir", 1, on_path, RMDIR),
    JS_CFUNC_MAGIC_DEF("unlink", 1, on_path, UNLINK),
    JS_CFUNC_MAGIC_DEF("chmod", 2, on_path, CHMOD),
    JS_CFUNC_MAGIC_DEF("setTimes", 4, on_path, SET_TIMES),
    JS_CFUNC_MAGIC_DEF("readlink", 1, on_path, READLINK),
    JS_CFUNC_MAGIC_DEF("realpath", 1, on_path, REALPATH),
    JS_CFUNC_MAGIC_DEF("chdir", 1, on_path, CHDIR),
    JS_CFUNC_MAGIC_DEF("rename", 2, on_two_paths, RENAME),
    JS_CFUNC_MAGIC_DEF("link", 2, on_two_paths, LINK),
    JS_CFUNC_MAGIC_DEF("symlink", 2, on_two_paths, SYMLINK),
    JS_CFUNC_MAGIC_DEF("close", 1, on_number, CLOSE),
    JS_CFUNC_MAGIC_DEF("fstat", 1, on_number, FSTAT),
    JS_CFUNC_MAGIC_DEF("seek", 3, on_number, SEEK),
    JS_CFUNC_MAGIC_DEF("truncate", 2, on_number, TRUNCATE),
    JS_CFUNC_MAGIC_DEF("umask", 1, on_number, UMASK),
    JS_CFUNC_MAGIC_DEF("read", 2, transfer, OPEN_READ),
    JS_CFUNC_MAGIC_DEF("write", 2, transfer, OPEN_WRITE),
    JS_CFUNC_DEF("readAll", 2, read_all),
    JS_CFUNC_DEF("cwd", 0, cwd),
    JS_CFUNC_DEF("errorName", 1, error_name),
};
const binding binding_fs = { "fs", functions, COUNT(functions) };
