#include "commands/lib/signals.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char names[SIGNAL_LAST + 1][9] = {
    "EXIT",     "HUP",      "INT",      "QUIT",     "ILL",      "TRAP",     "ABRT",     "BUS",      "FPE",
    "KILL",     "USR1",     "SEGV",     "USR2",     "PIPE",     "ALRM",     "TERM",     "STKFLT",   "CHLD",
    "CONT",     "STOP",     "TSTP",     "TTIN",     "TTOU",     "URG",      "XCPU",     "XFSZ",     "VTALRM",
    "PROF",     "WINCH",    "IO",       "PWR",      "SYS",      "",         "",         "RTMIN",    "RTMIN+1",
    "RTMIN+2",  "RTMIN+3",  "RTMIN+4",  "RTMIN+5",  "RTMIN+6",  "RTMIN+7",  "RTMIN+8",  "RTMIN+9",  "RTMIN+10",
    "RTMIN+11", "RTMIN+12", "RTMIN+13", "RTMIN+14", "RTMIN+15", "RTMAX-14", "RTMAX-13", "RTMAX-12", "RTMAX-11",
    "RTMAX-10", "RTMAX-9",  "RTMAX-8",  "RTMAX-7",  "RTMAX-6",  "RTMAX-5",  "RTMAX-4",  "RTMAX-3",  "RTMAX-2",
    "RTMAX-1",  "RTMAX",
};

const char *signal_name(int signal)
{
    return signal >= 0 && signal <= SIGNAL_LAST && names[signal][0] ? names[signal] : NULL;
}

int signal_number(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (strpbrk(text, "0123456789") && !end[strspn(end, " \t")])
        return number >= 0 && number <= SIGNAL_LAST && signal_name((int)number) ? (int)number : -1;
    text += strncasecmp(text, "SIG", 3) == 0 ? 3 : 0;
    for (int signal = 0; *text && signal <= SIGNAL_LAST; signal++)
        if (strcasecmp(text, names[signal]) == 0)
            return signal;
    return -1;
}
