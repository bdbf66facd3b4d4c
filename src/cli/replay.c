/* hutch replay */
#include "cli/cli.h"
#include "cli/report.h"
#include "cli/saved_file.h"

#include <unistd.h>

static void print_take(void *user, hutch_result *result)
{
    session *s = user;
    if (s->given->json) {
        report_as_json(s, result);
    } else {
        session_write(s, STDOUT_FILENO, report_part(result, HUTCH_RESULT_STDOUT));
        session_write(s, STDERR_FILENO, report_part(result, HUTCH_RESULT_STDERR));
        report_plainly(s, result, report_part(result, HUTCH_RESULT_VALUE));
    }
    hutch_result_free(result);
}

/* For looking at the sandbox where the replay stopped. */
static bool run_probe(session *s)
{
    const settings *given = s->given;
    if (hutch_resume(s->box, NULL, NULL) == HUTCH_OK) {
        hutch_interrupt(s->box);
        const hutch_event *event;
        while (hutch_step(s->box, &event, NULL) == HUTCH_OK)
            if (event->kind == HUTCH_EVENT_DONE)
                hutch_result_free(event->result);
    }
    hutch_run run = { .lang = given->shell ? HUTCH_LANG_SH : HUTCH_LANG_JS };
    run.code = given->shell ? given->shell : given->javascript;
    run.code_len = strlen(run.code);
    hutch_result *result = hutch_limits_resolve(&s->limits, NULL) == HUTCH_OK ? session_run(s, &run, false) : NULL;
    bool ran = result && hutch_result_status(result) == HUTCH_RAN_OK;
    if (result && given->json)
        report_as_json(s, result);
    else if (result)
        report_plainly(s, result, report_part(result, HUTCH_RESULT_VALUE));
    hutch_result_free(result);
    return ran;
}

static int replay(const settings *given)
{
    session s = { .given = given, .limits = given->limits };
    saved_file file;
    hutch_error err;
    bool probes = given->javascript || given->shell;
    int status = saved_file_read(given, &file) ? 0 : STATUS_TROUBLE;
    hutch_status replayed = status ? HUTCH_OK : saved_file_replay(&file, probes ? NULL : print_take, &s, &s.box, &err);
    if (replayed != HUTCH_OK) {
        complain("%s: %s", file.path, err.message);
        status = replayed == HUTCH_DIVERGED ? 1 : STATUS_TROUBLE;
    }
    if (s.box && hutch_condition(s.box) & HUTCH_IS_FOLDED)
        complain("note: earlier runs were folded into a snapshot, so they are not replayed");
    if (s.box && probes && !run_probe(&s))
        status = 1;
    saved_file_free(&file);
    session_close(&s);
    return s.stop == STOP_TROUBLE ? STATUS_TROUBLE : status;
}

const subcommand replay_subcommand = {
    "replay",
    "run the scripts of a state or a save again, with no effect",
    "Usage: hutch replay FILE [FLAGS]\n\n"
    "Prints what each run printed. With -e or -c, runs that script in the sandbox as the replay\n"
    "left it, and prints only that. The exit status is 1 if the replay diverges.\n",
    FLAGS_SAVED | FLAGS_REPORT | FLAGS_REPLAY,
    replay,
};
