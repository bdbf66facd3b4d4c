/* The application's file functions, and the guest's file imports called with arguments that no sound guest gives. */
#include "core/run/stop.h"

#include "drive.h"

#include <stdlib.h>

enum { MEMORY_BYTES = 256, MOST_BYTES = 1 << 20, MOST_ENTRIES = 20 };

static void check_found(hutch_status (*look)(hutch_sandbox *, const char *, hutch_data **, hutch_error *),
                        hutch_sandbox *box, const char *path, bytes want)
{
    hutch_data *data = NULL;
    bytes got = { 0 };
    if (CHECK(look(box, path, &data, NULL) == HUTCH_OK))
        got.ptr = hutch_data_get(data, &got.len);
    CHECK(bytes_equal(got, want));
    hutch_data_free(data);
}

static void test_application(hutch_sandbox *box)
{
    hutch_error err;
    check_found(hutch_file_list, box, "/", BYTES("dev\0tmp\0workspace\0"));
    CHECK(!box->files.root); /* looking leaves no trace */
    size_t at = journal_end(&box->journal);
    CHECK(hutch_file_write(box, "a/b", "x\0y", 3, NULL) == HUTCH_OK);
    check_found(hutch_file_read, box, "/workspace/a/b", BYTES("x\0y"));
    CHECK(hutch_file_remove(box, "a", NULL) == HUTCH_OK);
    journal_entry entry;
    CHECK(journal_read(&box->journal, &at, &entry) && entry.kind == ENTRY_FILE_WRITE &&
          bytes_is(entry.name, "/workspace/a/b") && bytes_equal(entry.data, BYTES("x\0y")));
    CHECK(journal_read(&box->journal, &at, &entry) && entry.kind == ENTRY_FILE_REMOVE);
    CHECK(hutch_file_remove(box, "a", &err) == HUTCH_FILE && err.code == WASI_ENOENT);
    CHECK(hutch_file_write(box, NULL, "", 0, NULL) == HUTCH_INVALID);
    CHECK(hutch_file_write(box, "a", NULL, 1, NULL) == HUTCH_INVALID);
}

static uint64_t random_argument(uint64_t *seed, char kind)
{
    static const uint64_t edges[] = { MEMORY_BYTES - 4, MEMORY_BYTES - 1, MEMORY_BYTES, INT32_MAX,
                                      UINT32_MAX - 3,   UINT32_MAX,       INT64_MAX,    UINT64_MAX };
    uint64_t choice = check_random(seed, 10);
    uint64_t value = choice < 3   ? WASI_ROOT_FD
                     : choice < 7 ? check_random(seed, 6)
                     : choice < 9 ? check_random(seed, MEMORY_BYTES)
                                  : edges[check_random(seed, COUNT(edges))];
    return kind == 'I' ? value : (uint32_t)value;
}

static void scramble(char *memory, uint64_t *seed)
{
    for (size_t at = 0; at < 16; at++)
        memory[at] = "aab/."[check_random(seed, 5)];
    for (size_t at = 16; at < MEMORY_BYTES; at += sizeof(uint32_t))
        memcpy(memory + at, &(uint32_t){ (uint32_t)random_argument(seed, 'i') }, sizeof(uint32_t));
}

static const guest_import *find(const char *name)
{
    const guest_import *import = import_find(BYTES("wasi_snapshot_preview1"), bytes_of(name));
    return import ? import : import_find(BYTES("hutch"), bytes_of(name));
}

/* The memory is one small block, so the sanitizer sees any step outside it. */
static void test_wild_arguments(hutch_sandbox *box)
{
    static const char *const names[] = {
        "fd_close",
        "fd_pread",
        "fd_pwrite",
        "fd_readdir",
        "fd_filestat_get",
        "fd_filestat_set_size",
        "path_open",
        "path_filestat_get",
        "path_filestat_set_times",
        "path_create_directory",
        "path_remove_directory",
        "path_unlink_file",
        "path_rename",
        "path_link",
        "path_symlink",
        "path_readlink",
        "path_resolve",
        "path_set_mode",
        "path_create_pipe",
        "files_usage",
    };
    char *memory = malloc(MEMORY_BYTES);
    const guest_memory window = { (uintptr_t)memory, MEMORY_BYTES };
    int successes[COUNT(names)] = { 0 };
    uint64_t seed = 1, args[IMPORT_MOST_PARAMS];
    start(box, "1");
    for (int round = 0; round < 400000; round++) {
        size_t which = check_random(&seed, COUNT(names));
        const guest_import *import = find(names[which]);
        if (round % 16 == 0)
            scramble(memory, &seed);
        for (size_t i = 0; import->params[i]; i++)
            args[i] = random_argument(&seed, import->params[i]);
        successes[which] += import_invoke(import, box, &window, args) == WASI_OK;
        if (round % 4000 == 0)
            files_free(&box->files);
    }
    for (size_t i = 0; i < COUNT(names); i++)
        check_at(successes[i] > 0, __FILE__, __LINE__, names[i]);
    CHECK(box->files.usage.bytes <= MOST_BYTES && box->files.usage.entries <= MOST_ENTRIES);

    memcpy(memory, "/late", sizeof "/late");
    stop_run(box, STOP_INTERRUPT);
    CHECK(import_invoke(find("path_create_directory"), box, &window, (uint64_t[]){ WASI_ROOT_FD, 0, 5 }) ==
          WASI_ECANCELED);
    expect_end(box, HUTCH_RESULT_ERROR, "interrupted");
    CHECK(hutch_file_remove(box, "/late", NULL) == HUTCH_FILE && box->files.handle_slots == 0);
    free(memory);
}

int main(void)
{
    hutch_limits limits = { sizeof limits, .files_bytes = MOST_BYTES, .file_count = MOST_ENTRIES };
    hutch_sandbox *box = NULL;
    if (CHECK(hutch_sandbox_new(&(hutch_options){ sizeof(hutch_options), &limits }, &box, NULL) == HUTCH_OK)) {
        test_application(box);
        test_wild_arguments(box);
    }
    hutch_sandbox_free(box);
    return check_summary();
}
