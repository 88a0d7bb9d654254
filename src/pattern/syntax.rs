//! Patterns as their files state them.

use std::collections::BTreeSet;
use std::time::Duration;

use indexmap::IndexMap;

use super::sources::Sources;

/// The pattern that does nothing, which the engine provides.
pub const NOTHING: &str = "nothing";
/// The grammar that this reader understands, and the contract under which it resumes a run.
pub const LANGUAGE: &str = "3";

/// For `restore` and `diff`: where the run began.
pub const START: &str = "start";

/// Bytes in one of the program's files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct At {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

/// Text, and where it stands. It is empty where the parser has already reported it missing.
#[derive(Debug, Clone, Default)]
pub struct Word {
    pub text: String,
    pub at: At,
}

impl std::fmt::Display for Word {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`", crate::text::shorten(&self.text, 100))
    }
}

/// The entry file and all that it includes, as one namespace.
pub struct Program {
    pub header: Header,
    pub patterns: IndexMap<String, Pattern>,
    pub sources: Sources,
}

#[derive(Default)]
pub struct Header {
    pub entry: Word,
    pub description: String,
    /// By stop class. `None` is `any`.
    pub on_stop: Vec<(Option<StopClass>, Word)>,
}

keyword! {
    StopClass { Step = "step", Absence = "absence", Plan = "plan", Gate = "gate", Record = "record", Merge = "merge" }
}

keyword! {
    ParameterKind { Path = "path", Text = "text", PromptId = "prompt-id", Command = "command", Plan = "plan" }
}

impl ParameterKind {
    pub fn is_path(self) -> bool {
        matches!(self, Self::Path | Self::Plan)
    }
}

pub struct Pattern {
    pub name: Word,
    pub parameters: Vec<Parameter>,
    pub steps: Vec<Step>,
}

pub struct Parameter {
    pub name: Word,
    pub kind: ParameterKind,
    pub description: String,
    pub default: Option<Word>,
}

impl Parameter {
    /// `<name>`, or `[name=default]` if it may be left out.
    pub fn usage(&self) -> String {
        match &self.default {
            Some(default) => format!("[{}={}]", self.name.text, default.text),
            None => format!("<{}>", self.name.text),
        }
    }
}

pub struct Step {
    pub at: At,
    pub name: Option<Word>,
    pub restore: Option<Word>,
    pub kind: StepForm,
}

pub enum StepForm {
    Produce(Producer),
    For { directory: ValueSlot, body: Word, continues: bool },
    If(Conditional),
    Stop { note: String },
    Call { pattern: Word, arguments: Vec<(Word, ValueSlot)> },
}

pub struct Producer {
    pub work: Work,
    pub outputs: Vec<DeclaredOutput>,
    pub diff: Option<Word>,
    pub timeout: Option<Duration>,
}

pub enum Work {
    Agent { prompt: ValueSlot, text: Vec<(Word, Word)>, on_plan_change: Option<Word> },
    Gate { command: Option<ValueSlot> },
    Command { run: String },
}

keyword! {
    /// The kinds of step that run a process.
    StepKind { Agent = "agent", Gate = "gate", Command = "command" }
}

impl Work {
    pub fn kind(&self) -> StepKind {
        match self {
            Work::Agent { .. } => StepKind::Agent,
            Work::Gate { .. } => StepKind::Gate,
            Work::Command { .. } => StepKind::Command,
        }
    }
}

pub struct DeclaredOutput {
    pub name: Word,
    pub path: Word,
    /// Empty for a record, which cannot be branched on.
    pub values: Vec<String>,
}

/// A typed place that holds a literal, or one whole reference.
pub enum ValueSlot {
    Literal(Word),
    Reference(Word),
}

/// `if = { subject = "value" }` has one arm, and `if = "subject"` one for each value.
pub struct Conditional {
    pub subject: Word,
    /// Values, and the pattern for each.
    pub arms: Vec<(Word, Word)>,
    pub otherwise: Option<Word>,
    pub is_output_wide: bool,
}

/// An agent step is a review if its name or its prompt's id has the word `review`.
pub fn is_review(step: &str, prompt_id: Option<&str>) -> bool {
    prompt_id.into_iter().chain([step]).flat_map(|name| name.split(['-', '_'])).any(|word| word == "review")
}

impl Program {
    /// `from`, and every pattern that it can lead to.
    pub fn reachable<'c>(&'c self, from: &'c str) -> BTreeSet<&'c str> {
        let (mut reached, mut open) = (BTreeSet::from([from]), vec![from]);
        while let Some(pattern) = open.pop() {
            let targets =
                self.steps(pattern).iter().flat_map(Step::edges).map(|(_, target)| target.text.as_str());
            open.extend(targets.filter(|target| reached.insert(target)));
        }
        reached
    }

    /// `nothing` has none.
    pub fn steps(&self, pattern: &str) -> &[Step] {
        self.patterns.get(pattern).map_or(&[], |pattern| &pattern.steps)
    }

    pub fn parameters(&self, pattern: &str) -> &[Parameter] {
        self.patterns.get(pattern).map_or(&[], |pattern| &pattern.parameters)
    }

    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.patterns.values().flat_map(|pattern| &pattern.steps)
    }

    /// The steps that a run can come to without a stop hook.
    pub fn reachable_steps(&self) -> impl Iterator<Item = &Step> {
        self.reachable(&self.header.entry.text).into_iter().flat_map(|pattern| self.steps(pattern))
    }

    /// Whether it begins with a review, and always ends by putting every file back. Such a run has no work of its own,
    /// so what it reviews is the branch that it was started on.
    pub fn only_reviews(&self) -> bool {
        let steps = self.steps(&self.header.entry.text);
        let puts_all_back = |step: &Step| {
            step.restore.as_ref().is_some_and(|since| since.text == START)
                && matches!(&step.kind, StepForm::Call { pattern, .. } if pattern.text == NOTHING)
        };
        let reviews = |step: &Step| match step.producer().map(|producer| &producer.work) {
            Some(Work::Agent { prompt: ValueSlot::Literal(id), .. }) => {
                is_review(step.label(), Some(&id.text))
            }
            Some(Work::Agent { .. }) => is_review(step.label(), None),
            _ => false,
        };
        steps.first().is_some_and(reviews)
            && steps.last().is_some_and(puts_all_back)
            && !steps.iter().any(|step| matches!(step.kind, StepForm::If(_)))
            && !self.reachable_steps().any(|step| matches!(step.kind, StepForm::For { .. }))
    }

    pub fn output(&self, name: &str) -> Option<&DeclaredOutput> {
        self.all_steps().flat_map(Step::outputs).find(|output| output.name.text == name)
    }

    /// The outcome that `branch` tests for, as "failed?", unless it tests an output.
    pub fn tested_outcome(&self, branch: &Conditional) -> Option<bool> {
        let (value, _) = branch.arms.first().filter(|_| !branch.is_output_wide)?;
        let is_value =
            self.output(&branch.subject.text).is_some_and(|output| output.values.contains(&value.text));
        match value.text.as_str() {
            "failed" | "red" if !is_value => Some(true),
            "done" | "green" if !is_value => Some(false),
            _ => None,
        }
    }

    /// Whether any `restore` or `diff` names this step. Only those boundaries are worth keeping at hand.
    pub fn names_boundary(&self, name: &str) -> bool {
        let mut named = self.all_steps().flat_map(|step| {
            step.restore.iter().chain(step.producer().and_then(|producer| producer.diff.as_ref()))
        });
        named.any(|word| word.text == name)
    }

    /// The entry's parameter that holds the plan.
    pub fn plan_source(&self) -> Option<&str> {
        let parameters = self.parameters(&self.header.entry.text);
        let by_kind = parameters.iter().find(|parameter| parameter.kind == ParameterKind::Plan);
        by_kind
            .or_else(|| parameters.iter().find(|parameter| parameter.name.text == "plan_source"))
            .map(|parameter| parameter.name.text.as_str())
    }

    pub fn hook(&self, class: StopClass) -> Option<&str> {
        let keyed = |key| self.header.on_stop.iter().find(|(other, _)| *other == key);
        keyed(Some(class)).or_else(|| keyed(None)).map(|(_, pattern)| pattern.text.as_str())
    }
}

impl Conditional {
    /// For the form with one arm: where it leads if its test holds, or does not.
    pub fn arm_for(&self, holds: bool) -> Option<&Word> {
        if holds { self.arms.first().map(|(_, arm)| arm) } else { self.otherwise.as_ref() }
    }
}

impl DeclaredOutput {
    pub fn is_directory(&self) -> bool {
        self.path.text.ends_with('/')
    }
}

/// How one pattern leads to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    Arm,
    Call,
    Body,
    Handler,
}

impl Step {
    /// The step's `type`, for messages.
    pub fn type_name(&self) -> &'static str {
        match &self.kind {
            StepForm::Produce(Producer { work: Work::Agent { .. }, .. }) => "agent",
            StepForm::Produce(Producer { work: Work::Gate { .. }, .. }) => "gate",
            StepForm::Produce(_) => "command",
            StepForm::For { .. } => "for",
            StepForm::If(_) => "if",
            StepForm::Stop { .. } => "stop",
            StepForm::Call { .. } => "call",
        }
    }

    pub fn label(&self) -> &str {
        self.name.as_ref().map_or(self.type_name(), |name| &name.text)
    }

    pub fn producer(&self) -> Option<&Producer> {
        match &self.kind {
            StepForm::Produce(producer) => Some(producer),
            _ => None,
        }
    }

    pub fn is_gate(&self) -> bool {
        self.producer().is_some_and(|producer| producer.work.kind() == StepKind::Gate)
    }

    /// Whether it is a gate step that runs the mission's or the project's gate. `task_has_one` says whether the task
    /// names a gate of its own.
    pub fn runs_usual_gate(&self, task_has_one: bool) -> bool {
        match self.producer().map(|producer| &producer.work) {
            Some(Work::Gate { command: Some(ValueSlot::Reference(name)) }) => {
                name.text == "task.gate" && !task_has_one
            }
            work => matches!(work, Some(Work::Gate { command: None })),
        }
    }

    pub fn outputs(&self) -> &[DeclaredOutput] {
        self.producer().map_or(&[], |producer| &producer.outputs)
    }

    pub fn on_plan_change(&self) -> Option<&Word> {
        match &self.producer()?.work {
            Work::Agent { on_plan_change, .. } => on_plan_change.as_ref(),
            _ => None,
        }
    }

    /// Whether the step's product is plan files, so that what it changes in them is accepted.
    pub fn accepts_plan(&self) -> bool {
        self.on_plan_change().is_some_and(|handler| handler.text == NOTHING)
    }

    pub fn plan_handler(&self) -> Option<&Word> {
        self.on_plan_change().filter(|handler| handler.text != NOTHING)
    }

    pub fn edges(&self) -> Vec<(Edge, &Word)> {
        match &self.kind {
            StepForm::Produce(_) => {
                Vec::from_iter(self.plan_handler().map(|handler| (Edge::Handler, handler)))
            }
            StepForm::For { body, .. } => vec![(Edge::Body, body)],
            StepForm::If(branch) => (branch.arms.iter().map(|(_, arm)| arm).chain(&branch.otherwise))
                .map(|arm| (Edge::Arm, arm))
                .collect(),
            StepForm::Stop { .. } => Vec::new(),
            StepForm::Call { pattern, .. } => vec![(Edge::Call, pattern)],
        }
    }
}
