//! Which skill an intent belongs to, and whether it sounds risky. Only words are compared.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::finding::{Code, Result, fail};
use crate::git::Snapshot;
use crate::law::manifest::{Manifest, Tier};
use crate::law::paths::{self, PathSet, clean};
use crate::law::{Law, layout};
use crate::text;

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// The skills that the intent names as a whole word: the key, or its part before the first hyphen.
fn skills_named<'m>(manifest: &'m Manifest, intent: &str) -> Vec<&'m str> {
    let spaced = |text: &str| format!(" {} ", words(text).join(" "));
    let intent = spaced(intent);
    let named = |part: fn(&str) -> &str| -> Vec<&str> {
        (manifest.skills.keys().map(String::as_str))
            .filter(|key| intent.contains(&spaced(part(key))))
            .collect()
    };
    match named(|key| key) {
        exact if exact.is_empty() => named(|key| key.split('-').next().unwrap_or(key)),
        exact => exact,
    }
}

/// The one skill that can be meant, or why there is none. Finding ids are digests of these reasons.
pub fn skill<'m>(manifest: &'m Manifest, intent: &str) -> std::result::Result<&'m str, String> {
    match (&skills_named(manifest, intent)[..], manifest.skills.first()) {
        ([key], _) => Ok(key),
        (_, Some((key, _))) if manifest.skills.len() == 1 => Ok(key),
        ([], _) => Err("No confident skill_key match in intent (ambiguous or missing)".to_owned()),
        (keys, _) => Err(format!("Multiple skill matches: {} — escalate to Teacher", keys.join(", "))),
    }
}

pub fn require_skill(manifest: &Manifest, intent: &str, given: Option<&str>) -> Result<String> {
    match given.map_or_else(|| skill(manifest, intent), Ok) {
        Ok(key) => manifest.skill(key).map(|_| key.to_owned()),
        Err(_) => fail(
            Code::InvalidArgument,
            "the intent does not say which skill the work belongs to",
            format!(
                "pass `--skill-key` with one of: {}; or have one proposed with `--from-intent`",
                text::list(manifest.skills.keys())
            ),
        ),
    }
}

/// Why the intent is risky. Finding ids are digests of these reasons too.
pub fn risk(manifest: &Manifest, intent: &str) -> Option<String> {
    let path = manifest.path_risks.keys().find(|path| mentions_path(intent, path));
    let keyword = || manifest.risk_keywords.iter().find(|word| mentions(intent, word));
    (path.map(|path| format!("Intent references path under path_risks: {path}")))
        .or_else(|| keyword().map(|word| format!("Intent contains risk_keyword: {word}")))
}

/// Whether the intent holds the pattern as it is written, one of its alternatives, or a path that it covers.
fn mentions_path(intent: &str, pattern: &str) -> bool {
    let covers_a_path = |set: PathSet| paths_in(intent).any(|path| set.covers(&path));
    mentions(intent, pattern.trim_end_matches('/'))
        || paths::alternatives(pattern).iter().any(|path| mentions(intent, path.trim_end_matches(['*', '/'])))
        || (pattern.contains(['*', '?'])
            && PathSet::ignoring_case(&[pattern.to_owned()]).is_ok_and(covers_a_path))
}

pub fn mentions(intent: &str, term: &str) -> bool {
    !term.trim().is_empty() && intent.to_lowercase().contains(&term.to_lowercase())
}

/// The words of the intent that look like paths.
pub fn paths_in(intent: &str) -> impl Iterator<Item = String> {
    let tokens = intent.split(|c: char| c.is_whitespace() || ",;`'\"()".contains(c));
    tokens
        .filter(|token| token.contains('/'))
        .map(|token| clean(token.trim_end_matches(['.', ':', '!', '?'])))
}

#[derive(Serialize)]
pub struct SkillCandidate {
    pub path: String,
    pub score: f64,
}

/// A guess at skill and roots, in OpenGantry's shape.
#[derive(Serialize)]
pub struct Preflight {
    provider: &'static str,
    pub skill_key: Option<String>,
    pub skill_confidence: f64,
    pub tmvc_root_candidates: Vec<SkillCandidate>,
    pub escalate: bool,
    pub rationale: Vec<String>,
}

pub fn preflight(files: &Snapshot, law: &Law, intent: &str, paths: &[String]) -> Result<Preflight> {
    const MOST_CANDIDATES: usize = 5;
    let manifest = &law.manifest;
    let mut candidates = candidates(files, intent, paths)?;
    let (skill_key, confidence, reason) = match skill(manifest, intent) {
        Ok(key) if manifest.skills.len() == 1 => (Some(key), 1.0, "it is the only skill".to_owned()),
        Ok(key) => (Some(key), 1.0, "the intent names it".to_owned()),
        Err(_) => guess_skill(files, manifest, intent, &candidates)?,
    };
    if let Some(key) = skill_key {
        let roots = PathSet::new(&manifest.skill(key)?.roots())?;
        candidates.retain(|candidate| roots.covers(&clean(&candidate.path)));
    }
    candidates.truncate(MOST_CANDIDATES);
    let risk = risk(manifest, intent);
    Ok(Preflight {
        provider: "heuristic",
        skill_key: skill_key.map(str::to_owned),
        skill_confidence: if risk.is_some() { f64::min(confidence, 0.2) } else { confidence },
        tmvc_root_candidates: candidates,
        escalate: risk.is_some() || confidence < 1.0,
        rationale: [reason].into_iter().chain(risk).collect(),
    })
}

/// The skill for a proposal, and a reason. A word or two that a path happens to hold are no reason to close the rest of
/// the code, so then a skill is taken that holds the guessed one, unless that is rated as riskier still.
pub fn likeliest_skill(
    files: &Snapshot,
    law: &Law,
    intent: &str,
    paths: &[String],
) -> Result<(String, String)> {
    /// The score of a path that holds half of the intent's words.
    const CLEAR_MATCH: f64 = 0.45;
    let mut guess = preflight(files, law, intent, paths)?;
    let (key, reason) = (guess.skill_key.unwrap_or_default(), guess.rationale.remove(0));
    let best = guess.tmvc_root_candidates.first().map_or(0.0, |candidate| candidate.score);
    if best < CLEAR_MATCH && skill(&law.manifest, intent).is_err() {
        let guessed = law.manifest.skill(&key)?;
        for (wider_key, wider) in law.manifest.skills.iter().filter(|(other, _)| **other != key) {
            let roots = PathSet::new(&wider.tmvc_roots)?;
            if wider.trust_threshold <= guessed.trust_threshold.max(Tier::Two)
                && guessed.roots().iter().all(|root| roots.covers_pattern(root))
            {
                return Ok((
                    wider_key.clone(),
                    "nothing in the intent settles the skill, and this one is wider".to_owned(),
                ));
            }
        }
    }
    Ok((key, reason))
}

/// Folders, best first, by the share of the intent's words that one of their files has in its path.
fn candidates(files: &Snapshot, intent: &str, paths: &[String]) -> Result<Vec<SkillCandidate>> {
    const COMMON: text::Words = "the and for fix add with from src test chore feat perf refactor style";
    let mut wanted = words(intent);
    wanted.retain(|word| word.len() > 2 && !text::has_word(COMMON, word));
    let mut scores: BTreeMap<String, f64> = BTreeMap::new();
    for file in files.files(|folder| !folder.starts_with('.'), |path| !layout::is_law(path))? {
        let Some((folder, _)) = file.path.rsplit_once('/') else { continue };
        let in_path = [words(&file.path), text::plain_words(&file.path)].concat();
        let is_in_path =
            |word: &&String| in_path.iter().any(|it| it.trim_end_matches('s') == word.trim_end_matches('s'));
        let hits = wanted.iter().filter(is_in_path).count();
        if hits > 0 {
            let score = scores.entry(format!("{folder}/")).or_default();
            *score = score.max((hits * 90 / wanted.len()) as f64 / 100.0);
        }
    }
    for path in paths_in(intent).chain(paths.iter().map(|path| clean(path))) {
        if files.has_directory(&path)? {
            scores.insert(format!("{path}/"), 1.0);
        } else if files.entry(&path)?.is_some() {
            scores.insert(path, 1.0);
        }
    }
    let mut candidates: Vec<SkillCandidate> =
        scores.into_iter().map(|(path, score)| SkillCandidate { path, score }).collect();
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(candidates)
}

/// The smallest skill that holds the best folder, else the largest of all.
fn guess_skill<'m>(
    files: &Snapshot,
    manifest: &'m Manifest,
    intent: &str,
    candidates: &[SkillCandidate],
) -> Result<(Option<&'m str>, f64, String)> {
    let named = skills_named(manifest, intent);
    let all = files.files(|_| true, |_| true)?;
    let mut skills = Vec::new();
    for (key, skill) in
        manifest.skills.iter().filter(|(key, _)| named.is_empty() || named.contains(&key.as_str()))
    {
        let roots = PathSet::new(&skill.roots())?;
        skills.push((all.iter().filter(|file| roots.covers(&file.path)).count(), key.as_str(), roots));
    }
    skills.sort_by_key(|(size, ..)| *size);
    for SkillCandidate { path, .. } in candidates {
        if let Some((_, key, _)) = skills.iter().find(|(.., roots)| roots.covers(&clean(path))) {
            return Ok((
                Some(key),
                0.3,
                format!("it is the smallest skill that holds {path}, which matches the intent"),
            ));
        }
    }
    let confidence = if named.is_empty() { 0.1 } else { 0.3 };
    Ok((
        skills.last().map(|(_, key, _)| *key),
        confidence,
        "nothing in the intent settles the skill, and this one is the widest".to_owned(),
    ))
}
