//! The limit on the memory that a plan takes.

use crate::option::MEMORY;
use crate::{Error, Result};

/// The memory that tables may still take.
pub(in crate::find) struct MemoryBudget(pub(in crate::find) usize);

impl MemoryBudget {
    pub(in crate::find) fn check(&self, bytes: usize) -> Result<()> {
        let reason = || {
            let missing = (bytes - self.0).div_ceil(1 << 19);
            format!(
                "the tables of these patterns need more than half of {MEMORY}; raise it by {missing}M or more"
            )
        };
        if bytes <= self.0 { Ok(()) } else { Err(Error::Memory { reason: reason() }) }
    }

    pub(in crate::find) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.check(bytes).map(|()| self.0 -= bytes)
    }
}
