//! Character classes, in the classic syntax and with the set operations of `v`.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Parser, Result};
use crate::case;
use crate::charset::CharSet;
use crate::tree::Node;

const UNTERMINATED: &str = "Unterminated character class";
const INVALID_CLASS: &str = "Invalid character class";
const INVALID_CHARACTER: &str = "Invalid character in character class";
const INVALID_OPERATION: &str = "Invalid set operation in character class";
const OUT_OF_ORDER: &str = "Range out of order in character class";

/// When case is ignored, `chars` is closed under it and `strings` are folded, so set operations need no more care.
#[derive(Default)]
pub(super) struct Class {
    pub chars: CharSet,
    /// Never of length one.
    pub strings: BTreeSet<Vec<u32>>,
    /// The specification's `MayContainStrings`, which goes by syntax and not by contents.
    pub may_have_strings: bool,
}

impl Class {
    pub fn of(chars: CharSet) -> Self {
        Self { chars, ..Self::default() }
    }
}

enum Operand {
    Char(u32),
    Class(Class),
}

/// A union being collected.
#[derive(Default)]
struct Union {
    /// Ranges that are yet to be closed under case.
    written: Vec<(u32, u32)>,
    closed: Vec<(u32, u32)>,
    strings: BTreeSet<Vec<u32>>,
    may_have_strings: bool,
}

impl Union {
    fn add(&mut self, operand: Operand) {
        match operand {
            Operand::Char(c) => self.written.push((c, c)),
            Operand::Class(class) => {
                self.closed.extend(class.chars.ranges());
                self.strings.extend(class.strings);
                self.may_have_strings |= class.may_have_strings;
            }
        }
    }

    fn add_range(&mut self, first: u32, last: u32) -> Result<()> {
        self.written.push((first, last));
        if first <= last { Ok(()) } else { Err(OUT_OF_ORDER) }
    }
}

impl Parser<'_> {
    /// Parses from after the opening bracket.
    pub(super) fn class(&mut self) -> Result<Class> {
        let negated = self.eat("^");
        let class = if self.unicode_sets() { self.set_expression()? } else { self.class_ranges()? };
        match negated {
            true if class.may_have_strings => Err("Negated character class may contain strings"),
            true => Ok(Class::of(class.chars.complement())),
            false => Ok(class),
        }
    }

    pub(super) fn class_node(&mut self, class: Class) -> Result<Node> {
        self.charge(class.chars.ranges().len())?;
        if class.strings.is_empty() {
            return Ok(Node::set(class.chars));
        }
        // The longest string is tried first, and the empty one last.
        let mut strings: Vec<_> = class.strings.into_iter().collect();
        strings.sort_by_key(|string| Reverse(string.len()));
        let text = |string: &Vec<u32>| Node::sequence(string.iter().map(|&c| self.char_node(c)).collect());
        let mut alternatives: Vec<_> = strings.iter().map(text).collect();
        alternatives.insert(strings.partition_point(|string| !string.is_empty()), Node::set(class.chars));
        Ok(Node::alternation(alternatives))
    }

    /// Closes a set under case, if case is ignored here.
    pub(super) fn close(&mut self, set: CharSet) -> Result<CharSet> {
        if !(self.expand && self.ignore_case()) {
            return Ok(set);
        }
        // The work is one step for each cased character in the set, of which there are a few thousand at most.
        let size: u32 = set.ranges().iter().map(|(first, last)| last - first + 1).sum();
        self.charge(size.min(2048) as usize / 8)?;
        Ok(case::close(&set, self.unicode()))
    }

    pub(super) fn fold_string(&self, mut string: Vec<u32>) -> Vec<u32> {
        if self.ignore_case() {
            string.iter_mut().for_each(|c| *c = case::canonicalize(*c, true));
        }
        string
    }

    fn finish(&mut self, mut union: Union) -> Result<Class> {
        self.charge(union.closed.len() + union.strings.len())?;
        union.closed.extend(self.close(CharSet::new(union.written))?.ranges());
        Ok(Class {
            chars: CharSet::new(union.closed),
            strings: union.strings,
            may_have_strings: union.may_have_strings,
        })
    }

    fn class_ranges(&mut self) -> Result<Class> {
        let mut union = Union::default();
        while !self.eat("]") {
            let first = self.class_atom()?;
            if self.looking_at("-]") || !self.eat("-") {
                union.add(first);
                continue;
            }
            match (first, self.class_atom()?) {
                (Operand::Char(first), Operand::Char(last)) => union.add_range(first, last)?,
                _ if self.unicode() => return Err(INVALID_CLASS),
                (first, last) => [first, Operand::Char(b'-'.into()), last].into_iter().for_each(|atom| union.add(atom)),
            }
        }
        self.finish(union)
    }

    fn class_atom(&mut self) -> Result<Operand> {
        if !self.eat("\\") {
            return self.next_char(self.unicode()).map(Operand::Char).ok_or(UNTERMINATED);
        }
        match self.class_escape(true)? {
            Some(class) => Ok(Operand::Class(class)),
            None => self.character_escape(true).map(Operand::Char),
        }
    }

    fn set_expression(&mut self) -> Result<Class> {
        let mut union = Union::default();
        let start = self.position;
        while !self.eat("]") {
            let is_first = self.position == start;
            if !is_first && (self.looking_at("--") || self.looking_at("&&")) {
                return Err(INVALID_OPERATION);
            }
            let operand = self.set_operand()?;
            if let Some(operator) = ["--", "&&"].into_iter().find(|operator| self.looking_at(operator)) {
                return if is_first { self.set_operations(operand, operator) } else { Err(INVALID_OPERATION) };
            }
            if !self.eat("-") {
                union.add(operand);
            } else if let (Operand::Char(first), Operand::Char(last)) = (operand, self.set_operand()?) {
                union.add_range(first, last)?;
            } else {
                return Err(INVALID_CLASS);
            }
        }
        self.finish(union)
    }

    /// Applies a chain of subtractions, or one of intersections, up to the closing bracket.
    fn set_operations(&mut self, first: Operand, operator: &str) -> Result<Class> {
        let intersect = operator == "&&";
        let mut left = self.operand_class(first)?;
        while !self.eat("]") {
            if !self.eat(operator) {
                return Err(if self.peek().is_some() { INVALID_OPERATION } else { UNTERMINATED });
            }
            if intersect && self.looking_at("&") {
                return Err(INVALID_CHARACTER);
            }
            let right = self.set_operand().and_then(|operand| self.operand_class(operand))?;
            self.charge(left.chars.ranges().len() + left.strings.len())?;
            left.strings.retain(|string| right.strings.contains(string) == intersect);
            left.chars = if intersect { left.chars.intersect(&right.chars) } else { left.chars.subtract(&right.chars) };
            left.may_have_strings &= !intersect || right.may_have_strings;
        }
        Ok(left)
    }

    fn operand_class(&mut self, operand: Operand) -> Result<Class> {
        match operand {
            Operand::Char(c) => self.close(CharSet::single(c)).map(Class::of),
            Operand::Class(class) => Ok(class),
        }
    }

    fn set_operand(&mut self) -> Result<Operand> {
        if self.eat("[") {
            self.nested(Self::class).map(Operand::Class)
        } else if self.eat("\\q{") {
            self.string_disjunction().map(Operand::Class)
        } else {
            self.set_atom()
        }
    }

    fn set_atom(&mut self) -> Result<Operand> {
        let byte = self.peek().ok_or(UNTERMINATED)?;
        if b"()[]{}/-|".contains(&byte) {
            return Err(INVALID_CHARACTER);
        }
        if b"&!#$%*+,.:;<=>?@^`~".contains(&byte) && self.peek_at(1) == Some(byte) {
            return Err(INVALID_OPERATION);
        }
        self.class_atom()
    }

    /// Parses from after `\q{`.
    fn string_disjunction(&mut self) -> Result<Class> {
        let mut union = Union::default();
        loop {
            let mut string = Vec::new();
            while !matches!(self.peek(), Some(b'|' | b'}')) {
                let Operand::Char(c) = self.set_atom()? else { return Err("Invalid escape") };
                string.push(c);
            }
            if let [c] = string[..] {
                union.add(Operand::Char(c));
            } else {
                union.strings.insert(self.fold_string(string));
                union.may_have_strings = true;
            }
            if !self.eat("|") {
                self.position += 1;
                return self.finish(union);
            }
        }
    }
}
