//! Files that count as settings only when they hide other files from a gate. An ignore file hides what it
//! matches from most linters and formatters, and a `go.mod` hides its folder from `./...` in the module above.

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use super::{LARGEST_TEXT, text_of};
use crate::file_path::{file_name, folder_of, folders_above, is_within, join};
use crate::finding::Result;
use crate::git::Snapshot;

/// Whether one side's version of `path` hides a file of that side, which the other's version would not.
pub fn hides_files(path: &str, [one, other]: [&Snapshot; 2]) -> Result<bool> {
    if is_ignore_file(path) {
        ignores_differ(path, [one, other])
    } else {
        Ok(splits_go_module(path, one, other)? || splits_go_module(path, other, one)?)
    }
}

/// Whether `path` is a `go.mod` that only `new` has, above packages that belong to another module in `old`.
pub fn splits_go_module(path: &str, old: &Snapshot, new: &Snapshot) -> Result<bool> {
    let Some(folder) = path.strip_suffix("/go.mod") else { return Ok(false) };
    if old.entry(path)?.is_some() || new.entry(path)?.is_none() {
        return Ok(false);
    }
    let mut is_in_module = false;
    for above in folders_above(folder) {
        is_in_module |= old.entry(&join(above, "go.mod"))?.is_some();
    }
    Ok(is_in_module && old.files_under(folder)?.iter().any(|file| file.path.ends_with(".go")))
}

/// The folders that the `ignore` directives of a `go.mod` take out of `./...`.
pub fn ignored_by_go_module(text: &str) -> Vec<String> {
    let (mut folders, mut is_in_block) = (Vec::new(), false);
    for line in text.lines().map(|line| line.split("//").next().unwrap_or_default().trim()) {
        match line.strip_prefix("ignore").map(str::trim) {
            _ if is_in_block && line == ")" => is_in_block = false,
            _ if is_in_block => folders.extend((!line.is_empty()).then(|| line.to_owned())),
            Some("(") => is_in_block = true,
            Some(folder) if line.split_whitespace().next() == Some("ignore") => {
                folders.push(folder.to_owned())
            }
            _ => {}
        }
    }
    folders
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
    let edited = Vec::from_iter(without_common_ends(&lines[0], &lines[1]).map(Rule::parse));
    if edited.is_empty() {
        return Ok(false);
    }
    let globs = edited.iter().flat_map(|rule| [rule.pattern.clone(), format!("{}/**", rule.pattern)]);
    let Some(edited) = glob_set(globs) else { return Ok(true) };

    let folder = folder_of(path);
    let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
    let rules = lines.each_ref().map(|lines| std::cell::LazyCell::new(|| Rules::parse(lines)));
    // A `!` line matters by itself only where it can overrule another file's line.
    let least = if path == ".gitignore" { Verdict::Unmatched } else { Verdict::Included };
    for (ours, side) in sides.iter().enumerate() {
        let may_enter = |other: &str| is_within(folder, other) || is_within(other, folder);
        let is_affected = |file: &str| {
            file.strip_prefix(&path[..start])
                .is_some_and(|file| edited.is_match(file) && !is_ignore_file(file))
        };
        for file in side.files(may_enter, is_affected)? {
            let (Some(our_rules), Some(their_rules)) = (&*rules[ours], &*rules[1 - ours]) else {
                return Ok(true);
            };
            let file = &file.path[start..];
            if our_rules.verdict(file) > their_rules.verdict(file).max(least) {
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
enum Verdict {
    Included,
    Unmatched,
    Ignored,
}

struct Rule {
    /// A glob from the ignore file's folder.
    pattern: String,
    is_for_folders: bool,
    verdict: Verdict,
}

impl Rule {
    fn parse(line: &str) -> Self {
        let (line, verdict) =
            line.strip_prefix('!').map_or((line, Verdict::Ignored), |rest| (rest, Verdict::Included));
        let name = line.trim_end_matches('/');
        let pattern =
            if name.contains('/') { name.trim_start_matches('/').to_owned() } else { format!("**/{name}") };
        Self { pattern, is_for_folders: name != line, verdict }
    }
}

struct Rules {
    rules: Vec<Rule>,
    globs: GlobSet,
}

impl Rules {
    fn parse(lines: &[&str]) -> Option<Self> {
        let rules = Vec::from_iter(lines.iter().copied().map(Rule::parse));
        Some(Self { globs: glob_set(rules.iter().map(|rule| rule.pattern.clone()))?, rules })
    }

    /// The last line that matches decides, and nothing comes back out of an ignored folder.
    fn verdict(&self, file: &str) -> Verdict {
        let mut verdict = Verdict::Unmatched;
        for end in file.match_indices('/').map(|(slash, _)| slash).chain([file.len()]) {
            let matching = self.globs.matches(&file[..end]).into_iter().map(|index| &self.rules[index]);
            match matching.rev().find(|rule| end < file.len() || !rule.is_for_folders) {
                Some(rule) if rule.verdict == Verdict::Ignored => return Verdict::Ignored,
                Some(rule) => verdict = rule.verdict,
                None => {}
            }
        }
        verdict
    }
}

/// `None` if the set is too large to compile. A malformed pattern stands for itself.
fn glob_set(patterns: impl Iterator<Item = String>) -> Option<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let glob = GlobBuilder::new(&pattern).literal_separator(true).backslash_escape(true).build();
        set.add(glob.or_else(|_| Glob::new(&globset::escape(&pattern.replace('\\', "")))).ok()?);
    }
    set.build().ok()
}
