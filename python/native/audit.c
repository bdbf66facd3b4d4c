/* A hutch_audit, in a capsule whose context is the function that takes its lines. */
#include "machine.h"
#include "options.h"

#include <errno.h>
#include <unistd.h>

static const char capsule_name[] = "hutch.audit";

/* A sandbox may be freed, and so write, while an exception is on its way up. */
static int32_t write_line(void *user, const char *line, size_t len)
{
    PyGILState_STATE held = PyGILState_Ensure();
    PyObject *raised[3];
    PyErr_Fetch(&raised[0], &raised[1], &raised[2]);
    PyObject *returned = PyObject_CallFunction(user, "s#", line, (Py_ssize_t)len);
    long error = returned ? PyLong_AsLong(returned) : EIO;
    Py_XDECREF(returned);
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
        PyErr_SetInterrupt();
    else if (PyErr_Occurred())
        PyErr_WriteUnraisable(user);
    PyErr_Restore(raised[0], raised[1], raised[2]);
    PyGILState_Release(held);
    return (int32_t)error;
}

/* The thread whose turn it is may need the GIL to finish. */
static void let_others_run(void *user)
{
    enum { NAP_MICROSECONDS = 50 };
    PyGILState_STATE held = PyGILState_Ensure();
    PyThreadState *away = PyEval_SaveThread();
    usleep(NAP_MICROSECONDS);
    PyEval_RestoreThread(away);
    PyGILState_Release(held);
}

hutch_audit *audit_of(PyObject *capsule)
{
    return PyCapsule_GetPointer(capsule, capsule_name);
}

static void release(PyObject *capsule)
{
    hutch_audit_free(audit_of(capsule));
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

PyObject *open_audit(PyObject *module, PyObject *args)
{
    hutch_audit_options options = { sizeof options, .on_wait = let_others_run };
    PyObject *function, *names;
    Py_ssize_t unused;
    if (!PyArg_ParseTuple(args, "z#OO!z#", &options.path, &unused, &function, &PyTuple_Type, &names, &options.after,
                          &unused))
        return NULL;
    options.write = function == Py_None ? NULL : write_line;
    options.user = function;
    hutch_audit *audit = NULL;
    hutch_error err;
    if (read_texts(names, &options.redact, &options.redact_count) &&
        hutch_audit_new(&options, &audit, &err) != HUTCH_OK)
        raise_error(&err);
    PyMem_Free((void *)options.redact);
    PyObject *capsule = audit ? PyCapsule_New(audit, capsule_name, release) : NULL;
    if (capsule)
        PyCapsule_SetContext(capsule, Py_NewRef(function));
    else
        hutch_audit_free(audit);
    return capsule;
}

PyObject *audit_last_hash(PyObject *module, PyObject *capsule)
{
    hutch_audit *audit = audit_of(capsule);
    if (!audit)
        return NULL;
    char hash[HUTCH_HASH_SIZE];
    hutch_audit_last_hash(audit, hash);
    return PyUnicode_FromString(hash);
}
