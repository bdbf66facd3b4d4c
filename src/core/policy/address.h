/* The test `at`: one mail address, at one domain. */
#pragma once

#include "core/base/bytes.h"
#include "core/policy/truth.h"

/* Labels of ASCII letters, digits and hyphens, joined by single dots. */
bool address_is_domain(bytes text);

/* Undecided unless `text` is one bare address that every mail program reads alike. Domains ignore case. */
truth address_is_at(bytes text, bytes domain);
