//! The only code that reads a repository with gix, or starts git.
//!
//! Objects are read with gix, straight from the object store, so `refs/replace` and grafts have no
//! say. Refs, status and every write go through `git`, which knows reftable, sparse indexes and
//! the user's filters and signing set-up.

mod bare_folders;
mod cache_folder;
mod checkout;
mod command;
mod hashing;
mod head;
mod history;
mod ignored;
mod large_files;
mod likeness;
mod links;
mod listing;
mod lock;
mod object_writer;
mod objects;
mod old_merge;
mod path_set;
mod places;
mod plain;
mod private_index;
mod refs;
mod remote;
mod search;
mod signature;
mod snapshot;
mod source;
mod staging;
mod status;
mod submodule_work;
mod submodules;
mod three_way;
mod tree;
mod tree_id;
mod version;
mod watch;
mod worktrees;
mod write;

use std::path::{Path, PathBuf};

pub use cache_folder::CacheFolder;
pub use gix::ObjectId as Oid;
pub use history::{Fork, too_shallow};
pub use lock::Lock;
pub use object_writer::init_with_plain_refs;
pub use objects::{Commit, Entry, Kind, Mailmap};
pub use path_set::PathSet;
pub use private_index::PrivateIndex;
pub use refs::{Branch, Branches};
pub use remote::push::PushError;
pub use signature::Keyring;
pub use snapshot::{Change, File, FolderVersion, Overlay, Snapshot};
pub use source::Source;
pub use version::require_supported_version;
pub use watch::Questions;
pub use worktrees::git_dir_of;
pub use write::{Identity, init, merge_text};

use crate::finding::{Code, Result, fail};
use crate::os;
use command::{Environment, Git};
use objects::Objects;

pub struct Repo {
    /// `None` in a bare repository.
    root: Option<PathBuf>,
    git_dir: PathBuf,
    common_dir: PathBuf,
    index: PathBuf,
    environment: Environment,
    objects: Objects,
    /// Set for a run, whose git processes must be found again if Gantry is killed.
    mark: Option<String>,
    /// HEAD and the branches may be read from their files, without git.
    has_plain_refs: bool,
}

impl Repo {
    /// The repository that `git` would use in `directory`, given Gantry's environment.
    pub fn discover(directory: &Path) -> Result<Self> {
        Self::locate(directory, Environment::Inherited)
    }

    /// The repository at `directory`, whatever the environment says.
    pub fn open(directory: &Path) -> Result<Self> {
        Self::locate(directory, Environment::Isolated)
    }

    fn locate(directory: &Path, environment: Environment) -> Result<Self> {
        let output = Git::new(directory, environment)
            .args(["rev-parse", "--path-format=absolute"])
            .args(["--show-object-format", "--git-dir", "--git-common-dir"])
            .args(["--git-path", "objects", "--git-path", "index"])
            // Last, because it fails in a bare repository, after the rest is printed.
            .arg("--show-toplevel")
            .output()?;
        let mut lines = output.stdout.split(|&byte| byte == b'\n');
        let hash = match lines.next() {
            Some(b"sha256") => gix::hash::Kind::Sha256,
            Some(b"sha1" | b"") | None => gix::hash::Kind::Sha1,
            // An old git prints back the options that it does not know.
            Some(_) => require_supported_version().map(|()| gix::hash::Kind::Sha1)?,
        };
        let paths: Vec<PathBuf> =
            (lines.filter(|line| !line.is_empty())).map(|line| os::path_of_bytes(line).into()).collect();
        let [git_dir, common_dir, objects, index, root @ ..] = &paths[..] else {
            let reason = command::reason(&output);
            let hint = if reason.contains("safe.directory") {
                "it belongs to another user; if you trust it, add it to git's `safe.directory`"
            } else {
                "change to a git repository, or make one with `git init`"
            };
            return fail(Code::InvalidArgument, format!("git finds no repository here: {reason}"), hint);
        };
        Ok(Self {
            root: root.first().cloned(),
            objects: Objects::open(objects, common_dir, hash)?,
            git_dir: git_dir.clone(),
            common_dir: common_dir.clone(),
            index: index.clone(),
            environment,
            mark: None,
            has_plain_refs: false,
        })
    }

    pub fn marked(self, mark: &str) -> Self {
        Self { mark: Some(mark.to_owned()), ..self }
    }

    /// Where Gantry keeps what belongs to this clone, whichever work tree it is used in.
    pub fn private_folder(&self) -> PathBuf {
        self.common_dir.join("gantry")
    }

    /// The folder with the refs, objects and config that all work trees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The top of the work tree.
    pub fn root(&self) -> Result<&Path> {
        match &self.root {
            Some(root) => Ok(root),
            None => fail(
                Code::InvalidArgument,
                "there is no work tree here",
                "run this inside a checkout; `gantry verify --head <rev> --no-gate` needs none",
            ),
        }
    }

    fn git(&self) -> Git {
        let mut git = Git::new(self.root.as_ref().unwrap_or(&self.git_dir), self.environment);
        if let Some(mark) = &self.mark {
            git = git.marked(mark);
        }
        if self.environment == Environment::Isolated {
            return git;
        }
        // Hooks get these as relative paths, and this command may run somewhere else.
        let paths = [
            ("GIT_DIR", Some(&self.git_dir)),
            ("GIT_WORK_TREE", self.root.as_ref()),
            ("GIT_INDEX_FILE", Some(&self.index)),
        ];
        paths.into_iter().fold(git, |git, (name, path)| match path {
            Some(path) if std::env::var_os(name).is_some() => git.env(name, path),
            _ => git,
        })
    }
}

/// A path for git's command line, in which `*`, `?`, `[` and a leading `:` mean only themselves.
pub fn literal_pathspec(path: &str) -> String {
    if path.contains(['*', '?', '[', '\\']) || path.starts_with(':') {
        format!(":(literal){path}")
    } else {
        path.to_owned()
    }
}

pub fn short(id: Oid) -> String {
    id.to_hex_with_len(10).to_string()
}

/// A path as text. Bytes that are not UTF-8 are escaped, so that two names never become one.
fn path_text(path: &[u8]) -> String {
    let mut text = String::with_capacity(path.len());
    for chunk in path.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}
