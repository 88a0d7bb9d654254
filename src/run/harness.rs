//! A harness is data: a shell command that takes the prompt on standard input, and rules for reading
//! the JSON lines that it prints.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::event::TokenUsage;
use crate::text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HarnessChoice {
    Name(String),
    Command(String),
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Harness {
    pub command: String,
    /// Added to every prompt.
    pub advice: Option<String>,
    /// The program's own folders, which it may write to in the sandbox.
    pub writable: Vec<String>,
    /// The program confines its commands itself, so it runs outside Gantry's sandbox unless the config insists.
    pub own_sandbox: Option<bool>,
    /// Another harness whose `events`, `writable` and `own_sandbox` to take.
    pub(super) like: Option<String>,
    events: Vec<EventRule>,
    /// Dollars a million tokens, for a program that reports no money.
    input_price: Option<f64>,
    output_price: Option<f64>,
}

/// Places in an event are JSON pointers. In those of numbers, `*` stands for each member of an object.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct EventRule {
    when: BTreeMap<String, Value>,
    has: Option<String>,
    means: Option<Meaning>,
    /// The first that is there is shown, and is the reason for a failure.
    say: Vec<String>,
    /// A whole message of the agent's. The last one is its closing words.
    message: Option<String>,
    /// A piece of a message, which continues the piece in the event before.
    message_part: Option<String>,
    input_tokens: Vec<String>,
    output_tokens: Vec<String>,
    cost: Vec<String>,
    /// The numbers count from the start of the session, so they replace the earlier ones instead of adding to them.
    running_total: bool,
}

keyword! {
    Meaning { Done = "done", Failed = "failed", Unfinished = "unfinished", Refused = "refused" }
}

impl Harness {
    pub(super) fn of_command(command: &str) -> Self {
        Self { command: command.to_owned(), ..Self::default() }
    }

    pub(super) fn over(self, built_in: Self) -> Self {
        Self {
            command: if self.command.is_empty() { built_in.command } else { self.command },
            events: if self.events.is_empty() && self.like.is_none() { built_in.events } else { self.events },
            advice: self.advice.or(built_in.advice),
            own_sandbox: self.own_sandbox.or(built_in.own_sandbox),
            writable: if self.writable.is_empty() { built_in.writable } else { self.writable },
            ..self
        }
    }

    /// Takes on what it has in common with the harness that it is like.
    pub(super) fn inherit(&mut self, other: &Self) {
        self.events.extend(other.events.clone());
        self.start_as(other);
    }

    /// Takes on what the program of `other` needs of the sandbox.
    pub(super) fn start_as(&mut self, other: &Self) {
        self.writable.extend(other.writable.clone());
        self.own_sandbox = self.own_sandbox.or(other.own_sandbox);
    }

    pub fn prints_events(&self) -> bool {
        !self.events.is_empty()
    }
}

/// What a harness's events add up to.
pub struct AgentSession<'h> {
    harness: &'h Harness,
    line: Vec<u8>,
    /// The last word on how it ended.
    verdict: Option<(Meaning, String)>,
    pub refusal: Option<String>,
    usage: Option<TokenUsage>,
    message: String,
    /// The last event was a piece of `message`.
    is_in_message: bool,
    /// The end of the output of a harness that prints no events.
    tail: crate::process::Excerpt,
}

impl<'h> AgentSession<'h> {
    /// No event that matters is longer, and a line without end must not fill memory.
    const LONGEST_LINE: usize = 8 << 20;
    /// In bytes. More than this of an agent's words is never shown.
    const LONGEST_MESSAGE: usize = 8 << 10;

    pub fn new(harness: &'h Harness) -> Self {
        Self {
            harness,
            line: Vec::new(),
            verdict: None,
            refusal: None,
            usage: None,
            message: String::new(),
            is_in_message: false,
            tail: Default::default(),
        }
    }

    pub fn push(&mut self, chunk: &[u8], mut say: impl FnMut(&str)) {
        if !self.harness.prints_events() {
            self.tail.push(chunk);
            return;
        }
        for part in chunk.split_inclusive(|&byte| byte == b'\n') {
            if self.line.len() < Self::LONGEST_LINE {
                self.line.extend_from_slice(part);
            }
            if part.ends_with(b"\n") {
                if self.line.trim_ascii_start().starts_with(b"{")
                    && let Ok(event) = serde_json::from_slice(&self.line)
                {
                    self.read(&event, &mut say);
                }
                self.line.clear();
            }
        }
    }

    fn read(&mut self, event: &Value, say: &mut impl FnMut(&str)) {
        let applies = |rule: &&EventRule| {
            rule.when.iter().all(|(place, value)| event.pointer(place) == Some(value))
                && rule.has.iter().all(|place| event.pointer(place).is_some())
        };
        let was_in_message = std::mem::take(&mut self.is_in_message);
        let text_at = |place: &Option<String>| event.pointer(place.as_ref()?)?.as_str();
        for rule in self.harness.events.iter().filter(applies) {
            if let Some(message) = text_at(&rule.message) {
                message.clone_into(&mut self.message);
            }
            if let Some(part) = text_at(&rule.message_part) {
                if !was_in_message {
                    self.message.clear();
                }
                if self.message.len() < Self::LONGEST_MESSAGE {
                    self.message += part;
                }
                self.is_in_message = true;
            }
            let said = rule.say.iter().find_map(|place| event.pointer(place)?.as_str());
            if let Some(text) = said {
                say(text);
            }
            let said = text::shorten(&text::collapse_whitespace(said.unwrap_or_default()), 300);
            match rule.means {
                Some(Meaning::Refused) => self.refusal = Some(said),
                Some(meaning) => self.verdict = Some((meaning, said)),
                None => {}
            }
            self.count(rule, event);
        }
    }

    fn count(&mut self, rule: &EventRule, event: &Value) {
        let sum =
            |places: &[String]| places.iter().flat_map(|place| numbers_at(event, place)).reduce(|a, b| a + b);
        let [input, output, cost] =
            [&rule.input_tokens, &rule.output_tokens, &rule.cost].map(|places| sum(places));
        if input.or(output).or(cost).is_none() {
            return;
        }
        let [input, output] = [input, output].map(|tokens| tokens.map(|tokens| tokens as u64));
        let usage = self.usage.get_or_insert_default();
        if rule.running_total {
            *usage = TokenUsage {
                input_tokens: input.unwrap_or(usage.input_tokens),
                output_tokens: output.unwrap_or(usage.output_tokens),
                cost_usd: cost.or(usage.cost_usd),
            };
        } else {
            *usage += TokenUsage {
                input_tokens: input.unwrap_or(0),
                output_tokens: output.unwrap_or(0),
                cost_usd: cost,
            };
        }
    }

    /// Why the session failed: by its own account, else by `process_failure`, else because a harness
    /// that reports success did not.
    pub fn failure(&self, process_failure: Option<String>) -> Option<String> {
        let reports_success = self.harness.events.iter().any(|rule| rule.means == Some(Meaning::Done));
        match &self.verdict {
            Some((Meaning::Failed, reason)) => Some(format!("the agent reported an error: {reason}")),
            Some((Meaning::Done, _)) => process_failure,
            _ if reports_success && process_failure.is_none() => {
                Some("the agent's session ended before it had finished".to_owned())
            }
            _ => process_failure,
        }
    }

    /// The agent's last message, or the last lines of a harness that prints no events.
    pub fn closing_words(&self) -> String {
        const LAST_LINES: usize = 8;
        if self.harness.prints_events() {
            return self.message.clone();
        }
        let tail = String::from_utf8_lossy(&self.tail.end(Self::LONGEST_MESSAGE)).into_owned();
        let lines: Vec<&str> = tail.trim_end().lines().collect();
        lines[lines.len().saturating_sub(LAST_LINES)..].join("\n")
    }

    pub fn usage(&self) -> Option<TokenUsage> {
        let usage = self.usage?;
        let Harness { input_price, output_price, .. } = self.harness;
        let priced = input_price.or(*output_price).map(|_| {
            (usage.input_tokens as f64 * input_price.unwrap_or(0.0)
                + usage.output_tokens as f64 * output_price.unwrap_or(0.0))
                / 1e6
        });
        Some(TokenUsage { cost_usd: priced.or(usage.cost_usd), ..usage })
    }
}

fn numbers_at(event: &Value, place: &str) -> Vec<f64> {
    let Some((object, rest)) = place.split_once("/*") else {
        return Vec::from_iter(event.pointer(place).and_then(Value::as_f64));
    };
    let members = event.pointer(object).and_then(Value::as_object).into_iter().flatten();
    members.flat_map(|(_, member)| numbers_at(member, rest)).collect()
}
