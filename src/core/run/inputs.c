#include "core/run/inputs.h"

#include "core/files/mounts.h"

enum {
    MB = 1 << 20,
    MOST_NAMES = 100000, /* tools, variables, arguments, revoked tokens */
    MOST_SECRETS = 1000, /* trusted keys, secret headers */
    LARGEST_TEXT = 16 * MB,
    LARGEST_INPUT = 1024 * MB,
};

static hutch_status check_count(const char *name, size_t count, size_t most, hutch_error *err)
{
    return count <= most ? HUTCH_OK
                         : fail(err, HUTCH_INVALID, "`%s` has %zu items, and the limit is %zu", name, count, most);
}

static hutch_status check_size(const char *name, size_t len, size_t most, hutch_error *err)
{
    return len <= most ? HUTCH_OK
                       : fail(err, HUTCH_INVALID, "`%s` is larger than its limit of %zu MB", name, most / MB);
}

/* Reads no further than it takes to know that the text is too large. */
static size_t length_of(const char *text)
{
    return text ? strnlen(text, LARGEST_TEXT + 1) : 0;
}

hutch_status inputs_check_list(const char *name, const char *const *list, size_t count, size_t most, hutch_error *err)
{
    size_t total = 0;
    for (size_t i = 0; i < count && count <= most && total <= LARGEST_TEXT; i++) {
        if (!list || !list[i])
            return fail(err, HUTCH_INVALID, "`%s` must point to as many strings as its count says", name);
        total += length_of(list[i]);
    }
    return count > most ? check_count(name, count, most, err) : check_size(name, total, LARGEST_TEXT, err);
}

hutch_status inputs_check_options(const hutch_options *o, hutch_error *err)
{
    hutch_status status;
    if ((status = check_count("tools", o->tool_count, MOST_NAMES, err)) ||
        (status = check_count("mounts", o->mount_count, MOST_MOUNTS, err)) ||
        (status = check_count("secret_headers", o->secret_header_count, MOST_SECRETS, err)) ||
        (status = check_size("context", length_of(o->context), LARGEST_TEXT, err)) ||
        (status = check_size("key", o->key_len, MB, err)) ||
        (status = inputs_check_list("env", o->env, o->env_count, MOST_NAMES, err)) ||
        (status = inputs_check_list("known_tools", o->known_tools, o->known_tool_count, MOST_NAMES, err)) ||
        (status = inputs_check_list("trusted_keys", o->trusted_keys, o->trusted_key_count, MOST_SECRETS, err)))
        return status;
    return inputs_check_list("revoked", o->revoked, o->revoked_count, MOST_NAMES, err);
}

hutch_status inputs_check_run(const hutch_run *run, hutch_error *err)
{
    if ((!run->code && run->code_len) || (!run->input && run->input_len))
        return fail(err, HUTCH_INVALID, "`code` or `input` is NULL, but its length is not 0");
    hutch_status status;
    if ((status = check_size("input", run->input_len, LARGEST_INPUT, err)) ||
        (status = check_size("name", length_of(run->name), MB, err)))
        return status;
    return inputs_check_list("args", run->args, run->arg_count, MOST_NAMES, err);
}
