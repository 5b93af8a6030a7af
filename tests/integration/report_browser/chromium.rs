//! Headless Chromium, driven through its DevTools pipe.

use std::{
    env,
    io::{BufRead, BufReader, Read, Write},
    os::unix::fs::MetadataExt,
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
];

/// One page, open in its own browser.
pub struct Tab {
    browser: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    events: Vec<Value>,
    folder: TempDir,
}

impl Tab {
    /// Uses the program that `CHROMIUM` names, or else `chromium`.
    pub fn open(html: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        // The pipe is descriptors 3 and 4, which safe Rust can only hand over through a shell.
        let mut browser = Command::new("sh")
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 >/dev/null 2>&1"#])
            .arg(env::var_os("CHROMIUM").unwrap_or("chromium".into()))
            .args(FLAGS)
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(browser.stdout.take().unwrap());
        let mut tab = Self { browser, replies, session: None, events: Vec::new(), folder };
        let target = tab.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attached =
            tab.call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }));
        tab.session = Some(attached["sessionId"].clone());
        for domain in ["Network", "Log", "Runtime"] {
            tab.call(&format!("{domain}.enable"), json!({}));
        }
        let page = tab.folder.path().join("page.html");
        std::fs::write(&page, html).unwrap();
        tab.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        tab.evaluate(
            "new Promise(done => document.readyState == 'complete' ? done() : onload = () => done())",
        );
        tab
    }

    /// Sends a command, and keeps the events that come before its reply.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        const GONE: &str = "Chromium does not answer; install it, or set CHROMIUM to its path";
        let mut command = json!({ "id": 1, "method": method, "params": params });
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        write!(self.browser.stdin.as_ref().unwrap(), "{command}\0").expect(GONE);
        loop {
            let bytes = self.replies.by_ref().split(0).next().expect(GONE).unwrap();
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let params = json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        self.call("Runtime.evaluate", params)["result"]["value"].take()
    }

    fn events(&self, methods: &[&str]) -> impl Iterator<Item = &Value> {
        let wanted =
            self.events.iter().filter(|event| methods.iter().any(|&method| event["method"] == method));
        wanted.map(|event| &event["params"])
    }

    /// What was requested, the page itself aside.
    pub fn requests(&self) -> Vec<&str> {
        let urls =
            self.events(&["Network.requestWillBeSent"]).filter_map(|event| event["request"]["url"].as_str());
        urls.filter(|url| !url.ends_with("/page.html") && *url != "data:,").collect()
    }

    /// All that the console shows, from the browser or from scripts.
    pub fn console(&self) -> Vec<String> {
        let methods = ["Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"];
        self.events(&methods).map(Value::to_string).collect()
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        // Waiting closes the pipe, on which Chromium quits.
        let _ = self.browser.wait();
    }
}
