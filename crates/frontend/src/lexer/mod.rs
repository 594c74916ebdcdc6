//! Turns source text into tokens, one at a time and without allocating.
//!
//! The parser says when a `/` starts a regular expression and when a `}` resumes a template.

mod chars;
pub mod literals;
mod token;

use chars::{END, Escape, IDENTIFIER_PART, STRING_STOP, Unit, byte_at, code_point_at, is_line_terminator, unit_at};
pub use token::{Tok, Token};

use crate::names::{NO_POSITION, Name, Names};
use crate::source::Source;

const ILLEGAL: &str = "Invalid or unexpected token";

pub struct Lexer<'s> {
    pub source: Source<'s>,
    pub names: Names,
    pub token: Token,
    /// Where the token before `token` ended.
    pub previous_end: u32,
    /// Why `token` is [`Tok::Error`].
    pub error: &'static str,
    /// Whether `<!--` and `-->` start comments, which they do not in a module.
    html_comments: bool,
}

/// Calls a method that is generic over the code unit.
macro_rules! with_text {
    ($self:ident.$method:ident($($argument:expr),*)) => {
        match $self.source {
            Source::Latin1(text) => $self.$method(text, $($argument),*),
            Source::Utf16(text) => $self.$method(text, $($argument),*),
        }
    };
}

impl<'s> Lexer<'s> {
    /// Starts before the first token; [`Lexer::seek`] reads it.
    pub fn new(source: Source<'s>, names: Names, html_comments: bool) -> Self {
        let token =
            Token { kind: Tok::End, newline_before: false, irregular: false, name: Name::NONE, start: 0, end: 0 };
        Self { source, names, token, previous_end: 0, error: ILLEGAL, html_comments }
    }

    /// Reads the first token at or after `position`.
    pub fn seek(&mut self, position: u32) {
        self.token.end = position;
        self.advance();
    }

    #[inline]
    pub fn advance(&mut self) {
        with_text!(self.scan(true));
    }

    /// Advances to a property name that nobody will read, which saves interning it.
    #[inline]
    pub fn advance_to_unused_name(&mut self) {
        with_text!(self.scan(false));
    }

    /// The token `distance` places after the current one.
    pub fn peek(&mut self, distance: usize) -> Token {
        let saved = (self.token, self.previous_end, self.error);
        for _ in 0..distance {
            self.advance();
        }
        let next = self.token;
        (self.token, self.previous_end, self.error) = saved;
        next
    }

    /// Rereads the current `}` as the start of template characters.
    pub fn resume_template(&mut self) {
        let (kind, end) = with_text!(self.template(self.token.start as usize + 1));
        self.token.kind = kind;
        self.token.end = end as u32;
    }

    /// Extends the current `/` or `/=` over a regular expression literal, giving the position of its closing slash.
    pub fn regular_expression(&mut self) -> Option<u32> {
        with_text!(self.scan_regular_expression())
    }

    fn scan<U: Unit>(&mut self, text: &[U], intern: bool) {
        self.previous_end = self.token.end;
        self.token.irregular = false;
        let mut start = self.token.end as usize;
        let mut newline = false;
        let (kind, end) = loop {
            let Some(&unit) = text.get(start) else { break (Tok::End, start) };
            let at = |offset: usize| byte_at(text, start + offset);
            let (kind, len) = match unit.byte() {
                b' ' | b'\t' | 0x0b | 0x0c => {
                    start += 1;
                    continue;
                }
                b'\n' | b'\r' => {
                    newline = true;
                    start += 1;
                    while byte_at(text, start) == b' ' {
                        start += 1;
                    }
                    continue;
                }
                b'a'..=b'z' | b'A'..=b'Z' | b'$' | b'_' => break self.identifier(text, start, intern),
                b'0'..=b'9' => break self.number(text, start),
                quote @ (b'"' | b'\'') => break self.string(text, start + 1, quote),
                b'`' => break self.template(text, start + 1),
                b'(' => (Tok::LeftParen, 1),
                b')' => (Tok::RightParen, 1),
                b'{' => (Tok::LeftBrace, 1),
                b'}' => (Tok::RightBrace, 1),
                b'[' => (Tok::LeftBracket, 1),
                b']' => (Tok::RightBracket, 1),
                b';' => (Tok::Semicolon, 1),
                b',' => (Tok::Comma, 1),
                b':' => (Tok::Colon, 1),
                b'~' => (Tok::Tilde, 1),
                b'.' => match at(1) {
                    b'0'..=b'9' => break self.number(text, start),
                    b'.' if at(2) == b'.' => (Tok::Ellipsis, 3),
                    _ => (Tok::Dot, 1),
                },
                b'=' => match at(1) {
                    b'=' if at(2) == b'=' => (Tok::StrictEqual, 3),
                    b'=' => (Tok::Equal, 2),
                    b'>' => (Tok::Arrow, 2),
                    _ => (Tok::Assign, 1),
                },
                b'!' => match at(1) {
                    b'=' if at(2) == b'=' => (Tok::StrictNotEqual, 3),
                    b'=' => (Tok::NotEqual, 2),
                    _ => (Tok::Not, 1),
                },
                b'+' => match at(1) {
                    b'+' => (Tok::Increment, 2),
                    b'=' => (Tok::PlusAssign, 2),
                    _ => (Tok::Plus, 1),
                },
                b'-' => match at(1) {
                    b'-' if at(2) == b'>' && self.html_comments && (newline || self.previous_end == 0) => {
                        start = line_end(text, start);
                        continue;
                    }
                    b'-' => (Tok::Decrement, 2),
                    b'=' => (Tok::MinusAssign, 2),
                    _ => (Tok::Minus, 1),
                },
                b'*' => match at(1) {
                    b'*' if at(2) == b'=' => (Tok::StarStarAssign, 3),
                    b'*' => (Tok::StarStar, 2),
                    b'=' => (Tok::StarAssign, 2),
                    _ => (Tok::Star, 1),
                },
                b'/' => match at(1) {
                    b'/' => {
                        start = line_end(text, start);
                        continue;
                    }
                    b'*' => match comment_end(text, start + 2, &mut newline) {
                        Some(end) => {
                            start = end;
                            continue;
                        }
                        None => break self.fail(ILLEGAL, text.len()),
                    },
                    b'=' => (Tok::SlashAssign, 2),
                    _ => (Tok::Slash, 1),
                },
                b'%' if at(1) == b'=' => (Tok::PercentAssign, 2),
                b'%' => (Tok::Percent, 1),
                b'^' if at(1) == b'=' => (Tok::CaretAssign, 2),
                b'^' => (Tok::Caret, 1),
                b'&' => match at(1) {
                    b'&' if at(2) == b'=' => (Tok::AndAssign, 3),
                    b'&' => (Tok::And, 2),
                    b'=' => (Tok::AmpersandAssign, 2),
                    _ => (Tok::Ampersand, 1),
                },
                b'|' => match at(1) {
                    b'|' if at(2) == b'=' => (Tok::OrAssign, 3),
                    b'|' => (Tok::Or, 2),
                    b'=' => (Tok::BarAssign, 2),
                    _ => (Tok::Bar, 1),
                },
                b'?' => match at(1) {
                    b'?' if at(2) == b'=' => (Tok::CoalesceAssign, 3),
                    b'?' => (Tok::Coalesce, 2),
                    b'.' if !at(2).is_ascii_digit() => (Tok::QuestionDot, 2),
                    _ => (Tok::Question, 1),
                },
                b'<' => match at(1) {
                    b'<' if at(2) == b'=' => (Tok::ShiftLeftAssign, 3),
                    b'<' => (Tok::ShiftLeft, 2),
                    b'=' => (Tok::LessEqual, 2),
                    b'!' if at(2) == b'-' && at(3) == b'-' && self.html_comments => {
                        start = line_end(text, start);
                        continue;
                    }
                    _ => (Tok::Less, 1),
                },
                b'>' => match at(1) {
                    b'>' => match at(2) {
                        b'>' if at(3) == b'=' => (Tok::ShiftRightUnsignedAssign, 4),
                        b'>' => (Tok::ShiftRightUnsigned, 3),
                        b'=' => (Tok::ShiftRightAssign, 3),
                        _ => (Tok::ShiftRight, 2),
                    },
                    b'=' => (Tok::GreaterEqual, 2),
                    _ => (Tok::Greater, 1),
                },
                b'#' if start == 0 && at(1) == b'!' => {
                    start = line_end(text, start);
                    continue;
                }
                b'#' => break self.private_name(text, start),
                _ if is_line_terminator(unit.into()) || chars::is_non_ascii_space(unit.into()) => {
                    newline |= is_line_terminator(unit.into());
                    start += 1;
                    continue;
                }
                _ => break self.unusual_identifier(text, start, String::new()),
            };
            break (kind, start + len);
        };
        self.token.kind = kind;
        self.token.newline_before = newline;
        self.token.start = start as u32;
        self.token.end = end as u32;
    }

    #[cold]
    fn fail(&mut self, message: &'static str, end: usize) -> (Tok, usize) {
        self.error = message;
        (Tok::Error, end.min(self.source.len()))
    }

    #[inline]
    fn identifier<U: Unit>(&mut self, text: &[U], start: usize, intern: bool) -> (Tok, usize) {
        let end = ascii_identifier_end(text, start + 1);
        if may_continue_identifier(byte_at(text, end)) {
            return self.unusual_identifier(text, start, String::new());
        }
        self.token.name = if intern { U::intern(text, start, end, &mut self.names) } else { Name::NONE };
        (self.token.name.token(), end)
    }

    fn private_name<U: Unit>(&mut self, text: &[U], start: usize) -> (Tok, usize) {
        let mut end = ascii_identifier_end(text, start + 1);
        if end == start + 1 || byte_at(text, start + 1).is_ascii_digit() || may_continue_identifier(byte_at(text, end))
        {
            let kind;
            (kind, end) = self.unusual_identifier(text, start + 1, "#".into());
            if kind == Tok::Error {
                return (kind, end);
            }
        } else {
            self.token.name = U::intern(text, start, end, &mut self.names);
        }
        (Tok::PrivateName, end)
    }

    /// Scans an identifier that may have escapes or non-ASCII characters, appending it to `name`.
    #[cold]
    fn unusual_identifier<U: Unit>(&mut self, text: &[U], start: usize, mut name: String) -> (Tok, usize) {
        let mut position = start;
        loop {
            let escaped = byte_at(text, position) == b'\\';
            let (point, next) = match escaped {
                false => code_point_at(text, position),
                true if byte_at(text, position + 1) == b'u' => {
                    chars::unicode_escape(text, position + 2).unwrap_or((END, position + 2))
                }
                true => (END, position + 1),
            };
            let allowed = if position == start { chars::is_identifier_start } else { chars::is_identifier_part };
            match char::from_u32(point).filter(|&c| allowed(c)) {
                Some(c) => name.push(c),
                None if escaped => return self.fail("Invalid Unicode escape sequence", next),
                None if position == start => return self.fail(ILLEGAL, next),
                None => break,
            }
            self.token.irregular |= escaped;
            position = next;
        }
        self.token.name = self.names.intern(name.as_bytes(), NO_POSITION);
        match self.token.name.token() {
            kind if kind == Tok::Identifier || !self.token.irregular => (kind, position),
            _ => (Tok::EscapedKeyword, position),
        }
    }

    fn number<U: Unit>(&mut self, text: &[U], start: usize) -> (Tok, usize) {
        let Some((kind, end)) = self.number_end(text, start) else {
            return self.fail(ILLEGAL, ascii_identifier_end(text, start + 1));
        };
        let next = byte_at(text, end);
        let touches_name = next.is(IDENTIFIER_PART)
            || next == b'\\'
            || (next >= 0x80 && char::from_u32(code_point_at(text, end).0).is_some_and(chars::is_identifier_start));
        if touches_name { self.fail(ILLEGAL, end + 1) } else { (kind, end) }
    }

    fn number_end<U: Unit>(&mut self, text: &[U], start: usize) -> Option<(Tok, usize)> {
        let at = |position| byte_at(text, position);
        let mut end = start;
        let mut radix = 10;
        match (at(start), at(start + 1) | 0x20) {
            (b'0', b'x') => radix = 16,
            (b'0', b'o') => radix = 8,
            (b'0', b'b') => radix = 2,
            (b'0', _) => {
                let mut octal = true;
                while at(end).is_ascii_digit() {
                    octal &= at(end) < b'8';
                    end += 1;
                }
                self.token.irregular = end > start + 1;
                if self.token.irregular && octal {
                    return Some((Tok::Number, end));
                }
            }
            (b'.', _) => {}
            _ => end = digits_end(text, start, 10)?,
        }
        if radix != 10 {
            end = digits_end(text, start + 2, radix)?;
        }
        if at(end) == b'n' && !self.token.irregular {
            return Some((Tok::BigInt, end + 1));
        }
        if radix == 10 && at(end) == b'.' {
            end = if at(end + 1).is_ascii_digit() { digits_end(text, end + 1, 10)? } else { end + 1 };
        }
        if radix == 10 && at(end) | 0x20 == b'e' {
            end = digits_end(text, end + 1 + usize::from(matches!(at(end + 1), b'+' | b'-')), 10)?;
        }
        Some((Tok::Number, end))
    }

    fn string<U: Unit>(&mut self, text: &[U], mut position: usize, quote: u8) -> (Tok, usize) {
        loop {
            while text.get(position).is_some_and(|unit| !unit.is(STRING_STOP)) {
                position += 1;
            }
            match byte_at(text, position) {
                byte if byte == quote => return (Tok::String, position + 1),
                b'"' | b'\'' => position += 1,
                b'\\' => {
                    let escape;
                    (escape, position) = chars::escape(text, position + 1);
                    match escape {
                        Escape::Malformed(message) => return self.fail(message, position),
                        Escape::Legacy(_) => self.token.irregular = true,
                        Escape::CodePoint(_) | Escape::LineContinuation => {}
                    }
                }
                _ => return self.fail(ILLEGAL, position),
            }
        }
    }

    fn template<U: Unit>(&mut self, text: &[U], mut position: usize) -> (Tok, usize) {
        while let Some(unit) = text.get(position) {
            position += 1;
            match unit.byte() {
                b'`' => return (Tok::TemplateEnd, position),
                b'$' if byte_at(text, position) == b'{' => return (Tok::TemplatePart, position + 1),
                b'\\' => {
                    let escape;
                    (escape, position) = chars::escape(text, position);
                    self.token.irregular |= matches!(escape, Escape::Malformed(_) | Escape::Legacy(_));
                }
                _ => {}
            }
        }
        self.fail("Unterminated template literal", position)
    }

    fn scan_regular_expression<U: Unit>(&mut self, text: &[U]) -> Option<u32> {
        let mut position = self.token.start as usize + 1;
        let (mut in_class, mut escaped) = (false, false);
        loop {
            let unit = *text.get(position).filter(|&&unit| !is_line_terminator(unit.into()))?;
            match unit.byte() {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'[' => in_class = true,
                b']' => in_class = false,
                b'/' if !in_class => break,
                _ => {}
            }
            position += 1;
        }
        let mut end = position + 1;
        while let (point, next) = code_point_at(text, end)
            && char::from_u32(point).is_some_and(chars::is_identifier_part)
        {
            end = next;
        }
        self.token.end = end as u32;
        Some(position as u32)
    }
}

#[inline]
fn may_continue_identifier(byte: u8) -> bool {
    byte == b'\\' || byte >= 0x80
}

#[inline]
fn ascii_identifier_end<U: Unit>(text: &[U], mut position: usize) -> usize {
    while text.get(position).is_some_and(|unit| unit.is(IDENTIFIER_PART)) {
        position += 1;
    }
    position
}

/// Skips one or more digits with single separators between them.
fn digits_end<U: Unit>(text: &[U], mut position: usize, radix: u32) -> Option<usize> {
    let is_digit = |position| char::from(byte_at(text, position)).is_digit(radix);
    loop {
        if !is_digit(position) {
            return None;
        }
        while is_digit(position) {
            position += 1;
        }
        if byte_at(text, position) != b'_' {
            return Some(position);
        }
        position += 1;
    }
}

fn line_end<U: Unit>(text: &[U], start: usize) -> usize {
    text[start..].iter().position(|&unit| is_line_terminator(unit.into())).map_or(text.len(), |offset| start + offset)
}

fn comment_end<U: Unit>(text: &[U], mut position: usize, newline: &mut bool) -> Option<usize> {
    loop {
        let unit = *text.get(position)?;
        position += 1;
        if unit.byte() == b'*' && unit_at(text, position) == u32::from(b'/') {
            return Some(position + 1);
        }
        *newline |= is_line_terminator(unit.into());
    }
}
