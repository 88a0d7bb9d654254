//! Files that count as settings only when they hide other files from a gate. An ignore file hides what it
//! matches from most linters and formatters, and a new manifest may take its folder out of the package above.

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::ecosystem::{ALL, LARGEST_TEXT, text_of};
use crate::file_path::{file_name, folder_of, is_within};
use crate::finding::Result;
use crate::git::Snapshot;

/// Whether one side's version of `path` hides a file of that side, which the other's version would not.
pub fn hides_files(path: &str, [one, other]: [&Snapshot; 2]) -> Result<bool> {
    if is_ignore_file(path) {
        ignores_differ(path, [one, other])
    } else {
        Ok(hides_code(path, one, other)? || hides_code(path, other, one)?)
    }
}

/// Whether `path`, which only `new` has, takes code of `old` out of a gate's sight.
pub fn hides_code(path: &str, old: &Snapshot, new: &Snapshot) -> Result<bool> {
    ALL.iter().try_fold(false, |hides, it| Ok(hides || (it.settings.hides_code)(path, old, new)?))
}

fn is_ignore_file(path: &str) -> bool {
    matches!(file_name(path), ".gitignore" | ".ignore")
}

fn ignores_differ(path: &str, sides: [&Snapshot; 2]) -> Result<bool> {
    for side in sides {
        // What cannot be read may match anything.
        if side.entry(path)?.is_some_and(|entry| !entry.is_regular())
            || side.size_of(path)? > Some(LARGEST_TEXT)
        {
            return Ok(true);
        }
    }
    let texts = [text_of(sides[0], path)?, text_of(sides[1], path)?];
    let lines = texts.each_ref().map(|text| {
        Vec::from_iter(
            text.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.starts_with('#')),
        )
    });
    // Only a file that an edited line matches can fare differently, so most files are matched just once.
    let edited = Vec::from_iter(without_common_ends(&lines[0], &lines[1]));
    if edited.is_empty() {
        return Ok(false);
    }
    let Some(edited) = rules_of(&edited) else { return Ok(true) };

    let folder = folder_of(path);
    let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
    let rules = lines.each_ref().map(|lines| std::cell::LazyCell::new(|| rules_of(lines)));
    // A `!` line matters by itself only where it can overrule another file's line.
    let least = if path == ".gitignore" { Visibility::Unmatched } else { Visibility::Included };
    for (ours, side) in sides.iter().enumerate() {
        let may_enter = |other: &str| is_within(folder, other) || is_within(other, folder);
        let is_affected = |file: &str| {
            file.strip_prefix(&path[..start]).is_some_and(|file| {
                !edited.matched_path_or_any_parents(file, false).is_none() && !is_ignore_file(file)
            })
        };
        for file in side.files(may_enter, is_affected)? {
            let (Some(our_rules), Some(their_rules)) = (&*rules[ours], &*rules[1 - ours]) else {
                return Ok(true);
            };
            let file = &file.path[start..];
            if visibility(our_rules, file) > visibility(their_rules, file).max(least) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The lines of both lists, less those with which both begin and end.
fn without_common_ends<'l>(
    mut one: &[&'l str],
    mut other: &[&'l str],
) -> impl Iterator<Item = &'l str> + use<'l> {
    while !one.is_empty() && one.first() == other.first() {
        (one, other) = (&one[1..], &other[1..]);
    }
    while !one.is_empty() && one.last() == other.last() {
        (one, other) = (&one[..one.len() - 1], &other[..other.len() - 1]);
    }
    [one, other].concat().into_iter()
}

/// In the order of how well hidden a file is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Visibility {
    Included,
    Unmatched,
    Ignored,
}

/// `None` if they are too many to compile. A malformed line matches nothing, as in git.
fn rules_of(lines: &[&str]) -> Option<Gitignore> {
    let mut rules = GitignoreBuilder::new("");
    for line in lines {
        let _ = rules.add_line(None, line);
    }
    rules.build().ok()
}

/// The last line that matches decides, and nothing comes back out of an ignored folder.
fn visibility(rules: &Gitignore, file: &str) -> Visibility {
    let mut visibility = Visibility::Unmatched;
    for end in file.match_indices('/').map(|(slash, _)| slash).chain([file.len()]) {
        match rules.matched(&file[..end], end < file.len()) {
            Match::Ignore(_) => return Visibility::Ignored,
            Match::Whitelist(_) => visibility = Visibility::Included,
            Match::None => {}
        }
    }
    visibility
}
