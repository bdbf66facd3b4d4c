/* Values as they cross to and from the host. docs/values.md has the rules. */
#pragma once

#include "core/base/buf.h"
#include "js/realm.h"

/* Appends `value` as JSON: the arguments of `tool`, or the script's value if that is NULL. Returns false with an
 * exception that names the path of what cannot cross. */
bool value_encode(realm *r, JSValueConst value, const char *tool, buf *out);

typedef struct {
    char message[200];
    bool is_limit;
} decode_problem;

/* A NUL must follow `text`. If the text is at fault, fills in *problem and returns undefined. */
JSValue value_decode(realm *r, bytes text, decode_problem *problem);
