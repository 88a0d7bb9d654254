//! Before work under a mission lands: its evidence, a full verify, and any audit.

use super::briefing::FINDINGS;
use super::driver::{Attempted, Driver, Halt};
use crate::finding::{Code, Finding, Result};
use crate::law::mission::MissionId;
use crate::pattern::syntax::StopClass;
use crate::report::text as render;
use crate::text;
use crate::verify::{self, Check, Options, gate, recording};

enum Proof {
    Recorded,
    Refused(Vec<Finding>),
    NeedsAudit(MissionId),
    Passed,
}

impl Driver<'_> {
    /// Records the evidence if there is none that holds; else runs the full verify.
    pub fn prove(&mut self) -> Attempted<()> {
        let gate = gate::Options { mark: Some(self.pen.book.mark()), ..gate::Options::default() };
        let (findings, _) = self.guard()?;
        let proof = if findings.is_empty() { self.proof(gate) } else { Ok(Proof::Refused(findings)) };
        let book = &self.pen.book;
        let halt = match proof {
            Ok(Proof::Recorded) => {
                self.capture("Evidence")?;
                self.progress.is_recorded = true;
                return self.commit("Record the evidence", None).map(|_| Ok(()));
            }
            Ok(Proof::NeedsAudit(id)) if self.pin.merge => {
                let place = text::shell_word(&self.root.to_string_lossy());
                Halt::Blocked(
                    StopClass::Merge,
                    format!(
                        "the work passes verify, and its tier asks for a human: a Planner runs `(cd {place} && gantry audit --mission {id})`, and then resumes run {}",
                        book.name
                    ),
                )
            }
            Ok(proof @ (Proof::Passed | Proof::NeedsAudit(_))) => {
                let audit = if matches!(proof, Proof::Passed) {
                    ""
                } else {
                    "; its tier asks a human to audit it before it is merged"
                };
                self.note(format!("the work passes a full verify{audit}"));
                self.progress.verified = Some(self.progress.tip);
                // The gate may have left files behind, which are no part of what passed.
                return self.put_back(self.work.repo.commit(self.progress.tip.0)?.tree, None).map(Ok);
            }
            Ok(Proof::Refused(findings)) => {
                self.put_back(self.work.repo.commit(self.progress.tip.0)?.tree, None)?;
                self.give(FINDINGS, text::without_colour(&render::findings(&findings)).as_bytes())?;
                let first = findings
                    .iter()
                    .find(|finding| finding.is_error())
                    .map(|first| format!("{} ({})", first.message, first.code.name()));
                let note = format!(
                    "the work fails verify, and does not land: {}; all findings are in {}",
                    first.unwrap_or_default(),
                    self.given(FINDINGS).display()
                );
                return Ok(Err(Halt::Blocked(StopClass::Gate, note)));
            }
            Err(error) if error.code == Code::Interrupted => Halt::Pause(error.message),
            Err(error) => return Err(error),
        };
        self.roll_back().map(|()| Err(halt))
    }

    fn proof(&self, gate: gate::Options) -> Result<Proof> {
        let Some(case) = self.case(None, None).transpose()? else { return Ok(Proof::Passed) };
        let mandate = case.sole_mandate()?;
        let dry = verify::verify(&case, &Options { no_gate: true, ..Options::default() })?;
        let lacks_evidence = dry
            .outcomes(&dry.missions)
            .iter()
            .any(|outcome| outcome.check == Check::Trace && outcome.failed());
        // Whatever an agent wrote in the rows, the evidence that lands is Gantry's own.
        if lacks_evidence || !self.progress.is_recorded {
            let run = recording::record(&case, &mandate, &[], &gate)?.run;
            return Ok(if run.passed() { Proof::Recorded } else { Proof::Refused(run.findings()) });
        }
        let report = verify::verify(&case, &Options { gate, ..Options::default() })?;
        Ok(if !report.lacks_at_most_an_audit() {
            Proof::Refused(
                report.outcomes(&report.missions).into_iter().flat_map(|outcome| outcome.findings).collect(),
            )
        } else if report.missions.iter().any(|mission| mission.needs_audit()) {
            Proof::NeedsAudit(mandate.id())
        } else {
            Proof::Passed
        })
    }
}
