/* hutch policy, and its `check` */
#include "cli/policy.h"

#include "cli/cli.h"
#include "cli/text_file.h"
#include "core/policy/glob.h"
#include "core/policy/mistakes.h"

#include <stdio.h>

enum { LARGEST_POLICY = 16 << 20 };

/* A character that the set at the start of `rest` has, and the set's length. */
static char example_of_set(bytes rest, size_t *len)
{
    for (*len = 2; *len < rest.len && glob_problem((bytes){ rest.ptr, *len });)
        ++*len;
    char c = '~';
    while (c > '!' && !glob_matches_name((bytes){ rest.ptr, *len }, (bytes){ &c, 1 }))
        c--;
    return c;
}

/* A name that the glob matches, and that a narrower one is unlikely to. NULL when memory runs out. */
static const char *example_of(arena *a, bytes glob)
{
    buf name = { 0 };
    for (size_t len; glob.len; glob = bytes_from(glob, len)) {
        len = glob.ptr[0] == '\\' ? 2 : 1;
        if (glob.ptr[0] == '*' || glob.ptr[0] == '?')
            buf_add_text(&name, glob.ptr[0] == '*' ? "~any~" : "~");
        else if (glob.ptr[0] == '[')
            buf_add_char(&name, example_of_set(glob, &len));
        else
            buf_add_char(&name, glob.ptr[len - 1]);
    }
    const char *copy = name.failed ? NULL : arena_copy(a, buf_bytes(&name));
    buf_free(&name);
    return copy;
}

static bool list_tools(const settings *given, policy_file *file)
{
    if (given->tool_names.count) {
        file->tools = (const char **)given->tool_names.at;
        file->tool_count = given->tool_names.count;
        return true;
    }
    file->tools = (const char **)arena_alloc(&file->arena, (2 * file->policy.count + 1) * sizeof *file->tools);
    bool listed = file->tools != NULL;
    for (const rule *r = file->policy.first; r && listed; r = r->next) {
        const bytes globs[] = { r->effect == ON_CALL ? r->target : BYTES(""), r->after_read ? BYTES("") : r->after };
        for (size_t i = 0; i < COUNT(globs); i++)
            if (globs[i].len && !(file->tools[file->tool_count++] = example_of(&file->arena, globs[i])))
                listed = false;
    }
    return listed || complain("out of memory");
}

static bool read_policy(const settings *given, policy_file *file)
{
    if (!text_file_read(file->path, LARGEST_POLICY, &file->text) ||
        !text_expect_utf8(file->path, buf_bytes(&file->text)))
        return false;
    json *context = arena_alloc(&file->arena, sizeof *context); /* null: the $names are not known */
    hutch_error err;
    if (!context)
        return complain("out of memory");
    if (given->context &&
        (json_parse(&file->arena, bytes_of(given->context), JSON_DEEPEST, &context, &err) != HUTCH_OK ||
         context->type != JSON_OBJECT))
        return complain("--context must be a JSON object, whose keys are the policy's $names");
    if (policy_parse(&file->arena, buf_bytes(&file->text), context, &file->policy, &err) != HUTCH_OK)
        return complain("%s: %s", file->path, err.message);
    return list_tools(given, file);
}

static bool check(const settings *given, const policy_file *file)
{
    const hutch_options options = { .known_tools = file->tools, .known_tool_count = file->tool_count };
    tools *none = NULL;
    hutch_error err;
    hutch_status status = tools_new(NULL, 0, &none, &err);
    if (status == HUTCH_OK)
        status = mistakes_find(&file->policy, none, &options, &err);
    tools_free(none);
    if (status != HUTCH_OK)
        return complain("%s: %s", file->path, err.message);
    printf("%s: %zu rule%s, no mistakes\n", file->path, file->policy.count, file->policy.count == 1 ? "" : "s");
    if (file->tool_count)
        printf("%s are checked when a sandbox is made with the tools.\n",
               given->tool_names.count ? "Fields" : "The names of tools and fields");
    return true;
}

static int run_policy(const settings *given)
{
    bytes verb = bytes_of(given->operands[0]);
    policy_file file = { .path = verb.ptr ? given->operands[1] : NULL };
    bool explains = bytes_is(verb, "explain");
    if (!file.path || (!explains && (given->operands[2] || !(bytes_is(verb, "check") || bytes_is(verb, "suggest"))))) {
        complain("write `hutch policy check FILE`, `explain FILE EFFECT` or `suggest LOG`. See `hutch policy --help`");
        return STATUS_TROUBLE;
    }
    if (!explains && (given->after.count || given->token)) {
        complain("--after and --token are for `hutch policy explain`");
        return STATUS_TROUBLE;
    }
    if (bytes_is(verb, "suggest"))
        return policy_suggest(given, file.path) ? 0 : STATUS_TROUBLE;
    int status = STATUS_TROUBLE;
    if (read_policy(given, &file))
        status = explains ? policy_explain(given, &file, given->operands + 2) : check(given, &file) ? 0 : status;
    buf_free(&file.text);
    arena_free(&file.arena);
    return status;
}

const subcommand policy_subcommand = {
    "policy",
    "check a policy, explain a verdict, or suggest one from a log",
    "Usage: hutch policy check FILE\n"
    "       hutch policy explain FILE EFFECT     exits with 0 for allow, 1 for deny and 75 for ask\n"
    "       hutch policy suggest LOG             LOG is a state, a save, or JSON Lines of log entries\n\n"
    "EFFECT is one of: call TOOL [JSON], read PATH, write PATH, fetch [METHOD] URL, env NAME.\n",
    FLAGS_POLICY | FLAGS_REPORT,
    run_policy,
};
