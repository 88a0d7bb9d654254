//! Output that is lost is an error, and output that arrives cannot steer its reader.

use crate::support::*;

const FORMATS: [&str; 7] = ["text", "json", "sarif", "junit", "github", "gitlab", "markdown"];

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_exit_2() {
    let p = Project::finished();
    let others =
        ["--help", "--version", "mission list", "hook status --json", "completions bash", "schema report"];
    let verifies = FORMATS.map(|format| format!("verify --format {format}"));
    for command in verifies.iter().map(String::as_str).chain(others) {
        p.run(&format!("gantry {command} >/dev/full")).exits(2).says("could not write to standard output");
    }
    p.run("gantry verify --format json=/dev/full --format junit=../r.xml").exits(2).says("/dev/full");
    assert!(p.exists("../r.xml"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let p = Project::finished();
    for command in ["--help", "verify", "verify --format sarif"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = p.command(&format!("gantry {command}")).stdout(writer).output().unwrap();
        assert_eq!(Ran::new(command, output).exits(0).stderr, "");
    }
}

#[test]
fn a_report_replaces_no_file_of_the_project() {
    let p = Project::finished();
    p.sh("gantry verify --format json=../earlier.json");
    for sink in [
        "markdown=README.md",
        "json=src/../src/ui/view.ts",
        "text=EXECUTOR_LOG.md",
        "sarif=../earlier.json",
        "json=",
    ] {
        p.run(&format!("gantry verify --format json=../earlier.json --format {sink}")).exits(2);
        assert_eq!(p.sh("git status --porcelain"), "");
        assert!(p.exists("../earlier.json"));
    }
}

#[test]
fn a_committed_report_may_be_replaced() {
    let p = Project::governed();
    let command =
        format!("gantry verify{}", FORMATS.map(|name| format!(" --format {name}=out/{name}")).concat());
    p.sh(&command);
    p.commit(PLANNER, "Keep the reports");
    p.sh(&command);
}

#[test]
fn no_format_carries_a_raw_control_character() {
    let p = Project::with_contract("banned_imports: [ky]");
    let controls = "\x1b[2J\x07\x08\x7f\u{9b}\u{85}\u{202e}\r";
    p.write(&format!("src/core/{controls}x"), "");
    p.write(&format!("src/ui/{controls}.ts"), &format!("import 'ky'; /* {controls} */\n"));
    for format in FORMATS {
        let ran = p.run(&format!("gantry verify --no-gate --format {format}")).exits(1).says("IMPORT_BANNED");
        let is_raw = |c: char| c != '[' && !c.is_alphanumeric() && controls.contains(c);
        assert!(!ran.stdout.contains(is_raw), "{format}: {:?}", ran.stdout);
    }
    let verdict = p.verify("--no-gate");
    let name = format!("src/core/{controls}x");
    assert!(verdict.findings("error").iter().any(|finding| finding["offending_file"] == name));
}
