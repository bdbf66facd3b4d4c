/* Sections: a glob; a path; a name inside that path; another path. */
#include "targets.h"

#include "core/base/utf8.h"
#include "core/policy/glob.h"
#include "core/policy/path_pattern.h"

enum { LONGEST_FOR_PLAIN = 24 };

bool path_is_resolved(bytes path)
{
    buf closed = { 0 };
    buf_add(&closed, path);
    buf_add_char(&closed, '/');
    bool is_resolved = closed.ptr[0] == '/' && path.len && strlen(closed.ptr) == closed.len &&
                       !strstr(closed.ptr, "//") && !strstr(closed.ptr, "/./") && !strstr(closed.ptr, "/../");
    buf_free(&closed);
    return is_resolved;
}

/* By the definition, for a glob without sets. */
static bool matches_plainly(bytes glob, bytes text)
{
    if (!glob.len)
        return !text.len;
    size_t step = text.len ? utf8_char_len(text) : 0;
    if (glob.ptr[0] == '*' && bytes_starts(glob, BYTES("**")))
        return matches_plainly(bytes_from(glob, 1), text);
    if (glob.ptr[0] == '*')
        return matches_plainly(bytes_from(glob, 1), text) || (step && matches_plainly(glob, bytes_from(text, step)));
    if (glob.ptr[0] == '?')
        return step && matches_plainly(bytes_from(glob, 1), bytes_from(text, step));
    glob = bytes_from(glob, glob.ptr[0] == '\\');
    return step && bytes_starts(glob, (bytes){ text.ptr, step }) &&
           matches_plainly(bytes_from(glob, step), bytes_from(text, step));
}

static void check_glob(bytes glob, bytes text)
{
    truth matches = glob_match(glob, text, GLOB_TEXT);
    if (matches == TRUTH_UNDECIDED || glob.len > LONGEST_FOR_PLAIN || text.len > LONGEST_FOR_PLAIN)
        return;
    HOLDS((matches == TRUTH_YES) == glob_matches_name(glob, text));
    HOLDS(!glob_is_plain(glob) || (matches == TRUTH_YES) == bytes_equal(glob, text));
    if (utf8_valid(glob) && utf8_valid(text) && !memchr(glob.ptr, '[', glob.len))
        HOLDS((matches == TRUTH_YES) == matches_plainly(glob, text));
}

static bytes joined(bytes folder, bytes name)
{
    buf path = { 0 };
    buf_add(&path, folder);
    buf_add_char(&path, '/');
    buf_add(&path, name);
    bytes kept = { as_text(buf_bytes(&path)), path.len };
    buf_free(&path);
    return kept;
}

/* What a pattern says of a folder holds for a path in it. */
static void check_pattern(const path_pattern *p, bytes folder, bytes name, bytes other)
{
    bytes inner = joined(folder, name);
    if (!path_is_resolved(folder) || !path_is_resolved(inner))
        return;
    bool matches = path_pattern_reaches(p, inner, REACH_ITSELF);
    truth by_glob = glob_match(path_pattern_text(p), inner, GLOB_PATH);
    HOLDS(by_glob == TRUTH_UNDECIDED || matches == (by_glob == TRUTH_YES));
    HOLDS(!matches || path_pattern_reaches(p, folder, REACH_SOME));
    HOLDS(matches || !path_pattern_reaches(p, folder, REACH_ALL));
    if (path_is_resolved(other) && path_pattern_follows(p, folder, other))
        HOLDS(!matches || path_pattern_reaches(p, joined(other, name), REACH_ITSELF));
}

/* What the application writes under any spelling of a path, it reads back. */
static void check_files(const char *path, const char *other)
{
    hutch_sandbox *box;
    hutch_data *data;
    hutch_error err;
    HOLDS(hutch_sandbox_new(NULL, &box, NULL) == HUTCH_OK);
    hutch_file_write(box, other, "other", strlen("other"), &err);
    if (hutch_file_write(box, path, "content", strlen("content"), &err) == HUTCH_OK) {
        HOLDS(hutch_file_read(box, path, &data, &err) == HUTCH_OK);
        SAME(data_bytes(data), BYTES("content"));
        hutch_data_free(data);
    }
    if (hutch_file_list(box, other, &data, &err) == HUTCH_OK)
        hutch_data_free(data);
    if (hutch_file_remove(box, other, &err) == HUTCH_OK)
        HOLDS(hutch_file_read(box, other, &data, &err) == HUTCH_FILE);
    check_gives_json(hutch_log, box);
    hutch_sandbox_free(box);
}

void fuzz_path(bytes input)
{
    bytes glob = next_section(&input), path = next_section(&input), name = next_section(&input);
    bytes other = next_section(&input);
    arena a = { 0 };
    if (!glob_problem(glob))
        check_glob(glob, path);
    if (!path_pattern_problem(glob))
        check_pattern(path_pattern_new(&a, glob), path, name, other);
    check_files(as_text(path), as_text(other));
    arena_free(&a);
}
