//! Every test drives the real binary, in real git repositories.

mod support;

mod clones;
mod compiler;
mod docs;
mod evidence;
mod gate;
mod honest_work;
mod imports;
mod input;
mod law;
mod legislate;
mod runtime;
mod scope;
mod selection;
mod stamp;
