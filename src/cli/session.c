#include "cli/session.h"

#include "cli/asking.h"
#include "cli/audit.h"
#include "cli/cli.h"
#include "cli/credentials.h"
#include "cli/mount_flags.h"
#include "cli/text_file.h"
#include "core/run/last_input.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* A signal may come just before a poll(), or go to another thread, so no wait is long. */
enum { LONGEST_WAIT_MS = 100, TURN_MS = 2, WORTH_WRITING = 32768, LARGEST_POLICY = 16 << 20 };

/* A signal handler can reach only globals. */
static hutch_sandbox *volatile running;
static volatile sig_atomic_t caught;

static void on_signal(int number)
{
    hutch_sandbox *box = running;
    if (box) {
        caught = number;
        hutch_interrupt(box);
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void catch_signals(void)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
    for (size_t i = 0; i < COUNT(numbers); i++) {
        struct sigaction before;
        sigaction(numbers[i], &(struct sigaction){ .sa_handler = on_signal }, &before);
        if (before.sa_handler == SIG_IGN) /* as under nohup */
            sigaction(numbers[i], &before, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
}

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static bool make_sandbox(session *s, const buf *policy, const buf *key)
{
    const settings *given = s->given;
    hutch_tool *list = calloc(given->tool_names.count + 1, sizeof *list);
    if (!list)
        return complain("out of memory");
    hutch_mount *mounts = mounts_parse(&given->mounts);
    if (!mounts) {
        free(list);
        return false;
    }
    for (size_t i = 0; i < given->tool_names.count; i++)
        list[i] = (hutch_tool){ .size = sizeof *list, .name = given->tool_names.at[i] };
    hutch_options options = {
        .size = sizeof options,
        .limits = &s->limits,
        .tools = list,
        .tool_count = given->tool_names.count,
        .policy = given->policy_path ? buf_bytes(policy).ptr : NULL,
        .policy_len = policy->len,
        .context = given->context,
        .env = (const char *const *)given->env.at,
        .env_count = given->env.count,
        .mounts = mounts,
        .mount_count = given->mounts.count,
        .timezone = given->timezone,
        .secret_headers = (const hutch_secret_header *)(void *)given->secret_headers.ptr,
        .secret_header_count = given->secret_headers.len / sizeof(hutch_secret_header),
        .flags = given->reset_variables ? HUTCH_WITHOUT_VARIABLES : 0,
        .audit = s->audit,
        .state_path = given->state_path,
        .key = given->key_path ? buf_bytes(key).ptr : NULL,
        .key_len = key->len,
    };
    hutch_error err;
    credentials held;
    bool is_ready = credentials_read(given, &held, &options);
    hutch_status status = is_ready ? hutch_sandbox_new(&options, &s->box, &err) : HUTCH_INVALID;
    credentials_free(&held);
    free(list);
    free(mounts);
    if (!is_ready)
        return false;
    if (status == HUTCH_BAD_POLICY && given->policy_path)
        return complain("%s: %s", given->policy_path, err.message);
    return status == HUTCH_OK || complain("%s", err.message);
}

bool session_open(const settings *given, session *out)
{
    *out = (session){ .given = given, .limits = given->limits };
    hutch_error err;
    if (hutch_limits_resolve(&out->limits, &err) != HUTCH_OK)
        return complain("%s", err.message);
    buf policy = { 0 }, key = { 0 };
    const char *path = given->policy_path;
    bool ok =
        (!path || (text_file_read(path, LARGEST_POLICY, &policy) && text_expect_utf8(path, buf_bytes(&policy)))) &&
        (!given->key_path || file_read(given->key_path, &key)) && audit_open(given, &out->audit) &&
        make_sandbox(out, &policy, &key);
    buf_free(&key);
    buf_free(&policy);
    out->programs = (programs){ .box = out->box, .most_output = out->limits.value_bytes };
    out->requests.box = out->box;
    catch_signals();
    return ok;
}

void session_close(session *s)
{
    session_flush(s);
    buf_free(&s->pending);
    hutch_sandbox_free(s->box);
    hutch_audit_free(s->audit);
}

static void stop(session *s, stop_cause cause)
{
    if (s->stop == STOP_NONE)
        s->stop = cause;
    if (running)
        hutch_interrupt(s->box);
}

/* Output */

static void write_all(session *s, int fd, bytes data)
{
    while (data.len && s->stop != STOP_READER_GONE && s->stop != STOP_TROUBLE) {
        ssize_t wrote = write(fd, data.ptr, data.len);
        if (wrote >= 0) {
            data = bytes_from(data, (size_t)wrote);
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, LONGEST_WAIT_MS);
        } else if (errno == EPIPE) {
            stop(s, STOP_READER_GONE);
            return;
        } else if (errno != EINTR) {
            if (fd == STDOUT_FILENO) {
                complain("cannot write to standard output: %s", strerror(errno));
                stop(s, STOP_TROUBLE);
            }
            return;
        }
        if (caught) /* a reader that has stalled must not keep hutch from stopping */
            return;
    }
}

void session_flush(session *s)
{
    if (!caught || poll(&(struct pollfd){ s->pending_fd, POLLOUT, 0 }, 1, 0) > 0)
        write_all(s, s->pending_fd, buf_bytes(&s->pending));
    buf_truncate(&s->pending, 0);
}

void session_write(session *s, int fd, bytes data)
{
    if (data.len == 0)
        return;
    if (fd != s->pending_fd)
        session_flush(s);
    s->pending_fd = fd;
    s->mid_line = data.ptr[data.len - 1] != '\n';
    buf_add(&s->pending, data);
    if (s->pending.failed || s->pending.len >= WORTH_WRITING)
        session_flush(s);
    if (s->pending.failed)
        write_all(s, fd, data);
}

/* Callbacks */

static void on_output(void *user, uint32_t stream, const char *data, size_t len)
{
    session *s = user;
    if (!s->input_cut)
        session_write(s, stream == HUTCH_STDOUT ? STDOUT_FILENO : STDERR_FILENO, (bytes){ data, len });
}

static void on_tick(void *user)
{
    session *s = user;
    session_flush(s);
    if (s->programs.running)
        programs_pump(&s->programs, -1, 0);
}

static size_t on_input(void *user, char *into, size_t capacity)
{
    session *s = user;
    session_flush(s);
    while (!caught && s->stop == STOP_NONE) {
        if (now_ms() > s->deadline_ms) {
            stop(s, STOP_WALL_TIME);
        } else if (programs_pump(&s->programs, STDIN_FILENO, LONGEST_WAIT_MS)) {
            ssize_t got = read(STDIN_FILENO, into, capacity);
            if (got >= 0 || errno == EBADF)
                return got > 0 ? (size_t)got : 0;
            if (errno != EINTR && errno != EAGAIN) {
                complain("cannot read standard input: %s", strerror(errno));
                stop(s, STOP_TROUBLE);
            }
        }
    }
    s->input_cut = true;
    return 0;
}

/* Whether the input ended soon enough, and within the size of a value. */
static bool read_to_end(const session *s, buf *out)
{
    enum { PATIENCE_MS = 1000 };
    char piece[1 << 16];
    for (uint64_t until = now_ms() + PATIENCE_MS; !out->failed && out->len <= s->limits.value_bytes;) {
        uint64_t now = now_ms();
        if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, now < until ? (int)(until - now) : 0) <= 0)
            return false;
        ssize_t got = read(STDIN_FILENO, piece, sizeof piece);
        if (got <= 0)
            return got == 0 || errno == EBADF;
        buf_add(out, (bytes){ piece, (size_t)got });
    }
    return false;
}

/* The run will go on in another process. A file is left where it was, for a loop that reads it too. */
static bool keep_input(session *s)
{
    buf rest = { 0 };
    hutch_error err;
    off_t place = lseek(STDIN_FILENO, 0, SEEK_CUR);
    bool is_sound = isatty(STDIN_FILENO) || !read_to_end(s, &rest) ||
                    run_keep_last_input(s->box, buf_bytes(&rest).ptr, rest.len, &err) == HUTCH_OK ||
                    complain("%s", err.message);
    if (lseek(STDIN_FILENO, place, SEEK_SET) < 0 && rest.len && !s->given->json)
        complain("note: %zu more bytes of standard input were read for the paused script", rest.len);
    buf_free(&rest);
    return is_sound;
}

/* The loop */

static void wait_for_replies(session *s, uint64_t wait_ms)
{
    session_flush(s);
    if (programs_reply(&s->programs))
        return;
    /* libcurl waits on its own descriptors, so with programs running too the two take turns. */
    uint64_t longest_ms = s->requests.running && s->programs.running ? TURN_MS : LONGEST_WAIT_MS;
    int ms = (int)(wait_ms < longest_ms ? wait_ms : longest_ms);
    programs_pump(&s->programs, -1, s->requests.running ? 0 : ms);
    requests_pump(&s->requests, ms);
    programs_reply(&s->programs);
}

static void abandon(session *s, uint64_t id)
{
    programs_abandon(&s->programs, id);
    requests_abandon(&s->requests, id);
}

static hutch_result *step_until_done(session *s, hutch_error *err)
{
    for (const hutch_event *event; hutch_step(s->box, &event, err) == HUTCH_OK;) {
        if (event->kind == HUTCH_EVENT_DONE)
            return event->result;
        if (event->kind == HUTCH_EVENT_CALL)
            programs_start(&s->programs, event, s->given->tool_commands.at[event->tool_index]);
        else if (event->kind == HUTCH_EVENT_FETCH)
            requests_start(&s->requests, event);
        else if (event->kind == HUTCH_EVENT_ABANDON)
            abandon(s, event->id);
        else
            wait_for_replies(s, event->wait_ms);
    }
    return NULL;
}

static hutch_result *drive(session *s, hutch_status (*begin)(hutch_sandbox *, const hutch_run *, hutch_error *),
                           const hutch_run *run)
{
    s->stop = STOP_NONE;
    s->input_cut = false;
    s->deadline_ms = now_ms() + s->limits.wall_ms;
    caught = 0;
    hutch_error err;
    hutch_result *result = NULL;
    if (begin(s->box, run, &err) == HUTCH_OK) {
        running = s->box;
        if (s->given->cancel)
            hutch_interrupt(s->box);
        result = step_until_done(s, &err);
    }
    programs_stop(&s->programs);
    requests_stop(&s->requests);
    running = NULL;
    session_flush(s);
    if (caught) {
        s->stop = STOP_SIGNAL;
        s->signal_number = caught;
    }
    if (!result)
        complain("%s", err.message);
    return result;
}

static hutch_result *see_through(session *s, hutch_status (*begin)(hutch_sandbox *, const hutch_run *, hutch_error *),
                                 hutch_run *run, bool reads_stdin)
{
    run->size = sizeof *run;
    run->on_input = reads_stdin ? on_input : NULL;
    run->on_output = s->given->json ? NULL : on_output;
    run->on_tick = on_tick;
    run->user = s;
    hutch_result *result = drive(s, begin, run);
    while (result && hutch_result_status(result) == HUTCH_RAN_PAUSED && ask_about_pending(s)) {
        hutch_result_free(result);
        result = drive(s, hutch_resume, run);
    }
    if (result && hutch_result_status(result) == HUTCH_RAN_PAUSED && reads_stdin && !keep_input(s)) {
        hutch_result_free(result);
        return NULL;
    }
    return result;
}

hutch_result *session_run(session *s, hutch_run *run, bool reads_stdin)
{
    return see_through(s, hutch_start, run, reads_stdin);
}

hutch_result *session_resume(session *s)
{
    return see_through(s, hutch_resume, &(hutch_run){ 0 }, false);
}
