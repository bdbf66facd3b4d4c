/* What the files of hutch._native share. Every function here needs the GIL, and sets an exception when it fails. */
#pragma once

#define PY_SSIZE_T_CLEAN
#ifndef Py_LIMITED_API
#define Py_LIMITED_API 0x030A0000
#endif
#include <Python.h>

#include "hutch.h"

#include <stdbool.h>

/* A key that starts with this marks a value that JSON lacks. docs/values.md lists them. */
#define TAG_PREFIX "$hutch:"

/* No sandbox lets a value nest deeper than this. */
enum { DEEPEST = 256 };

/* Set when the module loads, and never changed. */
extern PyObject *error_type, *policy_error_type, *result_type;
extern PyType_Spec machine_spec, result_spec;

/* How often this process, or one that it descends from, has been forked off since the module loaded. */
extern unsigned long fork_count;

/* Raises the exception that stands for `err`. Returns NULL. */
PyObject *raise_error(const hutch_error *err);

/* `name` in the Python module `module`, which is imported on first use. `*kept` holds it from then on. Borrowed. */
PyObject *helper(PyObject **kept, const char *module, const char *name);

/* Reads a tuple of the figures of hutch_limits, in their order. It may be shorter than the struct. */
bool limits_from_tuple(PyObject *figures, hutch_limits *out);

/* JSON text as bytes. `root` begins the path in an error. */
PyObject *encode(PyObject *value, const char *root, uint64_t max_bytes, uint64_t max_depth);

/* What becomes of a whole number that JavaScript writes with an exponent, such as 1e+23, which is not quite 10**23. */
typedef enum {
    HUGE_AS_INT,
    HUGE_AS_FLOAT, /* for arguments: the float's shortest decimal is the number that the policy checked */
} huge_numbers;

/* `text` must nest no deeper than about DEEPEST. */
PyObject *decode(const char *text, size_t len, huge_numbers huge);

/* Takes `result`, also on failure. */
PyObject *result_wrap_take(hutch_result *result);
