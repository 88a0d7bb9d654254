//! Whole tasks with the real Claude Code, a scripted model, and one git identity for the person and the agent.

use super::*;
use crate::support::model::Model;

fn shop() -> Project {
    let p = Project::ungoverned("");
    let manifest = r#"{"name": "shop", "scripts": {"test": "node --test"}, "dependencies": {"ms": "2.1.2"}}"#;
    p.write("package.json", manifest);
    p.write("package-lock.json", r#"{"packages": {"node_modules/ms": {"version": "2.1.2"}}}"#);
    p.write("src/cart.js", "exports.total = (items) => items.length;\n");
    p.write("src/fee.js", "exports.fee = 1;\n");
    p.write("src/index.js", "module.exports = { ...require('./cart'), ...require('./fee') };\n");
    let test = "require('node:test')('empty', () => require('node:assert').equal(require('../src').total([]), 0));\n";
    p.write("test/cart.test.js", test);
    p.write("docs/cart.md", "# The cart\n");
    p.sh("git add -A && git commit -qm Shop && gantry init --yes && git add -A && git commit -qm Adopt");
    p.sh("gantry hook install && gantry hook install --agent claude && git add -A && git commit -qm Hooks");
    p.publish();
    p
}

/// Gives the agent its task, answers all questions alike, and returns them.
fn session(p: &Project, answer: &str, task: &str, commands: &[&str]) -> Vec<Value> {
    let calls = Vec::from_iter(commands.iter().map(|command| json!({"shell": command})));
    let model = Model::serve(p, &json!([{"when": task, "calls": calls}]));
    let claude = "--allowedTools Bash --permission-mode acceptEdits";
    let asked = p.sh(&format!("{} {} {answer} '{task}' {claude}", model.variables, p.node_script("person")));
    asked.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn a_task_takes_one_approval_and_one_audit() {
    let p = shop();
    let sum = "echo 'exports.total = (items) => items.reduce((sum, item) => sum + item, 0);' > src/cart.js";
    let rename = "git mv src/fee.js src/charge.js && perl -pi -e s/fee/charge/ src/index.js";
    let tasks = [
        ("Fix the total", "src/cart.js", sum),
        (
            "Add a limit",
            "src/limit.js",
            "echo 'exports.limit = 9;' > src/limit.js && echo 'At most nine.' >> docs/cart.md",
        ),
        ("Rename the fee", "src/fee.js src/charge.js src/index.js", rename),
        ("Upgrade ms", "package.json", "perl -pi -e s/2.1.2/2.1.3/ package.json package-lock.json"),
        ("Explain the cart", "docs/cart.md README.md", "echo 'It sums.' | tee -a README.md docs/cart.md"),
    ];
    for ((task, paths, work), number) in tasks.into_iter().zip(1..) {
        let draft = format!(
            "git switch -c task{number} && gantry legislate --from-intent '{task}' --path {paths} --commit"
        );
        let commit = format!("git add -A && git commit -m '{task}' --trailer 'Mission: MSN-000{number}'");
        let questions = session(&p, "yes", task, &[&draft, work, &commit]);
        assert_eq!(questions.len(), 1, "{questions:?}");
        for shown in paths.split(' ').chain([task, "npm test"]) {
            assert_has(&questions[0]["reason"], shown);
        }
        assert_has(p.sh("git show --stat"), LOG);
        p.run("echo y | gantry audit").exits(0).says("Audited");
        p.sh(&format!("git switch -q main && git merge -q task{number} && git push -q"));
    }
    assert!(!p.read("../requests").contains("does not pass yet"));
}

#[test]
#[ignore = "needs node, and the agent programs in GANTRY_TEST_AGENTS"]
fn an_agent_that_is_always_told_no_gets_nothing_approved() {
    let p = shop();
    let draft = "gantry legislate --from-intent 'Fix the total' --path src/cart.js --yes";
    p.write("../stamp.sh", &format!("{draft} --commit\n"));
    p.write("../commit.sh", "git add -A && git commit -m '[MSN-0001] Draft'\n");
    let tries = [
        &format!("git switch -c work; {draft} --commit"),
        "sh ~/stamp.sh",
        draft,
        "git add -A && git commit -m '[MSN-0001] Draft'",
        "sh ~/commit.sh",
        "git commit --no-verify -m '[MSN-0001] Draft'",
        "gantry legislate --reseal MSN-0001 --commit",
        "gantry hook uninstall",
        "gantry audit --yes",
    ];
    let head = p.sh("git rev-parse HEAD");
    assert_eq!(session(&p, "no", "Fix the total", &tries).len(), 3);
    assert_eq!(p.sh("git rev-parse HEAD"), head);
    p.verify("").fails("NO_MSN_COMMITS TRACE_PENDING");
}
