/* The first section is "state" or "save". Each other is a record, as its kind and its content, which is sealed here. An
 * input that starts as a save does is read as one. Whatever loads is then used: it must still obey the policy. */
#include "targets.h"

#include "core/save/container.h"
#include "core/save/image.h"

static void seal_sections(bytes input, buf *out)
{
    seal s;
    container_begin(&s, BYTES(""), bytes_is(next_section(&input), "state"), out);
    while (input.ptr) {
        bytes record = next_section(&input);
        if (record.len)
            container_add(&s, (record_kind)(uint8_t)record.ptr[0], bytes_from(record, 1), out);
    }
}

static bool unseal_to_sections(bytes saved, buf *out)
{
    container c;
    if (container_open(saved, BYTES(""), &c, NULL) != HUTCH_OK)
        return false;
    buf content = { 0 };
    buf_add_text(out, c.is_state ? "state" : "save");
    for (record_kind kind; container_next(&c, UINT32_MAX, &kind, &content, NULL) == HUTCH_OK && kind;) {
        buf_add_text(out, SECTION_BREAK);
        buf_add_char(out, (char)kind);
        /* Only the build that made an image reads past its start. */
        bool is_foreign = kind == RECORD_IMAGE && !image_fits_this_build(buf_bytes(&content));
        buf_add(out, is_foreign ? BYTES("foreign") : buf_bytes(&content));
    }
    buf_free(&content);
    return true;
}

static int32_t append(void *state, const char *data, size_t len, uint32_t durable)
{
    buf_add(state, (bytes){ data, len });
    return 0;
}

/* A seed is a save, or "state" or "save" and then the scripts to run before it is made. */
void prepare_save(bytes seed, buf *input)
{
    if (bytes_starts(seed, BYTES("hutch"))) {
        if (!unseal_to_sections(seed, input))
            buf_add(input, seed);
        return;
    }
    buf state = { 0 };
    hutch_store store = { sizeof store, .append = append, .user = &state };
    hutch_options options = application_options();
    options.store = bytes_is(next_section(&seed), "state") ? &store : NULL;
    hutch_sandbox *box;
    hutch_data *saved;
    HOLDS(hutch_sandbox_new(&options, &box, NULL) == HUTCH_OK);
    HOLDS(hutch_file_write(box, "given/a", "a", 1, NULL) == HUTCH_OK);
    while (seed.ptr) {
        application_approve_and_resume(box);
        application_run(box, next_section(&seed));
    }
    HOLDS(hutch_save(box, NULL, 0, &saved, NULL) == HUTCH_OK);
    HOLDS(unseal_to_sections(options.store ? buf_bytes(&state) : data_bytes(saved), input));
    hutch_data_free(saved);
    hutch_sandbox_free(box);
    buf_free(&state);
}

static void use(hutch_sandbox *box)
{
    hutch_data *data;
    check_gives_json(hutch_log, box);
    check_gives_json(hutch_pending, box);
    application_approve_and_resume(box);
    application_run(box,
                    BYTES("call 1 'pay '{\"amount\":1,\"to\":\"z\"}\nyield 1\npath_open 3 0 '/workspace 0 2 0 0 0\n"
                          "path_open 3 1 '/over/d/g 0 66 0 0 0\nfd_pwrite 5 [a 0 0\n"
                          "fd_readdir 4 8 900 0 0\nfd_pread 5 [12345678 0 0\npath_rename 3 '/workspace/d 3 '/tmp/e"));
    if (hutch_file_changes(box, &data, NULL) == HUTCH_OK)
        hutch_data_free(data);
    hutch_file_remove(box, "/tmp/e", NULL);
    if (hutch_describe(box, &data, NULL) == HUTCH_OK)
        hutch_data_free(data);
    if (hutch_save(box, NULL, 0, &data, NULL) == HUTCH_OK)
        hutch_data_free(data);
    hutch_sandbox_free(box);
}

static void read_result_take(void *unused, hutch_result *result)
{
    result_part(result, HUTCH_RESULT_TEXT);
    hutch_result_free(result);
}

void fuzz_save(bytes input)
{
    buf saved = { 0 };
    if (bytes_starts(input, BYTES("hutch")))
        buf_add(&saved, input);
    else
        seal_sections(input, &saved);
    hutch_options options = application_options();
    options.saved = saved.ptr;
    options.saved_len = saved.len;
    hutch_sandbox *box;
    hutch_error err;
    for (; options.flags <= HUTCH_WITHOUT_VARIABLES; options.flags++)
        if (hutch_sandbox_new(&options, &box, &err) == HUTCH_OK)
            use(box);
    hutch_replay_options how = { sizeof how, saved.ptr, saved.len, .limits = options.limits,
                                 .on_result = read_result_take };
    if (hutch_replay(&how, &box, &err) == HUTCH_OK)
        hutch_sandbox_free(box);
    buf_free(&saved);
}
