//! The simulations as six small line charts.

use crate::{
    METHODS,
    simulated::{SEEDS, Series},
};

/// A colour and a dash pattern for each method, so that neither alone has to tell them apart.
const STYLES: [(&str, &str); 3] = [("#0072b2", "none"), ("#d55e00", "6 3"), ("#666666", "2 3")];

pub fn draw(all: &[Series]) -> String {
    let mut svg = vec![
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 470" font-family="sans-serif" font-size="12">"#.to_owned(),
        r#"<rect width="840" height="470" fill="white"/>"#.to_owned(),
        format!(r#"<text x="20" y="24" font-size="15">Tables, of {SEEDS}, on which the true count was found</text>"#),
    ];
    for (index, ((name, _), style)) in METHODS.iter().zip(STYLES).enumerate() {
        let x = 500 + 105 * index;
        svg.push(line(&format!("{x},20 {},20", x + 30), style));
        svg.push(format!(r#"<text x="{}" y="24">{name}</text>"#, x + 36));
    }
    for (index, series) in all.iter().enumerate() {
        svg.push(format!(
            r#"<g transform="translate({} {})">{}</g>"#,
            50 + 270 * (index % 3),
            70 + 205 * (index / 3),
            panel(series)
        ));
    }
    svg.join("\n") + "\n</svg>\n"
}

fn line(points: &str, (colour, dashes): (&str, &str)) -> String {
    format!(
        r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-dasharray="{dashes}" stroke-width="2"/>"#
    )
}

fn panel(series: &Series) -> String {
    let (x, y) = (|step: usize| 55 * step, |hits: usize| 140 - 140 * hits / SEEDS as usize);
    let mut parts =
        vec![format!(r#"<text y="-12" font-weight="bold">{}, by {}</text>"#, series.family, series.setting)];
    for hits in [0, SEEDS as usize / 2, SEEDS as usize] {
        parts.push(format!(r##"<path d="M0 {0}h220" stroke="#ddd"/><text x="-8" y="{0}" dy="4" text-anchor="end">{hits}</text>"##, y(hits)));
    }
    for (step, (value, _)) in series.points.iter().enumerate() {
        parts.push(format!(r#"<text x="{}" y="158" text-anchor="middle">{value}</text>"#, x(step)));
    }
    for (method, style) in STYLES.into_iter().enumerate() {
        let points = series
            .points
            .iter()
            .enumerate()
            .map(|(step, point)| format!("{},{}", x(step), y(point.1[method])));
        parts.push(line(&points.collect::<Vec<_>>().join(" "), style));
    }
    parts.concat()
}
