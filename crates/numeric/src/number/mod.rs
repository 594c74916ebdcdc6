//! Conversions between doubles and text, and the arithmetic in which JavaScript differs from IEEE 754.

mod format;
mod parse;

pub use self::format::{Buffer, to_ascii, to_exponential, to_fixed, to_precision, to_radix_string, to_string};
pub use self::parse::{parse_float, parse_int, string_to_number};
pub use crate::text::{Unit, is_whitespace};

/// <https://tc39.es/ecma262/#sec-numeric-types-number-exponentiate>
#[inline]
pub fn pow(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        base * base
    } else if base == 2.0 && (0.0..1024.0).contains(&exponent) && f64::from(exponent as u32) == exponent {
        f64::from_bits(u64::from(exponent as u32 + 1023) << 52)
    } else if exponent == 0.0 {
        // `powf` does not promise this for a signalling NaN.
        1.0
    } else if base.abs() == 1.0 && !exponent.is_finite() {
        f64::NAN
    } else {
        base.powf(exponent)
    }
}

/// Splits the magnitude of a finite value into `significand * 2^exponent`.
pub(crate) fn decompose(value: f64) -> (u64, i32) {
    let fraction = value.to_bits() & ((1 << 52) - 1);
    match (value.to_bits() >> 52 & 0x7FF) as i32 {
        0 => (fraction, -1074),
        biased => (fraction | 1 << 52, biased - 1075),
    }
}
