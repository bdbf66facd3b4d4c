#include "core/base/mem.h"
#include "core/platform.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

struct platform_lock {
    pthread_mutex_t mutex;
    unsigned depth;
    _Atomic pid_t process; /* negated while a thread of that process sets the mutex up */
};

platform_lock *platform_lock_new(void)
{
    return mem_zalloc(sizeof(platform_lock));
}

/* A forked process starts afresh, as the thread that held the mutex may not exist in it. */
static void set_up_for_this_process(platform_lock *lock)
{
    pid_t here = getpid();
    for (pid_t seen; (seen = atomic_load(&lock->process)) != here;) {
        if (seen == -here || !atomic_compare_exchange_strong(&lock->process, &seen, -here))
            continue;
        pthread_mutexattr_t kind;
        pthread_mutexattr_init(&kind);
        pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
        pthread_mutex_init(&lock->mutex, &kind);
        pthread_mutexattr_destroy(&kind);
        lock->depth = 0;
        atomic_store(&lock->process, here);
    }
}

unsigned platform_lock_take(platform_lock *lock, void (*on_wait)(void *), void *arg)
{
    set_up_for_this_process(lock);
    if (!on_wait)
        pthread_mutex_lock(&lock->mutex);
    while (on_wait && pthread_mutex_trylock(&lock->mutex) != 0)
        on_wait(arg);
    return ++lock->depth;
}

void platform_lock_release(platform_lock *lock)
{
    lock->depth--;
    pthread_mutex_unlock(&lock->mutex);
}

void platform_lock_free(platform_lock *lock)
{
    mem_free(lock);
}
