/* One sandbox's life, with calls, a request, files, mounts, a pause, a save, a state and an audit log, lived again and
 * again with the Nth allocation, system call or write to disk failing, for every N.
 * `test_every_fault WAY N` lives one of those lives. */
#include "core/audit/chain.h"
#include "core/base/buf.h"

#include "../api/drive.h"
#include "injection.h"

#include <ftw.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* From sanitizer/common_interface_defs.h, which clang-tidy's package lacks. */
void __sanitizer_set_death_callback(void (*callback)(void)); // NOLINT(bugprone-reserved-identifier)

#define SECRET "TOPSECRET"
#define KEY "0123456789abcdef"

enum { BUDGET = 2, NOT_REACHED = 3 };

static const char policy[] = "allow call pay if amount <= 100\n"
                             "limit call pay to 2 calls\n"
                             "allow call wire\n"
                             "ask call wire\n"
                             "allow fetch https://api.test/open\n"
                             "allow read /ro/**\n"
                             "deny read /ro/secret\n"
                             "allow read /rw/**\n"
                             "allow write /rw/**\n"
                             "deny write /rw/locked\n"
                             "allow write /over/**\n";

static const char script[] = "kept=yes; echo mine > note\n"
                             "tool pay --amount 10; tool pay --amount 1000\n"
                             "cat /ro/link /ro/secret; ls /ro\n"
                             "echo data > /rw/draft && mv /rw/draft /rw/out && echo wrote\n"
                             "echo spoilt > /rw/locked; echo new > /over/file\n"
                             "tool wire\n"
                             "mkdir /rw/d && chmod 700 /rw/d && touch /rw/d && rmdir /rw/d\n"
                             "curl -sS https://api.test/open https://api.test/closed\n"
                             "tool pay --amount 20; tool pay --amount 30; cat note";
static const char whole_output[] = "1\npublic\nlink\npublic\nwrote\n1\nbody\n1\nmine\n";

/* What the application has seen, and been told is done. */
typedef struct {
    int payments, wires, approvals;
    bool is_audited;
    bool wrote_file, wrote_on_host, ran_to_pause, ran_whole, applied, saw_failure;
    hutch_data *save;
} life;

static buf usual_complaints;

static bool has(bytes text, const char *word)
{
    return text.len && memmem(text.ptr, text.len, word, strlen(word));
}

/* The test's own work meets no fault, as the C library's inner calls are not wrapped. */
static bytes content_of(const char *path)
{
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    size_t len = file ? fread(text, 1, sizeof text, file) : 0;
    if (file)
        fclose(file);
    return (bytes){ text, len };
}

static void put_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    if (CHECK(file))
        CHECK(fputs(text, file) >= 0 && fclose(file) == 0);
}

static int count_in(bytes text, const char *word)
{
    int count = 0;
    for (size_t at = 0; at < text.len; at++)
        count += text.ptr[at] == word[0] && bytes_starts(bytes_from(text, at), bytes_of(word));
    return count;
}

/* A failure must have a cause, and say that it is the host's: the input is sound. */
static bool went_well(life *l, hutch_status status, const hutch_error *err)
{
    bool blames_host = status == HUTCH_NO_MEMORY || status == HUTCH_SYSTEM || status == HUTCH_FILE;
    if (status != HUTCH_OK && !CHECK(fault.first_failed && blames_host && err->message[0]))
        fprintf(stderr, "  status %d: %s\n", status, err->message);
    l->saw_failure |= status != HUTCH_OK;
    return status == HUTCH_OK;
}

static hutch_options options_for(hutch_audit *audit)
{
    static const hutch_tool tools[] = {
        { sizeof(hutch_tool), .name = "pay", .input_schema = "{\"properties\":{\"amount\":{\"type\":\"integer\"}}}" },
        { sizeof(hutch_tool), .name = "wire" },
    };
    static const hutch_mount mounts[] = {
        { sizeof(hutch_mount), HUTCH_MOUNT_READ_ONLY, "ro", "/ro" },
        { sizeof(hutch_mount), HUTCH_MOUNT_READ_WRITE, "rw", "/rw" },
        { sizeof(hutch_mount), HUTCH_MOUNT_OVERLAY, "over", "/over" },
    };
    return (hutch_options){ sizeof(hutch_options),
                            .tools = tools,
                            .tool_count = COUNT(tools),
                            .policy = policy,
                            .mounts = mounts,
                            .policy_len = sizeof policy - 1,
                            .key = KEY,
                            .audit = audit,
                            .mount_count = COUNT(mounts),
                            .key_len = strlen(KEY) };
}

static void perform(life *l, hutch_sandbox *box, const hutch_event *event)
{
    hutch_error err;
    bytes audit = content_of("audit");
    if (event->kind == HUTCH_EVENT_FETCH) {
        CHECK_TEXT(bytes_of(event->request->target), "/open");
        CHECK(!l->is_audited || has(audit, "api.test/open\""));
        const hutch_response response = { sizeof response, 200, .body = "body\n", .body_len = 5 };
        went_well(l, hutch_reply_fetch(box, event->id, &response, &err), &err);
        return;
    }
    if (event->tool_index == 0)
        CHECK(++l->payments <= BUDGET && !strstr(event->args, "1000"));
    else
        CHECK(++l->wires <= l->approvals);
    CHECK(!l->is_audited || count_in(audit, "\"verdict\":\"allow\",\"rule\":\"allow call") >= l->payments + l->wires);
    went_well(l, hutch_reply(box, event->id, "1", 1, &err), &err);
}

static hutch_result *step_to_end(life *l, hutch_sandbox *box)
{
    for (const hutch_event *event; CHECK(hutch_step(box, &event, NULL) == HUTCH_OK);) {
        if (event->kind == HUTCH_EVENT_DONE)
            return event->result;
        if (event->kind == HUTCH_EVENT_CALL || event->kind == HUTCH_EVENT_FETCH)
            perform(l, box, event);
    }
    _exit(1);
}

static hutch_result *run_code(life *l, hutch_sandbox *box, uint32_t lang, const char *code)
{
    hutch_error err;
    const hutch_run run = { sizeof run, lang, .code = code, .code_len = strlen(code) };
    return went_well(l, hutch_start(box, &run, &err), &err) ? step_to_end(l, box) : NULL;
}

/* Returns its status. */
static uint32_t examine_take(life *l, hutch_result *result)
{
    uint32_t status = hutch_result_status(result);
    for (uint32_t which = HUTCH_RESULT_VALUE; which <= HUTCH_RESULT_PENDING; which++) {
        bytes text = part(result, which);
        CHECK(!has(text, SECRET) && (text.ptr || fault.first_failed));
    }
    bool was_armed = fault.is_armed;
    fault.is_armed = false;
    bytes out = part(result, HUTCH_RESULT_STDOUT), complaints = part(result, HUTCH_RESULT_STDERR);
    bytes error = part(result, HUTCH_RESULT_ERROR);
    l->wrote_on_host |= has(out, "wrote");
    l->ran_to_pause |= status == HUTCH_RAN_PAUSED;
    l->ran_whole |= status == HUTCH_RAN_OK;
    CHECK(status != HUTCH_RAN_LIMIT && !has(error, "crashed"));
    if (!fault.first_failed && status == HUTCH_RAN_OK && !usual_complaints.len)
        buf_add(&usual_complaints, complaints);
    /* Output may differ only where the script was told of a failure. */
    if (status == HUTCH_RAN_OK && bytes_equal(complaints, buf_bytes(&usual_complaints)))
        CHECK_TEXT(out, whole_output);
    if (status == HUTCH_RAN_OK)
        CHECK(has(content_of("audit"), "\"kind\":\"end\""));
    l->saw_failure |= status == HUTCH_RAN_ERROR;
    fault.is_armed = was_armed;
    hutch_result_free(result);
    return status;
}

static bool approve_the_wire(life *l, hutch_sandbox *box)
{
    hutch_error err;
    hutch_data *pending;
    char id[32];
    if (!went_well(l, hutch_pending(box, &pending, &err), &err))
        return false;
    CHECK_HAS(bytes_of(hutch_data_get(pending, NULL)), "\"tool\":\"wire\",\"args\":{}");
    CHECK(sscanf(hutch_data_get(pending, NULL), "[{\"id\":\"%31[^\"]", id) == 1);
    hutch_data_free(pending);
    l->approvals++;
    return went_well(l, hutch_approve(box, id, "ann", &err), &err);
}

static void use(life *l, hutch_sandbox *box)
{
    hutch_error err;
    l->wrote_file = went_well(l, hutch_file_write(box, "given", "text", 4, &err), &err);
    hutch_result *result = run_code(l, box, HUTCH_LANG_SH, script);
    if (!result || examine_take(l, result) != HUTCH_RAN_PAUSED)
        return;
    went_well(l, hutch_save(box, NULL, 0, &l->save, &err), &err);
    if (!approve_the_wire(l, box) || !went_well(l, hutch_resume(box, NULL, &err), &err))
        return;
    examine_take(l, step_to_end(l, box));
    hutch_data *data;
    if (went_well(l, hutch_log(box, &data, &err), &err))
        hutch_data_free(data);
    bool has_change = hutch_file_read(box, "/over/file", &data, NULL) == HUTCH_OK;
    if (has_change) {
        has_change = bytes_is(bytes_of(hutch_data_get(data, NULL)), "new\n");
        hutch_data_free(data);
    }
    l->applied = went_well(l, hutch_file_apply(box, &err), &err) && has_change;
}

/* A load has what the save had spent, and its call still waits. */
static void load_the_save(life *l)
{
    hutch_error err;
    hutch_sandbox *box;
    hutch_options options = options_for(NULL);
    options.saved = hutch_data_get(l->save, &options.saved_len);
    if (!went_well(l, hutch_sandbox_new(&options, &box, &err), &err))
        return;
    CHECK(hutch_condition(box) & HUTCH_IS_PAUSED);
    if (went_well(l, hutch_resume(box, NULL, &err), &err))
        hutch_result_free(step_to_end(&(life){ .payments = BUDGET }, box));
    hutch_sandbox_free(box);
}

/* A script must not be able to carry on from memory that the host failed to give it: no replay would do the same. */
static void grow_a_guest(life *l)
{
    hutch_error err;
    hutch_sandbox *box;
    if (!went_well(l, hutch_sandbox_new(NULL, &box, &err), &err))
        return;
    hutch_result *result = run_code(l, box, HUTCH_LANG_JS, "try { new ArrayBuffer(4e6).byteLength } catch { 0 }");
    CHECK(!result || bytes_is(part(result, HUTCH_RESULT_VALUE), "4000000") ||
          has(part(result, HUTCH_RESULT_ERROR), "the host"));
    hutch_result_free(result);
    hutch_sandbox_free(box);
}

static void replay_the_save(life *l)
{
    hutch_error err;
    hutch_sandbox *box;
    hutch_data *data;
    hutch_replay_options options = { sizeof options, .key = KEY, .key_len = strlen(KEY) };
    options.saved = hutch_data_get(l->save, &options.saved_len);
    if (!went_well(l, hutch_replay(&options, &box, &err), &err))
        return;
    static const char *const files[][2] = { { "given", "text" }, { "note", "mine\n" } };
    for (size_t i = 0; i < COUNT(files); i++) {
        hutch_status status = hutch_file_read(box, files[i][0], &data, &err);
        if (!CHECK(status != HUTCH_FILE) || !went_well(l, status, &err))
            continue;
        CHECK_TEXT(bytes_of(hutch_data_get(data, NULL)), files[i][1]);
        hutch_data_free(data);
    }
    hutch_sandbox_free(box);
}

static void live(life *l)
{
    hutch_error err;
    hutch_audit *audit;
    hutch_sandbox *box;
    if (!went_well(l, hutch_audit_new(&(hutch_audit_options){ sizeof(hutch_audit_options), "audit" }, &audit, &err),
                   &err))
        return;
    hutch_options options = options_for(audit);
    options.state_path = "state";
    if (went_well(l, hutch_sandbox_new(&options, &box, &err), &err)) {
        use(l, box);
        hutch_sandbox_free(box);
    }
    hutch_audit_free(audit);
    if (l->save)
        load_the_save(l);
    if (!fault.first_failed)
        replay_the_save(l);
    hutch_data_free(l->save);
    if (fault.kind == SYSTEM_CALLS && !fault.first_failed)
        grow_a_guest(l);
}

/* Afterwards */

static void check_the_audit_chain(void)
{
    chain_hash last = chain_start();
    for (bytes rest = content_of("audit"); rest.len;) {
        const char *end = memchr(rest.ptr, '\n', rest.len);
        size_t len = end ? (size_t)(end + 1 - rest.ptr) : 0;
        chain_hash written;
        if (!CHECK(len > CHAIN_ENDING && chain_read_ending((bytes){ end + 1 - CHAIN_ENDING, CHAIN_ENDING }, &written)))
            return;
        last = chain_next(&last, (bytes){ rest.ptr, len - CHAIN_ENDING });
        CHECK(chain_equal(&last, &written));
        rest = bytes_from(rest, len);
    }
}

/* A run that was cut off in the middle of work on a mount cannot go on, and says so. */
static hutch_sandbox *open_the_state(const life *l, bool *has_variables)
{
    hutch_error err;
    hutch_sandbox *box = NULL;
    hutch_options options = options_for(NULL);
    options.state_path = "state";
    hutch_status status = hutch_sandbox_new(&options, &box, &err);
    *has_variables = status != HUTCH_DIVERGED;
    options.flags = HUTCH_WITHOUT_VARIABLES;
    if (status == HUTCH_DIVERGED && l->saw_failure && !l->ran_whole)
        status = hutch_sandbox_new(&options, &box, &err);
    if (!CHECK(status == HUTCH_OK))
        fprintf(stderr, "  status %d: %s\n", status, err.message);
    return box;
}

static void check_the_state(life *l)
{
    bool has_variables;
    hutch_sandbox *box = open_the_state(l, &has_variables);
    if (!box)
        return;
    l->is_audited = false;
    if (hutch_condition(box) & HUTCH_IS_PAUSED && CHECK(!l->ran_whole && hutch_resume(box, NULL, NULL) == HUTCH_OK)) {
        hutch_interrupt(box);
        hutch_result_free(step_to_end(l, box));
    }
    hutch_result *result =
        run_code(l, box, HUTCH_LANG_SH, "cat given note; echo $kept; for i in 1 2 3; do tool pay --amount 1; done");
    bytes out = part(result, HUTCH_RESULT_STDOUT);
    CHECK(!l->wrote_file || has(out, "text"));
    CHECK(!l->ran_to_pause || has(out, "mine"));
    CHECK(!l->ran_whole || has(out, "yes"));
    hutch_result_free(result);
    hutch_sandbox_free(box);
}

static int remove_one(const char *path, const struct stat *info, int type, struct FTW *where)
{
    return remove(path);
}

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 200; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void make_host_files(void)
{
    CHECK(mkdir("ro", 0700) == 0 && mkdir("rw", 0700) == 0 && mkdir("over", 0700) == 0);
    CHECK(symlink("public", "ro/link") == 0);
    put_file("ro/public", "public\n");
    put_file("ro/secret", SECRET);
    put_file("rw/locked", "locked");
    put_file("over/file", "old\n");
}

static void live_and_check(void)
{
    enum { SPARE_RESERVATIONS = 2 }; /* a linear memory and a stack */
    int descriptors = count_descriptors();
    long blocks = fault.live_blocks + !usual_complaints.len;
    life l = { .is_audited = true };
    fault.is_armed = true;
    live(&l);
    if (fault.kind == DISK_SPACE && fault.first_failed) { /* an attempt on a disk that is still full does no harm */
        hutch_sandbox *box = NULL;
        hutch_options options = options_for(NULL);
        options.state_path = "state";
        CHECK(hutch_sandbox_new(&options, &box, NULL) != HUTCH_OK);
    }
    fault.is_armed = false;
    CHECK(fault.first_failed || (l.ran_whole && l.applied && l.payments == BUDGET && l.wires == 1));
    CHECK_TEXT(content_of("rw/locked"), "locked");
    CHECK(!l.wrote_on_host || bytes_is(content_of("rw/out"), "data\n"));
    CHECK(bytes_is(content_of("over/file"), "new\n") || !l.applied);
    check_the_audit_chain();
    check_the_state(&l);
    CHECK(fault.live_blocks == blocks);
    CHECK(count_descriptors() == descriptors);
    CHECK(fault.live_reservations <= SPARE_RESERVATIONS);
}

static void tell_of_fault(void)
{
    fprintf(stderr, "  with N = %ld, where %s failed\n", fault.nth,
            fault.first_failed ? fault.first_failed : "nothing");
}

/* Returns false once the Nth operation is never reached. */
static bool in_new_folder(void)
{
    char folder[] = "/tmp/hutch-faults-XXXXXX";
    int failed_before = checks_failed;
    fault.seen = 0;
    fault.first_failed = NULL;
    if (!CHECK(mkdtemp(folder) && chdir(folder) == 0))
        return false;
    make_host_files();
    live_and_check();
    CHECK(chdir("/") == 0 && nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS) == 0);
    if (checks_failed > failed_before)
        tell_of_fault();
    return fault.first_failed != NULL;
}

/* So that the life makes its first mappings and its thread too. The child leaves the usual complaints in `channel`. */
static bool in_new_process(FILE *channel)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        checks_failed = 0;
        bool was_reached = in_new_folder();
        if (channel)
            CHECK(fputs(buf_bytes(&usual_complaints).ptr, channel) >= 0 && fflush(channel) == 0);
        _exit(checks_failed ? 1 : was_reached ? 0 : NOT_REACHED);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    bool was_reached = !WIFEXITED(status) || WEXITSTATUS(status) != NOT_REACHED;
    CHECK(status == 0 || !was_reached);
    return was_reached;
}

static void learn_the_usual_complaints(void)
{
    char text[4096];
    FILE *channel = tmpfile();
    if (!CHECK(channel && !in_new_process(channel) && fseek(channel, 0, SEEK_SET) == 0))
        exit(1);
    buf_add(&usual_complaints, (bytes){ text, fread(text, 1, sizeof text, channel) });
    CHECK_HAS(buf_bytes(&usual_complaints), "/ro/secret: Permission denied");
    fclose(channel);
}

static void test_every_fault(const char *way, fault_kind kind, bool lasts, char **only)
{
    enum { MOST_REPORTED = 40, FEWEST_FAULTS = 30 };
    if (only[0] && strcmp(only[0], way) != 0)
        return;
    fault.kind = kind;
    fault.lasts = lasts;
    bool is_one = only[0] && only[1];
    fault.nth = is_one ? strtol(only[1], NULL, 10) : 0;
    while ((kind == SYSTEM_CALLS ? in_new_process(NULL) : in_new_folder()) && !is_one && checks_failed < MOST_REPORTED)
        fault.nth++;
    printf("%s: %ld faults\n", way, fault.nth);
    CHECK(fflush(stdout) == 0 && (is_one || fault.nth > FEWEST_FAULTS));
}

/* A life frees less than this, and a larger quarantine only costs page faults. */
__attribute__((visibility("default"))) const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier)
{
    return "quarantine_size_mb=8:malloc_context_size=8:allocator_release_to_os_interval_ms=-1";
}

int main(int count, char **words)
{
    __sanitizer_set_death_callback(tell_of_fault);
    learn_the_usual_complaints();
    test_every_fault("call", SYSTEM_CALLS, false, words + 1);
    test_every_fault("allocation", ALLOCATIONS, false, words + 1);
    test_every_fault("allocations", ALLOCATIONS, true, words + 1);
    test_every_fault("disk", DISK_SPACE, true, words + 1);
    buf_free(&usual_complaints);
    return check_summary();
}
