//! The hooks of coding agents. A `dialect` says how a program is set up and answered, `event` reads what any
//! of them sends, and [`answer`] decides. Every rule about paths and imports is verify's.

mod dialect;
mod edit;
mod event;
mod guard;
mod patch;
mod push;
mod session;
pub mod settings;
mod shell;
mod turn;

use std::path::PathBuf;

pub use dialect::Program;

use crate::finding::{Finding, Reader, Result};
use crate::git::{Oid, Repo};
use crate::law::{Law, pin};
use crate::verify::{Authority, Choice, Request, Source};
use crate::{report, text};
use event::{Event, Moment, Tool};

/// What the hook's process knows besides the event.
pub struct Surroundings {
    /// Where to look for the project if the agent's own directory lies in none. The last is the hook's.
    pub folders: Vec<PathBuf>,
    pub request: Request,
    /// `Planner` where a person may be there to ask.
    pub reader: Reader,
    /// A run verifies between its steps, and some of its agents only plan or review.
    pub is_in_run: bool,
}

#[derive(Debug, PartialEq, Eq)]
enum Answer {
    Silence,
    /// For the model.
    Context(String),
    Refuse(String),
    /// Only the person may allow it.
    Ask(String),
    /// The turn must go on.
    SendBack(String),
    /// For the person. The agent goes on.
    Warn(String),
}

/// What to print. The exit code is always 0, since the programs disagree on what the others mean.
#[derive(Default)]
pub struct Reply {
    pub json: Option<serde_json::Value>,
    pub warning: Option<String>,
}

/// `named` is the program whose settings hold the hook.
pub fn answer(named: Program, input: &str, surroundings: &Surroundings) -> Reply {
    let event = Event::parse(input);
    let program = event.as_ref().ok().and_then(|event| event.guest_of(named)).unwrap_or(named);
    let decide = || {
        let own_folder = event.as_ref().ok().and_then(|event| event.folder.as_ref());
        let Some(project) = Project::find(own_folder.into_iter().chain(&surroundings.folders), surroundings)?
        else {
            return Ok(Answer::Silence);
        };
        // The guest calls its own entries as well.
        if program != named && settings::state(project.repo.root()?, program) != settings::State::Missing {
            return Ok(Answer::Silence);
        }
        decide(program, event.as_ref().map_err(Clone::clone)?, project)
    };
    let answer = decide().unwrap_or_else(|error| failure(&error));
    program.reply(event.as_ref().map_or("", |event| &event.name), answer)
}

/// For a failure before the event is looked at.
pub fn fail_open(program: Program, error: &Finding) -> Reply {
    program.reply("", failure(error))
}

fn failure(error: &Finding) -> Answer {
    let problem = text::printable(&format!("{}; {}", error.message, error.hint));
    Answer::Warn(format!("Gantry's hook checked nothing: {problem}"))
}

fn decide(program: Program, event: &Event, project: Project) -> Result<Answer> {
    let Some(moment) = event.moment else { return Ok(Answer::Silence) };
    match (moment, &event.tool) {
        (Moment::BeforeTool, Tool::Edits(edits)) => guard::edits(project, event, edits),
        (Moment::BeforeTool, Tool::Shell(command)) => {
            if program == Program::Gemini
                && let refusal @ Answer::Refuse(_) = push::judge(&project, command)?
            {
                return Ok(refusal);
            }
            guard::command(project, event, command)
        }
        (Moment::BeforeTool, Tool::Legislation) => Ok(guard::ask(&project, "writes a mission")),
        (Moment::AfterTool, Tool::Shell(_)) => turn::after_command(program, &project, event),
        (Moment::BeforeTool | Moment::AfterTool, _) => Ok(Answer::Silence),
        (Moment::Start, _) => turn::start(&project, event),
        (Moment::Prompt, _) => turn::begin(program, &project, event),
        (Moment::Compaction, _) => turn::note_compaction(&project, event),
        (Moment::Stop, _) if project.surroundings.is_in_run || event.was_cut_short => Ok(Answer::Silence),
        (Moment::Stop, _) => turn::end(&project, event),
    }
}

/// A work tree under Gantry.
struct Project<'s> {
    repo: Repo,
    head: Oid,
    surroundings: &'s Surroundings,
}

impl<'s> Project<'s> {
    fn find<'f>(
        folders: impl IntoIterator<Item = &'f PathBuf>,
        surroundings: &'s Surroundings,
    ) -> Result<Option<Self>> {
        for folder in folders {
            let Ok(Some(repo)) = Repo::around(folder) else { continue };
            let Ok(head) = repo.head() else { continue };
            let has_law = |commit| Law::is_in(&repo.snapshot(commit)?);
            // A branch that deletes the manifest is still judged by the base's.
            if has_law(head)? || repo.branches()?.default().map_or(Ok(false), |base| has_law(base.id))? {
                return Ok(Some(Self { repo, head, surroundings }));
            }
        }
        Ok(None)
    }

    /// The request for the work tree. A chosen mission that HEAD lacks is passed over, since it has no stamp
    /// and would otherwise turn every check into a warning.
    fn request(&self) -> Result<Request> {
        let mut request = self.surroundings.request.clone();
        let committed = self.repo.snapshot(self.head)?;
        let pinned = || Some(Choice { name: pin::read_beside(&committed)?, source: Source::Pin });
        request.mission = request
            .mission
            .or_else(pinned)
            .filter(|choice| choice.load(&Default::default(), &committed).is_ok());
        Ok(request)
    }

    /// What is approved at HEAD. It reads nothing of the work tree.
    fn authority(&self) -> Result<Authority<'_>> {
        let request = Request { head: Some(self.head), merging: self.repo.merge_heads()?, ..self.request()? };
        Authority::open(&self.repo, request)
    }
}

/// Findings for a model, within what every program passes on whole.
fn describe(findings: &[Finding]) -> String {
    const MOST_CHARACTERS: usize = 8000;
    text::shorten(text::without_colour(&report::text::findings(findings)).trim_end(), MOST_CHARACTERS)
}
