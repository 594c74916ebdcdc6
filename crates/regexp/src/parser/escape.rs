//! What follows a backslash, and group names. Each function starts after the backslash.

use super::class::Class;
use super::{Parser, Result};
use crate::case;
use crate::charset::{CharSet, DIGITS, MAX_CODE_POINT, SPACES, WORD, combine, is_lead, is_trail};
use crate::properties::{Property, is_identifier_part, is_identifier_start};
use crate::tree::Node;

/// Charged for each property on top of its size, because expanding one walks a whole table.
const PROPERTY_COST: usize = 2048;

impl Parser<'_> {
    pub(super) fn atom_escape(&mut self) -> Result<Node> {
        if matches!(self.peek(), Some(b'1'..=b'9')) {
            let groups = u64::from(self.survey().groups);
            match self.attempt(|parser| parser.digits(10, usize::MAX).filter(|&group| group <= groups)) {
                Some(group) => return Ok(self.back_reference(group as u32)),
                None if self.unicode() => return Err("Invalid escape"),
                None => {}
            }
        }
        if self.looking_at("k") && (self.unicode() || self.survey().has_names) {
            return self.named_reference();
        }
        match self.class_escape(false)? {
            Some(class) => self.class_node(class),
            None => self.character_escape(false).map(|c| self.char_node(c)),
        }
    }

    fn back_reference(&mut self, group: u32) -> Node {
        self.has_back_references = true;
        Node::BackReference { group, ignore_case: self.ignore_case() }
    }

    fn named_reference(&mut self) -> Result<Node> {
        if !self.eat("k<") {
            return Err("Invalid named reference");
        }
        let name = self.group_name()?;
        let groups = self.resolved_names.get(&name).cloned().unwrap_or_default();
        self.charge(4 * groups.len())?;
        self.referenced_names.push(name);
        // At most one of the namesakes has matched, and a reference to any other matches the empty string.
        Ok(Node::sequence(groups.into_iter().map(|group| self.back_reference(group)).collect()))
    }

    /// Reads `name>`.
    pub(super) fn group_name(&mut self) -> Result<Vec<u16>> {
        const INVALID: &str = "Invalid capture group name";
        let mut name = Vec::new();
        while name.is_empty() || !self.eat(">") {
            let c = if self.eat("\\u") {
                self.unicode_escape(true).ok_or("Invalid Unicode escape")?
            } else {
                self.next_char(true).ok_or(INVALID)?
            };
            let allowed = if name.is_empty() { is_identifier_start } else { is_identifier_part };
            let c = char::from_u32(c).filter(|&c| allowed(c)).ok_or(INVALID)?;
            name.extend_from_slice(c.encode_utf16(&mut [0; 2]));
        }
        Ok(name)
    }

    /// Reads one of `dDsSwWpP`, if that is what comes. The result is closed under case when that is ignored.
    pub(super) fn class_escape(&mut self, in_class: bool) -> Result<Option<Class>> {
        let letter = self.peek().ok_or("\\ at end of pattern")?;
        let negated = letter.is_ascii_uppercase();
        let set = match letter.to_ascii_lowercase() {
            b'd' => CharSet::new(DIGITS),
            b's' => CharSet::new(SPACES),
            b'w' if self.unicode() && self.ignore_case() => case::close(&CharSet::new(WORD), true),
            b'w' => CharSet::new(WORD),
            b'p' if self.unicode() => {
                self.position += 1;
                let usable = |property: &Property, sets: bool| !property.has_strings() || (sets && !negated);
                return match self.property().filter(|property| usable(property, self.unicode_sets())) {
                    Some(property) => self.property_class(property, negated).map(Some),
                    None if in_class => Err("Invalid property name in character class"),
                    None => Err("Invalid property name"),
                };
            }
            _ => return Ok(None),
        };
        self.position += 1;
        Ok(Some(Class::of(if negated { set.complement() } else { set })))
    }

    fn property(&mut self) -> Option<Property> {
        self.eat("{").then_some(())?;
        let mut text = String::new();
        while !self.eat("}") {
            text.push(self.peek().filter(|byte| byte.is_ascii_alphanumeric() || b"_=".contains(byte))?.into());
            self.position += 1;
        }
        match text.split_once('=') {
            Some((name, value)) => Property::with_value(name, value),
            None => Property::lone(&text),
        }
    }

    fn property_class(&mut self, property: Property, negated: bool) -> Result<Class> {
        let mut class = Class { may_have_strings: property.has_strings(), ..Class::default() };
        if self.expand {
            let (chars, strings) = property.expand();
            self.charge(PROPERTY_COST + chars.ranges().len() + 16 * strings.len())?;
            class.strings = strings.into_iter().map(|string| self.fold_string(string)).collect();
            // `v` folds case before it complements, and `u` after.
            class.chars = match (negated, self.unicode_sets()) {
                (false, _) => self.close(chars)?,
                (true, true) => self.close(chars)?.complement(),
                (true, false) => self.close(chars.complement())?,
            };
        }
        Ok(class)
    }

    pub(super) fn character_escape(&mut self, in_class: bool) -> Result<u32> {
        let letter = self.peek().ok_or("\\ at end of pattern")?;
        let unicode = self.unicode();
        if letter.is_ascii_digit() {
            if letter == b'0' && !self.peek_at(1).is_some_and(|next| next.is_ascii_digit()) {
                self.position += 1;
                return Ok(0);
            }
            if unicode {
                return Err("Invalid decimal escape");
            }
            if let Some(octal) = self.digits(8, if letter <= b'3' { 3 } else { 2 }) {
                return Ok(octal as u32);
            }
        }
        let itself = self.next_char(unicode).unwrap_or_default();
        let or_itself = |value: Option<u32>, reason| value.or((!unicode).then_some(itself)).ok_or(reason);
        match letter {
            b'b' if in_class => Ok(0x08),
            b't' => Ok(0x09),
            b'n' => Ok(0x0A),
            b'v' => Ok(0x0B),
            b'f' => Ok(0x0C),
            b'r' => Ok(0x0D),
            b'c' => self.control_escape(in_class),
            b'x' => or_itself(self.hex(2), "Invalid escape"),
            b'u' => or_itself(self.unicode_escape(unicode), "Invalid Unicode escape"),
            b'k' if self.survey().has_names => Err("Invalid escape"),
            b'-' if in_class => Ok(itself),
            _ if b"^$\\.*+?()[]{}|/".contains(&letter) => Ok(itself),
            _ if in_class && self.unicode_sets() && b"&!#%,:;<=>@`~".contains(&letter) => Ok(itself),
            _ => or_itself(None, "Invalid escape"),
        }
    }

    fn control_escape(&mut self, in_class: bool) -> Result<u32> {
        let lenient = in_class && !self.unicode();
        match self.peek() {
            Some(byte) if byte.is_ascii_alphabetic() || (lenient && (byte.is_ascii_digit() || byte == b'_')) => {
                self.position += 1;
                Ok(u32::from(byte % 32))
            }
            _ if self.unicode() => Err("Invalid Unicode escape"),
            _ => {
                // The backslash stands for itself, and the `c` is read again.
                self.position -= 1;
                Ok(b'\\'.into())
            }
        }
    }

    fn hex(&mut self, length: usize) -> Option<u32> {
        let end = self.position + length;
        self.attempt(|parser| parser.digits(16, length).filter(|_| parser.position == end)).map(|value| value as u32)
    }

    /// Parses from after `\u`.
    fn unicode_escape(&mut self, unicode: bool) -> Option<u32> {
        if unicode && self.eat("{") {
            let value = self.digits(16, usize::MAX).filter(|&value| value <= MAX_CODE_POINT.into())?;
            return self.eat("}").then_some(value as u32);
        }
        let unit = self.hex(4)?;
        if !(unicode && is_lead(unit)) {
            return Some(unit);
        }
        let trail = self.attempt(|parser| parser.eat("\\u").then(|| parser.hex(4))?.filter(|&unit| is_trail(unit)));
        Some(trail.map_or(unit, |trail| combine(unit, trail)))
    }
}
