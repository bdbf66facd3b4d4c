/* The tools of a hutch._toolbox.Toolbox: their names at once, and the rest of each when the library needs it. */
#include "machine.h"

#include <stdio.h>

/* The toolbox keeps the declaration, which is (description, input schema, output schema, timeout), or else the message
 * of a mistake. It is held weakly because tools often refer to the sandbox, and the collector cannot see through a
 * Machine. */
static hutch_status on_tool_needed(void *user, uint32_t index, hutch_tool *tool, hutch_error *err)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *toolbox = PyObject_CallNoArgs(user);
    PyObject *declared = toolbox ? PyObject_CallMethod(toolbox, "declare", "I", index) : NULL;
    unsigned long long timeout_ms = 0;
    Py_ssize_t unused;
    hutch_status status = HUTCH_OK;
    if (declared && PyBytes_Check(declared)) {
        status = HUTCH_INVALID;
        snprintf(err->message, sizeof err->message, "%s", PyBytes_AsString(declared));
    } else if (!declared || !PyArg_ParseTuple(declared, "z#z#z#K", &tool->description, &unused, &tool->input_schema,
                                              &unused, &tool->output_schema, &unused, &timeout_ms)) {
        if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
            PyErr_SetInterrupt();
        PyErr_Clear();
        status = HUTCH_SYSTEM;
        snprintf(err->message, sizeof err->message, "reading the tool %s was interrupted", tool->name);
    }
    tool->timeout_ms = timeout_ms;
    Py_XDECREF(declared);
    Py_XDECREF(toolbox);
    PyGILState_Release(state);
    return status;
}

bool tools_from_names(PyObject *names, PyObject *toolbox, hutch_options *options)
{
    size_t count = names && toolbox ? (size_t)PyTuple_Size(names) : 0;
    if (count == 0)
        return true;
    hutch_tool *list = PyMem_Calloc(count, sizeof *list);
    if (!list)
        return PyErr_NoMemory() != NULL;
    options->tools = list;
    options->tool_count = count;
    for (size_t i = 0; i < count; i++) {
        list[i].size = sizeof *list;
        if (!(list[i].name = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(names, (Py_ssize_t)i), NULL)))
            return false;
    }
    options->on_tool_needed = on_tool_needed;
    options->tool_user = PyWeakref_NewRef(toolbox, NULL);
    return options->tool_user != NULL;
}
