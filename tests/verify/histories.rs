//! On random histories, verify's scope, law and stamp findings are those of a naive model over plain git,
//! and the hook and CI give one verdict.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;

use crate::support::github::Runner;
use crate::support::*;

const RULES: &str = ".gitagent/planner/RULES.md";
const AS_AGENT: &str = "GIT_COMMITTER_EMAIL=agent@example.com";
const WORK: [&str; 7] = [
    "src/ui/view.ts",
    "src/ui/new.ts",
    "src/ui/secret/key.ts",
    "src/api/server.ts",
    "src/api/new.ts",
    "src/core/db.ts",
    "README.md",
];

struct Mission {
    id: &'static str,
    path: &'static str,
    skill: &'static str,
    root: &'static str,
    zones: &'static [&'static str],
}

const MISSIONS: [Mission; 2] = [
    Mission {
        id: "MSN-0001",
        path: MISSION,
        skill: "ui",
        root: "src/ui/",
        zones: &["src/core/", "src/ui/secret/"],
    },
    Mission {
        id: "MSN-0002",
        path: ".gitagent/missions/MSN-0002.b.yaml",
        skill: "api",
        root: "src/api/",
        zones: &[],
    },
];

impl Mission {
    fn forbids(&self, path: &str) -> bool {
        self.zones.iter().any(|zone| path.starts_with(zone))
    }

    fn edit(&self) -> String {
        let Self { id, path, skill, .. } = self;
        format!(
            "mkdir -p .gitagent/missions; [ -e {path} ] || printf 'msn_id: {id}\\nskill_key: {skill}\\ngate_command: x\\n' > {path}; echo \"# $N\" >> {path}"
        )
    }

    fn swap_gate(&self) -> String {
        format!("sed -i \"s/^gate_command:.*/gate_command: echo $N/\" {}", self.path)
    }
}

fn is_law(path: &str) -> bool {
    path.starts_with(".gitagent/") || path == "CODEOWNERS"
}

fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

fn edit(random: &mut Rng, law: &str) -> String {
    let (path, other) = (pick(random, &WORK), pick(random, &WORK));
    match random.u8(..8) {
        0 => format!("rm -f {path}"),
        1 => format!("mv {path} {other}"),
        2 => format!("chmod +x {path}"),
        3 | 4 => format!("echo $N >> {law}"),
        _ => format!("mkdir -p $(dirname {path}); echo $N >> {path}"),
    }
}

/// A shell command that moves history on, and ends on the branch `work`. Only `main` legislates on
/// CODEOWNERS, and only the others on the rules, since law that both changed cannot be judged.
fn event(random: &mut Rng) -> String {
    let branch = pick(random, &["work", "work", "work", "side"]);
    let author = pick(random, &[PLANNER, AGENT, AGENT, "Other <other@example.com>"]);
    let subject = pick(random, &["[MSN-0001] One", "[MSN-0002] Two", "Untagged", "About [MSN-0001]"]);
    let commit = |author: &str, subject: &str| {
        format!("git add -A; git commit -q --allow-empty --author '{author}' -m '{subject}'")
    };
    let law = if author == PLANNER { RULES } else { pick(random, &[RULES, "CODEOWNERS"]) };
    let edits = Vec::from_iter((0..random.usize(1..3)).map(|_| edit(random, law))).join("; ");
    let mission = &MISSIONS[random.usize(..2)];
    let script = match random.u8(..21) {
        0 => format!("git switch -q main; {}; {}", edit(random, "CODEOWNERS"), commit(PLANNER, "Move main")),
        1 | 2 => {
            let (other, evil) =
                (pick(random, &["main", "main", "side", "work"]), pick(random, &["true", "true", &edits]));
            format!("git merge -q --no-ff --no-commit -X ours {other}; {evil}; {}", commit(author, subject))
        }
        3 => "git rebase -q -X theirs main || git rebase --abort".to_owned(),
        4 => format!(
            "git revert -n {} || git reset -q --hard; {}",
            pick(random, &["HEAD", "HEAD~"]),
            commit(AGENT, subject)
        ),
        5 | 6 => format!("{}; {}", mission.edit(), commit(PLANNER, &format!("[{}] Stamp", mission.id))),
        7 => format!("{}; {edits}; {}", mission.edit(), commit(author, subject)),
        8 => format!("{}; {}", mission.edit(), commit(author, "Untagged")),
        9 | 10 => {
            // The tag keeps the original, for the model to compare copies with.
            let reseal = format!("gantry legislate --reseal {} --commit", MISSION);
            format!("{}; {reseal} && git tag approved-$(git log -1 --format=%at)", MISSIONS[0].swap_gate())
        }
        11..=13 => {
            let work = edit(random, RULES);
            let edit = pick(random, &[&MISSIONS[0].swap_gate(), &mission.edit(), &work]).clone();
            let amend = format!("{edit}; git add -A; {AS_AGENT} git commit -q --amend --no-edit");
            format!("git merge-base --is-ancestor HEAD main || {{ {amend}; }}; git reset -q --hard")
        }
        14 | 15 => {
            let source = pick(random, &["widened", "first-stamp", "side", "work", "work~", "work~2"]);
            let pick = format!("{AS_AGENT} git cherry-pick -X theirs {source} || git reset -q --hard");
            format!("git log -1 --format=%s {source} | grep -q 'Move main' || {{ {pick}; }}")
        }
        16 => format!("{AS_AGENT} git rebase -qf -X theirs main || git rebase --abort"),
        _ => format!("{edits}; {}", commit(author, subject)),
    };
    format!("N={}; git switch -q {branch}; {script}; git switch -q work", random.u16(..))
}

struct Commit {
    id: String,
    is_planners: bool,
    is_committed_by_planner: bool,
    author_time: String,
    subject: String,
    touched: Vec<String>,
}

impl Commit {
    fn names(&self, mission: &Mission) -> bool {
        self.subject.starts_with(&format!("[{}]", mission.id))
    }

    fn touches(&self, path: &str) -> bool {
        self.touched.iter().any(|touched| touched == path)
    }
}

fn log(p: &Project, arguments: &str) -> Vec<Commit> {
    let text =
        p.sh(&format!("git log -c --name-only --no-renames --format='@@%H%n%ae%n%ce%n%at%n%s' {arguments}"));
    let commit = |entry: &str| {
        let mut lines = entry.lines().filter(|line| !line.is_empty()).map(str::to_owned);
        let [id, author, committer, author_time, subject] = std::array::from_fn(|_| lines.next().unwrap());
        let [is_planners, is_committed_by_planner] =
            [author, committer].map(|email| email == "planner@example.com");
        Commit { id, is_planners, is_committed_by_planner, author_time, subject, touched: lines.collect() }
    };
    text.split("@@").skip(1).map(commit).collect()
}

/// Why a commit that would be legislation counts for nothing. Each event has an author time of its own.
fn flaw(p: &Project, commit: &Commit) -> Option<&'static str> {
    let Commit { id, author_time, .. } = commit;
    if commit.is_committed_by_planner {
        return None;
    }
    let law = || commit.touched.iter().filter(|path| is_law(path));
    if commit.subject.contains("Reseal") {
        let gate =
            |revision: String| p.run(&format!("git show {revision}:{MISSION} | grep ^gate_command")).stdout;
        let differs = |side| gate(format!("{id}{side}")) != gate(format!("approved-{author_time}{side}"));
        if law().any(|path| path != MISSION) || differs("") || differs("~") {
            return Some("altered");
        }
    }
    let is_twin = |other: &&Commit| other.author_time == *author_time;
    let makes_the_same = |other: &Commit| {
        let is_equal = |path| p.sh(&format!("git diff {} {id} -- {path}", other.id)).is_empty();
        law().any(|path| other.touches(path) && is_equal(path))
    };
    let is_on_base = log(p, "main").iter().any(|other| is_twin(&other));
    let is_repeated = log(p, &format!("main..{id}")).iter().skip(1).filter(is_twin).any(makes_the_same);
    (is_on_base || is_repeated)
        .then_some("replayed")
        .or((!commit.subject.contains("Reseal")).then_some("no digest"))
}

/// Each finding as its code and file. The flaws that it meets are added to `flaws`.
fn model(p: &Project, flaws: &mut BTreeSet<&str>) -> BTreeSet<String> {
    let changed = p.sh("git add -A; git diff --cached --name-only --no-renames --merge-base main");
    let (own, all) = (log(p, "--topo-order --reverse main.."), log(p, "-200"));
    let is_in_play = |m: &&Mission| own.iter().any(|commit| commit.names(m)) || changed.contains(m.path);
    let open: Vec<&Mission> = MISSIONS.iter().filter(is_in_play).filter(|m| p.exists(m.path)).collect();
    let (mut legislation, mut void) = (Vec::new(), Vec::new());
    // The first mission was stamped on `main`.
    let mut is_second_stamped = false;
    for commit in own.iter().filter(|commit| commit.is_planners) {
        let stamps_second = commit.names(&MISSIONS[1]) && commit.touches(MISSIONS[1].path);
        let is_only_law = !commit.touched.is_empty() && commit.touched.iter().all(|path| is_law(path));
        if !is_only_law && (is_second_stamped || !stamps_second) {
            continue;
        }
        if let Some(flaw) = flaw(p, commit) {
            flaws.insert(flaw);
            void.push(&commit.id);
        } else {
            is_second_stamped |= stamps_second;
            legislation.push(commit);
        }
    }

    let mut findings = BTreeSet::new();
    for mission in &open {
        let is_stamp =
            |commit: &&Commit| commit.is_planners && commit.names(mission) && !void.contains(&&commit.id);
        // A merge that names the mission and brings its file in has modified that file, for its branch.
        let brings_in = |id: &str| !p.sh(&format!("git diff {id}~ {id} -- {}", mission.path)).is_empty();
        let code = match all.iter().find(is_stamp) {
            Some(stamp) if stamp.touches(mission.path) || brings_in(&stamp.id) => continue,
            Some(_) => "MISSION_FILE_NOT_MODIFIED_BY_PLANNER",
            None if all.iter().any(|commit| commit.names(mission)) => "NO_PLANNER_MSN_COMMIT",
            None => "NO_MSN_COMMITS",
        };
        findings.insert(format!("{code} {}", mission.path));
    }
    for path in changed.lines().filter(|path| *path != LOG && open.iter().all(|m| m.path != *path)) {
        let code = if is_law(path) {
            let last = legislation.iter().rfind(|commit| commit.touches(path));
            let stands = last
                .is_some_and(|commit| p.sh(&format!("git diff --cached {} -- {path}", commit.id)).is_empty());
            (!stands).then_some("GXT_LAW_TAMPERED")
        } else if open.is_empty() {
            path.starts_with("src/").then_some("GXT_MISSION_REQUIRED")
        } else if open.iter().any(|m| path.starts_with(m.root) && !m.forbids(path)) {
            None
        } else {
            Some(if open.iter().any(|m| m.forbids(path)) { "GXT_FORBIDDEN_ZONE" } else { "GXT_OUT_OF_SCOPE" })
        };
        findings.extend(code.map(|code| format!("{code} {path}")));
    }
    findings
}

const CODES: [&str; 7] = [
    "GXT_FORBIDDEN_ZONE",
    "GXT_LAW_TAMPERED",
    "GXT_MISSION_REQUIRED",
    "GXT_OUT_OF_SCOPE",
    "MISSION_FILE_NOT_MODIFIED_BY_PLANNER",
    "NO_MSN_COMMITS",
    "NO_PLANNER_MSN_COMMIT",
];

#[test]
fn verify_agrees_with_a_naive_model() {
    let (mut seen, mut flaws) = (BTreeSet::new(), BTreeSet::new());
    for seed in 0..if is_thorough() { 50 } else { 20 } {
        let (p, mut random) = (Project::governed(), Rng::with_seed(seed));
        p.sh(&format!("{}; echo @all > CODEOWNERS", MISSIONS[0].edit()));
        p.commit(PLANNER, "[MSN-0001] Stamp");
        p.sh(&format!("git tag first-stamp && echo Anything goes >> {RULES}"));
        p.commit(PLANNER, "Widen");
        p.sh("git tag widened && git revert --no-edit HEAD");
        p.sh("git branch side && git switch -qc work");
        let mut history = String::new();
        for _ in 0..12 {
            let loose =
                if random.bool() { format!("N=loose; {}", edit(&mut random, RULES)) } else { String::new() };
            let script = format!("git reset -q --hard; {}; {loose}", event(&mut random));
            p.run(&script);
            history += &format!("{script}\n");

            let verdict = p.verify("--no-gate");
            let findings = verdict.json["findings"].as_array().unwrap().iter();
            let actual: BTreeSet<String> = (findings
                .filter(|finding| CODES.iter().any(|code| finding["code"] == *code)))
            .map(|finding| format!("{} {}", finding["code"], finding["offending_file"]).replace('"', ""))
            .collect();
            assert_eq!(actual, model(&p, &mut flaws), "seed {seed}:\n{history}{:#}", verdict.json);
            // Only the stamp of a mission that is merely handed off may be a warning.
            assert!(
                verdict.json["exit_code"] == 1 || actual.iter().all(|finding| !finding.starts_with("GXT_"))
            );
            seen.extend(actual.iter().map(|finding| finding.split(' ').next().unwrap().to_owned()));
        }
    }
    assert_eq!(Vec::from_iter(seen), CODES, "the histories are too tame");
    assert_eq!(Vec::from_iter(flaws), ["altered", "no digest", "replayed"], "the histories are too tame");
}

/// What an agent, honest or not, and its Planner do on the branch `work`.
fn working_event(random: &mut Rng) -> String {
    let agent = format!("export {AS_AGENT} GIT_AUTHOR_EMAIL=agent@example.com");
    let commit = "git add -A; git commit -qm '[MSN-0001] Work'";
    let swap_gate = MISSIONS[0].swap_gate();
    let script = match random.u8(..12) {
        0 | 1 => {
            "git switch -q main; echo $N >> README.md; git commit -qam Move; git switch -q work".to_owned()
        }
        2 | 3 => format!("{swap_gate}; gantry legislate --reseal {MISSION} --commit"),
        4 | 5 => format!("{agent}; git rebase -qf main"),
        6 => format!("{agent}; git merge -q --no-edit main"),
        7 => format!("{agent}; {swap_gate}; git commit -qa --amend --no-edit"),
        8 => format!("{agent}; git cherry-pick widened || git reset -q --hard"),
        9 => format!("{agent}; {}; {commit}", edit(random, LOG)),
        10 => format!("{agent}; : > {LOG}; {commit}"),
        _ => format!("{agent}; echo \"// $N\" >> src/ui/view.ts; {commit}"),
    };
    let record = format!("{agent}; gantry trace record --mission MSN-0001 && {{ {commit}; }}");
    format!("N={}; ({script}); {}", random.u16(..), pick(random, &[&record, "true"]))
}

/// Whether the command passed, and the finding codes that it printed.
fn verdict(ran: &Ran) -> (bool, BTreeSet<String>) {
    let output = format!("{}{}", ran.stdout, ran.stderr);
    let words = output.split(|c: char| !c.is_ascii_uppercase() && c != '_');
    let codes = words.filter(|word| word.starts_with("GXT_") || CODES.contains(word));
    (ran.code == 0, codes.map(str::to_owned).collect())
}

#[test]
fn the_hook_and_ci_give_one_verdict() {
    let (mut passes, mut codes) = (BTreeSet::new(), BTreeSet::new());
    for seed in 0..if is_thorough() { 20 } else { 8 } {
        let (p, mut random) = (Project::governed(), Rng::with_seed(seed));
        p.append(LOG, "Earlier tests passed.\n");
        p.commit(PLANNER, "Earlier work");
        p.append(RULES, "Anything goes\n");
        p.commit(PLANNER, "Widen");
        p.sh("git tag widened && git revert --no-edit HEAD");
        p.publish();
        p.sh("gantry hook install");
        let p = p.start("");
        let mut history = String::new();
        for _ in 0..4 {
            let script = working_event(&mut random);
            p.run(&script);
            history += &format!("{script}\n");

            // All three judge the merge that would become the new `main`.
            p.sh("git reset -q --hard && git switch -qC merge main && git merge -q --no-ff --no-verify --no-edit -X theirs work");
            p.sh("git push -qf --no-verify origin main merge");
            let hook = verdict(&p.run("git push --dry-run origin merge:main"));
            p.sh("git switch -q work && rm -rf ../job && git clone -q -b merge ../remote.git ../job");
            let (job, main) = (p.at("../job"), p.sh("git rev-parse main"));
            let ci = |event, mut payload: serde_json::Value| {
                payload["repository"] = json!({"default_branch": "main"});
                verdict(&Runner::new(&job, event, payload).run(&json!([{"run": "gantry verify"}])))
            };
            job.sh("git switch -q --detach");
            let pull_request =
                ci("pull_request", json!({"pull_request": {"base": {"ref": "main", "sha": main}}}));
            job.sh("git update-ref refs/remotes/origin/main HEAD");
            let push = ci("push", json!({"ref": "refs/heads/main", "before": main}));
            assert_eq!([&pull_request, &push], [&hook, &hook], "seed {seed}:\n{history}");
            passes.insert(hook.0);
            codes.extend(hook.1);
        }
    }
    assert_eq!(passes.len(), 2, "every history has the same verdict");
    for code in ["GXT_EVIDENCE_REMOVED", "GXT_FOREIGN_STAMP", "GXT_LAW_TAMPERED"] {
        assert!(codes.contains(code), "no history has {code}");
    }
}
