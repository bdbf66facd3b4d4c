/* Date.parse(): ISO 8601, and then the loose forms that V8 accepts, which scripts rely on. */
#include "commands/lib/utf8.h"
#include "js/date/date.h"

#include <ctype.h>
#include <libunicode.h>
#include <math.h>

/* The characters of ":-+.)" are their own kinds. */
enum { END = 256, NUMBER, SPACE, OTHER, WORD, MONTH, MERIDIAN, ZONE, TIME_MARK };
enum { UNSET = INT32_MIN, MOST_DIGITS = 9 };

typedef struct {
    int kind, value;
    span text;
} date_token;

typedef struct {
    span rest;
    date_token next;
    int day[3], day_count, named_month;
    int time[4], time_count, meridian;
    int zone_sign, zone_hour, zone_minute;
    bool is_iso, has_number;
} date_reading;

static uint32_t peek_character(span text, size_t *len)
{
    uint32_t c = 0;
    *len = text.len ? utf8_decode(text.ptr, text.len, &c) : 0;
    return c;
}

static bool is_blank(uint32_t c)
{
    return c != 0x2028 && c != 0x2029 && lre_is_space(c);
}

static void name_word(date_token *word)
{
    static const char months[] = "janfebmaraprmayjunjulaugsepoctnovdec";
    static const struct {
        char name[4];
        int kind, value;
    } words[] = {
        { "am", MERIDIAN, 0 }, { "pm", MERIDIAN, 12 }, { "ut", ZONE, 0 },   { "utc", ZONE, 0 },  { "z", ZONE, 0 },
        { "gmt", ZONE, 0 },    { "cdt", ZONE, -5 },    { "cst", ZONE, -6 }, { "edt", ZONE, -4 }, { "est", ZONE, -5 },
        { "mdt", ZONE, -6 },   { "mst", ZONE, -7 },    { "pdt", ZONE, -7 }, { "pst", ZONE, -8 }, { "t", TIME_MARK, 0 },
    };
    char start[4] = "";
    for (size_t i = 0; i < 3 && i < word->text.len; i++)
        start[i] = (char)tolower((unsigned char)word->text.ptr[i]);
    for (size_t i = 0; i < 12; i++)
        if (memcmp(start, months + 3 * i, 3) == 0)
            *word = (date_token){ MONTH, (int)i + 1, word->text };
    for (size_t i = 0; i < COUNT(words) && word->text.len <= 3; i++)
        if (strcmp(start, words[i].name) == 0)
            *word = (date_token){ words[i].kind, words[i].value, word->text };
}

static date_token scan_date_token(span text)
{
    size_t len, step;
    uint32_t c = peek_character(text, &len);
    date_token token = { c == 0 ? END : is_blank(c) ? SPACE : c < 'A' && strchr(":-+.)", (int)c) ? (int)c : OTHER };
    if (c >= '0' && c <= '9') {
        token.kind = NUMBER;
        int digits = 0;
        for (len = 0; len < text.len && isdigit((unsigned char)text.ptr[len]); len++)
            if ((digits += digits || text.ptr[len] != '0') <= MOST_DIGITS)
                token.value = token.value * 10 + (text.ptr[len] - '0');
    } else if (c >= 'A' && !is_blank(c)) {
        token.kind = WORD;
        while ((c = peek_character((span){ text.ptr + len, text.len - len }, &step)) >= 'A' && !is_blank(c))
            len += step;
    } else if (c == '(') {
        for (size_t depth = 1; depth && len < text.len; len++)
            depth = depth + (text.ptr[len] == '(') - (text.ptr[len] == ')');
    }
    token.text = (span){ text.ptr, len };
    if (token.kind == WORD)
        name_word(&token);
    return token;
}

static date_token take_date_token(date_reading *r)
{
    date_token token = r->next;
    r->next = scan_date_token(r->rest);
    r->rest = (span){ r->rest.ptr + r->next.text.len, r->rest.len - r->next.text.len };
    return token;
}

static bool skip_date_token(date_reading *r, int kind)
{
    return r->next.kind == kind && take_date_token(r).kind == kind;
}

static bool is_sign(date_token token)
{
    return token.kind == '+' || token.kind == '-';
}

static bool is_z(date_token token)
{
    return token.kind == ZONE && token.text.len == 1;
}

/* Takes a number of exactly `digits` digits, if it is in the range. */
static bool take_fixed(date_reading *r, size_t digits, int least, int most, int *out)
{
    if (r->next.kind != NUMBER || r->next.text.len != digits || r->next.value < least || r->next.value > most)
        return false;
    *out = take_date_token(r).value;
    return true;
}

static int milliseconds_of(date_token fraction)
{
    int ms = 0;
    for (size_t i = 0; i < 3; i++)
        ms = ms * 10 + (i < fraction.text.len ? fraction.text.ptr[i] - '0' : 0);
    return ms;
}

static void set_zone(date_reading *r, int hours)
{
    r->zone_sign = hours < 0 ? -1 : 1;
    r->zone_hour = hours * r->zone_sign;
    r->zone_minute = 0;
}

static bool read_iso_time(date_reading *r)
{
    int *t = r->time, hhmm;
    r->time_count = 4;
    if (!take_fixed(r, 2, 0, 24, &t[0]) || !skip_date_token(r, ':') || !take_fixed(r, 2, 0, 59, &t[1]))
        return false;
    bool has_seconds = skip_date_token(r, ':');
    if (has_seconds && !take_fixed(r, 2, 0, 59, &t[2]))
        return false;
    if (has_seconds && skip_date_token(r, '.')) {
        if (r->next.kind != NUMBER || (t[0] == 24 && r->next.value))
            return false;
        t[3] = milliseconds_of(take_date_token(r));
    }
    if (is_z(r->next)) {
        set_zone(r, take_date_token(r).value);
    } else if (is_sign(r->next)) {
        r->zone_sign = take_date_token(r).kind == '-' ? -1 : 1;
        if (take_fixed(r, 4, 0, 2359, &hhmm)) {
            r->zone_hour = hhmm / 100;
            r->zone_minute = hhmm % 100;
        } else if (!take_fixed(r, 2, 0, 23, &r->zone_hour) || !skip_date_token(r, ':') ||
                   !take_fixed(r, 2, 0, 59, &r->zone_minute)) {
            return false;
        }
    }
    return r->next.kind == END && r->zone_minute < 60;
}

/* Reads as much of YYYY-MM-DD as is there. False if the text goes on in another way. */
static bool read_iso_day(date_reading *r)
{
    if (is_sign(r->next)) {
        int sign = take_date_token(r).kind == '-' ? -1 : 1;
        if (!take_fixed(r, 6, sign < 0, 999999, &r->day[0]))
            return false;
        r->day[0] *= sign;
    } else if (!take_fixed(r, 4, 0, 9999, &r->day[0])) {
        return false;
    }
    for (r->day_count = 1; r->day_count < 3 && skip_date_token(r, '-'); r->day_count++)
        if (!take_fixed(r, 2, 1, r->day_count == 1 ? 12 : 31, &r->day[r->day_count]))
            return false;
    return r->next.kind == TIME_MARK || r->next.kind == END;
}

static bool add_time_part(date_reading *r, int value)
{
    if (r->time_count == 4)
        return false;
    r->time[r->time_count++] = value;
    return true;
}

static bool fits_time(const date_reading *r, int n)
{
    return r->time_count > 0 && r->time_count < 4 && n < (r->time_count == 3 ? 1000 : 60);
}

static bool read_loose_number(date_reading *r, int n)
{
    r->has_number = true;
    if (skip_date_token(r, ':')) {
        if (skip_date_token(r, ':'))
            return r->time_count == 0 && add_time_part(r, n) && add_time_part(r, 0);
        skip_date_token(r, '.');
        return add_time_part(r, n);
    }
    if (skip_date_token(r, '.') && fits_time(r, n)) {
        add_time_part(r, n);
        if (r->next.kind != NUMBER)
            return false;
        add_time_part(r, milliseconds_of(take_date_token(r)));
        r->time_count = 4;
    } else if (r->zone_hour != UNSET && r->zone_minute == UNSET && n < 60) {
        r->zone_minute = n;
    } else if (fits_time(r, n)) {
        add_time_part(r, n);
        r->time_count = 4;
        return r->next.kind == END || r->next.kind == SPACE || is_z(r->next) || is_sign(r->next);
    } else if (r->day_count < 3) {
        r->day[r->day_count++] = n;
        skip_date_token(r, '-');
    } else {
        return false;
    }
    return true;
}

static bool read_loose_offset(date_reading *r, int sign)
{
    date_token n = r->next.kind == NUMBER ? take_date_token(r) : (date_token){ 0 };
    bool has_colon = r->next.kind == ':', has_minutes = !has_colon && n.text.len > 2;
    r->has_number = true;
    r->zone_sign = sign;
    r->zone_hour = has_minutes ? n.value / 100 : n.value;
    r->zone_minute = has_colon ? UNSET : has_minutes ? n.value % 100 : 0;
    return has_colon || (n.text.len >= 1 && n.text.len <= 4);
}

static bool read_loose_token(date_reading *r, date_token token)
{
    if (token.kind == NUMBER)
        return read_loose_number(r, token.value);
    if (is_sign(token) && (r->time_count || (r->zone_hour == 0 && r->zone_minute == 0)))
        return read_loose_offset(r, token.kind == '-' ? -1 : 1);
    if (token.kind == MERIDIAN && r->time_count) {
        r->meridian = token.value;
    } else if (token.kind == MONTH) {
        r->named_month = token.value;
        skip_date_token(r, '-');
    } else if (token.kind == ZONE && r->has_number) {
        set_zone(r, token.value);
    } else if (token.kind >= WORD) {
        return !r->has_number && r->next.kind != NUMBER;
    }
    return !r->has_number || !(is_sign(token) || token.kind == ')');
}

static bool read_date_text(date_reading *r)
{
    if (read_iso_day(r)) {
        r->is_iso = true;
        if (skip_date_token(r, TIME_MARK))
            return read_iso_time(r);
        set_zone(r, 0);
        return true;
    }
    r->has_number = r->day_count > 0;
    while (r->next.kind != END)
        if (!read_loose_token(r, take_date_token(r)))
            return false;
    return r->day_count > 0;
}

static double days_of_reading(const date_reading *r)
{
    int parts[3];
    for (int i = 0; i < 3; i++)
        parts[i] = i < r->day_count ? r->day[i] : 1;
    bool year_first = r->is_iso || parts[0] < 1 || parts[0] > 31;
    int year = parts[year_first ? 0 : r->named_month ? 1 : 2];
    int month = r->named_month ? r->named_month : parts[year_first];
    int day = parts[year_first + !r->named_month];
    if (!r->is_iso && year >= 0 && year < 100)
        year += year < 50 ? 2000 : 1900;
    return month >= 1 && month <= 12 && day >= 1 && day <= 31 ? (double)days_from_civil(year, month, day) : NAN;
}

static double time_of_reading(const date_reading *r)
{
    const int *t = r->time;
    int hour = r->meridian == UNSET ? t[0] : t[0] % 12 + r->meridian;
    bool is_end_of_day = hour == 24 && !t[1] && !t[2] && !t[3];
    if ((r->meridian != UNSET && t[0] > 12) || (hour > 23 && !is_end_of_day) || t[1] > 59 || t[2] > 59 || t[3] > 999)
        return NAN;
    double time = (days_of_reading(r) * SECONDS_PER_DAY + hour * 3600 + t[1] * 60 + t[2]) * 1000 + t[3];
    if (r->zone_hour == UNSET)
        time = date_from_local(time);
    else
        time -= r->zone_sign * (r->zone_hour * 60.0 + (r->zone_minute == UNSET ? 0 : r->zone_minute)) * 60000;
    return fabs(time) <= 8.64e15 ? time : NAN;
}

JSValue date_parse(JSContext *ctx, JSValueConst text)
{
    date_reading r = { .meridian = UNSET, .zone_hour = UNSET, .zone_minute = UNSET };
    const char *whole = r.rest.ptr = JS_ToCStringLen(ctx, &r.rest.len, text);
    if (!whole)
        return JS_EXCEPTION;
    take_date_token(&r);
    double time = read_date_text(&r) ? time_of_reading(&r) : NAN;
    JS_FreeCString(ctx, whole);
    return JS_NewFloat64(ctx, time);
}
