/* Lists such as "1,3-5,7-", for cut and numfmt. */
#pragma once

#include "commands/text/text.h"

/* From 1, with both ends included. An open end is SIZE_MAX. */
typedef struct {
    size_t first, last;
} list_range;

/* In order, without overlaps, and ended by a range whose `first` is SIZE_MAX. A bad list ends the command. */
list_range *parse_ranges(cmd *c, const char *list, bool fields, bool complement);
