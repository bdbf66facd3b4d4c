/* The file system against Linux's own, on seeded random operations; and what Linux cannot show: quotas, modes, and
 * failed allocations. */
#include "core/files/files.h"

#include "check.h"
#include "failing_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const open_request create = { true, true, .follow = true, .flags = WASI_OPEN_CREATE };

static files with_quotas(uint64_t most_bytes, uint64_t most_entries)
{
    return (files){ .usage = { .most_bytes = most_bytes, .most_entries = most_entries } };
}

static wasi_error outcome(long result)
{
#define TRANSLATE(name, number, words) \
    if (errno == (name)) \
        return WASI_##name;
    if (result >= 0)
        return WASI_OK;
    WASI_ERRORS(TRANSLATE)
    return WASI_EIO;
}

/* Where a last slash is one of two faults, which is reported depends on the version of Linux. */
static bool agree(wasi_error ours, wasi_error theirs)
{
    return ours == theirs || (ours == WASI_ENOTDIR && theirs == WASI_ENOTEMPTY) ||
           (ours == WASI_ELOOP && theirs == WASI_EISDIR);
}

typedef struct {
    char text[40];
} path;

/* A path climbs at most once and a link's target never, so nothing leaves the folder above the current one. */
static path random_path(uint64_t *seed, bool may_climb)
{
    static const char *const parts[] = { "a", "a", "b", "b", "c", ".", ".." };
    path p = { "" };
    for (uint64_t left = 1 + check_random(seed, 2) + check_random(seed, 4) / 3; left; left--) {
        uint64_t choice = check_random(seed, COUNT(parts) - !may_climb);
        may_climb &= choice != COUNT(parts) - 1;
        size_t len = strlen(p.text);
        snprintf(p.text + len, sizeof p.text - len, "%s%s", parts[choice],
                 left > 1 || !check_random(seed, 8) ? "/" : "");
    }
    return p;
}

static bytes inside(path *into, const path *relative)
{
    snprintf(into->text, sizeof into->text, "/tmp/in/%.20s", relative->text);
    return bytes_of(into->text);
}

static bool same_stat(files *f, bytes ours, const char *theirs, bool follow)
{
    wasi_filestat got = { 0 };
    struct stat want;
    wasi_error error = outcome((follow ? stat : lstat)(theirs, &want));
    if (files_stat(f, ours, follow, &got) != error || error)
        return files_stat(f, ours, follow, &got) == error;
    if (S_ISDIR(want.st_mode))
        return got.type == WASI_TYPE_FOLDER;
    return got.type == (S_ISLNK(want.st_mode) ? WASI_TYPE_SYMLINK : WASI_TYPE_FILE) && got.links == want.st_nlink &&
           got.size == (uint64_t)want.st_size;
}

static bool same_use(files *f, uint64_t *seed, uint32_t ours, int theirs)
{
    static char data[150000], got[sizeof data], want[sizeof data];
    size_t len = check_random(seed, check_random(seed, 4) ? 50 : sizeof data), count = 0;
    uint64_t offset = check_random(seed, check_random(seed, 4) ? 50 : sizeof data);
    memset(data, (int)check_random(seed, 256), len);
    bool same = check_random(seed, 4) ? files_write(f, ours, offset, (bytes){ data, len }, &count) ==
                                            outcome(pwrite(theirs, data, len, (off_t)offset))
                                      : files_resize(f, ours, offset) == outcome(ftruncate(theirs, (off_t)offset));
    offset = check_random(seed, 60);
    ssize_t wanted = pread(theirs, want, sizeof want, (off_t)offset);
    wasi_error error = outcome(wanted);
    return same && files_read(f, ours, offset, got, sizeof got, &count) == error &&
           (error || (count == (size_t)wanted && memcmp(got, want, count) == 0));
}

static bool same_open(files *f, uint64_t *seed, bytes ours, const char *theirs)
{
    static const uint32_t wasi_flags[] = { 0, WASI_OPEN_CREATE, WASI_OPEN_CREATE | WASI_OPEN_EXCLUSIVE,
                                           WASI_OPEN_CREATE | WASI_OPEN_TRUNCATE, WASI_OPEN_FOLDER };
    static const int flags[] = { 0, O_CREAT, O_CREAT | O_EXCL, O_CREAT | O_TRUNC, O_DIRECTORY };
    uint64_t choice = check_random(seed, COUNT(flags));
    open_request request = { true, check_random(seed, 4), !check_random(seed, 4), check_random(seed, 4),
                             wasi_flags[choice] };
    int fd = open(theirs,
                  flags[choice] | (request.write ? O_RDWR : O_RDONLY) | (request.append ? O_APPEND : 0) |
                      (request.follow ? 0 : O_NOFOLLOW),
                  0644);
    wasi_error error = outcome(fd);
    uint32_t handle = 0;
    bool same = agree(files_open(f, ours, request, &handle), error) && (error || same_use(f, seed, handle, fd));
    files_close(f, handle);
    if (fd >= 0)
        close(fd);
    return same;
}

static bool same_operation(files *f, uint64_t *seed)
{
    path first = random_path(seed, true), second = random_path(seed, true), target = random_path(seed, false), x, y;
    bytes a = inside(&x, &first), b = inside(&y, &second);
    uint64_t choice = check_random(seed, 10);
    bool same = choice == 0   ? files_make_folder(f, a) == outcome(mkdir(first.text, 0755))
                : choice == 1 ? files_remove_folder(f, a) == outcome(rmdir(first.text))
                : choice == 2 ? files_unlink(f, a) == outcome(unlink(first.text))
                : choice == 3 ? agree(files_rename(f, a, b), outcome(rename(first.text, second.text)))
                : choice == 4 ? files_link(f, a, false, b) == outcome(link(first.text, second.text))
                : choice == 5
                    ? files_make_symlink(f, bytes_of(target.text), a) == outcome(symlink(target.text, first.text))
                : choice < 8 ? same_stat(f, a, first.text, choice == 6)
                             : same_open(f, seed, a, first.text);
    if (!same)
        fprintf(stderr, "operation %d on %s and %s; Linux's errno is %d\n", (int)choice, first.text, second.text,
                errno);
    return same;
}

static int remove_visited(const char *name, const struct stat *info, int kind, struct FTW *place)
{
    return remove(name);
}

static void test_against_linux(uint64_t seed)
{
    char top[] = "/tmp/hutch-files-XXXXXX";
    files f = with_quotas(1 << 30, 1000);
    if (!CHECK(mkdtemp(top) && chdir(top) == 0 && mkdir("in", 0755) == 0 && chdir("in") == 0))
        return;
    files_make_folder(&f, BYTES("/tmp/in"));
    for (int i = 0; i < 200 && CHECK(same_operation(&f, &seed)); i++) {
    }
    files_free(&f);
    CHECK(f.usage.bytes == 0 && f.usage.entries == 0);
    CHECK(chdir("/") == 0 && nftw(top, remove_visited, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

static void test_quotas(void)
{
    files f = with_quotas(10, 2);
    uint32_t fd = 0;
    size_t count = 0;
    CHECK(files_open(&f, BYTES("/tmp/a"), create, &fd) == WASI_OK);
    CHECK(files_write(&f, fd, 0, BYTES("0123456789abc"), &count) == WASI_OK && count == 10);
    CHECK(files_write(&f, fd, 10, BYTES("a"), &count) == WASI_ENOSPC && f.quotas_hit == QUOTA_BYTES);
    CHECK(files_write(&f, fd, 0, BYTES("over"), &count) == WASI_OK);
    CHECK(files_write(&f, fd, UINT64_MAX, BYTES("a"), &count) == WASI_ENOSPC);
    CHECK(files_resize(&f, fd, 11) == WASI_ENOSPC && files_resize(&f, fd, UINT64_MAX) == WASI_EINVAL);
    CHECK(files_make_symlink(&f, BYTES("a"), BYTES("/tmp/b")) == WASI_ENOSPC);
    CHECK(files_link(&f, BYTES("/tmp/a"), false, BYTES("/tmp/b")) == WASI_OK);
    CHECK(files_make_folder(&f, BYTES("/tmp/c")) == WASI_ENOSPC && (f.quotas_hit & QUOTA_ENTRIES));
    CHECK(files_unlink(&f, BYTES("/tmp/a")) == WASI_OK && files_unlink(&f, BYTES("/tmp/b")) == WASI_OK);
    CHECK(f.usage.bytes == 10); /* the handle keeps it */
    files_close_all(&f);
    CHECK(f.usage.bytes == 0 && files_close(&f, fd) == WASI_EBADF);
    int opened = 0;
    while (files_open(&f, BYTES("/"), (open_request){ .read = true }, &fd) == WASI_OK)
        opened++;
    CHECK(opened == FILES_MOST_HANDLES);
    files_free(&f);
}

static void test_modes_and_fixtures(void)
{
    files f = with_quotas(100, 100);
    uint32_t fd;
    wasi_filestat info;
    CHECK(files_make_folder(&f, BYTES("/d")) == WASI_OK && files_open(&f, BYTES("/d/f"), create, &fd) == WASI_OK);
    CHECK(files_set_mode(&f, BYTES("/d/f"), 0444) == WASI_OK &&
          files_open(&f, BYTES("/d/f"), create, &fd) == WASI_EACCES);
    CHECK(files_set_mode(&f, BYTES("/d"), 0555) == WASI_OK && files_unlink(&f, BYTES("/d/f")) == WASI_EACCES);
    CHECK(files_set_mode(&f, BYTES("/d"), 0644) == WASI_OK &&
          files_stat(&f, BYTES("/d/f"), true, &info) == WASI_EACCES);
    CHECK(files_remove_folder(&f, BYTES("/workspace")) == WASI_EBUSY);
    CHECK(files_rename(&f, BYTES("/tmp"), BYTES("/t")) == WASI_EBUSY);
    CHECK(files_unlink(&f, BYTES("/dev/null")) == WASI_EACCES && files_set_mode(&f, BYTES("/"), 0) == WASI_EPERM);
    CHECK(files_stat(&f, BYTES("/../../tmp"), true, &info) == WASI_OK);
    CHECK(files_stat(&f, BYTES("/tmp\0/x"), true, &info) == WASI_EINVAL);
    CHECK(files_stat(&f, BYTES(""), true, &info) == WASI_ENOENT);
    files_free(&f);
}

/* Renaming nests folders deeper than any path can reach, and freeing them must not recurse. */
static void test_deep_tree(void)
{
    files f = with_quotas(100, 100000);
    bool built = files_make_folder(&f, BYTES("/a")) == WASI_OK;
    for (int i = 0; built && i < 50000; i++)
        built = !files_make_folder(&f, BYTES("/b")) && !files_rename(&f, BYTES("/a"), BYTES("/b/a")) &&
                !files_rename(&f, BYTES("/b"), BYTES("/a"));
    CHECK(built);
    files_free(&f);
    CHECK(f.usage.entries == 0);
}

static void test_failed_allocations(void)
{
    static const char data[200000];
    for (long nth = 0; nth == 0 || allocations >= nth; nth++) {
        files f = with_quotas(1 << 20, 100);
        uint32_t fd = 0;
        size_t count = 0;
        allocations = 0;
        failing = nth;
        wasi_error error = files_make_folder(&f, BYTES("/d"));
        error = error ? error : files_open(&f, BYTES("/d/f"), create, &fd);
        error = error ? error : files_write(&f, fd, 0, (bytes){ data, sizeof data }, &count);
        CHECK(f.usage.bytes == count);
        error = error ? error : files_resize(&f, fd, 70000);
        error = error ? error : files_rename(&f, BYTES("/d/f"), BYTES("/g"));
        error = error ? error : files_make_symlink(&f, BYTES("g"), BYTES("/h"));
        CHECK(error == WASI_OK || error == WASI_ENOMEM);
        files_free(&f);
        CHECK(f.usage.bytes == 0 && f.usage.entries == 0);
    }
    failing = -1;
}

int main(void)
{
    for (uint64_t seed = 0; seed < 150; seed++)
        test_against_linux(seed);
    test_quotas();
    test_modes_and_fixtures();
    test_deep_tree();
    test_failed_allocations();
    return check_summary();
}
