#include "core/files/wasi.h"
#include "kernel/open_file.h"

typedef struct {
    int number, wasi_number;
    const char *name, *words;
} known_error;

#define KNOWN_ERROR(name, wasi_number, words) { name, wasi_number, #name, words },
static const known_error known[] = { WASI_ERRORS(KNOWN_ERROR){ 0, 0, "OK", "Success" } };
static const known_error unknown = { EIO, WASI_EIO, "UNKNOWN", "Unknown error" };

static const known_error *find(int number, bool by_wasi_number)
{
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if ((by_wasi_number ? known[i].wasi_number : known[i].number) == number)
            return &known[i];
    }
    return &unknown;
}

int error_from_wasi(int32_t error)
{
    return error ? -find(error, true)->number : 0;
}

const char *sys_strerror(int error)
{
    return find(error < 0 ? -error : error, false)->words;
}

const char *sys_error_name(int error)
{
    return find(error < 0 ? -error : error, false)->name;
}
