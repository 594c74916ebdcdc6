//! Case-insensitive equivalence.

use std::sync::OnceLock;

use icu_casemap::CaseMapper;
use icu_properties::CodePointSetData;
use icu_properties::props::ChangesWhenCasemapped;

use crate::charset::CharSet;

/// The only characters outside ASCII that fold into it.
pub(crate) const LONG_S: u32 = 0x17F;
pub(crate) const KELVIN: u32 = 0x212A;

/// <https://tc39.es/ecma262/#sec-runtime-semantics-canonicalize-ch>
pub(crate) fn canonicalize(c: u32, unicode: bool) -> u32 {
    let Some(ch) = char::from_u32(c) else { return c };
    if ch.is_ascii() {
        return if unicode { ch.to_ascii_lowercase() } else { ch.to_ascii_uppercase() }.into();
    }
    if unicode {
        return CaseMapper::new().simple_fold(ch).into();
    }
    let upper = CaseMapper::new().simple_uppercase(ch);
    if c > 0xFFFF || upper.is_ascii() || ch.to_uppercase().len() > 1 { c } else { upper.into() }
}

/// Adds every character that canonicalizes as some member does.
pub(crate) fn close(set: &CharSet, unicode: bool) -> CharSet {
    if set.last() < 0x80 {
        return close_ascii(set, unicode);
    }
    let tables = Tables::get(unicode);
    add_images(&add_images(set, &tables.to_canonical), &tables.from_canonical)
}

fn close_ascii(set: &CharSet, unicode: bool) -> CharSet {
    let mut ranges = set.ranges().to_vec();
    for &(first, last) in set.ranges() {
        for (a, z) in [(b'A', b'Z'), (b'a', b'z')] {
            let (first, last) = (first.max(a.into()), last.min(z.into()));
            if first <= last {
                ranges.push((first ^ 0x20, last ^ 0x20));
            }
        }
    }
    for (letter, folded) in [(u32::from(b's'), LONG_S), (u32::from(b'k'), KELVIN)] {
        if unicode && (set.contains(letter) || set.contains(letter ^ 0x20)) {
            ranges.push((folded, folded));
        }
    }
    CharSet::new(ranges)
}

fn add_images(set: &CharSet, pairs: &[(u32, u32)]) -> CharSet {
    let mut ranges = set.ranges().to_vec();
    for &(first, last) in set.ranges() {
        let within = pairs[pairs.partition_point(|pair| pair.0 < first)..].iter().take_while(|pair| pair.0 <= last);
        ranges.extend(within.filter(|pair| !(first..=last).contains(&pair.1)).map(|pair| (pair.1, pair.1)));
    }
    CharSet::new(ranges)
}

/// Every character that differs from its canonical form, paired with that form and sorted both ways.
struct Tables {
    to_canonical: Vec<(u32, u32)>,
    from_canonical: Vec<(u32, u32)>,
}

impl Tables {
    fn get(unicode: bool) -> &'static Self {
        static TABLES: [OnceLock<Tables>; 2] = [OnceLock::new(), OnceLock::new()];
        TABLES[usize::from(unicode)].get_or_init(|| {
            let cased = CodePointSetData::new::<ChangesWhenCasemapped>().iter_ranges().flatten();
            let to_canonical: Vec<_> = cased.map(|c| (c, canonicalize(c, unicode))).filter(|(c, to)| c != to).collect();
            let mut from_canonical: Vec<_> = to_canonical.iter().map(|&(c, to)| (to, c)).collect();
            from_canonical.sort();
            Self { to_canonical, from_canonical }
        })
    }
}
