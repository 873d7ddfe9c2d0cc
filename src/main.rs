//! The `litrun` command.

fn main() {}
