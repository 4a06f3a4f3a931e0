//! Lists, tables and arrays of integers or dates.
#![no_main]

use lanework::files::{Dtype, Runs};
use lanework_fuzz::Case;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let case = Case::new(bytes);
    let plain = || case.inputs();
    for inputs in [plain(), plain().column("2"), plain().column("id"), plain().dtype(Dtype::I16)] {
        case.same_in_any_blocks(&inputs, &|engine, inputs, output| {
            Runs::new().run(engine, inputs, output)
        });
    }
});
