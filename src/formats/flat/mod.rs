//! The flat files of GenBank and EMBL, which differ only in their keywords.
//!
//! ```text
//!     LOCUS       X01  6 bp  DNA         ID   X01; SV 1; linear; DNA; STD; SYN; 6 BP.
//!     VERSION     X01.1                  DE   An EcoRI site
//!     ORIGIN                             SQ   Sequence 6 BP;
//!             1 gaattc                        gaattc                                6
//!     //                                 //
//! ```

pub(crate) mod dialect;
pub(crate) mod parser;
