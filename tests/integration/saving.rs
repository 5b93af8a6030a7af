//! No run loses a file: outputs are all saved, or older files stay as they were.
#![cfg(all(feature = "cli", target_os = "linux"))]

use std::{fs, process::Command};

use tempfile::TempDir;

/// Runs a script beside `data.csv`, and returns what it prints and the folder's files.
fn shell(script: &str) -> (String, Vec<String>) {
    let folder = TempDir::new().unwrap();
    let rows: String = (0..20_000).map(|row| format!("{0},{0},{1}\n", row % 2, row % 3)).collect();
    fs::write(folder.path().join("data.csv"), format!("a,b,c\n{rows}")).unwrap();
    let output = Command::new("bash")
        .args(["-c", &script.replace("fit ", "$FABMIX fit --components 2 ")])
        .env("FABMIX", env!("CARGO_BIN_EXE_fabmix"))
        .current_dir(&folder)
        .output()
        .unwrap();
    let names =
        folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.filter(|name| name != "data.csv").collect();
    names.sort();
    (String::from_utf8(output.stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" "), names)
}

#[test]
fn streams_are_written_to_and_never_replaced() {
    for output in
        ["/dev/stdout >> log", "log >> log", "/dev/stderr 2>> log >/dev/null", "/dev/fd/3 3>> log >/dev/null"]
    {
        let script =
            format!("echo kept > log; fit data.csv --assignments {output}; head -2 log | cut -d, -f1");
        assert_eq!(shell(&script).0, "kept component", "{output}");
    }
    let pipe = "mkfifo p; wc -l < p & fit data.csv --assignments p > /dev/null; wait; test -p p && echo pipe";
    assert_eq!(shell(pipe).0, "20001 pipe");
    assert_eq!(shell("fit data.csv --model /dev/null --assignments /dev/null > /dev/null; echo $?").0, "0");
}

#[test]
fn no_output_is_the_input_or_another_output_under_any_name() {
    let lines = [
        "fit - --model data.csv < data.csv",
        "fit /dev/stdin --model data.csv < data.csv",
        "ln data.csv hard; fit data.csv --model hard",
        "ln -s data.csv soft; fit data.csv --model soft",
        "fit data.csv --assignments /dev/stdout >> data.csv",
        "mkdir sub; fit data.csv --model out --assignments sub/../out",
        "ln -s out soft; fit data.csv --model out --assignments soft",
        "touch out; ln out hard; fit data.csv --model out --assignments hard",
        "fit . --model m.json",
    ];
    for line in lines {
        assert_eq!(shell(&format!("{line}; echo $?; wc -l < data.csv")).0, "2 20001", "{line}");
    }
}

#[test]
fn links_are_followed_and_permissions_are_kept() {
    let script = "mkdir real; ln -s real/new.json new; echo old > real/old.csv; chmod 640 real/old.csv; \
        ln -s real/old.csv old; fit data.csv --model new --assignments old > /dev/null; \
        stat -c %F new old; stat -c %a real/old.csv; head -c1 real/new.json; head -c9 real/old.csv";
    assert_eq!(shell(script).0, "symbolic link symbolic link 640 {component");
    assert_eq!(shell("echo old > m; chmod 444 m; fit data.csv --model m; echo $?; cat m").0, "1 old");
}

#[test]
fn a_closed_pipe_costs_no_file() {
    let script = "fit data.csv --assignments /dev/stdout --model m --profiles p | head -c1; echo ${PIPESTATUS[0]}; \
        $FABMIX predict m data.csv --impute filled | head -c1; echo ${PIPESTATUS[0]}; wc -l < filled";
    assert_eq!(shell(script), ("c0 c0 20001".into(), ["filled", "m", "p"].map(String::from).into()));
}

#[test]
fn any_failure_keeps_the_older_files() {
    for fault in ["> /dev/full", "--profiles /dev/full", "--assignments >(head -c1 > /dev/null)"] {
        let script =
            format!("echo old > m; fit data.csv --model m --group-profiles g {fault}; echo $?; cat m");
        assert_eq!(shell(&script), ("1 old".into(), vec!["m".into()]), "{fault}");
    }
}

#[test]
fn a_signal_leaves_nothing_behind() {
    for signal in ["TERM", "KILL"] {
        // The pipe opens only once the run has opened its outputs and turned to its input.
        let script =
            format!("mkfifo p; fit p --model m --assignments a & exec 3> p; kill -{signal} $!; wait");
        assert_eq!(shell(&script).1, ["p"]);
    }
}

#[test]
fn a_paper_replaces_no_side_file() {
    let script = "mkdir p; (echo n; seq 20000) > p/classification.csv; \
        $FABMIX compare data.csv --max-components 2 --beside p/classification.csv --paper p 2>&1 | grep -c 'named twice'; \
        head -1 p/classification.csv";
    assert_eq!(shell(script).0, "1 n");
}

#[test]
fn flags_may_come_before_the_paths() {
    let script = "fit --model m.json --assignments a.csv --reasons data.csv > /dev/null; \
        for flags in '--threads 1 --reasons' '--reasons 3' '--reasons=3' '--reasons --'; do \
        $FABMIX predict $flags m.json data.csv | cmp - a.csv && echo same; done; \
        $FABMIX predict m.json --reasons - < data.csv | cmp - a.csv && echo same; head -1 a.csv | grep -c why";
    assert_eq!(shell(script).0, "same same same same same 1");
}

#[test]
fn long_names_are_short_on_the_screen_and_whole_in_files() {
    let script = "q='When you choose a shop which of these things matter most to you?'; \
        sed -i \"1c $q [Price],$q [Speed],$q [Staff]\" data.csv; \
        fit data.csv --report r.html --profiles p.csv > out 2> /dev/null; \
        for word in 'Price 100%' When; do grep -q \"$word\" out; echo $?; done; \
        for word in '<bdi>Speed</bdi>' '>When'; do grep -q \"$word\" r.html; echo $?; done; \
        grep -qF \"$q [Staff]\" p.csv; echo $?";
    assert_eq!(shell(script).0, "0 1 0 1 0");
}
