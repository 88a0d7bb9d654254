//! The operator's limits. They count from the start of this process, and each ends in a pause.

use std::time::{Duration, Instant};

use super::event::TokenUsage;

#[derive(Debug, Clone, Default)]
pub struct RunLimits {
    pub time: Option<Duration>,
    pub cost: Option<f64>,
    pub agent_steps: Option<u64>,
}

pub(super) struct Budget {
    limits: RunLimits,
    started: Instant,
    agent_steps: u64,
    cost: f64,
    /// An agent step has succeeded without saying what it cost.
    is_unpriced: bool,
    /// Agent steps in a row that failed at once, as they do at a provider's usage limit.
    quick_failures: u32,
    backoff: Duration,
}

impl Budget {
    const AT_ONCE: Duration = Duration::from_secs(20);
    const MOST_QUICK_FAILURES: u32 = 5;

    pub fn new(limits: &RunLimits, backoff: Option<Duration>) -> Self {
        let backoff = backoff.unwrap_or(Duration::from_secs(1));
        Self {
            limits: limits.clone(),
            started: Instant::now(),
            agent_steps: 0,
            cost: 0.0,
            is_unpriced: false,
            quick_failures: 0,
            backoff,
        }
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.limits.time.map(|limit| limit.saturating_sub(self.started.elapsed()))
    }

    pub fn out_of_time(&self) -> Option<String> {
        self.limits
            .time
            .filter(|limit| self.started.elapsed() >= *limit)
            .map(|limit| format!("the limit of --max-time {limit:?} is reached"))
    }

    /// How long to wait before the next agent step, or why there is to be none.
    pub fn admit_agent(&self) -> Result<Duration, String> {
        if let Some(limit) = self.limits.agent_steps
            && self.agent_steps >= limit
        {
            return Err(format!("the limit of --max-agent-steps {limit} is reached"));
        }
        if let Some(limit) = self.limits.cost {
            if self.cost >= limit {
                return Err(format!("the limit of --max-cost {limit} is reached, at ${:.2}", self.cost));
            }
            if self.is_unpriced {
                return Err("--max-cost cannot be kept, since the harness reports no cost: set its `input_price` and `output_price`, or use another limit".to_owned());
            }
        }
        match self.quick_failures {
            0 | 1 => Ok(Duration::ZERO),
            failures @ 2..Self::MOST_QUICK_FAILURES => Ok(self.backoff.saturating_mul(1 << (failures - 2))),
            failures => Err(format!(
                "{failures} agent steps in a row have failed at once, which looks like a usage limit or a broken harness"
            )),
        }
    }

    pub fn has_failed_at_once(&self) -> bool {
        self.quick_failures > 0
    }

    /// A session that ended well but wrote a bad output has not failed in this sense.
    pub fn count_agent(&mut self, session_failed: bool, duration: Duration, usage: Option<TokenUsage>) {
        let cost = usage.and_then(|usage| usage.cost_usd);
        self.agent_steps += 1;
        self.cost += cost.unwrap_or(0.0);
        self.is_unpriced |= cost.is_none() && !session_failed;
        self.quick_failures =
            if session_failed && duration < Self::AT_ONCE { self.quick_failures + 1 } else { 0 };
    }
}
