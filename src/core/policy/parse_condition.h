#pragma once

#include "core/policy/scanner.h"

/* All that follows an `if`. NULL with the scanner's status set. */
const condition *parse_condition(scanner *s);
