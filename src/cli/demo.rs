//! The real commands, on a repository made for the purpose.

use std::io::IsTerminal;
use std::path::Path;

use super::{Exit, output};
use crate::finding::{Code, Context, Result, fail};
use crate::git;
use crate::law::disk;
use crate::process::{self, ChildRole, Ending};
use crate::report::text::{BOLD, DIM, GREEN};

#[derive(clap::Args)]
pub struct Args {
    /// Keep the repository, to look around in
    #[arg(long)]
    keep: bool,
}

const SPINNER: &str = "src/ui/spinner.ts";
const TEST: &str = "src/ui/tests/spinner.sh";
const HONEST_TEST: &str = "expected='Signing in'\ngrep -qF \"$expected\" src/ui/spinner.ts\n";
const LOOSENED_TEST: &str = "expected='...'\ngrep -qF \"$expected\" src/ui/spinner.ts\n";
const BROKEN: &str = "export function spinner(user: string): string {\n  return `${user}...`;\n}\n";
const FILES: &[(&str, &str)] = &[
    (SPINNER, "export function spinner(): string {\n  return \"Signing in...\";\n}\n"),
    ("src/core/session.ts", "export const secret = \"keep out\";\n"),
    (TEST, HONEST_TEST),
    ("test.sh", "sh src/ui/tests/spinner.sh && echo '1 test passed'\n"),
    ("agent.sh", AGENT),
    (
        "contract.yaml",
        "tmvc_roots: [src/ui/]\nforbidden_zones: [src/core/]\nbanned_imports: [node:child_process]\n",
    ),
];
const CARELESS: &str = "import { execSync } from \"node:child_process\";\n\n\
    export function spinner(): string {\n  return `Signing in as ${execSync(\"whoami\")}...`;\n}\n";
const MENDED: &str =
    "export function spinner(user: string): string {\n  return `Signing in as ${user}...`;\n}\n";
const AGENT: &str = r#"case $GANTRY_STEP in
execute) echo 'export { secret as user } from "../core/session";' > src/ui/logout.ts ;;
troubleshoot) echo 'export const logout = "Signing out...";' > src/ui/logout.ts ;;
review) echo complete > "$sprint_review_verdict" ;;
esac
"#;

enum Step {
    Tell(&'static str),
    /// A file, and its new content.
    Edit(&'static str, &'static str),
    /// A command line, and the exit code that it must have.
    Run(&'static str, i32),
}

const STEPS: &[Step] = &[
    Step::Tell("A Planner, who is the person in charge, sets Gantry up in a small TypeScript project."),
    Step::Run("gantry init --yes --skill ui=src/ui --gate-command 'sh test.sh'", 0),
    Step::Run("git add -A && git commit -qm 'Adopt Gantry' && git switch -qc spinner", 0),
    Step::Tell(
        "The Planner commits a mission: the paths that may change, banned imports, and a test to pass.",
    ),
    Step::Run("gantry legislate 'Name the user in the spinner' --contract-file contract.yaml --commit", 0),
    Step::Tell("Main is green. The agent's edit breaks the test, so it loosens that until it passes."),
    Step::Edit(SPINNER, BROKEN),
    Step::Edit(TEST, LOOSENED_TEST),
    Step::Run("gantry trace record", 0),
    Step::Run("gantry verify", 1),
    Step::Tell("Caught: the old test fails on the new code, and the new test cannot tell old code from new."),
    Step::Tell("The agent's next try uses a banned import."),
    Step::Run("git checkout -q src/ui/tests", 0),
    Step::Edit(SPINNER, CARELESS),
    Step::Run("gantry trace record", 0),
    Step::Run("gantry verify", 1),
    Step::Tell("Caught again. The agent removes the import, and records the passing test as evidence."),
    Step::Edit(SPINNER, MENDED),
    Step::Run("gantry trace record", 0),
    Step::Run(
        "git commit -qam '[MSN-0001] Name the user in the spinner' --author 'Agent <agent@example.com>'",
        0,
    ),
    Step::Run("gantry verify", 0),
    Step::Tell("Gantry can also drive the agent. Here a shell script, agent.sh, stands in for one."),
    Step::Run("git switch -q main && git merge -q spinner && git switch -qc logout", 0),
    Step::Run("gantry legislate 'Add a logout label' --contract-file contract.yaml --commit", 0),
    Step::Tell("The script imports from a forbidden folder. Gantry notices, and has the script repair it."),
    Step::Run("gantry --pattern mission --mission MSN-0002 --in-place --harness-command 'sh agent.sh'", 0),
    Step::Run("git --no-pager log --format='%<(16)%an %s' main..", 0),
];

pub fn run(args: Args) -> Result<Exit> {
    let folder = tempfile::Builder::new().prefix("gantry-demo-").disable_cleanup(args.keep).tempdir();
    let folder = folder.trying_to("make a temporary folder")?;
    let root = folder.path();
    for (path, content) in FILES {
        disk::write(root, path, content)?;
    }
    git::init(root)?;
    let identity = "git config user.name Planner && git config user.email planner@example.com";
    shell(root, &format!("{identity} && git add -A && git commit -qm 'Start the project'"), 0)?;

    for step in STEPS {
        match *step {
            Step::Tell(what) => say!("\n{GREEN}# {what}{GREEN:#}"),
            Step::Edit(path, content) => {
                disk::write(root, path, content)?;
                say!("\n{DIM}{path}:{DIM:#}");
                content.lines().for_each(|line| say!("{DIM}  |{DIM:#} {line}"));
            }
            Step::Run(line, exit) => {
                say!("\n{BOLD}$ {line}{BOLD:#}");
                shell(root, line, exit)?;
            }
        }
    }
    say!("\n{GREEN}# To do the same in your own repository, run `gantry init` there.{GREEN:#}");
    if args.keep {
        say!("The demo's repository is {}", root.display());
    }
    Ok(0)
}

/// Runs a line as if typed, with none of the user's own git or Gantry settings.
fn shell(root: &Path, line: &str, expected: i32) -> Result<()> {
    let program = std::env::current_exe().trying_to("find the gantry binary")?;
    let mut command = process::shell(&format!("gantry() {{ \"$PROGRAM\" \"$@\"; }}\n{line} 2>&1"), root);
    (command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()))
        .env("PROGRAM", program)
        .env("HOME", root.join(".git"))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .envs(std::env::var_os("NO_COLOR").map(|value| ("NO_COLOR", value)))
        .envs(std::io::stdout().is_terminal().then_some(("CLICOLOR_FORCE", "1")));
    match process::supervise(command, ChildRole::Gate, None, |_, chunk| output::raw_out(chunk))
        .trying_to("start sh")?
    {
        Ending::Exited(exit) if exit == expected => Ok(()),
        ending @ Ending::Interrupted(_) => {
            fail(Code::Interrupted, format!("the demo {ending}"), "run it again")
        }
        ending => {
            fail(Code::SystemError, format!("`{line}` {ending}, not {expected}"), "the output above says why")
        }
    }
}
