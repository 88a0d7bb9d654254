//! `{{name}}` inside text.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece<'t> {
    Text(&'t str),
    /// The name, and the whole of it as written.
    Reference(&'t str, &'t str),
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

/// A prompt's own kind of name, which the pattern's namespace never holds.
pub fn is_placeholder(name: &str) -> bool {
    is_name(name) && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// Braces around anything but a name, as in Go's `{{.Id}}`, are text.
pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut done, mut searched) = (Vec::new(), 0, 0);
    for (close, _) in text.match_indices("}}") {
        if let Some(open) = text[searched..close].rfind("{{").map(|at| searched + at) {
            let name = text[open + 2..close].trim();
            if is_name(name) {
                if done < open {
                    pieces.push(Piece::Text(&text[done..open]));
                }
                pieces.push(Piece::Reference(name, &text[open..close + 2]));
                done = close + 2;
            }
        }
        searched = close + 2;
    }
    if done < text.len() {
        pieces.push(Piece::Text(&text[done..]));
    }
    pieces
}

pub fn references(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).into_iter().filter_map(|piece| match piece {
        Piece::Reference(name, _) => Some(name),
        Piece::Text(_) => None,
    })
}

/// One pass, so that inserted text is never expanded. A name with no value stays as written.
pub fn fill(text: &str, mut value: impl FnMut(&str) -> Option<String>) -> String {
    let filled = pieces(text).into_iter().map(|piece| match piece {
        Piece::Text(text) => text.to_owned(),
        Piece::Reference(name, written) => value(name).unwrap_or_else(|| written.to_owned()),
    });
    filled.collect()
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(1024))]

    #[test]
    fn filling_changes_references_and_nothing_else(text in r"(\{|\}|\{\{|\}\}|a|A| |é|\.){0,14}") {
        proptest::prop_assert_eq!(&fill(&text, |_| None), &text);
        let filled = fill(&text, |_| Some("{{x}}".to_owned()));
        proptest::prop_assert_eq!(filled.matches("{{x}}").count(), references(&text).count());
        let naive = regex::Regex::new(r"\{\{ *[aA][aA.]* *\}\}").unwrap();
        proptest::prop_assert_eq!(filled, naive.replace_all(&text, "{{x}}"));
    }
}
