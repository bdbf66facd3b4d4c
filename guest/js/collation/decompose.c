/* Text in NFD, which is the form that the tables are in. */
#include "commands/lib/utf8.h"
#include "js/collation/collation.h"
#include "kernel/alloc.h"

#include <libunicode.h>

enum { FIRST_COMPOSED = 0xC0, MOST_PIECES = 4, REMEMBERED = 512 };

/* The engine's normalizer is slow, and a sort meets the same letters again and again. */
typedef struct {
    uint32_t character, count, pieces[MOST_PIECES];
} decomposition;

static decomposition remembered[REMEMBERED];

static void *resize_for_normalizing(void *unused, void *block, size_t size)
{
    if (size)
        return task_resize(block, size);
    task_free(block);
    return NULL;
}

static uint32_t *decomposed(const uint32_t *characters, size_t *count)
{
    uint32_t *out = NULL;
    int len = unicode_normalize(&out, characters, (int)*count, UNICODE_NFD, NULL, resize_for_normalizing);
    *count = (size_t)len;
    return must_have(len < 0 ? NULL : out);
}

bool collation_marks_commute(uint32_t between, uint32_t mark)
{
    size_t count = 2;
    uint32_t *sorted = decomposed((uint32_t[]){ mark, between }, &count);
    bool swapped = sorted[0] == between && between != mark;
    task_free(sorted);
    return swapped;
}

/* The commonest scripts, less their combining marks, which normalizing may put in another order. */
static bool stands_alone(uint32_t c)
{
    static const uint32_t ranges[][2] = { { 0, 0x2FF },        { 0x370, 0x482 },   { 0x1E00, 0x20CF },
                                          { 0x3041, 0x3096 },  { 0x30A0, 0xA4CF }, { 0xAC00, 0xD7A3 },
                                          { 0x1F000, 0x1FAFF } };
    for (size_t i = 0; i < COUNT(ranges); i++)
        if (c >= ranges[i][0] && c <= ranges[i][1])
            return true;
    return false;
}

static const decomposition *decomposition_of(uint32_t c)
{
    decomposition *d = &remembered[c % REMEMBERED];
    if (d->character != c) {
        size_t count = 1;
        uint32_t *pieces = decomposed(&c, &count);
        *d = (decomposition){ c, (uint32_t)count };
        memcpy(d->pieces, pieces, count * sizeof *pieces);
        task_free(pieces);
    }
    return d;
}

/* No character has more than two pieces for each of its bytes. */
uint32_t *collation_decompose(span text, size_t *count)
{
    uint32_t *characters = task_resize_array(NULL, text.len, 2 * sizeof *characters), c;
    bool is_final = true;
    *count = 0;
    for (size_t at = 0; at < text.len;) {
        at += utf8_decode(text.ptr + at, text.len - at, &c);
        if (c < FIRST_COMPOSED || !stands_alone(c)) {
            is_final &= c < FIRST_COMPOSED;
            characters[(*count)++] = c >= CHAR_RAW ? 0xFFFD : c;
            continue;
        }
        const decomposition *d = decomposition_of(c);
        memcpy(characters + *count, d->pieces, d->count * sizeof c);
        *count += d->count;
    }
    if (is_final)
        return characters;
    uint32_t *ordered = decomposed(characters, count);
    task_free(characters);
    return ordered;
}
