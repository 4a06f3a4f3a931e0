//! The filter as its contract words it: every window, pixel by pixel.

use super::image::{Shape, around};
use super::{Binning, Brush};

fn bin(binning: Binning, [r, g, b]: [u64; 3]) -> usize {
    match binning {
        Binning::Levels(levels) => {
            let levels = u64::from(levels);
            ((r + g + b) * levels / 765).min(levels - 1) as usize
        }
        Binning::OpenCv(ratio) => {
            let grey = (9798 * r + 19235 * g + 3735 * b + 16384) >> 15;
            (grey as f64 * (1.0 / f64::from(ratio))).round_ties_even() as usize
        }
    }
}

/// The bytes of one painted pixel.
pub(super) fn pixel(brush: &Brush, shape: Shape, pixels: &[u8], x: usize, y: usize) -> Vec<u8> {
    let (radius, colours) = (brush.radius as usize, shape.channels.colours());
    let mut tallies = [(0, [0; 3]); 256];
    for row in around(&(y..y + 1), radius, shape.height) {
        let window = shape.row(pixels, row, around(&(x..x + 1), radius, shape.width));
        for pixel in window.chunks(shape.channels.count()) {
            let rgb = if colours == 3 { [pixel[0], pixel[1], pixel[2]] } else { [pixel[0]; 3] };
            let (count, sums) = &mut tallies[bin(brush.binning, rgb.map(u64::from))];
            *count += 1;
            sums.iter_mut().zip(rgb).for_each(|(sum, colour)| *sum += u64::from(colour));
        }
    }
    let (count, sums) = tallies.into_iter().rev().max_by_key(|&(count, _)| count).unwrap();
    let mean = |sum: &u64| match brush.binning {
        Binning::OpenCv(_) if colours == 3 => (*sum as f64 / count as f64).round_ties_even() as u8,
        _ => (sum / count) as u8,
    };
    let alpha = &shape.row(pixels, y, x..x + 1)[colours..];
    sums[..colours].iter().map(mean).chain(alpha.iter().copied()).collect()
}
