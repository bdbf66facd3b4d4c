#include "commands/archives/zip_format.h"
#include "commands/files/names.h"
#include "commands/files/walk.h"
#include "commands/lib/pattern.h"
#include "core/base/map.h"

enum { RECURSE, QUIET, JUNK, NO_FOLDERS, SYMLINKS, MOVE, UPDATE, DELETE, NAMES_IN, EXCLUDE, INCLUDE, NO_EXTRA };
static const cmd_option options[] = {
    [RECURSE] = { 'r', "recurse-paths", OPT_FLAG, "add what is in folders" },
    [QUIET] = { 'q', "quiet", OPT_FLAG, "do not list the files" },
    [JUNK] = { 'j', "junk-paths", OPT_FLAG, "store names without their folders" },
    [NO_FOLDERS] = { 'D', "no-dir-entries", OPT_FLAG, "store no entries for folders" },
    [SYMLINKS] = { 'y', "symlinks", OPT_FLAG, "store links as links" },
    [MOVE] = { 'm', "move", OPT_FLAG, "remove what was added" },
    [UPDATE] = { 'u', "update", OPT_FLAG, "replace an entry only with a newer file" },
    [DELETE] = { 'd', "delete", OPT_FLAG, "remove the entries that match" },
    [NAMES_IN] = { '@', "names-stdin", OPT_FLAG, "take names from standard input" },
    [EXCLUDE] = { 'x', "exclude", OPT_TEXT, "leave out what matches the patterns that follow" },
    [INCLUDE] = { 'i', "include", OPT_TEXT, "add only what matches the patterns that follow" },
    [NO_EXTRA] = { 'X', "no-extra", OPT_FLAG, "store no owners; the default" },
};

enum { BAD_ARCHIVE = 3, NOTHING_TO_DO = 12, CANNOT_WRITE = 15, BAD_USAGE = 16, UNREADABLE = 18 };

typedef struct {
    map_node by_name;
    size_t index;
    char *source; /* if this run added it */
} known_entry;

typedef struct {
    cmd *c;
    zip_archive archive;
    file_info archive_info;
    map known;
    pattern_list files, excluded, included, added;
    int level;
    packer *packer;
    writer *log;
    size_t changes;
} zipper;

#define TELL(z, ...) (opt_flag((z)->c, QUIET) ? (void)0 : put_format((z)->log, __VA_ARGS__))

static _Noreturn void give_up(zipper *z, int status, const char *why, const char *what)
{
    put_format(z->log, "\nzip error: %s (%s)\n", why, what);
    writer_flush(z->log);
    cmd_exit(z->c, status);
}

static bool any_matches(const pattern_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *pattern = list->patterns[i];
        if (pattern_match(span_of(strncmp(pattern, "./", 2) == 0 ? pattern + 2 : pattern), span_of(name), 0))
            return true;
    }
    return false;
}

static known_entry *remember(zipper *z, size_t index)
{
    known_entry *known = task_alloc(sizeof *known);
    *known = (known_entry){ { bytes_of(z->archive.entries[index].name) }, index };
    map_insert(&z->known, &known->by_name);
    return known;
}

static int read_content(const char *path, const file_info *info, span *out, char **block)
{
    if (info->type == FILE_FOLDER || info->type == FILE_SYMLINK) {
        int error = info->type == FILE_SYMLINK ? sys_readlink(path, block) : 0;
        *out = span_of(*block ? *block : "");
        return error;
    }
    reader in = { .fd = strcmp(path, "-") == 0 ? sys_dup(0, 0) : sys_open(path, OPEN_READ, 0) };
    if (in.fd < 0)
        return in.fd;
    read_rest(&in, out);
    sys_close(in.fd);
    *block = in.buffer;
    return in.error;
}

static void fill(zipper *z, zip_entry *e, span content, const file_info *info)
{
    stream_sums sums = { 0 };
    str packed = { 0 };
    if (z->packer && info->type != FILE_SYMLINK) {
        packer_add(z->packer, content);
        sums = packer_end(z->packer);
        packed = packer_take(z->packer);
    } else {
        sums_add(&sums, content);
    }
    e->method = packed.len && packed.len < content.len ? ZIP_DEFLATED : ZIP_STORED;
    span kept = e->method == ZIP_DEFLATED ? str_span(&packed) : content;
    e->packed = (span){ task_memdup(kept.ptr, kept.len), kept.len };
    str_free(&packed);
    e->flags = ZIP_UTF8;
    e->crc = sums.crc;
    e->size = content.len;
    e->modified_ns = info->modified_ns;
    e->mode = info->mode | (info->type == FILE_FOLDER    ? ZIP_FOLDER
                            : info->type == FILE_SYMLINK ? ZIP_SYMLINK
                                                         : ZIP_FILE);
}

static char *entry_name(const zipper *z, const char *path, const file_info *info)
{
    if (info->type == FILE_FOLDER && (opt_flag(z->c, JUNK) || opt_flag(z->c, NO_FOLDERS) || strcmp(path, ".") == 0))
        return task_strdup("");
    const char *name = opt_flag(z->c, JUNK) ? path_base(path).ptr : path;
    while (*name == '/' || strncmp(name, "./", 2) == 0)
        name++;
    return info->type == FILE_FOLDER ? path_join(name, span_of("")) : task_strdup(name);
}

static void add(zipper *z, const char *path, const file_info *info)
{
    char *name = entry_name(z, path, info), *block = NULL;
    if (!*name || same_file(info, &z->archive_info) || any_matches(&z->excluded, name) ||
        (z->included.count && !any_matches(&z->included, name)))
        return;
    known_entry *known = map_find(&z->known, bytes_of(name));
    if (known && known->source && opt_flag(z->c, JUNK) && strcmp(known->source, path) != 0)
        give_up(z, BAD_USAGE, "Invalid command arguments", "cannot repeat names in zip file");
    zip_entry *e = known ? &z->archive.entries[known->index] : NULL;
    if (e &&
        (known->source || (opt_flag(z->c, UPDATE) && time_seconds(info->modified_ns) <= time_seconds(e->modified_ns))))
        return;
    span content;
    int error = read_content(path, info, &content, &block);
    if (error) {
        put_format(z->log, "\tzip warning: could not open for reading: %s: %s\n", path, sys_strerror(error));
        z->c->status = UNREADABLE;
        return;
    }
    TELL(z, "%s: %s", e ? "updating" : "  adding", name);
    if (!e) {
        e = zip_add(&z->archive);
        e->name = name;
        known = remember(z, z->archive.count - 1);
    }
    pattern_list_add(&z->added, known->source = task_strdup(path));
    fill(z, e, content, info);
    task_free(block);
    TELL(z, " (%s %d%%)\n", e->method ? "deflated" : "stored",
         e->size ? (int)((200 * (e->size - e->packed.len) / e->size + 1) / 2) : 0);
    z->changes++;
}

static void add_tree(zipper *z, const char *path)
{
    if (strcmp(path, "-") == 0) {
        add(z, path, &(file_info){ FILE_PIPE, 0644, .inode = UINT64_MAX, .modified_ns = time_base() });
        return;
    }
    bool keeps_links = opt_flag(z->c, SYMLINKS);
    for (walk w = walk_start(path, keeps_links ? FOLLOW_NONE : FOLLOW_ALL); walk_next(&w);) {
        if (!opt_flag(z->c, RECURSE))
            walk_skip(&w);
        if (w.event == WALK_NO_INFO || w.event == WALK_LOOP || (w.info.type == FILE_SYMLINK && !keeps_links))
            TELL(z, "\tzip warning: name not matched: %s\n", w.path);
        else if (w.event == WALK_UNREADABLE)
            file_error(z->c, "cannot read", w.path, w.error);
        else if (w.info.type == FILE_PIPE || w.info.type == FILE_DEVICE)
            TELL(z, "\tzip warning: ignoring special file: %s\n", w.path);
        else if (w.event != WALK_LEAVE)
            add(z, w.path, &w.info);
    }
}

static void delete_entries(zipper *z)
{
    for (size_t i = 0; i < z->archive.count; i++, task_poll()) {
        zip_entry *e = &z->archive.entries[i];
        e->is_dropped = any_matches(&z->files, e->name) && !any_matches(&z->excluded, e->name);
        z->changes += e->is_dropped;
        if (e->is_dropped)
            TELL(z, "deleting: %s\n", e->name);
    }
}

/* The words after -x and -i are patterns, up to the next option. Returns the archive's name. */
static const char *sort_operands(zipper *z)
{
    cmd *c = z->c;
    const char *archive = NULL;
    pattern_list *list = &z->files;
    for (int operand = 0, option = 0; operand < c->argc || option < c->given_count;) {
        if (option < c->given_count && c->given[option].operands_before <= operand) {
            const cmd_given *given = &c->given[option++];
            list = given->index == EXCLUDE ? &z->excluded : given->index == INCLUDE ? &z->included : &z->files;
            if (list != &z->files)
                pattern_list_add(list, given->value);
            if (given->index == OPTION_DIGITS)
                z->level = (int)(given->count % 10);
        } else if (list == &z->files && !archive) {
            archive = c->argv[operand++];
        } else {
            pattern_list_add(list, c->argv[operand++]);
        }
    }
    if (opt_flag(c, NAMES_IN))
        pattern_list_read(c, &z->files, "-");
    if (!archive)
        cmd_usage(c, "missing the archive's name");
    str name = { 0 };
    str_printf(&name, "%s%s", archive, strchr(path_base(archive).ptr, '.') || strcmp(archive, "-") == 0 ? "" : ".zip");
    return str_text(&name);
}

static void read_archive(zipper *z, const char *path)
{
    if (sys_stat(path, &z->archive_info))
        return;
    span data;
    char *block = NULL;
    int error = read_content(path, &z->archive_info, &data, &block);
    if (error || zip_parse(&z->archive, data))
        give_up(z, BAD_ARCHIVE, error ? sys_strerror(error) : "Zip file structure invalid", path);
    for (size_t i = 0; i < z->archive.count; i++) {
        if ((z->archive.entries[i].flags & ZIP_ENCRYPTED) || z->archive.entries[i].size >= UINT32_MAX)
            cmd_unsupported(z->c,
                            "changing an archive with encrypted or 4 GB entries is not supported; make a new one");
        remember(z, i);
    }
}

/* The old archive stays until the new one is whole. */
static void write_archive(zipper *z, const char *path)
{
    str draft = { 0 };
    str_printf(&draft, "%s.%d.part", path, task_pid(task_self()));
    writer out = { .fd = sys_open(str_text(&draft), OPEN_WRITE | OPEN_CREATE | OPEN_EXCLUSIVE, 0666) };
    if (out.fd < 0)
        give_up(z, CANNOT_WRITE, "Could not create output file", path);
    zip_write(&z->archive, &out);
    int error = writer_finish(&out);
    if (!error && !(error = sys_rename(draft.ptr, path)))
        return;
    sys_unlink(draft.ptr);
    give_up(z, CANNOT_WRITE, sys_strerror(error), path);
}

static int run(cmd *c)
{
    zipper z = { c, .level = DEFAULT_LEVEL };
    const char *path = sort_operands(&z);
    bool to_output = strcmp(path, "-") == 0;
    z.log = to_output ? &(writer){ .fd = 2 } : &c->out;
    z.packer = z.level ? packer_new(NULL, z.level) : NULL;
    if (!to_output)
        read_archive(&z, path);
    if (opt_flag(c, DELETE))
        delete_entries(&z);
    for (size_t i = 0; i < z.files.count && !opt_flag(c, DELETE); i++)
        add_tree(&z, z.files.patterns[i]);
    if (!z.changes && opt_flag(c, UPDATE))
        return NOTHING_TO_DO;
    if (!z.changes)
        give_up(&z, NOTHING_TO_DO, "Nothing to do!", path);
    writer_flush(z.log);
    if (to_output)
        zip_write(&z.archive, &c->out);
    else
        write_archive(&z, path);
    for (size_t i = opt_flag(c, MOVE) && !writer_flush(&c->out) ? z.added.count : 0; i--;) {
        if (sys_unlink(z.added.patterns[i]) == -EISDIR)
            sys_rmdir(z.added.patterns[i]);
    }
    return c->status;
}

const command cmd_zip = {
    "zip",
    "[-0..-9] [OPTION]... ARCHIVE FILE... [-x PATTERN...]",
    "Add files to a zip archive.",
    options,
    COUNT(options),
    run,
    .flags = CMD_DIGITS,
    .trouble_status = BAD_USAGE,
};
