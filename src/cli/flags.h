/* Every flag of every subcommand. */
#pragma once

#include "core/base/buf.h"
#include "hutch.h"

enum {
    FLAGS_SANDBOX = 1, /* what a sandbox is made with */
    FLAGS_SCRIPT = 2,  /* what to run */
    FLAGS_TOKEN = 1 << 2,
    FLAGS_POLICY = 1 << 3,
    FLAGS_REPORT = 1 << 8,
    FLAGS_SAVED = 1 << 9, /* for reading a state or a save */
    FLAGS_RULING = 1 << 10,
    FLAGS_RESUME = 1 << 11,
    FLAGS_REPLAY = 1 << 12,
    FLAGS_LOG = 1 << 13,
};

/* Strings from malloc, which settings_free() releases. */
typedef struct {
    char **at;
    size_t count;
} string_list;

typedef struct {
    bool help, json;
    const char *policy_path, *context, *timezone;
    const char *token, *audience, *signing_key, *expires;
    string_list trusted_keys, revoked, after;
    string_list tool_names, tool_commands; /* in step */
    string_list env;
    string_list mounts;       /* as given */
    buf secret_headers;       /* an array of hutch_secret_header */
    string_list secret_texts; /* which those point into */
    hutch_limits limits;
    const char *state_path, *key_path, *by;
    bool reset_variables, cancel, html;
    uint64_t until;
    const char *audit_path;
    string_list redact;
    bool verify;
    const char *javascript, *shell; /* -e and -c */
    bool from_stdin;                /* - */
    bool ended_flags;               /* by -- */
    char **operands;                /* from the first word that is no flag; ends in NULL */
} settings;

/* `args` ends in NULL. Complains if it fails. Call settings_free() either way. */
bool flags_parse(const char *command, unsigned sets, char **args, settings *out);
void settings_free(settings *given);

/* The name of the flag that `word` would be, such as "--policy", if it is in one of the sets. Otherwise NULL. */
const char *flags_recognise(unsigned sets, const char *word);

void flags_write_help(unsigned sets);
