#include "core/run/stop.h"

#include "core/journal/replay.h"

enum {
    CHECK_EVERY_MS = 5,
    TICK_EVERY_MS = 20,
    GRACE_MS = 300,    /* for a stopped guest to reach a poll and unwind */
    TIDYING_MS = 1500, /* for it to drop its tasks and collect its garbage */
    SLOWER_MACHINE = 10,
    SLACK_MS = 2000,
    EXIT_TIMED_OUT = 124,
    EXIT_INTERRUPTED = 130,
    EXIT_KILLED = 137,
};

void clock_start(run_clock *clock, int64_t wall_ms)
{
    uint64_t now = platform_monotonic_ns();
    *clock = (run_clock){ .start_wall_ms = wall_ms, .start_ns = now, .checked_ns = now, .ticked_ns = now };
}

void clock_pause(run_clock *clock)
{
    clock->elapsed_ms = clock_now_ms(clock) - clock->away_ms - clock->start_wall_ms;
}

void clock_go_on(run_clock *clock)
{
    clock->checked_ns = clock->ticked_ns = platform_monotonic_ns();
    clock->start_ns = clock->checked_ns - (uint64_t)clock->elapsed_ms * NS_PER_MS;
    int64_t away_ms = platform_wall_ms() - clock->start_wall_ms - clock->elapsed_ms;
    clock->away_ms = away_ms > clock->away_ms ? away_ms : clock->away_ms;
}

static int64_t ms_at(const run_clock *clock, uint64_t monotonic_ns)
{
    return clock->start_wall_ms + clock->away_ms + (int64_t)((monotonic_ns - clock->start_ns) / NS_PER_MS);
}

int64_t clock_now_ms(const run_clock *clock)
{
    return ms_at(clock, platform_monotonic_ns());
}

void clock_enter_guest(run_clock *clock)
{
    clock->slice_from_ns = platform_cpu_ns();
}

void clock_leave_guest(run_clock *clock)
{
    uint64_t now = platform_cpu_ns();
    if (now > clock->slice_from_ns) /* a fork in mid-slice starts the thread's clock again */
        clock->cpu_ns += now - clock->slice_from_ns;
    clock->slice_from_ns = now;
}

int64_t sandbox_read_clock(hutch_sandbox *box)
{
    run *r = &box->run;
    journal_entry reading = { ENTRY_CLOCK, .number = r->clock.reads++ };
    if (box->replay) {
        for (journal_entry next; replay_peek(box, ENTRY_CLOCK, &next) && next.number <= reading.number;)
            r->clock.guest_ms = replay_next(box, ENTRY_CLOCK, &next) ? next.time : 0;
        return r->clock.guest_ms ? r->clock.guest_ms : r->clock.start_wall_ms;
    }
    reading.time = clock_now_ms(&r->clock);
    if (reading.time != r->clock.guest_ms && sandbox_record(box, &reading))
        r->clock.guest_ms = reading.time;
    return r->clock.guest_ms;
}

void sandbox_call_out(hutch_sandbox *box, void (*function)(void *), void *arg)
{
    clock_leave_guest(&box->run.clock);
    guest_call_out(box->guest, function, arg);
    clock_enter_guest(&box->run.clock);
}

/* What unwound in time once must do so in a replay too. */
static void cut_off_after(hutch_sandbox *box, uint64_t ms)
{
    box->run.cut_off_ns = box->run.clock.cpu_ns + ms * (box->replay ? SLOWER_MACHINE : 1) * NS_PER_MS;
}

void stop_run(hutch_sandbox *box, stop_reason reason)
{
    run *r = &box->run;
    if (r->stop || r->phase == PHASE_IDLE)
        return;
    uint64_t step = r->step + !r->in_import;
    /* A stop that came between two imports was ahead of any that the guest went on to cause before the second. */
    stop_reason earlier = box->replay ? replay_stop_at(box, step) : STOP_NONE;
    r->stop = earlier ? earlier : reason;
    cut_off_after(box, GRACE_MS);
    journal_add_past(&box->journal, &(journal_entry){ ENTRY_STOP, .id = reason, .number = step });
}

uint64_t stop_cpu_deadline(const hutch_sandbox *box)
{
    const run_clock *clock = &box->run.clock;
    uint64_t allowed_ns = box->limits.cpu_ms * NS_PER_MS;
    return clock->slice_from_ns + (clock->cpu_ns < allowed_ns ? allowed_ns - clock->cpu_ns : 0);
}

bool stop_is_from_outside(stop_reason reason)
{
    return reason == STOP_CPU || reason == STOP_WALL || reason == STOP_INTERRUPT || reason >= STOP_HOST_FAILED;
}

void stop_allow_tidying(hutch_sandbox *box)
{
    cut_off_after(box, TIDYING_MS);
}

void stop_if_due(hutch_sandbox *box, int64_t now_ms)
{
    const run_clock *clock = &box->run.clock;
    /* A replay stops where the journal says. This only ends one that has gone astray. */
    uint64_t cpu_ms = box->replay ? box->limits.cpu_ms * SLOWER_MACHINE + SLACK_MS : box->limits.cpu_ms;
    if (atomic_load(&box->interrupted))
        stop_run(box, STOP_INTERRUPT);
    else if (clock->cpu_ns / NS_PER_MS >= cpu_ms)
        stop_run(box, STOP_CPU);
    else if (!box->replay && (uint64_t)(now_ms - clock->away_ms - clock->start_wall_ms) >= box->limits.wall_ms)
        stop_run(box, STOP_WALL);
}

void stop_poll(hutch_sandbox *box)
{
    run *r = &box->run;
    uint64_t now = platform_monotonic_ns();
    if (now - r->clock.checked_ns < (uint64_t)CHECK_EVERY_MS * NS_PER_MS)
        return;
    r->clock.checked_ns = now;
    if (r->request.on_tick && now - r->clock.ticked_ns >= (uint64_t)TICK_EVERY_MS * NS_PER_MS) {
        r->clock.ticked_ns = now;
        sandbox_call_out(box, r->request.on_tick, r->request.user);
    } else {
        clock_leave_guest(&r->clock);
    }
    audit_keep_up(box, true);
    stop_if_due(box, ms_at(&r->clock, now));
}

bool sandbox_tick(hutch_sandbox *box)
{
    stop_poll(box);
    return !box->run.stop || box->run.clock.cpu_ns < box->run.cut_off_ns;
}

bool sandbox_may_grow(hutch_sandbox *box, uint64_t new_size)
{
    if (new_size > box->limits.memory_bytes)
        stop_run(box, STOP_MEMORY);
    return new_size <= box->limits.memory_bytes;
}

void sandbox_host_failed(hutch_sandbox *box)
{
    stop_run(box, STOP_HOST_FAILED);
}

static void write_reason(buf *out, stop_reason reason, const hutch_limits *limits)
{
    const double mb = 1 << 20;
    switch (reason) {
    case STOP_CPU:
        buf_printf(out,
                   "The script was stopped at the CPU time limit (cpu_seconds = %g). Look for an endless loop or a "
                   "slow regular expression, or split the work over several runs.",
                   (double)limits->cpu_ms / 1000);
        break;
    case STOP_WALL:
        buf_printf(out,
                   "The script was stopped at the wall time limit (wall_seconds = %g). Look for a timer that is never "
                   "cleared, make slow calls in parallel, or split the work over several runs.",
                   (double)limits->wall_ms / 1000);
        break;
    case STOP_MEMORY:
        buf_printf(out,
                   "The script was stopped at the memory limit (memory_mb = %g). Work through the data in pieces, and "
                   "keep only what you need.",
                   (double)limits->memory_bytes / mb);
        break;
    case STOP_OUTPUT:
        buf_printf(out, "The script was stopped at the output limit (output_mb = %g). Print a summary instead.",
                   (double)limits->output_bytes / mb);
        break;
    case STOP_CALLS:
        buf_printf(out,
                   "The script was stopped at the limit on tool calls in one run (calls = %llu). Ask for more in each "
                   "call, or split the work over several runs.",
                   (unsigned long long)limits->calls);
        break;
    case STOP_VALUE:
        buf_printf(out,
                   "The script's value is past the limit on the size of a value (value_mb = %g, or %zu items in all). "
                   "Return a summary, or a part of it.",
                   (double)limits->value_bytes / mb, limits_most_items(limits));
        break;
    case STOP_SCRIPT:
        buf_printf(out,
                   "The script did not run: it is past the limit on the size of a script (script_mb = %g). Get large "
                   "data from a tool or a file, not from the script's text.",
                   (double)limits->script_bytes / mb);
        break;
    case STOP_STACK:
        buf_add_text(out,
                     "The script was stopped at the stack depth limit. Look for endless recursion, or use a loop.");
        break;
    case STOP_INTERRUPT:
        buf_add_text(out, "The application interrupted the script.");
        break;
    case STOP_HOST_FAILED:
        buf_add_text(out, "The script was stopped because the host ran out of memory, threads or entropy.");
        break;
    case STOP_UNRECORDED:
        buf_add_text(out, "The script was stopped because the sandbox's state could not be written down.");
        break;
    case STOP_UNAUDITED:
        buf_add_text(out, "The script was stopped because the audit log could not be written.");
        break;
    case STOP_INPUT_LOST:
        buf_add_text(out, "The script was stopped because the rest of its standard input was lost in a pause or a "
                          "crash. Put the input in a file, or read it all first.");
        break;
    default:
        buf_add_text(out, "The sandbox's engine crashed on this script. Try doing the work another way.");
    }
}

void stop_explain(hutch_sandbox *box)
{
    stop_reason reason = box->run.stop;
    hutch_result *result = box->run.result;
    result->status = reason <= STOP_STACK ? HUTCH_RAN_LIMIT : HUTCH_RAN_ERROR;
    result->exit_code = reason <= STOP_WALL        ? EXIT_TIMED_OUT
                        : reason == STOP_INTERRUPT ? EXIT_INTERRUPTED
                                                   : EXIT_KILLED;
    buf_reset(&result->error);
    write_reason(&result->error, reason, &box->limits);
}
