#include "core/assets.h"

#include "core/platform.h"

/* The pack is a 32-bit count, then this for each asset in order of name, then what those point to. */
typedef struct {
    uint32_t name_at, name_len, data_at, data_len;
} pack_entry;

bool asset_find(bytes name, bytes *out)
{
    const char *pack = platform_assets().ptr;
    uint32_t low = 0, high;
    memcpy(&high, pack, sizeof high);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        pack_entry entry;
        memcpy(&entry, pack + sizeof high + middle * sizeof entry, sizeof entry);
        int order = bytes_compare(name, (bytes){ pack + entry.name_at, entry.name_len });
        if (order == 0) {
            *out = (bytes){ pack + entry.data_at, entry.data_len };
            return true;
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}
