mod question;

use super::context::{self, CaseArgs};
use super::criteria::CriteriaArgs;
use super::order::OrderArgs;
use super::{Exit, environment, interrogate, output, people, propose};
use crate::finding::Result;
use crate::git::{self, Repo, Snapshot};
use crate::law::allowance::Allowance;
use crate::law::catalog::Catalog;
use crate::law::holdout::Holdout;
use crate::law::mission::{Adapter, MissionFile};
use crate::law::scope::Scope;
use crate::law::{Law, pin};
use crate::legislate::draft::{self, LegislationLock};
use crate::legislate::order::Order;
use crate::legislate::reseal::{self, Resealed};
use crate::legislate::stamp::{self, StampCommit};
use crate::report::text::{self as render, BOLD, GREEN};
use crate::text::{self, printable};
use crate::worker;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    new: NewMission,
    /// Update this mission after you have edited it, instead of writing a new one. With --commit, approve it again, and reopen it if it was closed
    #[arg(long, value_name = "FILE|MSN-ID", conflicts_with_all = ["IntentArgs", "done", "done-command", "msn", "gate_success_substring", "contract_file", "interrogation_file", "from_intent", "gate_adapter", "prove", "holdout", "allow_duplicate", "out"])]
    reseal: Option<String>,
    /// Let this mission edit one more path, written from the top of the repository; repeat for more
    #[arg(long, value_name = "PATH")]
    allow: Vec<String>,
    /// Let this mission import a package that its contract does not allow; repeat for more
    #[arg(long, value_name = "NAME")]
    allow_import: Vec<String>,
    /// Approve the mission by committing it. That commit is its stamp [default: print the command that makes it]
    #[arg(long)]
    pub commit: bool,
    /// Why the mission must change. The person who is asked sees it, and the stamp keeps it
    #[arg(long, value_name = "TEXT", requires = "reseal")]
    reason: Option<String>,
    #[command(flatten)]
    people: people::Args,
    /// An uncommitted test file or folder to commit with the mission, so that the work must pass it as you wrote it; repeat for more
    #[arg(long, value_name = "PATH", value_parser = context::path_pattern)]
    with_tests: Vec<String>,
}

#[derive(clap::Args)]
struct NewMission {
    #[command(flatten)]
    order: OrderArgs,
    #[command(flatten)]
    criteria: CriteriaArgs,
    /// Have Gantry propose the paths, imports and gate from the intent and the repository, for you to approve or edit
    #[arg(long, conflicts_with = "contract_file")]
    from_intent: bool,
    /// Approve the proposal without being asked
    #[arg(long, short)]
    yes: bool,
    /// The tool whose errors to pick out of a failed gate's output: generic, tsc or eslint
    #[arg(long, value_name = "ADAPTER")]
    gate_adapter: Option<Adapter>,
    /// A git repository of held-out tests, which the work must pass and the agent cannot read; add #NAME for a branch or a tag
    #[arg(long, value_name = "URL", requires = "holdout_command")]
    holdout: Option<String>,
    /// The shell command that runs the held-out tests
    #[arg(long, value_name = "COMMAND", requires = "holdout")]
    holdout_command: Option<String>,
    /// A test file or folder whose old version the work need not pass, from the top of the repository; repeat for more
    #[arg(long, value_name = "PATH", value_parser = context::path_pattern)]
    may_change_tests: Vec<String>,
    /// Require the work to bring a test that fails on the old code and passes on the new
    #[arg(long)]
    prove: bool,
    /// Accept an id that another mission has, as when you move missions between repositories
    #[arg(long)]
    allow_duplicate: bool,
    /// The mission's file, inside .gitagent/missions/ [default: named after its id and intent]
    #[arg(long, value_name = "FILE")]
    out: Option<String>,
}

/// What a stamp does. Its name starts the commit's subject.
#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Legislate,
    Reseal,
}

impl Verb {
    fn name(self) -> &'static str {
        match self {
            Verb::Legislate => "Legislate",
            Verb::Reseal => "Reseal",
        }
    }
}

impl Args {
    pub fn answer_yes(&mut self) {
        self.new.yes = true;
    }
}

pub fn run(args: Args) -> Result<Exit> {
    if args.commit {
        environment::refuse_executor("stamp a mission")?;
    }
    let repo = context::repo()?;
    let allowance = allowance(&repo, &args)?;
    let (files, head) = repo.work_tree()?;
    let law = Law::read(&files)?;
    if args.commit {
        stamp::require_planner(&files, environment::planner_emails().as_deref())?;
    }
    if let Some(change) = args.people.change()? {
        return people::enact(&repo, &change);
    }
    let tests = stamp::uncommitted_tests(&files, head, &law, &args.with_tests)?;
    if let Some(name) = &args.reseal {
        let turn = LegislationLock::wait(&repo)?;
        let file = reseal(&turn.files, &law, name, &allowance, args.commit)?;
        return finish(&turn, &law, &file, &tests, Verb::Reseal, &args).map(|()| 0);
    }
    let Some(order) = settle(&files, &law, &args.new, allowance)? else {
        say!("Nothing was written.");
        return Ok(1);
    };
    // The turn starts after the questions, so that nobody waits for a Planner to answer them.
    let turn = LegislationLock::wait(&repo)?;
    let file = write_new(&turn, &law, &order)?;
    finish(&turn, &law, &file, &tests, Verb::Legislate, &args).map(|()| 0)
}

fn allowance(repo: &Repo, args: &Args) -> Result<Allowance> {
    let paths = args.allow.iter().map(|typed| context::path_from_top(repo, typed)).collect::<Result<_>>()?;
    let allowance =
        Allowance { paths, imports: args.allow_import.clone(), tests: args.new.may_change_tests.clone() };
    if args.reseal.is_some() && !allowance.is_empty() {
        environment::refuse_executor("widen a mission")?;
    }
    Ok(allowance)
}

impl NewMission {
    /// Without the held-out tests, which must be looked up in another repository.
    fn order(&self, repo: &Repo, allowance: Allowance) -> Result<Order> {
        let mut order = Order {
            gate_adapter: self.gate_adapter.unwrap_or_default(),
            prove: self.prove,
            allow_duplicate: self.allow_duplicate,
            out: self.out.as_ref().map(|out| context::mission_name(repo, out)).transpose()?,
            done: self.criteria.0.clone(),
            ..self.order.order(repo)?
        };
        order.allowance.paths.extend(allowance.paths);
        order.allowance.imports.extend(allowance.imports);
        order.allowance.tests.extend(allowance.tests);
        Ok(order)
    }
}

/// `None` if the Planner quits.
fn settle(files: &Snapshot, law: &Law, args: &NewMission, allowance: Allowance) -> Result<Option<Order>> {
    let holdout = args.holdout.as_ref().zip(args.holdout_command.as_ref());
    let holdout = holdout.map(|(url, command)| Holdout::seal(files.repo, url, command)).transpose()?;
    let mut order = Order { holdout, ..args.order(files.repo, allowance)? };
    if args.from_intent && !propose::settle(files, law, &mut order, args.yes)? {
        return Ok(None);
    }
    if output::can_ask() {
        draft::outline(files, law, &order)?;
        interrogate::converse(files, law, &mut order)?;
    }
    Ok(Some(order))
}

fn write_new(turn: &LegislationLock, law: &Law, order: &Order) -> Result<MissionFile> {
    let file = draft::draft(&turn.files, law, order)?;
    turn.write(&file)?;
    say!("{GREEN}Wrote{GREEN:#} {}", printable(&file.path));
    super::contract::describe(&file.mission, &Scope::of(&file, law)?);
    Ok(file)
}

fn plan_reseal(
    files: &Snapshot,
    law: &Law,
    name: &str,
    allowance: &Allowance,
    fresh: bool,
) -> Result<Resealed> {
    let file = Catalog::default().load(files, &context::mission_name(files.repo, name)?)?;
    let case = CaseArgs { mission: Some(file.path.clone()), ..CaseArgs::default() };
    let standing = reseal::standing(case.open(files.repo));
    reseal::plan(files, law, &file, standing.as_ref(), allowance, fresh)
}

fn reseal(
    files: &Snapshot,
    law: &Law,
    name: &str,
    allowance: &Allowance,
    fresh: bool,
) -> Result<MissionFile> {
    let resealed = plan_reseal(files, law, name, allowance, fresh)?;
    resealed.write(files.repo.root()?, fresh)?;
    let file = &resealed.file;
    say!("{GREEN}Resealed{GREEN:#} {}", printable(&file.path));
    match resealed.difference.as_deref() {
        None => super::contract::describe(&file.mission, &Scope::of(file, law)?),
        Some([]) => say!("Apart from its evidence, it is the same as the approved version."),
        Some(lines) => {
            say!("It differs from the approved version:");
            lines.iter().for_each(|line| say!("  {}", printable(line)));
        }
    }
    if resealed.reopened {
        say!("The mission was closed. It is open again, and its rows wait for new evidence.");
    }
    Ok(resealed.file)
}

fn finish(
    turn: &LegislationLock,
    law: &Law,
    file: &MissionFile,
    tests: &[String],
    verb: Verb,
    args: &Args,
) -> Result<()> {
    output::err(&render::findings(&draft::warnings(&turn.files, law, file)?));
    output::err(&render::findings(&draft::uncommitted_law(turn, file)?));
    let files = &turn.files;
    let mut stamp = StampCommit::plan(files, turn.head, law, file, tests, verb.name())?;
    if let Some(reason) = &args.reason {
        stamp.give_reason(law, reason);
    }
    if args.commit {
        let commit = git::short(stamp.commit(files)?);
        say!("{GREEN}Stamped{GREEN:#} in {commit}: {}", printable(&stamp.message));
        if !tests.is_empty() {
            say!("These now count as the base's tests: {}", printable(&text::list(tests)));
        }
        if pin::read(files.repo).is_some_and(|pin| pin != file.path) {
            output::warn(&format!(
                "another mission is pinned; `gantry mission pin {}` moves the pin",
                file.id()
            ));
        }
        if environment::agent_mark().is_some() {
            say!("\nThe person has approved it. {}", worker::way_to_finish(file.id()));
        } else if verb == Verb::Reseal {
            // The work may be done by now, or be a run's.
            say!(
                "\n{BOLD}gantry verify{BOLD:#} says what the work still needs. If a run waits for this, {BOLD}gantry resume{BOLD:#} goes on."
            );
        } else {
            say!(
                "\nNext: do the work and commit it. Then {BOLD}gantry audit{BOLD:#} checks it, and shows it to you."
            );
        }
    } else if verb == Verb::Reseal || environment::agent_mark().is_some() {
        let tests: String =
            tests.iter().map(|path| format!(" --with-tests {}", text::shell_word(path))).collect();
        say!(
            "\nNext, a Planner approves it. From an agent, this works only if its hook asks the person:\n  gantry legislate --reseal {}{tests} --commit",
            text::shell_word(&file.path)
        );
    } else {
        let is_at_top = context::current_dir()?
            .canonicalize()
            .is_ok_and(|here| files.repo.root().is_ok_and(|root| here == root));
        let cd = if is_at_top {
            String::new()
        } else {
            format!("cd {} && ", text::shell_word(&files.repo.root()?.to_string_lossy()))
        };
        say!(
            "\nNext, a Planner approves it with this commit, which is its stamp. An agent must not make it:\n  {cd}{}",
            stamp.command()
        );
    }
    Ok(())
}
