//! When things go wrong: unrouted failures, plan changes, loops that absorb, hooks, and final stops.

use super::position::{FramePhase, FrameRole, LoopTurn, PlanWatch, Stop};
use super::{Action, Machine};
use crate::pattern::syntax::{NOTHING, Step, StepForm, StopClass};

impl<'c> Machine<'c, '_> {
    /// After a producing step: on to the next, unless it failed and no `if` is there to take that.
    pub(super) fn route(&mut self, step: &Step, failure: Option<String>) -> Option<Action<'c>> {
        let site = self.position.top().site.clone();
        let next = self.program.steps(&site.pattern).get(site.step + 1);
        let test = match next.map(|next| &next.kind) {
            Some(StepForm::Call { pattern, .. }) => self.program.steps(&pattern.text).first(),
            _ => next,
        };
        let is_routed = match test.map(|test| &test.kind) {
            Some(StepForm::If(branch)) => self
                .program
                .tested_outcome(branch)
                .is_some_and(|wants_failure| branch.arm_for(wants_failure).is_some()),
            _ => false,
        };
        self.position.outcome = Some((site, failure.is_some()));
        let Some(failure) = failure.filter(|_| !is_routed) else {
            self.position.advance();
            return None;
        };
        let (class, word) =
            if step.is_gate() { (StopClass::Gate, "is red") } else { (StopClass::Step, "failed") };
        let note = format!("`{}` {word}: {failure}", step.label());
        if self.absorb(&note) { None } else { self.raise(class, note, FramePhase::Ready) }
    }

    /// Ends the task of the nearest loop that continues past failures. A hook is not part of its task.
    fn absorb(&mut self, note: &str) -> bool {
        let stack = &mut self.position.stack;
        let below_hook = stack.iter().rposition(|frame| frame.role == FrameRole::Hook).unwrap_or(0);
        for depth in (below_hook..stack.len() - 1).rev() {
            let site = &stack[depth].site;
            let continues = matches!(
                self.program.steps(&site.pattern)[site.step].kind,
                StepForm::For { continues: true, .. }
            );
            let task = stack[depth + 1].scope.task.clone().filter(|_| continues);
            if let (Some(task), FramePhase::Loop(task_loop)) = (task, &mut stack[depth].phase) {
                task_loop.turn = LoopTurn::Ended(task, Some(note.to_owned()));
                stack.truncate(depth + 1);
                return true;
            }
        }
        false
    }

    /// Calls the handler until the plan is clean, or until it has left the same difference twice.
    /// One that leaves another difference each time gets a limited number of calls.
    pub(super) fn watch(&mut self, step: &Step, mut watch: PlanWatch) -> Option<Action<'c>> {
        const MOST_CALLS: usize = 10;
        let Some(seen) = watch.seen.take() else { return Some(Action::ObservePlan) };
        if std::mem::replace(&mut watch.is_handled, true) {
            watch.left = watch.left.pop().into_iter().chain([seen]).collect();
        }
        let handler = step.plan_handler().map_or(NOTHING, |handler| &handler.text);
        if matches!(&watch.left[..], [first, second] if first == second) || watch.calls >= MOST_CALLS {
            watch.calls = 0;
            let note = format!("the plan was changed, and `{handler}` neither reverted nor accepted that");
            return self.raise(StopClass::Plan, note, FramePhase::Watch(watch));
        }
        watch.calls += 1;
        self.position.top().phase = FramePhase::Watch(watch);
        self.enter(handler, &[], Some(FrameRole::Handler), |scope| scope.decider = None)
    }

    /// An engine stop. `retry` is where the frame goes on, after a hook or on resuming.
    pub(super) fn raise(&mut self, class: StopClass, note: String, retry: FramePhase) -> Option<Action<'c>> {
        let frame = self.position.top();
        frame.phase = retry;
        let site = frame.site.clone();
        let may_hook = self.position.handling.is_none() && !self.position.hooked.contains(&site);
        let Some(hook) = self.program.hook(class).filter(|_| may_hook) else {
            return Some(Action::Stop(self.blocked(class, note)));
        };
        self.position.hooked.push(site);
        let stop = Stop { class: Some(class), note, at: self.position.location(self.program) };
        self.enter(hook, &[], Some(FrameRole::Hook), |scope| scope.decider = None).or_else(|| {
            self.position.handling = Some(stop);
            Some(Action::Hooked(hook))
        })
    }

    /// A final stop that no hook or `if` is offered. Inside a hook, the stop that called it stands.
    pub fn blocked(&mut self, class: StopClass, note: String) -> Stop {
        let at = self.position.location(self.program);
        match self.abandon_hook() {
            Some(first) => Stop { note: format!("{}; then in the hook, {note}", first.note), ..first },
            None => Stop { class: Some(class), note, at },
        }
    }

    pub(super) fn authored_stop(&mut self, note: &str) -> Stop {
        let at = self.position.location(self.program);
        if let Some(first) = self.abandon_hook() {
            return Stop { class: None, note: format!("{note} ({})", first.note), at };
        }
        // The `stop` itself could only stop again, so resuming goes back to the step that led to it.
        let decider = self.position.top().scope.decider.clone();
        let stack = &mut self.position.stack;
        if let Some(site) = decider
            && let Some(depth) = stack.iter().position(|frame| frame.site.invocation == site.invocation)
        {
            stack.truncate(depth + 1);
            stack[depth].site = site;
            stack[depth].phase = FramePhase::Reread;
        }
        Stop { class: None, note: note.to_owned(), at }
    }

    fn abandon_hook(&mut self) -> Option<Stop> {
        let depth = self.position.stack.iter().position(|frame| frame.role == FrameRole::Hook)?;
        self.position.stack.truncate(depth);
        self.position.handling.take()
    }
}
