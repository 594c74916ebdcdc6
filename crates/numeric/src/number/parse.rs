//! Text to doubles, always correctly rounded.

use crate::bigint::{self, Scratch};
use crate::text::{self, Unit, byte};

/// <https://tc39.es/ecma262/#sec-stringtonumber>
pub fn string_to_number<U: Unit>(text: &[U]) -> f64 {
    let text = text::trim(text);
    if text.is_empty() {
        return 0.0;
    }
    if let Some((radix, digits)) = text::split_radix_prefix(text) {
        return if text::is_digits(digits, radix) { integer(digits, radix) } else { f64::NAN };
    }
    decimal_prefix(text).filter(|&(_, length)| length == text.len()).map_or(f64::NAN, |(value, _)| value)
}

/// <https://tc39.es/ecma262/#sec-parsefloat-string>
pub fn parse_float<U: Unit>(text: &[U]) -> f64 {
    decimal_prefix(text::trim_start(text)).map_or(f64::NAN, |(value, _)| value)
}

/// <https://tc39.es/ecma262/#sec-parseint-string-radix>; `radix` is the argument after `ToInt32`.
pub fn parse_int<U: Unit>(text: &[U], radix: i32) -> f64 {
    let (negative, text) = text::split_sign(text::trim_start(text));
    let (radix, text) = match (radix, text::split_radix_prefix(text)) {
        (0 | 16, Some(hex @ (16, _))) => hex,
        (0, _) => (10, text),
        (2..=36, _) => (radix as u32, text),
        _ => return f64::NAN,
    };
    match text::leading_digits(text, radix) {
        [] => f64::NAN,
        digits if negative => -integer(digits, radix),
        digits => integer(digits, radix),
    }
}

fn integer<U: Unit>(digits: &[U], radix: u32) -> f64 {
    let digits = text::strip_zeros(digits);
    match digits.len() {
        // 36^12 fits in 64 bits, and 2^1024 in no double.
        ..=12 => text::small_value(digits, radix) as f64,
        1025.. => f64::INFINITY,
        _ => Scratch::default().parse_digits(digits, radix, false).map_or(f64::INFINITY, bigint::to_f64),
    }
}

/// The longest prefix that is a `StrDecimalLiteral`, as a value and a length.
fn decimal_prefix<U: Unit>(text: &[U]) -> Option<(f64, usize)> {
    let (negative, body) = text::split_sign(text);
    let (magnitude, length) = match byte(*body.first()?) {
        // The library would accept `inf` and `nan` too, so it sees only what starts like a number.
        b'0'..=b'9' | b'.' => with_bytes(body, |bytes| fast_float2::parse_partial::<f64, _>(bytes).ok())?,
        _ if body.iter().map(|&unit| byte(unit)).take(8).eq(*b"Infinity") => (f64::INFINITY, 8),
        _ => return None,
    };
    Some((if negative { -magnitude } else { magnitude }, text.len() - body.len() + length))
}

/// Calls `parse` on bytes that cover at least the number at the start of `text`.
fn with_bytes<U: Unit, T>(text: &[U], parse: impl FnOnce(&[u8]) -> T) -> T {
    if let Some(bytes) = U::as_bytes(text) {
        return parse(bytes);
    }
    let bytes = text.iter().map(|&unit| byte(unit));
    let length =
        bytes.clone().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')).count();
    match [0; 64].get_mut(..length) {
        Some(short) => {
            short.iter_mut().zip(bytes).for_each(|(slot, byte)| *slot = byte);
            parse(short)
        }
        None => parse(&bytes.take(length).collect::<Vec<_>>()),
    }
}
