/* A Machine's methods for pauses and saves, replay, and the application's own store. */
#include "machine.h"

#include <errno.h>

PyObject *machine_condition(machine *self, PyObject *unused)
{
    if (!machine_enter(self))
        return NULL;
    uint32_t condition = hutch_condition(self->box);
    machine_leave(self);
    return PyLong_FromUnsignedLong(condition);
}

PyObject *machine_pending(machine *self, PyObject *unused)
{
    if (!machine_enter(self))
        return NULL;
    hutch_data *data = NULL;
    hutch_error err;
    hutch_status status = hutch_pending(self->box, &data, &err);
    return machine_leave_with(self, status, data, &err, AS_JSON);
}

PyObject *machine_approve(machine *self, PyObject *args)
{
    const char *id, *by;
    if (!PyArg_ParseTuple(args, "sz", &id, &by) || !machine_enter(self))
        return NULL;
    hutch_error err;
    return machine_leave_with(self, hutch_approve(self->box, id, by, &err), NULL, &err, AS_NONE);
}

PyObject *machine_reject(machine *self, PyObject *args)
{
    const char *id, *reason, *by;
    if (!PyArg_ParseTuple(args, "szz", &id, &reason, &by) || !machine_enter(self))
        return NULL;
    hutch_error err;
    return machine_leave_with(self, hutch_reject(self->box, id, reason, by, &err), NULL, &err, AS_NONE);
}

PyObject *machine_settle(machine *self, PyObject *args)
{
    const char *id, *value;
    Py_ssize_t len;
    if (!PyArg_ParseTuple(args, "sy#", &id, &value, &len) || !machine_enter(self))
        return NULL;
    hutch_error err;
    return machine_leave_with(self, hutch_settle(self->box, id, value, (size_t)len, &err), NULL, &err, AS_NONE);
}

PyObject *machine_save(machine *self, PyObject *args)
{
    const char *key;
    Py_ssize_t key_len;
    if (!PyArg_ParseTuple(args, "z#", &key, &key_len) || !machine_enter(self))
        return NULL;
    hutch_data *data = NULL;
    hutch_error err;
    PyThreadState *away = PyEval_SaveThread();
    hutch_status status = hutch_save(self->box, key, (size_t)key_len, &data, &err);
    PyEval_RestoreThread(away);
    return machine_leave_with(self, status, data, &err, AS_BYTES);
}

typedef struct {
    PyObject *results;
    bool failed;
} collector;

static void collect_take(void *user, hutch_result *result)
{
    collector *c = user;
    PyGILState_STATE held = PyGILState_Ensure();
    PyObject *wrapped = result_wrap_take(result);
    c->failed |= !wrapped || PyList_Append(c->results, wrapped) < 0;
    Py_XDECREF(wrapped);
    PyErr_Clear();
    PyGILState_Release(held);
}

PyObject *replay_saved(PyObject *module, PyObject *args)
{
    hutch_limits limits;
    collector c = { 0 };
    hutch_replay_options options = { sizeof options, .limits = &limits, .on_result = collect_take, .user = &c };
    Py_ssize_t saved_len, key_len;
    PyObject *figures;
    unsigned long long until;
    if (!PyArg_ParseTuple(args, "y#z#O!K", &options.saved, &saved_len, &options.key, &key_len, &PyTuple_Type, &figures,
                          &until) ||
        !limits_from_tuple(figures, &limits) || !(c.results = PyList_New(0)))
        return NULL;
    options.saved_len = (size_t)saved_len;
    options.key_len = (size_t)key_len;
    options.until = until;
    hutch_sandbox *box = NULL;
    hutch_error err;
    PyThreadState *away = PyEval_SaveThread();
    hutch_status status = hutch_replay(&options, &box, &err);
    PyEval_RestoreThread(away);
    PyObject *made = status == HUTCH_OK ? machine_wrap_take(box, &limits) : raise_error(&err);
    PyObject *pair = !made ? NULL : c.failed ? PyErr_NoMemory() : PyTuple_Pack(2, made, c.results);
    Py_XDECREF(made);
    Py_DECREF(c.results);
    return pair;
}

static int32_t call_store(PyObject *store, const char *method, const char *data, size_t len)
{
    PyGILState_STATE held = PyGILState_Ensure();
    PyObject *kind, *value, *trace;
    PyErr_Fetch(&kind, &value, &trace); /* a sandbox may be closed while an exception is on its way */
    PyObject *returned =
        PyObject_HasAttrString(store, method) ? PyObject_CallMethod(store, method, "y#", data, (Py_ssize_t)len) : NULL;
    long error = returned ? PyLong_AsLong(returned) : EIO;
    Py_XDECREF(returned);
    if (PyErr_Occurred())
        PyErr_WriteUnraisable(store);
    PyErr_Restore(kind, value, trace);
    PyGILState_Release(held);
    return (int32_t)error;
}

static int32_t append(void *user, const char *data, size_t len, uint32_t durable)
{
    return call_store(user, "append", data, len);
}

static int32_t replace(void *user, const char *data, size_t len)
{
    return call_store(user, "replace", data, len);
}

void store_let_go(PyObject *store)
{
    PyObject *kind, *value, *trace;
    PyErr_Fetch(&kind, &value, &trace);
    PyObject_SetAttrString(store, "append", NULL);
    PyErr_Restore(kind, value, trace);
}

bool store_from_object(PyObject *store, PyObject *content, hutch_store *out)
{
    char *data = NULL;
    Py_ssize_t len = 0;
    if (content && PyBytes_AsStringAndSize(content, &data, &len) < 0)
        return false;
    *out = (hutch_store){
        sizeof *out, data, (size_t)len, append, PyObject_HasAttrString(store, "replace") ? replace : NULL, store
    };
    return true;
}
