/* Rules that parse, but cannot do what their author meant. */
#pragma once

#include "core/policy/policy.h"
#include "core/tools/tools.h"

/* Checks the application's own policy against the tools, and the known_tools and env of `options`. */
hutch_status mistakes_find(const policy *p, const tools *all, const hutch_options *options, hutch_error *err);
