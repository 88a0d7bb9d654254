//! A name is used only where some path binds it, to something that fits the place.

use std::collections::{BTreeSet, HashMap};

use crate::pattern::machine::stays_inside;
use crate::pattern::problems::{PatternProblems, suggest};
use crate::pattern::syntax::{
    Edge, ParameterKind, Pattern, Program, START, Step, StepForm, ValueSlot, Word, Work,
};
use crate::pattern::template;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sort {
    Parameter(ParameterKind),
    SourceFile,
    Directory,
    Boundary,
}

type Bound<'c> = BTreeSet<(&'c str, Sort)>;

const TASK: [(&str, Sort); 4] = [
    ("task", Sort::SourceFile),
    ("task.name", Sort::Parameter(ParameterKind::Text)),
    ("task.prompt", Sort::Parameter(ParameterKind::PromptId)),
    ("task.gate", Sort::Parameter(ParameterKind::Command)),
];

impl Sort {
    fn fits(self, wanted: ParameterKind) -> bool {
        match (self, wanted) {
            (Sort::Boundary, _) => false,
            (_, ParameterKind::Text) => true,
            (Sort::SourceFile | Sort::Directory, _) => wanted.is_path(),
            (Sort::Parameter(kind), _) => kind == wanted || (kind.is_path() && wanted.is_path()),
        }
    }
}

fn boundary(step: &Step) -> Option<(&str, Sort)> {
    step.name.as_ref().map(|name| (name.text.as_str(), Sort::Boundary))
}

fn products(step: &Step) -> impl Iterator<Item = (&str, Sort)> {
    let outputs = step.outputs().iter().map(|output| {
        (output.name.text.as_str(), if output.is_directory() { Sort::Directory } else { Sort::SourceFile })
    });
    outputs.chain(boundary(step))
}

fn parameters(pattern: &Pattern) -> impl Iterator<Item = (&str, Sort)> {
    pattern.parameters.iter().map(|parameter| (parameter.name.text.as_str(), Sort::Parameter(parameter.kind)))
}

struct Flow<'c> {
    program: &'c Program,
    /// Per pattern, what its caller may see once it has returned.
    returns: HashMap<&'c str, Bound<'c>>,
}

impl<'c> Flow<'c> {
    /// Visits each step with what may be bound before it.
    fn walk(&self, pattern: &'c Pattern, mut bound: Bound<'c>, mut visit: impl FnMut(&'c Step, &Bound<'c>)) {
        bound.extend(parameters(pattern));
        for step in &pattern.steps {
            visit(step, &bound);
            bound.extend(products(step));
            for (_, target) in step.edges().into_iter().filter(|(edge, _)| *edge != Edge::Arm) {
                bound.extend(self.returns.get(target.text.as_str()).into_iter().flatten());
            }
        }
    }

    /// What may be bound on entering each pattern that the entry leads to.
    fn on_entry(&self, always: &Bound<'c>) -> HashMap<&'c str, Bound<'c>> {
        let entry = self.program.header.entry.text.as_str();
        let (mut entered, mut open) = (HashMap::from([(entry, always.clone())]), vec![entry]);
        while let Some(name) = open.pop() {
            let Some(pattern) = self.program.patterns.get(name) else { continue };
            self.walk(pattern, entered[name].clone(), |step, bound| {
                for (edge, target) in step.edges() {
                    let known = entered.entry(&target.text).or_default();
                    let before = known.len();
                    known.extend(handed_on(step, edge, bound));
                    if known.len() > before && !open.contains(&&*target.text) {
                        open.push(&target.text);
                    }
                }
            });
        }
        entered
    }
}

fn handed_on<'c>(step: &'c Step, edge: Edge, bound: &Bound<'c>) -> impl Iterator<Item = (&'c str, Sort)> {
    bound.iter().copied().chain(products(step)).chain(TASK.into_iter().filter(move |_| edge == Edge::Body))
}

pub fn check(program: &Program, problems: &PatternProblems) {
    let returns = |name| {
        program.reachable(name).into_iter().flat_map(|name| program.steps(name)).flat_map(products).collect()
    };
    let flow = Flow {
        program,
        returns: program.patterns.keys().map(|name| (name.as_str(), returns(name))).collect(),
    };
    let always = Bound::from([("orchestration", Sort::Directory), (START, Sort::Boundary)]);
    let entered = flow.on_entry(&always);
    // A hook can fire anywhere, so it may see anything. So may a pattern that nothing leads to.
    let declared =
        program.all_steps().flat_map(products).chain(program.patterns.values().flat_map(parameters));
    let has_tasks = program.all_steps().any(|step| matches!(step.kind, StepForm::For { .. }));
    let anything: Bound = declared.chain(always).chain(TASK.into_iter().filter(|_| has_tasks)).collect();
    for (name, pattern) in &program.patterns {
        let on_entry = entered.get(name.as_str()).unwrap_or(&anything).clone();
        flow.walk(pattern, on_entry, |step, bound| {
            Uses { program, bound, anything: &anything, problems }.step(step)
        });
    }
    for (_, hook) in &program.header.on_stop {
        let others =
            program.patterns.values().filter(|pattern| pattern.name.text != hook.text).flat_map(parameters);
        let bound = others
            .chain(program.patterns.get(&program.header.entry.text).into_iter().flat_map(parameters))
            .collect();
        Uses { program, bound: &bound, anything: &anything, problems }.inherited(hook, &[]);
    }
}

struct Uses<'a, 'c> {
    program: &'c Program,
    bound: &'a Bound<'c>,
    anything: &'a Bound<'c>,
    problems: &'a PatternProblems,
}

impl Uses<'_, '_> {
    fn step(&self, step: &Step) {
        for name in step.restore.iter().chain(step.producer().and_then(|producer| producer.diff.as_ref())) {
            if !self.bound.contains(&(&name.text, Sort::Boundary)) {
                let known =
                    self.bound.iter().filter(|(_, sort)| *sort == Sort::Boundary).map(|(name, _)| *name);
                self.problems.error(
                    name.at,
                    format!("no earlier step is called {name}"),
                    suggest(&name.text, known, ""),
                );
            }
        }
        let mut passed: &[(Word, ValueSlot)] = &[];
        match &step.kind {
            StepForm::Produce(producer) => {
                producer.outputs.iter().for_each(|output| self.embedded(&output.path));
                match &producer.work {
                    Work::Agent { prompt, text, .. } => {
                        self.slot(prompt, ParameterKind::PromptId);
                        let bound = &self.bound.iter().copied().chain(products(step)).collect();
                        text.iter().for_each(|(_, value)| Uses { bound, ..*self }.embedded(value));
                    }
                    Work::Gate { command } => {
                        command.iter().for_each(|command| self.slot(command, ParameterKind::Command))
                    }
                    Work::Command { .. } => {}
                }
            }
            StepForm::For { directory, .. } => self.slot(directory, ParameterKind::Path),
            StepForm::If(branch)
                if self.program.tested_outcome(branch).is_none()
                    && self.program.output(&branch.subject.text).is_some() =>
            {
                self.reference(&branch.subject, &branch.subject.text, ParameterKind::Text);
            }
            StepForm::Call { pattern, arguments } => {
                passed = arguments;
                for (name, value) in arguments {
                    let parameter = self
                        .program
                        .parameters(&pattern.text)
                        .iter()
                        .find(|parameter| parameter.name.text == name.text);
                    self.slot(value, parameter.map_or(ParameterKind::Text, |parameter| parameter.kind));
                }
            }
            StepForm::If(_) | StepForm::Stop { .. } => {}
        }
        step.edges().into_iter().for_each(|(_, target)| self.inherited(target, passed));
    }

    /// The parameters of `target` that are not passed are inherited by name, or have a default.
    fn inherited(&self, target: &Word, passed: &[(Word, ValueSlot)]) {
        for parameter in self.program.parameters(&target.text) {
            let name = &parameter.name;
            let sorts: Vec<Sort> = sorts(self.bound, &name.text).collect();
            let is_bound = if sorts.is_empty() {
                parameter.default.is_some()
            } else {
                sorts.iter().any(|sort| sort.fits(parameter.kind))
            };
            if !is_bound && passed.iter().all(|(other, _)| other.text != name.text) {
                let message = format!(
                    "{target} needs its {} parameter {name}, and nothing binds that here",
                    parameter.kind
                );
                self.problems.error(
                    target.at,
                    message,
                    "pass it under the `parameters` of a call, or give it a default",
                );
            }
        }
    }

    fn slot(&self, slot: &ValueSlot, wanted: ParameterKind) {
        match slot {
            ValueSlot::Reference(word) => self.reference(word, &word.text, wanted),
            ValueSlot::Literal(word) if wanted.is_path() && !word.text.is_empty() && word.text != "." => {
                if let Err(reason) = stays_inside(&word.text) {
                    self.problems.error(
                        word.at,
                        format!("the path {word} {reason}"),
                        "write it from the top of the work tree",
                    );
                }
            }
            ValueSlot::Literal(_) => {}
        }
    }

    fn embedded(&self, word: &Word) {
        // A placeholder in a value is text, since nothing is expanded twice.
        let is_reference =
            |name: &&str| !template::is_placeholder(name) || sorts(self.anything, name).next().is_some();
        template::references(&word.text)
            .filter(is_reference)
            .for_each(|name| self.reference(word, name, ParameterKind::Text));
    }

    fn reference(&self, word: &Word, name: &str, wanted: ParameterKind) {
        let sorts: Vec<Sort> = sorts(self.bound, name).collect();
        if sorts.is_empty() {
            let hint = match name {
                _ if TASK.iter().any(|(known, _)| *known == name) => {
                    "only the body of a `for` has a task".to_owned()
                }
                _ if self.program.output(name).is_some() => {
                    "the step that produces it must run first".to_owned()
                }
                _ => suggest(
                    name,
                    self.bound.iter().filter(|(_, sort)| *sort != Sort::Boundary).map(|(name, _)| *name),
                    "",
                ),
            };
            self.problems.error(word.at, format!("nothing binds `{name}` here"), hint);
        } else if !sorts.iter().any(|sort| sort.fits(wanted))
            || (name == "task.prompt" && wanted != ParameterKind::PromptId)
        {
            self.problems.error(
                word.at,
                format!("`{name}` cannot stand where a {wanted} is expected"),
                format!("use a literal, or a reference of kind {wanted}"),
            );
        }
    }
}

fn sorts<'b>(bound: &'b Bound<'b>, name: &'b str) -> impl Iterator<Item = Sort> {
    bound.range((name, Sort::Parameter(ParameterKind::Path))..(name, Sort::Boundary)).map(|(_, sort)| *sort)
}
