//! The checks around the decoders of images: frames, orientation, profiles and cut files.
#![no_main]

use lanework::files::Paint;
use lanework::paint::Brush;
use lanework_fuzz::Case;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (case, job) = (Case::new(bytes), Paint::new(Brush::new().radius(1)));
    case.same_in_any_blocks(&case.inputs(), &|engine, _, output| {
        job.run(engine, &case.source(), output)
    });
});
