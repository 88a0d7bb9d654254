use super::{Exit, context, environment};
use crate::finding::Result;
use crate::mcp::{self, Session};
use crate::verify::{Choice, Request, Source};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run an MCP server on standard input and output, for the repository of the current folder
    Serve,
}

pub fn run(Command::Serve: Command) -> Result<Exit> {
    let mission = environment::mission_variable().map(|name| Choice { name, source: Source::Env });
    let request = Request { mission, ..context::plain_request()? };
    mcp::serve(Session::new(context::current_dir()?, request, environment::is_executor()))?;
    Ok(0)
}
