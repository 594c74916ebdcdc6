//! Seeded comparisons with `dashu-int`, and tables for the edges that it does not define.

use std::cmp::Ordering;

use dashu_int::{IBig, Sign, UBig};
use smallblock_numeric::bigint::{self, Error, MAX_BITS, Scratch, View};

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    /// Favours the limbs that cause long carries and bad quotient estimates.
    fn limb(&mut self) -> u64 {
        let shift = self.next() % 64;
        [0, 1, u64::MAX, u64::MAX - 1, 1 << 63, 1 << shift, self.next() >> shift, self.next()][self.next() as usize % 8]
    }

    fn integer(&mut self) -> IBig {
        let bound = if self.next().is_multiple_of(40) { 130 } else { 9 };
        let limbs: Vec<_> = (0..self.next() % bound).map(|_| self.limb()).collect();
        IBig::from(UBig::from_words(&limbs)) * if self.next().is_multiple_of(2) { 1 } else { -1 }
    }
}

fn view(value: &IBig) -> View<'_> {
    let (sign, limbs) = value.as_sign_words();
    View { negative: sign == Sign::Negative, limbs }
}

fn for_pairs(mut check: impl FnMut(&mut Scratch, &IBig, &IBig, usize)) {
    let (mut random, mut scratch) = (Random(0x9E37_79B9_7F4A_7C15), Scratch::default());
    for _ in 0..20_000 {
        check(&mut scratch, &random.integer(), &random.integer(), random.next() as usize % 300);
    }
}

#[test]
fn arithmetic_agrees_with_the_library() {
    for_pairs(|scratch, a, b, small| {
        let (x, y) = (view(a), view(b));
        assert_eq!(scratch.add(x, y), Ok(view(&(a + b))));
        assert_eq!(scratch.sub(x, y), Ok(view(&(a - b))));
        assert_eq!(scratch.mul(x, y), Ok(view(&(a * b))));
        assert_eq!(scratch.neg(x), Ok(view(&-a)));
        assert_eq!(scratch.pow(x, view(&(small % 5).into())), Ok(view(&a.pow(small % 5))));
        assert_eq!(bigint::compare(x, y), a.cmp(b));
        if !y.is_zero() {
            for a in [a, &(a * b), &(a * b - 1)] {
                assert_eq!(scratch.div(view(a), y), Ok(view(&(a / b))));
                assert_eq!(scratch.rem(view(a), y), Ok(view(&(a % b))));
            }
        }
    });
}

#[test]
fn bitwise_operations_agree_with_the_library() {
    for_pairs(|scratch, a, b, bits| {
        let (x, y, modulus) = (view(a), view(b), IBig::ONE << bits);
        assert_eq!(scratch.and(x, y), Ok(view(&(a & b))));
        assert_eq!(scratch.or(x, y), Ok(view(&(a | b))));
        assert_eq!(scratch.xor(x, y), Ok(view(&(a ^ b))));
        assert_eq!(scratch.not(x), Ok(view(&!a)));
        assert_eq!(scratch.shl(x, view(&bits.into())), Ok(view(&(a << bits))));
        let unsigned = (a % &modulus + &modulus) % &modulus;
        let signed = if &unsigned * 2 >= modulus { &unsigned - &modulus } else { unsigned.clone() };
        assert_eq!(scratch.shr(x, view(&bits.into())), Ok(view(&((a - &unsigned) / &modulus))));
        assert_eq!(scratch.as_uint_n(bits as u64, x), Ok(view(&unsigned)));
        assert_eq!(scratch.as_int_n(bits as u64, x), Ok(view(&signed)));
        assert_eq!(IBig::from(bigint::to_u64_wrapping(x)), a & IBig::from(u64::MAX));
    });
}

#[test]
fn conversions_are_exact() {
    for_pairs(|scratch, a, _, _| {
        let decimal = bigint::to_string(view(a), 10);
        assert_eq!(decimal, a.to_string());
        assert_eq!(scratch.parse(decimal.as_bytes()), Some(view(a)));
        let magnitude = View { negative: false, ..view(a) };
        for (prefix, radix) in [("0x", 16), ("0O", 8), ("0b", 2)] {
            let text = format!("{prefix}{}", bigint::to_string(magnitude, radix));
            assert_eq!(scratch.parse(text.as_bytes()), Some(magnitude));
        }
        let nearest = bigint::to_f64(view(a));
        assert_eq!(nearest, decimal.parse::<f64>().unwrap());
        if nearest.is_finite() {
            let exact: IBig = format!("{nearest:.0}").parse().unwrap();
            assert_eq!(scratch.from_f64(nearest), Ok(view(&exact)));
            assert_eq!(bigint::compare_f64(view(a), nearest), Some(a.cmp(&exact)));
        }
    });
}

#[test]
fn compares_with_fractions_and_non_finite_values() {
    use Ordering::{Equal, Greater, Less};
    let cases = [(1, 1.5, Less), (1, 0.5, Greater), (-1, -1.5, Greater), (0, -0.0, Equal), (0, 5e-324, Less)];
    for (a, b, order) in cases.into_iter().chain([(9, f64::INFINITY, Less), (-9, f64::NEG_INFINITY, Greater)]) {
        assert_eq!(bigint::compare_f64(view(&a.into()), b), Some(order), "{a} against {b}");
    }
    assert_eq!(bigint::compare_f64(View::ONE, f64::NAN), None);
}

#[test]
fn parses_only_integer_literals() {
    let mut scratch = Scratch::default();
    for (text, value) in [("", 0), (" \n", 0), ("-0", 0), ("+007 ", 7), ("-12", -12), ("0XfF", 255)] {
        assert_eq!(scratch.parse(text.as_bytes()), Some(view(&value.into())), "{text}");
    }
    for text in ["-", "0x", "-0x1", "0x-1", "1n", "1.0", "1e3", "1_0", "0b2", "1 1"] {
        assert_eq!(scratch.parse(text.as_bytes()), None, "{text}");
    }
}

#[test]
fn refuses_what_is_undefined_or_too_big() {
    let mut scratch = Scratch::default();
    let [minus_one, three, limit, huge] = [IBig::NEG_ONE, 3.into(), MAX_BITS.into(), IBig::ONE << 70];
    let largest = (IBig::ONE << MAX_BITS as usize) - 1;
    assert_eq!(scratch.div(View::ONE, View::ZERO), Err(Error::DivisionByZero));
    assert_eq!(scratch.rem(View::ONE, View::ZERO), Err(Error::DivisionByZero));
    assert_eq!(scratch.pow(View::ONE, view(&minus_one)), Err(Error::NegativeExponent));
    assert_eq!(scratch.pow(view(&three), view(&limit)), Err(Error::TooBig));
    assert_eq!(scratch.shl(View::ONE, view(&limit)), Err(Error::TooBig));
    assert_eq!(scratch.add(view(&largest), View::ONE), Err(Error::TooBig));
    assert_eq!(scratch.mul(view(&largest), view(&largest)), Err(Error::TooBig));
    assert_eq!(scratch.as_uint_n(u64::MAX, view(&minus_one)), Err(Error::TooBig));
    assert_eq!(scratch.as_int_n(u64::MAX, view(&minus_one)), Ok(view(&minus_one)));
    assert_eq!(scratch.pow(view(&minus_one), view(&huge)), Ok(View::ONE));
    assert_eq!(scratch.shl(View::ZERO, view(&huge)), Ok(View::ZERO));
    assert_eq!(scratch.shr(view(&-three), view(&huge)), Ok(view(&minus_one)));
}
