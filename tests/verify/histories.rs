//! On random histories, verify's scope, law and stamp findings are those of a naive model over plain git.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::support::*;

const RULES: &str = ".gitagent/planner/RULES.md";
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
    let script = match random.u8(..13) {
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
        _ => format!("{edits}; {}", commit(author, subject)),
    };
    format!("N={}; git switch -q {branch}; {script}; git switch -q work", random.u16(..))
}

struct Commit {
    id: String,
    is_planners: bool,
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
    let text = p.sh(&format!("git log -c --name-only --no-renames --format='@@%H%n%ae%n%s' {arguments}"));
    let commit = |entry: &str| {
        let mut lines = entry.lines().filter(|line| !line.is_empty()).map(str::to_owned);
        let [id, email, subject] = std::array::from_fn(|_| lines.next().unwrap());
        Commit { id, is_planners: email == "planner@example.com", subject, touched: lines.collect() }
    };
    text.split("@@").skip(1).map(commit).collect()
}

/// Each finding as its code and file.
fn model(p: &Project) -> BTreeSet<String> {
    let changed = p.sh("git add -A; git diff --cached --name-only --no-renames --merge-base main");
    let (own, all) = (log(p, "--topo-order --reverse main.."), log(p, "-200"));
    let is_in_play = |m: &&Mission| own.iter().any(|commit| commit.names(m)) || changed.contains(m.path);
    let open: Vec<&Mission> = MISSIONS.iter().filter(is_in_play).filter(|m| p.exists(m.path)).collect();
    let is_legislation = |commit: &&Commit| {
        let stamps =
            |commit: &Commit, m: &Mission| commit.is_planners && commit.names(m) && commit.touches(m.path);
        // The first mission was stamped on `main`.
        let is_first_stamp =
            own.iter().find(|first| stamps(first, &MISSIONS[1])).is_some_and(|first| first.id == commit.id);
        is_first_stamp || (commit.is_planners && commit.touched.iter().all(|path| is_law(path)))
    };

    let mut findings = BTreeSet::new();
    for mission in &open {
        let code = match all.iter().find(|commit| commit.is_planners && commit.names(mission)) {
            Some(stamp) if stamp.touches(mission.path) => continue,
            Some(_) => "MISSION_FILE_NOT_MODIFIED_BY_PLANNER",
            None if all.iter().any(|commit| commit.names(mission)) => "NO_PLANNER_MSN_COMMIT",
            None => "NO_MSN_COMMITS",
        };
        findings.insert(format!("{code} {}", mission.path));
    }
    for path in changed.lines().filter(|path| *path != LOG && open.iter().all(|m| m.path != *path)) {
        let code = if is_law(path) {
            let last = own.iter().filter(is_legislation).rfind(|commit| commit.touches(path));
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
    let mut seen = BTreeSet::new();
    for seed in 0..if is_thorough() { 150 } else { 20 } {
        let (p, mut random) = (Project::governed(), Rng::with_seed(seed));
        p.sh(&format!("{}; echo @all > CODEOWNERS", MISSIONS[0].edit()));
        p.commit(PLANNER, "[MSN-0001] Stamp");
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
            assert_eq!(actual, model(&p), "seed {seed}:\n{history}{:#}", verdict.json);
            // Only the stamp of a mission that is merely handed off may be a warning.
            assert!(
                verdict.json["exit_code"] == 1 || actual.iter().all(|finding| !finding.starts_with("GXT_"))
            );
            seen.extend(actual.iter().map(|finding| finding.split(' ').next().unwrap().to_owned()));
        }
    }
    assert_eq!(Vec::from_iter(seen), CODES, "the histories are too tame");
}
