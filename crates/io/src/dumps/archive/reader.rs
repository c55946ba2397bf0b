//! Cutting the open datasets of one piece into tiles, and decoding those.

use std::ops::Range;

use anyhow::Result;

use super::scheme::ArrayAxes;
use crate::{
    arrays::{Array, Block, Field, Number, Region, TILE_BYTES},
    dumps::rows::{Buffers, Reader, Rows, Tile, Visit, Wanted},
};

/// Where each particle's history is contiguous, a tile spans many frames, and is larger.
const HISTORY_TILE_BYTES: usize = 4 << 20;
const HISTORY_TILE_FRAMES: usize = 128;
const ROWS_PER_VISIT: usize = 4096;

#[derive(Default)]
pub struct ArrayReader {
    pub(super) inputs: Vec<Input>,
    /// The particles and the frames in the piece's arrays.
    pub(super) size: [usize; 2],
    /// In a ragged array, the row after each frame.
    pub(super) frame_ends: Vec<usize>,
    pub(super) position: Vec<Quantity>,
    pub(super) weight: Option<Quantity>,
    pub(super) time: Option<Quantity>,
    /// Whether rows without a time may fill out tracks of unequal length.
    pub(super) may_be_padded: bool,
    pub(super) id: Option<IdSource>,
    pub(super) source: Option<Column>,
}

pub(super) enum IdSource {
    Column(Column),
    Rows,
    /// The row after each track.
    TrackEnds(Vec<usize>),
}

/// An open dataset.
pub(super) struct Input {
    pub array: Array,
    pub axes: ArrayAxes,
    /// The span of the column axis that is used; nothing if the dataset is not needed.
    pub used: Option<Range<usize>>,
}

pub(super) struct Column {
    pub input: usize,
    pub index: usize,
    pub field: Field,
}

/// A constant plus columns, each times its unit. Only openPMD has more than one plain column.
#[derive(Default)]
pub(super) struct Quantity {
    pub constant: f64,
    pub terms: Vec<(Column, f64)>,
}

impl Input {
    fn region(&self, rows: Range<usize>, times: Range<usize>, columns: Range<usize>) -> Region {
        let region = Region::whole(&self.array.shape).with(self.axes.particle, rows);
        let region = self.axes.time.map_or(region, |axis| region.with(axis, times));
        self.axes.column.map_or(region, |axis| region.with(axis, columns))
    }
}

impl Reader for ArrayReader {
    fn tiles(&self) -> Vec<Tile> {
        let Some(Input { array, axes, .. }) = self.inputs.first() else {
            return Tile::cover(self.size, [ROWS_PER_VISIT, 1]);
        };
        let granularity = axes.time.map_or(1, |axis| array.granularity(axis));
        let (bytes, times) = if axes.time.is_some_and(|axis| axis > axes.particle) {
            (HISTORY_TILE_BYTES, HISTORY_TILE_FRAMES.next_multiple_of(granularity))
        } else {
            (TILE_BYTES, granularity)
        };
        let records = axes
            .column
            .map_or(if array.record.is_table() { 1 } else { 3 }, |axis| array.shape[axis]);
        let row_bytes = records * array.record.size * times.min(self.size[1]);
        let rows =
            bytes.div_ceil(row_bytes.max(1)).next_multiple_of(array.granularity(axes.particle));
        let mut tiles = Tile::cover(self.size, [rows, times]);
        for Tile { rows, times, .. } in tiles.iter_mut().filter(|_| !self.frame_ends.is_empty()) {
            *times =
                part_of(&self.frame_ends, rows.start)..part_of(&self.frame_ends, rows.end - 1) + 1;
        }
        tiles
    }

    fn read(&self, tile: &Tile, buffers: &mut Buffers, wanted: Wanted, visit: Visit) -> Result<()> {
        let Buffers { blocks, rows, spare } = buffers;
        let times: Vec<usize> = tile.times.clone().filter(|&time| wanted(time)).collect();
        let (Some(&first), Some(&last)) = (times.first(), times.last()) else { return Ok(()) };
        blocks.resize_with(self.inputs.len(), Block::default);
        for (input, block) in self.inputs.iter().zip(&mut *blocks) {
            if let Some(columns) = input.used.clone() {
                input
                    .array
                    .load(input.region(tile.rows.clone(), first..last + 1, columns), block)?;
                rows.has_holes |= block.has_holes();
            }
        }
        rows.may_be_padded = self.may_be_padded;
        for time in times {
            let Range { mut start, mut end } = tile.rows;
            if let Some(&frame_end) = self.frame_ends.get(time) {
                start = start.max(time.checked_sub(1).map_or(0, |before| self.frame_ends[before]));
                end = end.min(frame_end);
            }
            for start in (start..end).step_by(ROWS_PER_VISIT) {
                let end = end.min(start + ROWS_PER_VISIT);
                Strip { reader: self, blocks, rows: start..end, time }.decode_into(rows, spare);
                visit(rows)?;
            }
        }
        Ok(())
    }
}

/// The frame or track of a ragged array that has this row.
fn part_of(ends: &[usize], row: usize) -> usize {
    ends.partition_point(|&end| end <= row)
}

/// Some rows of one frame, in a tile that is loaded.
struct Strip<'a> {
    reader: &'a ArrayReader,
    blocks: &'a [Block],
    rows: Range<usize>,
    time: usize,
}

impl Strip<'_> {
    fn decode_into(&self, rows: &mut Rows, spare: &mut Vec<f64>) {
        let reader = self.reader;
        (rows.count, rows.time_index) = (self.rows.len(), self.time);
        for (coordinate, values) in reader.position.iter().zip(&mut rows.position) {
            self.evaluate(coordinate, values, spare);
        }
        reader.weight.iter().for_each(|weight| self.evaluate(weight, &mut rows.weight, spare));
        reader.time.iter().for_each(|time| self.evaluate(time, &mut rows.time, spare));
        reader.source.iter().for_each(|column| self.decode(column, &mut rows.source));
        match &reader.id {
            Some(IdSource::Column(column)) => self.decode(column, &mut rows.id),
            Some(IdSource::Rows) => rows.id = self.rows.clone().map(|row| row as i64).collect(),
            Some(IdSource::TrackEnds(ends)) => {
                rows.id = self.rows.clone().map(|row| part_of(ends, row) as i64).collect();
            }
            None => {}
        }
    }

    fn evaluate(&self, quantity: &Quantity, out: &mut Vec<f64>, spare: &mut Vec<f64>) {
        if let ([(column, 1.0)], 0.0) = (&quantity.terms[..], quantity.constant) {
            return self.decode(column, out);
        }
        out.clear();
        out.resize(self.rows.len(), quantity.constant);
        for (column, unit) in &quantity.terms {
            self.decode(column, spare);
            out.iter_mut().zip(&*spare).for_each(|(sum, value)| *sum += value * unit);
        }
    }

    fn decode<T: Number>(&self, column: &Column, out: &mut Vec<T>) {
        let (times, columns) = (self.time..self.time + 1, column.index..column.index + 1);
        let region = self.reader.inputs[column.input].region(self.rows.clone(), times, columns);
        self.blocks[column.input].decode(&column.field, region, out);
    }
}
