//! What the property suites share: every way to run an operation, and a seeded runner.
//!
//! `PROPTEST_CASES` scales the effort, and `PROPTEST_RNG_SEED` picks other cases.

use std::io::Write;
use std::sync::Once;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Device, Element, Engine, EngineBuilder, Input, SimdLevel};

pub(crate) fn config() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

/// The first GPU. Its absence is a reported skip, or a failure under `LANEWORK_REQUIRE_CUDA`.
pub(crate) fn gpu() -> Option<EngineBuilder> {
    static REPORT: Once = Once::new();
    let Err(why) = Engine::cuda(0) else { return Some(Engine::builder().device(Device::Cuda(0))) };
    assert!(std::env::var_os("LANEWORK_REQUIRE_CUDA").is_none(), "{why}");
    // Straight to the stream, as the test harness hides what `eprintln!` prints.
    REPORT.call_once(|| _ = writeln!(std::io::stderr(), "skipping the GPU's tests: {why}"));
    None
}

/// An engine for each vector level of this CPU and for the GPU, and then for the best of each on
/// several threads with chunks of this size.
pub(crate) fn engines(chunk_size: usize) -> Vec<Engine> {
    let cpu = Engine::builder().device(Device::Cpu);
    let levels =
        SimdLevel::ALL.iter().map(|&level| (level, cpu.clone().simd(level).build().unwrap()));
    let mut engines: Vec<Engine> =
        levels.filter(|(level, engine)| engine.simd() == *level).map(|(_, e)| e).collect();
    engines.extend(gpu().map(|gpu| gpu.build().unwrap()));
    for device in [Some(cpu), gpu()].into_iter().flatten() {
        engines.push(device.threads(3).chunk_size(chunk_size).build().unwrap());
    }
    engines
}

/// Hands `check` the values on every engine, and on the GPU also as resident data that starts
/// `shift` values into an allocation and ends with it. The values before it repeat its own, so
/// that a kernel that reads them miscounts.
pub(crate) fn everywhere<T: Element>(
    values: &[T],
    shift: usize,
    check: impl Fn(&Engine, Input<'_, T>, &str),
) {
    for engine in engines(size_of_val(values) / (2 + shift % 7) + 1) {
        check(&engine, values.into(), &format!("{} at {}", engine.device(), engine.simd()));
    }
    if let Some(gpu) = gpu() {
        let engine = gpu.build().unwrap();
        let before = values.iter().copied().chain([T::zeroed()]).cycle().take(shift);
        let column =
            engine.upload(&before.chain(values.iter().copied()).collect::<Vec<T>>()).unwrap();
        let address = column.device_pointer().unwrap() + (shift * size_of::<T>()) as u64;
        // SAFETY: the column outlives the input, and nothing writes to it.
        let input = unsafe { Input::from_device_pointer(address, values.len(), 0, 0) }.unwrap();
        check(&engine, input, "resident");
    }
}

/// Evaluates an expression with `T` as one of the eight integer types, picked by its number.
macro_rules! with_type {
    ($number:expr, $name:ident => $body:expr) => {
        with_type!($number, $name => $body; 0 u8, 1 i8, 2 u16, 3 i16, 4 u32, 5 i32, 6 u64, _ i64)
    };
    ($number:expr, $name:ident => $body:expr; $($case:tt $integer:ty),*) => {
        match $number {$(
            $case => {
                type $name = $integer;
                $body
            }
        )*}
    };
}
pub(crate) use with_type;

/// Lengths from nothing to several GPU tiles, the short ones most often.
pub(crate) fn lengths() -> impl Strategy<Value = usize> {
    prop_oneof![0..200usize, 0..3_000usize, 0..40_000usize]
}

/// Exactly `len` bytes of randomly chosen pieces.
pub(crate) fn jumble(pieces: &[impl AsRef<[u8]>], len: usize, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut bytes = Vec::with_capacity(len);
    while bytes.len() < len {
        bytes.extend(random.choice(pieces).unwrap().as_ref());
    }
    bytes.truncate(len);
    bytes
}

/// A length that 32 bits cannot hold. As untouched zeros, that many bytes take no memory.
pub(crate) const PAST_32_BITS: usize = (1 << 32) + 100_000;

/// Like [`everywhere`] for large input: on the CPU, and on the GPU streamed and resident.
pub(crate) fn on_each_device(bytes: &[u8], check: impl Fn(&Engine, Input<'_>, &str)) {
    check(&Engine::cpu(), bytes.into(), "cpu");
    if let Some(gpu) = gpu() {
        let engine = gpu.build().unwrap();
        check(&engine, bytes.into(), "streamed");
        check(&engine, (&engine.upload(bytes).unwrap()).into(), "resident");
    }
}
