//! `gantry <word>` starts an agent only where a plan is clearly meant.

use crate::support::*;

fn with_files(paths: &[&str]) -> Project {
    let p = Project::ungoverned("");
    for path in paths {
        p.write(path, "# Text\n");
    }
    let config = "gate = 'true'\nharness = 'fake'\n[harnesses.fake]\ncommand = 'touch ~/started'\n";
    p.with_file(".gantry/config.toml", config)
}

#[test]
fn a_mistyped_command_or_a_mere_folder_starts_no_agent() {
    let p = with_files(&["hooks/plan.md", "verfiy", "Missions/a", "docs/a.md", ".github/a"]);
    for (word, advice) in [
        ("hooks", "did you mean `gantry hook`?"),
        ("hooks install", "did you mean `gantry hook`?"),
        ("verfiy", "did you mean `gantry verify`?"),
        ("Missions", "did you mean `gantry mission`?"),
        ("docs", "`gantry ./docs`"),
        ("src --json", "\"exit_code\": 2"),
        (".github", "is not a command"),
        ("statsu", "'status'"),
    ] {
        p.run(&format!("gantry {word}")).exits(2).says(advice);
        assert!(!p.exists("../started") && !p.exists(".gantry/runs"), "{word}");
    }
}

#[test]
fn a_plan_is_handed_to_run() {
    let p = with_files(&["plan.md", "plan", "plans/x/a.md", "hooks/a", "login/PLAN.md", "docs/a.md"]);
    for words in ["plan.md", "plan", "plans", "plans/x", "./hooks", "hooks/", "login", "docs --name r"] {
        let ran = p.run(&format!("gantry {words} --help")).exits(0);
        assert!(ran.stdout.contains("Usage: gantry run"), "{ran}");
    }
}
