/* A file's bytes, in pages, so that a write costs its own length wherever it falls. Zero is empty.
 * The memory held is at most twice the size, plus a constant. */
#pragma once

#include "core/base/bytes.h"

typedef struct {
    struct content_page **pages; /* NULL where nothing was written */
    size_t page_slots;
    uint64_t size;
} content;

/* Returns the count copied, which is short only at the end. */
size_t content_read(const content *c, uint64_t offset, char *into, size_t len);

/* Returns the count written, which is short only when memory runs out. A gap before `offset` reads as zeros. */
size_t content_write(content *c, uint64_t offset, bytes data);

/* Cannot fail. What is added reads as zeros. Size 0 releases everything. */
void content_resize(content *c, uint64_t size);
