use super::{Exit, context, environment};
use crate::authority::Request;
use crate::finding::Result;
use crate::mcp::{self, McpSession};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run an MCP server on standard input and output, for the repository of the current folder
    Serve,
}

pub fn run(Command::Serve: Command) -> Result<Exit> {
    let request = Request { mission: context::mission_from_variable(), ..context::plain_request()? };
    let reuse = environment::reuse(crate::gate::Reuse::Comparisons);
    mcp::serve(McpSession::new(context::current_dir()?, request, environment::is_executor(), reuse))?;
    Ok(0)
}
