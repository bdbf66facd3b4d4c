#include "cli/cli.h"
#include "cli/limit_flags.h"
#include "core/base/suggest.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    const char *value; /* what it takes, for --help; NULL if nothing */
    unsigned sets;
    bool repeats;
    bool (*take)(settings *to, const char *value);
    const char *help;
} flag;

/* `text` is from malloc, or NULL if that failed. */
static bool append_take(string_list *list, char *text)
{
    char **longer = text ? (char **)realloc((void *)list->at, (list->count + 1) * sizeof *longer) : NULL;
    if (!longer) {
        free(text);
        return complain("out of memory");
    }
    longer[list->count] = text;
    *list = (string_list){ longer, list->count + 1 };
    return true;
}

static bool take_tool(settings *to, const char *value)
{
    size_t name_len = strcspn(value, "=");
    if (!value[name_len] || !value[name_len + 1])
        return complain("--tool takes NAME=COMMAND, as in --tool now='date -u', but got \"%s\"", value);
    return append_take(&to->tool_names, strndup(value, name_len)) &&
           append_take(&to->tool_commands, strdup(value + name_len + 1));
}

static bool take_env(settings *to, const char *value)
{
    bytes name = { value, strcspn(value, "=") };
    if (name.len == 0)
        return complain("--env takes NAME or NAME=VALUE, but got \"%s\"", value);
    const char *content = value[name.len] ? value + name.len + 1 : getenv(value);
    if (!content)
        return complain("--env %s: that variable is not set here. Set it, or write --env %s=VALUE", value, value);
    for (size_t i = 0; i < to->env.count; i++) {
        if (bytes_starts(bytes_of(to->env.at[i]), name) && to->env.at[i][name.len] == '=') {
            free(to->env.at[i]);
            to->env.at[i] = to->env.at[--to->env.count];
        }
    }
    size_t size = name.len + strlen(content) + 2;
    char *entry = malloc(size);
    if (entry)
        snprintf(entry, size, "%.*s=%s", BYTES_ARG(name), content);
    return append_take(&to->env, entry);
}

static bool take_mount(settings *to, const char *value)
{
    return append_take(&to->mounts, strdup(value));
}

/* The value comes from a variable, as other users can read a command line. */
static bool take_secret_header(settings *to, const char *value)
{
    const char *space = strchr(value, ' '), *equals = space ? strchr(space, '=') : NULL;
    if (!equals)
        return complain("--secret-header takes 'URL NAME=VARIABLE', as in 'https://api.example.com/** X-Key=API_KEY'");
    hutch_secret_header header = { sizeof header, .value = getenv(equals + 1) };
    if (!header.value)
        return complain("--secret-header: what follows the = must name an environment variable that is set");
    char *text = strndup(value, (size_t)(equals - value));
    if (!text)
        return complain("out of memory");
    text[space - value] = 0;
    header.url = text;
    header.name = text + (space - value) + strspn(space, " ");
    buf_add(&to->secret_headers, (bytes){ (const char *)&header, sizeof header });
    return append_take(&to->secret_texts, text) && (!to->secret_headers.failed || complain("out of memory"));
}

static bool take_limit(settings *to, const char *value)
{
    size_t name_len = strcspn(value, "=");
    if (!value[name_len])
        return complain("--limit takes NAME=VALUE, as in --limit calls=100, but got \"%s\"", value);
    return limit_set(&to->limits, (bytes){ value, name_len }, value + name_len + 1);
}

static bool take_cpu(settings *to, const char *value)
{
    return limit_set(&to->limits, BYTES("cpu_seconds"), value);
}

static bool take_memory(settings *to, const char *value)
{
    return limit_set(&to->limits, BYTES("memory_mb"), value);
}

static bool take_policy(settings *to, const char *value)
{
    to->policy_path = value;
    return true;
}

static bool take_token(settings *to, const char *value)
{
    to->token = value;
    return true;
}

static bool take_audience(settings *to, const char *value)
{
    to->audience = value;
    return true;
}

static bool take_signing_key(settings *to, const char *value)
{
    to->signing_key = value;
    return true;
}

static bool take_expires(settings *to, const char *value)
{
    to->expires = value;
    return true;
}

static bool take_trusted_key(settings *to, const char *value)
{
    return append_take(&to->trusted_keys, strdup(value));
}

static bool take_revoked(settings *to, const char *value)
{
    return append_take(&to->revoked, strdup(value));
}

static bool take_after(settings *to, const char *value)
{
    return append_take(&to->after, strdup(value));
}

static bool take_tool_name(settings *to, const char *value)
{
    return append_take(&to->tool_names, strndup(value, strcspn(value, "=")));
}

static bool take_context(settings *to, const char *value)
{
    to->context = value;
    return true;
}

static bool take_timezone(settings *to, const char *value)
{
    to->timezone = value;
    return true;
}

static bool take_javascript(settings *to, const char *value)
{
    to->javascript = value;
    return true;
}

static bool take_shell(settings *to, const char *value)
{
    to->shell = value;
    return true;
}

static bool take_stdin(settings *to, const char *value)
{
    return to->from_stdin = true;
}

static bool take_json(settings *to, const char *value)
{
    return to->json = true;
}

static bool take_state(settings *to, const char *value)
{
    to->state_path = value;
    return true;
}

static bool take_key(settings *to, const char *value)
{
    to->key_path = value;
    return true;
}

static bool take_audit(settings *to, const char *value)
{
    to->audit_path = value;
    return true;
}

static bool take_redact(settings *to, const char *value)
{
    return append_take(&to->redact, strdup(value));
}

static bool take_verify(settings *to, const char *value)
{
    return to->verify = true;
}

static bool take_by(settings *to, const char *value)
{
    to->by = value;
    return true;
}

static bool take_reset_variables(settings *to, const char *value)
{
    return to->reset_variables = true;
}

static bool take_cancel(settings *to, const char *value)
{
    return to->cancel = true;
}

static bool take_html(settings *to, const char *value)
{
    return to->html = true;
}

static bool take_until(settings *to, const char *value)
{
    to->until = value[strspn(value, "0123456789")] ? 0 : strtoull(value, NULL, 10);
    return to->until || complain("--until takes the number of a journal entry, as `hutch log` shows them");
}

static bool take_help(settings *to, const char *value)
{
    return to->help = true;
}

static const flag flags[] = {
    { "-e", "JS", FLAGS_SCRIPT | FLAGS_REPLAY, false, take_javascript,
      "run this JavaScript, and print its last value as JSON" },
    { "-c", "SHELL", FLAGS_SCRIPT | FLAGS_REPLAY, false, take_shell, "run this shell script" },
    { "-", NULL, FLAGS_SCRIPT, false, take_stdin, "read the script from standard input" },
    { "--json", NULL, FLAGS_SCRIPT | FLAGS_REPORT, true, take_json,
      "print only JSON, one line for each result or entry" },
    { "--tool", "NAME=COMMAND", FLAGS_SANDBOX, true, take_tool, "offer a host program: JSON in, the result out" },
    { "--policy", "FILE", FLAGS_SANDBOX | FLAGS_TOKEN, false, take_policy, "allow only what these rules allow" },
    { "--tool", "NAME", FLAGS_POLICY, true, take_tool_name, "a tool that exists; with any, rules may name no other" },
    { "--after", "EFFECT", FLAGS_POLICY, true, take_after, "suppose an earlier 'call TOOL [JSON]' or 'read PATH'" },
    { "--context", "JSON", FLAGS_SANDBOX | FLAGS_POLICY, false, take_context,
      "an object that holds the policy's $names" },
    { "--token", "TOKEN", FLAGS_SANDBOX | FLAGS_POLICY, false, take_token,
      "allow only what this token, or file, allows" },
    { "--trusted-key", "KEY", FLAGS_SANDBOX | FLAGS_POLICY, true, take_trusted_key,
      "a public key that may issue it, or a file of them" },
    { "--revoked", "ID", FLAGS_SANDBOX | FLAGS_POLICY, true, take_revoked, "a revoked id, or a file of them" },
    { "--audience", "NAME", FLAGS_SANDBOX | FLAGS_POLICY | FLAGS_TOKEN, false, take_audience, "who the token is for" },
    { "--key", "FILE", FLAGS_TOKEN, false, take_signing_key, "the issuer's secret key" },
    { "--expires", "TIME", FLAGS_TOKEN, false, take_expires, "from now, such as 90s, 15m, 1h or 30d" },
    { "--mount", "HOST:GUEST", FLAGS_SANDBOX, true, take_mount, "show a host folder, read-only; add :rw or :overlay" },
    { "--env", "NAME[=VALUE]", FLAGS_SANDBOX, true, take_env, "set a variable, or pass on this process's" },
    { "--secret-header", "'URL NAME=VAR'", FLAGS_SANDBOX, true, take_secret_header,
      "send this variable's value as a header to those URLs" },
    { "--tz", "ZONE", FLAGS_SANDBOX, true, take_timezone, "the time zone, such as Europe/Paris (default UTC)" },
    { "--cpu", "TIME", FLAGS_SANDBOX, true, take_cpu, "the same as --limit cpu_seconds=TIME" },
    { "--memory", "SIZE", FLAGS_SANDBOX, true, take_memory, "the same as --limit memory_mb=SIZE" },
    { "--limit", "NAME=VALUE", FLAGS_SANDBOX | FLAGS_SAVED, true, take_limit, "set one of the limits below" },
    { "--state", "FILE", FLAGS_SANDBOX | FLAGS_SAVED, false, take_state,
      "keep the sandbox in this file, and go on from it" },
    { "--key-file", "FILE", FLAGS_SANDBOX | FLAGS_SAVED | FLAGS_POLICY, false, take_key,
      "encrypt the state with the bytes of this file" },
    { "--reset-variables", NULL, FLAGS_SANDBOX, true, take_reset_variables,
      "open the state without its variables or paused run" },
    { "--audit", "FILE", FLAGS_SANDBOX, false, take_audit, "append every script and effect to this hash-chained log" },
    { "--redact", "NAME", FLAGS_SANDBOX, true, take_redact, "keep this field's values out of that log" },
    { "--verify", NULL, FLAGS_LOG, true, take_verify, "check an audit log's chain, and that it ends at HASH" },
    { "--by", "NAME", FLAGS_RULING, false, take_by, "who decided, for the log" },
    { "--cancel", NULL, FLAGS_RESUME, true, take_cancel, "end the paused run instead" },
    { "--until", "ENTRY", FLAGS_REPLAY, false, take_until, "stop after this entry of the journal" },
    { "--html", NULL, FLAGS_LOG, true, take_html, "draw the runs as one web page" },
    { "--help", NULL, ~0U, true, take_help, "print this" },
    { "-h", NULL, ~0U, true, take_help, NULL },
};

static bytes name_in(const char *word)
{
    return (bytes){ word, word[0] && word[1] == '-' ? strcspn(word, "=") : strlen(word) };
}

static const flag *find_flag(unsigned sets, const char *word)
{
    for (size_t i = 0; i < COUNT(flags); i++)
        if ((flags[i].sets & sets) && bytes_is(name_in(word), flags[i].name))
            return &flags[i];
    return NULL;
}

const char *flags_recognise(unsigned sets, const char *word)
{
    const flag *found = find_flag(sets, word);
    return found && found->sets != ~0U ? found->name : NULL;
}

static bool refuse_flag(const char *command, unsigned sets, const char *word)
{
    suggestion nearest = { .wanted = name_in(word) };
    for (size_t i = 0; i < COUNT(flags); i++)
        if (flags[i].sets & sets)
            suggest_offer(&nearest, bytes_of(flags[i].name));
    if (nearest.best.len)
        return complain("%s has no flag %.*s. Did you mean %s?", command, BYTES_ARG(nearest.wanted), nearest.best.ptr);
    return complain("%s has no flag %.*s. See `hutch %s --help`", command, BYTES_ARG(nearest.wanted), command);
}

bool flags_parse(const char *command, unsigned sets, char **args, settings *out)
{
    *out = (settings){ .limits.size = sizeof(hutch_limits) };
    bool seen[COUNT(flags)] = { 0 };
    /* Only a script has arguments of its own. Elsewhere flags may follow operands, which are gathered at the front. */
    char **operands = args, **gathered = args;
    while (*args && ((*args)[0] == '-' || !(sets & FLAGS_SCRIPT))) {
        char *word = *args++;
        if (word[0] != '-') {
            *gathered++ = word;
            continue;
        }
        out->ended_flags = strcmp(word, "--") == 0;
        if (out->ended_flags)
            break;
        const flag *found = find_flag(sets, word);
        if (!found)
            return refuse_flag(command, sets, word);
        if (seen[found - flags] && !found->repeats)
            return complain("%s can be given only once", found->name);
        seen[found - flags] = true;
        const char *joined = strchr(word, '=');
        if (joined && !found->value)
            return complain("%s takes no value", found->name);
        if (found->value && !joined && !*args)
            return complain("%s needs a value: %s %s", found->name, found->name, found->value);
        if (!found->take(out, joined ? joined + 1 : found->value ? *args++ : NULL))
            return false;
    }
    while ((*gathered++ = *args++))
        ;
    out->operands = operands;
    return true;
}

void settings_free(settings *given)
{
    buf_free(&given->secret_headers);
    const string_list lists[] = { given->tool_names, given->tool_commands, given->mounts,
                                  given->env,        given->redact,        given->trusted_keys,
                                  given->revoked,    given->after,         given->secret_texts };
    for (size_t i = 0; i < COUNT(lists); i++) {
        for (size_t j = 0; j < lists[i].count; j++)
            free(lists[i].at[j]);
        free((void *)lists[i].at);
    }
}

void flags_write_help(unsigned sets)
{
    puts("\nFlags:");
    for (const flag *f = flags; f < flags + COUNT(flags); f++)
        if ((f->sets & sets) && f->help)
            printf("  %s %-*s %s\n", f->name, 21 - (int)strlen(f->name), f->value ? f->value : "", f->help);
    if (sets & (FLAGS_SANDBOX | FLAGS_SAVED))
        limits_write_help();
}
