//! Plain vectors into and out of data frames. Polars is built unoptimised, so these hand over whole
//! slices and never call it for each value.

use anyhow::{Context, Result, ensure};
use polars::prelude::{
    Column, DataFrame, DataType, Float32Chunked, Float64Chunked, Int64Chunked, IntoColumn,
};

pub fn data_frame(columns: impl IntoIterator<Item = Column>) -> Result<DataFrame> {
    Ok(DataFrame::new_infer_height(columns.into_iter().collect())?)
}

pub fn integers(name: &str, values: impl IntoIterator<Item = i64>) -> Column {
    Int64Chunked::from_vec(name.into(), values.into_iter().collect()).into_column()
}

/// A missing number is NaN.
pub fn numbers(name: &str, values: impl IntoIterator<Item = f64>) -> Column {
    Float64Chunked::from_vec(name.into(), values.into_iter().collect()).into_column()
}

pub fn single_numbers(name: &str, values: impl IntoIterator<Item = f32>) -> Column {
    Float32Chunked::from_vec(name.into(), values.into_iter().collect()).into_column()
}

pub fn texts(name: &str, values: impl IntoIterator<Item: Into<String>>) -> Column {
    Column::new(name.into(), values.into_iter().map(Into::into).collect::<Vec<String>>())
}

/// A frame's columns by name.
pub trait Columns {
    fn integers(&self, name: &str) -> Result<Vec<i64>>;

    /// A null is NaN.
    fn numbers(&self, name: &str) -> Result<Vec<f64>>;
}

impl Columns for DataFrame {
    fn integers(&self, name: &str) -> Result<Vec<i64>> {
        let values = named(self, name)?.i64().ok().filter(|values| !values.has_nulls());
        let values = values.with_context(|| format!("column `{name}` does not hold whole numbers"));
        Ok(values?.data_views().collect::<Vec<_>>().concat())
    }

    fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let column = named(self, name)?;
        ensure!(column.dtype().is_primitive_numeric(), "column `{name}` does not hold numbers");
        let column = column.cast(&DataType::Float64)?;
        Ok(column.f64()?.iter().map(|value| value.unwrap_or(f64::NAN)).collect())
    }
}

fn named<'a>(frame: &'a DataFrame, name: &str) -> Result<&'a Column> {
    frame.column(name).ok().with_context(|| format!("no column `{name}`"))
}
