/* soak RUNS SANDBOXES: that many runs in one sandbox, then that many sandboxes made and closed, each from eight threads
 * and with limits tripping at random. Every result is checked, and the process must not grow. */
#include "hutch.h"

#include "../unit/check.h"

#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 8, ROUNDS = 10, WARMING_ROUNDS = 3, MB = 1 << 20 };

#ifdef __SANITIZE_THREAD__
static const bool is_sanitized = true; /* so its memory and mappings are mostly the sanitizer's */

/* Wasmtime allocates when the guest traps. That is safe, since such a signal never comes inside the allocator. */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "signal:wasmtime*trap_handler\n";
}
#else
static const bool is_sanitized = false;
#endif

typedef struct {
    unsigned weight;
    uint32_t lang;
    const char *code; /* %u is a number that differs each time */
    const char *shown;
    bool resets; /* which would hide a guest that grows */
} script;

enum { JS = HUTCH_LANG_JS, SH = HUTCH_LANG_SH };

static const script scripts[] = {
    { 30000, JS, "const n = %u; n - n + 41 + 1", "42" },
    { 10000, JS, "(await echo({key%u: 1, v: 'back'})).v", "back" },
    { 2000, JS, "(await Promise.all([1, 2, 3, 4].map(v => echo({v, n: %u})))).map(r => r.v).join('')", "1234" },
    { 3000, JS, "throw new Error('slip ' + %u)", "slip" },
    { 2000, JS, "await tools.echo({v: 'no', n: %u})", "denied" },
    { 1000, JS, "require('fs').writeFileSync('f', '%u'); 'writ' + 'ten'", "written" },
    { 3000, SH, "echo %u > g; echo piped | tr p P", "PiPed" },
    { 500, SH, "tool echo --v shell --n %u", "shell" },
    { 500, SH, "cat /host/hello # %u", "from the host" },
    { 300, JS, "hang({n: %u}); throw 'left' + 'behind'", "leftbehind" },
    { 300, JS, "for (;;) console.log('x'.repeat(1000), %u)", "output_mb" },
    { 300, JS, "for (;;) await echo({n: %u})", "calls =" },
    { 300, JS, "'x'.repeat(20000) + %u", "value_mb" },
    { 300, JS, "let v = %u; for (let i = 0; i < 20; i++) v = [v]; v", "value_depth" },
    { 300, JS, "%2000u", "script_mb" },
    { 300, SH, "head -c 200000 /dev/zero > big; rm big # %u", "files_mb" },
    { 100, JS, "new ArrayBuffer(1e8 + %u %% 2)", "memory_mb" },
    { 30, JS, "await hang({n: %u})", "tool_seconds" },
    { 10, JS, "(function f() { f(%u) })()", "stack" },
    { 6, JS, "for (;;) %u", "cpu_seconds" },
    { 3, SH, "while :; do : %u; done", "cpu_seconds" },
    { 3, JS, "await new Promise(r => setTimeout(r, 1e6, %u))", "wall_seconds" },
    { 6, JS, "var l = %u; for (;;) l = {l, s: new Array(500).fill(0)}", "was reset", true },
    { 1, JS, "Array.prototype.copyWithin.call({length: 2 ** 52}, 0, 1 + %u %% 2)", "was reset", true },
};

static const hutch_limits limits = {
    sizeof limits,         .cpu_ms = 50,
    .wall_ms = 300,        .tool_ms = 20,
    .calls = 10,           .value_depth = 10,
    .value_bytes = 10000,  .memory_bytes = (uint64_t)16 * MB,
    .file_count = 100,     .script_bytes = 1000,
    .output_bytes = 10000, .concurrent_calls = 2,
    .files_bytes = 100000, .history_bytes = MB / 2,
};

static struct {
    hutch_options options;
    hutch_sandbox *box; /* the one that runs, and later the parent of the rest */
    pthread_mutex_t turn;
    bool may_reset;
    atomic_long as_shown[COUNT(scripts)], interrupted, cut_short, wrong;
} shared = { .turn = PTHREAD_MUTEX_INITIALIZER };

static void require(hutch_status status, const hutch_error *err)
{
    if (status == HUTCH_OK)
        return;
    fprintf(stderr, "failed with status %d: %s\n", status, err->message);
    _exit(1);
}

static hutch_result *step_to_end(hutch_sandbox *box)
{
    hutch_error err;
    for (const hutch_event *event;;) {
        require(hutch_step(box, &event, &err), &err);
        if (event->kind == HUTCH_EVENT_DONE)
            return event->result;
        if (event->kind == HUTCH_EVENT_CALL && event->tool_index == 0)
            require(hutch_reply(box, event->id, event->args, event->args_len, &err), &err);
        else if (event->kind == HUTCH_EVENT_ABANDON)
            require(hutch_reply(box, event->id, "1", 1, &err), &err);
        else if (event->kind == HUTCH_EVENT_WAIT)
            usleep(event->wait_ms < 10 ? (unsigned)event->wait_ms * 1000 : 10000);
    }
}

static hutch_result *run_code(hutch_sandbox *box, uint32_t lang, const char *code)
{
    hutch_error err;
    hutch_run request = { sizeof request, lang, .code = code, .code_len = strlen(code) };
    require(hutch_start(box, &request, &err), &err);
    return step_to_end(box);
}

/* A script that is stopped before it has filled the memory keeps what it has, which leaves the next one no room. */
static void drop_hoard(hutch_sandbox *box)
{
    for (bool is_dropped = false; !is_dropped;) {
        hutch_result *result = run_code(box, JS, "l = 0");
        is_dropped = hutch_result_status(result) == HUTCH_RAN_OK;
        hutch_result_free(result);
    }
}

/* On a busy machine, any script may run out of time. */
static void run(hutch_sandbox *box, size_t which, unsigned number)
{
    char code[2100];
    const script *s = &scripts[which];
    snprintf(code, sizeof code, s->code, number);
    hutch_result *result = run_code(box, s->lang, code);
    const char *text = hutch_result_get(result, HUTCH_RESULT_TEXT, NULL);
    if (strstr(text, s->shown))
        shared.as_shown[which]++;
    else if (strstr(text, "interrupted"))
        shared.interrupted++;
    else if (strstr(text, "_seconds"))
        shared.cut_short++;
    else if (shared.wrong++ < 10)
        fprintf(stderr, "%.200s\nshould show \"%s\", and shows\n%.1000s\n", code, s->shown, text);
    if (s->resets && !strstr(text, s->shown))
        drop_hoard(box);
    hutch_result_free(result);
}

static void run_any(hutch_sandbox *box, uint64_t *seed)
{
    unsigned total = 0;
    for (size_t i = 0; i < COUNT(scripts); i++)
        total += scripts[i].weight;
    size_t which = 0;
    for (uint64_t left = check_random(seed, total); left >= scripts[which].weight; which++)
        left -= scripts[which].weight;
    run(box, scripts[which].resets && !shared.may_reset ? 0 : which, (unsigned)check_random(seed, UINT32_MAX));
}

static void use_the_one_sandbox(uint64_t *seed)
{
    if (check_random(seed, 100) == 0)
        hutch_interrupt(shared.box);
    pthread_mutex_lock(&shared.turn);
    run_any(shared.box, seed);
    pthread_mutex_unlock(&shared.turn);
}

static hutch_sandbox *make(hutch_options options)
{
    hutch_error err;
    hutch_sandbox *box = NULL;
    require(hutch_sandbox_new(&options, &box, &err), &err);
    return box;
}

/* Children share their parent's ledger, and all share the audit stream. */
static void use_a_new_sandbox(uint64_t *seed)
{
    hutch_error err;
    hutch_options options = shared.options;
    uint64_t way = check_random(seed, 100);
    pthread_mutex_lock(&shared.turn);
    options.parent = shared.box;
    hutch_sandbox *box = way < 30 ? make(options) : NULL;
    pthread_mutex_unlock(&shared.turn);
    options.parent = NULL;
    box = box ? box : make(options);
    run_any(box, seed);
    hutch_data *save = NULL;
    if (way == 97) {
        options.fork_of = box;
    } else if (way == 98) {
        require(hutch_save(box, NULL, 0, &save, &err), &err);
        options.saved = hutch_data_get(save, &options.saved_len);
    } else if (way == 99) { /* closed in the middle of a run */
        const hutch_event *event;
        require(hutch_start(box, &(hutch_run){ sizeof(hutch_run), .code = "await hang()", .code_len = 12 }, &err),
                &err);
        require(hutch_step(box, &event, &err), &err);
        hutch_result_free(event->result);
    }
    hutch_sandbox *copy = options.fork_of || save ? make(options) : NULL;
    hutch_sandbox_free(box);
    if (copy)
        run_any(copy, seed);
    hutch_sandbox_free(copy);
    hutch_data_free(save);
}

/* The process */

typedef struct {
    long resident_kb, heap_kb, mappings, threads, descriptors;
} usage;

static long count_entries(const char *path)
{
    long count = 0;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    CHECK(folder && closedir(folder) == 0);
    return count;
}

/* The number after `label`, or with no label the count of lines. */
static long read_figure(const char *path, const char *label)
{
    long figure = 0;
    char line[8192];
    FILE *file = fopen(path, "r");
    while (file && fgets(line, sizeof line, file))
        figure += !label ? 1 : strncmp(line, label, strlen(label)) == 0 ? strtol(line + strlen(label), NULL, 10) : 0;
    CHECK(file && fclose(file) == 0);
    return figure;
}

static usage measure(void)
{
    malloc_trim(0);
    struct mallinfo2 heap = mallinfo2();
    return (usage){ read_figure("/proc/self/status", "RssAnon:"), (long)(heap.uordblks + heap.hblkhd) >> 10,
                    read_figure("/proc/self/maps", NULL), count_entries("/proc/self/task"),
                    count_entries("/proc/self/fd") - 1 };
}

/* The journal rises to history_mb and falls, and the pools of spare memories and stacks, the C library's too, fill as
 * threads happen to overlap. A thread that has been joined may be listed for a moment longer. */
static void check_flat(usage warm, usage now)
{
    CHECK(now.descriptors == warm.descriptors);
    CHECK(now.threads <= warm.threads + THREADS + 1);
    CHECK(is_sanitized || now.heap_kb <= warm.heap_kb + 1536);
    CHECK(is_sanitized || now.resident_kb <= warm.resident_kb + 16384);
    CHECK(is_sanitized || now.mappings <= warm.mappings + 80);
}

typedef struct {
    void (*work)(uint64_t *seed);
    uint64_t seed;
    long count;
    pthread_t thread;
} worker;

static void *work(void *arg)
{
    worker *w = arg;
    for (long i = 0; i < w->count; i++)
        w->work(&w->seed);
    return NULL;
}

static void soak(const char *what, void (*each)(uint64_t *seed), long count)
{
    usage warm = { 0 };
    long share = (count + (long)ROUNDS * THREADS - 1) / ROUNDS / THREADS;
    printf("%10s  resident KB  heap KB  mappings  threads  descriptors\n", what);
    for (int round = 1; round <= ROUNDS; round++) {
        worker workers[THREADS];
        shared.may_reset = round < WARMING_ROUNDS || each != use_the_one_sandbox;
        for (int i = 0; i < THREADS; i++) {
            workers[i] = (worker){ each, (uint64_t)(round * THREADS + i) << 40, share };
            CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
        }
        for (int i = 0; i < THREADS; i++)
            pthread_join(workers[i].thread, NULL);
        usage now = measure();
        printf("%10ld %12ld %8ld %9ld %8ld %12ld\n", share * THREADS * round, now.resident_kb, now.heap_kb,
               now.mappings, now.threads, now.descriptors);
        if (round <= WARMING_ROUNDS)
            warm = now;
        else
            check_flat(warm, now);
    }
}

/* A short soak may not have drawn the rare ones. */
static void check_each_script(void)
{
    for (size_t i = 0; i < COUNT(scripts); i++) {
        for (unsigned tries = 0; tries < 100 && !shared.as_shown[i]; tries++)
            run(shared.box, i, tries);
        check_at(shared.as_shown[i] > 0, __FILE__, __LINE__, scripts[i].code);
    }
    printf("%ld runs were interrupted, %ld ran out of time by chance, and %ld went wrong\n", shared.interrupted,
           shared.cut_short, shared.wrong);
    CHECK(shared.wrong == 0);
}

static int32_t count_line(void *lines, const char *line, size_t len)
{
    ++*(long *)lines; /* the stream's own lock must cover this */
    return 0;
}

static void test_soak(const char *host_folder, long runs, long sandboxes)
{
    static const char policy[] = "allow call *\ndeny call echo if v exists and v in [\"no\", 0]\n"
                                 "limit call echo to 1e12 calls\nallow read /host/**";
    static const hutch_tool tools[] = { { sizeof(hutch_tool), .name = "echo" },
                                        { sizeof(hutch_tool), .name = "hang" } };
    const hutch_mount mount = { sizeof mount, HUTCH_MOUNT_READ_ONLY, host_folder, "/host" };
    hutch_error err;
    long lines = 0;
    hutch_options *options = &shared.options;
    *options = (hutch_options){ sizeof *options,   &limits,          tools,           COUNT(tools), policy,
                                sizeof policy - 1, .mounts = &mount, .mount_count = 1 };
    const hutch_audit_options audit = { sizeof audit, .write = count_line, .user = &lines };
    require(hutch_audit_new(&audit, &options->audit, &err), &err);
    shared.box = make(*options);
    soak("runs", use_the_one_sandbox, runs);
    soak("sandboxes", use_a_new_sandbox, sandboxes);
    check_each_script();
    hutch_sandbox_free(shared.box);
    hutch_audit_free(options->audit);
    CHECK(lines >= 2 * (runs + sandboxes));
}

int main(int count, char **words)
{
    if (count != 3) {
        fputs("usage: soak RUNS SANDBOXES\n", stderr);
        return 2;
    }
    setlinebuf(stdout);
    char folder[] = "/tmp/hutch-soak-XXXXXX";
    FILE *file = mkdtemp(folder) && chdir(folder) == 0 ? fopen("hello", "w") : NULL;
    if (CHECK(file) && CHECK(fputs("from the host", file) >= 0 && fclose(file) == 0))
        test_soak(folder, strtol(words[1], NULL, 10), strtol(words[2], NULL, 10));
    CHECK(unlink("hello") == 0 && rmdir(folder) == 0);
    return check_summary();
}
