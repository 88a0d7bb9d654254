//! Proposals that fit the work which an intent describes.

use serde_json::{Value, json};

use crate::support::*;

fn with_files(files: &str, init: &str) -> Project {
    let p = Project::ungoverned("");
    files.split_whitespace().for_each(|path| p.write(path, if path.ends_with(".json") { "{}" } else { "" }));
    p.sh(&format!(
        "git add -A && git commit -qm More && gantry init --yes {init} && git add -A && git commit -qm Adopt"
    ));
    p.sh("git switch -qc work");
    p
}

fn propose(p: &Project, intent: &str) -> Value {
    p.write("../intent", intent);
    p.run("gantry contract propose --intent-file ../intent --json").exits(0).json()
}

#[test]
fn a_fix_with_its_test_and_a_changelog_line_takes_three_commands() {
    let p = with_files("CHANGELOG.md test/view.test.ts test/server.test.ts", "--gate-command 'sh gate.sh'");
    p.sh("gantry legislate --from-intent 'Fix the first value in view.ts' --yes --commit");
    p.replace("src/ui/view.ts", "v1 = 1", "v1 = 0");
    p.append("test/view.test.ts", "// v1 is 0\n");
    p.append("CHANGELOG.md", "- The first value is 0.\n");
    p.sh("gantry trace record");
    p.commit(AGENT, "[MSN-0001] Fix the first value");
    p.verify("").passes();
    p.append("test/server.test.ts", "// more\n");
    p.verify("").fails("OUT_OF_SCOPE");
}

#[test]
fn any_path_that_exists_is_taken_with_its_tests_and_their_imports() {
    let files = "app/(shop)/[id]/page.tsx app/cart.ts test/cart.spec.ts CHANGES.rst";
    let p = with_files(files, "--skill app=app --gate-command 'sh gate.sh'");
    p.write("app/cart.ts", "import 'react';");
    p.write("test/cart.spec.ts", "import 'vitest';");
    let proposal = propose(&p, "Fix the total (see `app/(shop)/[id]/page.tsx:12` and cart.ts).");
    assert_eq!(proposal["contract"]["tmvc_roots"], json!(["app/(shop)/[id]/page.tsx", "app/cart.ts"]));
    assert_eq!(proposal["contract"]["allowed_imports"], json!(["react", "vitest"]));
    assert_eq!(proposal["allow_paths"], json!(["CHANGES.rst", "README.md", "test/", "test/cart.spec.ts"]));
    p.sh("gantry contract propose 'Fix cart.ts' > ../c.yaml && gantry legislate work --contract-file ../c.yaml");
    assert_eq!(
        github::yaml(&p.read(MISSION))["allow_paths"],
        json!(["CHANGES.rst", "README.md", "test/cart.spec.ts"])
    );
}

#[test]
fn what_is_left_out_is_named_and_can_be_allowed() {
    let p =
        with_files("package.json a/x.md b/x.md", "--skill app=src --gate-command 'npm test && sh gate.sh'");
    let intent =
        "Add scule to package.json so that gate.sh passes; see x.md, a/nowhere and .gitagent/foreman/";
    let proposal = propose(&p, intent);
    assert_eq!(proposal["contract"]["tmvc_roots"], json!(["src/"]));
    let left_out = json!([".gitagent/foreman", "gate.sh", "x.md", "a/nowhere"]);
    assert_eq!(proposal["left_out"], left_out);
    assert!(!proposal.to_string().contains("--allow"));
    p.run("gantry contract propose --intent-file ../intent").says("pass it with `--path`");
    p.run("gantry legislate --from-intent 'Add scule to package.json' --allow package.json --yes --commit")
        .exits(0);
    assert_eq!(p.run("gantry contract check --json").json()["scope"]["forbidden_zones"], json!(["gate.sh"]));
}

#[test]
fn a_path_raises_no_question_about_layers_where_there_are_none() {
    let p = Project::governed();
    p.append(MANIFEST, "path_risks: {src/ui/pay/: Tier-3}\n");
    assert_eq!(p.answer_all("'Tidy the ui' --path src/ui/view.ts README.md"), [] as [Value; 0]);
    let asked = p.answer_all("'Tidy the ui' --path src/ui/pay/a.ts");
    assert_eq!(
        asked[0]["question"],
        "The manifest rates src/ui/pay/a.ts Tier-3. Why must the work go there?"
    );
}

#[test]
fn a_monorepo_has_a_skill_a_package() {
    let packages =
        (1..=14).map(|n| format!("packages/p{n}")).chain(["libs/ui/kit".into(), "tools/kit".into()]);
    let files =
        packages.map(|at| format!("{at}/package.json {at}/src/a.js {at}/test/a.js {at}/CHANGELOG.md "));
    let files =
        format!("package.json {} packages/p1/test/fixtures/x/package.json", files.collect::<String>());
    let p = with_files(&files, "--gate-command 'sh gate.sh'");
    let skills = github::yaml(&p.read(MANIFEST))["skills"].clone();
    assert_eq!(skills["p14"]["tmvc_roots"], json!(["packages/p14/"]));
    assert_eq!(skills["kit"]["tmvc_roots"], json!(["libs/ui/kit/"]));
    assert_eq!(skills["tools-kit"]["tmvc_roots"], json!(["tools/kit/"]));
    assert!(skills["x"].is_null());

    let one = propose(&p, "Fix packages/p3/src/a.js");
    let roots = json!(["packages/p3/CHANGELOG.md", "packages/p3/src/a.js", "packages/p3/test/a.js"]);
    assert_eq!((&one["skill_key"], &one["contract"]["tmvc_roots"]), (&"p3".into(), &roots));
    let two = propose(&p, "Fix packages/p3/src/a.js and tools/kit/src/a.js");
    assert_eq!((&two["skill_key"], &two["left_out"]), (&"app".into(), &json!([])));
}

#[test]
fn what_the_intent_spares_is_no_root() {
    let p = with_files("CHANGELOG.md", "--skill app=src --gate-command 'sh gate.sh'");
    let proposal = propose(&p, "Fix view.ts. Do not touch src/api/server.ts or CHANGELOG.md.");
    assert_eq!(proposal["left_out"], json!(["CHANGELOG.md", "src/api/server.ts"]));
    assert!(!proposal["block"].as_str().unwrap().contains("server.ts"), "{proposal}");
    assert_eq!(proposal["allow_paths"], json!(["README.md"]));

    let proposal = propose(&p, "Tidy up without changing src/api/server.ts");
    assert_eq!(proposal["contract"]["tmvc_roots"], json!(["src/"]));
    assert!(proposal["warnings"].to_string().contains("but it lies under the roots"), "{proposal}");
}

#[test]
fn an_intent_opens_the_files_of_its_topic_and_no_others() {
    let files = "docs/a.md CHANGELOG.md SECURITY.md pnpm-lock.yaml eslint.config.js .github/workflows/ci.yml VERSION .nvmrc";
    let manifest =
        r#"{"version": "1.0.0", "scripts": {"test": "sh gate.sh"}, "devDependencies": {"moment": "1"}}"#;
    let p = with_files(files, "--skill app=src --gate-command 'npm test'");
    p.on_main(|p| p.write("package.json", manifest));
    let (code, docs) = ("src/ui/view.ts", "CHANGELOG.md README.md docs/a.md");
    for (intent, open) in [
        ("Fix the total", format!("{code} {docs}")),
        ("Fix the test that fails in CI", format!("{code} {docs}")),
        ("Update the README", format!("SECURITY.md {docs}")),
        ("ci: cache the build", format!(".github/workflows/ci.yml {docs}")),
        ("Update moment", format!("{code} {docs} package.json pnpm-lock.yaml VERSION .nvmrc")),
        ("chore(release): v1.0.1", format!("{code} {docs} package.json pnpm-lock.yaml VERSION")),
        (
            "Enable the eslint rule no-shadow",
            format!("{code} {docs} package.json pnpm-lock.yaml VERSION .nvmrc eslint.config.js"),
        ),
    ] {
        p.sh(&format!(
            "git checkout -qfB work main && gantry legislate --from-intent '{intent}' --yes --commit"
        ));
        let all = Vec::from_iter(files.split(' ').chain([code, "README.md", "package.json"]));
        all.iter().for_each(|path| p.append(path, "\n"));
        let verdict = p.verify("--pre-push");
        let refused = |path: &str| verdict.findings("error").iter().any(|it| it["offending_file"] == path);
        for path in all {
            assert_eq!(!refused(path), open.split(' ').any(|it| it == path), "{intent}: {path}");
        }
        assert!(
            verdict.findings("warning").iter().all(|it| it["code"] != "GXT_RULE_INEFFECTIVE"),
            "{intent}"
        );
    }
}

#[test]
fn only_the_test_parts_of_a_manifest_are_guarded() {
    let manifest =
        r#"{"version": "1.0.0", "scripts": {"test": "npm run unit", "unit": "sh gate.sh", "dev": "a"}}"#;
    let p = with_files("CHANGELOG.md", "--skill app=src --gate-command 'npm test'");
    p.on_main(|p| p.write("package.json", manifest));
    let is_refused = |old: &str, new: &str| {
        p.write("package.json", &manifest.replace(old, new));
        p.run("gantry verify --pre-push --no-gate").code == 1
    };
    p.sh("git reset -q --hard main && gantry legislate --from-intent 'Release v1.0.1' --yes --commit");
    assert!(!is_refused("1.0.0", "1.0.1") && !is_refused(r#""a""#, r#""b""#));
    assert!(is_refused("npm run unit", "true") && is_refused("sh gate.sh", "true"));
    let widen = "gantry legislate --reseal MSN-0001 --allow 'package.json#tests' --commit";
    p.verify("--pre-push --no-gate").fails("FORBIDDEN_ZONE").says(widen);
    p.sh(widen);
    assert!(!is_refused("sh gate.sh", "sh -e gate.sh"));

    p.sh(
        "git reset -q --hard main && gantry legislate --from-intent 'Change the test script' --yes --commit",
    );
    assert!(!is_refused("sh gate.sh", "sh -e gate.sh"));
}

#[test]
fn an_upgrade_may_edit_every_package_of_a_workspace() {
    let manifests = ["a", "b", "c", "d", "testing"].map(|name| format!("packages/{name}/package.json"));
    let p = with_files(&manifests.join(" "), "--skill app=packages --gate-command 'sh gate.sh'");
    p.sh("gantry legislate --from-intent 'Update the dependencies' --yes --commit");
    manifests.iter().for_each(|path| p.write(path, r#"{"dependencies": {"moment": "2"}}"#));
    p.run("gantry verify --pre-push --no-gate").exits(0);
}

#[test]
fn a_path_may_be_given_as_an_agent_has_it() {
    let p = with_files("pyproject.toml", "--skill app=src --gate-command 'sh gate.sh'");
    let contract = |folder: &str, rest: &str| {
        p.run(&format!("cd {folder} && gantry contract propose --json {rest}")).exits(0).json()["contract"]
            .clone()
    };
    for (folder, path) in [(".", "\"$PWD/src/ui/view.ts\""), ("src", "ui/view.ts"), ("src", "src/ui/view.ts")]
    {
        assert_eq!(contract(folder, &format!("Tidy --path {path}"))["tmvc_roots"][0], "src/ui/view.ts");
    }
    assert_eq!(contract(".", "Tidy --path .")["tmvc_roots"], json!(["src/"]));
    let is_guarded = |intent: &str| {
        contract(".", &format!("{intent} --path pyproject.toml")).to_string().contains("#tests")
    };
    assert!(is_guarded("Upgrade pytest") && !is_guarded("Have pytest fail on warnings"));
}

#[test]
fn code_at_the_top_belongs_to_a_skill_beside_a_folder_of_templates() {
    let p = Project::ungoverned("");
    p.sh("git rm -rq src && mkdir templates && touch app.py templates/a.html && git add -A && git commit -qm Flat");
    p.run("gantry init --yes --gate-command 'sh gate.sh'").exits(0).says("*.py");
}

#[test]
fn a_word_that_a_path_happens_to_hold_does_not_choose_the_skill() {
    let p = with_files("src/ui/login/spinner.ts", "--gate-command 'sh gate.sh'");
    assert_eq!(propose(&p, "Fix the login spinner")["skill_key"], "ui");
    assert_eq!(propose(&p, "Retry a request after the login has timed out")["skill_key"], "app");
    assert_eq!(propose(&p, "Fix the log")["skill_key"], "app");
}
