//! The sandbox. Each project here lies in the temporary folder, which must not open it to agents.

#![cfg(target_os = "linux")]

use std::os::unix::net::UnixListener;

use crate::support::runs::*;
use crate::support::*;

const ONE_AGENT: &str =
    "[patterns.main]\nsteps = [{ name = \"work\", type = \"agent\", prompt = \"review\" }]";

/// A project whose one agent step runs `script`.
fn project(config: &str, script: &str) -> Project {
    let p = Project::with_pattern(ONE_AGENT).with_file(".gantry/config.toml", config);
    p.write("../agent.sh", &format!("set -e\ncat > prompt.txt\n{script}\n"));
    p.sandboxed()
}

/// Runs each line, and lists those that succeed in `allowed.txt`.
fn attempts(lines: &[&str]) -> String {
    let lines = lines.join("\n");
    format!(
        ": > allowed.txt\nwhile read -r line; do\n\
        if sh -c \"$line\" < /dev/null; then echo \"$line\" >> allowed.txt; fi\ndone <<'END'\n{lines}\nEND"
    )
}

#[test]
fn an_agent_works_in_its_checkout_its_state_and_temporary_files() {
    let script = r#"echo more >> README.md
        mkdir new; mv src/api/server.ts new; rm src/core/db.ts
        git status --short > "$GANTRY_STATE/status"; git diff > "$GANTRY_STATE/diff"; git log > /dev/null
        file=$(mktemp); echo "$TMPDIR" > "$file"; mv "$file" temporary.txt
        git init -q "$TMPDIR/own"; git -C "$TMPDIR/own" commit -q --allow-empty -m Own
        echo said > /dev/stderr"#;
    let p = project("", script);
    p.go("").completes("work");
    assert!(p.read(&format!("{BOOK}/state/status")).contains(" M README.md"));
    assert!(p.read(&format!("{BOOK}/state/diff")).contains("+more"));
    assert!(p.exists("new/server.ts") && !p.exists("src/core/db.ts"));
    assert!(!p.exists(p.read("temporary.txt").trim()), "the step's temporary folder was left behind");
    assert!(p.read("prompt.txt").contains("## Your sandbox"));
}

#[test]
fn a_mission_is_carried_out_and_its_agent_can_check_the_scope() {
    let p = Project::governed().start("").sandboxed();
    p.pattern(ONE_AGENT);
    let script = "echo '// more' | tee -a src/ui/view.ts src/core/db.ts\n\
        gantry verify --no-gate --json > \"$GANTRY_STATE/report\"\n\
        git show HEAD:src/core/db.ts > src/core/db.ts";
    p.write("../agent.sh", script);
    p.go("--mission MSN-0001").exits(0);
    let report = p.read(&format!("{BOOK}/state/report"));
    assert!(report.contains("FORBIDDEN") && report.contains("src/core/db.ts"), "{report}");
    assert!(p.read("src/ui/view.ts").contains("// more"));
    p.verify("").passes();
}

#[test]
fn only_the_sandbox_keeps_an_agent_from_what_is_the_users() {
    let writes = [
        "echo x > ~/project/ignored.txt",
        "truncate -s 0 ~/project/.env",
        "ln -s ~/project/.env link && echo x >> link",
        "ln ~/project/.env hard-link",
        "rm ~/project/.env",
        "echo x > ~/project/.gantry/runs/r/note",
        "git -C ~/project branch stray",
        "git -C ~/project config stray.key x",
        "git config --global stray.key x",
        "echo x > ~/project/.git/hooks/stray",
        "echo x > ~/second/stray",
        "echo x > ~/.profile",
    ];
    for (config, allowed) in [("", &[][..]), ("sandbox = false", &writes[..])] {
        let p = project(config, &attempts(&writes)).with_file(".gitignore", ".env\nignored.txt\n");
        p.sh("echo secret > .env; mkdir -p .git/hooks; git worktree add -q ../second");
        p.go("").completes("work");
        assert_eq!(Vec::from_iter(p.read("allowed.txt").lines()), allowed);
        assert_eq!(p.read("prompt.txt").contains("## Your sandbox"), allowed.is_empty());
    }
}

#[test]
fn a_shared_temporary_folder_is_writable_unless_something_of_the_users_lies_in_it() {
    let write = "touch ~/shared/file";
    for (set_up, allowed) in [
        ("true", write),
        ("git worktree add -q ../shared/second", ""),
        ("git config core.hooksPath ~/shared/hooks", ""),
        ("mv ~/.gitconfig ~/shared/config; ln -s shared/config ~/.gitconfig", ""),
    ] {
        let p = project("", &attempts(&[write]));
        p.sh(&format!("mkdir ~/shared; {set_up}"));
        p.run(&format!("TMPDIR=~/shared gantry --pattern ../p.toml --name r --json {AS_AGENT}"))
            .completes("work");
        assert_eq!(p.read("allowed.txt").trim(), allowed, "{set_up}");
    }
}

#[test]
fn the_writable_lists_of_the_config_and_of_the_chosen_harness_are_granted() {
    let config = r#"writable = ["~/.cache/tool", "../beside", "$STORE/a", "${UNSET:-~/fallback}/b", "~/one.txt", "~/absent.json"]
        [harnesses.base]
        command = "false"
        writable = ["~/.base"]
        [harnesses.own]
        command = "sh ~/agent.sh"
        like = "base"
        writable = ["~/.own"]"#;
    let granted = [".cache/tool/x", "beside/x", "store/a/x", "fallback/b/x", "one.txt", ".base/x", ".own/x"];
    let others = [".cache/x", "store/x", "absent.json", ".codex/x"];
    let writes: Vec<String> =
        granted.iter().chain(&others).map(|path| format!("echo x > ~/{path}")).collect();
    let p = project(config, &attempts(&Vec::from_iter(writes.iter().map(String::as_str))));
    p.sh("touch ~/one.txt; mkdir ~/.codex");
    p.run("STORE=~/store gantry --pattern ../p.toml --name r --json --harness own").completes("work");
    assert_eq!(Vec::from_iter(p.read("allowed.txt").lines()), writes[..granted.len()]);
    assert!(!p.exists("../absent.json"));
}

#[test]
fn a_writable_entry_that_is_unclear_or_opens_the_users_repository_is_refused() {
    let p = project("", "");
    p.sh("ln -s project/.git ~/link");
    for (entry, reason) in [
        ("~", "could then change your checkout"),
        ("", "could then change your checkout"),
        (".git/hooks", "could then change your checkout"),
        ("~/link/refs", "could then change your checkout"),
        ("~/missing/../project", "could then change your checkout"),
        ("~/.config", "could then change your git config"),
        ("$UNSET/cache", "`UNSET` is not set"),
        ("${HOME", "has no `}`"),
        ("~other/cache", "a `/` must follow"),
    ] {
        p.write(".gantry/config.toml", &format!("writable = ['{entry}']"));
        p.go("").exits(2).says(reason);
        assert!(!p.exists(BOOK));
    }
}

#[test]
fn a_harness_whose_folder_holds_the_checkout_stops_the_run() {
    let p = project("[harnesses.own]\ncommand = 'touch ~/ran'\nwritable = ['~']", "");
    p.run("gantry --pattern ../p.toml --name r --json --harness own")
        .stops("step", "")
        .says("could then change your checkout");
    assert!(!p.exists("../ran"));
}

#[test]
fn an_agent_is_not_told_of_key_agents_and_a_command_step_is_not_confined() {
    let p = project("", "env > env.txt; ls -A \"$GNUPGHOME\" > keys.txt");
    p.pattern(
        r#"[patterns.main]
        steps = [
          { name = "work", type = "agent", prompt = "review" },
          { name = "after", type = "command", run = "echo $SSH_AUTH_SOCK > ~/socket" },
        ]"#,
    );
    p.write("../.gnupg/pubring.kbx", "");
    let variables = "SSH_AUTH_SOCK=~/ssh SSH_AGENT_PID=0 GPG_AGENT_INFO=~/gpg GNUPGHOME=~/.gnupg";
    p.run(&format!("{variables} gantry --pattern ../p.toml --name r --json {AS_AGENT}"))
        .completes("work after");
    let environment = p.read("env.txt");
    assert!(!environment.contains("SSH_A") && !environment.contains("GPG_AGENT_INFO"), "{environment}");
    assert_eq!(p.read("keys.txt"), "");
    assert!(p.read("../socket").ends_with("/ssh\n"));
}

#[test]
#[ignore = "needs python3"]
fn a_gate_reaches_any_socket_and_an_agent_only_its_own_and_listed_ones_where_the_kernel_can_limit_that() {
    use landlock::{AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr};
    let connect = "import socket, sys\npath = sys.argv[1]\nserver = socket.socket(socket.AF_UNIX)\n\
        if sys.argv[2:]:\n  server.bind(path)\n  server.listen()\nsocket.socket(socket.AF_UNIX).connect(path)\n";
    let lines = [
        "python3 ~/connect.py $TMPDIR/own.sock serve",
        "python3 ~/connect.py ~/listed.sock",
        "python3 ~/connect.py ~/shared/keys.sock",
    ];
    let p = project(
        &format!("writable = ['~/listed.sock']\ngate = '{} && touch $GANTRY_STATE/gate-connected'", lines[2]),
        &attempts(&lines),
    );
    p.needs("python3");
    p.write("../connect.py", connect);
    p.sh("mkdir ~/shared");
    let _servers =
        ["listed.sock", "shared/keys.sock"].map(|name| UnixListener::bind(p.home().join(name)).unwrap());
    p.run(&format!("TMPDIR=~/shared gantry --pattern ../p.toml --name r --json {AS_AGENT}"))
        .completes("work");
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let allowed = if strict.handle_access(AccessFs::ResolveUnix).is_ok() { &lines[..2] } else { &lines[..] };
    assert_eq!(Vec::from_iter(p.read("allowed.txt").lines()), allowed);
    assert!(p.exists(&format!("{BOOK}/state/gate-connected")));
}

#[test]
#[ignore = "needs git-lfs"]
fn git_status_and_diff_work_on_a_changed_lfs_file() {
    let p = project("", "echo two > a.bin; git status --short > status.txt; git diff > diff.txt");
    p.needs("git-lfs");
    p.sh("git lfs install && git lfs track '*.bin' && echo one > a.bin");
    p.commit(PLANNER, "Add a large file");
    p.go("").completes("work");
    assert!(p.read("status.txt").contains(" M a.bin"));
    assert!(p.read("diff.txt").contains("+oid sha256:"));
    assert_eq!(p.read("a.bin"), "two\n");
}

#[test]
fn in_place_the_checkout_is_writable_and_the_rest_is_not() {
    let lines = ["git stash -qu && git stash pop -q", "touch ~/outside"];
    let p = project(
        "",
        &attempts(&lines[1..]).replace(": > allowed.txt", &format!("{}; : > allowed.txt", lines[0])),
    );
    p.sh("git worktree add -q ../second");
    let p = p.at("../second");
    p.go("--in-place").completes("work");
    assert_eq!((p.read("allowed.txt"), p.exists("../outside")), (String::new(), false));
}

#[test]
fn whatever_runs_the_agents_code_unasked_is_confined_unless_the_sandbox_is_turned_off() {
    for (variable, flag, config, is_confined) in [
        ("", "", "", true),
        ("GANTRY_NO_SANDBOX=0", "", "", true),
        ("GANTRY_NO_SANDBOX=1", "", "sandbox = true", false),
        ("", "--no-sandbox", "", false),
        ("", "", "sandbox = false", false),
    ] {
        let config = format!("gate = 'sh gate.sh gate'\nsetup = 'sh gate.sh setup'\n{config}");
        let p = project(&config, "echo 'touch ~/wrote-$1; true' > gate.sh; touch a.log; mkdir empty")
            .with_file("gate.sh", "");
        p.script(".git/hooks/pre-commit", "sh gate.sh pre-commit\n");
        p.script(".git/hooks/post-merge", "sh gate.sh post-merge; touch .git/merged\n");
        p.run(&format!("{variable} gantry --pattern ../p.toml --name r --json {AS_AGENT} --may-change-tests gate.sh {flag}"))
            .completes("work");
        let expected = if is_confined { "" } else { "gate post-merge pre-commit setup" };
        assert_eq!(p.sh("ls ~ | sed -n s/wrote-//p | xargs; test -e .git/merged"), expected);
    }
}

#[test]
fn a_refused_write_is_named_with_the_setting_that_allows_it() {
    let p = project("gate = 'touch ~/tool/gate'", "touch work; mkdir ~/tool/agent || true");
    p.sh("mkdir ~/tool");
    let ran = p
        .go("")
        .stops("gate", "work")
        .says("/tool/agent; to allow it, a person adds the folder to `writable`");
    assert!(p.read(&format!("{BOOK}/state/given/findings.txt")).contains("/tool/gate; to allow it"), "{ran}");
    p.append(".gantry/config.toml", "\nwritable = ['~/tool']");
    p.resume("").exits(0);
}

#[test]
fn the_gate_at_the_end_of_a_turn_is_confined_and_the_agent_cannot_turn_that_off() {
    let stop = r#"echo '{"hook_event_name": "Stop", "session_id": "s"}' | gantry hook agent claude"#;
    let p = Project::governed().with_file("gate.sh", "sh src/ui/check.sh\n").start("").sandboxed();
    p.write("src/ui/check.sh", "touch made.log ~/outside; status=$?; rm made.log && exit $status");
    p.run(stop).exits(0).says("/outside; to allow it");
    p.write(".gantry/config.toml", "sandbox = false");
    p.run(stop).exits(0);
    assert!(!p.exists("../outside"));
    p.sh("rm -r .gantry");
    p.run(&format!("export GANTRY_NO_SANDBOX=1; {stop}")).exits(0);
    assert!(p.exists("../outside"));
    without_landlock(&p, "gantry hook install --agent claude").exits(0).says("cannot make a sandbox");
    assert!(!p.run("gantry hook install --agent claude").stderr.contains("sandbox"));
}

#[test]
fn a_read_only_git_directory_stops_neither_recording_nor_a_comparison_of_tests() {
    let p = Project::governed()
        .with_file("src/ui/a.test.sh", "true\n")
        .with_file("gate.sh", "sh src/ui/a.test.sh\n")
        .start("");
    p.sh("git switch -q main; git worktree add -q ../second work; mkdir ~/tmp");
    let p = p.at("../second");
    p.sh("echo '# More' >> src/ui/a.test.sh; echo '// More' >> src/ui/view.ts");
    let script =
        "export TMPDIR=~/tmp; ! touch ~/project/.git/a && gantry trace record >&2 && gantry verify --json";
    let (mut command, open) = (p.command(script), [p.root.clone(), p.home().join("tmp"), "/dev".into()]);
    // Landlock binds one thread and its children.
    let thread = std::thread::spawn(move || {
        use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};
        let writes = AccessFs::from_write(ABI::V3);
        let ruleset = Ruleset::default().handle_access(writes).unwrap().create().unwrap();
        ruleset.add_rules(path_beneath_rules(open, writes)).unwrap().restrict_self().unwrap();
        command.output().unwrap()
    });
    Verdict::new(Ran::new(script, thread.join().unwrap())).passes().check("tests", "passed");
}

/// Runs a script as on a kernel without Landlock: a seccomp filter fails its first system call.
fn without_landlock(p: &Project, script: &str) -> Ran {
    use nix::libc::{self, sock_filter, sock_fprog};
    let instruction = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_landlock_create_ruleset as u32),
        instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    // A filter binds one thread and its children, so it gets a thread of its own.
    let mut command = p.command(script);
    let thread = std::thread::spawn(move || {
        nix::sys::prctl::set_no_new_privs().unwrap();
        let program = sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
        // SAFETY: the kernel only reads `program` and `filter`, which outlive the call.
        assert_eq!(unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program) }, 0);
        command.output().unwrap()
    });
    Ran::new(script, thread.join().unwrap())
}

#[test]
fn a_kernel_without_landlock_neither_starts_nor_resumes_a_sandboxed_run() {
    let p = project("", "exit 1");
    let start = format!("gantry --pattern ../p.toml --name r --json {AS_AGENT}");
    without_landlock(&p, &start).exits(2).says("Linux 6.2 or later").says("--no-sandbox");
    assert!(!p.exists(BOOK));
    p.go("").stops("step", "work!");
    without_landlock(&p, "gantry resume r").exits(2).says("Linux 6.2 or later");
    without_landlock(&p, "gantry resume r --json --no-sandbox").stops("step", "work!");
}
