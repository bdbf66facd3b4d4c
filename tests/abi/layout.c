/* Programs built against an earlier header rely on these. A struct may gain fields at its end, and nothing else. */
#include "hutch.h"

#include "../unit/check.h"

#define AT(type, field, offset) CHECK(offsetof(type, field) == (offset))

static void check_structs(void)
{
    CHECK(sizeof(hutch_error) == 1024);
    AT(hutch_error, code, 4);
    AT(hutch_error, line, 8);
    AT(hutch_error, message, 16);

    AT(hutch_limits, cpu_ms, 8);
    AT(hutch_limits, memory_bytes, 32);
    AT(hutch_limits, calls, 48);
    AT(hutch_limits, value_bytes, 64);
    AT(hutch_limits, result_chars, 88);
    AT(hutch_limits, file_count, 104);
    AT(hutch_limits, history_bytes, 112);

    AT(hutch_tool, timeout_ms, 8);
    AT(hutch_tool, name, 16);
    AT(hutch_tool, output_schema, 40);

    AT(hutch_options, limits, 8);
    AT(hutch_options, tools, 16);
    AT(hutch_options, policy, 32);
    AT(hutch_options, context, 48);
    AT(hutch_options, env, 72);
    AT(hutch_options, timezone, 88);
    AT(hutch_options, saved, 104);
    AT(hutch_options, fork_of, 120);
    AT(hutch_options, key_len, 152);

    AT(hutch_store, append, 24);
    AT(hutch_store, user, 40);
    AT(hutch_replay_options, limits, 40);
    AT(hutch_replay_options, user, 64);

    AT(hutch_run, lang, 8);
    AT(hutch_run, code, 16);
    AT(hutch_run, args, 40);
    AT(hutch_run, input, 56);
    AT(hutch_run, on_output, 80);
    AT(hutch_run, user, 96);

    AT(hutch_event, wait_ms, 8);
    AT(hutch_event, kind, 16);
    AT(hutch_event, tool, 24);
    AT(hutch_event, args_len, 40);
    AT(hutch_event, result, 48);
}

static void check_sizes_of_other_releases(void)
{
    hutch_sandbox *box = NULL;
    hutch_options older = { .size = offsetof(hutch_options, tools), .tool_count = SIZE_MAX };
    CHECK(hutch_sandbox_new(&older, &box, NULL) == HUTCH_OK);
    hutch_sandbox_free(box);

    struct {
        hutch_options known;
        uint64_t restriction;
    } newer = { { .size = sizeof newer }, 0 };
    CHECK(hutch_sandbox_new(&newer.known, &box, NULL) == HUTCH_OK);
    hutch_sandbox_free(box);
    newer.restriction = 1;
    hutch_error err;
    CHECK(hutch_sandbox_new(&newer.known, &box, &err) == HUTCH_INVALID);
    CHECK_HAS(bytes_of(err.message), "upgrade hutch");
    CHECK(hutch_sandbox_new(&(hutch_options){ 0 }, &box, NULL) == HUTCH_INVALID);
}

int main(void)
{
    check_structs();
    check_sizes_of_other_releases();
    return check_summary();
}
