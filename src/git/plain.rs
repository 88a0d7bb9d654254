//! Finding a repository and reading its branches without starting git, for callers that must answer within
//! milliseconds. Only the usual layout is read here. Anything else gives `None`, and the caller asks git.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Environment, Objects, Oid, Repo};
use crate::finding::Result;

const SYMBOLIC: &str = "ref: ";

impl Repo {
    /// The work tree that holds `path`, whatever the environment says. `path` need not exist.
    pub fn around(path: &Path) -> Result<Option<Self>> {
        let Some(root) = path.ancestors().find(|folder| folder.join(".git").exists()) else {
            return Ok(None);
        };
        let Some((root, git_dir, common_dir)) = usual_places(root) else {
            return Self::open(root).map(Some);
        };
        Ok(Some(Self {
            root: Some(root),
            objects: Objects::open(&common_dir.join("objects"), &common_dir, gix::hash::Kind::Sha1)?,
            index: git_dir.join("index"),
            git_dir,
            common_dir,
            environment: Environment::Isolated,
            mark: None,
            has_plain_refs: true,
        }))
    }

    pub fn is_same_clone_as(&self, other: &Repo) -> bool {
        self.common_dir == other.common_dir
    }

    fn plain_head_text(&self) -> Option<String> {
        if self.has_plain_refs { first_line(&self.git_dir.join("HEAD")) } else { None }
    }

    pub(super) fn plain_head(&self) -> Option<Oid> {
        if self.has_plain_refs { self.probable_head() } else { None }
    }

    /// What the usual files say that HEAD is. In an unusual layout they may be wrong.
    pub fn probable_head(&self) -> Option<Oid> {
        let head = first_line(&self.git_dir.join("HEAD"))?;
        let Some(name) = head.strip_prefix(SYMBOLIC) else { return head.parse().ok() };
        let loose = first_line(&self.common_dir.join(name));
        loose.or_else(|| self.packed_branches()?.remove(name))?.parse().ok()
    }

    /// What `git for-each-ref` prints for all branches, in the format of `list_branches`.
    pub(super) fn plain_branch_listing(&self) -> Option<String> {
        let head = self.plain_head_text()?;
        let mut refs = self.packed_branches()?;
        for folder in ["refs/heads", "refs/remotes"] {
            self.add_loose_refs(folder, &mut refs)?;
        }
        let config = self.common_dir.join("config");
        let config = gix::config::File::from_path_no_includes(config, gix::config::Source::Local).ok()?;
        let mut listing = String::new();
        for (name, value) in &refs {
            let (id, target) = match value.strip_prefix(SYMBOLIC) {
                Some(target) => (refs.get(target)?, target),
                None => (value, ""),
            };
            id.parse::<Oid>().ok()?;
            let current = if head.strip_prefix(SYMBOLIC) == Some(name) { "*" } else { " " };
            listing += &format!("{current}\t{id}\t{name}\t{target}\t{}\n", upstream(&config, name)?);
        }
        Some(listing)
    }

    fn packed_branches(&self) -> Option<BTreeMap<String, String>> {
        let packed = match fs::read_to_string(self.common_dir.join("packed-refs")) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
            packed => packed.ok()?,
        };
        let branches = (packed.lines().filter_map(|line| line.split_once(' ')))
            .filter(|(_, name)| name.starts_with("refs/heads/") || name.starts_with("refs/remotes/"));
        Some(branches.map(|(id, name)| (name.to_owned(), id.to_owned())).collect())
    }

    fn add_loose_refs(&self, folder: &str, refs: &mut BTreeMap<String, String>) -> Option<()> {
        let entries = match fs::read_dir(self.common_dir.join(folder)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Some(()),
            entries => entries.ok()?,
        };
        for entry in entries {
            let entry = entry.ok()?;
            let name = format!("{folder}/{}", entry.file_name().to_str()?);
            if entry.file_type().ok()?.is_dir() {
                self.add_loose_refs(&name, refs)?;
            } else if !name.ends_with(".lock") && !name.contains("/.") {
                refs.insert(name, first_line(&entry.path())?);
            }
        }
        Some(())
    }
}

fn first_line(file: &Path) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.lines().next()?.to_owned())
}

/// The work tree, its git folder and the folder that all work trees share.
fn usual_places(root: &Path) -> Option<(PathBuf, PathBuf, PathBuf)> {
    let root = root.canonicalize().ok()?;
    let mut git_dir = root.join(".git");
    if git_dir.is_file() {
        git_dir = root.join(first_line(&git_dir)?.strip_prefix("gitdir: ")?);
    }
    let git_dir = git_dir.canonicalize().ok()?;
    let common_dir = match first_line(&git_dir.join("commondir")) {
        Some(relative) => git_dir.join(relative).canonicalize().ok()?,
        None => git_dir.clone(),
    };
    // Whether another user's repository may be read is for git's `safe.directory` to say.
    let is_own = |path: &Path| gix::sec::identity::is_path_owned_by_current_user(path).unwrap_or(false);
    // Extensions bring reftable and SHA-256, and the other settings move the work tree.
    let is_unusual = |line: &str| {
        let line = line.replace([' ', '\t'], "").to_ascii_lowercase();
        ["[extensions", "[include", "worktree=", "bare=true"].iter().any(|start| line.starts_with(start))
    };
    let config = fs::read_to_string(common_dir.join("config")).ok()?;
    let is_usual = is_own(&root) && is_own(&git_dir) && !config.lines().any(is_unusual);
    is_usual.then_some((root, git_dir, common_dir))
}

/// The remote branch that `refname` pulls from, or nothing. `None` if a refspec of the user's own decides.
fn upstream(config: &gix::config::File, refname: &str) -> Option<String> {
    let value = |key: String| config.string(key.as_str()).map(|value| value.to_string());
    let Some(branch) = refname.strip_prefix("refs/heads/") else { return Some(String::new()) };
    let (Some(remote), Some(merge)) =
        (value(format!("branch.{branch}.remote")), value(format!("branch.{branch}.merge")))
    else {
        return Some(String::new());
    };
    let Some(fetch) = value(format!("remote.{remote}.fetch")) else { return Some(String::new()) };
    let name = merge.strip_prefix("refs/heads/")?;
    let is_usual = |name: &&str| fetch == format!("+refs/heads/{name}:refs/remotes/{remote}/{name}");
    ["*", name].iter().any(is_usual).then(|| format!("refs/remotes/{remote}/{name}"))
}
