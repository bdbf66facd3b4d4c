#include "commands/archives/deflate.h"

#include <zlib.h>

/* zlib's memory is set aside first, because running out of it may wait, and nothing may wait beneath zlib. */
enum { DEFLATE_BYTES = 352 << 10, INFLATE_BYTES = 48 << 10, PIECE = 64 << 10, MEMORY_LEVEL = 8 };

typedef struct {
    char *next, *end;
} reserve;

struct packer {
    z_stream z;
    reserve memory;
    writer *out;
    str gathered;
    stream_sums sums;
    char piece[PIECE];
};

typedef struct inflater {
    z_stream z;
    reserve memory;
    char piece[PIECE];
} inflater;

static void *reserve_take(void *opaque, unsigned count, unsigned size)
{
    reserve *r = opaque;
    size_t len = ((size_t)count * size + 15) / 16 * 16;
    return len > (size_t)(r->end - r->next) ? NULL : (r->next += len) - len;
}

static void reserve_keep(void *opaque, void *block)
{
}

static z_stream stream_with(reserve *memory, size_t size)
{
    memory->next = task_alloc(size);
    memory->end = memory->next + size;
    return (z_stream){ .zalloc = reserve_take, .zfree = reserve_keep, .opaque = memory };
}

void sums_add(stream_sums *sums, span plain)
{
    if (plain.len)
        sums->crc = (uint32_t)crc32_z(sums->crc, (const Bytef *)plain.ptr, plain.len);
    sums->plain += plain.len;
}

packer *packer_new(writer *out, int level)
{
    packer *p = task_alloc(sizeof *p);
    p->z = stream_with(&p->memory, DEFLATE_BYTES);
    p->out = out;
    p->gathered = (str){ 0 };
    p->sums = (stream_sums){ 0 };
    if (deflateInit2(&p->z, level, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        __builtin_trap();
    return p;
}

static void pump(packer *p, span plain, int flush)
{
    p->z.next_in = (Bytef *)plain.ptr;
    p->z.avail_in = (uInt)plain.len;
    do {
        p->z.next_out = (Bytef *)p->piece;
        p->z.avail_out = PIECE;
        deflate(&p->z, flush);
        if (p->out)
            put(p->out, p->piece, PIECE - p->z.avail_out);
        else
            str_add(&p->gathered, p->piece, PIECE - p->z.avail_out);
        p->sums.packed += PIECE - p->z.avail_out;
        task_poll();
    } while (!p->z.avail_out);
}

void packer_add(packer *p, span plain)
{
    sums_add(&p->sums, plain);
    pump(p, plain, Z_NO_FLUSH);
}

stream_sums packer_end(packer *p)
{
    pump(p, span_of(""), Z_FINISH);
    deflateReset(&p->z);
    stream_sums sums = p->sums;
    p->sums = (stream_sums){ 0 };
    return sums;
}

str packer_take(packer *p)
{
    str gathered = p->gathered;
    p->gathered = (str){ 0 };
    return gathered;
}

uint64_t little_at(const char *bytes, size_t size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | (unsigned char)bytes[size];
    return number;
}

void put_little(writer *out, uint64_t number, size_t size)
{
    for (; size--; number >>= 8)
        put_char(out, (char)number);
}

enum { HAS_HEADER_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16, UNKNOWN_FLAGS = 0xE0, FROM_UNIX = 3 };

void gzip_put_header(writer *out, const char *name, uint32_t modified, int level)
{
    put(out, "\x1f\x8b\x08", 3);
    put_char(out, name ? HAS_NAME : 0);
    put_little(out, modified, 4);
    put_char(out, level == 9 ? 2 : level == 1 ? 4 : 0);
    put_char(out, FROM_UNIX);
    if (name)
        put(out, name, strlen(name) + 1);
}

void gzip_put_trailer(writer *out, stream_sums sums)
{
    put_little(out, sums.crc, 4);
    put_little(out, sums.plain, 4);
}

const char *unpack_problem(unpack_state state)
{
    static const char *const words[] = {
        [UNPACK_GARBAGE] = "decompression OK, trailing garbage ignored",
        [UNPACK_NOT_GZIP] = "not in gzip format",
        [UNPACK_CUT_SHORT] = "unexpected end of file",
        [UNPACK_MALFORMED] = "invalid compressed data--format violated",
        [UNPACK_WRONG_CRC] = "invalid compressed data--crc error",
        [UNPACK_WRONG_LENGTH] = "invalid compressed data--length error",
    };
    return words[state];
}

span reader_peek(reader *in, size_t count)
{
    while (in->end - in->start < count && reader_fill(in)) {
    }
    size_t len = in->end - in->start;
    return len ? (span){ in->buffer + in->start, len < count ? len : count } : span_of("");
}

bool starts_gzip(reader *in)
{
    return span_equal(reader_peek(in, 2), span_of("\x1f\x8b"));
}

void unpack_start(unpacker *u, reader *in)
{
    if (!u->inflater) {
        u->inflater = task_alloc(sizeof *u->inflater);
        u->inflater->z = stream_with(&u->inflater->memory, INFLATE_BYTES);
        if (inflateInit2(&u->inflater->z, -MAX_WBITS) != Z_OK)
            __builtin_trap();
    }
    inflateReset(&u->inflater->z);
    u->in = in;
    u->state = UNPACK_GOING;
    u->sums = (stream_sums){ 0 };
}

bool unpack_next(unpacker *u, span *plain)
{
    z_stream *z = &u->inflater->z;
    reader *in = u->in;
    for (*plain = (span){ u->inflater->piece, 0 }; u->state == UNPACK_GOING && !plain->len; task_poll()) {
        size_t available = in->end - in->start;
        z->next_in = (Bytef *)(available ? in->buffer + in->start : "");
        z->avail_in = (uInt)available;
        z->next_out = (Bytef *)u->inflater->piece;
        z->avail_out = PIECE;
        int outcome = inflate(z, Z_NO_FLUSH);
        in->start += available - z->avail_in;
        u->sums.packed += available - z->avail_in;
        plain->len = PIECE - z->avail_out;
        if (outcome != Z_OK && outcome != Z_BUF_ERROR)
            u->state = outcome == Z_STREAM_END ? UNPACK_DONE : UNPACK_MALFORMED;
        else if (!plain->len && !z->avail_in && !reader_fill(in))
            u->state = UNPACK_CUT_SHORT;
    }
    sums_add(&u->sums, *plain);
    return plain->len != 0;
}

static bool take(reader *in, size_t count, span *out)
{
    *out = (span){ 0 };
    return !count || (read_bytes(in, count, out) && out->len == count);
}

static unpack_state read_header(reader *in, gzip_header *out)
{
    span field;
    if (!starts_gzip(in))
        return reader_peek(in, 2).len < 2 ? UNPACK_CUT_SHORT : UNPACK_NOT_GZIP;
    if (!take(in, 10, &field))
        return UNPACK_CUT_SHORT;
    unsigned flags = (unsigned char)field.ptr[3];
    if (field.ptr[2] != Z_DEFLATED || (flags & UNKNOWN_FLAGS))
        return UNPACK_MALFORMED;
    *out = (gzip_header){ NULL, (uint32_t)little_at(field.ptr + 4, 4), (uint8_t)field.ptr[8], (uint8_t)field.ptr[9] };
    if ((flags & HAS_EXTRA) && !(take(in, 2, &field) && take(in, (size_t)little_at(field.ptr, 2), &field)))
        return UNPACK_CUT_SHORT;
    if ((flags & HAS_NAME) && read_line(in, 0, &field))
        out->name = task_memdup(field.ptr, field.len);
    if (flags & HAS_COMMENT)
        read_line(in, 0, &field);
    return take(in, flags & HAS_HEADER_CRC ? 2 : 0, &field) ? UNPACK_GOING : UNPACK_CUT_SHORT;
}

void gunzip_start(unpacker *u, reader *in)
{
    task_free(u->header.name);
    u->header = (gzip_header){ 0 };
    unpack_start(u, in);
    u->state = read_header(in, &u->header);
}

/* Zeros may pad a file, as on a tape. */
static unpack_state read_tail(reader *in)
{
    for (span chunk; read_chunk(in, &chunk);) {
        for (size_t i = 0; i < chunk.len; i++) {
            if (chunk.ptr[i])
                return UNPACK_GARBAGE;
        }
    }
    return UNPACK_DONE;
}

static unpack_state end_member(unpacker *u)
{
    span trailer;
    if (!take(u->in, 8, &trailer))
        return UNPACK_CUT_SHORT;
    if (little_at(trailer.ptr, 4) != u->sums.crc)
        return UNPACK_WRONG_CRC;
    if (little_at(trailer.ptr + 4, 4) != (uint32_t)u->sums.plain)
        return UNPACK_WRONG_LENGTH;
    if (!starts_gzip(u->in))
        return read_tail(u->in);
    gzip_header header = { 0 };
    unpack_start(u, u->in);
    unpack_state state = read_header(u->in, &header);
    task_free(header.name);
    return state;
}

bool gunzip_next(unpacker *u, span *plain)
{
    while (u->state == UNPACK_GOING) {
        bool has_some = unpack_next(u, plain);
        if (u->state == UNPACK_DONE)
            u->state = end_member(u);
        if (has_some)
            return true;
    }
    return false;
}
