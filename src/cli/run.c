/* hutch run */
#include "cli/cli.h"
#include "cli/report.h"
#include "cli/text_file.h"

static bool ends_with(bytes text, const char *end)
{
    return text.len >= strlen(end) && bytes_is(bytes_from(text, text.len - strlen(end)), end);
}

/* By the file's name, then by a first line such as "#!/usr/bin/env bash". */
static uint32_t language_of(bytes path, const char *code)
{
    static const char *const javascript[] = { ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts" };
    static const char *const shells[] = { "/sh", "/bash", "/dash", " sh", " bash", " dash" };
    for (size_t i = 0; i < COUNT(javascript); i++)
        if (ends_with(path, javascript[i]))
            return HUTCH_LANG_JS;
    if (ends_with(path, ".sh") || ends_with(path, ".bash"))
        return HUTCH_LANG_SH;
    size_t line_len = strncmp(code, "#!", 2) == 0 ? strcspn(code, "\n") : 0;
    for (size_t end = 1; end <= line_len; end++)
        for (size_t i = 0; (uint8_t)code[end] <= ' ' && i < COUNT(shells); i++)
            if (ends_with((bytes){ code, end }, shells[i]))
                return HUTCH_LANG_SH;
    return HUTCH_LANG_JS;
}

/* The words after the file are the script's, so that whoever supplies them cannot add a tool. But a guard that was
 * meant for hutch must not go unheeded. A token is no use without its key, and many scripts have a --token. */
static bool check_for_late_flags(const char *const *args)
{
    static const char *const guards[] = {
        "--policy", "--trusted-key", "--revoked", "--audit", "--redact", "--key-file"
    };
    for (; *args; args++) {
        const char *name = flags_recognise(FLAGS_SANDBOX, *args);
        if (!name)
            continue;
        complain("%s comes after the script, so it is the script's argument. Put hutch's flags first, or put -- before "
                 "the script if that is what you mean",
                 name);
        for (size_t i = 0; i < COUNT(guards); i++)
            if (strcmp(name, guards[i]) == 0)
                return false;
    }
    return true;
}

/* Fills in what to run. The text of a file is kept in *storage. */
static bool choose_script(const session *s, hutch_run *run, buf *storage)
{
    const settings *given = s->given;
    run->args = (const char *const *)given->operands;
    bool is_inline = given->javascript || given->shell;
    /* As with bash -c, the first word after the script is its name. */
    if (!given->javascript && !given->from_stdin && *run->args)
        run->name = *run->args++;
    while (run->args[run->arg_count])
        run->arg_count++;
    if (!given->ended_flags && !check_for_late_flags(run->args))
        return false;
    run->flags = given->javascript ? 0 : HUTCH_RUN_PROGRAM;
    if (is_inline) {
        run->lang = given->shell ? HUTCH_LANG_SH : HUTCH_LANG_JS;
        run->code = given->shell ? given->shell : given->javascript;
        run->code_len = strlen(run->code);
        return true;
    }
    if (!text_file_read(run->name, s->limits.script_bytes, storage))
        return false;
    run->code = buf_bytes(storage).ptr;
    run->code_len = storage->len;
    run->lang = language_of(bytes_of(run->name), run->code);
    return run->lang == HUTCH_LANG_SH || text_expect_utf8(run->name ? run->name : "standard input", buf_bytes(storage));
}

static int run_script(const settings *given)
{
    int sources = (given->javascript != NULL) + (given->shell != NULL) + given->from_stdin;
    if (sources > 1 || (sources == 0 && !given->operands[0])) {
        complain("run takes one script: a FILE, -e JS, -c SHELL, or - for standard input");
        return STATUS_TROUBLE;
    }
    session s;
    hutch_run run = { 0 };
    buf code = { 0 };
    bool ready = session_open(given, &s) && choose_script(&s, &run, &code);
    hutch_result *result = ready ? session_run(&s, &run, !given->from_stdin) : NULL;
    if (result && given->json)
        report_as_json(&s, result);
    else if (result)
        report_plainly(&s, result, given->javascript ? report_part(result, HUTCH_RESULT_VALUE) : BYTES(""));
    int status = result ? report_exit_status(&s, result) : STATUS_TROUBLE;
    hutch_result_free(result);
    session_close(&s);
    buf_free(&code);
    return status;
}

const subcommand run_subcommand = {
    "run",
    "run a script",
    "Usage: hutch run [FLAGS] FILE [ARGS]\n"
    "       hutch run [FLAGS] -e JS | -c SHELL | - [ARGS]\n\n"
    "Runs a script in a new sandbox. The exit status is the script's, or 124 if a limit\n"
    "ended it, or 2 if hutch could not run it.\n",
    FLAGS_SANDBOX | FLAGS_SCRIPT,
    run_script,
};
