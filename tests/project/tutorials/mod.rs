//! The examples in the docs work as they are written.

mod guide;
mod links;
mod reader;
mod readme;
mod reference;

use std::path::Path;

use regex::Regex;

use crate::support::SOURCE;

fn page(path: &str) -> String {
    std::fs::read_to_string(Path::new(SOURCE).join(path)).expect(path)
}

/// The language and the content of each fenced block.
fn blocks(text: &str) -> Vec<(&str, &str)> {
    let fenced = Regex::new(r"(?ms)^```(\w*)\n(.*?)^```$").unwrap();
    fenced.captures_iter(text).map(|block| block.extract().1.into()).collect()
}

/// The one block of a page that holds `part`.
#[track_caller]
fn block(path: &str, part: &str) -> String {
    let text = page(path);
    let found = Vec::from_iter(blocks(&text).into_iter().filter(|(_, block)| block.contains(part)));
    assert_eq!(found.len(), 1, "the blocks of {path} that hold `{part}`");
    found[0].1.to_owned()
}

/// The Markdown files in a folder and below it.
fn pages_in(folder: &str) -> Vec<String> {
    let mut pages = Vec::new();
    for entry in std::fs::read_dir(Path::new(SOURCE).join(folder)).unwrap().map(Result::unwrap) {
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            pages.extend(pages_in(&path));
        } else if path.ends_with(".md") {
            pages.push(path);
        }
    }
    pages
}
