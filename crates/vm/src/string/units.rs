//! A borrowed view of a string's code units.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::ops::Range;

use smallblock_bytecode::Text;

#[derive(Clone, Copy)]
pub enum Units<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

/// Evaluates an expression once for each width, with the name bound to the slice of units.
#[macro_export]
macro_rules! with_units {
    ($units:expr, $slice:ident => $body:expr) => {
        match $units {
            $crate::Units::Latin1($slice) => $body,
            $crate::Units::Utf16($slice) => $body,
        }
    };
}

impl<'a> Units<'a> {
    pub fn with_str<T>(text: &str, using: impl FnOnce(Units) -> T) -> T {
        if text.is_ascii() {
            using(Units::Latin1(text.as_bytes()))
        } else {
            using(Units::Utf16(&text.encode_utf16().collect::<Vec<_>>()))
        }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        with_units!(self, units => units.len())
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> u16 {
        match self {
            Units::Latin1(units) => units[index].into(),
            Units::Utf16(units) => units[index],
        }
    }

    #[inline(always)]
    #[must_use]
    pub fn slice(self, range: Range<usize>) -> Units<'a> {
        match self {
            Units::Latin1(units) => Units::Latin1(&units[range]),
            Units::Utf16(units) => Units::Utf16(&units[range]),
        }
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator + Clone + 'a {
        (0..self.len()).map(move |index| self.at(index))
    }

    #[inline]
    pub fn fits_latin1(self) -> bool {
        match self {
            Units::Latin1(_) => true,
            Units::Utf16(units) if units.len() < 16 => units.iter().all(|&unit| unit <= 0xff),
            Units::Utf16(units) => units.chunks(64).all(|chunk| chunk.iter().fold(0, |all, unit| all | unit) <= 0xff),
        }
    }

    #[inline]
    pub(super) fn copy_to_latin1(self, target: &mut [u8]) {
        match self {
            Units::Latin1(units) => target.copy_from_slice(units),
            Units::Utf16(units) => target.iter_mut().zip(units).for_each(|(to, &from)| *to = from as u8),
        }
    }

    #[inline]
    pub(super) fn copy_to_utf16(self, target: &mut [u16]) {
        match self {
            Units::Latin1(units) => target.iter_mut().zip(units).for_each(|(to, &from)| *to = from.into()),
            Units::Utf16(units) => target.copy_from_slice(units),
        }
    }

    pub fn compare(self, other: Units) -> Ordering {
        match (self, other) {
            (Units::Latin1([a, ..]), Units::Latin1([b, ..])) if a != b => a.cmp(b),
            (Units::Latin1(a), Units::Latin1(b)) => a.cmp(b),
            (Units::Utf16(a), Units::Utf16(b)) => a.cmp(b),
            _ => self.iter().cmp(other.iter()),
        }
    }

    /// The array index, up to 2^32 - 2, of which this is the canonical spelling.
    #[inline]
    pub fn array_index(self) -> Option<u32> {
        if !(1..=10).contains(&self.len()) || (self.at(0) == u16::from(b'0') && self.len() > 1) {
            return None;
        }
        let digit = |unit: u16| Some(u32::from(unit).wrapping_sub(u32::from(b'0'))).filter(|&digit| digit < 10);
        let index = self.iter().try_fold(0u32, |sum, unit| sum.checked_mul(10)?.checked_add(digit(unit)?))?;
        (index != u32::MAX).then_some(index)
    }
}

/// Compares short texts by their overlapping ends, which is quicker than a call.
#[inline(always)]
fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    match a.len() {
        len if len != b.len() => false,
        0..2 => a.first() == b.first(),
        2..4 => same_ends::<2>(a, b),
        4..8 => same_ends::<4>(a, b),
        8..=16 => same_ends::<8>(a, b),
        _ => a == b,
    }
}

impl PartialEq for Units<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Units::Latin1(a), Units::Latin1(b)) => same_bytes(a, b),
            (Units::Utf16(a), Units::Utf16(b)) => a == b,
            (Units::Latin1(a), Units::Utf16(b)) | (Units::Utf16(b), Units::Latin1(a)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| u16::from(a) == b)
            }
        }
    }
}

impl<'a> From<&'a Text> for Units<'a> {
    fn from(text: &'a Text) -> Units<'a> {
        match text {
            Text::Latin1(units) => Units::Latin1(units),
            Text::Utf16(units) => Units::Utf16(units),
        }
    }
}

impl fmt::Display for Units<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Units::Latin1(bytes) = self
            && bytes.is_ascii()
        {
            return f.write_str(str::from_utf8(bytes).unwrap_or_default());
        }
        char::decode_utf16(self.iter()).try_for_each(|c| f.write_char(c.unwrap_or(char::REPLACEMENT_CHARACTER)))
    }
}
