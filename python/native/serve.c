/* The driver's loop, for a plain function whose arguments need no conversion. That is most calls, and going through
 * bytecode for each would add a sixth to a round trip. hutch._driver does the same for all the others. */
#include "machine.h"

/* The handler's function, if it can take these arguments as they are. Borrowed; sets no exception. */
static PyObject *direct_function(PyObject *handlers, PyObject *call)
{
    static PyObject *attribute;
    attribute = attribute ? attribute : PyUnicode_InternFromString("direct");
    PyObject *handler = attribute ? PyList_GetItem(handlers, PyLong_AsSsize_t(PyTuple_GetItem(call, 1))) : NULL;
    PyObject *direct = handler ? PyObject_GetAttr(handler, attribute) : NULL;
    if (!direct) {
        PyErr_Clear();
        return NULL;
    }
    Py_DECREF(direct); /* the handler keeps it */
    PyObject *args = PyTuple_GetItem(call, 2), *name, *value;
    if (direct == Py_None || !PyDict_CheckExact(args))
        return NULL;
    for (Py_ssize_t at = 0; PyDict_Next(args, &at, &name, &value);)
        if (PyDict_GetItem(PyTuple_GetItem(direct, 1), name) != (PyObject *)Py_TYPE(value))
            return NULL;
    return PyTuple_GetItem(direct, 0);
}

static bool is_never_awaitable(PyObject *value)
{
    return PyLong_CheckExact(value) || PyUnicode_CheckExact(value) || PyDict_CheckExact(value) ||
           PyList_CheckExact(value) || PyFloat_CheckExact(value) || PyBool_Check(value) || value == Py_None;
}

/* Turns a raised Exception into what the script is told. Anything else stays raised. */
static PyObject *failure_text(void)
{
    static PyObject *kept;
    if (!PyErr_ExceptionMatches(PyExc_Exception))
        return NULL;
    PyObject *type, *problem, *traceback;
    PyErr_Fetch(&type, &problem, &traceback);
    PyErr_NormalizeException(&type, &problem, &traceback);
    if (traceback)
        PyException_SetTraceback(problem, traceback);
    PyObject *text =
        helper(&kept, "hutch._driver", "failure_text") ? PyObject_CallFunctionObjArgs(kept, problem, NULL) : NULL;
    Py_XDECREF(type);
    Py_XDECREF(problem);
    Py_XDECREF(traceback);
    return text;
}

/* Takes `value`, which is NULL if the function raised. Returns the next event. */
static PyObject *answer_take(machine *self, PyObject *id, PyObject *value)
{
    PyObject *answer = value ? encode(value, "result", self->value_bytes, self->value_depth) : NULL;
    Py_XDECREF(value);
    answer = answer ? answer : failure_text();
    PyObject *replied = answer ? machine_reply(self, (PyObject *[]){ id, answer }, 2) : NULL;
    Py_XDECREF(answer);
    Py_XDECREF(replied);
    return replied && PyErr_CheckSignals() == 0 ? machine_step(self, NULL) : NULL;
}

PyObject *machine_serve(machine *self, PyObject *args)
{
    PyObject *handlers, *event, *none = PyTuple_New(0), *function, *value = NULL;
    if (!none || !PyArg_ParseTuple(args, "O!O", &PyList_Type, &handlers, &event)) {
        Py_XDECREF(none);
        return NULL;
    }
    Py_INCREF(event);
    while (event && PyTuple_CheckExact(event) && (function = direct_function(handlers, event))) {
        value = PyObject_Call(function, none, PyTuple_GetItem(event, 2));
        if (value && !is_never_awaitable(value))
            break;
        PyObject *next = answer_take(self, PyTuple_GetItem(event, 0), value);
        value = NULL;
        Py_DECREF(event);
        event = next;
    }
    PyObject *outcome = event ? PyTuple_Pack(2, event, value ? value : Py_None) : NULL;
    Py_XDECREF(value);
    Py_XDECREF(event);
    Py_DECREF(none);
    return outcome;
}
