//! The pattern as a tree. Its constructors simplify as they build.

use std::ops::Range;

use crate::GroupName;
use crate::charset::{CharSet, is_lead, is_trail};

/// The `max` of a quantifier with no upper bound.
pub(crate) const UNBOUNDED: u32 = u32::MAX;

pub(crate) struct Pattern {
    pub root: Node,
    pub unicode: bool,
    /// Includes the whole match.
    pub capture_count: u32,
    pub names: Vec<GroupName>,
    pub has_back_references: bool,
}

/// Matches a code unit `c` when `c | mask == value`. A one-bit mask covers both cases of most letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Masked {
    pub value: u16,
    pub mask: u16,
}

impl Masked {
    pub fn to_set(self) -> CharSet {
        CharSet::new([self.value, self.value & !self.mask].map(|c| (u32::from(c), u32::from(c))))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Assertion {
    InputStart,
    InputEnd,
    LineStart,
    LineEnd,
    /// `folded` counts the two characters that fold to ASCII letters as word characters.
    WordBoundary {
        negated: bool,
        folded: bool,
    },
}

#[derive(Debug)]
pub(crate) struct Repeat {
    pub body: Node,
    pub min: u32,
    pub max: u32,
    pub greedy: bool,
    /// The groups inside the body.
    pub captures: Range<u32>,
}

#[derive(Debug)]
pub(crate) struct Look {
    pub body: Node,
    pub behind: bool,
    pub negated: bool,
    /// The groups inside the body.
    pub captures: Range<u32>,
}

#[derive(Debug)]
pub(crate) enum Node {
    Empty,
    /// One or more code units. Surrogates occur only as whole pairs, so text never splits a pair of the input.
    Text(Vec<Masked>),
    /// One character: a code point in Unicode mode and a code unit otherwise.
    Set(CharSet),
    Sequence(Vec<Node>),
    Alternation(Vec<Node>),
    Capture(u32, Box<Node>),
    Repeat(Box<Repeat>),
    Look(Box<Look>),
    Assert(Assertion),
    BackReference {
        group: u32,
        ignore_case: bool,
    },
}

impl Node {
    pub fn char(c: u32) -> Self {
        match char::from_u32(c) {
            Some(c) => Self::Text(c.encode_utf16(&mut [0; 2]).iter().map(|&value| Masked { value, mask: 0 }).collect()),
            None => Self::Set(CharSet::single(c)),
        }
    }

    pub fn set(set: CharSet) -> Self {
        let plain = |c| c <= 0xFFFF && !is_lead(c) && !is_trail(c);
        match *set.ranges() {
            [(c, last)] if c == last => Self::char(c),
            [(a, a_last), (b, b_last)]
                if a == a_last && b == b_last && (a ^ b).is_power_of_two() && plain(a) && plain(b) =>
            {
                Self::Text(vec![Masked { value: b as u16, mask: (a ^ b) as u16 }])
            }
            _ => Self::Set(set),
        }
    }

    /// The characters that this node matches, if it always matches exactly one and does nothing else.
    pub fn as_set(&self) -> Option<CharSet> {
        match self {
            Self::Set(set) => Some(set.clone()),
            Self::Text(units) if units.len() == 1 => Some(units[0].to_set()),
            _ => None,
        }
    }

    pub fn sequence(terms: Vec<Self>) -> Self {
        fn append(flat: &mut Vec<Node>, term: Node) {
            match (flat.last_mut(), term) {
                (_, Node::Empty) => {}
                (_, Node::Sequence(inner)) => inner.into_iter().for_each(|term| append(flat, term)),
                (Some(Node::Text(text)), Node::Text(more)) => text.extend(more),
                (_, term) => flat.push(term),
            }
        }
        let mut flat = Vec::new();
        terms.into_iter().for_each(|term| append(&mut flat, term));
        if flat.len() > 1 { Self::Sequence(flat) } else { flat.pop().unwrap_or(Self::Empty) }
    }

    /// Neighbours that each match one character become one set.
    pub fn alternation(alternatives: Vec<Self>) -> Self {
        let mut merged = Vec::with_capacity(alternatives.len());
        let mut rest = alternatives.into_iter().peekable();
        while let Some(alternative) = rest.next() {
            let Some(set) = alternative.as_set() else {
                merged.push(alternative);
                continue;
            };
            let mut ranges = set.ranges().to_vec();
            while let Some(next) = rest.peek().and_then(Self::as_set) {
                ranges.extend(next.ranges());
                rest.next();
            }
            merged.push(Self::set(CharSet::new(ranges)));
        }
        if merged.len() > 1 { Self::Alternation(merged) } else { merged.pop().unwrap_or(Self::Set(CharSet::default())) }
    }

    pub fn repeat(repeat: Repeat) -> Self {
        match repeat {
            Repeat { max: 0, .. } | Repeat { body: Self::Empty, .. } => Self::Empty,
            Repeat { min: 1, max: 1, body, .. } => body,
            _ => Self::Repeat(Box::new(repeat)),
        }
    }
}
