#include "commands/files/attributes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int64_t owner_parse(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    if (digits && digits <= 10 && !text[digits])
        return strtoll(text, NULL, 10);
    return strcmp(text, OWNER_NAME) == 0 ? OWNER_ID : strcmp(text, "root") == 0 ? 0 : -1;
}

enum { ALL_BITS = 07777, SET_ID_BITS = 06000 };

static bool take_octal(const char **text, uint32_t *out)
{
    for (*out = 0; **text >= '0' && **text <= '7' && *out <= ALL_BITS; ++*text)
        *out = *out * 8 + (uint32_t)(**text - '0');
    return *out <= ALL_BITS;
}

static uint32_t take_who(const char **text)
{
    uint32_t who = 0;
    for (; **text && strchr("ugoa", **text); ++*text)
        who |= **text == 'u' ? 04700 : **text == 'g' ? 02070 : **text == 'o' ? 01007 : ALL_BITS;
    return who;
}

/* The bits that "rwx", or a copy such as "u", stand for in every class. */
static uint32_t take_permissions(const char **text, bool for_folder, uint32_t mode)
{
    static const char letters[] = "rwxXst";
    if (**text && strchr("ugo", **text)) {
        char from = *(*text)++;
        return (mode >> (from == 'u' ? 6 : from == 'g' ? 3 : 0) & 7) * 0111;
    }
    const uint32_t values[] = { 0444, 0222, 0111, for_folder || (mode & 0111) ? 0111 : 0, SET_ID_BITS, 01000 };
    uint32_t bits = 0;
    for (; **text && strchr(letters, **text); ++*text)
        bits |= values[strchr(letters, **text) - letters];
    return bits;
}

static bool apply_clause(const char **text, bool for_folder, uint32_t umask, uint32_t *mode)
{
    uint32_t who = take_who(text);
    if (!**text || !strchr("+-=", **text))
        return false;
    while (**text && strchr("+-=", **text)) {
        char action = *(*text)++;
        uint32_t bits;
        uint32_t cleared = who ? who : ALL_BITS;
        if (!who && **text >= '0' && **text <= '7') {
            if (!take_octal(text, &bits) || (**text && **text != ','))
                return false;
        } else {
            bits = take_permissions(text, for_folder, *mode) & (who ? who : ~umask);
            cleared &= for_folder ? ~(uint32_t)SET_ID_BITS : ALL_BITS;
        }
        *mode = action == '+' ? *mode | bits : action == '-' ? *mode & ~bits : (*mode & ~cleared) | bits;
    }
    return true;
}

bool mode_apply(const char *change, bool for_folder, uint32_t umask, uint32_t *mode)
{
    const char *at = change;
    uint32_t result = *mode;
    if (*at >= '0' && *at <= '7') {
        if (!take_octal(&at, &result))
            return false;
        /* It takes five digits to clear a folder's set-id bits. */
        result |= for_folder && at - change < 5 ? *mode & SET_ID_BITS : 0;
    } else {
        for (;; at++) {
            if (!apply_clause(&at, for_folder, umask, &result))
                return false;
            if (*at != ',')
                break;
        }
    }
    if (!*at)
        *mode = result;
    return !*at;
}

short_text mode_text(file_type type, uint32_t mode)
{
    short_text out = { "-rwxrwxrwx" };
    out.text[0] = "-dlcp"[type];
    for (int bit = 0; bit < 9; bit++) {
        if (!(mode & 0400U >> bit))
            out.text[1 + bit] = '-';
    }
    for (int who = 0; who < 3; who++) {
        char *runs = &out.text[3 + 3 * who];
        if (mode & 04000U >> who)
            *runs = (*runs == 'x' ? "sst" : "SST")[who];
    }
    return out;
}

const char *file_kind_words(const file_info *info)
{
    static const char *const kinds[] = { "regular file", "directory", "symbolic link", "character special file",
                                         "fifo" };
    return info->type == FILE_REGULAR && !info->size ? "regular empty file" : kinds[info->type];
}

uint64_t file_blocks(const file_info *info)
{
    enum { LONGEST_INLINE_TARGET = 59 };
    if (info->type == FILE_SYMLINK && info->size <= LONGEST_INLINE_TARGET)
        return 0;
    return ((uint64_t)info->size + 4095) / 4096 * 8;
}

size_unit size_unit_parse(cmd *c, const char *text)
{
    if (strcmp(text, "human-readable") == 0)
        return UNIT_HUMAN;
    if (strcmp(text, "si") == 0)
        return UNIT_SI;
    bool has_number = *text >= '0' && *text <= '9';
    str count = { 0 };
    str_printf(&count, "%s%s", has_number ? "" : "1", text);
    size_unit unit = { 0 };
    if (!*text || !parse_count(str_text(&count), &unit.bytes) || !unit.bytes)
        cmd_fail(c, "invalid --block-size argument '%s'", text);
    if (!has_number) {
        char *suffix = count.ptr + 1;
        *suffix = (char)(unit.bytes == 1000 ? 'k' : *suffix & ~0x20);
        unit.suffix = suffix;
    }
    return unit;
}

static uint64_t divide_up(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}

short_text size_text(uint64_t bytes, size_unit unit)
{
    short_text out;
    if (!unit.is_human || bytes < unit.bytes) {
        uint64_t count = unit.is_human ? bytes : divide_up(bytes, unit.bytes);
        snprintf(out.text, sizeof out.text, "%" PRIu64 "%s", count, unit.suffix ? unit.suffix : "");
        return out;
    }
    const char *letter = unit.bytes == 1000 ? "kMGTPE" : "KMGTPE";
    uint64_t scale = unit.bytes;
    for (; divide_up(bytes, scale) >= unit.bytes; letter++)
        scale *= unit.bytes;
    uint64_t tenths = bytes / scale * 10 + divide_up(bytes % scale * 10, scale);
    if (tenths < 100)
        snprintf(out.text, sizeof out.text, "%u.%u%c", (unsigned)tenths / 10, (unsigned)tenths % 10, *letter);
    else
        snprintf(out.text, sizeof out.text, "%u%c", (unsigned)divide_up(bytes, scale), *letter);
    return out;
}
