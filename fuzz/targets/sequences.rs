//! FASTA, FASTQ, GenBank, EMBL, lines and `.seq` pairs, with the guess at their kind and encoding.
#![no_main]

use lanework::files::{Compare, Find, Pairing, Report, Runs, composition};
use lanework_fuzz::{Case, Job};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let case = Case::new(bytes);
    let find = |report| Find::new("AC").report(report);
    let pairs = Compare::new().pairing(Pairing::Interleaved).max_distance(9);
    let jobs: [Job<'_>; 5] = [
        &composition,
        &|engine, inputs, output| find(Report::Hits).run(engine, inputs, output).map(drop),
        &|engine, inputs, output| find(Report::Records).run(engine, inputs, output).map(drop),
        &|engine, inputs, output| find(Report::Lines).run(engine, inputs, output).map(drop),
        &|engine, inputs, output| pairs.distances(engine, inputs, output),
    ];
    for job in jobs {
        case.same_in_any_blocks(&case.inputs(), job);
        case.same_in_shards(&case.inputs(), job);
    }
    case.same_in_any_blocks(&case.inputs(), &|engine, inputs, output| {
        Runs::new().of(b'A').run(engine, inputs, output)
    });
});
