/* The arguments of Machine(), as hutch_options. */
#pragma once

#include "native.h"

/* Makes the sandbox that `args` describes, and tells its limits. */
hutch_sandbox *sandbox_from_args(PyObject *args, hutch_limits *limits);
