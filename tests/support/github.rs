//! Enough of GitHub's runner to run the `run` steps of a workflow or an action.

use std::collections::HashMap;

use serde_json::Value;

use super::{Project, Ran};

pub struct Runner {
    pub workspace: Project,
    /// What `${{ name }}` stands for. Anything else is empty.
    pub context: HashMap<String, String>,
    pub env: HashMap<String, String>,
}

pub fn yaml(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap()
}

impl Runner {
    pub fn new(workspace: &Project, event: &str, payload: Value) -> Self {
        let temp = tempfile::tempdir_in(workspace.home()).unwrap().keep().display().to_string();
        workspace.write(&format!("{temp}/event.json"), &payload.to_string());
        let mut env = HashMap::from(
            [
                ("GITHUB_ACTIONS", "true"),
                ("GITHUB_SERVER_URL", "http://github.localhost"),
                ("GITHUB_EVENT_NAME", event),
                ("RUNNER_TEMP", &temp),
                ("GITHUB_WORKSPACE", workspace.root.to_str().unwrap()),
            ]
            .map(|(name, value)| (name.to_owned(), value.to_owned())),
        );
        for (name, file) in [
            ("GITHUB_EVENT_PATH", "event.json"),
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_STEP_SUMMARY", "summary"),
        ] {
            env.insert(name.to_owned(), format!("{temp}/{file}"));
        }
        Self { workspace: workspace.clone(), context: HashMap::new(), env }
    }

    pub fn file(&self, variable: &str) -> String {
        self.workspace.read(&self.env[variable])
    }

    pub fn set_env(&mut self, env: &Value) {
        for (name, value) in env.as_object().into_iter().flatten() {
            let value = value.as_str().unwrap();
            let expression = value.strip_prefix("${{ ").and_then(|rest| rest.strip_suffix(" }}"));
            let first_known = |names: &str| {
                let mut values = names.split(" || ").filter_map(|name| self.context.get(name));
                values.find(|value| !value.is_empty()).cloned().unwrap_or_default()
            };
            let value = expression.map_or(value.to_owned(), first_known);
            self.env.insert(name.clone(), value);
        }
    }

    /// The last step's result, or that of the first to fail. Every cache is a miss.
    pub fn run(&mut self, steps: &Value) -> Ran {
        let mut last = None;
        for step in steps.as_array().unwrap() {
            let Some(script) = step["run"].as_str() else { continue };
            assert!(!script.contains("${{"), "an expression inside a script: {script}");
            let outer = self.env.clone();
            self.set_env(&step["env"]);
            let mut command = self.workspace.command("bash -eo pipefail -c \"$STEP\"");
            command.envs(super::rust_toolchain()).envs(&self.env).env("STEP", script);
            self.env = outer;
            if last.insert(Ran::new(script, command.output().unwrap())).code != 0 {
                break;
            }
        }
        last.unwrap()
    }
}
