//! Notices that agents go round in a circle, and change nothing.

use std::collections::BTreeMap;

use super::outputs::OutputTarget;
use super::verdict::VerdictFiles;
use crate::finding::Result;
use crate::pattern::machine::StepLocation;
use crate::pattern::syntax::StepKind;
use crate::run::journal::Journal;

const MOST_IDLE_STEPS: usize = 3;

/// It is kept in memory, so resuming grants a new round.
#[derive(Default)]
pub struct Idleness {
    /// The task that the rest is about. To finish one is progress.
    position: String,
    /// What each step came to when it last ran.
    results: BTreeMap<String, String>,
    /// The agent steps since anything changed.
    idle: Vec<String>,
}

fn name(at: &StepLocation) -> String {
    format!("{}.{}", at.pattern, at.step)
}

/// Names the step's outputs and a gate's failure. It is empty if there are none.
pub fn result_of(
    journal: &mut Journal,
    kind: StepKind,
    failure: Option<&str>,
    targets: &[OutputTarget],
) -> Result<String> {
    let mut result = failure.filter(|_| kind == StepKind::Gate).unwrap_or_default().to_owned();
    // A model words its reasons anew each time, and that is no news.
    let files = VerdictFiles::among(targets);
    let reasons = files.way_to_block().and_then(|(_, note)| note);
    for target in
        targets.iter().filter(|it| it.is_for_other_steps() && Some(&*it.output.name.text) != reasons)
    {
        result.extend(journal.version_of(&target.path)?.map(|id| id.to_string()));
    }
    Ok(result)
}

impl Idleness {
    /// `result` is from [`result_of`].
    pub fn count(&mut self, at: &StepLocation, kind: StepKind, has_changed_files: bool, result: String) {
        if at.position != self.position {
            *self = Self { position: at.position.clone(), ..Self::default() };
        }
        let is_agent = kind == StepKind::Agent;
        let is_new = match self.results.get(&name(at)) {
            Some(last) => *last != result,
            None => is_agent && !result.is_empty(),
        };
        self.results.insert(name(at), result);
        // A gate may write a new log each time, so only an agent's files count.
        if is_new || (is_agent && has_changed_files) {
            self.idle.clear();
        } else if is_agent {
            self.idle.push(name(at));
        }
    }

    /// Why the agent step `next` is not worth starting. One that has not had its turn may still get somewhere.
    pub fn objection(&self, next: &StepLocation) -> Option<String> {
        let is_stuck = next.position == self.position
            && self.idle.len() >= MOST_IDLE_STEPS
            && self.idle.contains(&name(next));
        is_stuck.then(|| {
            format!(
                "{} agent steps in a row have changed no file, no output and no gate's result; \
                see what the agent said, and resume with `--answer` to tell it more",
                self.idle.len()
            )
        })
    }
}
