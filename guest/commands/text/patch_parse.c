/* Finds unified, context and normal diffs, and git's headers, among any other text. */
#include "commands/text/patch.h"

#include "kernel/host.h"

static _Noreturn void malformed(const patch_input *in)
{
    span line = in->at < in->count ? in->lines[in->at] : span_of(" \n");
    cmd_fail(in->c, "**** malformed patch at line %zu: %.*s", smaller(in->at + 1, in->count), (int)line.len, line.ptr);
}

/* A line, less the patch's indent. Empty past the end. */
static span peek(const patch_input *in, size_t ahead)
{
    if (in->at + ahead >= in->count)
        return span_of("");
    span line = in->lines[in->at + ahead];
    for (size_t i = 0; i < in->indent && line.len && (*line.ptr == ' ' || *line.ptr == '\t'); i++)
        line = span_from(line, 1);
    return line;
}

static bool ends_with_return(span line)
{
    return line.len > 1 && line.ptr[line.len - 2] == '\r' && line.ptr[line.len - 1] == '\n';
}

static char *trimmed(span text)
{
    while (text.len && is_space(text.ptr[text.len - 1]))
        text.len--;
    return task_memdup(text.ptr, text.len);
}

/* Reads a name in C's quotes, and leaves *p after it. */
static char *unquote(const char **p)
{
    static const char letters[] = "abtnvfr";
    str name = { 0 };
    for (++*p; **p && **p != '"';) {
        char c = *(*p)++;
        if (c == '\\' && strspn(*p, "01234567") >= 3) {
            c = (char)(((*p)[0] & 7) << 6 | ((*p)[1] & 7) << 3 | ((*p)[2] & 7));
            *p += 3;
        } else if (c == '\\' && **p) {
            c = *(*p)++;
            c = (char)(strchr(letters, c) ? '\a' + (strchr(letters, c) - letters) : c);
        }
        str_add_char(&name, c);
    }
    *p += **p == '"';
    return str_text(&name);
}

static const char *strip_folders(const char *name, int64_t count)
{
    for (const char *slash; count && (slash = strchr(name, '/')); count--)
        name = slash + strspn(slash, "/");
    return count > 0 || !*name ? NULL : name;
}

/* A name with spaces needs quotes, or a tab after it. */
static char *take_name(const char **p)
{
    *p += strspn(*p, " \t");
    if (**p == '"')
        return unquote(p);
    span name = { *p, strcspn(*p, strchr(*p, '\t') ? "\t" : " ") };
    *p += name.len;
    return trimmed(name);
}

/* diff -N dates a missing file at the start of 1970, in any zone. */
static bool is_epoch(const char *stamp)
{
    stamp += strspn(stamp, " \t");
    span s = span_of(stamp);
    return span_starts(s, "1970-01-01 ") || span_starts(s, "1969-12-31 ") ||
           (span_starts(s, "Thu Jan  1 ") && strstr(stamp, " 1970")) ||
           (span_starts(s, "Wed Dec 31 ") && strstr(stamp, " 1969"));
}

static void read_side(const patch_input *in, span text, patch_side *side)
{
    const char *p = trimmed(text), *name = take_name(&p);
    bool is_null = same_text(name, "/dev/null");
    *side =
        (patch_side){ is_null ? NULL : strip_folders(name, in->strip), p, true, is_null || is_epoch(p), side->mode };
}

static bool take_prefix(span *line, const char *prefix)
{
    bool found = span_starts(*line, prefix);
    if (found)
        *line = span_from(*line, strlen(prefix));
    return found;
}

static void read_git_names(const patch_input *in, span text, file_patch *patch)
{
    const char *p = trimmed(text);
    for (int f = 0; f < 2; f++)
        patch->sides[f] = (patch_side){ .name = strip_folders(take_name(&p), in->strip), .stamp = "", .named = true };
}

/* Returns whether the line asks for a change. */
static bool read_git_line(span line, file_patch *patch)
{
    static const char *const modes[] = { "old mode ", "new mode ", "deleted file mode ", "new file mode " };
    for (size_t i = 0; i < COUNT(modes); i++) {
        if (!take_prefix(&line, modes[i]))
            continue;
        for (; line.len && is_digit(*line.ptr); line = span_from(line, 1))
            patch->sides[i % 2].mode = patch->sides[i % 2].mode * 8 + (uint32_t)(*line.ptr - '0');
        patch->sides[!(i % 2)].absent |= i >= 2;
        return true;
    }
    patch->renames |= span_starts(line, "rename to ");
    patch->copies |= span_starts(line, "copy to ");
    patch->binary |= span_starts(line, "GIT binary patch");
    return patch->renames || patch->copies || patch->binary;
}

/* Reads "N" or "N,M". `second` is left alone if there is no M. The input ends in a NUL, so this cannot run off it. */
static bool take_pair(const char **p, int64_t *first, int64_t *second)
{
    uint64_t number;
    if (!take_number(p, &number) || number > INT32_MAX)
        return false;
    *first = (int64_t)number;
    if (**p != ',')
        return true;
    ++*p;
    if (!take_number(p, &number) || number > INT32_MAX)
        return false;
    *second = (int64_t)number;
    return true;
}

/* Reads "FIRST[,LAST]" into one side of the hunk. */
static bool take_range(const char **p, patch_hunk *hunk, int f)
{
    int64_t last = -1;
    if (!take_pair(p, &hunk->start[f], &last))
        return false;
    hunk->length[f] = last < 0 ? 1 : last + 1 - hunk->start[f];
    return hunk->length[f] >= 0;
}

static bool read_normal_command(span line, patch_hunk *hunk)
{
    const char *p = line.ptr;
    if (!take_range(&p, hunk, 0) || !*p || !strchr("acd", *p))
        return false;
    char letter = *p++;
    if (!take_range(&p, hunk, 1) || p[strspn(p, " \t\r")] != '\n')
        return false;
    if (letter != 'c') {
        hunk->start[letter == 'd']++;
        hunk->length[letter == 'd'] = 0;
    }
    return true;
}

/* Adds the present line, less `skipped` bytes, and moves past it and any remark that it lacks a newline. */
static void add_line(patch_input *in, patch_hunk *hunk, char mark, size_t skipped)
{
    span text = peek(in, 0);
    if (in->drop_returns && ends_with_return(text)) {
        text.ptr = task_memdup(text.ptr, --text.len);
        ((char *)text.ptr)[text.len - 1] = '\n';
    }
    if (text.len && text.ptr[text.len - 1] != '\n') {
        put_text(&in->c->out, "patch unexpectedly ends in middle of line\n");
        in->count = in->at;
        if (mark != ' ')
            malformed(in);
    }
    text = text.len ? span_from(text, smaller(skipped, text.len - 1)) : span_of("\n");
    in->at += in->at < in->count;
    if (span_starts(peek(in, 0), "\\")) {
        text.len--;
        in->at++;
    }
    if (!(hunk->count & (hunk->count - 1)))
        hunk->lines = task_resize_array(hunk->lines, 2 * hunk->count + 1, sizeof *hunk->lines);
    hunk->lines[hunk->count++] = (patch_line){ mark, text };
}

static bool read_normal(patch_input *in, patch_hunk *hunk)
{
    if (!read_normal_command(peek(in, 0), hunk))
        return false;
    in->at++;
    for (int f = 0; f < 2; f++) {
        if (f && hunk->length[0] && hunk->length[1] && !span_starts(peek(in, 0), "---"))
            malformed(in);
        in->at += f && hunk->length[0] && hunk->length[1];
        for (int64_t i = 0; i < hunk->length[f]; i++) {
            if (!span_starts(peek(in, 0), f ? ">" : "<"))
                malformed(in);
            add_line(in, hunk, "-+"[f], 2);
        }
    }
    return true;
}

static bool read_unified(patch_input *in, patch_hunk *hunk)
{
    span line = peek(in, 0);
    if (!take_prefix(&line, "@@ "))
        return false;
    const char *p = line.ptr;
    for (int f = 0; f < 2; f++) {
        hunk->length[f] = 1;
        if (*p++ != "-+"[f] || !take_pair(&p, &hunk->start[f], &hunk->length[f]))
            malformed(in);
        hunk->start[f] += !hunk->length[f];
        p += *p == ' ';
    }
    if (*p != '@')
        malformed(in);
    hunk->heading = span_of(trimmed(span_between(p + strspn(p, "@"), line.ptr + line.len)));
    in->at++;
    for (int64_t left[] = { hunk->length[0], hunk->length[1] }; left[0] || left[1];) {
        line = peek(in, 0);
        if (!line.len && left[1] > 3)
            cmd_fail(in->c, "**** unexpected end of file in patch");
        bool bare = !line.len || *line.ptr == '\n' || *line.ptr == '\t' || (in->drop_returns && *line.ptr == '\r');
        char mark = (char)(bare ? ' ' : *line.ptr);
        left[0] -= mark != '+';
        left[1] -= mark != '-';
        if ((mark != ' ' && mark != '-' && mark != '+') || left[0] < 0 || left[1] < 0)
            malformed(in);
        add_line(in, hunk, mark, !bare);
    }
    return true;
}

/* One half of a context hunk. It has no lines if it would hold only context. */
static patch_hunk read_half(patch_input *in, patch_hunk *hunk, int f)
{
    patch_hunk half = { 0 };
    span line = peek(in, 0);
    if (!take_prefix(&line, f ? "--- " : "*** ") || !take_range(&line.ptr, hunk, f))
        malformed(in);
    in->at++;
    while ((int64_t)half.count < hunk->length[f]) {
        line = peek(in, 0);
        bool marked = line.len > 1 && strchr(f ? " +!" : " -!", *line.ptr) && is_gap(line.ptr[1]);
        if (!marked && !half.count && (!span_starts(line, "\n") || (f && hunk->count)))
            break;
        if (!marked && !span_starts(line, "\n"))
            malformed(in);
        add_line(in, &half, (char)(marked ? *line.ptr : ' '), 2);
    }
    return half;
}

static bool read_context(patch_input *in, patch_hunk *hunk)
{
    span line = peek(in, 0);
    if (!take_prefix(&line, "***************"))
        return false;
    hunk->heading = span_of(trimmed(line));
    in->at++;
    patch_hunk halves[2] = { read_half(in, hunk, 0) };
    hunk->count = halves[0].count; /* tells the second half that it may be left out */
    halves[1] = read_half(in, hunk, 1);
    hunk->lines = task_resize_array(NULL, halves[0].count + halves[1].count + 1, sizeof *hunk->lines);
    hunk->count = hunk->length[0] = hunk->length[1] = 0;
    for (size_t at[] = { 0, 0 }; at[0] < halves[0].count || at[1] < halves[1].count;) {
        bool has[] = { at[0] < halves[0].count, at[1] < halves[1].count };
        int f = !has[0] || (halves[0].lines[at[0]].mark == ' ' && has[1] && halves[1].lines[at[1]].mark != ' ');
        patch_line next = halves[f].lines[at[f]++];
        at[1] += !f && has[1] && next.mark == ' ';
        next.mark = (char)(next.mark == ' ' ? ' ' : "-+"[f]);
        hunk->length[0] += next.mark != '+';
        hunk->length[1] += next.mark != '-';
        hunk->lines[hunk->count++] = next;
    }
    for (int f = 0; f < 2; f++)
        hunk->start[f] += !hunk->length[f];
    return true;
}

/* Whether hunks begin at the present line. */
static bool find_style(const patch_input *in, file_patch *patch)
{
    span line = peek(in, 0), next = peek(in, 1);
    patch_hunk hunk;
    bool named = in->has_target || patch->index_name || patch->sides[0].named || patch->sides[1].named;
    if (span_starts(line, "@@ -"))
        patch->style = PATCH_UNIFIED;
    else if (span_starts(line, "***************") && span_starts(next, "*** "))
        patch->style = PATCH_CONTEXT;
    else if (named && read_normal_command(line, &hunk) && (span_starts(next, "<") || span_starts(next, ">")))
        patch->style = PATCH_NORMAL;
    else
        return false;
    return true;
}

/* Stops at the first hunk, or at the end of a git header that asks for a change and has none. */
static bool read_header(patch_input *in, file_patch *patch)
{
    bool from_git = false, acts = false, starred = false;
    for (; in->at < in->count; in->at++) {
        in->indent = strspn(in->lines[in->at].ptr, " \t");
        span line = peek(in, 0);
        if (find_style(in, patch))
            return true;
        if (take_prefix(&line, "diff --git ")) {
            if (acts)
                return true;
            read_git_names(in, line, patch);
            from_git = true;
        } else if (take_prefix(&line, "*** ")) {
            read_side(in, line, &patch->sides[0]);
            starred = true;
        } else if (take_prefix(&line, "--- ")) {
            read_side(in, line, &patch->sides[starred && !span_starts(peek(in, 1), "+++ ")]);
            patch->has_returns = ends_with_return(line);
        } else if (take_prefix(&line, "+++ ")) {
            read_side(in, line, &patch->sides[1]);
            patch->has_returns = ends_with_return(line);
        } else if (take_prefix(&line, "Index:")) {
            const char *p = trimmed(line);
            patch->index_name = strip_folders(take_name(&p), in->strip);
        } else if (from_git) {
            acts |= read_git_line(line, patch);
        }
    }
    return acts;
}

/* A hunk whose header counts too few lines ends early, and GNU patch drops the rest without a word. */
static void note_stray_change(const patch_input *in, const file_patch *patch)
{
    size_t ahead = 0;
    while (span_starts(peek(in, ahead), " "))
        ahead++;
    span line = peek(in, ahead);
    bool is_change = span_starts(line, "+") || (span_starts(line, "-") && !span_starts(line, "--"));
    if (patch->count && patch->style == PATCH_UNIFIED && (is_change || span_starts(line, "@@ -")))
        host_note("patch: line %zu lies after the end of its hunk, so it was not applied as part of it; "
                  "check the line counts in the @@ header before it",
                  in->at + ahead + 1);
}

bool patch_parse(patch_input *in, file_patch *out)
{
    static bool (*const readers[])(patch_input *, patch_hunk *) = { read_normal, read_context, read_unified };
    *out = (file_patch){ .style = PATCH_UNIFIED, .first_line = in->at };
    if (!read_header(in, out))
        return false;
    out->hunks_line = in->at;
    in->drop_returns = out->has_returns = out->has_returns && !in->keep_returns;
    for (patch_hunk hunk = { 0 }; readers[out->style](in, &hunk); hunk = (patch_hunk){ 0 }) {
        if (patch_context(&hunk) == (int64_t)hunk.count) {
            in->at--;
            malformed(in);
        }
        if (!(out->count & (out->count - 1)))
            out->hunks = task_resize_array(out->hunks, 2 * out->count + 1, sizeof hunk);
        out->hunks[out->count++] = hunk;
        task_poll();
    }
    note_stray_change(in, out);
    for (int f = 0; f < 2 && out->count; f++)
        out->sides[f].absent &= !out->hunks->length[f];
    return true;
}
