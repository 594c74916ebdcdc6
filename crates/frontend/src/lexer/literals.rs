//! The values of literals. The lexer only validates them, since most belong to functions that never run.

use super::chars::{Escape, Unit, byte_at, escape};
use crate::source::Source;

/// The value of a string literal's or template's characters, or `None` if a template has a malformed escape.
pub fn cook(text: Source, in_template: bool) -> Option<Vec<u16>> {
    match text {
        Source::Latin1(text) => cook_units(text, in_template),
        Source::Utf16(text) => cook_units(text, in_template),
    }
}

fn cook_units<U: Unit>(text: &[U], in_template: bool) -> Option<Vec<u16>> {
    let mut value = Vec::with_capacity(text.len());
    let mut position = 0;
    while let Some(&unit) = text.get(position) {
        position += 1;
        match unit.byte() {
            b'\\' => {
                let (escape, end) = escape(text, position);
                position = end;
                match escape {
                    Escape::LineContinuation => {}
                    Escape::Malformed(_) => return None,
                    Escape::Legacy(_) if in_template => return None,
                    Escape::CodePoint(point @ 0x10000..) => {
                        value.extend([0xd800 + ((point - 0x10000) >> 10) as u16, 0xdc00 + (point & 0x3ff) as u16]);
                    }
                    Escape::CodePoint(unit) | Escape::Legacy(unit) => value.push(unit as u16),
                }
            }
            b'\r' if byte_at(text, position) == b'\n' => {}
            b'\r' => value.push(b'\n'.into()),
            _ => value.push(unit.into() as u16),
        }
    }
    Some(value)
}

/// A template's characters as written, with line endings normalized.
pub fn raw(text: Source) -> Vec<u16> {
    let units = text.to_utf16();
    let normalize = |(index, &unit): (usize, &u16)| match unit {
        0x0d if units.get(index + 1) == Some(&0x0a) => None,
        0x0d => Some(0x0a),
        _ => Some(unit),
    };
    units.iter().enumerate().filter_map(normalize).collect()
}

/// Splits a numeric literal into its radix and its digits, without separators or a BigInt suffix.
pub fn digits(text: Source) -> (u32, String) {
    let mut text = text.to_string_lossy();
    text.retain(|c| c != '_' && c != 'n');
    let (radix, prefix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'o' | b'O', ..] => (8, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', rest @ ..] if !rest.is_empty() && rest.iter().all(|digit| matches!(digit, b'0'..=b'7')) => (8, 1),
        _ => (10, 0),
    };
    text.drain(..prefix);
    (radix, text)
}

pub fn number(text: Source) -> f64 {
    let small = match text {
        Source::Latin1(text) => small_integer(text),
        Source::Utf16(text) => small_integer(text),
    };
    small.unwrap_or_else(|| match digits(text) {
        (10, digits) => digits.parse().unwrap_or(f64::NAN),
        (radix, digits) => power_of_two_radix(&digits, radix),
    })
}

fn small_integer<U: Unit>(text: &[U]) -> Option<f64> {
    if text.len() > 15 || (text.len() > 1 && byte_at(text, 0) == b'0') {
        return None;
    }
    let digit = |value: u64, unit: &U| Some(value * 10 + u64::from(char::from(unit.byte()).to_digit(10)?));
    text.iter().try_fold(0, digit).map(|value| value as f64)
}

/// Rounds once: digits that do not fit in the accumulator only set its lowest bit.
fn power_of_two_radix(digits: &str, radix: u32) -> f64 {
    let bits = radix.trailing_zeros();
    let (mut value, mut exponent) = (0u128, 0i32);
    for digit in digits.chars().filter_map(|c| c.to_digit(radix)) {
        if value >> 100 == 0 {
            value = value << bits | u128::from(digit);
        } else {
            value |= u128::from(digit != 0);
            exponent = exponent.saturating_add(bits as i32);
        }
    }
    value as f64 * 2f64.powi(exponent)
}
