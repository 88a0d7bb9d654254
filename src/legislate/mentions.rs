//! The paths that an intent names, however the sentence around them is punctuated.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use super::tree::{self, Tree};
use crate::file_path::{file_name, folder_of};
use crate::law::paths::clean;
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    /// A file or folder that exists, or a file that is still to be made.
    Path(String),
    /// A short name, and the several files that it fits.
    Ambiguous(String, Vec<String>),
    /// It looks like a folder of this repository, and there is none.
    Missing(String),
}

/// What may follow a path in a compiler's message, a link or a test's id.
static POSITION: LazyLock<Regex> =
    LazyLock::new(|| text::regex(r"(:[0-9]+([:-][0-9]+)?|#L[0-9]+.*|::.*|\([0-9]+,[0-9]+|['’]s)$"));

pub fn find(tree: &Tree, intent: &str) -> BTreeSet<Mention> {
    let mut rest = intent.replace("](", " ");
    let mut found = BTreeSet::new();
    // A path with a separator in it would be cut in two below. Deeper paths come first.
    let has_separator = |path: &&String| path.contains(is_separator) && path.contains(['/', '.']);
    for path in tree.files.iter().chain(tree.folders.iter().rev()).filter(has_separator) {
        if rest.contains(path.as_str()) {
            rest = rest.replace(path.as_str(), " ");
            found.insert(Mention::Path(path.clone()));
        }
    }
    let mut by_name: HashMap<&str, Vec<&String>> = HashMap::new();
    for path in &tree.files {
        by_name.entry(file_name(path)).or_default().push(path);
    }
    let words: BTreeSet<&str> = rest.split(is_separator).filter(|word| !word.contains("://")).collect();
    found.extend(words.into_iter().filter_map(|word| read(tree, &by_name, word)));
    found
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || ",;`\"“”<>".contains(c)
}

/// The word as it stands, and then with more and more of the punctuation around it taken off.
fn readings(word: &str) -> Vec<String> {
    /// A longer run of punctuation is no sentence's.
    const MOST_MARKS: usize = 4;
    let peel = |word: &str, strip: fn(&str) -> Option<&str>| -> Vec<String> {
        std::iter::successors(Some(word), |word| strip(word))
            .take(MOST_MARKS + 1)
            .map(str::to_owned)
            .collect()
    };
    let starts = peel(word, |word| word.strip_prefix(['(', '[', '\'', '‘', '*', '@']));
    let ends = |start: &String| {
        peel(start, |word| word.strip_suffix([')', ']', '\'', '’', '*', '.', ':', '!', '?']))
    };
    starts.iter().flat_map(ends).map(|word| POSITION.replace(&word, "").into_owned()).collect()
}

fn read(tree: &Tree, by_name: &HashMap<&str, Vec<&String>>, word: &str) -> Option<Mention> {
    let readings = readings(word);
    for written in &readings {
        let path = clean(written);
        // Without a slash or a dot, `test` and `docs` are ordinary words, and `Makefile` is not.
        let is_marked = written.contains(['/', '\\', '.']);
        if tree.has(&path) && (is_marked || (tree.files.contains(&path) && path.contains(char::is_uppercase)))
        {
            return Some(Mention::Path(path));
        }
    }
    let barest = readings.last()?;
    // In `app/(shop)/[id]`, the last bracket is the path's own.
    let is_whole = |written: &&String| {
        let count = |marks: [char; 2]| written.matches(marks).count();
        count(['(', '[']) == count([')', ']']) && written.starts_with(barest.as_str())
    };
    let path = clean(readings.iter().rfind(is_whole).unwrap_or(barest));
    let has_ending = file_name(&path).rsplit_once('.').is_some_and(|(_, ending)| {
        ending.starts_with(|c: char| c.is_ascii_alphabetic()) && ending.chars().all(char::is_alphanumeric)
    });
    let fits = by_name.get(file_name(&path)).into_iter().flatten();
    let fits =
        Vec::from_iter(fits.filter(|file| file.ends_with(&format!("/{path}"))).map(|&file| file.clone()));
    // In `and/or` and `example.com/a.html`, the first name is no folder of ours.
    let starts_here = path.split_once('/').is_some_and(|(top, _)| tree.folders.contains(top));
    let is_new_here = starts_here && (has_ending || path.contains('*'));
    let is_new_source = tree::is_source(&path) && path.contains('/') && !folder_of(&path).contains('.');
    match &fits[..] {
        _ if is_new_here && tree.folders.contains(folder_of(&path)) => Some(Mention::Path(path)),
        [file] if has_ending => Some(Mention::Path(file.clone())),
        [_, _, ..] if has_ending => Some(Mention::Ambiguous(path, fits)),
        _ if is_new_here || is_new_source => Some(Mention::Path(path)),
        _ if starts_here => Some(Mention::Missing(path)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const FILES: [&str; 8] = [
        "app/(shop)/[id]/page.tsx",
        "app/page.tsx",
        "src/click/core.py",
        "docs/User guide.md",
        "CHANGELOG.md",
        "Makefile",
        "test/a.js",
        ".github/workflows/ci.yml",
    ];

    fn mentions(intent: &str) -> Vec<Mention> {
        Vec::from_iter(find(&Tree::new(FILES.map(str::to_owned).into()), intent))
    }

    #[test]
    fn short_names_new_files_and_plain_words() {
        let path = |path: &str| vec![Mention::Path(path.to_owned())];
        assert_eq!(mentions("Fix core.py's parser"), path("src/click/core.py"));
        assert_eq!(mentions("Fix click/core.py::main"), path("src/click/core.py"));
        assert_eq!(mentions("Fix app/(shop)."), path("app/(shop)"));
        assert_eq!(mentions("Add (app/(shop)/cart/page.tsx)."), path("app/(shop)/cart/page.tsx"));
        assert_eq!(mentions("Fix src/nowhere"), [Mention::Missing("src/nowhere".to_owned())]);
        assert!(matches!(&mentions("Fix page.tsx")[..], [Mention::Ambiguous(_, files)] if files.len() == 2));
        assert_eq!(
            mentions("Add a test and/or docs for Node.js 1.2/3.4, e.g. https://a.org/app/page.tsx"),
            []
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_file_is_found_in_any_punctuation(
            file in prop::sample::select(&FILES[..]),
            around in prop::sample::select(&["{}", "({})", "`{}`", "'{}'", "**{}**", "[this]({})", "./{}", "{}:12:3"][..]),
            end in "[.,;!?]?",
        ) {
            let intent = format!("Fix {}{end} soon", around.replace("{}", file));
            prop_assert_eq!(mentions(&intent), [Mention::Path(file.to_owned())]);
        }

        #[test]
        fn any_text_is_read(intent in r"(\PC|[/().*]|app|src){0,20}") {
            prop_assert!(mentions(&intent).len() <= intent.len());
        }
    }
}
