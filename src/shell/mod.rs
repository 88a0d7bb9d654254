//! Reads a command line into the simple commands that it runs.
