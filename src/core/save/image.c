#include "core/save/image.h"

#include "core/base/mem.h"
#include "core/base/wire.h"
#include "core/run/drive.h"

enum { WORD = 4, BLOCK = 256, WORTH_SKIPPING = 2 * WORD };

#define LATEST_MS ((uint64_t)1 << 50)

/* The heap: where it differs from the booted image, as a count of bytes to skip and then the bytes. */

static bool is_as_booted(const char *heap, bytes booted, size_t at, size_t len)
{
    static const char zeros[BLOCK];
    return memcmp(heap + at, at < booted.len ? booted.ptr + at : zeros, len) == 0;
}

static void put_heap(hutch_sandbox *box, buf *out)
{
    guest_heap heap = box->guest ? guest_heap_of(box->guest) : (guest_heap){ 0 };
    if (heap.memory_size && !heap.ptr) { /* a host that has to copy it had no room */
        out->failed = true;
        return;
    }
    wire_put(out, heap.memory_size);
    size_t end = (heap.used + BLOCK - 1) / BLOCK * BLOCK, written = 0;
    bytes booted = platform_booted_heap();
    for (size_t at = 0; at < end;) {
        if (at % BLOCK == 0 && is_as_booted(heap.ptr, booted, at, BLOCK)) {
            at += BLOCK;
        } else if (is_as_booted(heap.ptr, booted, at, WORD)) {
            at += WORD;
        } else {
            size_t from = at, same = 0;
            for (; at < end && same < WORTH_SKIPPING; at += WORD)
                same = is_as_booted(heap.ptr, booted, at, WORD) ? same + WORD : 0;
            wire_put(out, from - written);
            written = at - same;
            wire_put_bytes(out, (bytes){ heap.ptr + from, written - from });
        }
    }
    wire_put(out, 0);
    wire_put(out, 0);
}

static hutch_status read_heap(hutch_sandbox *box, wire *w, hutch_error *err)
{
    uint64_t size = wire_number(w);
    if (size > box->limits.memory_bytes)
        return fail(err, HUTCH_BAD_SAVE, "the save needs the limit memory_mb to be at least %llu",
                    (unsigned long long)(size >> 20) + 1);
    hutch_status status = size ? guest_new(box, &box->guest, err) : HUTCH_OK;
    if (status != HUTCH_OK)
        return status;
    if (size && !guest_grow(box->guest, size))
        return fail(err, HUTCH_BAD_SAVE, "the save is damaged, or the host has no room for its memory");
    guest_heap heap = size ? guest_heap_of(box->guest) : (guest_heap){ 0 };
    for (size_t at = 0;;) {
        at += (size_t)wire_number_to(w, heap.len - at);
        bytes changed = wire_bytes(w);
        if (changed.len == 0 || !wire_expect(w, changed.len <= heap.len - at) || !heap.ptr)
            return HUTCH_OK;
        memcpy(heap.ptr + at, changed.ptr, changed.len);
        at += changed.len;
    }
}

/* Calls */

static void put_queue(const call_queue *queue, buf *out)
{
    wire_put(out, queue->count);
    for (const call *c = queue->first; c; c = c->next) {
        const uint64_t fields[] = { c->id,       c->guest_id,    c->fingerprint, c->answer,
                                    c->in_doubt, c->is_reviewed, c->name_len,    c->args_len };
        for (size_t i = 0; i < COUNT(fields); i++)
            wire_put(out, fields[i]);
        wire_put_bytes(out, buf_bytes(&c->data));
    }
}

static bool read_queue(call_queue *queue, wire *w, bool holds_answers)
{
    for (uint64_t left = wire_number(w); left && !w->failed; left--) {
        call *c = mem_zalloc(sizeof *c);
        if (!c)
            return false;
        c->id = wire_number(w);
        c->guest_id = wire_number(w);
        c->fingerprint = wire_number(w);
        c->answer = (guest_message)wire_number_to(w, MESSAGE_LAST_ANSWER);
        c->in_doubt = wire_number_to(w, 1);
        c->is_reviewed = wire_number_to(w, 1);
        c->name_len = (size_t)wire_number_to(w, INT32_MAX);
        c->args_len = (size_t)wire_number_to(w, INT32_MAX);
        buf_add(&c->data, wire_bytes(w));
        call_enqueue(queue, c);
        if (c->data.failed)
            return false;
        wire_expect(w, holds_answers ? c->answer >= MESSAGE_VALUE : c->name_len + c->args_len <= c->data.len);
    }
    return true;
}

/* A paused run */

static void put_run(const hutch_sandbox *box, buf *out)
{
    const run *r = &box->run;
    const uint64_t fields[] = {
        r->phase,
        r->request.lang,
        r->request.flags,
        r->journal_start,
        (uint64_t)r->files_start_ns,
        (uint64_t)r->clock.start_wall_ms,
        (uint64_t)r->clock.elapsed_ms,
        (uint64_t)r->clock.away_ms,
        (uint64_t)r->clock.guest_ms,
        r->clock.cpu_ns,
        r->guest_state,
        (uint64_t)r->wake_ms,
        r->input_is_open,
        r->hit_guest_limit,
        r->note_count,
        (uint32_t)r->result->exit_code,
        box->broker.asked_this_run,
    };
    for (size_t i = 0; i < COUNT(fields); i++)
        wire_put(out, fields[i]);
    wire_put_bytes(out, bytes_from(buf_bytes(&r->input), r->input_used));
    const buf *parts[] = { &r->start_message, &r->result->value, &r->result->out,
                           &r->result->err,   &r->result->error, &r->result->notes };
    for (size_t i = 0; i < COUNT(parts); i++)
        wire_put_bytes(out, buf_bytes(parts[i]));
    const broker *b = &box->broker;
    put_queue(&b->asked, out);
    put_queue(&b->waiting, out);
    put_queue(&b->approved, out);
    put_queue(&b->answered, out);
}

static void read_run_numbers(hutch_sandbox *box, wire *w)
{
    run *r = &box->run;
    r->result->lang = r->request.lang = (uint32_t)wire_number_to(w, HUTCH_LANG_SH);
    r->request.flags = (uint32_t)wire_number_to(w, HUTCH_RUN_PROGRAM);
    r->journal_start = (size_t)wire_number_to(w, journal_end(&box->journal));
    r->files_start_ns = (int64_t)wire_number_to(w, INT64_MAX);
    r->clock.start_wall_ms = (int64_t)wire_number_to(w, LATEST_MS);
    r->clock.elapsed_ms = (int64_t)wire_number_to(w, LATEST_MS);
    r->clock.away_ms = (int64_t)wire_number_to(w, LATEST_MS);
    r->clock.guest_ms = (int64_t)wire_number_to(w, LATEST_MS);
    r->clock.cpu_ns = wire_number_to(w, INT64_MAX);
    r->guest_state = (guest_state)wire_number_to(w, GUEST_BUSY);
    r->wake_ms = (int64_t)wire_number_to(w, INT64_MAX);
    r->input_is_open = wire_number_to(w, 1);
    r->hit_guest_limit = wire_number_to(w, 1);
    r->note_count = (size_t)wire_number_to(w, UINT32_MAX);
    r->result->exit_code = (int32_t)wire_number_to(w, UINT8_MAX);
    box->broker.asked_this_run = wire_number_to(w, INT64_MAX);
}

/* False when memory runs out. */
static bool expect_json_or_nothing(wire *w, const buf *text, size_t depth)
{
    hutch_status status = text->len ? json_validate(buf_bytes(text), depth) : HUTCH_OK;
    wire_expect(w, status == HUTCH_OK);
    return status != HUTCH_NO_MEMORY;
}

static bool read_run(hutch_sandbox *box, wire *w, run_phase phase)
{
    run *r = &box->run;
    if (!run_open(box, &(hutch_run){ 0 }))
        return false;
    r->phase = phase;
    r->paused = true;
    read_run_numbers(box, w);
    buf *parts[] = { &r->input,       &r->start_message, &r->result->value, &r->result->out,
                     &r->result->err, &r->result->error, &r->result->notes };
    for (size_t i = 0; i < COUNT(parts); i++) {
        buf_add(parts[i], wire_bytes(w));
        if (parts[i]->failed)
            return false;
    }
    wire_expect(w, box->guest || phase == PHASE_STARTING);
    if (!expect_json_or_nothing(w, &r->result->value, JSON_DEEPEST + 1) ||
        !expect_json_or_nothing(w, &r->result->notes, 1))
        return false;
    broker *b = &box->broker;
    return read_queue(&b->asked, w, false) && read_queue(&b->waiting, w, false) && read_queue(&b->approved, w, false) &&
           read_queue(&b->answered, w, true);
}

void image_write(hutch_sandbox *box, buf *out)
{
    buf_add(out, platform_build_id());
    put_heap(box, out);
    if (box->run.paused)
        put_run(box, out);
    else
        wire_put(out, PHASE_IDLE);
}

bool image_fits_this_build(bytes image)
{
    return bytes_starts(image, platform_build_id());
}

hutch_status image_read(hutch_sandbox *box, bytes image, hutch_error *err)
{
    wire w = { bytes_from(image, platform_build_id().len) };
    hutch_status status = read_heap(box, &w, err);
    if (status != HUTCH_OK)
        return status;
    run_phase phase = (run_phase)wire_number_to(&w, PHASE_RUNNING);
    if (phase != PHASE_IDLE && !read_run(box, &w, phase))
        return fail_memory(err);
    return wire_expect(&w, w.rest.len == 0) ? HUTCH_OK : fail(err, HUTCH_BAD_SAVE, "the save is damaged, in its image");
}
