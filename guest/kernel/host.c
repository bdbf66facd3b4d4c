#include "kernel/host.h"

#include "kernel/alloc.h"
#include "kernel/imports.h"
#include "kernel/process.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

static int64_t read_clock(uint32_t which)
{
    uint64_t ns = 0;
    host_clock_time_get(which, 0, (uintptr_t)&ns);
    return (int64_t)(ns / 1000000);
}

int64_t host_now_ms(void)
{
    return read_clock(CLOCK_OF_DAY);
}

int64_t host_steady_ms(void)
{
    return read_clock(CLOCK_STEADY);
}

void host_entropy(void *into, size_t len)
{
    enum { PIECE = 64 << 10 };
    for (size_t at = 0; at < len; at += PIECE)
        if (host_random_get((uintptr_t)into + at, len - at < PIECE ? len - at : PIECE) != 0)
            __builtin_trap();
}

static uint64_t rotated(uint64_t bits, int by)
{
    return bits << by | bits >> (64 - by);
}

static uint64_t random_state[2];

void host_forget_seed(void)
{
    random_state[0] = random_state[1] = 0;
}

/* xoroshiro128**. */
uint64_t host_random(void)
{
    uint64_t *state = random_state;
    while (!(state[0] | state[1]))
        host_entropy(state, sizeof random_state);
    uint64_t result = rotated(state[0] * 5, 7) * 9, mixed = state[0] ^ state[1];
    state[0] = rotated(state[0], 24) ^ mixed ^ mixed << 16;
    state[1] = rotated(mixed, 37);
    return result;
}

void host_note(const char *format, ...)
{
    char text[2000];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    host_emit(CHANNEL_NOTE, (uintptr_t)text, strlen(text));
}

void host_error(const char *message)
{
    host_emit(CHANNEL_ERROR, (uintptr_t)message, strlen(message));
}

char *host_ask(guest_query kind, const char *key, size_t *len)
{
    int32_t size = host_query(kind, (uintptr_t)key, key ? strlen(key) : 0);
    if (size < 0)
        return NULL;
    char *answer = task_alloc((size_t)size + 1);
    host_take((uintptr_t)answer, (uintptr_t)size);
    answer[size] = 0;
    if (len)
        *len = (size_t)size;
    return answer;
}

/* An asset ends in its inflated length, as four bytes. 0 means that it is stored as it is. */
char *host_asset(const char *name, size_t *len)
{
    size_t stored_len;
    char *content = host_ask(QUERY_ASSET, name, &stored_len);
    if (!content)
        return NULL;
    uint32_t size;
    stored_len -= sizeof size;
    memcpy(&size, content + stored_len, sizeof size);
    if (size) {
        char *stored = content;
        content = task_alloc((size_t)size + 1);
        z_stream stream = { (Bytef *)stored, (uInt)stored_len, .next_out = (Bytef *)content, .avail_out = size };
        if (inflateInit2(&stream, -MAX_WBITS) != Z_OK || inflate(&stream, Z_FINISH) != Z_STREAM_END)
            __builtin_trap();
        inflateEnd(&stream);
        task_free(stored);
    } else {
        size = (uint32_t)stored_len;
    }
    content[size] = 0;
    if (len)
        *len = size;
    return content;
}

void task_refuse_calls(void)
{
    kernel.current->calls_refused = true;
}

static void refuse_call(uint64_t id)
{
    static const char why[] =
        "The call was not made: execSync and spawnSync cannot wait for a tool or the network. Use "
        "`await util.promisify(child_process.exec)(command)`, or `await tools.NAME(...)`.";
    host_note("%s", why);
    host_deliver(id, MESSAGE_BAD_CALL, memcpy(must_zalloc(sizeof why + 4), why, sizeof why), sizeof why - 1);
}

void task_start_call(uint32_t tag, const char *name, size_t name_len, const char *json, size_t json_len)
{
    task *t = kernel.running;
    uint64_t id = (uint64_t)t->pid << 32 | tag;
    if (task_is_ending())
        return;
    t->calls_out++;
    if (t->calls_refused)
        refuse_call(id);
    else
        kernel.ending |= host_call(id, (uintptr_t)name, name_len, (uintptr_t)json, json_len) != 0;
}

void host_deliver(uint64_t id, guest_message kind, char *data, size_t len)
{
    task *t = task_by_pid((int)(id >> 32));
    if (!t || t->state == TASK_ENDED) {
        free(data);
        return;
    }
    task_answer *answer = must_resize(NULL, sizeof *answer);
    *answer = (task_answer){ NULL, (uint32_t)id, kind, data, len };
    *(t->first_answer ? &t->last_answer->next : &t->first_answer) = answer;
    t->last_answer = answer;
    t->calls_out--;
    scheduler_wake(t);
}

task_answer *task_take_answer(void)
{
    task_answer *answer = kernel.current->first_answer;
    if (answer)
        kernel.current->first_answer = answer->next;
    return answer;
}

void task_answer_free(task_answer *answer)
{
    free(answer->data);
    free(answer);
}

guest_message host_call_tool(const char *name, const char *json, size_t json_len, char **text, size_t *text_len)
{
    task_start_call(0, name, strlen(name), json, json_len);
    task_answer *answer;
    while (!(answer = task_take_answer()))
        scheduler_wait();
    guest_message kind = answer->kind;
    *text = task_memdup(answer->data, answer->len);
    *text_len = answer->len;
    task_answer_free(answer);
    return kind;
}

bool task_has_answer(void)
{
    return kernel.current->first_answer != NULL;
}
