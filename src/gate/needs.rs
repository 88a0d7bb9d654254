//! What a gate lacks, as far as that can be seen without running it.
//!
//! Only plain commands are read, and only up to the first that might install something. In doubt,
//! nothing is missing.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::loan::{find_program, variable};
use crate::process;

/// Words after which anything may be installed, or found somewhere else.
const UNPREDICTABLE: &[&str] = &[
    "install",
    "i",
    "ci",
    "add",
    "sync",
    "venv",
    "enable",
    "setup",
    "bootstrap",
    "build",
    "make",
    "sh",
    "bash",
    "just",
];
/// The shell's own words, none of which is looked for on PATH.
const SHELL_WORDS: &[&str] = &[
    ".", ":", "!", "[", "[[", "{", "alias", "case", "cd", "command", "eval", "exec", "exit", "export", "for",
    "hash", "if", "read", "readonly", "set", "source", "time", "trap", "type", "ulimit", "umask", "unset",
    "until", "wait", "while",
];
/// Scripts that call scripts are followed this far.
const DEEPEST: usize = 4;

/// `shell` has the folder and the variables that the gate would get.
pub fn missing(command: &str, shell: &Command, root: &Path) -> Option<String> {
    Reader { shell, root }.script(command, 0)
}

struct Reader<'a> {
    shell: &'a Command,
    root: &'a Path,
}

impl Reader<'_> {
    /// `depth` counts the package.json scripts that led here.
    fn script(&self, script: &str, depth: usize) -> Option<String> {
        for step in script.split("&&").flat_map(|part| part.split(['\n', ';'])) {
            if step.contains("||") || step.contains(['(', '`']) {
                return None;
            }
            let words = shlex::split(step)?;
            let (variables, words) =
                words.split_at(words.iter().take_while(|word| word.contains('=')).count());
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            let Some(&program) = words.first() else { continue };
            if variables.iter().any(|word| word.contains("PATH="))
                || SHELL_WORDS.contains(&program)
                || program.contains(['$', '~', '*', '<', '>', '|'])
            {
                return None;
            }
            if let Some(lack) = self.command(&words, depth) {
                return Some(lack);
            }
            if program.contains('/') || words.iter().any(|word| UNPREDICTABLE.contains(word)) {
                return None;
            }
        }
        None
    }

    fn command(&self, words: &[&str], depth: usize) -> Option<String> {
        let name = *words.first()?;
        let of_package = self.root.join("node_modules/.bin").join(name);
        let Some(program) =
            find_program(self.shell, name).or((depth > 0 && of_package.exists()).then_some(of_package))
        else {
            // Any other path may be a script that the agent is to write.
            let is_installed = !name.contains('/')
                || name.starts_with('/')
                || name.split('/').any(|part| ["node_modules", ".venv", "venv", "vendor"].contains(&part));
            return is_installed.then(|| format!("the program `{name}` is not installed"));
        };
        match (name.rsplit('/').next()?, &words[1..]) {
            ("npm" | "pnpm" | "yarn", ["run" | "run-script", script, ..] | [script @ "test", ..]) => {
                self.package_script(script, depth)
            }
            ("pnpm" | "yarn", [script, ..]) if !UNPREDICTABLE.contains(script) => {
                self.package_script(script, depth)
            }
            ("npx", [tool, ..]) if !self.has_node_packages() => {
                let package = self.package();
                let name = if *tool == "tsc" { "typescript" } else { tool };
                let is_declared =
                    ["dependencies", "devDependencies"].iter().any(|key| package[key][name].is_string());
                is_declared.then(|| format!("package.json lists `{name}`, and there is no node_modules"))
            }
            (python, arguments) if python.starts_with("python") => {
                let mut arguments = arguments.iter().skip_while(|word| ["-B", "-u"].contains(word));
                let module = arguments.next().filter(|flag| **flag == "-m").and(arguments.next())?;
                self.python_module(program, module)
            }
            _ => None,
        }
    }

    fn package(&self) -> Value {
        let content = fs::read(self.root.join("package.json")).unwrap_or_default();
        serde_json::from_str(&crate::text::decode(&content)).unwrap_or_default()
    }

    fn has_node_packages(&self) -> bool {
        self.root.ancestors().any(|folder| folder.join("node_modules").is_dir())
            || variable(self.shell, "NODE_PATH").is_some_and(|path| !path.is_empty())
    }

    fn package_script(&self, name: &str, depth: usize) -> Option<String> {
        let package = self.package();
        let script = package["scripts"][name].as_str()?;
        let may_install = package["scripts"][format!("pre{name}")].is_string()
            || script.split_whitespace().any(|word| ["install", "ci"].contains(&word));
        // Yarn's Plug'n'Play has no node_modules.
        if depth >= DEEPEST || may_install || self.root.join(".pnp.cjs").exists() {
            return None;
        }
        let needs_packages = package["dependencies"].as_object().is_some_and(|all| !all.is_empty())
            || !package["workspaces"].is_null()
            || self.root.join("pnpm-workspace.yaml").exists();
        if needs_packages && !self.has_node_packages() {
            return Some("the project has dependencies, and there is no node_modules".to_owned());
        }
        self.script(script, depth + 1)
    }

    /// Only well-known tools are looked for, since any other module may be one that the agent is to write.
    fn python_module(&self, python: PathBuf, module: &str) -> Option<String> {
        const TOOLS: [&str; 9] =
            ["pytest", "mypy", "ruff", "flake8", "pylint", "coverage", "tox", "nox", "black"];
        const NOT_FOUND: i32 = 3;
        if !TOOLS.contains(&module) {
            return None;
        }
        let mut probe = process::command(python, self.root);
        probe.envs(self.shell.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let script = format!(
            "import importlib.util as u; raise SystemExit(0 if u.find_spec('{module}') else {NOT_FOUND})"
        );
        let output = probe.args(["-B", "-c", &script]).stdin(Stdio::null()).output().ok()?;
        (output.status.code() == Some(NOT_FOUND)).then(|| format!("Python has no module `{module}`"))
    }
}
