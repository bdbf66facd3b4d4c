#include "core/base/suggest.h"

enum { LONGEST = 128 };

/* Drops case and separators, so that listOrders and list_orders are the same. Returns the length. */
static size_t fold(bytes name, char *out)
{
    size_t len = 0;
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        if (c != '_' && c != '-' && c != '.')
            out[len++] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    }
    return len;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Edits from a to b, where swapping two neighbours is one. */
static size_t edit_distance(bytes a, bytes b)
{
    size_t rows[3][LONGEST + 1] = { 0 };
    for (size_t j = 0; j <= b.len; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.len; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.len; j++) {
            row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (a.ptr[i - 1] != b.ptr[j - 1]));
            if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.len % 3][b.len];
}

static bool contains(bytes whole, bytes part)
{
    for (size_t at = 0; at + part.len <= whole.len; at++)
        if (bytes_starts(bytes_from(whole, at), part))
            return true;
    return false;
}

void suggest_offer(suggestion *s, bytes candidate)
{
    if (s->wanted.len > LONGEST || candidate.len > LONGEST)
        return;
    char a[LONGEST], b[LONGEST];
    bytes wanted = { a, fold(s->wanted, a) }, offered = { b, fold(candidate, b) };
    size_t distance = edit_distance(wanted, offered);
    bool near = distance <= (wanted.len + 2) / 3 && distance < wanted.len;
    bool overlaps = least(wanted.len, offered.len) >= 3 && (contains(offered, wanted) || contains(wanted, offered));
    if ((near || overlaps) && (s->best.len == 0 || distance < s->distance)) {
        s->best = candidate;
        s->distance = distance;
    }
}
