//! Draws each ratio in the tables of `docs/performance.md` as a bar, so that the figures stand in
//! one place.

use std::fs;

use anyhow::{Context, Result, ensure};

const PAGE: &str = "docs/performance.md";
const CHART: &str = "docs/ratios.svg";

/// The pixels of a line, of the labels, and of the axis, which is logarithmic.
const LINE: usize = 16;
const LABELS: f64 = 450.0;
const AXIS: f64 = 380.0;
const TICKS: [f64; 8] = [0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0];

const STYLE: &str = "text{font:11px sans-serif;fill:#222}.title{font-weight:bold}\
    .tick{text-anchor:middle}.grid{stroke:#ddd}.win{fill:#2a7ab0}.loss{fill:#d95f02}";

pub fn write() -> Result<()> {
    Ok(fs::write(CHART, draw(&lines(&fs::read_to_string(PAGE)?)?))?)
}

pub fn check() -> Result<()> {
    let is_current = fs::read_to_string(CHART)? == draw(&lines(&fs::read_to_string(PAGE)?)?);
    ensure!(is_current, "{CHART} must be made again: run `cargo xtask chart`");
    Ok(())
}

enum Line {
    Title(String),
    Bar { label: String, ratio: f64 },
}

/// The rows of the tables that have a column of ratios. A cell such as `4.5 / 2.5` is for a
/// distance and an alignment.
fn lines(page: &str) -> Result<Vec<Line>> {
    let page = page.replace(['*', '`'], "");
    let (mut lines, mut section) = (Vec::new(), "");
    for paragraph in page.split("\n\n") {
        section = paragraph.strip_prefix("## ").unwrap_or(section);
        let mut rows = paragraph.lines().filter_map(cells);
        let Some(header) = rows.next() else { continue };
        let Some(column) = header.iter().position(|name| name.starts_with("ratio")) else {
            continue;
        };
        lines.push(Line::Title(format!("{section}: {}", header[0])));
        for row in rows.skip(1) {
            for (index, ratio) in numbers(row[column])?.into_iter().enumerate() {
                let label = if index == 0 { row[0] } else { "with the alignment" }.to_owned();
                lines.push(Line::Bar { label, ratio });
            }
        }
    }
    Ok(lines)
}

fn cells(line: &str) -> Option<Vec<&str>> {
    Some(line.strip_prefix('|')?.split('|').map(str::trim).collect())
}

fn numbers(cell: &str) -> Result<Vec<f64>> {
    let number = |text: &str| text.parse().with_context(|| format!("{cell:?} is no ratio"));
    cell.split_terminator(" / ").map(|text| number(&text.replace(',', ""))).collect()
}

fn place(ratio: f64) -> f64 {
    let share = (ratio / TICKS[0]).log(TICKS[TICKS.len() - 1] / TICKS[0]);
    (LABELS + AXIS * share.clamp(0.0, 1.0)).round()
}

fn draw(lines: &[Line]) -> String {
    let (width, height) = (LABELS + AXIS + 50.0, (lines.len() + 3) * LINE);
    let mut shapes = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">"#),
        format!(r#"<style>{STYLE}</style><rect width="100%" height="100%" fill="white"/>"#),
        format!(r#"<text x="8" y="{LINE}">times as fast as the peer; orange is slower</text>"#),
    ];
    for (tick, x) in TICKS.map(|tick| (tick, place(tick))) {
        shapes.push(format!(r#"<text class="tick" x="{x}" y="{LINE}">{tick}</text>"#));
        shapes.push(format!(r#"<path class="grid" d="M{x} {}V{height}"/>"#, LINE + 4));
    }
    for (line, top) in lines.iter().zip((2 * LINE..).step_by(LINE)) {
        let text = |class, x: f64, words: &str| {
            let words = words.replace('&', "&amp;").replace('<', "&lt;");
            format!(r#"<text class="{class}" x="{x}" y="{}">{words}</text>"#, top + 9)
        };
        match *line {
            Line::Title(ref title) => shapes.push(text("title", 8.0, title)),
            Line::Bar { ref label, ratio } => {
                let (even, end) = (place(1.0), place(ratio));
                let class = if ratio < 1.0 { "loss" } else { "win" };
                let past = end.max(even) + 5.0;
                shapes.push(text("label", 20.0, label) + &text("ratio", past, &ratio.to_string()));
                shapes
                    .push(format!(r#"<path class="{class}" d="M{even} {top}H{end}v10H{even}"/>"#));
            }
        }
    }
    shapes.join("\n") + "\n</svg>\n"
}
