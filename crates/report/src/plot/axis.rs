//! What an axis measures, and where values fall along it.

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub(super) label: String,
    pub(super) kind: Kind,
    pub(super) limits: [Option<f64>; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Linear,
    /// Values that are not positive are left out.
    Log,
    /// Category i stands at i.
    Categories(Vec<String>),
    Hidden,
}

impl Axis {
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), kind: Kind::Linear, limits: [None; 2] }
    }

    pub fn log(label: impl Into<String>) -> Self {
        Self { kind: Kind::Log, ..Self::linear(label) }
    }

    /// Category i stands at the value i, counted from the left or from the top.
    pub fn categories(label: impl Into<String>, names: Vec<String>) -> Self {
        let end = names.len().max(1) as f64 - 0.5;
        Self { kind: Kind::Categories(names), ..Self::linear(label) }.range(-0.5, end)
    }

    /// No ticks and no label. A panel with two of these has no frame.
    pub fn hidden() -> Self {
        Self { kind: Kind::Hidden, ..Self::linear("") }
    }

    /// Without this, the range fits the data.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { limits: [Some(low), Some(high)], ..self }
    }

    pub fn starting_at(self, low: f64) -> Self {
        Self { limits: [Some(low), None], ..self }
    }

    /// The scale that holds `values`, with `padding` of their span to spare at each free end.
    pub(super) fn scale(&self, values: impl Iterator<Item = f64>, padding: f64) -> Scale {
        let unit = Scale { log: self.kind == Kind::Log, low: 0.0, high: 1.0 };
        let limits = self.limits.map(|limit| unit.position(limit?));
        let positions = values.filter_map(|value| unit.position(value));
        let (low, high) = positions
            .chain(limits.into_iter().flatten())
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
        if low > high {
            return unit;
        }
        let spare = padding * (high - low);
        let (low, high) = (limits[0].unwrap_or(low - spare), limits[1].unwrap_or(high + spare));
        if high - low > 1e-9 * low.abs().max(1e-290) {
            return Scale { low, high, ..unit };
        }
        let room = if unit.log || low == 0.0 { 1.0 } else { 0.1 * low.abs() };
        Scale { low: low - if limits[0].is_some() { 0.0 } else { room }, high: low + room, ..unit }
    }
}

/// On a log scale, `low` and `high` are powers of ten.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scale {
    pub log: bool,
    pub low: f64,
    pub high: f64,
}

impl Scale {
    fn position(self, value: f64) -> Option<f64> {
        let position = if self.log { value.log10() } else { value };
        // Sums and differences of positions must not overflow.
        (position.abs() < 1e300).then_some(position)
    }

    /// From 0 at the low end to 1 at the high end.
    pub fn fraction(self, value: f64) -> Option<f64> {
        Some((self.position(value)? - self.low) / self.span())
    }

    pub fn span(self) -> f64 {
        self.high - self.low
    }

    /// The same centre with another span.
    pub fn spanning(self, span: f64) -> Self {
        let spare = (span - self.span()) / 2.0;
        Self { low: self.low - spare, high: self.high + spare, ..self }
    }

    pub fn reversed(self) -> Self {
        Self { low: self.high, high: self.low, ..self }
    }
}
