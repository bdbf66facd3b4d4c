/* Each section is a run's script for scripted_guest.c. Whatever it asks, it gets only what the policy allows, and the
 * sandbox can then be saved, loaded and replayed. */
#include "targets.h"

#include "core/base/utf8.h"
#include "core/base/wire.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_RUNS = 3, MOST_PAUSES = 3 };

/* It redirects, answers or denies by the path's last letter. The policy still binds. */
static uint32_t on_file_effect(void *user, hutch_file_effect *effect)
{
    char last = effect->path[strlen(effect->path) - 1];
    if (last == 'X' || last == 'Y')
        effect->path = last == 'X' ? "/over/alias/k" : "/over/f";
    effect->data = "x/\0y";
    effect->data_len = sizeof "x/\0y";
    return last == 'X' || last == 'Y' ? HUTCH_EFFECT_CHANGE
           : last == 'A'              ? HUTCH_EFFECT_ANSWER
           : last == 'N'              ? HUTCH_EFFECT_DENY
                                      : HUTCH_EFFECT_PASS;
}

hutch_options application_options(void)
{
    static const char policy[] = "allow call pay if amount <= 10\nask call pay if amount > 7\n"
                                 "limit call pay to 30 amount\nlimit call pay to 2 calls per to\n"
                                 "allow call mail.send\ndeny call mail.send after read /workspace/watched\n"
                                 "allow fetch https://a.invalid/**\nask fetch POST https://a.invalid/**\n"
                                 "deny fetch https://a.invalid/admin/**\n"
                                 "deny read /tmp/d/keys/**\ndeny write /tmp/d/keys/**\n"
                                 "allow read /over/**\nallow write /over/**\ndeny read /over/e/k\nallow read /ro/d/*\n";
    static const hutch_mount mounts[] = { { sizeof *mounts, HUTCH_MOUNT_OVERLAY, FIXED_FOLDER, "/over" },
                                          { sizeof *mounts, HUTCH_MOUNT_READ_ONLY, FIXED_FOLDER, "/ro" } };
    static const hutch_tool tools[] = { { sizeof *tools, .name = "pay" },
                                        { sizeof *tools, .name = "mail.send" },
                                        { sizeof *tools, .name = "wipe" } };
    static const hutch_limits limits = { sizeof limits,          .cpu_ms = 1000,    .memory_bytes = 1 << 20,
                                         .output_bytes = 8000,   .calls = 20,       .concurrent_calls = 2,
                                         .value_bytes = 2000,    .value_depth = 16, .result_chars = 400,
                                         .files_bytes = 1 << 16, .file_count = 30,  .history_bytes = 1 << 14 };
    return (hutch_options){ sizeof(hutch_options),
                            &limits,
                            tools,
                            COUNT(tools),
                            policy,
                            sizeof policy - 1,
                            .mounts = mounts,
                            .mount_count = COUNT(mounts),
                            .on_file_effect = on_file_effect };
}

static void check_event(const hutch_event *event)
{
    arena a = { 0 };
    if (event->kind == HUTCH_EVENT_FETCH) {
        SAME(bytes_of(event->request->host), BYTES("a.invalid"));
        HOLDS(!bytes_starts(bytes_of(event->request->target), BYTES("/admin/")));
    } else if (event->kind == HUTCH_EVENT_CALL && strcmp(event->tool, "mail.send") != 0) {
        const json *amount = json_get(json_or_null(&a, (bytes){ event->args, event->args_len }), "amount");
        SAME(bytes_of(event->tool), BYTES("pay"));
        HOLDS(amount && strtod(as_text(amount->text), NULL) <= 10);
    }
    arena_free(&a);
}

static void finish(hutch_sandbox *box)
{
    static const uint32_t in_json[] = { HUTCH_RESULT_VALUE, HUTCH_RESULT_NOTES, HUTCH_RESULT_CALLS,
                                        HUTCH_RESULT_PENDING };
    hutch_result *result = run_to_result(box, check_event);
    for (size_t i = 0; i < COUNT(in_json); i++) {
        bytes part = result_part(result, in_json[i]);
        if (part.len && json_validate(part, 2 * JSON_DEEPEST) != HUTCH_OK)
            SAME(part, BYTES("some JSON"));
    }
    HOLDS(utf8_valid(result_part(result, HUTCH_RESULT_TEXT)));
    hutch_result_free(result);
}

void application_run(hutch_sandbox *box, bytes script)
{
    hutch_run run = { sizeof run, .code = script.ptr, .code_len = script.len, .input = "in\n", .input_len = 3 };
    if (hutch_start(box, &run, &(hutch_error){ 0 }) == HUTCH_OK)
        finish(box);
}

void application_approve_and_resume(hutch_sandbox *box)
{
    for (int i = 0; i < MOST_PAUSES && hutch_condition(box) & HUTCH_IS_PAUSED; i++) {
        arena a = { 0 };
        hutch_data *pending;
        HOLDS(hutch_pending(box, &pending, NULL) == HUTCH_OK);
        const json *calls = json_or_null(&a, data_bytes(pending));
        for (const json *c = calls ? calls->first : NULL; c; c = c->next)
            hutch_approve(box, json_get(c, "id")->text.ptr, "ann", NULL);
        hutch_data_free(pending);
        arena_free(&a);
        HOLDS(hutch_resume(box, NULL, NULL) == HUTCH_OK);
        finish(box);
    }
}

static void check_same(hutch_status (*report)(hutch_sandbox *, hutch_data **, hutch_error *), hutch_sandbox *a,
                       hutch_sandbox *b)
{
    hutch_data *of_a, *of_b;
    HOLDS(report(a, &of_a, NULL) == HUTCH_OK && report(b, &of_b, NULL) == HUTCH_OK);
    SAME(data_bytes(of_a), data_bytes(of_b));
    hutch_data_free(of_a);
    hutch_data_free(of_b);
}

static void check_save(hutch_sandbox *box)
{
    hutch_data *saved;
    hutch_sandbox *loaded = NULL, *replayed = NULL;
    hutch_error err = { 0 };
    hutch_options options = application_options();
    HOLDS(hutch_save(box, NULL, 0, &saved, NULL) == HUTCH_OK);
    options.saved = hutch_data_get(saved, &options.saved_len);
    hutch_sandbox_new(&options, &loaded, &err);
    SAME(bytes_of(err.message), BYTES(""));
    check_same(hutch_log, box, loaded);
    check_same(hutch_pending, box, loaded);
    check_same(hutch_file_changes, box, loaded);
    hutch_replay(&(hutch_replay_options){ sizeof(hutch_replay_options), options.saved, options.saved_len }, &replayed,
                 &err);
    if (!strstr(err.message, "history_mb"))
        SAME(bytes_of(err.message), BYTES(""));
    hutch_sandbox_free(loaded);
    hutch_sandbox_free(replayed);
    hutch_data_free(saved);
}

void fuzz_requests(bytes input)
{
    /* It depends on the input, so that the fuzzer cannot learn to write it. */
    char secret[24];
    snprintf(secret, sizeof secret, "%016llx", (unsigned long long)wire_hash(1, input));
    forbidden_to_guest = bytes_of(secret);
    hutch_options options = application_options();
    hutch_sandbox *box;
    HOLDS(hutch_sandbox_new(&options, &box, NULL) == HUTCH_OK);
    HOLDS(hutch_file_write(box, "/tmp/d/keys/k", secret, strlen(secret), NULL) == HUTCH_OK);
    for (int i = 0; i < MOST_RUNS && input.ptr; i++) {
        application_approve_and_resume(box);
        application_run(box, next_section(&input));
    }
    hutch_data *kept;
    HOLDS(hutch_file_read(box, "/tmp/d/keys/k", &kept, NULL) == HUTCH_OK);
    SAME(data_bytes(kept), bytes_of(secret));
    hutch_data_free(kept);
    check_gives_json(hutch_log, box);
    check_save(box);
    hutch_sandbox_free(box);
    forbidden_to_guest = (bytes){ 0 };
}
