//! Reading the text files that users write, plain or gzipped.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use encoding_rs::UTF_8;
use flate2::bufread::MultiGzDecoder;

const GZIP: &[u8] = b"\x1f\x8b";
const BLOCK_BYTES: usize = 1 << 16;

/// The file's text. A byte that is not text becomes U+FFFD.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let too_large = || {
        format!(
            "{} is too large: the limit for this kind of file is {max_bytes} bytes",
            path.display()
        )
    };
    ensure!(path.metadata().map_or(0, |file| file.len()) <= max_bytes, too_large());
    let bytes = first_bytes(path, max_bytes.saturating_add(1))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= max_bytes, too_large());
    Ok(UTF_8.decode(&bytes).0.into_owned())
}

/// The text of the file's first `bytes`.
pub(crate) fn read_text_start(path: &Path, bytes: u64) -> Result<String> {
    Ok(UTF_8.decode(&first_bytes(path, bytes)?).0.into_owned())
}

/// For reading a large text in any order: the file itself, or else a temporary copy in plain UTF-8.
pub(crate) fn open_text(path: &Path) -> Result<File> {
    let file = File::open(path)?;
    if BufReader::new(&file).fill_buf()?.iter().take(2).all(u8::is_ascii) {
        return Ok(file);
    }
    let mut copy = tempfile::tempfile().context("cannot make a temporary file; check TMPDIR")?;
    let (mut bytes, mut decoder) = (inflated(path)?, UTF_8.new_decoder());
    let (mut block, mut text) = (vec![0; BLOCK_BYTES], String::with_capacity(4 * BLOCK_BYTES));
    loop {
        let length = bytes.read(&mut block).context("it is truncated or damaged")?;
        text.clear();
        let _ = decoder.decode_to_string(&block[..length], &mut text, length == 0);
        copy.write_all(text.as_bytes()).context("cannot unpack it in TMPDIR")?;
        if length == 0 {
            return Ok(copy);
        }
    }
}

pub(super) fn first_bytes(path: &Path, count: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    inflated(path)?.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn inflated(path: &Path) -> Result<Box<dyn Read>> {
    let mut file = BufReader::new(File::open(path)?);
    let is_gzipped = file.fill_buf()?.starts_with(GZIP);
    Ok(if is_gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}
