use indexmap::IndexMap;

use super::{Exit, context, environment, output};
use crate::ecosystem::usual;
use crate::finding::{Code, Result, fail};
use crate::git::Repo;
use crate::law::Law;
use crate::law::config::RequireMission;
use crate::law::contract::normalise_paths;
use crate::legislate::init::{self, Setup, Workflow};
use crate::legislate::{ci, survey, team};
use crate::report::text::{BOLD, DIM, GREEN};
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// Accept what is proposed, without asking
    #[arg(long, short)]
    yes: bool,
    /// Also write the settings for a team that works through pull requests, or add those that are missing
    #[arg(long)]
    team: bool,
    /// Set up only the checks that need no mission, and install git's hooks for them
    #[arg(long, conflicts_with_all = ["skill", "ci_runs"])]
    no_missions: bool,
    /// A skill, which is a named area of the repository, and the paths that its missions may edit, such as ui=src/ui,tests; repeat for more [default: from the repository's layout]
    #[arg(long, value_name = "KEY=ROOT[,ROOT…]", value_parser = parse_skill)]
    skill: Vec<(String, Vec<String>)>,
    /// The gate, which is the command that work must pass, such as "npm test" [default: from the repository's layout]
    #[arg(long, value_name = "COMMAND")]
    gate_command: Option<String>,
    /// Also write a CI job that verifies every pull or merge request
    #[arg(long, value_name = "PLATFORM")]
    ci: Option<ci::Platform>,
    /// The git repository that the job builds gantry from [default: the platform's variable GANTRY_SOURCE]
    #[arg(long, value_name = "URL", requires = "ci")]
    ci_source: Option<String>,
    /// The tag or commit that the job builds
    #[arg(long, value_name = "REV", requires = "ci", default_value = concat!("v", env!("CARGO_PKG_VERSION")))]
    ci_rev: String,
    /// A release's archive for the job's machine, which the job downloads instead of building gantry
    #[arg(long, value_name = "URL", requires_all = ["ci", "ci_sha256"], conflicts_with = "ci_source")]
    ci_archive: Option<String>,
    /// The SHA-256 checksum that the archive must have
    #[arg(long, value_name = "CHECKSUM", requires = "ci_archive", value_parser = parse_checksum)]
    ci_sha256: Option<String>,
    /// Also write a job in which an agent carries out each mission that is pushed
    #[arg(long, requires = "ci")]
    ci_runs: bool,
}

fn parse_skill(text: &str) -> std::result::Result<(String, Vec<String>), &'static str> {
    let (key, roots) = text.split_once('=').ok_or("write it as ui=src/ui,tests")?;
    if key.trim().is_empty() {
        return Err("the skill needs a name, as in ui=src/ui");
    }
    let roots: Vec<String> = roots.split(',').map(str::to_owned).collect();
    if roots.iter().any(|root| crate::law::paths::clean(root).split('/').next() == Some("..")) {
        return Err("roots are counted from the top of the repository, and must lie inside it");
    }
    Ok((key.trim().to_owned(), normalise_paths(&roots)))
}

/// Also takes the whole line of a `.sha256` file.
fn parse_checksum(text: &str) -> std::result::Result<String, &'static str> {
    match hex::decode(text.split_whitespace().next().unwrap_or_default()) {
        Ok(bytes) if bytes.len() == 32 => Ok(hex::encode(bytes)),
        _ => Err("give the 64 hexadecimal digits from the archive's .sha256 file"),
    }
}

pub fn run(args: Args) -> Result<Exit> {
    environment::refuse_executor("set Gantry up in a repository")?;
    let repo = context::repo()?;
    let (files, _) = repo.work_tree()?;
    let was_governed = Law::is_in(&files)?;
    let mut skills: IndexMap<String, Vec<String>> = IndexMap::new();
    for (key, roots) in &args.skill {
        skills.entry(key.clone()).or_default().extend(roots.iter().cloned());
    }
    let mut setup = Setup {
        skills: if skills.is_empty() { survey::skills(&files)? } else { skills },
        gate: match args.gate_command.clone() {
            None => usual::gate(&files)?,
            given => given.filter(|gate| !gate.trim().is_empty()),
        },
        install: None,
        any_gate: args.gate_command.is_none(),
        require_mission: if args.no_missions { RequireMission::None } else { RequireMission::default() },
        without_missions: args.no_missions,
        workflow: if args.team { Workflow::Team } else { Workflow::Plain },
        ci: args.ci.map(|platform| ci::CiJob {
            platform,
            source: args.ci_source.clone(),
            rev: args.ci_rev.clone(),
            archive: args.ci_archive.clone().zip(args.ci_sha256.clone()),
            with_runs: args.ci_runs,
        }),
    };
    if !was_governed {
        if !args.no_missions {
            setup.install = survey::setup(&files, setup.gate.as_deref())?;
        }
        describe(&setup);
        if !args.yes && output::can_ask() {
            confirm(&mut setup)?;
        }
    } else if args.no_missions && Law::read(&files)?.config.require_mission != RequireMission::None {
        let message = "this repository is set up for missions already, so nothing was written";
        return fail(
            Code::InvalidArgument,
            message,
            "a Planner sets `require_mission: none` in .gitagent/config.yaml",
        );
    } else if !args.skill.is_empty() || args.gate_command.is_some() {
        output::warn("the manifest exists and is kept, so --skill and --gate-command change nothing");
    }

    let comparison = if setup.workflow == Workflow::Team { Some(team::compare(&files)?) } else { None };
    let written = init::write(&files, &setup)?;
    for (path, is_new) in &written {
        if *is_new {
            say!("  {GREEN}wrote{GREEN:#} {path}");
        } else {
            say!("  {DIM}kept  {path}{DIM:#}");
        }
    }
    if let Some(comparison) = &comparison {
        describe_team(comparison);
    }
    let (files, head) = repo.work_tree()?;
    if head.is_some() && repo.default_branch()?.is_none() {
        output::warn(
            "there is no origin/HEAD, main or master to compare work with; run `git remote set-head origin <branch>`, or pass `--base`",
        );
    }
    if let Some(job) = &setup.ci {
        for paragraph in job.advice(&files)? {
            say!("\n{}", paragraph.trim_end());
        }
        if job.source.is_none() && job.archive.is_none() {
            say!("\nSet the CI variable GANTRY_SOURCE to the git URL that the job builds gantry from.");
            if job.platform == ci::Platform::Github {
                say!(
                    "Pull requests from forks cannot read variables. If you get those, write the URL into the job's file."
                );
            }
        }
        if was_governed {
            say!(
                "\nOnly a Planner may add the job. Next, a Planner commits it, in a commit that holds nothing else."
            );
            return Ok(0);
        }
    }
    if was_governed && setup.workflow == Workflow::Team && written.iter().any(|(_, is_new)| *is_new) {
        say!(
            "\nOnly a Planner may change the settings. Next, a Planner commits them, in a commit that holds nothing else."
        );
        return Ok(0);
    }
    if args.no_missions {
        return finish_without_missions(&repo, &setup);
    }
    let law = Law::read(&files)?;
    let mut next = "gantry legislate --from-intent \"<what the work is>\"".to_owned();
    if law.manifest.skills.values().all(|skill| skill.gate_commands.is_empty()) {
        next += " --gate-command \"<your tests>\"";
    }
    if was_governed {
        say!("\nNext, write a mission and approve it:");
    } else {
        say!("\nNext, write a mission and approve it. This commits the files above too:");
    }
    say!("  {BOLD}{next} --commit{BOLD:#}");
    Ok(0)
}

fn finish_without_missions(repo: &Repo, setup: &Setup) -> Result<Exit> {
    // Hooks in a shared folder would run in the user's other repositories too.
    if repo.hooks_setting()?.is_shared {
        say!(
            "\nGit's hooks are shared with your other repositories, so none was installed. `gantry hook install` does that."
        );
    } else {
        say!("");
        super::hook::install_for_git(repo, false)?;
    }
    say!("\nNext, commit the files above, in a commit that holds nothing else.");
    if setup.ci.is_none() {
        say!("For a CI job, run {BOLD}gantry init --no-missions --ci github{BOLD:#} (or gitlab).");
    }
    say!(
        "To check each turn of a coding agent, run {BOLD}gantry hook install --agent claude{BOLD:#} (or another)."
    );
    Ok(0)
}

fn describe(setup: &Setup) {
    for (key, roots) in setup.skills.iter().filter(|_| !setup.without_missions) {
        let roots = if roots.is_empty() { "anywhere".to_owned() } else { roots.join(", ") };
        say!("Skill {BOLD}{}{BOLD:#} may edit {}", printable(key), printable(&roots));
    }
    if let Some(install) = &setup.install {
        say!("A run's work tree is set up with {BOLD}{}{BOLD:#}", printable(install));
    }
    match &setup.gate {
        Some(gate) => say!("The gate is {BOLD}{}{BOLD:#}\n", printable(gate)),
        None if setup.without_missions => {
            say!("No test command was found, so no test will run until the config has `gate_command`\n")
        }
        None => say!("No test command was found, so each mission names its own gate\n"),
    }
}

fn describe_team(comparison: &team::Comparison) {
    if !comparison.missing.is_empty() {
        say!("\nAdded to the config:");
    }
    for line in team::as_yaml(&comparison.missing).lines() {
        say!("  {line}");
    }
    for (key, value) in &comparison.overruled {
        output::warn(&format!(
            "the config sets `{key}` already, and that is kept; teams usually want `{value}`"
        ));
    }
}

fn confirm(setup: &mut Setup) -> Result<()> {
    if !["", "y", "yes"].contains(&&*output::ask("Use these? [Y/n]")?.to_lowercase()) {
        return fail(
            Code::InvalidArgument,
            "nothing was written",
            "choose your own with `--skill` and `--gate-command`",
        );
    }
    setup.require_mission = loop {
        if setup.without_missions {
            break RequireMission::None;
        }
        let question = "Which changes need a mission: those to the paths above (governed), all, or none? [GOVERNED/all/none]";
        match output::ask(question)?.as_str() {
            "" => break RequireMission::default(),
            answer => match answer.parse() {
                Ok(choice) => break choice,
                Err(problem) => output::warn(&problem),
            },
        }
    };
    if setup.workflow == Workflow::Plain && output::confirm("Does a team work here through pull requests?")? {
        setup.workflow = Workflow::Team;
    }
    Ok(())
}
