//! What a release publishes, made from the binary under test and installed from files.

use crate::hooks::finding_gantry::{assert_judged, strayed};
use crate::support::*;

/// Leaves on PATH only the system's own folders and `~/bin`, so neither Rust nor the binary under test.
const BARE: &str = "export PATH=~/bin:/usr/bin:/bin;";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A project that strays from its mission, with the packages in `~/dist` and `programs` in `~/bin`.
fn with_packages(programs: &[&str]) -> Project {
    let p = strayed();
    for program in programs.iter().chain(&["git"]) {
        p.needs(program);
        let path = p.sh(&format!("command -v {program}"));
        p.script(&format!("../bin/{program}"), &format!("#!/bin/sh\nexec '{path}' \"$@\"\n"));
    }
    p.sh(&format!("cp '{}' ~/stripped && strip ~/stripped", env!("CARGO_BIN_EXE_gantry")));
    p.sh(&format!("python3 '{SOURCE}/packaging/package.py' --compression 0 ~/stripped ~/dist"));
    p.sh(&format!("{BARE} ! command -v gantry && ! command -v cargo"));
    p
}

#[test]
#[ignore = "needs strip, Python 3.11 and uv"]
fn the_archive_and_the_wheel_install_and_work() {
    let p = with_packages(&["uv"]);
    p.sh("cd ~/dist && shasum -a 256 --check *.sha256 && tar -xzf gantry-*.tar.gz --strip-components 1");
    p.sh("cd ~/dist && cmp gantry ~/stripped && test -s man/gantry.1 -a -s completions/gantry.zsh -a -s LICENSE");

    let python = p.sh("python3 -c 'import sys; print(sys.executable)'");
    p.sh(&format!("{BARE} uv venv -q --python {python} && uv pip install -q --offline ~/dist/*.whl"));
    p.run(&format!("{BARE} cd && project/.venv/bin/gantry demo")).exits(0);
    assert_judged(&p, BARE);

    p.sh(&format!("{BARE} uv pip uninstall -q gantry-cli && test ! -e .venv/bin/gantry"));
    p.sh(&format!(
        "{BARE} {python} -m pip --python .venv install -q --no-index --find-links ~/dist gantry-cli"
    ));
    assert_judged(&p, BARE);
}

#[test]
#[ignore = "needs strip, Python 3.11, node, npm and pnpm"]
fn the_npm_packages_install_and_work() {
    let p = with_packages(&["node", "npm", "pnpm"]);
    let tarball = p.sh("ls ~/dist/gantry-cli-*-*-*.tgz");
    let launcher = format!("~/dist/gantry-cli-{VERSION}.tgz");
    // With no Node, the hooks can only have started the binary itself.
    let without_node =
        format!("mkdir -p ~/broken && ln -sf /usr/bin/false ~/broken/node; {BARE} PATH=~/broken:$PATH;");

    p.write("package.json", "{}");
    p.sh(&format!("{BARE} npm install --offline --save-dev {launcher}"));
    p.run(&format!("{BARE} node_modules/.bin/gantry --version")).exits(127).says("optional dependencies");
    p.sh(&format!("{BARE} npm install --offline --save-dev {tarball}"));
    p.run(&format!("{BARE} cd && project/node_modules/.bin/gantry demo")).exits(0);
    assert_judged(&p, &without_node);
    // The second stands for a Node that is too old to replace itself with the binary.
    p.write("../old-node.cjs", "delete process.execve;");
    for options in ["", "--require=$HOME/old-node.cjs"] {
        assert_launcher_is_transparent(&p, &format!("{BARE} export NODE_OPTIONS={options};"));
    }

    p.sh("rm -r node_modules package-lock.json");
    p.write("package.json", "{}");
    p.write("pnpm-workspace.yaml", "overrides:\n");
    for platform in ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"] {
        let source = if tarball.contains(platform) { format!("file:{tarball}") } else { "-".to_owned() };
        p.append("pnpm-workspace.yaml", &format!("  gantry-cli-{platform}: '{source}'\n"));
    }
    p.sh(&format!("{BARE} pnpm add --offline --save-dev {launcher}"));
    p.run(&format!("{BARE} pnpm exec gantry --version")).exits(0).says(VERSION);
    assert_judged(&p, &without_node);
}

fn assert_launcher_is_transparent(p: &Project, before: &str) {
    let gantry = "node_modules/.bin/gantry";
    p.run(&format!("{before} {gantry} --no-such-flag")).exits(2);
    let echo =
        p.run(&format!("{before} echo 'a b' | {gantry} runtime exec -- sh -c 'cat; echo \"$0\"' 'c  d'"));
    assert_eq!(echo.exits(0).stdout, "a b\nc  d\n");

    p.sh("rm -f ~/worker");
    let worker = "sh -c 'echo $$ > ~/worker; exec sleep 300'";
    let mut launcher =
        p.command(&format!("{before} exec {gantry} runtime exec -- {worker} 2>/dev/null")).spawn().unwrap();
    p.wait_for_pid("worker");
    p.sh(&format!("kill -TERM {}", launcher.id()));
    assert_eq!(launcher.wait().unwrap().code(), Some(143));
    p.assert_ended("worker");

    assert!(p.run(&format!("{before} exec {gantry} runtime exec -- sh -c 'kill -KILL $PPID'")).was_killed());
}

#[test]
#[ignore = "needs Python 3.11"]
fn a_file_that_is_not_the_release_is_not_packaged() {
    let p = Project::ungoverned("");
    let package =
        |arguments: &str| p.run(&format!("python3 '{SOURCE}/packaging/package.py' {arguments} ~/dist"));
    package("README.md").exits(1).says("is not a program for");
    package("missing").exits(1).says("missing");
    package("\"$(command -v gantry)\" --version 9.9.9").exits(1).says("not 9.9.9");
    if cfg!(target_os = "linux") {
        package("\"$(command -v gantry)\" --glibc 2.1").exits(1).says("needs glibc");
    }
    assert!(!p.exists("../dist"));
}
