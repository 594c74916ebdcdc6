//! `+`, `-`, `*`, `/`, `%` and `**`.

use super::{Error, MAX_BITS, MAX_LIMBS, Scratch, View, finish, limbs};

/// With an operand, divisor or quotient this short, the schoolbook methods are as fast as the library's.
const SCHOOLBOOK_LIMBS: usize = 40;

impl Scratch {
    #[inline]
    pub fn neg(&mut self, a: View<'_>) -> Result<View<'_>, Error> {
        self.copy(a.negated())
    }

    pub fn add(&mut self, a: View<'_>, b: View<'_>) -> Result<View<'_>, Error> {
        if a.negative == b.negative {
            let (long, short) = by_length(a.limbs, b.limbs);
            let out = self.result.take(long.len() + 1);
            out[long.len()] = limbs::chain(out, long, short, u64::carrying_add).into();
            finish(a.negative, out)
        } else {
            let (large, small) = if limbs::compare(a.limbs, b.limbs).is_lt() { (b, a) } else { (a, b) };
            let out = self.result.take(large.limbs.len());
            limbs::chain(out, large.limbs, small.limbs, u64::borrowing_sub);
            finish(large.negative, out)
        }
    }

    #[inline]
    pub fn sub(&mut self, a: View<'_>, b: View<'_>) -> Result<View<'_>, Error> {
        self.add(a, b.negated())
    }

    pub fn mul(&mut self, a: View<'_>, b: View<'_>) -> Result<View<'_>, Error> {
        let (long, short) = by_length(a.limbs, b.limbs);
        let negative = a.negative != b.negative;
        if short.is_empty() {
            return Ok(View::ZERO);
        }
        if long.len() + short.len() - 1 > MAX_LIMBS {
            return Err(Error::TooBig);
        }
        if short.len() > SCHOOLBOOK_LIMBS {
            return self.copy_library(negative, &(a.to_library() * b.to_library()));
        }
        let out = self.result.take(long.len() + short.len());
        // A known length unrolls the inner loop, and 256 bits is the width of most cryptography.
        match long.len() {
            4 => limbs::multiply(out, &long[..4], short),
            _ => limbs::multiply(out, long, short),
        }
        finish(negative, out)
    }

    /// Rounds towards zero.
    pub fn div(&mut self, a: View<'_>, b: View<'_>) -> Result<View<'_>, Error> {
        let negative = a.negative != b.negative;
        match (a.limbs, b.limbs) {
            (_, []) => Err(Error::DivisionByZero),
            (&[a], &[b]) => Ok(self.single(negative, a / b)),
            _ if limbs::compare(a.limbs, b.limbs).is_lt() => Ok(View::ZERO),
            _ if is_long_division(a, b) => self.copy_library(negative, &(a.to_library() / b.to_library())),
            _ => {
                let both = divide(self.work.take(a.limbs.len() + b.limbs.len() + 1), a.limbs, b.limbs).0;
                finish(negative, &both[b.limbs.len()..])
            }
        }
    }

    /// Takes the sign of `a`.
    pub fn rem(&mut self, a: View<'_>, b: View<'_>) -> Result<View<'_>, Error> {
        match (a.limbs, b.limbs) {
            (_, []) => Err(Error::DivisionByZero),
            (&[dividend], &[divisor]) => Ok(self.single(a.negative, dividend % divisor)),
            _ if limbs::compare(a.limbs, b.limbs).is_lt() => self.copy(a),
            _ if is_long_division(a, b) => self.copy_library(a.negative, &(a.to_library() % b.to_library())),
            _ => {
                let (both, shift) = divide(self.work.take(a.limbs.len() + b.limbs.len() + 1), a.limbs, b.limbs);
                let out = self.result.take(b.limbs.len());
                limbs::shift_right(out, &both[..b.limbs.len()], shift);
                finish(a.negative, out)
            }
        }
    }

    pub fn pow(&mut self, base: View<'_>, exponent: View<'_>) -> Result<View<'_>, Error> {
        if exponent.negative {
            return Err(Error::NegativeExponent);
        }
        let Some(low) = exponent.limbs.first() else { return Ok(View::ONE) };
        let Some(&top) = base.limbs.last() else { return Ok(View::ZERO) };
        let (negative, power) = (base.negative && low % 2 == 1, exponent.saturated());
        if top.is_power_of_two() && base.limbs.iter().rev().skip(1).all(|&limb| limb == 0) {
            return self.shift_left(View { negative, ..View::ONE }, (base.bit_length() - 1).saturating_mul(power));
        }
        // The estimate errs low, and the exact size is checked once it is known.
        let below_top = 64 * (base.limbs.len() - 1);
        if ((top as f64).log2() + below_top as f64) * power as f64 > (MAX_BITS + 1) as f64 {
            return Err(Error::TooBig);
        }
        if let Some(small) = top.checked_pow(power as u32).filter(|_| below_top == 0) {
            return Ok(self.single(negative, small));
        }
        self.copy_library(negative, &base.to_library().pow(power as usize))
    }

    #[inline]
    pub(super) fn single(&mut self, negative: bool, magnitude: u64) -> View<'_> {
        let out = self.result.take(1);
        out[0] = magnitude;
        View::normalized(negative, out)
    }
}

#[inline]
fn by_length<'a>(a: &'a [u64], b: &'a [u64]) -> (&'a [u64], &'a [u64]) {
    if a.len() < b.len() { (b, a) } else { (a, b) }
}

fn is_long_division(a: View<'_>, b: View<'_>) -> bool {
    b.limbs.len().min(a.limbs.len() - b.limbs.len()) > SCHOOLBOOK_LIMBS
}

/// Returns the remainder, followed by the quotient, and how far left the remainder is shifted.
fn divide<'a>(work: &'a mut [u64], a: &[u64], b: &[u64]) -> (&'a [u64], u32) {
    let (divisor, mut dividend) = work.split_at_mut(b.len());
    let shift = b[b.len() - 1].leading_zeros();
    limbs::shift_left(divisor, b, shift);
    dividend[a.len()] = limbs::shift_left(dividend, a, shift);
    // Skip a leading quotient limb that is plainly zero, as it is when reducing a product by its modulus.
    if dividend[a.len()] == 0 && dividend[a.len() - 1] < divisor[b.len() - 1] {
        dividend = &mut dividend[..a.len()];
    }
    match b.len() {
        1 => limbs::divide(dividend, &divisor[..1]),
        4 => limbs::divide(dividend, &divisor[..4]),
        _ => limbs::divide(dividend, divisor),
    }
    (dividend, shift)
}
