/* Reads lines from standard input. At a terminal it draws on stderr, with editing keys and a history. */
#pragma once

#include "core/base/buf.h"

enum { EDITOR_HISTORY = 500 };

typedef struct {
    bool is_terminal;
    bool can_draw;
    buf line;
    size_t cursor, first_shown; /* in bytes */
    char *history[EDITOR_HISTORY];
    size_t history_count, recalled; /* `recalled` counts back from the line being typed, which is 0 */
    buf draft;                      /* that line, while an older one is shown */
} editor;

typedef enum { EDITOR_LINE, EDITOR_CANCELLED, EDITOR_END } editor_outcome;

void editor_open(editor *e);
void editor_close(editor *e);

/* *line has no line end, and lasts until the next call. */
editor_outcome editor_read(editor *e, const char *prompt, const char **line);
