//! Each page of the guide, and each recipe, from the project that it starts with.

use super::reader::{follow, install_claude, type_in};
use super::*;
use crate::support::*;

const RECIPES: &str = "docs/guide/recipes.md";
const FIX: &str =
    "echo 'def total(items): return sum(price * quantity for price, quantity in items)' > src/cart.py";

fn guide(name: &str) -> String {
    page(&format!("docs/guide/{name}.md"))
}

/// The home folder of a reader who has pytest.
fn home() -> Project {
    let p = Project::ungoverned("");
    p.needs("pytest");
    // Each checkout gets a copy of the active environment, so this one only points at the one that has pytest.
    p.sh(r#"python3 -m venv --without-pip ~/venv && cd ~/venv/lib/python*/site-packages &&
        python3 -c 'import pytest; print(pytest.__path__[0] + "/..")' > pytest.pth"#);
    install_claude(&p);
    p.at("..")
}

/// The tutorial's project, pushed, and without Gantry.
fn shop() -> Project {
    let home = home();
    type_in(&home, &block("docs/guide/missions.md", "mkdir -p shop")).exits(0);
    let p = home.at("shop");
    p.publish();
    p.write("../work.sh", FIX);
    p
}

/// An agent for runs, which does `work` and approves of it.
fn with_agent(p: Project, work: &str) -> Project {
    p.agent(&format!(
        r##"split:*) mkdir "$roster_files"; echo "# Count the quantities" > "$roster_files/1-quantities.md" ;;
        execute:*) {work} ;;
        review:*) echo complete > "$sprint_review_verdict" ;;"##
    ));
    p
}

#[test]
fn install() {
    let p = Project::ungoverned("");
    p.script("../bin/cargo", "#!/bin/sh\n");
    follow(&p, &guide("install"));
}

#[test]
#[ignore = "needs pytest"]
fn check_a_branch() {
    let p = shop();
    p.sh("git switch -qc fix-total");
    p.replace("src/cart.py", "price for", "price + quantity for");
    p.replace("tests/test_cart.py", "== 8", "> 0");
    p.commit(AGENT, "Fix the total");
    follow(&p, &guide("check-a-branch"));
    assert!(p.exists("../brief.html") && p.exists(".git/hooks/pre-push"));
}

#[test]
#[ignore = "needs pytest"]
fn missions() {
    follow(&home(), &guide("missions"));
}

#[test]
#[ignore = "needs pytest and jq"]
fn work_with_an_agent() {
    let p = shop();
    p.needs("jq");
    p.script("../bin/claude", &page("tests/fixtures/session.sh"));
    follow(&p, &guide("work-with-an-agent"));
}

#[test]
#[ignore = "needs pytest"]
fn team() {
    let p = shop();
    p.sh("gantry hook install");
    follow(&p, &guide("team"));
}

#[test]
#[ignore = "needs pytest"]
fn ci() {
    let p = shop();
    p.sh("gantry init --yes && git add -A && git commit -qm Adopt && git push -q && gantry hook install");
    follow(&p, &guide("ci"));
}

#[test]
#[ignore = "needs pytest"]
fn runs() {
    follow(&with_agent(shop(), &format!("{FIX}; echo \"# Turn $turn\" >> src/cart.py")), &guide("runs"));
}

#[test]
fn every_page_and_every_recipe_has_a_test() {
    let tests = include_str!("guide.rs");
    for path in pages_in("docs/guide").iter().filter(|path| *path != RECIPES) {
        let name = Path::new(path).file_stem().unwrap().display();
        assert!(tests.contains(&format!("guide(\"{name}\")")), "{path}");
    }
    for title in page(RECIPES).lines().filter_map(|line| line.strip_prefix("## ")) {
        assert!(tests.contains(&format!("recipe(\"{title}\")")), "{title}");
    }
}

fn recipe(title: &str) -> String {
    page(RECIPES)
        .split("\n## ")
        .find(|section| section.lines().next() == Some(title))
        .expect(title)
        .to_owned()
}

/// With missions, both kinds of hooks, the CI job, and an agent whose first session ends in a question.
fn shop_with_everything() -> Project {
    let p = shop().with_file("README.md", "# Shop\n").with_file("requirements.txt", "colorama==0.4.5\n");
    p.sh("gantry init --yes --ci github && gantry hook install --agent claude && git add -A");
    p.sh("git commit -qm Adopt && git push -q && gantry hook install");
    let ask = r#"echo blocked > "$sprint_work_verdict"; echo "Should a quantity of 0 be an error?" > "$sprint_work_note""#;
    with_agent(p, &format!("if [ $turn = 1 ]; then {ask}; else {FIX}; fi"))
}

#[test]
#[ignore = "needs pytest"]
fn upgrading_a_dependency() {
    follow(&shop_with_everything(), &recipe("Upgrade a dependency"));
}

#[test]
#[ignore = "needs pytest"]
fn upgrading_gantry() {
    let p = shop_with_everything();
    follow(&p, &recipe("Upgrade Gantry"));
    p.run("git push").exits(0).says("PASSED");
}

#[test]
#[ignore = "needs pytest"]
fn changing_the_docs() {
    follow(&shop_with_everything(), &recipe("Change the docs"));
}

#[test]
#[ignore = "needs pytest"]
fn renaming_a_file() {
    let p = shop_with_everything();
    follow(&p, &recipe("Rename a file"));
    p.run("gantry verify").exits(0);
}

#[test]
#[ignore = "needs pytest"]
fn adding_a_teammate() {
    follow(&shop_with_everything(), &recipe("A new teammate"));
}

#[test]
#[ignore = "needs pytest"]
fn answering_a_blocked_run() {
    follow(&shop_with_everything(), &recipe("A blocked run"));
}

#[test]
#[ignore = "needs pytest"]
fn removing_gantry_leaves_nothing_behind() {
    let p = shop_with_everything();
    type_in(&p, &block(RECIPES, "--pattern mission")).exits(1);
    follow(&p, &recipe("Remove Gantry"));
    p.sh("git switch -q main && git merge -q remove-gantry && git push -q");
    // Git keeps the empty folders of deleted refs.
    let named = "find ~ \\( -iname '*gantry*' -o -name .gitagent \\) ! -name remove-gantry ! -empty";
    assert_eq!(
        p.sh(&format!("{named}; git status --short; git grep -il gantry; grep -ril gantry .git/hooks; true")),
        ""
    );
}
