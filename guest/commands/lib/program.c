#include "commands/lib/program.h"

#include "commands/lib/command.h"
#include "kernel/host.h"

enum { LONGEST_SHEBANG = 256, MOST_INTERPRETERS = 5, CANNOT_RUN = 126, NOT_FOUND = 127 };

typedef struct {
    const char *path; /* NULL until argv[0] has been looked for */
    int argc;
    char **argv;
    const command *command;
} launch;

/* `before` comes ahead of argv. */
static launch *launch_new(const char *path, char *const *before, char *const *argv)
{
    size_t count = 0, size = path ? strlen(path) + 1 : 0;
    char *const *lists[] = { before, argv };
    for (size_t i = 0; i < COUNT(lists); i++)
        for (char *const *word = lists[i]; word && *word; word++, count++)
            size += strlen(*word) + 1;
    launch *l = task_alloc(sizeof *l + (count + 1) * sizeof(char *) + size);
    *l = (launch){ .argv = (char **)(l + 1) };
    char *text = (char *)(l->argv + count + 1);
    for (size_t i = 0; i < COUNT(lists); i++) {
        for (char *const *word = lists[i]; word && *word; word++) {
            l->argv[l->argc++] = text;
            text = stpcpy(text, *word) + 1;
        }
    }
    l->argv[count] = NULL;
    if (path)
        l->path = memcpy(text, path, strlen(path) + 1);
    return l;
}

static bool is_system_folder(span folder)
{
    while (folder.len > 1 && folder.ptr[folder.len - 1] == '/')
        folder.len--;
    return span_equal(folder, span_of("/usr/bin")) || span_equal(folder, span_of("/bin")) ||
           span_equal(folder, span_of("/usr/local/bin"));
}

static const command *command_by_path(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && is_system_folder((span){ path, (size_t)(slash - path) }) ? command_find(slash + 1) : NULL;
}

int program_stat(const char *path, file_info *out)
{
    if (!command_by_path(path))
        return sys_stat(path, out);
    *out = (file_info){ .type = FILE_REGULAR, .mode = 0555, .links = 1, .size = 1 };
    return 0;
}

static bool is_program(const char *path, bool any_mode)
{
    file_info info;
    return program_stat(path, &info) == 0 && info.type != FILE_FOLDER && (any_mode || (info.mode & 0111));
}

char *program_search(const char *name, const char **search, bool any_mode)
{
    str path = { 0 };
    while (*search && *name) {
        span folder = { *search, strcspn(*search, ":") };
        *search = folder.ptr[folder.len] ? folder.ptr + folder.len + 1 : NULL;
        path.len = 0;
        str_add(&path, folder.len ? folder.ptr : ".", folder.len ? folder.len : 1);
        if (path.ptr[path.len - 1] != '/')
            str_add_char(&path, '/');
        str_add_text(&path, name);
        if (is_system_folder(folder) ? command_find(name) != NULL : is_program(str_text(&path), any_mode))
            return str_text(&path);
    }
    str_free(&path);
    return NULL;
}

static char *search_path(const char *name, bool any_mode)
{
    const char *search = env_get("PATH") ? env_get("PATH") : PROGRAM_DEFAULT_PATH;
    return program_search(name, &search, any_mode);
}

char *program_locate(const char *name)
{
    if (strchr(name, '/'))
        return is_program(name, false) ? task_strdup(name) : NULL;
    return search_path(name, false);
}

static _Noreturn void refuse(int status, const char *name, const char *reason)
{
    writer error = { .fd = 2 };
    put_format(&error, "%s: %s\n", name, reason);
    writer_flush(&error);
    task_exit(status);
}

/* The start of an executable file, with a NUL after it. Returns its length. */
static size_t read_head(const char *path, const char *script, char head[LONGEST_SHEBANG])
{
    file_info info;
    int error = sys_stat(path, &info);
    const char *name = strrchr(path, '/');
    if (error && name && (script || is_system_folder((span){ path, (size_t)(name - path) })))
        program_note_missing(name + 1);
    if (error && script) {
        str reason = { 0 };
        str_printf(&reason, "cannot execute: required file not found: %s", path);
        refuse(NOT_FOUND, script, str_text(&reason));
    }
    if (!error && (info.type != FILE_REGULAR || !(info.mode & 0111)))
        error = info.type == FILE_FOLDER ? -EISDIR : -EACCES;
    int fd = error ? error : sys_open(path, OPEN_READ, 0);
    ssize_t len = fd < 0 ? fd : sys_read(fd, head, LONGEST_SHEBANG - 1);
    if (len < 0)
        refuse(len == -ENOENT ? NOT_FOUND : CANNOT_RUN, path, sys_strerror((int)len));
    sys_close(fd);
    head[len] = 0;
    return (size_t)len;
}

/* The launch of the script's interpreter. As in Linux, all that follows its name is one argument. */
static launch *interpret(launch *l, const char *script)
{
    char head[LONGEST_SHEBANG], *words[4] = { "/bin/bash" };
    size_t len = read_head(l->path, script, head), end = strcspn(head, "\n"), count = 1;
    if (end < len && !head[end]) {
        host_note("%s is a binary file. The sandbox runs only its own commands, shell scripts and JavaScript.",
                  l->path);
        refuse(CANNOT_RUN, l->path, "cannot execute binary file: Exec format error");
    }
    while (end && (head[end - 1] == ' ' || head[end - 1] == '\t'))
        end--;
    head[end] = 0;
    if (end > 2 && head[0] == '#' && head[1] == '!') {
        if (head[end - 1] == '\r')
            host_note("The first line of %s ends in CR LF, so its interpreter is not found. End lines with LF alone.",
                      l->path);
        words[0] = head + 2 + strspn(head + 2, " \t");
        char *gap = words[0] + strcspn(words[0], " \t");
        if (*gap)
            words[count++] = gap + strspn(gap, " \t");
        *gap = 0;
    }
    words[count] = (char *)l->path;
    return launch_new(words[0], words, l->argv + 1);
}

static int run_command(void *arg)
{
    const launch *l = arg;
    return command_main(l->command, l->argc, l->argv);
}

static int run_launch(void *arg)
{
    launch *l = arg;
    task_poll();
    if (!l->path && strchr(l->argv[0], '/'))
        l->path = l->argv[0];
    if (!l->path && !(l->path = search_path(l->argv[0], false)) && !(l->path = search_path(l->argv[0], true))) {
        program_note_missing(l->argv[0]);
        refuse(NOT_FOUND, l->argv[0], "command not found");
    }
    const char *script = l->path;
    for (int depth = 0; !(l->command = command_by_path(l->path)); depth++) {
        if (depth == MOST_INTERPRETERS)
            refuse(CANNOT_RUN, script, "bad interpreter: Too many levels of symbolic links");
        l = interpret(l, depth ? script : NULL);
    }
    if (l->command->stack_size > TASK_STACK_DEFAULT)
        task_exec(run_command, l, l->command->stack_size);
    return run_command(l);
}

task *program_spawn_at(const char *path, char *const *argv)
{
    task *child = task_spawn(run_launch, NULL, 0), *self = task_enter(child);
    task_set_arg(child, launch_new(path, NULL, argv));
    task_enter(self);
    return child;
}

task *program_spawn(char *const *argv)
{
    return program_spawn_at(NULL, argv);
}

task *program_spawn_shell(const char *line)
{
    return program_spawn_at("/bin/sh", (char *[]){ "/bin/sh", "-c", (char *)line, NULL });
}

void program_exec(const char *path, char *const *argv)
{
    heap_use(heap_new());
    task_exec(run_launch, launch_new(path, NULL, argv), 0);
}

int program_wait(task *child)
{
    int status = NOT_FOUND, pid = task_pid(child);
    while (task_wait(pid, &status, true) == -EINTR && task_take_signal())
        continue;
    return status;
}
