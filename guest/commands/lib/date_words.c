#include "commands/lib/date_words.h"

#include <ctype.h>

typedef struct {
    const char *name;
    int16_t kind;
    int16_t value;
    date_unit unit;
} known_word;

// clang-format off
static const known_word calendar_words[] = {
    { "JANUARY", WORD_MONTH, 1 }, { "FEBRUARY", WORD_MONTH, 2 }, { "MARCH", WORD_MONTH, 3 }, { "APRIL", WORD_MONTH, 4 },
    { "MAY", WORD_MONTH, 5 }, { "JUNE", WORD_MONTH, 6 }, { "JULY", WORD_MONTH, 7 }, { "AUGUST", WORD_MONTH, 8 },
    { "SEPTEMBER", WORD_MONTH, 9 }, { "SEPT", WORD_MONTH, 9 }, { "OCTOBER", WORD_MONTH, 10 },
    { "NOVEMBER", WORD_MONTH, 11 }, { "DECEMBER", WORD_MONTH, 12 },
    { "SUNDAY", WORD_WEEKDAY, 0 }, { "MONDAY", WORD_WEEKDAY, 1 }, { "TUESDAY", WORD_WEEKDAY, 2 },
    { "TUES", WORD_WEEKDAY, 2 }, { "WEDNESDAY", WORD_WEEKDAY, 3 }, { "WEDNES", WORD_WEEKDAY, 3 },
    { "THURSDAY", WORD_WEEKDAY, 4 }, { "THUR", WORD_WEEKDAY, 4 }, { "THURS", WORD_WEEKDAY, 4 },
    { "FRIDAY", WORD_WEEKDAY, 5 }, { "SATURDAY", WORD_WEEKDAY, 6 },
};

static const known_word units[] = {
    { "YEAR", WORD_UNIT, 1, UNIT_YEAR }, { "MONTH", WORD_UNIT, 1, UNIT_MONTH }, { "FORTNIGHT", WORD_UNIT, 14, UNIT_DAY },
    { "WEEK", WORD_UNIT, 7, UNIT_DAY }, { "DAY", WORD_UNIT, 1, UNIT_DAY }, { "HOUR", WORD_UNIT, 3600, UNIT_SECOND },
    { "MINUTE", WORD_UNIT, 60, UNIT_SECOND }, { "MIN", WORD_UNIT, 60, UNIT_SECOND },
    { "SECOND", WORD_UNIT, 1, UNIT_SECOND }, { "SEC", WORD_UNIT, 1, UNIT_SECOND },
};

static const known_word other_words[] = {
    { "AM", WORD_MERIDIAN, 0 }, { "A.M.", WORD_MERIDIAN, 0 }, { "PM", WORD_MERIDIAN, 12 }, { "P.M.", WORD_MERIDIAN, 12 },
    { "TOMORROW", WORD_DAY_SHIFT, 1 }, { "YESTERDAY", WORD_DAY_SHIFT, -1 }, { "TODAY", WORD_DAY_SHIFT, 0 },
    { "NOW", WORD_DAY_SHIFT, 0 }, { "AGO", WORD_AGO, -1 }, { "HENCE", WORD_AGO, 1 }, { "DST", WORD_DST }, { "T", 'T' },
    { "LAST", WORD_ORDINAL, -1 }, { "THIS", WORD_ORDINAL, 0 }, { "NEXT", WORD_ORDINAL, 1 }, { "FIRST", WORD_ORDINAL, 1 },
    { "THIRD", WORD_ORDINAL, 3 }, { "FOURTH", WORD_ORDINAL, 4 }, { "FIFTH", WORD_ORDINAL, 5 },
    { "SIXTH", WORD_ORDINAL, 6 }, { "SEVENTH", WORD_ORDINAL, 7 }, { "EIGHTH", WORD_ORDINAL, 8 },
    { "NINTH", WORD_ORDINAL, 9 }, { "TENTH", WORD_ORDINAL, 10 }, { "ELEVENTH", WORD_ORDINAL, 11 },
    { "TWELFTH", WORD_ORDINAL, 12 }, { "GMT", WORD_ZONE, 0 }, { "UT", WORD_ZONE, 0 }, { "UTC", WORD_ZONE, 0 },
    { "Z", WORD_ZONE, 0 },
};

#define WINTER(name, minutes) { name, WORD_ZONE, minutes }
#define SUMMER(name, minutes) { name, WORD_SUMMER_ZONE, minutes }
static const known_word zones[] = {
    WINTER("GMT", 0), WINTER("UT", 0), WINTER("UTC", 0), WINTER("WET", 0), SUMMER("WEST", 60), SUMMER("BST", 60),
    WINTER("ART", -180), WINTER("BRT", -180), SUMMER("BRST", -120), WINTER("NST", -210), SUMMER("NDT", -150),
    WINTER("AST", -240), SUMMER("ADT", -180), WINTER("CLT", -240), SUMMER("CLST", -180), WINTER("EST", -300),
    SUMMER("EDT", -240), WINTER("CST", -360), SUMMER("CDT", -300), WINTER("MST", -420), SUMMER("MDT", -360),
    WINTER("PST", -480), SUMMER("PDT", -420), WINTER("AKST", -540), SUMMER("AKDT", -480), WINTER("HST", -600),
    WINTER("HAST", -600), SUMMER("HADT", -540), WINTER("SST", -720), WINTER("WAT", 60), WINTER("CET", 60),
    SUMMER("CEST", 120), WINTER("MET", 60), WINTER("MEZ", 60), SUMMER("MEST", 120), SUMMER("MESZ", 120),
    WINTER("EET", 120), SUMMER("EEST", 180), WINTER("CAT", 120), WINTER("SAST", 120), WINTER("EAT", 180),
    WINTER("MSK", 180), SUMMER("MSD", 240), WINTER("IST", 330), WINTER("SGT", 480), WINTER("KST", 540),
    WINTER("JST", 540), WINTER("GST", 600), WINTER("NZST", 720), SUMMER("NZDT", 780),
};
// clang-format on

/* Compares `len` characters. With the NUL among them, that is the whole name. */
static bool find(const known_word *table, size_t count, const char *name, size_t len, date_word *out)
{
    for (size_t i = 0; i < count; i++) {
        if (strncmp(table[i].name, name, len) == 0) {
            *out = (date_word){ table[i].kind, table[i].value, table[i].unit };
            return true;
        }
    }
    return false;
}

static bool find_local_zone(const char *name, const zone *z, int64_t now, date_word *out)
{
    bool in_winter = false, in_summer = false;
    for (int64_t quarter = 0; quarter < 4; quarter++) {
        zone_period period = zone_period_at(z, now + quarter * 90 * SECONDS_PER_DAY);
        if (strcmp(period.abbreviation, name) == 0)
            *(period.is_dst ? &in_summer : &in_winter) = true;
    }
    if (in_winter || in_summer)
        *out = (date_word){ WORD_LOCAL_ZONE, in_winter && in_summer ? -1 : in_summer };
    return in_winter || in_summer;
}

static date_word military_zone(char letter)
{
    int64_t hours = letter >= 'N' ? 'M' - letter : letter - 'A' + (letter < 'J');
    return (date_word){ letter == 'J' ? WORD_UNKNOWN : WORD_ZONE, hours * 60 };
}

static date_word look_up(char *name, size_t len, const zone *z, int64_t now)
{
    date_word word = { WORD_UNKNOWN };
    bool is_short = len == 3 || (len == 4 && name[3] == '.');
    if (find(calendar_words, COUNT(calendar_words), name, is_short ? 3 : len + 1, &word) ||
        find(other_words, COUNT(other_words), name, len + 1, &word))
        return word;
    if (len == 1)
        return military_zone(name[0]);
    char bare[32] = "";
    for (size_t from = 0, to = 0; from < len; from++)
        if (name[from] != '.')
            bare[to++] = name[from];
    if (find_local_zone(bare, z, now, &word) || find(zones, COUNT(zones), bare, len + 1, &word))
        return word;
    if (name[len - 1] == 'S')
        name[len - 1] = 0;
    find(units, COUNT(units), name, len + 1, &word);
    return word;
}

static date_word take_name(const char **at, const zone *z, int64_t now)
{
    char name[20] = "";
    size_t len = 0;
    for (; isalpha((unsigned char)**at) || **at == '.'; ++*at)
        if (len + 1 < sizeof name)
            name[len++] = (char)toupper((unsigned char)**at);
    return look_up(name, len, z, now);
}

/* Digits beyond nanoseconds round down, toward the past. */
static void take_fraction(const char **at, date_word *word)
{
    bool has_more = false;
    for (int32_t place = NANOSECONDS_PER_SECOND / 10; isdigit((unsigned char)**at); ++*at, place /= 10) {
        word->nanoseconds += place * (**at - '0');
        has_more |= place == 0 && **at != '0';
    }
    if (word->is_negative && (word->nanoseconds || has_more)) {
        word->value--;
        word->nanoseconds = NANOSECONDS_PER_SECOND - word->nanoseconds - has_more;
    }
    word->kind = WORD_DECIMAL;
}

static date_word take_number(const char **at, char sign)
{
    date_word word = { sign ? WORD_SIGNED : WORD_NUMBER, .has_sign = sign != 0, .is_negative = sign == '-' };
    for (; isdigit((unsigned char)**at); ++*at, word.digits++) {
        if (word.value > CALENDAR_MOST_SECONDS)
            return (date_word){ WORD_UNKNOWN };
        word.value = word.value * 10 + (**at - '0');
    }
    word.value = word.is_negative ? -word.value : word.value;
    if ((**at == '.' || **at == ',') && isdigit((unsigned char)(*at)[1])) {
        ++*at;
        take_fraction(at, &word);
    }
    return word;
}

date_word date_word_take(const char **at, const zone *z, int64_t now)
{
    char sign = 0;
    for (size_t comment_depth = 0; **at; ++*at) {
        unsigned char c = (unsigned char)**at;
        if (c == '(' || comment_depth) {
            comment_depth = comment_depth + (c == '(') - (c == ')');
            sign = 0;
        } else if (c == '+' || c == '-') {
            sign = (char)c;
        } else if (isdigit(c)) {
            return take_number(at, sign);
        } else if (isalpha(c)) {
            return take_name(at, z, now);
        } else if (!isspace(c)) {
            ++*at;
            return (date_word){ c };
        }
    }
    return (date_word){ WORD_END };
}
