/* jq: libjq, with our own main. It has jq's rules for options, which are not GNU's, and jq's messages and statuses. */
#include "commands/jq/arguments.h"

#include <stdlib.h>

typedef struct {
    cmd *c;
    jq_request request;
    jq_engine *engine;
    int files_opened;
    const char *path; /* of the file that `in` reads, or NULL */
    reader in;
    bool input_failed;
} job;

/* As in jq, a message does not wait for the output that is still buffered. */
static void pass_on_output(job *j)
{
    jq_engine *e = j->engine;
    put_span(&j->c->out, str_span(&e->output));
    if (j->request.unbuffered)
        writer_flush(&j->c->out);
    if (e->messages.len)
        sys_write(2, e->messages.ptr, e->messages.len);
    e->output.len = e->messages.len = 0;
}

static void open_next_file(job *j)
{
    const char *path = j->request.files[j->files_opened++];
    bool is_stdin = strcmp(path, "-") == 0;
    jq_engine_begin_file(j->engine, is_stdin ? "<stdin>" : path);
    int fd = is_stdin ? 0 : sys_open(path, OPEN_READ, 0);
    if (fd < 0) {
        cmd_warn(j->c, "error: Could not open file %s: %s", path, sys_strerror(fd));
        j->input_failed = true;
        return;
    }
    j->path = path;
    j->in = (reader){ .fd = fd, .tied = &j->c->out };
}

static void close_file(job *j)
{
    if (j->in.error) {
        cmd_warn(j->c, "error: %s: %s", j->path, sys_strerror(j->in.error));
        j->input_failed = true;
        j->in.error = 0;
    }
    cmd_close(j->c, j->path, &j->in);
    j->path = NULL;
}

static jq_read_status read_input(job *j)
{
    jq_read_status status;
    while ((status = jq_engine_read(j->engine)) == JQ_READ_NEEDS_TEXT) {
        span text;
        if (j->path && read_chunk(&j->in, &text))
            jq_engine_feed(j->engine, text);
        else if (j->path)
            close_file(j);
        else if (j->files_opened < j->request.file_count)
            open_next_file(j);
        else
            jq_engine_end_input(j->engine);
    }
    return status;
}

/* Runs the program on one input, and returns its outcome. */
static int run_program(job *j)
{
    jq_engine_start(j->engine);
    for (jq_run_status status = JQ_RUN_BUSY; status != JQ_RUN_FINISHED;) {
        status = jq_engine_run(j->engine);
        pass_on_output(j);
        if (j->c->out.error)
            cmd_exit(j->c, JQ_EXIT_TROUBLE);
        task_poll();
        if (status == JQ_RUN_WANTS_INPUT)
            read_input(j);
    }
    return j->engine->outcome;
}

/* The outcome is that of the last input. If that gave no result, it is that of the last result. */
static int run_on_each_input(job *j)
{
    int outcome = JQ_NO_RESULT, last_result = JQ_NO_RESULT;
    for (jq_read_status status; !j->input_failed && !j->engine->halted && (status = read_input(j)) != JQ_READ_ALL;) {
        if (status == JQ_READ_VALUE) {
            outcome = run_program(j);
            if (outcome == JQ_LAST_WAS_TRUE || outcome == JQ_LAST_WAS_FALSE)
                last_result = outcome;
            continue;
        }
        bool goes_on = j->engine->settings.sequence;
        str_printf(&j->engine->messages, "jq: %sparse error: %s\n", goes_on ? "ignoring " : "",
                   jq_engine_parse_error(j->engine));
        pass_on_output(j);
        if (!goes_on)
            return JQ_FAILED;
        task_poll();
    }
    return outcome == JQ_NO_RESULT ? last_result : outcome;
}

static int jq_run(cmd *c)
{
    job j = { c, .engine = jq_engine_new() };
    jq_read_arguments(c, j.engine, &j.request);
    bool compiled = jq_engine_compile(j.engine, j.request.program, j.request.program_folder);
    pass_on_output(&j);
    if (!compiled)
        return JQ_EXIT_BAD_PROGRAM;
    int outcome = j.request.null_input ? run_program(&j) : run_on_each_input(&j);
    if (j.input_failed)
        return JQ_EXIT_TROUBLE;
    return outcome > 0 || j.request.exit_status ? abs(outcome) : 0;
}

const command cmd_jq = {
    "jq",
    "[OPTION]... FILTER [FILE]...",
    "Apply a filter to each JSON value in the input, and print the results. This is jq " JQ_RELEASE ".",
    jq_options,
    JQ_OPTION_COUNT,
    jq_run,
    .flags = CMD_RAW_ARGS,
    .trouble_status = JQ_EXIT_TROUBLE,
};
