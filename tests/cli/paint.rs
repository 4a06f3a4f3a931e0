use std::io::Cursor;

use image::{DynamicImage, GenericImageView, GrayImage, ImageFormat, RgbaImage};

use crate::Sandbox;

fn saved(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn row() -> GrayImage {
    GrayImage::from_raw(5, 1, vec![10, 20, 200, 30, 255]).unwrap()
}

fn sandbox() -> Sandbox {
    let glass = RgbaImage::from_pixel(3, 2, [9, 90, 200, 128].into());
    Sandbox::new()
        .with("row.png", saved(row(), ImageFormat::Png))
        .with("glass.png", saved(glass, ImageFormat::Png))
        .with("photo.JPEG", saved(row(), ImageFormat::Jpeg))
        .with("old.bmp", saved(row(), ImageFormat::Bmp))
}

fn grey(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    image::open(sandbox.path(name)).unwrap().into_luma8().into_raw()
}

#[test]
fn one_image_is_painted_from_and_to_files_and_pipes() {
    let sandbox = sandbox();
    for (line, output) in [
        ("lanework paint row.png a.png", "a.png"),
        ("lanework paint old.bmp -o b.TIF", "b.TIF"),
        ("gzip -c row.png | lanework paint - - > c.png", "c.png"),
        ("lanework paint row.png - --format webp > d.webp", "d.webp"),
    ] {
        sandbox.prints(&format!("{line} --radius 1 --levels 2"), "");
        assert_eq!(grey(&sandbox, output), [15, 15, 25, 227, 30], "{line}");
    }
    sandbox.prints("lanework paint row.png e.png --radius 1 --opencv-ratio 127", "");
    assert_eq!(grey(&sandbox, "e.png"), [15, 15, 25, 227, 30]);
}

#[test]
fn a_comparison_has_the_original_on_the_left() {
    let sandbox = sandbox();
    sandbox.prints("lanework paint row.png out.png --radius 1 --levels 2 --compare both.tif", "");
    assert_eq!(grey(&sandbox, "both.tif"), [row().into_raw(), grey(&sandbox, "out.png")].concat());
    sandbox.prints("lanework paint glass.png out.png --compare both.png", "");
    assert_eq!(image::open(sandbox.path("both.png")).unwrap().dimensions(), (6, 2));
}

#[test]
fn a_batch_keeps_names_and_goes_on_past_bad_files() {
    let png = saved(row(), ImageFormat::Png);
    let sandbox = sandbox().with("cut.png", &png[..45]).with("notes.png", "words");
    let ran = sandbox.run(
        "lanework paint --out-dir new/out cut.png row.png notes.png photo.JPEG gone.png old.bmp",
    );
    let errors: Vec<&str> = ran.err.lines().collect();
    assert_eq!((ran.code, errors.len()), (Some(2), 4), "{ran:?}");
    assert!(
        errors[0].starts_with("lanework: cut.png: the pixels: the PNG is truncated"),
        "{ran:?}"
    );
    assert_eq!(errors[1], "lanework: notes.png is not a PNG, JPEG, WebP, TIFF, GIF or BMP image");
    assert_eq!(errors[3], "lanework: 3 of 6 files could not be painted");
    sandbox.prints("LC_ALL=C ls -A new/out", "old.png\nphoto.JPEG\nrow.png\n");
    sandbox.prints("lanework paint row.png alone.png && cmp alone.png new/out/row.png", "");
    sandbox.prints(
        "lanework paint --out-dir j --format jpg row.png photo.JPEG && ls j",
        "photo.JPEG\nrow.jpg\n",
    );
}

#[test]
fn what_would_lose_something_is_refused_before_anything_is_written() {
    let sandbox = sandbox()
        .with("row.gif", "")
        .with("link.jpg", saved(row(), ImageFormat::Jpeg))
        .with("wide.png", saved(GrayImage::new(9000, 1), ImageFormat::Png));
    sandbox.prints("ln -s row.png link.png && ln -s . here", "");
    let files = sandbox.files();
    for (arguments, message) in [
        ("row.png link.png", "link.png is both an input and the output"),
        ("- row.png < row.png", "row.png is both an input and the output"),
        ("row.png a.png --compare row.png", "row.png is both an input and the output"),
        ("row.png a.png --compare here/a.png", "a.png is both the painting and the comparison"),
        ("row.png - --compare -", "only one image can go to standard output"),
        ("glass.png a.jpg", "glass.png has transparency, which the JPEG a.jpg cannot hold"),
        ("glass.png a.png --compare b.jpg", "which the JPEG b.jpg cannot hold"),
        ("wide.png a.png --compare b.webp", "b.webp: 18000 x 1 pixels are too many for webp"),
        ("glass.png row.png", "row.png exists and is no painting of lanework's; --force"),
        ("glass.png -o row.png", "row.png exists and is no painting"),
        ("glass.png a.png --compare row.png", "row.png exists and is no painting"),
        ("--out-dir . --format jpeg old.bmp link.png", "./link.jpg exists and is no painting"),
        ("row.png a.jpg --format png", "the name promises jpeg, but the output would be png"),
        ("row.png a.gif", "a.gif: the name must end in .png, .jpg, .webp or .tiff"),
        ("row.png a.png --compare b.gif", "b.gif: the name must end in"),
        ("row.gif a.png", "row.gif is not a PNG"),
        ("row.png", "paint takes an INPUT and an OUTPUT"),
        ("row.png glass.png old.bmp", "paint takes an INPUT and an OUTPUT"),
        ("row.png a.png --radius 1001", "1..=1000"),
        ("row.png a.png --levels 5 --opencv-ratio 5", "cannot be used with"),
        (
            "--out-dir out old.bmp row.png row.gif",
            "row.png and row.gif would both become out/row.png",
        ),
        ("--out-dir here old.bmp row.png", "here/row.png is both an input and an output"),
        ("--out-dir out --format jpeg row.png glass.png", "glass.png has transparency"),
        ("--out-dir out -", "--out-dir needs files with names"),
    ] {
        sandbox.fails(&format!("lanework paint {arguments}"), message);
        assert_eq!(sandbox.files(), files, "{arguments}");
    }
    assert_eq!(grey(&sandbox, "row.png"), row().into_raw());
}

#[test]
fn a_painting_is_replaced_freely_and_any_other_file_by_force() {
    let sandbox = sandbox();
    for format in ["png", "jpeg", "webp", "tiff"] {
        for job in
            [format!("row.png a.{format}"), format!("row.png --out-dir out --format {format}")]
        {
            sandbox.prints(&format!("lanework paint {job} && lanework paint {job}"), "");
        }
    }
    sandbox.prints("lanework paint row.png glass.png --force && cmp glass.png a.png", "");
}

#[test]
fn a_closed_pipe_ends_it_silently() {
    let sandbox = Sandbox::busy();
    for format in ["png", "tiff"] {
        let paint = format!("lanework paint photo.jpg - --radius 1 --format {format}");
        sandbox.prints(
            &format!("({paint} 2>log; echo $? >>log) | head -c 1 >/dev/null; cat log"),
            "0\n",
        );
    }
}
