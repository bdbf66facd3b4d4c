#include "commands/files/attributes.h"
#include "commands/files/names.h"

enum { HUMAN, SI, KILOBYTES, MEGABYTES, BLOCK_SIZE, INODES, PORTABLE, PRINT_TYPE, OUTPUT, ALL, LOCAL };
static const cmd_option options[] = {
    [HUMAN] = { 'h', "human-readable", OPT_FLAG, "sizes such as 1.5K and 23M" },
    [SI] = { 'H', "si", OPT_FLAG, "the same, in powers of 1000" },
    [KILOBYTES] = { 'k', NULL, OPT_FLAG, "count in KiB (default)" },
    [MEGABYTES] = { 'm', NULL, OPT_FLAG, "count in MiB" },
    [BLOCK_SIZE] = { 'B', "block-size", OPT_TEXT, "count in this unit" },
    [INODES] = { 'i', "inodes", OPT_FLAG, "count files, not bytes" },
    [PORTABLE] = { 'P', "portability", OPT_FLAG, "use POSIX's headings" },
    [PRINT_TYPE] = { 'T', "print-type", OPT_FLAG, "show the type of the file system" },
    [OUTPUT] = { 0, "output", OPT_OPTIONAL, "show these fields, such as avail,pcent" },
    [ALL] = { 'a', "all", OPT_FLAG, "show every file system; there is only one" },
    [LOCAL] = { 'l', "local", OPT_FLAG, NULL },
};

enum { SOURCE, FSTYPE, ITOTAL, IUSED, IAVAIL, IPCENT, SIZE, USED, AVAIL, PCENT, FILE_NAME, TARGET, FIELD_COUNT };
#define FIELD_NAMES "source fstype itotal iused iavail ipcent size used avail pcent file target"

static size_unit unit_of(cmd *c)
{
    static const char *const units[] = { "human-readable", "si", "1K", "1M" };
    int option = opt_latest(c, HUMAN, BLOCK_SIZE, KILOBYTES);
    return size_unit_parse(c, option == BLOCK_SIZE ? opt_text(c, option, "") : units[option]);
}

static const char *heading(cmd *c, int field, size_unit unit)
{
    static const char *const plain[] = { "Filesystem", "Type", "Inodes", "IUsed", "IFree", "IUse%",
                                         "Size",       "Used", "Avail",  "Use%",  "File",  "Mounted on" };
    bool portable = opt_flag(c, PORTABLE) && !unit.is_human;
    if (field == AVAIL && !unit.is_human && !opt_flag(c, OUTPUT))
        return "Available";
    if (field == PCENT && portable)
        return "Capacity";
    if (field != SIZE || unit.is_human)
        return plain[field];
    short_text size = size_text(unit.bytes, portable ? (size_unit){ .bytes = 1 } : UNIT_HUMAN);
    char *point = strstr(size.text, ".0");
    if (point)
        memmove(point, point + 2, strlen(point + 2) + 1);
    str text = { 0 };
    str_printf(&text, "%s%s-blocks", size.text, !portable && unit.bytes < 1024 ? "B" : "");
    return str_text(&text);
}

static const char *value(int field, const file_space *space, size_unit unit, const char *file)
{
    if (field <= FSTYPE || field >= FILE_NAME)
        return field == FILE_NAME ? file : field == TARGET ? "/" : "tmpfs";
    bool of_entries = field < SIZE;
    uint64_t total = of_entries ? space->most_entries : space->most_bytes;
    uint64_t used = of_entries ? space->entries : space->bytes;
    const uint64_t figures[] = { total, used, total - used, total ? (used * 100 + total - 1) / total : 0 };
    bool is_share = field == IPCENT || field == PCENT;
    if (is_share || (of_entries && !unit.is_human))
        unit = (size_unit){ .bytes = 1, .suffix = is_share ? "%" : NULL };
    short_text text = size_text(figures[field - (of_entries ? ITOTAL : SIZE)], unit);
    return task_strdup(text.text);
}

static size_t choose_fields(cmd *c, int fields[FIELD_COUNT])
{
    str list = { 0 };
    if (opt_flag(c, OUTPUT))
        str_add_text(&list, opt_text(c, OUTPUT, FIELD_NAMES));
    else
        str_printf(&list, "source %s%s target", opt_flag(c, PRINT_TYPE) ? "fstype " : "",
                   opt_flag(c, INODES) ? "itotal iused iavail ipcent" : "size used avail pcent");
    size_t count = 0;
    for (const char *word = str_text(&list); *word;) {
        size_t len = strcspn(word, ", ");
        if (count == FIELD_COUNT)
            cmd_usage(c, "option --output: a field is used more than once");
        fields[count++] = cmd_choose(c, "--output", task_memdup(word, len), FIELD_NAMES);
        word += len + (word[len] != 0);
    }
    return count;
}

static int run(cmd *c)
{
    static const int least_widths[FIELD_COUNT] = { 14, 4, 5, 5, 5, 4, 5, 5, 5, 4, 0, 0 };
    int fields[FIELD_COUNT];
    size_t count = choose_fields(c, fields);
    size_unit unit = unit_of(c);
    file_space space;
    sys_space(&space);
    const char **rows = task_resize_array(NULL, (size_t)c->argc + 2, sizeof(char *));
    int row_count = 1;
    const char *longest = "-";
    for (int i = 0; i < c->argc || !i; i++) {
        file_info info;
        const char *file = c->argc ? c->argv[i] : "-";
        int error = c->argc ? sys_stat(file, &info) : 0;
        if (error)
            cmd_error(c, "%s: %s", quoted_if_needed(file), sys_strerror(error));
        else if (strlen(rows[row_count++] = file) > strlen(longest))
            longest = file;
    }
    for (int row = 0; row < row_count && row_count > 1; row++) {
        for (size_t i = 0; i < count; i++) {
            int field = fields[i];
            int width = (int)strlen(heading(c, field, unit));
            int widest = (int)strlen(value(field, &space, unit, longest));
            width = width > widest ? width : widest;
            width = width > least_widths[field] ? width : least_widths[field];
            if (field <= FSTYPE || field >= FILE_NAME)
                width = i + 1 == count ? 0 : -width;
            put_format(&c->out, "%*s%c", width, row ? value(field, &space, unit, rows[row]) : heading(c, field, unit),
                       i + 1 == count ? '\n' : ' ');
        }
    }
    return c->status;
}

const command cmd_df = {
    "df",    "[OPTION]... [FILE]...", "Show how much of the sandbox's quota on files is used.",
    options, COUNT(options),          .run = run,
};
