use std::io::{Cursor, Write};
use std::path::PathBuf;

use image::{DynamicImage, ImageDecoder, ImageFormat as Codec, ImageReader, RgbImage};
use sha2::{Digest, Sha256};

use super::*;
use crate::formats::image::picture::Picture;
use crate::paint::{Channels, Image};
use crate::testing::everywhere;

fn specimens() -> Option<PathBuf> {
    let folder = std::env::var_os("LANEWORK_TEST_DATA").map(|data| Path::new(&data).join("images"));
    if folder.is_none() {
        _ = writeln!(
            std::io::stderr(),
            "skipping the specimen images: LANEWORK_TEST_DATA is not set"
        );
    }
    folder
}

fn decode(source: &Source) -> Result<Picture> {
    let engine = Engine::cpu();
    Stored::read(&engine, source)?.decode(engine.monitor())
}

fn painted(source: &Source, format: ImageFormat) -> Result<(Vec<u8>, Vec<String>)> {
    let (engine, mut file) = (Engine::cpu(), Vec::new());
    Paint::new(Brush::new().radius(2)).format(format).run(
        &engine,
        source,
        Output::writer(&mut file),
    )?;
    Ok((file, engine.monitor().notes()))
}

fn saved(image: &DynamicImage, codec: Codec) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, codec).unwrap();
    file.into_inner()
}

fn gradient() -> DynamicImage {
    RgbImage::from_fn(40, 24, |x, y| [(6 * x) as u8, (10 * y) as u8, (x * y) as u8].into()).into()
}

/// The mean difference of the samples.
fn distance(one: &[u8], other: &[u8]) -> f64 {
    assert_eq!(one.len(), other.len());
    one.iter().zip(other).map(|(one, other)| f64::from(one.abs_diff(*other))).sum::<f64>()
        / one.len() as f64
}

#[test]
fn every_engine_gives_the_hashes_of_opencv() {
    let Some(folder) = specimens() else { return };
    let expected = std::fs::read_to_string(folder.join("opencv_oil_sha256.tsv")).unwrap();
    assert_eq!(expected.lines().skip(1).count(), 33);
    for row in expected.lines().skip(1) {
        let [file, radius, ratio, hash] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let Picture { width, height, channels, pixels, .. } =
            decode(&Source::path(folder.join(file))).unwrap();
        let brush =
            Brush::new().radius(radius.parse().unwrap()).opencv_ratio(ratio.parse().unwrap());
        everywhere(&pixels, 1, |engine, input, place| {
            let painted = brush.paint(engine, Image::new(input, width, height, channels).unwrap());
            let digest = Sha256::digest(painted.unwrap().to_host().unwrap());
            assert_eq!(format!("{digest:x}"), hash, "{row} on {place}");
        });
    }
}

#[test]
fn awkward_files_come_out_upright_with_their_colours_and_transparency() {
    let Some(folder) = specimens().map(|folder| folder.join("awkward")) else { return };
    let painting = |name: &str| {
        let (file, _) = painted(&Source::path(folder.join(name)), ImageFormat::Png).unwrap();
        image::load_from_memory(&file).unwrap()
    };
    let (base, mut checked) = (painting("base.png"), 0);
    for entry in std::fs::read_dir(&folder).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let own = painting(&name);
        checked += 1;
        if name == "one_pixel.png" {
            assert_eq!(own, image::open(folder.join(name)).unwrap());
            continue;
        }
        assert_eq!((own.width(), own.height()), (201, 133), "{name}");
        let is_grey = name.starts_with("grey") || name == "bilevel.png";
        assert_eq!(own.color().has_color(), !is_grey, "{name}");
        // Any flip or turn, or an inverted colour, is further off than 25.
        let off = match is_grey {
            true => distance(&own.to_luma8(), &base.to_luma8()),
            false => distance(&own.to_rgb8(), &base.to_rgb8()),
        };
        assert!(off < 12.0 || name == "bilevel.png", "{name} is off by {off}");
        if ["rgba.png", "grey_alpha.png", "palette_trns.png"].contains(&&*name) {
            let alpha = |image: DynamicImage| {
                Vec::from_iter(image.into_rgba8().pixels().map(|pixel| pixel[3]))
            };
            let original = alpha(image::open(folder.join(&name)).unwrap());
            assert!(original.iter().any(|&alpha| alpha < 255) && alpha(own) == original, "{name}");
        }
    }
    assert_eq!(checked, 28);
}

#[test]
fn a_profile_is_kept_where_it_describes_the_pixels() {
    for (space, channels) in
        [(b"RGB ", Channels::Rgb), (b"GRAY", Channels::Grey), (b"CMYK", Channels::Rgb)]
    {
        let profile = [&[7; 16][..], space, &[9; 200]].concat();
        for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Webp, ImageFormat::Tiff] {
            let (pixels, monitor, mut file) =
                (vec![1; channels.count()], crate::Monitor::default(), Vec::new());
            let picture = Picture {
                name: "in".into(),
                width: 1,
                height: 1,
                channels,
                pixels,
                profile: Some(profile.clone()),
            };
            format.write(picture, 90, &monitor, &mut Output::writer(&mut file).to).unwrap();
            let is_kept = space == b"RGB " || space == b"GRAY" && format != ImageFormat::Webp;
            let found = decode(&Source::bytes(file)).unwrap().profile;
            assert_eq!(
                (found, monitor.notes().is_empty()),
                (is_kept.then(|| profile.clone()), is_kept),
                "{format}"
            );
        }
    }
}

#[test]
fn every_layout_goes_into_every_format() {
    let mut see_through = gradient().into_rgba8();
    see_through[(3, 4)][3] = 9;
    let see_through = DynamicImage::from(see_through);
    let layouts = [
        gradient().into_luma8().into(),
        see_through.to_luma_alpha8().into(),
        gradient(),
        gradient().into_rgba8().into(),
        see_through,
    ];
    for image in layouts {
        let source = Source::bytes(saved(&image, Codec::Png));
        let load = |format| {
            painted(&source, format).map(|(file, _)| image::load_from_memory(&file).unwrap())
        };
        let png = load(ImageFormat::Png).unwrap();
        assert_eq!(png.color(), image.color());
        for format in [ImageFormat::Webp, ImageFormat::Tiff] {
            assert_eq!(load(format).unwrap().to_rgba8(), png.to_rgba8(), "{format}");
        }
        match load(ImageFormat::Jpeg) {
            Ok(jpeg) => {
                assert!(
                    distance(&jpeg.to_rgba8(), &png.to_rgba8()) < 4.0
                        && image.to_rgba8()[(3, 4)][3] == 255
                );
                assert_eq!(jpeg.color().has_color(), image.color().has_color());
            }
            Err(error) => assert!(
                error.to_string().contains("has transparency") && image.to_rgba8()[(3, 4)][3] == 9
            ),
        }
    }
}

#[test]
fn a_file_cut_anywhere_is_an_error_unless_its_pixels_are_whole() {
    let codecs = [Codec::Png, Codec::Jpeg, Codec::WebP, Codec::Tiff, Codec::Gif, Codec::Bmp];
    let mut files = Vec::from(codecs.map(|codec| saved(&gradient(), codec)));
    for name in ["progressive.jpg", "exif6.webp", "interlaced.png"] {
        files.extend(
            specimens().map(|folder| std::fs::read(folder.join("awkward").join(name)).unwrap()),
        );
    }
    for file in files {
        let whole = decode(&Source::bytes(&*file)).unwrap();
        for len in (0..file.len()).rev().step_by(1 + file.len() / 400) {
            if let Ok(cut) = decode(&Source::bytes(&file[..len])) {
                let is_same = (cut.width, &cut.pixels) == (whole.width, &whole.pixels);
                assert!(is_same, "{:?} cut at {len} of {}", image::guess_format(&file), file.len());
            }
        }
    }
}

#[test]
fn a_jpeg_is_whole_by_its_scans_and_not_by_its_end_marker() {
    let progressive =
        specimens().map(|folder| std::fs::read(folder.join("awkward/progressive.jpg")).unwrap());
    for file in progressive.into_iter().chain([saved(&gradient(), Codec::Jpeg)]) {
        let pixels = |file: &[u8]| decode(&Source::bytes(file)).ok().map(|picture| picture.pixels);
        let (whole, (body, end)) = (pixels(&file).unwrap(), file.split_at(file.len() - 2));
        assert!(pixels(body).as_ref() == Some(&whole));
        let before_markers = (0..body.len()).filter(|&at| body[at] == 0xff);
        for len in (0..body.len()).rev().step_by(1 + body.len() / 150).chain(before_markers) {
            let mended = pixels(&[&body[..len], end].concat());
            assert!(mended.is_none_or(|pixels| pixels == whole), "cut at {len} of {}", body.len());
        }
    }
}

#[test]
fn a_tiff_with_a_palette_has_its_colours() {
    use tiff::tags::Tag;

    let palette = Vec::from_iter((0..768u16).map(|at| (at % 256 + at / 256 * 50) % 256 * 257));
    let mut file = Cursor::new(Vec::new());
    let mut tiff = tiff::encoder::TiffEncoder::new(&mut file).unwrap();
    let mut indices = tiff.new_image::<tiff::encoder::colortype::Gray8>(2, 1).unwrap();
    indices.encoder().write_tag(Tag::PhotometricInterpretation, 3u16).unwrap();
    indices.encoder().write_tag(Tag::ColorMap, &palette[..]).unwrap();
    indices.write_data(&[1, 200]).unwrap();
    assert_eq!(
        decode(&Source::bytes(file.into_inner())).unwrap().pixels,
        [1, 51, 101, 200, 250, 44]
    );
}

#[test]
fn deep_samples_and_further_frames_get_a_note() {
    let (file, notes) = painted(
        &Source::bytes(saved(&gradient().into_rgb16().into(), Codec::Png)),
        ImageFormat::Png,
    )
    .unwrap();
    assert_eq!(notes, ["inline text has 16-bit samples, which are reduced to 8 bits"]);
    assert_eq!(
        (file, vec![]),
        painted(&Source::bytes(saved(&gradient(), Codec::Png)), ImageFormat::Png).unwrap()
    );

    let mut gif = Vec::new();
    let frames =
        [gradient(), gradient().fliph()].map(|frame| image::Frame::new(frame.into_rgba8()));
    image::codecs::gif::GifEncoder::new(&mut gif).encode_frames(frames).unwrap();
    let (_, notes) = painted(&Source::bytes(gif), ImageFormat::Png).unwrap();
    assert_eq!(notes, ["inline text has several frames or pages; only the first is painted"]);
}

#[test]
fn too_many_pixels_are_refused_from_the_header() {
    let mut jpeg = saved(&gradient(), Codec::Jpeg);
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    let mut refusal = |side: u16, engine: Engine| {
        jpeg[frame + 5..frame + 9].copy_from_slice(&side.to_be_bytes().repeat(2));
        let header =
            ImageReader::with_format(Cursor::new(&jpeg), Codec::Jpeg).into_decoder().unwrap();
        assert_eq!(header.dimensions(), (side.into(), side.into()));
        Stored::read(&engine, &Source::bytes(&*jpeg)).err().unwrap().to_string()
    };
    assert!(
        refusal(32769, Engine::cpu())
            .ends_with("32769 x 32769 pixels are outside the limits of 1 and 1073741824")
    );
    let small = Engine::builder().memory(10 << 20).build().unwrap();
    assert!(refusal(1024, small).ends_with("1024 x 1024 pixels need a --memory of 12M"));
}

#[test]
fn quirks_of_ordinary_files_change_nothing() {
    let read = |file: &[u8]| {
        decode(&Source::bytes(file)).map(|own| (own.width, own.channels, own.pixels)).unwrap()
    };
    let grey = DynamicImage::from(gradient().into_luma8());
    for (image, codec) in [(grey.clone(), Codec::Bmp), (grey.to_rgb8().into(), Codec::Gif)] {
        assert_eq!(
            read(&saved(&image, codec)),
            (40, Channels::Grey, grey.as_bytes().to_vec()),
            "{codec:?}"
        );
    }

    let jpeg = saved(&gradient(), Codec::Jpeg);
    let tables = jpeg.windows(2).position(|marker| marker == [0xff, 0xdb]).unwrap();
    assert_eq!(read(&[&jpeg[..tables], &[1; 9], &jpeg[tables..]].concat()), read(&jpeg));

    let turned_right = b"eXIfMM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let (mut png, mut checksum) = (saved(&gradient(), Codec::Png), flate2::Crc::new());
    checksum.update(turned_right);
    let before_end = png.len() - 12;
    png.splice(
        before_end..before_end,
        [&26u32.to_be_bytes()[..], turned_right, &checksum.sum().to_be_bytes()].concat(),
    );
    assert_eq!(read(&png), (24, Channels::Rgb, gradient().rotate90().into_bytes()));

    let mut file = Cursor::new(Vec::new());
    let mut tiff = tiff::encoder::TiffEncoder::new_big(&mut file).unwrap();
    let mut premultiplied = tiff.new_image::<tiff::encoder::colortype::RGBA8>(1, 1).unwrap();
    premultiplied.encoder().write_tag(tiff::tags::Tag::ExtraSamples, 1u16).unwrap();
    premultiplied.write_data(&[10, 20, 51, 51]).unwrap();
    assert_eq!(read(file.get_ref()), (1, Channels::Rgba, vec![50, 100, 255, 51]));
}
