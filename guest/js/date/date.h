/* What patches/quickjs-dates.patch calls, and the zones behind it. Times are milliseconds since 1970. */
#pragma once

#include "commands/lib/calendar.h"
#include "js/engine/engine.h"

/* The zone of the task's TZ, or else the sandbox's. NULL for an unknown TZ, with an exception unless `ctx` is NULL.
 * Valid until the next call. */
const zone *date_local_zone(JSContext *ctx);

/* NaN, with an exception, for an unknown TZ. */
double date_offset_ms(JSContext *ctx, double time);

/* NaN for an unknown TZ, or a time that is out of range. */
double date_from_local(double local);

/* Appends " (Central European Standard Time)". */
JSValue date_add_zone_name_take(JSContext *ctx, JSValue text, JSValueConst date);

JSValue date_parse(JSContext *ctx, JSValueConst text);
