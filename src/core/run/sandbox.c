/* Making, freeing and looking at a sandbox. */
#include "core/run/sandbox.h"

#include "core/assets.h"
#include "core/base/mem.h"
#include "core/base/wire.h"
#include "core/files/application.h"
#include "core/journal/log.h"
#include "core/run/fetch.h"
#include "core/run/inputs.h"
#include "core/run/query.h"
#include "core/run/stop.h"
#include "core/save/history.h"
#include "core/save/load.h"
#include "core/tools/describe.h"

const char *hutch_version(void)
{
    return HUTCH_VERSION;
}

typedef struct {
    tool_source source;
    uint32_t index;
    hutch_tool *given;
    hutch_error *err;
    hutch_status status;
} tool_need;

static void ask_for_tool(void *arg)
{
    tool_need *need = arg;
    need->status = need->source.complete(need->source.user, need->index, need->given, need->err);
}

static hutch_status complete_tool(void *user, uint32_t index, hutch_tool *given, hutch_error *err)
{
    hutch_sandbox *box = user;
    hutch_error cause = { 0 };
    tool_need need = { box->tool_source, index, given, &cause };
    if (box->run.in_import)
        sandbox_call_out(box, ask_for_tool, &need);
    else
        ask_for_tool(&need);
    return need.status == HUTCH_OK ? HUTCH_OK
                                   : fail(err, need.status, "%.*s", (int)sizeof cause.message, cause.message);
}

static hutch_status read_tools(hutch_sandbox *box, const hutch_options *options, hutch_error *err)
{
    box->tool_source = (tool_source){ options->on_tool_needed, options->tool_user };
    const tool_source source = { options->on_tool_needed ? complete_tool : NULL, box };
    if (options->tool_count == 0)
        return tools_new(NULL, 0, &box->tools, err);
    if (!options->tools || options->tool_count > SIZE_MAX / sizeof(hutch_tool))
        return fail(err, HUTCH_INVALID, "`tools` must point to `tool_count` tools");
    hutch_tool *list = mem_alloc(options->tool_count * sizeof *list);
    hutch_status status = list ? HUTCH_OK : fail_memory(err);
    for (size_t i = 0; status == HUTCH_OK && i < options->tool_count; i++) {
        const char *given = (const char *)options->tools + i * options->tools->size;
        status = read_sized(&list[i], sizeof *list, given, "hutch_tool", err);
    }
    if (status == HUTCH_OK)
        status = tools_new_from(list, options->tool_count, source, &box->tools, err);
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
    buf_truncate(&box->env, 0);
    buf_truncate(&box->timezone, 0);
    for (size_t i = 0; i < options->env_count; i++) {
        const char *variable = options->env[i];
        if (variable[0] == '=' || !strchr(variable, '='))
            return fail(err, HUTCH_INVALID, "write the variable \"%.100s\" as NAME=value", variable);
        bytes name = { variable, strcspn(variable, "=") };
        if (box->authority && authority_decide_variable(box->authority, name, NULL).verdict == VERDICT_ALLOW)
            buf_add(&box->env, (bytes){ variable, strlen(variable) + 1 });
    }
    buf_add_text(&box->timezone, options->timezone ? options->timezone : "UTC");
    return box->env.failed || box->timezone.failed ? fail_memory(err) : HUTCH_OK;
}

uint64_t sandbox_build_number(void)
{
    uint64_t number;
    memcpy(&number, platform_build_id().ptr, sizeof number);
    return number;
}

enum { LIMIT_COUNT = sizeof(hutch_limits) / sizeof(uint64_t) };

bool sandbox_record_options(hutch_sandbox *box)
{
    uint64_t figures[LIMIT_COUNT];
    memcpy(figures, &box->limits, sizeof figures);
    char text[LIMIT_COUNT * WIRE_LONGEST_NUMBER], *end = text;
    for (size_t i = 1; i < LIMIT_COUNT; i++)
        end = wire_write_number(end, figures[i]);
    journal_entry entry = {
        ENTRY_OPTIONS,
        .id = sandbox_build_number(),
        .number = authority_is_guarded(box->authority) ? OPTIONS_GUARDED : 0,
        .name = buf_bytes(&box->timezone),
        .data = buf_bytes(&box->env),
        .note = { text, (size_t)(end - text) },
    };
    query_forget(box);
    return journal_add(&box->journal, &entry) && mounts_record(box);
}

static void set_limits(hutch_sandbox *box, const hutch_limits *limits)
{
    box->limits = *limits;
    files_set_quotas(&box->files, limits->files_bytes, limits->file_count);
}

hutch_status sandbox_apply_options(hutch_sandbox *box, const journal_entry *options, hutch_error *err)
{
    uint64_t figures[LIMIT_COUNT] = { sizeof(hutch_limits) };
    wire w = { options->note };
    for (size_t i = 1; i < LIMIT_COUNT && w.rest.len; i++)
        figures[i] = wire_number(&w);
    hutch_limits limits;
    memcpy(&limits, figures, sizeof limits);
    if (hutch_limits_resolve(&limits, NULL) != HUTCH_OK)
        return fail(err, HUTCH_BAD_SAVE, "the save is damaged, in its limits");
    set_limits(box, &limits);
    mounts_close(&box->mounts);
    query_forget(box);
    buf_truncate(&box->env, 0);
    buf_truncate(&box->timezone, 0);
    buf_add(&box->env, options->data);
    buf_add(&box->timezone, options->name);
    return box->env.failed || box->timezone.failed ? fail_memory(err) : HUTCH_OK;
}

static hutch_status read_limits(hutch_sandbox *box, const hutch_limits *given, hutch_error *err)
{
    hutch_limits limits;
    hutch_status status = read_sized(&limits, sizeof limits, given, "hutch_limits", err);
    if (status == HUTCH_OK && (status = hutch_limits_resolve(&limits, err)) == HUTCH_OK)
        set_limits(box, &limits);
    return status;
}

static hutch_status make_authority(hutch_sandbox *box, const hutch_options *options, const saved *past,
                                   hutch_error *err)
{
    if (options->parent && (options->fork_of || past->journal.len))
        return fail(err, HUTCH_INVALID, "a child starts new: it cannot also come from a fork, a save or a state");
    if (options->parent)
        return authority_new_child(options, box->tools, options->parent->authority, &box->authority, err);
    if (options->fork_of)
        return authority_new_sharing(options, box->tools, options->fork_of->authority, &box->authority, err);
    return authority_new_loading(options, box->tools, buf_bytes(&past->ledger), &box->authority, err);
}

/* Replay leaves the limits and surroundings that the journal has. From here on, they are the application's. */
static hutch_status go_live(hutch_sandbox *box, const hutch_options *options, hutch_error *err)
{
    hutch_status status = box->is_loaded ? read_limits(box, options->limits, err) : HUTCH_OK;
    if (status == HUTCH_OK && (box->is_loaded || options->env_count)) /* now the authority is there to choose */
        status = read_surroundings(box, options, err);
    if (status == HUTCH_OK)
        status = mounts_open(box, options, err);
    history_make_room(box);
    if (status == HUTCH_OK && !sandbox_record_options(box))
        status = fail_memory(err);
    if (status == HUTCH_OK && box->state.store.append && (status = broker_ensure_nonce(box, err)) == HUTCH_OK)
        status = state_flush(box, FLUSH_CHECKPOINT, err);
    return status;
}

static hutch_status configure(hutch_sandbox *box, const hutch_options *given, hutch_error *err)
{
    hutch_options options;
    saved past = { 0 };
    hutch_status status = read_sized(&options, sizeof options, given, "hutch_options", err);
    if (status == HUTCH_OK && options.flags & ~(uint64_t)(HUTCH_WITHOUT_VARIABLES | HUTCH_INTERCEPT))
        status = fail(err, HUTCH_INVALID, "hutch " HUTCH_VERSION " does not know these `flags`");
    if (status == HUTCH_OK && (status = inputs_check_options(&options, err)) == HUTCH_OK)
        status = read_limits(box, options.limits, err);
    if (status == HUTCH_OK)
        status = read_tools(box, &options, err);
    if (status == HUTCH_OK && (status = secrets_read(&options, &box->secrets, err)) == HUTCH_OK)
        box->broker.review.is_on = options.flags & HUTCH_INTERCEPT;
    if (status == HUTCH_OK)
        status = read_surroundings(box, &options, err);
    if (status == HUTCH_OK)
        status = load_read(box, &options, &past, err);
    if (box->state.owns_store)
        platform_drop_content(&box->state.store);
    if (status == HUTCH_OK)
        status = make_authority(box, &options, &past, err);
    const hutch_sandbox *source = status != HUTCH_OK ? NULL : options.fork_of ? options.fork_of : options.parent;
    if (status == HUTCH_OK)
        audit_attach(box, options.audit, source);
    if (status == HUTCH_OK && past.journal.len)
        status = load_restore(box, &options, &past, err);
    saved_free(&past);
    if (status == HUTCH_OK)
        status = go_live(box, &options, err);
    return status == HUTCH_OK ? audit_begin(box, source, err) : status;
}

static hutch_status configure_by_replay(hutch_sandbox *box, const hutch_replay_options *given, hutch_error *err)
{
    hutch_replay_options how;
    saved past = { 0 };
    hutch_status status = read_sized(&how, sizeof how, given, "hutch_replay_options", err);
    hutch_options options = { .policy = "" };
    if (status == HUTCH_OK)
        status = read_limits(box, how.limits, err);
    if (status == HUTCH_OK)
        status = tools_new(NULL, 0, &box->tools, err);
    if (status == HUTCH_OK)
        status =
            saved_read((bytes){ how.saved, how.saved_len }, (bytes){ how.key, how.key_len }, &box->limits, &past, err);
    if (status == HUTCH_OK && how.key_len) /* or else a save of what was replayed would be in the clear */
        buf_add(&box->state.key, (bytes){ how.key, how.key_len });
    if (status == HUTCH_OK)
        status = box->state.key.failed ? fail_memory(err) : make_authority(box, &options, &past, err);
    if (status == HUTCH_OK)
        status = load_for_replay(box, &past, &how, err);
    saved_free(&past);
    if (status == HUTCH_OK)
        status = read_limits(box, how.limits, err);
    box->is_loaded = true;
    if (status == HUTCH_OK)
        status = go_live(box, &options, err);
    return status;
}

hutch_status hutch_replay(const hutch_replay_options *options, hutch_sandbox **out, hutch_error *err)
{
    hutch_sandbox *box = mem_zalloc(sizeof *box);
    hutch_status status = box ? configure_by_replay(box, options, err) : fail_memory(err);
    if (status == HUTCH_OK)
        *out = box;
    else
        hutch_sandbox_free(box);
    return status;
}

uint32_t hutch_condition(const hutch_sandbox *box)
{
    bool is_folded = box->base.len || box->journal.is_full;
    return box->run.paused * HUTCH_IS_PAUSED | box->is_loaded * HUTCH_IS_LOADED | is_folded * HUTCH_IS_FOLDED;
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
    audit_close(box);
    state_keep_shared_spending(box);
    run_discard(box);
    guest_free(box->guest);
    broker_free(&box->broker);
    authority_free(box->authority);
    tools_free(box->tools);
    search_index_free(&box->search);
    secrets_free(&box->secrets);
    files_free(&box->files);
    mounts_close(&box->mounts);
    journal_free(&box->journal);
    state_close(&box->state);
    query_forget(box);
    buf_free(&box->base);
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
    describe_sandbox(&(catalogue){ box->tools, box->authority }, &box->limits, tool_files_have_place(&box->files),
                     &text);
    fetch_describe(box, &text);
    files_describe(box, &text);
    return data_from_buf_take(&text, out, err);
}

hutch_status hutch_log(hutch_sandbox *box, hutch_data **out, hutch_error *err)
{
    buf text = { 0 };
    log_write(&box->journal, 0, true, &text);
    return data_from_buf_take(&text, out, err);
}
