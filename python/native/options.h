/* The arguments of hutch._native.Machine. python/hutch/_native.pyi has their types. */
#pragma once

#include "native.h"

PyObject *machine_from_args(PyObject *args, PyObject *keywords);

/* `texts` is a tuple of bytes, or NULL. Release *out with PyMem_Free(), also on failure. */
bool read_texts(PyObject *texts, const char *const **out, size_t *count);
