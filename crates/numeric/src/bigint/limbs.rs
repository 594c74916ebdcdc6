//! Schoolbook algorithms on unsigned little-endian limbs. None allocates.

use std::cmp::Ordering;

/// Both must be normalized.
#[inline]
pub fn compare(a: &[u64], b: &[u64]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

/// Applies a carrying `step` along `long`, with `short` extended by zeros, and returns the last carry.
#[inline(always)]
pub fn chain(out: &mut [u64], long: &[u64], short: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) -> bool {
    let mut carry = false;
    for ((slot, &a), &b) in out.iter_mut().zip(long).zip(short) {
        (*slot, carry) = step(a, b, carry);
    }
    for (slot, &a) in out[short.len()..].iter_mut().zip(&long[short.len()..]) {
        (*slot, carry) = step(a, 0, carry);
    }
    carry
}

/// `out = out * factor + addend`, returning the limb that overflows.
#[inline]
pub fn scale(out: &mut [u64], factor: u64, addend: u64) -> u64 {
    let mut carry = addend;
    for slot in out {
        (*slot, carry) = slot.carrying_mul(factor, carry);
    }
    carry
}

/// `out` has as many limbs as both operands, neither of which is empty.
#[inline(always)]
pub fn multiply(out: &mut [u64], long: &[u64], short: &[u64]) {
    let mut carry = 0;
    for (slot, &limb) in out.iter_mut().zip(long) {
        (*slot, carry) = limb.carrying_mul(short[0], carry);
    }
    out[long.len()] = carry;
    for (row, &factor) in short.iter().enumerate().skip(1) {
        let out = &mut out[row..=row + long.len()];
        carry = 0;
        for (slot, &limb) in out.iter_mut().zip(long) {
            (*slot, carry) = limb.carrying_mul_add(factor, *slot, carry);
        }
        out[long.len()] = carry;
    }
}

/// Shifts by less than a limb, returning the bits that overflow.
#[inline]
pub fn shift_left(out: &mut [u64], a: &[u64], bits: u32) -> u64 {
    let mut carry = 0;
    for (slot, &limb) in out.iter_mut().zip(a) {
        *slot = limb << bits | carry;
        carry = limb >> 1 >> (63 - bits);
    }
    carry
}

/// Shifts by less than a limb. `out` is as long as `a`.
#[inline]
pub fn shift_right(out: &mut [u64], a: &[u64], bits: u32) {
    let mut carry = 0;
    for (slot, &limb) in out.iter_mut().zip(a).rev() {
        *slot = limb >> bits | carry;
        carry = limb << 1 << (63 - bits);
    }
}

/// Adds one, wrapping.
#[inline]
pub fn increment(limbs: &mut [u64]) {
    for limb in limbs {
        *limb = limb.wrapping_add(1);
        if *limb != 0 {
            break;
        }
    }
}

/// Takes the two's complement.
#[inline]
pub fn negate(limbs: &mut [u64]) {
    limbs.iter_mut().for_each(|limb| *limb = !*limb);
    increment(limbs);
}

/// A limb with its top bit set, prepared so that dividing by it takes two multiplications.
///
/// The method is Möller and Granlund's, from "Improved division by invariant integers".
#[derive(Clone, Copy)]
struct Reciprocal {
    divisor: u64,
    inverse: u64,
}

impl Reciprocal {
    #[inline]
    fn new(divisor: u64) -> Self {
        Self { divisor, inverse: (join(!divisor, u64::MAX) / u128::from(divisor)) as u64 }
    }

    /// The quotient and remainder of two limbs, the higher of which is below the divisor.
    #[inline]
    fn divide(self, high: u64, low: u64) -> (u64, u64) {
        let estimate = u128::from(self.inverse) * u128::from(high) + join(high, low);
        let mut quotient = ((estimate >> 64) as u64).wrapping_add(1);
        let mut rest = low.wrapping_sub(quotient.wrapping_mul(self.divisor));
        let over = rest > estimate as u64;
        quotient = quotient.wrapping_sub(over.into());
        rest = std::hint::select_unpredictable(over, rest.wrapping_add(self.divisor), rest);
        if rest >= self.divisor { (quotient + 1, rest - self.divisor) } else { (quotient, rest) }
    }
}

#[inline]
pub fn join(high: u64, low: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

/// Knuth's Algorithm D, in place: leaves the remainder in the low `divisor.len()` limbs and the quotient above it.
///
/// The top bit of `divisor` is set, and the last limb of `dividend` is below the last of `divisor`.
#[inline(always)]
pub fn divide(dividend: &mut [u64], divisor: &[u64]) {
    let n = divisor.len();
    let top = Reciprocal::new(divisor[n - 1]);
    for place in (0..dividend.len() - n).rev() {
        let window = &mut dividend[place..=place + n];
        if n == 1 {
            (window[1], window[0]) = top.divide(window[1], window[0]);
            continue;
        }
        // Estimate from the top limbs. After the refinement the estimate is at most one too large.
        let (mut quotient, mut rest) = if window[n] < top.divisor {
            let (quotient, rest) = top.divide(window[n], window[n - 1]);
            (quotient, Some(rest))
        } else {
            (u64::MAX, window[n - 1].checked_add(top.divisor))
        };
        while let Some(high) = rest
            && u128::from(quotient) * u128::from(divisor[n - 2]) > join(high, window[n - 2])
        {
            quotient -= 1;
            rest = high.checked_add(top.divisor);
        }

        let mut borrow = 0;
        for (slot, &limb) in window.iter_mut().zip(divisor) {
            let (low, high) = limb.carrying_mul(quotient, borrow);
            let (difference, wrapped) = slot.overflowing_sub(low);
            (*slot, borrow) = (difference, high + u64::from(wrapped));
        }
        if borrow > window[n] {
            quotient -= 1;
            let mut carry = false;
            for (slot, &limb) in window.iter_mut().zip(divisor) {
                (*slot, carry) = slot.carrying_add(limb, carry);
            }
        }
        window[n] = quotient;
    }
}
