/* Sections: a date, for `date -d` and for JavaScript's Date.parse(); a value of TZ; a format. */
#include "targets.h"

#include "js/date/date.h"

#include <stdlib.h>

static const char *phrase, *tz;
static bytes format;

/* A time that is written with its offset reads back as that time, and its fields lead back to its wall clock. */
static void check_round_trips(const zone *z, instant at)
{
    civil_time t = civil_from_instant(z, at), resolved = t;
    HOLDS(days_from_civil(t.year, t.month, t.day) * SECONDS_PER_DAY + t.hour * 3600 + t.minute * 60 + t.second ==
          at.seconds + t.period.offset);
    civil_resolve(z, &resolved, -1);
    if (t.year < 1000 || t.year > 9999 || t.period.offset % 60 || abs(t.period.offset) > SECONDS_PER_DAY)
        return;
    str text = { 0 };
    instant again;
    civil_format(&text, span_of("%Y-%m-%d %H:%M:%S.%N %z"), &t);
    HOLDS(instant_parse(z, str_text(&text), at, &again));
    HOLDS(again.seconds == at.seconds && again.nanoseconds == at.nanoseconds);
}

static void parse_in_javascript(void)
{
    JSRuntime *rt = JS_NewRuntime();
    JS_SetMaxStackSize(rt, 0);
    JSContext *ctx = JS_NewContextRaw(rt);
    date_parse(ctx, JS_NewString(ctx, phrase));
}

static int check(void)
{
    const char *error;
    const zone *z = *tz ? zone_for_tz(tz, &error) : NULL;
    instant at = instant_now();
    if (instant_parse(z, phrase, at, &at))
        check_round_trips(z, at);
    else
        at = instant_now();
    str text = { 0 };
    civil_time t = civil_from_instant(z, at);
    /* A large width is a fair way to reach the memory limit. */
    bool is_modest = true;
    for (size_t i = 0, digits = 0; i < format.len; i++)
        is_modest &= (digits = format.ptr[i] >= '0' && format.ptr[i] <= '9' ? digits + 1 : 0) < 5;
    if (is_modest)
        civil_format(&text, (span){ format.ptr, format.len }, &t);
    if (!*tz)
        parse_in_javascript();
    return 0;
}

void fuzz_date(bytes input)
{
    phrase = as_text(next_section(&input));
    tz = as_text(next_section(&input));
    format = next_section(&input);
    run_as_task(check, true);
}
