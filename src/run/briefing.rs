//! What a step is told: its environment, and for an agent its prompt.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use super::book::{self, GIVEN};
use super::driver::Driver;
use super::outputs::Target;
use super::tasks;
use crate::pattern::machine::{Place, Value, variable_name};
use crate::pattern::prompt::Prompt;
use crate::pattern::syntax::{Closure, ParameterKind, Slot, Word};
use crate::pattern::template;
use crate::{process, text};

/// Files under `state/given/`, where an agent's sandbox lets it read them.
pub(super) const DIFF: &str = "diff.patch";
pub(super) const PLAN_DIFF: &str = "plan.patch";
pub(super) const FINDINGS: &str = "findings.txt";

/// What a CI job may push or call its platform with.
const JOB_TOKENS: [&str; 9] = [
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "GITLAB_TOKEN",
    "CI_JOB_TOKEN",
    "CI_REPOSITORY_URL",
    "CI_REGISTRY_PASSWORD",
    "CI_DEPENDENCY_PROXY_PASSWORD",
];

impl Driver<'_> {
    pub fn given(&self, name: &str) -> PathBuf {
        self.path_of(&Place::State(format!("{GIVEN}/{name}")))
    }

    fn text_of(&self, value: &Value) -> String {
        match value {
            Value::Text(text) => text.clone(),
            Value::Path(place) => self.path_of(place).to_string_lossy().into_owned(),
            Value::Prompt(task) => task.prompt.clone().unwrap_or_default(),
        }
    }

    /// A shell command in the work tree, with what every child of the run gets.
    pub fn shell(&self, script: &str) -> Command {
        let book = &self.pen.book;
        let mut shell = process::shell(script, &self.root);
        shell
            .env(book.mark(), process::STEP)
            .env("GANTRY_RUN", &book.name)
            .env("GANTRY_STATE", book.folder.join(book::STATE));
        shell.envs(std::env::join_paths(&self.settings.search_path).map(|path| ("PATH", path)));
        shell.envs(self.governance.iter().flat_map(|governance| governance.variables.clone()));
        if !self.pin.in_place {
            // Even with its `.git` gone, git in the work tree must not find the operator's checkout.
            shell.envs(self.root.parent().map(|above| ("GIT_CEILING_DIRECTORIES", above)));
        }
        for name in JOB_TOKENS.iter().filter(|_| self.settings.push.is_some()) {
            shell.env_remove(name);
        }
        shell
    }

    /// Every value that the step can see, by the pattern's name for it.
    pub fn values(&self, targets: &[Target]) -> BTreeMap<String, String> {
        let (scope, invocation) = self.progress.position.scope();
        let names = scope.parameters.keys().chain(scope.outputs.keys()).map(String::as_str).chain([
            "orchestration",
            "task",
            "task.name",
            "task.prompt",
            "task.gate",
        ]);
        let mut values: BTreeMap<String, String> = names
            .filter_map(|name| Some((name.to_owned(), self.text_of(&scope.get(name, invocation)?))))
            .collect();
        values
            .entry("task.gate".to_owned())
            .and_modify(|gate| *gate = self.gate_for(gate).map(|gate| gate.command).unwrap_or_default());
        values.extend(
            targets
                .iter()
                .map(|target| (target.output.name.text.clone(), target.path.to_string_lossy().into_owned())),
        );
        values
    }

    pub fn environment(
        &self,
        shell: &mut Command,
        closure: &Closure,
        values: &BTreeMap<String, String>,
        has_diff: bool,
    ) {
        // A name that is not bound must not be answered by the operator's own environment.
        let outputs =
            closure.all_steps().flat_map(|step| step.outputs()).map(|output| output.name.text.as_str());
        for name in outputs.chain(["task", "task_name", "task_prompt", "task_gate", "diff"]) {
            shell.env_remove(variable_name(name));
        }
        shell
            .envs(values.iter().map(|(name, value)| (variable_name(name), value)))
            .envs(has_diff.then(|| ("diff", self.given(DIFF))));
        let stop = self.progress.position.handling.as_ref();
        let own: [(&str, OsString); 5] = [
            ("GANTRY_STEP", self.progress.at.step.clone().into()),
            ("GANTRY_FINDINGS_FILE", self.given(FINDINGS).into()),
            ("GANTRY_PLAN_DIFF", self.given(PLAN_DIFF).into()),
            (
                "GANTRY_STOP_CLASS",
                stop.and_then(|stop| stop.class).map(|class| class.to_string()).unwrap_or_default().into(),
            ),
            ("GANTRY_STOP_NOTE", stop.map(|stop| text::printable(&stop.note)).unwrap_or_default().into()),
        ];
        shell.envs(own);
    }

    /// The prompt's id, if it has one, and its text. An error is the step's failure.
    pub fn prompt(
        &self,
        closure: &Closure,
        slot: &Slot,
        text: &[(Word, Word)],
        values: &BTreeMap<String, String>,
        has_diff: bool,
    ) -> Result<(Option<String>, String), String> {
        let (scope, invocation) = self.progress.position.scope();
        let (Slot::Literal(word) | Slot::Reference(word)) = slot;
        let (id, own_task) = match scope.slot(slot, ParameterKind::PromptId, invocation)? {
            Value::Prompt(task) => (task.prompt.clone(), Some(task)),
            other => (Some(self.text_of(&other)), None),
        };
        let body =
            own_task.as_ref().or(scope.task.as_ref()).map(|task| tasks::body(&self.path_of(&task.file)));
        let body = if own_task.is_some() { body.transpose()? } else { body.and_then(Result::ok) }
            .unwrap_or_default();

        let path = |name| self.given(name).to_string_lossy().into_owned();
        let value_of = |name: &str| {
            values.get(name).cloned().or_else(|| (!template::is_placeholder(name)).then(String::new))
        };
        let mut known = BTreeMap::from([
            ("TASK".to_owned(), body.trim().to_owned()),
            (
                "FINDINGS".to_owned(),
                text::decode(&std::fs::read(self.given(FINDINGS)).unwrap_or_default()).trim().to_owned(),
            ),
            ("PLAN_DIFF".to_owned(), path(PLAN_DIFF)),
        ]);
        known.extend(has_diff.then(|| ("DIFF".to_owned(), path(DIFF))));
        known.extend(
            text.iter().map(|(key, value)| (key.text.clone(), template::fill(&value.text, value_of))),
        );
        let Some(id) = id else {
            return Ok((None, template::fill(&body, |name| known.get(name).cloned())));
        };

        let source = closure.sources.prompt_anywhere(word.at.file, &id);
        let prompt = Prompt::parse(&id, source.ok_or_else(|| format!("there is no prompt `{id}`"))?)
            .map_err(|error| error.message)?;
        if let Some(name) = prompt.unfilled(|name| known.contains_key(name)) {
            return Err(format!("the prompt `{id}` has the placeholder {{{{{name}}}}}, which nothing fills"));
        }
        let mut filled =
            template::fill(prompt.body, |name| known.get(name).or(prompt.defaults.get(name)).cloned());
        if own_task.is_some() && prompt.placeholders().all(|name| name != "TASK") {
            filled = format!("{}\n\n{body}", filled.trim_end());
        }
        Ok((Some(id), filled))
    }

    /// What the driver adds to every prompt: the mission's scope, and where the outputs go.
    pub fn instructions(&self, targets: &[Target]) -> String {
        let describe = |Target { output, path, .. }: &Target| {
            let what = match &output.values[..] {
                [] if output.is_directory() => "a directory, which you create".to_owned(),
                [] => "a file".to_owned(),
                values => {
                    format!("a file that holds exactly one of these and nothing else: {}", values.join(", "))
                }
            };
            format!("- {}: {}\n  This is {what}\n", output.name.text, path.display())
        };
        let scope = self
            .governance
            .as_ref()
            .map(|governance| format!("\n## Your mission\n\n{}", governance.briefing));
        let outputs = (!targets.is_empty()).then(|| {
            format!(
                "\n## Write your results to these paths\n\n{}",
                targets.iter().map(describe).collect::<String>()
            )
        });
        scope.into_iter().chain(outputs).collect()
    }
}
