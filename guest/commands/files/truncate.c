#include "commands/files/names.h"

enum { NO_CREATE, IO_BLOCKS, REFERENCE, SIZE };
static const cmd_option options[] = {
    [NO_CREATE] = { 'c', "no-create", OPT_FLAG, "do not create files" },
    [IO_BLOCKS] = { 'o', "io-blocks", OPT_FLAG, "count in blocks of 4096 bytes" },
    [REFERENCE] = { 'r', "reference", OPT_TEXT, "start from the size of this file" },
    [SIZE] = { 's', "size", OPT_TEXT, "the size; or +more, -less, <at most, >at least, /round down, %round up" },
};

typedef struct {
    char action; /* 0 sets the size */
    uint64_t amount;
} size_change;

static size_change parse_change(cmd *c)
{
    const char *text = opt_text(c, SIZE, "+0");
    text += strspn(text, " \t");
    size_change change = { .action = (char)(*text && strchr("+-<>/%", *text) ? *text : 0) };
    char *number = task_strdup(text + (change.action != 0));
    char *unit = number + strspn(number, " \t0123456789");
    if (*unit == 'g' || *unit == 't')
        *unit = *unit == 'g' ? 'G' : 'T';
    uint64_t scale = opt_flag(c, IO_BLOCKS) ? 4096 : 1;
    if (*unit == 'b' || !parse_count(number, &change.amount) || change.amount > INT64_MAX / scale)
        cmd_fail(c, "Invalid number: ‘%s’", text);
    if (!change.amount && (change.action == '/' || change.action == '%'))
        cmd_fail(c, "division by zero");
    change.amount *= scale;
    return change;
}

static uint64_t changed_size(uint64_t size, size_change change)
{
    uint64_t n = change.amount;
    switch (change.action) {
    case '+':
        return size + n;
    case '-':
        return size > n ? size - n : 0;
    case '<':
        return size < n ? size : n;
    case '>':
        return size > n ? size : n;
    case '/':
        return size / n * n;
    case '%':
        return (size + n - 1) / n * n;
    default:
        return n;
    }
}

static int run(cmd *c)
{
    const char *reference = opt_text(c, REFERENCE, NULL);
    if (!reference && !opt_flag(c, SIZE))
        cmd_usage(c, "you must specify either ‘--size’ or ‘--reference’");
    size_change change = parse_change(c);
    if (reference && !change.action)
        cmd_usage(c, "you must specify a relative ‘--size’ with ‘--reference’");
    if (!c->argc)
        cmd_usage(c, "missing file operand");
    file_info info = { 0 };
    int error = reference ? sys_stat(reference, &info) : 0;
    if (error)
        return !file_error(c, "cannot stat", reference, error);
    for (int i = 0; i < c->argc; i++) {
        int fd = sys_open(c->argv[i], OPEN_WRITE | (opt_flag(c, NO_CREATE) ? 0 : OPEN_CREATE), 0666);
        if (fd < 0) {
            if (fd != -ENOENT || !opt_flag(c, NO_CREATE))
                cmd_error(c, "cannot open %s for writing: %s", quoted(c->argv[i]), sys_strerror(fd));
            continue;
        }
        error = reference ? 0 : sys_fstat(fd, &info);
        uint64_t size = changed_size((uint64_t)info.size, change);
        if (error || (error = sys_truncate(fd, (int64_t)size)))
            cmd_error(c, "failed to truncate %s at %llu bytes: %s", quoted(c->argv[i]), (unsigned long long)size,
                      sys_strerror(error));
        sys_close(fd);
    }
    return c->status;
}

const command cmd_truncate = {
    "truncate", "OPTION... FILE...", "Shrink or extend files to a size.", options, COUNT(options), .run = run,
};
