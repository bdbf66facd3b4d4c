/* Requests, their responses, and the secret headers of hutch_options. */
#include "machine.h"

PyObject *request_object(const hutch_event *event)
{
    const hutch_request *r = event->request;
    PyObject *headers = PyList_New((Py_ssize_t)r->header_count);
    for (size_t i = 0; headers && i < r->header_count; i++) {
        PyObject *line = PyBytes_FromString(r->headers[i]);
        if (!line || PyList_SetItem(headers, (Py_ssize_t)i, line) < 0)
            Py_CLEAR(headers);
    }
    if (!headers)
        return NULL;
    return Py_BuildValue("[KsssIIsNy#dK]", (unsigned long long)event->id, r->method, r->url, r->host, r->port,
                         r->is_https, r->target, headers, r->body, (Py_ssize_t)r->body_len,
                         (double)r->timeout_ms / 1000, (unsigned long long)r->most_bytes);
}

PyObject *machine_allows_address(machine *self, PyObject *args)
{
    unsigned long long id;
    const char *address;
    if (!PyArg_ParseTuple(args, "Ks", &id, &address) || !machine_enter(self))
        return NULL;
    hutch_status status = hutch_check_address(self->box, id, address, NULL);
    machine_leave(self);
    return PyBool_FromLong(status == HUTCH_OK);
}

PyObject *machine_reply_fetch(machine *self, PyObject *args)
{
    unsigned long long id;
    hutch_response response = { .size = sizeof response };
    Py_ssize_t headers_len, body_len;
    if (!PyArg_ParseTuple(args, "KIIyy#y#", &id, &response.failure, &response.status, &response.reason,
                          &response.headers, &headers_len, &response.body, &body_len) ||
        !machine_enter(self))
        return NULL;
    response.headers_len = (size_t)headers_len;
    response.body_len = (size_t)body_len;
    hutch_error err;
    PyThreadState *state = PyEval_SaveThread();
    hutch_status status = hutch_reply_fetch(self->box, id, &response, &err);
    PyEval_RestoreThread(state);
    return machine_leave_with(self, status, NULL, &err, AS_NONE);
}

bool read_secret_headers(PyObject *secrets, hutch_options *options)
{
    size_t count = secrets ? (size_t)PyTuple_Size(secrets) : 0;
    if (count == 0)
        return true;
    hutch_secret_header *list = PyMem_Calloc(count, sizeof *list);
    if (!list)
        return PyErr_NoMemory() != NULL;
    options->secret_headers = list;
    options->secret_header_count = count;
    for (size_t i = 0; i < count; i++) {
        list[i].size = sizeof *list;
        if (!PyArg_ParseTuple(PyTuple_GetItem(secrets, (Py_ssize_t)i), "yyy", &list[i].url, &list[i].name,
                              &list[i].value))
            return false;
    }
    return true;
}
