//! What the operating system does in its own way.
