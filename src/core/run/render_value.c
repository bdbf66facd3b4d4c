/* A value is cut evenly: one number, the detail, sets how much of every string, array and object is shown, and a binary
 * search finds the greatest that fits. So {"rows": [...], "total": 5} keeps its total. */
#include "core/base/json.h"
#include "core/base/utf8.h"
#include "core/run/json_scan.h"
#include "core/run/render.h"

#include <stdio.h>

/* The detail is the characters kept of a string. The rest follows from it. */
enum { DETAIL_PER_ITEM = 16, DETAIL_PER_KEY = 2, DETAIL_PER_LEVEL = 4 };
enum { NOT_WORTH_CUTTING = 32, BYTES_SHOWN = 32, MOST_PASSES = 8, FREE_SCANNING = 1 << 22 };

/* A piece of the text, which is looked into only once it is about to be shown. */
typedef struct piece {
    bytes key, text;
    struct piece *first, *next; /* only as many as could be shown */
    size_t count;               /* of items, members or characters */
    bool opened;
} piece;

typedef struct {
    buf *out;
    arena arena;
    size_t room, used;
    size_t detail;
    uint64_t scanning_left; /* in bytes: each level that is opened reads its text again */
    const char *whole_in;
    bool told_where;
} cutter;

static void put(cutter *c, bytes text)
{
    if (c->used <= c->room)
        c->used += text.len / 4 > c->room ? c->room + 1 : utf8_count(text);
    if (c->used <= c->room)
        utf8_add_repaired(c->out, text);
}

static void put_text(cutter *c, const char *text)
{
    put(c, bytes_of(text));
}

static void put_count(cutter *c, size_t count, const char *qualifier, const char *unit)
{
    char text[64];
    snprintf(text, sizeof text, "%zu %s%s%s", count, qualifier, unit, count == 1 ? "" : "s");
    put_text(c, text);
}

/* Ends a string that says what was left out. */
static void end_omission(cutter *c)
{
    if (c->whole_in && !c->told_where) {
        put_text(c, "; the whole value is in ");
        put_text(c, c->whole_in);
        c->told_where = true;
    }
    put_text(c, "\"");
}

/* The length of the first character inside a JSON string. An escaped surrogate pair is one. */
static size_t written_char_len(bytes text)
{
    size_t len = utf8_char_len(text);
    if (text.ptr[0] == '\\')
        len = text.len < 6 || text.ptr[1] != 'u' ? 2 : 6;
    if (len == 6 && (text.ptr[2] | 32) == 'd' && text.ptr[3] && strchr("89abAB", text.ptr[3]) &&
        bytes_starts(bytes_from(text, 6), BYTES("\\u")))
        len = 12;
    return len == 0 ? 1 : len < text.len ? len : text.len;
}

/* Moves *text past at most `most` characters, and returns how many. */
static size_t skip_chars(bytes *text, size_t most)
{
    size_t count = 0, at = 0;
    for (; count < most && at < text->len; count++)
        at += (uint8_t)text->ptr[at] < 0x80 && text->ptr[at] != '\\' ? 1 : written_char_len(bytes_from(*text, at));
    *text = bytes_from(*text, at);
    return count;
}

static void write_string(cutter *c, piece *p)
{
    bytes content = json_scan_unquote(p->text), rest = content;
    if (!p->opened)
        p->count = skip_chars(&rest, SIZE_MAX);
    p->opened = true;
    if (p->count <= c->detail + NOT_WORTH_CUTTING) {
        put(c, p->text);
        return;
    }
    rest = content;
    skip_chars(&rest, c->detail);
    put(c, (bytes){ p->text.ptr, 1 + content.len - rest.len });
    put_text(c, "... ");
    put_count(c, p->count - c->detail, "more ", "character");
    end_omission(c);
}

static void write_key(cutter *c, bytes key)
{
    bytes rest = json_scan_unquote(key);
    skip_chars(&rest, c->detail + NOT_WORTH_CUTTING);
    put(c, (bytes){ key.ptr, key.len - rest.len - (rest.len > 0) });
    if (rest.len) {
        put_text(c, "... (key cut)");
        end_omission(c);
    }
    put_text(c, ":");
}

static void write_bytes(cutter *c, bytes base64)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    while (base64.len && base64.ptr[base64.len - 1] == '=')
        base64.len--;
    size_t count = base64.len * 3 / 4, shown = 0, most = c->detail / 4 < BYTES_SHOWN ? c->detail / 4 : BYTES_SHOWN;
    put_text(c, "\"<");
    put_count(c, count, "", "byte");
    unsigned bits = 0, bit_count = 0;
    for (size_t i = 0; i < base64.len && shown < most; i++) {
        const char *digit = memchr(alphabet, base64.ptr[i], 64);
        bits = (bits & 0xFF) << 6 | (digit ? (unsigned)(digit - alphabet) : 0);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            char hex[8];
            snprintf(hex, sizeof hex, "%s %02x", shown++ ? "" : ":", bits >> bit_count & 0xFF);
            put_text(c, hex);
        }
    }
    put_text(c, shown && shown < count ? " ...>" : ">");
    if (shown < count)
        end_omission(c);
    else
        put_text(c, "\"");
}

/* False if `member` is not what a tag holds. */
static bool write_tag(cutter *c, const piece *member)
{
    bytes key = json_scan_unquote(member->key), content = json_scan_unquote(member->text);
    bool is_string = member->text.ptr[0] == '"', is_short = is_string && content.len <= NOT_WORTH_CUTTING;
    if (is_string && bytes_is(key, JSON_TAG_BYTES)) {
        write_bytes(c, content);
    } else if (is_short && bytes_is(key, JSON_TAG_DATE)) {
        put(c, member->text);
    } else if (is_short && bytes_is(key, JSON_TAG_NUMBER)) {
        put_text(c, "\"<");
        put(c, content);
        put_text(c, ">\"");
    } else {
        return false;
    }
    return true;
}

static bool open_container(cutter *c, piece *p)
{
    if (p->opened || p->text.len > c->scanning_left)
        return p->opened;
    c->scanning_left -= p->text.len;
    piece **link = &p->first;
    for (json_scan scan = json_scan_start(p->text); json_scan_next(&scan); p->count++) {
        piece *item = p->count <= c->room / 2 ? arena_alloc(&c->arena, sizeof *item) : NULL;
        c->out->failed |= !item && p->count <= c->room / 2;
        if (item) {
            *item = (piece){ .key = scan.key, .text = scan.value };
            *link = item;
            link = &item->next;
        }
    }
    p->opened = true;
    return true;
}

static void write_piece(cutter *c, piece *p, size_t depth);

static void write_container(cutter *c, piece *p, size_t depth)
{
    bool is_object = p->text.ptr[0] == '{';
    if (is_object && p->count == 1 && p->first && write_tag(c, p->first))
        return;
    size_t shown = 0, most = is_object ? c->detail / DETAIL_PER_KEY : (c->detail + 12) / DETAIL_PER_ITEM;
    if (depth > c->detail / DETAIL_PER_LEVEL || depth >= JSON_DEEPEST)
        most = 0;
    if (p->text.len <= NOT_WORTH_CUTTING)
        most = p->count;
    put_text(c, is_object ? "{" : "[");
    for (piece *item = p->first; item && shown < most && c->used <= c->room; item = item->next) {
        put_text(c, shown++ ? "," : "");
        if (is_object)
            write_key(c, item->key);
        write_piece(c, item, depth + 1);
    }
    if (shown < p->count) {
        put_text(c, shown ? "," : "");
        put_text(c, is_object ? "\"...\":\"" : "\"... ");
        put_count(c, p->count - shown, shown ? "more " : "", is_object ? "key" : "item");
        end_omission(c);
    }
    put_text(c, is_object ? "}" : "]");
}

static void write_piece(cutter *c, piece *p, size_t depth)
{
    char first = p->text.ptr[0];
    bool is_container = first == '[' || first == '{';
    if (first == '"') {
        write_string(c, p);
    } else if (is_container && open_container(c, p)) {
        write_container(c, p, depth);
    } else if (!is_container && p->text.len <= c->detail + NOT_WORTH_CUTTING) {
        put(c, p->text);
    } else {
        put_text(c, first == '[' ? "\"... an array of " : first == '{' ? "\"... an object of " : "\"... a number of ");
        put_count(c, p->text.len, "", "byte");
        end_omission(c);
    }
}

/* Replaces what follows `start` in the output. Returns whether it fits. */
static bool attempt(cutter *c, piece *root, size_t start, size_t detail)
{
    buf_truncate(c->out, start);
    c->detail = detail;
    c->used = 0;
    c->told_where = false;
    write_piece(c, root, 0);
    return c->used <= c->room;
}

void render_value(bytes text, size_t room, const char *whole_in, buf *out)
{
    json_scan whole = { .rest = text };
    bool is_padded = text.len == 0 || (uint8_t)text.ptr[0] <= ' ' || (uint8_t)text.ptr[text.len - 1] <= ' ';
    if (is_padded && !json_scan_next(&whole))
        return;
    piece root = { .text = is_padded ? whole.value : text };
    cutter c = { .out = out, .room = room, .whole_in = whole_in };
    c.scanning_left = text.len / 4 <= room ? UINT64_MAX : (uint64_t)text.len * MOST_PASSES + FREE_SCANNING;
    size_t start = out->len, too_much = (room + JSON_DEEPEST) * DETAIL_PER_ITEM;
    if (!attempt(&c, &root, start, too_much)) {
        size_t enough = 0;
        while (too_much - enough > 1) {
            size_t middle = enough + (too_much - enough) / 2;
            *(attempt(&c, &root, start, middle) ? &enough : &too_much) = middle;
        }
        if (!attempt(&c, &root, start, enough)) {
            buf_truncate(out, start);
            buf_printf(out, whole_in ? "\"see %s\"" : "\"...%s\"", whole_in ? whole_in : "");
        }
    }
    arena_free(&c.arena);
}
