#include "core/tools/words.h"

#include "core/base/utf8.h"

typedef enum { GAP, LETTER, DIGIT, IDEOGRAPH } char_kind;

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

/* Of the first character. U+0080 to U+00BF, U+2000 to U+303F and all from U+F000 on count as punctuation. */
static char_kind kind_of(bytes text, size_t *len)
{
    char c = text.ptr[0];
    uint8_t lead = (uint8_t)c;
    *len = 1;
    if (lead < 0x80)
        return is_lower(c) || is_upper(c) ? LETTER : c >= '0' && c <= '9' ? DIGIT : GAP;
    size_t whole = utf8_char_len(text);
    if (!whole)
        return GAP;
    *len = whole;
    if (lead == 0xC2 || lead == 0xE2 || lead >= 0xEF || (lead == 0xE3 && (uint8_t)text.ptr[1] == 0x80))
        return GAP;
    return lead >= 0xE3 ? IDEOGRAPH : LETTER;
}

bool words_next_run(bytes *rest, bytes *run)
{
    size_t len = 0, more;
    char_kind kind = GAP;
    while (rest->len && (kind = kind_of(*rest, &len)) == GAP)
        *rest = bytes_from(*rest, len);
    if (kind == GAP)
        return false;
    while (kind != IDEOGRAPH && len < rest->len && kind_of(bytes_from(*rest, len), &more) == kind)
        len += more;
    *run = (bytes){ rest->ptr, len };
    *rest = bytes_from(*rest, len);
    return true;
}

/* The "s" of "listURLs" belongs to the capitals before it. */
static bool starts_word(bytes run, size_t at)
{
    if (!is_upper(run.ptr[at]))
        return false;
    bytes after = bytes_from(run, at + 1);
    bool is_plural = after.len && after.ptr[0] == 's' && (after.len == 1 || is_upper(after.ptr[1]));
    return is_lower(run.ptr[at - 1]) || (after.len && is_lower(after.ptr[0]) && !is_plural);
}

bool words_next_in_run(bytes *run, bytes *part)
{
    if (!run->len)
        return false;
    size_t len = 1;
    while (len < run->len && !starts_word(*run, len))
        len++;
    *part = (bytes){ run->ptr, len };
    *run = bytes_from(*run, len);
    return true;
}

/* The two bytes of a Latin-1, Greek or Cyrillic capital become those of its small letter. */
static void lower_pair(char *pair)
{
    unsigned point = ((uint8_t)pair[0] & 0x1FU) << 6 | ((uint8_t)pair[1] & 0x3FU);
    if ((point >= 0xC0 && point <= 0xDE) || (point >= 0x391 && point <= 0x3A9) || (point >= 0x410 && point <= 0x42F))
        point += 0x20;
    pair[0] = (char)(0xC0 | point >> 6);
    pair[1] = (char)(0x80 | (point & 0x3F));
}

word word_of(bytes text)
{
    word w = { .len = text.len < LONGEST_WORD ? text.len : LONGEST_WORD };
    for (size_t i = 0; i < w.len; i++) {
        w.text[i] = (char)(is_upper(text.ptr[i]) ? text.ptr[i] - 'A' + 'a' : text.ptr[i]);
        if (i && ((uint8_t)w.text[i - 1] & 0xE0) == 0xC0)
            lower_pair(&w.text[i - 1]);
    }
    return w;
}

bool word_is_filler(const word *w)
{
    static const char fillers[][5] = { "a",    "an",  "and",  "are",  "as",   "at",  "be",   "by",   "can",
                                       "do",   "for", "from", "how",  "i",    "in",  "into", "is",   "it",
                                       "its",  "my",  "of",   "on",   "or",   "our", "s",    "that", "the",
                                       "this", "to",  "we",   "what", "with", "you", "your" };
    for (size_t i = 0; w->len < sizeof *fillers && i < COUNT(fillers); i++)
        if (fillers[i][0] == w->text[0] && bytes_is(word_bytes(w), fillers[i]))
            return true;
    return false;
}

static bool cut(word *w, bytes ending, size_t least_left)
{
    if (w->len < ending.len + least_left || memcmp(w->text + w->len - ending.len, ending.ptr, ending.len) != 0)
        return false;
    w->len -= ending.len;
    return true;
}

/* A stem need not be a word: "status" and "statuses" meet at "statu". */
void word_stem(word *w)
{
    if (!w->len || !is_lower(w->text[w->len - 1]))
        return;
    cut(w, BYTES("s"), 2);
    if (!cut(w, BYTES("ing"), 3) && !cut(w, BYTES("ed"), 3) && !cut(w, BYTES("ion"), 4))
        cut(w, BYTES("ment"), 5);
    cut(w, BYTES("e"), 3);
    if (w->len > 3 && w->text[w->len - 1] == w->text[w->len - 2])
        w->len--;
    cut(w, BYTES("s"), 3);
    if (w->text[w->len - 1] == 'y')
        w->text[w->len - 1] = 'i';
}
