//! Each row quotes a log, and what it quotes is this branch's own and no older than its work.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use regex::Regex;

use super::run_record::Problem;
use super::{Input, run_record};
use crate::authority::{ActiveMission, Authority, BranchPoint, MissionSource, freshness, stack};
use crate::finding::{Code, Finding, Result};
use crate::git::{Oid, Snapshot};
use crate::law::config::StaleEvidence;
use crate::law::evidence::{EntryId, GateRunBinding};
use crate::law::mission::{MissionId, RowStatus, TraceRow};
use crate::law::{layout, mission_edit, sealed};
use crate::verify::{AnchorRule, Check, Outcome, Purpose, Standing};

/// What is wrong with a mission's evidence.
#[derive(Default)]
pub struct Problems {
    /// About evidence that would hold, had the files under the roots not changed since.
    pub stale: Vec<Finding>,
    pub others: Vec<Finding>,
}

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, report)) = input.mission else { return Ok(None) };
    let authority = input.authority;
    if report.standing == Standing::Unfinished {
        return Ok(Some(Outcome::skipped(Check::Trace, "the work is still in progress")));
    }
    if input.options.purpose == Purpose::Record && !has_rows(mission) {
        return Ok(Some(Outcome::of(Check::Trace, Vec::new())));
    }
    let Problems { mut stale, mut others } = problems(authority, mission, input.open, input.options.anchors)?;
    if !stale.is_empty() {
        // A child that has only its stamp so far is not among the missions that are judged.
        let all = authority.branch_missions().unwrap_or_default();
        if let Some(child) = stacked_child(authority, mission, &Vec::from_iter(&all))? {
            for finding in &mut stale {
                finding.hint = format!(
                    "if the later work is that of {child}, run `gantry trace record --mission {child}` and verify both missions; otherwise {}",
                    finding.hint
                );
            }
        }
    }
    match authority.law.config.stale_evidence {
        StaleEvidence::Fail => others.extend(stale),
        // Only the parent's own branch can renew its evidence, so whoever asked for the child is not told to.
        StaleEvidence::Warn
            if authority.request.mission.is_some() && mission.source == MissionSource::Commits => {}
        StaleEvidence::Warn => others.extend(stale.into_iter().map(Finding::into_warning)),
    }
    Ok(Some(Outcome::of(Check::Trace, others)))
}

/// `open` are the missions that are judged along with this one. Their later work makes nothing stale.
pub fn problems(
    authority: &Authority,
    mission: &ActiveMission,
    open: &[&ActiveMission],
    anchors: AnchorRule,
) -> Result<Problems> {
    let mut problems = problems_at(&BranchPoint::at_end(authority), mission, anchors)?;
    if !problems.stale.is_empty() && stacked_child(authority, mission, open)?.is_some() {
        problems.stale.clear();
    }
    Ok(problems)
}

/// One of `open` that is stacked on the mission, if the mission's evidence held where its own work ended.
pub fn stacked_child(
    authority: &Authority,
    mission: &ActiveMission,
    open: &[&ActiveMission],
) -> Result<Option<MissionId>> {
    let Some(parent) = stack::as_parent(authority, mission, open)? else { return Ok(None) };
    let then = problems_at(&parent.at_its_end, mission, AnchorRule::Warn)?;
    let held = then.stale.is_empty() && !then.others.iter().any(Finding::is_error);
    Ok(held.then_some(parent.child))
}

fn has_rows(mission: &ActiveMission) -> bool {
    [&mission.actual, &mission.approved].iter().any(|file| !file.mission.trace_rows.is_empty())
}

fn problems_at(now: &BranchPoint, mission: &ActiveMission, anchors: AnchorRule) -> Result<Problems> {
    if !has_rows(mission) {
        return Ok(match run_record::problem(now, mission)? {
            Some(Problem::Stale(finding)) => Problems { stale: vec![finding], others: Vec::new() },
            Some(Problem::Other(finding)) => Problems { stale: Vec::new(), others: vec![finding] },
            None => Problems::default(),
        });
    }
    let id = mission.id();
    let record = format!("gantry trace record --mission {id}");
    let hint = format!("run `{record}`, which runs the gate and records the evidence");
    let mut paths = layout::logs_of(id);
    // Where a quote is in neither log, the finding names the one that Gantry writes.
    paths.sort_by_key(|path| *path != now.authority.law.config.log_of(id).path());
    let mut judges = Vec::new();
    for path in paths {
        let (log, log_at_base) = (now.files.shared_text(&path)?, now.at_merge_base.shared_text(&path)?);
        judges.push(Judge { now, mission, anchors, path, log, log_at_base, bindings: Vec::new() });
    }
    let mut problems = Problems::default();
    let rows = &mission.actual.mission.trace_rows;
    let places = LazyCell::new(|| mission_edit::row_locations(&mission.actual));
    let quotes =
        mission.quotes.get_or_init(|| rows.iter().map(|row| quote_pattern(&row.trace_quote)).collect());
    for (index, (row, quote)) in rows.iter().zip(quotes).enumerate() {
        let place = || places[index].clone();
        let about = |what: &str| format!("trace row {} of {id} {what}", row.dod_id);
        match best_verdict(&mut judges, row, quote.as_ref())? {
            Verdict::Holds => {}
            Verdict::Moved(line) => {
                let message = about(&format!("cites line {}, but its quote is on line {line}", row.anchor));
                let finding = Finding::new(Code::TraceMissing, message, format!("set the anchor to {line}"));
                problems.others.push(
                    if anchors == AnchorRule::Refuse { finding } else { finding.into_warning() }.at(place()),
                );
            }
            Verdict::Stale => {
                let message = about(
                    "has evidence that is older than the last change to the files that the mission may edit",
                );
                problems.stale.push(Finding::new(Code::TraceStale, message, &hint).at(place()));
            }
            Verdict::Fails(code, what) => {
                problems.others.push(Finding::new(code, about(&what), &hint).at(place()))
            }
        }
    }
    for dod in sealed::missing_rows(&mission.approved.mission, &mission.actual.mission) {
        let message = format!("{id} as approved has a row {dod}, and there is no evidence for it");
        let finding = Finding::new(Code::TracePending, message, &hint);
        problems.others.push(finding.at(mission.actual.key("trace_rows")));
    }
    Ok(problems)
}

/// A row does not say which log it quotes, so each that has the quote is asked.
fn best_verdict(judges: &mut [Judge], row: &TraceRow, quote: Option<&Regex>) -> Result<Verdict> {
    let mut verdicts = Vec::new();
    for judge in judges.iter_mut() {
        if quote.is_some_and(|quote| quote.is_match(&judge.log)) {
            verdicts.push(judge.row(row, quote)?);
        }
    }
    let rank = |verdict: &Verdict| match verdict {
        Verdict::Holds => 0,
        Verdict::Moved(_) => 1,
        Verdict::Stale => 2,
        Verdict::Fails(..) => 3,
    };
    match verdicts.into_iter().min_by_key(rank) {
        Some(verdict) => Ok(verdict),
        None => judges[0].row(row, quote),
    }
}

enum Verdict {
    Holds,
    /// It holds, but on another line than the anchor says.
    Moved(usize),
    Stale,
    Fails(Code, String),
}

fn fails(code: Code, what: &str) -> Result<Verdict> {
    Ok(Verdict::Fails(code, what.to_owned()))
}

/// Judges rows by one log.
struct Judge<'a, 'r> {
    now: &'a BranchPoint<'a, 'r>,
    mission: &'a ActiveMission,
    anchors: AnchorRule,
    path: String,
    log: Arc<str>,
    log_at_base: Arc<str>,
    /// Those already compared with the subject. Rows often share one.
    bindings: Vec<(GateRunBinding, bool)>,
}

impl Judge<'_, '_> {
    fn row(&mut self, row: &TraceRow, quote: Option<&Regex>) -> Result<Verdict> {
        let missing = |what: &str| fails(Code::TraceMissing, what);
        let path = &self.path;
        if row.status == RowStatus::Fail {
            return fails(Code::TraceFailed, "is marked FAIL");
        } else if row.is_pending() {
            return fails(Code::TracePending, "has no evidence yet");
        }
        let Some(quote) = quote else {
            return missing(&format!("must quote part of one line of {path}"));
        };
        let places = lines_with(&self.log, quote);
        let inherited = lines_with(&self.log_at_base, quote).len();
        if places.is_empty() {
            return missing(&format!("quotes text that is not in {path}"));
        } else if places.len() <= inherited {
            return missing(&format!("quotes text that was already in {path} at the base"));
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
                return fails(
                    Code::TraceAmbiguous,
                    "cites the wrong line, and its quote is on several others",
                );
            }
        };

        let (line, span) = &places[index];
        let verdict = match EntryId::of_line(&self.log[span.clone()]) {
            Some(entry) => self.recorded(&entry)?,
            None => match self.first_commit_with(quote, (index + 1).saturating_sub(inherited).max(1))? {
                Some(commit) if !freshness::unchanged_since(self.now, &self.mission.scope, commit)? => {
                    Verdict::Stale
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
        let binding =
            GateRunBinding::find(&self.log, entry).filter(|binding| binding.mission == self.mission.id());
        let Some(binding) = binding else {
            return fails(Code::TraceMissing, "cites a log entry that is not a run of this mission's gate");
        };
        if self.log_at_base.contains(entry.as_str()) {
            return fails(Code::TraceMissing, "cites a log entry that was already there at the base");
        } else if !binding.passed {
            return fails(Code::TraceFailed, "cites a run in which the gate failed");
        }
        let fresh = match self.bindings.iter().find(|(known, _)| *known == binding) {
            Some(&(_, fresh)) => fresh,
            None => {
                let then = || freshness::recorded_base(self.now.authority, binding.merge_base);
                freshness::still_holds(self.now, &self.mission.scope, |digest| digest == binding.roots, then)?
            }
        };
        self.bindings.push((binding, fresh));
        Ok(if fresh { Verdict::Holds } else { Verdict::Stale })
    }

    /// The first commit by which the branch had added the quote `times` times. Blame would instead
    /// take a reformatting for new evidence.
    fn first_commit_with(&self, quote: &Regex, times: usize) -> Result<Option<Oid>> {
        let Authority { repo, timeline, .. } = self.now.authority;
        let commits = self.now.commits()?;
        let count =
            |snapshot: &Snapshot| snapshot.shared_text(&self.path).map(|log| lines_with(&log, quote).len());
        for commit in commits.iter() {
            if repo.touches(commit, &self.path)? {
                let found = count(&repo.snapshot(commit.id)?)?;
                if found >= times && found >= times + count(&timeline.origin_of(commit.id)?)? {
                    return Ok(Some(commit.id));
                }
            }
        }
        // Merges can bring the lines together without any one commit having added them all.
        let committed = count(&repo.snapshot(self.now.head)?)? >= times + count(&self.now.at_merge_base)?;
        Ok(commits.first().map(|commit| commit.id).filter(|_| committed))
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
