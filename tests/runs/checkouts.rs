//! Where a run's work tree lies, what it borrows, and what is checked before an agent is paid.

use crate::support::runs::*;
use crate::support::*;

const WORK_THEN_GATE: &str = r#"[patterns.main]
steps = [{ name = "work", type = "agent", prompt = "execute" }, { name = "gate", type = "gate" }]"#;
const ONLY_WORK: &str = r#"[patterns.main]
steps = [{ name = "work", type = "agent", prompt = "execute" }]"#;

fn stopped_at_its_first_step() -> Project {
    let p = Project::with_pattern(ONLY_WORK);
    p.agent("work:1) echo $turn >> draft; exit 1 ;; *) pwd > where ;;");
    p.go("").exits(1);
    p
}

#[test]
fn the_work_tree_lies_outside_the_checkout_and_status_names_it() {
    let p = stopped_at_its_first_step();
    let tree = p.at(WORK_TREE).sh("pwd -P");
    assert_eq!((p.status()["work_tree"].as_str(), p.sh("find . -name draft")), (Some(&*tree), String::new()));
    p.at(WORK_TREE).run("gantry status r").exits(0).says(&tree);
}

#[test]
fn the_config_chooses_the_folder_which_may_not_be_in_the_checkout() {
    let p = Project::with_pattern(ONLY_WORK);
    p.agent("*) pwd > where ;;");
    p.write(".gantry/config.toml", "work_trees = 'trees'");
    p.go("").exits(2).says("inside your checkout");
    p.write(".gantry/config.toml", "work_trees = '..'");
    p.write("../project-r/mine", "");
    p.resume("").completes("work");
    assert!(p.read("where").ends_with("/project-r-2\n") && p.exists("../project-r/mine"));
}

#[test]
fn a_moved_repository_keeps_its_work_tree_and_a_copy_gets_another() {
    let p = stopped_at_its_first_step();
    p.sh(&format!("cp -a . ../copy && echo Mine > {WORK_TREE}/by-hand"));
    p.at("../copy").resume("").exits(0);
    assert!(!p.exists("../copy/by-hand"));
    let moved = p.at("../copy");
    moved.sh("mv ../project ../moved && cd ../moved && gantry resume r && test -e by-hand");
}

#[test]
fn nothing_is_written_among_the_packages_of_the_user_or_committed_of_them() {
    let p = Project::with_pattern(WORK_THEN_GATE)
        .with_file("gate.sh", "grep -q Mine node_modules/tool/index.js\n");
    p.write(".git/info/exclude", "node_modules\n");
    p.write("node_modules/tool/index.js", "Mine\n");
    p.sh("ln -s \"$PWD/src/ui\" node_modules/ui");
    p.agent("*) echo Patched >> node_modules/tool/index.js; touch node_modules/ui/new.ts ;;");
    p.go("--no-merge").completes("work gate");
    assert_eq!((p.read("node_modules/tool/index.js"), p.exists("src/ui/new.ts")), ("Mine\n".into(), false));
    assert_eq!(p.sh("git diff --name-only main gantry/r"), "src/ui/new.ts");
}

#[test]
fn a_gate_that_cannot_run_stops_the_run_before_any_agent() {
    let p = Project::with_pattern(WORK_THEN_GATE);
    for gate in ["no-such-runner -q", "true && A=1 node_modules/.bin/jest", ".venv/bin/pytest"] {
        p.write(".gantry/config.toml", &format!("gate = '{gate}'"));
        let ran = if p.exists(BOOK) { p.resume("") } else { p.go("") };
        ran.stops("step", "").says("is not installed").says("`setup`");
    }
    p.append(".gantry/config.toml", "\nsetup = 'mkdir -p .venv/bin && ln -s /bin/true .venv/bin/pytest'");
    p.resume("").completes("work gate");
}

#[test]
fn a_gate_that_the_agent_or_the_gate_itself_may_complete_is_not_stopped() {
    for gate in
        ["./new.sh", "sh new.sh && no-such-runner", "no-such-runner || true", "PATH=bin:$PATH no-such-runner"]
    {
        let p = Project::with_pattern(WORK_THEN_GATE);
        p.write(".gantry/config.toml", &format!("gate = '{gate}'"));
        assert_eq!(p.go("").events("step_finished")[0]["step"], "work", "{gate}");
    }
}

#[test]
fn a_command_that_names_what_belongs_to_the_user_is_refused() {
    let p = Project::with_pattern(WORK_THEN_GATE);
    p.write(".gantry/config.toml", "gate = 'cd ~/project && sh gate.sh'");
    p.go("").stops("step", "").says("would test your checkout");
    p.write("../env/pyvenv.cfg", "");
    p.write(".gantry/config.toml", "gate = 'true'\nsetup = '~/env/bin/pip install -e .'");
    p.resume("").stops("step", "").says("which is yours");
}

#[test]
fn a_changed_setup_runs_on_resume() {
    let p = Project::with_pattern(ONLY_WORK);
    p.agent("*) exit 1 ;;");
    p.go("").exits(1);
    for word in ["one", "one", "two"] {
        p.write(".gantry/config.toml", &format!("backoff = '1ms'\nsetup = 'echo {word} >> ~/setups'"));
        p.resume("").exits(1);
    }
    assert_eq!(p.read("../setups"), "one\ntwo\n");
}

#[test]
fn submodules_are_there_and_follow_the_starting_branch() {
    let p = Project::with_pattern(WORK_THEN_GATE).with_file("gate.sh", "test -e lib/a\n");
    p.sh("git init -q ../lib && (cd ../lib && touch a && git add a && git commit -qm A)
        git submodule add -q ../lib lib && git commit -qm Submodule");
    p.agent("*) touch made; cd ~/project/lib; touch b; git add b; git commit -qm B; cd ..; git commit -qam Bump ;;");
    p.go("").exits(0);
    assert_eq!(p.sh("git rev-parse HEAD:lib; git status --porcelain"), p.sh("git -C lib rev-parse HEAD"));
    assert!(p.exists("made") && !p.exists(WORK_TREE));
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_files_are_there_and_are_pushed() {
    for remote in ["origin", "../hub.git"] {
        let p = Project::with_pattern(WORK_THEN_GATE).with_file("gate.sh", "grep -qx old logo.bin\n");
        p.sh("git lfs install && git lfs track '*.bin' && echo old > logo.bin && git add -A && git commit -qm Logo
            git init -q --bare ../hub.git && git remote add origin \"file://$HOME/hub.git\" && git push -q origin main");
        p.agent("*) echo new >> logo.bin ;;");
        p.go(&format!("--no-merge --push {remote}")).completes("work gate");
        p.sh("git clone -q -b gantry/r \"file://$HOME/hub.git\" ../clone");
        assert_eq!(p.read("../clone/logo.bin"), "old\nnew\n");
    }
}
