//! Particles in a text table, parsed in blocks of lines.

use std::{fs::File, ops::Range, os::unix::fs::FileExt, path::Path};

use anyhow::{Context, Result, ensure};
use plumetrace_base::delimited::{Header, Row};

use super::{
    columns::{Columns, find_position},
    layout::DumpLayout,
    rows::{Buffers, Needs, Reader, Rows, Tile, Visit, Wanted, id_of_text},
    totals::Totals,
};
use crate::store::{open_text, read_text_start};

const BLOCK_BYTES: usize = 1 << 20;
const LONGEST_LINE: usize = 1 << 16;

pub(super) struct CsvTable {
    pub header: Header,
    pub columns: Columns,
    /// A column in use, and a later one of the same name, which must agree with it.
    twins: Vec<[usize; 2]>,
    totals: Totals,
}

pub(super) struct CsvReader<'a> {
    table: &'a CsvTable,
    file: File,
    length: usize,
    needs: Needs,
}

impl CsvTable {
    pub fn new(path: &Path, layout: &DumpLayout) -> Result<Self> {
        let text = read_text_start(path, LONGEST_LINE as u64)?;
        ensure!(!text.trim().is_empty(), "it is empty");
        ensure!(
            !text.contains('\0'),
            "it is neither HDF5, NumPy, Parquet nor UTF-8 text, or its start is damaged"
        );
        let header = Header::above_numbers(&text, &|names| find_position(names, layout).map(drop))?;
        let (names, columns) = (&header.names, Columns::find(&header.names, layout)?);
        let pairs =
            columns.used().flat_map(|used| (used + 1..names.len()).map(move |at| [used, at]));
        let twins = pairs.filter(|&[a, b]| names[a] == names[b] && !layout.has_index(a)).collect();
        Ok(Self { totals: Totals::new(&header, &text, columns.id), header, columns, twins })
    }

    pub fn reader(&self, path: &Path, needs: Needs) -> Result<CsvReader<'_>> {
        let file = open_text(path)?;
        Ok(CsvReader { table: self, length: file.metadata()?.len() as usize, file, needs })
    }
}

impl Reader for CsvReader<'_> {
    fn tiles(&self) -> Vec<Tile> {
        Tile::cover([self.length, 1], [BLOCK_BYTES, 1])
    }

    fn read(&self, tile: &Tile, buffers: &mut Buffers, _: Wanted, visit: Visit) -> Result<()> {
        let (start, end) = (self.line_start(tile.rows.start)?, self.line_start(tile.rows.end)?);
        let bytes = self.bytes(start..end)?;
        let text = encoding_rs::UTF_8.decode_without_bom_handling(&bytes).0;
        let mut parse = |lines_before: usize| -> Result<()> {
            let mut body = self.table.header.body(&text, lines_before);
            while let Some(row) = body.next_row()? {
                self.push(row, &mut buffers.rows)?;
            }
            Ok(())
        };
        // Only a message needs the earlier lines counted.
        let header_lines = if start == 0 { 0 } else { self.table.header.lines() };
        parse(header_lines)
            .map_err(|error| parse(self.lines_before(start)).err().unwrap_or(error))?;
        visit(&buffers.rows)
    }
}

impl CsvReader<'_> {
    fn bytes(&self, range: Range<usize>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.len()];
        self.file.read_exact_at(&mut bytes, range.start as u64)?;
        Ok(bytes)
    }

    /// The place in the file of the first line that starts after `offset`.
    fn line_start(&self, offset: usize) -> Result<usize> {
        if offset == 0 {
            return Ok(0);
        }
        let end = self.length.min(offset + LONGEST_LINE);
        let bytes = self.bytes(offset..end)?;
        let find = |mark: u8| bytes.iter().position(|&byte| byte == mark);
        let start = find(b'\n').or_else(|| find(b'\r')).map(|at| offset + at + 1);
        start
            .or((end == self.length).then_some(end))
            .with_context(|| format!("a line is longer than {LONGEST_LINE} bytes"))
    }

    fn lines_before(&self, end: usize) -> usize {
        let blocks = (0..end)
            .step_by(BLOCK_BYTES)
            .flat_map(|start| self.bytes(start..end.min(start + BLOCK_BYTES)));
        blocks.flatten().filter(|&byte| byte == b'\n').count()
    }

    fn push(&self, row: Row, rows: &mut Rows) -> Result<()> {
        let CsvTable { columns, twins, totals, .. } = self.table;
        if totals.is_one(row)? {
            return Ok(());
        }
        for &[used, twin] in twins {
            ensure!(
                row.cell(used) == row.cell(twin) || row.number(used).ok() == Some(row.number(twin)?),
                row.fault(used, &format!("differs from the other column of that name: choose by index, {used} or {twin}"))
            );
        }
        if let Some(column) = columns.time {
            rows.time.push(row.time(column)?);
        }
        if self.needs.positions {
            for (values, &column) in rows.position.iter_mut().zip(&columns.position) {
                values.push(row.number(column)?);
            }
            rows.weight.extend(columns.weight.map(|column| row.number(column)).transpose()?);
        }
        rows.id.extend(columns.id.filter(|_| self.needs.ids).map(|at| id_of_text(row.cell(at))));
        rows.count += 1;
        if let Some(column) = columns.source {
            ensure!(!row.cell(column).is_empty(), row.fault(column, "names no source"));
            rows.push_source(row.name(column)?)?;
        }
        Ok(())
    }
}
