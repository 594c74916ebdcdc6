//! Source text, in the two encodings that the engine's strings have.

/// The text to compile. Every position in this crate is an offset in code units.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

/// A half-open range of positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }
}

impl<'a> Source<'a> {
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Latin1(text) => text.len(),
            Self::Utf16(text) => text.len(),
        }
    }

    pub(crate) fn slice(self, span: Span) -> Source<'a> {
        let range = span.start as usize..span.end as usize;
        match self {
            Self::Latin1(text) => Self::Latin1(&text[range]),
            Self::Utf16(text) => Self::Utf16(&text[range]),
        }
    }

    pub(crate) fn to_utf16(self) -> Vec<u16> {
        match self {
            Self::Latin1(text) => text.iter().map(|&byte| byte.into()).collect(),
            Self::Utf16(text) => text.to_vec(),
        }
    }

    pub(crate) fn to_string_lossy(self) -> String {
        match self {
            Self::Latin1(text) => text.iter().map(|&byte| char::from(byte)).collect(),
            Self::Utf16(text) => String::from_utf16_lossy(text),
        }
    }

    pub(crate) fn equals_ascii(self, ascii: &str) -> bool {
        match self {
            Self::Latin1(text) => text == ascii.as_bytes(),
            Self::Utf16(text) => text.iter().copied().eq(ascii.bytes().map(u16::from)),
        }
    }
}
