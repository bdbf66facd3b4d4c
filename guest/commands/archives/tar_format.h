/* Tar archives as a stream of members: v7, ustar, GNU and pax. A fault in the archive fails the command. */
#pragma once

#include "commands/archives/deflate.h"
#include "commands/lib/command.h"

enum { TAR_BLOCK = 512 };
enum { TAR_FILE = '0', TAR_HARD_LINK, TAR_SYMLINK, TAR_CHARACTERS, TAR_BLOCKS, TAR_FOLDER, TAR_PIPE };

typedef struct {
    char *name, *link, *user, *group;
    char type;
    uint32_t mode;
    int64_t uid, gid, size, major, minor;
    int64_t seconds; /* of modification */
    int32_t nanoseconds;
} tar_member;

typedef struct {
    cmd *c;
    reader in;
    bool is_packed;
    unpacker unpacker;
    span at_hand;
    uint64_t offset;        /* of what is read next */
    uint64_t end;           /* where the last member ended */
    uint64_t left, padding; /* of the present member's content */
    str globals;            /* pax records that hold for every later member */
    tar_member member;
} tar_reader;

/* Fill in `c` and `in` first. Notices gzip by itself. */
void tar_read_start(tar_reader *r, bool must_be_packed);

/* Moves to the next member, in r->member. False at the end. */
bool tar_read_member(tar_reader *r);

/* The next piece of its content. */
bool tar_read_content(tar_reader *r, span *piece);

typedef enum { FORMAT_GNU, FORMAT_USTAR, FORMAT_PAX } tar_format;

typedef struct {
    cmd *c;
    writer out;
    packer *packer; /* or NULL */
    tar_format format;
    uint64_t offset;
} tar_writer;

/* Reports a member that the format cannot hold, and returns false. */
bool tar_write_header(tar_writer *w, const tar_member *m);
void tar_write(tar_writer *w, span data);
void tar_write_zeros(tar_writer *w, uint64_t count);

/* Fills the present block. */
void tar_write_padding(tar_writer *w);

/* Ends the archive, in whole records of this many bytes. */
void tar_write_end(tar_writer *w, uint64_t record);
