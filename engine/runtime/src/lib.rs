//! Wasmtime's C API, plus the one thing it lacks: running precompiled code where it lies.

use std::ptr::NonNull;
use std::sync::Arc;
use wasmtime_c_api::wasmtime::{Config, CustomCodeMemory, Engine, Module, Result};
use wasmtime_c_api::{wasm_config_t, wasm_engine_t, wasmtime_module_t};

/// The linker put the code in an executable segment, so there is nothing to publish.
struct AlreadyExecutable;

impl CustomCodeMemory for AlreadyExecutable {
    fn required_alignment(&self) -> usize {
        1
    }
    fn publish_executable(&self, _: *const u8, _: usize) -> Result<()> {
        Ok(())
    }
    fn unpublish_executable(&self, _: *const u8, _: usize) -> Result<()> {
        Ok(())
    }
}

// Each C API type wraps one private field. `transmute` fails the build if that stops being so.

/// Consumes `config`. Returns null where `wasm_engine_new_with_config` would abort.
#[unsafe(no_mangle)]
pub extern "C" fn engine_new_in_place(config: Box<wasm_config_t>) -> Option<Box<wasm_engine_t>> {
    let mut config = unsafe { std::mem::transmute::<wasm_config_t, Config>(*config) };
    config.with_custom_code_memory(Some(Arc::new(AlreadyExecutable)));
    config.wasm_backtrace_max_frames(None);
    config.debug_symbols(false);
    config.async_stack_size(usize::MAX); // unused, but max_wasm_stack may not exceed it
    let engine = Engine::new(&config).ok()?;
    Some(Box::new(unsafe { std::mem::transmute::<Engine, wasm_engine_t>(engine) }))
}

/// # Safety
/// `code` is the precompiler's output, page-aligned, executable and never unmapped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn engine_module_in_place(
    engine: &wasm_engine_t,
    code: NonNull<u8>,
    len: usize,
    why: *mut u8,
    why_len: usize,
) -> Option<Box<wasmtime_module_t>> {
    let engine = unsafe { std::mem::transmute::<wasm_engine_t, Engine>(engine.clone()) };
    match unsafe { Module::deserialize_raw(&engine, NonNull::slice_from_raw_parts(code, len)) } {
        Ok(module) => Some(Box::new(unsafe { std::mem::transmute::<Module, wasmtime_module_t>(module) })),
        Err(error) => {
            let text = format!("{error:#}");
            let n = text.len().min(why_len - 1);
            unsafe {
                why.copy_from(text.as_ptr(), n);
                why.add(n).write(0);
            }
            None
        }
    }
}
