#include "commands/files/content_types.h"
#include "commands/files/names.h"
#include "commands/lib/utf8.h"

enum { BRIEF, MIME, MIME_TYPE, MIME_ENCODING, FOLLOW, NO_FOLLOW, STRICT, FILES_FROM, SEPARATOR, NO_PAD, NUL, SPECIAL };
static const cmd_option options[] = {
    [BRIEF] = { 'b', "brief", OPT_FLAG, "leave out the names" },
    [MIME] = { 'i', "mime", OPT_FLAG, "give the MIME type and the charset" },
    [MIME_TYPE] = { 0, "mime-type", OPT_FLAG, "give the MIME type" },
    [MIME_ENCODING] = { 0, "mime-encoding", OPT_FLAG, "give the charset" },
    [FOLLOW] = { 'L', "dereference", OPT_FLAG, "follow links" },
    [NO_FOLLOW] = { 'h', "no-dereference", OPT_FLAG, "do not; the default" },
    [STRICT] = { 'E', NULL, OPT_FLAG, "a file that cannot be read is an error" },
    [FILES_FROM] = { 'f', "files-from", OPT_TEXT, "take names from this file" },
    [SEPARATOR] = { 'F', "separator", OPT_TEXT, "put this after each name (default :)" },
    [NO_PAD] = { 'N', "no-pad", OPT_FLAG, "do not line up the descriptions" },
    [NUL] = { '0', "print0", OPT_FLAG, "put NUL after each name" },
    [SPECIAL] = { 's', "special-files", OPT_FLAG, "read devices and pipes too" },
};

enum { MOST_READ = 7 << 20 };

static int describe_content(content_type *t, const char *path)
{
    reader in = { .fd = strcmp(path, "-") == 0 ? sys_dup(0, 0) : sys_open(path, OPEN_READ, 0) };
    if (in.fd < 0)
        return in.fd;
    span data;
    read_bytes(&in, MOST_READ, &data);
    in.buffer[data.len] = 0;
    bool is_text = data.len > 1 && identify_text(t, data, data.len < MOST_READ);
    if (!identify_binary(t, data, data.len < MOST_READ) && !is_text) {
        str_add_text(&t->words, !data.len ? "empty" : data.len == 1 ? "very short file (no magic)" : "data");
        t->mime = data.len ? "application/octet-stream" : "inode/x-empty";
    }
    reader_finish(&in);
    sys_close(in.fd);
    return in.error;
}

static int describe(cmd *c, content_type *t, const char *path)
{
    static const char *const kinds[][2] = { [FILE_FOLDER] = { "directory", "inode/directory" },
                                            [FILE_SYMLINK] = { "symbolic link to ", "inode/symlink" },
                                            [FILE_DEVICE] = { "character special", "inode/chardevice" },
                                            [FILE_PIPE] = { "fifo (named pipe)", "inode/fifo" } };
    file_info info = { FILE_REGULAR }, behind;
    bool follows = opt_latest(c, FOLLOW, NO_FOLLOW, -1) == FOLLOW;
    int error = strcmp(path, "-") == 0 ? 0 : follows ? sys_stat(path, &info) : sys_lstat(path, &info);
    if (error)
        return error;
    if (info.type == FILE_REGULAR || (info.type >= FILE_DEVICE && opt_flag(c, SPECIAL)))
        return describe_content(t, path);
    char *target = NULL;
    if (info.type == FILE_SYMLINK && sys_readlink(path, &target) == 0 && sys_stat(path, &behind))
        str_add_text(&t->words, "broken ");
    if (info.type == FILE_FOLDER && (info.mode & 01000))
        str_add_text(&t->words, "sticky, ");
    str_printf(&t->words, "%s%s", kinds[info.type][0], target ? target : "");
    t->mime = kinds[info.type][1];
    task_free(target);
    return 0;
}

static str shown_name(const char *path)
{
    str name = { 0 };
    for (; *path; path++)
        str_printf(&name, (unsigned char)*path < ' ' ? "\\%03o" : "%c", *path);
    return name;
}

static size_t shown_width(const char *path)
{
    str name = shown_name(path);
    size_t width = utf8_width(str_span(&name));
    str_free(&name);
    return width;
}

static void show(cmd *c, const char *path, size_t width)
{
    if (!opt_flag(c, BRIEF)) {
        str name = shown_name(strcmp(path, "-") == 0 ? "/dev/stdin" : path);
        put(&c->out, str_text(&name), name.len + opt_flag(c, NUL));
        str_free(&name);
        put_text(&c->out, opt_text(c, SEPARATOR, ":"));
        put_repeated(&c->out, ' ', 1 + (opt_flag(c, NO_PAD) ? 0 : width - shown_width(path)));
    }
    content_type t = { .charset = "binary" };
    int error = describe(c, &t, path);
    bool type = opt_flag(c, MIME) || opt_flag(c, MIME_TYPE), charset = opt_flag(c, MIME) || opt_flag(c, MIME_ENCODING);
    if (error)
        put_format(&c->out, "%s `%s' (%s)\n", opt_flag(c, STRICT) ? "ERROR: cannot stat" : "cannot open", path,
                   sys_strerror(error));
    else if (type && charset)
        put_format(&c->out, "%s; charset=%s\n", t.mime, t.charset);
    else
        put_format(&c->out, "%s\n", type ? t.mime : charset ? t.charset : str_text(&t.words));
    c->status |= error && opt_flag(c, STRICT);
    str_free(&t.words);
}

static void show_all(cmd *c, char *const *paths)
{
    size_t width = 0;
    for (char *const *path = paths; *path; path++)
        width = shown_width(*path) > width ? shown_width(*path) : width;
    for (; *paths; paths++)
        show(c, *paths, width);
}

static int run(cmd *c)
{
    if (opt_flag(c, FILES_FROM))
        show_all(c, read_names(c, opt_text(c, FILES_FROM, ""), '\n'));
    else
        cmd_expect_operands(c, 1, c->argc);
    show_all(c, c->argv);
    return c->status;
}

const command cmd_file = { "file",  "[OPTION]... FILE...", "Say what kind of thing each file holds.",
                           options, COUNT(options),        .run = run };
