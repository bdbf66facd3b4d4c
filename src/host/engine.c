#include "host/engine.h"

#include "core/base/error.h"
#include "host/embedded.h"
#include "host/machine_stack.h"
#include "host/system.h"
#include "host/watchdog.h"

#include <pthread.h>

/* From engine/runtime. */
wasm_engine_t *engine_new_in_place(wasm_config_t *config);
wasmtime_module_t *engine_module_in_place(const wasm_engine_t *engine, const char *code, size_t len, char *why,
                                          size_t why_len);

/* Written once, and kept for the life of the process. */
static struct {
    wasm_engine_t *engine;
    wasmtime_instance_pre_t *linked;
    hutch_error failure;
} shared;

/* Wasmtime does not tell its memory creator which store is asking. */
static _Thread_local guest *being_made;

static hutch_status fail_wasmtime(hutch_error *err, wasmtime_error_t *error_take)
{
    wasm_name_t text;
    wasmtime_error_message(error_take, &text);
    error_set(err, HUTCH_SYSTEM, "the engine failed: %.*s", (int)text.size, text.data);
    wasm_byte_vec_delete(&text);
    wasmtime_error_delete(error_take);
    return HUTCH_SYSTEM;
}

static uint8_t *describe_memory(void *env, size_t *size, size_t *capacity)
{
    const guest *g = env;
    *size = g->memory.size;
    *capacity = MEMORY_RESERVED;
    return (uint8_t *)g->memory.base;
}

static wasmtime_error_t *grow_memory(void *env, size_t size)
{
    guest *g = env;
    if (sandbox_may_grow(g->box, size)) {
        if (memory_grow(&g->memory, size))
            return NULL;
        sandbox_host_failed(g->box);
    }
    system_claim_faults(true); /* the guest may now trap */
    return wasmtime_error_new("refused");
}

static wasmtime_error_t *provide_memory(void *env, const wasm_memorytype_t *type, size_t minimum, size_t maximum,
                                        size_t reserved, size_t guard, wasmtime_linear_memory_t *out)
{
    if (!being_made || minimum != being_made->memory.size || reserved > MEMORY_RESERVED || guard > MEMORY_GUARD)
        return wasmtime_error_new("the guest's memory does not fit its image");
    *out = (wasmtime_linear_memory_t){ being_made, describe_memory, grow_memory, NULL };
    being_made = NULL;
    return NULL;
}

static wasm_trap_t *call_import(void *env, wasmtime_caller_t *caller, wasmtime_val_raw_t *values, size_t count)
{
    const guest_import *import = env;
    guest *g = wasmtime_context_get_data(wasmtime_caller_context(caller));
    uint64_t args[IMPORT_MOST_PARAMS];
    for (size_t i = 0; import->params[i]; i++)
        args[i] = import->params[i] == 'I' ? (uint64_t)values[i].i64 : (uint32_t)values[i].i32;
    values[0].i32 = import_invoke(import, g->box, &(guest_memory){ (uintptr_t)g->memory.base, g->memory.size }, args);
    return NULL;
}

/* The type comes from the core's table, so a guest that declares another fails to link. */
static wasmtime_error_t *define_import(wasmtime_linker_t *linker, const guest_import *import)
{
    wasm_valtype_t *types[IMPORT_MOST_PARAMS];
    size_t count = strlen(import->params);
    for (size_t i = 0; i < count; i++)
        types[i] = wasm_valtype_new(import->params[i] == 'I' ? WASM_I64 : WASM_I32);
    wasm_valtype_vec_t params, results;
    wasm_valtype_vec_new(&params, count, types);
    wasm_valtype_vec_new(&results, 1, (wasm_valtype_t *[]){ wasm_valtype_new(WASM_I32) });
    wasm_functype_t *type = wasm_functype_new(&params, &results);
    wasmtime_error_t *error =
        wasmtime_linker_define_func_unchecked(linker, import->module, strlen(import->module), import->name,
                                              strlen(import->name), type, call_import, (void *)import, NULL);
    wasm_functype_delete(type);
    return error;
}

/* libc drags in WASI functions that nothing of ours calls. Those trap. */
static wasmtime_error_t *link_module(const wasmtime_module_t *module)
{
    wasmtime_linker_t *linker = wasmtime_linker_new(shared.engine);
    wasmtime_linker_allow_shadowing(linker, true);
    wasm_importtype_vec_t wanted;
    wasmtime_module_imports(module, &wanted);
    wasmtime_error_t *error = NULL;
    for (size_t i = 0; i < wanted.size && !error; i++) {
        const wasm_name_t *from = wasm_importtype_module(wanted.data[i]), *name = wasm_importtype_name(wanted.data[i]);
        const guest_import *import = import_find((bytes){ from->data, from->size }, (bytes){ name->data, name->size });
        if (import)
            error = define_import(linker, import);
    }
    if (!error)
        error = wasmtime_linker_define_unknown_imports_as_traps(linker, module);
    if (!error)
        error = wasmtime_linker_instantiate_pre(linker, module, &shared.linked);
    wasm_importtype_vec_delete(&wanted);
    wasmtime_linker_delete(linker);
    return error;
}

/* The settings must agree with engine/precompile. */
static wasm_config_t *make_config(void)
{
    wasm_config_t *config = wasm_config_new();
    wasmtime_config_epoch_interruption_set(config, true);
    wasmtime_config_signals_based_traps_set(config, true);
    wasmtime_config_max_wasm_stack_set(config, MACHINE_STACK_FOR_GUEST);
    wasmtime_config_memory_reservation_set(config, MEMORY_RESERVED);
    wasmtime_config_memory_guard_size_set(config, MEMORY_GUARD);
    wasmtime_config_memory_may_move_set(config, false);
    wasmtime_config_memory_init_cow_set(config, false);
    wasmtime_config_native_unwind_info_set(config, false);
    wasmtime_config_host_memory_creator_set(config, &(wasmtime_memory_creator_t){ .new_memory = provide_memory });
    return config;
}

static void start_engine(void)
{
    bytes code = guest_code_bytes();
    char why[512] = "it does not support this machine";
    shared.engine = engine_new_in_place(make_config());
    wasmtime_module_t *module =
        shared.engine ? engine_module_in_place(shared.engine, code.ptr, code.len, why, sizeof why) : NULL;
    if (!module) {
        error_set(&shared.failure, HUTCH_SYSTEM, "the engine cannot start: %s", why);
        return;
    }
    wasmtime_error_t *error = link_module(module);
    wasmtime_module_delete(module);
    if (error)
        fail_wasmtime(&shared.failure, error);
    system_watch_faults(code);
    watchdog_init(shared.engine);
}

static wasmtime_error_t *on_epoch(wasmtime_context_t *context, void *data, uint64_t *ticks,
                                  wasmtime_update_deadline_kind_t *kind)
{
    const guest *g = data;
    *ticks = 1;
    *kind = WASMTIME_UPDATE_DEADLINE_CONTINUE;
    system_claim_faults(false);
    return sandbox_tick(g->box) ? NULL : wasmtime_error_new("cut off");
}

hutch_status engine_instantiate(guest *g, hutch_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_engine);
    if (!shared.linked)
        return fail(err, HUTCH_SYSTEM, "%s", shared.failure.message);
    g->store = wasmtime_store_new(shared.engine, g, NULL);
    wasmtime_context_t *context = wasmtime_store_context(g->store);
    wasmtime_store_epoch_deadline_callback(g->store, on_epoch, g, NULL);
    wasmtime_context_set_epoch_deadline(context, UINT32_MAX); /* for the code that fills in the instance's tables */
    wasmtime_instance_t instance;
    wasm_trap_t *trap = NULL;
    being_made = g;
    wasmtime_error_t *error = wasmtime_instance_pre_instantiate(shared.linked, context, &instance, &trap);
    being_made = NULL;
    if (error)
        return fail_wasmtime(err, error);
    if (trap)
        wasm_trap_delete(trap);
    wasmtime_extern_t resume, memory;
    if (trap || !wasmtime_instance_export_get(context, &instance, "resume", strlen("resume"), &resume) ||
        !wasmtime_instance_export_get(context, &instance, "memory", strlen("memory"), &memory))
        return fail(err, HUTCH_SYSTEM, "the guest cannot start");
    g->resume = resume.of.func;
    g->exported_memory = memory.of.memory;
    wasmtime_context_set_epoch_deadline(context, 1);
    return HUTCH_OK;
}
