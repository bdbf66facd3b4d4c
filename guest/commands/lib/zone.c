/* Zones, from the assets that guest/assets/zones.mjs builds. */
#include "commands/lib/varint.h"
#include "commands/lib/zone_rule.h"
#include "kernel/host.h"

#include <ctype.h>

enum { LONGEST_NAME = 40, MOST_PERIODS = 32 };

typedef struct {
    int64_t seconds;
    uint8_t period;
} change;

struct zone {
    char name[LONGEST_NAME + 1];
    zone_rule rule;                    /* from the last change on */
    zone_period periods[MOST_PERIODS]; /* the first holds before any change */
    size_t count;
    change changes[];
};

static const char *take_text(const char **at)
{
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

static zone *read_history(const char *at)
{
    size_t count = (size_t)take_varint(&at);
    zone *z = task_zalloc(sizeof *z + count * sizeof(change));
    z->count = count;
    zone_rule_parse(take_text(&at), &z->rule);
    for (zone_period *p = z->periods, *end = p + take_varint(&at); p < end; p++) {
        p->offset = (int32_t)take_varint(&at);
        p->is_dst = take_varint(&at);
        const char *abbreviation = take_text(&at);
        memcpy(p->abbreviation, abbreviation, strlen(abbreviation) + 1);
    }
    int64_t seconds = 0;
    for (size_t i = 0; i < count; i++) {
        z->changes[i].seconds = seconds += take_varint(&at);
        z->changes[i].period = (uint8_t)take_varint(&at);
    }
    return z;
}

static char *load_asset(const char *name)
{
    char path[sizeof "zone/" + LONGEST_NAME] = "zone/";
    if (strlen(name) > LONGEST_NAME)
        return NULL;
    for (char *to = path + strlen(path); *name; name++)
        *to++ = (char)tolower((unsigned char)*name);
    return host_asset(path, NULL);
}

zone *zone_named(const char *name)
{
    char *asset = load_asset(name);
    if (!asset)
        return NULL;
    const char *at = asset, *spelling = take_text(&at), *same_as = take_text(&at);
    zone *z = *same_as ? zone_named(same_as) : read_history(at);
    memcpy(z->name, spelling, strlen(spelling) + 1);
    task_free(asset);
    return z;
}

static zone *zone_from_rule(const char *text)
{
    zone_rule rule;
    if (!zone_rule_parse(text, &rule))
        return NULL;
    zone *z = task_zalloc(sizeof *z);
    z->rule = rule;
    return z;
}

static zone *zone_of_sandbox(void)
{
    char *name = host_ask(QUERY_TIMEZONE, "", NULL);
    zone *z = zone_named(name);
    task_free(name);
    return z;
}

zone *zone_for_tz(const char *tz, const char **error)
{
    static const char folder[] = "/usr/share/zoneinfo/";
    if (!tz || strcmp(tz + (*tz == ':'), "/etc/localtime") == 0)
        return zone_of_sandbox();
    const char *name = tz + (*tz == ':');
    if (strncmp(name, folder, strlen(folder)) == 0)
        name += strlen(folder);
    zone *z = zone_named(*name ? name : "UTC");
    if (z || (z = zone_from_rule(name)))
        return z;
    str reason = { 0 };
    str_printf(&reason, "unknown time zone '%.80s' in TZ; use an IANA name such as America/Los_Angeles or Asia/Kolkata",
               tz);
    host_note("%s", str_text(&reason));
    if (error)
        *error = reason.ptr;
    else
        str_free(&reason);
    return NULL;
}

zone *zone_local(const char **error)
{
    return zone_for_tz(env_get("TZ"), error);
}

const char *zone_name(const zone *z)
{
    return z->name;
}

size_t zone_size(const zone *z)
{
    return sizeof *z + z->count * sizeof(change);
}

static size_t changes_up_to(const zone *z, int64_t seconds)
{
    size_t low = 0, high = z->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (z->changes[middle].seconds <= seconds)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

zone_period zone_period_at(const zone *z, int64_t seconds)
{
    if (!z)
        return (zone_period){ .abbreviation = "UTC" };
    size_t past = changes_up_to(z, seconds);
    if (past == z->count)
        return zone_rule_period_at(&z->rule, seconds);
    return z->periods[past ? z->changes[past - 1].period : 0];
}

int64_t zone_instant_of(const zone *z, int64_t wall)
{
    int32_t before = zone_period_at(z, wall - SECONDS_PER_DAY).offset;
    if (zone_period_at(z, wall - before).offset == before)
        return wall - before;
    int32_t after = zone_period_at(z, wall + SECONDS_PER_DAY).offset;
    return wall - (zone_period_at(z, wall - after).offset == after ? after : before);
}
