//! The one page for a reviewer, which `gantry audit`, the CI summary and the end of a run all show.

mod lead;
pub mod page;
pub mod sections;

use serde::{Deserialize, Serialize};

use super::located::LocatedFinding;
use super::summary;
use crate::background::{AgentWords, Background};
use crate::finding::{Code, Finding, Location, Result};
use crate::gate::GateRun;
use crate::git::{self, Oid};
use crate::law::mission::TraceRow;
use crate::text;
use crate::verify::{Check, CheckStatus, MissionReport, Report};
use page::{Body, Item, Page, Section, Span};

/// A run makes its brief when it verifies and shows it when it ends, so the agents' words come in last.
#[derive(Serialize, Deserialize)]
pub struct Brief {
    /// The sections that come before the agents' words.
    opening: Page,
    closing: Vec<Section>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    PullRequest,
    /// Someone who is about to audit, or has just been told how to. The missing audit is no news to them.
    Auditor,
}

/// The page for a pull request. An error is a run that could not judge.
pub(super) fn of_verdict(verdict: &Result<Report>, background: &Background) -> Page {
    match verdict {
        Ok(report) => Brief::of(report, background, Audience::PullRequest).into_page(&background.agents),
        Err(_) => {
            let mut page = Page::new("Gantry: could not judge", "");
            page.push(Section::list("Findings", LocatedFinding::all(verdict).iter().map(finding_item)));
            page
        }
    }
}

impl Brief {
    pub fn of(report: &Report, background: &Background, audience: Audience) -> Self {
        let mut page = heading(report, audience);
        let mut located = LocatedFinding::of_report(report);
        // The auditor has come to give the audit that is missing.
        located.retain(|it| {
            !(it.finding.code == Code::AuditRequired
                && it.finding.is_error()
                && audience == Audience::Auditor)
        });
        page.push(lead::where_to_look(report, &located, background));
        for mission in &report.missions {
            let intent = mission.whole_intent.as_ref().unwrap_or(&mission.path);
            page.push(Section::quote(format!("Intent of {}", mission.id), intent));
            let title = format!("Criteria of {}", mission.id);
            page.push(sections::criteria(&title, &mission.rows, |row| is_met(mission, row)));
        }
        for mission in &report.missions {
            let widenings =
                mission.widenings.iter().map(|note| Item::text(format!("The mission was {note}")));
            let items = verdict(report, mission).into_iter().chain(widenings);
            page.push(Section::list(format!("Verdict on {}", mission.id), items));
        }

        if report.missions.is_empty() {
            page.push(Section::list("Verdict", verdict_without_mission(report)));
        }

        let gates = report.gate_runs();
        let (about_tests, others) = findings(report, &located, background, &gates);
        page.push(Section::list("Findings", others));
        for mission in report.missions.iter().filter(|m| m.needs_audit() && audience == Audience::PullRequest)
        {
            let items = summary::audit_items(report, mission).into_iter().map(Item::text);
            page.push(Section::list(format!("What a human must audit for {}", mission.id), items));
        }
        let notes = report.warnings.iter().chain(report.unchecked(&report.missions));
        page.push(Section::list("What Gantry could not see", notes.map(Item::text)));

        let mut tests = Vec::from_iter(gates.iter().filter_map(|run| test_counts(run)));
        tests.extend(report.missions.iter().filter_map(|mission| mission.held_out.as_ref()).map(Item::text));
        tests.extend(sections::touched_tests(background).into_iter().chain(about_tests));
        page.push(Section::list("Tests", tests));
        let in_question = Body::Results(report.tests_in_question().cloned().collect());
        page.push(Section { title: "The tests in question".to_owned(), body: in_question });

        let head = (!report.is_work_tree).then_some(report.head);
        let mut brief = Self::with_contents(page, background, report.merge_base, head);
        brief.closing.extend(gates.into_iter().map(|run| Section {
            title: format!("The gate's output ({})", run.log_path),
            body: Body::Output(run.excerpt.clone()),
        }));
        brief
    }

    /// The findings alone, for an agent that reviews work which is not finished, and has the diff.
    pub fn findings_only(report: &Report, background: &Background) -> Page {
        let (about_tests, others) = findings(report, &LocatedFinding::of_report(report), background, &[]);
        let count = text::count(about_tests.len() + others.len(), "finding");
        let mut page = Page::new(
            "Gantry",
            format!("{count} from reading all of the work so far, with that of earlier tasks"),
        );
        page.push(Section::list("Findings", others));
        page.push(Section::list("Tests", sections::touched_tests(background).into_iter().chain(about_tests)));
        page.extend(sections::contents(background));
        page
    }

    /// For a run that verify had no part in. `summary` says what is known of the work instead.
    pub fn without_report(goal: &str, summary: &str, background: &Background, between: (Oid, Oid)) -> Self {
        let mut page = Page::new("Gantry", summary);
        page.push(Section::quote("Intent", goal));
        page.push(Section::list("Tests", sections::touched_tests(background)));
        Self::with_contents(page, background, between.0, Some(between.1))
    }

    fn with_contents(mut opening: Page, background: &Background, base: Oid, head: Option<Oid>) -> Self {
        opening.extend(sections::contents(background));
        let commits = Vec::from_iter([base].into_iter().chain(head).map(git::short));
        let mut closing = Vec::from(sections::written_words(background));
        closing.push(sections::diff(&background.diff, &format!("git diff {}", commits.join(" "))));
        Self { opening, closing }
    }

    /// Puts these right after the section that says where to look.
    pub fn put_first(&mut self, sections: impl IntoIterator<Item = Section>) {
        let lead = self.opening.sections.iter().take_while(|section| section.title == lead::TITLE).count();
        let rest = self.opening.sections.split_off(lead);
        self.opening.extend(sections.into_iter().chain(rest));
    }

    pub fn into_page(mut self, words: &AgentWords) -> Page {
        self.put_first(words.opinions.iter().map(sections::opinion));
        let mut page = self.opening;
        page.extend(sections::agent_words(words));
        page.extend(self.closing);
        page
    }
}

fn heading(report: &Report, audience: Audience) -> Page {
    let summary = summary::sentence(report, &report.missions);
    if report.passed() {
        return Page::new("Gantry: passed", summary);
    }
    if audience == Audience::PullRequest || !report.lacks_at_most_an_audit() {
        return Page::new("Gantry: failed", summary);
    }
    let outcomes = report.outcomes(&report.missions);
    let overruled = summary::errors(&outcomes).filter(|finding| finding.code != Code::AuditRequired).count();
    let summary = match overruled {
        0 => "the work passes every other check".to_owned(),
        errors => format!("to approve the work is to overrule {} below", text::count(errors, "error")),
    };
    Page::new("Gantry: needs an audit", summary)
}

/// Rows' commands run only after a green gate, and each that fails has a finding that names its row.
fn is_met(mission: &MissionReport, row: &TraceRow) -> Option<bool> {
    mission.gate.as_ref().filter(|run| run.passed())?;
    let name = format!("row {} of {}", row.dod_id, mission.id);
    let of_gates = mission.outcomes.iter().filter(|outcome| outcome.check == Check::Gate);
    Some(!of_gates.flat_map(|outcome| &outcome.findings).any(|finding| finding.message.starts_with(&name)))
}

fn check_marks(report: &Report, missions: &[MissionReport]) -> Item {
    let mut checks = "Checks:".to_owned();
    for outcome in report.outcomes(missions) {
        let mark = match outcome.status() {
            CheckStatus::Passed if !outcome.findings.is_empty() => "!",
            CheckStatus::Passed => "✓",
            CheckStatus::Failed => "✗",
            CheckStatus::Skipped => "–",
        };
        checks += &format!(" {mark} {}", outcome.check.name());
    }
    Item::text(checks)
}

fn gate_item(run: &GateRun) -> Item {
    Item::text("Gate: ").code(&run.gate.command).then(format!(" {}", run.ending))
}

fn verdict_without_mission(report: &Report) -> Vec<Item> {
    let base =
        Item::text("Base: ").code(&report.base.label).then(format!(" at {}", git::short(report.merge_base)));
    let mut facts = vec![check_marks(report, &[]), base];
    for chosen in &report.standing_gates {
        let not_run = || Item::text("Gate: ").code(&chosen.gate.command).then(" was not run");
        facts.push(chosen.run.as_ref().map_or_else(not_run, gate_item).then(format!(" ({})", chosen.origin)));
    }
    facts.extend(report.audited_by.iter().map(|who| Item::text("Audited by ").code(who)));
    facts
}

fn verdict(report: &Report, mission: &MissionReport) -> Vec<Item> {
    let mut facts = vec![check_marks(report, std::slice::from_ref(mission))];
    facts.extend(mission.gate.iter().map(gate_item));
    facts.extend(mission.stamp.iter().map(|stamp| {
        let signed = if stamp.signed { ", signed" } else { "" };
        Item::text("Stamped by ").code(&stamp.author).then(format!(" in {}{signed}", stamp.commit.id))
    }));
    facts.extend(mission.audited_by.iter().map(|who| Item::text("Audited by ").code(who)));
    let limits = &mission.limits;
    let lists = [
        ("May edit", &limits.tmvc_roots),
        ("Forbidden", &limits.forbidden_zones),
        ("May import", &limits.allowed_imports),
        ("Banned imports", &limits.banned_imports),
    ];
    for (label, entries) in lists {
        let Some((first, rest)) = entries.split_first() else { continue };
        let item = Item::text(format!("{label}: ")).code(first);
        facts.push(rest.iter().fold(item, |item, entry| item.then(", ").code(entry)));
    }
    facts.extend(mission.rows.iter().map(|row| {
        Item::text("Evidence for ")
            .code(&row.dod_id)
            .then(format!(": {} ", row.status))
            .code(&row.trace_quote)
    }));
    facts
}

fn test_counts(run: &GateRun) -> Option<Item> {
    if run.tests.runs.is_empty() {
        return None;
    }
    let counts = run.tests.counts();
    let mut result =
        format!(": {} passed, {} failed, {} skipped", counts.passed, counts.failed, counts.skipped);
    if counts.not_loaded > 0 {
        result += &format!(", and {} did not load", text::count(counts.not_loaded, "file"));
    }
    Some(Item::default().code(&run.gate.command).then(result))
}

/// Those about the tests, and the others. What has a section of its own is not said twice.
fn findings(
    report: &Report,
    located: &[LocatedFinding],
    background: &Background,
    gates: &[&GateRun],
) -> (Vec<Item>, Vec<Item>) {
    let outcomes = report.outcomes(&report.missions);
    let of_tests = outcomes.iter().filter(|outcome| outcome.check == Check::Tests);
    let of_tests: Vec<&Finding> = of_tests.flat_map(|outcome| &outcome.findings).collect();
    let (mut about_tests, mut others) = (Vec::new(), Vec::new());
    for located in located {
        let finding = &located.finding;
        if finding.code == Code::SuppressionAdded
            && !finding.is_error()
            && !background.suppressions.is_empty()
        {
            continue;
        }
        let mut item = finding_item(located);
        let is_output = |run: &&GateRun| run.excerpt.ends_with(&finding.detail);
        if finding.code == Code::GateFailed && gates.iter().any(is_output) {
            item.detail.clear();
        }
        if finding.code == Code::GateScriptChanged || of_tests.contains(&finding) {
            about_tests.push(item);
        } else {
            others.push(item);
        }
    }
    (about_tests, others)
}

fn level(finding: &Finding) -> Span {
    if finding.is_error() { Span::Alarm("error".to_owned()) } else { Span::Text("warning".to_owned()) }
}

/// An item that begins with how grave the finding is, and knows its place.
fn item_about(finding: &Finding) -> Item {
    let place = finding.location.as_ref().map(|at| (at.path.clone(), at.line));
    Item { place, ..Item::default() }.with(level(finding)).then(" ")
}

fn place_of(at: &Location) -> String {
    if at.line > 0 { format!("{}:{}", at.path, at.line) } else { at.path.clone() }
}

fn finding_item(located: &LocatedFinding) -> Item {
    let LocatedFinding { finding, at, .. } = located;
    let item = item_about(finding).code(finding.code.name()).then(" ").code(place_of(at));
    Item { detail: finding.detail.clone(), ..item.then(format!(": {}", located.message())) }
}
