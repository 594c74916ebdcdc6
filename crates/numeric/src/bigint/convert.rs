//! To and from machine numbers and text.

use std::cmp::Ordering;

use dashu_int::UBig;

use super::{Error, MAX_BITS, Scratch, View, finish, limbs};
use crate::number::decompose;
use crate::text::{self, Unit};

/// Longer text is parsed by the library, in subquadratic time.
const SCHOOLBOOK_DIGITS: usize = 1200;

impl Scratch {
    #[inline]
    pub fn from_u64(&mut self, value: u64) -> Result<View<'_>, Error> {
        Ok(self.single(false, value))
    }

    #[inline]
    pub fn from_i64(&mut self, value: i64) -> Result<View<'_>, Error> {
        Ok(self.single(value < 0, value.unsigned_abs()))
    }

    /// Drops any fraction. A value that is not finite is [`Error::TooBig`].
    pub fn from_f64(&mut self, value: f64) -> Result<View<'_>, Error> {
        if !value.is_finite() {
            return Err(Error::TooBig);
        }
        match decompose(value) {
            (_, ..=0) => self.from_i64(value as i64),
            (significand, exponent) => {
                self.shift_left(View { negative: value < 0.0, limbs: &[significand] }, exponent as u64)
            }
        }
    }

    /// <https://tc39.es/ecma262/#sec-stringtobigint>; also `None` if the value would exceed [`MAX_BITS`].
    pub fn parse<U: Unit>(&mut self, text: &[U]) -> Option<View<'_>> {
        let text = text::trim(text);
        if text.is_empty() {
            return Some(View::ZERO);
        }
        let (radix, (negative, digits)) = match text::split_radix_prefix(text) {
            Some((radix, digits)) => (radix, (false, digits)),
            None => (10, text::split_sign(text)),
        };
        if text::is_digits(digits, radix) { self.parse_digits(digits, radix, negative).ok() } else { None }
    }

    /// Every unit must be a digit of the radix.
    pub(crate) fn parse_digits<U: Unit>(
        &mut self,
        digits: &[U],
        radix: u32,
        negative: bool,
    ) -> Result<View<'_>, Error> {
        let digits = text::strip_zeros(digits);
        if digits.len() > SCHOOLBOOK_DIGITS {
            if (digits.len() - 1) as f64 * f64::from(radix).log2() > MAX_BITS as f64 {
                return Err(Error::TooBig);
            }
            let ascii: String = digits.iter().map(|&unit| char::from(text::byte(unit))).collect();
            return self.copy_library(negative, &UBig::from_str_radix(&ascii, radix).expect("digits were checked"));
        }
        // As many digits as always fit in a limb, going by the bits of the largest.
        let chunks = digits.chunks(63 / ((radix - 1).ilog2() as usize + 1));
        let out = self.result.take(chunks.len());
        for (length, chunk) in chunks.enumerate() {
            let factor = u64::from(radix).pow(chunk.len() as u32);
            out[length] = limbs::scale(&mut out[..length], factor, text::small_value(chunk, radix));
        }
        finish(negative, out)
    }
}

/// The top 64 bits of a non-zero magnitude, with the lowest set if any bit below them is. That is all that rounding
/// to 53 bits, or comparing with 53 bits, depends on.
fn leading_bits(limbs: &[u64]) -> u64 {
    let (rest, top) = match *limbs {
        [ref rest @ .., low, high] => (rest, limbs::join(high, low)),
        _ => (&[][..], limbs::join(limbs[0], 0)),
    };
    let top = top << top.leading_zeros();
    (top >> 64) as u64 | u64::from(top as u64 != 0 || rest.iter().any(|&limb| limb != 0))
}

/// The nearest double, ties to even.
pub fn to_f64(a: View<'_>) -> f64 {
    let magnitude = match a.bit_length() {
        ..=64 => a.saturated() as f64,
        bits @ ..=1024 => leading_bits(a.limbs) as f64 * f64::from_bits((1023 + bits - 64) << 52),
        _ => f64::INFINITY,
    };
    if a.negative { -magnitude } else { magnitude }
}

/// Compares exactly. `None` if `b` is NaN.
pub fn compare_f64(a: View<'_>, b: f64) -> Option<Ordering> {
    let sign = if a.negative { -1.0 } else { f64::from(u8::from(!a.is_zero())) };
    // Unless both are finite and on the same side of zero, the sign of `a` stands for all of it.
    if !b.is_finite() || sign * b <= 0.0 {
        return sign.partial_cmp(&b);
    }
    let (significand, exponent) = decompose(b);
    let zeros = significand.leading_zeros();
    let b_bits = i64::from(exponent) + i64::from(64 - zeros);
    let order = (a.bit_length() as i64).cmp(&b_bits).then_with(|| leading_bits(a.limbs).cmp(&(significand << zeros)));
    Some(if a.negative { order.reverse() } else { order })
}

/// The value modulo 2^64.
#[inline]
pub fn to_u64_wrapping(a: View<'_>) -> u64 {
    let low = a.limbs.first().copied().unwrap_or(0);
    if a.negative { low.wrapping_neg() } else { low }
}

/// Writes the value in a radix from 2 to 36, with lowercase letters.
pub fn to_string(a: View<'_>, radix: u32) -> String {
    let sign = if a.negative { "-" } else { "" };
    format!("{sign}{}", a.to_library().in_radix(radix as _))
}
