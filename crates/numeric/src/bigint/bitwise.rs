//! The operations that see a value as infinitely sign-extended two's complement.

use super::{Error, MAX_BITS, Scratch, View, finish, limbs};

/// The limbs of the two's complement form, without end.
#[inline]
fn twos_complement(a: View<'_>) -> impl Iterator<Item = u64> {
    let (flip, mut carry) = (if a.negative { u64::MAX } else { 0 }, a.negative);
    (0..).map(move |index| {
        let limb;
        (limb, carry) = (a.limbs.get(index).unwrap_or(&0) ^ flip).overflowing_add(carry.into());
        limb
    })
}

impl Scratch {
    pub fn not(&mut self, a: View<'_>) -> Result<View<'_>, Error> {
        self.sub(a.negated(), View::ONE)
    }

    pub fn and(&mut self, a: View<'_>, b: View<'_>) -> Result<View<'_>, Error> {
        // A non-negative operand masks off everything above itself.
        let bound = |x: View<'_>| if x.negative { usize::MAX } else { x.limbs.len() };
        self.combine(a, b, bound(a).min(bound(b)), |x, y| x & y)
    }

    pub fn or(&mut self, a: View<'_>, b: View<'_>) -> Result<View<'_>, Error> {
        self.combine(a, b, usize::MAX, |x, y| x | y)
    }

    pub fn xor(&mut self, a: View<'_>, b: View<'_>) -> Result<View<'_>, Error> {
        self.combine(a, b, usize::MAX, |x, y| x ^ y)
    }

    #[inline]
    fn combine(
        &mut self,
        a: View<'_>,
        b: View<'_>,
        bound: usize,
        op: impl Fn(u64, u64) -> u64,
    ) -> Result<View<'_>, Error> {
        let negative = op(a.negative.into(), b.negative.into()) != 0;
        // A negative result can be one bit longer than either operand.
        let out = self.result.take(bound.min(a.limbs.len().max(b.limbs.len()) + usize::from(negative)));
        for (slot, (x, y)) in out.iter_mut().zip(twos_complement(a).zip(twos_complement(b))) {
            *slot = op(x, y);
        }
        if negative {
            limbs::negate(out);
        }
        finish(negative, out)
    }

    #[inline]
    pub fn shl(&mut self, a: View<'_>, b: View<'_>) -> Result<View<'_>, Error> {
        if b.negative { self.shift_right(a, b.saturated()) } else { self.shift_left(a, b.saturated()) }
    }

    /// Rounds towards negative infinity.
    #[inline]
    pub fn shr(&mut self, a: View<'_>, b: View<'_>) -> Result<View<'_>, Error> {
        self.shl(a, b.negated())
    }

    pub(super) fn shift_left(&mut self, a: View<'_>, count: u64) -> Result<View<'_>, Error> {
        if a.is_zero() {
            return Ok(View::ZERO);
        }
        if a.bit_length().saturating_add(count) > MAX_BITS {
            return Err(Error::TooBig);
        }
        let whole = (count / 64) as usize;
        let out = self.result.take(whole + a.limbs.len() + 1);
        out[..whole].fill(0);
        out[whole + a.limbs.len()] = limbs::shift_left(&mut out[whole..], a.limbs, (count % 64) as u32);
        finish(a.negative, out)
    }

    fn shift_right(&mut self, a: View<'_>, count: u64) -> Result<View<'_>, Error> {
        if count >= a.bit_length() {
            return Ok(if a.negative { View::ONE.negated() } else { View::ZERO });
        }
        let ((dropped, kept), bits) = (a.limbs.split_at((count / 64) as usize), (count % 64) as u32);
        let out = self.result.take(kept.len() + 1);
        limbs::shift_right(&mut out[..kept.len()], kept, bits);
        out[kept.len()] = 0;
        if a.negative && (kept[0].trailing_zeros() < bits || dropped.iter().any(|&limb| limb != 0)) {
            limbs::increment(out);
        }
        finish(a.negative, out)
    }

    /// <https://tc39.es/ecma262/#sec-bigint.asintn>
    pub fn as_int_n(&mut self, bits: u64, a: View<'_>) -> Result<View<'_>, Error> {
        if a.bit_length() < bits { self.copy(a) } else { self.wrap(bits, a, true) }
    }

    /// <https://tc39.es/ecma262/#sec-bigint.asuintn>
    pub fn as_uint_n(&mut self, bits: u64, a: View<'_>) -> Result<View<'_>, Error> {
        if !a.negative && a.bit_length() <= bits { self.copy(a) } else { self.wrap(bits, a, false) }
    }

    fn wrap(&mut self, bits: u64, a: View<'_>, signed: bool) -> Result<View<'_>, Error> {
        if bits > MAX_BITS {
            return Err(Error::TooBig);
        }
        let out = self.result.take(bits.div_ceil(64) as usize);
        let Some(top) = out.len().checked_sub(1) else { return Ok(View::ZERO) };
        out.iter_mut().zip(twos_complement(a)).for_each(|(slot, limb)| *slot = limb);
        let spare = bits.wrapping_neg() % 64;
        let negative = signed && (out[top] << spare).cast_signed() < 0;
        if negative {
            limbs::negate(out);
        }
        out[top] &= u64::MAX >> spare;
        finish(negative, out)
    }
}
