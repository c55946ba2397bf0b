//! Splits a `.pomdp` file into names, numbers, colons and wildcards, and drops its comments.

use anyhow::{Error, Result, anyhow};

#[derive(Clone)]
pub(super) struct Tokens<'t> {
    text: &'t str,
    /// Where the last token taken begins and ends.
    start: usize,
    end: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, start: 0, end: 0 }
    }

    pub fn peek(&self) -> Option<&'t str> {
        self.clone().next()
    }

    /// Takes the next token if it is `word`, in any letter case.
    pub fn accept(&mut self, word: &str) -> bool {
        let mut ahead = self.clone();
        let found = ahead.next().is_some_and(|token| token.eq_ignore_ascii_case(word));
        if found {
            *self = ahead;
        }
        found
    }

    /// Takes the next token, which `parse` must recognise as `wanted`.
    pub fn expect<T>(
        &mut self,
        wanted: &str,
        parse: impl FnOnce(&'t str) -> Option<T>,
    ) -> Result<T> {
        match self.next() {
            Some(token) => parse(token).ok_or_else(|| self.unexpected(wanted)),
            None => Err(self.error(format!("expected {wanted}, but the file ends"))),
        }
    }

    pub fn colon(&mut self) -> Result<()> {
        self.expect("`:`", |token| (token == ":").then_some(()))
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        self.error(format!("expected {wanted}, found `{:.40}`", &self.text[self.start..self.end]))
    }

    /// An error on the line of the last token taken.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        let before = &self.text[..self.start];
        let breaks = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        anyhow!("line {}: {message}", breaks + 1)
    }
}

impl<'t> Iterator for Tokens<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        let mut rest = self.text[self.end..].trim_start();
        while rest.starts_with('#') {
            rest = rest[rest.find(['\n', '\r'])?..].trim_start();
        }
        let ends_word = |c: char| c.is_whitespace() || c == ':' || c == '#';
        let len = match rest.chars().next()? {
            ':' | '*' => 1,
            // A sign starts the next number, unless it is an exponent's.
            '0'..='9' | '.' | '+' | '-' => {
                let mut pairs = rest.char_indices().skip(1).zip(rest.chars());
                let signs = |c, before| matches!(c, '+' | '-') && !matches!(before, 'e' | 'E');
                let end = pairs.find(|&((_, c), before)| ends_word(c) || signs(c, before));
                end.map_or(rest.len(), |((at, _), _)| at)
            }
            _ => rest.find(ends_word).unwrap_or(rest.len()),
        };
        self.start = self.text.len() - rest.len();
        self.end = self.start + len;
        Some(&rest[..len])
    }
}
