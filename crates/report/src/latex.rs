//! Labels as LaTeX that pdflatex sets without any package.

use super::markup;

/// From α to ω. Omicron looks like the Latin letter, and has no command.
const SMALL_GREEK: &str = r"\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa
    \lambda \mu \nu \xi o \pi \rho \varsigma \sigma \tau \upsilon \varphi \chi \psi \omega";
/// From Α to Ω. Unicode leaves a gap after Ρ.
const CAPITAL_GREEK: &str = r"\mathrm{A} \mathrm{B} \Gamma \Delta \mathrm{E} \mathrm{Z} \mathrm{H}
    \Theta \mathrm{I} \mathrm{K} \Lambda \mathrm{M} \mathrm{N} \Xi \mathrm{O} \Pi \mathrm{P} ?
    \Sigma \mathrm{T} \Upsilon \Phi \mathrm{X} \Psi \Omega";
/// Accented letters that LaTeX's default encoding cannot build.
const BEYOND_OT1: &str = "ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ";

pub(super) fn latex(text: &str) -> String {
    let escape = |run: &str| run.chars().map(|c| command(c).unwrap_or_else(|| c.into())).collect();
    let commands = ["textit", "textsubscript", "textsuperscript"];
    markup::styled(text, escape, commands, |command, text| format!("\\{command}{{{text}}}"))
}

/// The characters of finished LaTeX that pdflatex would stop at.
pub(super) fn missing_characters(latex: &str) -> impl Iterator<Item = char> {
    let known = |c: char| c.is_ascii() || ('À'..='ſ').contains(&c) && !BEYOND_OT1.contains(c);
    let typeset = latex.lines().filter(|line| !line.starts_with('%'));
    typeset.flat_map(str::chars).filter(move |&character| !known(character))
}

fn command(character: char) -> Option<String> {
    let text = match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => return Some(format!("\\{character}")),
        // Braces keep a bracket or a star at the start of a row from joining the `\\` before it.
        '[' | '*' => return Some(format!("{{{character}}}")),
        '<' | '>' | '|' => return Some(format!("${character}$")),
        '\\' => r"\textbackslash{}",
        '^' => r"\textasciicircum{}",
        '~' => r"\textasciitilde{}",
        '–' => "--",
        '—' => "---",
        '“' => "``",
        '”' => "''",
        '‘' => "`",
        '’' => "'",
        '…' => r"\ldots{}",
        '\u{a0}' => "~",
        _ => return Some(format!("${}$", symbol(character)?)),
    };
    Some(text.to_owned())
}

fn symbol(character: char) -> Option<&'static str> {
    let nth = |names: &'static str, first: char| {
        names.split_whitespace().nth(character as usize - first as usize)
    };
    Some(match character {
        'α'..='ω' => nth(SMALL_GREEK, 'α')?,
        'Α'..='Ω' => nth(CAPITAL_GREEK, 'Α')?,
        'µ' => r"\mu",
        'ϵ' => r"\epsilon",
        'ϕ' => r"\phi",
        'ϑ' => r"\vartheta",
        '′' => "'",
        '−' => "-",
        '°' => r"^\circ",
        '¹' => "^1",
        '²' => "^2",
        '³' => "^3",
        '†' => r"\dagger",
        '·' => r"\cdot",
        '±' => r"\pm",
        '×' => r"\times",
        '≥' => r"\geq",
        '≤' => r"\leq",
        '≈' => r"\approx",
        '≠' => r"\neq",
        '∞' => r"\infty",
        '→' => r"\to",
        '⟨' => r"\langle",
        '⟩' => r"\rangle",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notation_and_greek_become_commands_and_other_text_stays_text() {
        assert_eq!(
            latex("$T$ ≥ $τ$_{$η$} 10^{−3}"),
            r"\textit{T} $\geq$ \textit{$\tau$}\textsubscript{\textit{$\eta$}} 10\textsuperscript{$-$3}"
        );
        assert_eq!(latex("ΓοΣΩω"), r"$\Gamma$$o$$\Sigma$$\Omega$$\omega$");
        assert_eq!(latex(r"\input{x}%"), r"\textbackslash{}input\{x\}\%");
        assert_eq!(missing_characters(&latex("é Φ 風 þ")).collect::<String>(), "風þ");
    }
}
