//! Findings and verdicts for a person. The colours are ANSI, for the caller to strip.

use std::collections::HashMap;
use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use clap::builder::styling::{AnsiColor, Style};

use super::summary;
use crate::finding::Finding;
use crate::git;
use crate::secrets;
use crate::text::{self, printable};
use crate::verify::{Check, CheckStatus, MissionReport, Outcome, Phase, Report};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

pub fn finding(finding: &Finding) -> String {
    const DETAIL_LINES: usize = 40;
    let level = if finding.is_error() { Level::ERROR } else { Level::WARNING };
    let rule = finding.rule.as_ref().map(|rule| format!(" ({rule})")).unwrap_or_default();
    let title = level.primary_title(printable(&format!("{}{rule}", finding.message)));
    let mut group = Group::with_title(title.id(finding.code.name()));
    if let Some(at) = &finding.location {
        let path = printable(&at.path);
        group = match at.source_line.as_deref().map(without_controls) {
            Some(line) => {
                let offset = |column: usize| {
                    line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(at, _)| at)
                };
                let end =
                    if at.end_line > at.line { line.len() } else { offset(at.end_column.max(at.column + 1)) };
                // The renderer cuts a long line, so it is masked first, and the mark moves with it.
                let masked = secrets::mask(&line).into_owned();
                let moved = |at| masked.floor_char_boundary(secrets::mask_part(line.as_bytes(), 0..at).len());
                let mark = AnnotationKind::Primary.span(moved(offset(at.column))..moved(end));
                group.element(Snippet::source(masked.clone()).path(path).line_start(at.line).annotation(mark))
            }
            None if at.line > 0 => {
                group.element(Origin::path(path).line(at.line).char_column(at.column.max(1)))
            }
            None => group.element(Origin::path(path)),
        };
    }
    if !finding.detail.is_empty() {
        let mut lines: Vec<String> = (finding.detail.iter().take(DETAIL_LINES))
            .map(|line| text::shorten(&printable(line), 300))
            .collect();
        if finding.detail.len() > DETAIL_LINES {
            lines.push("…".to_owned());
        }
        group = group.element(Level::NOTE.no_name().message(lines.join("\n")));
    }
    let group = group.element(Level::HELP.message(printable(&finding.hint)));
    format!("{}\n", Renderer::styled().render(&[group]))
}

/// One character stands for each control character, so that columns stay where they are.
fn without_controls(line: &str) -> String {
    line.trim_end_matches('\r').replace(text::steers_a_terminal, "\u{fffd}")
}

/// Like [`findings`], for a file or an agent.
pub fn plain_findings<'f>(all: impl IntoIterator<Item = &'f Finding>) -> String {
    text::without_colour(&findings(all))
}

/// Warnings first, so that the errors end up next to the verdict.
pub fn findings<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> String {
    /// Per code, since a thousand of one kind would bury the one of another.
    const MOST_ERRORS: usize = 200;
    const MOST_WARNINGS: usize = 5;
    let mut findings: Vec<&Finding> = findings.into_iter().collect();
    findings.sort_by_key(|finding| finding.is_error());
    let mut counts = HashMap::new();
    let (mut out, mut left_out) = (String::new(), 0);
    for item in findings {
        let seen = counts.entry((item.code, item.is_error())).or_insert(0);
        *seen += 1;
        if *seen <= if item.is_error() { MOST_ERRORS } else { MOST_WARNINGS } {
            out += &(finding(item) + "\n");
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        let _ = writeln!(out, "… and {left_out} more like these, which `--json` lists\n");
    }
    out
}

pub fn warning(message: &str) -> String {
    format!("{YELLOW}warning{YELLOW:#}: {}\n", printable(message))
}

pub fn report(report: &Report) -> String {
    let outcomes = report.outcomes(&report.missions);
    let mut out = findings(outcomes.iter().flat_map(|outcome| &outcome.findings));
    for message in &report.warnings {
        out += &warning(message);
    }
    for mission in &report.missions {
        out += &mission_summary(report, mission);
    }
    if report.missions.is_empty() && outcomes.iter().any(|it| matches!(it.check, Check::Gate | Check::Review))
    {
        out += &standing_summary(report, &outcomes);
    }
    if !report.ungoverned.is_empty() && report.requires_missions {
        let _ = writeln!(out, "{DIM}ungoverned:{DIM:#} {}", printable(&text::list(&report.ungoverned)));
    }
    for note in report.missions.iter().filter_map(|mission| mission.held_out.as_ref()) {
        let _ = writeln!(out, "{note}");
    }
    for note in report.unchecked(&report.missions) {
        let _ = writeln!(out, "{DIM}unchecked: {}{DIM:#}", printable(note));
    }
    for note in &report.recorded {
        let _ = writeln!(out, "{}", printable(note));
    }
    let (style, verdict) = if report.passed() { (GREEN, "PASSED") } else { (RED, "FAILED") };
    let advisory = if report.advisory { " (advisory: an Executor ran this)" } else { "" };
    let summary = printable(&summary::sentence(report, &report.missions));
    let _ = writeln!(out, "{style}{verdict}{style:#}{advisory}: {summary}");
    out
}

fn mission_summary(report: &Report, mission: &MissionReport) -> String {
    let about = printable(&text::shorten(mission.intent.as_ref().unwrap_or(&mission.path), 100));
    let mut out = format!("{BOLD}{}{BOLD:#} {about}\n", mission.id);
    if let Some(stamp) = &mission.stamp {
        let signed = if stamp.signed { ", signed" } else { "" };
        let _ = writeln!(
            out,
            "  stamped by {} in {}{signed}",
            printable(&stamp.author),
            git::short(stamp.commit.id)
        );
    }
    for note in &mission.widenings {
        let _ = writeln!(out, "  {}", printable(note));
    }
    if let Some(who) = &mission.audited_by {
        let _ = writeln!(out, "  audited by {}", printable(who));
    }
    let outcomes = report.outcomes(std::slice::from_ref(mission));
    out += &check_marks(&outcomes);
    if let Some(tier) = mission
        .tier
        .filter(|_| mission.needs_audit() && report.lacks_at_most_an_audit() && report.phase == Phase::Full)
    {
        let _ = writeln!(out, "  {tier}: a Planner should audit these before the work is merged");
        for item in summary::audit_items(report, mission) {
            let _ = writeln!(out, "    {}", printable(&item));
        }
    }
    out
}

/// For a change that has no mission.
fn standing_summary(report: &Report, outcomes: &[Outcome]) -> String {
    let why = if report.is_governed { "" } else { ", since Gantry is not set up here" };
    let mut out = format!("{BOLD}No mission{BOLD:#}{why}\n");
    let _ = writeln!(out, "  base: {} ({})", printable(&report.base.label), git::short(report.merge_base));
    for chosen in &report.standing_gates {
        let _ = writeln!(out, "  gate: {} ({})", printable(&chosen.gate.command), chosen.origin);
    }
    if let Some(who) = &report.audited_by {
        let _ = writeln!(out, "  audited by {}", printable(who));
    }
    out + &check_marks(outcomes)
}

fn check_marks(outcomes: &[Outcome]) -> String {
    let mut out = String::new();
    for outcome in outcomes {
        let _ = match outcome.status() {
            CheckStatus::Passed if !outcome.findings.is_empty() => {
                write!(out, "  {YELLOW}! {}{YELLOW:#}", outcome.check.name())
            }
            CheckStatus::Passed => write!(out, "  {GREEN}✓{GREEN:#} {}", outcome.check.name()),
            CheckStatus::Failed => write!(out, "  {RED}✗ {}{RED:#}", outcome.check.name()),
            CheckStatus::Skipped => Ok(()),
        };
    }
    out.push('\n');
    for outcome in outcomes.iter().filter(|outcome| outcome.status() == CheckStatus::Skipped) {
        let reason = outcome.skipped.unwrap_or_default();
        let _ = writeln!(out, "  {DIM}- {} skipped: {reason}{DIM:#}", outcome.check.name());
    }
    out
}
