//! Installing hooks, and living beside other ones.

use crate::support::*;

fn spoil(p: &Project) {
    p.append("src/core/db.ts", "// mine\n");
    p.commit(AGENT, "[MSN-0001] Stray");
}

fn published() -> Project {
    let p = Project::finished();
    p.publish();
    p
}

#[test]
fn a_hook_that_was_there_keeps_running_and_comes_back() {
    let p = published();
    let earlier = "#!/bin/sh\n. \"${0%/*}/${0##*/}.sh\"\n";
    p.write(".git/hooks/pre-push.sh", "{ echo \"$1\"; cat; } > ~/seen; test ! -e ~/refuse\n");
    p.script(".git/hooks/pre-push", earlier);
    p.run("gantry hook status").exits(1).says("gantry hook install");
    p.sh("gantry hook install && gantry hook install && gantry hook status");
    p.sh("git push -q origin work:a work:b");
    let seen = p.read("../seen");
    assert!(seen.starts_with("origin\nrefs/heads/work ") && seen.lines().count() == 3, "{seen}");
    p.run("touch ~/refuse && git push origin work:c").exits(1);
    spoil(&p);
    p.run("rm ~/refuse && git push origin work").exits(1).says("GXT_FORBIDDEN_ZONE");
    p.sh("gantry hook uninstall && gantry hook uninstall && git push -q origin work");
    assert_eq!(p.read(".git/hooks/pre-push"), earlier);
    assert!(!p.exists(".git/hooks/pre-commit"));
}

#[test]
fn hooks_path_and_linked_worktrees_are_followed_and_stay_clean() {
    for setting in ["true", "git config core.hooksPath .githooks", "git config core.hooksPath ~/shared"] {
        let p = published();
        p.sh(&format!("{setting} && git worktree add -q -b linked ../linked"));
        p.at("src").sh("gantry hook install");
        for p in [p.at("../linked"), p] {
            assert_eq!(p.sh("git status --porcelain"), "");
            spoil(&p);
            p.run("git push origin HEAD").exits(1).says("GXT_FORBIDDEN_ZONE");
        }
    }
}

#[test]
fn a_shim_that_cannot_find_gantry_refuses() {
    let p = published();
    p.sh("gantry hook install && git commit -q --allow-empty -m Empty");
    p.run("PATH=${PATH#*:} git push origin work").exits(1).says("gantry is not on PATH");
}

#[test]
fn a_tracked_hook_is_left_alone() {
    let p = Project::governed();
    p.script(".githooks/pre-push", "#!/bin/sh\n");
    p.commit(PLANNER, "Add a hook");
    p.run("git config core.hooksPath .githooks && gantry hook install").exits(1).says("gantry hook pre-push");
    assert_eq!(p.sh("git status --porcelain"), "");
    p.append(".githooks/pre-push", "gantry hook pre-push \"$@\" || exit\n");
    assert_eq!(p.run("gantry hook status --json").exits(0).json()["hooks"][0]["active"], true);
}

/// Sets a manager up on `main`, follows the advice, and expects pushes and merges to be judged.
fn under_manager(program: &str, set_up: &str, follow: impl Fn(&Project, &str)) {
    let p = Project::governed();
    p.needs(program);
    p.sh(set_up);
    let advice = p.run("gantry hook install").exits(1).says(&format!("{program} manages")).stdout;
    follow(&p, &advice);
    p.commit(PLANNER, "Add hooks");
    p.sh("gantry hook status");
    p.publish();
    let p = p.start("");
    p.work();
    p.sh("git push -q origin work");
    spoil(&p);
    p.run("git push origin work").exits(1).says("GXT_FORBIDDEN_ZONE");
    p.run("git switch -q main && git merge --no-ff --no-edit work").exits(1).says("GXT_FORBIDDEN_ZONE");
    p.run("git commit --no-edit").exits(1).says("GXT_FORBIDDEN_ZONE");
}

/// The indented block that follows the advice's `nth` colon.
fn block(advice: &str, nth: usize) -> String {
    let lines = advice.split(":\n\n").nth(nth).unwrap().lines().map_while(|line| line.strip_prefix("  "));
    lines.map(|line| format!("{line}\n")).collect()
}

/// The lines of YAML that follow the advice's `nth` colon, as they are printed.
fn yaml(advice: &str, nth: usize) -> String {
    format!("{}\n", advice.split(":\n\n").nth(nth).unwrap().split("\n\n").next().unwrap())
}

#[test]
#[ignore = "needs husky"]
fn the_lines_for_husky_work() {
    under_manager("husky", "husky && echo 'grep -q refs/heads' > .husky/pre-push", |p, advice| {
        drop(p.sh(&block(advice, 1)))
    });
}

#[test]
#[ignore = "needs lefthook"]
fn the_lines_for_lefthook_work() {
    under_manager("lefthook", "touch lefthook.yml", |p, advice| {
        p.append("lefthook.yml", &yaml(advice, 2));
        p.sh(&format!("{} lefthook install", block(advice, 1)));
    });
}

#[test]
#[ignore = "needs lefthook"]
fn the_lines_for_lefthook_go_under_the_keys_that_it_has() {
    let config =
        "pre-push:\n  scripts:\n    own.sh: {runner: sh}\npre-commit:\n  commands:\n    a: {run: 'true'}\n";
    let set_up = format!(
        "printf %s \"{config}\" > lefthook.yml; mkdir -p .lefthook/pre-push; echo true > .lefthook/pre-push/own.sh; chmod +x .lefthook/pre-push/own.sh"
    );
    under_manager("lefthook", &set_up, |p, advice| {
        p.replace("lefthook.yml", "  scripts:\n", &format!("  scripts:\n{}", yaml(advice, 2)));
        p.append("lefthook.yml", &(yaml(advice, 3) + &yaml(advice, 4)));
        p.sh(&format!("{} lefthook install", block(advice, 1)));
    });
}

#[test]
#[ignore = "needs husky"]
fn the_lines_for_husky_work_where_a_package_below_the_top_runs_it() {
    let set_up = r#"mkdir web && echo '{"scripts": {"prepare": "cd .. && husky web/.husky"}}' > web/package.json && git add web"#;
    under_manager("husky", set_up, |p, advice| {
        assert!(advice.contains("Then run `npx husky web/.husky`"), "{advice}");
        p.sh(&format!("{} husky web/.husky", block(advice, 1)));
    });
}

#[test]
#[ignore = "needs pre-commit"]
fn the_lines_for_pre_commit_work() {
    under_manager(
        "pre-commit",
        "echo repos: > .pre-commit-config.yaml && pre-commit install",
        |p, advice| {
            p.append(".pre-commit-config.yaml", &block(advice, 1));
            p.sh(advice.rsplit('`').nth(1).unwrap());
            p.sh(&format!("pre-commit validate-manifest '{SOURCE}/.pre-commit-hooks.yaml'"));
        },
    );
}

#[test]
#[ignore = "needs husky"]
fn husky_counts_before_its_first_install() {
    let p = Project::governed().with_file("package.json", r#"{"scripts": {"prepare": "husky"}}"#);
    p.needs("husky");
    let advice = p.run("gantry hook install").exits(1).says("Then run `npx husky`").stdout;
    assert!(!p.exists(".git/hooks/pre-push"));
    p.sh(&block(&advice, 1));
    // A hook of another tool's is in place, and husky's scripts still do not run.
    p.script(".git/hooks/pre-push", "#!/bin/sh\n");
    let ran = p.run("gantry hook status").exits(1).says("is not installed in this work tree");
    assert!(!ran.stdout.contains("called"), "{}", ran.stdout);
    p.sh("husky && gantry hook status");
}

#[test]
#[ignore = "needs lefthook"]
fn status_agrees_with_what_lefthook_runs() {
    let p = published();
    p.needs("lefthook");
    spoil(&p);
    p.write(".config/lefthook.yml", "pre-push: {commands: {own: {run: 'true'}}}\n");
    let advice = p.run("gantry hook install").exits(1).says("to .config/lefthook.yml").stdout;
    p.sh(&format!("{} lefthook install && rm -r .config", block(&advice, 1)));
    let listed = "pre-push: {scripts: {gantry.sh: {runner: sh, use_stdin: true}}}";
    let job = "[[pre-push.jobs]]\n[[pre-push.jobs.group.jobs]]\nscript = 'gantry.sh'\nrunner = 'sh'\nuse_stdin = true";
    let cases: [(&[(&str, &str)], bool); 7] = [
        (&[("lefthook.yml", "pre-push: {commands: {own: {run: 'true'}}}")], false),
        (&[("lefthook.yml", "pre-push: {scripts: {gantry.sh: {runner: sh}}}")], false),
        (&[("lefthook.yml", listed), ("lefthook-local.yml", "pre-push: {skip: true}")], false),
        (&[("lefthook.yml", &format!("source_dir: elsewhere\n{listed}"))], false),
        (&[("lefthook.yml", listed)], true),
        (&[("lefthook.yml", "extends: [more.yml]"), ("more.yml", listed)], true),
        (&[("lefthook.toml", job)], true),
    ];
    for (number, (files, is_called)) in cases.into_iter().enumerate() {
        files.iter().for_each(|(name, text)| p.write(name, text));
        assert_eq!(p.run("gantry hook status --json").json()["hooks"][0]["active"], is_called, "{files:?}");
        let push = p.run(&format!("git push origin work:try-{number} 2>&1"));
        assert_eq!(push.stdout.contains("GXT_FORBIDDEN_ZONE"), is_called, "{files:?}\n{}", push.stdout);
        files.iter().for_each(|(name, _)| drop(p.sh(&format!("rm {name}"))));
    }
}

#[test]
#[ignore = "needs pre-commit"]
fn a_pre_commit_config_counts_only_once_it_is_in_use() {
    let p = published();
    p.needs("pre-commit");
    p.write(".pre-commit-config.yaml", "repos: []\n");
    p.sh("gantry hook install && pre-commit install -t pre-push -t pre-commit && gantry hook status");
    spoil(&p);
    p.run("git push origin work").exits(1).says("GXT_FORBIDDEN_ZONE");
    p.sh("gantry hook uninstall && git push -q origin work");
    assert!(p.read(".git/hooks/pre-push").contains("pre-commit"));
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_files_are_uploaded_whichever_hook_came_first() {
    for order in ["gantry hook install; git lfs install", "git lfs install; gantry hook install"] {
        let p = Project::governed();
        p.needs("git-lfs");
        p.publish();
        p.run(order);
        p.sh("git remote set-url origin file://$HOME/remote.git && git lfs track '*.bin' && echo large > logo.bin");
        p.commit(PLANNER, "Add a logo");
        p.sh("git push -q origin main && git clone -q file://$HOME/remote.git ../copy");
        assert_eq!(p.read("../copy/logo.bin"), "large\n", "{order}");
    }
}

#[test]
fn a_post_checkout_hook_from_opengantry_is_named_and_left_alone() {
    const HOOK: &str = ".git/hooks/post-checkout";
    const SHIM: &str = "#!/bin/sh\nexec gantry hook post-checkout \"$@\"\n";
    let p = Project::finished();
    p.write(HOOK, SHIM);
    p.sh(&format!("chmod +x {HOOK}"));
    for command in ["gantry hook install", "gantry hook status", "gantry doctor"] {
        p.run(command).exits(0).says("hooks/post-checkout calls").says("delete that file");
    }
    assert_eq!(p.read(HOOK), SHIM);

    p.write(HOOK, "#!/bin/sh\n# gantry hook post-checkout\ngit lfs post-checkout \"$@\"\n");
    assert!(!p.sh("gantry doctor 2>&1").contains("post-checkout"));
}

#[test]
fn husky_is_noticed_however_a_package_below_the_top_starts_it() {
    for prepare in ["node .husky/install.mjs", "cd $(git rev-parse --show-toplevel) && husky web/.husky"] {
        let p = Project::governed();
        p.write("web/package.json", &format!(r#"{{"scripts": {{"prepare": "{prepare}"}}}}"#));
        p.write("web/.husky/install.mjs", "");
        p.run("git add web && gantry hook install").exits(1).says("web/.husky/pre-push");
    }
}

#[test]
fn the_advice_for_lefthook_names_a_skipped_hook_and_another_syntax() {
    let p = Project::governed().with_file("lefthook.toml", "[pre-push]\nskip = true\n");
    p.run("gantry hook install").exits(1).says("nothing in it runs").says("Those lines are YAML");
}
