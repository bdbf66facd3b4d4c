#include "host/watchdog.h"

#include "core/platform.h"
#include "host/system.h"

#include <pthread.h>
#include <stdatomic.h>
#include <wasmtime.h>

enum { TICK_MS = 10, IDLE_TICKS = 50 };

/* One word, so that the thread cannot end just as a guest enters. It counts the threads and, above them, the guests
 * inside. A thread is counted only once it exists, so no guest runs on the promise of one that then fails to start. */
#define USED ((uint64_t)1)
#define ONE_THREAD ((uint64_t)2)
#define ONE_GUEST ((uint64_t)1 << 32)
#define THREADS (ONE_GUEST - ONE_THREAD)

static _Atomic uint64_t state;
static _Thread_local unsigned inside; /* how many of those guests are this thread's */
static wasm_engine_t *watched;

static void *watch(void *unused)
{
    for (int idle = 0;;) {
        platform_nap(TICK_MS);
        wasmtime_engine_increment_epoch(watched);
        uint64_t seen = atomic_fetch_and(&state, ~USED), expected = seen & ~USED;
        idle = seen == ONE_THREAD ? idle + 1 : 0;
        bool is_spare = idle >= IDLE_TICKS || (seen & THREADS) > ONE_THREAD;
        if (is_spare && atomic_compare_exchange_strong(&state, &expected, expected - ONE_THREAD))
            return NULL;
    }
}

/* Only the thread that forked goes on in the child. */
static void after_fork(void)
{
    atomic_store(&state, inside * ONE_GUEST);
}

void watchdog_init(wasm_engine_t *engine)
{
    watched = engine;
    pthread_atfork(NULL, NULL, after_fork);
}

bool watchdog_keep(void)
{
    if (atomic_load(&state) & THREADS)
        return true;
    if (!system_start_thread(watch))
        return false;
    atomic_fetch_add(&state, ONE_THREAD);
    return true;
}

bool watchdog_enter(void)
{
    inside++;
    if (!(atomic_fetch_add(&state, ONE_GUEST) & USED))
        atomic_fetch_or(&state, USED);
    if (watchdog_keep())
        return true;
    watchdog_leave();
    return false;
}

void watchdog_leave(void)
{
    inside--;
    atomic_fetch_sub(&state, ONE_GUEST);
}
