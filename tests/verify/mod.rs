//! What `gantry verify` passes and refuses.

mod approval;
mod audit;
mod clones;
mod ecosystems;
mod evidence;
mod gate;
mod gate_subject;
mod histories;
mod holdout;
mod honest_work;
mod law;
mod markdown;
mod org;
mod policy_signers;
mod removal;
mod reports;
mod run_record;
mod runtime;
mod scope;
mod scratch;
mod selection;
mod snapshots;
mod stamp;
mod suppressions;
