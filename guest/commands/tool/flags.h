/* From the words after a tool's name to its arguments. */
#pragma once

#include "commands/lib/command.h"
#include "commands/tool/shape.h"

/* Returns the arguments as JSON. `words` ends in NULL. Ends the task on bad usage. */
span flags_to_json(cmd *c, const shape *arguments, char **words);
