//! Where a proposal lets the work go, and what of the intent it leaves out.

use std::collections::{BTreeMap, BTreeSet};

use super::mentions::{self, Mention};
use super::topics::{Topic, Topics};
use super::tree::{self, Tree};
use super::{companions, prohibitions, project_files};
use crate::authority::governed_paths;
use crate::ecosystem;
use crate::finding::{Code, Finding, Result};
use crate::law::Law;
use crate::law::allowance::{self, Allowance};
use crate::law::contract::normalise_paths;
use crate::law::manifest::{Skill, Tier};
use crate::law::paths::{PathSet, clean};
use crate::legislate::order::Order;
use crate::text;

const PASS_IT: &str = "if the work needs it, pass it with `--path`";

/// Entries, and the reason for each.
pub type Lines = BTreeMap<String, String>;

/// The paths and topics that the order names.
pub struct Named {
    in_intent: BTreeSet<Mention>,
    /// With `--path`.
    given: Vec<String>,
    /// Those that the intent names only to keep the work away from them.
    spared: Vec<String>,
    pub topics: Topics,
}

impl Named {
    pub fn of(tree: &Tree, order: &Order, packages: &BTreeSet<String>) -> Self {
        // The whole repository narrows nothing.
        let given =
            Vec::from_iter(order.paths.iter().map(|path| clean(path)).filter(|path| !path.is_empty()));
        let intent = prohibitions::part(&order.intent);
        let in_intent = mentions::find(tree, &intent.wanted);
        let spared =
            mentions::find(tree, &intent.prohibited).into_iter().filter(|one| !in_intent.contains(one));
        let spared = spared.filter_map(|mention| match mention {
            Mention::Path(path) if !given.contains(&path) => Some(path),
            _ => None,
        });
        let mut topics = Topics::of(&intent.wanted, packages);
        // "Set ruff's line length", with the manifest that holds it.
        let gives_manifest = given.iter().any(|path| ecosystem::manifest_at(path).is_some());
        if gives_manifest && !topics.tools.is_empty() && !topics.all.contains(&Topic::Dependencies) {
            topics.all.insert(Topic::Gate);
        }
        Self { spared: spared.collect(), in_intent, given, topics }
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let in_intent = self.in_intent.iter().filter_map(|mention| match mention {
            Mention::Path(path) => Some(path),
            _ => None,
        });
        in_intent.chain(&self.given)
    }

    /// The code that the work is to be on, as far as the order says.
    pub fn code<'n>(&'n self, tree: &'n Tree) -> impl Iterator<Item = &'n String> {
        self.paths().filter(|path| is_code(tree, path))
    }

    /// The smallest skill that may edit more of these paths than the skill `guess` may, and a reason.
    pub fn better_skill(&self, tree: &Tree, law: &Law, guess: &str) -> Result<Option<(String, String)>> {
        let (mut skills, mut held_by_guess) = (Vec::new(), 0);
        for (key, skill) in &law.manifest.skills {
            let (roots, zones) =
                (PathSet::new(&skill.roots())?, PathSet::ignoring_case(&skill.forbidden_zones)?);
            let held =
                Vec::from_iter(self.code(tree).filter(|path| roots.covers(path) && !zones.covers(path)));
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
    /// The roots without the tests and docs that were added to them.
    pub own_roots: Vec<String>,
    /// What lies outside the skill's roots, such as tests, docs and manifests.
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
        let governed = PathSet::new(&Vec::from_iter(governed_paths(bounds.law)))?;
        let mut taken = Vec::new();
        for path in named.paths().filter(|path| !already.covers(path)) {
            let is_given = named.given.contains(path);
            // "Make gate.sh pass" does not ask for an edit to gate.sh.
            if let Some(reason) = bounds.obstacle(path) {
                let hint = "choose another skill with `--skill-key`, or do without it";
                reach.leave_out(path, format!("it {reason}"), hint.to_owned());
            } else if bounds.decides_the_gate(path) && !is_given {
                reach.leave_out(path, "it decides what the gate runs".to_owned(), PASS_IT.to_owned());
            } else if skill_roots.covers(path) || is_given || !governed.covers(path) {
                reach.add(
                    bounds,
                    &skill_roots,
                    path,
                    if is_given { "it was asked for" } else { "the intent names it" },
                );
                taken.push(path);
            } else {
                reach.leave_out(
                    path,
                    format!("skill {} may not edit it", bounds.skill_key),
                    PASS_IT.to_owned(),
                );
            }
        }
        let names_code = taken.iter().any(|path| is_code(bounds.tree, path) && skill_roots.covers(path));
        let is_narrowed = names_code || taken.iter().any(|path| named.given.contains(path));
        if !is_narrowed && !named.topics.spares_code {
            reach.add_skill(bounds, &spared);
        }
        reach.own_roots = reach.roots.keys().cloned().collect();
        reach.add_companions(bounds, &skill_roots, named, &taken, &spared)?;
        // A contract with no roots has all of the skill's.
        if reach.roots.is_empty() {
            reach.roots = reach.allowed.clone();
        }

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
                reach.leave_out(path, "the intent says not to change it".to_owned(), PASS_IT.to_owned());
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

    fn add(&mut self, bounds: &Bounds, skill_roots: &PathSet, entry: &str, reason: &str) {
        if skill_roots.covers_pattern(entry) {
            self.roots.extend(
                normalise_paths([&entry.to_owned()]).into_iter().map(|root| (root, reason.to_owned())),
            );
        } else {
            let slash = if bounds.tree.folders.contains(entry) { "/" } else { "" };
            self.allowed.insert(format!("{entry}{slash}"), reason.to_owned());
        }
    }

    fn add_skill(&mut self, bounds: &Bounds, spared: &PathSet) {
        // A named gate script stays a root of its own, which keeps it from becoming a zone.
        self.roots.retain(|root, _| {
            bounds.gate_scripts.contains(&clean(root)) && ecosystem::manifest_at(root).is_none()
        });
        let mut roots = bounds.skill.roots();
        roots.retain(|root| !bounds.zones.covers_pattern(root));
        // A contract with no roots has all of the skill's, so the last one stays.
        if !roots.iter().all(|root| spared.covers_pattern(root)) {
            roots.retain(|root| !spared.covers_pattern(root));
        }
        self.roots
            .extend(roots.into_iter().map(|root| (root, format!("a root of skill {}", bounds.skill_key))));
    }

    fn add_companions(
        &mut self,
        bounds: &Bounds,
        skill_roots: &PathSet,
        named: &Named,
        taken: &[&String],
        spared: &PathSet,
    ) -> Result<()> {
        let (tree, topics) = (bounds.tree, &named.topics);
        let mut companions = Lines::new();
        let mut want = |places: Vec<String>, reason: &str| {
            companions.extend(places.into_iter().map(|place| (place, reason.to_owned())));
        };
        // Whoever passes paths knows better than the intent's words.
        for topic in topics.all.iter().filter(|_| named.given.is_empty()) {
            want(topic.places(tree, &topics.tools), &format!("the intent is about {}", topic.name()));
        }
        for path in taken {
            want(project_files::lock_files_of(tree, path), &format!("the lock file of {path}"));
            if is_code(tree, path) && (skill_roots.covers(path) || tree::is_source(path)) {
                let tests = companions::tests_of(tree, path);
                want(tests.places, &format!("for the tests of {path}"));
                self.models.extend(tests.model);
            }
        }
        let mut places = Vec::from_iter(self.paths().iter().map(|root| clean(root)));
        if places.is_empty() {
            places.push(String::new());
        }
        for root in places {
            want(companions::changelogs(tree, &root), "the changelog");
            want(project_files::docs_beside(tree, &root), "the docs may have to follow");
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
            self.add(bounds, skill_roots, &entry, &reason);
        }
        Ok(())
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
        self.obstacle(path).is_some() || self.decides_the_gate(path)
    }

    /// A manifest has only its test parts guarded, and a test is for the work to edit.
    fn decides_the_gate(&self, path: &str) -> bool {
        self.gate_scripts.contains(path) && ecosystem::manifest_at(path).is_none() && !tree::is_test(path)
    }
}
