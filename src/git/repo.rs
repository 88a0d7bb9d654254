//! Finding a repository, and starting git in it. The other files of this module add its other methods.

use std::path::{Path, PathBuf};

use super::command::{self, Environment, Git, require_supported_version};
use super::object_store::Objects;
use crate::finding::{Code, Result, fail};
use crate::os;

pub struct Repo {
    /// `None` in a bare repository.
    pub(super) root: Option<PathBuf>,
    pub(super) git_dir: PathBuf,
    pub(super) common_dir: PathBuf,
    pub(super) index: PathBuf,
    pub(super) environment: Environment,
    pub(super) objects: Objects,
    /// Set for a run, whose git processes must be found again if Gantry is killed.
    pub(super) mark: Option<String>,
    /// HEAD and the branches may be read from their files, without git.
    pub(super) has_plain_refs: bool,
    /// The work tree has a `.git` of its own, which git must not use. See [`Repo::view_of`].
    pub(super) is_view: bool,
    /// `None` until the work tree has been read.
    pub(super) tracked_env_files: std::sync::Mutex<Option<Vec<PathBuf>>>,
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
            is_view: false,
            tracked_env_files: Default::default(),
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

    pub(super) fn git(&self) -> Git {
        let mut git = Git::new(self.root.as_ref().unwrap_or(&self.git_dir), self.environment);
        if let Some(mark) = &self.mark {
            git = git.marked(mark).synced();
        }
        if let Some(root) = self.root.as_ref().filter(|_| self.is_view) {
            return git.env("GIT_DIR", &self.git_dir).on_whole_work_tree(root);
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
