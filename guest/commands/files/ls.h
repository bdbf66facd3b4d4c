/* What ls.c finds, and ls_print.c shows. */
#pragma once

#include "commands/files/attributes.h"
#include "commands/files/names.h"
#include "commands/files/ordering.h"
#include "commands/files/times.h"

typedef enum { LS_LINES, LS_LONG, LS_COLUMNS, LS_ACROSS, LS_COMMAS } ls_layout;

/* In the order of --indicator-style's words. */
typedef enum { MARK_NONE, MARK_SLASH, MARK_TYPE, MARK_ALL } ls_marks;

typedef struct {
    ordered as;
    file_info info;  /* only the type, unless the listing needs more */
    bool is_unknown; /* it could not be looked at */
    char *target;    /* of a link, in a long listing */
    bool leads_somewhere;
    file_info target_info;
} ls_file;

typedef struct {
    cmd *c;
    ls_layout layout;
    ls_marks marks;
    quoting quoting;
    bool hides_controls, colors, has_colored;
    bool shows_inode, shows_blocks, shows_owner, shows_group, shows_author, shows_context, shows_numbers;
    char which_time; /* a, c, m or b */
    char line_end;
    size_t width, tab_size; /* a width of 0 has no bound */
    size_unit size_unit, block_unit;
    const char *old_format, *recent_format;
    int64_t now;
    clock_face face;
} ls_style;

static inline int64_t ls_time(const ls_style *s, const file_info *info)
{
    return s->which_time == 'a' ? info->accessed_ns : s->which_time == 'c' ? info->changed_ns : info->modified_ns;
}

/* Shows the first `count` files. The columns of a long listing also have room for the `others` after them. */
void ls_print(ls_style *s, const ls_file *files, size_t count, size_t others);

void ls_print_heading(ls_style *s, const char *path);
