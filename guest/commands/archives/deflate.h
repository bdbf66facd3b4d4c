/* Deflate streams and the gzip format, over readers and writers, in bounded memory. All is in the current task's heap.
 */
#pragma once

#include "commands/lib/stream.h"

enum { DEFAULT_LEVEL = 6 };

/* What has passed through one stream. */
typedef struct {
    uint32_t crc; /* of the plain bytes */
    uint64_t plain, packed;
} stream_sums;

void sums_add(stream_sums *sums, span plain);

typedef struct packer packer;

/* With `out` NULL, the stream gathers in packer_take(). */
packer *packer_new(writer *out, int level);
void packer_add(packer *p, span plain);

/* Ends the stream. The packer is then ready for another. */
stream_sums packer_end(packer *p);
str packer_take(packer *p);

typedef struct {
    char *name; /* or NULL */
    uint32_t modified;
    uint8_t effort, system; /* XFL and OS of RFC 1952 */
} gzip_header;

void gzip_put_header(writer *out, const char *name, uint32_t modified, int level);
void gzip_put_trailer(writer *out, stream_sums sums);

typedef enum {
    UNPACK_GOING,
    UNPACK_DONE,
    UNPACK_GARBAGE, /* done, but other bytes follow */
    UNPACK_NOT_GZIP,
    UNPACK_CUT_SHORT, /* or the reader has an error */
    UNPACK_MALFORMED,
    UNPACK_WRONG_CRC,
    UNPACK_WRONG_LENGTH,
} unpack_state;

/* gzip's words for a state. */
const char *unpack_problem(unpack_state state);

typedef struct {
    reader *in;
    unpack_state state;
    stream_sums sums;   /* of the present stream */
    gzip_header header; /* of the first member */
    struct inflater *inflater;
} unpacker;

/* Starts on a bare deflate stream. Make `u` as (unpacker){ 0 }; it may be started again and again. */
void unpack_start(unpacker *u, reader *in);

/* The next plain bytes, which last until the next call. False at the end: see `state`. */
bool unpack_next(unpacker *u, span *plain);

/* The same for a gzip file of any number of members. Starting reads the first header. */
void gunzip_start(unpacker *u, reader *in);
bool gunzip_next(unpacker *u, span *plain);

/* The next `count` bytes, or as many as there are, which stay unread. */
span reader_peek(reader *in, size_t count);

bool starts_gzip(reader *in);

/* Little-endian numbers of up to eight bytes. */
uint64_t little_at(const char *bytes, size_t size);
void put_little(writer *out, uint64_t number, size_t size);
