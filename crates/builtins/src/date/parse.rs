//! Reading dates: the standard's ISO format, and failing that the loose forms that browsers accept.

use super::calendar::{MONTHS, MS_PER_MINUTE, field, join};

/// A time as written, and its zone's offset in minutes unless it is local.
pub struct Parsed {
    fields: [i64; field::COUNT],
    offset: Option<i64>,
}

impl Parsed {
    pub fn parse(text: &[u8]) -> Option<Parsed> {
        iso(&mut Cursor(text)).or_else(|| legacy(&mut Cursor(text))).filter(Parsed::is_in_range)
    }

    pub fn to_utc(&self, from_local: impl FnOnce(f64) -> f64) -> f64 {
        let time = join(self.fields.map(|field| field as f64));
        self.offset.map_or_else(|| from_local(time), |minutes| time - (minutes * MS_PER_MINUTE) as f64)
    }

    fn is_in_range(&self) -> bool {
        matches!(self.fields, [_, 0..12, 1..=31, 0..24, 0..60, 0..60, _] | [_, 0..12, 1..=31, 24, 0, 0, 0])
    }
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn eat(&mut self, any_of: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| any_of.contains(first))?;
        self.0 = rest;
        Some(first)
    }

    fn take_while(&mut self, accepts: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| accepts(byte)).count());
        self.0 = rest;
        taken
    }

    /// A value and its count of digits.
    fn number(&mut self) -> Option<(i64, usize)> {
        let digits = self.take_while(u8::is_ascii_digit);
        (1..=9).contains(&digits.len()).then(|| (value_of(digits.iter()), digits.len()))
    }

    fn exactly(&mut self, count: usize) -> Option<i64> {
        self.number().filter(|number| number.1 == count).map(|number| number.0)
    }

    fn sign(&mut self) -> Option<i64> {
        self.eat(b"+-").map(|sign| if sign == b'-' { -1 } else { 1 })
    }

    /// What follows the hours and their colon.
    fn rest_of_time(&mut self, fields: &mut [i64], part: fn(&mut Self) -> Option<i64>) -> Option<()> {
        fields[field::MINUTES] = part(self)?;
        if self.eat(b":").is_some() {
            fields[field::SECONDS] = part(self)?;
            if self.eat(b".").is_some() {
                let digits = Some(self.take_while(u8::is_ascii_digit)).filter(|digits| !digits.is_empty())?;
                fields[field::MILLISECONDS] = value_of(digits.iter().chain(b"00").take(3));
            }
        }
        Some(())
    }

    /// `hh`, `hhmm` or `hh:mm`, in minutes.
    fn offset(&mut self) -> Option<i64> {
        let (hours, minutes) = match self.number()? {
            (hours, ..=2) if self.eat(b":").is_some() => (hours, self.exactly(2)?),
            (hours, ..=2) => (hours, 0),
            (both, _) => (both / 100, both % 100),
        };
        (hours < 24 && minutes < 60).then_some(hours * 60 + minutes)
    }
}

fn value_of<'a>(digits: impl Iterator<Item = &'a u8>) -> i64 {
    digits.fold(0, |value, digit| value * 10 + i64::from(digit - b'0'))
}

/// <https://tc39.es/ecma262/#sec-date-time-string-format>
fn iso(text: &mut Cursor) -> Option<Parsed> {
    let mut fields = [0, 0, 1, 0, 0, 0, 0];
    fields[field::YEAR] = match text.sign() {
        Some(sign) => sign * text.exactly(6).filter(|&year| year != 0 || sign > 0)?,
        None => text.exactly(4)?,
    };
    if text.eat(b"-").is_some() {
        fields[field::MONTH] = text.exactly(2)? - 1;
        if text.eat(b"-").is_some() {
            fields[field::DATE] = text.exactly(2)?;
        }
    }
    let mut offset = Some(0);
    if text.eat(b"Tt").is_some() {
        fields[field::HOURS] = text.exactly(2)?;
        text.eat(b":")?;
        text.rest_of_time(&mut fields, |text| text.exactly(2))?;
        offset = match text.sign() {
            Some(sign) => Some(sign * text.offset()?),
            None => text.eat(b"Zz").map(|_| 0),
        };
    }
    text.0.is_empty().then_some(Parsed { fields, offset })
}

const ZONES: [(&str, i64); 12] = [
    ("Z", 0),
    ("UT", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("EDT", -4),
    ("EST", -5),
    ("CDT", -5),
    ("CST", -6),
    ("MDT", -6),
    ("MST", -7),
    ("PDT", -7),
    ("PST", -8),
];

/// Numbers, a month's name, a time and a zone, in almost any order. Unknown words may only come before any number.
fn legacy(text: &mut Cursor) -> Option<Parsed> {
    let (mut fields, mut offset) = ([0; field::COUNT], None);
    let (mut numbers, mut month, mut has_time, mut after_space) = (Vec::new(), None, false, true);
    while let Some(&first) = text.0.first() {
        match first {
            b'0'..=b'9' => {
                let number = text.number()?;
                if !has_time && text.eat(b":").is_some() {
                    (fields[field::HOURS], has_time) = (number.0, true);
                    text.rest_of_time(&mut fields, |text| Some(text.number()?.0))?;
                } else {
                    numbers.push(Some(number).filter(|_| numbers.len() < 3)?);
                }
            }
            b'+' | b'-' if has_time && (!numbers.is_empty() || first == b'+') || offset.is_some() => {
                offset = Some(text.sign()? * text.offset()?);
            }
            // A year before the common era, as `toString` writes it.
            b'-' if after_space && text.0.get(1).is_some_and(u8::is_ascii_digit) => {
                text.sign();
                numbers.push(
                    text.number().filter(|year| year.0 != 0 && numbers.len() < 3).map(|(year, len)| (-year, len))?,
                );
            }
            b'(' => drop(text.take_while(|&byte| byte != b')')),
            _ if first.is_ascii_alphabetic() => {
                let word = text.take_while(u8::is_ascii_alphabetic);
                let is = |name: &str| word.eq_ignore_ascii_case(name.as_bytes());
                let abbreviates =
                    |name: &&str| word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()));
                if let Some(index) = MONTHS.iter().position(abbreviates) {
                    month = Some(index as i64 + 1);
                } else if has_time && (is("AM") || is("PM")) && fields[field::HOURS] <= 12 {
                    fields[field::HOURS] = fields[field::HOURS] % 12 + if is("PM") { 12 } else { 0 };
                } else if let Some((_, hours)) = ZONES.iter().find(|zone| is(zone.0)) {
                    offset = Some(hours * 60);
                } else if !is("T") && (has_time || !numbers.is_empty()) {
                    return None;
                }
            }
            _ => text.0 = &text.0[1..],
        }
        after_space = first == b' ';
    }
    let is_day = |number: (i64, usize)| (1..=31).contains(&number.0) && number.1 <= 2;
    const DEFAULT_YEAR: (i64, usize) = (2001, 4);
    let ((year, digits), month, date) = match (month, &numbers[..]) {
        (Some(month), &[date]) if is_day(date) => (DEFAULT_YEAR, month, date.0),
        (Some(month), &[year]) => (year, month, 1),
        (Some(month), &[date, year]) if is_day(date) => (year, month, date.0),
        (Some(month), &[year, date]) => (year, month, date.0),
        (None, &[month, date]) if is_day(month) => (DEFAULT_YEAR, month.0, date.0),
        (None, &[month, date, year]) if is_day(month) => (year, month.0, date.0),
        (None, &[year]) if !is_day(year) => (year, 1, 1),
        (None, &[year, month]) => (year, month.0, 1),
        (None, &[year, month, date]) => (year, month.0, date.0),
        _ => return None,
    };
    let century = match (year, digits) {
        (0..50, ..=2) => 2000,
        (50..100, ..=2) => 1900,
        _ => 0,
    };
    fields[..field::HOURS].copy_from_slice(&[century + year, month - 1, date]);
    Some(Parsed { fields, offset })
}

#[cfg(test)]
mod tests {
    use super::Parsed;

    #[test]
    fn reads_the_common_forms() {
        let read = |text: &str| Parsed::parse(text.as_bytes()).map(|parsed| parsed.to_utc(|local| local));
        for text in [
            "1995-12-25T13:30",
            "+001995-12-25T14:30:00.0000+01:00",
            "1995-12-25 13:30:00Z",
            "Mon, 25 Dec 1995 13:30:00 GMT",
            "Mon Dec 25 1995 08:30:00 GMT-0500 (Eastern Standard Time)",
            "December 25, 1995 5:30 AM PST",
            "12/25/95, 1:30:00 PM",
            "1995/12/25 13:30",
        ] {
            assert_eq!(read(text), Some(819_898_200_000.0), "{text}");
        }
        for text in ["", "soon", "1995-13-01", "1995-12-25T24:01", "-000000-01-01T00:00:00Z", "1 2 3 4"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
