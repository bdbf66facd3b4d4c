#include "commands/files/names.h"
#include "commands/files/times.h"

enum { ACCESS, MODIFY, TIME, NO_CREATE, DATE, STAMP, REFERENCE, NO_DEREFERENCE, FORCE };
static const cmd_option options[] = {
    [ACCESS] = { 'a', NULL, OPT_FLAG, "change only the time of access" },
    [MODIFY] = { 'm', NULL, OPT_FLAG, "change only the time of modification" },
    [TIME] = { 0, "time", OPT_TEXT, "change only this one: atime or mtime" },
    [NO_CREATE] = { 'c', "no-create", OPT_FLAG, "do not create files" },
    [DATE] = { 'd', "date", OPT_TEXT, "use this time, written as for date -d" },
    [STAMP] = { 't', NULL, OPT_TEXT, "use this time, written [[CC]YY]MMDDhhmm[.ss]" },
    [REFERENCE] = { 'r', "reference", OPT_TEXT, "use the times of this file" },
    [NO_DEREFERENCE] = { 'h', "no-dereference", OPT_FLAG, "change links themselves, and create nothing" },
    [FORCE] = { 'f', NULL, OPT_FLAG, "does nothing, as in GNU touch" },
};

static bool parse_stamp(clock_face *face, const char *text, int64_t *out)
{
    static const char digits[] = "0123456789";
    size_t len = strspn(text, digits);
    const char *seconds = text[len] == '.' ? text + len + 1 : text[len] ? "" : "00";
    if ((len != 8 && len != 10 && len != 12) || strspn(seconds, digits) != 2 || seconds[2])
        return false;
    str date = { 0 };
    if (len == 8)
        time_add(face, &date, "%Y", time_now());
    else if (len == 10)
        str_add_text(&date, strncmp(text, "69", 2) >= 0 ? "19" : "20");
    const char *rest = text + len - 8;
    bool is_leap = strcmp(seconds, "60") == 0;
    str_printf(&date, "%.*s-%.2s-%.2s %.2s:%.2s:%s", (int)len - 8, text, rest, rest + 2, rest + 4, rest + 6,
               is_leap ? "59" : seconds);
    if (!time_parse(face, str_text(&date), time_now(), out))
        return false;
    *out += is_leap ? NS_PER_SECOND : 0;
    return true;
}

static void choose_times(cmd *c, int64_t times[2])
{
    const char *stamp = opt_text(c, STAMP, NULL);
    const char *date = opt_text(c, DATE, NULL);
    const char *reference = opt_text(c, REFERENCE, NULL);
    if (stamp && (date || reference))
        cmd_usage(c, "cannot specify times from more than one source");
    file_info info = { .accessed_ns = SYS_TIME_NOW, .modified_ns = SYS_TIME_NOW };
    int error = !reference ? 0 : opt_flag(c, NO_DEREFERENCE) ? sys_lstat(reference, &info) : sys_stat(reference, &info);
    if (error)
        cmd_fail(c, "failed to get attributes of %s: %s", quoted(reference), sys_strerror(error));
    int which =
        opt_flag(c, TIME) ? cmd_choose(c, "--time", opt_text(c, TIME, ""), "atime access use mtime modify") : -1;
    bool chosen[] = { opt_flag(c, ACCESS) || (which >= 0 && which < 3), opt_flag(c, MODIFY) || which >= 3 };
    clock_face face = { 0 };
    int64_t now = date ? time_base() : 0;
    for (int i = 0; i < 2; i++) {
        times[i] = i ? info.modified_ns : info.accessed_ns;
        if ((stamp && !parse_stamp(&face, stamp, &times[i])) ||
            (date && !time_parse(&face, date, reference ? times[i] : now, &times[i])))
            cmd_fail(c, "invalid date format ‘%s’", stamp ? stamp : date);
        if (date && times[i] == now)
            times[i] = SYS_TIME_NOW;
        if (!chosen[i] && chosen[!i])
            times[i] = SYS_TIME_KEEP;
    }
}

static int run(cmd *c)
{
    int64_t times[2];
    choose_times(c, times);
    if (!c->argc)
        cmd_usage(c, "missing file operand");
    bool follow = !opt_flag(c, NO_DEREFERENCE);
    for (int i = 0; i < c->argc; i++) {
        const char *path = c->argv[i];
        if (strcmp(path, "-") == 0)
            cmd_unsupported(c, "touching standard output with - is not supported; name the file");
        int error = sys_set_times(path, times[0], times[1], follow);
        if (!error || (error == -ENOENT && opt_flag(c, NO_CREATE)))
            continue;
        if (!follow || opt_flag(c, NO_CREATE) || error == -EPERM || path[strlen(path) - (*path != 0)] == '/') {
            file_error(c, "setting times of", path, error);
            continue;
        }
        int fd = sys_open(path, OPEN_WRITE | OPEN_CREATE, 0666);
        error = fd < 0 ? fd : sys_set_times(path, times[0], times[1], true);
        if (error)
            file_error(c, "cannot touch", path, error);
        sys_close(fd);
    }
    return c->status;
}

const command cmd_touch = {
    "touch", "[OPTION]... FILE...", "Set the times of files, and create those that are missing.",
    options, COUNT(options),        .run = run,
};
