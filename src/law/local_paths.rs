//! Takes the folders of one machine out of text that is to be committed.

use std::path::PathBuf;

use regex::Regex;

use crate::finding::Result;
use crate::git::Repo;

/// What may follow a folder's name, other than a `/`, without being part of a longer name.
const END: &str = r"(?P<end>$|\.(?:\s|$)|[^\w./@+-])";

pub struct LocalPaths {
    /// Each pattern, and what takes its place.
    rules: Vec<(Regex, String)>,
}

impl LocalPaths {
    pub fn of(repo: &Repo) -> Result<Self> {
        let mut work_trees = repo.other_work_trees()?;
        work_trees.push(repo.root()?.to_owned());
        Ok(Self::new(work_trees, std::env::home_dir(), std::env::temp_dir()))
    }

    fn new(work_trees: Vec<PathBuf>, home: Option<PathBuf>, temporary: PathBuf) -> Self {
        // A folder, a pattern for what goes with it, and its name in a log.
        let mut folders = Vec::from_iter(work_trees.into_iter().map(|folder| (folder, "", ".")));
        folders.extend(home.map(|folder| (folder, "", "~")));
        // The first name in the temporary folder is random, or the user's.
        folders.push((temporary, r"(?:/[\w.@+-]+)?", "<tmp>"));
        let mut spellings = Vec::new();
        for (folder, with, name) in folders {
            for spelling in folder.canonicalize().into_iter().chain([folder]) {
                spellings.push((spelling.to_string_lossy().trim_end_matches('/').to_owned(), with, name));
            }
        }
        spellings.retain(|(folder, ..)| folder.starts_with('/'));
        // One folder often lies inside another.
        spellings.sort_by_key(|(folder, ..)| std::cmp::Reverse(folder.len()));
        spellings.dedup();

        let mut rules = Vec::new();
        for (folder, with, name) in spellings {
            let start =
                format!(r"(?P<start>^|[^\w./~>-]|^>|\s>)(?:file://)?{}{with}", regex::escape(&folder));
            let inside = if name == "." { String::new() } else { format!("{name}/") };
            for (end, replacement) in [(END, format!("{name}${{end}}")), ("/", inside)] {
                let pattern = Regex::new(&format!("{start}{end}")).expect("the folder is escaped");
                rules.push((pattern, format!("${{start}}{replacement}")));
            }
        }
        Self { rules }
    }

    /// A path in the repository becomes relative to its top.
    pub fn remove_from(&self, line: &str) -> String {
        let mut line = line.to_owned();
        for (pattern, replacement) in &self.rules {
            // Two paths may share the one character between them, which one pass gives to the first.
            for _ in 0..2 {
                line = pattern.replace_all(&line, replacement).into_owned();
            }
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_folders_are_replaced() {
        let paths = LocalPaths::new(vec!["/home/a/my app".into()], Some("/home/a".into()), "/scratch".into());
        for (line, expected) in [
            ("at f (/home/a/my app/src/a.ts:1:2)", "at f (src/a.ts:1:2)"),
            ("file:///home/a/my app/a.js and /home/a/my app.", "a.js and .."),
            ("rootdir: /home/a/my app", "rootdir: ."),
            ("/home/a:/home/a:/home/a/.cargo/bin", "~:~:~/.cargo/bin"),
            ("/scratch/pytest-of-a/0 >/scratch/x", "<tmp>/0 ><tmp>"),
            ("/home/ab src/home/a/x /usr/lib /scratchy", "/home/ab src/home/a/x /usr/lib /scratchy"),
        ] {
            let found = paths.remove_from(line);
            assert_eq!(found, expected, "{line}");
        }
    }

    #[test]
    fn a_home_at_the_top_of_the_disk_replaces_nothing() {
        let paths = LocalPaths::new(Vec::new(), Some("/".into()), "/scratch".into());
        assert_eq!(paths.remove_from("/usr/lib and /"), "/usr/lib and /");
    }
}
