#include "core/journal/replay.h"

#include "core/base/wire.h"
#include "core/files/application.h"
#include "core/files/snapshot.h"
#include "core/run/approval.h"
#include "core/run/drive.h"
#include "core/run/output.h"
#include "core/run/query.h"
#include "core/run/stop.h"

enum { MOST_EXTRA_TURNS = 100000 };

struct replay {
    bytes entries;
    size_t at;
    const hutch_replay_options *how;
    bool in_other_build; /* the entries at hand were made by one */
    bool is_skipping;    /* the run at hand is not acted out: its recorded outcome is taken */
    int64_t latest_ms;   /* on the run's own clock */
    bool follows_ruling;
    bytes slice;
    size_t cursors[ENTRY_KINDS];
    journal_entry stop;   /* of the slice; its kind is 0 if there is none */
    bool host_had_failed; /* in the run at hand, when it was recorded */
    const char *divergence;
    hutch_status status;
    hutch_error *err;
};

void replay_diverge(hutch_sandbox *box, const char *why)
{
    if (!box->replay->divergence)
        box->replay->divergence = why;
    stop_run(box, STOP_CRASH);
}

static bool expect(hutch_sandbox *box, bool holds, const char *otherwise)
{
    if (!holds)
        replay_diverge(box, otherwise);
    return holds;
}

static void need_memory(hutch_sandbox *box, bool had_it)
{
    if (!had_it)
        box->replay->status = fail_memory(box->replay->err);
}

/* A host that fails now says nothing about the journal. */
static void check_host(hutch_sandbox *box)
{
    need_memory(box, box->run.stop != STOP_HOST_FAILED || box->replay->host_had_failed);
}

/* Slices */

bool replay_peek(hutch_sandbox *box, entry_kind kind, journal_entry *out)
{
    size_t *cursor = &box->replay->cursors[kind];
    for (size_t after = *cursor; entry_read(box->replay->slice, &after, out); *cursor = after)
        if (out->kind == kind)
            return true;
    return false;
}

bool replay_next(hutch_sandbox *box, entry_kind kind, journal_entry *out)
{
    return expect(box, replay_peek(box, kind, out), "the script asks for an input that it did not ask for before") &&
           entry_read(box->replay->slice, &box->replay->cursors[kind], out);
}

/* The other stops come from what the guest does, so they come again by themselves. */
stop_reason replay_stop_at(const hutch_sandbox *box, uint64_t step)
{
    const journal_entry *stop = &box->replay->stop;
    bool is_due = stop->kind && stop->number == step && stop_is_from_outside((stop_reason)stop->id);
    return is_due ? (stop_reason)stop->id : STOP_NONE;
}

void replay_step(hutch_sandbox *box)
{
    stop_reason due = replay_stop_at(box, box->run.step);
    if (due)
        stop_run(box, due);
}

static void open_slice(hutch_sandbox *box)
{
    replay *p = box->replay;
    size_t start = p->at;
    p->stop = (journal_entry){ 0 };
    journal_entry entry;
    for (size_t after = start; entry_read(p->entries, &after, &entry); p->at = after) {
        if (entry.kind == ENTRY_STOP && entry.id <= STOP_LAST)
            p->stop = entry;
        else if (entry.kind == ENTRY_QUERY)
            need_memory(box, query_remember(box, entry.name, entry.data));
        else if (!entry_is_in_slice(entry.kind))
            break;
    }
    p->host_had_failed |= p->stop.id == STOP_HOST_FAILED;
    p->slice = (bytes){ p->entries.ptr + start, p->at - start };
    memset(p->cursors, 0, sizeof p->cursors);
}

static void close_slice(hutch_sandbox *box)
{
    replay *p = box->replay;
    for (journal_entry reading; replay_peek(box, ENTRY_CLOCK, &reading) && replay_next(box, ENTRY_CLOCK, &reading);)
        p->latest_ms = box->run.clock.guest_ms = reading.time;
    if (p->stop.kind)
        stop_run(box, (stop_reason)p->stop.id);
    expect(box, box->guest != NULL, "the script crashes, or runs for much longer than it did");
    p->slice.len = 0;
    p->stop.kind = 0;
}

/* Another build may take more turns for the same work. */
static void catch_up(hutch_sandbox *box, bool until_a_call)
{
    run *r = &box->run;
    for (int turn = 0; turn < MOST_EXTRA_TURNS && box->guest && !r->stop && r->guest_state == GUEST_BUSY &&
                       !(until_a_call && box->broker.asked.first);
         turn++)
        run_deliver(box, MESSAGE_CONTINUE, NULL);
}

static void act_resume(hutch_sandbox *box, const journal_entry *entry)
{
    run *r = &box->run;
    bool is_answer = entry->number >= MESSAGE_VALUE, is_start = entry->number == MESSAGE_START;
    call *answer = is_answer ? broker_take_answer(&box->broker) : NULL;
    bool fits = is_answer ? answer && answer->id == entry->id && answer->answer == entry->number
                          : is_start || entry->number == MESSAGE_CONTINUE || entry->number == MESSAGE_STOP;
    open_slice(box);
    if (is_start && !box->guest && box->replay->status == HUTCH_OK)
        box->replay->status = guest_new(box, &box->guest, box->replay->err);
    if (box->guest && expect(box, fits && is_start == (r->phase == PHASE_STARTING), "the journal is out of order")) {
        if (entry->number == MESSAGE_STOP)
            run_tell_of_stop(box);
        else if (is_start || r->guest_state != GUEST_DONE)
            run_deliver(box, (guest_message)entry->number, answer);
        else
            expect(box, !is_answer, "the script ends sooner than it did");
    }
    call_free(answer);
    close_slice(box);
}

/* Calls */

static call *take_call(call_queue *queue, uint64_t id)
{
    call *c = queue->first;
    while (c && c->id != id)
        c = c->next;
    return call_dequeue(queue, c);
}

static void act_call(hutch_sandbox *box, const journal_entry *entry)
{
    broker *b = &box->broker;
    catch_up(box, true);
    call *c = call_dequeue(&b->asked, b->asked.first);
    if (!c || (uint32_t)c->fingerprint != entry->check) {
        replay_diverge(box, "the script does not make the call that it made");
        call_free(c);
        return;
    }
    c->id = entry->id;
    need_memory(box, call_keep_request(c, entry->data, entry->note));
    call_enqueue(entry->number == CALL_WAITING ? &b->waiting : &b->in_flight, c);
}

static void act_on_call(hutch_sandbox *box, const journal_entry *entry)
{
    broker *b = &box->broker;
    bool is_doubt = entry->kind == ENTRY_RULING && entry->number == RULING_IN_DOUBT;
    call_queue *from = entry->kind == ENTRY_RELEASE              ? &b->approved
                       : entry->kind == ENTRY_ANSWER || is_doubt ? &b->in_flight
                                                                 : &b->waiting;
    call *c = take_call(from, entry->id);
    bool is_answer = entry->number >= MESSAGE_VALUE && entry->number <= MESSAGE_LAST_ANSWER;
    if (!c || (entry->kind == ENTRY_ANSWER && !is_answer)) {
        replay_diverge(box, "the journal is out of order");
        call_free(c);
        return;
    }
    if (entry->kind == ENTRY_RELEASE && entry->data.len)
        need_memory(box, call_keep_request(c, entry->data, entry->note));
    if (entry->kind == ENTRY_ANSWER && entry->note.len) {
        broker_redirect(box, c, entry->note);
        call_free(c);
        return;
    }
    if (entry->kind == ENTRY_ANSWER) {
        c->answer = (guest_message)entry->number;
        buf_reset(&c->data);
        buf_add(&c->data, entry->data);
        need_memory(box, !c->data.failed);
    }
    c->in_doubt |= is_doubt;
    bool is_approval = entry->kind == ENTRY_RULING && entry->number == RULING_APPROVED;
    call_enqueue(entry->kind == ENTRY_ANSWER ? &b->answered
                 : is_doubt                  ? &b->waiting
                 : is_approval               ? &b->approved
                                             : &b->in_flight,
                 c);
}

static void act_review(hutch_sandbox *box, const journal_entry *entry)
{
    call *c = box->broker.waiting.last;
    if (c && c->id == entry->id)
        c->is_reviewed = entry->number == REVIEW_CHANGED;
}

/* Runs */

static bool is_this_build(const journal_entry *options)
{
    return options->id == sandbox_build_number();
}

/* A hard stop has no exact place, and the place of a soft one means nothing to another build. */
static bool must_skip_run(const replay *p)
{
    bool is_foreign = p->in_other_build, is_inexact = false;
    journal_entry entry;
    for (size_t at = p->at; entry_read(p->entries, &at, &entry);) {
        if (entry.kind == ENTRY_OPTIONS)
            is_foreign = !is_this_build(&entry);
        is_inexact |= entry.kind == ENTRY_RESET || (entry.kind == ENTRY_STOP && is_foreign && entry.id != STOP_SCRIPT);
        if (entry.kind == ENTRY_END)
            return is_inexact;
    }
    return false;
}

static void take_output(hutch_sandbox *box, const journal_entry *entry)
{
    hutch_result *result = box->run.result;
    buf *to = entry->number == CHANNEL_STDOUT   ? &result->out
              : entry->number == CHANNEL_STDERR ? &result->err
                                                : &result->notes;
    buf_reset(to);
    hutch_status soundness = to == &result->notes ? json_validate(entry->data, 1) : HUTCH_OK;
    if (soundness == HUTCH_OK)
        buf_add(to, entry->data);
    need_memory(box, !to->failed && soundness != HUTCH_NO_MEMORY);
}

static void take_files(hutch_sandbox *box, bytes changes)
{
    buf before = { 0 };
    files_snapshot(&box->files, 0, &before);
    need_memory(box, !before.failed);
    if (!before.failed)
        box->replay->status = files_restore(&box->files, (bytes[]){ buf_bytes(&before), changes }, 2, box->replay->err);
    buf_free(&before);
}

static void take_outcome(hutch_sandbox *box, const journal_entry *end)
{
    hutch_result *result = box->run.result;
    guest_free(box->guest);
    box->guest = NULL;
    broker_end_run(box, end->time);
    result->status = end->number == HUTCH_RAN_LIMIT ? HUTCH_RAN_LIMIT : HUTCH_RAN_ERROR;
    result->exit_code = (uint8_t)end->id;
    buf_free(&result->value);
    buf_reset(&result->error);
    buf_add(&result->error, end->data);
    result_keep_calls(result, &box->journal, box->run.journal_start);
    output_note(
        box,
        BYTES("This run was stopped at no exact place, so replay took its recorded outcome and reset the variables."));
    box->lost_variables |= box->replay->in_other_build;
}

static void hand_over_take(const replay *p, hutch_result *result)
{
    if (p->how->on_result)
        p->how->on_result(p->how->user, result);
    else
        hutch_result_free(result);
}

static void act_end(hutch_sandbox *box, const journal_entry *end)
{
    replay *p = box->replay;
    run *r = &box->run;
    if (p->is_skipping) {
        take_outcome(box, end);
    } else {
        catch_up(box, false);
        expect(box, r->stop || r->guest_state == GUEST_DONE, "the script does not end where it ended");
        run_conclude(box, end->time);
        check_host(box);
        expect(box, r->result->status == end->number && (uint32_t)r->result->exit_code == end->id,
               "the run ends with another status");
        expect(box, result_hash(r->result) == end->check, "the run gives another value or other output");
    }
    if (!p->divergence && p->status == HUTCH_OK) {
        hand_over_take(p, r->result);
        r->result = NULL;
    }
    run_discard(box);
    p->is_skipping = p->host_had_failed = false;
}

static void act_start(hutch_sandbox *box, const journal_entry *entry, size_t entry_at)
{
    if (!expect(box, box->run.phase == PHASE_IDLE && entry->number <= HUTCH_LANG_SH, "the journal is out of order"))
        return;
    need_memory(
        box,
        run_begin(box, &(hutch_run){ .lang = (uint32_t)entry->number, .flags = entry->id & HUTCH_RUN_PROGRAM }, entry));
    box->run.journal_start = entry_at;
    box->replay->is_skipping = must_skip_run(box->replay);
}

static void act_options(hutch_sandbox *box, const journal_entry *entry)
{
    replay *p = box->replay;
    p->in_other_build = !is_this_build(entry);
    p->status = sandbox_apply_options(box, entry, p->err);
}

static void act_in_run(hutch_sandbox *box, const journal_entry *entry)
{
    run *r = &box->run;
    if (entry->kind == ENTRY_END) {
        act_end(box, entry);
    } else if (box->replay->is_skipping) {
        if (entry->kind == ENTRY_OUTPUT)
            take_output(box, entry);
        else if (entry->kind == ENTRY_FILES)
            take_files(box, entry->data);
    } else if (entry->kind == ENTRY_RESUME) {
        act_resume(box, entry);
    } else if (entry->kind == ENTRY_CALL) {
        act_call(box, entry);
    } else if (entry->kind == ENTRY_ANSWER || entry->kind == ENTRY_RULING || entry->kind == ENTRY_RELEASE) {
        act_on_call(box, entry);
    } else if (entry->kind == ENTRY_REVIEW) {
        act_review(box, entry);
    } else if (entry->kind == ENTRY_INPUT || entry->kind == ENTRY_LAST_INPUT) {
        buf_add(&r->input, entry->data);
        r->input_is_open &= entry->kind == ENTRY_INPUT;
        need_memory(box, !r->input.failed);
    } else if (entry->kind == ENTRY_GO_ON) {
        r->clock.away_ms = (int64_t)(entry->number < (uint64_t)entry->time ? entry->number : 0);
        r->is_after_pause = true;
    } else if (entry->kind == ENTRY_STOP && entry->id <= STOP_LAST) {
        box->replay->host_had_failed |= entry->id == STOP_HOST_FAILED;
        stop_run(box, (stop_reason)entry->id);
    }
}

/* Other entries may be made during a pause, and that time is not the run's. */
static bool shows_the_run_going(const replay *p, entry_kind kind)
{
    return kind == ENTRY_START || kind == ENTRY_GO_ON || kind == ENTRY_CALL || kind == ENTRY_RELEASE ||
           (kind == ENTRY_ANSWER && !p->follows_ruling);
}

/* An image may lie past the point where the history became incomplete, so ENTRY_FULL need not come first. */
static bool is_incomplete(const journal_entry *entry)
{
    return entry->kind == ENTRY_FULL || (entry->clipped && entry->kind != ENTRY_LATE);
}

static void act(hutch_sandbox *box, const journal_entry *entry, size_t entry_at)
{
    replay *p = box->replay;
    if (shows_the_run_going(p, entry->kind))
        p->latest_ms = entry->time;
    p->follows_ruling = entry->kind == ENTRY_RULING;
    if (entry->kind == ENTRY_CALL || entry->kind == ENTRY_BASE)
        box->broker.last_id = entry->id;
    if (entry->kind == ENTRY_OPTIONS)
        act_options(box, entry);
    else if (entry->kind == ENTRY_MOUNTS)
        p->status = mounts_apply(box, entry, false, p->err);
    else if (entry->kind == ENTRY_QUERY)
        need_memory(box, query_remember(box, entry->name, entry->data));
    else if (is_incomplete(entry))
        replay_diverge(box, "the history passed the limit history_mb there, so it is not replayable");
    else if (entry->kind == ENTRY_START)
        act_start(box, entry, entry_at);
    else if (entry->kind == ENTRY_FILE_WRITE || entry->kind == ENTRY_FILE_REMOVE)
        need_memory(box, files_apply(&box->files, entry, NULL) != HUTCH_NO_MEMORY);
    else if (box->run.phase != PHASE_IDLE)
        act_in_run(box, entry);
}

/* The whole */

/* The size of the first `count` entries, with the rest of the slice that they end in. */
static size_t size_of_entries(bytes entries, uint64_t count)
{
    size_t end = 0;
    journal_entry entry;
    for (size_t at = 0; entry_read(entries, &at, &entry); end = at, count -= count > 0)
        if (count == 0 && !entry_is_in_slice(entry.kind) && entry.kind != ENTRY_STOP)
            break;
    return end;
}

static uint64_t count_entries(bytes entries)
{
    uint64_t count = 0;
    journal_entry entry;
    for (size_t at = 0; entry_read(entries, &at, &entry);)
        count++;
    return count;
}

/* What the guest was told before the image was made still holds. */
static void recall(hutch_sandbox *box, size_t from)
{
    replay *p = box->replay;
    journal_entry entry;
    box->broker.last_id = 0;
    while (p->at < from && p->status == HUTCH_OK && entry_read(p->entries, &p->at, &entry))
        if (entry.kind == ENTRY_OPTIONS || entry.kind == ENTRY_QUERY || entry.kind == ENTRY_BASE)
            act(box, &entry, 0);
        else if (entry.kind == ENTRY_MOUNTS)
            p->status = mounts_apply(box, &entry, true, p->err);
        else if (entry.kind == ENTRY_CALL)
            box->broker.last_id = entry.id;
    run *r = &box->run;
    p->latest_ms = r->clock.start_wall_ms + r->clock.away_ms + r->clock.elapsed_ms;
    p->is_skipping = r->phase != PHASE_IDLE && must_skip_run(p);
}

static void act_all(hutch_sandbox *box)
{
    replay *p = box->replay;
    journal_entry entry;
    for (size_t at = p->at; p->status == HUTCH_OK && entry_read(p->entries, &p->at, &entry); at = p->at) {
        box->journal.content.len = p->at; /* a result lists only the calls up to here */
        act(box, &entry, at);
        check_host(box);
        if (p->divergence && p->status == HUTCH_OK)
            p->status =
                fail(p->err, HUTCH_DIVERGED,
                     "replay diverged at journal entry %llu: %s. The files, log and budgets are whole: to go on "
                     "with them, load without the variables (variables=False, or --reset-variables)",
                     (unsigned long long)count_entries((bytes){ p->entries.ptr, at }) + 1, p->divergence);
    }
}

static hutch_status go_live(hutch_sandbox *box, const replay *p)
{
    run *r = &box->run;
    if (r->phase == PHASE_IDLE)
        return HUTCH_OK;
    int64_t elapsed = p->latest_ms - r->clock.away_ms - r->clock.start_wall_ms;
    r->clock.elapsed_ms = elapsed > 0 ? elapsed : 0;
    r->paused = true;
    hutch_result *result = approval_doubt_calls_in_flight(box) ? approval_paused_result(box) : NULL;
    if (result)
        hand_over_take(p, result);
    return result ? HUTCH_OK : fail_memory(p->err);
}

hutch_status replay_journal(hutch_sandbox *box, size_t from, const hutch_replay_options *how, hutch_error *err)
{
    replay p = { buf_bytes(&box->journal.content), .how = how, .err = err };
    if (how->until) {
        p.entries.len = size_of_entries(p.entries, how->until);
        if (p.entries.len < from)
            return fail(err, HUTCH_INVALID, "entry %llu was folded into the save's base, so replay cannot stop there",
                        (unsigned long long)how->until);
    }
    box->replay = &p;
    box->journal.is_replaying = true;
    recall(box, from);
    act_all(box);
    box->replay = NULL;
    box->journal.is_replaying = false;
    box->journal.content.len = p.entries.len;
    return p.status == HUTCH_OK ? go_live(box, &p) : p.status;
}
