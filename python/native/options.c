#include "options.h"

/* `tools` is a tuple of (name, description, input schema, output schema, timeout). The texts are bytes or None. */
static bool read_tools(PyObject *tools, hutch_options *options)
{
    size_t count = (size_t)PyTuple_Size(tools);
    if (count == 0)
        return true;
    hutch_tool *list = PyMem_Calloc(count, sizeof *list);
    if (!list)
        return PyErr_NoMemory() != NULL;
    options->tools = list;
    options->tool_count = count;
    for (size_t i = 0; i < count; i++) {
        hutch_tool *tool = &list[i];
        unsigned long long timeout_ms;
        Py_ssize_t unused;
        if (!PyArg_ParseTuple(PyTuple_GetItem(tools, (Py_ssize_t)i), "yz#z#z#K", &tool->name, &tool->description,
                              &unused, &tool->input_schema, &unused, &tool->output_schema, &unused, &timeout_ms))
            return false;
        tool->size = sizeof *tool;
        tool->timeout_ms = timeout_ms;
    }
    return true;
}

/* `texts` is a tuple of bytes. */
static bool read_texts(PyObject *texts, const char *const **out, size_t *count)
{
    *count = (size_t)PyTuple_Size(texts);
    if (*count == 0)
        return true;
    const char **list = (const char **)PyMem_Calloc(*count, sizeof *list);
    if (!list)
        return PyErr_NoMemory() != NULL;
    *out = list;
    for (size_t i = 0; i < *count; i++)
        if (!(list[i] = PyBytes_AsString(PyTuple_GetItem(texts, (Py_ssize_t)i))))
            return false;
    return true;
}

hutch_sandbox *sandbox_from_args(PyObject *args, hutch_limits *limits)
{
    hutch_options options = { .size = sizeof options, .limits = limits };
    PyObject *tools, *known_tools, *env, *figures;
    Py_ssize_t policy_len, unused;
    if (!PyArg_ParseTuple(args, "O!z#z#O!O!z#O!", &PyTuple_Type, &tools, &options.policy, &policy_len, &options.context,
                          &unused, &PyTuple_Type, &known_tools, &PyTuple_Type, &env, &options.timezone, &unused,
                          &PyTuple_Type, &figures))
        return NULL;
    options.policy_len = (size_t)policy_len;
    hutch_sandbox *box = NULL;
    hutch_error err;
    if (limits_from_tuple(figures, limits) && read_tools(tools, &options) &&
        read_texts(known_tools, &options.known_tools, &options.known_tool_count) &&
        read_texts(env, &options.env, &options.env_count) && hutch_sandbox_new(&options, &box, &err) != HUTCH_OK)
        raise_error(&err);
    PyMem_Free((void *)options.tools);
    PyMem_Free((void *)options.known_tools);
    PyMem_Free((void *)options.env);
    return box;
}
