//! Finds the paths that a program's output says it could not write.
//!
//! The kernel tells only the program of a refusal, and no differently from any other lack of permission. So this is
//! a guess from the words around the system's message. It chooses a hint, and never a verdict.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use crate::text;

/// How far from the message its path may stand, in bytes.
const REACH: usize = 600;
const MOST_PATHS: usize = 50;

#[derive(Default)]
pub struct Refusals {
    /// The output that has yet to be searched, after up to `REACH` bytes that have been.
    window: Vec<u8>,
    searched: usize,
    paths: BTreeSet<PathBuf>,
}

impl Refusals {
    pub fn push(&mut self, chunk: &[u8]) {
        self.window.extend_from_slice(chunk);
        self.search(self.window.len().saturating_sub(REACH));
    }

    pub fn paths(mut self) -> BTreeSet<PathBuf> {
        self.search(self.window.len());
        self.paths
    }

    /// Looks at the messages that begin before `end`.
    fn search(&mut self, end: usize) {
        // Without its first letter, which Go and Node write in lower case.
        const MESSAGE: &str = "ermission denied";
        let (window, searched) = (&self.window, self.searched);
        for at in memchr::memmem::find_iter(window, MESSAGE).filter(|at| (searched..end).contains(at)) {
            if self.paths.len() < MOST_PATHS {
                let before = &window[at.saturating_sub(REACH)..at];
                let after = &window[at + MESSAGE.len()..window.len().min(at + REACH)];
                self.paths
                    .extend(path_around(&String::from_utf8_lossy(before), &String::from_utf8_lossy(after)));
            }
        }
        let searched = searched.max(end);
        let done = searched.saturating_sub(REACH);
        self.window.drain(..done);
        self.searched = searched - done;
    }
}

/// Python, Node and Ruby name the path just after the message. Shells, Go and Cargo name it before.
fn path_around(before: &str, after: &str) -> Option<PathBuf> {
    const PATH: &str = r#"(?:['"`‘](/[^'"`’\n\\]+)|(?:(?m:^)|[ \t(])(/[^\s'"`:\\)]+))"#;
    static AFTER: LazyLock<Regex> = LazyLock::new(|| text::regex(&format!(r"^[^/\n\\]{{0,40}}?\\?{PATH}")));
    static ANYWHERE: LazyLock<Regex> = LazyLock::new(|| text::regex(PATH));
    let (before, after) = (text::without_colour(before), text::without_colour(after));
    // Cargo has a blank line and a heading in between.
    let near = &before[before.rmatch_indices('\n').nth(3).map_or(0, |(at, _)| at)..];
    let found = AFTER.captures(&after).or_else(|| ANYWHERE.captures_iter(near).last())?;
    Some(found.iter().skip(1).flatten().next()?.as_str().into())
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn the_path_is_found_wherever_the_output_is_cut(
        message in proptest::sample::select(vec![
            "/bin/sh: 1: cannot create /h/x: Permission denied\n",
            "touch: cannot touch '/h/x': Permission denied\n",
            "mkdir: cannot create directory ‘/h/x’: Permission denied\n",
            "  File \"/w/a.py\", line 1\nPermissionError: [Errno 13] Permission denied: '/h/x'\n",
            "Error: EACCES: permission denied, open '/h/x'\n    at /w/a.js\n",
            "go: mkdir /h/x: permission denied\n/w/other\n",
            "error: failed to create directory `/h/x`\n\nCaused by:\n  Permission denied (os error 13)\n",
            "Permission denied (os error 13) at path \"/h/x\"\n",
            "Permission denied @ rb_sysopen - /h/x (Errno::EACCES)\n",
            r#"{"output":"rm: cannot remove '/h/x': Permission denied\n/w/other"}"#,
        ]),
        lines in 0..200usize, size in 1..2000usize,
    ) {
        let filler = "some line\n".repeat(lines);
        let mut refusals = Refusals::default();
        format!("{filler}{message}{filler}").as_bytes().chunks(size).for_each(|chunk| refusals.push(chunk));
        proptest::prop_assert_eq!(refusals.paths(), BTreeSet::from([PathBuf::from("/h/x")]));
    }
}
