/* In place of the host's folders, by the linker's --wrap: one small tree that can only be read. The functions that
 * would change it are the host's own, and fail, since its root is no descriptor. */
#include "targets.h"

#include "core/files/host_folder.h"

enum { FIRST_HANDLE = 1 << 30 };

/* A file without content holds what the guest must not see. */
static const struct {
    const char *folder, *name;
    wasi_type type;
    const char *content;
} tree[] = {
    { "", "", WASI_TYPE_FOLDER, "" },        { "", "f", WASI_TYPE_FILE, "for all to read" },
    { "", "d", WASI_TYPE_FOLDER, "" },       { "d/", "g", WASI_TYPE_FILE, "g" },
    { "", "e", WASI_TYPE_FOLDER, "" },       { "e/", "k", WASI_TYPE_FILE },
    { "", "alias", WASI_TYPE_SYMLINK, "e" }, { "", "up", WASI_TYPE_SYMLINK, "../tmp/d/keys" },
};

static bytes content_of(size_t entry)
{
    return tree[entry].content ? bytes_of(tree[entry].content) : forbidden_to_guest;
}

/* Also checks what host_folder.h promises of a path. */
static wasi_error find(bytes path, size_t *entry)
{
    char whole[WASI_PATH_MOST + 1] = "/";
    HOLDS(path.len < sizeof whole);
    memcpy(whole + 1, path.ptr ? path.ptr : "", path.len);
    HOLDS(!path.len || path_is_resolved((bytes){ whole, path.len + 1 }));
    for (*entry = 0; *entry < COUNT(tree); ++*entry) {
        bytes folder = bytes_of(tree[*entry].folder);
        if (bytes_starts(path, folder) && bytes_is(bytes_from(path, folder.len), tree[*entry].name))
            return WASI_OK;
    }
    return WASI_ENOENT;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
wasi_error __wrap_platform_folder_open(const char *host_path, int32_t *root)
{
    SAME(bytes_of(host_path), BYTES(FIXED_FOLDER));
    *root = FIRST_HANDLE;
    return WASI_OK;
}

wasi_error __wrap_platform_file_stat(int32_t file, wasi_filestat *out)
{
    size_t entry = (size_t)(file - FIRST_HANDLE);
    *out = (wasi_filestat){ FIRST_HOST_DEVICE, entry + 1,  tree[entry].type,
                            .mode = 0755,      .links = 1, .size = content_of(entry).len };
    return WASI_OK;
}

wasi_error __wrap_platform_path_stat(int32_t root, bytes path, wasi_filestat *out)
{
    size_t entry;
    return find(path, &entry) ? WASI_ENOENT : __wrap_platform_file_stat(FIRST_HANDLE + (int32_t)entry, out);
}

wasi_error __wrap_platform_path_read_link(int32_t root, bytes path, buf *out)
{
    size_t entry;
    if (find(path, &entry) || tree[entry].type != WASI_TYPE_SYMLINK)
        return WASI_EINVAL;
    buf_add(out, content_of(entry));
    return WASI_OK;
}

wasi_error __wrap_platform_path_list(int32_t root, bytes path, uint64_t most, buf *out)
{
    size_t entry;
    if (find(path, &entry) || tree[entry].type != WASI_TYPE_FOLDER)
        return WASI_ENOTDIR;
    for (size_t i = 1; i < COUNT(tree) && most; i++) {
        if (bytes_equal((bytes){ tree[i].folder, strcspn(tree[i].folder, "/") }, path)) {
            buf_printf(out, "%c%s%c", tree[i].type, tree[i].name, 0);
            most--;
        }
    }
    return WASI_OK;
}

wasi_error __wrap_platform_path_open(int32_t root, bytes path, uint32_t flags, int32_t *file)
{
    size_t entry;
    HOLDS(flags == HOST_READ);
    if (find(path, &entry) || tree[entry].type != WASI_TYPE_FILE)
        return WASI_ENOENT;
    *file = FIRST_HANDLE + (int32_t)entry;
    return WASI_OK;
}

wasi_error __wrap_platform_file_read(int32_t file, uint64_t offset, char *into, size_t len, size_t *count)
{
    bytes content = content_of((size_t)(file - FIRST_HANDLE));
    for (*count = 0; *count < len && offset < content.len; offset++)
        into[(*count)++] = content.ptr[offset];
    return WASI_OK;
}
// NOLINTEND(bugprone-reserved-identifier)
