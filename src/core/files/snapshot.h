/* The file system as data. Saves hold snapshots, so their format never changes: docs/saves.md has it. */
#pragma once

#include "core/base/error.h"
#include "core/base/wire.h"
#include "core/files/files.h"

/* Appends the open handles, and the nodes that changed after `since_ns`, a value that f->now_ns once had. 0 takes all.
 */
void files_snapshot(const files *f, int64_t since_ns, buf *out);

/* The `since_ns` for a snapshot that is to build on this one. */
int64_t files_snapshot_time(bytes snapshot);

/* Replaces all that is in `f` with what these snapshots hold. Each builds on those before it. On failure `f` is empty.
 */
hutch_status files_restore(files *f, const bytes *snapshots, size_t count, hutch_error *err);

/* A stat as snapshots and journals hold it. */
void stat_put(const wasi_filestat *info, buf *out);
wasi_filestat stat_read(wire *w);
