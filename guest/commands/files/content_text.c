#include "commands/files/content_types.h"
#include "commands/lib/pattern.h"
#include "commands/lib/utf8.h"
#include "regex/scan.h"

enum { NEXT_LINE = 0x85, LONG_LINE = 300, DEEPEST_JSON = 500 };

static bool starts(span data, const char *mark)
{
    return data.len >= strlen(mark) && memcmp(data.ptr, mark, strlen(mark)) == 0;
}

static bool is_text_character(uint32_t c)
{
    return (c >= ' ' && c != 0x7F) || (c >= '\a' && c <= '\r') || c == '\033';
}

/* Returns the words for the encoding, or NULL if this is no text. UTF-16 is narrowed into `narrow`. */
static const char *find_encoding(content_type *t, span *data, bool is_whole, str *narrow)
{
    if (starts(*data, "\xff\xfe") || starts(*data, "\xfe\xff")) {
        bool is_big = starts(*data, "\xfe");
        for (size_t at = 2; at + 1 < data->len; at += 2) {
            if (!data->ptr[at + !is_big] && !is_text_character((unsigned char)data->ptr[at + is_big]))
                return NULL;
            str_add_char(
                narrow,
                (char)(data->ptr[at + !is_big] || data->ptr[at + is_big] & 0x80 ? '?' : data->ptr[at + is_big]));
        }
        *data = (span){ str_text(narrow), narrow->len };
        t->charset = is_big ? "utf-16be" : "utf-16le";
        return is_big ? "Unicode text, UTF-16, big-endian text" : "Unicode text, UTF-16, little-endian text";
    }
    bool has_high = false, is_utf8 = true, is_iso = true;
    for (size_t at = 0, next = 0, end = data->len - (is_whole ? 0 : utf8_unfinished(*data)); at < end; at++) {
        uint32_t c = (unsigned char)data->ptr[at];
        if (!is_text_character(c))
            return NULL;
        has_high |= c >= 0x80 && c != NEXT_LINE;
        is_iso &= c < 0x80 || c >= 0xA0 || c == NEXT_LINE;
        if (at == next)
            next += utf8_decode(data->ptr + at, end - at, &c);
        is_utf8 &= c < CHAR_RAW;
    }
    t->charset = !has_high ? "us-ascii" : is_utf8 ? "utf-8" : is_iso ? "iso-8859-1" : "unknown-8bit";
    if (is_utf8 && starts(*data, "\xef\xbb\xbf")) {
        *data = (span){ data->ptr + 3, data->len - 3 };
        return "Unicode text, UTF-8 (with BOM) text";
    }
    return !has_high ? "ASCII text"
           : is_utf8 ? "Unicode text, UTF-8 text"
           : is_iso  ? "ISO-8859 text"
                     : "Non-ISO extended-ASCII text";
}

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

/* Each returns the place after what it skips, or NULL. */
static const char *skip_json_string(const char *at)
{
    if (*at++ != '"')
        return NULL;
    for (; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return *at ? at + 1 : NULL;
}

static const char *skip_json(const char *at, int depth)
{
    at = skip_spaces(at);
    if (*at == '"')
        return skip_json_string(at);
    if (*at != '[' && *at != '{') {
        size_t word = !strncmp(at, "true", 4) || !strncmp(at, "null", 4) ? 4 : !strncmp(at, "false", 5) ? 5 : 0;
        size_t len = word ? word : *at && strchr("-0123456789", *at) ? strspn(at, "+-.0123456789eE") : 0;
        return len ? at + len : NULL;
    }
    char closer = *at == '[' ? ']' : '}';
    if (*skip_spaces(at + 1) == closer)
        return skip_spaces(at + 1) + 1;
    do {
        if (closer == '}' && (!(at = skip_json_string(skip_spaces(at + 1))) || *(at = skip_spaces(at)) != ':'))
            return NULL;
        if (depth == DEEPEST_JSON || task_stack_low() || !(at = skip_json(at + 1, depth + 1)))
            return NULL;
    } while (*(at = skip_spaces(at)) == ',');
    return *at == closer ? at + 1 : NULL;
}

static bool is_csv(span data)
{
    size_t commas = 0, expected = 0, lines = 0;
    bool is_quoted = false;
    for (size_t at = 0; at < data.len && lines < 10; at++) {
        is_quoted ^= data.ptr[at] == '"';
        commas += !is_quoted && data.ptr[at] == ',';
        if (is_quoted || data.ptr[at] != '\n')
            continue;
        if (!commas || (lines++ && commas != expected))
            return false;
        expected = commas;
        commas = 0;
    }
    return lines > 2;
}

static bool say(content_type *t, const char *words, const char *mime)
{
    str_add_text(&t->words, words);
    t->mime = mime;
    return true;
}

/* Formats whose description says nothing of the encoding. */
static bool identify_data(content_type *t, span data)
{
    const char *first = skip_spaces(data.ptr);
    const char *rest = *first == '[' || *first == '{' ? skip_json(first, 0) : NULL;
    if (rest && !*(rest = skip_spaces(rest)))
        return say(t, "JSON text data", "application/json");
    if (rest && *rest == *first && skip_json(rest, 0))
        return say(t, "New Line Delimited JSON text data", "application/x-ndjson");
    if (is_csv(data))
        return say(t, "CSV text", "text/csv");
    if (starts(data, "<svg") || (starts(data, "<?xml") && strstr(data.ptr, "<svg")))
        return say(t, "SVG Scalable Vector Graphics image", "image/svg+xml");
    return false;
}

/* Returns what follows the encoding. */
static const char *name_script(content_type *t, span line)
{
    static const char *const kinds[][3] = {
        { "@(*/|*/env )bash?( *)", "Bourne-Again shell script, ", "text/x-shellscript" },
        { "*/sh?( *)", "POSIX shell script, ", "text/x-shellscript" },
        { "@(*/|*/env )zsh?( *)", "Paul Falstad's zsh script, ", "text/x-shellscript" },
        { "@(*/|*/env )python*", "Python script, ", "text/x-script.python" },
        { "@(*/|*/env )ruby*", "Ruby script, ", "text/x-ruby" },
        { "@(*/|*/env )perl*", "Perl script, ", "text/x-perl" },
        { "*/awk?( *)", "awk script, ", "text/x-awk" },
        { "@(*/|*/env )node*", "Node.js script executable, ", "application/javascript" },
    };
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (pattern_match(span_of(kinds[i][0]), line, PATTERN_EXTGLOB) && say(t, kinds[i][1], kinds[i][2]))
            return strstr(kinds[i][1], "executable") ? "" : " executable";
    }
    size_t skipped = starts(line, "/usr/bin/env ") ? strlen("/usr/bin/env ") : 0;
    str_printf(&t->words, "a %.*s script, ", (int)(line.len - skipped), line.ptr + skipped);
    return " executable";
}

static bool looks_like_python(span data)
{
    static const char *const signs[] = { "from +([A-Za-z0-9_.]) import *",
                                         "def +([A-Za-z0-9_])\\(*):", "class +([A-Za-z0-9_])?(\\(*\\)):" };
    for (size_t at = 0, end; at < data.len; at = end + 1) {
        end = scan_find(data, at, '\n');
        for (size_t i = 0; i < COUNT(signs); i++) {
            if (pattern_match(span_of(signs[i]), (span){ data.ptr + at, end - at }, PATTERN_EXTGLOB))
                return true;
        }
    }
    return starts(data, "\"\"\"");
}

static const char *name_language(content_type *t, span data)
{
    static const char *const kinds[][3] = {
        { "<?xml version=?1.0*", "XML 1.0 document, ", "text/xml" },
        { "<[?]php*", "PHP script, ", "text/x-php" },
        { "*<!doctype html*", "HTML document, ", "text/html" },
        { "*<html[ >]*", "HTML document, ", "text/html" },
        { "*<head>*", "HTML document, ", "text/html" },
        { "diff -*", "diff output, ", "text/x-diff" },
        { "--- *\n+++ *\n@@*", "unified diff output, ", "text/x-diff" },
        { "#include [<\"]*", "C source, ", "text/x-c" },
        { "*\n#include [<\"]*", "C source, ", "text/x-c" },
    };
    if (starts(data, "#!/") || starts(data, "#! /")) {
        const char *program = strchr(data.ptr, '/');
        size_t len = strcspn(program, "\r\n");
        return name_script(t, (span){ program, len < 100 ? len : 100 });
    }
    span start = { data.ptr, data.len < 4096 ? data.len : 4096 };
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (pattern_match(span_of(kinds[i][0]), start, PATTERN_FOLD_CASE) && say(t, kinds[i][1], kinds[i][2]))
            return "";
    }
    return looks_like_python(start) && say(t, "Python script, ", "text/x-script.python") ? " executable" : "";
}

static void describe_lines(content_type *t, span data)
{
    static const char *const names[] = { "CRLF", "CR", "LF", "NEL" };
    enum { CRLF, CR, LF, NEL };
    bool is_utf8 = strcmp(t->charset, "utf-8") == 0;
    unsigned endings = 0;
    size_t longest = 0;
    for (size_t at = 0, width = 0; at < data.len; at++) {
        unsigned char c = (unsigned char)data.ptr[at];
        int ending = c == '\r'                    ? (data.ptr[at + 1] == '\n' ? CRLF : CR)
                     : c == '\n'                  ? LF
                     : c == NEXT_LINE && !is_utf8 ? NEL
                                                  : -1;
        at += ending == CRLF;
        endings |= ending < 0 ? 0 : 1U << ending;
        width = ending < 0 ? width + !(is_utf8 && (c & 0xC0) == 0x80) : 0;
        longest = width > longest ? width : longest;
    }
    if (longest > LONG_LINE)
        str_printf(&t->words, ", with very long lines (%zu)", longest);
    if (endings != 1U << LF) {
        str_add_text(&t->words, endings ? ", with" : ", with no");
        for (unsigned i = 0; i < COUNT(names); i++) {
            if (endings >> i & 1)
                str_printf(&t->words, " %s%s", names[i], endings >> i == 1 ? "" : ",");
        }
        str_add_text(&t->words, " line terminators");
    }
    str_add_text(&t->words, memchr(data.ptr, '\033', data.len) ? ", with escape sequences" : "");
    str_add_text(&t->words, memchr(data.ptr, '\b', data.len) ? ", with overstriking" : "");
}

bool identify_text(content_type *t, span data, bool is_whole)
{
    str narrow = { 0 };
    span text = data;
    const char *encoding = find_encoding(t, &text, is_whole, &narrow);
    if (encoding && !identify_data(t, data)) {
        t->mime = "text/plain";
        const char *after = name_language(t, text);
        str_printf(&t->words, "%s%s", encoding, after);
        describe_lines(t, text);
    }
    str_free(&narrow);
    return encoding != NULL;
}
