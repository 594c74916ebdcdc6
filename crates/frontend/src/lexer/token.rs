//! Tokens.

use crate::names::Name;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[rustfmt::skip]
pub enum Tok {
    End,
    /// Not a token: the lexer holds the reason.
    Error,
    Number, BigInt, String, PrivateName,
    /// Template characters that end in `${`.
    TemplatePart,
    /// Template characters that end in a backtick.
    TemplateEnd,

    LeftBrace, RightBrace, LeftParen, RightParen, LeftBracket, RightBracket,
    Dot, Ellipsis, Semicolon, Comma, Colon, Question, QuestionDot, Arrow,
    Not, Tilde, Increment, Decrement,

    Plus, Minus, Star, Slash, Percent, StarStar, ShiftLeft, ShiftRight, ShiftRightUnsigned,
    Ampersand, Bar, Caret, And, Or, Coalesce,
    Less, Greater, LessEqual, GreaterEqual, Equal, NotEqual, StrictEqual, StrictNotEqual,

    Assign, PlusAssign, MinusAssign, StarAssign, SlashAssign, PercentAssign, StarStarAssign,
    ShiftLeftAssign, ShiftRightAssign, ShiftRightUnsignedAssign, AmpersandAssign, BarAssign, CaretAssign,
    AndAssign, OrAssign, CoalesceAssign,

    // From here on, everything is an IdentifierName.
    Identifier,
    /// A reserved word written with escapes, which only a property name can be.
    EscapedKeyword,
    Break, Case, Catch, Class, Const, Continue, Debugger, Default, Delete, Do, Else, Enum, Export, Extends, False,
    Finally, For, Function, If, Import, In, InstanceOf, New, Null, Return, Super, Switch, This, Throw, True, Try,
    TypeOf, Var, Void, While, With,
}

impl Tok {
    pub fn is_identifier_name(self) -> bool {
        self >= Tok::Identifier
    }

    pub fn is_assignment(self) -> bool {
        (Tok::Assign..=Tok::CoalesceAssign).contains(&self)
    }

    pub fn is_template(self) -> bool {
        matches!(self, Tok::TemplatePart | Tok::TemplateEnd)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Tok,
    pub newline_before: bool,
    /// An identifier with escapes, a number or string with legacy octal syntax, or template characters with a
    /// malformed escape.
    pub irregular: bool,
    /// Meaningful for identifier names and private names.
    pub name: Name,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }

    /// Whether this is the contextual keyword `word`.
    #[inline]
    pub fn is_word(&self, word: Name) -> bool {
        self.kind == Tok::Identifier && self.name == word && !self.irregular
    }
}
