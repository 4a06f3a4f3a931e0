//! The cells of tables, and the lines and words of a text.
#![no_main]

use lanework::files::{By, Count, Runs};
use lanework_fuzz::Case;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let case = Case::new(bytes);
    let column = |number: &str| case.inputs().column(number);
    let counts = [
        (By::Line, case.inputs()),
        (By::Word, case.inputs()),
        (By::Value, column("1")),
        (By::Value, column("2")),
    ];
    for (by, inputs) in counts {
        case.same_in_any_blocks(&inputs, &|engine, inputs, output| {
            Count::new().by(by).run(engine, inputs, output)
        });
    }
    case.same_in_any_blocks(&column("2"), &|engine, inputs, output| {
        Runs::new().group_by("1").run(engine, inputs, output)
    });
});
