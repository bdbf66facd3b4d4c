/* find's -printf and -ls. */
#include "commands/files/attributes.h"
#include "commands/files/directives.h"
#include "commands/files/find.h"
#include "commands/files/names.h"

void find_check_format(finder *f, const char *format)
{
    for (const char *at = format; *at;) {
        char next = *at++;
        if (next == '\\' && *at && !strchr("abcfnrtv\\01234567", *at))
            cmd_warn(f->c, "warning: unrecognized escape `\\%c'", *at);
        if (next == '%') {
            directive_take(&at);
            if (!*at)
                cmd_fail(f->c, "error: %% at end of format string");
            if (strchr("BSZ", *at))
                cmd_unsupported(f->c, "the format directive %%%c is not supported", *at);
            if (!strchr("%aAbcCdDfFgGhHiklmMnpPstTuUyY", *at))
                cmd_warn(f->c, "warning: unrecognized format directive `%%%c'", *at);
        }
        at += (next == '\\' || next == '%') && *at;
    }
}

/* Seconds come with ten decimals. */
static void add_time(finder *f, str *out, int64_t time, char letter)
{
    const char plain[] = { '%', letter, 0 };
    const char *format = letter == '@'          ? "%s.%N0"
                         : letter == '+'        ? "%Y-%m-%d+%H:%M:%S.%N0"
                         : letter == 'S'        ? "%S.%N0"
                         : !letter              ? "%a %b %e %H:%M:%S.%N0 %Y"
                         : strchr("TX", letter) ? "%T.%N0"
                                                : plain;
    time_add(&f->face, out, format, time);
}

static void add_name_part(finder *f, const walk *w, str *out, char letter)
{
    span name = path_base(w->path);
    const char *base = name.ptr;
    char *target;
    /* GNU keeps the last slashes of a path that is one character without them, and so cuts at the very last. */
    if (letter == 'h' && base == w->path && name.len == 1 && base[1])
        str_add(out, base, strlen(base) - 1);
    else if (letter == 'h' && base == w->path)
        str_add_text(out, *base == '/' ? "" : ".");
    else if (letter == 'h')
        str_add(out, w->path, (size_t)(base - w->path) - 1);
    else if (letter == 'f')
        str_add(out, base, name.len + (*base != '/' && base[name.len] == '/'));
    else if (letter != 'l')
        str_add_text(out, letter == 'p' ? w->path : letter == 'P' ? w->below : f->start);
    else if (w->info.type == FILE_SYMLINK && sys_readlink(w->path, &target) == 0) {
        str_add_text(out, target);
        task_free(target);
    }
}

static char followed_type(const walk *w)
{
    file_info info;
    int error = sys_stat(w->path, &info);
    return (char)(!error ? find_type_letter(info.type) : error == -ELOOP ? 'L' : error == -EACCES ? '?' : 'N');
}

/* *at is just after the letter. */
static void add_field(finder *f, const walk *w, str *out, char letter, const char **at)
{
    static const char number_letters[] = "bDGiknsU";
    const file_info *info = &w->info;
    const uint64_t numbers[] = { file_blocks(info), info->device,         OWNER_ID, info->inode, file_blocks(info) / 2,
                                 info->links,       (uint64_t)info->size, OWNER_ID };
    short_text mode = mode_text(info->type, info->mode);
    if (strchr("fhHlpP", letter))
        add_name_part(f, w, out, letter);
    else if (strchr(number_letters, letter))
        str_printf(out, "%llu", (unsigned long long)numbers[strchr(number_letters, letter) - number_letters]);
    else if (strchr("act", letter))
        add_time(f, out, find_time(info, letter), 0);
    else if (strchr("ACT", letter) && **at)
        add_time(f, out, find_time(info, (char)(letter | 0x20)), *(*at)++);
    else if (letter == 'y' || letter == 'Y')
        str_add_char(out, (char)(letter == 'y' ? find_type_letter(info->type) : followed_type(w)));
    else if (strchr("MFug", letter))
        str_add_text(out, letter == 'M' ? mode.text : letter == 'F' ? "tmpfs" : OWNER_NAME);
    else
        str_printf(out, letter == '%' ? "%c" : "%%%c", letter);
}

void find_printf(finder *f, const walk *w, const char *format, writer *out)
{
    str text = { 0 };
    str field = { 0 };
    for (const char *at = format; *at && strncmp(at, "\\c", 2) != 0;) {
        char next = *at++;
        if (next != '%') {
            if (next != '\\' || !escape_take(&text, &at))
                str_add_char(&text, next);
            continue;
        }
        directive d = directive_take(&at);
        char letter = *at;
        at += letter != 0;
        field.len = 0;
        if (letter == 'm' || letter == 'd') {
            directive_add_number(&text, d, letter == 'm' ? w->info.mode : w->depth, letter == 'm' ? 8 : 10);
        } else if (letter) {
            add_field(f, w, &field, letter, &at);
            directive_add_text(&text, d, str_span(&field));
        }
    }
    put_span(out, str_span(&text));
    str_free(&text);
    str_free(&field);
}

void find_list(finder *f, const walk *w, writer *out)
{
    const int64_t hour = 3600 * NS_PER_SECOND;
    bool is_recent = w->info.modified_ns > f->now - hour * 24 * 180 && w->info.modified_ns < f->now + hour;
    find_printf(f, w, "%9i %6k %M %3n %-8u %-8g %8s ", out);
    str text = { 0 };
    time_add(&f->face, &text, is_recent ? "%b %e %H:%M " : "%b %e  %Y ", w->info.modified_ns);
    name_add_quoted(&text, w->path, QUOTE_ESCAPE);
    put_span(out, str_span(&text));
    find_printf(f, w, w->info.type == FILE_SYMLINK ? " -> %l\n" : "\n", out);
    str_free(&text);
}
