//! What a step is told: its environment, and for an agent its filled prompt.

use std::collections::BTreeMap;
use std::process::Command;

use super::gate_choice;
use super::outputs::OutputTarget;
use crate::pattern::machine::{Value, variable_name};
use crate::pattern::prompt::Prompt;
use crate::pattern::syntax::{ParameterKind, Producer, Program, ValueSlot, Word};
use crate::pattern::template;
use crate::run::context::{RunContext, StepInput};
use crate::run::directory::{self, RunProgress};
use crate::run::governance::MissionTerms;
use crate::run::{account, tasks};
use crate::{process, text};

/// What a CI job may push or call its platform with.
const JOB_TOKENS: [&str; 10] = [
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "GITLAB_TOKEN",
    "CI_JOB_TOKEN",
    "CI_REPOSITORY_URL",
    "CI_REGISTRY_PASSWORD",
    "CI_DEPENDENCY_PROXY_PASSWORD",
];

/// A shell command in the work tree, with what every child of the run gets.
pub fn run_shell(context: &RunContext, mission: Option<&MissionTerms>, script: &str) -> Command {
    let run_dir = context.run_dir;
    let mut shell = process::shell(script, &context.root);
    shell
        .env(run_dir.mark(), process::STEP)
        .env("GANTRY_RUN", &run_dir.name)
        .env("GANTRY_STATE", run_dir.folder.join(directory::STATE));
    if let Ok(path) = std::env::join_paths(&context.settings.search_path) {
        shell.env("PATH", path);
    }
    if let Some(mission) = mission {
        shell.envs(mission.variables.clone());
    }
    // Even with its `.git` gone, git in the work tree must not find the operator's checkout.
    if !context.manifest.in_place
        && let Some(above) = context.root.parent()
    {
        shell.env("GIT_CEILING_DIRECTORIES", above);
    }
    if context.settings.push.is_some() || context.manifest.pull_request.is_some() {
        for name in JOB_TOKENS {
            shell.env_remove(name);
        }
    }
    crate::gate::Checkout::adapt(&mut shell);
    shell
}

fn text_of(context: &RunContext, value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        Value::Path(place) => context.path_of(place).to_string_lossy().into_owned(),
        Value::Prompt(task) => task.prompt.clone().unwrap_or_default(),
    }
}

pub struct FilledPrompt {
    /// `None` where a task's own words are the prompt.
    pub id: Option<String>,
    pub text: String,
}

/// What one step is told.
pub struct Briefing<'s> {
    context: &'s RunContext<'s>,
    progress: &'s RunProgress,
    mission: Option<&'s MissionTerms>,
    producer: &'s Producer,
    targets: &'s [OutputTarget<'s>],
    /// Every value that the step can see, by the pattern's name for it.
    values: BTreeMap<String, String>,
}

impl<'s> Briefing<'s> {
    pub fn new(
        context: &'s RunContext<'s>,
        progress: &'s RunProgress,
        mission: Option<&'s MissionTerms>,
        producer: &'s Producer,
        targets: &'s [OutputTarget<'s>],
    ) -> Self {
        const BUILT_IN: [&str; 5] = ["orchestration", "task", "task.name", "task.prompt", "task.gate"];
        let (scope, invocation) = progress.position.scope();
        let mut values = BTreeMap::new();
        for name in scope.parameters.keys().chain(scope.outputs.keys()).map(String::as_str).chain(BUILT_IN) {
            if let Some(value) = scope.get(name, invocation) {
                values.insert(name.to_owned(), text_of(context, &value));
            }
        }
        if let Some(command) = values.get_mut("task.gate") {
            *command =
                gate_choice::in_force(context, mission, command).map(|gate| gate.command).unwrap_or_default();
        }
        for target in targets {
            values.insert(target.output.name.text.clone(), target.path.to_string_lossy().into_owned());
        }
        Self { context, progress, mission, producer, targets, values }
    }

    fn program(&self) -> &Program {
        self.context.programs.of(&self.progress.stage)
    }

    pub fn progress(&self) -> &'s RunProgress {
        self.progress
    }

    pub fn mission(&self) -> Option<&'s MissionTerms> {
        self.mission
    }

    pub fn targets(&self) -> &'s [OutputTarget<'s>] {
        self.targets
    }

    /// Like [`run_shell`], with the step's own variables too.
    pub fn shell(&self, script: &str) -> Command {
        let mut shell = run_shell(self.context, self.mission, script);
        // A name that is not bound must not be answered by the operator's own environment.
        let outputs = self
            .program()
            .all_steps()
            .flat_map(|step| step.outputs())
            .map(|output| output.name.text.as_str());
        for name in outputs.chain(["task", "task_name", "task_prompt", "task_gate", "diff"]) {
            shell.env_remove(variable_name(name));
        }
        shell.envs(self.values.iter().map(|(name, value)| (variable_name(name), value)));
        if self.producer.diff.is_some() {
            shell.env("diff", self.context.step_input_path(StepInput::Diff));
        }
        let closing_words = account::closing_words_file(self.context.run_dir, self.progress);
        let stop = self.progress.position.handling.as_ref();
        let stop_class = stop.and_then(|stop| stop.class).map(|class| class.to_string());
        shell
            .env("GANTRY_STEP", &self.progress.at.step)
            .env("GANTRY_FINDINGS_FILE", self.context.step_input_path(StepInput::Findings))
            .env("GANTRY_PLAN_DIFF", self.context.step_input_path(StepInput::PlanDiff))
            .env("GANTRY_QUESTION", self.progress.account.question.as_deref().unwrap_or_default())
            .env("GANTRY_CLOSING_WORDS_FILE", closing_words.unwrap_or_default())
            .env("GANTRY_STOP_CLASS", stop_class.unwrap_or_default())
            .env("GANTRY_STOP_NOTE", stop.map(|stop| text::printable(&stop.note)).unwrap_or_default());
        shell
    }

    /// Fills the prompt that `slot` names. `text` is the step's table of placeholders. An error is the
    /// step's failure.
    pub fn prompt(&self, slot: &ValueSlot, text: &[(Word, Word)]) -> Result<FilledPrompt, String> {
        let (scope, invocation) = self.progress.position.scope();
        let (id, own_task) = match scope.slot(slot, ParameterKind::PromptId, invocation)? {
            Value::Prompt(task) => (task.prompt.clone(), Some(task)),
            other => (Some(text_of(self.context, &other)), None),
        };
        // A task that cannot be read fails the step only if the prompt is that task's own.
        let body = match (&own_task, &scope.task) {
            (Some(task), _) => tasks::body(&self.context.path_of(&task.file))?,
            (None, Some(task)) => tasks::body(&self.context.path_of(&task.file)).unwrap_or_default(),
            (None, None) => String::new(),
        };
        let known = self.placeholders(&body, text);
        let Some(id) = id else {
            return Ok(FilledPrompt {
                id: None,
                text: template::fill(&body, |name| known.get(name).cloned()),
            });
        };

        let (ValueSlot::Literal(word) | ValueSlot::Reference(word)) = slot;
        let source = self.program().sources.prompt_anywhere(word.at.file, &id);
        let source = source.ok_or_else(|| format!("there is no prompt `{id}`"))?;
        let prompt = Prompt::parse(&id, source).map_err(|error| error.message)?;
        if let Some(name) = prompt.unfilled(|name| known.contains_key(name)) {
            return Err(format!("the prompt `{id}` has the placeholder {{{{{name}}}}}, which nothing fills"));
        }
        let mut filled = prompt.fill(&known);
        if own_task.is_some() && prompt.placeholders().all(|name| name != "TASK") {
            filled = format!("{}\n\n{body}", filled.trim_end());
        }
        Ok(FilledPrompt { id: Some(id), text: filled })
    }

    fn placeholders(&self, task_body: &str, text: &[(Word, Word)]) -> BTreeMap<String, String> {
        let path = |input| self.context.step_input_path(input).to_string_lossy().into_owned();
        let mut known = BTreeMap::from([
            ("TASK".to_owned(), task_body.trim().to_owned()),
            ("FINDINGS".to_owned(), self.context.read_step_input(StepInput::Findings)),
            ("TASK_FILE".to_owned(), self.values.get("task").cloned().unwrap_or_default()),
            ("PLAN_DIFF".to_owned(), path(StepInput::PlanDiff)),
        ]);
        if self.producer.diff.is_some() {
            known.insert("DIFF".to_owned(), path(StepInput::Diff));
        }
        let is_absent = |name: &str| {
            let earlier = self.progress.position.scope().0.outputs.get(name);
            earlier.is_some_and(|output| !self.context.path_of(&output.place).exists())
                && self.targets.iter().all(|target| target.output.name.text != name)
        };
        // A value that is not bound becomes empty, and a placeholder stays as it is written.
        let value_of = |name: &str| match self.values.get(name) {
            Some(value) if !is_absent(name) => Some(value.clone()),
            None if template::is_placeholder(name) => None,
            _ => Some(String::new()),
        };
        for (key, value) in text {
            known.insert(
                key.text.clone(),
                template::fill(&value.text, value_of).trim_matches('\n').to_owned(),
            );
        }
        known
    }
}
