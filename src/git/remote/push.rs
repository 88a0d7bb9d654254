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
    /// Moves refs at `url` to these commits, all or none. They move only forwards, but for the one in `replaces`, if it
    /// is still at that commit.
    pub fn push_atomically(
        &self,
        url: &str,
        refs: &[(Oid, String)],
        replaces: Option<&(Oid, String)>,
    ) -> Result<(), PushError> {
        self.push_large_files(url, refs).map_err(PushError::Failed)?;
        let output = self
            .online()
            .args(["push", "--quiet", "--atomic", "--porcelain", "--no-verify", "--no-follow-tags"])
            .args(replaces.map(|(commit, name)| format!("--force-with-lease={name}:{commit}")))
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
