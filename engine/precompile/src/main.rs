//! hutch-precompile IN.wasm OUT.cwasm [--symbols]. The settings must agree with src/host/engine.c.

use wasmtime::{Config, Engine, OptLevel, Result, bail};

/// x86-64-v2, which every x86-64 server since 2009 has.
const CPU_FEATURES: [&str; 6] = ["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt", "has_cmpxchg16b"];

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().collect();
    let [_, input, output, flags @ ..] = &args[..] else {
        bail!("usage: hutch-precompile IN.wasm OUT.cwasm [--symbols]");
    };
    let mut config = Config::new();
    config.target("x86_64-unknown-linux-gnu")?;
    for feature in CPU_FEATURES {
        unsafe { config.cranelift_flag_enable(feature) };
    }
    config
        .cranelift_opt_level(OptLevel::Speed)
        .epoch_interruption(true)
        .signals_based_traps(true)
        .memory_reservation(1 << 32)
        .memory_guard_size(32 << 20)
        .memory_may_move(false)
        .memory_init_cow(false)
        .generate_address_map(false)
        .debug_symbols(flags == ["--symbols"])
        .native_unwind_info(false)
        .wasm_backtrace_max_frames(None);
    let code = Engine::new(&config)?.precompile_module(&std::fs::read(input)?)?;
    Ok(std::fs::write(output, code)?)
}
