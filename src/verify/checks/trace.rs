//! Each row quotes the log, and what it quotes is this branch's own and no older than its work.

use std::ops::Range;

use regex::Regex;

use super::{Input, run_record};
use crate::finding::{Code, Finding, Result};
use crate::git::{Oid, Snapshot};
use crate::law::evidence::{Binding, EntryId};
use crate::law::mission::{RowStatus, TraceRow};
use crate::law::{layout, mission_edit, sealed};
use crate::verify::{ActiveMission, AnchorRule, Authority, Check, Outcome, Purpose, Standing, freshness};

/// Whether evidence is still to come, as in a hand-off.
pub fn is_unfinished(authority: &Authority, mission: &ActiveMission) -> Result<bool> {
    let rows = &mission.actual.mission.trace_rows;
    Ok(rows.iter().any(TraceRow::is_pending)
        || (rows.is_empty() && authority.subject.entry(&layout::run_record(mission.id()))?.is_none()))
}

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, report)) = input.mission else { return Ok(None) };
    if report.standing == Standing::Unfinished {
        return Ok(Some(Outcome::skipped(Check::Trace, "the work is still in progress")));
    }
    let has_rows =
        [&mission.actual, &mission.approved].iter().any(|file| !file.mission.trace_rows.is_empty());
    let findings = if has_rows {
        row_problems(input.authority, mission, input.options.anchors)?
    } else if input.options.purpose == Purpose::Record {
        Vec::new()
    } else {
        Vec::from_iter(run_record::problem(input.authority, mission)?)
    };
    Ok(Some(Outcome::of(Check::Trace, findings)))
}

fn row_problems(authority: &Authority, mission: &ActiveMission, anchors: AnchorRule) -> Result<Vec<Finding>> {
    let id = mission.id();
    let record = format!("gantry trace record --mission {id}");
    let hint = format!("run `{record}`, which runs the gate and records the evidence");
    let mut judge = Judge {
        authority,
        mission,
        anchors,
        log: read_log(&authority.subject)?,
        log_at_base: read_log(&authority.at_merge_base)?,
        bindings: Vec::new(),
    };
    let mut findings = Vec::new();
    let places = mission_edit::row_locations(&mission.actual);
    for (row, place) in mission.actual.mission.trace_rows.iter().zip(places) {
        let about = |what: &str| format!("row {} of {id} {what}", row.dod_id);
        match judge.row(row)? {
            Verdict::Holds => {}
            Verdict::Moved(line) => {
                let message = about(&format!("cites line {}, but its quote is on line {line}", row.anchor));
                let finding = Finding::new(Code::TraceMissing, message, format!("set the anchor to {line}"));
                findings.push(
                    if anchors == AnchorRule::Refuse { finding } else { finding.into_warning() }.at(place),
                );
            }
            Verdict::Fails(code, what) => findings.push(Finding::new(code, about(what), &hint).at(place)),
        }
    }
    for dod in sealed::missing_rows(&mission.approved.mission, &mission.actual.mission) {
        let message = format!("{id} as approved has a row {dod}, and there is no evidence for it");
        findings.push(Finding::new(Code::TracePending, message, &hint).at(mission.actual.key("trace_rows")));
    }
    Ok(findings)
}

fn read_log(snapshot: &Snapshot) -> Result<String> {
    Ok(snapshot.read_text(layout::LOG)?.unwrap_or_default())
}

enum Verdict {
    Holds,
    /// It holds, but on another line than the anchor says.
    Moved(usize),
    Fails(Code, &'static str),
}

const STALE: Verdict =
    Verdict::Fails(Code::TraceStale, "has evidence that is older than the last change under the roots");

struct Judge<'a, 'r> {
    authority: &'a Authority<'r>,
    mission: &'a ActiveMission,
    anchors: AnchorRule,
    log: String,
    log_at_base: String,
    /// Those already compared with the subject. Rows often share one.
    bindings: Vec<(Binding, bool)>,
}

impl Judge<'_, '_> {
    fn row(&mut self, row: &TraceRow) -> Result<Verdict> {
        let missing = |what| Ok(Verdict::Fails(Code::TraceMissing, what));
        if row.status == RowStatus::Fail {
            return Ok(Verdict::Fails(Code::TraceFailed, "is marked FAIL"));
        } else if row.is_pending() {
            return Ok(Verdict::Fails(Code::TracePending, "has no evidence yet"));
        }
        let Some(quote) = quote_pattern(&row.trace_quote) else {
            return missing("must quote part of one line of EXECUTOR_LOG.md");
        };
        let places = lines_with(&self.log, &quote);
        let inherited = lines_with(&self.log_at_base, &quote).len();
        if places.is_empty() {
            return missing("quotes text that is not in EXECUTOR_LOG.md");
        } else if places.len() <= inherited {
            return missing("quotes text that was already in EXECUTOR_LOG.md at the base");
        }

        let anchor = row.anchor.trim();
        let number = anchor.parse::<usize>().ok().filter(|_| anchor.bytes().all(|b| b.is_ascii_digit()));
        let anchored = places.iter().rposition(|(line, span)| match number {
            Some(number) => *line == number,
            None => self.log[span.clone()].contains(anchor),
        });
        let index = match anchored {
            Some(index) => index,
            None if number.is_none() => return missing("has an anchor that is on no line with its quote"),
            None if places.len() == 1 => 0,
            None if self.anchors == AnchorRule::Refuse => {
                return missing("cites a line that does not hold its quote");
            }
            None => {
                return Ok(Verdict::Fails(
                    Code::TraceAmbiguous,
                    "cites the wrong line, and its quote is on several others",
                ));
            }
        };

        let (line, span) = &places[index];
        let verdict = match EntryId::of_line(&self.log[span.clone()]) {
            Some(entry) => self.recorded(&entry)?,
            None => match self.first_commit_with(&quote, (index + 1).saturating_sub(inherited).max(1))? {
                Some(commit) if !freshness::unchanged_since(self.authority, &self.mission.scope, commit)? => {
                    STALE
                }
                // A line that is not committed yet is as new as the work tree.
                _ => Verdict::Holds,
            },
        };
        Ok(match verdict {
            Verdict::Holds if anchored.is_none() => Verdict::Moved(*line),
            verdict => verdict,
        })
    }

    fn recorded(&mut self, entry: &EntryId) -> Result<Verdict> {
        let binding = Binding::find(&self.log, entry).filter(|binding| binding.mission == self.mission.id());
        let Some(binding) = binding else {
            return Ok(Verdict::Fails(
                Code::TraceMissing,
                "cites an entry that is no run of this mission's gate",
            ));
        };
        if self.log_at_base.contains(entry.as_str()) {
            return Ok(Verdict::Fails(
                Code::TraceMissing,
                "cites an entry that was already there at the base",
            ));
        } else if !binding.passed {
            return Ok(Verdict::Fails(Code::TraceFailed, "cites a run in which the gate failed"));
        }
        let fresh = match self.bindings.iter().find(|(known, _)| *known == binding) {
            Some(&(_, fresh)) => fresh,
            None => {
                let then = || freshness::recorded_base(self.authority, binding.merge_base);
                freshness::still_holds(
                    self.authority,
                    &self.mission.scope,
                    |digest| digest == binding.roots,
                    then,
                )?
            }
        };
        self.bindings.push((binding, fresh));
        Ok(if fresh { Verdict::Holds } else { STALE })
    }

    /// The first commit by which the branch had added the quote `times` times. Blame would instead
    /// take a reformatting for new evidence.
    fn first_commit_with(&self, quote: &Regex, times: usize) -> Result<Option<Oid>> {
        let (authority, repo) = (self.authority, self.authority.repo);
        let count = |snapshot: &Snapshot| read_log(snapshot).map(|log| lines_with(&log, quote).len());
        for commit in &authority.fork.commits {
            if repo.touches(commit, layout::LOG)? {
                let found = count(&repo.snapshot(commit.id)?)?;
                if found >= times && found >= times + count(&authority.base.origin_of(repo, commit.id)?)? {
                    return Ok(Some(commit.id));
                }
            }
        }
        // Merges can bring the lines together without any one commit having added them all.
        let committed = count(&repo.snapshot(authority.head)?)? >= times + count(&authority.at_merge_base)?;
        Ok(authority.fork.commits.first().map(|commit| commit.id).filter(|_| committed))
    }
}

/// Matches the quote however its white space has been reformatted.
fn quote_pattern(quote: &str) -> Option<Regex> {
    let words: Vec<String> = quote.split_whitespace().map(regex::escape).collect();
    if words.is_empty() || quote.trim().contains('\n') {
        return None;
    }
    Regex::new(&words.join(r"\s+")).ok()
}

/// The number and the extent of each line on which a match starts.
fn lines_with(log: &str, quote: &Regex) -> Vec<(usize, Range<usize>)> {
    let mut places = Vec::new();
    let (mut line, mut counted, mut from) = (1, 0, 0);
    while let Some(found) = quote.find_at(log, from) {
        let start = log[..found.start()].rfind('\n').map_or(0, |at| at + 1);
        from = log[found.end()..].find('\n').map_or(log.len(), |at| found.end() + at);
        line += memchr::memchr_iter(b'\n', &log.as_bytes()[counted..start]).count();
        counted = start;
        places.push((line, start..from));
    }
    places
}
