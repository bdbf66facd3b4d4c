#include "cli/text_file.h"

#include "cli/cli.h"
#include "core/base/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static bool read_all(int fd, const char *name, uint64_t most, buf *out)
{
    char chunk[16384];
    for (ssize_t got; (got = read(fd, chunk, sizeof chunk)) != 0;) {
        if (got < 0 && errno != EINTR)
            return complain("cannot read %s: %s", name, strerror(errno));
        buf_add(out, (bytes){ chunk, got < 0 ? 0 : (size_t)got });
        if (out->failed)
            return complain("out of memory");
        /* A line end in UTF-16 shrinks from four bytes to one. */
        if (out->len / 4 > most + 1)
            return complain("%s is over the limit of %" PRIu64 " bytes", name, most);
    }
    return true;
}

static void add_code_point(buf *out, uint32_t point)
{
    static const uint8_t leads[] = { 0, 0xC0, 0xE0, 0xF0 };
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    buf_add_char(out, (char)(leads[more] | point >> 6 * more));
    while (more--)
        buf_add_char(out, (char)(0x80 | (point >> 6 * more & 0x3F)));
}

static uint32_t unit_at(bytes text, size_t at, bool big_endian)
{
    return at + 2 > text.len ? 0
                             : (uint32_t)(uint8_t)text.ptr[at + !big_endian] << 8 | (uint8_t)text.ptr[at + big_endian];
}

static bool convert_utf16(const char *name, buf *text, bool big_endian)
{
    bytes from = buf_bytes(text);
    buf to = { 0 };
    size_t at = 0;
    for (uint32_t point; (point = unit_at(from, at, big_endian)) != 0; at += point < 0x10000 ? 2 : 4) {
        uint32_t next = unit_at(from, at + 2, big_endian);
        if (point >> 10 == 0xD800 >> 10 && next >> 10 == 0xDC00 >> 10)
            point = 0x10000 + ((point & 0x3FF) << 10 | (next & 0x3FF));
        else if (point >> 11 == 0xD800 >> 11)
            break;
        add_code_point(&to, point);
    }
    buf_free(text);
    *text = to;
    if (to.failed)
        return complain("out of memory");
    return at == from.len || complain("%s is neither UTF-8 nor UTF-16 text. Save it as UTF-8", name);
}

static void drop_marks(buf *text)
{
    const char *newline = memchr(text->ptr, '\n', text->len);
    bool is_crlf = newline && newline > text->ptr && newline[-1] == '\r';
    size_t kept = 0;
    for (size_t i = bytes_starts(buf_bytes(text), BYTES("\xEF\xBB\xBF")) ? 3 : 0; i < text->len; i++)
        if (!is_crlf || text->ptr[i] != '\r' || text->ptr[i + 1] != '\n')
            text->ptr[kept++] = text->ptr[i];
    buf_truncate(text, kept);
}

bool text_file_read(const char *path, uint64_t most, buf *out)
{
    const char *name = path ? path : "standard input";
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (fd < 0)
        return complain("cannot read %s: %s", name, strerror(errno));
    bool ok = read_all(fd, name, most, out);
    if (path)
        close(fd);
    if (!ok || out->len < 2)
        return ok;
    /* Without a mark, UTF-16 shows in the zero half of its first character. */
    bool big_endian = out->ptr[0] == 0 || bytes_starts(buf_bytes(out), BYTES("\xFE\xFF"));
    bool little_endian = out->ptr[1] == 0 || bytes_starts(buf_bytes(out), BYTES("\xFF\xFE"));
    if ((big_endian || little_endian) && !convert_utf16(name, out, big_endian))
        return false;
    drop_marks(out);
    return true;
}

bool text_expect_utf8(const char *name, bytes text)
{
    size_t line = 1;
    for (size_t len; text.len; text = bytes_from(text, len)) {
        len = utf8_char_len(text);
        if (len == 0)
            return complain("%s:%zu: the byte 0x%02X is not UTF-8. Save the file as UTF-8", name, line,
                            (uint8_t)text.ptr[0]);
        line += text.ptr[0] == '\n';
    }
    return true;
}

bool file_read(const char *path, buf *out)
{
    enum { LARGEST = INT32_MAX };
    FILE *file = fopen(path, "rb");
    char piece[1 << 16];
    for (size_t got; file && !out->failed && out->len < LARGEST && (got = fread(piece, 1, sizeof piece, file));)
        buf_add(out, (bytes){ piece, got });
    int error = !file || ferror(file) ? errno : out->failed ? ENOMEM : out->len >= LARGEST ? EFBIG : 0;
    if (file)
        fclose(file);
    return !error || complain("cannot read %s: %s", path, strerror(error));
}

/* Controls, and the characters that hide text or reorder it. */
static bool is_unsafe(uint32_t c)
{
    return c < ' ' || (c >= 0x7F && c < 0xA0) || c == 0x61C || (c >= 0x200B && c <= 0x200F && c != 0x200D) ||
           (c >= 0x2028 && c <= 0x202E) || (c >= 0x2060 && c <= 0x2069) || c == 0xFEFF ||
           (c >= 0xE0000 && c <= 0xE007F);
}

void text_add_escaped(buf *out, bytes text)
{
    for (size_t len; text.len; text = bytes_from(text, len ? len : 1)) {
        len = utf8_char_len(text);
        uint32_t c = (uint8_t)text.ptr[0] & (len > 1 ? 0xFFU >> (len + 1) : 0xFF);
        for (size_t i = 1; i < len; i++)
            c = c << 6 | (text.ptr[i] & 0x3F);
        if (c == '\n' || c == '\t')
            buf_add_text(out, c == '\n' ? "\\n" : "\\t");
        else if (!len || is_unsafe(c))
            buf_printf(out, !len ? "\\x%02x" : c > 0xFFFF ? "\\u{%x}" : "\\u%04x", c);
        else
            buf_add(out, (bytes){ text.ptr, len });
    }
}
