/* A run from start to result: the loop behind hutch_step(). */
#include "core/base/mem.h"
#include "core/run/output.h"
#include "core/run/stop.h"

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

static void write_start_header(buf *out, const hutch_run *request, const hutch_limits *limits)
{
    start_header header = { request->lang, request->flags, (uint32_t)request->arg_count,
                            (uint32_t)limits->value_depth };
    buf_add(out, (bytes){ (const char *)&header, sizeof header });
    buf_add_text(out, request->name);
    buf_add_char(out, 0);
    for (size_t i = 0; i < request->arg_count; i++)
        buf_add(out, (bytes){ request->args[i], strlen(request->args[i]) + 1 });
}

static bool begin(hutch_sandbox *box, const hutch_run *request)
{
    run *r = &box->run;
    *r = (run){ PHASE_STARTING, *request, mem_alloc(sizeof *r->result), .journal_start = journal_end(&box->journal) };
    if (!r->result)
        return false;
    *r->result = (hutch_result){ .lang = request->lang, .budget = box->limits.result_chars };
    clock_start(&r->clock);
    atomic_store(&box->interrupted, false);
    buf_add(&r->input, (bytes){ request->input, request->input_len });

    bool fits = request->code_len <= box->limits.script_bytes;
    bytes code = { request->code, fits ? request->code_len : (size_t)box->limits.script_bytes };
    write_start_header(&r->start_message, request, &box->limits);
    size_t header_len = r->start_message.len;
    buf_add(&r->start_message, code);
    journal_entry entry = { ENTRY_START, .time = r->clock.start_wall_ms, .number = request->lang, .data = code };
    entry.note = (bytes){ r->start_message.ptr, header_len };
    if (r->input.failed || r->start_message.failed || !journal_add(&box->journal, &entry))
        return false;
    if (!fits)
        stop_run(box, STOP_SCRIPT);
    return true;
}

hutch_status hutch_start(hutch_sandbox *box, const hutch_run *given, hutch_error *err)
{
    if (box->run.phase != PHASE_IDLE)
        return fail(err, HUTCH_BAD_STATE, "this sandbox is in the middle of a run; step it to its end first");
    hutch_run request;
    hutch_status status = read_sized(&request, sizeof request, given, "hutch_run", err);
    if (status != HUTCH_OK)
        return status;
    if (request.lang > HUTCH_LANG_SH || request.flags & ~(uint32_t)HUTCH_RUN_PROGRAM)
        return fail(err, HUTCH_INVALID, "hutch " HUTCH_VERSION " does not know this `lang` or these `flags`");
    if ((!request.code && request.code_len) || (!request.input && request.input_len) ||
        (!request.args && request.arg_count))
        return fail(err, HUTCH_INVALID, "`code`, `input` or `args` is NULL, but its length is not 0");
    if (!box->guest && (status = guest_new(box, &box->guest, err)) != HUTCH_OK)
        return status;
    if (begin(box, &request))
        return HUTCH_OK;
    run_discard(box);
    return fail_memory(err);
}

/* The hard stop. The next run gets a fresh guest; what the core holds stays. */
static void replace_guest(hutch_sandbox *box)
{
    guest_free(box->guest);
    box->guest = NULL;
    journal_add(&box->journal, &(journal_entry){ .kind = ENTRY_RESET });
    output_note(box, BYTES("The sandbox was reset, so the variables and functions of this and earlier runs are gone. "
                           "Files are kept, and calls already made still count."));
}

static void resume(hutch_sandbox *box, guest_message message, uint64_t id, bytes data)
{
    run *r = &box->run;
    uint32_t state = GUEST_BROKEN;
    r->offered = data;
    r->wake_ms = 0;
    clock_enter_guest(&r->clock);
    resume_outcome outcome = guest_resume(box->guest, message, id, (uint32_t)data.len, &state);
    clock_leave_guest(&r->clock);
    r->offered = (bytes){ 0 };
    if (outcome != RESUME_RETURNED || state >= GUEST_BROKEN || (message == MESSAGE_STOP && state != GUEST_DONE)) {
        stop_run(box, outcome == RESUME_OUT_OF_STACK ? STOP_STACK : STOP_CRASH);
        replace_guest(box);
        state = GUEST_DONE;
    }
    r->guest_state = (guest_state)state;
}

static void conclude(hutch_sandbox *box, int64_t now_ms)
{
    run *r = &box->run;
    hutch_result *result = r->result;
    bool made_calls = box->broker.asked_this_run > 0;
    broker_end_run(box, now_ms);
    files_close_all(&box->files);
    if (result->value.failed || result->error.failed || result->notes.failed)
        stop_run(box, STOP_HOST_FAILED);
    if (r->stop) {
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
    journal_add(&box->journal, &end);
    r->phase = PHASE_ENDING;
}

static void end_stopped_run(hutch_sandbox *box)
{
    if (box->guest && box->run.phase == PHASE_RUNNING) {
        stop_allow_tidying(box);
        resume(box, MESSAGE_STOP, box->run.stop == STOP_MEMORY, (bytes){ 0 });
    }
    conclude(box, clock_now_ms(&box->run.clock));
}

/* Gives the guest one message. `answer` is NULL for MESSAGE_START and MESSAGE_CONTINUE. */
static void deliver(hutch_sandbox *box, guest_message message, const call *answer)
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
    if (r->guest_state == GUEST_DONE && !r->stop)
        conclude(box, clock_now_ms(&r->clock));
}

/* With no call to hand out: lets the guest go on if it can. Otherwise fills in a wait, and returns true. */
static bool continue_or_wait(hutch_sandbox *box, int64_t now_ms)
{
    run *r = &box->run;
    int64_t until = broker_expire(box, now_ms);
    call *answer = r->stop ? NULL : broker_take_answer(&box->broker);
    if (answer) {
        deliver(box, answer->answer, answer);
        call_free(answer);
    } else if (r->guest_state == GUEST_BUSY || (r->wake_ms && r->wake_ms <= now_ms)) {
        deliver(box, MESSAGE_CONTINUE, NULL);
    } else if (!r->stop) {
        int64_t out_of_time = r->clock.start_wall_ms + (int64_t)box->limits.wall_ms;
        until = out_of_time < until ? out_of_time : until;
        until = r->wake_ms && r->wake_ms < until ? r->wake_ms : until;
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
        box->event = (hutch_event){ .kind = HUTCH_EVENT_DONE, .result = r->result };
        r->result = NULL;
        run_discard(box);
        buf_reset(&box->broker.args);
        buf_reset(&box->answer);
        return true;
    }
    int64_t now_ms = clock_now_ms(&r->clock);
    stop_if_due(box, now_ms);
    if (r->stop)
        end_stopped_run(box);
    else if (r->phase == PHASE_STARTING)
        deliver(box, MESSAGE_START, NULL);
    else
        return broker_hand_out(box, now_ms) || continue_or_wait(box, now_ms);
    return false;
}

hutch_status hutch_step(hutch_sandbox *box, const hutch_event **out, hutch_error *err)
{
    if (box->stepping)
        return fail(err, HUTCH_BAD_STATE, "a callback may not step its own sandbox");
    if (box->run.phase == PHASE_IDLE)
        return fail(err, HUTCH_BAD_STATE, "no run is in progress; call hutch_start() first");
    box->stepping = true;
    while (!advance(box))
        ;
    box->stepping = false;
    *out = &box->event;
    return HUTCH_OK;
}
