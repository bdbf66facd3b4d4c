/* --mount HOST:GUEST[:MODE] */
#pragma once

#include "cli/flags.h"

/* One block from malloc, which holds the strings too. Complains and returns NULL if it fails. */
hutch_mount *mounts_parse(const string_list *given);
