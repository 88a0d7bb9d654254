//! Whatever happens to a run, each of the user's bytes is still somewhere, and the run can be finished.

use std::time::Duration;

use crate::support::runs::*;
use crate::support::*;

/// The gate makes the ignored folders that the user then saves files in. The agent uses the stash, and fails on request.
fn scenario() -> Project {
    let p = Project::with_pattern(
        r#"[patterns]
        main.steps = [{ type = "for", list = { directory = "tasks" }, body = "task" }]
        task.steps = [{ name = "work", type = "agent", prompt = "execute" }, { name = "gate", type = "gate" }]"#,
    );
    p.write(
        "gate.sh",
        "mkdir -p data vendor node_modules; date >> data/log; touch vendor/made node_modules/made\n",
    );
    p.write("package.json", "{}");
    p.write(".gitignore", "data/\nvendor/\nnode_modules/\n.env*\n");
    p.write("../agent.sh", "echo $task_name >> src/ui/view.ts; sleep 0.05; test ! -e ~/stop\n");
    p.with_tasks("a b c d")
}

#[test]
fn kills_stops_and_resumes_among_the_users_own_edits_lose_none_of_them() {
    for seed in 0..if is_thorough() { 6 } else { 2 } {
        let (p, mut random, is_in_place) = (scenario(), fastrand::Rng::with_seed(seed), seed % 2 == 1);
        let flags = if is_in_place { "--in-place" } else { "" };
        let (mut story, mut words, mut stashes) = (Vec::new(), Vec::new(), Vec::new());
        p.write("../stop", "");
        p.go(flags).exits(1);
        for round in 0..8 {
            let is_own = is_in_place || random.bool();
            let place = if is_own { p.clone() } else { p.at(WORK_TREE) };
            let word = format!("users-word-{round}");
            let file = random
                .choice([
                    "data/mine",
                    "data/log",
                    "vendor/mine",
                    "node_modules/mine",
                    ".env",
                    "notes",
                    "README.md",
                ])
                .unwrap();
            if !place.exists("") {
                break;
            }
            place.append(file, &format!("{word}\n"));
            if is_own && file == "README.md" && random.bool() {
                stashes.push(p.sh("git stash -q; git rev-parse stash"));
            }
            words.push(word);
            let ending = random.choice(["KILL", "KILL", "INT", "stop"]).unwrap();
            story.push(format!("{file} in {}, then {ending}", place.root.display()));
            p.sh(if ending == "stop" { "touch ~/stop" } else { "rm -f ~/stop" });
            // In place, the run asks before it undoes what may be the user's.
            let running = p.spawn(&format!(
                "exec gantry resume r --json {}",
                if random.bool() { "--keep-changes" } else { "" }
            ));
            if ending == "stop" {
                running.wait();
            } else {
                std::thread::sleep(Duration::from_millis(random.u64(0..500)));
                running.signal(ending);
            }
        }
        // The user's own uncommitted edit of README.md may be in the way of the run's.
        let ran = p.run("rm -f ~/stop; gantry resume r --json --keep-changes || { git stash -qu; gantry resume r --json; }");
        let ran = if ran.stdout.contains("\"resolve\"") { ran } else { ran.exits(0) };
        let everything = p.sh(&format!(
            "git fsck --no-dangling >&2 && git log -p --all --full-history -m $(git stash list --format=%H)
            grep -rhs users-word . {WORK_TREE} --exclude-dir=.git; true"
        ));
        for word in words {
            assert!(everything.contains(&word), "seed {seed} lost {word}: {story:#?}\n{ran}");
        }
        let stashed = p.sh("git stash list --format=%H");
        assert!(stashes.iter().all(|stash| stashed.contains(stash)), "seed {seed}: {story:#?}");
    }
}

/// A file that was never synced may come back empty, or with its length and only zeros.
#[test]
fn a_run_resumes_when_all_that_it_does_not_sync_is_damaged() {
    for damage in [
        "truncate -s 0 \"$file\"",
        "cp -p \"$file\" ~/was; head -c $(wc -c < ~/was) /dev/zero > \"$file\"; touch -r ~/was \"$file\"",
    ] {
        let p = scenario();
        p.write("../agent.sh", "echo $task_name >> src/ui/view.ts; [ $task_name != c ] || ! mkdir ~/killed || { git commit -qam Own; kill -9 $PPID; }; true");
        assert!(p.go("").was_killed());
        p.sh(&format!(
            "{{ find {WORK_TREE} -type f ! -name gantry-owner; find {BOOK}/state {BOOK}/steps {BOOK}/PROGRESS.md .git/gantry/views/r/gantry-index -type f; }} |
            while read -r file; do chmod u+w \"$file\"; {damage}; done
            printf '\\0\\0\\0\\0\"}}\\n' >> {BOOK}/journal.jsonl"
        ));
        p.resume("").completes("work gate work gate");
        assert!(p.read("src/ui/view.ts").ends_with("12;\na\nb\nc\nd\n"));
        p.sh("git fsck");
    }
}

#[test]
#[ignore = "needs strace"]
fn what_a_resume_needs_is_synced_before_it_gets_its_name() {
    let p = scenario();
    p.needs("strace");
    let calls = "fsync,fdatasync,sync_file_range,?rename,?renameat,renameat2,?link,linkat,write";
    p.sh(&format!("strace -f -qq -y -o ~/calls -e signal=none -e trace={calls} gantry --pattern ../p.toml --name r {AS_AGENT}"));
    let path_of = |line: &str| line.split(['<', '>']).nth(1).map(str::to_owned);
    let (mut unsynced, mut named) = (Vec::<String>::new(), 0);
    for line in p.read("../calls").lines() {
        let call = line.split_whitespace().nth(1).unwrap_or_default();
        if call.starts_with("write(") {
            assert!(
                !unsynced.iter().any(|path| path.ends_with("journal.jsonl")),
                "a line was not synced before {line}"
            );
            unsynced.extend(path_of(line).filter(|path| path.contains("/project/")));
        } else if call.contains("sync") {
            unsynced.retain(|path| Some(path) != path_of(line).as_ref());
        } else if let [_, from, _, to, ..] = line.split('"').collect::<Vec<_>>()[..]
            && ["/objects/", "/refs/", "/lists/"].iter().any(|folder| to.contains(folder))
            && !to.contains("tmp_objdir")
        {
            named += 1;
            assert!(!unsynced.iter().any(|path| path.ends_with(from)), "not synced before {line}");
        }
    }
    assert!(named > 20, "only {named} files were named");
}
