//! Holding an operator's answers against the gaps.

use serde_json::{Value, json};

use super::answers::Answer;
use super::gaps::{self, Gap};
use super::order::Order;
use crate::finding::{Code, Finding, Result, fail};
use crate::git::Snapshot;
use crate::law::Law;
use crate::law::adr::Records;
use crate::law::interrogation::{self, Row};
use crate::law::manifest::Tier;
use crate::text;

pub struct Open {
    pub gap: Gap,
    /// Why the answer that was given does not count.
    pub refusal: Option<(Code, String)>,
    pub needs_adr: bool,
}

pub struct Interrogation {
    pub open: Vec<Open>,
    /// In order of id.
    pub rows: Vec<Row>,
    pub declared_paths: Vec<String>,
}

impl Interrogation {
    pub fn of(files: &Snapshot, law: &Law, order: &Order) -> Result<Self> {
        order.intent_line()?;
        let records = Records::read(files)?;
        let gaps = gaps::find(files, law, order, &records)?;
        if let Some(stray) =
            order.answers.iter().find(|answer| gaps.iter().all(|gap| gap.finding_id != answer.finding_id))
        {
            let message =
                format!("there is an answer to {}, which is no finding of this intent", stray.finding_id);
            return fail(
                Code::InvalidArgument,
                message,
                "give the same intent, skill, gate and paths as when it was asked, or remove the answer",
            );
        }
        let mut result = Self { open: Vec::new(), rows: Vec::new(), declared_paths: order.declared_paths() };
        for gap in gaps {
            let needs_adr = gap.risk_tier == Tier::Three && !records.ids.is_empty();
            match order.answers.iter().rfind(|answer| answer.finding_id == gap.finding_id) {
                None if gap.is_settled => {}
                None => result.open.push(Open { gap, refusal: None, needs_adr }),
                Some(answer) => match accept(&gap, answer, &records, needs_adr) {
                    Ok(row) => result.rows.push(row),
                    Err(refusal) => result.open.push(Open { gap, refusal: Some(refusal), needs_adr }),
                },
            }
        }
        result.rows.sort_by(|a, b| a.finding_id.cmp(&b.finding_id));
        Ok(result)
    }

    /// In OpenGantry's shape: the next question, or the rows.
    pub fn to_json(&self) -> Value {
        match self.open.first() {
            Some(next) => json!({
                "status": "halt",
                "next_question": next.gap,
                "remaining_count": self.open.len(),
                "adr_required": next.needs_adr,
                "refusal": next.refusal.as_ref().map(|(_, reason)| reason),
            }),
            None => json!({
                "status": "clear",
                "interrogation": self.rows,
                "interrogation_sha256": interrogation::digest(&self.rows),
                "declared_paths": self.declared_paths,
            }),
        }
    }

    pub fn require_clear(&self) -> Result<()> {
        let Some(first) = self.open.first() else { return Ok(()) };
        let unanswered = (
            Code::InterrogationRequired,
            format!("{} must be answered first", text::count(self.open.len(), "finding")),
        );
        let (code, message) = first.refusal.clone().unwrap_or(unanswered);
        let questions = self
            .open
            .iter()
            .map(|Open { gap, .. }| format!("{} {}: {}", gap.finding_id, gap.kind, gap.question));
        let hint = format!(
            "run this on a terminal to be asked, or pass `--interrogation-file` with a list like {}",
            first.example()
        );
        Finding::new(code, format!("{message}, so no mission was written"), hint)
            .with_detail(questions.collect())
            .stop()
    }
}

impl Open {
    /// An answers file for this finding, to fill in.
    pub fn example(&self) -> Value {
        let mut row =
            json!({"finding_id": self.gap.finding_id, "kind": self.gap.kind, "operator_answer": "…"});
        if self.needs_adr {
            row["adr_refs"] = json!(["ADR-NNNN"]);
        }
        json!([row])
    }
}

fn accept(
    gap: &Gap,
    answer: &Answer,
    records: &Records,
    needs_adr: bool,
) -> std::result::Result<Row, (Code, String)> {
    let refuse = |code, why: String| Err((code, format!("the answer to {} {why}", gap.finding_id)));
    let operator_answer =
        crate::secrets::mask(answer.operator_answer.as_deref().unwrap_or_default()).into_owned();
    let mut adr_refs: Vec<String> = answer.adr_refs.iter().map(|id| id.trim().to_uppercase()).collect();
    adr_refs.sort();
    if let Some(kind) = answer.kind.filter(|kind| *kind != gap.kind) {
        refuse(Code::InterrogationRequired, format!("has the kind {kind}, and the finding is {}", gap.kind))
    } else if interrogation::is_placeholder(&operator_answer) || is_put_off(&operator_answer) {
        refuse(Code::InterrogationStub, "is a placeholder".to_owned())
    } else if let Some(id) =
        adr_refs.iter().cloned().chain(adrs_in(&operator_answer)).find(|id| !records.ids.contains(id))
    {
        refuse(Code::InterrogationRequired, format!("cites {id}, and this repository has no such ADR"))
    } else if needs_adr && adr_refs.is_empty() {
        refuse(
            Code::InterrogationRequired,
            format!("is for a Tier-3 finding, so `adr_refs` must cite one of {}", text::list(&records.ids)),
        )
    } else {
        let Gap { finding_id, kind, question, hypothesis, .. } = gap.clone();
        Ok(Row { finding_id, kind, question, hypothesis, operator_answer, adr_refs })
    }
}

/// Verify cannot be this strict with answers that are already sealed.
fn is_put_off(answer: &str) -> bool {
    let answer = answer.trim();
    let is_blank = answer.starts_with('<') && answer.find('>') == Some(answer.len() - 1);
    is_blank || ["TODO", "TBD", "FIXME", "REPLACE_"].iter().any(|mark| answer.starts_with(mark))
}

fn adrs_in(answer: &str) -> impl Iterator<Item = String> {
    let words = answer.split(|c: char| !c.is_alphanumeric() && c != '-');
    words.filter_map(|word| Some(format!("ADR-{:04}", word.strip_prefix("ADR-")?.parse::<u32>().ok()?)))
}
