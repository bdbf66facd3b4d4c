/* The module's functions for tokens. */
#pragma once

#include "native.h"

PyObject *token_keygen(PyObject *module, PyObject *unused);
PyObject *token_add_block(PyObject *module, PyObject *args);
PyObject *token_inspect(PyObject *module, PyObject *token);
