#include "core/policy/parse_target.h"

#include "core/policy/glob.h"
#include "core/policy/parse_value.h"

/* A glob of tools or variables. */
static bool parse_names(scanner *s, const char *expected, const char *noun, bytes *glob)
{
    *glob = scan_word(s);
    if (glob->len == 0)
        return scan_fail_expecting(s, expected, "");
    if (strchr("\"'`", glob->ptr[0]))
        return scan_fail(s, glob->ptr, "write a %s's name without quotes", noun);
    const char *problem = glob_problem(*glob), *comma = memchr(glob->ptr, ',', glob->len);
    if (problem)
        return scan_fail(s, glob->ptr, "%s", problem);
    return !comma || scan_fail(s, comma, "a rule names one %s or glob; write a rule for each", noun);
}

static bool parse_tools(scanner *s, bytes *glob)
{
    return parse_names(s, "a tool's name, or a glob such as `stripe.*`", "tool", glob);
}

static bool parse_variables(scanner *s, bytes *glob)
{
    if (!parse_names(s, "a variable's name, or a glob such as `APP_*`", "variable", glob))
        return false;
    return (glob->ptr[0] != '$' && !memchr(glob->ptr, '=', glob->len)) ||
           scan_fail(s, glob->ptr, "write only the variable's name, with no `$` or value");
}

static bool parse_bare_pattern(scanner *s, const char *expected, bytes *word)
{
    *word = scan_word(s);
    if (word->len == 0)
        return scan_fail_expecting(s, expected, "");
    if (strchr("'`", word->ptr[0]))
        return scan_fail(s, word->ptr, "write this in straight double quotes, or in none");
    const char *dollar = memchr(word->ptr, '$', word->len);
    if (dollar)
        return scan_fail(s, dollar, "a $name can stand only for a whole pattern; for a plain `$`, use double quotes");
    if (s->taken < s->line.text.ptr + s->line.text.len && *s->taken != ' ' && *s->taken != '\t')
        return scan_fail(s, s->taken, "put the pattern in double quotes if this is part of it, or a space before this");
    return word->ptr[word->len - 1] != ',' ||
           scan_fail(s, s->taken - 1, "a rule has one pattern; write a rule for each");
}

/* A word, a string or a $name. `stand_in` takes the place of a $name whose value is not known yet. */
static bool parse_pattern(scanner *s, const char *expected, bytes stand_in, bytes *written, bytes *pattern)
{
    bytes rest = scan_rest(s);
    if (!bytes_starts(rest, BYTES("\"")) && !bytes_starts(rest, BYTES("$"))) {
        bool parsed = parse_bare_pattern(s, expected, pattern);
        *written = *pattern;
        return parsed;
    }
    operand given;
    if (!parse_operand(s, &given))
        return false;
    *written = given.text;
    *pattern = given.from_context && s->context->type == JSON_NULL ? stand_in : given.value.text;
    if (bytes_starts(scan_rest(s), BYTES("/")))
        return scan_fail(s, s->at, "a string or a $name must be the whole pattern");
    return pattern->ptr == stand_in.ptr || given.value.kind == SCALAR_TEXT ||
           scan_fail(s, written->ptr, "`%.*s` must be a string", SHOWN_ARG(*written));
}

static bool parse_path(scanner *s, bytes *written, const path_pattern **out)
{
    bytes pattern;
    if (!parse_pattern(s, "a path, or a glob such as `/data/**`", BYTES("/$"), written, &pattern))
        return false;
    const char *problem = path_pattern_problem(pattern);
    if (problem)
        return scan_fail(s, written->ptr, "%s", problem);
    *out = path_pattern_new(s->arena, pattern);
    return *out || scan_fail_memory(s);
}

static bool is_method_list(bytes word)
{
    for (size_t i = 0; i < word.len; i++) {
        bool joins = word.ptr[i] == ',' && i > 0 && i + 1 < word.len && word.ptr[i - 1] != ',';
        if (!joins && (word.ptr[i] < 'A' || word.ptr[i] > 'Z'))
            return false;
    }
    return true;
}

/* They are there if the next word cannot be a URL. */
static bool parse_methods(scanner *s, bytes *methods)
{
    scanner ahead = *s;
    bytes word = scan_word(&ahead);
    for (size_t i = 0; i < word.len; i++)
        if (word.ptr[i] == ':' || word.ptr[i] == '.' || word.ptr[i] == '/' || word.ptr[i] == '$' || word.ptr[i] == '"')
            return true;
    if (word.len == 0 || scan_rest(&ahead).len == 0)
        return true;
    scan_word(s);
    if (bytes_is(word, "*"))
        return true;
    if (bytes_is(word, "ANY") || bytes_is(word, "ALL"))
        return scan_fail(s, word.ptr, "for any method, write none");
    *methods = word;
    return is_method_list(word) ||
           scan_fail(s, word.ptr, "write a method in capitals, and several with only commas between: `GET,POST`");
}

static bool parse_requests(scanner *s, rule *r)
{
    bytes pattern;
    if (!parse_methods(s, &r->methods) || !parse_pattern(s, "a URL such as `https://api.example.com/v1/**`",
                                                         BYTES("https://unknown.invalid"), &r->target, &pattern))
        return false;
    url_pattern *parsed = scan_alloc(s, sizeof *parsed);
    if (!parsed)
        return false;
    const char *problem = "";
    hutch_status status = url_pattern_parse(s->arena, pattern, parsed, &problem);
    if (r->kind != RULE_ALLOW && parsed->omits_port) /* doubt goes against the request */
        parsed->port = 0;
    r->url = parsed;
    return status == HUTCH_OK ||
           (status == HUTCH_NO_MEMORY ? scan_fail_memory(s) : scan_fail(s, r->target.ptr, "%s", problem));
}

bool parse_target(scanner *s, rule *r)
{
    static const char *const effects[ON_KINDS] = {
        [ON_CALL] = "call", [ON_READ] = "read", [ON_WRITE] = "write", [ON_FETCH] = "fetch", [ON_ENV] = "env",
    };
    const char *start = scan_rest(s).ptr;
    while (r->effect < ON_KINDS && !scan_keyword(s, effects[r->effect]))
        r->effect++;
    if (r->effect == ON_KINDS)
        return scan_fail_expecting(s, "`call` and then a tool's name, or `read`, `write`, `fetch` or `env`",
                                   "call read write fetch env");
    if (r->effect == ON_CALL)
        return parse_tools(s, &r->target);
    if (r->kind == RULE_LIMIT)
        return scan_fail(s, start, "`limit` is only for `call`; the sandbox's limits bound files and requests");
    if (r->effect == ON_FETCH)
        return parse_requests(s, r);
    if (r->kind == RULE_ASK)
        return scan_fail(s, start, "`ask` is only for `call` and `fetch`, since nothing else can wait");
    return r->effect == ON_ENV ? parse_variables(s, &r->target) : parse_path(s, &r->target, &r->path);
}

bool parse_after(scanner *s, rule *r)
{
    if (r->effect == ON_ENV)
        return scan_fail(s, s->taken - strlen("after"),
                         "a script has its variables from the start, so no `after` could hold for them");
    if (scan_keyword(s, "read"))
        return parse_path(s, &r->after, &r->after_read);
    if (!scan_keyword(s, "call"))
        return scan_fail_expecting(s, "`call` and then a tool's name, or `read` and a path", "call read");
    return parse_tools(s, &r->after);
}
