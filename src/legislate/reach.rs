//! Where a proposal lets the work go, and what of the intent it leaves out.

use std::collections::{BTreeMap, BTreeSet};

use super::companions;
use super::mentions::{self, Mention};
use super::prohibitions;
use super::tree::{self, Tree};
use crate::ecosystem;
use crate::finding::{Code, Finding, Result};
use crate::law::Law;
use crate::law::allowance::{self, Allowance};
use crate::law::contract::normalise_paths;
use crate::law::manifest::{Skill, Tier};
use crate::law::paths::{PathSet, clean};
use crate::legislate::order::Order;
use crate::text;

/// Entries, and the reason for each.
pub type Lines = BTreeMap<String, String>;

/// The paths that the Planner has named.
pub struct Named {
    in_intent: BTreeSet<Mention>,
    /// With `--path`.
    given: Vec<String>,
    /// Those that the intent names only to keep the work away from them.
    spared: Vec<String>,
}

impl Named {
    pub fn of(tree: &Tree, order: &Order) -> Self {
        let given: Vec<String> = order.paths.iter().map(|path| clean(path)).collect();
        let intent = prohibitions::part(&order.intent);
        let in_intent = mentions::find(tree, &intent.wanted);
        let spared =
            mentions::find(tree, &intent.prohibited).into_iter().filter(|one| !in_intent.contains(one));
        let spared = spared.filter_map(|mention| match mention {
            Mention::Path(path) if !given.contains(&path) => Some(path),
            _ => None,
        });
        Self { spared: spared.collect(), in_intent, given }
    }

    fn paths(&self) -> impl Iterator<Item = &String> {
        let in_intent = self.in_intent.iter().filter_map(|mention| match mention {
            Mention::Path(path) => Some(path),
            _ => None,
        });
        in_intent.chain(&self.given)
    }

    /// The smallest skill that may edit more of these paths than the skill `guess` may, and a reason.
    pub fn better_skill(&self, tree: &Tree, law: &Law, guess: &str) -> Result<Option<(String, String)>> {
        let (mut skills, mut held_by_guess) = (Vec::new(), 0);
        for (key, skill) in &law.manifest.skills {
            let (roots, zones) =
                (PathSet::new(&skill.roots())?, PathSet::ignoring_case(&skill.forbidden_zones)?);
            let code = self.paths().filter(|path| is_code(tree, path));
            let held = Vec::from_iter(code.filter(|path| roots.covers(path) && !zones.covers(path)));
            if key == guess {
                held_by_guess = held.len();
            }
            // To name a path is no reason for a skill that is trusted less, or that may edit anywhere.
            if !held.is_empty() && !skill.tmvc_roots.is_empty() && skill.trust_threshold < Tier::Three {
                skills.push((held, tree.files.iter().filter(|file| roots.covers(file)).count(), key));
            }
        }
        let best = skills.into_iter().min_by_key(|(held, size, _)| (std::cmp::Reverse(held.len()), *size));
        let better = best.filter(|(held, ..)| held.len() > held_by_guess);
        Ok(better.map(|(held, _, key)| {
            (key.clone(), format!("it is the smallest skill that holds {}", text::list(held)))
        }))
    }
}

/// Whether `path` can be what the work is on. To name a test, the changelog or package.json does not say
/// that the code stays as it is.
fn is_code(tree: &Tree, path: &str) -> bool {
    if tree.folders.contains(path) {
        !tree::is_test_folder(path)
    } else {
        tree::is_source(path) && ecosystem::role(path).is_none()
    }
}

#[derive(Default)]
pub struct Reach {
    pub roots: Lines,
    /// The roots without the tests and the changelog that were added to them.
    pub own_roots: Vec<String>,
    /// Tests and changelogs outside the skill's roots.
    pub allowed: Lines,
    /// Files whose imports the work will need, although it does not edit them.
    pub models: Vec<String>,
    /// Each path or name, and a warning that says why.
    pub left_out: Vec<(String, Finding)>,
    /// A warning for each path that the intent spares, and the roots do not.
    pub unenforced: Vec<Finding>,
}

/// The limits that a proposal works within.
pub struct Bounds<'a> {
    pub tree: &'a Tree,
    pub law: &'a Law,
    pub skill_key: &'a str,
    pub skill: &'a Skill,
    /// Those of the skill and the org policy.
    pub zones: PathSet,
    /// The files that decide what the gate runs.
    pub gate_scripts: &'a BTreeSet<String>,
}

impl Reach {
    /// `already` is what `--allow` gives.
    pub fn of(bounds: &Bounds, named: &Named, already: &Allowance) -> Result<Self> {
        let mut reach = Self::default();
        let (skill_roots, already) = (PathSet::new(&bounds.skill.roots())?, PathSet::new(&already.paths)?);
        let spared = PathSet::new(&named.spared)?;
        let mut taken = Vec::new();
        for path in named.paths().filter(|path| !already.covers(path)) {
            let is_given = named.given.contains(path);
            // "Make gate.sh pass" does not ask for an edit to gate.sh.
            let is_gate = bounds.gate_scripts.contains(path) && ecosystem::manifest_at(path).is_none();
            if let Some(reason) = bounds.obstacle(path) {
                let hint = "choose another skill with `--skill-key`, or do without it";
                reach.leave_out(path, format!("it {reason}"), hint.to_owned());
            } else if is_gate && !is_given && !tree::is_test(path) {
                reach.leave_to_planner(path, "it decides what the gate runs".to_owned());
            } else if skill_roots.covers(path) {
                reach.add_root(path, if is_given { "it was asked for" } else { "the intent names it" });
                taken.push(path);
            } else {
                reach.leave_to_planner(path, format!("skill {} may not edit it", bounds.skill_key));
            }
        }
        if !taken.iter().any(|path| is_code(bounds.tree, path) || named.given.contains(path)) {
            // A named gate script stays a root of its own, which keeps it from becoming a zone.
            reach.roots.retain(|root, _| bounds.gate_scripts.contains(&clean(root)));
            let mut roots = bounds.skill.roots();
            roots.retain(|root| !bounds.zones.covers_pattern(root));
            // A contract with no roots has all of the skill's, so the last one stays.
            if !roots.iter().all(|root| spared.covers_pattern(root)) {
                roots.retain(|root| !spared.covers_pattern(root));
            }
            let roots = roots.into_iter();
            reach.roots.extend(roots.map(|root| (root, format!("a root of skill {}", bounds.skill_key))));
        }
        reach.own_roots = reach.paths();
        reach.add_companions(bounds, &skill_roots, &taken, &spared)?;

        let covered = PathSet::new(&reach.paths())?;
        reach.left_out.retain(|(path, _)| !covered.covers(path) || bounds.stays_closed(path));
        for mention in &named.in_intent {
            let hint = "name it from the top of the repository, or pass it with `--path`".to_owned();
            match mention {
                Mention::Ambiguous(name, files) if !files.iter().any(|file| covered.covers(file)) => {
                    reach.leave_out(name, format!("it could be {}", text::list(files)), hint);
                }
                Mention::Missing(path) if !covered.covers(path) => {
                    reach.leave_out(path, "there is no such file or folder".to_owned(), hint);
                }
                _ => {}
            }
        }
        for path in &named.spared {
            if !covered.covers(path) || bounds.stays_closed(path) {
                let hint = "if the work needs it after all, pass it with `--path`".to_owned();
                reach.leave_out(path, "the intent says not to change it".to_owned(), hint);
            } else {
                let message = format!("the intent says not to change {path}, but it lies under the roots");
                let hint =
                    "name the files that may change, or make it a zone, which also forbids importing it";
                reach.unenforced.push(Finding::new(Code::ScopeEscape, message, hint).into_warning());
            }
        }
        Ok(reach)
    }

    /// The roots and the allowances.
    pub fn paths(&self) -> Vec<String> {
        self.roots.keys().chain(self.allowed.keys()).cloned().collect()
    }

    fn add_root(&mut self, path: &str, reason: &str) {
        for root in normalise_paths([&path.to_owned()]) {
            self.roots.insert(root, reason.to_owned());
        }
    }

    fn add_companions(
        &mut self,
        bounds: &Bounds,
        skill_roots: &PathSet,
        taken: &[&String],
        spared: &PathSet,
    ) -> Result<()> {
        let tree = bounds.tree;
        let mut companions = Lines::new();
        for path in taken.iter().filter(|path| is_code(tree, path)) {
            let tests = companions::tests_of(tree, path);
            companions
                .extend(tests.places.into_iter().map(|test| (test, format!("for the tests of {path}"))));
            self.models.extend(tests.model);
        }
        for root in self.roots.keys() {
            let changelogs = companions::changelogs(tree, &clean(root)).into_iter();
            companions.extend(changelogs.map(|path| (path, "the changelog".to_owned())));
        }
        let covered = PathSet::new(&self.paths())?;
        let risks = bounds.law.manifest.path_risks.iter().filter(|(_, tier)| **tier == Tier::Three);
        let risky = PathSet::new(&Vec::from_iter(risks.map(|(path, _)| path.clone())))?;
        for (entry, reason) in companions {
            let path = clean(&entry);
            if covered.covers(&path)
                || risky.covers(&path)
                || spared.covers(&path)
                || bounds.stays_closed(&path)
            {
                continue;
            }
            if skill_roots.covers(&path) {
                self.add_root(&entry, &reason);
            } else {
                self.allowed.insert(entry, reason);
            }
        }
        Ok(())
    }

    fn leave_to_planner(&mut self, path: &str, reason: String) {
        self.leave_out(path, reason, "if the work needs it, ask a Planner to allow it".to_owned());
        if let Some((_, warning)) = self.left_out.last_mut() {
            warning.planner_command =
                Some(format!("gantry legislate … {}", Allowance::of_path(path).flags()));
        }
    }

    fn leave_out(&mut self, path: &str, reason: String, hint: String) {
        let warning = Finding::new(Code::ScopeEscape, format!("{path} is left out, since {reason}"), hint);
        self.left_out.retain(|(known, _)| known != path);
        self.left_out.push((path.to_owned(), warning.into_warning()));
    }
}

impl Bounds<'_> {
    fn obstacle(&self, path: &str) -> Option<String> {
        if path.is_empty() { None } else { allowance::obstacle(path, self.law, &self.zones) }
    }

    /// Whether `path` cannot be edited even if it lies under a root.
    fn stays_closed(&self, path: &str) -> bool {
        self.obstacle(path).is_some() || (self.gate_scripts.contains(path) && !tree::is_test(path))
    }
}
