#include "commands/archives/deflate.h"
#include "commands/files/content_types.h"
#include "commands/lib/calendar.h"

static bool has_at(span data, size_t at, const char *mark, size_t len)
{
    return data.len >= at + len && memcmp(data.ptr + at, mark, len) == 0;
}

#define HAS(data, at, mark) has_at(data, at, mark, sizeof(mark) - 1)
#define HOLDS(data, mark) (memmem((data).ptr, (data).len, mark, sizeof(mark) - 1) != NULL)

/* 0 past the end. */
static unsigned little(span data, size_t at, size_t size)
{
    return at + size <= data.len ? (unsigned)little_at(data.ptr + at, size) : 0;
}

static unsigned big(span data, size_t at, size_t size)
{
    unsigned number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | little(data, at + i, 1);
    return number;
}

static void describe_gzip(content_type *t, span data, bool is_whole)
{
    unsigned flags = little(data, 3, 1), modified = little(data, 4, 4), effort = little(data, 8, 1);
    if ((flags & 12) == 8 && data.len > 10)
        str_printf(&t->words, ", was \"%.200s\"", data.ptr + 10);
    if (modified) {
        civil_time time = civil_from_instant(NULL, (instant){ modified });
        civil_format(&t->words, span_of(", last modified: %a %b %e %T %Y"), &time);
    }
    str_add_text(&t->words, effort == 2 ? ", max compression" : effort == 4 ? ", max speed" : "");
    str_add_text(&t->words, little(data, 9, 1) == 3 ? ", from Unix" : "");
    if (is_whole && data.len >= 18)
        str_printf(&t->words, ", original size modulo 2^32 %u", little(data, data.len - 4, 4));
}

static void describe_zip(content_type *t, span data, bool is_whole)
{
    static const char *const documents[][3] = {
        { "xl/workbook", "Microsoft Excel 2007+", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet" },
        { "word/document", "Microsoft Word 2007+",
          "application/vnd.openxmlformats-officedocument.wordprocessingml.document" },
        { "ppt/presentation", "Microsoft PowerPoint 2007+",
          "application/vnd.openxmlformats-officedocument.presentationml.presentation" },
    };
    for (size_t i = 0; i < COUNT(documents) && HOLDS(data, "_rels/.rels"); i++) {
        if (memmem(data.ptr, data.len, documents[i][0], strlen(documents[i][0]))) {
            t->words.len = 0;
            str_add_text(&t->words, documents[i][1]);
            t->mime = documents[i][2];
            return;
        }
    }
    unsigned version = little(data, 4, 1), method = little(data, 8, 2);
    str_printf(&t->words, ", at least v%u.%u to extract", version / 10, version % 10);
    if (!method || method == 8)
        str_printf(&t->words, ", compression method=%s", method ? "deflate" : "store");
}

static void describe_png(content_type *t, span data, bool is_whole)
{
    static const char *const colors[] = { " grayscale",  "", "/color RGB",  " colormap",
                                          " gray+alpha", "", "/color RGBA", "" };
    str_printf(&t->words, ", %u x %u, %u-bit%s, %sinterlaced", big(data, 16, 4), big(data, 20, 4), big(data, 24, 1),
               colors[big(data, 25, 1) % COUNT(colors)], big(data, 28, 1) ? "" : "non-");
}

static void describe_gif(content_type *t, span data, bool is_whole)
{
    str_printf(&t->words, ", version %.3s, %u x %u", data.ptr + 3, little(data, 6, 2), little(data, 8, 2));
}

static void describe_jpeg(content_type *t, span data, bool is_whole)
{
    static const char *const units[] = { "aspect ratio", "resolution (DPI)", "resolution (DPCM)" };
    if (HAS(data, 6, "JFIF"))
        str_printf(&t->words, ", JFIF standard %u.%02u, %s, density %ux%u, segment length %u", big(data, 11, 1),
                   big(data, 12, 1), units[big(data, 13, 1) % COUNT(units)], big(data, 14, 2), big(data, 16, 2),
                   big(data, 4, 2));
    for (size_t at = 2; big(data, at, 1) == 0xFF; at += 2 + big(data, at + 2, 2)) {
        unsigned kind = big(data, at + 1, 1);
        if (kind == 0xC0 || kind == 0xC2) {
            str_printf(&t->words, ", %s, precision %u, %ux%u, components %u", kind == 0xC0 ? "baseline" : "progressive",
                       big(data, at + 4, 1), big(data, at + 7, 2), big(data, at + 5, 2), big(data, at + 9, 1));
            return;
        }
    }
}

static void describe_pdf(content_type *t, span data, bool is_whole)
{
    str_printf(&t->words, ", version %.*s", (int)strspn(data.ptr + 5, "0123456789."), data.ptr + 5);
}

static void describe_bzip2(content_type *t, span data, bool is_whole)
{
    str_printf(&t->words, ", block size = %.1s00k", data.ptr + 3);
}

static void describe_class(content_type *t, span data, bool is_whole)
{
    str_printf(&t->words, ", version %u.%u", big(data, 6, 2), big(data, 4, 2));
    if (big(data, 6, 2) >= 46 && big(data, 6, 2) <= 52)
        str_printf(&t->words, " (Java 1.%u)", big(data, 6, 2) - 44);
}

static void describe_elf(content_type *t, span data, bool is_whole)
{
    static const char *const kinds[][2] = { { "no file type", "application/octet-stream" },
                                            { "relocatable", "application/x-object" },
                                            { "executable", "application/x-executable" },
                                            { "shared object", "application/x-sharedlib" },
                                            { "core file", "application/x-coredump" } };
    bool is_big = little(data, 5, 1) == 2;
    unsigned kind = (is_big ? big : little)(data, 16, 2), machine = (is_big ? big : little)(data, 18, 2);
    kind = kind < COUNT(kinds) ? kind : 0;
    str_printf(&t->words, " %u-bit %cSB %s%s, version 1 (SYSV)", little(data, 4, 1) * 32, is_big ? 'M' : 'L',
               kinds[kind][0],
               machine == 62    ? ", x86-64"
               : machine == 183 ? ", ARM aarch64"
               : machine == 3   ? ", Intel 80386"
                                : "");
    t->mime = kinds[kind][1];
}

#define MARK(at, text) at, text, sizeof(text) - 1

bool identify_binary(content_type *t, span data, bool is_whole)
{
    static const struct {
        size_t at;
        const char *mark;
        size_t len;
        const char *words, *mime;
        void (*describe)(content_type *t, span data, bool is_whole);
    } kinds[] = {
        { MARK(257, "ustar  \0"), "POSIX tar archive (GNU)", "application/x-tar" },
        { MARK(257, "ustar\0"), "POSIX tar archive", "application/x-tar" },
        { MARK(0, "\x1f\x8b"), "gzip compressed data", "application/gzip", describe_gzip },
        { MARK(0, "PK\3\4"), "Zip archive data", "application/zip", describe_zip },
        { MARK(0, "PK\5\6"), "Zip archive data (empty)", "application/zip" },
        { MARK(4, "1AY&SY"), "bzip2 compressed data", "application/x-bzip2", describe_bzip2 },
        { MARK(0, "\xfd"
                  "7zXZ\0"),
          "XZ compressed data", "application/x-xz" },
        { MARK(0, "\x28\xb5\x2f\xfd"), "Zstandard compressed data (v0.8+)", "application/zstd" },
        { MARK(0, "7z\xbc\xaf\x27\x1c"), "7-zip archive data", "application/x-7z-compressed" },
        { MARK(0, "\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), "PNG image data", "image/png", describe_png },
        { MARK(0, "GIF87a"), "GIF image data", "image/gif", describe_gif },
        { MARK(0, "GIF89a"), "GIF image data", "image/gif", describe_gif },
        { MARK(0, "\xff\xd8\xff"), "JPEG image data", "image/jpeg", describe_jpeg },
        { MARK(8, "WEBPVP8"), "RIFF (little-endian) data, Web/P image", "image/webp" },
        { MARK(8, "WAVEfmt "), "RIFF (little-endian) data, WAVE audio", "audio/x-wav" },
        { MARK(0, "II*\0"), "TIFF image data, little-endian", "image/tiff" },
        { MARK(0, "MM\0*"), "TIFF image data, big-endian", "image/tiff" },
        { MARK(0, "ID3\3\0"), "Audio file with ID3 version 2.3.0", "audio/mpeg" },
        { MARK(0, "ID3\4\0"), "Audio file with ID3 version 2.4.0", "audio/mpeg" },
        { MARK(4, "ftypisom"), "ISO Media, MP4 Base Media v1 [ISO 14496-12:2003]", "video/mp4" },
        { MARK(4, "ftypmp42"), "ISO Media, MP4 v2 [ISO 14496-14]", "video/mp4" },
        { MARK(0, "%PDF-"), "PDF document", "application/pdf", describe_pdf },
        { MARK(0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "Composite Document File V2 Document",
          "application/x-ole-storage" },
        { MARK(0, "SQLite format 3\0"), "SQLite 3.x database", "application/vnd.sqlite3" },
        { MARK(0, "PAR1\x15"), "Apache Parquet", "application/octet-stream" },
        { MARK(0, "\0asm\1\0\0\0"), "WebAssembly (wasm) binary module version 0x1 (MVP)", "application/wasm" },
        { MARK(0, "\xca\xfe\xba\xbe"), "compiled Java class data", "application/x-java-applet", describe_class },
        { MARK(0, "\x7f"
                  "ELF"),
          "ELF", NULL, describe_elf },
    };
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (!has_at(data, kinds[i].at, kinds[i].mark, kinds[i].len))
            continue;
        t->words.len = 0;
        str_add_text(&t->words, kinds[i].words);
        t->mime = kinds[i].mime;
        if (kinds[i].describe)
            kinds[i].describe(t, data, is_whole);
        return true;
    }
    return false;
}
