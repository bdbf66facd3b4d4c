/* Host folders and on_effect for files, from Python objects to hutch_options. */
#include "machine.h"

bool mounts_from_tuple(PyObject *mounts, hutch_options *options)
{
    size_t count = mounts ? (size_t)PyTuple_Size(mounts) : 0;
    if (count == 0)
        return true;
    hutch_mount *list = PyMem_Calloc(count, sizeof *list);
    if (!list)
        return PyErr_NoMemory() != NULL;
    options->mounts = list;
    options->mount_count = count;
    for (size_t i = 0; i < count; i++) {
        unsigned long long mode;
        if (!PyArg_ParseTuple(PyTuple_GetItem(mounts, (Py_ssize_t)i), "yyK", &list[i].path, &list[i].host_path, &mode))
            return false;
        list[i].size = sizeof *list;
        list[i].mode = mode;
    }
    return true;
}

/* The hook is a list. The reference is weak because the function often refers to the sandbox, and the collector cannot
 * see through a Machine. The last ruling is kept because the library borrows its bytes. */
enum { WEAK_FUNCTION, LAST_RULING };

static uint32_t on_file_effect(void *user, hutch_file_effect *effect)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *function = PyObject_CallNoArgs(PyList_GetItem(user, WEAK_FUNCTION));
    PyObject *ruling = function ? PyObject_CallFunction(function, "syy", effect->kind, effect->path, effect->to) : NULL;
    unsigned verdict;
    Py_ssize_t len = 0;
    if (!ruling || PyList_SetItem(user, LAST_RULING, ruling) < 0 ||
        !PyArg_ParseTuple(ruling, "Iyyy#", &verdict, &effect->path, &effect->to, &effect->data, &len)) {
        if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
            PyErr_SetInterrupt();
        PyErr_Clear();
        verdict = HUTCH_EFFECT_DENY;
    }
    effect->data_len = (size_t)len;
    Py_XDECREF(function);
    PyGILState_Release(state);
    return verdict;
}

bool file_hook_from_function(PyObject *function, hutch_options *options)
{
    if (!function)
        return true;
    options->on_file_effect = on_file_effect;
    options->file_effect_user = Py_BuildValue("[NO]", PyWeakref_NewRef(function, NULL), Py_None);
    return options->file_effect_user != NULL;
}
