/* What a rule is about. Each returns false with the scanner's status set. */
#pragma once

#include "core/policy/scanner.h"

/* All that follows the verb, up to any `to`, `if` or `after`. */
bool parse_target(scanner *s, rule *r);

/* All that follows an `after`. */
bool parse_after(scanner *s, rule *r);
