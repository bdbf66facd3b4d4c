/* What the text commands share. */
#pragma once

#include "commands/lib/command.h"

#define ZERO_OPTION { 'z', "zero-terminated", OPT_FLAG, "lines end in NUL, not in a newline" }

static inline bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(int c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_space(int c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* What separates fields by default. A newline can be inside a line only with -z. */
static inline bool is_gap(int c)
{
    return c == ' ' || c == '\t' || c == '\n';
}

static inline bool is_printable(int c)
{
    return c >= ' ' && c <= '~';
}

static inline char ascii_upper(char c)
{
    return (char)(c >= 'a' && c <= 'z' ? c - 32 : c);
}

static inline size_t smaller(size_t a, uint64_t b)
{
    return a < b ? a : (size_t)b;
}

static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline bool same_text(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline span span_between(const char *start, const char *end)
{
    return (span){ start, (size_t)(end - start) };
}

static inline span span_from(span s, size_t skipped)
{
    return (span){ s.ptr + skipped, s.len - skipped };
}

/* How many of the first `len` bytes are the same. */
size_t shared_start(const char *a, const char *b, size_t len);
uint32_t span_hash(span s);

/* In byte order, with ASCII's case ignored if `fold`. Returns -1, 0 or 1. */
int span_order(span a, span b, bool fold);
bool span_starts(span s, const char *prefix);
size_t count_byte(span s, char c);

/* Takes the next line off `rest`, and gives it without its delimiter. */
bool take_line(span *rest, char delimiter, span *line);

/* The lines of `text`, each with its delimiter if it has one. */
span *split_lines(span text, char delimiter, size_t *count);

/* Reads the digits at *text, if there are any. A number that is too large becomes UINT64_MAX. */
bool take_number(const char **text, uint64_t *out);

/* The value of a hexadecimal digit, or 16. */
unsigned hex_value(char c);

/* Plain decimal, from `least` up. Otherwise fails with "invalid WHAT: ‘text’". */
int64_t need_integer(cmd *c, const char *text, const char *what, int64_t least);

/* An option's value through need_integer(), or `otherwise`. */
int64_t opt_integer(cmd *c, int index, const char *what, int64_t least, int64_t otherwise);

/* As parse_count(), also in octal and hexadecimal. Fails like need_integer(). */
uint64_t need_offset(cmd *c, const char *text, const char *what);
uint64_t opt_offset(cmd *c, int index, const char *what, uint64_t otherwise);

/* The line delimiter, given the index of ZERO_OPTION. */
char opt_delimiter(const cmd *c, int index);

/* An operand, or "-" if there are not that many. */
const char *operand_or_stdin(const cmd *c, int position);

/* Replaces the operands by the NUL-terminated names in the file that this option names, if it was given. */
void operands_from_file(cmd *c, int index);

/* Reads a whole input, into a block of the task's heap. On failure calls cmd_error(). */
bool load_input(cmd *c, const char *path, span *out);

/* As cmd_open(), but a failure ends the command. */
reader need_input(cmd *c, const char *path);

/* Creates or empties a file. A failure ends the command. */
writer need_output(cmd *c, const char *path);

/* Reports a write error, if there was one, and closes. */
void close_output(cmd *c, const char *path, writer *w);

/* Copies up to `count` bytes, or drops them if `out` is NULL. Returns how many there were. It reads no further. */
uint64_t pass_bytes(reader *in, writer *out, uint64_t count);

/* As pass_bytes() with no output, but it seeks where it can. */
uint64_t skip_bytes(reader *in, uint64_t count);

/* As pass_bytes(), for whole lines. */
uint64_t pass_lines(reader *in, writer *out, uint64_t count, char delimiter);

void put_line(writer *w, span line, char delimiter);

/* Writes a byte in the ^ and M- notation. */
void put_visible(writer *w, unsigned char byte);

/* Adds a word, in quotes if a shell would need them. */
void add_shell_word(str *out, const char *word);

/* A seed made from the start of a file. */
uint64_t seed_from_file(cmd *c, const char *path);

/* Makes a note if the environment names a locale other than C for the category. `effect` is what we do instead. */
void note_missing_locale(const cmd *c, const char *category, const char *effect);

/* Whether the environment asks for the C locale, in which a character is a byte. */
bool locale_is_bytes(void);
