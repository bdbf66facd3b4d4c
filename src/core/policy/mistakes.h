/* Rules that parse, but cannot do what their author meant. */
#pragma once

#include "core/policy/policy.h"
#include "core/tools/tools.h"

/* Checks the application's own policy against the tools, and the known_tools of `options`. */
hutch_status mistakes_find(const policy *p, const tools *all, const hutch_options *options, hutch_error *err);

/* Each refuses a thing that was handed in, if no `allow` could ever apply to it. */
hutch_status mistakes_check_variable(const policy *p, bytes name, hutch_error *err);
hutch_status mistakes_check_mount(const policy *p, bytes path, hutch_error *err);

/* A `deny` whose path is a folder's, where none covers what is in it. */
hutch_status mistakes_check_folders(const policy *p, bool (*is_folder)(void *user, bytes path), void *user,
                                    hutch_error *err);
