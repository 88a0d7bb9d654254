//! A week of a team on GitHub. Each pull request is judged as one, squashed, and judged again as a push.

use serde_json::{Value, json};

use crate::support::github::Runner;
use crate::support::*;

const LEAD: &str = "planner@example.com";
const DEVELOPER: &str = "dev@example.com";
const ON_CALL: &str = "oncall@example.com";
const BOT: &str = "49699333+dependabot[bot]@users.noreply.github.com";
const AS_GITHUB: &str = "export GIT_COMMITTER_NAME=GitHub GIT_COMMITTER_EMAIL=noreply@github.com";

struct Team {
    /// Has Gantry's hooks, and commitlint as `commit-msg`.
    laptop: Project,
    /// Where GitHub merges, and where the jobs run.
    hub: Project,
}

struct PullRequest {
    number: u32,
    branch: &'static str,
    title: &'static str,
    opener: &'static str,
}

impl Team {
    fn new() -> Self {
        let p = Project::ungoverned("");
        p.needs("commitlint");
        p.write(".commitlintrc.yml", "extends: ['@commitlint/config-conventional']\n");
        p.write("package.json", "{\"dependencies\": {\"react\": \"18.0.0\"}}\n");
        p.write("CHANGELOG.md", "# Changes\n\n## UI\n\n## Other\n\n## API\n");
        p.commit(PLANNER, "chore: set up");
        p.sh("gantry init --yes --team --skill app=src --gate-command 'sh gate.sh'");
        let people =
            format!("break_glass: [{ON_CALL}]\nexempt: [{{authors: ['{BOT}'], paths: [package.json]}}]\n");
        p.append(CONFIG, &people);
        p.commit(PLANNER, "chore: adopt gantry");
        p.publish();
        p.sh("gantry hook install && git clone -q ../remote.git ../hub");
        let lint = format!("#!/bin/sh\nNODE_PATH='{}' exec commitlint --edit \"$1\"\n", setting("NODE_PATH"));
        p.script(".git/hooks/commit-msg", &lint);
        let hub = p.at("../hub");
        // GitHub knows no merge drivers.
        hub.write(".git/info/attributes", "* merge=text\n");
        Self { laptop: p, hub }
    }

    fn branch(&self, name: &str) {
        self.laptop.sh(&format!("git fetch -q --prune && git switch -q --no-track -c {name} origin/main"));
    }

    /// The developer records the evidence, commits, verifies and pushes.
    #[track_caller]
    fn finish(&self, mission: &str, subject: &str) {
        let commit = format!("git add -A && git commit -qm '{subject}' --trailer 'Mission: {mission}'");
        let script = format!("gantry trace record && {commit} && gantry verify && git push -q origin HEAD");
        self.laptop.sh_as(DEVELOPER, &script);
    }

    #[track_caller]
    fn job(&self, event: &str, mut payload: Value) -> Verdict {
        payload["repository"] = json!({"default_branch": "main"});
        let steps = json!([{"run": "gantry verify --json --ci --fetch --head HEAD"}]);
        Verdict::new(Runner::new(&self.hub, event, payload).run(&steps))
    }

    /// The job of a pull request runs on GitHub's merge of it.
    #[track_caller]
    fn check(&self, branch: &str) -> Verdict {
        self.hub.sh(&format!(
            "{AS_GITHUB} GIT_AUTHOR_EMAIL={DEVELOPER} && git fetch -q --prune && git switch -q --detach origin/main \
            && git merge -q --no-ff --no-edit origin/{branch}"
        ));
        let [base, head] = ["HEAD^1", "HEAD^2"].map(|name| self.hub.sh(&format!("git rev-parse {name}")));
        self.job(
            "pull_request",
            json!({"pull_request": {"head": {"sha": head}, "base": {"ref": "main", "sha": base}}}),
        )
    }

    /// Squashes with the commits' messages, deletes the branch, and runs the job of the push.
    #[track_caller]
    fn squash(&self, pull_request: &PullRequest) -> Verdict {
        let PullRequest { number, branch, title, opener } = pull_request;
        let before = self.hub.sh("git rev-parse origin/main");
        self.hub.sh(&format!(
            "{AS_GITHUB} GIT_AUTHOR_EMAIL='{opener}' && git switch -q -C main origin/main && git merge -q --squash origin/{branch} \
            && git commit -q --allow-empty -m '{title} (#{number})' -m \"$(git log --reverse --no-merges --format='* %B' ..origin/{branch})\" \
            && git push -q origin main origin/{branch}:refs/pull/{number}/head :{branch}"
        ));
        self.job("push", json!({"ref": "refs/heads/main", "before": before}))
    }

    /// Both jobs must pass in this phase.
    #[track_caller]
    fn land(&self, phase: &str, pull_request: PullRequest) {
        self.check(pull_request.branch).passes_as(phase);
        self.squash(&pull_request).passes_as(phase);
    }
}

#[test]
#[ignore = "needs commitlint"]
fn a_week_passes_without_a_wrong_refusal() {
    let team = Team::new();
    let p = &team.laptop;

    // Monday: two missions side by side, one of which is pushed before it is done.
    team.branch("spinner");
    p.sh("gantry legislate --from-intent 'Stop the spinner in view.ts' --yes --commit \
        --done 'It stops' --done-command 'grep -q stops src/ui/view.ts' && git push -q origin HEAD");
    p.append("src/ui/view.ts", "// BROKEN\n");
    p.sh_as(
        DEVELOPER,
        "git commit -qam 'fix: begin' --trailer 'Mission: MSN-0001' && git push -q origin HEAD",
    );
    team.check("spinner").fails("GATE_FAILED TRACE_PENDING");
    p.replace("src/ui/view.ts", "BROKEN", "stops");
    p.replace("CHANGELOG.md", "## UI\n", "## UI\n- The spinner stops.\n");
    team.finish("MSN-0001", "fix: stop the spinner");

    team.branch("port");
    p.sh("gantry legislate --from-intent 'Change the port in server.ts' --yes --commit");
    p.replace("src/api/server.ts", "port = 1", "port = 80");
    p.append("CHANGELOG.md", "- The port is 80.\n");
    p.append("README.md", "It listens on port 80.\n");
    p.write("port.ini", "80\n");
    p.verify("").says("gantry legislate --reseal MSN-0002 --allow port.ini --commit");
    p.sh("gantry legislate --reseal MSN-0002 --allow port.ini --commit");
    team.finish("MSN-0002", "feat: listen on port 80");

    // Tuesday: a mission is stacked on the first, and a reviewer's suggestion is applied to the second.
    p.sh("git switch -qc theme spinner");
    p.sh("gantry legislate --from-intent 'Add a theme to view.ts' --allow-import scule --yes --commit");
    p.replace("src/ui/view.ts", "export const v1 = 1;", "import 'scule';\nexport const v1 = 1;");
    team.finish("MSN-0003", "feat: add a theme");
    p.verify("--mission MSN-0003").passes();
    team.check("theme").passes();

    team.hub.sh(&format!(
        "{AS_GITHUB} GIT_AUTHOR_EMAIL={DEVELOPER} && git switch -q port && echo '// HTTP' >> src/api/server.ts \
        && git commit -qam 'Apply suggestions from code review' && git push -q"
    ));
    team.check("port").passes().warns("TRACE_STALE");

    // Wednesday: all three land, and none needs an update from main.
    team.land(
        "full",
        PullRequest { number: 1, branch: "spinner", title: "fix: stop the spinner", opener: LEAD },
    );
    team.land("full", PullRequest { number: 2, branch: "port", title: "feat: port 80", opener: DEVELOPER });
    p.sh("git fetch -q --prune");
    p.replace("src/ui/view.ts", "v2 = 2", "v2 = 0");
    team.finish("MSN-0003", "fix: darken the theme");
    team.land(
        "full",
        PullRequest { number: 3, branch: "theme", title: "feat: add a theme", opener: DEVELOPER },
    );

    // Thursday: a bot bumps a dependency, a Planner changes the law, and the port is taken back.
    team.hub.sh(&format!(
        "{AS_GITHUB} GIT_AUTHOR_EMAIL='{BOT}' && git switch -qc bump && sed -i.old s/18.0.0/18.0.1/ package.json \
        && rm package.json.old && git commit -qam 'chore(deps): bump react' && git push -q origin HEAD"
    ));
    team.land(
        "no_mission",
        PullRequest { number: 4, branch: "bump", title: "chore(deps): bump react", opener: BOT },
    );

    team.branch("audits");
    p.append(CONFIG, "require_audit: true\n");
    p.sh("git commit -qam 'chore: require audits' && git push -q origin HEAD");
    team.land(
        "legislated",
        PullRequest { number: 5, branch: "audits", title: "chore: require audits", opener: LEAD },
    );

    team.branch("undo");
    p.sh("git revert --no-edit \"$(git log -1 --format=%H --grep '(#2)')\" && gantry verify && git push -q origin HEAD");
    team.land(
        "no_mission",
        PullRequest { number: 6, branch: "undo", title: "revert: port 80", opener: LEAD },
    );

    // Friday: an emergency and its audit, and then a mission that needs an audit too.
    team.branch("hotfix");
    let fix =
        "git commit -qam 'fix: reconnect' -m 'Break-Glass: the site is down' && git push -q origin HEAD";
    p.sh_as(ON_CALL, &format!("echo '// retry' >> src/core/db.ts && {fix}"));
    team.land(
        "break_glass",
        PullRequest { number: 7, branch: "hotfix", title: "fix: reconnect", opener: ON_CALL },
    );

    team.branch("review");
    p.run("gantry mission list").says("the site is down");
    p.sh("gantry audit --break-glass --yes && git push -q origin HEAD");
    team.land("no_mission", PullRequest { number: 8, branch: "review", title: "chore: audit", opener: LEAD });

    team.branch("pool");
    assert!(!p.sh("gantry mission list").contains("the site is down"));
    p.sh("gantry legislate --from-intent 'Pool the connections in db.ts' --yes --commit");
    p.append("src/core/db.ts", "// pool\n");
    p.sh_as(
        DEVELOPER,
        "gantry trace record && git add -A && git commit -qm 'feat: pool' && git push -q origin HEAD",
    );
    team.check("pool").fails("AUDIT_REQUIRED");
    p.sh("gantry audit --yes && git push -q origin HEAD");
    team.land("full", PullRequest { number: 9, branch: "pool", title: "feat: pool", opener: DEVELOPER });

    // Work that an administrator merges in spite of a red check is refused again.
    team.branch("sneak");
    p.sh_as(
        DEVELOPER,
        "echo '// more' >> src/core/db.ts && git commit -qam 'fix: more' --trailer 'Mission: MSN-0004'",
    );
    p.run("git push origin HEAD").exits(1).says("GXT_MISSION_REQUIRED");
    p.sh("git push -q --no-verify origin HEAD");
    team.check("sneak").fails("MISSION_REQUIRED");
    team.squash(&PullRequest { number: 10, branch: "sneak", title: "fix: more", opener: LEAD })
        .fails("MISSION_REQUIRED");
}
