#pragma once

#include "core/base/buf.h"

/* A program's output as the value of its call: itself if it is JSON, a string if it is other text, and otherwise bytes.
 * The result lies in `output` or in the empty *space. */
bytes tool_output_as_json(bytes output, buf *space);
