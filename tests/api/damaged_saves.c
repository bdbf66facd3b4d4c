/* Saves whose records are changed and sealed again: each is refused or works, and none is a crash. */
#include "core/base/wire.h"
#include "core/journal/journal.h"
#include "core/save/container.h"

#include "drive.h"

#include <stdlib.h>

enum { ROUNDS = 400, MOST_RECORDS = 200, MOST_ENTRIES = 500, MOST_EVENTS = 100 };

typedef struct {
    bool is_state;
    size_t count;
    record_kind kinds[MOST_RECORDS];
    buf contents[MOST_RECORDS];
} specimen;

static const char policy[] = "allow call pay\nask call pay if n > 5\nlimit call pay to 99 n\n"
                             "limit call pay to 2 calls per n";
static const hutch_tool pay = { sizeof pay, .name = "pay" };
static const hutch_limits limits = { sizeof limits, .cpu_ms = 200, .memory_bytes = 32 << 20, .calls = 6 };

static hutch_options options_of(const hutch_limits *chosen)
{
    return (hutch_options){
        sizeof(hutch_options), chosen, &pay, 1, policy, sizeof policy - 1,
    };
}

static void read_result_take(void *unused, hutch_result *result)
{
    for (uint32_t which = HUTCH_RESULT_VALUE; which <= HUTCH_RESULT_PENDING; which++)
        CHECK(part(result, which).ptr != NULL);
    hutch_result_free(result);
}

static void finish(hutch_sandbox *box)
{
    const hutch_event *event;
    for (int i = 0; hutch_step(box, &event, NULL) == HUTCH_OK && CHECK(i < MOST_EVENTS); i++) {
        if (event->kind == HUTCH_EVENT_DONE)
            read_result_take(NULL, event->result);
        else if (event->kind == HUTCH_EVENT_CALL)
            reply(box, event->id, "[1]");
        else if (event->kind == HUTCH_EVENT_WAIT)
            hutch_interrupt(box);
    }
}

static void approve_first(hutch_sandbox *box)
{
    hutch_data *pending = NULL;
    char id[32];
    if (CHECK(hutch_pending(box, &pending, NULL) == HUTCH_OK) &&
        sscanf(hutch_data_get(pending, NULL), "[{\"id\":\"%31[^\"]", id) == 1)
        CHECK(hutch_approve(box, id, "ana", NULL) == HUTCH_OK);
    hutch_data_free(pending);
}

static void run(hutch_sandbox *box, const char *code)
{
    hutch_run request = { sizeof request, HUTCH_LANG_SH, .code = code, .code_len = strlen(code), .input = "in", 2 };
    if (hutch_start(box, &request, NULL) == HUTCH_OK)
        finish(box);
}

/* Specimens */

static int32_t append(void *user, const char *data, size_t len, uint32_t durable)
{
    buf_add(user, (bytes){ data, len });
    return 0;
}

static void take_apart(bytes data, specimen *out)
{
    container c;
    CHECK(container_open(data, (bytes){ 0 }, &c, NULL) == HUTCH_OK);
    out->is_state = c.is_state;
    while (c.rest.len && CHECK(out->count < MOST_RECORDS) &&
           CHECK(container_next(&c, INT32_MAX, &out->kinds[out->count], &out->contents[out->count], NULL) == HUTCH_OK))
        out->count++;
}

/* A save and a state of one sandbox, which is paused with a file open and calls of every kind behind it. */
static void make_specimens(uint64_t history_bytes, specimen out[2])
{
    buf state = { 0 };
    hutch_limits chosen = limits;
    chosen.history_bytes = history_bytes;
    hutch_options options = options_of(&chosen);
    options.store = &(hutch_store){ sizeof(hutch_store), .append = append, .user = &state };
    hutch_sandbox *box;
    if (!CHECK(hutch_sandbox_new(&options, &box, NULL) == HUTCH_OK))
        return;
    static const char zeros[5000];
    hutch_file_write(box, "d/given", zeros, history_bytes ? sizeof zeros : 4, NULL); /* enough for a fold */
    run(box, "ln -s d soft; ln d/given hard; cat > in; tool pay --n 1; tool pay --n -1; echo $RANDOM");
    run(box, "echo stopped > f; while :; do tool nothing; done");
    hutch_file_remove(box, "in", NULL);
    run(box, "exec 3> open; rm open; for n in 6 7 2 8; do tool pay --n $n & done; wait; echo done >&3; ls -lR");
    approve_first(box);
    CHECK(hutch_resume(box, NULL, NULL) == HUTCH_OK);
    finish(box);
    approve_first(box);
    hutch_data *save = NULL;
    CHECK(hutch_condition(box) & HUTCH_IS_PAUSED);
    if (CHECK(hutch_save(box, NULL, 0, &save, NULL) == HUTCH_OK)) {
        bytes data;
        data.ptr = hutch_data_get(save, &data.len);
        take_apart(data, &out[0]);
    }
    take_apart(buf_bytes(&state), &out[1]);
    hutch_data_free(save);
    hutch_sandbox_free(box);
    buf_free(&state);
}

/* Damage */

static uint64_t odd_number(uint64_t *seed)
{
    static const uint64_t edges[] = { 0x7f, 0xffff, INT32_MAX, UINT32_MAX, (uint64_t)1 << 50, INT64_MAX, UINT64_MAX };
    return check_random(seed, 3) ? check_random(seed, ENTRY_KINDS) : edges[check_random(seed, COUNT(edges))];
}

/* Favours the two ends, since the middle of an image is the guest's own memory. */
static void damage_bytes(bytes from, uint64_t *seed, buf *out)
{
    size_t reach = check_random(seed, 3) && from.len > 400 ? 400 : from.len, at = check_random(seed, reach + 1);
    at = check_random(seed, 3) ? from.len - at : at;
    buf_add(out, (bytes){ from.ptr, at });
    uint64_t how = check_random(seed, 8);
    if (how > 1)
        wire_put(out, odd_number(seed));
    if (how > 0)
        buf_add(out, bytes_from(from, at + (at < from.len && how != 2)));
}

static void damage_entry(journal_entry *entry, uint64_t *seed, buf *text)
{
    uint64_t *numbers[] = { &entry->id, &entry->number, &entry->check };
    bytes *texts[] = { &entry->name, &entry->data, &entry->note };
    uint64_t how = check_random(seed, 8);
    if (how < 3) {
        *numbers[how] = odd_number(seed);
    } else if (how < 6) {
        damage_bytes(*texts[how - 3], seed, text);
        *texts[how - 3] = buf_bytes(text);
    } else if (how == 6) {
        entry->kind = (entry_kind)(1 + check_random(seed, ENTRY_KINDS - 1));
    } else {
        entry->time = (int64_t)(odd_number(seed) >> 1);
    }
}

/* Changes, drops or repeats one entry. */
static void damage_journal(bytes from, uint64_t *seed, buf *out)
{
    journal_entry entries[MOST_ENTRIES];
    size_t count = 0;
    for (size_t at = 0; count < MOST_ENTRIES && entry_read(from, &at, &entries[count]);)
        count++;
    journal changed = { *out };
    buf text = { 0 };
    uint64_t victim = check_random(seed, count + 1), how = check_random(seed, 5);
    for (size_t i = 0; i < count; i++) {
        if (i == victim && how == 1)
            journal_add(&changed, &entries[check_random(seed, count)]);
        if (i == victim && how > 1)
            damage_entry(&entries[i], seed, &text);
        if (i != victim || how > 0)
            journal_add(&changed, &entries[i]);
    }
    *out = changed.content;
    buf_free(&text);
}

static void seal_damaged(const specimen *s, uint64_t *seed, buf *out)
{
    seal chain;
    container_begin(&chain, (bytes){ 0 }, s->is_state, out);
    uint64_t victim = check_random(seed, s->count), how = check_random(seed, 12);
    size_t count = s->is_state && check_random(seed, 2) ? victim + 1 + check_random(seed, s->count - victim) : s->count;
    for (size_t i = 0; i < count; i++) {
        bytes content = buf_bytes(&s->contents[i == victim && how == 0 ? check_random(seed, s->count) : i]);
        record_kind kind = i == victim && how == 1 ? (record_kind)(1 + check_random(seed, RECORD_END)) : s->kinds[i];
        buf changed = { 0 };
        if (i == victim && how > 1) {
            (kind == RECORD_JOURNAL && how > 2 ? damage_journal : damage_bytes)(content, seed, &changed);
            content = buf_bytes(&changed);
        }
        container_add(&chain, kind, content, out);
        buf_free(&changed);
    }
}

/* Trials */

static void use_take(hutch_sandbox *box)
{
    hutch_data *log = NULL, *save = NULL, *description = NULL;
    CHECK(hutch_log(box, &log, NULL) == HUTCH_OK);
    CHECK(hutch_describe(box, &description, NULL) == HUTCH_OK);
    approve_first(box);
    if (hutch_resume(box, NULL, NULL) == HUTCH_OK)
        finish(box);
    if (hutch_resume(box, NULL, NULL) == HUTCH_OK) {
        hutch_interrupt(box);
        finish(box);
    }
    run(box, "cat hard soft/* > new; rm -r d soft; tool pay --n 1");
    CHECK(hutch_save(box, NULL, 0, &save, NULL) == HUTCH_OK);
    hutch_data_free(log);
    hutch_data_free(save);
    hutch_data_free(description);
    hutch_sandbox_free(box);
}

static bool opens(bytes data, uint64_t way)
{
    hutch_options options = options_of(&limits);
    options.saved = data.ptr;
    options.saved_len = data.len;
    options.flags = way == 1 ? HUTCH_WITHOUT_VARIABLES : 0;
    hutch_replay_options how = { sizeof how, data.ptr, data.len, .limits = &limits, .on_result = read_result_take };
    hutch_sandbox *box;
    hutch_error err;
    hutch_status status = way == 0 ? hutch_replay(&how, &box, &err) : hutch_sandbox_new(&options, &box, &err);
    if (status == HUTCH_OK)
        use_take(box);
    else if (!CHECK(status == HUTCH_BAD_SAVE || status == HUTCH_DIVERGED))
        fprintf(stderr, "  %s\n", err.message);
    return status == HUTCH_OK;
}

/* An argument is a number of rounds, for a longer search. */
int main(int argc, char **argv)
{
    static specimen specimens[4];
    make_specimens(0, specimens);
    make_specimens(4096, specimens + 2);
    uint64_t rounds = argc > 1 ? strtoull(argv[1], NULL, 10) : ROUNDS, opened = 0;
    for (uint64_t round = 0; round < rounds && !checks_failed; round++) {
        uint64_t seed = rounds + round;
        buf data = { 0 };
        seal_damaged(&specimens[round % COUNT(specimens)], &seed, &data);
        opened += opens(buf_bytes(&data), check_random(&seed, 4));
        buf_free(&data);
    }
    CHECK(opened > rounds / 10 && opened < rounds - rounds / 10);
    for (size_t i = 0; i < COUNT(specimens); i++)
        for (size_t record = 0; record < specimens[i].count; record++)
            buf_free(&specimens[i].contents[record]);
    return check_summary();
}
