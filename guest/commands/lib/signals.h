/* The names of Linux's signals. */
#pragma once

enum { SIGNAL_LAST = 64 };

/* Without SIG; "EXIT" for 0. NULL if there is no such signal. */
const char *signal_name(int signal);

/* For a number, or a name in any case, with or without SIG. -1 if there is no such signal. */
int signal_number(const char *text);
