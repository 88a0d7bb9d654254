//! Pushing, with a refusal told apart from a failure that may pass.

use crate::finding::{Code, Error, Finding};
use crate::git::{Oid, Repo, command};

pub enum PushError {
    /// The remote has other commits there, or its hook said no. Another try would end the same way.
    Rejected(Error),
    /// Git got no answer about the refs, as when the network is down.
    Failed(Error),
}

impl Repo {
    /// Git LFS does this in its pre-push hook, and Gantry's own pushes run no hook.
    fn push_large_files(&self, url: &str, refs: &[(Oid, String)]) -> Result<(), Error> {
        let uses_lfs = self.common_dir.join("lfs/objects").exists()
            || self.git().args(["config", "lfs.storage"]).answer()?.is_some();
        if !uses_lfs || self.git().args(["config", "filter.lfs.clean"]).answer()?.is_none() {
            return Ok(());
        }
        // It takes a path only as a URL.
        let remote = match self.root()?.join(url).canonicalize() {
            Ok(path) if self.git().args(["remote", "get-url", "--", url]).answer()?.is_none() => {
                format!("file://{}", path.display())
            }
            _ => url.to_owned(),
        };
        let commits = refs.iter().map(|(commit, _)| commit.to_string());
        self.online().args(["lfs", "push", "--", &remote]).args(commits).bytes().map(drop)
    }

    /// Moves refs at `url` to these commits, all or none, and only forwards.
    pub fn push_atomically(&self, url: &str, refs: &[(Oid, String)]) -> Result<(), PushError> {
        self.push_large_files(url, refs).map_err(PushError::Failed)?;
        let output = self
            .online()
            .args(["push", "--quiet", "--atomic", "--porcelain", "--no-verify", "--no-follow-tags"])
            .args(["--recurse-submodules=no", "--", url])
            .args(refs.iter().map(|(commit, name)| format!("{commit}:{name}")))
            .output()
            .map_err(PushError::Failed)?;
        if output.status.success() {
            return Ok(());
        }
        let error = Box::new(Finding::new(
            Code::SystemError,
            format!("`git push` failed: {}", command::reason(&output)),
            "remove the cause, then run the command again",
        ));
        // The porcelain format has a line for each ref, which starts with `!` if it was refused.
        if output.stdout.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"!\t")) {
            Err(PushError::Rejected(error))
        } else {
            Err(PushError::Failed(error))
        }
    }
}
