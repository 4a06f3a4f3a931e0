//! Files of patterns, and all that is compiled from them.
#![no_main]

use lanework::files::{Find, Inputs, Patterns, Source};
use lanework_fuzz::Case;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let case = Case::new(bytes);
    let exact = Find::new(Patterns::new().file(case.source())).ignore_case(bytes.len() % 2 == 1);
    let job = match bytes.len() % 3 {
        0 => exact,
        1 => exact.max_mismatches(1),
        _ => exact.max_edits(2),
    };
    for text in [bytes, b">dna\nGATTACANNACGTTGCAggatcc\n"] {
        case.same_in_any_blocks(&Inputs::new([Source::bytes(text)]), &|engine, inputs, output| {
            job.run(engine, inputs, output).map(drop)
        });
    }
});
