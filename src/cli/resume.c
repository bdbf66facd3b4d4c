/* hutch approve, reject and resume */
#include "cli/cli.h"
#include "cli/report.h"

#include <unistd.h>

typedef hutch_status rule_on(hutch_sandbox *box, const settings *given, hutch_error *err);

static int go_on(const settings *given, rule_on *rule)
{
    if (!given->state_path || access(given->state_path, F_OK) != 0) {
        complain("give --state with the file of the paused run, and the other flags that `hutch run` had");
        return STATUS_TROUBLE;
    }
    session s;
    hutch_error err;
    bool ready =
        session_open(given, &s) && (!rule || rule(s.box, given, &err) == HUTCH_OK || complain("%s", err.message));
    hutch_result *result = ready ? session_resume(&s) : NULL;
    if (result && given->json)
        report_as_json(&s, result);
    else if (result)
        report_plainly(&s, result, report_part(result, HUTCH_RESULT_VALUE));
    int status = result ? report_exit_status(&s, result) : STATUS_TROUBLE;
    hutch_result_free(result);
    session_close(&s);
    return status;
}

static bool has_operands(const settings *given, size_t least, size_t most, const char *usage)
{
    size_t count = 0;
    while (given->operands[count])
        count++;
    return (count >= least && count <= most) || complain("write it as: hutch %s --state FILE [FLAGS]", usage);
}

static hutch_status approve_call(hutch_sandbox *box, const settings *given, hutch_error *err)
{
    return hutch_approve(box, given->operands[0], given->by, err);
}

static hutch_status reject_call(hutch_sandbox *box, const settings *given, hutch_error *err)
{
    return hutch_reject(box, given->operands[0], given->operands[1], given->by, err);
}

static int approve(const settings *given)
{
    return has_operands(given, 1, 1, "approve ID") ? go_on(given, approve_call) : STATUS_TROUBLE;
}

static int reject(const settings *given)
{
    return has_operands(given, 1, 2, "reject ID [REASON]") ? go_on(given, reject_call) : STATUS_TROUBLE;
}

static int resume(const settings *given)
{
    return has_operands(given, 0, 0, "resume") ? go_on(given, NULL) : STATUS_TROUBLE;
}

#define SAME_FLAGS "Give the tools and the policy that `hutch run` had: a state holds neither.\n"

const subcommand approve_subcommand = {
    "approve",
    "approve a pending call, and go on",
    "Usage: hutch approve ID --state FILE [FLAGS]\n\n" SAME_FLAGS,
    FLAGS_SANDBOX | FLAGS_REPORT | FLAGS_RULING,
    approve,
};

const subcommand reject_subcommand = {
    "reject",
    "reject a pending call, and go on",
    "Usage: hutch reject ID [REASON] --state FILE [FLAGS]\n\nThe script gets an error with the reason.\n" SAME_FLAGS,
    FLAGS_SANDBOX | FLAGS_REPORT | FLAGS_RULING,
    reject,
};

const subcommand resume_subcommand = {
    "resume",
    "go on with a run after a crash, or list what it waits for",
    "Usage: hutch resume --state FILE [FLAGS]\n\n" SAME_FLAGS,
    FLAGS_SANDBOX | FLAGS_REPORT | FLAGS_RESUME,
    resume,
};
