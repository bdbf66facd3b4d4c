/* "Did you mean": offer candidates one by one, then read `best`. */
#pragma once

#include "core/base/bytes.h"

typedef struct {
    bytes wanted;
    bytes best; /* empty while no candidate is near enough */
    size_t distance;
} suggestion;

void suggest_offer(suggestion *s, bytes candidate);
