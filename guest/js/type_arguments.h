/* Some TypeScript compiles as JavaScript, with another meaning: f<T>(x) is two comparisons. */
#pragma once

#include "core/base/bytes.h"

/* Whether the source may have such a call. It is quick, and does not know strings or comments from code. */
bool may_have_type_arguments(bytes source);
