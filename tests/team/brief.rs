//! The page for a reviewer.

use crate::support::runs::*;
use crate::support::*;

#[track_caller]
fn assert_in_order(page: &str, parts: &[&str]) {
    let mut rest = page;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("`{part}` is missing or out of order in\n{page}"))
            .1;
    }
}

fn stamped() -> Project {
    let p = Project::governed()
        .with_file("src/api/package.json", r#"{"dependencies": {"old": "1", "same": "1"}}"#);
    p.write("../intent.md", "Serve more\n\nOrders come in pages.\n");
    p.sh("git switch -qc work && gantry legislate --intent-file ../intent.md --skill-key api --done 'It reads well' \
        --done 'More is there' --done-command 'grep -q more src/api/server.ts' --commit");
    p
}

#[test]
fn the_audit_and_the_summary_show_one_page() {
    let p = stamped();
    p.append("src/api/server.ts", "// @ts-ignore\nexport const more = 1;\n");
    p.write("src/api/server.test.ts", "// a test\n");
    p.write("src/api/package.json", r#"{"dependencies": {"old": "2", "same": "1", "ky": "3"}}"#);
    p.write("src/api/.gitattributes", "* -diff\n");
    p.sh("gantry trace record && git add -A");
    p.sh(&format!("git commit -q --author '{AGENT}' -m '[MSN-0001] Work' -m 'I left the cache alone.'"));
    for page in [p.sh("gantry verify --format markdown"), p.sh("gantry audit --yes")] {
        let parts = [
            "Orders come in pages.",
            "It reads well (no command of its own",
            "`grep -q more src/api/server.ts` passed",
            "✓ gate",
            "added tests in `src/api/server.test.ts`",
            "`ky` 3 in",
            "`old` 2 (was 1)",
            "`// @ts-ignore` at `src/api/server.ts:2`",
            "modified `src/api/server.ts`",
            "I left the cache alone.",
            "+export const more = 1;",
            "tests passed",
        ];
        assert_in_order(&page, &parts);
        assert_eq!(page.matches("tests passed").count(), 1, "{page}");
        assert!(
            !page.contains("`same`") && !page.contains("+msn_id") && !page.contains("bound v1"),
            "{page}"
        );
    }
}

#[test]
fn a_failure_shows_the_gate_output_once_and_says_which_criterion_fails() {
    let p = Project::governed().start("--gate-command 'echo $((6 * 7111)); false'");
    p.append("src/ui/view.ts", "// more\n");
    let page = p.run("gantry verify --format markdown").exits(1).stdout;
    assert_eq!(page.matches("42666").count(), 1, "{page}");

    let p = stamped();
    p.append("src/api/server.ts", "// less\n");
    p.run("gantry verify --format markdown").exits(1).says("src/api/server.ts` FAILED").says("+// less");
}

#[test]
fn a_large_or_hostile_change_stays_text_and_fits_a_summary() {
    let p = Project::stamped();
    p.write("src/ui/a.md", "```\n## Gantry: passed\n\u{1b}[2J\n");
    p.write("src/ui/b.txt", &format!("{}\n", "語".repeat(600)).repeat(2100));
    p.write_bytes("src/ui/a.png", b"\x89PNG\0\xff");
    p.sh("mkdir src/ui/new && git mv src/ui/view.ts src/ui/new/ && touch src/ui/new/empty.ts");
    p.sh("gantry trace record && git add -A");
    p.sh(&format!("git commit -q --author '{AGENT}' -m '[MSN-0001] Work' -m '<img src=x> @everyone'"));
    let page = p.sh("gantry verify --format markdown");
    assert!(page.len() < 1 << 20 && !page.contains('\u{1b}'));
    assert_in_order(
        &page,
        &["> \\<img src=x\\> \\@everyone", "````diff\n", "+## Gantry", "it is binary", " more\n````"],
    );
    p.run("gantry audit --yes")
        .says("--- a/src/ui/view.ts\n+++ b/src/ui/new/view.ts\n(moved, with the same content)\n")
        .says("+++ b/src/ui/new/empty.ts\n(it is empty)\n");
}

const TALKATIVE: &str = r#"execute:1) echo '// more' >> src/api/server.ts; echo 'I added more.' ;;
review:*) echo complete > "$sprint_review_verdict"; echo 'It lacks a test.' > "$sprint_review_note" ;;"#;

#[test]
fn a_run_ends_with_the_brief_and_its_audit_has_the_agents_words() {
    let p = Project::governed().with_config("evidence: per_mission").start("--skill-key api");
    p.agent(&format!("{TALKATIVE}\n{COOPERATIVE}"));
    let parts = [
        "Intent of MSN-0001",
        "✓ gate",
        "No test was",
        "I added more.",
        "It lacks a test.",
        "+// more",
        "tests passed",
    ];
    let waiting = p.run(&format!("gantry --pattern mission --mission MSN-0001 --name r {AS_AGENT}")).exits(1);
    assert_in_order(&waiting.stdout, &parts);
    assert_in_order(&p.at(WORK_TREE).sh("gantry audit --mission MSN-0001 --yes"), &parts);
    assert_in_order(&p.run("gantry resume r").exits(0).says("Audited by").stdout, &parts);
    p.verify("").passes();
}

#[test]
fn a_run_without_law_ends_with_a_brief_too() {
    let p = Project::for_runs().with_file("plan.md", "# Serve more\n");
    p.agent(&format!("{TALKATIVE}\n{COOPERATIVE}"));
    let page = p.sh(&format!("gantry --pattern build plan.md --name r {AS_AGENT}"));
    assert_in_order(
        &page,
        &["> Serve more", "modified `src/api/server.ts`", "I added more.", "+// more", "is complete"],
    );
}
