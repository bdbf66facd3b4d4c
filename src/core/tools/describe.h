/* What the model is told about the sandbox. */
#pragma once

#include "core/tools/catalogue.h"

/* How to write a script, the tools as TypeScript declarations or as an overview, the rules and the limits. With
 * `has_folder`, scripts see the catalogue at /tools. */
void describe_sandbox(const catalogue *c, const hutch_limits *limits, bool has_folder, buf *out);

/* The declaration of one tool, with its comments. */
void describe_tool(const tool *t, buf *out);
