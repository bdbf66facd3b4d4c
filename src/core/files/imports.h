/* The guest's imports that reach files. */
#pragma once

#include "core/imports.h"

/* NULL if files have no such import. */
const guest_import *file_import_find(bytes module, bytes name);

/* Calls one of them, unless the run is stopped. */
int32_t file_import_invoke(const guest_import *import, hutch_sandbox *box, const guest_memory *memory,
                           const uint64_t *args);
