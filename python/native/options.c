#include "options.h"

#include "machine.h"

bool read_texts(PyObject *texts, const char *const **out, size_t *count)
{
    *count = texts ? (size_t)PyTuple_Size(texts) : 0;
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

/* `credentials` is a tuple of the token, the trusted keys, the audience and the revoked ids. */
static bool read_credentials(PyObject *credentials, hutch_options *options)
{
    PyObject *keys, *revoked;
    Py_ssize_t unused;
    return !credentials || (PyArg_ParseTuple(credentials, "z#O!z#O!", &options->token, &unused, &PyTuple_Type, &keys,
                                             &options->audience, &unused, &PyTuple_Type, &revoked) &&
                            read_texts(keys, &options->trusted_keys, &options->trusted_key_count) &&
                            read_texts(revoked, &options->revoked, &options->revoked_count));
}

/* Loading can take long, so other threads run meanwhile. */
static hutch_sandbox *make_sandbox(hutch_options *options, machine *source, bool is_parent)
{
    if (source && !machine_enter(source))
        return NULL;
    *(is_parent ? &options->parent : &options->fork_of) = source ? source->box : NULL;
    PyThreadState *away =
        source || options->saved || options->state_path || options->store ? PyEval_SaveThread() : NULL;
    hutch_sandbox *box = NULL;
    hutch_error err;
    hutch_status status = hutch_sandbox_new(options, &box, &err);
    if (away)
        PyEval_RestoreThread(away);
    if (source)
        machine_leave(source);
    if (status != HUTCH_OK && PyErr_CheckSignals() == 0) /* Ctrl-C in a callback may be the cause */
        raise_error(&err);
    return box;
}

PyObject *machine_from_args(PyObject *args, PyObject *keywords)
{
    static char *names[] = { "parent",  "credentials",    "mounts",  "on_file_effect", "tools",  "policy",
                             "context", "known_tools",    "env",     "timezone",       "limits", "saved",
                             "fork_of", "state_path",     "store",   "content",        "key",    "flags",
                             "audit",   "secret_headers", "reviews", "toolbox",        NULL };
    hutch_limits limits;
    hutch_options options = { .size = sizeof options, .limits = &limits };
    PyObject *parent = NULL, *credentials = NULL;
    PyObject *tools = NULL, *known_tools = NULL, *env = NULL, *figures = NULL, *source = NULL, *store = NULL,
             *content = NULL, *audit = NULL, *secrets = NULL;
    int reviews = 0;
    Py_ssize_t policy_len = 0, saved_len = 0, key_len = 0, unused;
    PyObject *mounts = NULL, *on_file_effect = NULL, *toolbox = NULL;
    unsigned long long flags = 0;
    if (!PyArg_ParseTupleAndKeywords(
            args, keywords, "|$O!O!O!OO!z#z#O!O!z#O!y#O!yOSy#KOO!pO", names, machine_type, &parent, &PyTuple_Type,
            &credentials, &PyTuple_Type, &mounts, &on_file_effect, &PyTuple_Type, &tools, &options.policy, &policy_len,
            &options.context, &unused, &PyTuple_Type, &known_tools, &PyTuple_Type, &env, &options.timezone, &unused,
            &PyTuple_Type, &figures, &options.saved, &saved_len, machine_type, &source, &options.state_path, &store,
            &content, &options.key, &key_len, &flags, &audit, &PyTuple_Type, &secrets, &reviews, &toolbox))
        return NULL;
    options.policy_len = (size_t)policy_len;
    options.saved_len = (size_t)saved_len;
    options.key_len = (size_t)key_len;
    options.flags = flags | (reviews ? HUTCH_INTERCEPT : 0);
    hutch_store callbacks;
    options.store = store ? &callbacks : NULL;
    bool ready = limits_from_tuple(figures, &limits) && tools_from_names(tools, toolbox, &options) &&
                 mounts_from_tuple(mounts, &options) && file_hook_from_function(on_file_effect, &options) &&
                 read_credentials(credentials, &options) &&
                 read_texts(known_tools, &options.known_tools, &options.known_tool_count) &&
                 read_texts(env, &options.env, &options.env_count) && (!audit || (options.audit = audit_of(audit))) &&
                 read_secret_headers(secrets, &options) && (!store || store_from_object(store, content, &callbacks));
    hutch_sandbox *box = ready ? make_sandbox(&options, (machine *)(parent ? parent : source), parent != NULL) : NULL;
    PyMem_Free((void *)options.tools);
    PyMem_Free((void *)options.mounts);
    PyMem_Free((void *)options.known_tools);
    PyMem_Free((void *)options.env);
    PyMem_Free((void *)options.trusted_keys);
    PyMem_Free((void *)options.revoked);
    PyMem_Free((void *)options.secret_headers);
    PyObject *made = box ? machine_wrap_take(box, &limits) : NULL;
    if (made) {
        ((machine *)made)->store = Py_XNewRef(store);
        ((machine *)made)->audit = Py_XNewRef(audit);
        ((machine *)made)->file_hook = options.file_effect_user;
        ((machine *)made)->toolbox = options.tool_user;
    } else {
        Py_XDECREF((PyObject *)options.tool_user);
        Py_XDECREF((PyObject *)options.file_effect_user);
    }
    return made;
}
