#include "commands/text/text.h"
#include "kernel/host.h"

#define CONVERSIONS "lcase ucase swab sync excl nocreat notrunc noerror sparse fsync fdatasync"
enum { LOWER = 1, UPPER = 2, SWAP = 4, PAD = 8, EXCLUSIVE = 16, NO_CREATE = 32, NO_TRUNCATE = 64 };

#define FLAGS \
    "append fullblock count_bytes skip_bytes seek_bytes nofollow direct dsync sync nonblock noatime nocache noctty binary text"
enum { APPEND = 1, FULL_BLOCKS = 2, COUNT_BYTES = 4, SKIP_BYTES = 8, SEEK_BYTES = 16, NO_FOLLOW = 32 };

#define LEVELS "none noxfer progress"
enum { SAY_NOTHING = 1, SAY_NO_SPEED = 2 };

enum { IN, OUT };

typedef struct {
    const char *path;
    uint64_t block, skipped, whole, partial;
    unsigned flags;
    int fd;
} dd_end;

typedef struct {
    dd_end ends[2];
    uint64_t both_blocks, count, bytes;
    unsigned conversions, level;
    str pending; /* output that does not fill a block yet */
    int odd;     /* a byte that waits to be swapped, or -1 */
} dd;

/* Bit i stands for word i of `known`. */
static unsigned parse_words(cmd *c, const char *operand, const char *value, const char *known)
{
    unsigned bits = 0;
    for (span given = span_of(value), word; take_line(&given, ',', &word);) {
        unsigned bit = 1;
        span rest = span_of(known), other = { 0 };
        while (take_line(&rest, ' ', &other) && !span_equal(word, other))
            bit <<= 1;
        if (!span_equal(word, other))
            cmd_unsupported(c, "%s: there is no ‘%.*s’ here; there are: %s", operand, (int)word.len, word.ptr, known);
        bits |= bit;
    }
    return bits;
}

/* As in 2x4K. A final B of its own sets `in_bytes` in *flags. */
static uint64_t parse_size(cmd *c, const char *value, unsigned *flags, unsigned in_bytes)
{
    uint64_t product = 1;
    span rest = span_of(value), part;
    bool valid = rest.len;
    while (valid && take_line(&rest, 'x', &part)) {
        char last = (char)(part.len > 1 ? part.ptr[part.len - 1] : 0);
        bool own_suffix = last && strchr("cwB", last) && is_digit(part.ptr[part.len - 2]);
        uint64_t number;
        valid = parse_count(task_memdup(part.ptr, part.len - own_suffix), &number) &&
                !__builtin_mul_overflow(product, number, &product) && product <= INT64_MAX / 2;
        product *= last == 'w' ? 2 : 1;
        *flags |= last == 'B' ? in_bytes : 0;
    }
    if (!valid || (!in_bytes && !product))
        cmd_fail(c, "invalid number: ‘%s’", value);
    return product;
}

static void parse_operand(cmd *c, dd *s, const char *operand)
{
    const char *equals = strchr(operand, '='), *value = equals ? equals + 1 : "";
    const char *key = task_memdup(operand, equals ? (size_t)(equals - operand) : 0);
    dd_end *end = &s->ends[*key == 'o' || same_text(key, "seek")];
    const char *either = *key == 'i' || *key == 'o' ? key + 1 : "";
    if (same_text(either, "f"))
        end->path = value;
    else if (same_text(either, "bs") || same_text(key, "bs"))
        *(*either ? &end->block : &s->both_blocks) = parse_size(c, value, &end->flags, 0);
    else if (same_text(either, "flag"))
        end->flags |= parse_words(c, operand, value, FLAGS);
    else if (same_text(either, "seek") || same_text(key, "seek") || same_text(key, "skip"))
        end->skipped = parse_size(c, value, &end->flags, SKIP_BYTES);
    else if (same_text(key, "count"))
        s->count = parse_size(c, value, &end->flags, COUNT_BYTES);
    else if (same_text(key, "conv"))
        s->conversions |= parse_words(c, operand, value, CONVERSIONS);
    else if (same_text(key, "status"))
        s->level = parse_words(c, operand, value, LEVELS);
    else
        cmd_unsupported(c, "unrecognized operand ‘%s’; `dd --help` lists them", operand);
}

/* Also turns what is to be skipped into bytes. */
static void open_end(cmd *c, dd *s, int which)
{
    dd_end *end = &s->ends[which];
    end->block = s->both_blocks ? s->both_blocks : end->block;
    if (__builtin_mul_overflow(end->skipped, end->flags & (SKIP_BYTES | SEEK_BYTES) ? 1 : end->block, &end->skipped) ||
        end->skipped > INT64_MAX)
        cmd_fail(c, "offset too large");
    int flags = (which == IN ? OPEN_READ : OPEN_WRITE) | (end->flags & NO_FOLLOW ? OPEN_NOFOLLOW : 0);
    if (which == OUT)
        flags |= (s->conversions & NO_CREATE ? 0 : OPEN_CREATE) | (s->conversions & EXCLUSIVE ? OPEN_EXCLUSIVE : 0) |
                 (end->flags & APPEND ? OPEN_APPEND : 0);
    end->fd = end->path ? sys_open(end->path, flags, 0666) : which;
    if (end->fd < 0)
        cmd_fail(c, "failed to open '%s': %s", end->path, sys_strerror(end->fd));
    if (which == OUT && end->path && !(s->conversions & NO_TRUNCATE)) {
        file_info info;
        int error = sys_truncate(end->fd, (int64_t)end->skipped);
        if (error && !sys_fstat(end->fd, &info) && info.type == FILE_REGULAR)
            cmd_fail(c, "failed to truncate '%s': %s", end->path, sys_strerror(error));
    }
    if (!end->path)
        end->path = which == IN ? "standard input" : "standard output";
}

/* A pipe here holds its writer's pieces in other sizes than Linux's would, so a block is always filled. */
static size_t read_block(cmd *c, const dd_end *in, char *into, size_t len)
{
    size_t done = 0;
    for (ssize_t got = 1; done < len && got > 0; done += got > 0 ? (size_t)got : 0) {
        task_poll();
        if ((got = sys_read(in->fd, into + done, len - done)) < 0)
            cmd_error(c, "error reading '%s': %s", in->path, sys_strerror((int)got));
    }
    return done;
}

static void skip_ends(cmd *c, dd *s, char *block)
{
    const dd_end *in = &s->ends[IN], *out = &s->ends[OUT];
    file_info info;
    uint64_t left = in->skipped;
    if (left && !sys_fstat(in->fd, &info) && info.type == FILE_REGULAR)
        left = sys_seek(in->fd, (int64_t)left, SEEK_FROM_HERE) > info.size;
    for (size_t got = 1; left && got; left -= got)
        got = read_block(c, in, block, smaller((size_t)in->block, left));
    if (left && !(s->level & SAY_NOTHING))
        cmd_warn(c, "%s: cannot skip to specified offset", in->path);
    int64_t place = out->skipped ? sys_seek(out->fd, (int64_t)out->skipped, SEEK_FROM_HERE) : 0;
    if (place < 0)
        cmd_fail(c, "'%s': cannot seek: %s", out->path, sys_strerror((int)place));
}

static void write_blocks(cmd *c, dd *s, span bytes)
{
    dd_end *out = &s->ends[OUT];
    int error = bytes.len && !c->status ? sys_write(out->fd, bytes.ptr, bytes.len) : 0;
    if (error)
        cmd_error(c, "error writing '%s': %s", out->path, sys_strerror(error));
    if (c->status)
        return;
    out->whole += bytes.len / out->block;
    out->partial += bytes.len % out->block > 0;
    s->bytes += bytes.len;
}

static void convert(cmd *c, dd *s, char *block, size_t len)
{
    for (size_t i = 0; s->conversions & (LOWER | UPPER) && i < len; i++)
        if (is_letter(block[i]))
            block[i] = (char)(s->conversions & LOWER ? block[i] | 0x20 : block[i] & ~0x20);
    if (s->both_blocks && !(s->conversions & SWAP)) {
        write_blocks(c, s, (span){ block, len });
        return;
    }
    for (size_t i = 0; s->conversions & SWAP && i < len; i++) {
        str_add(&s->pending, (char[]){ block[i], (char)s->odd }, s->odd < 0 ? 0 : 2);
        s->odd = s->odd < 0 ? (unsigned char)block[i] : -1;
    }
    str_add(&s->pending, block, s->conversions & SWAP ? 0 : len);
    size_t whole = s->pending.len - (size_t)(s->pending.len % s->ends[OUT].block);
    write_blocks(c, s, (span){ s->pending.ptr, whole });
    if (whole)
        memmove(s->pending.ptr, s->pending.ptr + whole, s->pending.len -= whole);
}

/* As in "1.5 kB" and "12 MiB". */
static void add_size(str *out, double bytes, double base)
{
    int power = 0;
    for (; bytes >= base; power++)
        bytes /= base;
    str_printf(out, "%.*f %.*s%sB", bytes < 9.95, bytes, power > 0, &(base == 1000 ? " kMGTPEZ" : " KMGTPEZ")[power],
               base == 1000 ? "" : "i");
}

static void report(const dd *s, int64_t ms)
{
    str text = { 0 };
    for (int i = IN; i <= OUT; i++)
        str_printf(&text, "%llu+%llu records %s\n", (unsigned long long)s->ends[i].whole,
                   (unsigned long long)s->ends[i].partial, i ? "out" : "in");
    if (!(s->level & SAY_NO_SPEED)) {
        double seconds = (double)(ms ? ms : 1) / 1000, bytes = (double)s->bytes;
        str_printf(&text, "%llu byte%s", (unsigned long long)s->bytes, s->bytes == 1 ? "" : "s");
        for (unsigned base = 1000; base <= 1024 && s->bytes >= base; base += 24) {
            str_add_text(&text, base == 1000 ? " (" : ", ");
            add_size(&text, bytes, base);
        }
        str_printf(&text, "%s copied, %g s, ", s->bytes >= 1000 ? ")" : "", seconds);
        add_size(&text, bytes / seconds, 1000);
        str_add_text(&text, "/s\n");
    }
    sys_write(2, text.ptr, text.len);
}

static int dd_run(cmd *c)
{
    dd s = { .ends = { { .block = 512 }, { .block = 512 } }, .count = UINT64_MAX, .odd = -1 };
    for (int i = 0; i < c->argc; i++)
        parse_operand(c, &s, c->argv[i]);
    if (s.conversions & LOWER && s.conversions & UPPER)
        cmd_fail(c, "cannot combine lcase and ucase");
    open_end(c, &s, IN);
    open_end(c, &s, OUT);
    dd_end *in = &s.ends[IN];
    int64_t start = host_now_ms();
    size_t size = smaller(SIZE_MAX, in->block);
    char *block = task_alloc(s.count || in->skipped ? size : 0);
    skip_ends(c, &s, block);
    for (size_t len; s.count && !c->status; s.count -= in->flags & COUNT_BYTES ? len : 1) {
        if (!(len = read_block(c, in, block, in->flags & COUNT_BYTES ? smaller(size, s.count) : size)))
            break;
        ++*(len == size ? &in->whole : &in->partial);
        if (s.conversions & PAD)
            memset(block + len, 0, size - len);
        convert(c, &s, block, s.conversions & PAD ? size : len);
    }
    if (s.odd >= 0)
        str_add_char(&s.pending, (char)s.odd);
    write_blocks(c, &s, str_span(&s.pending));
    if (!(s.level & SAY_NOTHING))
        report(&s, host_now_ms() - start);
    return c->status;
}

const command cmd_dd = {
    "dd",
    "[if=FILE] [of=FILE] [bs=N] [ibs=N] [obs=N] [count=N] [skip=N] [seek=N] [conv=...] [iflag=...] [oflag=...] [status=...]",
    "Copy blocks of bytes.\n\n  conv: " CONVERSIONS "\n  iflag, oflag: " FLAGS "\n  status: " LEVELS, .run = dd_run
};
