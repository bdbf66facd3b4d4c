/* hutch.Result. Each part becomes a Python object when it is first asked for. */
#include "native.h"

typedef struct {
    PyObject ob_base;
    hutch_result *result;
    PyObject *parts[HUTCH_RESULT_PENDING + 1];
} result_object;

PyObject *result_wrap_take(hutch_result *result)
{
    result_object *self = (result_object *)PyType_GenericAlloc((PyTypeObject *)result_type, 0);
    if (self)
        self->result = result;
    else
        hutch_result_free(result);
    return (PyObject *)self;
}

static int traverse(result_object *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE((PyObject *)self));
    for (size_t part = 0; part <= HUTCH_RESULT_PENDING; part++)
        Py_VISIT(self->parts[part]);
    return 0;
}

static void dealloc(result_object *self)
{
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    PyObject_GC_UnTrack(self);
    for (size_t part = 0; part <= HUTCH_RESULT_PENDING; part++)
        Py_XDECREF(self->parts[part]);
    hutch_result_free(self->result);
    PyObject_GC_Del(self);
    Py_DECREF(type);
}

static PyObject *records_take(PyObject *entries)
{
    static PyObject *records;
    PyObject *list = entries && helper(&records, "hutch._records", "records")
                         ? PyObject_CallFunctionObjArgs(records, entries, NULL)
                         : NULL;
    Py_XDECREF(entries);
    return list;
}

static PyObject *make_part(hutch_result *result, uint32_t part)
{
    size_t len;
    const char *text = hutch_result_get(result, part, &len);
    if (!text)
        return PyErr_NoMemory();
    if (len == 0 && (part == HUTCH_RESULT_VALUE || part == HUTCH_RESULT_ERROR))
        Py_RETURN_NONE;
    if (part == HUTCH_RESULT_VALUE || part == HUTCH_RESULT_NOTES)
        return decode(text, len, HUGE_AS_INT);
    if (part == HUTCH_RESULT_CALLS || part == HUTCH_RESULT_PENDING)
        return records_take(decode(text, len, HUGE_AS_FLOAT));
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)len, "replace");
}

static PyObject *get_part(result_object *self, void *which)
{
    uint32_t part = *(const uint32_t *)which;
    if (!self->parts[part]) {
        PyObject *made = make_part(self->result, part);
        if (!made)
            return NULL;
        if (self->parts[part]) /* another thread got there meanwhile */
            Py_DECREF(made);
        else
            self->parts[part] = made;
    }
    return Py_NewRef(self->parts[part]);
}

static PyObject *get_status(result_object *self, void *unused)
{
    static const char *const names[] = {
        [HUTCH_RAN_OK] = "ok", [HUTCH_RAN_ERROR] = "error", [HUTCH_RAN_LIMIT] = "limit", [HUTCH_RAN_PAUSED] = "paused"
    };
    return PyUnicode_FromString(names[hutch_result_status(self->result)]);
}

static PyObject *get_exit_code(result_object *self, void *unused)
{
    return PyLong_FromLong(hutch_result_exit_code(self->result));
}

#define PART(name) (&(uint32_t){ HUTCH_RESULT_##name })

static PyObject *to_text(result_object *self)
{
    return get_part(self, PART(TEXT));
}

static PyObject *to_repr(result_object *self)
{
    enum { SHOWN = 200 };
    PyObject *status = get_status(self, NULL);
    PyObject *text = status ? to_text(self) : NULL;
    PyObject *start = text ? PyUnicode_Substring(text, 0, SHOWN) : NULL;
    PyObject *repr =
        start ? PyUnicode_FromFormat("<Result %U: %R%s>", status, start, PyUnicode_GetLength(text) > SHOWN ? "..." : "")
              : NULL;
    Py_XDECREF(start);
    Py_XDECREF(text);
    Py_XDECREF(status);
    return repr;
}

static PyGetSetDef attributes[] = {
    { "status", (getter)get_status, NULL, "\"ok\", \"error\", \"limit\" or \"paused\".", NULL },
    { "exit_code", (getter)get_exit_code, NULL, "0 for success, as for a process.", NULL },
    { "value", (getter)get_part, NULL, "The script's whole value, or None.", PART(VALUE) },
    { "stdout", (getter)get_part, NULL, "What the script printed.", PART(STDOUT) },
    { "stderr", (getter)get_part, NULL, "What the script printed as errors.", PART(STDERR) },
    { "error", (getter)get_part, NULL, "Why the run failed, or None.", PART(ERROR) },
    { "notes", (getter)get_part, NULL, "Hints for the model, which a script cannot hide.", PART(NOTES) },
    { "calls", (getter)get_part, NULL, "This run's tool calls, with their verdicts.", PART(CALLS) },
    { "pending", (getter)get_part, NULL, "The calls that a paused run waits for.", PART(PENDING) },
    { 0 },
};

static PyType_Slot slots[] = {
    { Py_tp_doc, "What a run gave. `str(result)` is what to show the model." },
    { Py_tp_dealloc, dealloc },
    { Py_tp_traverse, traverse },
    { Py_tp_getset, attributes },
    { Py_tp_str, to_text },
    { Py_tp_repr, to_repr },
    { 0 },
};

PyType_Spec result_spec = { "hutch.Result", sizeof(result_object), 0,
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots };
