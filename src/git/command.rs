//! Starting git. "Could not start" is one error and "exited badly" another.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::Instant;

use regex::Regex;

use super::Oid;
use crate::finding::{Code, Context, Result, fail};
use crate::{os, process, text};

/// What git gets to see of the variables that name a repository, such as `GIT_DIR`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Environment {
    /// They are passed on, because they speak of this repository, as they do in a hook.
    Inherited,
    /// They are removed, so that git finds the repository from its directory alone.
    Isolated,
}

pub(super) struct Git {
    command: Command,
    input: Option<Vec<u8>>,
}

impl Git {
    pub fn new(directory: &Path, environment: Environment) -> Self {
        let mut command = match environment {
            Environment::Inherited => Command::new("git"),
            Environment::Isolated => process::command("git", directory),
        };
        // The settings of `git -c` are meant for git, though not for the commands that Gantry runs.
        command
            .envs(process::inherited("GIT_CONFIG_PARAMETERS").map(|value| ("GIT_CONFIG_PARAMETERS", value)));
        command.current_dir(directory).env("GIT_NO_REPLACE_OBJECTS", "1");
        Self { command, input: None }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// In a group of its own, so that a signal for Gantry does not stop git halfway.
    pub fn marked(mut self, mark: &str) -> Self {
        os::in_own_group(&mut self.command).env(mark, process::GIT);
        self
    }

    /// What git writes is on the disk before it gets its name, so that a loss of power leaves no empty object,
    /// ref or index. Before git 2.36 these settings do nothing.
    pub fn synced(self) -> Self {
        self.args(["-c", "core.fsync=objects,reference,index", "-c", "core.fsyncMethod=batch"])
    }

    /// Makes `root` the work tree, with every file and a plain index, whatever the user has set for their own.
    pub fn on_whole_work_tree(self, root: &Path) -> Self {
        let settings = ["core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor="];
        self.env("GIT_WORK_TREE", root).args(settings.into_iter().flat_map(|setting| ["-c", setting]))
    }

    /// Lets `prepare` change the process before it starts.
    pub fn prepared_by<T>(mut self, prepare: impl FnOnce(&mut Command) -> Result<T>) -> Result<(Self, T)> {
        let result = prepare(&mut self.command)?;
        Ok((self, result))
    }

    pub fn without_hooks(self) -> Self {
        self.args(["-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0", "-c", "maintenance.auto=false"])
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// Runs git, whatever its exit code.
    pub fn output(&mut self) -> Result<Output> {
        let started = Instant::now();
        let output = self.run();
        tracing::debug!(
            directory = %self.command.get_current_dir().unwrap_or(Path::new(".")).display(),
            took = ?started.elapsed(),
            "git {} ({})",
            self.shown_arguments().map(|argument| text::shell_word(&argument)).collect::<Vec<_>>().join(" "),
            output.as_ref().map_or_else(|error| error.message.clone(), |output| output.status.to_string()),
        );
        output
    }

    fn shown_arguments(&self) -> impl Iterator<Item = String> {
        self.command.get_args().map(|argument| without_credentials(&argument.to_string_lossy()))
    }

    fn run(&mut self) -> Result<Output> {
        let Some(input) = self.input.take() else {
            return self.command.output().trying_to("start git");
        };
        let mut child = (self.command.stdin(Stdio::piped()))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .trying_to("start git")?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // If git stops reading, its exit code says why.
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
            child.wait_with_output().trying_to("read from git")
        })
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        Ok(self.successful()?.stdout)
    }

    pub fn successful(mut self) -> Result<Output> {
        let output = self.output()?;
        if output.status.success() {
            return Ok(output);
        }
        if is_usage_error(&output) {
            require_supported_version()?;
        }
        let args = self.shown_arguments().skip_while(|arg| arg == "-c" || arg.contains('='));
        let args = text::shorten(&args.collect::<Vec<_>>().join(" "), 80);
        fail(
            Code::SystemError,
            format!("`git {args}` failed: {}", reason(&output)),
            "remove the cause, then run the command again",
        )
    }

    pub fn text(self) -> Result<String> {
        Ok(text::decode(&self.bytes()?).trim_end().to_owned())
    }

    /// For a command that lists paths with `-z`.
    pub fn paths(self) -> Result<Vec<String>> {
        let listing = self.bytes()?;
        Ok(listing.split(|&byte| byte == 0).filter(|path| !path.is_empty()).map(super::path_text).collect())
    }

    pub fn id(self) -> Result<Oid> {
        parse_id(self.text()?.as_bytes())
    }

    /// The answer to a question that git answers "no" by failing.
    pub fn answer(mut self) -> Result<Option<String>> {
        let output = self.output()?;
        let answer = text::decode(&output.stdout).trim_end().to_owned();
        Ok(output.status.success().then_some(answer))
    }
}

/// Fails if the git on PATH is too old. This starts a process, so commands that must be quick ask only after git
/// has failed.
pub fn require_supported_version() -> Result<()> {
    let said = Git::new(Path::new("/"), Environment::Isolated).arg("--version").answer()?;
    super::version::check(&said.unwrap_or_default())
}

/// Hides the parts of a URL that can hold a password or a token: all before `@`, and all after `?`.
fn without_credentials(argument: &str) -> String {
    static URL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)://(?<user>.*@)?(?<place>[^?]*)(?<query>\?.*)?").expect("the pattern is valid")
    });
    let hide = |url: &regex::Captures| {
        let user = if url.name("user").is_some() { "***@" } else { "" };
        let query = if url.name("query").is_some() { "?***" } else { "" };
        format!("://{user}{}{query}", &url["place"])
    };
    URL.replace(argument, hide).into_owned()
}

/// Whether git did not understand its arguments.
pub(super) fn is_usage_error(output: &Output) -> bool {
    output.status.code() == Some(129)
}

pub(super) fn reason(output: &Output) -> String {
    let said = [&output.stderr[..], &output.stdout].concat();
    text::shorten(&text::collapse_whitespace(&text::decode(&said)), 600)
}

pub(super) fn parse_id(hex: &[u8]) -> Result<Oid> {
    Oid::from_hex(hex).trying_to("read an object id from git")
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn no_credential_in_a_url_is_shown(secret in "[X-Z:/@?%# ]{1,12}", token in "[X-Z&=%]{1,12}") {
        let shown = without_credentials(&format!("https://{secret}@example.com/a.git?{token}"));
        proptest::prop_assert_eq!(shown, "https://***@example.com/a.git?***");
    }
}
