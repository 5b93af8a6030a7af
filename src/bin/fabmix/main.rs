//! The `fabmix` command line.

mod input;
mod text;

fn main() {}
