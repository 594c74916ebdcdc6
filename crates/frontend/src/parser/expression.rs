//! Operators, calls and member accesses.

use super::{CoverError, Parsed, Parser, ZoneVec};
use crate::ast::{Context, Expr, ExprKind, Exprs};
use crate::lexer::Tok;
use crate::names::Name;
use crate::source::Span;

const RELATIONAL: u8 = 8;

/// Zero for a token that is no binary operator.
#[inline]
fn precedence(token: Tok, no_in: bool) -> u8 {
    match token {
        Tok::Coalesce => 1,
        Tok::Or => 2,
        Tok::And => 3,
        Tok::Bar => 4,
        Tok::Caret => 5,
        Tok::Ampersand => 6,
        Tok::Equal | Tok::NotEqual | Tok::StrictEqual | Tok::StrictNotEqual => 7,
        Tok::Less | Tok::Greater | Tok::LessEqual | Tok::GreaterEqual | Tok::InstanceOf => RELATIONAL,
        Tok::In if !no_in => RELATIONAL,
        Tok::ShiftLeft | Tok::ShiftRight | Tok::ShiftRightUnsigned => 9,
        Tok::Plus | Tok::Minus => 10,
        Tok::Star | Tok::Slash | Tok::Percent => 11,
        Tok::StarStar => 12,
        _ => 0,
    }
}

/// ToInt32, for the numbers that folding handles.
fn int32(value: f64) -> Option<i32> {
    (value.abs() < 9e15).then_some(value as i64 as i32)
}

fn fold(operator: Tok, a: f64, b: f64) -> Option<f64> {
    Some(match operator {
        Tok::Plus => a + b,
        Tok::Minus => a - b,
        Tok::Star => a * b,
        Tok::Slash => a / b,
        Tok::Bar => (int32(a)? | int32(b)?).into(),
        Tok::Ampersand => (int32(a)? & int32(b)?).into(),
        Tok::Caret => (int32(a)? ^ int32(b)?).into(),
        Tok::ShiftLeft => int32(a)?.wrapping_shl(int32(b)? as u32).into(),
        Tok::ShiftRight => int32(a)?.wrapping_shr(int32(b)? as u32).into(),
        Tok::ShiftRightUnsigned => (int32(a)? as u32).wrapping_shr(int32(b)? as u32).into(),
        _ => return None,
    })
}

impl<'z> Parser<'_, '_, 'z> {
    /// `no_in` is set in the head of a `for`, where `in` is no operator.
    #[inline]
    pub(super) fn expression(&mut self, no_in: bool) -> Parsed<&'z Expr<'z>> {
        let start = self.start();
        let first = self.assignment(no_in)?;
        if self.at(Tok::Comma) { self.sequence(start, first, no_in) } else { Ok(first) }
    }

    pub(super) fn sequence(&mut self, start: u32, first: &'z Expr<'z>, no_in: bool) -> Parsed<&'z Expr<'z>> {
        let mut items = self.list();
        items.push(first);
        while self.eat(Tok::Comma) {
            items.push(self.assignment(no_in)?);
        }
        Ok(self.node(start, ExprKind::Sequence(items.into_bump_slice())))
    }

    /// An AssignmentExpression that cannot become a pattern.
    #[inline]
    pub(super) fn assignment(&mut self, no_in: bool) -> Parsed<&'z Expr<'z>> {
        let outer = self.cover_error.take();
        let expr = self.assignment_or_pattern(no_in)?;
        self.check_cover()?;
        self.cover_error = outer;
        Ok(expr)
    }

    /// An element of a literal or of parentheses, which may yet become part of a pattern.
    pub(super) fn cover_element(&mut self) -> Parsed<&'z Expr<'z>> {
        let start = self.start();
        let is_spread = self.eat(Tok::Ellipsis);
        let earlier = self.cover_error.take();
        let expr = self.assignment_or_pattern(false)?;
        self.cover_error = earlier.or(self.cover_error);
        if !is_spread {
            return Ok(expr);
        }
        Ok(self.node(start, ExprKind::Spread { argument: expr, comma_follows: self.at(Tok::Comma) }))
    }

    #[inline]
    pub(super) fn check_cover(&mut self) -> Parsed<()> {
        let (at, message) = match self.cover_error {
            None => return Ok(()),
            Some(CoverError::ShorthandInitializer(at)) => (at, "Invalid shorthand property initializer"),
            Some(CoverError::DuplicateProto(at)) => {
                (at, "Duplicate __proto__ fields are not allowed in object literals")
            }
        };
        self.fail(Span::new(at, at + 1), message)
    }

    /// Expects no pending cover error, and leaves one only if the result is an array or object literal.
    pub(super) fn assignment_or_pattern(&mut self, no_in: bool) -> Parsed<&'z Expr<'z>> {
        self.check_stack()?;
        let start = self.start();
        if start == self.upcoming_arrow {
            return self.announced_arrow(no_in);
        }
        if self.at_word(Name::YIELD) && self.is(Context::GENERATOR) {
            return self.yield_expression(no_in);
        }
        let marks = self.marks();
        let likely_called_at = self.likely_called_at;
        let mut left = self.binary(0, no_in)?;
        match self.kind() {
            Tok::Arrow => {
                self.likely_called_at = likely_called_at;
                return self.arrow(left, marks, no_in);
            }
            Tok::Question => left = self.conditional(start, left, no_in)?,
            operator if operator.is_assignment() => left = self.assign(start, operator, left, no_in)?,
            _ => {}
        }
        if self.cover_error.is_some() && !left.is_pattern() {
            self.check_cover()?;
        }
        Ok(left)
    }

    fn conditional(&mut self, start: u32, test: &'z Expr<'z>, no_in: bool) -> Parsed<&'z Expr<'z>> {
        self.advance();
        let then = self.assignment(false)?;
        self.expect(Tok::Colon)?;
        let otherwise = self.assignment(no_in)?;
        Ok(self.node(start, ExprKind::Conditional(test, then, otherwise)))
    }

    fn assign(&mut self, start: u32, operator: Tok, target: &'z Expr<'z>, no_in: bool) -> Parsed<&'z Expr<'z>> {
        if operator == Tok::Assign && target.is_pattern() {
            self.assignment_pattern(target)?;
        } else {
            self.simple_target(target, operator < Tok::AndAssign, "Invalid left-hand side in assignment")?;
        }
        self.advance();
        let value = self.assignment(no_in)?;
        Ok(self.node(start, ExprKind::Assign(operator, target, value)))
    }

    fn yield_expression(&mut self, no_in: bool) -> Parsed<&'z Expr<'z>> {
        let start = self.start();
        self.function.suspension_end = self.token().end;
        self.advance();
        let ends = self.at_statement_end()
            || matches!(self.kind(), Tok::RightParen | Tok::RightBracket | Tok::Comma | Tok::Colon | Tok::In);
        let delegate = !ends && self.eat(Tok::Star);
        let value = if ends { None } else { Some(self.assignment(no_in)?) };
        Ok(self.node(start, ExprKind::Yield { value, delegate }))
    }

    /// Parses operators that bind tighter than `floor`.
    #[inline]
    fn binary(&mut self, floor: u8, no_in: bool) -> Parsed<&'z Expr<'z>> {
        let start = self.start();
        let left = if self.at(Tok::PrivateName) { self.private_in(floor, no_in)? } else { self.unary()? };
        if precedence(self.kind(), no_in) > floor { self.operators(start, left, floor, no_in) } else { Ok(left) }
    }

    fn operators(&mut self, start: u32, mut left: &'z Expr<'z>, floor: u8, no_in: bool) -> Parsed<&'z Expr<'z>> {
        self.check_stack()?;
        loop {
            let operator = self.kind();
            let level = precedence(operator, no_in);
            if level <= floor {
                return Ok(left);
            }
            let kind = if matches!(operator, Tok::And | Tok::Or | Tok::Coalesce) {
                self.logical(operator, left, no_in)?
            } else {
                self.advance();
                let right = self.binary(level - u8::from(operator == Tok::StarStar), no_in)?;
                let folded = match (left.kind, right.kind) {
                    (ExprKind::Number(a), ExprKind::Number(b)) => fold(operator, a, b),
                    _ => None,
                };
                folded.map_or(ExprKind::Binary(operator, left, right), ExprKind::Number)
            };
            left = self.node(start, kind);
        }
    }

    fn logical(&mut self, operator: Tok, first: &'z Expr<'z>, no_in: bool) -> Parsed<ExprKind<'z>> {
        let mut operands = ZoneVec::with_capacity_in(2, self.zone);
        operands.push(first);
        let is_coalesce = operator == Tok::Coalesce;
        let floor = precedence(if is_coalesce { Tok::And } else { operator }, no_in);
        while self.eat(operator) {
            operands.push(self.binary(floor, no_in)?);
        }
        // `??` does not mix with the other two.
        if matches!(self.kind(), Tok::And | Tok::Or | Tok::Coalesce) && is_coalesce != self.at(Tok::Coalesce) {
            return self.unexpected();
        }
        Ok(ExprKind::Logical(operator, operands.into_bump_slice()))
    }

    #[cold]
    fn private_in(&mut self, floor: u8, no_in: bool) -> Parsed<&'z Expr<'z>> {
        let token = self.token();
        if floor >= RELATIONAL || no_in || self.lexer.peek(1).kind != Tok::In {
            return self.unexpected();
        }
        self.scopes.reference(token.name);
        self.advance();
        self.advance();
        let object = self.binary(RELATIONAL, no_in)?;
        Ok(self.node(token.start, ExprKind::PrivateIn(token.name, object)))
    }

    #[inline]
    fn unary(&mut self) -> Parsed<&'z Expr<'z>> {
        match self.kind() {
            Tok::Not | Tok::Tilde | Tok::Plus | Tok::Minus | Tok::TypeOf | Tok::Void | Tok::Delete => self.prefix(),
            Tok::Increment | Tok::Decrement => self.prefix(),
            Tok::Identifier if self.at_word(Name::AWAIT) && self.is(Context::ASYNC) => self.prefix(),
            _ => {
                let start = self.start();
                let target = self.left_hand_side()?;
                if matches!(self.kind(), Tok::Increment | Tok::Decrement) && !self.token().newline_before {
                    return self.postfix(start, target);
                }
                Ok(target)
            }
        }
    }

    fn postfix(&mut self, start: u32, target: &'z Expr<'z>) -> Parsed<&'z Expr<'z>> {
        self.simple_target(target, true, "Invalid left-hand side expression in postfix operation")?;
        let increment = self.at(Tok::Increment);
        self.advance();
        Ok(self.node(start, ExprKind::Update { increment, prefix: false, target }))
    }

    #[inline(never)]
    fn prefix(&mut self) -> Parsed<&'z Expr<'z>> {
        self.check_stack()?;
        let token = self.token();
        self.advance();
        self.likely_called_at = self.start();
        let operand = self.unary()?;
        let kind = match (token.kind, operand.kind) {
            (Tok::Increment | Tok::Decrement, _) => {
                self.simple_target(operand, true, "Invalid left-hand side expression in prefix operation")?;
                let increment = token.kind == Tok::Increment;
                return Ok(self.node(token.start, ExprKind::Update { increment, prefix: true, target: operand }));
            }
            (Tok::Identifier, _) => {
                self.function.suspension_end = token.end;
                ExprKind::Await(operand)
            }
            (Tok::Minus, ExprKind::Number(value)) => ExprKind::Number(-value),
            (Tok::Not, ExprKind::Number(value)) => ExprKind::Bool(value == 0.0 || value.is_nan()),
            (Tok::Delete, _) => {
                self.check_delete(operand)?;
                ExprKind::Unary(Tok::Delete, operand)
            }
            (operator, _) => ExprKind::Unary(operator, operand),
        };
        if self.at(Tok::StarStar) {
            return self.fail_here(
                "Unary operator used immediately before exponentiation expression. \
                 Parenthesis must be used to disambiguate operator precedence",
            );
        }
        Ok(self.node(token.start, kind))
    }

    fn check_delete(&mut self, operand: &Expr) -> Parsed<()> {
        let access = if let ExprKind::Chain(access) = operand.kind { access } else { operand };
        self.note_receiver(access);
        match access.kind {
            ExprKind::Identifier(_) if self.is_strict() => {
                self.fail(operand.span, "Delete of an unqualified identifier in strict mode.")
            }
            ExprKind::Member { name, .. } if self.lexer.names.is_private(name) => {
                self.fail(operand.span, "Private fields can not be deleted")
            }
            _ => Ok(()),
        }
    }

    #[inline]
    pub(super) fn left_hand_side(&mut self) -> Parsed<&'z Expr<'z>> {
        let start = self.start();
        let primary = self.primary()?;
        match self.kind() {
            Tok::Dot | Tok::LeftBracket | Tok::LeftParen | Tok::QuestionDot | Tok::TemplatePart | Tok::TemplateEnd => {
                self.suffixes(start, primary, true)
            }
            _ => Ok(primary),
        }
    }

    /// Member accesses, templates and, unless this is the callee of a `new`, calls.
    pub(super) fn suffixes(&mut self, start: u32, mut expr: &'z Expr<'z>, calls: bool) -> Parsed<&'z Expr<'z>> {
        let mut in_chain = false;
        loop {
            let optional = self.at(Tok::QuestionDot);
            if optional {
                if !calls {
                    return self.fail_here("Invalid optional chain from new expression");
                }
                in_chain = true;
                self.advance();
            }
            let kind = match self.kind() {
                Tok::Dot if !optional => {
                    // The names stored to `this` are counted even in a function that is only checked.
                    if self.keep || matches!(expr.kind, ExprKind::This) {
                        self.advance();
                    } else {
                        self.lexer.advance_to_unused_name();
                    }
                    self.member(expr, false)?
                }
                Tok::LeftBracket => {
                    self.note_harmless_use(expr);
                    self.advance();
                    let key = self.expression(false)?;
                    self.expect(Tok::RightBracket)?;
                    ExprKind::Index { object: expr, key, optional }
                }
                Tok::LeftParen if calls => self.call(expr, optional)?,
                Tok::TemplatePart | Tok::TemplateEnd if in_chain => {
                    return self.fail_here("Invalid tagged template on optional chain");
                }
                Tok::TemplatePart | Tok::TemplateEnd => {
                    self.note_receiver(expr);
                    self.template(Some(expr))?
                }
                _ if optional => self.member(expr, true)?,
                _ if in_chain => return Ok(self.node(start, ExprKind::Chain(expr))),
                _ => return Ok(expr),
            };
            expr = self.node(start, kind);
        }
    }

    #[inline]
    fn member(&mut self, object: &'z Expr<'z>, optional: bool) -> Parsed<ExprKind<'z>> {
        let token = self.token();
        if token.kind == Tok::PrivateName && !matches!(object.kind, ExprKind::Super) {
            self.scopes.reference(token.name);
        } else if !token.kind.is_identifier_name() {
            return self.unexpected();
        } else if token.name == Name::LENGTH {
            self.note_harmless_use(object);
        }
        self.advance();
        Ok(ExprKind::Member { object, name: token.name, at: token.start, optional })
    }

    /// If `expr` is an `arguments` that was just read, notes that this use cannot tell whether it is mapped.
    #[inline]
    fn note_harmless_use(&mut self, expr: &Expr) {
        if expr.identifier() == Some(Name::ARGUMENTS)
            && let Some(reference) = self.scopes.references.last_mut()
        {
            reference.assigns = false;
        }
    }

    #[inline]
    fn call(&mut self, callee: &'z Expr<'z>, optional: bool) -> Parsed<ExprKind<'z>> {
        let arguments = self.arguments()?;
        match (callee.kind, arguments) {
            (ExprKind::Identifier(Name::EVAL), _) if !optional => return Ok(self.direct_eval(callee, arguments)),
            (ExprKind::Member { name: Name::APPLY, .. }, [_, list]) => self.note_harmless_use(list),
            _ => {}
        }
        self.note_receiver(callee);
        Ok(ExprKind::Call { callee, arguments, optional })
    }

    /// The site is a closure that refers to everything that its code could.
    #[cold]
    fn direct_eval(&mut self, callee: &'z Expr<'z>, arguments: Exprs<'z>) -> ExprKind<'z> {
        let mark = self.scopes.mark();
        let in_function = self.is(Context::NEW_TARGET);
        let references = [
            (Name::EVERYTHING, true),
            (Name::THIS, true),
            (Name::VARIABLES, !self.is_strict()),
            (Name::NEW_TARGET, in_function),
            (Name::ARGUMENTS, in_function && !self.is(Context::NO_ARGUMENTS)),
            (Name::HOME, self.is(Context::SUPER_PROPERTY)),
            (Name::FUNCTION, self.is(Context::SUPER_CALL)),
            (Name::FIELDS, self.is(Context::SUPER_CALL)),
        ];
        for (name, _) in references.into_iter().filter(|&(_, visible)| visible) {
            self.scopes.reference(name);
        }
        let (link, _) = self.state.scopes.enclose(mark, self.keep);
        ExprKind::Eval { callee, arguments, link }
    }

    /// From `(`.
    pub(super) fn arguments(&mut self) -> Parsed<Exprs<'z>> {
        self.advance();
        let mut arguments = self.list();
        while !self.at(Tok::RightParen) {
            let start = self.start();
            let is_spread = self.eat(Tok::Ellipsis);
            let mut argument = self.assignment(false)?;
            if is_spread {
                argument = self.node(start, ExprKind::Spread { argument, comma_follows: false });
            }
            if self.keep {
                arguments.push(argument);
            }
            if !self.eat(Tok::Comma) && !self.at(Tok::RightParen) {
                return self.fail_here("missing ) after argument list");
            }
        }
        self.advance();
        Ok(arguments.into_bump_slice())
    }
}
