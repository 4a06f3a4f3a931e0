use crate::Sandbox;

fn reads() -> Sandbox {
    let record = |number: usize| format!(">r{number}\nGATTACA{}\n", "C".repeat(number % 7));
    Sandbox::new()
        .with("reads.fa", String::from_iter((0..40).map(record)))
        .with("one.fa", record(3))
}

#[test]
fn the_outputs_of_the_shards_join_to_the_whole() {
    let sandbox = reads();
    for job in [
        "find TTAC reads.fa one.fa",
        "find CC reads.fa --as text --lines",
        "distance reads.fa reads.fa --format jsonl",
        "distance reads.fa --all-pairs --top 2",
        "align one.fa reads.fa --format maf",
    ] {
        let shards =
            (1..=3).map(|number| sandbox.run(&format!("lanework {job} --shard {number}/3")));
        let shards: Vec<_> = shards.collect();
        assert!(shards.iter().all(|ran| ran.code == Some(0) && !ran.out.is_empty()), "{shards:?}");
        let joined: String = shards.into_iter().map(|ran| ran.out).collect();
        sandbox.prints(&format!("lanework {job}"), &joined);
    }
}

#[test]
fn a_shard_without_a_hit_succeeds() {
    reads().prints("lanework find AAAA reads.fa --shard 2/2", "");
}

#[test]
fn what_cannot_be_split_goes_to_one_shard_with_a_note() {
    let sandbox = reads();
    let whole = sandbox.run("gzip reads.fa && lanework find TTAC reads.fa.gz").out;
    let first = sandbox.run("lanework find TTAC reads.fa.gz --shard 1/2");
    assert_eq!(first.out, whole);
    assert!(first.err.contains("reads.fa.gz cannot be split"), "{first:?}");
    sandbox.prints("lanework find TTAC reads.fa.gz --shard 2/2", "");
    sandbox.prints("zcat reads.fa.gz | lanework find TTAC --shard 1/2", &whole);
}

#[test]
fn what_cannot_be_joined_is_refused() {
    let sandbox = reads();
    for flag in ["-c", "-m 1", "-q"] {
        sandbox
            .fails(&format!("lanework find A reads.fa --shard 1/2 {flag}"), "cannot be used with");
    }
    sandbox.fails("lanework align one.fa reads.fa --shard 1/2 -o out.sam", "SAM");
    sandbox.fails("lanework find A reads.fa --shard 0/2", "count from 1");
    sandbox.fails("lanework find A reads.fa --shard 3/2", "no shard 3 of 2");
    sandbox.fails("lanework distance reads.fa --shard 3", "I/N");
}

#[test]
fn damage_is_placed_within_its_shard() {
    let sandbox = Sandbox::new().with("bad.fa", ">a\nAAAAAAAAAAAAAAAAAAAA\n>b\nC\n>c\nG>G\n");
    sandbox.fails(
        "lanework find T bad.fa --shard 2/2",
        "line 4, record 2 (c) of the shard at byte 24",
    );
}
