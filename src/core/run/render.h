/* The parts of result_render(). Each appends valid UTF-8 of at most `room` code points. Unless all of it
 * fits, the room must be at least 12 for a value and 15 for calls. */
#pragma once

#include "core/base/buf.h"

/* Appends JSON `text` with its tags made readable. If it does not fit, appends less, as valid JSON that says what was
 * left out, and that the whole is in the variable `whole_in`, unless that is NULL. */
void render_value(bytes text, size_t room, const char *whole_in, buf *out);

/* Appends a heading and the calls in a result's JSON array, summed up if they are many. Nothing if there are none. */
void render_calls(bytes calls, size_t room, buf *out);
