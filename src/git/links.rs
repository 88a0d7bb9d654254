//! Following the symlinks of a snapshot, without looking at the disk.

use std::path::Path;

use super::watch::Question;
use super::{EntryKind, Snapshot, TreeEntry, path_text};
use crate::file_path::file_name;
use crate::finding::Result;

impl Snapshot<'_> {
    /// Whether `path` is its own real path, found in one walk. Most are.
    fn is_plain(&self, path: &str) -> Result<bool> {
        let is_link = |entry: &Option<TreeEntry>| entry.is_some_and(|entry| entry.kind == EntryKind::Symlink);
        let mut folder = Some(self.top()?);
        let mut end = 0;
        for key in path.split_inclusive('/') {
            let name = key.strip_suffix('/').unwrap_or(key);
            let is_replaced_by_link = self.overlay.get(&path[..end + name.len()]).is_some_and(is_link);
            end += key.len();
            let subfolder = match folder {
                Some(folder) if name != key => folder.subfolder(self.repo, key)?,
                _ => None,
            };
            let file = folder.filter(|_| subfolder.is_none()).and_then(|folder| folder.tree.file(name));
            if matches!(name, "" | "." | "..") || is_link(&file) || is_replaced_by_link {
                return Ok(false);
            }
            folder = subfolder;
        }
        Ok(!path.is_empty() && !path.ends_with('/'))
    }

    /// The real path of the first file whose path is `stem` and one of `endings`, which hold no slash.
    /// Resolvers try many endings, and unless a link is involved, all of them together take one walk.
    pub fn first_real_file(&self, stem: &str, endings: &[&str]) -> Result<Option<String>> {
        let folder = self.holder_of(stem)?.map(|(folder, _)| folder);
        let is_in_real_folder = !self.has_new_links && (folder.is_some() || self.is_plain(stem)?);
        let mut path = String::with_capacity(stem.len() + 8);
        for ending in endings {
            path.clear();
            path.extend([stem, ending]);
            let name = file_name(&path);
            let stored = folder.and_then(|folder| folder.tree.file(name));
            let is_link = stored.is_some_and(|entry| entry.kind == EntryKind::Symlink);
            if is_in_real_folder && !is_link && !matches!(name, "" | "." | "..") {
                self.note(Question::File(&path));
                if self.overlay.get(&path).copied().unwrap_or(stored).is_some() {
                    return Ok(Some(path));
                }
            } else if let Some(real) = self.real_path(&path)?
                && self.entry(&real)?.is_some()
            {
                return Ok(Some(real));
            }
        }
        Ok(None)
    }

    /// `path` with `.`, `..` and symlinks resolved, whether or not its end exists. `None` if it
    /// leaves the repository or loops.
    pub fn real_path(&self, path: &str) -> Result<Option<String>> {
        const MOST_LINKS: usize = 40;
        if self.is_plain(path)? {
            return Ok(Some(path.to_owned()));
        }
        let mut rest: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
        let mut real: Vec<String> = Vec::new();
        let mut followed = 0;
        while let Some(name) = rest.pop() {
            match name.as_str() {
                "" | "." => continue,
                ".." if real.pop().is_none() => return Ok(None),
                ".." => continue,
                _ => real.push(name),
            }
            let here = real.join("/");
            if !self.entry(&here)?.is_some_and(|e| e.kind == EntryKind::Symlink) {
                continue;
            }
            followed += 1;
            if followed > MOST_LINKS {
                return Ok(None);
            }
            let mut target = path_text(&self.read(&here)?.unwrap_or_default());
            real.pop();
            if target.starts_with('/') {
                let root = self.repo.root.as_deref().unwrap_or(&self.repo.git_dir);
                let Ok(inside) = Path::new(&target).strip_prefix(root) else {
                    return Ok(None);
                };
                target = inside.to_string_lossy().into_owned();
                real.clear();
            }
            rest.extend(target.rsplit('/').map(str::to_owned));
        }
        Ok(Some(real.join("/")))
    }
}
