/* A run from start to result: the loop behind hutch_step(). */
#include "core/audit/lines.h"
#include "core/base/mem.h"
#include "core/files/snapshot.h"
#include "core/run/approval.h"
#include "core/run/drive.h"
#include "core/run/inputs.h"
#include "core/run/last_input.h"
#include "core/run/output.h"
#include "core/run/stop.h"
#include "core/save/history.h"

void run_discard(hutch_sandbox *box)
{
    hutch_result_free(box->run.result);
    buf_free(&box->run.start_message);
    buf_free(&box->run.input);
    box->run = (run){ 0 };
}

void hutch_interrupt(hutch_sandbox *box)
{
    atomic_store(&box->interrupted, true);
}

bool run_open(hutch_sandbox *box, const hutch_run *request)
{
    run *r = &box->run;
    *r = (run){ PHASE_STARTING, .request = *request, .result = mem_alloc(sizeof *r->result) };
    if (r->result)
        *r->result = (hutch_result){ .lang = request->lang, .budget = box->limits.result_chars };
    return r->result != NULL;
}

bool run_begin(hutch_sandbox *box, const hutch_run *request, const journal_entry *start)
{
    run *r = &box->run;
    if (!run_open(box, request))
        return false;
    r->journal_start = journal_end(&box->journal);
    r->files_start_ns = box->files.now_ns;
    r->input_is_open = start->id & START_INPUT_IS_OPEN;
    clock_start(&r->clock, start->time);
    if (start->id & START_LOST_VARIABLES)
        output_note(box,
                    BYTES("The sandbox was restored without some of its variables and functions. Files are kept."));
    start_header header = { request->lang, request->flags, 0, (uint32_t)box->limits.value_depth };
    for (size_t i = 0; i < start->name.len; i++)
        header.arg_count += start->name.ptr[i] == 0;
    buf_add(&r->start_message, (bytes){ (const char *)&header, sizeof header });
    buf_add(&r->start_message, start->name);
    buf_add_char(&r->start_message, 0);
    buf_add(&r->start_message, start->data);
    return !r->start_message.failed && journal_add(&box->journal, start);
}

static bool begin(hutch_sandbox *box, const hutch_run *request)
{
    run *r = &box->run;
    buf words = { 0 };
    if (request->name)
        buf_add_text(&words, request->name);
    for (size_t i = 0; i < request->arg_count; i++) {
        buf_add_char(&words, 0);
        buf_add_text(&words, request->args[i]);
    }
    bool fits = request->code_len <= box->limits.script_bytes;
    journal_entry start = {
        ENTRY_START,
        .time = platform_wall_ms(),
        .id = request->flags | (request->on_input ? START_INPUT_IS_OPEN : 0) |
              (box->lost_variables ? START_LOST_VARIABLES : 0),
        .number = request->lang,
        .name = buf_bytes(&words),
        .data = { request->code, fits ? request->code_len : (size_t)box->limits.script_bytes },
    };
    history_make_room(box);
    bool begun = !words.failed && run_begin(box, request, &start);
    buf_free(&words);
    if (!begun)
        return false;
    atomic_store(&box->interrupted, false);
    if (request->input_len) {
        buf_add(&r->input, (bytes){ request->input, request->input_len });
        if (r->input.failed || !sandbox_record(box, &(journal_entry){ ENTRY_INPUT, .data = buf_bytes(&r->input) }))
            stop_run(box, STOP_HOST_FAILED);
    }
    box->lost_variables = false;
    if (!fits)
        stop_run(box, STOP_SCRIPT);
    return true;
}

static hutch_status refuse_while_paused(const hutch_sandbox *box, hutch_error *err)
{
    buf ids = { 0 };
    approval_list_ids(box, &ids);
    error_set(err, HUTCH_BAD_STATE, "a run is paused (%s); approve or reject each call and resume it, or cancel it",
              buf_bytes(&ids).ptr);
    buf_free(&ids);
    return HUTCH_BAD_STATE;
}

hutch_status hutch_start(hutch_sandbox *box, const hutch_run *given, hutch_error *err)
{
    if (box->run.paused)
        return refuse_while_paused(box, err);
    if (box->run.phase != PHASE_IDLE)
        return fail(err, HUTCH_BAD_STATE, "this sandbox is in the middle of a run; step it to its end first");
    hutch_run request;
    hutch_status status = read_sized(&request, sizeof request, given, "hutch_run", err);
    if (status != HUTCH_OK)
        return status;
    if (request.lang > HUTCH_LANG_SH || request.flags & ~(uint32_t)HUTCH_RUN_PROGRAM)
        return fail(err, HUTCH_INVALID, "hutch " HUTCH_VERSION " does not know this `lang` or these `flags`");
    if ((status = inputs_check_run(&request, err)) != HUTCH_OK)
        return status;
    if (!history_tidy(box))
        return fail_memory(err);
    if ((status = audit_flush(box, err)) != HUTCH_OK || (status = state_flush(box, FLUSH_CHECKPOINT, err)) != HUTCH_OK)
        return status;
    if (!box->guest && (status = guest_new(box, &box->guest, err)) != HUTCH_OK)
        return status;
    if (begin(box, &request))
        return HUTCH_OK;
    run_discard(box);
    return fail_memory(err);
}

hutch_status hutch_resume(hutch_sandbox *box, const hutch_run *given, hutch_error *err)
{
    run *r = &box->run;
    if (box->stepping || !r->paused)
        return fail(err, HUTCH_BAD_STATE, "there is nothing to resume: the sandbox is not paused");
    hutch_run request;
    hutch_status status = read_sized(&request, sizeof request, given, "hutch_run", err);
    if (status == HUTCH_OK)
        status = audit_flush(box, err);
    if (status != HUTCH_OK || (!box->guest && (status = guest_new(box, &box->guest, err)) != HUTCH_OK))
        return status;
    clock_go_on(&r->clock);
    journal_entry entry = { ENTRY_GO_ON, .time = clock_now_ms(&r->clock), .number = (uint64_t)r->clock.away_ms };
    if (!journal_add(&box->journal, &entry))
        return fail_memory(err);
    request.lang = r->request.lang;
    request.flags = r->request.flags;
    r->request = request;
    r->paused = false;
    r->is_after_pause = true;
    atomic_store(&box->interrupted, false);
    return HUTCH_OK;
}

hutch_status run_keep_last_input(hutch_sandbox *box, const char *input, size_t len, hutch_error *err)
{
    run *r = &box->run;
    if (!r->paused || !r->input_is_open)
        return HUTCH_OK;
    buf_add(&r->input, (bytes){ input, len });
    if (r->input.failed || !journal_add(&box->journal, &(journal_entry){ ENTRY_LAST_INPUT, .data = { input, len } }))
        return fail_memory(err);
    r->input_is_open = false;
    return state_flush(box, FLUSH_CHECKPOINT, err);
}

/* The hard stop. The next run gets a fresh guest; what the core holds stays. */
static void replace_guest(hutch_sandbox *box)
{
    guest_free(box->guest);
    box->guest = NULL;
    journal_add_past(&box->journal, &(journal_entry){ .kind = ENTRY_RESET });
    output_note(box, BYTES("The sandbox was reset, so the variables and functions of this and earlier runs are gone. "
                           "Files are kept, and calls already made still count."));
}

static void resume(hutch_sandbox *box, guest_message message, uint64_t id, bytes data)
{
    run *r = &box->run;
    uint32_t state = GUEST_BROKEN;
    r->offered = data;
    r->wake_ms = 0;
    r->step = r->file_checks = r->file_writes = r->clock.reads = 0;
    guest_message flagged = r->is_after_pause ? message | MESSAGE_AFTER_PAUSE : message;
    r->is_after_pause = false;
    clock_enter_guest(&r->clock);
    resume_outcome outcome = guest_resume(box->guest, flagged, id, (uint32_t)data.len, &state);
    clock_leave_guest(&r->clock);
    r->offered = (bytes){ 0 };
    if (outcome != RESUME_RETURNED || state >= GUEST_BROKEN || (message == MESSAGE_STOP && state != GUEST_DONE)) {
        stop_run(box, outcome == RESUME_OUT_OF_STACK ? STOP_STACK
                      : outcome == RESUME_NO_ROOM    ? STOP_HOST_FAILED
                                                     : STOP_CRASH);
        replace_guest(box);
        state = GUEST_DONE;
    }
    r->guest_state = (guest_state)state;
}

/* Replay cannot always stop a run where it stopped, and then needs what it left behind. */
static void record_outcome(hutch_sandbox *box)
{
    const hutch_result *result = box->run.result;
    const buf *parts[] = { [CHANNEL_STDOUT] = &result->out,
                           [CHANNEL_STDERR] = &result->err,
                           [CHANNEL_NOTE] = &result->notes };
    bool recorded = true;
    for (guest_channel channel = CHANNEL_STDOUT; channel < COUNT(parts); channel++)
        if (parts[channel]->len)
            recorded &= journal_add(
                &box->journal, &(journal_entry){ ENTRY_OUTPUT, .number = channel, .data = buf_bytes(parts[channel]) });
    buf changes = { 0 };
    files_close_all(&box->files);
    if (box->files.now_ns != box->run.files_start_ns && !box->journal.is_full) {
        files_snapshot(&box->files, box->run.files_start_ns, &changes);
        recorded &=
            !changes.failed && journal_add(&box->journal, &(journal_entry){ ENTRY_FILES, .data = buf_bytes(&changes) });
    }
    buf_free(&changes);
    box->journal.is_full |= !recorded;
}

static void stop_if_result_is_damaged(hutch_sandbox *box)
{
    const hutch_result *result = box->run.result;
    if (result->value.failed || result->error.failed || result->notes.failed)
        stop_run(box, STOP_HOST_FAILED);
}

void run_conclude(hutch_sandbox *box, int64_t now_ms)
{
    run *r = &box->run;
    hutch_result *result = r->result;
    bool made_calls = box->broker.asked_this_run > 0;
    broker_end_run(box, now_ms);
    files_close_all(&box->files);
    stop_if_result_is_damaged(box);
    if (r->stop) {
        if (!box->replay)
            record_outcome(box);
        stop_explain(box);
    } else if (result->error.len || result->exit_code) {
        result->status = r->hit_guest_limit ? HUTCH_RAN_LIMIT : HUTCH_RAN_ERROR;
        if (result->error.len == 0)
            buf_printf(&result->error, "The script ended with exit status %d.", result->exit_code);
        if (result->exit_code == 0)
            result->exit_code = 1;
    }
    if (result->status != HUTCH_RAN_OK)
        buf_free(&result->value);
    if (made_calls)
        result_keep_calls(result, &box->journal, r->journal_start);
    journal_entry end = { ENTRY_END, .time = now_ms, .id = (uint32_t)result->exit_code, .number = result->status };
    end.data = buf_bytes(&result->error);
    end.check = result_hash(result);
    journal_add_past(&box->journal, &end);
    box->state.cpu_since_image_ns += r->clock.cpu_ns;
    r->phase = PHASE_ENDING;
}

void run_tell_of_stop(hutch_sandbox *box)
{
    journal_add_past(&box->journal, &(journal_entry){ ENTRY_RESUME, .number = MESSAGE_STOP });
    stop_allow_tidying(box);
    resume(box, MESSAGE_STOP, box->run.stop == STOP_MEMORY, (bytes){ 0 });
}

void run_deliver(hutch_sandbox *box, guest_message message, const call *answer)
{
    run *r = &box->run;
    if (!sandbox_record(box, &(journal_entry){ ENTRY_RESUME, .id = answer ? answer->id : 0, .number = message }))
        return;
    r->phase = PHASE_RUNNING;
    if (answer)
        resume(box, message, answer->guest_id, buf_bytes(&answer->data));
    else
        resume(box, message, 0, buf_bytes(&r->start_message));
    buf_free(&r->start_message);
}

/* A result that the state or the audit stream lacks must not pass for one that it has. */
static void give_result_take(hutch_sandbox *box, hutch_result *result)
{
    hutch_error problem;
    if (state_flush(box, FLUSH_CHECKPOINT, &problem) != HUTCH_OK || audit_flush(box, &problem) != HUTCH_OK) {
        result->status = HUTCH_RAN_ERROR;
        result->exit_code = 1;
        buf_free(&result->value);
        buf_printf(&result->error, "%sThe run is not recorded: %s.", result->error.len ? "\n" : "", problem.message);
    }
    box->event = (hutch_event){ .kind = HUTCH_EVENT_DONE, .result = result };
}

static bool pause_run(hutch_sandbox *box)
{
    run *r = &box->run;
    stop_if_result_is_damaged(box);
    if (!r->stop)
        lines_add_mark(box, "pause");
    audit_keep_up(box, false);
    if (r->stop)
        return false;
    hutch_result *so_far = approval_paused_result(box);
    if (!so_far) {
        stop_run(box, STOP_HOST_FAILED);
        return false;
    }
    clock_pause(&r->clock);
    r->paused = true;
    box->state.cpu_since_image_ns += r->clock.cpu_ns;
    give_result_take(box, so_far);
    return true;
}

/* With no call to hand out: lets the guest go on if it can. Otherwise fills in a wait or a pause, and returns true. */
static bool continue_or_wait(hutch_sandbox *box, int64_t now_ms)
{
    run *r = &box->run;
    int64_t until = broker_expire(box, now_ms);
    audit_keep_up(box, false);
    call *answer = r->stop ? NULL : broker_take_answer(&box->broker);
    int64_t wake_ms = r->wake_ms && r->wake_ms < INT64_MAX / 2 ? r->wake_ms + r->clock.away_ms : INT64_MAX;
    if (answer) {
        run_deliver(box, answer->answer, answer);
        call_free(answer);
    } else if (r->stop) {
        return false;
    } else if (r->guest_state == GUEST_BUSY || wake_ms <= now_ms) {
        run_deliver(box, MESSAGE_CONTINUE, NULL);
    } else if (box->broker.waiting.count && box->broker.in_flight.count == 0 && !box->broker.review.state) {
        return pause_run(box);
    } else {
        int64_t out_of_time = r->clock.start_wall_ms + r->clock.away_ms + (int64_t)box->limits.wall_ms;
        until = out_of_time < until ? out_of_time : until;
        until = wake_ms < until ? wake_ms : until;
        box->event = (hutch_event){ .kind = HUTCH_EVENT_WAIT, .wait_ms = (uint64_t)(until - now_ms) };
        return true;
    }
    return false;
}

/* Does one thing. Returns true if that filled box->event. */
static bool advance(hutch_sandbox *box)
{
    run *r = &box->run;
    if (broker_report_abandoned(box))
        return true;
    if (r->phase == PHASE_ENDING) {
        hutch_result *result = r->result;
        r->result = NULL;
        run_discard(box);
        buf_reset(&box->broker.args);
        buf_reset(&box->answer);
        give_result_take(box, result);
        return true;
    }
    int64_t now_ms = clock_now_ms(&r->clock);
    bool is_over = r->phase == PHASE_RUNNING && r->guest_state == GUEST_DONE;
    if (!is_over) {
        audit_keep_up(box, false);
        stop_if_due(box, now_ms);
    }
    if (r->stop && box->guest && r->phase == PHASE_RUNNING)
        run_tell_of_stop(box);
    if (r->stop || is_over)
        run_conclude(box, now_ms);
    else if (r->phase == PHASE_STARTING)
        run_deliver(box, MESSAGE_START, NULL);
    else
        return broker_hand_out(box, now_ms) || continue_or_wait(box, now_ms);
    return false;
}

hutch_status hutch_step(hutch_sandbox *box, const hutch_event **out, hutch_error *err)
{
    if (box->stepping)
        return fail(err, HUTCH_BAD_STATE, "a callback may not step its own sandbox");
    if (box->run.phase == PHASE_IDLE || box->run.paused)
        return fail(err, HUTCH_BAD_STATE, "no run is in progress; call hutch_start() or hutch_resume() first");
    box->stepping = true;
    while (!advance(box))
        ;
    box->stepping = false;
    *out = &box->event;
    return HUTCH_OK;
}
