//! Choosing a range of frames.

use std::{fmt, iter::StepBy, ops::Range, str::FromStr};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// `START:END[:STRIDE]`, as in Python: counted from 0, or from the end if negative, and without
/// END. Any part may be empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FrameRange {
    start: isize,
    end: Option<isize>,
    pub stride: usize,
}

plumetrace_base::parsed_flag_value!(FrameRange);

impl FrameRange {
    pub const ALL: Self = Self { start: 0, end: None, stride: 1 };

    /// The range among `frames` frames, without regard to the stride. It is never empty.
    pub fn span(self, frames: usize) -> Result<Range<usize>> {
        let place = |index: isize| match usize::try_from(index) {
            Ok(index) => index.min(frames),
            Err(_) => frames.saturating_sub(index.unsigned_abs()),
        };
        let span = place(self.start)..self.end.map_or(frames, place);
        ensure!(!span.is_empty(), "the frame range {self} holds none of the {frames} frames");
        Ok(span)
    }

    pub fn indices(self, frames: usize) -> Result<StepBy<Range<usize>>> {
        Ok(self.span(frames)?.step_by(self.stride))
    }

    pub fn counts_from_the_end(self) -> bool {
        self.start < 0 || self.end.is_some_and(isize::is_negative)
    }
}

impl From<Range<usize>> for FrameRange {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as isize, end: Some(range.end as isize), stride: 1 }
    }
}

impl FromStr for FrameRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |part: &str| (!part.is_empty()).then(|| part.parse::<isize>()).transpose();
        let parts: Result<Vec<_>, _> = text.split(':').map(str::trim).map(number).collect();
        let (start, end, stride) = match parts.as_deref() {
            Ok(&[start, end]) => (start.unwrap_or(0), end, 1),
            Ok(&[start, end, stride @ (None | Some(1..))]) => {
                (start.unwrap_or(0), end, stride.map_or(1, isize::unsigned_abs))
            }
            _ => {
                return Err(format!(
                    "`{text}` is no frame range: write START:END, or START:END:STRIDE with a positive stride"
                ));
            }
        };
        if end.is_some_and(|end| end == 0 || ((end < 0) == (start < 0) && end <= start)) {
            return Err(format!("the frame range `{text}` is empty"));
        }
        Ok(Self { start, end, stride })
    }
}

impl fmt::Display for FrameRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.start, self.end.map(|end| end.to_string()).unwrap_or_default())?;
        if self.stride > 1 { write!(f, ":{}", self.stride) } else { Ok(()) }
    }
}

impl TryFrom<String> for FrameRange {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<FrameRange> for String {
    fn from(range: FrameRange) -> Self {
        range.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_select_as_python_slices_do() {
        let chosen = |text: &str| {
            text.parse::<FrameRange>().unwrap().indices(7).unwrap().collect::<Vec<_>>()
        };
        assert_eq!(chosen("2:5"), [2, 3, 4]);
        assert_eq!(chosen("::3"), [0, 3, 6]);
        assert_eq!(chosen("4:99:2"), [4, 6]);
        assert_eq!(chosen("-2:"), [5, 6]);
        assert_eq!(chosen("1:-2:2"), [1, 3]);
        assert_eq!(chosen("-99:-5"), [0, 1]);
        assert!("-2:3".parse::<FrameRange>().unwrap().span(7).is_err());
        for wrong in ["3", "5:5", "0:4:0", "::-1", "-1:-3", "-3:0", "1:2:3:4"] {
            assert!(wrong.parse::<FrameRange>().is_err(), "{wrong}");
        }
    }
}
