/* Read-only data that the guest loads on first use: bytecode, locales, time zones. */
#pragma once

#include "core/base/bytes.h"

/* *out is static, and still in the form that tools/pack.mjs stored. */
bool asset_find(bytes name, bytes *out);
