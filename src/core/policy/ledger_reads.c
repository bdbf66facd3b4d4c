/* What a ledger knows of the files that were read. Saves hold its format, so that never changes. */
#include "core/policy/accounts.h"

/* A state file gets the ledger with every effect, so this is small. */
enum { ROOM_FOR_PATHS = 2048 };

/* The next of the paths, from *at. */
static bool next_path(const read_facts *facts, size_t *at, bytes *path)
{
    if (*at >= facts->paths.len)
        return false;
    *path = bytes_of(facts->paths.ptr + *at);
    *at += path->len + 1;
    return true;
}

static void show(read_watch *w, bytes path, bool with_contents)
{
    if (w->seen != TRUTH_YES && path_pattern_reaches(w->pattern, path, with_contents ? REACH_SOME : REACH_ITSELF))
        w->seen = with_contents ? TRUTH_UNDECIDED : TRUTH_YES;
}

static read_watch *add_watch(ledger *l, bytes pattern, truth seen)
{
    read_watch *w = arena_alloc(&l->arena, sizeof *w);
    const path_pattern *copy = w ? path_pattern_new(&l->arena, pattern) : NULL;
    if (!copy)
        return NULL;
    *w = (read_watch){ copy, seen, l->reads.watches };
    return l->reads.watches = w;
}

const read_watch *ledger_watch_reads(ledger *l, const path_pattern *pattern)
{
    read_watch *w = l->reads.watches;
    for (; w; w = w->next)
        if (bytes_equal(path_pattern_text(w->pattern), path_pattern_text(pattern)))
            return w;
    w = add_watch(l, path_pattern_text(pattern), TRUTH_NO);
    bytes path;
    for (size_t at = 0; w && next_path(&l->reads, &at, &path);)
        show(w, path, false);
    if (w && l->reads.others.len)
        show(w, buf_bytes(&l->reads.others), true);
    return w;
}

truth read_watch_seen(const read_watch *w)
{
    return w->seen;
}

static void widen_others(buf *others, bytes path)
{
    if (others->len == 0)
        buf_add(others, path);
    while (others->len > 1 && !path_is_within(path, buf_bytes(others))) {
        size_t end = others->len - 1;
        while (end > 1 && others->ptr[end] != '/')
            end--;
        buf_truncate(others, end);
    }
}

static bool has_path(const read_facts *facts, bytes path)
{
    bytes known;
    for (size_t at = 0; next_path(facts, &at, &known);)
        if (bytes_equal(known, path))
            return true;
    return false;
}

bool ledger_note_read(ledger *l, bytes path, bool with_contents)
{
    read_facts *facts = &l->reads;
    if (!with_contents && has_path(facts, path))
        return true;
    if (with_contents || facts->paths.len + path.len >= ROOM_FOR_PATHS) {
        widen_others(&facts->others, path);
    } else {
        char *room = buf_extend(&facts->paths, path.len + 1);
        if (room) {
            memcpy(room, path.ptr, path.len);
            room[path.len] = '\0';
        }
    }
    if (facts->paths.failed || facts->others.failed)
        return facts->paths.failed = facts->others.failed = false;
    for (read_watch *w = facts->watches; w; w = w->next)
        show(w, path, with_contents);
    return true;
}

bool ledger_has_reads(const ledger *l)
{
    return l->reads.paths.len || l->reads.others.len;
}

void ledger_save_reads(const ledger *l, buf *out)
{
    wire_put_bytes(out, buf_bytes(&l->reads.paths));
    wire_put_bytes(out, buf_bytes(&l->reads.others));
    for (const read_watch *w = l->reads.watches; w; w = w->next) {
        wire_put_bytes(out, path_pattern_text(w->pattern));
        wire_put(out, w->seen);
    }
    wire_put_bytes(out, BYTES(""));
}

bool ledger_load_reads(ledger *l, wire *w)
{
    bytes paths = wire_bytes(w), others = wire_bytes(w);
    if (!wire_expect(w, !ledger_has_reads(l) && paths.len <= ROOM_FOR_PATHS && (!others.len || others.ptr[0] == '/')))
        return true;
    buf_add(&l->reads.paths, paths);
    buf_add(&l->reads.others, others);
    for (bytes pattern; (pattern = wire_bytes(w)).len && wire_expect(w, !path_pattern_problem(pattern));)
        if (!add_watch(l, pattern, (truth)wire_number_to(w, TRUTH_YES)))
            return false;
    return !l->reads.paths.failed && !l->reads.others.failed;
}
