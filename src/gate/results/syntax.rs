//! Pieces of text that several runners print alike.

use super::Counts;

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `5ms`, `0.1s` or `5 ms`.
pub fn is_duration(text: &str) -> bool {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    unit.len() < text.len() && matches!(unit.trim_start(), "ms" | "s" | "m")
}

/// `adds (5 ms)` without its duration, if it has one.
pub fn before_duration(text: &str) -> Option<&str> {
    let (name, duration) = text.strip_suffix(')')?.rsplit_once(" (")?;
    is_duration(duration).then_some(name)
}

/// Reads `1 failed, 3 passed` and its kin. `None` if no number is followed by a known word.
pub fn counts(text: &str) -> Option<Counts> {
    let words: Vec<&str> = text.split([' ', ',', ';', '|']).filter(|word| !word.is_empty()).collect();
    let mut counts = None;
    for pair in words.windows(2) {
        let Ok(number) = pair[0].parse::<u32>() else { continue };
        let mut more = counts.unwrap_or(Counts::default());
        match pair[1] {
            "passed" | "xpassed" => more.passed += number as usize,
            "failed" | "error" | "errors" | "timed" => more.failed += number as usize,
            "skipped" | "ignored" | "todo" | "xfailed" | "expected" => more.skipped += number as usize,
            "total" | "deselected" | "warning" | "warnings" | "test" | "tests" => {}
            _ => continue,
        }
        counts = Some(more);
    }
    counts
}

/// A path as a runner printed it, and a line in that file.
pub type Place = (String, usize);

/// Reads `path:12` at the start of `text`.
pub fn place(text: &str) -> Option<Place> {
    let (path, rest) = text.strip_prefix("file://").unwrap_or(text).split_once(':')?;
    let line = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    path.contains('.').then(|| (path.to_owned(), line))
}

/// Reads a frame of a JavaScript stack: `at f (path:1:2)` or `at path:1:2`.
pub fn frame(line: &str) -> Option<Place> {
    let text = line.trim().strip_prefix("at ")?;
    place(text.rsplit_once(" (").map_or(text.trim_start_matches("async "), |(_, inside)| inside))
}

/// The titles of the suites around a test, in output that nests them by two spaces.
#[derive(Default)]
pub struct Suites(Vec<String>);

impl Suites {
    const DEEPEST: usize = 50;

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// A title that is indented further than any suite could be is something that a test printed.
    pub fn enter(&mut self, depth: usize, title: &str) {
        if depth <= self.0.len().min(Self::DEEPEST) {
            self.0.truncate(depth);
            self.0.push(title.to_owned());
        }
    }

    pub fn leave(&mut self, depth: usize) {
        self.0.truncate(depth);
    }

    pub fn name(&self, depth: usize, title: &str) -> String {
        let suites = self.0.iter().take(depth).map(String::as_str);
        suites.chain([title]).collect::<Vec<_>>().join(" > ")
    }
}
