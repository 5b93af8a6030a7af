//! The report in headless Chromium: `cargo test --test integration report_browser -- --ignored`.
#![cfg(all(unix, feature = "report"))]

mod chromium;

use chromium::Tab;
use fabmix::{Frame, Learner, Report, Roles, Table};
use serde_json::json;

const MARKUP: &str = r#""><img src=x onerror=alert(1)>"#;
const LEVEL: &str = "</svg><script>f()</script>";

/// Every section, with markup wherever a user's text goes.
fn page() -> String {
    let levels = ["plain".to_owned(), LEVEL.to_owned()];
    let mut frame = Frame::read("datasets/iris.csv").unwrap();
    for (name, period) in [(MARKUP, 50), ("<i>copy", 50), ("<i>outside", 7), ("<i>truth", 75)] {
        frame = frame.push_labels(name, &levels, (0..150).map(|row| Some(row / period % 2))).unwrap();
    }
    let sizes = (0..150).map(|row| f64::from(row / 50) + f64::from(row * 7 % 11) / 20.0);
    let frame = frame.push_numbers(format!("{MARKUP}2"), sizes).unwrap();
    let table = Table::new(&frame, &Roles::new().describe(["<i>outside"]).truth("<i>truth")).unwrap();
    let comparison = Learner::new().max_components(3).restarts(1).folds(2).compare(&table).unwrap();
    Report::new(&comparison.model, &table).comparison(&comparison).command(LEVEL).to_html().unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_is_complete_quiet_and_shows_markup_as_text() {
    let mut tab = Tab::open(&page());
    let text = tab.evaluate("document.body.innerText");
    let sections =
        ["3 groups in 150 rows", "The measurements", "Who is in them", "held out", "known labels", "a copy"];
    for wanted in sections.into_iter().chain([MARKUP, LEVEL, "<i>outside", "<i>truth"]) {
        assert!(text.as_str().unwrap().contains(wanted), "the page lacks {wanted}");
    }
    assert_eq!(tab.evaluate("document.querySelectorAll('img, script, bdi *, [onerror]').length"), 0);
    assert_eq!(
        tab.evaluate("[...document.querySelectorAll('.specks')].filter(p => p.getBBox().width).length"),
        3
    );
    for width in [360, 1200] {
        let screen = json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        tab.call("Emulation.setDeviceMetricsOverride", screen);
        assert_eq!(
            tab.evaluate("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "at {width} pixels"
        );
    }
    assert_eq!(tab.requests(), [""; 0]);
    assert_eq!(tab.console(), [""; 0]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_request_or_an_error_would_be_seen() {
    let tab = Tab::open("<img src=absent.png><svg><path d=NaN /></svg><script>undefinedCall()</script>");
    assert!(tab.requests().iter().any(|url| url.ends_with("absent.png")));
    let console = tab.console().concat();
    assert!(console.contains("undefinedCall") && console.contains("<path> attribute d"), "{console}");

    // The report's own policy blocks a request, but must not hide it from these checks.
    let tab = Tab::open(&page().replace("<main>", "<main><img src=absent.png>"));
    assert!(tab.console().concat().contains("absent.png"));
}
