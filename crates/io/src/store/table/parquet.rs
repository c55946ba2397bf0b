//! Some rows of a column of anyone's Parquet file.
//!
//! The pages are read and not mapped: a mapped file that is cut short meanwhile ends the process.

use std::{
    fs::File,
    io::{self, BufReader, Cursor, Read},
    ops::Range,
    os::unix::fs::FileExt,
    path::Path,
};

use anyhow::{Context, Result, ensure};
use polars_arrow::{array::Array, datatypes::Field};
use polars_buffer::Buffer;
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, FileMetadata, Filter, PageReader,
    column_iter_to_arrays, read_metadata,
};
use polars_parquet_format::{PageHeader, thrift::protocol::TCompactInputProtocol};

pub(super) const METADATA_KEY: &str = "plumetrace";
/// Most headers are far shorter. Those with long texts as statistics take several reads.
const HEADER_BYTES: usize = 256;

pub struct ParquetFile {
    file: File,
    bytes: u64,
    pub metadata: FileMetadata,
}

/// Parts of a column chunk that together are a shorter one.
struct Pages {
    spans: Vec<Range<u64>>,
    rows_skipped: usize,
}

impl ParquetFile {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let metadata = read_metadata(&mut file).context("it is truncated or damaged")?;
        Ok(Self { bytes: file.metadata()?.len(), file, metadata })
    }

    /// Decodes rows that lie in one row group.
    pub fn decode(&self, field: &Field, mut rows: Range<usize>) -> Result<Vec<Box<dyn Array>>> {
        let mut groups = self.metadata.row_groups.iter();
        let group = loop {
            let group = groups.next().context("it has fewer rows than it says")?;
            match rows.start.checked_sub(group.num_rows()) {
                Some(start) => rows = start..start + rows.len(),
                None => break group,
            }
        };
        let (mut readers, mut types, mut skipped) = (Vec::new(), Vec::new(), 0);
        for column in group.columns_under_root_iter(&field.name).context("a row group lacks it")? {
            ensure!(column.byte_range().end <= self.bytes, "it is truncated");
            // The pages of a list or struct do not say which rows they hold.
            let pages = if field.dtype().is_nested() || rows.len() == group.num_rows() {
                Pages { spans: vec![column.byte_range()], rows_skipped: 0 }
            } else {
                self.pages_with(column, &rows).context("it is truncated or damaged")?
            };
            let stored = Cursor::new(self.read(&pages.spans).context("it is truncated")?);
            let reader = PageReader::new(stored, column, Vec::new(), usize::MAX);
            readers.push(BasicDecompressor::new(reader, Vec::new()));
            types.push(&column.descriptor().descriptor.primitive_type);
            skipped = pages.rows_skipped;
        }
        let filter = Some(Filter::new_ranged(rows.start - skipped, rows.end - skipped));
        let arrays = column_iter_to_arrays(readers, types, field.clone(), filter)?.0;
        let decoded: usize = arrays.iter().map(|array| array.len()).sum();
        ensure!(decoded == rows.len(), "it is damaged");
        Ok(arrays)
    }

    /// The dictionary, if there is one, and the pages that hold any of `rows`.
    fn pages_with(&self, column: &ColumnChunkMetadata, rows: &Range<usize>) -> Result<Pages> {
        let mut pages = Pages { spans: Vec::new(), rows_skipped: 0 };
        let (mut start, mut rows_seen) = (column.byte_range().start, 0);
        while rows_seen < rows.end {
            let (header, end) = self.page_at(start)?;
            ensure!(end <= column.byte_range().end, "a page lies outside its column");
            let count = (header.data_page_header.map(|page| page.num_values))
                .or(header.data_page_header_v2.map(|page| page.num_values));
            rows_seen += usize::try_from(count.unwrap_or(0))?;
            if count.is_some() && rows_seen <= rows.start {
                pages.rows_skipped = rows_seen;
            } else {
                pages.spans.push(start..end);
            }
            start = end;
        }
        Ok(pages)
    }

    /// A page's header, and where the page ends.
    fn page_at(&self, offset: u64) -> Result<(PageHeader, u64)> {
        let mut bytes = BufReader::with_capacity(HEADER_BYTES, ReadAt { file: &self.file, offset });
        let mut protocol = TCompactInputProtocol::new(&mut bytes, i32::MAX as usize);
        let header = PageHeader::read_from_in_protocol(&mut protocol)?;
        let body = bytes.get_ref().offset - bytes.buffer().len() as u64;
        let end = body + u64::try_from(header.compressed_page_size)?;
        Ok((header, end))
    }

    fn read(&self, spans: &[Range<u64>]) -> io::Result<Buffer<u8>> {
        let length = |span: &Range<u64>| (span.end - span.start) as usize;
        let (mut bytes, mut filled) = (vec![0; spans.iter().map(length).sum()], 0);
        for span in spans {
            self.file.read_exact_at(&mut bytes[filled..][..length(span)], span.start)?;
            filled += length(span);
        }
        Ok(Buffer::from_vec(bytes))
    }
}

/// Threads share the file, so none may move its position.
struct ReadAt<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for ReadAt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}
