//! Tests that the Executor cannot read, kept in another repository.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::finding::{Code, Result, fail};
use crate::git::{Oid, Repo};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Holdout {
    /// A git URL, or a path from the top of this repository.
    pub repo: String,
    /// The full id of the commit whose files are laid over the change.
    #[serde(deserialize_with = "crate::keyword::parsed_string", serialize_with = "as_text")]
    #[schemars(with = "String", pattern(r"^([0-9a-f]{40}|[0-9a-f]{64})$"))]
    pub commit: Oid,
    /// The shell command that must then pass.
    pub command: String,
}

fn as_text<S: serde::Serializer>(commit: &Oid, sink: S) -> std::result::Result<S::Ok, S::Error> {
    sink.collect_str(commit)
}

impl Holdout {
    /// Seals the commit that `source` names now: a URL, with `#branch` or `#tag` unless it is the default branch.
    /// No file is fetched.
    pub fn seal(here: &Repo, source: &str, command: &str) -> Result<Self> {
        let (url, name) = source.trim().rsplit_once('#').unwrap_or((source.trim(), "HEAD"));
        if command.trim().is_empty() {
            let hint = "pass the command that runs them: `--holdout-command \"pytest held_out\"`";
            return fail(Code::InvalidArgument, "the held-out tests have an empty command", hint);
        }
        if holds_credentials(url) {
            let message =
                "the URL of the held-out tests holds credentials, and the Executor reads the mission";
            return fail(
                Code::InvalidArgument,
                message,
                "leave them out, and give them to git in another way",
            );
        }
        match here.remote_commit(url, name)? {
            Some(commit) => Ok(Self { repo: url.to_owned(), commit, command: command.to_owned() }),
            None => fail(
                Code::InvalidArgument,
                format!("{url} has no commit at `{name}`"),
                "push the held-out tests there, or name their branch or tag: `--holdout URL#NAME`",
            ),
        }
    }
}

/// Over HTTP a token may stand in place of the user's name. Over SSH that name is no secret.
fn holds_credentials(url: &str) -> bool {
    let Some((scheme, rest)) = url.split_once("://") else { return false };
    let user = rest.split('/').next().and_then(|host| host.rsplit_once('@'));
    user.is_some_and(|(user, _)| user.contains(':') || scheme.to_lowercase().starts_with("http"))
}
