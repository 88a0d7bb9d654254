//! The hooks of coding agents. A `dialect` says how a program is set up and answered, `event` reads what any
//! of them sends, and [`answer`] decides. Every rule about paths and imports is verify's.

mod advice;
mod answer;
mod authorship;
mod briefing;
mod chunks;
mod commit;
mod consent;
mod dialect;
mod edit;
mod event;
mod evidence;
mod guard;
mod patch;
mod project;
mod push;
mod session;
pub mod settings;
mod shell;
mod tools;
mod turn;
mod turn_end;

pub use answer::HookOutput;
pub use consent::Consent;
pub use dialect::Program;
pub use project::HookProcess;

use crate::finding::{Finding, Result};
use crate::text;
use answer::HookAnswer;
use dialect::Moment;
use event::Event;
use project::Project;
use tools::Tool;

/// `named` is the program whose settings hold the hook.
pub fn answer(named: Program, input: &str, surroundings: &HookProcess) -> HookOutput {
    let event = Event::parse(input);
    let program = event.as_ref().ok().and_then(|event| event.guest_of(named)).unwrap_or(named);
    let decide = || {
        let own_folder = event.as_ref().ok().and_then(|event| event.folder.as_ref());
        let Some(found) = project::find(named, own_folder.into_iter().chain(&surroundings.folders))? else {
            return Ok(HookAnswer::Silence);
        };
        // The guest calls its own entries as well.
        if program != named
            && !matches!(
                settings::state(found.0.root()?, program),
                settings::State::Missing | settings::State::TooLarge
            )
        {
            return Ok(HookAnswer::Silence);
        }
        decide(&Project::new(found, program, event.as_ref().map_err(Clone::clone)?, surroundings)?)
    };
    let answer = decide().unwrap_or_else(|error| failure(&error));
    program.reply(event.as_ref().ok().and_then(|event| event.name.as_deref()), answer)
}

/// For a failure before the event is looked at.
pub fn fail_open(program: Program, error: &Finding) -> HookOutput {
    program.reply(None, failure(error))
}

fn failure(error: &Finding) -> HookAnswer {
    let problem = text::printable(&format!("{}; {}", error.message, error.hint));
    HookAnswer::Warn(format!("Gantry's hook checked nothing: {problem}"))
}

fn decide(project: &Project) -> Result<HookAnswer> {
    let event = project.event;
    let Some(moment) = event.moment else { return Ok(HookAnswer::Silence) };
    if !matches!((moment, &event.tool), (Moment::BeforeTool | Moment::AfterTool, Tool::Other))
        && consent::withdraw(&project.repo, event)
        && moment != Moment::AfterTool
    {
        project.remember(|session| session.was_refused = true)?;
    }
    match (moment, &event.tool) {
        (Moment::BeforeTool, Tool::Edits(edits)) => guard::edits(project, &project.folder(), edits),
        (Moment::BeforeTool, Tool::Shell(command)) => guard::command(project, command),
        (Moment::BeforeTool, Tool::Legislation) => Ok(guard::legislation(project)),
        (Moment::BeforeTool, Tool::MayWrite(edits)) => guard::other_tool(project, edits),
        (Moment::AfterTool, Tool::Shell(_) | Tool::MayWrite(_)) => turn::after_command(project),
        (Moment::BeforeTool | Moment::AfterTool, _) => Ok(HookAnswer::Silence),
        (Moment::Start, _) => turn::start(project),
        (Moment::Prompt, _) => turn::begin(project),
        (Moment::Compaction, _) => turn::note_compaction(project),
        (Moment::Stop, _) if project.surroundings.is_in_run || event.was_cut_short => Ok(HookAnswer::Silence),
        (Moment::Stop, _) => turn_end::end(project),
    }
}
