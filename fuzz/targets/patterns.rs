//! Files of patterns, and all that is compiled from them.
#![no_main]

use lanework::files::{Amplicons, Find, Inputs, Patterns, Source};
use lanework_fuzz::Case;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let case = Case::new(bytes);
    let exact = Find::new(Patterns::new().file(case.source())).ignore_case(bytes.len() % 2 == 1);
    let job = match bytes.len() % 3 {
        0 => exact,
        1 => exact.max_mismatches(1),
        _ => exact.max_edits(2),
    };
    let dna = b">dna\nGATTACANNACGTTGCAggatcc\n";
    case.same_in_any_blocks(&Inputs::new([Source::bytes(dna)]), &|engine, inputs, output| {
        Amplicons::new().sheet(case.source()).run(engine, inputs, output).map(drop)
    });
    for text in [bytes, dna] {
        case.same_in_any_blocks(&Inputs::new([Source::bytes(text)]), &|engine, inputs, output| {
            job.run(engine, inputs, output).map(drop)
        });
    }
});
