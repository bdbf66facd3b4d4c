#include "cli/saved_file.h"

#include "cli/cli.h"
#include "cli/text_file.h"

bool saved_file_read(const settings *given, saved_file *out)
{
    const char *operand = given->operands[0];
    *out = (saved_file){ given, operand ? operand : given->state_path };
    if (!out->path || (operand && (given->operands[1] || given->state_path)))
        return complain("name one file: a state or a save");
    return file_read(out->path, &out->data) && (!given->key_path || file_read(given->key_path, &out->key));
}

void saved_file_free(saved_file *file)
{
    buf_free(&file->data);
    buf_free(&file->key);
}

hutch_sandbox *saved_file_load(const saved_file *file)
{
    hutch_options options = {
        .size = sizeof options,
        .limits = &file->given->limits,
        .policy = "",
        .saved = buf_bytes(&file->data).ptr,
        .saved_len = file->data.len,
        .key = file->key.ptr,
        .key_len = file->key.len,
    };
    hutch_sandbox *box = NULL;
    hutch_error err;
    hutch_status status = hutch_sandbox_new(&options, &box, &err);
    options.flags = HUTCH_WITHOUT_VARIABLES;
    if (status == HUTCH_DIVERGED)
        status = hutch_sandbox_new(&options, &box, &err);
    if (status != HUTCH_OK)
        complain("%s: %s", file->path, err.message);
    return box;
}

hutch_status saved_file_replay(const saved_file *file, void (*on_result)(void *user, hutch_result *result), void *user,
                               hutch_sandbox **out, hutch_error *err)
{
    hutch_replay_options options = {
        .size = sizeof options,
        .saved = buf_bytes(&file->data).ptr,
        .saved_len = file->data.len,
        .key = file->key.ptr,
        .key_len = file->key.len,
        .limits = &file->given->limits,
        .until = file->given->until,
        .on_result = on_result,
        .user = user,
    };
    return hutch_replay(&options, out, err);
}
