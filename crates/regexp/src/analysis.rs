//! What can be known of a match before trying it. Every answer errs towards allowing a match.

use std::ops::{BitAnd, BitOr};

use crate::charset::{CharSet, LINE_TERMINATORS};
use crate::program::{END_OF_INPUT, PAST_LATIN1, WINDOW};
use crate::tree::{Assertion, Masked, Node, UNBOUNDED};

/// What may come next in the input: a bit for each Latin-1 character, [`PAST_LATIN1`] and [`END_OF_INPUT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Guard(pub [u32; 9]);

impl Guard {
    pub const NONE: Self = Self([0; 9]);
    pub const ANY: Self = Self([!0, !0, !0, !0, !0, !0, !0, !0, 0b11]);

    pub fn of(set: &CharSet) -> Self {
        Self::of_ranges(set.ranges())
    }

    fn of_ranges(ranges: &[(u32, u32)]) -> Self {
        let mut guard = Self::NONE;
        for &(first, last) in ranges {
            let (first, last) = (first.min(PAST_LATIN1), last.min(PAST_LATIN1));
            for word in first / 32..=last / 32 {
                let (low, high) = (first.max(word * 32) % 32, last.min(word * 32 + 31) % 32);
                guard.0[word as usize] |= (!0 << low) & (!0 >> (31 - high));
            }
            if first == PAST_LATIN1 {
                break;
            }
        }
        guard
    }

    fn of_unit(unit: Masked) -> Self {
        let symbol = |c: u16| u32::from(c).min(PAST_LATIN1);
        Self::NONE.with(symbol(unit.value)).with(symbol(unit.value & !unit.mask))
    }

    fn with(mut self, symbol: u32) -> Self {
        self.0[symbol as usize / 32] |= 1 << (symbol % 32);
        self
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] & !other.0[i]))
    }

    pub fn is_disjoint(self, other: Self) -> bool {
        self & other == Self::NONE
    }

    pub fn symbols(self) -> impl Iterator<Item = u32> {
        (0..).step_by(32).zip(self.0).flat_map(|(base, mut word)| {
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros())?;
                word &= word - 1;
                Some(base + bit)
            })
        })
    }

    /// The Latin-1 members, if there are at most three: what `memchr` can look for.
    pub fn few_bytes(self) -> Option<Vec<u8>> {
        let bytes: Vec<_> = self.symbols().map_while(|symbol| u8::try_from(symbol).ok()).take(4).collect();
        (bytes.len() <= 3).then_some(bytes)
    }
}

impl BitOr for Guard {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] | other.0[i]))
    }
}

impl BitAnd for Guard {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] & other.0[i]))
    }
}

/// What must come next for a node to match forwards, split by whether the match consumes input.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub consuming: Guard,
    pub empty: Guard,
}

impl Entry {
    const EMPTY: Self = Self::zero_width(Guard::ANY);

    const fn zero_width(empty: Guard) -> Self {
        Self { consuming: Guard::NONE, empty }
    }

    /// What must come next for the node to match and leave input that satisfies `follow`.
    pub fn then(self, follow: Guard) -> Guard {
        self.consuming | (self.empty & follow)
    }
}

impl Node {
    pub fn entry(&self) -> Entry {
        match self {
            Self::Text(units) => Entry { consuming: Guard::of_unit(units[0]), empty: Guard::NONE },
            Self::Set(set) => Entry { consuming: Guard::of(set), empty: Guard::NONE },
            Self::Sequence(terms) => {
                let mut sum = Entry::EMPTY;
                for term in terms {
                    let next = term.entry();
                    sum = Entry { consuming: sum.then(next.consuming), empty: sum.empty & next.empty };
                    if sum.empty == Guard::NONE {
                        break;
                    }
                }
                sum
            }
            Self::Alternation(alternatives) => {
                alternatives.iter().map(Self::entry).fold(Entry::zero_width(Guard::NONE), |sum, next| Entry {
                    consuming: sum.consuming | next.consuming,
                    empty: sum.empty | next.empty,
                })
            }
            Self::Capture(_, body) => body.entry(),
            Self::Repeat(repeat) if repeat.min == 0 => Entry { empty: Guard::ANY, ..repeat.body.entry() },
            Self::Repeat(repeat) => repeat.body.entry(),
            Self::Look(look) if look.behind => Entry::EMPTY,
            Self::Look(look) if look.negated => match look.body.as_set() {
                Some(set) => Entry::zero_width(Guard::of(&set.complement()).with(END_OF_INPUT)),
                None => Entry::EMPTY,
            },
            Self::Look(look) => Entry::zero_width(look.body.entry().then(Guard::ANY)),
            Self::Assert(Assertion::InputEnd) => Entry::zero_width(Guard::NONE.with(END_OF_INPUT)),
            Self::Assert(Assertion::LineEnd) => {
                Entry::zero_width(Guard::of_ranges(LINE_TERMINATORS).with(END_OF_INPUT))
            }
            Self::Empty | Self::Assert(_) => Entry::EMPTY,
            Self::BackReference { .. } => Entry { consuming: Guard::ANY, empty: Guard::ANY },
        }
    }

    /// The fewest code units that a match consumes.
    pub fn min_length(&self) -> u32 {
        match self {
            Self::Text(units) => units.len() as u32,
            Self::Set(_) => 1,
            Self::Sequence(terms) => terms.iter().map(Self::min_length).fold(0, u32::saturating_add),
            Self::Alternation(alternatives) => alternatives.iter().map(Self::min_length).min().unwrap_or(0),
            Self::Capture(_, body) => body.min_length(),
            Self::Repeat(repeat) => repeat.body.min_length().saturating_mul(repeat.min),
            Self::Empty | Self::Look(_) | Self::Assert(_) | Self::BackReference { .. } => 0,
        }
    }

    /// Whether every match begins at the start of the input.
    pub fn is_anchored(&self) -> bool {
        match self {
            Self::Assert(assertion) => *assertion == Assertion::InputStart,
            // No term moves backwards, so those before an anchor can only have matched at the start too.
            Self::Sequence(terms) => terms.iter().any(Self::is_anchored),
            Self::Alternation(alternatives) => alternatives.iter().all(Self::is_anchored),
            Self::Capture(_, body) => body.is_anchored(),
            Self::Repeat(repeat) => repeat.min > 0 && repeat.body.is_anchored(),
            _ => false,
        }
    }

    pub fn has_back_reference(&self) -> bool {
        match self {
            Self::BackReference { .. } => true,
            Self::Sequence(nodes) | Self::Alternation(nodes) => nodes.iter().any(Self::has_back_reference),
            Self::Capture(_, body) => body.has_back_reference(),
            Self::Repeat(repeat) => repeat.body.has_back_reference(),
            Self::Look(look) => look.body.has_back_reference(),
            Self::Empty | Self::Text(_) | Self::Set(_) | Self::Assert(_) => false,
        }
    }

    /// The set of the unbounded single-character loop that every match begins with, if there is one.
    pub fn leading_run(&self) -> Option<CharSet> {
        match self {
            Self::Sequence(terms) => terms[0].leading_run(),
            Self::Capture(_, body) => body.leading_run(),
            Self::Repeat(repeat) if repeat.max == UNBOUNDED => repeat.body.as_set(),
            _ => None,
        }
    }
}

/// A bit for each offset into the [`Window`] at which a node may begin or end.
type Offsets = u8;

/// The code units that may occur at each of the first few offsets of a match.
pub(crate) struct Window {
    pub guards: [Guard; WINDOW],
    unicode: bool,
    /// Nested loops would otherwise take exponential time.
    fuel: u32,
}

impl Window {
    pub fn of(root: &Node, unicode: bool) -> Self {
        let mut window = Self { guards: [Guard::NONE; WINDOW], unicode, fuel: 4096 };
        window.visit(root, 1);
        window.guards[0] = window.guards[0] & root.entry().then(Guard::ANY);
        window
    }

    fn consume(&mut self, guard: Guard, at: Offsets) -> Offsets {
        for offset in (0..WINDOW).filter(|offset| at >> offset & 1 != 0) {
            self.guards[offset] = self.guards[offset] | guard;
        }
        at << 1
    }

    fn consume_anything(&mut self, at: Offsets) -> Offsets {
        let onwards = !0 << at.trailing_zeros();
        self.consume(Guard::ANY, onwards);
        onwards
    }

    fn visit(&mut self, node: &Node, at: Offsets) -> Offsets {
        if at == 0 {
            return 0;
        }
        if self.fuel == 0 {
            return self.consume_anything(at);
        }
        self.fuel -= 1;
        match node {
            Node::Text(units) => units.iter().take(WINDOW).fold(at, |at, &unit| self.consume(Guard::of_unit(unit), at)),
            Node::Set(set) => {
                let after = self.consume(Guard::of(set), at);
                let has_pairs = self.unicode && set.last() > 0xFFFF;
                if has_pairs { after | self.consume(Guard::NONE.with(PAST_LATIN1), after) } else { after }
            }
            Node::Sequence(terms) => terms.iter().fold(at, |at, term| self.visit(term, at)),
            Node::Alternation(alternatives) => alternatives.iter().fold(0, |ends, next| ends | self.visit(next, at)),
            Node::Capture(_, body) => self.visit(body, at),
            Node::Repeat(repeat) => {
                // After this many rounds each path has either left the window or repeated an offset.
                const ROUNDS: u32 = WINDOW as u32 + 1;
                let mut ends = (0..repeat.min.min(ROUNDS)).fold(at, |at, _| self.visit(&repeat.body, at));
                let mut fresh = ends;
                for _ in 0..(repeat.max - repeat.min).min(ROUNDS) {
                    fresh = self.visit(&repeat.body, fresh) & !ends;
                    ends |= fresh;
                }
                ends
            }
            Node::BackReference { .. } => self.consume_anything(at),
            Node::Empty | Node::Look(_) | Node::Assert(_) => at,
        }
    }
}
