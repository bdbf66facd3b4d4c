/* Redirections. The shell makes them in its own descriptors, and keeps copies to put back. */
#include "shell/expand.h"
#include "shell/run.h"
#include "shell/variables.h"

enum { FIRST_PRIVATE_FD = 10 };

static saved_fd *saved_at(const shell *sh, size_t offset)
{
    return (saved_fd *)(void *)(sh->saved.ptr + offset);
}

static saved_fd *holder_of(const shell *sh, int copy)
{
    for (size_t at = 0; at < sh->saved.len; at += sizeof(saved_fd))
        if (saved_at(sh, at)->copy == copy)
            return saved_at(sh, at);
    return NULL;
}

/* The script is about to use `fd`, so no copy of ours may stay there. */
static void vacate(shell *sh, int fd)
{
    saved_fd *holder = fd >= FIRST_PRIVATE_FD ? holder_of(sh, fd) : NULL;
    if (holder) {
        holder->copy = sys_dup(fd, FIRST_PRIVATE_FD);
        sys_close(fd);
    }
}

void sh_save_fd(shell *sh, int fd)
{
    vacate(sh, fd);
    saved_fd entry = { fd, sys_dup(fd, FIRST_PRIVATE_FD), SAVED_REDIRECTION };
    str_add(&sh->saved, &entry, sizeof entry);
}

void sh_restore_fds(shell *sh, size_t mark)
{
    bool fed_a_process = false;
    while (sh->saved.len > mark) {
        sh->saved.len -= sizeof(saved_fd);
        saved_fd entry = *saved_at(sh, sh->saved.len);
        vacate(sh, entry.fd);
        if (entry.copy >= 0)
            sys_dup2(entry.copy, entry.fd);
        if (entry.copy != entry.fd)
            sys_close(entry.copy >= 0 ? entry.copy : entry.fd);
        fed_a_process |= entry.kind == SAVED_WRITE_PROCESS;
    }
    /* Scripts count on >(...) being quick, so it gets to finish what it can before the next command. */
    if (fed_a_process)
        task_sleep(0);
}

void sh_keep_fds(shell *sh, size_t mark)
{
    size_t end = mark;
    for (size_t at = mark; at < sh->saved.len; at += sizeof(saved_fd)) {
        saved_fd entry = *saved_at(sh, at);
        sys_close(entry.copy);
        if (entry.kind != SAVED_REDIRECTION) {
            *saved_at(sh, end) = entry;
            end += sizeof entry;
        }
    }
    sh->saved.len = end;
}

void sh_close_copies(const shell *sh)
{
    for (size_t at = 0; at < sh->saved.len; at += sizeof(saved_fd))
        sys_close(saved_at(sh, at)->copy);
}

/* NULL after an error. */
static const char *expand_target(shell *sh, const word *w)
{
    strings fields = { 0 };
    sh_expand_fields(sh, w, &fields);
    if (fields.count != 1)
        sh_error(sh, "%s: ambiguous redirect", w->raw);
    return fields.count == 1 && !sh->flow ? fields.items[0] : NULL;
}

static int open_target(shell *sh, redirection_kind kind, const char *path)
{
    int flags = OPEN_WRITE | OPEN_CREATE | OPEN_TRUNCATE;
    if (kind == REDIRECT_READ)
        flags = OPEN_READ;
    else if (kind == REDIRECT_READ_WRITE)
        flags = OPEN_READ | OPEN_WRITE | OPEN_CREATE;
    else if (kind == REDIRECT_APPEND || kind == REDIRECT_APPEND_BOTH)
        flags = OPEN_WRITE | OPEN_CREATE | OPEN_APPEND;
    file_info info;
    if ((flags & OPEN_TRUNCATE) && kind != REDIRECT_CLOBBER && sh->option[SET_NOCLOBBER] &&
        sys_stat(path, &info) == 0 && info.type == FILE_REGULAR)
        return -sh_error(sh, "%s: cannot overwrite existing file", path);
    if (!strncmp(path, "/dev/tcp/", 9) || !strncmp(path, "/dev/udp/", 9))
        return -sh_unsupported(sh, "%s: the sandbox has no sockets; call a tool", path);
    int fd = sys_open(path, flags, 0666);
    return fd < 0 ? -sh_error(sh, "%s: %s", path, sys_strerror(fd)) : fd;
}

static int open_text(shell *sh, const redirection *r)
{
    draft text = { .pool = &sh->scratch };
    if (r->kind == REDIRECT_HERE_STRING) {
        draft_text(&text, sh_expand(sh, r->target, AS_STRING));
        draft_char(&text, '\n');
    }
    span body = text.len ? (span){ text.ptr, text.len }
                         : span_of(r->body_expands ? sh_expand_text(sh, r->body, QUOTING_HERE) : r->body);
    int fd = sh->flow ? -EINVAL : sys_open_bytes(body.ptr, body.len);
    return fd < 0 ? -sh_error(sh, "cannot create here-document: %s", sys_strerror(fd)) : fd;
}

static bool name_descriptor(shell *sh, const redirection *r, int source)
{
    int fd = sys_dup(source, FIRST_PRIVATE_FD);
    if (fd < 0)
        return !sh_error(sh, "%s: %s", r->fd_variable, sys_strerror(fd));
    if (!sh_set_number(sh, r->fd_variable, fd)) {
        sys_close(fd);
        return false;
    }
    if (sh->kept.shopt[SHOPT_VARREDIR_CLOSE])
        str_add(&sh->saved, &(saved_fd){ fd, -1, SAVED_REDIRECTION }, sizeof(saved_fd));
    return true;
}

/* Makes `target` a copy of `source`. */
static bool point(shell *sh, int target, int source)
{
    if (target == source)
        return true;
    sh_save_fd(sh, target);
    int error = sys_dup2(source, target);
    return error >= 0 || !sh_error(sh, "%d: %s", target, sys_strerror(error));
}

/* Moves a descriptor that was just opened to its place. */
static bool install_take(shell *sh, const redirection *r, int opened, bool both)
{
    if (opened < 0)
        return false;
    if (opened == r->fd && !r->fd_variable) {
        str_add(&sh->saved, &(saved_fd){ opened, -1, SAVED_REDIRECTION }, sizeof(saved_fd));
        return !both || point(sh, 2, 1);
    }
    bool done = r->fd_variable ? name_descriptor(sh, r, opened) : point(sh, r->fd, opened);
    sys_close(opened);
    return done && (!both || point(sh, 2, 1));
}

static bool close_descriptor(shell *sh, const redirection *r)
{
    int64_t fd = r->fd;
    if (r->fd_variable) {
        place at;
        const char *value = sh_locate_text(sh, r->fd_variable, &at) ? sh_fetch(sh, &at) : NULL;
        if (!value || !sh_parse_number(value, &fd) || fd < 0 || fd > INT32_MAX)
            return !sh_error(sh, "%s: ambiguous redirect", r->fd_variable);
    }
    sh_save_fd(sh, (int)fd);
    sys_close((int)fd);
    return true;
}

static bool copy_descriptor(shell *sh, const redirection *r, const char *target)
{
    if (same(target, "-"))
        return close_descriptor(sh, r);
    size_t digits = strspn(target, "0123456789");
    bool moves = digits && same(target + digits, "-");
    if (!digits || (target[digits] && !moves)) {
        if (r->kind == REDIRECT_COPY_OUTPUT && r->fd == 1 && !r->fd_variable)
            return install_take(sh, r, open_target(sh, REDIRECT_WRITE, target), true);
        return !sh_error(sh, "%s: ambiguous redirect", target);
    }
    int64_t source = -1;
    sh_parse_number(pool_copy(&sh->scratch, target, digits), &source);
    if (source == r->fd && !r->fd_variable)
        return true;
    int probe = source < 0 || source >= SYS_MOST_FDS || holder_of(sh, (int)source) ? -EBADF
                                                                                   : sys_dup2((int)source, (int)source);
    if (probe < 0)
        return !sh_error(sh, "%s: %s", pool_copy(&sh->scratch, target, digits), sys_strerror(probe));
    bool was_open = !r->fd_variable && sys_dup2(r->fd, r->fd) >= 0;
    bool done = r->fd_variable ? name_descriptor(sh, r, probe) : point(sh, r->fd, probe);
    if (done && moves && was_open)
        sh_save_fd(sh, probe);
    if (done && moves)
        sys_close(probe);
    return done;
}

static bool apply_redirection(shell *sh, const redirection *r)
{
    if (r->kind <= REDIRECT_HERE)
        return install_take(sh, r, open_text(sh, r), false);
    const char *target = expand_target(sh, r->target);
    if (!target)
        return false;
    if (r->kind == REDIRECT_COPY_INPUT || r->kind == REDIRECT_COPY_OUTPUT)
        return copy_descriptor(sh, r, target);
    return install_take(sh, r, open_target(sh, r->kind, target), r->kind >= REDIRECT_APPEND_BOTH);
}

bool sh_redirect(shell *sh, const redirection *first)
{
    for (const redirection *r = first; r; r = r->next) {
        if (sh->flow || !apply_redirection(sh, r))
            return false;
        sh->input_redirected |= r->fd == 0;
    }
    return true;
}
