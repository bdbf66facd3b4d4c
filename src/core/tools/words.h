/* Splits names and prose into the words that a search compares. */
#pragma once

#include "core/base/bytes.h"

enum { LONGEST_WORD = 32 };

/* In lower case. A longer word is cut. */
typedef struct {
    char text[LONGEST_WORD];
    size_t len;
} word;

static inline bytes word_bytes(const word *w)
{
    return (bytes){ w->text, w->len };
}

/* Takes the next run of letters, or of digits, from *rest. Each Chinese or Japanese character is a run. */
bool words_next_run(bytes *rest, bytes *run);

/* Takes the next word from a run, where a capital starts one: "getHTTPStatus" has three. */
bool words_next_in_run(bytes *run, bytes *part);

word word_of(bytes text);

/* Whether it is one like "the", which says nothing of a tool. */
bool word_is_filler(const word *w);

/* Cuts an English ending, so that "create", "creates", "created" and "creation" become the same. */
void word_stem(word *w);
