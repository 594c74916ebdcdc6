//! Pattern text to tree: disjunctions, groups and quantifiers.
//!
//! <https://tc39.es/ecma262/#sec-patterns> and <https://tc39.es/ecma262/#sec-regular-expressions-patterns>

mod class;
mod escape;

use std::collections::BTreeMap;
use std::ops::Range;

use crate::charset::{CharSet, LINE_TERMINATORS, combine, is_lead, is_trail};
use crate::error::{Reason, TOO_LARGE};
use crate::tree::{Assertion, Look, Node, Pattern, Repeat, UNBOUNDED};
use crate::{Flags, GroupName, MAX_NESTING, case};

type Result<T> = std::result::Result<T, Reason>;

const MAX_PATTERN_LENGTH: usize = 1 << 20;
const MAX_CAPTURES: u32 = 1 << 15;
/// Caps what short text can expand to, counted roughly in terms and character ranges.
const EXPANSION_BUDGET: usize = 1 << 23;

/// The groups that bear each name.
type Names = BTreeMap<Vec<u16>, Vec<u32>>;

pub(crate) fn check(source: &[u16], flags: Flags) -> Result<()> {
    Parser::new(source, flags, false).pattern().map(drop)
}

pub(crate) fn parse(source: &[u16], flags: Flags) -> Result<Pattern> {
    let mut parser = Parser::new(source, flags, true);
    let mut root = parser.pattern()?;
    if !parser.referenced_names.is_empty() {
        // A reference may precede its groups, so names resolve on a second pass.
        parser = Parser { resolved_names: parser.names, ..Parser::new(source, flags, true) };
        root = parser.pattern()?;
    }
    let mut names: Vec<_> = parser.names.into_iter().map(|(name, groups)| GroupName { name, groups }).collect();
    names.sort_by_key(|name| name.groups[0]);
    Ok(Pattern {
        root,
        unicode: flags.is_unicode(),
        capture_count: parser.next_group,
        names,
        has_back_references: parser.has_back_references,
    })
}

struct Parser<'a> {
    source: &'a [u16],
    position: usize,
    /// The flags in force here, after modifiers.
    flags: Flags,
    /// False when only checking syntax: the contents of sets are then meaningless.
    expand: bool,
    budget: usize,
    depth: usize,
    next_group: u32,
    /// Computed by [`Self::survey`] when an escape first needs it.
    survey: Option<Survey>,
    names: Names,
    resolved_names: Names,
    referenced_names: Vec<Vec<u16>>,
    /// For each open disjunction, the groups in its finished alternatives, whose names may be used again.
    exclusive_groups: Vec<Range<u32>>,
    has_back_references: bool,
}

/// What the meaning of an escape depends on in the pattern as a whole.
#[derive(Clone, Copy, Default)]
struct Survey {
    groups: u32,
    has_names: bool,
}

impl<'a> Parser<'a> {
    fn new(source: &'a [u16], flags: Flags, expand: bool) -> Self {
        Self {
            source,
            position: 0,
            flags,
            expand,
            budget: EXPANSION_BUDGET,
            depth: 0,
            next_group: 1,
            survey: None,
            names: Names::new(),
            resolved_names: Names::new(),
            referenced_names: Vec::new(),
            exclusive_groups: Vec::new(),
            has_back_references: false,
        }
    }

    fn unicode(&self) -> bool {
        self.flags.is_unicode()
    }

    fn unicode_sets(&self) -> bool {
        self.flags.contains(Flags::UNICODE_SETS)
    }

    fn ignore_case(&self) -> bool {
        self.flags.contains(Flags::IGNORE_CASE)
    }

    /// A code unit as a byte to match syntax against. Anything past Latin-1 reads as 0xFF, which is not syntax.
    fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.source.get(self.position + ahead).map(|&unit| u8::try_from(unit).unwrap_or(u8::MAX))
    }

    fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    fn looking_at(&self, text: &str) -> bool {
        text.bytes().enumerate().all(|(ahead, byte)| self.peek_at(ahead) == Some(byte))
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.looking_at(text);
        if found {
            self.position += text.len();
        }
        found
    }

    fn next_char(&mut self, join_pairs: bool) -> Option<u32> {
        let unit = u32::from(*self.source.get(self.position)?);
        self.position += 1;
        match self.source.get(self.position) {
            Some(&trail) if join_pairs && is_lead(unit) && is_trail(trail.into()) => {
                self.position += 1;
                Some(combine(unit, trail.into()))
            }
            _ => Some(unit),
        }
    }

    /// Runs `parse`, and rewinds if it finds nothing.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.position;
        let result = parse(self);
        if result.is_none() {
            self.position = start;
        }
        result
    }

    /// Reads from one to `limit` digits. The value saturates.
    fn digits(&mut self, radix: u32, limit: usize) -> Option<u64> {
        let start = self.position;
        let mut value = 0u64;
        while self.position - start < limit
            && let Some(digit) = self.peek().and_then(|byte| char::from(byte).to_digit(radix))
        {
            value = value.saturating_mul(radix.into()).saturating_add(digit.into());
            self.position += 1;
        }
        (self.position > start).then_some(value)
    }

    fn charge(&mut self, cost: usize) -> Result<()> {
        // Lowering revisits a term for each group around it.
        let cost = cost * (1 + self.depth / 8);
        self.budget = self.budget.checked_sub(cost).ok_or(TOO_LARGE)?;
        Ok(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(TOO_LARGE);
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn survey(&mut self) -> Survey {
        if let Some(survey) = self.survey {
            return survey;
        }
        let resume = std::mem::take(&mut self.position);
        let mut survey = Survey::default();
        let mut in_class = false;
        while let Some(byte) = self.peek() {
            self.position += 1;
            match byte {
                b'\\' => self.position += 1,
                // Classes nest only under `v`, where a bare parenthesis inside one is an error anyway.
                b'[' | b']' => in_class = byte == b'[',
                b'(' if !in_class => {
                    let named = self.looking_at("?<") && !matches!(self.peek_at(2), Some(b'=' | b'!'));
                    survey.has_names |= named;
                    survey.groups += u32::from(named || !self.looking_at("?"));
                }
                _ => {}
            }
        }
        self.position = resume;
        *self.survey.insert(survey)
    }

    fn pattern(&mut self) -> Result<Node> {
        if self.source.len() > MAX_PATTERN_LENGTH {
            return Err(TOO_LARGE);
        }
        let root = self.disjunction()?;
        if self.peek().is_some() {
            return Err("Unmatched ')'");
        }
        if !self.referenced_names.iter().all(|name| self.names.contains_key(name)) {
            return Err("Invalid named capture referenced");
        }
        Ok(root)
    }

    fn disjunction(&mut self) -> Result<Node> {
        let first_group = self.next_group;
        let mut alternatives = Vec::new();
        loop {
            self.exclusive_groups.push(first_group..self.next_group);
            let mut terms = Vec::new();
            while !matches!(self.peek(), None | Some(b'|' | b')')) {
                let term = self.term()?;
                if self.expand {
                    self.charge(1)?;
                    terms.push(term);
                }
            }
            self.exclusive_groups.pop();
            if self.expand {
                alternatives.push(Node::sequence(terms));
            }
            if !self.eat("|") {
                return Ok(Node::alternation(alternatives));
            }
        }
    }

    fn term(&mut self) -> Result<Node> {
        if let Some(assertion) = self.assertion() {
            return Ok(Node::Assert(assertion));
        }
        let first_group = self.next_group;
        let lookahead = self.looking_at("(?=") || self.looking_at("(?!");
        let lookbehind = self.looking_at("(?<=") || self.looking_at("(?<!");
        let body = if self.eat("(") { self.nested(Self::group)? } else { self.atom()? };
        let Some((min, max)) = self.quantifier()? else { return Ok(body) };
        if lookbehind || (lookahead && self.unicode()) {
            return Err("Invalid quantifier");
        }
        let greedy = !self.eat("?");
        Ok(Node::repeat(Repeat { body, min, max, greedy, captures: first_group..self.next_group }))
    }

    fn assertion(&mut self) -> Option<Assertion> {
        let multiline = self.flags.contains(Flags::MULTILINE);
        let (assertion, length) = match (self.peek()?, self.peek_at(1)) {
            (b'^', _) => (if multiline { Assertion::LineStart } else { Assertion::InputStart }, 1),
            (b'$', _) => (if multiline { Assertion::LineEnd } else { Assertion::InputEnd }, 1),
            (b'\\', Some(letter @ (b'b' | b'B'))) => {
                (Assertion::WordBoundary { negated: letter == b'B', folded: self.unicode() && self.ignore_case() }, 2)
            }
            _ => return None,
        };
        self.position += length;
        Some(assertion)
    }

    fn quantifier(&mut self) -> Result<Option<(u32, u32)>> {
        let bounds = match self.peek() {
            Some(b'*') => (0, UNBOUNDED),
            Some(b'+') => (1, UNBOUNDED),
            Some(b'?') => (0, 1),
            Some(b'{') => {
                // No input is long enough to tell a larger count from the clamped one.
                let clamp = |count| u32::try_from(count).unwrap_or(UNBOUNDED);
                return match self.attempt(Self::braced_bounds) {
                    Some((min, max)) if min > max => Err("numbers out of order in {} quantifier"),
                    Some((min, max)) => Ok(Some((clamp(min).min(UNBOUNDED - 1), clamp(max)))),
                    None if self.unicode() => Err("Incomplete quantifier"),
                    None => Ok(None),
                };
            }
            _ => return Ok(None),
        };
        self.position += 1;
        Ok(Some(bounds))
    }

    fn braced_bounds(&mut self) -> Option<(u64, u64)> {
        self.position += 1;
        let min = self.digits(10, usize::MAX)?;
        let max = if self.eat(",") { self.digits(10, usize::MAX).unwrap_or(u64::MAX) } else { min };
        self.eat("}").then_some((min, max))
    }

    /// Any atom but a group.
    fn atom(&mut self) -> Result<Node> {
        if self.eat("\\") {
            return self.atom_escape();
        }
        if self.eat("[") {
            let class = self.class()?;
            return self.class_node(class);
        }
        if self.eat(".") {
            let excluded = if self.flags.contains(Flags::DOT_ALL) { &[] } else { LINE_TERMINATORS };
            return Ok(Node::Set(CharSet::new(excluded).complement()));
        }
        match self.peek() {
            Some(b'*' | b'+' | b'?') => Err("Nothing to repeat"),
            Some(b'{') if self.unicode() || self.attempt(Self::braced_bounds).is_some() => Err("Nothing to repeat"),
            Some(b'}' | b']') if self.unicode() => Err("Lone quantifier brackets"),
            _ => Ok(self.next_char(self.unicode()).map_or(Node::Empty, |c| self.char_node(c))),
        }
    }

    fn char_node(&self, c: u32) -> Node {
        if !self.expand {
            Node::Empty
        } else if self.ignore_case() {
            Node::set(case::close(&CharSet::single(c), self.unicode()))
        } else {
            Node::char(c)
        }
    }

    /// Parses from after the opening parenthesis.
    fn group(&mut self) -> Result<Node> {
        let first_group = self.next_group;
        let looks = [("?=", false, false), ("?!", false, true), ("?<=", true, false), ("?<!", true, true)];
        if let Some((_, behind, negated)) = looks.into_iter().find(|look| self.eat(look.0)) {
            let body = self.group_body()?;
            return Ok(Node::Look(Box::new(Look { body, behind, negated, captures: first_group..self.next_group })));
        }
        if self.eat("?<") {
            self.declare_name()?;
        } else if self.eat("?") {
            let outer = self.flags;
            self.flags = self.modifiers()?;
            let body = self.group_body();
            self.flags = outer;
            return body;
        }
        if self.next_group == MAX_CAPTURES {
            return Err("Too many captures");
        }
        self.next_group += 1;
        Ok(Node::Capture(first_group, Box::new(self.group_body()?)))
    }

    fn group_body(&mut self) -> Result<Node> {
        let body = self.disjunction()?;
        if self.eat(")") { Ok(body) } else { Err("Unterminated group") }
    }

    fn declare_name(&mut self) -> Result<()> {
        let name = self.group_name()?;
        let groups = self.names.entry(name).or_default();
        // Earlier namesakes exclude the last one, so whatever separates it from this group separates them too.
        if groups.last().is_some_and(|last| !self.exclusive_groups.iter().any(|range| range.contains(last))) {
            return Err("Duplicate capture group name");
        }
        groups.push(self.next_group);
        Ok(())
    }

    /// Reads `ims-ims:` and returns the flags for the group's body.
    fn modifiers(&mut self) -> Result<Flags> {
        let (mut flags, mut seen, mut removing) = (self.flags, Flags::default(), false);
        loop {
            let byte = self.peek().ok_or("Invalid group")?;
            self.position += 1;
            match (byte, Flags::from_letter(byte.into())) {
                (b':', _) if removing && seen == Flags::default() => return Err("Invalid flag group"),
                (b':', _) => return Ok(flags),
                (b'-', _) if removing => return Err("Multiple dashes in flag group"),
                (b'-', _) => removing = true,
                (b'i' | b'm' | b's', Some(flag)) => {
                    if seen.contains(flag) {
                        return Err("Repeated flag in flag group");
                    }
                    seen = seen | flag;
                    flags = if removing { flags.without(flag) } else { flags | flag };
                }
                _ => return Err("Invalid group"),
            }
        }
    }
}
