//! The operator's limits. They count from the start of this process, and each ends in a pause.

use std::time::{Duration, Instant};

use super::event::Usage;

#[derive(Debug, Clone, Default)]
pub struct Limits {
    pub time: Option<Duration>,
    pub cost: Option<f64>,
    pub agent_steps: Option<u64>,
}

pub(super) struct Budget {
    limits: Limits,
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

    pub fn new(limits: &Limits, backoff: Option<Duration>) -> Self {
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
        match (self.limits.agent_steps, self.limits.cost) {
            (Some(limit), _) if self.agent_steps >= limit => Err(format!("the limit of --max-agent-steps {limit} is reached")),
            (_, Some(limit)) if self.cost >= limit => Err(format!("the limit of --max-cost {limit} is reached, at ${:.2}", self.cost)),
            (_, Some(_)) if self.is_unpriced => Err("--max-cost cannot be kept, since the harness reports no cost: set its `input_price` and `output_price`, or use another limit".to_owned()),
            _ if self.quick_failures >= Self::MOST_QUICK_FAILURES => {
                Err(format!("{} agent steps in a row have failed at once, which looks like a usage limit or a broken harness", self.quick_failures))
            }
            _ => Ok(self.quick_failures.checked_sub(2).map_or(Duration::ZERO, |doublings| self.backoff.saturating_mul(1 << doublings))),
        }
    }

    /// `died` is about the session, not about what it wrote.
    pub fn count_agent(&mut self, died: bool, duration: Duration, usage: Option<Usage>) {
        let cost = usage.and_then(|usage| usage.cost_usd);
        self.agent_steps += 1;
        self.cost += cost.unwrap_or(0.0);
        self.is_unpriced |= cost.is_none() && !died;
        self.quick_failures = if died && duration < Self::AT_ONCE { self.quick_failures + 1 } else { 0 };
    }
}
