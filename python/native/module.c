/* The module hutch._native: its types, exceptions and free functions. */
#include "machine.h"
#include "tokens.h"

#include <pthread.h>

PyObject *error_type, *policy_error_type, *result_type;
static PyObject *token_error_type;
unsigned long fork_count;

enum { LIMIT_COUNT = sizeof(hutch_limits) / sizeof(uint64_t) - 1 };

static bool set_place(PyObject *exception, const char *name, uint32_t place)
{
    PyObject *number = PyLong_FromUnsignedLong(place);
    bool done = number && PyObject_SetAttrString(exception, name, number) == 0;
    Py_XDECREF(number);
    return done;
}

static PyObject *raise_file_error(const hutch_error *err)
{
    static PyObject *kept;
    PyObject *make = helper(&kept, "hutch._files", "file_error");
    PyObject *message = make ? PyUnicode_DecodeUTF8(err->message, (Py_ssize_t)strlen(err->message), "replace") : NULL;
    PyObject *exception = message ? PyObject_CallFunction(make, "IN", err->code, message) : NULL;
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

PyObject *raise_error(const hutch_error *err)
{
    if (err->status == HUTCH_FILE)
        return raise_file_error(err);
    if (err->status == HUTCH_NO_MEMORY)
        return PyErr_NoMemory();
    bool of_policy = err->status == HUTCH_BAD_POLICY;
    PyObject *type = of_policy ? policy_error_type : err->status == HUTCH_BAD_TOKEN ? token_error_type : error_type;
    PyObject *message = PyUnicode_DecodeUTF8(err->message, (Py_ssize_t)strlen(err->message), "replace");
    PyObject *exception = message ? PyObject_CallFunctionObjArgs(type, message, NULL) : NULL;
    if (exception &&
        (!of_policy || (set_place(exception, "line", err->line) && set_place(exception, "column", err->column))))
        PyErr_SetObject(type, exception);
    Py_XDECREF(exception);
    Py_XDECREF(message);
    return NULL;
}

PyObject *helper(PyObject **kept, const char *module, const char *name)
{
    if (!*kept) {
        PyObject *source = PyImport_ImportModule(module);
        PyObject *found = source ? PyObject_GetAttrString(source, name) : NULL;
        Py_XDECREF(source);
        if (!found)
            return NULL;
        *kept = found;
    }
    return *kept;
}

bool limits_from_tuple(PyObject *figures, hutch_limits *out)
{
    uint64_t words[1 + LIMIT_COUNT] = { sizeof *out };
    Py_ssize_t count = (figures ? PyTuple_Size(figures) : 0);
    for (Py_ssize_t i = 0; i < count && i < LIMIT_COUNT && !PyErr_Occurred(); i++)
        words[1 + i] = PyLong_AsUnsignedLongLong(PyTuple_GetItem(figures, i));
    if (PyErr_Occurred())
        return false;
    memcpy(out, words, sizeof *out);
    hutch_error err;
    return hutch_limits_resolve(out, &err) == HUTCH_OK || raise_error(&err);
}

static PyObject *resolve_limits(PyObject *module, PyObject *figures)
{
    hutch_limits limits;
    if (!limits_from_tuple(figures, &limits))
        return NULL;
    uint64_t words[1 + LIMIT_COUNT];
    memcpy(words, &limits, sizeof limits);
    PyObject *resolved = PyTuple_New(LIMIT_COUNT);
    for (Py_ssize_t i = 0; resolved && i < LIMIT_COUNT; i++) {
        PyObject *figure = PyLong_FromUnsignedLongLong(words[1 + i]);
        if (!figure || PyTuple_SetItem(resolved, i, figure) < 0)
            Py_CLEAR(resolved);
    }
    return resolved;
}

static PyObject *encode_value(PyObject *module, PyObject *args)
{
    PyObject *value;
    const char *root;
    if (!PyArg_ParseTuple(args, "Os", &value, &root))
        return NULL;
    hutch_limits limits = { .size = sizeof limits };
    hutch_error err;
    if (hutch_limits_resolve(&limits, &err) != HUTCH_OK)
        return raise_error(&err);
    return encode(value, root, limits.value_bytes, DEEPEST);
}

static PyObject *forks(PyObject *module, PyObject *unused)
{
    return PyLong_FromUnsignedLong(fork_count);
}

static void count_fork(void)
{
    fork_count++;
}

static PyMethodDef functions[] = {
    { "resolve_limits", resolve_limits, METH_O, NULL },
    { "encode", encode_value, METH_VARARGS, NULL },
    { "replay", replay_saved, METH_VARARGS, NULL },
    { "open_audit", open_audit, METH_VARARGS, NULL },
    { "audit_last_hash", audit_last_hash, METH_O, NULL },
    { "token_keygen", token_keygen, METH_NOARGS, NULL },
    { "token_add_block", token_add_block, METH_VARARGS, NULL },
    { "token_inspect", token_inspect, METH_O, NULL },
    { "forks", forks, METH_NOARGS, NULL },
    { 0 },
};

static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "hutch._native", .m_size = -1,
                                  .m_methods = functions };

static bool make_exceptions(void)
{
    error_type = PyErr_NewExceptionWithDoc("hutch.Error", "The application used hutch wrongly.", NULL, NULL);
    PyObject *place = error_type ? Py_BuildValue("{sisi}", "line", 0, "column", 0) : NULL;
    if (!place)
        return false;
    policy_error_type = PyErr_NewExceptionWithDoc(
        "hutch.PolicyError",
        "The policy has a mistake at `line` and `column`. Each counts from 1, or is 0 for no place.", error_type,
        place);
    Py_DECREF(place);
    token_error_type = PyErr_NewExceptionWithDoc(
        "hutch.TokenError", "A token is missing, damaged, untrusted, expired, revoked or for another audience.",
        error_type, NULL);
    return policy_error_type && token_error_type;
}

static bool fill(PyObject *module)
{
    if (!make_exceptions() || !(result_type = PyType_FromSpec(&result_spec)))
        return false;
    machine_type = PyType_FromSpec(&machine_spec);
    bool filled = PyModule_AddObjectRef(module, "Machine", machine_type) == 0 &&
                  PyModule_AddObjectRef(module, "Result", result_type) == 0 &&
                  PyModule_AddObjectRef(module, "Error", error_type) == 0 &&
                  PyModule_AddObjectRef(module, "PolicyError", policy_error_type) == 0 &&
                  PyModule_AddObjectRef(module, "TokenError", token_error_type) == 0 &&
                  PyModule_AddStringConstant(module, "version", hutch_version()) == 0;
    return filled && (pthread_atfork(NULL, NULL, count_fork) == 0 || PyErr_NoMemory());
}

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module))
        Py_CLEAR(module);
    return module;
}
