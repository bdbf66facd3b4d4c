/* One tool named "t", for the tests of schemas. JSON in these tests is written with ' in place of ". */
#pragma once

#include "check.h"
#include "core/tools/tools.h"

#include <stdlib.h>

static inline const char *quoted(arena *a, const char *text)
{
    char *copy = text ? arena_copy(a, bytes_of(text)) : NULL;
    for (char *at = copy; at && *at; at++)
        *at = *at == '\'' ? '"' : *at;
    return copy;
}

static inline tools *one_tool(const char *input, const char *output, hutch_error *err)
{
    arena a = { 0 };
    hutch_tool given = { sizeof given, .name = "t", .input_schema = quoted(&a, input),
                         .output_schema = quoted(&a, output) };
    tools *all = NULL;
    tools_new(&given, 1, &all, err);
    arena_free(&a);
    return all;
}
