/* Linux on x86-64. */
#include "host/system.h"

#include "core/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <xmmintrin.h>

/* Clocks and entropy */

enum { FRESH_NS = 250000 };

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = { 0 };
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

int64_t platform_wall_ms(void)
{
    return (int64_t)(read_clock(CLOCK_REALTIME) / 1000000);
}

uint64_t platform_monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

/* The thread's clock costs a system call, a fifth of a tool call's time. Just after a reading, assume that it has run.
 */
uint64_t platform_cpu_ns(void)
{
    static _Thread_local uint64_t read_at, reading;
    uint64_t now = platform_monotonic_ns();
    if (now - read_at > FRESH_NS) {
        read_at = now;
        reading = read_clock(CLOCK_THREAD_CPUTIME_ID);
    }
    return reading + (now - read_at);
}

bool platform_entropy(void *into, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t got = getrandom((char *)into + done, len - done, 0);
        if (got < 0 && errno != EINTR)
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

void platform_nap(uint32_t ms)
{
    nanosleep(&(struct timespec){ ms / 1000, (long)(ms % 1000) * 1000000 }, NULL);
}

/* Memory */

enum { UNBACKED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

void *system_reserve(size_t len)
{
    void *at = mmap(NULL, len, PROT_NONE, UNBACKED, -1, 0);
    return at == MAP_FAILED ? NULL : at;
}

void system_release(void *at, size_t len)
{
    munmap(at, len);
}

bool system_make_usable(void *at, size_t len)
{
    return mprotect(at, len, PROT_READ | PROT_WRITE) == 0;
}

bool system_discard(void *at, size_t len)
{
    return madvise(at, len, MADV_DONTNEED) == 0;
}

bool system_make_unusable(void *at, size_t len)
{
    return mmap(at, len, PROT_NONE, UNBACKED | MAP_FIXED, -1, 0) != MAP_FAILED;
}

size_t system_most_mappings(void)
{
    enum { USUAL = 65530 };
    char text[24] = { 0 };
    int fd = open("/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, text, sizeof text - 1) > 0;
    if (fd >= 0)
        close(fd);
    return is_read ? strtoul(text, NULL, 10) : USUAL;
}

typedef struct {
    uintptr_t address;
    const char *path;
    off_t offset;
} place_in_file;

static int find_in_object(struct dl_phdr_info *object, size_t size, void *arg)
{
    place_in_file *place = arg;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t inside = place->address - (object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && inside < segment->p_filesz) {
            place->path = object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe";
            place->offset = (off_t)(segment->p_offset + inside);
            return 1;
        }
    }
    return 0;
}

/* An upgrade may have replaced the file since it was loaded. The image ends with the build's hash, which tells. */
static bool holds_image(int fd, off_t offset, bytes image)
{
    char hash[32];
    size_t at = image.len - sizeof hash;
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_size >= offset + (off_t)image.len &&
           pread(fd, hash, sizeof hash, offset + (off_t)at) == sizeof hash &&
           memcmp(hash, image.ptr + at, sizeof hash) == 0;
}

static bool map_from_own_file(void *at, bytes image)
{
    place_in_file place = { .address = (uintptr_t)image.ptr };
    int fd = dl_iterate_phdr(find_in_object, &place) ? open(place.path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool mapped = holds_image(fd, place.offset, image) &&
                  mmap(at, image.len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, fd, place.offset) != MAP_FAILED;
    close(fd);
    return mapped;
}

bool system_map_copy(void *at, bytes image)
{
    if (map_from_own_file(at, image))
        return true;
    if (mmap(at, image.len, PROT_READ | PROT_WRITE, UNBACKED | MAP_FIXED, -1, 0) == MAP_FAILED)
        return false;
    memcpy(at, image.ptr, image.len);
    return true;
}

/* Stacks */

__asm__(".pushsection .text\n"
        ".globl system_call_on_stack\n"
        ".hidden system_call_on_stack\n"
        ".type system_call_on_stack, @function\n"
        "system_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    pushq %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    movq %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    movq %rsp, (%rcx)\n"
        "    andq $-16, %rdx\n"
        "    movq %rdx, %rsp\n"
        "    callq *%rsi\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    retq\n"
        "    .cfi_endproc\n"
        ".size system_call_on_stack, . - system_call_on_stack\n"
        ".popsection");

/* Floating point */

enum { STANDARD_MXCSR = 0x1F80, MXCSR_HISTORY = 0x3F };

uint32_t system_standard_floats(void)
{
    uint32_t before = _mm_getcsr();
    if ((before & ~(uint32_t)MXCSR_HISTORY) != STANDARD_MXCSR)
        _mm_setcsr(STANDARD_MXCSR);
    return before;
}

void system_restore_floats(uint32_t before)
{
    if ((before & ~(uint32_t)MXCSR_HISTORY) != STANDARD_MXCSR)
        _mm_setcsr(before);
}

/* Faults. Guest code traps by faulting, and Wasmtime's handler turns that into a return. A handler installed later,
 * such as Python's faulthandler, would take the fault for a crash. So one of ours goes in front of it again.
 *
 * A later handler that gives up calls the one that it replaced, which may be one of ours. So each later handler gets a
 * front of its own: a fault then only ever moves to older handlers, and no state is needed while it does. */

enum { FRONTS = 8 };

typedef struct {
    int signal;
    struct sigaction wasmtime, later[FRONTS];
    _Atomic(sighandler_t) known[FRONTS]; /* the handler in `later`, once that is whole */
    atomic_uint taken;
} fault_route;

static fault_route routes[] = { { .signal = SIGSEGV }, { .signal = SIGILL }, { .signal = SIGFPE } };
static bytes guest_code;

static void route_fault(size_t front, int signal, siginfo_t *info, void *context)
{
    const fault_route *route = &routes[signal == SIGSEGV ? 0 : signal == SIGILL ? 1 : 2];
    uintptr_t at = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    const struct sigaction *to =
        at - (uintptr_t)guest_code.ptr < guest_code.len ? &route->wasmtime : &route->later[front];
    if (to->sa_handler == SIG_DFL || to->sa_handler == SIG_IGN) {
        sigaction(signal, to, NULL);
        raise(signal);
        return;
    }
    if (to->sa_flags & SA_RESETHAND)
        sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    if (to->sa_flags & SA_SIGINFO)
        to->sa_sigaction(signal, info, context);
    else
        to->sa_handler(signal);
}

/* clang-format off */
#define FRONT(n) static void front_##n(int signal, siginfo_t *info, void *context) { route_fault(n, signal, info, context); }
FRONT(0) FRONT(1) FRONT(2) FRONT(3) FRONT(4) FRONT(5) FRONT(6) FRONT(7)
static void (*const fronts[FRONTS])(int, siginfo_t *, void *) = {
    front_0, front_1, front_2, front_3, front_4, front_5, front_6, front_7
};
/* clang-format on */

void system_watch_faults(bytes code)
{
    guest_code = code;
    for (size_t i = 0; i < COUNT(routes); i++) {
        sigaction(routes[i].signal, NULL, &routes[i].wasmtime);
        for (size_t front = 0; front < FRONTS; front++)
            atomic_init(&routes[i].known[front], SIG_ERR);
    }
}

/* A handler that comes back gets the front that it had. Once all are taken, the last is used again. */
static size_t front_for(fault_route *route, const struct sigaction *later)
{
    for (size_t front = 0; front < FRONTS; front++)
        if (atomic_load(&route->known[front]) == later->sa_handler)
            return front;
    size_t front = atomic_fetch_add(&route->taken, 1);
    front = front < FRONTS ? front : FRONTS - 1;
    route->later[front] = *later;
    atomic_store(&route->known[front], later->sa_handler);
    return front;
}

/* Returns true if another handler had taken the signal. */
static bool claim(fault_route *route)
{
    struct sigaction present;
    if (sigaction(route->signal, NULL, &present) != 0 || present.sa_sigaction == route->wasmtime.sa_sigaction)
        return false;
    for (size_t front = 0; front < FRONTS; front++)
        if (present.sa_sigaction == fronts[front])
            return false;
    struct sigaction ours = route->wasmtime;
    ours.sa_sigaction = fronts[front_for(route, &present)];
    sigaction(route->signal, &ours, NULL);
    return true;
}

void system_claim_faults(bool urgent)
{
    static _Thread_local uint64_t all_seen_at;
    uint64_t now = platform_monotonic_ns();
    /* SIGILL is how the guest traps on purpose. Whoever takes it takes the others too. */
    if (!(urgent && claim(&routes[1])) && now - all_seen_at <= FRESH_NS)
        return;
    all_seen_at = now;
    sigset_t faults; /* one that comes while it is blocked ends the process, whatever its handler */
    sigemptyset(&faults);
    for (size_t i = 0; i < COUNT(routes); i++) {
        claim(&routes[i]);
        sigaddset(&faults, routes[i].signal);
    }
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

/* Threads */

bool system_start_thread(void *(*body)(void *))
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, body, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}
