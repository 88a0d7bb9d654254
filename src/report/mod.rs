//! A report, in each format that it is read in.

pub mod brief;
pub mod github;
mod gitlab;
pub mod history;
pub mod json;
mod junit;
mod markdown;
mod sarif;
pub mod schema;
pub mod text;

use std::collections::HashMap;

use crate::finding::{Finding, Location, Result};
use crate::git;
use crate::text::{count, list};
use crate::verify::{MissionReport, Outcome, Phase, Report};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Junit,
    Github,
    Gitlab,
    Markdown,
}

impl Format {
    /// Whether `content` has the marks of a report in this format.
    pub fn could_be(self, content: &str) -> bool {
        let has_code = content.contains("GXT_");
        match self {
            Self::Text => {
                let last_line = content.lines().last().unwrap_or_default();
                ["PASSED", "FAILED"].iter().any(|verdict| last_line.starts_with(verdict))
                    || content.starts_with("error[GXT_")
            }
            Self::Json => content.starts_with('{') && content.contains("\"exit_code\""),
            Self::Sarif => content.starts_with('{') && content.contains("sarif-2.1.0") && has_code,
            Self::Junit => content.contains("<testsuites name=\"gantry\""),
            Self::Github => content.is_empty() || (content.starts_with("::") && has_code),
            Self::Gitlab => content.trim() == "[]" || (content.starts_with('[') && has_code),
            Self::Markdown => content.starts_with("## Gantry: "),
        }
    }
}

/// An error is a run that could not judge.
pub fn render(format: Format, verdict: &Result<Report>) -> String {
    match (format, verdict) {
        (Format::Text, Ok(report)) => text::report(report),
        (Format::Text, Err(error)) => text::finding(error),
        (Format::Json, Ok(report)) => json::pretty(&json::Envelope::of(report)),
        (Format::Json, Err(error)) => json::pretty(&json::Envelope::of_error(error)),
        (Format::Sarif, _) => json::pretty(&sarif::log(verdict)),
        (Format::Junit, _) => junit::document(verdict),
        (Format::Github, _) => github::annotations(verdict),
        (Format::Gitlab, _) => json::pretty(&gitlab::code_quality(verdict)),
        (Format::Markdown, _) => markdown::summary(verdict),
    }
}

/// A finding for the formats that need every one to have a file and an identity.
struct Pinned {
    finding: Finding,
    at: Location,
    /// Stays the same when lines move.
    fingerprint: String,
}

impl Pinned {
    /// Errors first.
    fn all(verdict: &Result<Report>) -> Vec<Self> {
        match verdict {
            Ok(report) => Self::of_report(report),
            Err(error) => Self::pin(vec![(**error).clone()], None),
        }
    }

    fn of_report(report: &Report) -> Vec<Self> {
        Self::pin(report.findings(), report.missions.first().map(|mission| mission.path.as_str()))
    }

    /// `mission` is the file for findings that name none.
    fn pin(mut findings: Vec<Finding>, mission: Option<&str>) -> Vec<Self> {
        findings.sort_by_key(|finding: &Finding| !finding.is_error());
        let mut seen = HashMap::new();
        let pin = |finding: Finding| {
            let at = finding
                .location
                .clone()
                .unwrap_or_else(|| Location::file(mission.unwrap_or(crate::law::layout::LOG)));
            let identity = format!("{}\0{}\0{}", finding.code.name(), at.path, finding.message);
            let repeat = seen.entry(identity.clone()).and_modify(|count| *count += 1).or_insert(0);
            Self { fingerprint: crate::text::sha256(format!("{identity}\0{repeat}")), at, finding }
        };
        findings.into_iter().map(pin).collect()
    }

    fn message(&self) -> String {
        crate::text::printable(&format!("{}. Next: {}", self.finding.message, self.finding.hint))
    }
}

fn errors(outcomes: &[Outcome]) -> impl Iterator<Item = &Finding> {
    outcomes.iter().flat_map(|outcome| &outcome.findings).filter(|finding| finding.is_error())
}

/// One sentence on the verdict for `missions`.
fn summary(report: &Report, missions: &[MissionReport]) -> String {
    let outcomes = report.outcomes(missions);
    let ids = list(missions.iter().map(|mission| mission.id.to_string()));
    let change = format!("{} since {}", count(report.changes.len(), "changed path"), report.base.label);
    let failed: Vec<&str> = outcomes.iter().filter(|o| o.failed()).map(|o| o.check.name()).collect();
    if !failed.is_empty() {
        return format!("{} in {}; {change}", count(errors(&outcomes).count(), "error"), failed.join(", "));
    }
    match report.phase {
        Phase::Full => format!("the change keeps to {ids}; {change}"),
        Phase::Static => format!("the static checks hold, and no gate was run; {change}"),
        Phase::PrePushStub => {
            format!("{ids} may be handed off, and needs a full verify before it lands; {change}")
        }
        Phase::Legislated => format!("the change is only legislation; {change}"),
        Phase::BreakGlass => format!("by break-glass, with no mission and none of its checks; {change}"),
        Phase::NoMission => format!("nothing here needs a mission; {change}"),
    }
}

/// What a human looks at before work under a Tier 2 or Tier 3 mission lands.
fn audit_items(report: &Report, mission: &MissionReport) -> Vec<String> {
    let head = if report.is_work_tree { String::new() } else { format!(" {}", git::short(report.head)) };
    let mut items = vec![format!("the change: git diff {}{head}", git::short(report.merge_base))];
    let mut anchors: Vec<&str> = mission.rows.iter().map(|row| row.anchor.as_str()).collect();
    anchors.dedup();
    let [own, shared] = crate::law::layout::logs_of(mission.id);
    let log = if report.changes.iter().any(|change| change.path == own) { own } else { shared };
    items.push(match anchors[..] {
        [] => format!("the evidence: {}", crate::law::layout::run_record(mission.id)),
        _ => format!("the evidence: {log} at {}", list(anchors)),
    });
    items.extend(mission.gate.iter().map(|run| format!("the gate's output: {}", run.log_path)));
    items
}
