#include "commands/text/ranges.h"

static list_range take_range(cmd *c, const char **p, bool fields)
{
    uint64_t first = 1, last = SIZE_MAX;
    bool has_first = take_number(p, &first), has_dash = **p == '-';
    *p += has_dash;
    bool has_last = has_dash && take_number(p, &last);
    if (**p == '-')
        cmd_usage(c, "invalid %s range", fields ? "field" : "byte or character");
    if (**p && !strchr(", \t", **p))
        cmd_usage(c, "invalid %s ‘%s’", fields ? "field value" : "byte/character position", *p);
    if (!first || (!has_first && !has_dash))
        cmd_usage(c, "%s are numbered from 1", fields ? "fields" : "byte/character positions");
    if (!has_first && !has_last)
        cmd_usage(c, "invalid range with no endpoint: -");
    if (last < first)
        cmd_usage(c, "invalid decreasing range");
    return (list_range){ smaller(SIZE_MAX - 1, first),
                         has_dash ? smaller(SIZE_MAX, last) : smaller(SIZE_MAX - 1, first) };
}

static size_t invert_ranges(list_range *ranges, size_t count)
{
    size_t kept = 0, covered = 0;
    for (size_t i = 0; i < count; i++) {
        list_range range = ranges[i];
        if (range.first > covered + 1)
            ranges[kept++] = (list_range){ covered + 1, range.first - 1 };
        covered = range.last;
    }
    if (covered != SIZE_MAX)
        ranges[kept++] = (list_range){ covered + 1, SIZE_MAX };
    return kept;
}

list_range *parse_ranges(cmd *c, const char *list, bool fields, bool complement)
{
    list_range *ranges = task_resize_array(NULL, strlen(list) + 3, sizeof *ranges);
    size_t count = 0, kept = 1;
    do {
        list_range range = take_range(c, &list, fields);
        size_t at = count++;
        for (; at && ranges[at - 1].first > range.first; at--)
            ranges[at] = ranges[at - 1];
        ranges[at] = range;
    } while (*list++);
    for (size_t i = 1; i < count; i++) {
        if (ranges[i].first <= ranges[kept - 1].last)
            ranges[kept - 1].last = larger(ranges[kept - 1].last, ranges[i].last);
        else
            ranges[kept++] = ranges[i];
    }
    ranges[complement ? invert_ranges(ranges, kept) : kept] = (list_range){ SIZE_MAX, SIZE_MAX };
    return ranges;
}
