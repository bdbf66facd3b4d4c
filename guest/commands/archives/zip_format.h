/* Zip archives, which are read whole, since their index is at the end. */
#pragma once

#include "commands/archives/deflate.h"
#include "commands/files/times.h"

enum { ZIP_STORED = 0, ZIP_DEFLATED = 8 };
enum { ZIP_ENCRYPTED = 1, ZIP_UTF8 = 1 << 11 };
enum { ZIP_TYPE_BITS = 0170000, ZIP_FILE = 0100000, ZIP_FOLDER = 040000, ZIP_SYMLINK = 0120000 };

typedef struct {
    char *name;
    uint32_t method, flags, crc;
    uint32_t mode; /* with its type; 0 if the archive was not made on Unix */
    int64_t modified_ns;
    uint64_t size;
    span packed;
    bool is_dropped;
} zip_entry;

typedef struct {
    zip_entry *entries;
    size_t count;
    clock_face face;
} zip_archive;

/* Returns NULL, or what is wrong. The entries point into `data`. */
const char *zip_parse(zip_archive *z, span data);

zip_entry *zip_add(zip_archive *z);

/* Writes the entries that are not dropped. */
void zip_write(zip_archive *z, writer *out);
