/* The fields and values in a rule. Each returns false or NULL with the scanner's status set. */
#pragma once

#include "core/policy/scanner.h"

/* A field of the arguments, or a $name. `expected` names it for an error. */
const subject *parse_subject(scanner *s, const char *expected, bytes *text);

/* Fails, with a suggestion, if the context lacks this $name. */
bool parse_require_in_context(scanner *s, const subject *name, bytes text);

typedef struct {
    bytes text;
    bool from_context;
    scalar value;
    bool is_list;
    scalar *items;
    size_t count;
} operand;

/* A string, number, boolean or $name, or a list of them. */
bool parse_operand(scanner *s, operand *out);
