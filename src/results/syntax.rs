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

/// The number that follows `label` in `Tests run: 4, Failures: 1`, or 0.
pub fn number_after(text: &str, label: &str) -> usize {
    let rest = text.split_once(label).map_or("", |(_, rest)| rest.trim_start());
    let digits = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    digits.parse::<u32>().map_or(0, |number| number as usize)
}

/// The number before the word that starts with `noun` in `5 examples, 1 failure`.
pub fn number_before(text: &str, noun: &str) -> Option<usize> {
    let mut parts = text.split(", ").filter_map(|part| part.split_once(' '));
    let (number, _) = parts.find(|(_, rest)| rest.starts_with(noun))?;
    number.parse::<u32>().ok().map(|number| number as usize)
}

/// What follows the number in `  1) title`.
pub fn after_number(line: &str) -> Option<&str> {
    line.trim_start().split_once(") ").filter(|(number, _)| is_number(number)).map(|(_, rest)| rest)
}

/// A path as a runner printed it, and a line in that file.
pub type FileAndLine = (String, usize);

/// Reads `path:12` at the start of `text`.
pub fn place(text: &str) -> Option<FileAndLine> {
    let (path, rest) = text.strip_prefix("file://").unwrap_or(text).split_once(':')?;
    let line = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    path.contains('.').then(|| (path.to_owned(), line))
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
