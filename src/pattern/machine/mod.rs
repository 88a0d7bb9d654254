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

pub use action::{Action, Reply};
pub use position::{Boundary, Position, Stop, Whereabouts};
pub use scope::{Place, Scope, Task, Value, stays_inside, variable_name};

use super::syntax::{Branch, Closure, Kind, ParameterKind, START, Slot, Step, StopClass, Word};
use position::{Frame, Loop, Phase, Role, Site, Turn, Watch};
use scope::Written;

pub struct Machine<'c, 'p> {
    pub closure: &'c Closure,
    pub position: &'p mut Position,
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
        self.closure.steps(&site.pattern).get(site.step)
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
            (Phase::Start, _) => {
                match step.restore.as_ref().and_then(|name| frame.scope.boundaries.get(&name.text)) {
                    Some(earlier) => return Some(Action::Restore(earlier.clone())),
                    None => frame.phase = Phase::Restored,
                }
            }
            (Phase::Restored, _) => {
                let name = step
                    .name
                    .as_ref()
                    .filter(|name| name.text != START && self.closure.names_boundary(&name.text));
                frame.scope.boundaries.extend(name.map(|name| (name.text.clone(), boundary)));
                frame.phase = Phase::Ready;
            }
            (Phase::Fault(class, note), _) => return self.raise(class, note, Phase::Ready),
            (Phase::Watch(watch), _) => return self.watch(step, watch),
            (Phase::Route(failure), _) => return self.route(step, failure),
            (Phase::Loop(turning), Kind::For { body, .. }) => return self.turn(body, *turning),
            (Phase::Reread, Kind::If(branch)) => match frame
                .scope
                .outputs
                .get(&branch.subject.text)
                .zip(self.closure.output(&branch.subject.text))
            {
                Some((written, output)) => {
                    return Some(Action::Reread { place: written.place.clone(), values: &output.values });
                }
                None => frame.phase = Phase::Ready,
            },
            (_, Kind::Produce(producer)) => return Some(Action::Produce(step, producer)),
            (_, Kind::If(branch)) => return self.branch(branch),
            (_, Kind::Stop { note }) => return Some(Action::Stop(self.authored_stop(note))),
            (_, Kind::For { directory, .. }) => {
                match frame.scope.slot(directory, ParameterKind::Path, frame.site.invocation) {
                    Ok(Value::Path(directory)) => {
                        return Some(Action::List { list: self.position.counter, directory });
                    }
                    other => {
                        return self.raise(
                            StopClass::Absence,
                            other.err().unwrap_or("the list is not a path".to_owned()),
                            Phase::Ready,
                        );
                    }
                }
            }
            (_, Kind::Call { pattern, arguments }) => {
                let is_last = frame.site.step + 1 == self.closure.steps(&frame.site.pattern).len();
                return self.enter(&pattern.text, arguments, (!is_last).then_some(Role::Call), |_| {});
            }
        }
        None
    }

    /// Takes in what came of the action that `next` gave.
    pub fn apply(&mut self, reply: Reply) {
        let Some(step) = self.current() else { return };
        let (boundary, list) = (self.position.boundary.clone(), self.position.counter);
        if matches!(reply, Reply::Produced { failure: None, .. })
            && self.position.handling.is_none()
            && self.position.stack.iter().all(|frame| frame.role != Role::Handler)
        {
            self.position.hooked.clear();
        }
        self.position.counter += u64::from(matches!(reply, Reply::Listed(_)));
        let Frame { site, phase, scope, .. } = self.position.top();
        match (reply, &mut *phase, &step.kind) {
            (Reply::Done, Phase::Loop(turning), _) => {
                (turning.index, turning.turn) = (turning.index + 1, Turn::Next)
            }
            (Reply::Done, ..) => *phase = Phase::Restored,
            (Reply::Produced { failure, outputs }, ..) => {
                let written = |(name, place, value)| {
                    (name, Written { place, value, is_plan: step.accepts_plan(), origin: site.clone() })
                };
                scope.outputs.retain(|name, _| step.outputs().iter().all(|output| output.name.text != *name));
                scope.outputs.extend(outputs.into_iter().map(written));
                *phase = match step.plan_handler() {
                    Some(_) => {
                        Phase::Watch(Watch { failure, seen: None, left: Vec::new(), is_handled: false })
                    }
                    None => Phase::Route(failure),
                };
            }
            (Reply::Plan(None), Phase::Watch(watch), _) => *phase = Phase::Route(watch.failure.take()),
            (Reply::Plan(seen), Phase::Watch(watch), _) => watch.seen = seen,
            (Reply::Value(value), _, Kind::If(branch)) => {
                scope.outputs.entry(branch.subject.text.clone()).and_modify(|written| written.value = value);
                *phase = Phase::Ready;
            }
            (Reply::Listed(Ok(count)), _, Kind::For { directory, .. }) => {
                if let Ok(Value::Path(directory)) =
                    scope.slot(directory, ParameterKind::Path, site.invocation)
                {
                    *phase = Phase::Loop(Box::new(Loop {
                        list,
                        directory,
                        count,
                        index: 0,
                        turn: Turn::Next,
                        began: boundary,
                        gathered: BTreeMap::new(),
                    }));
                }
            }
            (Reply::Listed(Err((class, note))), ..) => *phase = Phase::Fault(class, note),
            (Reply::Opened(opened), Phase::Loop(turning), _) => match opened {
                Ok(Some(task)) => (turning.turn, turning.began) = (Turn::Opened(task), boundary),
                Ok(None) => turning.index += 1,
                Err(note) => turning.turn = Turn::Unreadable(note),
            },
            (reply, ..) => debug_assert!(false, "{reply:?} answers no action"),
        }
    }

    /// Goes into `pattern`: in a new frame with this role, or with `None` in place of the current one.
    fn enter(
        &mut self,
        pattern: &str,
        arguments: &[(Word, Slot)],
        role: Option<Role>,
        adjust: impl FnOnce(&mut Scope),
    ) -> Option<Action<'c>> {
        let (caller, invocation) = self.position.scope();
        let mut scope = caller.clone();
        adjust(&mut scope);
        for parameter in self.closure.parameters(pattern) {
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
                let site = Site { invocation: self.position.fresh_number(), pattern, step: 0 };
                self.position.stack.push(Frame { site, role, phase: Phase::Start, scope });
            }
            None => {
                let frame = self.position.top();
                (frame.site, frame.phase, frame.scope) =
                    (Site { invocation, pattern, step: 0 }, Phase::Start, scope);
            }
        }
        None
    }

    /// The top frame's pattern has ended.
    fn leave(&mut self) {
        let Some(Frame { role, scope, .. }) = self.position.stack.pop() else { return };
        let Some(caller) = self.position.stack.last_mut() else { return };
        match (role, &mut caller.phase, scope.task) {
            (Role::Task, Phase::Loop(turning), Some(task)) => {
                let own = scope
                    .outputs
                    .into_iter()
                    .filter(|(name, written)| caller.scope.outputs.get(name) != Some(written));
                turning.gathered.extend(own);
                turning.turn = Turn::Ended(task, None);
                caller.scope.boundaries.extend(scope.boundaries);
            }
            _ => (caller.scope.outputs, caller.scope.boundaries) = (scope.outputs, scope.boundaries),
        }
        match role {
            Role::Call => self.position.advance(),
            Role::Hook => self.position.handling = None,
            Role::Task | Role::Handler => {}
        }
    }

    fn turn(&mut self, body: &Word, mut turning: Loop) -> Option<Action<'c>> {
        let Loop { list, index, .. } = turning;
        match std::mem::replace(&mut turning.turn, Turn::Next) {
            Turn::Next if index < turning.count => {
                Some(Action::OpenTask { list, index, directory: turning.directory })
            }
            Turn::Next => {
                self.position.top().scope.outputs.extend(turning.gathered);
                self.position.advance();
                None
            }
            Turn::Opened(task) => self.enter(&body.text, &[], Some(Role::Task), |scope| {
                (scope.task, scope.decider) = (Some(task), None)
            }),
            Turn::Ended(task, failure) => Some(Action::CloseTask { task, failure, began: turning.began }),
            Turn::Unreadable(note) => self.raise(StopClass::Step, note, Phase::Loop(Box::new(turning))),
        }
    }

    fn branch(&mut self, branch: &'c Branch) -> Option<Action<'c>> {
        let (arm, decider) = match self.closure.tested_outcome(branch) {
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
                        Phase::Reread,
                    );
                }
                let arm = branch.arms.iter().find(|(arm, _)| Some(&arm.text) == value).map(|(_, arm)| arm);
                // Going back further would undo the progress of a loop.
                let stack = &self.position.stack;
                let within_reach =
                    &stack[stack.iter().rposition(|frame| frame.role != Role::Call).unwrap_or(0)..];
                let is_live =
                    |site: &Site| within_reach.iter().any(|frame| frame.site.invocation == site.invocation);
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
