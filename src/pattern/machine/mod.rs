//! What a run does next. Pure: the driver performs each action, and hands back what came of it.
//!
//! The position is an explicit stack. An `if` arm and a call in last place replace their frame, and
//! the loader allows no other edge in a cycle, so the stack has a bound however long a run goes on.

mod action;
mod position;
mod scope;
mod stops;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use action::{Action, ActionResult};
pub use position::{RunPosition, StepLocation, Stop, TaskInProgress};
pub use scope::{Boundary, RunPath, StepScope, Task, Value, stays_inside, variable_name};

use super::syntax::{Conditional, ParameterKind, Program, START, Step, StepForm, StopClass, ValueSlot, Word};
use position::{Frame, FramePhase, FrameRole, Loop, LoopTurn, PlanWatch};
use scope::{StepSite, WrittenOutput};

pub struct Machine<'c, 'p> {
    pub program: &'c Program,
    pub position: &'p mut RunPosition,
}

impl<'c> Machine<'c, '_> {
    /// Asked again without a reply, it gives the same action, unless that was `Hooked` or `Stop`.
    pub fn next(&mut self) -> Action<'c> {
        /// Values change only in producing steps, so a cycle without one never ends.
        const MOST_IDLE_MOVES: usize = 100_000;
        (0..MOST_IDLE_MOVES).find_map(|_| self.step()).unwrap_or_else(|| {
            Action::Stop(self.blocked(
                StopClass::Step,
                "the pattern goes round in a circle that has no producing step".to_owned(),
            ))
        })
    }

    fn current(&self) -> Option<&'c Step> {
        let site = &self.position.stack.last()?.site;
        self.program.steps(&site.pattern).get(site.step)
    }

    /// One move. `None` if it needs nothing of the driver.
    fn step(&mut self) -> Option<Action<'c>> {
        if self.position.stack.is_empty() {
            return Some(Action::Finish);
        }
        let Some(step) = self.current() else {
            self.leave();
            return None;
        };
        let boundary = self.position.boundary.clone();
        let frame = self.position.top();
        match (frame.phase.clone(), &step.kind) {
            (FramePhase::Start, _) => {
                match step.restore.as_ref().and_then(|name| frame.scope.boundaries.get(&name.text)) {
                    Some(earlier) => return Some(Action::Restore(earlier.clone())),
                    None => frame.phase = FramePhase::Restored,
                }
            }
            (FramePhase::Restored, _) => {
                let name = step
                    .name
                    .as_ref()
                    .filter(|name| name.text != START && self.program.names_boundary(&name.text));
                frame.scope.boundaries.extend(name.map(|name| (name.text.clone(), boundary)));
                frame.phase = FramePhase::Ready;
            }
            (FramePhase::Fault(class, note), _) => return self.raise(class, note, FramePhase::Ready),
            (FramePhase::Watch(watch), _) => return self.watch(step, watch),
            (FramePhase::Route(failure), _) => return self.route(step, failure),
            (FramePhase::Loop(task_loop), StepForm::For { body, .. }) => return self.turn(body, *task_loop),
            (FramePhase::Reread, StepForm::If(branch)) => match frame
                .scope
                .outputs
                .get(&branch.subject.text)
                .zip(self.program.output(&branch.subject.text))
            {
                Some((written, output)) => {
                    return Some(Action::Reread { place: written.place.clone(), values: &output.values });
                }
                None => frame.phase = FramePhase::Ready,
            },
            (_, StepForm::Produce(producer)) => return Some(Action::Produce(step, producer)),
            (_, StepForm::If(branch)) => return self.branch(branch),
            (_, StepForm::Stop { note }) => return Some(Action::Stop(self.authored_stop(note))),
            (_, StepForm::For { directory, .. }) => {
                match frame.scope.slot(directory, ParameterKind::Path, frame.site.invocation) {
                    Ok(Value::Path(directory)) => {
                        return Some(Action::List { list: self.position.counter, directory });
                    }
                    other => {
                        return self.raise(
                            StopClass::Absence,
                            other.err().unwrap_or("the list is not a path".to_owned()),
                            FramePhase::Ready,
                        );
                    }
                }
            }
            (_, StepForm::Call { pattern, arguments }) => {
                let is_last = frame.site.step + 1 == self.program.steps(&frame.site.pattern).len();
                return self.enter(&pattern.text, arguments, (!is_last).then_some(FrameRole::Call), |_| {});
            }
        }
        None
    }

    /// Takes in what came of the action that `next` gave.
    pub fn apply(&mut self, reply: ActionResult) {
        let Some(step) = self.current() else { return };
        let (boundary, list) = (self.position.boundary.clone(), self.position.counter);
        if matches!(reply, ActionResult::Produced { failure: None, .. })
            && self.position.handling.is_none()
            && self.position.stack.iter().all(|frame| frame.role != FrameRole::Handler)
        {
            self.position.hooked.clear();
        }
        if matches!(reply, ActionResult::Listed(_)) {
            self.position.counter += 1;
        }
        let Frame { site, phase, scope, .. } = self.position.top();
        match (reply, &mut *phase, &step.kind) {
            (ActionResult::Done, FramePhase::Loop(task_loop), _) => {
                task_loop.index += 1;
                task_loop.turn = LoopTurn::Next;
            }
            (ActionResult::Done, ..) => *phase = FramePhase::Restored,
            (ActionResult::Produced { failure, outputs }, ..) => {
                let written = |(name, place, value)| {
                    (name, WrittenOutput { place, value, is_plan: step.accepts_plan(), origin: site.clone() })
                };
                scope.outputs.retain(|name, _| step.outputs().iter().all(|output| output.name.text != *name));
                scope.outputs.extend(outputs.into_iter().map(written));
                *phase = match step.plan_handler() {
                    Some(_) => FramePhase::Watch(PlanWatch {
                        failure,
                        seen: None,
                        left: Vec::new(),
                        is_handled: false,
                        calls: 0,
                    }),
                    None => FramePhase::Route(failure),
                };
            }
            (ActionResult::Plan(None), FramePhase::Watch(watch), _) => {
                *phase = FramePhase::Route(watch.failure.take())
            }
            (ActionResult::Plan(seen), FramePhase::Watch(watch), _) => watch.seen = seen,
            (ActionResult::Value(value), _, StepForm::If(branch)) => {
                scope.outputs.entry(branch.subject.text.clone()).and_modify(|written| written.value = value);
                *phase = FramePhase::Ready;
            }
            (ActionResult::Listed(Ok(count)), _, StepForm::For { directory, .. }) => {
                if let Ok(Value::Path(directory)) =
                    scope.slot(directory, ParameterKind::Path, site.invocation)
                {
                    *phase = FramePhase::Loop(Box::new(Loop {
                        list,
                        directory,
                        count,
                        index: 0,
                        turn: LoopTurn::Next,
                        began: boundary,
                        gathered: BTreeMap::new(),
                    }));
                }
            }
            (ActionResult::Listed(Err((class, note))), ..) => *phase = FramePhase::Fault(class, note),
            (ActionResult::Opened(opened), FramePhase::Loop(task_loop), _) => match opened {
                Ok(Some(task)) => {
                    task_loop.turn = LoopTurn::Opened(task);
                    task_loop.began = boundary;
                }
                Ok(None) => task_loop.index += 1,
                Err(note) => task_loop.turn = LoopTurn::Unreadable(note),
            },
            (reply, ..) => debug_assert!(false, "{reply:?} answers no action"),
        }
    }

    /// Goes into `pattern`: in a new frame with this role, or with `None` in place of the current one.
    fn enter(
        &mut self,
        pattern: &str,
        arguments: &[(Word, ValueSlot)],
        role: Option<FrameRole>,
        adjust: impl FnOnce(&mut StepScope),
    ) -> Option<Action<'c>> {
        let (caller, invocation) = self.position.scope();
        let mut scope = caller.clone();
        adjust(&mut scope);
        for parameter in self.program.parameters(pattern) {
            let name = &parameter.name;
            let value =
                match (arguments.iter().find(|(passed, _)| passed.text == name.text), &parameter.default) {
                    (Some((_, slot)), _) => caller.slot(slot, parameter.kind, invocation),
                    (None, _) if caller.parameters.contains_key(&name.text) => continue,
                    (None, Some(default)) => Ok(Value::literal(&default.text, parameter.kind, invocation)),
                    (None, None) => {
                        Err(format!("nothing has bound the parameter {name} of `{pattern}` on the way here"))
                    }
                };
            match value {
                Ok(value) => scope.parameters.insert(name.text.clone(), value),
                Err(note) => return Some(Action::Stop(self.blocked(StopClass::Absence, note))),
            };
        }
        let pattern = pattern.to_owned();
        match role {
            Some(role) => {
                let site = StepSite { invocation: self.position.fresh_number(), pattern, step: 0 };
                self.position.stack.push(Frame { site, role, phase: FramePhase::Start, scope });
            }
            None => {
                let frame = self.position.top();
                frame.site = StepSite { invocation, pattern, step: 0 };
                frame.phase = FramePhase::Start;
                frame.scope = scope;
            }
        }
        None
    }

    /// The top frame's pattern has ended.
    fn leave(&mut self) {
        let Some(Frame { role, scope, .. }) = self.position.stack.pop() else { return };
        let Some(caller) = self.position.stack.last_mut() else { return };
        match (role, &mut caller.phase, scope.task) {
            (FrameRole::Task, FramePhase::Loop(task_loop), Some(task)) => {
                let own = scope
                    .outputs
                    .into_iter()
                    .filter(|(name, written)| caller.scope.outputs.get(name) != Some(written));
                task_loop.gathered.extend(own);
                task_loop.turn = LoopTurn::Ended(task, None);
                caller.scope.boundaries.extend(scope.boundaries);
            }
            _ => {
                caller.scope.outputs = scope.outputs;
                caller.scope.boundaries = scope.boundaries;
            }
        }
        match role {
            FrameRole::Call => self.position.advance(),
            FrameRole::Hook => self.position.handling = None,
            FrameRole::Task | FrameRole::Handler => {}
        }
    }

    fn turn(&mut self, body: &Word, mut task_loop: Loop) -> Option<Action<'c>> {
        let Loop { list, index, .. } = task_loop;
        match std::mem::replace(&mut task_loop.turn, LoopTurn::Next) {
            LoopTurn::Next if index < task_loop.count => {
                Some(Action::OpenTask { list, index, directory: task_loop.directory })
            }
            LoopTurn::Next => {
                self.position.top().scope.outputs.extend(task_loop.gathered);
                self.position.advance();
                None
            }
            LoopTurn::Opened(task) => self.enter(&body.text, &[], Some(FrameRole::Task), |scope| {
                scope.task = Some(task);
                scope.decider = None;
            }),
            LoopTurn::Ended(task, failure) => {
                Some(Action::CloseTask { task, failure, began: task_loop.began })
            }
            LoopTurn::Unreadable(note) => {
                self.raise(StopClass::Step, note, FramePhase::Loop(Box::new(task_loop)))
            }
        }
    }

    fn branch(&mut self, branch: &'c Conditional) -> Option<Action<'c>> {
        let (arm, decider) = match self.program.tested_outcome(branch) {
            Some(wanted) => {
                let (site, failed) = self.position.outcome.clone().unzip();
                (branch.arm_for(failed == Some(wanted)), site)
            }
            None => {
                let frame = self.position.top();
                let (here, written) =
                    (frame.site.clone(), frame.scope.outputs.get(&branch.subject.text).cloned());
                let value = written.as_ref().and_then(|written| written.value.as_ref());
                if value.is_none() && branch.otherwise.is_none() {
                    let place = written.map(|written| format!(" to {}", written.place)).unwrap_or_default();
                    return self.raise(
                        StopClass::Absence,
                        format!(
                            "the output {} was not written{place}, and its `if` has no `else`",
                            branch.subject
                        ),
                        FramePhase::Reread,
                    );
                }
                let arm = branch.arms.iter().find(|(arm, _)| Some(&arm.text) == value).map(|(_, arm)| arm);
                // Going back further would undo the progress of a loop.
                let stack = &self.position.stack;
                let within_reach =
                    &stack[stack.iter().rposition(|frame| frame.role != FrameRole::Call).unwrap_or(0)..];
                let is_live = |site: &StepSite| {
                    within_reach.iter().any(|frame| frame.site.invocation == site.invocation)
                };
                (
                    arm.or(branch.otherwise.as_ref()),
                    written.map(|written| written.origin).filter(is_live).or(Some(here)),
                )
            }
        };
        match arm {
            Some(arm) => self.enter(&arm.text, &[], None, |scope| scope.decider = decider),
            None => {
                self.position.advance();
                None
            }
        }
    }
}
