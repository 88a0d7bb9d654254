//! An agent adds a dependency with a real package manager, in the sandbox and with no settings.

#![cfg(target_os = "linux")]

use super::ecosystems::OFFLINE;
use crate::support::runs::*;
use crate::support::*;

const WORK_THEN_GATE: &str = r#"[patterns.main]
steps = [{ name = "work", type = "agent", prompt = "execute" }, { name = "gate", type = "gate" }]"#;

struct Trial {
    p: Project,
    /// Begins each of the user's commands.
    shell: String,
}

impl Trial {
    fn new(shell: &str, prepare: &str, gate: &str) -> Self {
        let p = Project::with_pattern(WORK_THEN_GATE).sandboxed();
        p.write(".gitignore", "node_modules/\n.venv/\ntarget/\n");
        p.write(".gantry/config.toml", &format!("gate = '{gate}'"));
        let shell = format!("set -e\n{OFFLINE}{shell}\n");
        p.sh(&format!("{shell}{prepare}\ngit add -A; git commit -qm Project"));
        Self { p, shell }
    }

    fn run(&self, work: &str, flags: &str) -> Ran {
        self.p.write("../agent.sh", &format!("set -e\n{work}\n"));
        self.p.run(&format!("{}gantry --pattern ../p.toml --name r --json {AS_AGENT} {flags}", self.shell))
    }

    /// Nothing is refused, and neither a cache nor the checkout is left.
    fn lands(&self, work: &str, files: &str) {
        let ran = self.run(work, "").completes("work gate");
        assert!(!ran.stdout.contains("refused") && !self.p.exists(WORK_TREE), "{ran}");
        assert_eq!(self.p.sh("git diff --name-only main~ main | xargs"), files);
    }
}

fn node(add: &str) -> Trial {
    let prepare = format!(
        r#"mkdir ~/package; for name in old new; do
            echo '{{"name": "'$name'", "version": "1.0.0"}}' > ~/package/package.json; echo > ~/package/index.js
            tar -czf $name.tgz -C ~ package
        done
        echo '{{"name": "shop"}}' > package.json; echo 'require("old")' > main.js; {add} ./old.tgz"#
    );
    Trial::new("", &prepare, "node main.js")
}

const USE_NEW: &str = r#"echo 'require("new")' >> main.js"#;

#[test]
#[ignore = "needs npm"]
fn npm() {
    node("npm install")
        .lands(&format!("npm install ./new.tgz; {USE_NEW}"), "main.js package-lock.json package.json");
}

#[test]
#[ignore = "needs npm"]
fn a_package_that_is_not_declared_or_was_edited_does_not_reach_the_last_gate() {
    let edit = "echo 'exports.a = 1' > node_modules/new/index.js; echo 'require(\"new\").a.b' >> main.js";
    for (work, flags) in [
        (format!("npm install --no-save ./new.tgz; {USE_NEW}"), ""),
        (format!("npm install ./new.tgz; {edit}"), "--in-place"),
    ] {
        node("npm install").run(&work, flags).stops("gate", "work gate").says("GATE_FAILED");
    }
}

#[test]
#[ignore = "needs pnpm"]
fn pnpm() {
    // pnpm keeps a lock in /tmp, which the sandbox closes only because this project lies there.
    let trial = node("pnpm add --offline");
    trial.p.append(
        ".gantry/config.toml",
        &trial.p.sh("echo; echo \"writable = ['/tmp/pnpm-store-operation-locks-$(id -u)']\""),
    );
    trial.lands(&format!("pnpm add --offline ./new.tgz; {USE_NEW}"), "main.js package.json pnpm-lock.yaml");
}

#[test]
#[ignore = "needs python3 and uv"]
fn pip() {
    let trial = Trial::new(
        "PATH=$PWD/.venv/bin:$PATH",
        "python3 -m venv .venv; touch main.py requirements.txt",
        "python main.py",
    );
    let work = "pip install colorama; echo colorama > requirements.txt; echo import colorama > main.py";
    trial.lands(work, "main.py requirements.txt");
}

#[test]
#[ignore = "needs python3 and uv"]
fn uv() {
    let trial = Trial::new("", "uv init --bare; uv sync; touch main.py", "uv run python main.py");
    trial.lands(
        "uv add colorama; echo import colorama > main.py; uv run python main.py",
        "main.py pyproject.toml uv.lock",
    );
}

#[test]
#[ignore = "needs go and python3"]
fn go_whose_shared_modules_must_not_be_edited() {
    let prepare = r#"mkdir -p ~/proxy/example.com/m/@v ~/example.com/m@v1.0.0; cd ~
        echo module example.com/m | tee example.com/m@v1.0.0/go.mod > proxy/example.com/m/@v/v1.0.0.mod
        echo package m > example.com/m@v1.0.0/m.go; echo '{"Version": "v1.0.0"}' > proxy/example.com/m/@v/v1.0.0.info
        python3 -c 'import glob, zipfile; z = zipfile.ZipFile("proxy/example.com/m/@v/v1.0.0.zip", "w"); [z.write(f) for f in glob.glob("example.com/*/*")]'
        cd project; go mod init shop; echo package shop > shop.go"#;
    let trial =
        Trial::new("export GOPROXY=file://$HOME/proxy GOSUMDB=off GOFLAGS=-modcacherw", prepare, "go build");
    trial.lands(
        r#"go get example.com/m@v1.0.0; echo 'import _ "example.com/m"' >> shop.go"#,
        "go.mod go.sum shop.go",
    );

    trial.p.sh(&format!("rm -r {BOOK}; git branch -qD gantry/r; git update-ref -d refs/gantry/r/boundary"));
    let edit =
        "file=~/go/pkg/mod/example.com/m@v1.0.0/m.go; chmod u+w $file; echo 'var A = 1' >> $file; touch work";
    trial.run(edit, "").stops("gate", "work gate").says("m@v1.0.0 was edited during the run");
}

#[test]
fn a_crate_that_was_edited_in_cargos_registry_keeps_the_work_from_landing() {
    let source = "~/.cargo/registry/src/index/lib-1.0.0/src";
    let prepare = format!(
        "mkdir -p {source}; touch -t 200607240121 {source}/lib.rs; printf '[[package]]\\nname = \"lib\"\\nversion = \"1.0.0\"' > Cargo.lock"
    );
    Trial::new("", &prepare, "true").lands("touch work", "work");
    let ran = Trial::new("", &prepare, "true").run(&format!("touch work; echo >> {source}/lib.rs"), "");
    ran.stops("gate", "work gate").says("lib-1.0.0 was edited during the run");
}
