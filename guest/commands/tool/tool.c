/* tool: calls one of the application's tools. The core checks the arguments and decides, as it does for JavaScript. */
#include "commands/tool/flags.h"
#include "kernel/host.h"

enum { EXIT_TOOL_FAILED = 1, EXIT_BAD_CALL = 2, EXIT_DENIED = 3 };

static const cmd_option tool_options[] = {
    { 0, "KEY", OPT_TEXT,
      "one argument, typed by the tool's schema; repeat it for an array; --a.b is inside an object" },
    { 0, "json", OPT_TEXT, "the arguments as a JSON object; - reads it from standard input" },
    { 0, "list", OPT_FLAG, "list the tools" },
    { 0, "search", OPT_TEXT, "list the tools that best match these words; --limit N gives other than 10" },
    { 0, "rules", OPT_FLAG, "print the policy" },
    { 0, "help", OPT_FLAG, "after a name, describe that tool" },
};

static const char *placeholder(unsigned kinds)
{
    switch (kinds & ~(unsigned)MAY_BE_NULL) {
    case MAY_BE_STRING:
        return " TEXT";
    case MAY_BE_INTEGER:
        return " INTEGER";
    case MAY_BE_NUMBER:
    case MAY_BE_NUMBER | MAY_BE_INTEGER:
        return " NUMBER";
    case MAY_BE_BOOLEAN:
        return "[=false]";
    case MAY_BE_ARRAY:
        return " ITEM|JSON";
    case MAY_BE_OBJECT:
        return " JSON";
    default:
        return " VALUE";
    }
}

static _Noreturn void fail_unknown(cmd *c, const char *name)
{
    const char *advice = host_ask(QUERY_TOOL_UNKNOWN, name, NULL);
    cmd_fail(c, "%s", advice ? advice : "there is no such tool; `tool --list` names them");
}

static int describe(cmd *c, const char *name, const shape *arguments)
{
    const char *declaration = host_ask(QUERY_TOOL_HELP, name, NULL);
    if (!declaration)
        fail_unknown(c, name);
    put_format(&c->out, "Usage: tool %s", name);
    for (const char **key = shape_keys(arguments); *key; key++) {
        shape value = shape_of_member(arguments, *key);
        put_format(&c->out, shape_requires(arguments, *key) ? " --%s%s" : " [--%s%s]", *key,
                   placeholder(shape_kinds(&value)));
    }
    put_format(&c->out, "\n   or: tool %s --json '{...}'\n\n%s", name, declaration);
    return 0;
}

/* In place. Returns the new length. */
static size_t remove_spacing(char *json, size_t len)
{
    size_t kept = 0;
    bool in_string = false, escaped = false;
    for (size_t at = 0; at < len; at++) {
        char c = json[at];
        json[kept] = c;
        kept += in_string || (unsigned char)c > ' ';
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
    }
    return kept;
}

static int call(cmd *c, const char *name, span arguments)
{
    char *answer;
    size_t len;
    guest_message kind = host_call_tool(name, arguments.ptr, arguments.len, &answer, &len);
    if (kind == MESSAGE_VALUE) {
        put(&c->out, answer, remove_spacing(answer, len));
        put_char(&c->out, '\n');
        return 0;
    }
    if (strstr(answer, name))
        cmd_warn(c, "%s", answer);
    else
        cmd_warn(c, "%s: %s", name, answer);
    return kind == MESSAGE_DENIED ? EXIT_DENIED : kind == MESSAGE_BAD_CALL ? EXIT_BAD_CALL : EXIT_TOOL_FAILED;
}

/* What follows `option` and its "=" in `argument`. NULL if it is another option. */
static const char *value_of(const char *argument, const char *option)
{
    size_t len = strlen(option);
    if (strncmp(argument, option, len) != 0 || (argument[len] && argument[len] != '='))
        return NULL;
    return argument + len + (argument[len] == '=');
}

static int search(cmd *c)
{
    const char *limit = "10", *value;
    str words = { 0 }, key = { 0 };
    for (int i = 0; i < c->argc; i++) {
        const char *argument = c->argv[i];
        if ((value = value_of(argument, "--limit")))
            limit = *value || i + 1 == c->argc ? value : c->argv[++i];
        else if ((value = value_of(argument, "--search")) || strncmp(argument, "--", 2) != 0)
            str_printf(&words, "%s%s", words.len ? " " : "", value ? value : argument);
        else
            cmd_usage(c, "--search takes words and --limit, not ‘%s’", argument);
    }
    if (limit[strspn(limit, "0123456789")] || !limit[strspn(limit, "0")] || strlen(limit) > 9)
        cmd_usage(c, "--limit needs a number from 1 up, not ‘%s’", limit);
    str_printf(&key, "%s %s", limit, str_text(&words));
    const char *found = words.len ? host_ask(QUERY_TOOL_SEARCH, str_text(&key), NULL) : NULL;
    if (!found)
        cmd_usage(c, "--search needs a few words, such as `tool --search refund a charge`");
    put_text(&c->out, found);
    if (!*found)
        cmd_warn(c, "no tool matches; try other words, or `tool --list`");
    return !*found;
}

static int tool_run(cmd *c)
{
    if (c->argc == 0)
        cmd_usage(c, "which tool? `tool --list` names them");
    const char *name = c->argv[0];
    if (strcmp(name, "--list") == 0 || strcmp(name, "--rules") == 0) {
        cmd_expect_operands(c, 1, 1);
        const char *text = host_ask(name[2] == 'l' ? QUERY_TOOL_LIST : QUERY_RULES, NULL, NULL);
        put_text(&c->out, text ? text : "");
        return 0;
    }
    if (value_of(name, "--search") || value_of(name, "--limit"))
        return search(c);
    if (*name == '-')
        cmd_usage(c, "the tool's name must come before ‘%s’", name);
    const char *schema = host_ask(QUERY_TOOL_SCHEMA, name, NULL);
    if (!schema)
        fail_unknown(c, name);
    shape arguments = shape_of_arguments(tree_read(span_of(schema), NULL));
    for (int i = 1; i < c->argc; i++)
        if (strcmp(c->argv[i], "--help") == 0)
            return describe(c, name, &arguments);
    return call(c, name, flags_to_json(c, &arguments, c->argv + 1));
}

const command cmd_tool = {
    "tool",
    "NAME [--KEY VALUE]...",
    "Call a tool and print its result as one line of JSON. Exit with 1 if it fails, 2 for a bad call, 3 if it is denied.",
    tool_options,
    COUNT(tool_options),
    tool_run,
    .flags = CMD_RAW_ARGS,
    .trouble_status = EXIT_BAD_CALL,
};
