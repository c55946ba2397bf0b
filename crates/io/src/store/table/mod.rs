//! Tables of results: polars' data frames, stored as CSV or as Parquet with our metadata.

mod columns;
mod kind;
mod parquet;
mod reader;
mod writer;

pub use columns::{Columns, data_frame, integers, numbers, single_numbers, texts};
pub use kind::TableKind;
pub(crate) use parquet::ParquetFile;
pub use polars::prelude::{Column, DataFrame};
pub use reader::TableReader;
pub(crate) use reader::read_table;
pub use writer::{TableWriter, csv_bytes, ensure_table_name, write_table};

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;

    const NUMBERS: &TableKind = &TableKind { rows: "numbers", columns: &["n"] };

    #[test]
    fn parquet_keeps_columns_and_metadata_and_csv_escapes_formulas() {
        let folder = tempfile::tempdir().unwrap();
        let columns =
            [integers("n", [1, -2]), numbers("x", [0.5, 1.5]), texts("=a", ["=SUM(A1)", "-x"])];
        let (frame, metadata) = (data_frame(columns).unwrap(), json!({"format_version": 1}));
        let (parquet, csv) = (folder.path().join("t.parquet"), folder.path().join("t.csv"));
        write_table(&parquet, NUMBERS, &frame, &metadata).unwrap();
        write_table(&csv, NUMBERS, &frame, &metadata).unwrap();
        assert_eq!(read_table(&parquet).unwrap(), (frame, metadata));
        assert_eq!(fs::read_to_string(csv).unwrap(), "n,x,'=a\n1,0.5,'=SUM(A1)\n-2,1.5,-x\n");
    }

    #[test]
    fn batches_of_any_size_give_the_same_file_and_an_unfinished_one_leaves_none() {
        let folder = tempfile::tempdir().unwrap();
        let value = |row: i64| row * row % 1009 - 500;
        let write = |name: &str, batch: i64, finish: bool| {
            let mut writer = TableWriter::create(&folder.path().join(name), NUMBERS).unwrap();
            for first in (0..600_000).step_by(batch as usize) {
                let rows = (first..first + batch).map(value);
                writer.push(&data_frame([integers("n", rows)]).unwrap()).unwrap();
            }
            finish.then(|| writer.finish(&json!(null)).unwrap());
            fs::read(folder.path().join(name)).ok()
        };
        assert_eq!(write("a.parquet", 100_000, false), None);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
        assert!(write("a.parquet", 600_000, true) == write("b.parquet", 50_000, true));
        assert!(write("a.csv", 600_000, true) == write("b.csv", 50_000, true));
        let reader = TableReader::open(&folder.path().join("b.parquet")).unwrap();
        let batches = reader.batches().map(|batch| batch.unwrap().integers("n").unwrap());
        assert!(batches.flatten().eq((0..600_000).map(value)));
    }

    #[test]
    fn any_rows_of_a_large_group_are_read_and_a_file_cut_meanwhile_is_an_error() {
        use polars::prelude::ParquetWriter;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("theirs.parquet");
        let (few, many) = (|row: i64| row / 7 % 13, |row: i64| row as f64 / 3.0);
        let columns = [integers("few", (0..9000).map(few)), numbers("many", (0..9000).map(many))];
        let writer = ParquetWriter::new(fs::File::create(&path).unwrap());
        writer.with_data_page_size(Some(2000)).finish(&mut data_frame(columns).unwrap()).unwrap();
        let reader = TableReader::open(&path).unwrap();
        for rows in [0..1, 0..9000, 249..251, 4000..6001, 8999..9000] {
            let frame = reader.rows_in_group(rows.start as usize..rows.end as usize).unwrap();
            assert!(frame.integers("few").unwrap().into_iter().eq(rows.clone().map(few)));
            assert!(frame.numbers("many").unwrap().into_iter().eq(rows.map(many)));
        }
        fs::File::options().write(true).open(&path).unwrap().set_len(100).unwrap();
        assert!(reader.whole().is_err());
    }

    #[test]
    fn an_empty_table_keeps_its_columns() {
        let folder = tempfile::tempdir().unwrap();
        let frame = data_frame([integers("n", [])]).unwrap();
        for name in ["t.parquet", "t.csv"] {
            write_table(&folder.path().join(name), NUMBERS, &frame, &json!(null)).unwrap();
        }
        assert_eq!(read_table(&folder.path().join("t.parquet")).unwrap().0, frame);
        assert_eq!(fs::read_to_string(folder.path().join("t.csv")).unwrap(), "n\n");
    }
}
