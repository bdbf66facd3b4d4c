#include "host/watchdog.h"

#include "core/platform.h"
#include "host/system.h"

#include <pthread.h>
#include <stdatomic.h>
#include <wasmtime.h>

enum { TICK_MS = 10, IDLE_TICKS = 50 };

/* One word, so that the thread cannot end just as a guest enters. The bits above these count the guests inside. */
enum { RUNNING = 1, USED = 2, ONE_GUEST = 4 };

static atomic_uint state;
static _Thread_local unsigned inside; /* how many of those guests are this thread's */
static wasm_engine_t *watched;

static void *watch(void *unused)
{
    for (int idle = 0;;) {
        platform_nap(TICK_MS);
        wasmtime_engine_increment_epoch(watched);
        unsigned seen = atomic_fetch_and(&state, ~(unsigned)USED);
        idle = seen == RUNNING ? idle + 1 : 0;
        if (idle >= IDLE_TICKS && atomic_compare_exchange_strong(&state, &seen, 0))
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

bool watchdog_enter(void)
{
    inside++;
    unsigned seen = atomic_fetch_add(&state, ONE_GUEST);
    if ((seen & (RUNNING | USED)) == (RUNNING | USED) || atomic_fetch_or(&state, RUNNING | USED) & RUNNING ||
        system_start_thread(watch))
        return true;
    atomic_fetch_and(&state, ~(unsigned)RUNNING);
    watchdog_leave();
    return false;
}

void watchdog_leave(void)
{
    inside--;
    atomic_fetch_sub(&state, ONE_GUEST);
}
