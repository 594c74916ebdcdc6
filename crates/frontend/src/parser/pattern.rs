//! Binding patterns, and the checks that turn an expression into an assignment target or an arrow's parameter.

use super::{Parsed, Parser};
use crate::ast::{Assignment, Expr, ExprKind, Key, Property};
use crate::lexer::Tok;
use crate::names::Name;
use crate::scope::Kind;
use crate::source::Span;

const INVALID_TARGET: &str = "Invalid destructuring assignment target";
const REST_NOT_LAST: &str = "Rest element must be last element";

impl<'z> Parser<'_, '_, 'z> {
    /// A name or a pattern. Nothing is declared yet.
    pub(super) fn binding_target(&mut self) -> Parsed<&'z Expr<'z>> {
        let start = self.start();
        let kind = match self.kind() {
            Tok::LeftBracket => self.array_binding()?,
            Tok::LeftBrace => self.object_binding()?,
            _ => ExprKind::Identifier(self.identifier()?),
        };
        Ok(self.node(start, kind))
    }

    /// A target with an optional default, or a rest element.
    pub(super) fn binding_element(&mut self) -> Parsed<&'z Expr<'z>> {
        let start = self.start();
        if self.eat(Tok::Ellipsis) {
            let argument = self.binding_target()?;
            return Ok(self.node(start, ExprKind::Spread { argument, comma_follows: self.at(Tok::Comma) }));
        }
        let target = self.binding_target()?;
        self.with_default(target)
    }

    pub(super) fn with_default(&mut self, target: &'z Expr<'z>) -> Parsed<&'z Expr<'z>> {
        if !self.eat(Tok::Assign) {
            return Ok(target);
        }
        let default = self.assignment(false)?;
        Ok(self.node(target.span.start, ExprKind::Assign(Tok::Assign, target, default)))
    }

    fn array_binding(&mut self) -> Parsed<ExprKind<'z>> {
        self.check_stack()?;
        Ok(ExprKind::Array(self.array_elements(Self::binding_element)?))
    }

    fn object_binding(&mut self) -> Parsed<ExprKind<'z>> {
        self.check_stack()?;
        self.advance();
        let mut properties = self.list();
        while !self.eat(Tok::RightBrace) {
            let token = self.token();
            if token.kind == Tok::Ellipsis {
                properties.push(Property::Spread(self.binding_element()?));
            } else {
                let key = self.property_key()?;
                let target = if self.eat(Tok::Colon) {
                    self.binding_target()?
                } else if token.kind == Tok::Identifier {
                    self.check_identifier(token.name, token.span())?;
                    self.node(token.start, ExprKind::Identifier(token.name))
                } else {
                    return self.unexpected();
                };
                properties.push(Property::Value(key, self.with_default(target)?));
            }
            if !self.at(Tok::RightBrace) {
                self.expect(Tok::Comma)?;
            }
        }
        Ok(ExprKind::Object(properties.into_bump_slice()))
    }

    /// Checks the shape of a pattern, and visits the targets at its leaves.
    fn for_each_target(
        &mut self,
        pattern: &'z Expr<'z>,
        into_defaults: bool,
        visit: &mut impl FnMut(&mut Self, &'z Expr<'z>) -> Parsed<()>,
    ) -> Parsed<()> {
        if !pattern.is_pattern() {
            return visit(self, pattern);
        }
        self.check_stack()?;
        let mut element = |parser: &mut Self, element: &'z Expr<'z>| match element.kind {
            ExprKind::Hole => Ok(()),
            ExprKind::Spread { comma_follows: true, .. } => parser.fail(element.span, REST_NOT_LAST),
            ExprKind::Spread { argument, .. }
                if argument.is_pattern() && matches!(pattern.kind, ExprKind::Object(_)) =>
            {
                parser.fail(argument.span, "`...` must be followed by an assignable reference")
            }
            ExprKind::Spread { argument, .. } => parser.for_each_target(argument, into_defaults, visit),
            _ => match element.split_default() {
                (target, Some(_)) if target.is_pattern() && !into_defaults => Ok(()),
                (target, _) => parser.for_each_target(target, into_defaults, visit),
            },
        };
        match pattern.kind {
            ExprKind::Array(elements) => elements.iter().try_for_each(|item| element(self, item)),
            ExprKind::Object(properties) => properties.iter().try_for_each(|property| match *property {
                Property::Value(_, value) | Property::Prototype(value) | Property::Spread(value) => {
                    element(self, value)
                }
                Property::Method(..) => self.fail(pattern.span, INVALID_TARGET),
            }),
            _ => Ok(()),
        }
    }

    /// Checks that `target` binds only names, and visits them.
    #[inline]
    pub(super) fn for_each_binding(
        &mut self,
        target: &'z Expr<'z>,
        visit: &mut impl FnMut(&mut Self, Name, Span) -> Parsed<()>,
    ) -> Parsed<()> {
        self.for_each_target(target, true, &mut |parser, leaf| match leaf.kind {
            ExprKind::Identifier(name) if !leaf.parenthesized.get() => {
                parser.check_assignable(name, leaf.span)?;
                visit(parser, name, leaf.span)
            }
            _ => parser.fail(leaf.span, INVALID_TARGET),
        })
    }

    /// `assigns` says whether a `var` declaration also gives its names a value.
    pub(super) fn declare_bindings(&mut self, target: &'z Expr<'z>, kind: Kind, assigns: bool) -> Parsed<()> {
        self.for_each_binding(target, &mut |parser, name, span| {
            if kind != Kind::Var && name == Name::LET {
                return parser.fail(span, "let is disallowed as a lexically bound name");
            }
            if kind == Kind::Var && assigns {
                parser.scopes.assignment(name);
            }
            parser.declare(name, kind, span.start)
        })
    }

    /// Checks a literal that turned out to be an assignment pattern. One that is followed by `=` inside it has been
    /// checked already.
    pub(super) fn assignment_pattern(&mut self, pattern: &'z Expr<'z>) -> Parsed<()> {
        self.cover_error = None;
        self.for_each_target(pattern, false, &mut |parser, leaf| parser.simple_target(leaf, false, INVALID_TARGET))
    }

    /// Checks and records a target that is not a pattern. Sloppy code may, in some places, assign to a call, which
    /// throws when it runs.
    pub(super) fn simple_target(&mut self, target: &Expr, allow_call: bool, message: &'static str) -> Parsed<()> {
        match target.kind {
            ExprKind::Identifier(name) => {
                self.check_assignable(name, target.span)?;
                self.scopes.assignment(name);
                if self.keep {
                    let at = self.lexer.previous_end - 1;
                    self.assignments.push(Assignment { at, name });
                }
            }
            ExprKind::Member { object: Expr { kind: ExprKind::This, .. }, name, .. } => self.note_this_store(name),
            ExprKind::Member { .. } | ExprKind::Index { .. } => self.note_receiver(target),
            ExprKind::Call { .. } | ExprKind::Eval { .. } if allow_call && !self.is_strict() => {}
            _ => return self.fail(target.span, message),
        }
        Ok(())
    }

    fn note_this_store(&mut self, name: Name) {
        const MAX_COUNTED: usize = 128;
        let stores = &self.this_stores[self.function.first_this_store as usize..];
        if stores.len() < MAX_COUNTED && !stores.contains(&name) {
            self.this_stores.push(name);
        }
    }

    /// Notes that the object of `access` is written or passed as `this`, in case it is `arguments`.
    #[inline]
    pub(super) fn note_receiver(&mut self, access: &Expr) {
        if let ExprKind::Member { object, .. } | ExprKind::Index { object, .. } = access.kind
            && object.identifier() == Some(Name::ARGUMENTS)
        {
            self.scopes.assignment(Name::ARGUMENTS);
        }
    }

    /// Whether a key that is not computed spells `word`.
    pub(super) fn key_is(&self, key: Key, word: Name) -> bool {
        match key {
            Key::Name(name) => name == word,
            Key::Literal(literal @ Expr { kind: ExprKind::String, .. }) => {
                let cooked = crate::lexer::literals::cook(self.lexer.source.slice(literal.string_contents()), false);
                cooked.is_some_and(|units| units.into_iter().eq(self.text(word).encode_utf16()))
            }
            _ => false,
        }
    }
}
