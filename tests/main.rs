//! Every test drives the real binary, in real git repositories.

mod support;

mod ci;
mod clones;
mod compiler;
mod docs;
mod evidence;
mod gate;
mod honest_work;
mod hooks;
mod imports;
mod input;
mod law;
mod legislate;
mod merge;
mod push;
mod reports;
mod runtime;
mod scope;
mod selection;
mod stamp;
