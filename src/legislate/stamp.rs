//! The Planner's commit.

use std::collections::BTreeSet;

use crate::file_path::is_under;
use crate::finding::{Code, Result, fail};
use crate::git::{self, Change, Oid, Snapshot};
use crate::law::agent_settings::{self, Entries};
use crate::law::approval::{Approval, REASON_TRAILER};
use crate::law::config::Requirement;
use crate::law::mission::MissionFile;
use crate::law::paths::PathSet;
use crate::law::planners::Planners;
use crate::law::{Law, layout};
use crate::suite::Suite;
use crate::text::{self, shell_word};

pub struct StampCommit {
    pub paths: Vec<String>,
    /// The subject line.
    pub message: String,
    /// The lines of the body.
    trailers: Vec<String>,
    sign: bool,
}

impl StampCommit {
    /// `files` is the work tree, and `head` the commit under it.
    pub fn plan(
        files: &Snapshot,
        head: Option<Oid>,
        law: &Law,
        file: &MissionFile,
        tests: &[String],
        verb: &str,
    ) -> Result<Self> {
        let repo = files.repo;
        let committed = head.map_or(Ok(repo.empty_snapshot()), |head| repo.snapshot(head))?;
        let mut paths = vec![file.path.clone()];
        // The first stamp after `gantry init` takes its files along.
        if !Law::is_in(&committed)? {
            let attributes =
                |files: &Snapshot| files.read_text(layout::ATTRIBUTES).map(Option::unwrap_or_default);
            let only_union = layout::adds_only_union_attribute(&attributes(&committed)?, &attributes(files)?);
            let from_init = files.uncommitted().filter(|&path| match path {
                layout::LOG => true,
                layout::ATTRIBUTES => only_union,
                layout::LOCAL_ALLOWLIST => false,
                path if agent_settings::is_shared(path) => {
                    Entries::read(files, path).is_ok_and(|entries| !entries.handlers.is_empty())
                }
                path => law.protects(path) && !is_under(path, layout::MISSIONS),
            });
            paths.extend(from_init.map(str::to_owned));
        }
        paths.extend_from_slice(tests);
        // `files` was read before the mission was written.
        let (written, _) = repo.work_tree()?;
        let mut approvals = Vec::new();
        for path in paths
            .iter()
            .filter(|path| law.protects(path) || agent_settings::is_shared(path) || tests.contains(path))
        {
            let change =
                Change { path: path.clone(), old: committed.entry(path)?, new: written.entry(path)? };
            approvals.push(Approval::of(repo, &change)?);
        }
        let about = file.intent().map(|intent| format!(": {}", text::shorten(intent, 100)));
        let trailers: String = approvals.iter().map(|approval| format!("{approval}\n")).collect();
        let plain = format!("[{}] {verb}{}\n\n{trailers}", file.id(), about.unwrap_or_default());
        let message = law.config.commit_message(&plain);
        let mut lines = message.lines().filter(|line| !line.is_empty()).map(str::to_owned);
        Ok(Self {
            paths,
            message: lines.next().unwrap_or_default(),
            trailers: lines.collect(),
            sign: law.config.planner_signature == Requirement::Require,
        })
    }

    /// Has the stamp also delete `old_path`, which the mission was moved from, and carry `trailer`.
    pub fn replace(&mut self, files: &Snapshot, law: &Law, old_path: &str, trailer: &str) -> Result<()> {
        let deletion = Change { path: old_path.to_owned(), old: files.entry(old_path)?, new: None };
        self.add_trailers(law, &format!("{}\n{trailer}", Approval::of(files.repo, &deletion)?));
        self.paths.push(deletion.path);
        Ok(())
    }

    pub fn give_reason(&mut self, law: &Law, reason: &str) {
        let reason = text::printable(&text::collapse_whitespace(&crate::secrets::mask(reason)));
        self.add_trailers(law, &format!("{REASON_TRAILER} {reason}"));
    }

    /// They are wrapped as the rest of the message is.
    fn add_trailers(&mut self, law: &Law, lines: &str) {
        let message = law.config.commit_message(&format!("Subject\n\n{lines}"));
        self.trailers.extend(message.lines().skip(2).map(str::to_owned));
    }

    /// The same commit, for a Planner to make by hand.
    pub fn command(&self) -> String {
        let paths = self.paths.iter().map(|path| shell_word(&git::literal_pathspec(path)));
        let paths = paths.collect::<Vec<_>>().join(" ");
        let trailers = self.trailers.iter().map(|line| format!(" -m {}", shell_word(line)));
        let message = format!("-m {}{}", shell_word(&self.message), trailers.collect::<String>());
        let sign = if self.sign { " -S" } else { "" };
        format!("git add -- {paths} && git commit{sign} {message} -- {paths}")
    }

    pub fn commit(&self, files: &Snapshot) -> Result<Oid> {
        let message = format!("{}\n\n{}\n", self.message, self.trailers.join("\n"));
        files.repo.commit_paths(&self.paths, &message, self.sign).map_err(|mut error| {
            error.hint =
                format!("the mission is written; remove the cause, then stamp it: {}", self.command());
            error
        })
    }
}

/// The files under `patterns` whose tests differ between `head` and the work tree. Each pattern must have one.
pub fn uncommitted_tests(
    files: &Snapshot,
    head: Option<Oid>,
    law: &Law,
    patterns: &[String],
) -> Result<Vec<String>> {
    let committed = head.map_or(Ok(files.repo.empty_snapshot()), |head| files.repo.snapshot(head))?;
    let mut tests = BTreeSet::new();
    for pattern in patterns {
        let wanted = PathSet::new(std::slice::from_ref(pattern))?;
        let mut touched =
            Suite::new(&law.manifest.test_paths, &[], [&committed, files])?.touched(&committed, files)?;
        touched.retain(|file| wanted.covers(&file.path));
        if touched.is_empty() {
            let message = format!("`{pattern}` covers no test file with an uncommitted change");
            let hint = "write the test first, and give its path from the top of the repository; \
                the manifest's `test_paths` lists test files that Gantry does not know by name";
            return fail(Code::InvalidArgument, message, hint);
        }
        tests.extend(touched.into_iter().map(|file| file.path));
    }
    Ok(tests.into_iter().collect())
}

/// Refuses early what verify would refuse later: a stamp by someone who is not a Planner.
pub fn require_planner(files: &Snapshot, from_environment: Option<&str>) -> Result<()> {
    let planners = Planners::read(files, Requirement::Off, from_environment)?;
    let (name, email) = files.repo.author()?.unwrap_or_default();
    if planners.lists(&name, &email) {
        return Ok(());
    }
    fail(
        Code::NoPlannerMsnCommit,
        format!("only a Planner's commit is a stamp, and <{email}> is not a Planner"),
        "ask a Planner to run it; without `--commit`, you can write a mission for them to stamp",
    )
}
