//! Patterns, a scripted agent, and what a run did.

use serde_json::Value;

use super::{Project, Ran};

pub const HEADER: &str =
    "[header]\npattern_language_compatibility = \"3\"\nentry = \"main\"\ndescription = \"A test.\"\n";
/// Every run of a test is called `r`.
pub const BOOK: &str = ".gantry/runs/r";
pub const WORK_TREE: &str = "../.local/state/gantry/worktrees/project-r";
pub const AS_AGENT: &str = "--harness-command 'exec sh ~/agent.sh'";

impl Project {
    /// Ungoverned, with a gate and an agent that does nothing.
    pub fn for_runs() -> Self {
        let project = Self::ungoverned("")
            .with_file(".gantry/config.toml", "gate = \"sh gate.sh\"\nbackoff = \"1ms\"\n");
        project.agent("");
        project
    }

    /// `body` follows the header's keys, so it may begin with more of them.
    pub fn with_pattern(body: &str) -> Self {
        let project = Self::for_runs();
        project.pattern(body);
        project
    }

    pub fn pattern(&self, body: &str) {
        self.write("../p.toml", &format!("{HEADER}{body}"));
    }

    /// The agent runs `arms` of a shell `case` on `<step>:<n>`, where n counts that step's sessions.
    pub fn agent(&self, arms: &str) {
        let preamble = "cat > ~/\"$GANTRY_STEP.prompt\"; echo >> ~/\"$GANTRY_STEP.turns\"\n\
            turn=$(($(wc -l < ~/\"$GANTRY_STEP.turns\")))";
        self.write("../agent.sh", &format!("{preamble}\ncase $GANTRY_STEP:$turn in\n{arms}\nesac\n"));
    }

    /// The last prompt of that step.
    pub fn prompt(&self, step: &str) -> String {
        self.read(&format!("../{step}.prompt"))
    }

    /// Commits a file under `tasks/` for each name, whose words are `Do <name>.`
    pub fn with_tasks(self, names: &str) -> Self {
        names.split(' ').for_each(|name| self.write(&format!("tasks/{name}.md"), &format!("Do {name}.\n")));
        self.commit(super::PLANNER, "Add tasks");
        self
    }

    pub fn go(&self, arguments: &str) -> Ran {
        self.go_with("../p.toml", arguments)
    }

    pub fn go_with(&self, pattern: &str, arguments: &str) -> Ran {
        self.run(&format!("exec gantry --pattern {pattern} --name r --json {AS_AGENT} {arguments}"))
    }

    pub fn resume(&self, arguments: &str) -> Ran {
        self.run(&format!("exec gantry resume r --json {arguments}"))
    }

    pub fn status(&self) -> Value {
        self.run("gantry status r --json").exits(0).json()
    }

    /// Starts a script, which should `exec`, and leaves it running.
    pub fn spawn(&self, script: &str) -> Running {
        use nix::sys::signal::{SigHandler, Signal, signal};
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;
        let mut command = self.command(script);
        // Under `nohup` the child would ignore a hangup, and a test that sends one would wait for ever.
        // SAFETY: `signal` may be called between fork and exec, and it installs no handler here.
        unsafe { command.pre_exec(|| Ok(signal(Signal::SIGHUP, SigHandler::SigDfl).map(drop)?)) };
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Running { script: script.to_owned(), child }
    }

    pub fn spawn_run(&self) -> Running {
        self.spawn(&format!("exec gantry --pattern ../p.toml --name r --json {AS_AGENT}"))
    }
}

pub struct Running {
    script: String,
    child: std::process::Child,
}

impl Running {
    pub fn signal(self, name: &str) -> Ran {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.wait()
    }

    pub fn wait(self) -> Ran {
        Ran::new(&self.script, self.child.wait_with_output().unwrap())
    }
}

impl Ran {
    #[track_caller]
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON lines:\n{self}"));
        self.stdout.lines().map(parse).filter(|event: &Value| event["event"] == kind).collect()
    }

    /// Exactly these steps ran. One that failed or was red has `!` after its name.
    #[track_caller]
    pub fn took(self, steps: &str) -> Self {
        let name = |event: &Value| {
            let mark = if event["reason"].is_null() { "" } else { "!" };
            format!("{}{mark}", event["step"].as_str().unwrap())
        };
        let actual: Vec<String> = self.events("step_finished").iter().map(name).collect();
        assert_eq!(actual, Vec::from_iter(steps.split_whitespace()), "{self}");
        self
    }

    #[track_caller]
    pub fn completes(self, steps: &str) -> Self {
        self.took(steps).exits(0)
    }

    /// `class` is `authored` for a `stop` step.
    #[track_caller]
    pub fn stops(self, class: &str, steps: &str) -> Self {
        let ended = self.events("ended").pop().unwrap_or_else(|| panic!("no end:\n{self}"));
        assert_eq!(ended["status"], "stopped", "{self}");
        assert_eq!(ended["stop"]["class"].as_str().unwrap_or("authored"), class, "{self}");
        self.took(steps).exits(1)
    }

    #[track_caller]
    pub fn pauses(self, steps: &str) -> Self {
        self.took(steps).exits(130)
    }

    /// The commit that keeps the work which was last set aside.
    #[track_caller]
    pub fn kept(&self) -> String {
        let kept = self.events("kept").pop().unwrap_or_else(|| panic!("nothing was kept:\n{self}"));
        kept["commit"].as_str().unwrap().to_owned()
    }
}

/// Arms for [`Project::agent`] that take the bundled patterns straight through.
pub const COOPERATIVE: &str = r##"split:*) mkdir "$roster_files"; echo "# Build part $turn" > "$roster_files/1.md" ;;
execute:*) echo "export const part$turn = 1;" >> src/ui/view.ts ;;
review:*) echo complete > "$sprint_review_verdict" ;;
judge_plan_change:*) echo settled > "$sprint_plan_verdict" ;;"##;
