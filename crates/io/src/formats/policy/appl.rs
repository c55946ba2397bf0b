//! APPL's `.policy` XML.

use std::{
    fs::File,
    io::{BufReader, BufWriter, Write},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use plumetrace_pomdp::AlphaVector;
use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};

use crate::store::{KindBySignature, write_atomically};

pub const KIND: KindBySignature =
    KindBySignature::new("a policy", b"<?xml", &[r#"model="plumetrace""#]);
pub(super) const MAX_VECTOR_LENGTH: usize = 4_000_000;
/// Of vectors × states, since sparse vectors let a small file ask for any amount of memory.
const MAX_VALUES: usize = 2_000_000_000;

/// Fails if that many values are too many to hold.
pub(super) type SizeCheck<'a> = &'a dyn Fn(usize) -> Result<()>;

pub(super) fn write(
    path: &Path,
    [count, length]: [usize; 2],
    vectors: impl Iterator<Item = AlphaVector>,
) -> Result<()> {
    write_atomically(path, &KIND, |temporary| {
        let mut out = BufWriter::new(File::create(temporary)?);
        writeln!(out, r#"<?xml version="1.0" encoding="ISO-8859-1"?>"#)?;
        writeln!(out, r#"<Policy version="0.1" type="value" model="plumetrace">"#)?;
        writeln!(
            out,
            r#"<AlphaVector vectorLength="{length}" numObsValue="1" numVectors="{count}">"#
        )?;
        for vector in vectors {
            write!(out, r#"<Vector action="{}" obsValue="0">"#, vector.action)?;
            vector.values.iter().try_for_each(|value| write!(out, "{value:?} "))?;
            writeln!(out, "</Vector>")?;
        }
        writeln!(out, "</AlphaVector> </Policy>")?;
        Ok(out.flush()?)
    })
}

pub(super) fn read(path: &Path, check_size: SizeCheck) -> Result<Vec<AlphaVector>> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut vectors = Vec::new();
    parse(Reader::from_reader(BufReader::new(file)), &mut vectors, check_size)
        .with_context(|| format!("{}, after {} vectors", path.display(), vectors.len()))?;
    Ok(vectors)
}

fn parse(
    mut reader: Reader<BufReader<File>>,
    vectors: &mut Vec<AlphaVector>,
    check_size: SizeCheck,
) -> Result<()> {
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut text) = (Vec::new(), String::new());
    let (mut length, mut count, mut action) = (0, None, 0);
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) => match tag.name().as_ref() {
                "AlphaVector" => {
                    length = attribute(&tag, "vectorLength")?;
                    count = attribute(&tag, "numVectors").ok();
                    ensure!(
                        length <= MAX_VECTOR_LENGTH,
                        "vectorLength is over {MAX_VECTOR_LENGTH}"
                    );
                    ensure!(
                        attribute(&tag, "numObsValue")? == 1,
                        "the policy has fully observed variables, as from a .pomdpx file"
                    );
                }
                "Vector" | "SparseVector" => {
                    ensure!(
                        vectors.len() * length <= MAX_VALUES,
                        "over {MAX_VALUES} values in all"
                    );
                    check_size((vectors.len() + 1) * length)?;
                    action = attribute(&tag, "action")?;
                    text.clear();
                }
                _ => text.push(' '),
            },
            Event::Text(words) => text.push_str(&words),
            Event::End(tag) => {
                let values = match tag.name().as_ref() {
                    "Vector" => dense(&text, length)?,
                    "SparseVector" => sparse(&text, length)?,
                    "AlphaVector" => break,
                    _ => continue,
                };
                vectors.push(AlphaVector { context: 0, action, values: Arc::new(values) });
            }
            Event::Eof => {
                bail!("the file ends before </AlphaVector>: it is cut short, or no policy")
            }
            _ => {}
        }
    }
    ensure!(count.is_none_or(|count| count == vectors.len()), "numVectors gives another count");
    Ok(())
}

fn attribute(tag: &BytesStart, name: &str) -> Result<usize> {
    let value =
        tag.try_get_attribute(name)?.with_context(|| format!("no `{name}` attribute"))?.value;
    value.trim().parse().with_context(|| format!("`{name}` is `{value:.40}`"))
}

fn number(word: &str) -> Result<f32> {
    let finite = word.parse().ok().filter(|value: &f32| value.is_finite());
    finite.with_context(|| format!("`{word:.40}` is not a finite number"))
}

fn dense(text: &str, length: usize) -> Result<Vec<f32>> {
    let values = text.split_whitespace().map(number).collect::<Result<Vec<_>>>()?;
    ensure!(values.len() == length, "a vector has {} values, not {length}", values.len());
    Ok(values)
}

/// `text` has an index and a value for each entry.
fn sparse(text: &str, length: usize) -> Result<Vec<f32>> {
    let mut values = vec![0.0; length];
    let mut words = text.split_whitespace();
    while let Some(index) = words.next() {
        let value = index.parse().ok().and_then(|index: usize| values.get_mut(index));
        *value.with_context(|| format!("`{index:.40}` is no index below {length}"))? =
            number(words.next().unwrap_or_default())?;
    }
    Ok(values)
}
