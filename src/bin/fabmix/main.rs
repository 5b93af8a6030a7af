//! The `fabmix` command line.

fn main() {}
