#include "commands/archives/tar_format.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    char name[100], mode[8], uid[8], gid[8], size[12], modified[12], checksum[8], type, link[100], magic[8], user[32],
        group[32], major[8], minor[8], prefix[155], unused[12];
} header;

_Static_assert(sizeof(header) == TAR_BLOCK, "a header is one block");

enum { LONG_NAME = 'L', LONG_LINK = 'K', PAX = 'x', PAX_GLOBAL = 'g', SPARSE = 'S', LONGEST_EXTENSION = 16 << 20 };

#define FIELD(array) array, sizeof(array)

static int64_t checksum(header h, bool is_signed)
{
    memset(h.checksum, ' ', sizeof h.checksum);
    int64_t sum = 0;
    for (const char *at = (const char *)&h; at < (const char *)(&h + 1); at++)
        sum += is_signed ? (signed char)*at : (unsigned char)*at;
    return sum;
}

static uint64_t padding_of(uint64_t size)
{
    return (TAR_BLOCK - size % TAR_BLOCK) % TAR_BLOCK;
}

static _Noreturn void give_up(cmd *c, const char *why)
{
    cmd_warn(c, "%s", why);
    cmd_fail(c, "Error is not recoverable: exiting now");
}

/* Reading */

static void refuse_other_packing(tar_reader *r)
{
    static const char *const kinds[][2] = { { "BZh91AY", "bzip2" },
                                            { "\xfd"
                                              "7zXZ",
                                              "xz" },
                                            { "\x28\xb5\x2f\xfd", "zstd" } };
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (span_equal(reader_peek(&r->in, strlen(kinds[i][0])), span_of(kinds[i][0])))
            cmd_unsupported(r->c, "this archive is compressed with %s, and only gzip is supported", kinds[i][1]);
    }
}

void tar_read_start(tar_reader *r, bool must_be_packed)
{
    refuse_other_packing(r);
    r->is_packed = must_be_packed || starts_gzip(&r->in);
    if (r->is_packed)
        gunzip_start(&r->unpacker, &r->in);
}

/* Up to `most` bytes; none at the end. */
static span take(tar_reader *r, uint64_t most)
{
    if (!r->at_hand.len && !(r->is_packed ? gunzip_next(&r->unpacker, &r->at_hand) : read_chunk(&r->in, &r->at_hand))) {
        r->at_hand = span_of("");
        if (r->in.error || r->unpacker.state > UNPACK_GARBAGE)
            give_up(r->c, r->in.error ? sys_strerror(r->in.error) : unpack_problem(r->unpacker.state));
    }
    span piece = { r->at_hand.ptr, most < r->at_hand.len ? (size_t)most : r->at_hand.len };
    r->at_hand = (span){ piece.ptr + piece.len, r->at_hand.len - piece.len };
    r->offset += piece.len;
    return piece;
}

bool tar_read_content(tar_reader *r, span *piece)
{
    if (!r->left)
        return false;
    *piece = take(r, r->left);
    if (!piece->len)
        give_up(r->c, "Unexpected EOF in archive");
    r->left -= piece->len;
    return true;
}

/* Returns how much of it there was. */
static size_t read_header(tar_reader *r, header *h)
{
    r->left += r->padding;
    r->padding = 0;
    for (span piece; tar_read_content(r, &piece);) {
    }
    r->end = r->offset;
    size_t len = 0;
    for (span piece; len < sizeof *h && (piece = take(r, sizeof *h - len)).len; len += piece.len)
        memcpy((char *)h + len, piece.ptr, piece.len);
    return len;
}

/* Octal, or base 256 if the top bit is set. */
static int64_t number_in(const char *field, size_t size)
{
    uint64_t number = 0;
    if (*field & 0x80) {
        number = *field & 0x40 ? UINT64_MAX : 0;
        for (size_t i = 1; i < size; i++)
            number = number << 8 | (unsigned char)field[i];
        return (int64_t)number;
    }
    size_t at = 0;
    while (at < size && field[at] == ' ')
        at++;
    for (; at < size && field[at] >= '0' && field[at] <= '7'; at++)
        number = number * 8 + (uint64_t)(field[at] - '0');
    return (int64_t)number;
}

static void set_text(char **to, const char *text, size_t most)
{
    task_free(*to);
    *to = task_memdup(text, strnlen(text, most));
}

static void decode(const header *h, tar_member *m)
{
    str name = { 0 };
    if (memcmp(h->magic, "ustar", 6) == 0 && h->prefix[0])
        str_printf(&name, "%.*s/", (int)sizeof h->prefix, h->prefix);
    str_printf(&name, "%.*s", (int)sizeof h->name, h->name);
    task_free(m->name);
    m->name = str_text(&name);
    set_text(&m->link, FIELD(h->link));
    set_text(&m->user, FIELD(h->user));
    set_text(&m->group, FIELD(h->group));
    m->type = (char)(h->type && h->type != '7' ? h->type : TAR_FILE);
    m->mode = (uint32_t)number_in(FIELD(h->mode)) & 07777;
    m->uid = number_in(FIELD(h->uid));
    m->gid = number_in(FIELD(h->gid));
    m->size = number_in(FIELD(h->size));
    m->major = number_in(FIELD(h->major));
    m->minor = number_in(FIELD(h->minor));
    m->seconds = number_in(FIELD(h->modified));
    m->nanoseconds = 0;
}

static void set_time(tar_member *m, const char *text)
{
    char *rest;
    m->seconds = strtoll(text, &rest, 10);
    m->nanoseconds = 0;
    for (int32_t unit = 100000000; *rest && unit && rest[1] >= '0' && rest[1] <= '9'; unit /= 10)
        m->nanoseconds += (*++rest - '0') * unit;
    if (*text == '-' && m->nanoseconds && m->seconds > INT64_MIN) {
        m->seconds--;
        m->nanoseconds = 1000000000 - m->nanoseconds;
    }
}

static void apply_record(tar_member *m, span key, span value)
{
    static const char *const keys[] = { "path", "linkpath", "uname", "gname", "size", "uid", "gid" };
    char **const texts[] = { &m->name, &m->link, &m->user, &m->group };
    int64_t *const numbers[] = { &m->size, &m->uid, &m->gid };
    for (size_t i = 0; i < COUNT(keys); i++) {
        if (!span_equal(key, span_of(keys[i])))
            continue;
        if (i < COUNT(texts))
            set_text(texts[i], value.ptr, value.len);
        else
            *numbers[i - COUNT(texts)] = strtoll(value.ptr, NULL, 10);
    }
    if (span_equal(key, span_of("mtime")))
        set_time(m, value.ptr);
    if (strncmp(key.ptr, "GNU.sparse.", 11) == 0)
        m->type = SPARSE;
}

/* Each record is "LENGTH KEY=VALUE\n". */
static void apply_records(tar_reader *r, str *records)
{
    for (const char *at = records->len ? str_text(records) : "", *end = at + records->len; at < end && *at;) {
        char *key;
        unsigned long long len = strtoull(at, &key, 10);
        bool is_framed = len <= (size_t)(end - at) && *key == ' ' && key + 1 < at + len && at[len - 1] == '\n';
        const char *equals = is_framed ? memchr(key, '=', (size_t)(at + len - key)) : NULL;
        if (!equals)
            give_up(r->c, "Malformed extended header");
        at += len;
        apply_record(&r->member, (span){ key + 1, (size_t)(equals - key - 1) },
                     (span){ equals + 1, (size_t)(at - equals - 2) });
    }
}

static void begin_content(tar_reader *r, int64_t size)
{
    if (size < 0)
        give_up(r->c, "Archive contains a negative size");
    r->left = (uint64_t)size;
    r->padding = padding_of(r->left);
}

static void read_extension(tar_reader *r, const header *h, str *into)
{
    begin_content(r, number_in(FIELD(h->size)));
    if (r->left + into->len > LONGEST_EXTENSION)
        give_up(r->c, "Extended header is too long");
    for (span piece; tar_read_content(r, &piece);)
        str_add(into, piece.ptr, piece.len);
}

/* False at the end. What is not a header is reported, and skipped. */
static bool find_header(tar_reader *r, header *h)
{
    static const header empty;
    for (bool is_skipping = false;; is_skipping = true) {
        size_t len = read_header(r, h);
        int64_t stored = len == sizeof *h ? number_in(FIELD(h->checksum)) : -1;
        if (stored >= 0 && (stored == checksum(*h, false) || stored == checksum(*h, true)))
            return true;
        bool is_empty = memcmp(h, &empty, len) == 0;
        if (!r->end && (len < sizeof *h || !is_empty))
            cmd_error(r->c, "This does not look like a tar archive");
        else if (len < sizeof *h && !is_empty && !is_skipping)
            give_up(r->c, "Unexpected EOF in archive");
        if (len < sizeof *h || (is_empty && !is_skipping))
            return false;
        if (!is_skipping)
            cmd_error(r->c, "Skipping to next header");
    }
}

static void complete_member(tar_reader *r, str *name, str *link, str *records)
{
    tar_member *m = &r->member;
    if (name->len)
        set_text(&m->name, name->ptr, name->len);
    if (link->len)
        set_text(&m->link, link->ptr, link->len);
    apply_records(r, &r->globals);
    apply_records(r, records);
    if (m->type == SPARSE)
        cmd_unsupported(r->c, "%s: sparse members are not supported; make the archive without -S", m->name);
    if (m->type == TAR_FILE && *m->name && m->name[strlen(m->name) - 1] == '/')
        m->type = TAR_FOLDER;
    begin_content(r, m->type == TAR_FOLDER || m->type == TAR_HARD_LINK ? 0 : m->size);
}

bool tar_read_member(tar_reader *r)
{
    str name = { 0 }, link = { 0 }, records = { 0 };
    header h;
    bool found;
    while ((found = find_header(r, &h)) && h.type && strchr("LKxg", h.type))
        read_extension(r, &h,
                       h.type == LONG_NAME   ? &name
                       : h.type == LONG_LINK ? &link
                       : h.type == PAX       ? &records
                                             : &r->globals);
    if (found) {
        decode(&h, &r->member);
        complete_member(r, &name, &link, &records);
    }
    while (!found && take(r, UINT64_MAX).len) { /* so that gzip's checksum is checked, and a pipe's writer can end */
    }
    str_free(&name);
    str_free(&link);
    str_free(&records);
    return found;
}

/* Writing */

void tar_write(tar_writer *w, span data)
{
    if (w->packer)
        packer_add(w->packer, data);
    else
        put_span(&w->out, data);
    w->offset += data.len;
    if (w->out.error) {
        cmd_warn(w->c, "Cannot write: %s", sys_strerror(w->out.error));
        cmd_fail(w->c, "Error is not recoverable: exiting now");
    }
}

void tar_write_zeros(tar_writer *w, uint64_t count)
{
    static const char zeros[TAR_BLOCK];
    for (size_t len; count; count -= len, task_poll()) {
        len = count < sizeof zeros ? (size_t)count : sizeof zeros;
        tar_write(w, (span){ zeros, len });
    }
}

void tar_write_padding(tar_writer *w)
{
    tar_write_zeros(w, padding_of(w->offset));
}

static bool fits_octal(int64_t number, size_t size)
{
    return number >= 0 && number >> (3 * (size - 1)) == 0;
}

static void set_number(char *field, size_t size, int64_t number)
{
    if (fits_octal(number, size)) {
        snprintf(field, size, "%0*llo", (int)size - 1, (unsigned long long)number);
        return;
    }
    field[0] = (char)(number < 0 ? 0xFF : 0x80);
    for (; --size; number >>= 8)
        field[size] = (char)number;
}

static void set_field(char *field, size_t size, const char *text)
{
    memcpy(field, text, strnlen(text, size));
}

/* The name's first `prefix_len` bytes go in the prefix. */
static void put_header(tar_writer *w, const tar_member *m, size_t prefix_len)
{
    header h = { .type = m->type };
    set_field(h.prefix, prefix_len, m->name);
    set_field(FIELD(h.name), m->name + prefix_len + (prefix_len != 0));
    set_field(FIELD(h.link), m->link);
    set_field(h.user, sizeof h.user - 1, m->user);
    set_field(h.group, sizeof h.group - 1, m->group);
    set_number(FIELD(h.mode), m->mode);
    set_number(FIELD(h.uid), m->uid);
    set_number(FIELD(h.gid), m->gid);
    set_number(FIELD(h.size), m->size);
    set_number(FIELD(h.modified), m->seconds);
    if (m->type == TAR_CHARACTERS || w->format != FORMAT_GNU) {
        set_number(FIELD(h.major), m->major);
        set_number(FIELD(h.minor), m->minor);
    }
    memcpy(h.magic, w->format == FORMAT_GNU ? "ustar  " : "ustar\00000", sizeof h.magic);
    set_number(h.checksum, sizeof h.checksum - 1, checksum(h, false));
    h.checksum[sizeof h.checksum - 1] = ' ';
    tar_write(w, (span){ (const char *)&h, sizeof h });
}

static void put_extension(tar_writer *w, const tar_member *of, char type, span content)
{
    char *owner = *of->user ? "root" : "";
    tar_member m = { type == PAX ? "./PaxHeaders/member" : "././@LongLink", "", owner, owner, type, 0644 };
    m.size = (int64_t)content.len;
    put_header(w, &m, 0);
    tar_write(w, content);
    tar_write_padding(w);
}

static void add_record(str *records, const char *key, const char *value)
{
    size_t rest = strlen(key) + strlen(value) + 3, len = rest;
    for (int round = 0; round < 2; round++)
        len = rest + (size_t)snprintf(NULL, 0, "%zu", len);
    str_printf(records, "%zu %s=%s\n", len, key, value);
}

static void put_records(tar_writer *w, const tar_member *m)
{
    str records = { 0 };
    if (strlen(m->name) > sizeof (header){ 0 }.name)
        add_record(&records, "path", m->name);
    if (strlen(m->link) > sizeof (header){ 0 }.link)
        add_record(&records, "linkpath", m->link);
    if (m->nanoseconds && m->seconds >= 0) {
        char time[32];
        snprintf(time, sizeof time, "%lld.%09d", (long long)m->seconds, m->nanoseconds);
        add_record(&records, "mtime", time);
    }
    if (records.len)
        put_extension(w, m, PAX, str_span(&records));
    str_free(&records);
}

static bool put_ustar_header(tar_writer *w, const tar_member *m)
{
    const header h = { 0 };
    size_t len = strlen(m->name), split = 0;
    for (size_t at = 1; len > sizeof h.name && at <= sizeof h.prefix && at + 1 < len; at++)
        split = m->name[at] == '/' ? at : split;
    if (len - split - (split != 0) > sizeof h.name || strlen(m->link) > sizeof h.link) {
        cmd_error(w->c, "%s: file name is too long (cannot be split); not dumped", m->name);
        return false;
    }
    put_header(w, m, split);
    return true;
}

bool tar_write_header(tar_writer *w, const tar_member *m)
{
    if (w->format == FORMAT_USTAR)
        return put_ustar_header(w, m);
    if (w->format == FORMAT_PAX)
        put_records(w, m);
    if (w->format == FORMAT_GNU && strlen(m->link) > sizeof (header){ 0 }.link)
        put_extension(w, m, LONG_LINK, (span){ m->link, strlen(m->link) + 1 });
    if (w->format == FORMAT_GNU && strlen(m->name) > sizeof (header){ 0 }.name)
        put_extension(w, m, LONG_NAME, (span){ m->name, strlen(m->name) + 1 });
    put_header(w, m, 0);
    return true;
}

void tar_write_end(tar_writer *w, uint64_t record)
{
    tar_write_zeros(w, (uint64_t)2 * TAR_BLOCK);
    tar_write_zeros(w, (record - w->offset % record) % record);
    if (w->packer)
        gzip_put_trailer(&w->out, packer_end(w->packer));
    w->packer = NULL;
    writer_finish(&w->out);
    tar_write(w, span_of(""));
}
