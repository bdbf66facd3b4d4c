/* The guest's heap and a paused run, as data. An image is a cache: only the build that made it reads it, and any other
 * gets the same state by replay. So its format may change. */
#pragma once

#include "core/run/sandbox.h"

/* The sandbox is idle or paused. */
void image_write(hutch_sandbox *box, buf *out);

bool image_fits_this_build(bytes image);

/* Into a sandbox that has run nothing, and already has the journal up to the image's time. */
hutch_status image_read(hutch_sandbox *box, bytes image, hutch_error *err);
