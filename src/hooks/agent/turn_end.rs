//! The end of a turn: the work is judged, and then either its evidence is recorded or the agent is sent back.

use std::collections::BTreeSet;

use super::advice::Tense;
use super::answer::{HookAnswer, describe};
use super::authorship::{TreeNotes, files_of};
use super::project::Project;
use super::session::Wish;
use super::{commit, evidence};
use crate::authority::{Base, Request};
use crate::finding::{Code, Finding, Reader, Result};
use crate::gate::{self, GateSettings, Reuse};
use crate::git::Oid;
use crate::run::config::{self, RunConfig};
use crate::verify::{self, Caller, ChangeContext, Check, Options, Report, changed_tests};
use crate::{run, text};

const MOST_TRIES: u32 = 3;
const SENT_BACK: &str = "Gantry: the work does not pass yet.";
const WARNED: &str = "Gantry: the person should know this about the work.";

/// Whether a prompt is one with which the hook has sent the agent back.
pub fn has_written(prompt: &str) -> bool {
    prompt.contains(SENT_BACK) || prompt.contains(WARNED)
}

#[derive(Default)]
struct Faults {
    own: Vec<Finding>,
    /// In files that the agent has left alone in this turn.
    others: Vec<Finding>,
    /// What only a Planner can mend.
    for_a_planner: Vec<Finding>,
    /// What may be honest, and is for a person to look at.
    to_tell: Vec<Finding>,
    /// What is left for the person to do.
    chores: Vec<String>,
}

pub fn end(project: &Project) -> Result<HookAnswer> {
    let awaits_subagents = project.event.has_running_subagents;
    let roots = project.remember(|session| {
        session.awaits_subagents = awaits_subagents;
        session.roots(|_| true)
    })?;
    if awaits_subagents {
        return Ok(HookAnswer::Silence);
    }
    gate::clear_abandoned(&project.repo);
    let mut faults = Faults::default();
    for tree in project.with_work_trees(roots)? {
        faults.add(judge(&tree)?, &tree.place_seen_from(project));
    }
    answer(project, faults)
}

fn answer(project: &Project, faults: Faults) -> Result<HookAnswer> {
    let Faults { own, others, mut for_a_planner, to_tell, chores } = faults;
    let warnings = BTreeSet::from_iter(to_tell.iter().map(|finding| finding.message.clone()));
    let (is_news, tries, wish, was_refused) = project.remember(|session| {
        let is_news = !warnings.is_subset(&session.warned);
        session.warned.extend(warnings);
        (is_news, session.tries, session.wish.clone(), session.was_refused)
    })?;
    let most_tries = match &wish {
        Some(Wish { was_tried: true, .. }) => 0,
        Some(_) => 1,
        None if was_refused => 1,
        None => MOST_TRIES,
    };
    if (is_news || !own.is_empty()) && tries < most_tries {
        project.remember(|session| session.tries = tries + 1)?;
        return Ok(if own.is_empty() {
            HookAnswer::TellBoth {
                agent: format!(
                    "{WARNED} If the task does not ask for it, mend it. Otherwise leave the work as it is, say in your \
                    answer what you did and why, and finish.\n\n{}",
                    describe(&to_tell)
                ),
                person: for_the_person(&[with_cures(&to_tell)]),
            }
        } else {
            HookAnswer::SendBack(format!(
                "{SENT_BACK} Mend this, then finish (try {} of {most_tries}). If only the person can mend it, tell them so.\n\n{}",
                tries + 1,
                project.explain([own, to_tell].concat(), Tense::AfterTheChange)?
            ))
        });
    }

    super::turn::mark_start(project, |_| true)?;
    let mut parts = chores;
    let mut refused = if own.is_empty() { others.clone() } else { own.clone() };
    if !own.is_empty() {
        let after = if tries > 1 { format!(" after {tries} tries") } else { String::new() };
        parts.push(format!("the work still fails{after}, so the agent may stop: {}", messages(&own)));
    } else if !others.is_empty() {
        parts.push(format!(
            "changes that the agent did not make in this turn do not pass: {}",
            messages(&others)
        ));
    }
    for_a_planner.iter_mut().for_each(|finding| finding.address_to(Reader::Planner));
    parts.extend((!for_a_planner.is_empty()).then(|| with_cures(&for_a_planner)));
    parts.extend((is_news || tries > 0).then(|| with_cures(&to_tell)).filter(|told| !told.is_empty()));
    let widening = super::advice::widening_command(&mut refused).map(|command| command.to_string());
    let wish = wish.filter(|wish| wish.was_tried || !own.is_empty()).map(|wish| wish.command);
    parts.extend(wish.or(widening).map(|command| {
        format!("to approve what the work needs, run `{}` in your own terminal", text::printable(&command))
    }));
    Ok(if parts.is_empty() { HookAnswer::Silence } else { HookAnswer::Warn(for_the_person(&parts)) })
}

fn messages(findings: &[Finding]) -> String {
    text::printable(&text::list(findings.iter().map(|it| &it.message)))
}

/// An error's hint has the command with which the person approves it.
fn with_cures(findings: &[Finding]) -> String {
    let describe = |it: &Finding| {
        if it.is_error() { format!("{} ({})", it.message, it.hint) } else { it.message.clone() }
    };
    text::printable(&text::list(findings.iter().map(describe)))
}

fn for_the_person(parts: &[String]) -> String {
    format!("Gantry: {}. `gantry verify` shows the details.", parts.join("; "))
}

impl Faults {
    /// `place` completes each message.
    fn add(&mut self, other: Self, place: &str) {
        let placed = |findings: Vec<Finding>| {
            findings
                .into_iter()
                .map(|finding| Finding { message: format!("{}{place}", finding.message), ..finding })
        };
        self.own.extend(placed(other.own));
        self.others.extend(placed(other.others));
        self.for_a_planner.extend(placed(other.for_a_planner));
        self.to_tell.extend(placed(other.to_tell));
        self.chores.extend(other.chores);
    }
}

/// With no set-up and no remote, `main` is its own base, so what the agent has committed there in this turn is taken in.
fn work_of_turn<'p>(project: &'p Project, notes: &TreeNotes) -> Result<Option<ChangeContext<'p>>> {
    let start = notes.head.as_ref().and_then(|head| head.parse::<Oid>().ok());
    let Some(start) = start.filter(|&start| !project.is_governed && start != project.head) else {
        return Ok(None);
    };
    if project.authority()?.base.id != project.head
        || project.repo.default_branch()?.is_none_or(|branch| branch.remote.is_some())
        || !project.repo.contains(project.head, start).unwrap_or(false)
    {
        return Ok(None);
    }
    let base = Some(Base::labelled(start, "the start of this turn"));
    ChangeContext::open(&project.repo, Request { base, ..project.request()? }).map(Some)
}

/// The gate runs what the agent has just written, and nobody is asked.
pub fn gate_settings(project: &Project, has_changed_config: bool) -> Result<GateSettings> {
    let root = project.repo.root()?;
    // The agent must not open its own sandbox.
    let config = if has_changed_config { RunConfig::default() } else { RunConfig::read(root)? };
    let sandbox = run::sandbox::for_checkout(&project.repo, root, &config, project.surroundings.sandbox)?;
    Ok(GateSettings { reuse: Reuse::All, sandbox, ..Default::default() })
}

fn judge(project: &Project) -> Result<Faults> {
    let root = project.repo.root()?;
    let (mut notes, has_seen_tools) =
        project.remember(|session| (session.tree(root).clone(), session.has_seen_tools))?;
    let since_start = work_of_turn(project, &notes)?;
    // Files that a command wrote and committed on such a branch never differed from the base.
    let knows_tools = (has_seen_tools || project.event.only_plans) && since_start.is_none();
    let change = since_start.map_or_else(|| project.work_tree(), Ok)?;
    let now = files_of(&change)?;
    notes.look(&now);
    let own_paths = notes.changed_by_agent(&change, &now, knows_tools);
    let mut faults = Faults::default();
    for id in notes.unasked_approvals.iter().filter_map(|id| id.parse::<Oid>().ok()) {
        faults.to_tell.extend(project.repo.contains(project.head, id)?.then(|| commit::unasked_approval(id)));
    }
    // The gate may be one that the agent has just given itself.
    if !faults.to_tell.is_empty() || (own_paths.is_empty() && !evidence::is_overdue(&change, &notes)?) {
        return Ok(faults);
    }

    let has_changed_config = notes.changed_by_agent(&change, &now, false).contains(config::PATH);
    let gate = gate_settings(project, has_changed_config)?;
    let options = Options { caller: Caller::Executor, reader: Reader::Agent, gate, ..Options::default() };
    let report = match verify::verify(&change, &options) {
        // The agent has broken a file that verify must read.
        Err(error) if own_paths.contains(error.path()) => {
            return Ok(Faults { own: vec![*error], ..Faults::default() });
        }
        report => report?,
    };
    for outcome in report.outcomes(&report.missions) {
        // Evidence, audits and other repositories' missions come after the work.
        if matches!(outcome.check, Check::Trace | Check::Audit | Check::Dependencies) {
            continue;
        }
        for finding in outcome.findings {
            // A failing gate may name a file that is not to blame.
            let is_anothers = outcome.check != Check::Gate
                && now.contains_key(finding.path())
                && !own_paths.contains(finding.path());
            let is_for_a_reviewer = outcome.check == Check::Review || finding.code == Code::TestCannotFail;
            let is_worth_telling = changed_tests::may_be_honest(&finding)
                || (is_for_a_reviewer && !finding.is_error() && finding.code != Code::NoWork);
            let list = match finding.is_error() {
                true if needs_a_planner(outcome.check, &finding, &report) => &mut faults.for_a_planner,
                true if is_anothers => &mut faults.others,
                false if is_anothers || !is_worth_telling => continue,
                _ if is_worth_telling => &mut faults.to_tell,
                _ => &mut faults.own,
            };
            list.push(finding);
        }
    }
    if faults.own.is_empty() {
        faults.chores.extend(evidence::record(project, &change, &report, &options.gate)?);
    }
    // A turn that only commits is not to blame for what it has found.
    if own_paths.is_empty() {
        faults = Faults { chores: faults.chores, ..Faults::default() };
    }
    Ok(faults)
}

/// Whether no edit that an agent may make would mend the error.
fn needs_a_planner(check: Check, error: &Finding, report: &Report) -> bool {
    match error.code {
        // Where the gate names no test, an honest update cannot be told from a weaker test.
        Code::TestsChanged => report.tests_in_question().all(|test| test.key.is_some()),
        // The commits that must be rewritten may be the person's.
        Code::SecretCommitted => true,
        Code::UnknownSkill | Code::ForeignStamp => true,
        _ => matches!(check, Check::Stamp | Check::Interrogation),
    }
}
