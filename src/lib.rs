//! A runner for lit-style tests, with the shell and FileCheck built in.
