//! Records in memory, as the file has them.

use super::{
    record::Field,
    region::{MAX_RANK, Region},
    scalar::Number,
};

/// Disjoint parts of an array, such as its chunks. The buffers are kept from load to load.
#[derive(Default)]
pub struct Block {
    record_size: usize,
    regions: Vec<Region>,
    buffers: Vec<Vec<u8>>,
    /// Parts that were never written, whatever the buffers say of them.
    pub(super) holes: Vec<Region>,
}

impl Block {
    pub(super) fn clear(&mut self, record_size: usize) {
        self.record_size = record_size;
        self.regions.clear();
        self.holes.clear();
    }

    /// Adds a part, and returns the bytes to fill.
    pub(super) fn add(&mut self, region: Region) -> &mut Vec<u8> {
        if self.buffers.len() == self.regions.len() {
            self.buffers.push(Vec::new());
        }
        let buffer = &mut self.buffers[self.regions.len()];
        self.regions.push(region);
        buffer.resize(region.len() * self.record_size, 0);
        buffer
    }

    pub(super) fn replace_last(&mut self, region: Region) -> &mut Vec<u8> {
        self.regions.pop();
        self.add(region)
    }

    pub fn has_holes(&self) -> bool {
        !self.holes.is_empty()
    }

    /// Sets `out` to the `field` of each record in `region`, which is loaded, in C order.
    pub fn decode<T: Number>(&self, field: &Field, region: Region, out: &mut Vec<T>) {
        out.resize(region.len(), T::default());
        self.decode_part(field, region, region, out);
    }

    /// The same for a part of the region that `out` stands for.
    pub(super) fn decode_part<T: Number>(
        &self,
        field: &Field,
        wanted: Region,
        region: Region,
        out: &mut [T],
    ) {
        let along = (0..MAX_RANK).rfind(|&axis| region.extent(axis) > 1).unwrap_or(0);
        let starts =
            |shared: Region| shared.first_along(along).indices().filter(move |_| shared.len() > 0);
        for (&part, bytes) in self.regions.iter().zip(&self.buffers) {
            let (shared, stride) = (part.overlap(wanted), part.stride(along) * self.record_size);
            for start in starts(shared) {
                let row = &bytes[part.position(start) * self.record_size + field.offset..];
                let place = &mut out[region.position(start)..][..shared.extent(along)];
                match field.packing.as_ref().filter(|_| !T::IS_WHOLE) {
                    Some(packing) => packing.gather(field.scalar, row, stride, place),
                    None => field.scalar.gather(row, stride, place),
                }
            }
        }
        for hole in self.holes.iter().map(|hole| hole.overlap(wanted)) {
            for start in starts(hole) {
                out[region.position(start)..][..hole.extent(along)].fill(T::MISSING);
            }
        }
    }
}
