#include "commands/lib/utf8.h"
#include "commands/text/text.h"

#include <stdlib.h>

enum { DELETE, SQUEEZE, TRUNCATE, COMPLEMENT };
static const cmd_option options[] = {
    [DELETE] = { 'd', "delete", OPT_FLAG, "delete the bytes of SET1" },
    [SQUEEZE] = { 's', "squeeze-repeats", OPT_FLAG, "turn a run of one byte of the last set into one" },
    [TRUNCATE] = { 't', "truncate-set1", OPT_FLAG, "cut SET1 to the length of SET2" },
    [COMPLEMENT] = { 'c', "complement", OPT_FLAG, "use the bytes that are not in SET1" },
    { 'C', NULL, OPT_FLAG, NULL },
};

enum { BYTE_VALUES = 256, ESCAPED = 0x100, MOST_REPEATS = 1 << 16 };

typedef struct {
    str bytes;
    str case_starts; /* 1 at each position where [:upper:] or [:lower:] begins */
    bool has_class, has_other_class, has_equivalence, ends_in_class;
    int fill; /* the c of [c*], or -1 */
    size_t fill_at;
} byte_set;

typedef struct {
    unsigned char map[BYTE_VALUES];
    bool deleted[BYTE_VALUES], squeezed[BYTE_VALUES];
    int last;
} translation;

/* One number for each byte of the set, with ESCAPED on those that have no special meaning, and then -1. */
static int *unescape(cmd *c, const char *p)
{
    static const char letters[] = "abtnvfr";
    int *items = task_resize_array(NULL, strlen(p) + 1, sizeof *items), *item = items;
    while (*p) {
        int byte = (unsigned char)*p++;
        if (byte == '\\' && !*p) {
            cmd_warn(c, "warning: an unescaped backslash at end of string is not portable");
        } else if (byte == '\\' && hex_value(*p) < 8) {
            byte = 0;
            for (int i = 0; i < 3 && hex_value(*p) < 8 && byte < 040; i++)
                byte = byte * 8 + *p++ - '0';
            byte |= ESCAPED;
        } else if (byte == '\\') {
            const char *letter = strchr(letters, *p);
            byte = ESCAPED | (letter ? '\a' + (int)(letter - letters) : (unsigned char)*p);
            p++;
        }
        *item++ = byte;
    }
    *item = -1;
    return items;
}

static void add_bytes(byte_set *set, int byte, size_t count)
{
    for (; count; count--) {
        str_add_char(&set->bytes, (char)byte);
        str_add_char(&set->case_starts, 0);
    }
    set->ends_in_class = false;
}

/* Parses [c*n], and returns what follows, or NULL if that is not what `p` is at. */
static const int *take_repeat(cmd *c, byte_set *set, const int *p)
{
    if (p[1] < 0 || p[2] != '*')
        return NULL;
    str digits = { 0 };
    const int *close = p + 3;
    for (; *close != ']'; close++) {
        if (*close < 0 || *close & ESCAPED)
            return NULL;
        str_add_char(&digits, (char)*close);
    }
    char *text = str_text(&digits), *end;
    uint64_t count = strtoull(text, &end, *text == '0' ? 8 : 10);
    if (*end || *text == '-')
        cmd_fail(c, "invalid repeat count ‘%s’ in [c*n] construct", text);
    if (!count && set->fill >= 0)
        cmd_fail(c, "only one [c*] repeat construct may appear in string2");
    if (!count) {
        set->fill = p[1] & 0xff;
        set->fill_at = set->bytes.len;
    }
    add_bytes(set, p[1], smaller(MOST_REPEATS, count));
    return close + 1;
}

/* As take_repeat(), for [:name:] and [=c=]. */
static const int *take_class(cmd *c, byte_set *set, const int *p)
{
    if (p[1] != ':' && p[1] != '=')
        return NULL;
    str name = { 0 };
    const int *close = p + 2;
    for (; *close != p[1] || close[1] != ']'; close++) {
        if (*close < 0)
            return NULL;
        str_add_char(&name, (char)*close);
    }
    if (p[1] == '=' && name.len == 1) {
        add_bytes(set, *name.ptr, 1);
        set->has_equivalence = true;
        return close + 2;
    }
    int kind = char_class_named(str_span(&name));
    if (p[2] == '*')
        return NULL;
    if (p[1] == '=')
        cmd_fail(c, "%s: equivalence class operand must be a single character", str_text(&name));
    if (kind < 0 || kind > CLASS_XDIGIT)
        cmd_fail(c, "invalid character class ‘%s’", str_text(&name));
    size_t start = set->bytes.len;
    for (int byte = 0; byte < 0x80; byte++)
        add_bytes(set, byte, char_is((uint32_t)byte, (char_class)kind));
    bool is_case = kind == CLASS_UPPER || kind == CLASS_LOWER;
    set->case_starts.ptr[start] = (char)is_case;
    set->has_other_class |= !is_case;
    set->has_class = set->ends_in_class = true;
    return close + 2;
}

static byte_set parse_set(cmd *c, const char *text)
{
    byte_set set = { .fill = -1 };
    for (const int *p = unescape(c, text), *after; *p >= 0; p = after) {
        if (*p == '[' && ((after = take_class(c, &set, p)) || (after = take_repeat(c, &set, p))))
            continue;
        after = p + (p[1] == '-' && p[2] >= 0 ? 3 : 1);
        int low = *p & 0xff, high = after[-1] & 0xff;
        if (high < low)
            cmd_fail(c, "range-endpoints of '%c-%c' are in reverse collating sequence order", low, high);
        for (; low <= high; low++)
            add_bytes(&set, low, 1);
    }
    return set;
}

static void mark(bool *table, const byte_set *set)
{
    for (size_t i = 0; i < set->bytes.len; i++)
        table[(unsigned char)set->bytes.ptr[i]] = true;
}

static void complement(byte_set *set)
{
    bool present[BYTE_VALUES] = { 0 };
    mark(present, set);
    set->bytes.len = set->case_starts.len = 0;
    for (int byte = 0; byte < BYTE_VALUES; byte++)
        add_bytes(set, byte, !present[byte]);
}

static void build_map(cmd *c, const byte_set *from, const byte_set *to, translation *t)
{
    size_t missing = from->bytes.len - smaller(from->bytes.len, to->bytes.len), filled = to->fill >= 0 ? missing : 0;
    bool complemented = opt_flag(c, COMPLEMENT), truncate = opt_flag(c, TRUNCATE);
    if (to->has_equivalence)
        cmd_fail(c, "[=c=] expressions may not appear in string2 when translating");
    if (to->has_other_class)
        cmd_fail(c, "when translating, the only character classes that may appear in\nstring2 are 'upper' and 'lower'");
    if (missing > filled && !truncate && !to->bytes.len)
        cmd_fail(c, "when not truncating set1, string2 must be non-empty");
    if (missing > filled && !truncate && to->ends_in_class)
        cmd_fail(
            c,
            "when translating with string1 longer than string2,\nthe latter string must not end with a character class");
    for (size_t i = 0; i < from->bytes.len; i++) {
        int byte = to->fill;
        if (i < to->fill_at || i >= to->fill_at + filled) {
            size_t at = i < to->fill_at ? i : i - filled;
            if (at >= to->bytes.len && truncate)
                break;
            if (at < to->bytes.len && to->case_starts.ptr[at] && !from->case_starts.ptr[i] && !complemented)
                cmd_fail(c, "misaligned [:upper:] and/or [:lower:] construct");
            byte = (unsigned char)to->bytes.ptr[smaller(at, to->bytes.len - 1)];
        }
        t->map[(unsigned char)from->bytes.ptr[i]] = (unsigned char)byte;
        if (complemented && from->has_class && byte != t->map[(unsigned char)*from->bytes.ptr])
            cmd_fail(
                c,
                "when translating with complemented character classes,\nstring2 must map all characters in the domain to one");
    }
    if (filled)
        t->squeezed[to->fill] = opt_flag(c, SQUEEZE);
}

__attribute__((noinline)) static size_t translate(translation *t, unsigned char *text, size_t len, bool only_map)
{
    if (only_map) {
        for (size_t i = 0; i < len; i++)
            text[i] = t->map[text[i]];
        return len;
    }
    size_t kept = 0;
    int last = t->last;
    for (size_t i = 0; i < len; i++) {
        unsigned char byte = t->map[text[i]];
        bool deleted = t->deleted[byte];
        text[kept] = byte;
        kept += !(deleted | (t->squeezed[byte] & (byte == last)));
        last = deleted ? last : byte;
    }
    t->last = last;
    return kept;
}

static int tr_run(cmd *c)
{
    bool deleting = opt_flag(c, DELETE), squeezing = opt_flag(c, SQUEEZE);
    cmd_expect_operands(c, deleting == squeezing ? 2 : 1, deleting && !squeezing ? 1 : 2);
    byte_set from = parse_set(c, c->argv[0]);
    if (from.fill >= 0)
        cmd_fail(c, "the [c*] repeat construct may not appear in string1");
    if (opt_flag(c, COMPLEMENT))
        complement(&from);
    byte_set to = c->argc == 2 ? parse_set(c, c->argv[1]) : from;
    translation t = { .last = -1 };
    for (int byte = 0; byte < BYTE_VALUES; byte++)
        t.map[byte] = (unsigned char)byte;
    if (deleting && to.fill >= 0)
        cmd_fail(c, "the [c*] construct may appear in string2 only when translating");
    if (deleting)
        mark(t.deleted, &from);
    else if (c->argc == 2)
        build_map(c, &from, &to, &t);
    if (squeezing)
        mark(t.squeezed, &to);
    reader in = need_input(c, "-");
    for (span chunk; read_chunk(&in, &chunk);)
        put(&c->out, chunk.ptr, translate(&t, (unsigned char *)chunk.ptr, chunk.len, !deleting && !squeezing));
    cmd_close(c, "-", &in);
    return c->status;
}

const command cmd_tr = {
    "tr",   "[OPTION]... SET1 [SET2]", "Translate, squeeze or delete bytes.", options, COUNT(options),
    tr_run, .flags = CMD_OPTIONS_FIRST
};
