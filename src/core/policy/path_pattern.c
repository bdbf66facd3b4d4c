#include "core/policy/path_pattern.h"

#include "core/policy/glob.h"

enum { MOST_PARTS = 62, LONGEST_PATTERN = 4096 };

/* Bit N is set if the first N parts of the pattern can stand for the path so far. */
typedef uint64_t places;

struct path_pattern {
    bytes text;
    size_t count;
    places stars, plain; /* the parts that are two stars; those with no wildcard */
    places covering;     /* the places from which only such stars remain */
    bytes parts[];
};

static places place(size_t index)
{
    return (places)1 << index;
}

/* Takes the next slash and name from *rest. */
static bool next_part(bytes *rest, bytes *part)
{
    if (rest->len <= 1)
        return false;
    const char *slash = memchr(rest->ptr + 1, '/', rest->len - 1);
    *part = (bytes){ rest->ptr + 1, slash ? (size_t)(slash - rest->ptr) - 1 : rest->len - 1 };
    *rest = bytes_from(*rest, part->len + 1);
    return true;
}

static const char *part_problem(bytes part)
{
    if (part.len == 0 || bytes_is(part, ".") || bytes_is(part, ".."))
        return "rules see resolved paths, so one with `.`, `..` or `//` would match nothing; name the place directly";
    for (size_t at = 0; part.len > 2 && at + 1 < part.len; at++)
        if (part.ptr[at] == '*' && part.ptr[at + 1] == '*')
            return "`**` must stand alone between slashes, as in `/data/**/*.csv`";
    return glob_problem(part);
}

const char *path_pattern_problem(bytes text)
{
    if (!bytes_starts(text, BYTES("/")))
        return "a path in a rule starts with `/`, and is the one that scripts see, such as `/data/**`";
    if (text.len > 1 && text.ptr[text.len - 1] == '/')
        return "a path does not end in `/`; write `/**` for a folder and all that is in it";
    size_t count = 0;
    for (bytes rest = text, part; next_part(&rest, &part); count++) {
        const char *problem = part_problem(part);
        if (problem)
            return problem;
    }
    return count > MOST_PARTS || text.len > LONGEST_PATTERN ? "a path may have at most 62 parts and 4096 bytes" : NULL;
}

const path_pattern *path_pattern_new(arena *a, bytes text)
{
    size_t count = 0;
    for (bytes rest = text, part; next_part(&rest, &part);)
        count++;
    path_pattern *p = arena_alloc(a, sizeof *p + count * sizeof *p->parts);
    text.ptr = p ? arena_copy(a, text) : NULL;
    if (!text.ptr)
        return NULL;
    p->text = text;
    for (bytes part; next_part(&text, &part); p->count++) {
        p->parts[p->count] = part;
        p->stars |= bytes_is(part, "**") ? place(p->count) : 0;
        p->plain |= glob_is_plain(part) ? place(p->count) : 0;
    }
    for (size_t i = p->count; i-- > 0 && p->stars & place(i);)
        p->covering |= place(i);
    return p;
}

bytes path_pattern_text(const path_pattern *p)
{
    return p->text;
}

/* Two stars may stand for no name at all. */
static places past_stars(const path_pattern *p, places at)
{
    for (places more; (more = (at & p->stars) << 1 & ~at);)
        at |= more;
    return at;
}

static places walk(const path_pattern *p, bytes path)
{
    places at = past_stars(p, place(0));
    for (bytes name; at && next_part(&path, &name);) {
        places next = at & p->stars;
        for (places left = at & ~p->stars & ~place(p->count); left; left &= left - 1) {
            size_t i = (size_t)__builtin_ctzll(left);
            if (p->plain & place(i) ? bytes_equal(p->parts[i], name) : glob_matches_name(p->parts[i], name))
                next |= place(i + 1);
        }
        at = past_stars(p, next);
    }
    return at;
}

bool path_pattern_reaches(const path_pattern *p, bytes path, reach how)
{
    /* Most rules are about another tree, which one byte often shows. */
    if (p->plain & place(0) && path.len > 1 && path.ptr[1] != p->parts[0].ptr[0])
        return false;
    places at = walk(p, path);
    return at & (how == REACH_ITSELF ? place(p->count) : how == REACH_ALL ? p->covering : ~(places)0);
}

bool path_pattern_follows(const path_pattern *p, bytes from, bytes to)
{
    places after = walk(p, to);
    return after & p->covering || !(walk(p, from) & ~after);
}

bool path_is_within(bytes path, bytes folder_path)
{
    return bytes_starts(path, folder_path) &&
           (folder_path.len == 1 || path.len == folder_path.len || path.ptr[folder_path.len] == '/');
}
