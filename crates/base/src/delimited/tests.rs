use anyhow::{Result, ensure};
use ndarray::array;

use super::*;

fn probabilities(text: &str) -> Result<ndarray::Array2<f64>> {
    matrix(text, "a probability", |value| (0.0..=1.0).contains(&value))
}

/// The first two columns, of a table whose header has an x or else is absent.
fn pairs(text: &str) -> Result<Vec<[f64; 2]>> {
    let header = Header::above_numbers(text, &|names| {
        ensure!(names[0] == if text.contains('x') { "x" } else { "0" }, "no x");
        Ok(())
    })?;
    let (mut body, mut pairs) = (header.body(text, 0), Vec::new());
    while let Some(row) = body.next_row()? {
        pairs.push([row.number(0)?, row.number(1)?]);
    }
    Ok(pairs)
}

fn walk(text: &str) -> Result<String> {
    let (mut records, mut steps) = (Records::new(text, &[&["obs"], &["act"]])?, String::new());
    while let Some(record) = records.next_record()? {
        steps += &format!("{}>{} ", record.filled(&["obs"])?, record.get(&["act"]).unwrap());
    }
    Ok(steps)
}

#[test]
fn a_matrix_reads_the_same_however_it_was_saved() {
    for text in [
        "0 0.5 1\n0.25 0.125 0\n",
        "# run 3\r\n0,0.5,1\r\n\r\n0.25,0.125,0,\r\n,,\r\n",
        "Plume of run 3\na;b;c\n0;0,5;1\n0,25;0,125;0",
        "0\t0,5\t1\r0,25\t0,125\t0\r",
        "\"0\", \"0.5\", \"1\"\n2.5D-1, 1.25e-1, 0 # last",
    ] {
        assert_eq!(probabilities(text).unwrap(), array![[0.0, 0.5, 1.0], [0.25, 0.125, 0.0]]);
    }
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for text in [
        "x,y,id\n0.5,2,1\n3,4,2",
        "x and y of run 3\n\nx;y;id\nm;m;-\n0,5;2;1\n;;\nx;y;id\n3;4;2;\n",
        "# by my own solver\n# x y id\n  0.5   2 1\n# a \"pause\n3\t4 2\r\n",
        "\"x\" \"y\"\n\"7\" 0.5 2\n\"9\" 3 4\n",
        "x y\n1 0.5 2\n2 3 4\n",
        "x,y,note\n0.5,2,\"two\nlines\"\n3,4,\n",
        "0,1\n0.5,2\n3,4\n",
        "% bare\n0,5 2 a\n3 4 b # last\n",
    ] {
        assert_eq!(pairs(text).unwrap(), [[0.5, 2.0], [3.0, 4.0]], "{text}");
    }
}

#[test]
fn names_keep_their_marks_and_comments_are_skipped() {
    for text in [
        "obs,act\n#,up\nb\n",
        "On obs and act\n# Obs;Act\n# a remark\n#;up\n\nobs;act\nb;\n",
        "obs  act\n#  up\n# a longer remark\nb\n",
    ] {
        assert_eq!(walk(text).unwrap(), "#>up b> ", "{text}");
    }
}

#[test]
fn a_fault_is_named_with_its_place() {
    let matrix = |text| probabilities(text).unwrap_err();
    for (error, message) in [
        (matrix("0 1\n0\n"), "line 2 has 1 values"),
        (matrix("0 1\r\n\r\n0 35\r\n"), "line 3, column 2: `35`"),
        (matrix("o.1 0.2 0.3\n0 0 0"), "line 1, column 1: `o.1`"),
        (matrix("0,,1\n0,0,1"), "line 1, column 2"),
        (matrix("#DIV/0!,0,1\n0,0,1"), "line 1, column 1: `#DIV/0!`"),
        (matrix("NA,NA,0.1\n0,0,1"), "line 1, column 1: `NA`"),
        (matrix("about 0.1,0,1\n0,0,1"), "line 1, column 1: `about"),
        (matrix("title\n"), "no rows"),
        (pairs("x,y\n#DIV/0!,1\n2,3").unwrap_err(), "line 2, column x: `#DIV/0!`"),
        (pairs("#REF!,1,5\n2,3,5").unwrap_err(), "line 1, column 0: `#REF!`"),
        (pairs("x,y,z\n1,2\n3,4,5").unwrap_err(), "line 2 has 2 fields"),
        (pairs("x,y\n1,2,3\n1,4,5").unwrap_err(), "line 2 has 3 fields"),
        (walk("obs,act\na,\"up\nb,up\n").unwrap_err(), "line 2 has a field that runs on"),
        (walk("obs,act\n\ncaf\u{fffd},up\n").unwrap_err(), "line 3, column obs"),
    ] {
        assert!(error.to_string().contains(message), "{error}, not {message}");
    }
}

#[test]
fn dates_are_read_only_where_their_order_is_certain() {
    for date in [
        "2024-02-01 13:00:00.5",
        "2024-02-01T13:00:00.500Z",
        "2024-02-01 14:00:00.5+01:00",
        "2024/02/01 1:00:00.5 PM",
        "01.02.2024 13:00:00,5",
        "01-Feb-2024 13:00:00.5",
        "19754 days 13:00:00.500000",
    ] {
        assert_eq!(seconds(date), Some(1_706_792_400.5), "{date}");
    }
    assert_eq!(seconds("00:01:30"), Some(90.0));
    for unclear in ["01/02/2024", "01/02/24", "01-02-24", "2024-02-30", "noon"] {
        assert_eq!(seconds(unclear), None, "{unclear}");
    }
}
