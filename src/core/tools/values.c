#include "core/tools/values.h"

#include "core/base/decimal.h"
#include "core/base/mem.h"

#include <stdlib.h>

static bool is_tag_key(bytes key)
{
    return bytes_starts(key, BYTES(JSON_TAG_PREFIX));
}

unsigned value_kind(const json *value)
{
    decimal number;
    switch (value->type) {
    case JSON_NULL:
        return KIND_NULL;
    case JSON_NUMBER:
        return decimal_parse(value->text, &number) && decimal_is_integer(&number) ? KIND_INTEGER : KIND_FRACTION;
    case JSON_STRING:
        return KIND_STRING;
    case JSON_ARRAY:
        return KIND_ARRAY;
    case JSON_OBJECT:
        if (value->count != 1 || !is_tag_key(value->first->key))
            return KIND_OBJECT;
        if (json_tagged(value, JSON_TAG_DECIMAL))
            return KIND_DECIMAL;
        return json_tagged(value, JSON_TAG_DATE) ? KIND_DATE : KIND_BYTES;
    default:
        return KIND_BOOLEAN;
    }
}

bool value_has_tag_key(const json *object)
{
    JSON_EACH (member, object)
        if (is_tag_key(member->key))
            return true;
    return false;
}

static size_t padding(bytes base64)
{
    size_t count = 0;
    while (count < 2 && count < base64.len && base64.ptr[base64.len - 1 - count] == '=')
        count++;
    return count;
}

size_t base64_decoded_len(bytes base64)
{
    return (base64.len - padding(base64)) * 3 / 4;
}

static bool is_base64(bytes text)
{
    unsigned wrong = text.len % 4;
    for (size_t i = 0, end = text.len - padding(text); i < end; i++) {
        uint8_t c = (uint8_t)text.ptr[i];
        wrong |= ((uint8_t)((c | 32) - 'a') > 25) & ((uint8_t)(c - '/') > 10) & (c != '+');
    }
    return !wrong;
}

/* The number in these digits, or -1. */
static int digits_at(const char *text, size_t count)
{
    int number = 0;
    for (size_t i = 0; i < count; i++) {
        if (text[i] < '0' || text[i] > '9')
            return -1;
        number = number * 10 + text[i] - '0';
    }
    return number;
}

static bool is_iso_date(bytes text)
{
    static const char shape[] = "-00-00T00:00:00.000Z";
    static const int month_days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
    bool long_year = text.len && (text.ptr[0] == '+' || text.ptr[0] == '-');
    size_t year_len = long_year ? 7 : 4;
    if (text.len != year_len + sizeof shape - 1)
        return false;
    const char *rest = text.ptr + year_len;
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '0' ? digits_at(rest + i, 1) < 0 : rest[i] != shape[i])
            return false;
    int year = digits_at(text.ptr + long_year, year_len - long_year);
    int month = digits_at(rest + 1, 2), day = digits_at(rest + 4, 2);
    bool leap_month = month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return year >= 0 && month >= 1 && month <= 12 && day >= 1 && day <= month_days[month - 1] + leap_month &&
           digits_at(rest + 7, 2) < 24 && digits_at(rest + 10, 2) < 60 && digits_at(rest + 13, 2) < 60;
}

bool value_is_sound_tag(const json *value)
{
    const json *base64 = json_tagged(value, JSON_TAG_BYTES), *date = json_tagged(value, JSON_TAG_DATE);
    const json *digits = json_tagged(value, JSON_TAG_DECIMAL);
    decimal number;
    if (digits)
        return decimal_parse(digits->text, &number) && decimal_is_addable(&number);
    return base64 ? is_base64(base64->text) : date && is_iso_date(date->text);
}

static const json *untagged(const json *value)
{
    return value->type == JSON_OBJECT && (value_kind(value) & KIND_TEXT_TAGS) ? value->first : value;
}

bool values_equal(const json *a, const json *b, int64_t *work)
{
    a = untagged(a);
    b = untagged(b);
    if (a->type != b->type || a->count != b->count)
        return false;
    if (a->type == JSON_NUMBER) {
        decimal x, y;
        *work -= (int64_t)((a->text.len + b->text.len) / 64);
        return decimal_parse(a->text, &x) && decimal_parse(b->text, &y) && decimal_compare(&x, &y) == 0;
    }
    for (const json *x = a->first, *y = b->first; x && y; x = x->next, y = y->next) {
        bool in_order = bytes_equal(x->key, y->key);
        *work -= in_order ? 1 : 1 + b->count / 8;
        const json *other = in_order ? y : json_member(b, x->key);
        if (*work < 0 || !other || !values_equal(x, other, work))
            return false;
    }
    return bytes_equal(a->text, b->text);
}

static uint64_t mix(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

static uint64_t mix_text(uint64_t hash, bytes text)
{
    for (size_t i = 0; i < text.len; i++)
        hash = mix(hash, (uint8_t)text.ptr[i]);
    return hash;
}

/* The same for equal values. A script can make it collide, and then only runs out of work. */
static uint64_t hash_of(const json *value, int64_t *work)
{
    value = untagged(value);
    *work -= 1 + (int64_t)(value->text.len / 64);
    uint64_t hash = mix(1, (uint64_t)value->type << 32);
    decimal number;
    if (value->type == JSON_NUMBER && decimal_parse(value->text, &number)) {
        for (size_t i = 0; i < number.count; i++)
            hash = mix(hash, (uint8_t)number.digits[i + (i >= number.point)]);
        return number.count ? mix(hash, (uint64_t)number.top * 2 + number.negative) : hash;
    }
    JSON_EACH (item, value)
        hash = value->type == JSON_ARRAY ? mix(hash, hash_of(item, work))
                                         : hash + mix(mix_text(hash_of(item, work), item->key), 1);
    return mix_text(hash, value->text);
}

typedef struct {
    uint64_t hash;
    const json *item;
    uint32_t index;
} hashed;

static int compare_hashed(const void *first, const void *second)
{
    const hashed *a = first, *b = second;
    return a->hash != b->hash ? (a->hash > b->hash ? 1 : -1) : (a->index > b->index) - (a->index < b->index);
}

bool values_find_repeat(const json *array, int64_t *work, const json **repeated)
{
    hashed *items = mem_alloc(array->count * sizeof *items);
    if (!items)
        return false;
    uint32_t count = 0;
    JSON_EACH (item, array) {
        items[count] = (hashed){ hash_of(item, work), item, count };
        count++;
    }
    qsort(items, count, sizeof *items, compare_hashed);
    *repeated = NULL;
    for (uint32_t i = 0; i < count && !*repeated; i++)
        for (uint32_t j = i + 1; j < count && items[j].hash == items[i].hash && !*repeated && --*work >= 0; j++)
            if (values_equal(items[i].item, items[j].item, work))
                *repeated = items[j].item;
    mem_free(items);
    return true;
}
