#include "commands/files/times.h"

int64_t time_now(void)
{
    __builtin_trap();
}
int64_t time_seconds(int64_t ns)
{
    __builtin_trap();
}
void time_add(clock_face *face, str *out, const char *format, int64_t ns)
{
    __builtin_trap();
}
bool time_parse(clock_face *face, const char *text, int64_t base, int64_t *out)
{
    __builtin_trap();
}
