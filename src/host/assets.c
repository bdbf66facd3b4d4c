#include "core/platform.h"

extern const char embedded_assets[], embedded_assets_end[];

bytes platform_assets(void)
{
    return (bytes){ embedded_assets, (uintptr_t)embedded_assets_end - (uintptr_t)embedded_assets };
}
