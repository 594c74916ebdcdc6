//! BigInt arithmetic on borrowed limbs.
//!
//! Operands are [`View`]s of wherever the caller keeps them, and results are computed into a [`Scratch`]. Once that
//! has grown, operands of up to a few thousand bits cause no allocation. Larger products, quotients and radix
//! conversions go to `dashu-int`, whose algorithms are subquadratic.

mod arithmetic;
mod bitwise;
mod convert;
mod limbs;

use std::cmp::Ordering;
use std::fmt;

use dashu_int::UBig;

pub use self::convert::{compare_f64, to_f64, to_string, to_u64_wrapping};

/// The largest magnitude, in bits. It keeps the slowest operation, conversion to decimal, to about a second.
pub const MAX_BITS: u64 = 1 << 23;

const MAX_LIMBS: usize = (MAX_BITS / 64) as usize;

/// A sign and a little-endian magnitude whose last limb is not zero. Zero has no limbs and is not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View<'a> {
    pub negative: bool,
    pub limbs: &'a [u64],
}

impl<'a> View<'a> {
    pub const ZERO: Self = Self { negative: false, limbs: &[] };
    pub const ONE: Self = Self { negative: false, limbs: &[1] };

    #[inline]
    pub fn is_zero(self) -> bool {
        self.limbs.is_empty()
    }

    /// The number of bits in the magnitude.
    #[inline]
    pub fn bit_length(self) -> u64 {
        self.limbs.last().map_or(0, |top| 64 * self.limbs.len() as u64 - u64::from(top.leading_zeros()))
    }

    #[inline]
    fn negated(self) -> Self {
        Self { negative: !self.negative && !self.is_zero(), ..self }
    }

    #[inline]
    fn normalized(negative: bool, mut limbs: &'a [u64]) -> Self {
        while let [rest @ .., 0] = limbs {
            limbs = rest;
        }
        Self { negative: negative && !limbs.is_empty(), limbs }
    }

    /// The magnitude, or `u64::MAX` if it is larger.
    #[inline]
    fn saturated(self) -> u64 {
        match *self.limbs {
            [] => 0,
            [limb] => limb,
            _ => u64::MAX,
        }
    }

    fn to_library(self) -> UBig {
        UBig::from_words(self.limbs)
    }
}

/// Why an operation has no result. Each displays as the message of a JavaScript `RangeError`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    TooBig,
    DivisionByZero,
    NegativeExponent,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooBig => "Maximum BigInt size exceeded",
            Self::DivisionByZero => "Division by zero",
            Self::NegativeExponent => "Exponent must be non-negative",
        })
    }
}

impl std::error::Error for Error {}

/// Reusable room for results. Each result lasts until the next operation.
#[derive(Default)]
pub struct Scratch {
    result: Buffer,
    /// The normalized operands of a division.
    work: Buffer,
}

impl Scratch {
    #[inline]
    fn copy(&mut self, a: View<'_>) -> Result<View<'_>, Error> {
        let out = self.result.take(a.limbs.len());
        out.copy_from_slice(a.limbs);
        finish(a.negative, out)
    }

    fn copy_library(&mut self, negative: bool, magnitude: &UBig) -> Result<View<'_>, Error> {
        self.copy(View { negative, limbs: magnitude.as_words() })
    }
}

/// Limbs that only ever grow, so that taking some costs no clearing.
#[derive(Default)]
struct Buffer(Vec<u64>);

impl Buffer {
    /// The contents are left over from earlier operations.
    #[inline]
    fn take(&mut self, length: usize) -> &mut [u64] {
        if self.0.len() < length {
            std::hint::cold_path();
            self.0.resize(length, 0);
        }
        &mut self.0[..length]
    }
}

#[inline]
fn finish(negative: bool, limbs: &[u64]) -> Result<View<'_>, Error> {
    let view = View::normalized(negative, limbs);
    if view.limbs.len() > MAX_LIMBS { Err(Error::TooBig) } else { Ok(view) }
}

#[inline]
pub fn compare(a: View<'_>, b: View<'_>) -> Ordering {
    match (a.negative, b.negative) {
        (false, false) => limbs::compare(a.limbs, b.limbs),
        (true, true) => limbs::compare(b.limbs, a.limbs),
        _ => b.negative.cmp(&a.negative),
    }
}
