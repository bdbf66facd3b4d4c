#include "commands/text/sort.h"

#include "commands/lib/scan.h"
#include "kernel/host.h"

/* The options up to BY_WORD are those of KEY_LETTERS, in that order. */
enum {
    BY_WORD = sizeof KEY_LETTERS - 1,
    CHECK,
    CHECK_QUIET,
    CHECK_HOW,
    KEY,
    MERGE,
    OUTPUT,
    STABLE,
    SEPARATOR,
    UNIQUE,
    ZERO,
    FILES_FROM,
    RANDOM_SOURCE,
    TUNING
};
static const cmd_option options[] = {
    { 'b', "ignore-leading-blanks", OPT_FLAG, "skip blanks at the start of a key" },
    { 'd', "dictionary-order", OPT_FLAG, "compare only blanks, letters and digits" },
    { 'f', "ignore-case", OPT_FLAG, "treat a-z as A-Z" },
    { 'g', "general-numeric-sort", OPT_FLAG, "compare floating-point numbers: 1e3" },
    { 'i', "ignore-nonprinting", OPT_FLAG, "compare only printable characters" },
    { 'M', "month-sort", OPT_FLAG, "compare months: JAN < DEC" },
    { 'h', "human-numeric-sort", OPT_FLAG, "compare sizes: 2K < 1G" },
    { 'n', "numeric-sort", OPT_FLAG, "compare decimal numbers" },
    { 'R', "random-sort", OPT_FLAG, "shuffle, keeping equal keys together" },
    { 'r', "reverse", OPT_FLAG, "reverse the order" },
    { 'V', "version-sort", OPT_FLAG, "compare versions: 1.9 < 1.10" },
    [BY_WORD] = { 0, "sort", OPT_TEXT, "general-numeric, human-numeric, month, numeric, random or version" },
    [CHECK] = { 'c', NULL, OPT_FLAG, "only check the order, and report the first fault" },
    [CHECK_QUIET] = { 'C', NULL, OPT_FLAG, "as -c, with no report" },
    [CHECK_HOW] = { 0, "check", OPT_OPTIONAL, "as -c, or with quiet as -C" },
    [KEY] = { 'k', "key", OPT_TEXT, "sort by FIELD[.CHAR][LETTERS][,FIELD[.CHAR][LETTERS]]" },
    [MERGE] = { 'm', "merge", OPT_FLAG, "merge files that are sorted already" },
    [OUTPUT] = { 'o', "output", OPT_TEXT, "write to this file, which may be an input" },
    [STABLE] = { 's', "stable", OPT_FLAG, "keep lines with equal keys in their order" },
    [SEPARATOR] = { 't', "field-separator", OPT_TEXT, "fields end at this byte, not at blanks" },
    [UNIQUE] = { 'u', "unique", OPT_FLAG, "print the first of the lines with equal keys" },
    [ZERO] = ZERO_OPTION,
    [FILES_FROM] = { 0, "files0-from", OPT_TEXT, "read NUL-terminated file names from this file" },
    [RANDOM_SOURCE] = { 0, "random-source", OPT_TEXT, "seed -R from this file" },
    [TUNING] = { 'S', "buffer-size", OPT_TEXT, "no effect" },
    { 'T', "temporary-directory", OPT_TEXT, NULL },
    { 0, "parallel", OPT_TEXT, NULL },
    { 0, "batch-size", OPT_TEXT, NULL },
    { 0, "compress-program", OPT_TEXT, NULL },
};

enum { FEW_LINES = 1000, RECENT_SLOTS = 32 << 10 };

/* Input to sort often repeats, so a line that came lately is counted and not stored again. */
typedef struct {
    span *lines; /* by hash; NULL if the order of the input matters */

    ptrdiff_t credit; /* hits earn it and misses spend it. Below zero, lines go by unchecked while it recovers */
} recent_lines;

/* With no keys an item's bytes are its line. Otherwise they are its encoded keys, and the line's span lies before them.
 * Before each line lies how often it came. */
typedef struct {
    sort_keys keys;
    bool reverse, unique, break_ties;
    char delimiter;
    sort_item *items;
    size_t count, capacity;
    recent_lines recent;
    str encoded;
    char *store;
    size_t store_left;
} sorter;

static unsigned letter_flag(char letter)
{
    const char *found = letter ? strchr(KEY_LETTERS, letter) : NULL;
    return found ? 1U << (found - KEY_LETTERS) : 0;
}

static size_t key_number(cmd *c, const char **p, const char *where)
{
    uint64_t number;
    if (!take_number(p, &number))
        cmd_fail(c, "invalid number %s: invalid count at start of ‘%s’", where, *p);
    return smaller(INT32_MAX, number);
}

static unsigned key_letters(const char **p)
{
    unsigned flags = 0;
    for (; letter_flag(**p); ++*p)
        flags |= letter_flag(**p);
    return flags;
}

static sort_key parse_key(cmd *c, const char *spec)
{
    const char *p = spec, *fault = NULL;
    sort_key key = { .first_field = key_number(c, &p, "at field start"), .first_char = 1 };
    if (*p == '.') {
        p++;
        key.first_char = key_number(c, &p, "after '.'");
    }
    key.flags = key_letters(&p);
    bool has_end = *p == ',';
    if (has_end) {
        p++;
        key.last_field = key_number(c, &p, "after ','");
        if (*p == '.') {
            p++;
            key.last_char = key_number(c, &p, "after '.'");
        }
        unsigned flags = key_letters(&p);
        key.flags |= (flags & ~(unsigned)KEY_SKIP_BLANKS) | (flags & KEY_SKIP_BLANKS ? KEY_SKIP_END_BLANKS : 0);
    }
    if (!key.first_field-- || (has_end && !key.last_field))
        fault = "field number is zero";
    else if (!key.first_char--)
        fault = "character offset is zero";
    else if (*p)
        fault = "stray character in field spec";
    if (fault)
        cmd_fail(c, "%s: invalid field specification ‘%s’", fault, spec);
    return key;
}

static void check_compatible(cmd *c, unsigned flags)
{
    unsigned textual = flags & (KEY_VERSION | KEY_RANDOM | KEY_DICTIONARY | KEY_PRINTABLE);
    if (__builtin_popcount(flags & (KEY_NUMERIC | KEY_GENERAL | KEY_HUMAN | KEY_MONTH)) + (textual != 0) < 2)
        return;
    str letters = { 0 };
    for (const char *letter = KEY_LETTERS; *letter; letter++)
        if (flags & letter_flag(*letter) & ~(unsigned)(KEY_SKIP_BLANKS | KEY_REVERSE))
            str_add_char(&letters, *letter);
    cmd_fail(c, "options '-%s' are incompatible", str_text(&letters));
}

static void parse_keys(cmd *c, sorter *s)
{
    sort_keys *k = &s->keys;
    unsigned flags = 0;
    k->keys = task_resize_array(NULL, (size_t)c->given_count + 1, sizeof *k->keys);
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        if (given->index < BY_WORD)
            flags |= 1U << given->index;
        else if (given->index == BY_WORD)
            flags |= letter_flag("ghMnRV"[cmd_choose(c, "--sort", given->value,
                                                     "general-numeric human-numeric month numeric random version")]);
        else if (given->index == KEY)
            k->keys[k->count++] = parse_key(c, given->value);
    }
    if (flags & KEY_SKIP_BLANKS)
        flags |= KEY_SKIP_END_BLANKS;
    if (!k->count && flags & ~(unsigned)KEY_REVERSE)
        k->keys[k->count++] = (sort_key){ 0 };
    for (sort_key *key = k->keys; key < k->keys + k->count; key++) {
        if (!key->flags)
            key->flags = flags;
        check_compatible(c, key->flags);
        if (key->flags & KEY_RANDOM)
            k->seed = host_random();
    }
    s->reverse = flags & KEY_REVERSE;
}

static sorter parse(cmd *c)
{
    sorter s = { .unique = opt_flag(c, UNIQUE), .delimiter = opt_delimiter(c, ZERO), .keys.separator = -1 };
    parse_keys(c, &s);
    s.break_ties = s.keys.count && !s.unique && !opt_flag(c, STABLE);
    const char *separator = opt_text(c, SEPARATOR, NULL);
    if (separator && !*separator)
        cmd_fail(c, "empty tab");
    if (separator && separator[1] && !same_text(separator, "\\0"))
        cmd_fail(c, "multi-character tab ‘%s’", separator);
    if (separator)
        s.keys.separator = separator[1] ? 0 : (unsigned char)*separator;
    if (opt_flag(c, RANDOM_SOURCE))
        s.keys.seed = seed_from_file(c, opt_text(c, RANDOM_SOURCE, NULL));
    operands_from_file(c, FILES_FROM);
    note_missing_locale(c, "LC_COLLATE", "orders by code point; -f ignores case");
    return s;
}

static char *reserve(sorter *s, size_t size)
{
    enum { STORE_BYTES = 64 << 10 };
    if (size > STORE_BYTES / 8)
        return task_alloc(size);
    if (size > s->store_left)
        s->store = task_alloc(s->store_left = STORE_BYTES);
    s->store_left -= size;
    return s->store + s->store_left;
}

static span store_keys(sorter *s, span line)
{
    s->encoded.len = 0;
    sort_encode(&s->keys, line, &s->encoded);
    char *place = reserve(s, sizeof line + s->encoded.len);
    memcpy(place, &line, sizeof line);
    copy_short(place + sizeof line, s->encoded.ptr, s->encoded.len);
    return (span){ place + sizeof line, s->encoded.len };
}

static span line_of(const sorter *s, const sort_item *item)
{
    span line = item->bytes;
    if (s->keys.count)
        memcpy(&line, item->bytes.ptr - sizeof line, sizeof line);
    return line;
}

static uint64_t copies_of(span line)
{
    uint64_t copies;
    memcpy(&copies, line.ptr - sizeof copies, sizeof copies);
    return copies;
}

static void set_copies(span line, uint64_t copies)
{
    memcpy((char *)line.ptr - sizeof copies, &copies, sizeof copies);
}

/* Where the line would be if it came lately, or NULL if it is not worth looking. */
static span *recent_slot(recent_lines *r, span line)
{
    enum { TRIAL = 8 << 10, REST = 128 << 10 };
    if (!r->lines)
        return NULL;
    if (r->credit < 0) {
        r->credit++;
        return NULL;
    }
    r->credit = !r->credit ? TRIAL : r->credit == 1 ? -REST : r->credit - 1;
    return &r->lines[span_hash(line) & (RECENT_SLOTS - 1)];
}

static void add_line(sorter *s, span line)
{
    enum { HIT_CREDIT = 8, MOST_CREDIT = 32 << 10 };
    span *slot = recent_slot(&s->recent, line);
    if (slot && slot->ptr && slot->len == line.len && shared_start(slot->ptr, line.ptr, line.len) == line.len) {
        set_copies(*slot, copies_of(*slot) + 1);
        s->recent.credit += s->recent.credit < MOST_CREDIT ? HIT_CREDIT : 0;
        return;
    }
    char *copy = reserve(s, sizeof(uint64_t) + line.len) + sizeof(uint64_t);
    copy_short(copy, line.ptr, line.len);
    line.ptr = copy;
    set_copies(line, 1);
    if (slot)
        *slot = line;
    if (s->count == s->capacity)
        s->items = task_resize_array(s->items, s->capacity += s->capacity / 2 + 256, sizeof *s->items);
    s->items[s->count++].bytes = s->keys.count ? store_keys(s, line) : line;
}

/* Small input does not pay for a table. */
static void start_counting(cmd *c, sorter *s)
{

    bool order_matters =
        opt_flag(c, MERGE) || opt_latest(c, CHECK, CHECK_HOW, 0) || (s->keys.count && !s->break_ties && !s->unique);
    if (!s->recent.lines && !order_matters)
        s->recent.lines = task_zalloc(RECENT_SLOTS * sizeof(span));
}

static void load(cmd *c, sorter *s, const char *path)
{
    file_info info;
    int error = same_text(path, "-") ? 0 : sys_stat(path, &info);
    if (error)
        cmd_fail(c, "cannot read: %s: %s", path, sys_strerror(error));
    reader in = need_input(c, path);
    for (span text, line; read_lines(&in, s->delimiter, &text);) {
        if (s->count > FEW_LINES || text.len > FEW_LINES * 32)
            start_counting(c, s);
        while (take_line(&text, s->delimiter, &line))
            add_line(s, line);
    }
    cmd_close(c, path, &in);
    if (c->status)
        cmd_exit(c, c->status);
}

static int compare(const sorter *s, const sort_item *a, const sort_item *b)
{
    int order = s->keys.count ? span_order(a->bytes, b->bytes, false) : 0;
    if (order || (s->keys.count && !s->break_ties))
        return order;
    order = span_order(line_of(s, a), line_of(s, b), false);
    return s->reverse ? -order : order;
}

static int check(cmd *c, sorter *s)
{
    bool quiet = opt_flag(c, CHECK_QUIET) ||
                 cmd_choose(c, "--check", opt_text(c, CHECK_HOW, "d"), "diagnose-first quiet silent");
    if (c->argc > 1)
        cmd_fail(c, "extra operand '%s' not allowed with -%c", c->argv[1], quiet ? 'C' : 'c');
    for (size_t i = 1; i < s->count; i++) {
        if (compare(s, &s->items[i - 1], &s->items[i]) < !s->unique)
            continue;
        span line = line_of(s, &s->items[i]);
        if (!quiet)
            cmd_warn(c, "%s:%zu: disorder: %.*s", operand_or_stdin(c, 0), i + 1, (int)line.len, line.ptr);
        return 1;
    }
    return 0;
}

/* Merges the items before `middle` with the rest. */
static void merge(sorter *s, size_t middle)
{
    sort_item *merged = task_resize_array(NULL, s->count + 1, sizeof *merged);
    for (size_t i = 0, left = 0, right = middle; i < s->count; i++) {
        bool from_left = right == s->count || (left < middle && compare(s, &s->items[left], &s->items[right]) <= 0);
        merged[i] = s->items[from_left ? left++ : right++];
    }
    task_free(s->items);
    s->items = merged;
    s->capacity = s->count;
}

static void print(const sorter *s, writer *out, const sort_item *items, size_t count, bool backwards)
{
    for (size_t i = 0; i < count; i++) {
        const sort_item *item = &items[backwards ? count - 1 - i : i];
        span line = line_of(s, item);
        uint64_t copies =
            s->unique ? !i || span_order(item->bytes, item[backwards ? 1 : -1].bytes, false) : copies_of(line);
        for (; copies && !out->error; copies--)
            put_line(out, line, s->delimiter);
    }
}

/* Prints items that are sorted by their keys, ordering each run of equal keys by its whole lines. */
static void print_ties(const sorter *s, writer *out, sort_item *spare)
{
    sorter lines = { .delimiter = s->delimiter };
    for (size_t first = 0, end; first < s->count; first = end) {
        span keys = s->items[first].bytes;
        for (end = first; end < s->count && (end == first || !span_order(keys, s->items[end].bytes, false)); end++)
            s->items[end].bytes = line_of(s, &s->items[end]);
        sort_items(s->items + first, spare, end - first);
        print(&lines, out, s->items + first, end - first, s->reverse);
    }
}

static int sort_run(cmd *c)
{
    sorter s = parse(c);
    bool merging = opt_flag(c, MERGE);
    for (int i = 0; i == 0 || i < c->argc; i++) {
        size_t before = s.count;
        load(c, &s, operand_or_stdin(c, i));
        if (merging)
            merge(&s, before);
    }
    if (opt_latest(c, CHECK, CHECK_HOW, 0))
        return check(c, &s);
    sort_item *spare = task_resize_array(NULL, s.count + 1, sizeof *spare);
    if (!merging)
        sort_items(s.items, spare, s.count);
    if (opt_flag(c, OUTPUT))
        c->out = need_output(c, opt_text(c, OUTPUT, NULL));
    if (s.break_ties && !merging)
        print_ties(&s, &c->out, spare);
    else
        print(&s, &c->out, s.items, s.count, s.reverse && !s.keys.count && !merging);
    return 0;
}

const command cmd_sort = { "sort",   "[OPTION]... [FILE]...", "Sort lines.", options, COUNT(options),
                           sort_run, .trouble_status = 2 };
