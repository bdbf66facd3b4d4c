/* The parts of a prompt that keep their size however many tools and rules there are. */
#pragma once

#include "core/tools/catalogue.h"

/* What the tools and the rules may each take, in quarters of a token. */
enum { OVERVIEW_BUDGET = 4 * 500, RULES_BUDGET = 4 * 220 };

/* Somewhat more than the tokens of names and code, in quarters. A space or a small letter is one. Any other byte mostly
 * starts a token, and so does a third consonant in a row, as in a random name. */
size_t overview_cost(bytes text);

/* The families of tools and what they are about, from the names alone. */
void overview_write_tools(const catalogue *c, buf *out);

/* Appends the lines of `rules` that fit, and returns how many it left out. Those on calls give way first, since a
 * tool's declaration shows them. */
size_t overview_write_rules(bytes rules, buf *out);
