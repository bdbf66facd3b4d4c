#include "core/save/save.h"

#include "core/files/snapshot.h"
#include "core/save/history.h"
#include "core/save/image.h"

#include <sodium/utils.h>

static uint64_t add_take(seal *s, record_kind kind, buf *content, buf *out)
{
    uint64_t size = content->len;
    out->failed |= content->failed;
    container_add(s, kind, buf_bytes(content), out);
    buf_free(content);
    return size;
}

uint64_t save_image(hutch_sandbox *box, seal *s, buf *out)
{
    buf content = { 0 };
    image_write(box, &content);
    return add_take(s, RECORD_IMAGE, &content, out);
}

void save_files(const hutch_sandbox *box, int64_t since_ns, seal *s, buf *out)
{
    buf content = { 0 };
    files_snapshot(&box->files, since_ns, &content);
    add_take(s, RECORD_FILES, &content, out);
}

void save_ledger(const hutch_sandbox *box, seal *s, buf *out)
{
    buf content = { 0 };
    authority_save(box->authority, &content);
    add_take(s, RECORD_LEDGER, &content, out);
}

uint64_t save_records(hutch_sandbox *box, seal *s, buf *out)
{
    container_add(s, RECORD_BASE, buf_bytes(&box->base), out);
    container_add(s, RECORD_JOURNAL, buf_bytes(&box->journal.content), out);
    save_ledger(box, s, out);
    save_files(box, 0, s, out);
    uint64_t image_size = save_image(box, s, out);
    container_add(s, RECORD_END, BYTES(""), out);
    return image_size;
}

hutch_status save_prepare(hutch_sandbox *box, const char *verb, hutch_error *err)
{
    if (box->stepping || (box->run.phase != PHASE_IDLE && !box->run.paused))
        return fail(err, HUTCH_BAD_STATE, "cannot %s a sandbox in the middle of a run, unless it is paused", verb);
    hutch_status status = broker_ensure_nonce(box, err);
    return status == HUTCH_OK && !history_tidy(box) ? fail_memory(err) : status;
}

hutch_status hutch_save(hutch_sandbox *box, const char *key, size_t key_len, hutch_data **out, hutch_error *err)
{
    bytes secret = key ? (bytes){ key, key_len } : buf_bytes(&box->state.key);
    hutch_status status = container_check_key((bytes){ key, key_len }, err);
    if (status == HUTCH_OK)
        status = save_prepare(box, "save", err);
    if (status != HUTCH_OK)
        return status;
    seal s;
    buf data = { 0 };
    container_begin(&s, secret, false, &data);
    save_records(box, &s, &data);
    sodium_memzero(&s, sizeof s);
    return data_from_buf_take(&data, out, err);
}
