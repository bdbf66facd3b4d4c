#include "js/date/date.h"
#include "js/realm.h"

#include <math.h>

#define FARTHEST_LOCAL_MS (8.64e15 + 1000.0 * SECONDS_PER_DAY)

/* A cache that all realms share, since the engine asks for the zone where it has no context. Nothing waits between
 * filling and using it. */
static struct {
    heap *heap;
    char *tz;
    zone *zone;
} cached;

const zone *date_local_zone(JSContext *ctx)
{
    const char *tz = env_get("TZ"), *error = NULL;
    if (cached.zone && (tz && cached.tz ? strcmp(tz, cached.tz) == 0 : tz == cached.tz))
        return cached.zone;
    if (cached.heap)
        heap_free(cached.heap);
    heap *before = heap_use(cached.heap = heap_new());
    cached.tz = tz ? task_strdup(tz) : NULL;
    cached.zone = zone_for_tz(tz, &error);
    heap_use(before);
    if (!cached.zone && ctx)
        JS_ThrowRangeError(ctx, "%s", error);
    return cached.zone;
}

double date_offset_ms(JSContext *ctx, double time)
{
    const zone *z = date_local_zone(ctx);
    return z ? 1000.0 * zone_period_at(z, divide_down((int64_t)time, 1000)).offset : NAN;
}

double date_from_local(double local)
{
    const zone *z = date_local_zone(NULL);
    if (!z || !(fabs(local) <= FARTHEST_LOCAL_MS))
        return NAN;
    int64_t wall = divide_down((int64_t)local, 1000);
    return local + 1000.0 * (double)(zone_instant_of(z, wall) - wall);
}

JSValue date_add_zone_name_take(JSContext *ctx, JSValue text, JSValueConst date)
{
    if (JS_IsException(text))
        return text;
    JSValue named = realm_call(realm_of(ctx), "intl/methods", "addZoneName", 2, (JSValueConst[]){ text, date });
    JS_FreeValue(ctx, text);
    return named;
}
