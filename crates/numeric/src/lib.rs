//! The arithmetic and text conversions of JavaScript's two numeric types.
//!
//! Invariant: knows nothing of the JavaScript heap. Text and limbs are borrowed, and results are the caller's to copy.
//! Invariant: no call runs long, because none can be interrupted: [`bigint::MAX_BITS`] is checked before the work.

#![forbid(unsafe_code)]

pub mod bigint;
pub mod number;
mod text;

pub use text::Unit;
