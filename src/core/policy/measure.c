#include "core/policy/measure.h"

enum { KEY_BYTES = 120 };

void total_start(total *t)
{
    t->value = (decimal){ 0 };
    t->text = BYTES("0");
    t->unknown = false;
}

void total_add(total *t, const decimal *number)
{
    if (t->unknown || number->count == 0)
        return;
    t->text = decimal_add(&t->value, number, t->storage);
    t->unknown = !decimal_parse(t->text, &t->value);
}

void total_add_text(total *t, bytes text)
{
    decimal number;
    if (text.len == 0 || t->unknown)
        return;
    if (t->value.count == 0) {
        t->text = (bytes){ memcpy(t->storage, text.ptr, text.len), text.len };
        t->unknown = !decimal_parse(t->text, &t->value);
    } else if (decimal_parse(text, &number)) {
        total_add(t, &number);
    } else {
        t->unknown = true;
    }
}

void total_add_count(total *t, uint64_t count)
{
    char digits[20];
    size_t at = sizeof digits;
    for (; count; count /= 10)
        digits[--at] = (char)('0' + count % 10);
    total_add_text(t, (bytes){ digits + at, sizeof digits - at });
}

typedef struct {
    total *total;
    field_spot here;
    field_spot *first_unfit;
    bool all_fit;
} summing;

static bool add_value(const scalar *value, void *user)
{
    summing *s = user;
    if (value->kind == SCALAR_NUMBER && !value->number.negative) {
        total_add(s->total, &value->number);
    } else if (s->all_fit) {
        s->all_fit = false;
        *s->first_unfit = s->here;
    }
    return true;
}

bool measure_add(measure m, const json *args, total *to, field_spot *spot)
{
    if (!m.sum) {
        total_add_count(to, 1);
        return true;
    }
    summing s = { .total = to, .first_unfit = spot, .all_fit = true };
    field_every(m.sum, args, add_value, &s, &s.here);
    return s.all_fit;
}

/* A long key becomes its start and a hash (FNV-1a) of the whole. A script that finds a collision gains nothing. */
static void shorten(measure_key *key)
{
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0; i < key->text.len; i++)
        hash = (hash ^ (uint8_t)key->text.ptr[i]) * 0x100000001B3U;
    memmove(key->storage, key->text.ptr, KEY_BYTES);
    for (size_t i = 0; i < sizeof hash; i++)
        key->storage[KEY_BYTES + i] = (char)(hash >> 8 * i);
    key->text = (bytes){ key->storage, KEY_BYTES + sizeof hash };
}

bool measure_key_of(measure m, const json *args, measure_key *key, field_spot *spot)
{
    scalar value = field_value(m.per, args, spot);
    if (value.kind == SCALAR_ABSENT || value.kind == SCALAR_OTHER)
        return false;
    key->text = value.text;
    if (value.kind == SCALAR_NUMBER) {
        key->text = decimal_add(&value.number, &(decimal){ 0 }, key->storage);
        if (key->text.len == 0)
            return false;
    }
    if (key->text.len > KEY_BYTES)
        shorten(key);
    return true;
}
