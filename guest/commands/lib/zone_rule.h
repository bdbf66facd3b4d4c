/* A POSIX TZ string. It also says how an IANA zone goes on after its last listed change. */
#pragma once

#include "commands/lib/calendar.h"

typedef struct {
    char kind; /* 'M': month, week, day. 'J': day from 1, with no leap day. 'D': day from 0 */
    int month, week, day;
    int seconds;
} yearly_change;

typedef struct {
    zone_period standard, summer;
    bool has_summer;
    yearly_change start, end;
} zone_rule;

bool zone_rule_parse(const char *text, zone_rule *out);
zone_period zone_rule_period_at(const zone_rule *rule, int64_t seconds);
