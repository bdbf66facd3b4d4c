/* The targets in the guest. Each file says what its input is. */
#pragma once

#include "../fuzz.h"

void fuzz_shell(bytes input);
void fuzz_awk(bytes input);
void fuzz_sed(bytes input);
void fuzz_commands(bytes input);
void fuzz_tar(bytes input);
void fuzz_regex(bytes input);
void fuzz_date(bytes input);

/* Runs `body` as the first task of a new sandbox. It may use the sections that were taken before, but take no more.
 * With `must_end`, it is a finding if a limit stops it. */
void run_as_task(int (*body)(void), bool must_end);

/* bounded_guest.c */
extern int (*task_in_place_of_shell)(void);
extern unsigned guest_patience_ms; /* of CPU time, before the hard stop */
