#include "core/base/sized.h"

hutch_status read_sized(void *to, size_t size, const void *from, const char *what, hutch_error *err)
{
    enum { ABSURD = 1 << 16 };
    uint64_t given = sizeof given;
    if (from)
        memcpy(&given, from, sizeof given);
    if (given < sizeof given || given > ABSURD)
        return fail(err, HUTCH_INVALID, "set the `size` of %s to sizeof(%s)", what, what);
    for (size_t at = size; from && at < given; at++)
        if (((const char *)from)[at])
            return fail(err, HUTCH_INVALID, "%s sets a field that hutch " HUTCH_VERSION " lacks; upgrade hutch", what);
    memset(to, 0, size);
    if (from)
        memcpy(to, from, given < size ? (size_t)given : size);
    memcpy(to, &(uint64_t){ size }, sizeof given);
    return HUTCH_OK;
}
