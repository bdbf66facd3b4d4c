/* Making, freeing and looking at a sandbox. */
#include "core/run/sandbox.h"

#include "core/assets.h"
#include "core/base/mem.h"
#include "core/files/application.h"
#include "core/journal/log.h"
#include "core/run/stop.h"
#include "core/tools/describe.h"

const char *hutch_version(void)
{
    return HUTCH_VERSION;
}

hutch_status read_sized(void *to, size_t size, const void *from, const char *what, hutch_error *err)
{
    enum { ABSURD = 1 << 16 };
    uint64_t given = sizeof given;
    if (from)
        memcpy(&given, from, sizeof given);
    if (given < sizeof given || given > ABSURD)
        return fail(err, HUTCH_INVALID, "set the `size` of %s to sizeof(%s)", what, what);
    for (size_t at = size; from && at < given; at++)
        if (((const char *)from)[at])
            return fail(err, HUTCH_INVALID, "%s sets a field that hutch " HUTCH_VERSION " lacks; upgrade hutch", what);
    memset(to, 0, size);
    if (from)
        memcpy(to, from, given < size ? (size_t)given : size);
    memcpy(to, &(uint64_t){ size }, sizeof given);
    return HUTCH_OK;
}

static hutch_status read_tools(const hutch_options *options, tools **out, hutch_error *err)
{
    if (options->tool_count == 0)
        return tools_new(NULL, 0, out, err);
    if (!options->tools || options->tool_count > SIZE_MAX / sizeof(hutch_tool))
        return fail(err, HUTCH_INVALID, "`tools` must point to `tool_count` tools");
    hutch_tool *list = mem_alloc(options->tool_count * sizeof *list);
    hutch_status status = list ? HUTCH_OK : fail_memory(err);
    for (size_t i = 0; status == HUTCH_OK && i < options->tool_count; i++) {
        const char *given = (const char *)options->tools + i * options->tools->size;
        status = read_sized(&list[i], sizeof *list, given, "hutch_tool", err);
    }
    if (status == HUTCH_OK)
        status = tools_new(list, options->tool_count, out, err);
    mem_free(list);
    return status;
}

static bool is_time_zone(const char *name)
{
    char path[64] = "zone/";
    size_t len = strlen(path);
    for (; *name && len < sizeof path; name++)
        path[len++] = (char)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name);
    bytes unused;
    return !*name && asset_find((bytes){ path, len }, &unused);
}

static hutch_status read_surroundings(hutch_sandbox *box, const hutch_options *options, hutch_error *err)
{
    if (options->timezone && !is_time_zone(options->timezone))
        return fail(err, HUTCH_INVALID, "unknown time zone \"%.100s\"; use an IANA name such as Europe/Paris",
                    options->timezone);
    for (size_t i = 0; i < options->env_count; i++) {
        const char *variable = options->env[i];
        if (variable[0] == '=' || !strchr(variable, '='))
            return fail(err, HUTCH_INVALID, "write the variable \"%.100s\" as NAME=value", variable);
        buf_add(&box->env, (bytes){ variable, strlen(variable) + 1 });
    }
    buf_add_text(&box->timezone, options->timezone ? options->timezone : "UTC");
    journal_entry entry = {
        ENTRY_OPTIONS,
        .name = buf_bytes(&box->timezone),
        .data = buf_bytes(&box->env),
        .note = { (const char *)&box->limits, sizeof box->limits },
    };
    bool recorded = !box->env.failed && !box->timezone.failed && journal_add(&box->journal, &entry);
    return recorded ? HUTCH_OK : fail_memory(err);
}

static hutch_status configure(hutch_sandbox *box, const hutch_options *given, hutch_error *err)
{
    hutch_options options;
    hutch_status status = read_sized(&options, sizeof options, given, "hutch_options", err);
    if (status == HUTCH_OK)
        status = read_sized(&box->limits, sizeof box->limits, options.limits, "hutch_limits", err);
    if (status == HUTCH_OK)
        status = hutch_limits_resolve(&box->limits, err);
    box->files.usage = (files_usage){ .most_bytes = box->limits.files_bytes, .most_entries = box->limits.file_count };
    if (status == HUTCH_OK)
        status = read_tools(&options, &box->tools, err);
    if (status == HUTCH_OK)
        status = read_surroundings(box, &options, err);
    if (status == HUTCH_OK)
        status = authority_new(&options, box->tools, &box->authority, err);
    return status;
}

hutch_status hutch_sandbox_new(const hutch_options *options, hutch_sandbox **out, hutch_error *err)
{
    hutch_sandbox *box = mem_zalloc(sizeof *box);
    hutch_status status = box ? configure(box, options, err) : fail_memory(err);
    if (status == HUTCH_OK)
        *out = box;
    else
        hutch_sandbox_free(box);
    return status;
}

void hutch_sandbox_free(hutch_sandbox *box)
{
    if (!box)
        return;
    run_discard(box);
    guest_free(box->guest);
    broker_free(&box->broker);
    authority_free(box->authority);
    tools_free(box->tools);
    files_free(&box->files);
    journal_free(&box->journal);
    buf_free(&box->env);
    buf_free(&box->timezone);
    buf_free(&box->answer);
    mem_free(box);
}

bool sandbox_record(hutch_sandbox *box, const journal_entry *entry)
{
    if (journal_add(&box->journal, entry))
        return true;
    stop_run(box, STOP_HOST_FAILED);
    return false;
}

hutch_status hutch_describe(hutch_sandbox *box, hutch_data **out, hutch_error *err)
{
    buf text = { 0 };
    describe_sandbox(box->tools, box->authority, &box->limits, &text);
    files_describe(&box->files, &text);
    return data_from_buf_take(&text, out, err);
}

hutch_status hutch_log(hutch_sandbox *box, hutch_data **out, hutch_error *err)
{
    buf text = { 0 };
    log_write(&box->journal, 0, true, &text);
    return data_from_buf_take(&text, out, err);
}
