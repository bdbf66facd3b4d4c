/* The application's own work on host folders. None of it is journaled, or counts against a quota. */
#pragma once

#include "core/files/view.h"

wasi_error host_read_whole(const view *v, bytes path, buf *out);

/* Makes the folders above the file, and replaces it in one step. */
wasi_error host_write_whole(const view *v, bytes path, bytes data, uint32_t mode);
wasi_error host_remove_tree(const view *v, bytes path);
