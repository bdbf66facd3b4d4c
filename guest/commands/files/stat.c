#include "commands/files/attributes.h"
#include "commands/files/directives.h"
#include "commands/files/names.h"
#include "commands/files/times.h"

#include <stdlib.h>

enum { DEREFERENCE, FILE_SYSTEM, FORMAT, PRINTF, TERSE };
static const cmd_option options[] = {
    [DEREFERENCE] = { 'L', "dereference", OPT_FLAG, "follow links" },
    [FILE_SYSTEM] = { 'f', "file-system", OPT_FLAG, "describe the file system, not the file" },
    [FORMAT] = { 'c', "format", OPT_TEXT, "print this and a newline: %n name, %s size, %a mode, %F type, %y %Y time" },
    [PRINTF] = { 0, "printf", OPT_TEXT, "the same, with backslash escapes and no newline" },
    [TERSE] = { 't', "terse", OPT_FLAG, "print everything on one line" },
};

static const char file_format[] = "  File: %N\n"
                                  "  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\n"
                                  "Device: %Hd,%Ld\tInode: %-11i Links: %h\n"
                                  "Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\n"
                                  "Access: %x\nModify: %y\nChange: %z\n Birth: %w";
static const char system_format[] = "  File: \"%n\"\n"
                                    "    ID: %-8i Namelen: %-7l Type: %T\n"
                                    "Block size: %-10s Fundamental block size: %S\n"
                                    "Blocks: Total: %-10b Free: %-10f Available: %a\n"
                                    "Inodes: Total: %-10c Free: %d";

typedef struct {
    cmd *c;
    const char *path;
    file_info info;
    clock_face face;
    str out;
} subject;

static void add_seconds(str *out, directive d, int64_t ns)
{
    int digits = d.precision == PRECISION_BARE ? 9 : d.precision;
    str text = { 0 };
    if (digits > 0) {
        str_printf(&text, "%s%lld.%09lld", ns < 0 ? "-" : "", llabs(ns / NS_PER_SECOND), llabs(ns % NS_PER_SECOND));
        for (int i = 9; i < digits; i++)
            str_add_char(&text, '0');
        text.len -= digits < 9 ? (size_t)(9 - digits) : 0;
    } else {
        str_printf(&text, "%lld", (long long)time_seconds(ns));
    }
    for (; d.zeros && !d.left && ns >= 0 && text.len < d.width; d.width--)
        str_add_char(out, '0');
    d.precision = -1;
    directive_add_text(out, d, str_span(&text));
    str_free(&text);
}

static void add_name(subject *s, str *text)
{
    quoting style = opt_latest(s->c, FORMAT, PRINTF, -1) < 0 ? QUOTE_LITERAL : QUOTE_SHELL_ESCAPE_ALWAYS;
    char *target;
    name_add_quoted(text, s->path, style);
    if (s->info.type == FILE_SYMLINK && sys_readlink(s->path, &target) == 0) {
        str_add_text(text, " -> ");
        name_add_quoted(text, target, style);
    }
}

static bool add_file_number(subject *s, directive d, char letter)
{
    static const char letters[] = "abBdDfghiorRstTuW";
    static const uint32_t type_bits[] = { 0100000, 040000, 0120000, 020000, 010000 };
    const file_info *f = &s->info;
    const uint64_t values[] = { f->mode,
                                file_blocks(f),
                                512,
                                f->device,
                                f->device,
                                type_bits[f->type] | f->mode,
                                OWNER_ID,
                                f->links,
                                f->inode,
                                4096,
                                0,
                                0,
                                (uint64_t)f->size,
                                0,
                                0,
                                OWNER_ID,
                                0 };
    const char *found = strchr(letters, letter);
    if (found)
        directive_add_number(&s->out, d, values[found - letters],
                             letter == 'a'             ? 8
                             : strchr("DfRtT", letter) ? 16
                                                       : 10);
    return found != NULL;
}

static void add_file_field(subject *s, directive d, char letter)
{
    const file_info *f = &s->info;
    int64_t time = (letter | 0x20) == 'x' ? f->accessed_ns : (letter | 0x20) == 'y' ? f->modified_ns : f->changed_ns;
    str text = { 0 };
    if (add_file_number(s, d, letter))
        return;
    if (strchr("XYZ", letter)) {
        add_seconds(&s->out, d, time);
        return;
    }
    short_text mode = mode_text(f->type, f->mode);
    if (strchr("xyz", letter))
        time_add(&s->face, &text, FULL_TIME_FORMAT, time);
    else if (letter == 'N')
        add_name(s, &text);
    else
        str_add_text(&text, letter == 'n'          ? s->path
                            : letter == 'A'        ? mode.text
                            : letter == 'F'        ? file_kind_words(f)
                            : strchr("UG", letter) ? OWNER_NAME
                            : letter == 'm'        ? "/"
                            : letter == 'w'        ? "-"
                                                   : "?");
    directive_add_text(&s->out, d, str_span(&text));
    str_free(&text);
}

static void add_system_field(subject *s, directive d, char letter)
{
    enum { BLOCK = 4096, TMPFS_MAGIC = 0x1021994, LONGEST_NAME = 255 };
    static const char letters[] = "abcdfilsSt";
    file_space space;
    sys_space(&space);
    uint64_t free_blocks = (space.most_bytes - space.bytes) / BLOCK;
    const uint64_t values[] = { free_blocks,
                                space.most_bytes / BLOCK,
                                space.most_entries,
                                space.most_entries - space.entries,
                                free_blocks,
                                0,
                                LONGEST_NAME,
                                BLOCK,
                                BLOCK,
                                TMPFS_MAGIC };
    const char *found = strchr(letters, letter);
    if (found)
        directive_add_number(&s->out, d, values[found - letters], letter == 't' ? 16 : 10);
    else
        directive_add_text(&s->out, d, span_of(letter == 'n' ? s->path : letter == 'T' ? "tmpfs" : "?"));
}

static void add_escape(subject *s, const char **at)
{
    size_t digits = **at == 'x' ? strspn(*at + 1, "0123456789abcdefABCDEF") : 0;
    if (digits) {
        char hex[] = { (*at)[1], (char)(digits > 1 ? (*at)[2] : 0), 0 };
        str_add_char(&s->out, (char)strtol(hex, NULL, 16));
        *at += 1 + strlen(hex);
    } else if (!escape_take(&s->out, at)) {
        if (**at != '"' && **at != 'e')
            cmd_warn(s->c, **at ? "warning: unrecognized escape '\\%c'" : "warning: backslash at end of format", **at);
        str_add_char(&s->out, (char)(**at == 'e' ? '\033' : **at ? **at : '\\'));
        *at += **at != 0;
    }
}

static void add_directive(subject *s, const char **at)
{
    const char *start = *at;
    directive d = directive_take(at);
    char letter = **at;
    *at += letter != 0;
    if ((!letter || letter == '%') && *at - start > (letter != 0))
        cmd_fail(s->c, "'%%%.*s': invalid directive", (int)(*at - start), start);
    if (!letter || letter == '%')
        str_add_char(&s->out, '%');
    else if (opt_flag(s->c, FILE_SYSTEM))
        add_system_field(s, d, letter);
    else if ((letter == 'H' || letter == 'L') && (**at == 'd' || **at == 'r'))
        directive_add_number(&s->out, d, *(*at)++ == 'd' && letter == 'L' ? s->info.device : 0, 10);
    else
        add_file_field(s, d, letter);
}

static const char *choose_format(cmd *c)
{
    int option = opt_latest(c, FORMAT, PRINTF, -1);
    if (option >= 0)
        return opt_text(c, option, "");
    if (opt_flag(c, FILE_SYSTEM))
        return opt_flag(c, TERSE) ? "%n %i %l %t %s %S %b %f %a %c %d" : system_format;
    return opt_flag(c, TERSE) ? "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o" : file_format;
}

static int run(cmd *c)
{
    cmd_expect_operands(c, 1, c->argc);
    bool of_system = opt_flag(c, FILE_SYSTEM);
    bool is_printf = opt_latest(c, FORMAT, PRINTF, -1) == PRINTF;
    subject s = { .c = c };
    for (int i = 0; i < c->argc; i++) {
        s.path = c->argv[i];
        int error = strcmp(s.path, "-") == 0                ? sys_fstat(0, &s.info)
                    : opt_flag(c, DEREFERENCE) || of_system ? sys_stat(s.path, &s.info)
                                                            : sys_lstat(s.path, &s.info);
        if (error) {
            file_error(c, of_system ? "cannot read file system information for" : "cannot statx", s.path, error);
            continue;
        }
        s.out.len = 0;
        for (const char *at = choose_format(c); *at;) {
            char next = *at++;
            if (next == '%')
                add_directive(&s, &at);
            else if (next == '\\' && is_printf)
                add_escape(&s, &at);
            else
                str_add_char(&s.out, next);
        }
        put_span(&c->out, str_span(&s.out));
        put_text(&c->out, is_printf ? "" : "\n");
    }
    return c->status;
}

const command cmd_stat = { "stat", "[OPTION]... FILE...", "Describe files.", options, COUNT(options), .run = run };
