//! `lanework runs`.

use crate::Sandbox;

const IDS: &str = "-s '[ 10 11 12 15 16 19 ]'";

#[test]
fn integers_in_each_format() {
    let sandbox = Sandbox::new();
    let header = "first_index→last_index→first_value→last_value→length\n";
    sandbox.prints(
        &format!("lanework runs {IDS}"),
        &format!("{header}0→2→10→12→3\n3→4→15→16→2\n5→5→19→19→1\n"),
    );
    sandbox.prints("lanework runs </dev/null", header);
    sandbox.prints(&format!("lanework runs {IDS} --format ranges"), "10-12,15-16,19\n");
    sandbox.prints("lanework runs -s '-3 -2 0' --format ranges", "-3--2,0\n");
    sandbox.prints(
        "lanework runs -s '-3 -2' --format jsonl",
        "{\"first_index\":0,\"last_index\":1,\"first_value\":-3,\"last_value\":-2,\"length\":2}\n",
    );
    sandbox.prints(
        &format!("lanework runs {IDS} --gaps"),
        "first_missing→last_missing\n13→14\n17→18\n",
    );
    sandbox.prints("lanework runs -s '1 3 9' --gaps --format ranges", "2,4-8\n");
    sandbox.prints("lanework runs -s '1 2' --gaps --format ranges", "");
    sandbox.fails(
        &format!("lanework runs {IDS} --format bed"),
        "only as table, tsv, csv, jsonl or ranges",
    );
}

#[test]
fn steps_and_lengths() {
    let sandbox = Sandbox::new().with("values", "5 5 5 4 3 6 20");
    let cases = [
        ("0", "5,4,3,6,20"),
        ("-1", "5,5,5-3,6,20"),
        ("1..", "5,5,5,4,3-20"),
        ("..0", "5-3,6,20"),
        ("-1..3 --min-length 2", "5-6"),
    ];
    for (step, ranges) in cases {
        sandbox.prints(
            &format!("lanework runs values --format ranges --step {step}"),
            &format!("{ranges}\n"),
        );
    }
    sandbox.fails("lanework runs values --step 3..1", "no step lies from 3 up to 1");
    sandbox.fails("lanework runs values --step 1.5", "expected a whole number");
    sandbox.fails("lanework runs values --gaps", "line 1: 4 is less than 5 before it; sort");
}

#[test]
fn tables_and_arrays() {
    let sandbox = Sandbox::new()
        .with("orders.csv", "\u{feff}May;\r\nid;who\r\n\"10.0\";a\r\n;\r\n11;b\r\n")
        .with("bytes", [254, 255, 0]);
    sandbox.prints("gzip <orders.csv | lanework runs --column id --format ranges", "10-11\n");
    sandbox.fails("lanework runs orders.csv", "the columns are: 1 'id', 2 'who'");
    sandbox.prints("lanework runs bytes --dtype u8 --format ranges", "254-255,0\n");
    sandbox.prints("lanework runs bytes --dtype i8 --format ranges", "-2-0\n");
    sandbox.fails("lanework runs bytes --dtype u16 -o out.tsv", "3 bytes is no multiple of 2");
    assert_eq!(sandbox.files(), ["bytes", "orders.csv"]);
}

#[test]
fn letters() {
    let sandbox = Sandbox::new().with("genome.fa", ">one x\nACNN\nnnAAA\n>two\nAN\n");
    sandbox
        .prints("lanework runs genome.fa --of N", "name→start→end→symbol\none→2→6→N\ntwo→1→2→N\n");
    sandbox.prints("lanework runs genome.fa --min-length 3 -o out.bed", "");
    assert_eq!(sandbox.read("out.bed"), "one→2→6→N\none→6→9→A\n");
    sandbox.prints("lanework runs genome.fa --of n --case-sensitive --format bed", "one→4→6→n\n");
    sandbox.prints(
        "printf 'aA\\t\\t' | lanework runs --as text --no-header",
        "-→0→1→a\n-→1→2→A\n-→2→4→\\t\n",
    );
    sandbox.fails("lanework runs genome.fa --gaps", "--of N finds the gaps of an assembly");
    sandbox.fails("lanework runs -s aab --of a", "--as text finds runs of bytes");
    sandbox.fails("lanework runs genome.fa --of NN", "one ASCII character");
}

#[test]
fn a_table_that_is_cut_in_its_last_row_is_an_error() {
    for table in
        ["id,name\n1001,a\n1002,b\n10", "id,name\n10", "id\tname\tage\n1001\ta\t5\n1002\tb"]
    {
        let sandbox = Sandbox::new().with("t", table);
        sandbox.fails("lanework runs t --column id", "the input ends within a row");
        sandbox.fails("lanework count t --column id", "the input ends within a row");
    }
    for table in ["id,name\n1,a\n2,b\n3,c", "id,name\n1,a\n2,b\n3\n", "id,name\n1,a\n2,b\n3,"] {
        Sandbox::new()
            .with("t", table)
            .prints("lanework runs t --column id --format ranges", "1-3\n");
    }
}

#[test]
fn round_numbers_are_read_as_r_writes_them() {
    let sandbox = Sandbox::new();
    sandbox.prints(
        "lanework runs -s '-2e+05 99999 1e+05 100001 1.1e+07' --format ranges",
        "-200000,99999-100001,11000000\n",
    );
    for number in ["1.23E+05", "1E+05", "1.23457e+06", "1.23457e+11", "1.2e+05", "1.0e+07"] {
        sandbox.fails(&format!("lanework runs -s '[1 {number}]'"), "may have been rounded");
    }
    sandbox.fails("lanework runs -s '[1e+99999999999]'", "does not fit in 64 bits");
}

#[test]
fn a_header_of_python_2_is_read() {
    let header = "{'descr': '|u1', 'fortran_order': False, 'shape': (3L,), }\n";
    let file =
        [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), b"1LM"].concat();
    Sandbox::new().with("a.npy", file).prints("lanework runs a.npy --format ranges", "49,76-77\n");
}

#[test]
fn dates_give_runs_of_days() {
    let sandbox = Sandbox::new().with(
        "times",
        "2024-02-28 23:10:00\n2024-02-29 00:05:00\n2024-02-29 08:00:00\n2024-03-03 12:00:00\n",
    );
    sandbox.prints(
        "lanework runs --no-header times",
        "0→2→2024-02-28→2024-02-29→2\n3→3→2024-03-03→2024-03-03→1\n",
    );
    for groups in ["", "--group-by who"] {
        let ran = sandbox.run(&format!("printf 'who,day\\na,2024-01-02\\na,2024-01-01\\n' | lanework runs --column day {groups}"));
        assert!(ran.code == Some(0) && ran.err.contains("out of order"), "{ran:?}");
    }
    sandbox.prints("lanework runs --format ranges times", "2024-02-28/2024-02-29,2024-03-03\n");
    sandbox.prints(
        "lanework runs --gaps --format jsonl times",
        "{\"first_missing\":\"2024-03-01\",\"last_missing\":\"2024-03-02\"}\n",
    );
    for times in [
        "2024-01-31 9:00 AM",
        "[\"2024-01-31 10:00\"]",
        "day\n2024-01-31 10:00:00 +0100\n",
        "2024-01-31T10:00Z[UTC]",
    ] {
        sandbox.prints(&format!("lanework runs --format ranges -s '{times}'"), "2024-01-31\n");
    }
    sandbox.fails("printf 'NaT\\n2024-01-02\\n' | lanework runs", "line 1: 'NaT' is not a date");
    sandbox.fails("lanework runs -s 2024-01-02T9999junk", "is not a whole number");
    sandbox.fails("printf 'day\\n03/04/2024\\n' | lanework runs", "'03/04/2024' is ambiguous");
    sandbox.fails(
        "lanework runs -s '2023-02-28 2023-02-29'",
        "'2023-02-29' is no day of the calendar",
    );
    sandbox.fails("printf '2023-02-28\\n7\\n' | lanework runs", "line 2: '7' is not a date");
    sandbox.fails(
        "lanework runs --gaps -s '2023-02-28 2023-02-01'",
        "2023-02-01 is less than 2023-02-28",
    );
    sandbox.fails("lanework count --by int times", "is a date");
}

#[test]
fn groups_need_a_table_whose_rows_have_values() {
    let sandbox = Sandbox::new().with("t.csv", "who,n\na,5\n,\nb,9\na,3\nb,\n");
    let job = "lanework runs --group-by who --column n";
    sandbox.prints(
        &format!("head -n 5 t.csv | {job} --sort --gaps"),
        "group→first_missing→last_missing\na→4→4\n",
    );
    sandbox.fails(&format!("{job} t.csv"), "data row 4: its value is empty");
    sandbox.fails(&format!("{job} t.csv --gaps"), "data row 3: 3 is less than 5 before it");
    sandbox.fails(&format!("{job} t.csv --format ranges"), "only as table, tsv");
    sandbox.fails(
        &format!("printf 'who,n,x\\na,1,2\\n,,2\\n' | {job}"),
        "data row 2: its value is empty",
    );
    sandbox.fails(
        &format!("printf 'n,x,who\\n11,2,a\\n1' | {job}"),
        "line 3: the input ends within a row",
    );
    sandbox.fails(&format!("printf 'who,n\\na,1\\na,x\\n\\377,3\\n' | {job}"), "data row 2: ");
    sandbox.fails(
        "tail -n 5 t.csv | lanework runs --group-by 1 --column 2",
        "start the table with a header",
    );
    sandbox.fails("lanework runs --group-by whom --column n t.csv", "there is no column 'whom'");
}
