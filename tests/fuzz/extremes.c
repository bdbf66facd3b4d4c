/* Two mutations that changing bytes seldom arrives at: a number at the edge of some type, and deep nesting. */
#include "fuzz.h"

#include "../unit/check.h"

#include <ctype.h>

enum { ONE_IN = 6 };

__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t len, size_t room);

void replace_part(buf *text, size_t at, size_t len, bytes with)
{
    buf changed = { 0 };
    buf_add(&changed, (bytes){ text->ptr, at });
    buf_add(&changed, with);
    buf_add(&changed, bytes_from(buf_bytes(text), at + len));
    buf_free(text);
    *text = changed;
}

static void replace_a_number(uint64_t *random, buf *text)
{
    static const char *const edges[] = {
        "0",
        "-1",
        "256",
        "65536",
        "1114112",
        "2147483647",
        "2147483648",
        "-2147483648",
        "4294967295",
        "4294967296",
        "67767976233532799",
        "4611686018427387904",
        "9223372036854775807",
        "9223372036854775808",
        "-9223372036854775808",
        "18446744073709551615",
        "99999999999999999999",
        "1e19",
        "1e308",
        "1e999",
        "1e-320",
    };
    size_t start = 0, len = 0, seen = 0;
    for (size_t at = 0, end; at < text->len; at = end + 1) {
        for (end = at; isdigit((uint8_t)text->ptr[end]);)
            end++;
        /* Earlier numbers are more often in the program than in its data. */
        if (end > at && ++seen && check_random(random, seen + seen / 2) == 0)
            start = at, len = end - at;
    }
    replace_part(text, start, len, bytes_of(edges[check_random(random, COUNT(edges))]));
}

static void repeat_a_part(uint64_t *random, buf *text)
{
    size_t at = check_random(random, text->len + 1), len = 1 + check_random(random, 8);
    buf copies = { 0 };
    for (size_t left = (size_t)2 << check_random(random, 10); left && at + len <= text->len && copies.len < 3000;
         left--)
        buf_add(&copies, (bytes){ text->ptr + at, len });
    replace_part(text, at, 0, buf_bytes(&copies));
    buf_free(&copies);
}

bool sometimes_make_extreme(uint64_t *random, buf *text)
{
    if (check_random(random, ONE_IN))
        return false;
    (check_random(random, 6) ? replace_a_number : repeat_a_part)(random, text);
    return true;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t len, size_t room, unsigned seed)
{
    buf text = { 0 };
    buf_add(&text, (bytes){ (const char *)data, len });
    if (sometimes_make_extreme(&(uint64_t){ seed }, &text) && text.len <= room)
        memcpy(data, buf_bytes(&text).ptr, len = text.len);
    else
        len = LLVMFuzzerMutate(data, len, room);
    buf_free(&text);
    return len;
}
