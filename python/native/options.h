/* The arguments of hutch._native.Machine. python/hutch/_native.pyi has their types. */
#pragma once

#include "native.h"

PyObject *machine_from_args(PyObject *args, PyObject *keywords);
