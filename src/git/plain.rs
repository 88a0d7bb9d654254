//! Finding a repository and reading its branches without starting git, for callers that must answer within
//! milliseconds. Only the usual layout is read here. Anything else gives `None`, and the caller asks git.

use std::path::{Path, PathBuf};

use gix::discover::path::{from_gitdir_file, from_plain_file};
use gix::refs::Target;
use gix::refs::file::Store;

use super::{Environment, Objects, Oid, Repo};
use crate::finding::Result;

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
            is_view: false,
            tracked_env_files: Default::default(),
        }))
    }

    pub fn is_same_clone_as(&self, other: &Repo) -> bool {
        self.common_dir == other.common_dir
    }

    pub(super) fn plain_head(&self) -> Option<Oid> {
        if self.has_plain_refs { self.probable_head() } else { None }
    }

    /// What the usual files say that HEAD is. In an unusual layout they may be wrong.
    pub fn probable_head(&self) -> Option<Oid> {
        id_of(&self.shared_refs(), &self.head_target()?)
    }

    /// What `git for-each-ref` prints for all branches, in the format of `list_branches`.
    pub(super) fn plain_branch_listing(&self) -> Option<String> {
        if !self.has_plain_refs {
            return None;
        }
        let (head, store) = (self.head_target()?, self.shared_refs());
        let config = self.common_dir.join("config");
        let config = gix::config::File::from_path_no_includes(config, gix::config::Source::Local).ok()?;
        let refs = store.iter().ok()?;
        let mut listing = String::new();
        for folder in ["refs/heads/", "refs/remotes/"] {
            for branch in refs.prefixed(folder.try_into().ok()?).ok()? {
                let branch = branch.ok()?;
                let current = if head.try_name() == Some(branch.name.as_ref()) { "*" } else { " " };
                let id = id_of(&store, &branch.target)?;
                let name = str::from_utf8(branch.name.as_bstr()).ok()?;
                let target = branch.target.try_name().map(|name| name.as_bstr()).unwrap_or_default();
                listing += &format!("{current}\t{id}\t{name}\t{target}\t{}\n", upstream(&config, name)?);
            }
        }
        Some(listing)
    }

    fn head_target(&self) -> Option<Target> {
        Some(Store::at(self.git_dir.clone(), self.objects.hash).find_loose("HEAD").ok()?.target)
    }

    fn shared_refs(&self) -> Store {
        Store::at(self.common_dir.clone(), self.objects.hash)
    }
}

/// Follows at most one symbolic ref.
pub(super) fn id_of(refs: &Store, target: &Target) -> Option<Oid> {
    match target {
        Target::Object(id) => Some(*id),
        Target::Symbolic(name) => {
            // Where the ref is missing, gix goes on to a tag or a branch that has the whole name as its own.
            let found = refs.find(name.as_ref()).ok().filter(|found| found.name == *name)?;
            found.target.try_id().map(ToOwned::to_owned)
        }
    }
}

/// The work tree, its git folder and the folder that all work trees share.
fn usual_places(root: &Path) -> Option<(PathBuf, PathBuf, PathBuf)> {
    let root = root.canonicalize().ok()?;
    let mut git_dir = root.join(".git");
    if git_dir.is_file() {
        git_dir = from_gitdir_file(&git_dir).ok()?;
    }
    let git_dir = git_dir.canonicalize().ok()?;
    let common_dir = match from_plain_file(&git_dir.join("commondir")) {
        Some(relative) => git_dir.join(relative.ok()?).canonicalize().ok()?,
        None => git_dir.clone(),
    };
    // Whether another user's repository may be read is for git's `safe.directory` to say.
    let is_own = |path: &Path| gix::sec::identity::is_path_owned_by_current_user(path).unwrap_or(false);
    // Extensions bring reftable and SHA-256, and the other settings move the work tree.
    let is_unusual = |line: &str| {
        let line = line.replace([' ', '\t'], "").to_ascii_lowercase();
        ["[extensions", "[include", "worktree=", "bare=true"].iter().any(|start| line.starts_with(start))
    };
    let config = crate::files::read_utf8(&common_dir.join("config")).ok()?;
    // With `core.preferSymlinkRefs`, symbolic refs are links, which gix leaves out of a listing.
    let has_linked_refs = git_dir.join("HEAD").is_symlink();
    let is_usual = is_own(&root) && is_own(&git_dir) && !has_linked_refs && !config.lines().any(is_unusual);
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
