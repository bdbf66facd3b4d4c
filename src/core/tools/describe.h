/* What the model is told about the sandbox. */
#pragma once

#include "core/policy/authority.h"

/* How to write a script, the tools as TypeScript declarations, the rules and the limits. */
void describe_sandbox(const tools *all, const authority *auth, const hutch_limits *limits, buf *out);

/* The declaration of one tool, with its comments. */
void describe_tool(const tool *t, buf *out);
