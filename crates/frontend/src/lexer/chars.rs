//! Character classes, and the code units that the lexer is generic over.

use crate::names::{Name, Names};

/// What reading past the end of the source gives.
pub const END: u32 = u32::MAX;

pub const IDENTIFIER_PART: u8 = 1;
/// Ends the plain stretch of a string literal.
pub const STRING_STOP: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut table = [0; 256];
    let mut index = 0;
    while index < 128 {
        let byte = index as u8;
        if byte.is_ascii_alphanumeric() || byte == b'$' || byte == b'_' {
            table[index] = IDENTIFIER_PART;
        } else if matches!(byte, b'"' | b'\'' | b'\\' | b'\n' | b'\r') {
            table[index] = STRING_STOP;
        }
        index += 1;
    }
    table
};

pub trait Unit: Copy + Into<u32> {
    /// The unit if it is ASCII, and otherwise some byte that is not.
    fn byte(self) -> u8;

    /// Interns `text[start..end]`, which is ASCII.
    fn intern(text: &[Self], start: usize, end: usize, names: &mut Names) -> Name;

    #[inline]
    fn is(self, class: u8) -> bool {
        CLASSES[usize::from(self.byte())] & class != 0
    }
}

impl Unit for u8 {
    #[inline]
    fn byte(self) -> u8 {
        self
    }

    #[inline]
    fn intern(text: &[u8], start: usize, end: usize, names: &mut Names) -> Name {
        let Some(chunk) = text[start..].first_chunk() else {
            return names.intern(&text[start..end], start as u32);
        };
        let unused_bits = 64 - 8 * (end - start).min(8);
        let head = u64::from_le_bytes(*chunk) & (u64::MAX >> unused_bits);
        names.intern_with_head(&text[start..end], head, start as u32)
    }
}

impl Unit for u16 {
    #[inline]
    fn byte(self) -> u8 {
        self.min(0xff) as u8
    }

    #[inline]
    fn intern(text: &[u16], start: usize, end: usize, names: &mut Names) -> Name {
        names.intern_narrowed(&text[start..end], start as u32)
    }
}

#[inline]
pub fn unit_at<U: Unit>(text: &[U], position: usize) -> u32 {
    text.get(position).map_or(END, |&unit| unit.into())
}

/// Like [`Unit::byte`], with zero past the end.
#[inline]
pub fn byte_at<U: Unit>(text: &[U], position: usize) -> u8 {
    text.get(position).map_or(0, |unit| unit.byte())
}

/// The code point at `position` and the position after it.
pub fn code_point_at<U: Unit>(text: &[U], position: usize) -> (u32, usize) {
    match (unit_at(text, position), unit_at(text, position + 1)) {
        (lead @ 0xd800..=0xdbff, trail @ 0xdc00..=0xdfff) => {
            (0x10000 + ((lead - 0xd800) << 10) + (trail - 0xdc00), position + 2)
        }
        (unit, _) => (unit, position + 1),
    }
}

#[inline]
pub fn is_line_terminator(unit: u32) -> bool {
    matches!(unit, 0x0a | 0x0d | 0x2028 | 0x2029)
}

pub fn is_non_ascii_space(unit: u32) -> bool {
    matches!(unit, 0xa0 | 0x1680 | 0x2000..=0x200a | 0x202f | 0x205f | 0x3000 | 0xfeff)
}

pub fn is_identifier_start(c: char) -> bool {
    c == '$' || c == '_' || unicode_id_start::is_id_start(c)
}

pub fn is_identifier_part(c: char) -> bool {
    matches!(c, '$' | '_' | '\u{200c}' | '\u{200d}') || unicode_id_start::is_id_continue(c)
}

pub fn hex_at<U: Unit>(text: &[U], position: usize) -> Option<u32> {
    char::from(byte_at(text, position)).to_digit(16)
}

/// Reads what follows `\u`, giving the code point and the position after the escape.
pub fn unicode_escape<U: Unit>(text: &[U], start: usize) -> Option<(u32, usize)> {
    if byte_at(text, start) != b'{' {
        let value = (start..start + 4).try_fold(0, |value, at| Some(value << 4 | hex_at(text, at)?))?;
        return Some((value, start + 4));
    }
    let mut value = hex_at(text, start + 1)?;
    let mut position = start + 2;
    while byte_at(text, position) != b'}' {
        value = value << 4 | hex_at(text, position)?;
        if value > 0x10ffff {
            return None;
        }
        position += 1;
    }
    Some((value, position + 1))
}

/// What a backslash introduces in a string or template.
pub enum Escape {
    CodePoint(u32),
    /// Allowed only in sloppy string literals.
    Legacy(u32),
    LineContinuation,
    Malformed(&'static str),
}

/// Reads the escape whose backslash precedes `start`, giving the position after it.
pub fn escape<U: Unit>(text: &[U], start: usize) -> (Escape, usize) {
    let next = start + 1;
    let unit = unit_at(text, start);
    let value = match byte_at(text, start) {
        b'b' => 0x08,
        b't' => 0x09,
        b'n' => 0x0a,
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => 0x0d,
        b'0' if !byte_at(text, next).is_ascii_digit() => 0,
        first @ b'0'..=b'7' => {
            let limit = start + if first <= b'3' { 3 } else { 2 };
            let (mut value, mut end) = (0, start);
            while end < limit && matches!(byte_at(text, end), b'0'..=b'7') {
                value = value * 8 + u32::from(byte_at(text, end) - b'0');
                end += 1;
            }
            return (Escape::Legacy(value), end);
        }
        b'8' | b'9' => return (Escape::Legacy(unit), next),
        b'x' => {
            return match (hex_at(text, next), hex_at(text, next + 1)) {
                (Some(high), Some(low)) => (Escape::CodePoint(high << 4 | low), next + 2),
                _ => (Escape::Malformed("Invalid hexadecimal escape sequence"), next),
            };
        }
        b'u' => {
            return match unicode_escape(text, next) {
                Some((value, end)) => (Escape::CodePoint(value), end),
                None => (Escape::Malformed("Invalid Unicode escape sequence"), next),
            };
        }
        b'\r' if byte_at(text, next) == b'\n' => return (Escape::LineContinuation, next + 1),
        _ if is_line_terminator(unit) => return (Escape::LineContinuation, next),
        _ if unit == END => return (Escape::Malformed("Invalid or unexpected token"), start),
        _ => unit,
    };
    (Escape::CodePoint(value), next)
}
