#include "cli/programs.h"

#include "cli/tool_output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): POSIX puts it in no header

enum { STREAMS = 3, STDERR_KEPT = 4096, EXIT_CHECK_MS = 5 };

struct program {
    program *next;
    uint64_t id;
    pid_t pid;
    int fds[STREAMS]; /* our ends of its standard streams; -1 once closed */
    buf data[STREAMS];
    size_t sent;
    bool overflowed, stderr_cut;
};

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void wake_up(int number)
{
}

/* Done at the first call, so that a script which makes none does not pay for it. */
static void prepare(programs *all)
{
    if (all->prepared)
        return;
    all->prepared = true;
    /* Ends a poll() when a program exits, and undoes an inherited SIG_IGN, which would lose its status. */
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = wake_up, .sa_flags = SA_RESTART | SA_NOCLDSTOP }, NULL);
    /* If a standard stream is closed, a pipe must not get its number. */
    int fd;
    do
        fd = open("/dev/null", O_RDONLY);
    while (fd >= 0 && fd < STREAMS);
    close_fd(&fd);
}

/* These two return 0 or an errno. */
static int make_pipes(int ours[STREAMS], int theirs[STREAMS])
{
    for (int i = 0; i < STREAMS; i++) {
        int ends[2];
        if (pipe(ends) != 0)
            return errno;
        ours[i] = ends[i == STDIN_FILENO];
        theirs[i] = ends[i != STDIN_FILENO];
        if (fcntl(ours[i], F_SETFD, FD_CLOEXEC) || fcntl(theirs[i], F_SETFD, FD_CLOEXEC) ||
            fcntl(ours[i], F_SETFL, O_NONBLOCK))
            return errno;
    }
    return 0;
}

static int spawn(const char *command, const int streams[STREAMS], pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    for (int i = 0; i < STREAMS && !error; i++)
        error = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    error = error ? error : posix_spawnattr_init(&attributes);
    if (!error) {
        sigset_t restored;
        sigemptyset(&restored);
        sigaddset(&restored, SIGPIPE);
        sigaddset(&restored, SIGXFSZ);
        posix_spawnattr_setsigdefault(&attributes, &restored);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
        error = posix_spawn(pid, "/bin/sh", &actions, &attributes, (char *[]){ "sh", "-c", (char *)command, NULL },
                            environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void program_free(program *p)
{
    for (int i = 0; p && i < STREAMS; i++) {
        close_fd(&p->fds[i]);
        buf_free(&p->data[i]);
    }
    free(p);
}

static void reply_error_take(programs *all, uint64_t id, buf *message)
{
    bytes text = message->failed ? BYTES("the host is out of memory") : buf_bytes(message);
    hutch_reply_error(all->box, id, text.ptr, text.len, NULL);
    buf_free(message);
}

static void feed(program *p)
{
    bytes left = bytes_from(buf_bytes(&p->data[STDIN_FILENO]), p->sent);
    ssize_t wrote = write(p->fds[STDIN_FILENO], left.ptr, left.len);
    p->sent += wrote > 0 ? (size_t)wrote : 0;
    if (wrote < 0 ? errno != EAGAIN && errno != EINTR : (size_t)wrote == left.len) {
        close_fd(&p->fds[STDIN_FILENO]);
        buf_free(&p->data[STDIN_FILENO]);
    }
}

static int launch(program *p, const hutch_event *call, const char *command)
{
    *p = (program){ .id = call->id, .fds = { -1, -1, -1 } };
    buf_add(&p->data[STDIN_FILENO], (bytes){ call->args, call->args_len });
    buf_add_char(&p->data[STDIN_FILENO], '\n');
    int theirs[STREAMS] = { -1, -1, -1 };
    int error = p->data[STDIN_FILENO].failed ? ENOMEM : make_pipes(p->fds, theirs);
    error = error ? error : spawn(command, theirs, &p->pid);
    for (int i = 0; i < STREAMS; i++)
        close_fd(&theirs[i]);
    return error;
}

void programs_start(programs *all, const hutch_event *call, const char *command)
{
    prepare(all);
    program *p = malloc(sizeof *p);
    int error = p ? launch(p, call, command) : ENOMEM;
    if (error) {
        buf message = { 0 };
        buf_printf(&message, "its program could not be started: %s", strerror(error));
        reply_error_take(all, call->id, &message);
        program_free(p);
        return;
    }
    feed(p);
    p->next = all->running;
    all->running = p;
}

static void drain(const programs *all, program *p, int stream)
{
    char chunk[65536];
    ssize_t got = read(p->fds[stream], chunk, sizeof chunk);
    if (got <= 0) {
        if (got == 0 || (errno != EAGAIN && errno != EINTR))
            close_fd(&p->fds[stream]);
        return;
    }
    buf *data = &p->data[stream];
    buf_add(data, (bytes){ chunk, (size_t)got });
    if (stream == STDERR_FILENO && data->len > STDERR_KEPT) {
        memmove(data->ptr, data->ptr + data->len - STDERR_KEPT, STDERR_KEPT);
        buf_truncate(data, STDERR_KEPT);
        p->stderr_cut = true;
    } else if (stream == STDOUT_FILENO && (data->len > all->most_output || data->failed)) {
        p->overflowed = true;
        kill(-p->pid, SIGKILL);
        for (int i = 0; i < STREAMS; i++)
            close_fd(&p->fds[i]);
    }
}

static bool has_said_all(const program *p)
{
    return p->fds[STDOUT_FILENO] < 0 && p->fds[STDERR_FILENO] < 0;
}

static void watch(programs *all, int fd, short events)
{
    buf_add(&all->polled, (bytes){ (const char *)&(struct pollfd){ fd, events, 0 }, sizeof(struct pollfd) });
}

bool programs_pump(programs *all, int also_fd, int wait_ms)
{
    buf_reset(&all->polled);
    watch(all, also_fd, POLLIN);
    for (const program *p = all->running; p; p = p->next) {
        for (int i = 0; i < STREAMS; i++)
            if (p->fds[i] >= 0)
                watch(all, p->fds[i], i == STDIN_FILENO ? POLLOUT : POLLIN);
        /* Its SIGCHLD may come just before the poll. */
        if (has_said_all(p) && also_fd < 0 && wait_ms > EXIT_CHECK_MS)
            wait_ms = EXIT_CHECK_MS;
    }
    struct pollfd *polled = (struct pollfd *)all->polled.ptr;
    size_t count = all->polled.len / sizeof *polled, at = 1;
    if (poll(polled, count, wait_ms) <= 0)
        return false;
    for (program *p = all->running; p; p = p->next) {
        const int watched[STREAMS] = { p->fds[0], p->fds[1], p->fds[2] };
        for (int i = 0; i < STREAMS && at < count; i++) {
            if (watched[i] < 0 || !polled[at++].revents || p->fds[i] < 0)
                continue;
            if (i == STDIN_FILENO)
                feed(p);
            else
                drain(all, p, i);
        }
    }
    return polled[0].revents != 0;
}

static void explain_failure(const programs *all, const program *p, int status, buf *message)
{
    bytes said = buf_bytes(&p->data[STDERR_FILENO]);
    while (said.len && (uint8_t)said.ptr[said.len - 1] <= ' ')
        said.len--;
    if (p->overflowed)
        buf_printf(message, "its program wrote more than the limit of %" PRIu64 " bytes for a value", all->most_output);
    else if (WIFSIGNALED(status))
        buf_printf(message, "its program was ended by signal %d", WTERMSIG(status));
    else
        buf_printf(message, "its program exited with status %d", WEXITSTATUS(status));
    buf_add_text(message, !said.len ? "" : p->stderr_cut ? ": ..." : ": ");
    buf_add(message, said);
}

static void answer(programs *all, const program *p, int status)
{
    buf text = { 0 };
    if (status != 0 || p->overflowed) {
        explain_failure(all, p, status, &text);
    } else {
        bytes value = tool_output_as_json(buf_bytes(&p->data[STDOUT_FILENO]), &text);
        if (!text.failed) {
            hutch_reply(all->box, p->id, value.ptr, value.len, NULL);
            buf_free(&text);
            return;
        }
    }
    reply_error_take(all, p->id, &text);
}

bool programs_reply(programs *all)
{
    bool any = false;
    for (program **link = &all->running, *p; (p = *link);) {
        int status;
        if (!has_said_all(p) || waitpid(p->pid, &status, WNOHANG) != p->pid) {
            link = &p->next;
            continue;
        }
        *link = p->next;
        answer(all, p, status);
        program_free(p);
        any = true;
    }
    return any;
}

/* The program has not been waited for, so its id is still that of its group. */
static void kill_at(program **link)
{
    program *p = *link;
    *link = p->next;
    /* One that hutch has no right to kill, such as sudo, might never end. */
    int options = kill(-p->pid, SIGKILL) == 0 && kill(p->pid, SIGKILL) == 0 ? 0 : WNOHANG;
    while (waitpid(p->pid, NULL, options) < 0 && errno == EINTR) {
    }
    program_free(p);
}

void programs_abandon(programs *all, uint64_t id)
{
    program **link = &all->running;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    if (*link)
        kill_at(link);
}

void programs_stop(programs *all)
{
    while (all->running)
        kill_at(&all->running);
    buf_free(&all->polled);
}
