/* The guest's one export. */
#include "kernel/alloc.h"
#include "kernel/imports.h"
#include "kernel/language.h"
#include "kernel/process.h"

#include <string.h>

enum { PADDING = 4, WORKING_ROOM = 2 << 20 };

static script current;
static char *start_message; /* `current` points into it */

const script *run_script(void)
{
    return &current;
}

/* NULL when memory has run out. The core has then stopped the run. */
static char *take_message(size_t len)
{
    char *data = malloc(len + PADDING);
    if (data) {
        host_take((uintptr_t)data, len);
        memset(data + len, 0, PADDING);
    }
    return data;
}

static int run_shell(void *arg)
{
    return shell_run(arg);
}

static void start(char *message_take, size_t len)
{
    start_header header;
    memcpy(&header, message_take, sizeof header);
    start_message = message_take;
    char *at = message_take + sizeof header;
    current = (script){
        .name = at,
        .args = must_resize(NULL, (header.arg_count + 1) * sizeof *current.args),
        .arg_count = header.arg_count,
        .is_program = header.flags & START_PROGRAM,
        .value_depth = header.value_depth,
    };
    for (size_t i = 0; i <= header.arg_count; i++) {
        at += strlen(at) + 1;
        current.args[i] = i < header.arg_count ? at : NULL;
    }
    current.code = at;
    current.code_len = (size_t)(message_take + len - at);
    descriptors_start_run();
    host_forget_seed();
    kernel.leader =
        header.lang == START_LANG_SH ? task_spawn(run_shell, &current, SHELL_STACK_SIZE) : javascript_start(&current);
}

static void boot_step(void *arg)
{
    javascript_boot();
    task_finish(0);
}

static void boot_drop(void *arg)
{
}

/* Whether the next run would have memory to work in, once the garbage is gone. */
static bool has_room(void)
{
    javascript_collect();
    void *volatile room = malloc(WORKING_ROOM);
    bool found = room != NULL;
    free(room);
    return found;
}

#ifdef __wasm__
__attribute__((export_name("resume")))
#endif
uint32_t resume(uint32_t message, uint64_t id, uint32_t len)
{
    static const stepper booting = { boot_step, boot_drop };
    if (message & MESSAGE_AFTER_PAUSE)
        host_forget_seed();
    message &= ~(uint32_t)MESSAGE_AFTER_PAUSE;
    bool has_data = message == MESSAGE_START || message >= MESSAGE_VALUE;
    char *data = has_data ? take_message(len) : NULL;
    if (message == MESSAGE_BOOT)
        task_spawn_stepped(&booting, NULL);
    else if (message == MESSAGE_STOP || (has_data && !data))
        kernel.ending = true;
    else if (message == MESSAGE_START)
        start(data, len);
    else if (has_data)
        host_deliver(id, (guest_message)message, data, len);

    guest_state state = scheduler_run();
    if (state == GUEST_DONE) {
        free(start_message);
        free(current.args);
        start_message = NULL;
        current = (script){ 0 };
    }
    return message == MESSAGE_STOP && id && !has_room() ? GUEST_BROKEN : state;
}
