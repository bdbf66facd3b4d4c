/* Reading and showing a file's mode, size and owner. */
#pragma once

#include "commands/lib/command.h"

/* Everything belongs to the one user, and to a group of the same name and number. */
#define OWNER_NAME "user"
enum { OWNER_ID = 1000 };

enum { OWNER_READS = 0400, OWNER_WRITES = 0200, OWNER_RUNS = 0100, OWNER_ALL = 0700 };

/* The number for a user's or group's name or number, or -1. */
int64_t owner_parse(const char *text);

/* Applies a mode as chmod takes it: 644, u+x,go-w, =rwX, o=u. False, with *mode unchanged, if it is malformed. */
bool mode_apply(const char *change, bool for_folder, uint32_t umask, uint32_t *mode);

typedef struct {
    char text[32];
} short_text;

/* "drwxr-xr-x" */
short_text mode_text(file_type type, uint32_t mode);

/* "regular file", "symbolic link" */
const char *file_kind_words(const file_info *info);

/* The blocks of 512 bytes that the file would take on a disk with blocks of 4 KB. */
uint64_t file_blocks(const file_info *info);

typedef struct {
    uint64_t bytes;     /* in one unit; for a human form, 1000 or 1024 */
    bool is_human;      /* 1.5K, 23M */
    const char *suffix; /* or NULL */
} size_unit;

#define UNIT_HUMAN ((size_unit){ 1024, true, NULL })
#define UNIT_SI ((size_unit){ 1000, true, NULL })

/* For --block-size: 512, 1K, M, MB, human-readable. Fails the command on anything else. */
size_unit size_unit_parse(cmd *c, const char *text);

/* Rounded up. */
short_text size_text(uint64_t bytes, size_unit unit);
