//! A project in a folder of its own, with its own HOME, git config and clock.

pub mod forge;
pub mod github;
pub mod model;
mod run;
pub mod runs;

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

pub use run::{Ran, Verdict};

/// Gantry's own source tree.
pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
pub const MISSION: &str = ".gitagent/missions/MSN-0001.work.yaml";
pub const MANIFEST: &str = ".gitagent/foreman/MANIFEST.yaml";
pub const ALLOWLIST: &str = ".gitagent/foreman/PLANNER.allowlist";
pub const CONFIG: &str = ".gitagent/config.yaml";
pub const LOG: &str = "EXECUTOR_LOG.md";
pub const AGENT: &str = "Agent <agent@example.com>";
pub const PLANNER: &str = "Planner <planner@example.com>";

const SKILLS: &str = "schema_version: 0.5.0
skills:
  ui:
    trust_threshold: Tier-1
    tmvc_roots: [src/ui/]
    forbidden_zones: [src/core/, src/ui/secret/]
    gate_commands: [sh gate.sh]
    any_gate: true
  api:
    trust_threshold: Tier-2
    tmvc_roots: [src/api/]
    forbidden_zones: []
    gate_commands: [sh gate.sh]
  free:
    trust_threshold: Tier-3
    tmvc_roots: []
    forbidden_zones: [src/core/]
    gate_commands: [sh gate.sh]
perimeter_protected: [CODEOWNERS]
";

#[derive(Clone)]
pub struct Project {
    home: Rc<tempfile::TempDir>,
    clock: Rc<Cell<u64>>,
    pub root: PathBuf,
    is_sandboxed: bool,
}

impl Project {
    /// A repository with a little code on `main`, and no Gantry.
    pub fn ungoverned(init_flags: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().canonicalize().unwrap().join("project");
        let config = "[user]\nname = Planner\nemail = planner@example.com\n[init]\ndefaultBranch = main\n\
            [gc]\nauto = 0\n[maintenance]\nauto = false\n[protocol \"file\"]\nallow = always\n\
            [uploadpack]\nallowFilter = true\n[pull]\nrebase = false\n[advice]\ndetachedHead = false\n";
        fs::write(home.path().join(".gitconfig"), config).unwrap();
        let project = Self { home: Rc::new(home), clock: Rc::default(), root, is_sandboxed: false };
        project.write(
            "src/ui/view.ts",
            &(1..=12).map(|n| format!("export const v{n} = {n};\n")).collect::<String>(),
        );
        project.write("src/ui/secret/key.ts", "export const key = 1;\n");
        project.write("src/api/server.ts", "export const port = 1;\n");
        project.write("src/core/db.ts", "export const db = 1;\n");
        project.write("README.md", "# Project\n");
        project.write(
            "gate.sh",
            "echo ran >> \"$HOME/gate-runs\"\n! grep -rq --include=*.ts BROKEN src && echo tests passed\n",
        );
        project.sh(&format!("git init -q {init_flags} && git add -A && git commit -qm Start"));
        project
    }

    pub fn governed() -> Self {
        Self::ungoverned("").govern()
    }

    pub fn govern(self) -> Self {
        self.write(MANIFEST, SKILLS);
        self.sh("gantry init --yes && git add -A && git commit -qm 'Adopt Gantry'");
        self
    }

    /// On the branch `work`, with MSN-0001 stamped for the skill `ui`.
    pub fn stamped() -> Self {
        Self::governed().start("")
    }

    pub fn with_contract(contract: &str) -> Self {
        Self::governed().start_with_contract("ui", contract)
    }

    pub fn start(self, flags: &str) -> Self {
        let skill = if flags.contains("--skill-key") { "" } else { "--skill-key ui" };
        self.answer_all(
            &format!("work {skill} {flags}")
                .replace("--gate-adapter tsc", "")
                .replace("--gate-adapter eslint", ""),
        );
        self.sh(&format!(
            "git switch -qc work && gantry legislate work {skill} {flags} --answers ~/answers.json --commit"
        ));
        self
    }

    /// Answers whatever `gantry interrogate` asks into `~/answers.json`, and returns the questions.
    pub fn answer_all(&self, arguments: &str) -> Vec<serde_json::Value> {
        let (mut answers, mut questions) = (Vec::new(), Vec::new());
        loop {
            fs::write(self.home().join("answers.json"), serde_json::Value::from(answers.clone()).to_string())
                .unwrap();
            let ran = self
                .run(&format!("gantry interrogate {arguments} --json --interrogation-file ~/answers.json"));
            let reply = ran.json();
            if reply["status"] != "halt" || !reply["refusal"].is_null() {
                ran.exits(0);
                return questions;
            }
            let (question, cited) = (&reply["next_question"], reply["adr_required"] == true);
            let adr_refs = if cited { vec!["ADR-0045"] } else { Vec::new() };
            answers.push(serde_json::json!({"finding_id": question["finding_id"], "operator_answer": " Because: \"é\"\n", "adr_refs": adr_refs}));
            questions.push(question.clone());
        }
    }

    pub fn start_with_contract(self, skill: &str, contract: &str) -> Self {
        self.write("../contract.yaml", contract);
        self.start(&format!("--skill-key {skill} --contract-file ../contract.yaml"))
    }

    /// With honest work and its evidence committed.
    pub fn finished() -> Self {
        let project = Self::stamped();
        project.work();
        project
    }

    pub fn work(&self) {
        self.append("src/ui/view.ts", "export const more = 1;\n");
        self.record();
    }

    /// Records evidence, and commits everything as the agent.
    pub fn record(&self) {
        self.sh("gantry trace record --mission MSN-0001");
        self.commit(AGENT, "[MSN-0001] Work");
    }

    pub fn commit(&self, author: &str, subject: &str) {
        self.sh(&format!("git add -A && git commit -q --allow-empty --author '{author}' -m '{subject}'"));
    }

    /// A Planner's commit on `main`, made without leaving the current branch for good.
    pub fn on_main(&self, change: impl FnOnce(&Self)) {
        self.sh("git switch -q main");
        change(self);
        self.commit(PLANNER, "Move main");
        self.sh("git switch -q -");
    }

    pub fn with_file(self, path: &str, content: &str) -> Self {
        self.write(path, content);
        self.commit(PLANNER, "Set up");
        self
    }

    /// Pushes every branch to a new bare `../remote.git`, which becomes `origin`.
    pub fn publish(&self) {
        self.sh("git init -q --bare ../remote.git && git remote add origin ../remote.git && git push -q --all -u origin");
    }

    /// With the sandbox as a user has it: on, unless something turns it off.
    pub fn sandboxed(self) -> Self {
        Self { is_sandboxed: true, ..self }
    }

    /// Another folder, with the same HOME and clock.
    pub fn at(&self, path: &str) -> Self {
        Self { root: self.root.join(path), ..self.clone() }
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn write(&self, path: &str, content: &str) {
        self.write_bytes(path, content.as_bytes());
    }

    pub fn script(&self, path: &str, content: &str) {
        self.write(path, content);
        self.sh(&format!("chmod +x '{path}'"));
    }

    pub fn write_bytes(&self, path: &str, content: &[u8]) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    pub fn append(&self, path: &str, content: &str) {
        self.write(path, &(fs::read_to_string(self.root.join(path)).unwrap_or_default() + content));
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "no `{old}` in {path}:\n{text}");
        self.write(path, &text.replacen(old, new, 1));
    }

    pub fn gate_runs(&self) -> usize {
        fs::read_to_string(self.home().join("gate-runs")).unwrap_or_default().lines().count()
    }

    pub fn command(&self, script: &str) -> Command {
        self.clock.set(self.clock.get() + 10);
        let date = format!("{} +0000", 1_700_000_000 + self.clock.get());
        let binaries = Path::new(env!("CARGO_BIN_EXE_gantry")).parent().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(&self.root).stdin(Stdio::null()).env_clear();
        command.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        command.env("HOME", self.home()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GH_TELEMETRY", "false").env("GLAB_SEND_TELEMETRY", "false");
        // Scripted agents and gates keep their notes in HOME.
        if !self.is_sandboxed {
            command.env("GANTRY_NO_SANDBOX", "1");
        }
        command.env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date);
        command
    }

    pub fn run(&self, script: &str) -> Ran {
        Ran::new(script, self.command(script).output().unwrap())
    }

    /// Runs a script that must succeed, and returns its standard output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.run(script).exits(0).stdout.trim_end().to_owned()
    }

    #[track_caller]
    pub fn verify(&self, flags: &str) -> Verdict {
        Verdict::new(self.run(&format!("gantry verify --json {flags}")))
    }

    /// Runs the first command that each error's hint gives.
    #[track_caller]
    pub fn follow_hints(&self, verdict: &Verdict) {
        for finding in verdict.findings("error") {
            self.sh(finding["resolution_hint"].as_str().unwrap().split('`').nth(1).unwrap());
        }
    }

    /// Waits until a child has written its process id to `name` in HOME.
    pub fn wait_for_pid(&self, name: &str) -> String {
        for _ in 0..3000 {
            match fs::read_to_string(self.home().join(name)) {
                Ok(pid) if pid.ends_with('\n') => return pid.trim().to_owned(),
                _ => std::thread::sleep(std::time::Duration::from_millis(20)),
            }
        }
        panic!("{name} never appeared");
    }

    #[track_caller]
    pub fn assert_ended(&self, name: &str) {
        let pid = self.wait_for_pid(name);
        // A zombie has ended too; in a container nothing may be there to reap it.
        let ended = (0..250).any(|_| {
            let state = self.run(&format!("ps -o stat= -p {pid}")).stdout;
            let ended = state.trim().is_empty() || state.trim().starts_with('Z');
            std::thread::sleep(std::time::Duration::from_millis(if ended { 0 } else { 20 }));
            ended
        });
        assert!(ended, "process {pid} is still running");
    }

    /// Fails unless `program` is installed. A test that calls this is marked `#[ignore = "needs …"]`.
    #[track_caller]
    pub fn needs(&self, program: &str) {
        let is_installed = self.run(&format!("command -v {program}")).code == 0;
        assert!(is_installed, "this test needs `{program}` on PATH; .ci/run shows how to install it");
    }

    /// The command that runs a script from `tests/node`.
    pub fn node_script(&self, name: &str) -> String {
        self.needs("node");
        let packages = setting("NODE_PATH");
        format!("NODE_PATH='{packages}' node '{SOURCE}/tests/node/{name}.cjs'")
    }

    /// Starts one of those scripts that prints its port, and returns it with its URL. It ends with its standard input.
    pub fn serve(&self, name: &str, arguments: &str) -> (std::process::Child, String) {
        use std::io::{BufRead, BufReader};
        let mut command = self.command(&format!("{} {arguments}", self.node_script(name)));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        (server, format!("http://127.0.0.1:{port}"))
    }
}

/// The command that runs `.gitlab-ci.yml` with gitlab-ci-local, each job in a copy of the clone.
pub fn gitlab_pipeline(variables: &[&str], flags: &str) -> String {
    let toolchain = rust_toolchain().map(|(name, value)| format!("{name}={value}"));
    let variables = variables.iter().map(|&variable| variable.to_owned()).chain(toolchain);
    let variables: String = variables.map(|variable| format!(" --variable '{variable}'")).collect();
    let fixed = "--force-shell-executor --shell-isolation --no-artifacts-to-source --variable GITLAB_CI=true --variable CI_DEFAULT_BRANCH=main";
    format!("exec gitlab-ci-local {flags} {fixed}{variables}")
}

/// What rustup needs in order to find the toolchain under another HOME.
pub fn rust_toolchain() -> impl Iterator<Item = (&'static str, String)> {
    ["RUSTUP_HOME", "RUSTUP_TOOLCHAIN"].into_iter().filter_map(|name| Some((name, std::env::var(name).ok()?)))
}

/// In CI, random searches go further and fault injection tries every point.
pub fn is_thorough() -> bool {
    std::env::var_os("GANTRY_TEST_THOROUGH").is_some()
}

/// A variable that `.ci/tools.sh` sets. A test that calls this is marked `#[ignore = "needs …"]`.
#[track_caller]
pub fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("this test needs {name}, which .ci/tools.sh sets"))
}
