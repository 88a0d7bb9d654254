//! What a person is shown when their agent wants to approve a mission.

use super::{Args, allowance, plan_reseal};
use crate::cli::{context, contract, environment};
use crate::finding::Result;
use crate::git;
use crate::law::Law;
use crate::law::mission::MissionFile;
use crate::law::scope::Scope;
use crate::legislate::reseal::Resealed;
use crate::legislate::{draft, proposal, stamp};
use crate::text::{self, printable};

impl Args {
    pub fn terms(&self) -> Result<String> {
        let repo = context::repo()?;
        let allowance = allowance(&repo, self)?;
        let (files, head) = repo.work_tree()?;
        let law = Law::read(&files)?;
        stamp::require_planner(&files, environment::planner_emails().as_deref())?;
        if let Some(people) = self.people.change()? {
            return Ok(format!("approve this change to the rules?\n  {}", people.summary()));
        }
        let mut terms = match &self.reseal {
            Some(name) => reseal_question(&law, &plan_reseal(&files, &law, name, &allowance, true)?)?,
            None => {
                let mut order = self.new.order(&repo, allowance)?;
                if self.new.from_intent {
                    let proposal = proposal::propose(&files, &law, &order)?;
                    proposal.give_to(&mut order, proposal.terms());
                }
                format!("approve this mission?{}", whole_mission(&law, &draft::draft(&files, &law, &order)?)?)
            }
        };
        let mut tests = Vec::new();
        for path in stamp::uncommitted_tests(&files, head, &law, &self.with_tests)? {
            let version = files.entry(&path)?.map_or("deleted".to_owned(), |entry| git::short(entry.id));
            tests.push(format!("{path} ({version})"));
        }
        let is_set_up = head.map_or(Ok(false), |head| Law::is_in(&repo.snapshot(head)?))?;
        let further = [
            ("reason", self.reason.as_deref().map(text::collapse_whitespace)),
            ("its tests", (!tests.is_empty()).then(|| tests.join(", "))),
            ("held out", self.new.holdout.clone()),
            ("and", (!is_set_up).then(|| "Gantry's set-up, which is not committed yet".to_owned())),
        ];
        terms.extend(further.into_iter().filter_map(|(label, value)| Some(row(label, &value?))));
        Ok(terms)
    }
}

fn row(label: &str, value: &str) -> String {
    format!("\n  {label:10}  {}", printable(value))
}

fn whole_mission(law: &Law, file: &MissionFile) -> Result<String> {
    // An intent must not push the limits out of sight, or pass its own lines off as those.
    const MOST_CHARACTERS: usize = 1000;
    let intent =
        text::shorten(&text::collapse_whitespace(file.whole_intent().unwrap_or_default()), MOST_CHARACTERS);
    let limits = contract::limits(&file.mission, &Scope::of(file, law)?);
    let rows = [row(&file.id().to_string(), &intent)].into_iter();
    Ok(rows.chain(limits.iter().map(|(label, value)| row(label, value))).collect())
}

fn reseal_question(law: &Law, resealed: &Resealed) -> Result<String> {
    let file = &resealed.file;
    if let Some(added) = resealed.newly_allowed.as_ref().filter(|_| !resealed.reopened) {
        let title = row(&file.id().to_string(), file.intent().unwrap_or_default());
        let lists = [("also edit", &added.paths), ("and import", &added.imports)];
        let rows = lists
            .iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(label, list)| row(label, &list.join(", ")));
        return Ok(format!("widen this mission?{title}{}", String::from_iter(rows)));
    }
    let question =
        if resealed.reopened { "open this finished mission again?" } else { "approve this mission?" };
    let changes: String = resealed.difference.iter().flatten().map(|line| row("changed", line)).collect();
    Ok(format!("{question}{}{changes}", whole_mission(law, file)?))
}
