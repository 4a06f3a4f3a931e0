//! Decodes a JPEG only if it is whole.
//!
//! Decoders fill in what a file lacks, and an end marker proves nothing: repair tools add one, and
//! some cameras leave it out. So the scans must cover every bit of every coefficient (ITU-T T.81,
//! annex G), and the last must hold all its blocks.

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

const END: u8 = 0xd9;
const SCAN: u8 = 0xda;
const RESTART_INTERVAL: u8 = 0xdd;

const CUT: &str = "it ends before its last pixels";

pub(super) fn decode(mut file: Vec<u8>, options: DecoderOptions) -> Result<Vec<u8>, String> {
    let Structure { end, is_progressive } = Structure::of(&file).ok_or(CUT)?;
    let mut decode_with = |tail: &[u8]| {
        file.truncate(end);
        file.extend(tail.iter().chain(&[0xff, END]));
        // Stray bytes among the headers are common, and harmless.
        let mut decoder =
            JpegDecoder::new_with_options(ZCursor::new(&file), options.set_strict_mode(false));
        decoder.decode_headers()?;
        decoder.set_options(options.set_strict_mode(true));
        decoder.decode()
    };
    // The decoder notices that a sequential scan runs out, but feeds a progressive one with zeros.
    // Other bytes behind the scan make a difference only if it is short of its own.
    let fed = is_progressive
        .then(|| decode_with(&[0xa5; 16]).map(|pixels| libdeflater::crc32(&pixels)).ok());
    let pixels = decode_with(&[]).map_err(|cause| cause.to_string())?;
    if fed.is_some_and(|fed| fed != Some(libdeflater::crc32(&pixels))) {
        return Err(CUT.to_owned());
    }
    Ok(pixels)
}

struct Structure {
    /// Where the data of the last scan ends.
    end: usize,
    is_progressive: bool,
}

/// What a frame's header says, and how far the scans have covered it.
#[derive(Default)]
struct Frame {
    is_progressive: bool,
    size: [usize; 2],
    components: Vec<Component>,
}

struct Component {
    id: u8,
    sampling: [usize; 2],
    /// A bit for each coefficient that lacks its last bit.
    open: u64,
}

impl Structure {
    /// `None` if scans, or restart intervals of a scan, are missing.
    fn of(file: &[u8]) -> Option<Self> {
        let (mut frame, mut interval, mut at, mut end) = (Frame::default(), 0, 0, 0);
        while let Some((marker, start)) = next_marker(file, at).filter(|&(marker, _)| marker != END)
        {
            at = start + 2;
            if matches!(marker, 0x01 | 0xd0..=0xd8) {
                continue;
            }
            let len = file.get(at..).and_then(number).unwrap_or(0);
            let Some(segment) = file.get(at + 2..at + len) else { break };
            at += len;
            match marker {
                0xc0..=0xc2 => frame = Frame::new(segment, marker == 0xc2)?,
                RESTART_INTERVAL => interval = number(segment)?,
                SCAN => {
                    let (units, mut intervals) = (frame.scan(segment)?, 1);
                    while let Some((0xd0..=0xd7, start)) = next_marker(file, at) {
                        (at, intervals) = (start + 2, intervals + 1);
                    }
                    if interval > 0 && intervals < units.div_ceil(interval) {
                        return None;
                    }
                    end = next_marker(file, at).map_or(file.len(), |(_, start)| start);
                }
                _ => {}
            }
        }
        // Any number of these may lead up to a marker.
        let end = file[..end].iter().rposition(|&byte| byte != 0xff)? + 1;
        let is_covered = frame.components.iter().all(|component| component.open == 0);
        is_covered.then_some(Self { end, is_progressive: frame.is_progressive })
    }
}

impl Frame {
    fn new(header: &[u8], is_progressive: bool) -> Option<Self> {
        let component = |&[id, sampling, _]: &[u8; 3]| Component {
            id,
            sampling: [sampling >> 4, sampling & 15].map(usize::from),
            open: u64::MAX,
        };
        let components = header.get(6..)?.as_chunks().0.iter().map(component).collect();
        Some(Self {
            is_progressive,
            size: [number(&header[3..])?, number(&header[1..])?],
            components,
        })
    }

    /// Notes what a scan covers, and gives the number of its minimum coded units.
    fn scan(&mut self, header: &[u8]) -> Option<usize> {
        let [_, selectors @ .., first, last, bits] = header else { return None };
        let covered = match self.is_progressive {
            true if bits & 15 > 0 => 0,
            true => (*first..=63.min(*last)).map(|coefficient| 1 << coefficient).sum(),
            false => u64::MAX,
        };
        let mut sampling = [1, 1];
        for selector in selectors.chunks(2) {
            // Some cameras give all components one number.
            let alike = self.components.iter_mut().filter(|component| component.id == selector[0]);
            for component in alike {
                component.open &= !covered;
                sampling = if selectors.len() == 2 { component.sampling } else { [1, 1] };
            }
        }
        let units = |axis: usize| {
            let most = self
                .components
                .iter()
                .map(|component| component.sampling[axis])
                .fold(1, usize::max);
            (self.size[axis] * sampling[axis]).div_ceil(8 * most)
        };
        Some(units(0) * units(1))
    }
}

fn number(bytes: &[u8]) -> Option<usize> {
    bytes.first_chunk().map(|&bytes| u16::from_be_bytes(bytes).into())
}

/// The next marker from `at` on, and where it starts.
fn next_marker(file: &[u8], at: usize) -> Option<(u8, usize)> {
    let starts = memchr::memchr_iter(0xff, file.get(at..)?).map(|start| at + start);
    starts
        .filter_map(|start| Some((*file.get(start + 1)?, start)))
        .find(|&(marker, _)| !matches!(marker, 0 | 0xff))
}
