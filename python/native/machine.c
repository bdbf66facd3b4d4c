/* hutch._native.Machine: one hutch_sandbox. It keeps the library's rules about threads, whatever Python code does.
 * Whose turn it is to run is decided above, in hutch._turns. */
#include "machine.h"
#include "options.h"

#include <structmember.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A reply longer than this takes long enough to read that other threads should run meanwhile. */
enum { LONG_REPLY = 1 << 16 };

PyObject *machine_type;

static bool fail(const char *message)
{
    PyErr_SetString(error_type, message);
    return false;
}

/* Lets go of the sandbox. This is where a close() that had to wait takes effect. */
void machine_leave(machine *self)
{
    if (self->closed && !self->running) {
        hutch_sandbox_free(self->box);
        self->box = NULL;
    }
    self->user = 0;
    pthread_mutex_unlock(&self->lock);
}

bool machine_enter(machine *self)
{
    unsigned long thread = PyThread_get_thread_ident();
    if (pthread_mutex_trylock(&self->lock) != 0) {
        if (self->user_forks != fork_count)
            return fail("another thread was using this sandbox when the process forked; make a new one");
        if (self->user == thread)
            return fail("a sandbox cannot be used from its own on_output, or from a signal handler during its run");
        PyThreadState *state = PyEval_SaveThread();
        pthread_mutex_lock(&self->lock);
        PyEval_RestoreThread(state);
    }
    self->user = thread;
    self->user_forks = fork_count;
    if (self->box)
        return true;
    machine_leave(self);
    return fail("the sandbox is closed; make a new one");
}

/* Callbacks */

static void keep_raised(machine *self)
{
    PyErr_Fetch(&self->raised[0], &self->raised[1], &self->raised[2]);
    hutch_interrupt(self->box);
}

static void on_tick(void *user)
{
    machine *self = user;
    /* Only the main thread runs signal handlers, so no other need wait for the GIL. */
    if (self->raised[0] || syscall(SYS_gettid) != getpid())
        return;
    PyEval_RestoreThread(self->away);
    if (PyErr_CheckSignals() < 0)
        keep_raised(self);
    self->away = PyEval_SaveThread();
}

static void on_output(void *user, uint32_t stream, const char *data, size_t len)
{
    machine *self = user;
    if (self->raised[0] || !self->on_output)
        return;
    PyEval_RestoreThread(self->away);
    PyObject *returned = PyObject_CallFunction(self->on_output, "Iy#", stream, data, (Py_ssize_t)len);
    if (!returned)
        keep_raised(self);
    Py_XDECREF(returned);
    self->away = PyEval_SaveThread();
}

/* Runs */

/* NULL on failure. */
static const hutch_event *advance(machine *self)
{
    const hutch_event *event = NULL;
    hutch_error err;
    self->away = PyEval_SaveThread();
    hutch_status status = hutch_step(self->box, &event, &err);
    PyEval_RestoreThread(self->away);
    if (status != HUTCH_OK || event->kind == HUTCH_EVENT_DONE) {
        self->running = false;
        Py_CLEAR(self->on_output);
    }
    if (self->raised[0]) {
        if (status == HUTCH_OK && event->kind == HUTCH_EVENT_DONE)
            hutch_result_free(event->result);
        PyErr_Restore(self->raised[0], self->raised[1], self->raised[2]);
        self->raised[0] = NULL;
        return NULL;
    }
    if (status == HUTCH_OK)
        return event;
    raise_error(&err);
    return NULL;
}

/* Py_BuildValue() would take longer to read its format than the rest takes. */
static PyObject *call_object(const hutch_event *event)
{
    PyObject *args = decode(event->args, event->args_len, HUGE_AS_FLOAT);
    PyObject *id = args ? PyLong_FromUnsignedLongLong(event->id) : NULL;
    PyObject *index = id ? PyLong_FromUnsignedLong(event->tool_index) : NULL;
    PyObject *call = index ? PyTuple_Pack(3, id, index, args) : NULL;
    Py_XDECREF(args);
    Py_XDECREF(id);
    Py_XDECREF(index);
    return call;
}

/* A call of the last handler, which reviews effects. */
static PyObject *effect_object(const hutch_event *event)
{
    PyObject *args = decode(event->args, event->args_len, HUGE_AS_FLOAT);
    return args ? Py_BuildValue("Ki(sN)", (unsigned long long)event->id, -1, event->tool, args) : NULL;
}

static PyObject *event_object(const hutch_event *event)
{
    switch (event->kind) {
    case HUTCH_EVENT_DONE:
        return result_wrap_take(event->result);
    case HUTCH_EVENT_CALL:
        return call_object(event);
    case HUTCH_EVENT_FETCH:
        return request_object(event);
    case HUTCH_EVENT_EFFECT:
        return effect_object(event);
    case HUTCH_EVENT_WAIT:
        return PyFloat_FromDouble((double)event->wait_ms / 1000);
    default:
        return PyLong_FromUnsignedLongLong(event->id);
    }
}

/* Ends the run in progress, if there is one, and drops its result. */
static bool drop_run(machine *self)
{
    Py_CLEAR(self->on_output);
    while (self->running) {
        hutch_interrupt(self->box);
        const hutch_event *event = advance(self);
        if (!event)
            return false;
        if (event->kind == HUTCH_EVENT_DONE)
            hutch_result_free(event->result);
    }
    return true;
}

static bool read_run(PyObject *const *args, Py_ssize_t count, hutch_run *run)
{
    Py_ssize_t code_len, input_len;
    if (count != 4)
        return PyErr_BadArgument();
    if (PyBytes_AsStringAndSize(args[0], (char **)&run->code, &code_len) < 0 ||
        PyBytes_AsStringAndSize(args[2], (char **)&run->input, &input_len) < 0)
        return false;
    run->code_len = (size_t)code_len;
    run->input_len = (size_t)input_len;
    run->lang = (uint32_t)PyLong_AsLong(args[1]);
    return !PyErr_Occurred();
}

static PyObject *begin(machine *self, hutch_status (*how)(hutch_sandbox *, const hutch_run *, hutch_error *),
                       hutch_run *run, PyObject *listener)
{
    run->size = sizeof *run;
    run->on_output = listener == Py_None ? NULL : on_output;
    run->on_tick = on_tick;
    run->user = self;
    if (!machine_enter(self))
        return NULL;
    hutch_error err;
    /* A run is left over when its thread did not survive a fork. */
    bool started = drop_run(self) && (!self->closed || fail("the sandbox is closed; make a new one")) &&
                   (how(self->box, run, &err) == HUTCH_OK || raise_error(&err));
    if (started) {
        self->running = true;
        self->on_output = run->on_output ? Py_NewRef(listener) : NULL;
    }
    machine_leave(self);
    return started ? Py_NewRef(Py_None) : NULL;
}

static PyObject *start(machine *self, PyObject *const *args, Py_ssize_t count)
{
    hutch_run run = { 0 };
    return read_run(args, count, &run) ? begin(self, hutch_start, &run, args[3]) : NULL;
}

static PyObject *resume(machine *self, PyObject *listener)
{
    return begin(self, hutch_resume, &(hutch_run){ 0 }, listener);
}

PyObject *machine_step(machine *self, PyObject *unused)
{
    if (!machine_enter(self))
        return NULL;
    const hutch_event *event = advance(self);
    PyObject *object = event ? event_object(event) : NULL;
    machine_leave(self);
    return object;
}

static PyObject *stop(machine *self, PyObject *unused)
{
    if (!self->running)
        Py_RETURN_NONE;
    if (!machine_enter(self))
        return NULL;
    bool dropped = drop_run(self);
    machine_leave(self);
    return dropped ? Py_NewRef(Py_None) : NULL;
}

static PyObject *interrupt(machine *self, PyObject *unused)
{
    if (self->running)
        hutch_interrupt(self->box);
    Py_RETURN_NONE;
}

static PyObject *close_machine(machine *self, PyObject *unused)
{
    self->closed = true;
    if (self->running)
        hutch_interrupt(self->box);
    else if (pthread_mutex_trylock(&self->lock) == 0)
        machine_leave(self);
    Py_RETURN_NONE;
}

/* Calls */

static PyObject *encode_reply(machine *self, PyObject *value)
{
    return encode(value, "result", self->value_bytes, self->value_depth);
}

/* The answer is JSON as bytes, or the message of a failure as a string. */
PyObject *machine_reply(machine *self, PyObject *const *args, Py_ssize_t count)
{
    if (count != 2) {
        PyErr_BadArgument();
        return NULL;
    }
    uint64_t id = PyLong_AsUnsignedLongLong(args[0]);
    bool failed = !PyBytes_CheckExact(args[1]);
    Py_ssize_t len = failed ? 0 : PyBytes_Size(args[1]);
    const char *text = failed ? PyUnicode_AsUTF8AndSize(args[1], &len) : PyBytes_AsString(args[1]);
    if (PyErr_Occurred() || !machine_enter(self))
        return NULL;
    hutch_error err;
    PyThreadState *state = len > LONG_REPLY ? PyEval_SaveThread() : NULL;
    hutch_status status = (failed ? hutch_reply_error : hutch_reply)(self->box, id, text, (size_t)len, &err);
    if (state)
        PyEval_RestoreThread(state);
    machine_leave(self);
    return status == HUTCH_OK ? Py_NewRef(Py_None) : raise_error(&err);
}

PyObject *machine_leave_with(machine *self, hutch_status status, hutch_data *data, const hutch_error *err,
                             data_form form)
{
    machine_leave(self);
    if (status != HUTCH_OK && PyErr_CheckSignals() < 0) /* Ctrl-C in a callback may be the cause */
        return NULL;
    if (status != HUTCH_OK || form == AS_NONE)
        return status == HUTCH_OK ? Py_NewRef(Py_None) : raise_error(err);
    size_t len;
    const char *text = hutch_data_get(data, &len);
    PyObject *object = form == AS_JSON   ? decode(text, len, HUGE_AS_FLOAT)
                       : form == AS_TEXT ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)len, "replace")
                                         : PyBytes_FromStringAndSize(text, (Py_ssize_t)len);
    hutch_data_free(data);
    return object;
}

static PyObject *idempotency_key(machine *self, PyObject *call)
{
    uint64_t id = PyLong_AsUnsignedLongLong(call);
    if (PyErr_Occurred() || !machine_enter(self))
        return NULL;
    hutch_data *data = NULL;
    hutch_error err;
    hutch_status status = hutch_idempotency_key(self->box, id, &data, &err);
    return machine_leave_with(self, status, data, &err, AS_TEXT);
}

static PyObject *report(machine *self, hutch_status (*make)(hutch_sandbox *, hutch_data **, hutch_error *),
                        data_form form)
{
    if (!machine_enter(self))
        return NULL;
    hutch_data *data = NULL;
    hutch_error err;
    hutch_status status = make(self->box, &data, &err);
    return machine_leave_with(self, status, data, &err, form);
}

static PyObject *describe(machine *self, PyObject *unused)
{
    return report(self, hutch_describe, AS_TEXT);
}

static PyObject *read_log(machine *self, PyObject *unused)
{
    return report(self, hutch_log, AS_JSON);
}

/* The type */

PyObject *machine_wrap_take(hutch_sandbox *box, const hutch_limits *limits)
{
    machine *self = (machine *)PyType_GenericAlloc((PyTypeObject *)machine_type, 0);
    if (!self) {
        hutch_sandbox_free(box);
        return NULL;
    }
    self->box = box;
    self->value_bytes = limits->value_bytes;
    self->value_depth = limits->value_depth;
    self->wall_ms = limits->wall_ms;
    pthread_mutex_init(&self->lock, NULL);
    return (PyObject *)self;
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    return machine_from_args(args, keywords);
}

static void dealloc(machine *self)
{
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    if (self->store)
        store_let_go(self->store);
    if (!self->user) /* or else a fork caught it in mid-step, and nothing in it can be trusted */
        hutch_sandbox_free(self->box);
    Py_XDECREF(self->on_output);
    Py_XDECREF(self->store);
    Py_XDECREF(self->file_hook);
    Py_XDECREF(self->toolbox);
    Py_XDECREF(self->audit);
    PyObject_Free(self);
    Py_DECREF(type);
}

#define METHOD(name, function, convention) { name, (PyCFunction)(void (*)(void))(function), convention, NULL }

static PyMethodDef methods[] = {
    METHOD("start", start, METH_FASTCALL),
    METHOD("resume", resume, METH_O),
    METHOD("condition", machine_condition, METH_NOARGS),
    METHOD("pending", machine_pending, METH_NOARGS),
    METHOD("approve", machine_approve, METH_VARARGS),
    METHOD("reject", machine_reject, METH_VARARGS),
    METHOD("settle", machine_settle, METH_VARARGS),
    METHOD("save", machine_save, METH_VARARGS),
    METHOD("step", machine_step, METH_NOARGS),
    METHOD("stop", stop, METH_NOARGS),
    METHOD("interrupt", interrupt, METH_NOARGS),
    METHOD("close", close_machine, METH_NOARGS),
    METHOD("encode", encode_reply, METH_O),
    METHOD("serve", machine_serve, METH_VARARGS),
    METHOD("reply", machine_reply, METH_FASTCALL),
    METHOD("reply_fetch", machine_reply_fetch, METH_VARARGS),
    METHOD("allows_address", machine_allows_address, METH_VARARGS),
    METHOD("idempotency_key", idempotency_key, METH_O),
    METHOD("describe", describe, METH_NOARGS),
    METHOD("log", read_log, METH_NOARGS),
    METHOD("read_file", machine_read_file, METH_O),
    METHOD("list_files", machine_list_files, METH_O),
    METHOD("write_file", machine_write_file, METH_VARARGS),
    METHOD("read_original", machine_read_original, METH_O),
    METHOD("file_changes", machine_file_changes, METH_NOARGS),
    METHOD("apply_changes", machine_apply_changes, METH_NOARGS),
    METHOD("remove_file", machine_remove_file, METH_O),
    { 0 },
};

static PyMemberDef members[] = {
    { "value_bytes", T_ULONGLONG, offsetof(machine, value_bytes), READONLY, NULL },
    { "wall_ms", T_ULONGLONG, offsetof(machine, wall_ms), READONLY, NULL },
    { 0 },
};

static PyType_Slot slots[] = {
    { Py_tp_new, create }, { Py_tp_dealloc, dealloc }, { Py_tp_methods, methods }, { Py_tp_members, members }, { 0 },
};

PyType_Spec machine_spec = { "hutch._native.Machine", sizeof(machine), 0, Py_TPFLAGS_DEFAULT, slots };
