//! Conditions as control flow.

use smallblock_bytecode::{Label, Reg, Slot, SlotKind, TypeTest, Writer};

use super::Generator;
use super::expression::{is_comparison, small_integer};
use crate::ast::{Expr, ExprKind, Primitive};
use crate::lexer::Tok;
use crate::names::Name;

type EmitJump = fn(&mut Writer, Reg, Reg, bool, Slot, Label);
type EmitIntJump = fn(&mut Writer, Reg, i32, bool, Slot, Label);

fn jumps(operator: Tok) -> (EmitJump, EmitIntJump) {
    match operator {
        Tok::Less => (Writer::emit_jump_if_less, Writer::emit_jump_if_less_int),
        Tok::LessEqual => (Writer::emit_jump_if_less_equal, Writer::emit_jump_if_less_equal_int),
        Tok::Greater => (Writer::emit_jump_if_greater, Writer::emit_jump_if_greater_int),
        Tok::GreaterEqual => (Writer::emit_jump_if_greater_equal, Writer::emit_jump_if_greater_equal_int),
        Tok::Equal => (Writer::emit_jump_if_equal, Writer::emit_jump_if_equal_int),
        _ => (Writer::emit_jump_if_strict_equal, Writer::emit_jump_if_strict_equal_int),
    }
}

/// The operator that gives the same result with its operands exchanged.
fn mirror(operator: Tok) -> Tok {
    match operator {
        Tok::Less => Tok::Greater,
        Tok::Greater => Tok::Less,
        Tok::LessEqual => Tok::GreaterEqual,
        Tok::GreaterEqual => Tok::LessEqual,
        _ => operator,
    }
}

pub fn constant_truth(expr: &Expr) -> Option<bool> {
    match expr.kind {
        ExprKind::Bool(value) => Some(value),
        ExprKind::Number(value) => Some(value != 0.0 && !value.is_nan()),
        ExprKind::Null => Some(false),
        _ => None,
    }
}

impl<'a> Generator<'_, 'a> {
    /// Jumps to `target` if the truth of `expr` is `when`, and falls through if not.
    pub(super) fn branch(&mut self, expr: &'a Expr<'a>, when: bool, target: Label) {
        if self.must_stop() {
            return;
        }
        let top = self.top;
        match expr.kind {
            ExprKind::Unary(Tok::Not, operand) => self.branch(operand, !when, target),
            ExprKind::Binary(operator, left, right) if is_comparison(operator) => {
                self.comparison(operator, left, right, when, target);
            }
            ExprKind::Logical(operator @ (Tok::And | Tok::Or), [conditions @ .., last]) => {
                let decisive = operator == Tok::Or;
                let skip = (decisive != when).then(|| self.label());
                conditions.iter().for_each(|condition| self.branch(condition, decisive, skip.unwrap_or(target)));
                self.branch(last, when, target);
                skip.inspect(|&skip| self.bind(skip));
            }
            ExprKind::Conditional(test, then, otherwise) => {
                self.if_else(test, |g| g.branch(then, when, target), |g| g.branch(otherwise, when, target));
            }
            ExprKind::Sequence([effects @ .., last]) => {
                effects.iter().for_each(|item| self.effect(item));
                self.branch(last, when, target);
            }
            ExprKind::Primitive(primitive @ (Primitive::IsObject | Primitive::IsCallable), [operand]) => {
                let test = if primitive == Primitive::IsObject { TypeTest::AnyObject } else { TypeTest::Function };
                let value = self.operand(operand);
                self.out.emit_jump_if_type(value, test, when, target);
            }
            _ => match constant_truth(expr) {
                Some(truth) if truth == when => self.jump(target),
                Some(_) => {}
                None => {
                    let value = self.operand(expr);
                    self.out.emit_jump_if_truthy(value, when, target);
                }
            },
        }
        self.top = top;
    }

    pub(super) fn if_else(
        &mut self,
        test: &'a Expr<'a>,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let (second, end) = (self.label(), self.label());
        self.branch(test, false, second);
        then(self);
        self.jump(end);
        self.bind(second);
        otherwise(self);
        self.bind(end);
    }

    /// Evaluates, by jumping, an expression that [`Generator::branch`] handles itself and that gives a boolean.
    pub(super) fn boolean(&mut self, expr: &'a Expr<'a>, dst: Reg) {
        self.if_else(expr, |g| g.out.emit_load_bool(dst, true), |g| g.out.emit_load_bool(dst, false));
    }

    pub(super) fn comparison_value(
        &mut self,
        expr: &'a Expr<'a>,
        operator: Tok,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
        dst: Reg,
    ) {
        let has_typeof = [left, right].iter().any(|side| matches!(side.kind, ExprKind::Unary(Tok::TypeOf, _)));
        if has_typeof || !matches!(operator, Tok::StrictEqual | Tok::StrictNotEqual) {
            return self.boolean(expr, dst);
        }
        let (lhs, rhs) = (self.operand_before(left, right.span, Some(dst)), self.operand(right));
        let slot = self.slot(SlotKind::Types);
        self.out.emit_strict_equal(dst, lhs, rhs, operator == Tok::StrictEqual, slot);
    }

    pub(super) fn is_undefined(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Identifier(Name::UNDEFINED) => self.is_global(Name::UNDEFINED),
            ExprKind::Unary(Tok::Void, Expr { kind: ExprKind::Number(_), .. }) => true,
            _ => false,
        }
    }

    fn is_constant(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Number(_) | ExprKind::String | ExprKind::Null) || self.is_undefined(expr)
    }

    fn type_named(&self, expr: &Expr) -> Option<TypeTest> {
        const TYPES: [(&str, TypeTest); 8] = [
            ("undefined", TypeTest::Undefined),
            ("object", TypeTest::Object),
            ("boolean", TypeTest::Boolean),
            ("number", TypeTest::Number),
            ("string", TypeTest::String),
            ("symbol", TypeTest::Symbol),
            ("bigint", TypeTest::BigInt),
            ("function", TypeTest::Function),
        ];
        let ExprKind::String = expr.kind else { return None };
        let text = self.state.lexer.source.slice(expr.string_contents());
        TYPES.iter().find(|(name, _)| text.equals_ascii(name)).map(|&(_, test)| test)
    }

    #[inline(never)]
    fn comparison(&mut self, operator: Tok, left: &'a Expr<'a>, right: &'a Expr<'a>, when: bool, target: Label) {
        let (operator, when) = match operator {
            Tok::NotEqual => (Tok::Equal, !when),
            Tok::StrictNotEqual => (Tok::StrictEqual, !when),
            _ => (operator, when),
        };
        let (operator, left, right) =
            if self.is_constant(left) { (mirror(operator), right, left) } else { (operator, left, right) };
        if let (Tok::Equal | Tok::StrictEqual, ExprKind::Unary(Tok::TypeOf, operand)) = (operator, left.kind)
            && let Some(test) = self.type_named(right)
        {
            let value = self.typeof_operand(operand);
            return self.out.emit_jump_if_type(value, test, when, target);
        }
        let value = self.operand_before(left, right.span, None);
        self.compare(operator, value, right, when, target);
    }

    /// Jumps if `value operator right` is `when`. The operator is not a negated one.
    pub(super) fn compare(&mut self, operator: Tok, value: Reg, right: &'a Expr<'a>, when: bool, target: Label) {
        let test = match (operator, right.kind) {
            (Tok::StrictEqual, ExprKind::String) => {
                let constant = self.string_constant(self.string_text(right));
                return self.out.emit_jump_if_string(value, constant, when, target);
            }
            (Tok::StrictEqual, ExprKind::Null) => Some(TypeTest::Null),
            (Tok::Equal, ExprKind::Null) => Some(TypeTest::Nullish),
            (Tok::StrictEqual, _) if self.is_undefined(right) => Some(TypeTest::Undefined),
            (Tok::Equal, _) if self.is_undefined(right) => Some(TypeTest::Nullish),
            _ => None,
        };
        if let Some(test) = test {
            return self.out.emit_jump_if_type(value, test, when, target);
        }
        let ((jump, jump_int), slot) = (jumps(operator), self.slot(SlotKind::Types));
        let top = self.top;
        let rhs = small_integer(right).ok_or_else(|| self.operand(right));
        if operator != Tok::StrictEqual {
            self.out.position(right.span.start);
        }
        match rhs {
            Ok(integer) => jump_int(&mut self.out, value, integer, when, slot, target),
            Err(register) => jump(&mut self.out, value, register, when, slot, target),
        }
        self.top = top;
    }
}
