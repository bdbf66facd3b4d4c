/* This task and its children: environment, signals, and pipes that may have to wait. Failures are negative error
 * numbers, and lib/ has checked the arguments. */
#include "commands/lib/program.h"
#include "js/realm.h"
#include "kernel/stepped.h"
#include "kernel/sys.h"

enum { READ_AT_ONCE = 64 << 10, WRITE_AT_ONCE = 4096 /* what a pipe that would not wait has room for */ };

static int number(JSContext *ctx, JSValueConst value)
{
    int32_t result = 0;
    JS_ToInt32(ctx, &result, value);
    return result;
}

/* environment(): ["NAME=value", ...] */
static JSValue environment(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    JSValue list = JS_NewArray(ctx);
    char *const *all = env_all();
    for (uint32_t i = 0; all[i] && !JS_IsException(list); i++)
        JS_SetPropertyUint32(ctx, list, i, JS_NewString(ctx, all[i]));
    return list;
}

/* setVariable(name, value or undefined) */
static JSValue set_variable(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    const char *name = JS_ToCString(ctx, argv[0]), *value = name ? JS_ToCString(ctx, argv[1]) : NULL;
    if (value && JS_IsUndefined(argv[1]))
        env_unset(name);
    else if (value)
        env_set(name, value);
    JS_FreeCString(ctx, name);
    JS_FreeCString(ctx, value);
    return value ? JS_UNDEFINED : JS_EXCEPTION;
}

static JSValue own_pid(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewInt32(ctx, task_pid(task_self()));
}

/* memory(): [bytes allocated, bytes in use], of this realm. */
static JSValue memory(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    JSMemoryUsage usage;
    JS_ComputeMemoryUsage(JS_GetRuntime(ctx), &usage);
    return JS_NewArrayFrom(
        ctx, 2, (JSValue[]){ JS_NewInt64(ctx, usage.malloc_size), JS_NewInt64(ctx, usage.memory_used_size) });
}

/* pipe(): [reader, writer] */
static JSValue make_pipe(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int ends[2], error = sys_pipe(ends);
    return error ? JS_NewInt32(ctx, error)
                 : JS_NewArrayFrom(ctx, 2, (JSValue[]){ JS_NewInt32(ctx, ends[0]), JS_NewInt32(ctx, ends[1]) });
}

/* Points into `text`, in which a NUL ends each word. A NULL ends the list, which is in the task's heap. */
static char **words_of(bytes text)
{
    size_t count = 0;
    for (size_t at = 0; at < text.len; at++)
        count += !text.ptr[at];
    char **words = task_zalloc((count + 1) * sizeof *words);
    for (size_t i = 0, at = 0; i < count; at += strlen(words[i++]) + 1)
        words[i] = (char *)text.ptr + at;
    return words;
}

/* Gives the current task these as its standard streams, and no other descriptor. */
static int keep_only(const int streams[3])
{
    int moved[3];
    for (int fd = 0; fd < 3; fd++)
        if ((moved[fd] = sys_dup(streams[fd], 3)) < 0)
            return moved[fd];
    for (int fd = 0; fd < 3; fd++)
        sys_dup2(moved[fd], fd);
    for (int fd = 3; fd < SYS_MOST_FDS; fd++)
        sys_close(fd);
    return 0;
}

static int prepare_child(const char *program, char **variables, const char *folder, const int streams[3])
{
    env_clear();
    for (; *variables; variables++) {
        char *name = task_memdup(*variables, strcspn(*variables, "="));
        env_set(name, *variables + strlen(name) + 1);
    }
    int error = sys_chdir(folder);
    file_info info;
    if (!error && !program_locate(program)) {
        if (!strchr(program, '/'))
            program_note_missing(program);
        error = strchr(program, '/') && sys_stat(program, &info) == 0 ? -EACCES : -ENOENT;
    }
    return error ? error : keep_only(streams);
}

static int start_child(bytes arguments, bytes variables, const char *folder, const int streams[3], bool is_awaited)
{
    char **argv = words_of(arguments), **env = words_of(variables);
    task *child = program_spawn(argv), *parent = task_enter(child);
    int error = prepare_child(argv[0], env, folder, streams), pid = task_pid(child);
    if (is_awaited)
        task_refuse_calls();
    task_enter(parent);
    task_free(argv);
    task_free(env);
    if (error)
        task_kill(pid, SIGNAL_KILL, false);
    return error ? error : pid;
}

/* spawn(arguments, variables, folder, stdin, stdout, stderr, synchronous): the pid. A NUL ends each word of the first
 * two. */
static JSValue spawn(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    js_bytes texts[3];
    size_t held = 0;
    while (held < COUNT(texts) && js_bytes_get(ctx, argv[held], &texts[held]))
        held++;
    int streams[] = { number(ctx, argv[3]), number(ctx, argv[4]), number(ctx, argv[5]) }, pid = 0;
    if (held == COUNT(texts) && !task_is_ending())
        pid = start_child(texts[0].data, texts[1].data, texts[2].data.ptr, streams, JS_ToBool(ctx, argv[6]));
    JSValue result = held < COUNT(texts) ? JS_EXCEPTION : task_is_ending() ? js_unwind(ctx) : JS_NewInt32(ctx, pid);
    while (held)
        js_bytes_release(ctx, &texts[--held]);
    return result;
}

/* kill(pid, signal, family) */
static JSValue send_signal(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int error = task_kill(number(ctx, argv[0]), number(ctx, argv[1]), JS_ToBool(ctx, argv[2]));
    return task_is_ending() ? js_unwind(ctx) : JS_NewInt32(ctx, error);
}

/* catchSignal(signal, wanted) */
static JSValue catch_signal(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    task_on_signal(number(ctx, argv[0]), JS_ToBool(ctx, argv[1]) ? SIGNAL_CATCH : SIGNAL_DEFAULT);
    return JS_UNDEFINED;
}

/* takeSignal(): a caught signal that has come, or undefined. */
static JSValue take_signal(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int signal = task_take_signal();
    return signal ? JS_NewInt32(ctx, signal) : JS_UNDEFINED;
}

/* reap(pid): the child's status, or undefined while it lives. */
static JSValue reap(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int status = 128 + SIGNAL_KILL; /* for a child of an earlier run */
    return task_wait(number(ctx, argv[0]), &status, false) ? JS_NewInt32(ctx, status) : JS_UNDEFINED;
}

/* watch(fd, direction): wakes the task when the descriptor is ready. */
static JSValue watch(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    wait_queue *queue = sys_would_wait(number(ctx, argv[0]), number(ctx, argv[1]));
    if (queue)
        task_watch(queue);
    return JS_NewBool(ctx, queue != NULL);
}

/* wait(time): runs other tasks until something that is watched happens, a child ends, or it is that time, if not 0. */
static JSValue wait_nested(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int64_t until = 0;
    JS_ToInt64(ctx, &until, argv[0]);
    if (until)
        task_wake_at(until);
    wait_queue never = { 0 };
    int error = task_block(&never);
    return task_is_ending() ? js_unwind(ctx) : JS_NewInt32(ctx, error);
}

/* readSome(fd): an ArrayBuffer, null at the end, or undefined if it would wait. */
static JSValue read_some(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int fd = number(ctx, argv[0]);
    if (sys_would_wait(fd, OPEN_READ))
        return JS_UNDEFINED;
    uint8_t *chunk = js_malloc(ctx, READ_AT_ONCE);
    if (!chunk)
        return JS_EXCEPTION;
    ssize_t count = sys_read(fd, chunk, READ_AT_ONCE);
    JSValue result = count > 0 ? JS_NewArrayBufferCopy(ctx, chunk, (size_t)count)
                     : count   ? JS_NewInt32(ctx, (int32_t)count)
                               : JS_NULL;
    js_free(ctx, chunk);
    return result;
}

/* writeSome(fd, bytes): how many it could write without waiting. */
static JSValue write_some(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int fd = number(ctx, argv[0]), error = 0;
    js_bytes held;
    if (!js_bytes_get(ctx, argv[1], &held))
        return JS_EXCEPTION;
    size_t done = 0;
    task_on_signal(SIGNAL_PIPE, SIGNAL_IGNORE);
    for (size_t len; !error && done < held.data.len && !sys_would_wait(fd, OPEN_WRITE); done += len) {
        len = held.data.len - done < WRITE_AT_ONCE ? held.data.len - done : WRITE_AT_ONCE;
        error = sys_write(fd, held.data.ptr + done, len);
    }
    task_on_signal(SIGNAL_PIPE, SIGNAL_DEFAULT);
    js_bytes_release(ctx, &held);
    return JS_NewInt64(ctx, error ? error : (int64_t)done);
}

/* replaceInput(bytes): makes them the standard input. */
static JSValue replace_input(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    js_bytes held;
    if (!js_bytes_get(ctx, argv[0], &held))
        return JS_EXCEPTION;
    int fd = sys_open_bytes(held.data.ptr, held.data.len);
    js_bytes_release(ctx, &held);
    if (fd > 0) {
        sys_dup2(fd, 0);
        sys_close(fd);
    }
    return JS_NewInt32(ctx, fd);
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("environment", 0, environment),
    JS_CFUNC_DEF("setVariable", 2, set_variable),
    JS_CFUNC_DEF("pid", 0, own_pid),
    JS_CFUNC_DEF("memory", 0, memory),
    JS_CFUNC_DEF("pipe", 0, make_pipe),
    JS_CFUNC_DEF("spawn", 7, spawn),
    JS_CFUNC_DEF("kill", 3, send_signal),
    JS_CFUNC_DEF("catchSignal", 2, catch_signal),
    JS_CFUNC_DEF("takeSignal", 0, take_signal),
    JS_CFUNC_DEF("reap", 1, reap),
    JS_CFUNC_DEF("watch", 2, watch),
    JS_CFUNC_DEF("wait", 1, wait_nested),
    JS_CFUNC_DEF("readSome", 1, read_some),
    JS_CFUNC_DEF("writeSome", 2, write_some),
    JS_CFUNC_DEF("replaceInput", 1, replace_input),
};
const binding binding_tasks = { "tasks", functions, COUNT(functions) };
