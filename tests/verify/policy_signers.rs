//! The signers of the pinned policy vouch for the next one.

use crate::support::*;

const REFUSAL: &str = "GXT_POLICY_SIGNATURE_INVALID";

/// Commits a policy that names `signers` in `~/<folder>`, signed with `key` unless that is empty.
fn publish(p: &Project, folder: &str, signers: &str, key: &str) {
    let source = p.at(&format!("../{folder}"));
    let head = "schema_version: 1.0.0\norg_id: acme\npolicy_id: base\nversion: 1\n";
    source.write("ORG-POLICY.yaml", &format!("{head}signers: [{signers}]\n"));
    let sign = if key.is_empty() { String::new() } else { format!("-S$HOME/{key}") };
    source.sh(&format!("git init -q && git add -A && git commit -q --allow-empty -m Policy {sign}"));
}

/// Git trusts the keys of `ann` and `bob`, and the pinned policy names only `ann`.
fn pinned() -> Project {
    let p = Project::governed();
    p.sh("for n in ann bob; do ssh-keygen -q -t ed25519 -N '' -f ~/$n && echo $n $(cat ~/$n.pub) >> ~/signers; done");
    p.sh("git config --global gpg.format ssh && git config --global gpg.ssh.allowedSignersFile ~/signers");
    publish(&p, "policy", "{principal: ann}", "ann");
    p.sh("gantry policy pull --url ~/policy");
    p.with_file("README.md", "")
}

#[test]
#[ignore = "needs ssh-keygen"]
fn no_way_of_moving_the_pin_gets_round_them() {
    let p = pinned();
    publish(&p, "policy", "", "");
    publish(&p, "other", "{principal: bob}", "bob");
    for before in ["true", "rm -r .gitagent/history", "rm .gitagent/foreman/POLICY.pointer.yaml"] {
        p.sh(before);
        for flags in ["--update", "--ref main", "--url ~/other"] {
            p.run(&format!("gantry policy pull {flags}")).exits(2).says(REFUSAL).says("(ann)");
        }
    }
    p.sh("rm -rf ~/policy");
    p.run("gantry policy pull --url ~/other").exits(2).says(REFUSAL).says("cannot be had");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn they_can_hand_over_and_move_the_policy() {
    let p = pinned();
    publish(&p, "policy", "{principal: bob}", "ann");
    p.sh("mv ~/policy ~/moved && rm -r .gitagent/history && gantry policy pull --url ~/moved");
    p.commit(PLANNER, "Pin the policy");
    p.sh("gantry policy pull --update");
    publish(&p, "moved", "", "ann");
    p.run("gantry policy pull --update").exits(2).says(REFUSAL);
    publish(&p, "moved", "", "bob");
    p.sh("gantry policy pull --update");
}
