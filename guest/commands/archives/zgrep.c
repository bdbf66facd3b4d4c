/* Runs `zcat -f FILE | grep` for each file. */
#include "commands/lib/command.h"
#include "commands/lib/program.h"

static int search(char **grep, char *path)
{
    int ends[2];
    if (sys_pipe(ends))
        return 2;
    task *children[] = { program_spawn((char *[]){ "zcat", "-fq", "--", path, NULL }), program_spawn(grep) };
    for (int i = 0; i < 2; i++) {
        task *parent = task_enter(children[i]);
        sys_dup2(ends[!i], !i);
        sys_close(ends[0]);
        sys_close(ends[1]);
        task_enter(parent);
    }
    sys_close(ends[0]);
    sys_close(ends[1]);
    int unpacked = program_wait(children[0]), searched = program_wait(children[1]);
    return unpacked == 1 ? 2 : searched;
}

static const command *grep_command(void)
{
    return command_find("grep");
}

static char *spell(const cmd_given *given)
{
    const cmd_option *option = given->index == OPTION_DIGITS ? NULL : &grep_command()->options[given->index];
    str word = { 0 };
    if (option && option->name)
        str_printf(&word, "--%s%s", option->name, given->value ? "=" : "");
    else
        str_printf(&word, option ? "-%c" : "-", option ? option->letter : 0);
    str_add_text(&word, given->value ? given->value : "");
    return str_text(&word);
}

static int run(cmd *c)
{
    cmd parsed = { grep_command(), .out = c->out };
    cmd_parse(&parsed, c->argc, c->argv, parsed.self->flags);
    char **words = task_resize_array(NULL, (size_t)parsed.given_count + 6, sizeof *words);
    size_t count = 3;
    bool has_pattern = false;
    for (const cmd_given *given = parsed.given; given < parsed.given + parsed.given_count; given++) {
        char letter = (char)(given->index == OPTION_DIGITS ? 0 : parsed.self->options[given->index].letter);
        if (letter == 'r' || letter == 'R')
            cmd_unsupported(c, "-r is not supported; use find -name '*.gz' -exec zgrep PATTERN {} +");
        has_pattern |= letter == 'e' || letter == 'f';
        words[count++] = spell(given);
    }
    if (!has_pattern && !parsed.argc)
        cmd_usage(c, "missing pattern");
    if (!has_pattern) {
        words[count++] = "-e";
        words[count++] = *parsed.argv++;
        parsed.argc--;
    }
    words[0] = "grep";
    words[1] = parsed.argc > 1 ? "-H" : "-h";
    words[count] = NULL;
    int status = 1;
    for (int i = 0; i < parsed.argc || !i; i++) {
        str label = { 0 };
        str_printf(&label, "--label=%s", parsed.argc ? parsed.argv[i] : "(standard input)");
        words[2] = str_text(&label);
        int outcome = search(words, parsed.argc ? parsed.argv[i] : "-");
        status = outcome > 1 || status > 1 ? 2 : status & outcome;
        str_free(&label);
    }
    return status;
}

const command cmd_zgrep = {
    "zgrep",
    "[GREP OPTION]... PATTERN [FILE]...",
    "Search files that may be compressed with gzip.",
    .run = run,
    .flags = CMD_RAW_ARGS,
    .trouble_status = 2,
};
