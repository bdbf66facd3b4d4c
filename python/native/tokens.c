#include "tokens.h"

static PyObject *text_take(hutch_status status, hutch_data *data, const hutch_error *err)
{
    size_t len = 0;
    const char *text = status == HUTCH_OK ? hutch_data_get(data, &len) : NULL;
    PyObject *made = text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)len, NULL) : raise_error(err);
    hutch_data_free(data);
    return made;
}

PyObject *token_keygen(PyObject *module, PyObject *unused)
{
    hutch_data *secret = NULL, *public_key = NULL;
    hutch_error err;
    if (hutch_token_keygen(&secret, &public_key, &err) != HUTCH_OK)
        return raise_error(&err);
    PyObject *pair = Py_BuildValue("ss", hutch_data_get(secret, NULL), hutch_data_get(public_key, NULL));
    hutch_data_free(secret);
    hutch_data_free(public_key);
    return pair;
}

PyObject *token_add_block(PyObject *module, PyObject *args)
{
    hutch_token_terms terms = { .size = sizeof terms };
    int is_first;
    const char *source;
    Py_ssize_t policy_len, unused;
    unsigned long long expires;
    if (!PyArg_ParseTuple(args, "pyy#Kz#", &is_first, &source, &terms.policy, &policy_len, &expires, &terms.audience,
                          &unused))
        return NULL;
    terms.policy_len = (size_t)policy_len;
    terms.expires = expires;
    hutch_data *data = NULL;
    hutch_error err;
    hutch_status status = (is_first ? hutch_token_new : hutch_token_narrow)(source, &terms, &data, &err);
    return text_take(status, data, &err);
}

PyObject *token_inspect(PyObject *module, PyObject *token)
{
    const char *text = PyBytes_AsString(token);
    if (!text)
        return NULL;
    hutch_data *data = NULL;
    hutch_error err;
    hutch_status status = hutch_token_inspect(text, &data, &err);
    return text_take(status, data, &err);
}
