//! Numbers in every form that is read, and in those that are refused, with chunks cut anywhere.

use proptest::prelude::*;

use super::{chunk_sizes, outcome};
use crate::Engine;
use crate::files::{Dtype, Inputs, Output, Runs, Source};
use crate::testing::config;

/// The values that are read, and the error that follows them.
fn read(inputs: &Inputs, chunk_size: usize) -> (Vec<i128>, Option<String>) {
    // No step is this long, so each value is a run, which the next one closes.
    let job = Runs::new().steps(i128::MAX..);
    let (rows, result) =
        outcome(chunk_size, |engine, output| job.run(engine, inputs, output).map(|()| 0));
    (
        rows.lines().map(|row| row.split('\t').nth(2).unwrap().parse().unwrap()).collect(),
        result.err(),
    )
}

fn inputs(bytes: impl Into<Vec<u8>>, column: &str) -> Inputs {
    let inputs = Inputs::new([Source::bytes(bytes)]);
    if column.is_empty() { inputs } else { inputs.column(column) }
}

/// Values of any number of digits that fit one 64-bit type.
fn values() -> impl Strategy<Value = Vec<i128>> {
    let signed = (any::<i64>(), 0..64).prop_map(|(bits, shift)| i128::from(bits >> shift));
    let unsigned = (any::<u64>(), 0..64).prop_map(|(bits, shift)| i128::from(bits >> shift));
    prop_oneof![prop::collection::vec(signed, 2..120), prop::collection::vec(unsigned, 2..120)]
}

pub(crate) fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}  \n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_layout_gives_the_values_or_the_line_of_the_bad_one(
        values in values(),
        (head, row, tail, column) in prop::sample::select(&[
            ("", "@\n", "", ""),
            ("\u{feff}Orders, May\n\nid\n", "@\n", "\n", ""),
            ("id;;\n;;\n", "@;;\n", ";;\n", ""),
            ("Title;;\nname;id;note\n", "a,b;@;\"two\n;\"\"lines\"\n", "", "id"),
            ("", "x y\t@\n", "", "2"),
            ("a   id\n", " x  @ \n", "", "id"),
            ("[", "@,\n", "]\n", ""),
            ("", "@ ", "\n\n", ""),
        ]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"]),
        bad in prop::option::of(2..120usize),
        seed: u64,
        chunk_size in chunk_sizes(),
    ) {
        let (mut random, mut text, mut bad_line) = (fastrand::Rng::with_seed(seed), head.to_owned(), None);
        for (index, value) in values.iter().enumerate() {
            let cell = match random.usize(..60) {
                _ if Some(index) == bad => "10.5".to_owned(),
                0 => format!("{value}.0"),
                1 => format!("\"{value}\""),
                2 => format!("{value:+025}"),
                _ => value.to_string(),
            };
            text += &row.replace('@', &cell);
            if Some(index) == bad {
                bad_line = Some(text.trim_end_matches('\n').matches('\n').count() + 1);
            }
            if row.ends_with('\n') && random.usize(..20) == 0 {
                text += "\n";
            }
        }
        let (found, error) = read(&inputs((text + tail).replace('\n', line_end), column), chunk_size);
        let expected = bad_line.map(|line| format!("inline text: line {line}: '10.5' is not a whole number"));
        assert_eq!(error, expected);
        assert_eq!(found, values[..bad_line.and(bad).map_or(values.len(), |bad| bad - 1)]);
    }

    #[test]
    fn arrays_give_their_values(
        bytes in prop::collection::vec(any::<u8>(), 0..400),
        width in prop::sample::select(&[1, 2, 4, 8]),
        kind in prop::sample::select(&["i", "u"]),
        order in prop::sample::select(&["raw", "<", ">"]),
        chunk_size in chunk_sizes(),
    ) {
        let bytes = &bytes[..bytes.len() / width * width];
        let value = |bytes: &[u8]| {
            let mut bytes = bytes.to_vec();
            if order != ">" {
                bytes.reverse();
            }
            let sign = if kind == "i" && bytes[0] >= 0x80 { -1 } else { 0 };
            bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte))
        };
        let inputs = match order {
            "raw" => inputs(bytes, "").kind(crate::files::Kind::Raw).dtype(format!("{kind}{}", 8 * width).parse().unwrap()),
            _ => inputs(npy(&format!("{order}{kind}{width}"), &format!("({},)", bytes.len() / width), bytes), ""),
        };
        assert_eq!(read(&inputs, chunk_size), (bytes.chunks(width).map(value).collect(), None));
    }
}

#[test]
fn lists_and_tables_as_programs_write_them() {
    let vcf = "##contig=<ID=chr1,length=5>\n".repeat(5000) + "#CHROM\tPOS\n1\t10\n1\t11\n2\t19\n";
    let cases = [
        ("10 11 19", ""),
        ("10,11;19\n", ""),
        ("[ 10 11\n 19 ]", ""),
        ("(10, 11, 19,)", ""),
        ("[\"10\", \"11\", \"19\"]", ""),
        ("10\n11\n19", "1"),
        ("[Report 2024]\nSample ID\n10\n 11\u{a0}\n+19\n", ""),
        ("1.000000000000000000e+01\n1.1E1\n19.\n", ""),
        ("sep=;\nid;price\n10,0;1,5\n11,00;2,5\n19;3\n", "ID"),
        (",0\n0,10\n1,11\n2,19\n", "2"),
        (",id\n0,10\n1,11\n2,19\n", "id"),
        (";10\n;11\n;19\n", ""),
        ("id,,\nname,id,x\na,10,\nb,11\nc,19,z\n", "id"),
        ("name,2023,2024\na,10,1\nb,11,2\nc,19,3\n", "2023"),
        ("##made by a tool\n#CHROM\tPOS\tINFO\n1\t10\ta;b,c\n1\t11\td;e,f\nX\t19\tg;h,i\n", "POS"),
        ("# x y\n1 10\n2 11\n3 19\n", "y"),
        ("X\t10\n1\t11\n2\t19\n", "2"),
        ("a\t\"two\nlines\"\t10\nb\t5\" wide\t11\nc\t\t19\n", "3"),
        (&vcf, "POS"),
        ("a|b\n10|x\n11|y\n19|z\n", "1"),
    ];
    for (text, column) in cases {
        assert_eq!(read(&inputs(text, column), 3), (vec![10, 11, 19], None), "{text}");
    }
    for (text, column) in [
        ("100,200,300", ""),
        ("100 200 300", ""),
        ("[100,200,\n 300]", ""),
        ("3 100\n4 200\n5 300\n", "2"),
    ] {
        assert_eq!(read(&inputs(text, column), 3), (vec![100, 200, 300], None), "{text}");
    }
    for (text, column) in
        [("", ""), ("", "id"), ("\n \n", ""), ("[]", ""), ("id\n", ""), ("a,b\n", "b")]
    {
        assert_eq!(read(&inputs(text, column), 3), (vec![], None), "{text}");
    }
}

#[test]
fn what_is_ambiguous_or_out_of_range_is_refused() {
    let long = format!("1\n{}2\n", "0".repeat(300));
    let cases = [
        ("1,000\n1,001\n1,002\n", "", "line 1: '1,000' is ambiguous"),
        ("id\n999\n1,000\n1,001\n", "1", "line 3: '1,000' is ambiguous"),
        ("id\n\"1,000\"\n\"1,001\"\n", "", "line 2: '1,000' is ambiguous"),
        ("id\n1 000\n1 001\n", "", "line 2: '1 000' is ambiguous"),
        ("1,000", "", "line 1: '1,000' is ambiguous"),
        ("998 999 1,200", "", "line 1: '1,200' is ambiguous"),
        ("[1,200, 1,300]", "", "line 1: '1,200' is ambiguous"),
        ("999 1 000", "", "line 1: '1 000' is ambiguous"),
        ("Order ID\n1 000\n1 001\n", "1", "line 2: '1 000' is ambiguous"),
        ("1,000.0\n1,001.0\n", "1", "line 1: '1,000.0' is ambiguous"),
        ("id,name\n1,000,a\n1,001,b\n", "1", "line 2: '1,000' is ambiguous"),
        ("1\n2\n# end\n", "", "line 3: '# end' is not"),
        ("1\0\0\0", "", "--dtype"),
        ("1,2\n3,4\n5,6\n", "3", "there is no column '3'"),
        ("id,x\n1,a\n1,000,\n3,c\n4,d\n", "id", "line 3: this row has 3 columns"),
        ("id\tx\nr1\t1\t\nr2\t2\t5\n", "id", "the header has 2 columns"),
        ("id,x\n1,a\n2,\"b\n3,c\n4,\"d\n5,e\n", "id", "line 5: a stray quote"),
        ("id\tx\n1\t\"\n2\t\"\n3\tc\n", "id", "line 3: a stray quote"),
        ("7\n1.000\n", "", "line 2: '1.000' is ambiguous"),
        ("7\n1.23457E+11\n", "", "line 2: '1.23457E+11' may have been rounded"),
        ("10.5\n11\n", "", "line 1: '10.5' is not a whole number"),
        ("NA\n11\n", "", "line 1: 'NA' is not"),
        ("12x\n13\n", "", "line 1: '12x' is not"),
        ("one\ntwo\nthree\n", "", "line 2: 'two' is not"),
        ("1\n2\n3,0\n4\n5\n", "", "line 3: '3,0' is not"),
        ("1\n-\n", "", "line 2: '-' is not"),
        ("1\n\u{1b}[2J\n", "", "'\\x1b[2J' is not"),
        (&long, "", "line 2: a cell that is too long"),
        ("18446744073709551616\n", "", "line 1: '18446744073709551616' does not fit"),
        ("0\n-9223372036854775809\n", "", "line 2: '-9223372036854775809' does not fit"),
        (
            "-1\n0\n9223372036854775808\n0\n0\n0\n0\n0\n0\n",
            "",
            "line 3: 9223372036854775808 is out of range",
        ),
        ("1,,2", "", "line 1: no value before ','"),
        ("[1, 2\n", "", "line 1: the list ends without its ']'"),
        ("[1]\n[2]", "", "line 2: '[' after the end of the list"),
        ("[1, 2]", "1", "a list in brackets has no columns"),
        ("id,name\n1,a\n", "", "choose a column with --column; the columns are: 1 'id', 2 'name'"),
        ("1 2\n3 4\n", "", "the columns are: 1 to 2"),
        (
            "id,name\n1,a\n",
            "age",
            "line 1: there is no column 'age'; the columns are: 1 'id', 2 'name'",
        ),
        ("id,name\n1,a\n", "3", "there is no column '3'"),
        ("id,id\n1,2\n", "id", "several columns are called 'id'"),
        ("id\tage\nr1\t1\t40\nr2\t2\t50\n", "age", "the header has 2 columns, but a row has 3"),
        ("id,name\n1,a\n,b\n3,c\n", "id", "line 3: the cell in column 1 is empty"),
        ("name,id\na,x\nb,2\n", "2", "line 2: 'x' is not"),
        (
            "id,name\n1,a\n1,000,b\n3,c\n4,d\n",
            "id",
            "line 3: this row has 3 columns, but the table has 2",
        ),
        (
            "a b c\n1 2 3\n4 6\n7 8 9\n1 2 3\n",
            "b",
            "line 3: this row has 2 columns, but the table has 3",
        ),
        ("id,name\n1,a\n2,\"b\n3,c\n", "id", "line 3: a quote is never closed"),
    ];
    for (text, column, message) in cases {
        let error = read(&inputs(text, column), 20).1;
        assert!(error.as_ref().is_some_and(|error| error.contains(message)), "{text}: {error:?}");
    }
}

#[test]
fn bad_arrays_are_refused() {
    let cases = [
        (inputs([0; 7], "").dtype(Dtype::I32), "index 1: a length of 7 bytes is no multiple of 4"),
        (inputs(npy("<f8", "(1,)", &[0; 8]), ""), "the array holds floats of type '<f8'"),
        (inputs(npy("<i2", "(3,)", &[0; 5]), ""), "index 2: the array of 3 values is truncated"),
        (
            inputs(npy("<i2", "(1,)", &[0; 30]), ""),
            "index 1: the array has 1 values, but more follows",
        ),
        (inputs(npy("|u1", "(2, 3)", &[0; 6]), ""), "the shape [2, 3]"),
        (inputs(npy("|u1", "(1,)", &[0]), "").dtype(Dtype::I8), "holds u8, not i8"),
        (inputs(npy("|u1", "(1,)", &[0]), "id"), "has no columns"),
        (inputs(&npy("|u1", "(1,)", &[0])[..20], ""), "the .npy header: it is truncated"),
    ];
    for (inputs, message) in cases {
        let error = read(&inputs, 3).1;
        assert!(
            error.as_ref().is_some_and(|error| error.contains(message)),
            "{message}: {error:?}"
        );
    }
}

#[test]
fn a_doubtful_start_gets_a_note() {
    let cases = [
        ("id\n1\n", "", 0),
        ("id,x\n1,2\n", "2", 0),
        ("id\nunknown\n1\n", "", 1),
        ("id\n", "", 1),
        ("X,10\n1,11\n2,12\n", "2", 1),
        (",a\n2,b\n3,c\n", "1", 1),
        ("a,5\nb,6\n", "5", 1),
    ];
    for (text, column, notes) in cases {
        let engine = Engine::cpu();
        Runs::new().run(&engine, &inputs(text, column), Output::writer(Vec::new())).unwrap();
        assert_eq!(engine.monitor().notes().len(), notes, "{text}");
    }
}

#[test]
fn binary_bytes_fail_alike_in_any_blocks() {
    let row = |id: u32| [b"a\xff", id.to_string().as_bytes(), b"\n"].concat();
    let text = [&b"a\xffid\n"[..], &Vec::from_iter((0..300).flat_map(row)), &b"7\n".repeat(300)];
    for chunk_size in [1, 30, 1 << 16] {
        let (values, error) = read(&inputs(text.concat(), "id"), chunk_size);
        assert!(values.len() <= 300 && error.unwrap().contains("line 302"), "{chunk_size}");
    }
}
