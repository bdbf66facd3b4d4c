/* Running a command: its messages, its inputs and its exit. */
#include "commands/lib/command.h"

#include "kernel/host.h"

/* The build generates these, sorted by name. */
extern const command *const all_commands[];
extern const size_t all_commands_count;

static int trouble_status(const cmd *c)
{
    return c->self->trouble_status ? c->self->trouble_status : 1;
}

typedef enum { SAY_PLAIN, SAY_WITH_HELP, SAY_WITH_NOTE } say_manner;

static void say(cmd *c, say_manner manner, const char *format, va_list args)
{
    str line = { 0 };
    str_printf(&line, "%s: ", c->self->name);
    str_vprintf(&line, format, args);
    if (manner == SAY_WITH_NOTE)
        host_note("%s", str_text(&line));
    if (manner == SAY_WITH_HELP)
        str_printf(&line, "\nTry '%s --help' for more information.", c->self->name);
    str_add_char(&line, '\n');
    writer_flush(&c->out);
    sys_write(2, line.ptr, line.len);
    str_free(&line);
}

#define SAY(manner) \
    va_list args; \
    va_start(args, format); \
    say(c, manner, format, args); \
    va_end(args)

void cmd_warn(cmd *c, const char *format, ...)
{
    SAY(SAY_PLAIN);
}

void cmd_error(cmd *c, const char *format, ...)
{
    SAY(SAY_PLAIN);
    c->status = trouble_status(c);
}

void cmd_fail(cmd *c, const char *format, ...)
{
    SAY(SAY_PLAIN);
    task_exit(trouble_status(c));
}

void cmd_usage(cmd *c, const char *format, ...)
{
    SAY(SAY_WITH_HELP);
    task_exit(trouble_status(c));
}

void cmd_unsupported(cmd *c, const char *format, ...)
{
    SAY(SAY_WITH_NOTE);
    task_exit(trouble_status(c));
}

void cmd_expect_operands(cmd *c, int least, int most)
{
    if (c->argc > most)
        cmd_usage(c, "extra operand ‘%s’", c->argv[most]);
    if (c->argc < least && c->argc)
        cmd_usage(c, "missing operand after ‘%s’", c->argv[c->argc - 1]);
    if (c->argc < least)
        cmd_usage(c, "missing operand");
}

int cmd_choose(cmd *c, const char *option, const char *value, const char *words)
{
    size_t len = strlen(value);
    int found = 0, matches = 0, position = 0;
    for (const char *word = words; *word; position++) {
        size_t word_len = strcspn(word, " ");
        if (len <= word_len && memcmp(word, value, len) == 0) {
            if (len == word_len)
                return position;
            found = position;
            matches++;
        }
        word += word_len + (word[word_len] != 0);
    }
    if (matches != 1)
        cmd_usage(c, "%s argument ‘%s’ for ‘%s’\nValid arguments are: %s", matches ? "ambiguous" : "invalid", value,
                  option, words);
    return found;
}

bool cmd_open(cmd *c, const char *path, reader *out)
{
    int fd = strcmp(path, "-") == 0 ? 0 : sys_open(path, OPEN_READ, 0);
    if (fd < 0) {
        cmd_error(c, "%s: %s", *path ? path : "''", sys_strerror(fd));
        return false;
    }
    *out = (reader){ .fd = fd, .tied = &c->out };
    return true;
}

void cmd_close(cmd *c, const char *path, reader *r)
{
    if (r->error)
        cmd_error(c, "%s: %s", path, sys_strerror(r->error));
    reader_finish(r);
    if (strcmp(path, "-") != 0)
        sys_close(r->fd);
}

int cmd_each_input(cmd *c, int first, void (*each)(cmd *c, reader *in, const char *path, void *state), void *state)
{
    for (int i = first; i == first || i < c->argc; i++) {
        const char *path = i < c->argc ? c->argv[i] : "-";
        reader in;
        if (cmd_open(c, path, &in)) {
            each(c, &in, path, state);
            cmd_close(c, path, &in);
        }
    }
    return c->status;
}

const command *command_find(const char *name)
{
    size_t low = 0, high = all_commands_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = strcmp(name, all_commands[middle]->name);
        if (order == 0)
            return all_commands[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

const command *command_at(size_t position)
{
    return position < all_commands_count ? all_commands[position] : NULL;
}

static int finish(cmd *c, int status)
{
    int error = writer_finish(&c->out);
    if (!error)
        return status;
    cmd_error(c, "write error: %s", sys_strerror(error));
    return c->status;
}

void cmd_exit(cmd *c, int status)
{
    task_exit(finish(c, status));
}

int command_main(const command *which, int argc, char **argv)
{
    cmd c = { .self = which, .called_as = argv[0], .out = { .fd = 1 } };
    cmd_parse(&c, argc - 1, argv + 1, which->flags);
    return finish(&c, which->run(&c));
}
