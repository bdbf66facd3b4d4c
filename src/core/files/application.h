/* Files as the application sees them. Its functions are the hutch_file_ ones of hutch.h. */
#pragma once

#include "core/files/files.h"

/* Appends, for the model, where files live and the first few that exist. */
void files_describe(files *f, buf *out);
