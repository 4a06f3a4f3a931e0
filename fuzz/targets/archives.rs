//! The framing of gzip and BGZF, and the search for a block at which to start a shard.
#![no_main]

use lanework::files::Find;
use lanework_fuzz::{Case, Job};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let case = Case::new(&[b"\x1f\x8b", bytes.strip_prefix(b"\x1f\x8b").unwrap_or(bytes)].concat());
    let job: Job<'_> =
        &|engine, inputs, output| Find::new("AC").run(engine, inputs, output).map(drop);
    case.same_in_any_blocks(&case.inputs(), job);
    case.same_in_shards(&case.inputs(), job);
});
