//! Whatever goes wrong around it, Gantry does the user no harm.

mod debug_log;
mod links;
mod output;
mod secrets;
mod shorthand;
mod sizes;
mod writes;
