//! The two commits between which a landed mission can be judged again.

use std::sync::Arc;

use super::changes::History;
use super::landing::{self, MissionLanding};
use crate::authority::{Authority, Request, squashed, trusted};
use crate::background::{Background, DiffLength};
use crate::finding::{Code, Result};
use crate::git::{self, Commit, Oid, Repo};
use crate::law::approval;
use crate::law::catalog::{self, Catalog};
use crate::law::mission::{MissionFile, MissionId};
use crate::law::naming::NamedMissions;
use crate::text;
use crate::verify::Report;

pub struct Replay {
    /// The id, or the path if the id is not enough.
    mission: String,
    pub base: Oid,
    pub head: Oid,
    /// It landed as a squash that does not name it, and no branch has the commits that were squashed.
    pub lacks_stamp: bool,
    /// The squash, if `head` is the tip of the branch that it was made from.
    squash: Option<Oid>,
}

impl Replay {
    /// `None` if the mission landed in the first commit.
    pub fn of(repo: &Repo, id: MissionId, landing: &MissionLanding) -> Result<Option<Self>> {
        let commit = &landing.commit;
        let is_merge = commit.parents.len() > 1;
        let first = if is_merge { commit.clone() } else { first_of_series(repo, id, landing)? };
        let Some(&base) = first.parents.first() else { return Ok(None) };
        let mut head = if is_merge { commit.id } else { last_of_series(repo, id, landing)? };
        let (mut lacks_stamp, mut squash) = (false, None);
        if !is_merge && first.id == head {
            match squashed_branch(repo, landing, base)? {
                Some(tip) => (head, squash) = (tip, Some(commit.id)),
                None => lacks_stamp = landing.opened == commit.id && !NamedMissions::by(commit).includes(id),
            }
        }
        let has_twin = Catalog::default().paths_of(&repo.snapshot(head)?, id)?.len() > 1;
        let mission = if has_twin { text::shell_word(&landing.path) } else { id.to_string() };
        Ok(Some(Self { mission, base, head, lacks_stamp, squash }))
    }

    /// What landed. A squashed branch may also hold missions that had landed before, so it gives only its words.
    pub fn background(&self, repo: &Repo) -> Result<Background> {
        let between = |base, head| Background::of_commits(repo, base, head, DiffLength::AtMost(0));
        let Some(squash) = self.squash else { return between(self.base, self.head) };
        let fork = repo.fork(self.base, &[self.head])?;
        let landed = squashed::landed_part(repo, self.base, &fork, &[self.head])?;
        let Background { messages, runs, .. } =
            between(landed.map_or(self.base, |part| part.commit), self.head)?;
        Ok(Background { messages, runs, ..between(self.base, squash)? })
    }

    pub fn command(&self) -> String {
        let (base, head) = (git::short(self.base), git::short(self.head));
        format!("gantry verify --mission {} --base {base} --head {head}", self.mission)
    }

    pub fn caveat(&self) -> Option<&'static str> {
        self.lacks_stamp.then_some(
            "the squash dropped the stamp, so for a pass, fetch the pull request's own last commit and give that as the head",
        )
    }
}

/// A fast-forward or a rebase lands a mission as several commits. Going back from the evidence, they end at
/// the stamp, or at someone else's work.
fn first_of_series(repo: &Repo, id: MissionId, landing: &MissionLanding) -> Result<Arc<Commit>> {
    let authors = [landing.commit.author_email.clone(), repo.commit(landing.opened)?.author_email.clone()];
    let (mut first, mut commit) = (landing.commit.clone(), landing.commit.clone());
    for _ in 0..Request::SCAN_DEPTH {
        let Some(&parent) = commit.parents.first().filter(|_| commit.id != landing.opened) else { break };
        commit = repo.commit(parent)?;
        let named = NamedMissions::by(&commit);
        if named.includes(id) || commit.id == landing.opened {
            first = commit.clone();
        } else if !named.is_empty() || !authors.contains(&commit.author_email) {
            break;
        }
    }
    Ok(first)
}

/// The evidence may be followed by more commits of the mission, and by its audit.
fn last_of_series(repo: &Repo, id: MissionId, landing: &MissionLanding) -> Result<Oid> {
    let mut last = landing.commit.id;
    for &next in landing.later_commits() {
        let commit = repo.commit(next)?;
        if !NamedMissions::by(&commit).includes(id) && !approval::missions_audited_in(&commit).contains(&id) {
            break;
        }
        last = next;
    }
    Ok(last)
}

/// The tip of the branch that was squashed into the landing, if this clone still has it. That is a branch
/// with the mission's file as it landed, and of several the one that differs least from the landing.
fn squashed_branch(repo: &Repo, landing: &MissionLanding, base: Oid) -> Result<Option<Oid>> {
    let landed = repo.snapshot(landing.commit.id)?;
    let file = landed.entry(&landing.path)?;
    let mut candidates = Vec::new();
    for branch in repo.branches()?.iter() {
        let files = repo.snapshot(branch.id)?;
        if files.entry(&landing.path)? == file && !repo.contains(branch.id, landing.commit.id)? {
            let commits = repo.fork(base, &[branch.id])?.commits.len();
            // An audit may change no file, so of two equal branches the longer is taken.
            candidates.push((files.changes_since(&landed)?.len(), std::cmp::Reverse(commits), branch.id));
        }
    }
    Ok(candidates.into_iter().min().map(|(.., tip)| tip))
}

/// Tells someone who asked for a mission that has landed where it did, and how to judge it there.
pub fn explain_landed(authority: &Authority, report: &mut Report) -> Result<()> {
    let Some(choice) = authority.request.mission.as_ref().filter(|_| !report.passed()) else { return Ok(()) };
    let outcomes = report.missions.iter_mut().flat_map(|mission| &mut mission.outcomes);
    let mut findings = outcomes.flat_map(|outcome| &mut outcome.findings);
    let closed = findings.find(|finding| finding.code == Code::MissionClosed);
    // With no remote the base lies before the stamp, so later missions' work is judged along with this one's.
    let may_be_buried = authority.request.base.is_none() && authority.named_missions.len() > 1;
    if closed.is_none() && !may_be_buried {
        return Ok(());
    }
    let file = choice.load(&authority.catalog, &authority.subject)?;
    let (place, advice) = match landing_advice(authority.repo, &file) {
        Ok(Some(found)) => found,
        Ok(None) => return Ok(()),
        Err(error) if error.code == Code::ShallowHistory => return Ok(()),
        Err(error) => return Err(error),
    };
    match closed {
        Some(closed) => {
            closed.message += &format!("; it landed {place}");
            closed.hint = format!("{advice}; for more work, {}", closed.hint);
        }
        None if catalog::has_evidence(&authority.subject, &file)? => {
            report.warnings.push(format!("{} has landed {place}; {advice}", file.id()));
        }
        None => {}
    }
    Ok(())
}

/// Where the mission landed, and what to run.
fn landing_advice(repo: &Repo, file: &MissionFile) -> Result<Option<(String, String)>> {
    let branches = repo.branches()?;
    let trusted = trusted::at_home(repo, &branches)?;
    let history = History::read(repo, &Vec::from_iter(trusted.iter().map(|it| it.id)), Some(file.id()))?;
    for branch in trusted {
        let trails = landing::trails(repo, branch, &history)?.into_iter();
        let mut own = trails.filter(|trail| catalog::is_same_mission(&trail.file, file));
        let Some(landing) = own.find_map(|trail| trail.landing) else { continue };
        let Some(replay) = Replay::of(repo, file.id(), &landing)? else { continue };
        let caveat = replay.caveat().map(|caveat| format!(" ({caveat})")).unwrap_or_default();
        let place = format!("in {} on {}", git::short(landing.commit.id), landing.branch);
        return Ok(Some((place, format!("to judge it as it landed, run `{}`{caveat}", replay.command()))));
    }
    Ok(None)
}
