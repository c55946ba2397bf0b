//! The notation of labels and captions: `$x$` is italic, `_{a}` a subscript, `^{2}` a superscript.
//!
//! Anything else is literal, so `my_policy` and `$5 or $6` stay as they are.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Level {
    #[default]
    Base,
    Sub,
    Super,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Look {
    pub italic: bool,
    pub level: Level,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Letter {
    pub character: char,
    pub look: Look,
}

/// Neighbouring letters that look alike.
pub(super) struct Run {
    pub text: String,
    pub look: Look,
}

pub(super) fn parse(text: &str) -> Vec<Letter> {
    parse_within(text, Look::default())
}

fn parse_within(mut text: &str, look: Look) -> Vec<Letter> {
    let mut letters = Vec::new();
    while let Some(character) = text.chars().next() {
        if let Some((inner_look, inner, rest)) = group(text, look) {
            letters.extend(parse_within(inner, inner_look));
            text = rest;
        } else {
            text = &text[character.len_utf8()..];
            let valid_in_xml =
                !character.is_control() && !matches!(character, '\u{fffe}' | '\u{ffff}');
            letters.push(Letter { character: if valid_in_xml { character } else { ' ' }, look });
        }
    }
    letters
}

/// The look and content of the group that opens `text`, if one does, and the text after it.
fn group(text: &str, look: Look) -> Option<(Look, &str, &str)> {
    if let Some(opened) = text.strip_prefix('$') {
        let (inner, rest) = opened.split_once('$')?;
        let symbol = !inner.is_empty() && inner.chars().all(char::is_alphabetic);
        return symbol.then_some((Look { italic: true, ..look }, inner, rest));
    }
    let level = match text.get(..2)? {
        "_{" => Level::Sub,
        "^{" => Level::Super,
        _ => return None,
    };
    let (inner, rest) = text[2..].split_once('}')?;
    Some((Look { level, ..look }, inner, rest))
}

pub(super) fn runs(letters: &[Letter]) -> impl Iterator<Item = Run> {
    letters.chunk_by(|a, b| a.look == b.look).map(|run| Run {
        text: run.iter().map(|letter| letter.character).collect(),
        look: run[0].look,
    })
}

/// Makes text safe in HTML and SVG, attributes included.
pub(super) fn escape(text: &str) -> String {
    quick_xml::escape::escape(text).into_owned()
}

/// `excess-by-start` becomes "Excess by start".
pub(super) fn heading_from(name: &str) -> String {
    let mut characters =
        name.chars().map(|character| if character == '-' { ' ' } else { character });
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// For places without type styles, such as CSV.
pub(super) fn plain(text: &str) -> String {
    let write = |run: Run| match run.look.level {
        Level::Base => run.text,
        Level::Sub => format!("_{}", run.text),
        Level::Super => format!("^{}", run.text),
    };
    runs(&parse(text)).map(write).collect()
}

pub(super) fn html(text: &str) -> String {
    tagged(text, escape)
}

pub(super) fn markdown(text: &str) -> String {
    let character = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '$' | '~' => format!("\\{c}"),
        _ => c.to_string(),
    };
    tagged(text, |run| run.chars().map(character).collect())
}

fn tagged(text: &str, escape: impl Fn(&str) -> String) -> String {
    styled(text, escape, ["i", "sub", "sup"], |tag, text| format!("<{tag}>{text}</{tag}>"))
}

pub(super) fn styled(
    text: &str,
    escape: impl Fn(&str) -> String,
    [italic, sub, sup]: [&str; 3],
    enclose: impl Fn(&str, String) -> String,
) -> String {
    let write = |run: Run| {
        let text = escape(&run.text);
        let text = if run.look.italic { enclose(italic, text) } else { text };
        match run.look.level {
            Level::Base => text,
            Level::Sub => enclose(sub, text),
            Level::Super => enclose(sup, text),
        }
    };
    runs(&parse(text)).map(write).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notation_reaches_each_format() {
        let label = "$T$ ≥ $τ$_{$η$} 10^{−3}";
        assert_eq!(plain(label), "T ≥ τ_η 10^−3");
        assert_eq!(html(label), "<i>T</i> ≥ <i>τ</i><sub><i>η</i></sub> 10<sup>−3</sup>");
    }

    #[test]
    fn other_text_stays_text() {
        for text in ["my_policy", "$5 or $6", "a_{b", "$$", "é^"] {
            assert_eq!(plain(text), text);
        }
        assert_eq!(html("<b>&\"\u{7}"), "&lt;b&gt;&amp;&quot; ");
        assert_eq!(markdown("a|<b>"), r"a\|\<b\>");
    }
}
