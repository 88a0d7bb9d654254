//! The README's run in projects that real package managers have installed, with no config written by hand.

use crate::support::*;

/// Everything that the user has installed, whether in the project or in `~/env`.
const INSTALLED: &str = "find . ../env \\( -name .git -o -name .gantry -o -name __pycache__ \\) -prune -o \
    \\( -path '*/node_modules/*' -o -path '*env/*' \\) -printf '%p %s %T@ %l\\n' 2>/dev/null | sort | cksum";
pub const OFFLINE: &str = "export PIP_NO_INDEX=1 UV_NO_INDEX=1 UV_OFFLINE=1 npm_config_offline=true npm_config_audit=false\n\
    export PIP_FIND_LINKS=\"$(dirname \"$(command -v uv)\")/../wheels\"; export UV_FIND_LINKS=$PIP_FIND_LINKS\n";

struct Trial {
    p: Project,
    /// Begins each of the user's commands.
    shell: String,
    /// The code in which `a + b` is right.
    source: &'static str,
}

impl Trial {
    fn new(files: &[(&str, &str)], source: &'static str) -> Self {
        let p = Project::ungoverned("");
        p.sh("git rm -rq . && printf '%s\\n' node_modules .venv __pycache__ '*.egg-info' build target > .gitignore");
        files.iter().for_each(|(path, content)| p.write(path, content));
        Self { p, shell: OFFLINE.to_owned(), source }
    }

    fn install(self, script: &str) -> Self {
        self.run(&format!("{script}\ngit add -A && git commit -qm Project")).exits(0);
        self
    }

    fn with_shell(mut self, line: &str) -> Self {
        self.shell += &format!("{line}\n");
        self
    }

    fn run(&self, script: &str) -> Ran {
        self.p.run(&format!("set -e\n{}{script}", self.shell))
    }

    /// `flags` go to `gantry init`.
    fn fails_broken_work_and_lands_good_work(&self, flags: &str) {
        let Self { p, source, .. } = self;
        self.run(&format!(
            "gantry init --yes {flags} && gantry legislate --from-intent 'Tidy money' --yes --commit"
        ))
        .exits(0);
        let (installed, main) = (p.sh(INSTALLED), p.sh("git rev-parse main"));
        p.agent(&format!(
            "execute:*) sed -i 's/a + b/a - b/' {source} ;;
            troubleshoot:*) if [ -e ~/mend ]; then sed -i 's/a - b/b + a/' {source}; echo fixed; else echo blocked; fi > \"$sprint_repair_verdict\" ;;
            review:*) echo complete > \"$sprint_review_verdict\" ;;"
        ));
        let run = format!("gantry --pattern mission --mission MSN-0001 --name r --json {}", runs::AS_AGENT);
        self.run(&run).exits(1).says("GATE_FAILED");
        assert_eq!(p.sh("git rev-parse main"), main);

        p.write("../mend", "");
        self.run("gantry resume").exits(1).says("gantry audit");
        self.run(&format!("(cd {} && gantry audit --yes); gantry resume", runs::WORK_TREE))
            .exits(0)
            .says("is on main");
        assert!(p.read(source).contains("b + a") && !p.exists(runs::WORK_TREE));
        assert_eq!(p.sh(INSTALLED), installed, "the user's packages have changed");

        // A temporary checkout tests the commit, whatever the user's checkout holds.
        self.run(&format!("sed -i 's/b + a/a - b/' {source}; gantry verify --head HEAD")).exits(0);
        self.run(&format!("git commit -qam '[MSN-0001] Break' --author '{AGENT}'; git checkout -q HEAD~ {source}; gantry verify --mission MSN-0001 --head HEAD"))
            .exits(1)
            .says("GATE_FAILED");
    }

    /// Under a `setup` that installs again over what was borrowed.
    fn with_setup(self, command: &str) -> Self {
        self.p.write(".gantry/config.toml", &format!("setup = '{command}'\n"));
        self
    }
}

fn workspace(dependency: &str) -> Trial {
    let app = format!(
        r#"{{"name": "app", "version": "1.0.0", "dependencies": {{"@shop/money": "{dependency}"}}}}"#
    );
    let files = [
        (
            "package.json",
            r#"{"name": "shop", "workspaces": ["packages/*"], "scripts": {"test": "node packages/app/test.js"}}"#,
        ),
        ("packages/money/package.json", r#"{"name": "@shop/money", "version": "1.0.0"}"#),
        ("packages/money/index.js", "exports.add = (a, b) => a + b;\n"),
        ("packages/app/package.json", &app),
        ("packages/app/test.js", "require('node:assert').equal(require('@shop/money').add(1, 2), 3);\n"),
    ];
    Trial::new(&files, "packages/money/index.js")
}

const PNPM: &str = "echo 'packages: [packages/*]' > pnpm-workspace.yaml; pnpm install --offline";

#[test]
#[ignore = "needs npm"]
fn an_npm_workspace_whose_setup_installs_again() {
    workspace("*").with_setup("npm ci").install("npm install").fails_broken_work_and_lands_good_work("");
}

#[test]
#[ignore = "needs npm"]
fn init_proposes_a_setup_where_nothing_is_installed() {
    let trial = workspace("*").install("npm install && rm -r node_modules");
    trial
        .run("gantry init --yes && gantry legislate --from-intent 'Tidy money' --yes --commit")
        .exits(0)
        .says("npm ci");
    assert!(trial.p.sh("git show HEAD:.gantry/config.toml").contains("setup = \"npm ci\""));
    trial.run("gantry --pattern until 'npm test' 1 --no-merge --harness-command true").exits(0);
    assert!(!trial.p.exists("node_modules"));
}

#[test]
#[ignore = "needs pnpm"]
fn a_pnpm_workspace() {
    workspace("workspace:*").install(PNPM).fails_broken_work_and_lands_good_work("");
}

#[test]
#[ignore = "needs pnpm"]
fn a_package_that_pnpm_has_copied() {
    let trial = workspace("file:../money").with_setup("pnpm install --offline --frozen-lockfile");
    let trial = trial.install(&format!("echo 'package-import-method=copy' > .npmrc; {PNPM}; echo 'packageImportMethod: copy' >> pnpm-workspace.yaml"));
    trial.fails_broken_work_and_lands_good_work("");
}

/// Setuptools writes a `.pth` file for a package under `src`, and an import hook for one under `lib`.
fn python(source: &'static str) -> Trial {
    let folder = source.trim_end_matches("/__init__.py");
    let layout = if folder.starts_with("src") {
        String::new()
    } else {
        format!("package-dir = {{ money = '{folder}' }}\npackages = ['money']")
    };
    let project = format!(
        "[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n\
        [project]\nname = 'money'\nversion = '1'\nrequires-python = '>=3.11'\nscripts = {{ check-money = 'money:check' }}\n\
        [dependency-groups]\ndev = ['pytest']\n[tool.setuptools]\n{layout}\n"
    );
    let files = [
        ("pyproject.toml", project.as_str()),
        (source, "def add(a, b):\n    return a + b\n\n\ndef check():\n    assert add(1, 2) == 3\n"),
        ("tests/test_money.py", "import money\n\n\ndef test_add():\n    money.check()\n"),
    ];
    // Python takes a file of the same size and second for unchanged.
    Trial::new(&files, source).with_shell("export PYTHONDONTWRITEBYTECODE=1")
}

const PTH: &str = "src/money/__init__.py";
const HOOK: &str = "lib/cash/__init__.py";

#[test]
#[ignore = "needs uv and Python wheels"]
fn an_editable_install_by_pip_in_an_active_environment() {
    python(PTH)
        .install("python3 -m venv .venv && .venv/bin/pip install -q -e . pytest")
        .with_shell(". .venv/bin/activate")
        .fails_broken_work_and_lands_good_work("");
}

#[test]
#[ignore = "needs uv and Python wheels"]
fn an_import_hook_and_a_console_script_in_an_environment_that_is_not_active() {
    python(HOOK)
        .install("uv venv -q && uv pip install -q -e . && ls .venv/lib/*/site-packages/*finder.py")
        .fails_broken_work_and_lands_good_work("--gate-command 'env -i .venv/bin/check-money'");
}

#[test]
#[ignore = "needs uv and Python wheels"]
fn an_active_environment_outside_the_checkout_is_not_installed_into() {
    python(HOOK)
        .with_setup("uv pip install -e .")
        .install("uv venv -q ~/env && . ~/env/bin/activate && uv pip install -q -e .")
        .with_shell(". ~/env/bin/activate")
        .fails_broken_work_and_lands_good_work("--gate-command check-money");
}

#[test]
#[ignore = "needs uv and Python wheels"]
fn an_environment_that_the_gate_names_by_its_path() {
    for source in [PTH, HOOK] {
        let trial = python(source).install("uv venv -q ~/env && uv pip install -q -p ~/env -e .");
        trial.fails_broken_work_and_lands_good_work("--gate-command '~/env/bin/check-money'");
        trial
            .run("git reset -q --hard; gantry --pattern until '~/env/bin/python -I -c \"import money\"' --harness-command true")
            .exits(1)
            .says("would import your checkout");
    }
}

#[test]
#[ignore = "needs uv and Python wheels"]
fn a_uv_project() {
    python(PTH).install("uv sync -q").fails_broken_work_and_lands_good_work("");
}

#[test]
#[ignore = "needs uv and Python wheels"]
fn a_strict_editable_install_and_one_that_is_not_editable() {
    for (how, name) in [("-C editable_mode=strict -e", "strict"), ("", "copied")] {
        let trial = python(PTH).install(&format!("uv venv -q && uv pip install -q {how} ."));
        let until = format!(
            "gantry --pattern until '.venv/bin/check-money && test -e done' 1 --name {name} --harness-command"
        );
        trial.run(&format!("{until} \"sed -i 's/a + b/a - b/' {PTH}; touch done\"")).exits(1);
        trial.run(&format!("{} 'touch done'", until.replace(name, "good"))).exits(0);
    }
}

#[test]
#[ignore = "needs uv and Python wheels"]
fn without_an_environment_pip_installs_into_one_that_the_run_makes() {
    let trial = python(PTH)
        .with_setup("pip install -e .")
        .install("")
        // Should pip be the machine's own, this keeps it from installing there.
        .with_shell("export PIP_REQUIRE_VIRTUALENV=1 PATH=$(python3 -c 'import sys; print(sys.base_prefix)')/bin:$PATH");
    trial.run("gantry --pattern until check-money 1 --harness-command true").exits(0);
    trial.run("python3 -c 'import money'").exits(1);
}

#[test]
#[ignore = "needs go"]
fn a_go_workspace_that_the_environment_names() {
    let files = [
        ("go.mod", "module shop\n\ngo 1.22\n"),
        ("money/go.mod", "module money\n\ngo 1.22\n"),
        ("money/money.go", "package money\n\nfunc Add(a, b int) int { return a + b }\n"),
        (
            "main.go",
            "package main\n\nimport \"money\"\n\nfunc main() {\n\tif money.Add(1, 2) != 3 {\n\t\tpanic(0)\n\t}\n}\n",
        ),
    ];
    Trial::new(&files, "money/money.go")
        .with_shell("export CGO_ENABLED=0 GOPROXY=off")
        .install("echo go.work >> .gitignore; go work init . \"$PWD/money\"")
        .with_shell("export GOWORK=$PWD/go.work")
        .fails_broken_work_and_lands_good_work("--gate-command 'go run .'");
}

#[test]
#[ignore = "needs cargo"]
fn a_cargo_project_does_not_build_into_the_shared_folder_of_the_user() {
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = 'money'\nversion = '1.0.0'\nedition = '2021'\n[lib]\ndoctest = false\n",
        ),
        (
            "src/lib.rs",
            "pub fn add(a: u8, b: u8) -> u8 { a + b }\n#[test]\nfn adds() { assert_eq!(add(2, 1), 3); }\n",
        ),
    ];
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap().display();
    Trial::new(&files, "src/lib.rs")
        .with_shell(&format!("export CARGO_TARGET_DIR=~/env PATH='{toolchain}':$PATH"))
        .install("cargo test -q")
        .fails_broken_work_and_lands_good_work("");
}
