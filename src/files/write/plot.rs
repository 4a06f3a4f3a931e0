//! A horizontal bar chart in SVG.

use std::fmt::Write;

/// Lengths in pixels.
const WIDTH: usize = 720;
const TITLE_HEIGHT: usize = 44;
const ROW_HEIGHT: usize = 22;
const LABEL_WIDTH: usize = 80;
/// Leaves room on the right for the longest caption.
const LONGEST_BAR: f64 = 440.0;

pub(in crate::files) struct Bar {
    pub(in crate::files) label: String,
    pub(in crate::files) value: u64,
    pub(in crate::files) caption: String,
}

pub(in crate::files) fn bar_chart(title: &str, bars: &[Bar]) -> String {
    let (title, height) = (xml(title), TITLE_HEIGHT + (bars.len() + 1) * ROW_HEIGHT);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#222">
<title>{title}</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="{LABEL_WIDTH}" y="28" font-size="16" font-weight="bold">{title}</text>
"##
    );
    let largest = bars.iter().map(|bar| bar.value).max().unwrap_or(1) as f64;
    for (index, bar) in bars.iter().enumerate() {
        let (top, length) =
            (TITLE_HEIGHT + index * ROW_HEIGHT, LONGEST_BAR * bar.value as f64 / largest);
        let (label, caption, caption_x) = (xml(&bar.label), xml(&bar.caption), length + 6.0);
        _ = writeln!(
            svg,
            r##"<g transform="translate({LABEL_WIDTH} {top})"><text x="-8" y="13" text-anchor="end">{label}</text><rect width="{length:.2}" height="17" fill="#2b7bba"/><text x="{caption_x:.2}" y="13">{caption}</text></g>"##
        );
    }
    svg + "</svg>\n"
}

/// Text as XML content. What XML cannot hold, or a viewer would not show, goes by its number.
fn xml(text: &str) -> String {
    let mut escaped = String::new();
    for char in text.chars() {
        match char {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\0'..' ' | '\x7f'..='\u{a0}' | '\u{fffe}' | '\u{ffff}' => {
                _ = write!(escaped, "U+{:04X}", u32::from(char))
            }
            _ => escaped.push(char),
        }
    }
    escaped
}
