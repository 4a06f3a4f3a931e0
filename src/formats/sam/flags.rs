//! The FLAG field.

pub(crate) const PAIRED: u16 = 0x1;
pub(crate) const UNMAPPED: u16 = 0x4;
pub(crate) const MATE_UNMAPPED: u16 = 0x8;
pub(crate) const REVERSED: u16 = 0x10;
pub(crate) const FIRST: u16 = 0x40;
pub(crate) const LAST: u16 = 0x80;
pub(crate) const SECONDARY: u16 = 0x100;
pub(crate) const SUPPLEMENTARY: u16 = 0x800;

#[derive(Clone, Copy)]
pub(crate) struct Flags(pub(super) u16);

impl Flags {
    /// Whether any of these bits is set.
    #[inline]
    pub(super) fn has(self, bits: u16) -> bool {
        self.0 & bits != 0
    }

    #[inline]
    pub(crate) fn is_primary(self) -> bool {
        !self.has(SECONDARY | SUPPLEMENTARY)
    }

    /// What `samtools fastq` puts after the name, to tell the mates of a pair apart.
    #[inline]
    pub(crate) fn suffix(self) -> &'static [u8] {
        match (self.has(PAIRED), self.0 & (FIRST | LAST)) {
            (true, FIRST) => b"/1",
            (true, LAST) => b"/2",
            _ => b"",
        }
    }
}
