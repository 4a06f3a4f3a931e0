//! Charts in SVG: horizontal bars, points on logarithmic axes, and a share along a sequence.

use std::fmt::Write;

/// Lengths in pixels.
const WIDTH: usize = 720;
const TITLE_HEIGHT: usize = 44;
const ROW_HEIGHT: usize = 22;
const LEAST_MARGIN: usize = 80;
/// As wide as a capital.
const LETTER_WIDTH: usize = 10;
/// Leaves room on the right for the longest caption.
const LONGEST_BAR: f64 = 440.0;
const AXES: [f64; 2] = [600.0, 360.0];

const COLOUR: &str = "#2b7bba";

pub(crate) struct Bar {
    pub(crate) label: String,
    pub(crate) value: u64,
    pub(crate) caption: String,
}

/// A chart up to its title, which stands behind a margin.
fn begin(title: &str, margin: usize, height: usize) -> String {
    let (title, width) = (xml(title), WIDTH + margin - LEAST_MARGIN);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="#222">
<title>{title}</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="{margin}" y="28" font-size="16" font-weight="bold">{title}</text>
"##
    )
}

pub(crate) fn bar_chart(title: &str, bars: &[Bar]) -> String {
    let margin = bars
        .iter()
        .map(|bar| (bar.label.chars().count() + 2) * LETTER_WIDTH)
        .fold(LEAST_MARGIN, usize::max);
    let mut svg = begin(title, margin, TITLE_HEIGHT + (bars.len() + 1) * ROW_HEIGHT);
    let largest = bars.iter().map(|bar| bar.value).max().unwrap_or(1) as f64;
    for (index, bar) in bars.iter().enumerate() {
        let (top, length) =
            (TITLE_HEIGHT + index * ROW_HEIGHT, LONGEST_BAR * bar.value as f64 / largest);
        let (label, caption, caption_x) = (xml(&bar.label), xml(&bar.caption), length + 6.0);
        _ = writeln!(
            svg,
            r##"<g transform="translate({margin} {top})"><text x="-8" y="13" text-anchor="end">{label}</text><rect width="{length:.2}" height="17" fill="{COLOUR}"/><text x="{caption_x:.2}" y="13">{caption}</text></g>"##
        );
    }
    svg + "</svg>\n"
}

/// Points whose coordinates are at least 1, with the names of the two axes.
pub(crate) fn log_chart(title: &str, names: [&str; 2], points: &[(u64, u64)]) -> String {
    let ([width, height], [x_name, y_name]) = (AXES, names.map(xml));
    let mut svg = begin(title, LEAST_MARGIN, TITLE_HEIGHT + height as usize + 3 * ROW_HEIGHT);
    _ = writeln!(
        svg,
        r#"<g transform="translate({LEAST_MARGIN} {})" text-anchor="middle">"#,
        TITLE_HEIGHT as f64 + height + 8.0
    );
    let most = points.iter().fold([1, 1], |[x, y], point| [point.0.max(x), point.1.max(y)]);
    let decades = most.map(|most| most.ilog10() + 1);
    let place = |axis: usize, exponent: f64| AXES[axis] * exponent / f64::from(decades[axis]);
    let power = |exponent: u32| match exponent {
        0..4 => 10u32.pow(exponent).to_string(),
        _ => format!(r#"10<tspan dy="-5" font-size="10">{exponent}</tspan>"#),
    };
    for exponent in 0..=decades[0] {
        let (x, label) = (place(0, exponent.into()), power(exponent));
        _ = writeln!(
            svg,
            r##"<path d="M{x:.1} 0v-{height}" stroke="#ddd"/><text x="{x:.1}" y="20">{label}</text>"##
        );
    }
    for exponent in 0..=decades[1] {
        let (y, label) = (-place(1, exponent.into()), power(exponent));
        _ = writeln!(
            svg,
            r##"<path d="M0 {y:.1}h{width}" stroke="#ddd"/><text x="-24" y="{:.1}">{label}</text>"##,
            y + 4.0
        );
    }
    _ = writeln!(
        svg,
        r#"<text x="{}" y="44">{x_name}</text><text transform="rotate(-90)" x="{}" y="-56">{y_name}</text>"#,
        width / 2.0,
        height / 2.0
    );
    for &(x, y) in points {
        let (across, up) = (place(0, (x as f64).log10()), -place(1, (y as f64).log10()));
        _ = writeln!(
            svg,
            r#"<circle cx="{across:.1}" cy="{up:.1}" r="2.5" fill="{COLOUR}"><title>{x}: {y}</title></circle>"#
        );
    }
    svg + "</g>\n</svg>\n"
}

/// The start of a named stretch.
pub(crate) struct Tick {
    pub(crate) at: u64,
    pub(crate) label: String,
}

/// A line through shares from 0 to 1, at places up to `len`. It breaks where one is missing.
pub(crate) fn line_chart(
    title: &str,
    len: u64,
    ticks: &[Tick],
    points: &[Option<(f64, f64)>],
) -> String {
    let [width, height] = AXES;
    let mut svg = begin(title, LEAST_MARGIN, TITLE_HEIGHT + height as usize + 3 * ROW_HEIGHT);
    let across = |at: f64| width * at / len.max(1) as f64;
    _ = writeln!(
        svg,
        r#"<g transform="translate({LEAST_MARGIN} {})">"#,
        TITLE_HEIGHT as f64 + height + 8.0
    );
    for quarter in 0..=4 {
        let (x, y, at) =
            (width * quarter as f64 / 4.0, -height * quarter as f64 / 4.0, len * quarter / 4);
        _ = writeln!(
            svg,
            r##"<path d="M0 {y}h{width}" stroke="#ddd"/><text x="-8" y="{}" text-anchor="end">{}%</text><text x="{x}" y="20" text-anchor="middle">{at}</text>"##,
            y + 4.0,
            25 * quarter
        );
    }
    for (tick, end) in ticks.iter().zip(ticks.iter().skip(1).map(|next| next.at).chain([len])) {
        let (x, room) =
            (across(tick.at as f64), across((end - tick.at) as f64) as usize / LETTER_WIDTH);
        let label = xml(&String::from_iter(tick.label.chars().take(room)));
        _ = writeln!(
            svg,
            r##"<path d="M{x:.1} 0v-{height}" stroke="#ddd"/><text x="{x:.1}" y="44">{label}</text>"##
        );
    }
    svg += r#"<path d=""#;
    for stretch in points.split(Option::is_none) {
        for (index, (at, share)) in stretch.iter().flatten().enumerate() {
            // A step of no length shows a point that stands alone.
            let (command, step) = if index == 0 { ('M', "h0") } else { ('L', "") };
            _ = write!(svg, "{command}{:.1} {:.1}{step}", across(*at), -height * share);
        }
    }
    _ = writeln!(
        svg,
        r#"" fill="none" stroke="{COLOUR}" stroke-width="1.5" stroke-linecap="round"/>"#
    );
    svg + "</g>\n</svg>\n"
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
