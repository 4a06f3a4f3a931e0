//! SAM and BAM, and the conversions of their records. BAM is best seeded without its compression.
#![no_main]

use lanework::files::{
    Compare, Find, Format, Inputs, Kind, Output, Pairing, Report, Source, composition,
};
use lanework::{Engine, Result};
use lanework_fuzz::{Case, Job};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let case = Case::new(bytes);
    let inputs = case.inputs().kind(if bytes.starts_with(b"BAM") { Kind::Bam } else { Kind::Sam });
    let records = Find::new("ACGTAC").report(Report::Records).invert(true);
    let jobs: [Job<'_>; 3] = [
        &composition,
        &|engine, inputs, output| Find::new("AC").run(engine, inputs, output).map(drop),
        &|engine, inputs, output| records.run(engine, inputs, output).map(drop),
    ];
    for job in jobs {
        case.same_in_any_blocks(&inputs, job);
        case.same_in_shards(&inputs, job);
    }
    case.same_in_any_blocks(&inputs, &|engine, inputs, output| {
        let pairs = Compare::new().pairing(Pairing::Interleaved).max_distance(9);
        pairs.alignments(engine, inputs, output.format(Format::Sam))
    });

    // Whatever is written can be read, and has the same reads.
    let (folder, engine) = (tempfile::tempdir().unwrap(), Engine::cpu());
    let convert = |inputs: &Inputs, name: &str| -> Result<Inputs> {
        let path = folder.path().join(name);
        records.run(&engine, inputs, Output::file(&path)?)?;
        Ok(Inputs::new([Source::path(path)]))
    };
    let count =
        |inputs: &Inputs| records.run(&engine, inputs, Output::file(folder.path().join("x.fa"))?);
    if let (Ok(reads), Ok(bam)) = (count(&inputs), convert(&inputs, "x.bam")) {
        assert_eq!(count(&bam).unwrap(), reads);
    }
    _ = convert(&inputs, "x.fq");
});
