//! Every test drives the real binary, in real git repositories.

mod support;

mod audit;
mod ci;
mod clones;
mod compatibility;
mod compiler;
mod docs;
mod evidence;
mod gate;
mod histories;
mod honest_work;
mod hooks;
mod imports;
mod input;
mod interrogation;
mod law;
mod layers;
mod legislate;
mod manual;
mod markdown;
mod mcp;
mod merge;
mod org;
mod proposals;
mod push;
mod reports;
mod run_record;
mod runs;
mod runtime;
mod scope;
mod selection;
mod stamp;
