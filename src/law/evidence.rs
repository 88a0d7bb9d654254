//! The entries that Gantry appends to a log.
//!
//! Every line of an entry starts with the entry's id. A union merge may interleave two entries, and
//! a formatter may re-indent them; each line still says whose it is.

use std::str::FromStr;

use super::config::LawConfig;
use super::local_paths::LocalPaths;
use super::mission::MissionId;
use super::{disk, layout};
use crate::finding::Result;
use crate::git::{Oid, Repo};
use crate::{files, secrets, text};

pub const LOG_HEADER: &str =
    "# Executor log\n\nEvidence for missions. `gantry trace record` appends to it.\n";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EvidenceLog {
    Shared,
    /// No other mission writes to it, so it never conflicts. It is short, and names no local folder.
    Of(MissionId),
}

impl EvidenceLog {
    /// Where a mission's next entry goes: to the log that the config names or, if that is nearly full, to the
    /// other one. Verify reads both.
    pub fn with_room(config: &LawConfig, mission: MissionId, repo: &Repo) -> Self {
        /// The rest is for the entry itself, and for what merges bring from parallel branches.
        const NEARLY_FULL: u64 = files::LARGEST_READ - (2 << 20);
        let size = |log: &Self| {
            let meta = repo.root().ok().and_then(|root| root.join(log.path()).symlink_metadata().ok());
            meta.map_or(0, |meta| meta.len())
        };
        let usual = config.log_of(mission);
        let other = if usual == Self::Shared { Self::Of(mission) } else { Self::Shared };
        if size(&usual) > NEARLY_FULL && size(&other) < size(&usual) { other } else { usual }
    }

    pub fn path(self) -> String {
        match self {
            Self::Shared => layout::LOG.to_owned(),
            Self::Of(mission) => layout::mission_log(mission),
        }
    }
}

/// `ev-` and twelve hex digits.
#[derive(Debug, Clone, PartialEq)]
pub struct EntryId(String);

impl EntryId {
    const LENGTH: usize = 15;

    pub fn random() -> Self {
        Self(format!("ev-{:012x}", fastrand::u64(..1 << 48)))
    }

    /// The entry that `line` belongs to.
    pub fn of_line(line: &str) -> Option<Self> {
        let line = line.trim_start_matches(['#', ' ', '\t', '-', '*', '>', '`']);
        let id = line.get(..Self::LENGTH)?;
        let digits = id.strip_prefix("ev-")?;
        (digits.bytes().all(|digit| digit.is_ascii_hexdigit())).then(|| Self(id.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Ties a run of the gate to what it ran on.
#[derive(Debug, Clone, PartialEq)]
pub struct GateRunBinding {
    pub mission: MissionId,
    pub passed: bool,
    /// The merge base at the time, which tells the branch's own changes from later merges.
    pub merge_base: Oid,
    /// The digest of the files under the roots.
    pub roots: String,
}

impl GateRunBinding {
    fn line(&self) -> String {
        let verdict = if self.passed { "passed" } else { "failed" };
        format!("bound v1 {} {verdict} base {} roots {}", self.mission, self.merge_base, self.roots)
    }

    pub fn find(log: &str, entry: &EntryId) -> Option<Self> {
        log.match_indices(entry.as_str()).find_map(|(start, _)| {
            let words: Vec<&str> = log[start..].split_whitespace().skip(1).take(8).collect();
            let ["bound", "v1", mission, verdict, "base", base, "roots", roots] = words[..] else {
                return None;
            };
            Some(Self {
                mission: mission.parse().ok()?,
                passed: verdict == "passed",
                merge_base: Oid::from_str(base).ok()?,
                roots: roots.to_owned(),
            })
        })
    }
}

pub struct LogEntry<'a> {
    pub id: &'a EntryId,
    /// Gantry's own words, which rows quote.
    pub headline: &'a str,
    pub command: &'a str,
    pub output: &'a [String],
    pub binding: Option<&'a GateRunBinding>,
}

impl LogEntry<'_> {
    /// The command and its output go in an indented code block, where Markdown leaves them as text.
    fn render(&self) -> String {
        let id = self.id.as_str();
        let lines = (self.command.lines().map(|line| format!("$ {}", text::printable(line))))
            .chain(self.output.iter().map(|line| format!("| {line}")))
            .chain(self.binding.map(GateRunBinding::line));
        let block: String = lines.map(|line| format!("    {id} {}\n", line.trim_end())).collect();
        format!("\n## {id} {} at {}\n\n{block}", self.headline, text::now())
    }

    pub fn append_to(&self, log: EvidenceLog, repo: &Repo) -> Result<()> {
        let command = secrets::mask(self.command);
        // A remembered pass was masked by a process that may have known fewer secrets.
        let output = secrets::mask_lines(self.output.to_vec());
        let rendered = match log {
            EvidenceLog::Shared => LogEntry { command: &command, output: &output, ..*self }.render(),
            EvidenceLog::Of(_) => {
                let local = LocalPaths::of(repo)?;
                let command = Vec::from_iter(command.lines().map(|line| local.remove_from(line)));
                LogEntry { command: &command.join("\n"), output: &last_lines(&output, &local), ..*self }
                    .render()
            }
        };
        disk::append(repo.root()?, &log.path(), LOG_HEADER, &rendered)
    }
}

impl EvidenceLog {
    /// Takes these entries out, each with the blank lines that it came with.
    pub fn remove(self, entries: &[EntryId], repo: &Repo) -> Result<()> {
        disk::update(repo.root()?, &self.path(), |bytes| {
            let mut kept: Vec<&[u8]> = Vec::new();
            for line in bytes.split_inclusive(|&byte| byte == b'\n') {
                if EntryId::of_line(&String::from_utf8_lossy(line)).is_some_and(|id| entries.contains(&id)) {
                    kept.pop_if(|last| last.trim_ascii().is_empty());
                } else {
                    kept.push(line);
                }
            }
            Ok(kept.concat())
        })
    }
}

/// The end of the output, where runners put their summary.
fn last_lines(output: &[String], local: &LocalPaths) -> Vec<String> {
    const MOST_LINES: usize = 12;
    const LONGEST_LINE: usize = 160;
    let lines = Vec::from_iter(output.iter().filter(|line| !line.trim().is_empty()));
    let (left_out, kept) = lines.split_at(lines.len().saturating_sub(MOST_LINES));
    let mut last =
        Vec::from_iter(kept.iter().map(|line| text::shorten(&local.remove_from(line), LONGEST_LINE)));
    if !left_out.is_empty() {
        last.insert(0, "(earlier lines are left out)".to_owned());
    }
    last
}
