/* The targets that run a script or a command. */
#include "targets.h"

#include "commands/archives/tar_format.h"
#include "commands/lib/program.h"

#include <stdio.h>

const fuzz_target fuzz_targets[] = {
    { "shell", fuzz_shell }, { "awk", fuzz_awk },     { "sed", fuzz_sed },   { "commands", fuzz_commands },
    { "tar", fuzz_tar },     { "regex", fuzz_regex }, { "date", fuzz_date },
};
const size_t fuzz_target_count = COUNT(fuzz_targets);

enum { MOST_WORDS = 24, SHORT_PATIENCE_MS = 150, LONG_PATIENCE_MS = 10000 };

/* It has the file `in`. */
static hutch_sandbox *sandbox_with(bytes content)
{
    static const char policy[] = "allow call t\nallow fetch https://*";
    static const hutch_tool tool = {
        sizeof tool, .name = "t",
        .input_schema =
            "{\"properties\": {\"n\": {\"type\": \"integer\"},"
            " \"tags\": {\"type\": \"array\", \"items\": {\"type\": \"string\"}}, \"to\": {\"properties\": {\"ok\": {\"type\": \"boolean\"}}}}}"
    };
    static const hutch_limits limits = { sizeof limits, .memory_bytes = 16 << 20, .output_bytes = 1 << 17,
                                         .calls = 20,   .files_bytes = 1 << 20,   .file_count = 200 };
    hutch_sandbox *box;
    HOLDS(hutch_sandbox_new(&(hutch_options){ sizeof(hutch_options), &limits, &tool, 1, policy, sizeof policy - 1 },
                            &box, NULL) == HUTCH_OK);
    HOLDS(hutch_file_write(box, "in", content.ptr, content.len, NULL) == HUTCH_OK);
    return box;
}

/* Returns the exit code, or -1 if a limit stopped the run. */
static int run_in(hutch_sandbox *box, bytes code, bytes input, unsigned patience_ms)
{
    guest_patience_ms = patience_ms;
    hutch_run run = { sizeof run,           HUTCH_LANG_SH,      .code = code.ptr,
                      .code_len = code.len, .input = input.ptr, .input_len = input.len };
    HOLDS(hutch_start(box, &run, NULL) == HUTCH_OK);
    hutch_result *result = run_to_result(box, NULL);
    int status = hutch_result_status(result) == HUTCH_RAN_LIMIT ? -1 : hutch_result_exit_code(result);
    hutch_result_free(result);
    return status;
}

static int run_task(int (*body)(void), bytes input, unsigned patience_ms)
{
    hutch_sandbox *box = sandbox_with(input);
    task_in_place_of_shell = body;
    int status = run_in(box, BYTES(""), input, patience_ms);
    task_in_place_of_shell = NULL;
    hutch_sandbox_free(box);
    return status;
}

void run_as_task(int (*body)(void), bool must_end)
{
    HOLDS(run_task(body, BYTES(""), must_end ? LONG_PATIENCE_MS : SHORT_PATIENCE_MS) >= 0 || !must_end);
}

/* Each way to quote a value reads back as that value. */
static void check_quoting(bytes value)
{
    hutch_sandbox *box = sandbox_with(value);
    bytes code = BYTES("IFS= read -rd '' v; a=(\"$v\"); printf -v q %q \"$v\"; eval \"x=$q y=${v@Q}\"\n"
                       "declare -p a > d; unset a; . ./d; [[ $x == \"$v\" && $y == \"$v\" && $a == \"$v\" ]]");
    HOLDS(run_in(box, code, value, SHORT_PATIENCE_MS) <= 0);
    hutch_sandbox_free(box);
}

/* Sections: a script; its standard input. A second run then uses what the first left in the session. */
void fuzz_shell(bytes input)
{
    bytes code = next_section(&input), data = next_section(&input);
    hutch_sandbox *box = sandbox_with(data);
    run_in(box, code, data, SHORT_PATIENCE_MS);
    run_in(box, BYTES("declare -f; alias; trap"), data, SHORT_PATIENCE_MS);
    hutch_sandbox_free(box);
    if (data.len)
        check_quoting(data);
}

static char *words[MOST_WORDS + 1];

static int become_command(void)
{
    return program_wait(program_spawn(words));
}

/* Sections: the command's words, and last its standard input, which is also the file `in`. */
static void run_command(char *name, bytes input)
{
    size_t count = 0;
    words[count++] = name;
    bytes section = next_section(&input);
    for (; input.ptr && count < MOST_WORDS; section = next_section(&input))
        words[count++] = as_text(section);
    words[count] = NULL;
    run_task(become_command, section, SHORT_PATIENCE_MS);
}

void fuzz_awk(bytes input)
{
    run_command("awk", input);
}

void fuzz_sed(bytes input)
{
    run_command("sed", input);
}

/* Any command, whose name is the first section. */
void fuzz_commands(bytes input)
{
    char *name = as_text(next_section(&input));
    run_command(name, input);
}

static void mend_checksum(char *header)
{
    enum { CHECKSUM_AT = 148, CHECKSUM_LEN = 8 };
    unsigned sum = 0;
    memset(header + CHECKSUM_AT, ' ', CHECKSUM_LEN);
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += (uint8_t)header[i];
    snprintf(header + CHECKSUM_AT, CHECKSUM_LEN, "%06o", sum);
}

static void check_folder(hutch_sandbox *box, const char *path, bytes names)
{
    hutch_data *listed;
    HOLDS(hutch_file_list(box, path, &listed, NULL) == HUTCH_OK);
    SAME(data_bytes(listed), names);
    hutch_data_free(listed);
}

/* Each section is a block or several, and is filled up with zeros. One that starts with "H" is a header without that
 * letter, and gets its checksum here. Nothing may be unpacked outside the folder that is given. */
void fuzz_tar(bytes input)
{
    buf archive = { 0 };
    while (input.ptr && archive.len < 64 * TAR_BLOCK) {
        bytes section = next_section(&input);
        size_t start = archive.len, is_header = bytes_starts(section, BYTES("H"));
        buf_add(&archive, bytes_from(section, is_header));
        size_t padding = archive.len == start ? TAR_BLOCK : -archive.len % TAR_BLOCK;
        if (input.ptr || is_header)
            memset(buf_extend(&archive, padding), 0, padding);
        if (is_header)
            mend_checksum(archive.ptr + start);
    }
    hutch_sandbox *box = sandbox_with(buf_bytes(&archive));
    run_in(box, BYTES("tar tvf in; mkdir out; tar xf in -C out; tar c --format=pax out > /dev/null"), BYTES(""),
           SHORT_PATIENCE_MS);
    check_folder(box, "/workspace", BYTES("in\0out\0"));
    check_folder(box, "/tmp", BYTES(""));
    hutch_data *after;
    HOLDS(hutch_file_read(box, "in", &after, NULL) == HUTCH_OK);
    SAME(data_bytes(after), buf_bytes(&archive));
    hutch_data_free(after);
    hutch_sandbox_free(box);
    buf_free(&archive);
}
