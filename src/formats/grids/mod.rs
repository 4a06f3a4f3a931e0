//! Sudoku puzzles as lines, tables and grids, and their solutions for a terminal.

mod bare;
mod layout;
mod line;
pub(crate) mod reader;
pub(crate) mod rows;
pub(crate) mod view;
