//! Exit codes.

/// 0 is yes and 1 is no. "Could not tell" is an error, which exits with 2.
pub type Exit = u8;
pub const COULD_NOT_JUDGE: Exit = 2;
pub const INTERRUPTED: Exit = 130;
