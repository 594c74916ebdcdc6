//! Sets of code points, and the UTF-16 arithmetic that goes with them.

pub(crate) const MAX_CODE_POINT: u32 = 0x10FFFF;

pub(crate) const DIGITS: &[(u32, u32)] = &[(0x30, 0x39)];
pub(crate) const WORD: &[(u32, u32)] = &[(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)];
pub(crate) const LINE_TERMINATORS: &[(u32, u32)] = &[(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)];
pub(crate) const SPACES: &[(u32, u32)] = &[
    (0x09, 0x0D),
    (0x20, 0x20),
    (0xA0, 0xA0),
    (0x1680, 0x1680),
    (0x2000, 0x200A),
    (0x2028, 0x2029),
    (0x202F, 0x202F),
    (0x205F, 0x205F),
    (0x3000, 0x3000),
    (0xFEFF, 0xFEFF),
];

pub(crate) fn is_lead(unit: u32) -> bool {
    unit & !0x3FF == 0xD800
}

pub(crate) fn is_trail(unit: u32) -> bool {
    unit & !0x3FF == 0xDC00
}

pub(crate) fn combine(lead: u32, trail: u32) -> u32 {
    0x10000 + ((lead & 0x3FF) << 10) + (trail & 0x3FF)
}

/// Inclusive ranges that are sorted and neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CharSet(Vec<(u32, u32)>);

impl CharSet {
    /// Takes ranges in any order.
    pub fn new(ranges: impl Into<Vec<(u32, u32)>>) -> Self {
        let mut ranges = ranges.into();
        ranges.sort();
        ranges.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1 + 1;
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        Self(ranges)
    }

    pub fn single(c: u32) -> Self {
        Self(vec![(c, c)])
    }

    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    /// The largest member, or zero.
    pub fn last(&self) -> u32 {
        self.0.last().map_or(0, |range| range.1)
    }

    pub fn contains(&self, c: u32) -> bool {
        self.0.get(self.0.partition_point(|range| range.1 < c)).is_some_and(|range| range.0 <= c)
    }

    pub fn complement(&self) -> Self {
        let mut gaps = Vec::with_capacity(self.0.len() + 1);
        let mut next = 0;
        for &(first, last) in &self.0 {
            if first > next {
                gaps.push((next, first - 1));
            }
            next = last + 1;
        }
        if next <= MAX_CODE_POINT {
            gaps.push((next, MAX_CODE_POINT));
        }
        Self(gaps)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::new([self.ranges(), other.ranges()].concat())
    }

    pub fn subtract(&self, other: &Self) -> Self {
        self.complement().union(other).complement()
    }

    pub fn intersect(&self, other: &Self) -> Self {
        self.subtract(&other.complement())
    }
}
