#include "commands/text/text.h"

enum { DELIMITERS, SERIAL, ZERO };
static const cmd_option options[] = {
    [DELIMITERS] = { 'd', "delimiters", OPT_TEXT, "use these bytes in turn, not tabs" },
    [SERIAL] = { 's', "serial", OPT_FLAG, "join the lines of each file into one" },
    [ZERO] = ZERO_OPTION,
};

typedef struct {
    str joints; /* NUL stands for nothing */
    char delimiter;
} paste;

static str parse_joints(cmd *c, const char *list)
{
    static const char letters[] = "btnvfr";
    str joints = { 0 };
    for (const char *p = list; *p; p++) {
        char joint = *p;
        if (joint == '\\') {
            if (!*++p)
                cmd_fail(c, "delimiter list ends with an unescaped backslash: %s", list);
            const char *letter = strchr(letters, *p);
            joint = (char)(letter ? '\b' + (letter - letters) : *p == '0' ? 0 : *p);
        }
        str_add_char(&joints, joint);
    }
    if (!joints.len)
        str_add_char(&joints, 0);
    return joints;
}

static void put_joint(writer *out, const paste *s, size_t position)
{
    char joint = s->joints.ptr[position % s->joints.len];
    put(out, &joint, joint != 0);
}

static void paste_serial(cmd *c, reader *in, const char *path, void *state)
{
    (void)path;
    const paste *s = state;
    span line;
    for (size_t count = 0; read_line(in, s->delimiter, &line); count++) {
        if (count)
            put_joint(&c->out, s, count - 1);
        put_span(&c->out, line);
    }
    put_char(&c->out, s->delimiter);
}

static int paste_run(cmd *c)
{
    paste s = { parse_joints(c, opt_text(c, DELIMITERS, "\t")), opt_delimiter(c, ZERO) };
    if (opt_flag(c, SERIAL))
        return cmd_each_input(c, 0, paste_serial, &s);
    size_t count = larger((size_t)c->argc, 1);
    reader *files = task_resize_array(NULL, count, sizeof *files), input = need_input(c, "-");
    for (size_t i = 0; i < count; i++)
        files[i] = need_input(c, operand_or_stdin(c, (int)i));
    for (bool any = true; any;) {
        size_t joints = 0;
        any = false;
        for (size_t i = 0; i < count; i++) {
            span line;
            bool got = read_line(files[i].fd ? &files[i] : &input, s.delimiter, &line);
            for (any |= got; any && joints < i;)
                put_joint(&c->out, &s, joints++);
            put_span(&c->out, line);
        }
        put(&c->out, &s.delimiter, any);
    }
    for (size_t i = 0; i < count; i++)
        cmd_close(c, operand_or_stdin(c, (int)i), &files[i]);
    cmd_close(c, "-", &input);
    return c->status;
}

const command cmd_paste = { "paste", "[OPTION]... [FILE]...", "Put the lines of files side by side.",
                            options, COUNT(options),          .run = paste_run };
