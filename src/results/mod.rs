//! The results of tests, and what the readers of test runners have in common.
