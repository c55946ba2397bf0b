//! Text, measured in the font that draws it and wrapped to fit.

use std::sync::LazyLock;

use ttf_parser::Face;

use crate::markup::{self, Letter, Level};

/// The fallbacks are no wider than the font that we measure.
pub(super) const FONT_FAMILY: &str = "DejaVu Sans Condensed,Helvetica,Arial,sans-serif";
/// The room that text keeps from the edge of the page.
pub(super) const EDGE: f64 = 2.0;
pub(super) const WORD_GAP: f64 = 3.5;
const SMALLEST_SIZE: f64 = 7.0;

/// Regular, italic and bold.
pub(super) fn font_files() -> [&'static [u8]; 3] {
    use dejavu::sans_condensed::{bold, oblique, regular};
    [regular(), oblique(), bold()]
}

static FACES: LazyLock<[Face<'static>; 3]> =
    LazyLock::new(|| font_files().map(|file| Face::parse(file, 0).expect("the font is valid")));

/// The characters of `svg` that a PDF or PNG would show as empty boxes.
pub(crate) fn missing_characters(svg: &str) -> impl Iterator<Item = char> {
    svg.chars()
        .filter(|&character| !character.is_ascii() && FACES[0].glyph_index(character).is_none())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Font {
    pub size: f64,
    pub bold: bool,
}

impl Font {
    pub fn size_at(self, level: Level) -> f64 {
        if level == Level::Base { self.size } else { SMALLEST_SIZE.max(0.75 * self.size) }
    }

    pub fn line_height(self) -> f64 {
        1.35 * self.size
    }

    pub fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub fn line(self, text: &str) -> Block {
        self.wrap(text, f64::INFINITY)
    }

    /// Breaks at spaces and hyphens, or within a word that is wider than a line.
    pub fn wrap(self, text: &str, width: f64) -> Block {
        let letters = markup::parse(text.trim());
        let mut lines: Vec<Vec<Letter>> = Vec::new();
        for word in letters.split_inclusive(|letter| matches!(letter.character, ' ' | '-')) {
            let piece = if self.width(word) > width { 1 } else { word.len() };
            for piece in word.chunks(piece) {
                match lines.last_mut() {
                    Some(line) if self.width(&[line, piece].concat()) <= width => {
                        line.extend(piece)
                    }
                    _ => lines.push(piece.to_vec()),
                }
            }
        }
        Block { font: self, lines }
    }

    /// Without trailing spaces.
    fn width(self, letters: &[Letter]) -> f64 {
        let end = letters.iter().rposition(|letter| letter.character != ' ').map_or(0, |at| at + 1);
        letters[..end].iter().map(|&letter| self.advance(letter)).sum()
    }

    /// A character that the font lacks is taken to be square.
    fn advance(self, letter: Letter) -> f64 {
        let face = &FACES[if self.bold { 2 } else { usize::from(letter.look.italic) }];
        let advance = face.glyph_index(letter.character).and_then(|id| face.glyph_hor_advance(id));
        let ems = advance.map_or(1.0, |units| f64::from(units) / f64::from(face.units_per_em()));
        ems * self.size_at(letter.look.level)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Block {
    pub font: Font,
    pub lines: Vec<Vec<Letter>>,
}

impl Block {
    pub fn width(&self) -> f64 {
        self.lines.iter().map(|line| self.font.width(line)).fold(0.0, f64::max)
    }

    pub fn height(&self) -> f64 {
        self.lines.len() as f64 * self.font.line_height()
    }
}
