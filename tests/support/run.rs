//! What a command did, and assertions on it.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::process::Output;

use serde_json::Value;

pub struct Ran {
    script: String,
    pub code: i32,
    signal: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl std::fmt::Display for Ran {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "$ {}\nexit {}\n{}{}", self.script, self.code, self.stdout, self.stderr)
    }
}

impl Ran {
    pub fn new(script: &str, output: Output) -> Self {
        Self {
            script: script.to_owned(),
            code: output.status.code().unwrap_or(-1),
            signal: output.status.signal(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Whether SIGKILL ended it. The script must `exec` the command, or the shell hides the signal.
    pub fn was_killed(&self) -> bool {
        self.signal == Some(9)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "expected `{text}` in\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not one JSON document:\n{self}"))
    }
}

pub struct Verdict {
    ran: Ran,
    pub json: Value,
}

impl Verdict {
    #[track_caller]
    pub fn new(ran: Ran) -> Self {
        let json = ran.json();
        assert_eq!(json["exit_code"], ran.code, "{ran}");
        Self { ran, json }
    }

    pub fn findings(&self, severity: &str) -> Vec<&Value> {
        let all = self.json["findings"].as_array().unwrap().iter();
        all.filter(|finding| finding["severity"] == severity).collect()
    }

    fn codes(&self, severity: &str) -> BTreeSet<&str> {
        let codes = self.findings(severity).into_iter().map(|finding| finding["code"].as_str().unwrap());
        codes.map(|code| code.trim_start_matches("GXT_")).collect()
    }

    #[track_caller]
    pub fn passes_as(self, phase: &str) -> Self {
        assert!(
            self.ran.code == 0 && self.json["status"] == "passed" && self.json["phase"] == phase,
            "{}",
            self.ran
        );
        self
    }

    #[track_caller]
    pub fn passes(self) -> Self {
        self.passes_as("full")
    }

    /// Exactly these codes, written without `GXT_`.
    #[track_caller]
    pub fn fails(self, codes: &str) -> Self {
        self.ends(1, codes)
    }

    #[track_caller]
    pub fn cannot_judge(self, code: &str) -> Self {
        self.ends(2, code)
    }

    #[track_caller]
    fn ends(self, exit: i32, codes: &str) -> Self {
        let expected = (exit, codes.split_whitespace().collect());
        assert_eq!((self.ran.code, self.codes("error")), expected, "{}", self.ran);
        self
    }

    #[track_caller]
    pub fn warns(self, code: &str) -> Self {
        assert!(self.codes("warning").contains(code), "{}", self.ran);
        self
    }

    /// The files of the errors, in order.
    #[track_caller]
    pub fn in_files(self, files: &[&str]) -> Self {
        let actual: Vec<&Value> =
            self.findings("error").iter().map(|finding| &finding["offending_file"]).collect();
        assert_eq!(actual, files, "{}", self.ran);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        Self { ran: self.ran.says(text), ..self }
    }

    #[track_caller]
    pub fn check(self, name: &str, status: &str) -> Self {
        let check = self.json["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
        assert_eq!(check.map(|check| &check["status"]), Some(&status.into()), "{}", self.ran);
        self
    }
}
