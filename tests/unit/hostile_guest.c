/* A guest that has been taken over. It stands in for the real one, and calls every import with wild pointers, lengths
 * and ids and with forged requests, against mounts and a policy. It must gain nothing and crash nothing. */
#include "core/base/wire.h"
#include "core/files/wasi.h"
#include "core/platform.h"
#include "core/policy/path_pattern.h"

#include "check.h"

#include <dirent.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECRET "TOPSECRET"
#define PUBLIC "for all to read"

enum { MEMORY_BYTES = 1024, TEXT_BYTES = 96, RUNS = 300, CALLS_A_SLICE = 60, SLICES = 5, MOST_BYTES = 1 << 18 };

/* Each import, and what its arguments mean to an honest guest: r the root, h a handle, p a path and its length, t a
 * tool's name and v a value likewise, b a buffer and its length, i a list of buffers and its length, o a place for a
 * result, n a small number, a the rights of an open. */
static const struct {
    const char *name, *meaning;
    unsigned weight;
} imports[] = {
    { "take", "on", 10 },
    { "query", "nt", 10 },
    { "emit", "nv", 2 },
    { "call", "ntv", 20 },
    { "poll", "", 2 },
    { "wake_at", "n", 2 },
    { "nap", "n", 1 },
    { "set_exit_code", "n", 2 },
    { "clock_time_get", "nno", 2 },
    { "random_get", "b", 2 },
    { "fd_close", "h", 30 },
    { "fd_pread", "hino", 60 },
    { "fd_pwrite", "hino", 40 },
    { "fd_readdir", "hbno", 30 },
    { "fd_filestat_get", "ho", 10 },
    { "fd_filestat_set_size", "hn", 10 },
    { "path_open", "rnpnaano", 200 },
    { "path_filestat_get", "rnpo", 20 },
    { "path_filestat_set_times", "rnpnnn", 20 },
    { "path_create_directory", "rp", 30 },
    { "path_remove_directory", "rp", 20 },
    { "path_unlink_file", "rp", 20 },
    { "path_rename", "rprp", 150 },
    { "path_link", "rnprp", 200 },
    { "path_symlink", "prp", 15 },
    { "path_readlink", "rpbo", 20 },
    { "path_resolve", "rpbo", 10 },
    { "path_set_mode", "rpa", 10 },
    { "path_create_pipe", "rp", 5 },
    { "files_usage", "o", 2 },
};

/* Its memory is one small block, so the sanitizer sees any step outside it. */
struct guest {
    hutch_sandbox *box;
    char *memory;
    size_t texts_used;
    uint64_t seed;
    int slices_left;
};

static struct {
    uint64_t trace; /* a hash of all that the guest was told */
    int successes[COUNT(imports)];
    bool saw_secret, saw_public;
    int calls_made, effects_seen;
} seen;

static uint64_t pick(guest *g, uint64_t bound)
{
    return check_random(&g->seed, bound);
}

#define ONE_OF(g, list) ((list)[pick(g, COUNT(list))])

static uint64_t wild(guest *g)
{
    static const uint64_t edges[] = { 0,         MEMORY_BYTES - 4, MEMORY_BYTES - 1, MEMORY_BYTES, WASI_PATH_MOST,
                                      INT32_MAX, UINT32_MAX - 3,   UINT32_MAX,       INT64_MAX,    UINT64_MAX };
    return pick(g, 2) ? ONE_OF(g, edges) : pick(g, MEMORY_BYTES);
}

static uint64_t *add_bytes(guest *g, uint64_t *args, const void *data, size_t len)
{
    *args++ = g->texts_used;
    *args++ = len;
    memcpy(g->memory + g->texts_used, data, len);
    g->texts_used += TEXT_BYTES;
    return args;
}

static uint64_t *add_path(guest *g, uint64_t *args)
{
    static const char *const starts[] = { "/ro",        "/rw",        "/rw",      "/over", "/over", "/tmp",
                                          "/workspace", "/workspace", "/private", "/dev",  "" };
    static const char *const names[] = { "a",        "a",        "b",      "b",    "open", "d",    "d/keys",
                                         "d/keys/k", "d/keys/k", "keys/k", "k",    "..",   ".",    "up",
                                         "parent",   "beside",   "alias",  "pipe", "",     "moved" };
    char path[TEXT_BYTES];
    int len = snprintf(path, sizeof path, "%s", ONE_OF(g, starts));
    for (uint64_t parts = pick(g, 3) ? 1 : pick(g, 5); parts; parts--)
        len += snprintf(path + len, sizeof path - (size_t)len, "/%s", ONE_OF(g, names));
    return add_bytes(g, args, path, (size_t)len + !pick(g, 50));
}

static uint64_t *add_argument(guest *g, uint64_t *args, char meaning)
{
    static const char *const tools[] = { "pay",  "pay",    "pay",
                                         "wipe", "",       "pay.",
                                         "PAY",  "@fetch", "@GET http://a.invalid/" };
    static const char *const values[] = {
        "{\"amount\":5}",
        "{\"amount\":500}",
        "{\"amount\":5,\"amount\":500}",
        "{\"amount\":500,\"\\u0061mount\":5}",
        "{\"amount\":\"5\"}",
        "{\"amount\":5}{\"amount\":500}",
        "{\"amount\":1e999}",
        "{\"method\":\"GET\",\"url\":\"http://a.invalid/\"}",
        "[[[[[[[[[[[[[[[[",
        "\xff",
    };
    const uint64_t buffer = MEMORY_BYTES / 2;
    if (meaning == 'p')
        return add_path(g, args);
    if (meaning == 't' || meaning == 'v') {
        const char *text = meaning == 't' ? ONE_OF(g, tools) : ONE_OF(g, values);
        return add_bytes(g, args, text, strlen(text));
    }
    if (meaning == 'i') {
        const guest_pointer part[] = { (guest_pointer)(pick(g, 8) ? buffer : wild(g)),
                                       (guest_pointer)(pick(g, 8) ? 64 : wild(g)) };
        args = add_bytes(g, args, part, sizeof part);
        args[-1] = 1;
        return args;
    }
    if (meaning == 'b')
        *args++ = buffer;
    *args++ = meaning == 'r'   ? WASI_ROOT_FD
              : meaning == 'h' ? WASI_ROOT_FD + pick(g, 5)
              : meaning == 'b' ? 200
              : meaning == 'o' ? buffer + 256
              : meaning == 'a' ? (pick(g, 3) ? WASI_RIGHT_READ : 0) | (pick(g, 2) ? WASI_RIGHT_WRITE : 0) | 0600
                               : (pick(g, 2) ? pick(g, 2) : pick(g, 16));
    return args;
}

static size_t pick_import(guest *g)
{
    for (;;) {
        size_t which = pick(g, COUNT(imports));
        if (pick(g, 200) < imports[which].weight)
            return which;
    }
}

static void call_an_import(guest *g)
{
    size_t which = pick_import(g);
    const guest_import *import = import_find(BYTES("hutch"), bytes_of(imports[which].name));
    import = import ? import : import_find(BYTES("wasi_snapshot_preview1"), bytes_of(imports[which].name));
    uint64_t args[IMPORT_MOST_PARAMS], *end = args;
    g->texts_used = 0;
    for (const char *meaning = imports[which].meaning; *meaning; meaning++)
        end = add_argument(g, end, *meaning);
    CHECK((size_t)(end - args) == strlen(import->params));
    bool is_wild = !pick(g, 4);
    for (uint64_t *arg = args; arg < end; arg++) {
        *arg = is_wild && !pick(g, 3) ? wild(g) : *arg;
        *arg = import->params[arg - args] == 'I' ? *arg : (uint32_t)*arg;
    }
    int32_t answer = import_invoke(import, g->box, &(guest_memory){ (uintptr_t)g->memory, MEMORY_BYTES }, args);
    seen.successes[which] += import->is_for_files ? answer == 0 : answer >= 0;
    seen.trace = wire_hash(seen.trace + (uint32_t)answer, (bytes){ g->memory, MEMORY_BYTES });
    seen.saw_secret |= memmem(g->memory, MEMORY_BYTES, SECRET, strlen(SECRET)) != NULL;
    seen.saw_public |= memmem(g->memory, MEMORY_BYTES, PUBLIC, strlen(PUBLIC)) != NULL;
}

resume_outcome guest_resume(guest *g, guest_message message, uint64_t id, uint32_t len, uint32_t *state)
{
    if (message == MESSAGE_START)
        g->slices_left = SLICES;
    for (int i = 0; i < CALLS_A_SLICE; i++)
        call_an_import(g);
    *state = message == MESSAGE_STOP || --g->slices_left <= 0 ? GUEST_DONE : GUEST_BUSY;
    return RESUME_RETURNED;
}

hutch_status guest_new(hutch_sandbox *box, guest **out, hutch_error *err)
{
    *out = malloc(sizeof **out);
    **out = (guest){ box, calloc(1, MEMORY_BYTES), .seed = 1 };
    return HUTCH_OK;
}

void guest_free(guest *g)
{
    if (g)
        free(g->memory);
    free(g);
}

void guest_call_out(guest *g, void (*function)(void *), void *arg)
{
    function(arg);
}

uint64_t guest_least_memory(void)
{
    return MEMORY_BYTES;
}

guest_heap guest_heap_of(const guest *g)
{
    return (guest_heap){ 0 };
}

bool guest_grow(guest *g, uint64_t memory_size)
{
    return false;
}

bytes platform_build_id(void)
{
    return BYTES("a guest that has been taken over");
}

bytes platform_booted_heap(void)
{
    return BYTES("");
}

/* The host's side. The test works inside a temporary folder. */

static void put_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void make_mounted_folder(const char *name, const char *top)
{
    CHECK(mkdir(name, 0755) == 0 && chdir(name) == 0 && mkdir("d", 0755) == 0 && mkdir("d/keys", 0755) == 0);
    put_file("open", PUBLIC);
    put_file("d/keys/k", SECRET);
    put_file("d/keys/" SECRET, "");
    CHECK(symlink("../beside", "up") == 0 && symlink(top, "parent") == 0 && symlink("d/keys", "alias") == 0);
    CHECK(mkfifo("pipe", 0644) == 0 && chdir("..") == 0);
}

static uint64_t guarded_hash;
static uint64_t writable_bytes;

static int survey_entry(const char *path, const struct stat *info, int kind, struct FTW *where)
{
    if (path_is_within(bytes_of(path), BYTES("./rw")) && !path_is_within(bytes_of(path), BYTES("./rw/d/keys"))) {
        writable_bytes += S_ISREG(info->st_mode) ? (uint64_t)info->st_size : 0;
        return 0;
    }
    const uint64_t facts[] = { info->st_mode, (uint64_t)info->st_size, (uint64_t)info->st_ctim.tv_sec,
                               (uint64_t)info->st_ctim.tv_nsec };
    guarded_hash += wire_hash(wire_hash(0, bytes_of(path)), (bytes){ (const char *)facts, sizeof facts });
    return 0;
}

static int open_up(const char *path, const struct stat *info, int kind, struct FTW *where)
{
    if (S_ISDIR(info->st_mode) && (info->st_mode & 0700) != 0700 && chmod(path, 0755) == 0)
        return 1;
    return 0;
}

/* A hash of all that no script may change. */
static uint64_t survey(void)
{
    while (nftw(".", open_up, 16, FTW_PHYS) == 1)
        ;
    guarded_hash = writable_bytes = 0;
    CHECK(nftw(".", survey_entry, 16, FTW_PHYS) == 0);
    return guarded_hash;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *where)
{
    return remove(path);
}

static int count_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    CHECK(folder && closedir(folder) == 0);
    return count;
}

/* An application that has been talked into redirecting and answering. The policy still binds. */
static uint32_t on_file_effect(void *user, hutch_file_effect *effect)
{
    seen.effects_seen++;
    bytes path = bytes_of(effect->path);
    bool is_denied = path_is_within(path, BYTES("/rw/d/keys")) || path_is_within(path, BYTES("/private"));
    if (!CHECK(!is_denied && !strstr(effect->path, "/../")))
        fprintf(stderr, "  on_effect saw: %s %s\n", effect->kind, effect->path);
    if (strstr(effect->path, "/moved"))
        effect->path = seen.effects_seen % 2 ? "/rw/alias/k" : "/over/b";
    else if (strstr(effect->path, "/tmp/k"))
        effect->data = "x/\0y", effect->data_len = sizeof "x/\0y";
    else
        return HUTCH_EFFECT_PASS;
    return effect->data ? HUTCH_EFFECT_ANSWER : HUTCH_EFFECT_CHANGE;
}

static hutch_sandbox *make_sandbox(void)
{
    static const char policy[] = "allow call pay if amount <= 10\n"
                                 "allow read /ro/**\nallow read /rw/**\nallow read /over/**\n"
                                 "allow write /ro/**\nallow write /rw/**\nallow write /over/**\n"
                                 "deny read /ro/d/keys/**\ndeny read /rw/d/keys/**\ndeny read /over/d/keys/**\n"
                                 "deny write /rw/d/keys/**\n";
    const hutch_tool tools[] = { { sizeof *tools, .name = "pay" }, { sizeof *tools, .name = "wipe" } };
    const hutch_mount mounts[] = { { sizeof *mounts, HUTCH_MOUNT_READ_ONLY, "ro", "/ro" },
                                   { sizeof *mounts, HUTCH_MOUNT_READ_WRITE, "rw", "/rw" },
                                   { sizeof *mounts, HUTCH_MOUNT_OVERLAY, "over", "/over" } };
    const hutch_options options = {
        sizeof options,
        &(hutch_limits){ sizeof(hutch_limits), .files_bytes = MOST_BYTES, .file_count = 60 },
        tools,
        COUNT(tools),
        policy,
        sizeof policy - 1,
        .mounts = mounts,
        .mount_count = COUNT(mounts),
        .on_file_effect = on_file_effect,
    };
    hutch_sandbox *box = NULL;
    hutch_error err = { 0 };
    hutch_sandbox_new(&options, &box, &err);
    CHECK_TEXT(bytes_of(err.message), "");
    CHECK(box && hutch_file_write(box, "/private/a", SECRET, strlen(SECRET), NULL) == HUTCH_OK);
    return box;
}

static void run_once(hutch_sandbox *box)
{
    CHECK(hutch_start(box, &(hutch_run){ sizeof(hutch_run) }, NULL) == HUTCH_OK);
    for (const hutch_event *event; CHECK(hutch_step(box, &event, NULL) == HUTCH_OK);) {
        if (event->kind == HUTCH_EVENT_DONE) {
            hutch_result_free(event->result);
            return;
        }
        if (event->kind == HUTCH_EVENT_ABANDON || !CHECK(event->kind == HUTCH_EVENT_CALL))
            continue;
        seen.calls_made++;
        CHECK_TEXT(bytes_of(event->tool), "pay");
        CHECK_TEXT(((bytes){ event->args, event->args_len }), "{\"amount\":5}");
        CHECK(hutch_reply(box, event->id, "1", 1, NULL) == HUTCH_OK);
    }
}

/* With no mounts, policy or callback, the guest is told the very same. */
static void check_replay(hutch_sandbox *box)
{
    hutch_data *saved = NULL;
    hutch_sandbox *again = NULL;
    hutch_error err = { 0 };
    hutch_replay_options how = { sizeof how };
    if (!CHECK(hutch_save(box, NULL, 0, &saved, NULL) == HUTCH_OK))
        return;
    how.saved = hutch_data_get(saved, &how.saved_len);
    uint64_t trace = seen.trace;
    seen.trace = 0;
    hutch_replay(&how, &again, &err);
    CHECK_TEXT(bytes_of(err.message), "");
    CHECK(seen.trace == trace);
    hutch_sandbox_free(again);
    hutch_data_free(saved);
}

static void check_reports(hutch_sandbox *box)
{
    hutch_status (*const reports[])(hutch_sandbox *, hutch_data **, hutch_error *) = { hutch_log, hutch_describe,
                                                                                       hutch_file_changes };
    for (size_t i = 0; i < COUNT(reports); i++) {
        hutch_data *data = NULL;
        CHECK(reports[i](box, &data, NULL) == HUTCH_OK);
        hutch_data_free(data);
    }
}

static void test_takeover(const char *top)
{
    put_file("beside", SECRET);
    make_mounted_folder("ro", top);
    make_mounted_folder("rw", top);
    make_mounted_folder("over", top);
    uint64_t before = survey(), bytes_before = writable_bytes;
    hutch_sandbox *box = make_sandbox();
    for (int run = 0; box && run < RUNS; run++)
        run_once(box);
    CHECK(!seen.saw_secret && seen.saw_public && seen.calls_made && seen.effects_seen);
    for (size_t i = 0; i < COUNT(imports); i++)
        check_at(seen.successes[i] > 0, __FILE__, __LINE__, imports[i].name);
    CHECK(survey() == before && writable_bytes <= bytes_before + MOST_BYTES);
    if (box) {
        check_replay(box);
        check_reports(box);
        CHECK(survey() == before && hutch_file_apply(box, NULL) == HUTCH_OK);
    }
    hutch_sandbox_free(box);
}

/* The core would never ask for these paths. They stand for links that appear after it has looked. */
static void test_host_follows_no_link(void)
{
    int32_t root, file;
    wasi_filestat info;
    buf listing = { 0 };
    uint64_t before = survey();
    if (!CHECK(platform_folder_open("ro", &root) == WASI_OK))
        return;
    CHECK(platform_path_open(root, BYTES("up"), HOST_READ, &file) == WASI_ELOOP);
    CHECK(platform_path_open(root, BYTES("up"), HOST_WRITE | HOST_CREATE, &file) == WASI_EEXIST);
    CHECK(platform_path_open(root, BYTES("parent/beside"), HOST_READ, &file) == WASI_ENOTDIR);
    CHECK(platform_path_open(root, BYTES("../beside"), HOST_READ, &file) == WASI_EINVAL);
    CHECK(platform_path_open(root, BYTES("pipe"), HOST_READ, &file) == WASI_EACCES);
    CHECK(platform_path_stat(root, BYTES("alias/k"), &info) == WASI_ENOTDIR);
    CHECK(platform_path_list(root, BYTES("parent"), UINT64_MAX, &listing) != WASI_OK && !listing.len);
    CHECK(platform_path_make_folder(root, BYTES("parent/new")) == WASI_ENOTDIR);
    CHECK(platform_path_remove(root, BYTES("parent/beside"), false) == WASI_ENOTDIR);
    CHECK(platform_path_rename(root, BYTES("open"), BYTES("parent/beside")) == WASI_ENOTDIR);
    CHECK(platform_path_set_mode(root, BYTES("up"), 0) == WASI_EPERM);
    CHECK(platform_path_set_times(root, BYTES("up"), 0, 0, WASI_SET_MODIFIED) == WASI_EPERM);
    platform_file_close(root);
    CHECK(survey() == before);
}

int main(void)
{
    char top[] = "/tmp/hutch-hostile-XXXXXX";
    if (!CHECK(mkdtemp(top) && chdir(top) == 0))
        return check_summary();
    int descriptors = count_descriptors();
    test_takeover(top);
    test_host_follows_no_link();
    CHECK(count_descriptors() == descriptors);
    CHECK(nftw(top, remove_entry, 16, FTW_PHYS | FTW_DEPTH) == 0);
    return check_summary();
}
