#include "core/policy/folder.h"

static bool is_plain_path(bytes path)
{
    for (size_t i = 0; i < path.len; i++)
        if ((uint8_t)path.ptr[i] < ' ' || path.ptr[i] == '\\')
            return false;
    return path.len > 0 && path.ptr[0] != '~';
}

/* Takes the next name from *rest, passing over empty ones and ".". False at the end. */
static bool next_name(bytes *rest, bytes *name)
{
    while (rest->len) {
        const char *slash = memchr(rest->ptr, '/', rest->len);
        *name = (bytes){ rest->ptr, slash ? (size_t)(slash - rest->ptr) : rest->len };
        *rest = bytes_from(*rest, name->len + (slash != NULL));
        if (name->len && !bytes_equal(*name, BYTES(".")))
            return true;
    }
    return false;
}

const char *folder_problem(bytes text)
{
    if (!is_plain_path(text))
        return "`under` needs a folder such as \"/data\", with no `~`, backslash or control character";
    if (memchr(text.ptr, '*', text.len))
        return "`under` takes a folder, not a glob; \"/data\" covers all that is in it";
    for (size_t at = 0; at < text.len; at++)
        if (bytes_starts(bytes_from(text, at), BYTES("://")))
            return "`under` is for paths, and would misread a URL; use `matches`, with a `/` after the host";
    for (bytes name; next_name(&text, &name);)
        if (bytes_equal(name, BYTES("..")))
            return "the folder of `under` has a `..` in it; name the folder directly";
    return NULL;
}

bool folder_parse(arena *a, bytes text, folder *out)
{
    size_t count = 0;
    for (bytes rest = text, name; next_name(&rest, &name);)
        count++;
    bytes *names = arena_alloc(a, (count + 1) * sizeof *names);
    if (!names)
        return false;
    *out = (folder){ names, count, text.ptr[0] == '/' };
    while (next_name(&text, names))
        names++;
    return true;
}

truth folder_holds(const folder *f, bytes path)
{
    if (!is_plain_path(path) || (path.ptr[0] == '/') != f->absolute)
        return TRUTH_UNDECIDED;
    size_t depth = 0, shared = 0; /* of the path so far; how many of its first names are the folder's */
    for (bytes name; next_name(&path, &name);) {
        if (!bytes_equal(name, BYTES(".."))) {
            shared += shared == depth && depth < f->count && bytes_equal(name, f->names[depth]);
            depth++;
        } else if (depth > 0) {
            shared -= shared == depth;
            depth--;
        } else if (!f->absolute) {
            return TRUTH_UNDECIDED;
        }
    }
    return truth_of(shared == f->count);
}
