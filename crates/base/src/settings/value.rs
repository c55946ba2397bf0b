//! The types that one value of a setting can have.

use std::{ffi::OsStr, fmt::Display, num::NonZeroUsize, path::PathBuf, str::FromStr};

use super::flag::Choice;

pub trait FlagValue: Sized {
    const CHOICES: &'static [Choice] = &[];
    const IS_PATH: bool = false;

    fn parse(text: &OsStr) -> Result<Self, String>;
}

pub fn parse_text<T: FromStr<Err: Display>>(text: &OsStr) -> Result<T, String> {
    text.to_str().ok_or("it is not UTF-8")?.parse().map_err(|error: T::Err| error.to_string())
}

/// Lets types that have `FromStr` be settings.
#[macro_export]
macro_rules! parsed_flag_value {
    ($($type:ty),+) => {$(
        impl $crate::settings::FlagValue for $type {
            fn parse(text: &std::ffi::OsStr) -> Result<Self, String> {
                $crate::settings::parse_text(text)
            }
        }
    )+};
}

parsed_flag_value!(u8, u16, u32, u64, usize, i32, i64, isize, f32, f64, NonZeroUsize, String);

parsed_flag_value!(crate::geometry::Cell, crate::geometry::Indices, crate::geometry::Shape);

impl FlagValue for PathBuf {
    const IS_PATH: bool = true;

    fn parse(text: &OsStr) -> Result<Self, String> {
        if text.is_empty() { Err("the path is empty".into()) } else { Ok(text.into()) }
    }
}

impl<T: FromStr, const N: usize> FlagValue for [T; N] {
    fn parse(text: &OsStr) -> Result<Self, String> {
        let parse = |part: &str| {
            let part = part.trim();
            part.parse().map_err(|_| format!("`{part}` is not a valid number here"))
        };
        let values: Vec<T> =
            text.to_string_lossy().split(',').map(parse).collect::<Result<_, _>>()?;
        values.try_into().map_err(|_| format!("expected {N} numbers separated by commas"))
    }
}
