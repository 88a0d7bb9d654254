//! `gantry legislate`, for who is a Planner and who needs no mission.

use indexmap::IndexSet;

use super::Exit;
use crate::finding::{Code, Result, fail};
use crate::git::{self, Repo};
use crate::law::mistakes::entries::{Holds, slip_in};
use crate::legislate::draft::LegislationLock;
use crate::legislate::people::People;
use crate::report::text::GREEN;
use crate::text::printable;

#[derive(clap::Args)]
#[group(id = "people", requires = "commit", conflicts_with_all = ["IntentArgs", "reseal", "from_intent", "allow", "allow_import", "may_change_tests", "with_tests"])]
pub struct Args {
    /// Make this person a Planner, instead of writing a mission; repeat for more
    #[arg(long, value_name = "EMAIL")]
    add_planner: Vec<String>,
    /// Let the commits of this author pass without a mission, instead of writing one; repeat for more
    #[arg(long, value_name = "EMAIL")]
    exempt: Vec<String>,
}

impl Args {
    /// `None` if neither flag is given.
    pub fn change(&self) -> Result<Option<People>> {
        let is_address = |word: &&String| {
            slip_in(word, Holds::Emails).is_none()
                && !word.contains(|c: char| c.is_whitespace() || c.is_control() || ",<>#".contains(c))
        };
        if let Some(word) = self.add_planner.iter().chain(&self.exempt).find(|word| !is_address(word)) {
            let hint = "give the address that their commits have, which `git log --format=%ae` shows";
            return fail(Code::InvalidArgument, format!("`{word}` is not one email address"), hint);
        }
        let distinct = |emails: &[String]| Vec::from_iter(IndexSet::<_>::from_iter(emails.iter().cloned()));
        let people = People { planners: distinct(&self.add_planner), exempt: distinct(&self.exempt) };
        Ok((!people.planners.is_empty() || !people.exempt.is_empty()).then_some(people))
    }
}

pub fn enact(repo: &Repo, people: &People) -> Result<Exit> {
    match people.enact(&LegislationLock::wait(repo)?)? {
        Some(commit) => {
            say!("{GREEN}Committed{GREEN:#} {}: {}", git::short(commit), printable(&people.summary()));
            say!("It counts once it is on the default branch.");
        }
        None => say!("The rules say that already, so nothing was written."),
    }
    Ok(0)
}
