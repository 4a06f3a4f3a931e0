use proptest::prelude::*;

use super::image::Shape;
use super::*;
use crate::testing::{config, everywhere};

const CHANNELS: [Channels; 4] =
    [Channels::Grey, Channels::GreyAlpha, Channels::Rgb, Channels::Rgba];

/// Patches of a few colours, black and white among them, under so much noise.
fn picture(shape: Shape, noise: u8, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut pixels = vec![0; shape.bytes().unwrap()];
    random.fill(&mut pixels);
    let colours = [[0; 4], [255; 4], random.u32(..).to_le_bytes(), random.u32(..).to_le_bytes()];
    let (patch, mut colour) = (random.usize(1..60), colours[0]);
    for row in pixels.chunks_mut(shape.stride) {
        for pixel in row[..shape.row_bytes()].chunks_mut(shape.channels.count()) {
            if random.usize(..patch) == 0 {
                colour = colours[random.usize(..4)];
            }
            pixel.iter_mut().zip(colour).for_each(|(byte, own)| *byte = own ^ (*byte & noise));
        }
    }
    pixels
}

/// Compares every engine with the first, and that with the reference at every `step`th pixel.
fn check(brush: &Brush, shape: Shape, pixels: &[u8], shift: usize, step: usize) {
    let Shape { width, height, stride, channels } = shape;
    let first = std::cell::OnceCell::new();
    everywhere(pixels, shift, |engine, input, place| {
        let image = Image::with_stride(input, width, height, channels, stride).unwrap();
        let painted = brush.paint(engine, image).unwrap().to_host().unwrap();
        let first = first.get_or_init(|| painted.clone());
        let difference = painted.iter().zip(first).position(|(own, first)| own != first);
        assert_eq!((painted.len(), difference), (shape.row_bytes() * height, None), "{place}");
    });
    for (at, pixel) in first.get().unwrap().chunks(channels.count()).enumerate().step_by(step) {
        let (x, y) = (at % width, at / width);
        assert_eq!(pixel, reference::pixel(brush, shape, pixels, x, y), "{brush:?} at {x}, {y}");
    }
}

fn tight(width: usize, height: usize, channels: Channels) -> Shape {
    Shape { width, height, stride: width * channels.count(), channels }
}

fn brushes() -> impl Strategy<Value = Brush> {
    let radii = prop_oneof![3 => 1..8u32, 2 => 1..80u32, 1 => 1..=1000u32];
    let binnings = prop_oneof![
        (1..34u32).prop_map(Binning::Levels),
        (1..=256u32).prop_map(Binning::Levels),
        (1..14u32).prop_map(Binning::OpenCv),
        (1..=127u32).prop_map(Binning::OpenCv),
    ];
    (radii, binnings).prop_map(|(radius, binning)| Brush { radius, binning })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_engine_paints_as_the_reference_does(
        brush in brushes(),
        (width, height) in prop_oneof![(1..40usize, 1..40usize), (1..1200usize, 1..5usize), (1..4usize, 1..700usize), (120..140usize, 1..20usize)],
        channels in prop::sample::select(&CHANNELS),
        gap in prop_oneof![Just(0), 0..70usize],
        noise in prop::sample::select(&[0, 1, 15, 255]),
        shift in 0..64usize,
        seed: u64,
    ) {
        let shape = Shape { stride: width * channels.count() + gap, ..tight(width, height, channels) };
        check(&brush, shape, &picture(shape, noise, seed), shift, 1);
    }
}

#[test]
fn windows_on_both_sides_of_16_bits_are_counted_in_full() {
    let shape = tight(300, 270, Channels::Rgb);
    for (radius, levels, noise) in
        [(127, 1, 255), (128, 1, 255), (130, 20, 255), (140, 64, 15), (1000, 256, 1)]
    {
        check(
            &Brush::new().radius(radius).levels(levels),
            shape,
            &picture(shape, noise, 1),
            0,
            997,
        );
    }
}

#[test]
fn bands_and_strips_meet_without_a_seam() {
    let shape = tight(1100, 330, Channels::Rgba);
    for brush in
        [Brush::new(), Brush::new().radius(2).levels(256), Brush::new().radius(33).opencv_ratio(6)]
    {
        check(&brush, shape, &picture(shape, 63, 2), 3, 101);
    }
}

#[test]
fn the_largest_sums_fit_31_bits() {
    let shape = tight(2001, 2001, Channels::Rgb);
    let mut pixels = vec![255; shape.bytes().unwrap()];
    pixels[0] = 254;
    for brush in [Brush::new(), Brush::new().opencv_ratio(13)] {
        check(&brush.radius(1000), shape, &pixels, 0, 2001 * 1000 + 1000);
    }
}

#[test]
fn ties_go_to_the_lowest_bin_and_means_round_as_the_binning_says() {
    let (levels, opencv) = (Brush::new().levels(2), Brush::new().opencv_ratio(127));
    let cases: [(&Brush, Channels, &[u8], &[u8]); 5] = [
        (&levels, Channels::Grey, &[255, 0], &[0, 0]),
        (&levels, Channels::GreyAlpha, &[255, 0, 254, 9], &[254, 0, 254, 9]),
        (&levels, Channels::Rgb, &[0, 1, 2, 1, 2, 3], &[0, 1, 2, 0, 1, 2]),
        (&opencv, Channels::Rgb, &[0, 1, 2, 1, 2, 3], &[0, 2, 2, 0, 2, 2]),
        (&opencv, Channels::Grey, &[1, 2], &[1, 1]),
    ];
    for (brush, channels, pixels, expected) in cases {
        everywhere(pixels, 1, |engine, input, place| {
            let painted = brush.paint(engine, Image::new(input, 2, 1, channels).unwrap()).unwrap();
            assert_eq!(painted.to_host().unwrap(), expected, "{brush:?} on {place}");
        });
    }
}

#[test]
fn an_image_without_pixels_gives_none() {
    for (width, height) in [(0, 0), (0, 7), (7, 0)] {
        check(&Brush::new(), tight(width, height, Channels::Rgb), &[], 1, 1);
    }
}

#[test]
fn options_out_of_range_and_pixels_that_misfit_are_refused() {
    let image = Image::new(&[0], 1, 1, Channels::Grey).unwrap();
    let paint = |brush: Brush| brush.paint(&Engine::cpu(), image).map(drop);
    let strided = |width, height, stride| {
        Image::with_stride(&[0; 12], width, height, Channels::Rgb, stride).map(drop)
    };
    let cases = [
        (paint(Brush::new().radius(0)), "the radius must be from 1 to 1000, not 0"),
        (paint(Brush::new().radius(1001)), "the radius must be from 1 to 1000, not 1001"),
        (paint(Brush::new().levels(257)), "the number of levels must be from 1 to 256, not 257"),
        (paint(Brush::new().opencv_ratio(0)), "the OpenCV ratio must be from 1 to 127, not 0"),
        (strided(2, 2, 5), "a stride of 5 bytes is less than a row's 6"),
        (strided(2, 2, 7), "12 bytes are too few for 2 x 2 pixels of Rgb"),
        (strided(2, 3, usize::MAX), "12 bytes are too few for 2 x 3 pixels of Rgb"),
        (strided(usize::MAX, 1, 0), "an image's sides can have at most 2^30 pixels"),
        (
            Image::new(&[0; 16], 2, 2, Channels::Rgb).map(drop),
            "16 bytes are too many for 2 x 2 pixels of Rgb",
        ),
    ];
    for (outcome, expected) in cases {
        assert_eq!(outcome.unwrap_err().to_string(), expected);
    }
}
