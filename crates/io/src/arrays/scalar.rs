//! How a number is stored, and its conversion.

use std::{fmt, str::FromStr};

use plumetrace_base::simd::vectorized;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Float,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub(super) kind: Kind,
    pub(super) size: usize,
    big_endian: bool,
}

/// A type that stored numbers are read as.
pub trait Number: Copy + Default {
    /// NaN, or for ids a number that no particle has.
    const MISSING: Self;
    /// Whether it must not pass through a float.
    const IS_WHOLE: bool;

    fn from_float(value: f64) -> Self;
    fn from_signed(value: i64) -> Self;
    fn from_unsigned(value: u64) -> Self;
}

macro_rules! impl_number {
    ($($number:ty: $missing:expr, $is_whole:expr);+) => {$(
        impl Number for $number {
            const MISSING: Self = $missing;
            const IS_WHOLE: bool = $is_whole;
            fn from_float(value: f64) -> Self { value as Self }
            fn from_signed(value: i64) -> Self { value as Self }
            fn from_unsigned(value: u64) -> Self { value as Self }
        }
    )+};
}
impl_number!(f32: f32::NAN, false; f64: f64::NAN, false; i64: i64::MIN + 1, true);

impl Scalar {
    pub(super) fn new(kind: Kind, size: usize, big_endian: bool) -> Option<Self> {
        let known = matches!(size, 2 | 4 | 8) || (kind != Kind::Float && size == 1);
        known.then_some(Self { kind, size, big_endian })
    }

    /// Fills `out` with the numbers that start every `stride` bytes.
    pub(super) fn gather<T: Number>(self, bytes: &[u8], stride: usize, out: &mut [T]) {
        macro_rules! stored_as {
            ($stored:ty, $convert:path) => {
                if self.big_endian {
                    gather(bytes, stride, out, |b| $convert(<$stored>::from_be_bytes(b).into()))
                } else {
                    gather(bytes, stride, out, |b| $convert(<$stored>::from_le_bytes(b).into()))
                }
            };
        }
        match (self.kind, self.size) {
            (Kind::Float, 2) => stored_as!(half::f16, T::from_float),
            (Kind::Float, 4) => stored_as!(f32, T::from_float),
            (Kind::Float, _) => stored_as!(f64, T::from_float),
            (Kind::Signed, 1) => stored_as!(i8, T::from_signed),
            (Kind::Signed, 2) => stored_as!(i16, T::from_signed),
            (Kind::Signed, 4) => stored_as!(i32, T::from_signed),
            (Kind::Signed, _) => stored_as!(i64, T::from_signed),
            (Kind::Unsigned, 1) => stored_as!(u8, T::from_unsigned),
            (Kind::Unsigned, 2) => stored_as!(u16, T::from_unsigned),
            (Kind::Unsigned, 4) => stored_as!(u32, T::from_unsigned),
            (Kind::Unsigned, _) => stored_as!(u64, T::from_unsigned),
        }
    }
}

fn gather<const N: usize, T>(
    bytes: &[u8],
    stride: usize,
    out: &mut [T],
    read: impl Fn([u8; N]) -> T,
) {
    let numbers = bytes.as_chunks::<N>().0;
    let Some((last, rest)) = out.split_last_mut() else { return };
    // The two usual strides get loops of their own, which the compiler vectorises.
    if stride == N {
        vectorized(
            #[inline(always)]
            || {
                for (out, number) in rest.iter_mut().zip(numbers) {
                    *out = read(*number);
                }
            },
        );
    } else if stride == 3 * N {
        let triples = numbers.as_chunks::<3>().0;
        rest.iter_mut().zip(triples).for_each(|(out, triple)| *out = read(triple[0]));
    } else {
        let records = bytes.chunks_exact(stride).filter_map(<[u8]>::first_chunk);
        rest.iter_mut().zip(records).for_each(|(out, number)| *out = read(*number));
    }
    *last = read(*bytes[rest.len() * stride..].first_chunk().expect("the row is loaded"));
}

/// NumPy's spellings: `float32`, `uint8`, `<f4`, `>i2`, `|b1`.
impl FromStr for Scalar {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim_start_matches(['<', '>', '|', '=']);
        let (word, digits) = name.split_at(name.find(char::is_numeric).unwrap_or(0));
        let scalar = digits.parse::<usize>().ok().and_then(|number| {
            let kind = match word {
                "f" | "float" => Kind::Float,
                "i" | "int" => Kind::Signed,
                "u" | "b" | "uint" => Kind::Unsigned,
                _ => return None,
            };
            let in_bits =
                word.len() > 1 || matches!(number, 16 | 32 | 64) && (word, number) != ("f", 16);
            let size =
                if in_bits { number.is_multiple_of(8).then_some(number / 8)? } else { number };
            Self::new(kind, size, text.starts_with('>'))
        });
        scalar.ok_or_else(|| {
            format!(
                "`{text}` is not a number type that can be read, such as float32, uint16 or '>f8'"
            )
        })
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = match self.kind {
            Kind::Float => "float",
            Kind::Signed => "int",
            Kind::Unsigned => "uint",
        };
        write!(f, "{}{word}{}", if self.big_endian { ">" } else { "" }, 8 * self.size)
    }
}
