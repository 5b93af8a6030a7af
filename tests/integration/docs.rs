//! The commands that the README and the pages under `docs/` show still work. New pages are found by themselves.
//!
//! A page's commands run in order, in a folder of its own that has `datasets/`. A command on a file that only the
//! reader has must parse, and a synopsis or a fragment must name real flags.
#![cfg(all(unix, feature = "cli"))]

use std::{
    env, fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::{Command, Output},
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// A page may make its input with these.
const TEXT_TOOLS: [&str; 8] = ["awk", "cut", "grep", "gzip", "head", "printf", "sed", "tail"];

/// Each page's path from the root, and its text.
fn pages() -> Vec<(String, String)> {
    let names = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let paths = names.map(|name| format!("docs/{}", name.display())).filter(|path| path.ends_with(".md"));
    let read = |path: &str| fs::read_to_string(format!("{ROOT}/{path}")).unwrap();
    paths.chain(["README.md".to_owned()]).map(|path| (path.clone(), read(&path))).collect()
}

/// The commands in a page's indented blocks, its `sh` blocks and its prose, in order.
fn commands(page: &str) -> Vec<String> {
    let page = page.replace("\\\n", "").replace("cargo run --release --", "fabmix");
    let (mut commands, mut language) = (Vec::new(), None);
    for line in page.lines() {
        if let Some(tag) = line.trim_start().strip_prefix("```") {
            language = language.xor(Some(tag));
        } else if language.map_or(line.starts_with("    "), |tag| ["sh", "bash"].contains(&tag)) {
            let program = line.split_whitespace().next().unwrap_or_default();
            if program == "fabmix" || TEXT_TOOLS.contains(&program) {
                commands.push(line.trim().to_owned());
            }
        } else if language.is_none() {
            let spans = line.split('`').skip(1).step_by(2);
            commands.extend(spans.filter(|span| span.starts_with("fabmix ")).map(str::to_owned));
        }
    }
    commands
}

#[derive(Debug, PartialEq)]
enum Check {
    Runs,
    Parses,
    NamesRealFlags,
}

/// Whether a word stands for any value, as `DATA`, `M.json` and `A,B` do, or opens an optional part.
fn is_placeholder(word: &str) -> bool {
    let stem = word.split(['.', ',']).next().unwrap_or_default();
    word.starts_with('[') || stem == "DATA" || matches!(stem.as_bytes(), [b'A'..=b'Z'])
}

fn check_for(command: &str, folder: &Path) -> Check {
    let words: Vec<&str> = command.split_whitespace().collect();
    let ["fabmix", subcommand, arguments @ ..] = &words[..] else { return Check::Runs };
    let files: Vec<_> = arguments.iter().take_while(|word| !word.starts_with(['-', '>', '|', '#'])).collect();
    let is_fragment = if *subcommand == "beta" { arguments.is_empty() } else { files.is_empty() };
    if is_fragment || arguments.iter().any(|word| is_placeholder(word)) {
        Check::NamesRealFlags
    } else if files.iter().all(|file| file.starts_with("datasets/") || folder.join(file).exists()) {
        Check::Runs
    } else {
        Check::Parses
    }
}

fn shell(command: &str, folder: &Path) -> Output {
    let programs = Path::new(env!("CARGO_BIN_EXE_fabmix")).parent().map(PathBuf::from);
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths(programs.into_iter().chain(env::split_paths(&path))).unwrap();
    Command::new("sh").args(["-c", command]).current_dir(folder).env("PATH", path).output().unwrap()
}

/// What is wrong with a command, if anything.
fn fault(command: &str, check: &Check, folder: &Path) -> Option<String> {
    let expect_status = |command: &str, status: i32| {
        let output = shell(command, folder);
        if output.status.code() == Some(status) {
            Ok(String::from_utf8(output.stdout).unwrap())
        } else {
            Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)))
        }
    };
    match check {
        Check::Runs => expect_status(command, 0).err(),
        // A missing file gives status 1, and bad usage gives 2. A pipe would hide either.
        Check::Parses => expect_status(command.split(" | ").next()?, 1).err(),
        Check::NamesRealFlags => {
            let mut words = command.split([' ', '[', ']', '=']).skip(1);
            let help = match expect_status(&format!("fabmix {} --help", words.next()?), 0) {
                Ok(help) => help,
                Err(fault) => return Some(fault),
            };
            let is_listed = |flag: &&str| help.split_whitespace().any(|word| word == *flag);
            words.find(|word| word.starts_with("--") && !is_listed(word)).map(|flag| format!("no {flag}"))
        }
    }
}

/// Each of a page's commands with the check that it got, and its fault.
fn try_page(page: &str) -> Vec<(String, Check, Option<String>)> {
    let folder = tempfile::tempdir().unwrap();
    symlink(format!("{ROOT}/datasets"), folder.path().join("datasets")).unwrap();
    let try_command = |command: String| {
        let check = check_for(&command, folder.path());
        let fault = fault(&command, &check, folder.path());
        (command, check, fault)
    };
    commands(page).into_iter().map(try_command).collect()
}

#[test]
fn every_command_in_the_docs_works() {
    let (mut faults, mut n_run) = (Vec::new(), 0);
    for (path, text) in pages() {
        for (command, check, fault) in try_page(&text) {
            n_run += usize::from(check == Check::Runs);
            faults.extend(fault.map(|fault| format!("{path}: {command}\n  {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(n_run >= 25, "only {n_run} commands were found to run");
}

#[test]
fn a_page_that_is_out_of_date_is_caught() {
    let page = "
    head -n 60 datasets/iris.csv > some.csv
    fabmix fit some.csv --components 1 \\
        --model some.json
    fabmix fit datasets/gone.csv

```sh
fabmix sample some.json --rows 3
fabmix fit mine.csv --seed 1
fabmix fit mine.csv --gone
```

```text
    fabmix prints this
```

Try `fabmix fit DATA [--json]`, `fabmix compare --gone` or `fabmix gone`.";
    let found: Vec<_> =
        try_page(page).into_iter().map(|(_, check, fault)| (check, fault.is_none())).collect();
    let expected = [
        (Check::Runs, true),
        (Check::Runs, true),
        (Check::Runs, false),
        (Check::Runs, true),
        (Check::Parses, true),
        (Check::Parses, false),
        (Check::NamesRealFlags, true),
        (Check::NamesRealFlags, false),
        (Check::NamesRealFlags, false),
    ];
    assert_eq!(found, expected);
}

#[test]
fn every_page_with_rust_is_a_doctest() {
    for (path, text) in pages() {
        let is_included = include_str!("../../src/lib.rs").contains(&format!("include_str!(\"../{path}\")"));
        assert!(is_included || !text.contains("```rust\n"), "src/lib.rs must include {path}");
    }
}
