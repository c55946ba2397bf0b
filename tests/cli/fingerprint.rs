//! A few numbers that stand for the content of stored files, and that rounding barely moves.

use std::{fs, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sandbox::Sandbox;

/// These tell when, where and by what a result was made.
const INCIDENTAL: [&str; 6] =
    ["seconds", "provenance", "settings", "inputs", "commit", "program_version"];

#[derive(Default, Serialize, Deserialize)]
pub struct Fingerprint {
    /// A hash of all the names and words.
    pub text: String,
    numbers: u64,
    /// Weighted by place, so that order counts, and compressed, so that small numbers do.
    sum: f64,
}

impl Fingerprint {
    pub fn is_near(&self, other: &Self, share: f64) -> bool {
        let near = |a: f64, b: f64| (a - b).abs() <= share * a.abs().max(b.abs());
        near(self.numbers as f64, other.numbers as f64) && near(self.sum, other.sum)
    }

    fn add_word(&mut self, word: &str) {
        self.text = blake3::hash(format!("{}{word}", self.text).as_bytes()).to_hex()[..16].into();
    }

    fn add_number(&mut self, value: f64) {
        self.numbers += 1;
        let weight = 1.0 + (self.numbers as f64 * std::f64::consts::E).fract();
        let size = value.abs().ln_1p() * if value < 0.0 { 0.5 } else { 1.0 };
        self.sum += weight * if value.is_finite() { size } else { 0.25 };
    }

    fn add_text(&mut self, text: &str) {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '-');
        let words = words.filter(|word| word.parse().map(|value| self.add_number(value)).is_err());
        let words: String = words.collect();
        self.add_word(&words);
    }

    fn add_json(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add_json(item)),
            Value::Object(entries) => {
                for (key, item) in entries.iter().filter(|(key, _)| !is_incidental(key)) {
                    self.add_word(key);
                    self.add_json(item);
                }
            }
            Value::Number(value) => self.add_number(value.as_f64().unwrap()),
            other => self.add_word(&other.to_string()),
        }
    }

    /// Text and compound values count by their names alone.
    fn add_values(&mut self, name: &str, values: &hdf5::Container) {
        if !is_incidental(name) {
            self.add_word(&format!("{name}{:?}", values.shape()));
            values.read_raw().into_iter().flatten().for_each(|value| self.add_number(value));
        }
    }

    fn add_group(&mut self, group: &hdf5::Group) {
        for name in group.attr_names().unwrap() {
            self.add_values(&name, &group.attr(&name).unwrap());
        }
        for name in group.member_names().unwrap() {
            match group.dataset(&name) {
                Ok(dataset) => self.add_values(&name, &dataset),
                Err(_) => self.add_group(&group.group(&name).unwrap()),
            }
        }
    }
}

fn is_incidental(name: &str) -> bool {
    INCIDENTAL.iter().any(|word| name.ends_with(word))
}

pub fn fingerprint(sandbox: &Sandbox, file: &Path, into: &mut Fingerprint) {
    match file.extension().unwrap().to_str().unwrap() {
        "h5" | "h5part" => into.add_group(&hdf5::File::open(file).unwrap()),
        "json" => into.add_json(&serde_json::from_slice(&fs::read(file).unwrap()).unwrap()),
        "parquet" => {
            fs::copy(file, sandbox.path("table.parquet")).unwrap();
            sandbox.json("export table.parquet -o table.csv");
            into.add_text(&sandbox.read("table.csv"));
            fs::remove_file(sandbox.path("table.csv")).unwrap();
        }
        _ => into.add_text(&fs::read_to_string(file).unwrap()),
    }
}
