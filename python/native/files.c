/* A Machine's methods for the sandbox's files. */
#include "machine.h"

static PyObject *look(machine *self, PyObject *path,
                      hutch_status (*how)(hutch_sandbox *, const char *, hutch_data **, hutch_error *))
{
    const char *text = PyBytes_AsString(path);
    if (!text || !machine_enter(self))
        return NULL;
    hutch_data *data = NULL;
    hutch_error err;
    hutch_status status = how(self->box, text, &data, &err);
    return machine_leave_with(self, status, data, &err, AS_BYTES);
}

PyObject *machine_read_file(machine *self, PyObject *path)
{
    return look(self, path, hutch_file_read);
}

PyObject *machine_list_files(machine *self, PyObject *path)
{
    return look(self, path, hutch_file_list);
}

PyObject *machine_write_file(machine *self, PyObject *args)
{
    const char *path, *data;
    Py_ssize_t len;
    if (!PyArg_ParseTuple(args, "yy#", &path, &data, &len) || !machine_enter(self))
        return NULL;
    hutch_error err;
    return machine_leave_with(self, hutch_file_write(self->box, path, data, (size_t)len, &err), NULL, &err, AS_NONE);
}

PyObject *machine_remove_file(machine *self, PyObject *path)
{
    const char *text = PyBytes_AsString(path);
    if (!text || !machine_enter(self))
        return NULL;
    hutch_error err;
    return machine_leave_with(self, hutch_file_remove(self->box, text, &err), NULL, &err, AS_NONE);
}

PyObject *machine_read_original(machine *self, PyObject *path)
{
    return look(self, path, hutch_file_original);
}

PyObject *machine_file_changes(machine *self, PyObject *unused)
{
    if (!machine_enter(self))
        return NULL;
    hutch_data *data = NULL;
    hutch_error err;
    hutch_status status = hutch_file_changes(self->box, &data, &err);
    return machine_leave_with(self, status, data, &err, AS_JSON);
}

PyObject *machine_apply_changes(machine *self, PyObject *unused)
{
    if (!machine_enter(self))
        return NULL;
    hutch_error err;
    return machine_leave_with(self, hutch_file_apply(self->box, &err), NULL, &err, AS_NONE);
}
