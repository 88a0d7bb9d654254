//! Gives a mission another id. A stamp approves the new file, and a second commit moves the evidence.

use super::draft::{self, LegislationLock};
use super::order::Order;
use super::stamp::StampCommit;
use crate::authority::Authority;
use crate::evidence::renumbering::Move;
use crate::finding::{Code, Context, Finding, Result, fail};
use crate::git::{self, Oid};
use crate::law::config::Requirement;
use crate::law::evidence::EvidenceLog;
use crate::law::mission::{self, MissionFile, MissionId};
use crate::law::naming::RENUMBERS;
use crate::law::sign_off::{Act, SignOff};
use crate::law::{catalog, disk, layout, mission_edit, pin, sealed};
use crate::text;

pub struct Renumbered {
    pub from: MissionId,
    pub file: MissionFile,
    /// `None` for a mission that no Planner had stamped. Its files are changed, and nothing is committed.
    pub stamp: Option<Oid>,
}

/// `name` is an id or a path. Without `to`, the mission gets the next free id.
pub fn renumber(
    turn: &LegislationLock,
    authority: &Authority,
    name: &str,
    to: Option<MissionId>,
) -> Result<Renumbered> {
    let (repo, old) = (authority.repo, choose(authority, name)?);
    let is_stamped = require_sealed(authority, &old)?;
    let to = draft::choose_id(&turn.files, &Order { id: to, ..Order::default() }).map_err(|mut error| {
        if error.code == Code::DuplicateMission {
            error.hint = "leave `--to` out to take the next free id".to_owned();
        }
        error
    })?;
    let path = new_path(&old, to);
    if path != old.path && repo.root()?.join(&path).symlink_metadata().is_ok() {
        return fail(
            Code::InvalidArgument,
            format!("{path} exists already"),
            "choose another id with `--to`",
        );
    }

    let evidence = Move::plan(authority, &old, to)?;
    disk::edit_mission(repo.root()?, &old.path, |on_disk| {
        let file = with_id(on_disk, to)?;
        let mut wanted = file.mission.clone();
        for (row, before) in wanted.trace_rows.iter_mut().zip(&on_disk.mission.trace_rows) {
            row.trace_quote = evidence.reword(&before.trace_quote);
        }
        mission_edit::rewrite(&file, &wanted)
    })?;
    std::fs::rename(repo.root()?.join(&old.path), repo.root()?.join(&path))
        .trying_to(format_args!("move {} to {path}", old.path))?;
    let mut moved = evidence.carry_out(&path)?;
    if pin::read(repo).as_ref() == Some(&old.path) {
        pin::write(repo, &path)?;
    }
    let file = authority.catalog.load(&repo.work_tree()?.0, &path)?;
    if !is_stamped {
        return Ok(Renumbered { from: old.id(), file, stamp: None });
    }

    let verb = format!("Renumber {}", old.id());
    let mut stamp = StampCommit::plan(&turn.files, turn.head, &authority.law, &file, &[], &verb)?;
    stamp.replace(&turn.files, &authority.law, &old.path, &format!("{RENUMBERS} {}", old.id()))?;
    let stamp = stamp.commit(&turn.files)?;
    if !moved.is_empty() {
        let (commit, log) =
            (repo.commit(stamp)?, EvidenceLog::with_room(&authority.law.config, to, repo).path());
        if moved.contains(&log) {
            let email = commit.email(&authority.planners.mailmap);
            SignOff { act: Act::Stamp, mission: to, email, time: commit.written_at() }
                .append_to(&log, repo)?;
        }
        moved.sort();
        let message =
            authority.law.config.commit_message(&format!("Move the evidence of {} to {to}", old.id()));
        let sign = authority.planners.signature == Requirement::Require;
        repo.commit_paths(&moved, &message, sign).map_err(|mut error| {
            let paths = text::list(&moved);
            error.hint =
                format!("{to} is stamped in {}; remove the cause, then commit {paths}", git::short(stamp));
            error
        })?;
    }
    Ok(Renumbered { from: old.id(), file, stamp: Some(stamp) })
}

/// Of several missions with one id, the one that is new on this branch is meant.
fn choose(authority: &Authority, name: &str) -> Result<MissionFile> {
    let (catalog, files) = (&authority.catalog, &authority.subject);
    if let Ok(id) = name.to_ascii_uppercase().parse() {
        let mut new = Vec::new();
        for path in catalog.paths_of(files, id)? {
            if authority.at_merge_base.entry(&path)?.is_none() {
                new.push(path);
            }
        }
        if let [path] = &new[..] {
            return catalog.load(files, path);
        }
    }
    catalog.load(files, name)
}

/// Whether a Planner has stamped the mission. The new stamp must approve nothing but the new id.
fn require_sealed(authority: &Authority, file: &MissionFile) -> Result<bool> {
    let Some(approved) = catalog::read_if_valid(&authority.legislation.in_force, &file.path)? else {
        return Ok(false);
    };
    if !sealed::broken_keys(&approved.mission, &file.mission).is_empty() {
        let message =
            format!("{} has edits that no Planner has approved, so it was not renumbered", file.id());
        let finding = Finding::new(Code::MissionTampered, message, "undo them, then run the command again");
        let difference = sealed::difference(&approved.mission, &file.mission, None);
        return finding.in_file(&file.path).with_detail(difference).stop();
    }
    let is_own = |path: &&str| *path == file.path || layout::is_evidence(path);
    let uncommitted = text::list(authority.subject.uncommitted().filter(is_own));
    if !uncommitted.is_empty() {
        let message = format!(
            "renumbering commits the mission and its evidence, and this is not committed: {uncommitted}"
        );
        return fail(Code::InvalidArgument, message, "commit it, then run the command again");
    }
    Ok(true)
}

fn new_path(file: &MissionFile, to: MissionId) -> String {
    let (folder, name) = file.path.rsplit_once('/').unwrap_or((layout::MISSIONS, &file.path));
    let rest = name.strip_prefix(&file.id().to_string()).map_or_else(|| format!(".{name}"), str::to_owned);
    format!("{folder}/{to}{rest}")
}

/// The same text with another id. In YAML only the key's value changes, since the intent may name the other mission.
fn with_id(file: &MissionFile, to: MissionId) -> Result<MissionFile> {
    let (from, text) = (file.id().to_string(), &file.text);
    let one_at_a_time =
        text.match_indices(&from).map(|(at, _)| format!("{}{to}{}", &text[..at], &text[at + from.len()..]));
    let all = (!mission::is_yaml(&file.path)).then(|| text.replace(&from, &to.to_string()));
    let mut versions =
        all.into_iter().chain(one_at_a_time).filter_map(|text| MissionFile::parse(&file.path, text).ok());
    match versions.find(|version| version.id() == to) {
        Some(version) => Ok(version),
        None => {
            let message = format!("{} spells its id in a way that Gantry cannot edit safely", file.path);
            Finding::new(Code::ParseError, message, format!("write it as plain {from}"))
                .in_file(&file.path)
                .stop()
        }
    }
}
