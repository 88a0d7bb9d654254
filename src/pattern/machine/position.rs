//! Where a run stands. Journals store these types, so a change to them needs a new format version.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::scope::{Boundary, RunPath, StepScope, StepSite, Value, WrittenOutput};
use crate::pattern::syntax::{Program, START, Step, StepForm, StopClass};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunPosition {
    pub(super) stack: Vec<Frame>,
    /// The next number for a state directory or a list.
    pub counter: u64,
    pub boundary: Boundary,
    /// The entry's plan source.
    pub(super) plan: Option<RunPath>,
    /// The last producing step, and whether it failed.
    pub(super) outcome: Option<(StepSite, bool)>,
    /// Where a hook has fired since a step outside one last ended `done`.
    pub(super) hooked: Vec<StepSite>,
    /// The stop that a hook is running for.
    pub handling: Option<Stop>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Frame {
    pub site: StepSite,
    pub role: FrameRole,
    pub phase: FramePhase,
    pub scope: StepScope,
}

/// Why a frame was pushed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FrameRole {
    Call,
    Task,
    Handler,
    Hook,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FramePhase {
    /// Before the step's `restore`.
    Start,
    /// The step's boundary is about to be noted.
    Restored,
    Ready,
    /// An `if` whose output is to be read from its file again.
    Reread,
    Watch(PlanWatch),
    /// The step has ended, with this failure if any.
    Route(Option<String>),
    Loop(Box<Loop>),
    /// The last action could not be done.
    Fault(StopClass, String),
}

/// After an agent step, until the plan is clean.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct PlanWatch {
    pub failure: Option<String>,
    /// What the last look found, while that is still to be acted on.
    pub seen: Option<String>,
    /// What the handler left, each time that it ran. At most the last two.
    pub left: Vec<String>,
    pub is_handled: bool,
    /// How often the handler has been called since the run last stopped here.
    #[serde(default)]
    pub calls: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Loop {
    pub list: u64,
    pub directory: RunPath,
    pub count: usize,
    pub index: usize,
    pub turn: LoopTurn,
    /// Where the current task began.
    pub began: Boundary,
    /// For the steps after the loop. One task never sees another's.
    pub gathered: BTreeMap<String, WrittenOutput>,
}

impl Loop {
    fn task(&self) -> Option<&super::Task> {
        match &self.turn {
            LoopTurn::Opened(task) | LoopTurn::Ended(task, _) => Some(task),
            LoopTurn::Next | LoopTurn::Unreadable(_) => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LoopTurn {
    Next,
    Opened(super::Task),
    /// With its failure, if any.
    Ended(super::Task, Option<String>),
    Unreadable(String),
}

/// A step, as people are shown it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StepLocation {
    /// The number of the task in each enclosing `for`, as in `2.3`. `0` outside any.
    pub position: String,
    pub task: Option<String>,
    pub pattern: String,
    pub step: String,
}

impl std::fmt::Display for StepLocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let task = self.task.as_ref().map(|task| format!(" {task}")).unwrap_or_default();
        write!(f, "[{}{task}] {}.{}", self.position, self.pattern, self.step)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    /// `None` unless the engine forced it.
    pub class: Option<StopClass>,
    pub note: String,
    #[serde(flatten)]
    pub at: StepLocation,
}

/// The task that one `for` has come to.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TaskInProgress {
    /// Counted from 1.
    pub number: usize,
    pub count: usize,
    /// `None` until the task's file has been read.
    pub title: Option<String>,
}

impl RunPosition {
    /// At the entry pattern. State directories are numbered from `counter`.
    pub fn new(
        program: &Program,
        inputs: &BTreeMap<String, Value>,
        start: &Boundary,
        boundary: Boundary,
        counter: u64,
    ) -> Self {
        let entry = &program.header.entry.text;
        let declared = program.parameters(entry);
        let defaults = declared.iter().filter_map(|parameter| {
            Some((
                parameter.name.text.clone(),
                Value::literal(&parameter.default.as_ref()?.text, parameter.kind, counter),
            ))
        });
        let parameters: BTreeMap<String, Value> = defaults.chain(inputs.clone()).collect();
        let plan = match program.plan_source().and_then(|name| parameters.get(name)) {
            Some(Value::Path(place)) => Some(place.clone()),
            _ => None,
        };
        let scope = StepScope {
            parameters,
            boundaries: BTreeMap::from([(START.to_owned(), start.clone())]),
            ..StepScope::default()
        };
        let site = StepSite { invocation: counter, pattern: entry.clone(), step: 0 };
        let stack = vec![Frame { site, role: FrameRole::Call, phase: FramePhase::Start, scope }];
        Self {
            stack,
            counter: counter + 1,
            boundary,
            plan,
            outcome: None,
            hooked: Vec::new(),
            handling: None,
        }
    }

    /// Whether `program` has every step that the position names.
    pub fn fits(&self, program: &Program) -> bool {
        self.stack.iter().all(|Frame { site, phase, .. }| {
            let steps = program.steps(&site.pattern);
            match (phase, steps.get(site.step).map(|step| &step.kind)) {
                (FramePhase::Start, _) => site.step <= steps.len(),
                (FramePhase::Loop(_), kind) => matches!(kind, Some(StepForm::For { .. })),
                (_, kind) => kind.is_some(),
            }
        })
    }

    /// The scope of the step at hand, and the number of its state directory.
    pub fn scope(&self) -> (&StepScope, u64) {
        let frame = self.stack.last().expect("a step has a frame");
        (&frame.scope, frame.site.invocation)
    }

    pub fn location(&self, program: &Program) -> StepLocation {
        let frame = self.stack.last();
        let step = frame.and_then(|frame| program.steps(&frame.site.pattern).get(frame.site.step));
        StepLocation {
            position: self.numbers(),
            task: frame.and_then(|frame| Some(frame.scope.task.as_ref()?.name.clone())),
            pattern: frame.map_or(&program.header.entry.text, |frame| &frame.site.pattern).clone(),
            step: step.map_or("end", Step::label).to_owned(),
        }
    }

    pub(super) fn top(&mut self) -> &mut Frame {
        self.stack.last_mut().expect("a step has a frame")
    }

    pub(super) fn fresh_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter - 1
    }

    pub(super) fn advance(&mut self) {
        let frame = self.top();
        frame.site.step += 1;
        frame.phase = FramePhase::Start;
    }

    fn loops(&self) -> impl Iterator<Item = &Loop> {
        self.stack.iter().filter_map(|frame| match &frame.phase {
            FramePhase::Loop(task_loop) => Some(&**task_loop),
            _ => None,
        })
    }

    /// One for each enclosing `for`, from the outermost in.
    pub fn tasks_in_progress(&self) -> Vec<TaskInProgress> {
        let describe = |task_loop: &Loop| TaskInProgress {
            number: task_loop.count.min(task_loop.index + 1),
            count: task_loop.count,
            title: task_loop.task().map(|task| task.title.clone()),
        };
        self.loops().filter(|task_loop| task_loop.count > 0).map(describe).collect()
    }

    /// What the current task was split from: the run's plan, and then each enclosing task.
    pub fn plans_of_task(&self) -> Vec<&RunPath> {
        let Some(own) = self.stack.last().and_then(|frame| frame.scope.task.as_ref()) else {
            return Vec::new();
        };
        let enclosing = self.loops().filter_map(Loop::task).map(|task| &task.file);
        self.plan.iter().chain(enclosing).filter(|place| **place != own.file).collect()
    }

    pub(super) fn numbers(&self) -> String {
        let numbers: Vec<String> = self.loops().map(|task_loop| (task_loop.index + 1).to_string()).collect();
        if numbers.is_empty() { "0".to_owned() } else { numbers.join(".") }
    }

    fn outputs(&self) -> impl Iterator<Item = &WrittenOutput> {
        let own = self.stack.iter().flat_map(|frame| frame.scope.outputs.values());
        own.chain(self.loops().flat_map(|task_loop| task_loop.gathered.values()))
    }

    /// The plan source, what planners derived from it, and the directories being iterated.
    pub fn plan_files(&self) -> BTreeSet<&RunPath> {
        let derived = self.outputs().filter(|output| output.is_plan).map(|output| &output.place);
        derived.chain(&self.plan).chain(self.loops().map(|task_loop| &task_loop.directory)).collect()
    }

    /// The folders of `state/` that a step could still reach. The rest never change again.
    pub fn live_state(&self) -> BTreeSet<String> {
        let parameters = self.stack.iter().flat_map(|frame| frame.scope.parameters.values()).filter_map(
            |value| match value {
                Value::Path(place) => Some(place),
                _ => None,
            },
        );
        let places = self.outputs().map(|output| &output.place).chain(parameters).chain(self.plan_files());
        let folders = places.filter_map(|place| match place {
            RunPath::State(path) => path.split('/').next().map(str::to_owned),
            RunPath::Tree(_) => None,
        });
        folders.chain(self.stack.iter().map(|frame| frame.site.invocation.to_string())).collect()
    }
}
