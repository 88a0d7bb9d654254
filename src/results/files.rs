//! Finds the file of the repository that a runner means by a path.

use std::collections::HashMap;
use std::path::Path;

use crate::file_path::file_name;
use crate::law::paths;

pub struct TrackedFiles {
    /// The checkout's folder with a final slash, as it was given and with its links followed.
    roots: [String; 2],
    by_name: HashMap<String, Vec<String>>,
}

impl TrackedFiles {
    pub fn new(directory: &Path, paths: Vec<String>) -> Self {
        let real = directory.canonicalize().unwrap_or_else(|_| directory.to_owned());
        let mut by_name: HashMap<String, Vec<String>> = HashMap::new();
        for path in paths {
            by_name.entry(file_name(&path).to_owned()).or_default().push(path);
        }
        Self { roots: [&real, directory].map(|root| format!("{}/", root.display())), by_name }
    }

    /// `text` without the checkout's folder, which differs from one checkout to the next.
    pub fn portable(&self, text: &str) -> String {
        self.roots.iter().fold(text.to_owned(), |text, root| text.replace(root, ""))
    }

    /// Runners print paths from where they were started, which is unknown. So any file that ends in `printed`
    /// may be meant, and the one wins whose folder ends most like `folder`, a path or the name of a package.
    pub fn find(&self, printed: &str, folder: &str) -> Option<&str> {
        let candidates = self.by_name.get(file_name(printed))?;
        if printed.starts_with('/') {
            let inside = self.roots.iter().find_map(|root| printed.strip_prefix(root))?;
            return candidates.iter().map(String::as_str).find(|path| *path == inside);
        }
        let printed = paths::clean(printed);
        let mut ranked: Vec<_> = (candidates.iter())
            .filter_map(|path| {
                let start =
                    path.strip_suffix(&printed).filter(|start| start.is_empty() || start.ends_with('/'))?;
                let pairs = start.rsplit_terminator('/').zip(folder.rsplit_terminator('/'));
                Some(((pairs.take_while(|(a, b)| a == b).count(), start.is_empty()), path.as_str()))
            })
            .collect();
        ranked.sort_unstable();
        match ranked[..] {
            [.., (second, _), (best, _)] if second == best => None,
            _ => ranked.last().map(|&(_, path)| path),
        }
    }

    /// Jest and Vitest may put the name of a project before a path.
    pub fn find_labelled(&self, label: &str, folder: &str) -> Option<&str> {
        self.find(label, folder).or_else(|| {
            let (project, path) = label.split_once(' ')?;
            let path = path.trim_start();
            self.find(path, folder).or_else(|| self.find(path, project.trim_matches('|')))
        })
    }
}
