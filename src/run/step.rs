//! Running one producing step.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use super::book::{self, STEPS};
use super::briefing::{DIFF, FINDINGS};
use super::driver::{Attempted, Driver, Halt};
use super::event::{Event, Usage};
use super::harness::{Harness, Session};
use super::outputs::{self, Target};
use crate::finding::{Context, Finding, Result};
use crate::law::disk;
use crate::pattern::machine::{Reply, Stop, Value};
use crate::pattern::syntax::{ParameterKind, Producer, Slot, Step, StopClass, Work};
use crate::process::{self, Ending, Log, Role, Stream};
use crate::report::text as render;
use crate::text;
use crate::verify::gate::{Gate, GateOutput};

/// How a step's process fared. What it wrote is judged afterwards.
#[derive(Default)]
struct Fared {
    failure: Option<String>,
    /// The harness refused one of the agent's tools.
    refusal: Option<String>,
    usage: Option<Usage>,
}

/// Passes a halt up, as `?` does an error.
macro_rules! or_halt {
    ($attempt:expr) => {
        match $attempt? {
            Ok(value) => value,
            Err(halt) => return Ok(Err(halt)),
        }
    };
}

/// A step that fails without having run.
fn refused(failure: String) -> Attempted<Fared> {
    Ok(Ok(Fared { failure: Some(failure), ..Fared::default() }))
}

impl Driver<'_> {
    /// From the book's folder. The number is the journal's, so a step that runs again gets another.
    fn step_folder(&self) -> String {
        format!("{STEPS}/{:06}-{}", self.pen.seq, text::slug(&self.progress.at.step))
    }

    fn log_path(&self) -> PathBuf {
        self.pen.book.folder.join(self.step_folder()).join("output.log")
    }

    pub fn produce(&mut self, step: &Step, producer: &Producer) -> Attempted<Reply> {
        let kind = step.word();
        if kind == "agent" {
            or_halt!(self.admit_agent());
        }
        self.watcher.event(&Event::StepStarted { at: self.progress.at.clone(), kind: kind.to_owned() });
        let (started, before) = (Instant::now(), self.progress.position.boundary.clone());
        let (fared, targets) = match self.prepare_outputs(&producer.outputs)? {
            Ok(targets) => (self.work_on(step, producer, &targets)?, targets),
            Err(failure) => (refused(failure)?, Vec::new()),
        };
        let fared = match fared {
            Ok(fared) => fared,
            Err(halt) => return self.roll_back().map(|()| Err(halt)),
        };
        let duration = started.elapsed();
        self.capture(&format!("After {}", self.progress.at))?;

        let (mut failure, mut outputs) = (fared.failure, Vec::new());
        for target in &targets {
            let value = target.read().map_err(|why| failure.get_or_insert(why)).ok().flatten();
            outputs.push((target.output.name.text.clone(), target.place.clone(), value));
            if target.output.values.is_empty() && target.path.is_file() {
                self.progress.last_written = Some(target.place.clone());
            }
        }
        // An agent may well get round a refusal. If it has nothing to show, it did not.
        let lacks_verdict =
            targets.iter().any(|target| !target.output.values.is_empty() && !target.path.exists());
        let did_nothing =
            self.progress.position.boundary == before && targets.iter().all(|target| !target.path.exists());
        let failure = failure.or(fared
            .refusal
            .filter(|_| lacks_verdict || did_nothing)
            .map(|what| format!("the harness refused the agent a tool: {what}")));
        if failure.is_none() && step.accepts_plan() {
            self.progress.plan.clear();
        }

        self.progress.tally.steps += 1;
        let [well, badly] = if kind == "gate" { ["green", "red"] } else { ["done", "failed"] };
        self.events.push(Event::StepFinished {
            at: self.progress.at.clone(),
            kind: kind.to_owned(),
            outcome: if failure.is_none() { well } else { badly }.to_owned(),
            reason: failure.clone(),
            values: outputs
                .iter()
                .filter_map(|(name, _, value)| Some((name.clone(), value.clone()?)))
                .collect(),
            duration_ms: duration.as_millis() as u64,
            usage: fared.usage,
            log: self.log_path().exists().then(|| format!("{}/output.log", self.step_folder())),
        });
        Ok(Ok(Reply::Produced { failure, outputs }))
    }

    fn admit_agent(&mut self) -> Attempted<()> {
        let wait = match self.budget.admit_agent() {
            Ok(wait) => wait,
            Err(reason) => return Ok(Err(Halt::Pause(reason))),
        };
        if !wait.is_zero() {
            self.watcher.event(&Event::Note {
                message: format!("agent steps keep failing at once; waiting {wait:?}"),
            });
        }
        let started = Instant::now();
        while started.elapsed() < wait {
            if let Some(halt) = self.requested_halt() {
                return Ok(Err(halt));
            }
            std::thread::sleep(wait.min(Duration::from_millis(20)));
        }
        Ok(Ok(()))
    }

    fn work_on(&mut self, step: &Step, producer: &Producer, targets: &[Target]) -> Attempted<Fared> {
        let closures = self.closures.clone();
        let closure = &closures[self.closure_index()];
        if let Some(earlier) = &producer.diff {
            let position = &self.progress.position;
            let earlier = book::commit_of(
                position.scope().0.boundaries.get(&earlier.text).unwrap_or(&position.boundary),
            )?;
            self.give(DIFF, &self.work.repo.patch(earlier, self.progress.boundary()?)?)?;
        }
        let (values, has_diff) = (self.values(targets), producer.diff.is_some());
        let timeout = producer.timeout.unwrap_or(self.config.timeouts.of(step.word()));
        let shell = |driver: &Self, script: &str| {
            let mut shell = driver.shell(script);
            driver.environment(&mut shell, closure, &values, has_diff);
            shell
        };
        match &producer.work {
            Work::Command { run } => {
                let ending = or_halt!(self.execute(shell(self, run), timeout, true, |_, _, _| {}));
                Ok(Ok(Fared { failure: failure_of(&ending), ..Fared::default() }))
            }
            Work::Gate { command } => match self.gate_command(command.as_ref()) {
                Ok(gate) => self.gate(shell(self, &gate.command), &gate, timeout),
                Err(note) => Ok(Err(Halt::Blocked(StopClass::Gate, note))),
            },
            Work::Agent { prompt, text, .. } => {
                let (id, prompt) = match self.prompt(closure, prompt, text, &values, has_diff) {
                    Ok(prompt) => prompt,
                    Err(failure) => return refused(failure),
                };
                let choice = self.settings.harness.as_ref().or(self.pin.harness.as_ref());
                let harness =
                    match Harness::choose(&self.config, choice, id.as_deref(), &self.settings.search_path) {
                        Ok(harness) => harness,
                        Err(note) => return Ok(Err(Halt::Blocked(StopClass::Step, note))),
                    };
                let mut shell = shell(self, &harness.command);
                shell.env("GANTRY_PROMPT_ID", id.unwrap_or_default());
                let advice = harness.advice.as_ref().map(|advice| format!("\n{advice}\n"));
                let instructions = self.instructions(targets) + &advice.unwrap_or_default();
                let prompt = if instructions.is_empty() {
                    prompt
                } else {
                    format!("{}\n{instructions}", prompt.trim_end())
                };
                self.agent(shell, &harness, &prompt, timeout)
            }
        }
    }

    pub fn give(&self, name: &str, content: &[u8]) -> Result<()> {
        let path = self.given(name);
        outputs::remove(&path)
            .and_then(|()| std::fs::create_dir_all(self.given("")))
            .and_then(|()| std::fs::write(&path, content))
            .trying_to(format_args!("write {}", path.display()))
    }

    /// `own` if it is not empty, else the mission's or the project's.
    pub fn gate_for(&self, own: &str) -> Option<Gate> {
        let own = (!own.trim().is_empty()).then(|| Gate::plain("gate", own));
        own.or(self.governance.as_ref().map(|governance| governance.gate.clone())).or(self
            .config
            .gate
            .as_ref()
            .map(|gate| Gate::plain("gate", gate)))
    }

    fn gate_command(&self, slot: Option<&Slot>) -> std::result::Result<Gate, String> {
        let (scope, invocation) = self.progress.position.scope();
        let own = match slot.map(|slot| scope.slot(slot, ParameterKind::Command, invocation)).transpose()? {
            Some(Value::Text(command)) => command,
            _ => String::new(),
        };
        self.gate_for(&own).ok_or_else(|| {
            format!(
                "the gate step has no command, and cannot run: set `gate = \"<your tests>\"` in {}",
                super::config::PATH
            )
        })
    }

    fn gate(&mut self, shell: Command, gate: &Gate, timeout: Duration) -> Attempted<Fared> {
        let (mut findings, may_run) = self.guard()?;
        let log_path = self.log_path();
        if may_run {
            let mut reading = GateOutput::new(gate);
            let ending =
                or_halt!(self.execute(shell, timeout, true, |stream, chunk, _| reading.push(stream, chunk)));
            let subject = self.work.repo.snapshot(self.progress.boundary()?)?;
            findings.extend(
                reading
                    .finish(
                        ending.unwrap_or(Ending::Exited(127)),
                        log_path.display().to_string(),
                        &self.root,
                        &subject,
                    )?
                    .findings(),
            );
        }
        let errors: Vec<&Finding> = findings.iter().filter(|finding| finding.is_error()).collect();
        let shown = text::without_colour(&render::findings(errors.iter().copied()));
        self.give(FINDINGS, shown.as_bytes())?;
        if !errors.is_empty() {
            disk::write(&self.pen.book.folder, &format!("{}/{FINDINGS}", self.step_folder()), &shown)?;
        }
        let failure = errors.first().map(|first| {
            let place = first
                .location
                .as_ref()
                .filter(|at| at.line > 0)
                .map(|at| format!("{}:{}: ", at.path, at.line))
                .unwrap_or_default();
            let more =
                if errors.len() > 1 { format!(", and {} more", errors.len() - 1) } else { String::new() };
            format!("{place}{} ({}){more}", first.message, first.code.name())
        });
        Ok(Ok(Fared { failure, ..Fared::default() }))
    }

    fn agent(
        &mut self,
        mut shell: Command,
        harness: &Harness,
        prompt: &str,
        timeout: Duration,
    ) -> Attempted<Fared> {
        let (book, file) = (self.pen.book.folder.clone(), format!("{}/prompt.md", self.step_folder()));
        disk::write(&book, &file, prompt)?;
        // From a file, so that an agent which never reads cannot block Gantry.
        shell
            .stdin(File::open(book.join(&file)).trying_to("read the prompt")?)
            .env("GANTRY_PROMPT_FILE", book.join(&file));
        let (mut session, started) = (Session::new(harness), Instant::now());
        let ending = self.execute(shell, timeout, !harness.prints_events(), |stream, chunk, say| {
            if stream == Stream::Out && harness.prints_events() {
                session.push(chunk, say);
            }
        })?;
        session.push(b"\n", |_| {});
        let usage = session.usage();
        if let Some(usage) = usage {
            self.progress.tally.usage += usage;
            disk::write(
                &book,
                &format!("{}/usage.json", self.step_folder()),
                crate::law::digest::data(&usage).to_string(),
            )?;
        }
        let ending = or_halt!(Result::Ok(ending));
        let exit = failure_of(&ending);
        let failure = session.failure(exit.is_none()).or(exit);
        self.progress.tally.agent_steps += 1;
        self.budget.count_agent(failure.is_some(), started.elapsed(), usage);
        Ok(Ok(Fared { failure, refusal: session.refusal, usage }))
    }

    /// Runs a child to its end, with its output in the step's log. `sink` gets the output too, and a
    /// way to show a line. The inner error is a child that could not be started.
    fn execute(
        &mut self,
        shell: Command,
        timeout: Duration,
        shows_output: bool,
        mut sink: impl FnMut(Stream, &[u8], &mut dyn FnMut(&str)),
    ) -> Attempted<std::io::Result<Ending>> {
        /// Of each chunk, only the end can be seen before the next one comes.
        const SHOWN: usize = 1024;
        let mut log = Log::new(self.log_path());
        let limit = self.budget.time_left().map_or(timeout, |left| left.min(timeout));
        let watcher = &mut *self.watcher;
        let ending = process::supervise(shell, Role::Step, Some(limit), |stream, chunk| {
            log.push(chunk);
            sink(stream, chunk, &mut |line| watcher.output(line));
            if shows_output || stream == Stream::Err {
                watcher.output(&String::from_utf8_lossy(&chunk[chunk.len().saturating_sub(SHOWN)..]));
            }
        });
        log.finish().trying_to("write the step's log")?;
        Ok(match (ending, self.budget.out_of_time()) {
            (Ok(Ending::Interrupted(signal)), _) => {
                Err(Halt::Pause(format!("interrupted by signal {signal}")))
            }
            (Ok(Ending::TimedOut(_)), Some(reason)) if limit < timeout => Err(Halt::Pause(reason)),
            (ending, _) => Ok(ending),
        })
    }

    /// Prepares a new work tree with the config's `setup`. A checkout is the operator's to prepare.
    pub fn set_up(&mut self) -> Attempted<()> {
        if let Some(script) =
            self.config.setup.clone().filter(|_| !self.progress.is_set_up && !self.pin.in_place)
        {
            self.progress.at.step = "setup".to_owned();
            self.watcher
                .event(&Event::StepStarted { at: self.progress.at.clone(), kind: "command".to_owned() });
            let ending = or_halt!(self.execute(
                self.shell(&script),
                self.config.timeouts.of("command"),
                true,
                |_, _, _| {}
            ));
            if let Some(failure) = failure_of(&ending) {
                let note = format!(
                    "`setup` of {} failed: {failure}; its output is in {}",
                    super::config::PATH,
                    self.log_path().display()
                );
                let stop = Stop { class: Some(StopClass::Step), note, at: self.progress.at.clone() };
                return Ok(Err(Halt::Stop(stop.into())));
            }
            self.capture("After setup")?;
        }
        self.progress.is_set_up = true;
        Ok(Ok(()))
    }
}

fn failure_of(ending: &std::io::Result<Ending>) -> Option<String> {
    match ending {
        Ok(Ending::Exited(0)) => None,
        Ok(Ending::Exited(127)) => {
            Some("it exited with 127, as the shell does for a program that is not installed".to_owned())
        }
        Ok(ending) => Some(format!("it {ending}")),
        Err(cause) => Some(format!("it could not be started: {cause}")),
    }
}
