/* /tools: the catalogue as a read-only folder. Nothing of it is in the tree, and a script learns it through the queries
 * that the journal keeps. */
#include "core/base/wire.h"
#include "core/files/view.h"
#include "core/run/query.h"

const mount tools_mount = { { "/tools", sizeof "/tools" - 1 }, HUTCH_MOUNT_READ_ONLY, NOT_OPEN };

bool tool_files_have_place(const files *f)
{
    return !f->root || !tree_find(f->root, bytes_from(tools_mount.path, 1));
}

static wasi_error ask(const view *v, guest_query kind, bytes path, bytes *answer)
{
    buf *room = &v->box->mounts.answer;
    bytes key = mount_relative(&tools_mount, path);
    buf_reset(room);
    if (v->is_script)
        return query_about_tools(v->box, kind, key, room, answer) && answer->len ? WASI_OK : WASI_ENOENT;
    bool is_there = query_compose(v->box, kind, key, room);
    *answer = buf_bytes(room);
    return room->failed ? WASI_ENOMEM : is_there ? WASI_OK : WASI_ENOENT;
}

static wasi_error look(const view *v, bytes path, wasi_filestat *info, bytes *text)
{
    wasi_error error = ask(v, QUERY_TOOL_PATH, path, text);
    if (error)
        return error;
    bool is_file = text->ptr[0] == CATALOGUE_FILE;
    *text = bytes_from(*text, 1);
    *info = (wasi_filestat){
        .device = TOOLS_DEVICE,
        .inode = wire_hash(0, path) >> 16, /* which a JavaScript number holds */
        .type = is_file ? WASI_TYPE_FILE : WASI_TYPE_FOLDER,
        .mode = is_file ? 0444 : WASI_NEW_FOLDER_MODE,
        .links = 1,
        .size = text->len,
    };
    return WASI_OK;
}

bool tool_files_exist(const view *v)
{
    bytes unused;
    return tool_files_have_place(v->f) && ask(v, QUERY_TOOL_PATH, tools_mount.path, &unused) == WASI_OK;
}

wasi_error tool_files_find(const view *v, bytes path, found *out)
{
    bytes unused;
    *out = (found){ &tools_mount };
    return look(v, path, &out->info, &unused);
}

wasi_error tool_files_list(const view *v, bytes path, buf *out)
{
    bytes entries;
    wasi_error error = ask(v, QUERY_TOOL_FOLDER, path, &entries);
    for (listed item; !error && listing_next(&entries, &item);)
        if (name_is_plain(item.name))
            listing_add(out, item.type == CATALOGUE_FILE ? WASI_TYPE_FILE : WASI_TYPE_FOLDER, item.name);
    listing_sort(out);
    return out->failed ? WASI_ENOMEM : error;
}

wasi_error tool_files_open(const view *v, bytes path, open_request request, uint32_t *fd)
{
    wasi_filestat info;
    bytes text;
    wasi_error error = look(v, path, &info, &text);
    return error ? error : outside_open_given(v, info, text, request, fd);
}
