/* The default of each limit, and the range that it may be set in. */
#include "core/run/sandbox.h"

#define MB ((uint64_t)1 << 20)
#define TEN_YEARS_MS ((uint64_t)3650 * 24 * 3600 * 1000)
#define MANY ((uint64_t)1 << 53)
#define FIELD(name) offsetof(hutch_limits, name)

typedef struct {
    size_t offset;
    const char *name; /* as the manual and the SDKs spell it */
    double unit;      /* of that spelling */
    uint64_t fallback, least, most;
} limit_range;

static hutch_status resolve(const limit_range *range, uint64_t *value, hutch_error *err)
{
    if (*value == 0)
        *value = range->fallback;
    if (*value >= range->least && *value <= range->most)
        return HUTCH_OK;
    bool low = *value < range->least;
    return fail(err, HUTCH_INVALID, "the limit %s must be at %s %.16g, not %.16g", range->name, low ? "least" : "most",
                (double)(low ? range->least : range->most) / range->unit, (double)*value / range->unit);
}

hutch_status hutch_limits_resolve(hutch_limits *limits, hutch_error *err)
{
    const limit_range ranges[] = {
        { FIELD(cpu_ms), "cpu_seconds", 1000, 30000, 1, TEN_YEARS_MS },
        { FIELD(wall_ms), "wall_seconds", 1000, 600000, 1, TEN_YEARS_MS },
        { FIELD(tool_ms), "tool_seconds", 1000, 120000, 1, TEN_YEARS_MS },
        { FIELD(memory_bytes), "memory_mb", MB, 256 * MB, (guest_least_memory() + MB - 1) / MB * MB, 4096 * MB },
        { FIELD(output_bytes), "output_mb", MB, 16 * MB, 1, MANY },
        { FIELD(calls), "calls", 1, 10000, 1, MANY },
        { FIELD(concurrent_calls), "concurrent_calls", 1, 16, 1, MANY },
        { FIELD(value_bytes), "value_mb", MB, 64 * MB, 1, 1024 * MB },
        { FIELD(value_depth), "value_depth", 1, 128, 1, JSON_DEEPEST },
        { FIELD(script_bytes), "script_mb", MB, 4 * MB, 1, 1024 * MB },
        { FIELD(result_chars), "result_chars", 1, 16000, 200, MANY },
        { FIELD(files_bytes), "files_mb", MB, 256 * MB, 1, MANY },
        { FIELD(file_count), "file_count", 1, 100000, 1, MANY },
        { FIELD(history_bytes), "history_mb", MB, 32 * MB, 4096, 1024 * MB },
    };
    hutch_limits resolved;
    hutch_status status = limits ? read_sized(&resolved, sizeof resolved, limits, "hutch_limits", err)
                                 : fail(err, HUTCH_INVALID, "`limits` is NULL");
    for (size_t i = 0; status == HUTCH_OK && i < COUNT(ranges); i++)
        status = resolve(&ranges[i], (uint64_t *)(void *)((char *)&resolved + ranges[i].offset), err);
    if (status == HUTCH_OK) {
        resolved.size = limits->size;
        memcpy(limits, &resolved, limits->size < sizeof resolved ? (size_t)limits->size : sizeof resolved);
    }
    return status;
}

size_t limits_most_items(const hutch_limits *limits)
{
    enum { BYTES_AN_ITEM = 16, ALWAYS_ALLOWED = 1 << 20 };
    size_t most = (size_t)(limits->value_bytes / BYTES_AN_ITEM);
    return most > ALWAYS_ALLOWED ? most : ALWAYS_ALLOWED;
}
