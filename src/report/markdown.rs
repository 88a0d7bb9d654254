//! A summary for a pull request's reviewer. Whatever users wrote stays text.

use std::fmt::Write;

use super::Pinned;
use crate::finding::Result;
use crate::text::{markdown_block, markdown_code, markdown_text};
use crate::verify::{MissionReport, Report, Status};

/// Keeps the summary under GitHub's limit of 1 MiB, past which it shows none at all.
const MOST_ITEMS: usize = 50;

pub fn summary(verdict: &Result<Report>) -> String {
    let mut out = match verdict {
        Ok(report) => {
            let word = if report.passed() { "passed" } else { "failed" };
            format!("## Gantry: {word}\n\n{}\n", markdown_text(&super::summary(report, &report.missions)))
        }
        Err(_) => "## Gantry: could not judge\n".to_owned(),
    };
    let findings = Pinned::all(verdict);
    out += &section("Findings", findings.iter().map(finding));
    let Ok(report) = verdict else { return out };
    for mission in report.missions.iter().take(MOST_ITEMS) {
        out += &about(report, mission);
    }
    let changes =
        report.changes.iter().map(|change| format!("{} {}", change.verb(), markdown_code(&change.path)));
    out += &section("Changed files", changes);
    let notes: Vec<&String> = report.warnings.iter().chain(report.unchecked(&report.missions)).collect();
    out + &section("What Gantry could not see", notes.into_iter().map(|note| markdown_text(note)))
}

fn section(title: &str, items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(MOST_ITEMS);
    let items = items.take(MOST_ITEMS).chain((more > 0).then(|| format!("and {more} more")));
    match items.map(|item| format!("- {}\n", item.trim_end().replace('\n', "\n  "))).collect::<String>() {
        list if list.is_empty() => list,
        list => format!("\n### {title}\n\n{list}"),
    }
}

fn finding(pinned: &Pinned) -> String {
    let Pinned { finding, at, .. } = pinned;
    let level = if finding.is_error() { "**error**" } else { "warning" };
    let line = if at.line > 0 { format!(":{}", at.line) } else { String::new() };
    let place = markdown_code(&format!("{}{line}", at.path));
    let detail = markdown_block(&finding.detail[..finding.detail.len().min(20)]);
    format!("{level} `{}` {place}: {}\n{detail}", finding.code.name(), markdown_text(&pinned.message()))
}

fn about(report: &Report, mission: &MissionReport) -> String {
    let mut facts = Vec::new();
    facts.extend(mission.stamp.iter().map(|stamp| {
        let signed = if stamp.signed { ", signed" } else { "" };
        format!("Stamped by {} in {}{signed}", markdown_code(&stamp.author), stamp.commit.id)
    }));
    let limits = &mission.limits;
    let lists = [
        ("May edit", &limits.tmvc_roots),
        ("Forbidden", &limits.forbidden_zones),
        ("May import", &limits.allowed_imports),
        ("Banned imports", &limits.banned_imports),
    ];
    for (label, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        facts.push(format!("{label}: {}", crate::text::list(items.iter().map(|item| markdown_code(item)))));
    }
    facts.extend(
        mission.gate.iter().map(|run| format!("Gate: {} {}", markdown_code(&run.gate.command), run.ending)),
    );
    let mut checks = "Checks:".to_owned();
    for outcome in report.outcomes(std::slice::from_ref(mission)) {
        let mark = match outcome.status() {
            Status::Passed => "✓",
            Status::Failed => "✗",
            Status::Skipped => "–",
        };
        let _ = write!(checks, " {mark} {}", outcome.check.name());
    }
    facts.push(checks);
    facts.extend(mission.audited_by.iter().map(|who| format!("Audited by {}", markdown_code(who))));
    facts.extend(mission.rows.iter().map(|row| {
        format!(
            "Evidence for {}: {} {}",
            markdown_code(&row.dod_id),
            row.status,
            markdown_code(&row.trace_quote)
        )
    }));

    let title = format!("{} {}", mission.id, markdown_text(mission.intent.as_ref().unwrap_or(&mission.path)));
    let mut out = section(&title, facts.into_iter());
    if mission.needs_audit() {
        let items = super::audit_items(report, mission);
        out += &section(
            &format!("What a human must audit for {}", mission.id),
            items.iter().map(|item| markdown_text(item)),
        );
    }
    out
}
