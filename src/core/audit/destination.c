#include "core/audit/destination.h"

#include "core/audit/chain.h"
#include "core/base/mem.h"
#include "core/run/inputs.h"
#include "core/run/sandbox.h"

enum { MOST_REDACTED = 1000 };

struct hutch_audit {
    atomic_size_t holders;
    hutch_audit_options given; /* only its callbacks and `user` last */
    arena names;
    redaction redaction;
    platform_lock *lock; /* guards the rest */
    audit_file *file;
    chain_hash last;
    uint64_t end; /* of the line that has that hash, in the file */
};

hutch_audit *destination_share(hutch_audit *audit)
{
    atomic_fetch_add(&audit->holders, 1);
    return audit;
}

const redaction *destination_redaction(const hutch_audit *audit)
{
    return &audit->redaction;
}

static bool hash_before(audit_file *file, uint64_t end, chain_hash *out)
{
    char ending[CHAIN_ENDING];
    return end >= sizeof ending && audit_file_read(file, end - sizeof ending, ending, sizeof ending) &&
           chain_read_ending((bytes){ ending, sizeof ending }, out);
}

static hutch_status refuse_ending(const hutch_audit *audit, hutch_error *err)
{
    return fail(err, HUTCH_SYSTEM,
                "the audit log %.700s does not end with a whole line of an audit log; remove what follows the last "
                "one, or name another file",
                audit_file_path(audit->file));
}

/* Others may have appended. But if our own last line is gone, going on from the file's would hide the cut. */
static hutch_status catch_up(hutch_audit *audit, uint64_t size, hutch_error *err)
{
    chain_hash ours, theirs;
    if (size == 0)
        return HUTCH_OK;
    if (!hash_before(audit->file, size, &theirs))
        return refuse_ending(audit, err);
    if (audit->end == 0 || (hash_before(audit->file, audit->end, &ours) && chain_equal(&ours, &audit->last))) {
        audit->last = theirs;
        audit->end = size;
    }
    return HUTCH_OK;
}

static hutch_status fail_to_write(int32_t error, hutch_error *err)
{
    return fail(err, HUTCH_SYSTEM, "the audit log cannot be written: %s", platform_error_text(error));
}

/* `size` is that of the file, if there is one. */
static hutch_status write_line(hutch_audit *audit, buf *line, uint64_t *size, hutch_error *err)
{
    chain_hash hash = chain_next(&audit->last, buf_bytes(line));
    chain_add_ending(line, &hash);
    if (line->failed)
        return fail_memory(err);
    int32_t error = audit->file ? audit_file_append(audit->file, *size, buf_bytes(line))
                                : audit->given.write(audit->given.user, line->ptr, line->len);
    if (error)
        return fail_to_write(error, err);
    audit->last = hash;
    audit->end = *size += line->len;
    if (audit->file && audit->given.write)
        audit->given.write(audit->given.user, line->ptr, line->len);
    return HUTCH_OK;
}

static hutch_status write_lines(hutch_audit *audit, bytes bodies, bytes tag, size_t *taken, hutch_error *err)
{
    uint64_t size = 0;
    int32_t error = audit->file ? audit_file_take(audit->file, audit->given.on_wait, audit->given.user, &size) : 0;
    if (error)
        return fail_to_write(error, err);
    hutch_status status = catch_up(audit, size, err);
    buf line = { 0 };
    while (status == HUTCH_OK && *taken < bodies.len) {
        bytes body = bytes_from(bodies, *taken);
        body.len = (size_t)((const char *)memchr(body.ptr, '\n', body.len) - body.ptr);
        buf_truncate(&line, 0);
        buf_add(&line, body);
        buf_add(&line, tag);
        status = write_line(audit, &line, &size, err);
        *taken += status == HUTCH_OK ? body.len + 1 : 0;
    }
    buf_free(&line);
    if (audit->file)
        audit_file_release(audit->file);
    return status;
}

hutch_status destination_write(hutch_audit *audit, bytes bodies, bytes tag, size_t *taken, hutch_error *err)
{
    *taken = 0;
    hutch_status status =
        platform_lock_take(audit->lock, audit->given.on_wait, audit->given.user) == 1
            ? write_lines(audit, bodies, tag, taken, err)
            : fail(err, HUTCH_BAD_STATE, "an audit log's own function may not run a sandbox that writes to that log");
    platform_lock_release(audit->lock);
    return status;
}

void hutch_audit_last_hash(hutch_audit *audit, char *out)
{
    platform_lock_take(audit->lock, audit->given.on_wait, audit->given.user);
    memcpy(out, audit->last.digits, sizeof audit->last.digits);
    platform_lock_release(audit->lock);
}

static hutch_status read_names(hutch_audit *audit, hutch_error *err)
{
    size_t count = audit->given.redact_count;
    if (count == 0)
        return HUTCH_OK;
    hutch_status status = inputs_check_list("redact", audit->given.redact, count, MOST_REDACTED, err);
    if (status != HUTCH_OK)
        return status;
    bytes *names = arena_alloc(&audit->names, count * sizeof *names);
    if (!names)
        return fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        bytes name = bytes_of(audit->given.redact[i]);
        if (name.len == 0 || strchr(". \t", name.ptr[0]) || strchr(". \t", name.ptr[name.len - 1]) ||
            strpbrk(name.ptr, "*,\r\n"))
            return fail(err, HUTCH_INVALID,
                        "cannot redact \"%.100s\": give one field's name, such as password or card.number. It is "
                        "found at any depth, in lists too",
                        name.len ? name.ptr : "");
        names[i] = (bytes){ arena_copy(&audit->names, name), name.len };
        if (!names[i].ptr)
            return fail_memory(err);
    }
    audit->redaction = (redaction){ names, count };
    return HUTCH_OK;
}

static hutch_status open_file(hutch_audit *audit, hutch_error *err)
{
    hutch_status status = audit_file_open(audit->given.path, &audit->file, err);
    if (status != HUTCH_OK)
        return status;
    chain_hash expected = audit->last;
    uint64_t size = 0;
    int32_t error = audit_file_take(audit->file, audit->given.on_wait, audit->given.user, &size);
    if (error)
        return fail_to_write(error, err);
    status = catch_up(audit, size, err);
    audit_file_release(audit->file);
    if (status == HUTCH_OK && audit->given.after && !chain_equal(&expected, &audit->last))
        return fail(err, HUTCH_INVALID,
                    "the audit log %.700s does not end at the hash given; check it with `hutch log --verify`",
                    audit->given.path);
    return status;
}

static hutch_status configure(hutch_audit *audit, const hutch_audit_options *options, hutch_error *err)
{
    const hutch_audit_options *given = &audit->given;
    hutch_status status = read_sized(&audit->given, sizeof audit->given, options, "hutch_audit_options", err);
    if (status != HUTCH_OK)
        return status;
    if (!given->path && !given->write)
        return fail(err, HUTCH_INVALID, "an audit log needs `path` or `write`");
    audit->last = chain_start();
    if (given->after && !chain_hash_read(bytes_of(given->after), &audit->last))
        return fail(err, HUTCH_INVALID, "`after` must be the hash of an audit line: 64 hexadecimal digits");
    audit->lock = platform_lock_new();
    status = audit->lock ? read_names(audit, err) : fail_memory(err);
    return status == HUTCH_OK && given->path ? open_file(audit, err) : status;
}

hutch_status hutch_audit_new(const hutch_audit_options *options, hutch_audit **out, hutch_error *err)
{
    hutch_audit *audit = mem_zalloc(sizeof *audit);
    if (!audit)
        return fail_memory(err);
    atomic_init(&audit->holders, 1);
    hutch_status status = configure(audit, options, err);
    if (status == HUTCH_OK)
        *out = audit;
    else
        hutch_audit_free(audit);
    return status;
}

void hutch_audit_free(hutch_audit *audit)
{
    if (!audit || atomic_fetch_sub(&audit->holders, 1) > 1)
        return;
    audit_file_free(audit->file);
    platform_lock_free(audit->lock);
    arena_free(&audit->names);
    mem_free(audit);
}
