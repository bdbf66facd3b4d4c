/* hutch policy suggest */
#include "cli/cli.h"
#include "cli/log_entry.h"
#include "cli/policy.h"
#include "cli/saved_file.h"
#include "cli/suggest_calls.h"
#include "cli/text_file.h"
#include "core/net/url.h"
#include "core/run/sandbox.h"

#include <stdio.h>

typedef struct {
    workshop shop;
    map tools;       /* each has its calls */
    map other_rules; /* whole lines */
    map looked_up;   /* paths */
    bool has_gap;
} findings;

static bool is_one_word(bytes text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] <= ' ' || text.ptr[i] > '~' || strchr("\"'`#$,\\", text.ptr[i]))
            return false;
    return text.len > 0;
}

static void file_rule(findings *f, const char *effect, bytes method, const buf *pattern)
{
    buf line = { .failed = pattern->failed };
    buf_printf(&line, "allow %s %.*s%s", effect, BYTES_ARG(method), method.len ? " " : "");
    (is_one_word(buf_bytes(pattern)) ? buf_add : add_quoted)(&line, buf_bytes(pattern));
    file_take(&f->shop, &f->other_rules, &line);
}

static void note_arguments(findings *f, filed *called, const json *args)
{
    buf text = { 0 };
    json_write(&text, args);
    filed *made = file_take(&f->shop, &called->inner, &text);
    if (made)
        made->value = args;
}

/* A call that the application changed must be allowed as it was, too. */
static bool note_call(findings *f, const json *entry)
{
    bytes name = entry_text(entry, "tool");
    const json *args = json_get(entry, "args");
    tools *valid = NULL;
    bool is_tool = args && name.len && strlen(name.ptr) == name.len &&
                   tools_new(&(hutch_tool){ sizeof(hutch_tool), .name = name.ptr }, 1, &valid, NULL) == HUTCH_OK;
    tools_free(valid);
    if (!is_tool)
        return false;
    buf text = { 0 };
    buf_add(&text, name);
    filed *t = file_take(&f->shop, &f->tools, &text);
    if (t)
        note_arguments(f, t, args);
    if (t && json_get(entry, "original"))
        note_arguments(f, t, json_get(entry, "original"));
    return true;
}

static bool note_path(findings *f, const char *access, bytes path, bool with_contents)
{
    if (!bytes_starts(path, BYTES("/")))
        return false;
    buf pattern = { 0 };
    for (size_t i = 0; i < path.len; i++) {
        buf_add_text(&pattern, path.ptr[i] && strchr("*?[{\\", path.ptr[i]) ? "\\" : "");
        buf_add_char(&pattern, path.ptr[i]);
    }
    buf_add_text(&pattern, with_contents ? "/**" : "");
    file_rule(f, access, BYTES(""), &pattern);
    buf_free(&pattern);
    return true;
}

/* The log does not say whether what was moved is a folder. */
static bool note_file(findings *f, const json *entry)
{
    bytes operation = entry_text(entry, "op"), path = entry_text(entry, "path"), to = entry_text(entry, "to");
    if (bytes_is(operation, "rename") || (bytes_is(operation, "link") && to.len))
        return note_path(f, "read", path, true) && note_path(f, "write", path, true) && note_path(f, "write", to, true);
    if (bytes_is(operation, "stat")) {
        buf text = { 0 };
        buf_add(&text, path);
        file_take(&f->shop, &f->looked_up, &text);
        return bytes_starts(path, BYTES("/"));
    }
    bool reads = bytes_is(operation, "read") || bytes_is(operation, "list");
    return operation.len && note_path(f, reads ? "read" : "write", path, false) &&
           (!json_get(entry, "reads") || note_path(f, "read", path, false));
}

/* A path can be looked up if a rule allows anything at it or in it, so most need no rule of their own. */
static void note_lookups(findings *f)
{
    buf text = { 0 };
    FILED_EACH (line, &f->other_rules)
        buf_printf(&text, "%.*s\n", BYTES_ARG(line->node.key));
    policy so_far = { 0 };
    policy_parse(&f->shop.arena, buf_bytes(&text), &(json){ .type = JSON_OBJECT }, &so_far, NULL);
    buf_free(&text);
    FILED_EACH (path, &f->looked_up) {
        const rule *r = so_far.first;
        while (r && !(r->path && path_pattern_reaches(r->path, path->node.key, REACH_SOME)))
            r = r->next;
        if (!r)
            note_path(f, "read", path->node.key, false);
    }
}

static bool note_request(findings *f, const json *entry)
{
    bytes method = entry_text(entry, "method");
    url parsed;
    if (!method.len || strspn(method.ptr, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != method.len || bytes_is(method, "ANY") ||
        url_parse(&f->shop.arena, entry_text(entry, "url"), &parsed, NULL) != HUTCH_OK)
        return false;
    buf pattern = { 0 };
    buf_add(&pattern, parsed.origin);
    for (size_t i = 0; i < parsed.path.len; i++)
        buf_printf(&pattern, strchr("*[{", parsed.path.ptr[i]) ? "%%%02X" : "%c", parsed.path.ptr[i]);
    file_rule(f, "fetch", method, &pattern);
    buf_free(&pattern);
    return true;
}

/* False if it is no entry of a log. */
static bool note_entry(findings *f, const json *entry)
{
    bytes kind = entry_text(entry, "kind");
    f->has_gap |= bytes_is(kind, "gap");
    if (!bytes_is(entry_text(entry, "verdict"), "allow"))
        return kind.len > 0;
    if (bytes_is(kind, "call"))
        return note_call(f, entry);
    if (bytes_is(kind, "file"))
        return note_file(f, entry);
    const json *original = json_get(entry, "original");
    return bytes_is(kind, "fetch") && note_request(f, entry) &&
           (!json_get(original, "url") || note_request(f, original));
}

static bool read_lines(findings *f, const char *path)
{
    buf content = { 0 };
    bool ok = text_file_read(path, UINT32_MAX, &content);
    size_t number = 1;
    for (bytes rest = buf_bytes(&content); ok && rest.len; number++) {
        const char *end = memchr(rest.ptr, '\n', rest.len);
        bytes line = { rest.ptr, end ? (size_t)(end - rest.ptr) : rest.len };
        rest = bytes_from(rest, line.len + (end != NULL));
        json *entry;
        if (strspn(line.ptr, " \t\r") < line.len &&
            (json_parse(&f->shop.arena, line, JSON_DEEPEST + 1, &entry, NULL) != HUTCH_OK || !note_entry(f, entry)))
            ok = complain("%s: line %zu is not an entry of a log; give one JSON object a line", path, number);
    }
    buf_free(&content);
    return ok;
}

/* A sandbox is not made with a variable that no rule allows, whether or not a script uses it. */
static void note_variables(findings *f, const journal *j)
{
    journal_entry entry;
    for (size_t at = 0; journal_read(j, &at, &entry);) {
        for (size_t start = 0, end = 0; entry.kind == ENTRY_OPTIONS && end < entry.data.len; end++) {
            const char *equals = entry.data.ptr[end] ? NULL : memchr(entry.data.ptr + start, '=', end - start);
            buf line = { 0 };
            buf_add_text(&line, "allow env ");
            for (const char *c = entry.data.ptr + start; equals && c < equals; c++)
                if (((uint8_t)*c & 0xC0) != 0x80) /* what a rule cannot spell is a `?` */
                    buf_add(&line, is_one_word((bytes){ c, 1 }) && !strchr("*[{", *c) ? (bytes){ c, 1 } : BYTES("?"));
            if (equals)
                file_take(&f->shop, &f->other_rules, &line);
            buf_free(&line);
            start = entry.data.ptr[end] ? start : end + 1;
        }
    }
}

static bool read_saved(findings *f, const saved_file *file)
{
    hutch_sandbox *box = saved_file_load(file);
    hutch_data *data = NULL;
    hutch_error err;
    json *entries = NULL;
    bool ok =
        box &&
        ((hutch_log(box, &data, &err) == HUTCH_OK && json_parse(&f->shop.arena, bytes_of(hutch_data_get(data, NULL)),
                                                                JSON_DEEPEST + 2, &entries, &err) == HUTCH_OK) ||
         complain("%s", err.message));
    for (const json *entry = entries ? entries->first : NULL; entry && ok; entry = entry->next)
        ok = note_entry(f, entry) ||
             complain("%s: no rule can name what entry %.*s did", file->path, BYTES_ARG(entry_text(entry, "entry")));
    if (box && ok)
        note_variables(f, &box->journal);
    hutch_data_free(data);
    hutch_sandbox_free(box);
    return ok;
}

/* JSON Lines start with a brace, after any byte order mark and spaces, in UTF-8 or UTF-16. */
static bool is_json_lines(bytes data)
{
    while (data.len && strchr("\xEF\xBB\xBF\xFE\xFF \t\r\n", data.ptr[0]))
        data = bytes_from(data, 1);
    return data.len == 0 || data.ptr[0] == '{' || data.ptr[0] == '[';
}

static bool print(findings *f)
{
    buf out = { 0 };
    buf_add_text(&out, "# Allows what the recorded run did. Widen it where other runs may differ.\n");
    if (f->has_gap)
        buf_add_text(&out, "# The log has lost its oldest entries, so what they did is missing here.\n");
    note_lookups(f);
    FILED_EACH (t, &f->tools)
        suggest_calls(&f->shop, t, &out);
    FILED_EACH (line, &f->other_rules)
        buf_printf(&out, "%.*s\n", BYTES_ARG(line->node.key));
    policy unused;
    hutch_error err;
    bool ok =
        ((!out.failed && !f->shop.failed) || complain("out of memory")) &&
        ((fputs(buf_bytes(&out).ptr, stdout) >= 0 && fflush(stdout) == 0) ||
         complain("cannot write to standard output")) &&
        (policy_parse(&f->shop.arena, buf_bytes(&out), &(json){ .type = JSON_OBJECT }, &unused, &err) == HUTCH_OK ||
         complain("this suggestion cannot be used as it is: %s", err.message));
    buf_free(&out);
    return ok;
}

bool policy_suggest(const settings *given, const char *log_path)
{
    settings named = *given;
    named.operands = given->operands + 1;
    saved_file file;
    findings f = { 0 };
    bool ok = saved_file_read(&named, &file) &&
              (is_json_lines(buf_bytes(&file.data)) ? read_lines(&f, log_path) : read_saved(&f, &file)) && print(&f);
    saved_file_free(&file);
    arena_free(&f.shop.arena);
    return ok;
}
