#include "cli/limit_flags.h"

#include "cli/cli.h"
#include "core/base/suggest.h"

#include <stdio.h>
#include <strings.h>

typedef struct {
    const char *suffix;
    uint64_t factor;
} unit;

typedef struct {
    const char *wanted;
    unit units[12]; /* the first is the one in the limit's name */
} measure;

static const measure duration = {
    "a time of 1ms or more, such as 500ms, 30s or 5m",
    { { "", 1000 }, { "ms", 1 }, { "s", 1000 }, { "m", 60000 }, { "min", 60000 }, { "h", 3600000 } },
};

static const measure size = {
    "a size above 0, such as 64K, 256M or 1G",
    { { "", 1 << 20 },
      { "G", 1 << 30 },
      { "M", 1 << 20 },
      { "K", 1 << 10 },
      { "B", 1 },
      { "GB", 1 << 30 },
      { "MB", 1 << 20 },
      { "KB", 1 << 10 },
      { "GiB", 1 << 30 },
      { "MiB", 1 << 20 },
      { "KiB", 1 << 10 } },
};

static const measure count = { "a whole number above 0", { { "", 1 } } };

static const struct {
    const char *name;
    size_t offset;
    const measure *measure;
    const char *help;
} known[] = {
    { "cpu_seconds", offsetof(hutch_limits, cpu_ms), &duration, "a run's computing" },
    { "wall_seconds", offsetof(hutch_limits, wall_ms), &duration, "a run, from start to end" },
    { "tool_seconds", offsetof(hutch_limits, tool_ms), &duration, "one call" },
    { "memory_mb", offsetof(hutch_limits, memory_bytes), &size, "the script's memory" },
    { "output_mb", offsetof(hutch_limits, output_bytes), &size, "a run's stdout and stderr together" },
    { "calls", offsetof(hutch_limits, calls), &count, "calls in a run" },
    { "concurrent_calls", offsetof(hutch_limits, concurrent_calls), &count, "calls at once; the rest queue" },
    { "value_mb", offsetof(hutch_limits, value_bytes), &size, "one value, as JSON" },
    { "value_depth", offsetof(hutch_limits, value_depth), &count, "nesting of one value" },
    { "script_mb", offsetof(hutch_limits, script_bytes), &size, "the script's text" },
    { "result_chars", offsetof(hutch_limits, result_chars), &count, "characters of \"text\" in --json" },
    { "files_mb", offsetof(hutch_limits, files_bytes), &size, "all files in the sandbox" },
    { "file_count", offsetof(hutch_limits, file_count), &count, "files, folders and links in the sandbox" },
    { "history_mb", offsetof(hutch_limits, history_bytes), &size, "the journal, before earlier runs are folded" },
};

static uint64_t *figure_in(hutch_limits *limits, size_t row)
{
    return (uint64_t *)((char *)limits + known[row].offset);
}

/* 0 if `text` is not a figure of that measure. */
static uint64_t parse_figure(const char *text, const measure *m)
{
    uint64_t digits = 0, divisor = 1, figure;
    bool in_fraction = false;
    for (; (*text >= '0' && *text <= '9') || (*text == '.' && !in_fraction && m != &count); text++) {
        if (digits > UINT64_MAX / 20 || divisor > UINT64_MAX / 20)
            return 0;
        digits = *text == '.' ? digits : digits * 10 + (uint64_t)(*text - '0');
        divisor *= in_fraction ? 10 : 1;
        in_fraction |= *text == '.';
    }
    for (const unit *u = m->units; u->suffix; u++)
        if (strcasecmp(text, u->suffix) == 0)
            return __builtin_mul_overflow(digits, u->factor, &figure) ? 0 : figure / divisor;
    return 0;
}

bool limit_set(hutch_limits *limits, bytes name, const char *value)
{
    for (size_t i = 0; i < COUNT(known); i++) {
        if (bytes_is(name, known[i].name)) {
            *figure_in(limits, i) = parse_figure(value, known[i].measure);
            return *figure_in(limits, i) ||
                   complain("the limit %s must be %s, but got \"%s\"", known[i].name, known[i].measure->wanted, value);
        }
    }
    suggestion nearest = { .wanted = name };
    for (size_t i = 0; i < COUNT(known); i++)
        suggest_offer(&nearest, bytes_of(known[i].name));
    if (nearest.best.len)
        return complain("there is no limit \"%.*s\". Did you mean %s?", BYTES_ARG(name), nearest.best.ptr);
    return complain("there is no limit \"%.*s\". `hutch run --help` lists them", BYTES_ARG(name));
}

void limits_write_help(void)
{
    hutch_limits defaults = { .size = sizeof defaults };
    hutch_limits_resolve(&defaults, NULL);
    puts("\nLimits, with their defaults. A figure may have a unit of its own, as in 500ms or 64K:");
    for (size_t i = 0; i < COUNT(known); i++) {
        double figure = (double)*figure_in(&defaults, i) / (double)known[i].measure->units[0].factor;
        char setting[64];
        snprintf(setting, sizeof setting, "%s=%.16g", known[i].name, figure);
        printf("  %-22s %s\n", setting, known[i].help);
    }
}
