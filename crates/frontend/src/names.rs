//! Interned identifiers.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use crate::lexer::Tok;
use crate::source::{Source, Span};

/// An identifier, private name (with its `#`) or hidden variable (with a leading `.`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(pub u32);

macro_rules! predefined {
    (words { $($word:ident = $text:literal,)* } keywords { $($keyword:ident = $spelling:literal,)* }) => {
        #[allow(dead_code, non_camel_case_types, clippy::upper_case_acronyms)]
        enum Order { $($word,)* }

        // Some reserved words are only ever tested as part of a range.
        #[allow(dead_code)]
        impl Name {
            $(pub const $word: Name = Name(Order::$word as u32);)*
        }

        const WORDS: &[&str] = &[$($text,)*];
        const KEYWORDS: &[(&str, Tok)] = &[$(($spelling, Tok::$keyword),)*];
    };
}

// The order matters: the predicates on `Name` test ranges.
predefined! {
    words {
        NONE = "",
        THIS = ".this",
        NEW_TARGET = ".new.target",
        // The derived constructor that `super()` belongs to.
        FUNCTION = ".function",
        HOME = ".home",
        // Never declared. A reference to it means "everything visible", for a direct eval.
        EVERYTHING = ".everything",
        // The object that receives a sloppy direct eval's `var`s.
        VARIABLES = ".variables",
        WITH = ".with",
        // The function that initializes a class's instances.
        FIELDS = ".fields",
        ARGUMENTS = "arguments",
        EVAL = "eval",
        AWAIT = "await",
        YIELD = "yield",
        LET = "let",
        STATIC = "static",
        IMPLEMENTS = "implements",
        INTERFACE = "interface",
        PACKAGE = "package",
        PRIVATE = "private",
        PROTECTED = "protected",
        PUBLIC = "public",
        ASYNC = "async",
        OF = "of",
        GET = "get",
        SET = "set",
        TARGET = "target",
        CONSTRUCTOR = "constructor",
        PRIVATE_CONSTRUCTOR = "#constructor",
        PROTOTYPE = "prototype",
        PROTO = "__proto__",
        UNDEFINED = "undefined",
        NAN = "NaN",
        INFINITY = "Infinity",
        CALL = "call",
        APPLY = "apply",
        LENGTH = "length",
        AS = "as",
        FROM = "from",
        META = "meta",
        USING = "using",
        // Holds a default export that has no name of its own.
        DEFAULT_EXPORT = ".default",
    }
    keywords {
        Break = "break", Case = "case", Catch = "catch", Class = "class", Const = "const", Continue = "continue",
        Debugger = "debugger", Default = "default", Delete = "delete", Do = "do", Else = "else", Enum = "enum",
        Export = "export", Extends = "extends", False = "false", Finally = "finally", For = "for",
        Function = "function", If = "if", Import = "import", In = "in", InstanceOf = "instanceof", New = "new",
        Null = "null", Return = "return", Super = "super", Switch = "switch", This = "this", Throw = "throw",
        True = "true", Try = "try", TypeOf = "typeof", Var = "var", Void = "void", While = "while", With = "with",
    }
}

impl Name {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether every interner gives this name the same number.
    pub fn is_predefined(self) -> bool {
        self.index() < WORDS.len() + KEYWORDS.len()
    }

    /// Whether some contexts forbid this identifier.
    pub fn is_restricted(self) -> bool {
        self.0 <= Self::PUBLIC.0
    }

    pub fn is_strict_reserved(self) -> bool {
        (Self::YIELD.0..=Self::PUBLIC.0).contains(&self.0)
    }

    pub fn is_eval_or_arguments(self) -> bool {
        self == Self::EVAL || self == Self::ARGUMENTS
    }

    /// The token that this name is when written without escapes.
    #[inline]
    pub fn token(self) -> Tok {
        KEYWORDS.get(self.index().wrapping_sub(WORDS.len())).map_or(Tok::Identifier, |keyword| keyword.1)
    }
}

/// Holds a name's first eight bytes, so that most lookups never touch its text.
#[derive(Clone, Copy, Default)]
struct Slot {
    head: u64,
    len: u32,
    name: u32,
}

#[derive(Clone, Copy)]
struct Entry {
    offset: u32,
    len: u32,
    position: u32,
}

/// The position of a name that is not spelled in ASCII anywhere in the source.
pub const NO_POSITION: u32 = u32::MAX;

#[derive(Clone)]
pub struct Names {
    slots: Vec<Slot>,
    entries: Vec<Entry>,
    /// UTF-8.
    text: Vec<u8>,
    seed: u64,
}

static PREDEFINED: LazyLock<Names> = LazyLock::new(|| {
    let mut names = Names {
        slots: vec![Slot::default(); 256],
        entries: vec![Entry { offset: 0, len: 0, position: NO_POSITION }],
        text: Vec::new(),
        seed: RandomState::new().hash_one(0),
    };
    for text in WORDS[1..].iter().chain(KEYWORDS.iter().map(|keyword| &keyword.0)) {
        names.intern(text.as_bytes(), NO_POSITION);
    }
    names
});

fn head_of(text: &[u8]) -> u64 {
    match text.first_chunk() {
        Some(chunk) => u64::from_le_bytes(*chunk),
        None => text.iter().rev().fold(0, |head, &byte| head << 8 | u64::from(byte)),
    }
}

fn mix(value: u64) -> u64 {
    let product = u128::from(value) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

impl Names {
    pub fn new() -> Self {
        PREDEFINED.clone()
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn intern(&mut self, text: &[u8], position: u32) -> Name {
        if text.is_empty() { Name::NONE } else { self.intern_with_head(text, head_of(text), position) }
    }

    /// Interns a stretch of the source that is known to be ASCII.
    pub fn intern_span(&mut self, source: Source, span: Span) -> Name {
        match source.slice(span) {
            Source::Latin1(text) => self.intern(text, span.start),
            Source::Utf16(text) => self.intern_narrowed(text, span.start),
        }
    }

    pub fn intern_narrowed(&mut self, ascii: &[u16], position: u32) -> Name {
        let mut buffer = [0; 48];
        let Some(narrow) = buffer.get_mut(..ascii.len()) else {
            return self.intern(&ascii.iter().map(|&unit| unit as u8).collect::<Vec<_>>(), position);
        };
        for (byte, &unit) in narrow.iter_mut().zip(ascii) {
            *byte = unit as u8;
        }
        self.intern(narrow, position)
    }

    /// `head` is the first eight bytes of `text`, little-endian and padded with zeros.
    #[inline]
    pub fn intern_with_head(&mut self, text: &[u8], head: u64, position: u32) -> Name {
        let mask = self.slots.len() - 1;
        let mut index = self.hash(text, head) & mask;
        loop {
            let slot = self.slots[index];
            if slot.head == head
                && slot.len as usize == text.len()
                && (text.len() <= 8 || self.bytes(Name(slot.name)) == text)
            {
                return Name(slot.name);
            }
            if slot.len == 0 {
                return self.insert(index, text, head, position);
            }
            index = (index + 1) & mask;
        }
    }

    #[inline]
    fn hash(&self, text: &[u8], head: u64) -> usize {
        let mut hash = mix(head ^ self.seed);
        if text.len() > 8 {
            let middle = text[8..].as_chunks::<8>().0;
            for chunk in middle.iter().chain(text.last_chunk()) {
                hash = mix(hash ^ u64::from_le_bytes(*chunk));
            }
        }
        hash as usize
    }

    #[cold]
    fn insert(&mut self, index: usize, text: &[u8], head: u64, position: u32) -> Name {
        let name = self.entries.len() as u32;
        let len = text.len() as u32;
        self.entries.push(Entry { offset: self.text.len() as u32, len, position });
        self.text.extend_from_slice(text);
        self.slots[index] = Slot { head, len, name };
        if self.entries.len() * 2 > self.slots.len() {
            self.grow();
        }
        Name(name)
    }

    fn grow(&mut self) {
        let mut slots = vec![Slot::default(); self.slots.len() * 2];
        let mask = slots.len() - 1;
        for slot in self.slots.iter().filter(|slot| slot.len != 0) {
            let mut index = self.hash(self.bytes(Name(slot.name)), slot.head) & mask;
            while slots[index].len != 0 {
                index = (index + 1) & mask;
            }
            slots[index] = *slot;
        }
        self.slots = slots;
    }

    #[inline]
    pub fn bytes(&self, name: Name) -> &[u8] {
        let entry = self.entries[name.index()];
        &self.text[entry.offset as usize..][..entry.len as usize]
    }

    pub fn text(&self, name: Name) -> &str {
        std::str::from_utf8(self.bytes(name)).unwrap_or_default()
    }

    /// Somewhere that the source spells this name, or [`NO_POSITION`].
    pub fn position(&self, name: Name) -> u32 {
        self.entries[name.index()].position
    }

    pub fn is_private(&self, name: Name) -> bool {
        self.bytes(name).first() == Some(&b'#')
    }

    /// Whether `with` objects and eval's variables can shadow this name.
    pub fn is_identifier(&self, name: Name) -> bool {
        !matches!(self.bytes(name).first(), Some(b'#' | b'.'))
    }
}
