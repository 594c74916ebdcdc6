//! References, assignment and destructuring.

use smallblock_bytecode::{ErrorCode, Reg, Runtime, SlotKind, TypeTest};

use super::Generator;
use super::expression::is_primitive;
use super::loops::OpenIterator;
use crate::ast::{Expr, ExprKind, Exprs, Key, Property};
use crate::lexer::Tok;
use crate::names::Name;
use crate::source::Span;

/// An evaluated reference. `at` is where errors point.
#[derive(Clone, Copy)]
pub enum Target {
    Variable {
        name: Name,
        at: u32,
    },
    /// `object` is from `Generator::resolve_dynamic`.
    Dynamic {
        object: Reg,
        name: Name,
    },
    Named {
        object: Reg,
        name: Name,
        at: u32,
    },
    Keyed {
        object: Reg,
        key: Reg,
        at: u32,
    },
    Private {
        object: Reg,
        name: Name,
        at: u32,
    },
    Super {
        base: Reg,
        key: Reg,
        this: Reg,
        at: u32,
    },
    /// A call, which has thrown by now.
    Invalid,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// For `let`, `const`, parameters and catch clauses.
    Initialize,
    /// For `var` too.
    Assign,
}

/// The name that an anonymous function takes from being assigned to `target`.
fn name_given(target: &Expr) -> Option<Name> {
    target.identifier().filter(|_| !target.parenthesized.get())
}

impl<'a> Generator<'_, 'a> {
    /// Evaluates a reference, which must outlast the code in `later`. Its object may go in `spare`.
    pub(super) fn target(&mut self, expr: &'a Expr<'a>, later: Span, spare: Option<Reg>) -> Target {
        match expr.kind {
            ExprKind::Identifier(name) if self.is_dynamic(name) => {
                self.out.position(expr.span.start);
                Target::Dynamic { object: self.resolve_dynamic(name, None), name }
            }
            ExprKind::Identifier(name) => Target::Variable { name, at: expr.span.start },
            ExprKind::Member { object: Expr { kind: ExprKind::Super, .. }, name, at, .. } => {
                self.super_target(at, |g, key| g.load_name(key, name))
            }
            ExprKind::Index { object: Expr { kind: ExprKind::Super, .. }, key, .. } => {
                self.super_target(key.span.start, |g, dst| g.value(key, dst))
            }
            ExprKind::Member { object, name, at, optional } => {
                let object = self.operand_before(object, later, spare);
                self.optional_link(object, optional);
                match self.state.lexer.names.is_private(name) {
                    true => Target::Private { object, name, at },
                    false => Target::Named { object, name, at },
                }
            }
            ExprKind::Index { object, key, optional } => {
                let key_and_later = Span::new(key.span.start, key.span.end.max(later.end));
                let object = self.operand_before(object, key_and_later, spare);
                self.optional_link(object, optional);
                Target::Keyed { object, key: self.operand_before(key, later, None), at: key.span.start }
            }
            _ => {
                self.effect(expr);
                self.throw_error(ErrorCode::InvalidAssignmentTarget, Name::NONE);
                Target::Invalid
            }
        }
    }

    fn super_target(&mut self, at: u32, evaluate_key: impl FnOnce(&mut Self, Reg)) -> Target {
        let (base, key, this) = (self.temporary(), self.temporary(), self.temporary());
        self.out.position(at);
        self.read(self.hidden(Name::THIS), this);
        evaluate_key(self, key);
        self.read(self.hidden(Name::HOME), base);
        self.runtime(Runtime::GetPrototype, &[base], Some(base));
        Target::Super { base, key, this, at }
    }

    /// A reference that is read and then written, so that its key must be converted only once.
    fn target_for_update(&mut self, expr: &'a Expr<'a>, later: Span) -> Target {
        let mut target = self.target(expr, later, None);
        if let ExprKind::Index { key: key_expr, .. } = expr.kind
            && let Target::Keyed { object, key, at } | Target::Super { base: object, key, at, .. } = &mut target
            && !is_primitive(key_expr)
        {
            let converted = self.scratch(*key);
            self.out.position(*at);
            self.out.emit_to_property_key(converted, *key, *object);
            *key = converted;
        }
        target
    }

    pub(super) fn load(&mut self, target: Target, dst: Reg) {
        match target {
            Target::Variable { name, at } => self.load_identifier(name, at, false, dst),
            Target::Dynamic { object, name } => self.load_dynamic(object, name, false, dst),
            Target::Named { object, name, at } => {
                self.out.position(at);
                self.get_property(object, name, dst);
            }
            Target::Keyed { object, key, at } => {
                self.out.position(at);
                self.get_keyed(object, key, dst);
            }
            Target::Private { object, name, at } => {
                self.out.position(at);
                self.with_temporaries(|g| g.get_private(object, name, dst));
            }
            Target::Super { base, key, this, at } => {
                self.out.position(at);
                self.runtime(Runtime::GetSuper, &[base, key, this], Some(dst));
            }
            Target::Invalid => self.out.emit_load_undefined(dst),
        }
    }

    fn get_property(&mut self, object: Reg, name: Name, dst: Reg) {
        if name == Name::LENGTH {
            let slot = self.slot(SlotKind::Named);
            self.out.emit_get_length(object, slot, dst);
        } else {
            let constant = self.name_constant(name);
            self.get_named(dst, object, constant);
        }
    }

    pub(super) fn get_keyed(&mut self, object: Reg, key: Reg, dst: Reg) {
        let slot = self.slot(SlotKind::Keyed);
        self.out.emit_get_keyed(object, key, slot, dst);
    }

    pub(super) fn set_named(&mut self, object: Reg, name: Name, value: Reg) {
        if self.is_stricter_than_function() {
            return self.with_temporaries(|g| {
                let key = g.name_operand(name);
                g.runtime(Runtime::SetStrictly, &[object, key, value, object], None);
            });
        }
        let (constant, slot) = (self.name_constant(name), self.slot(SlotKind::Named));
        self.out.emit_set_named(object, constant, value, slot);
    }

    fn store(&mut self, target: Target, value: Reg) {
        match target {
            Target::Variable { name, at } => {
                self.out.position(at);
                self.store_static(name, value);
            }
            Target::Dynamic { object, name } => self.store_dynamic(object, name, value),
            Target::Named { object, name, at } => {
                self.out.position(at);
                self.set_named(object, name, value);
            }
            Target::Keyed { object, key, at } if self.is_stricter_than_function() => {
                self.out.position(at);
                self.runtime(Runtime::SetStrictly, &[object, key, value, object], None);
            }
            Target::Keyed { object, key, at } => {
                let slot = self.slot(SlotKind::Keyed);
                self.out.position(at);
                self.out.emit_set_keyed(object, key, value, slot);
            }
            Target::Private { object, name, at } => {
                self.out.position(at);
                self.with_temporaries(|g| g.set_private(object, name, value));
            }
            Target::Super { base, key, this, at } => {
                self.out.position(at);
                let set = if self.is_stricter_than_function() { Runtime::SetStrictly } else { Runtime::SetSuper };
                self.runtime(set, &[base, key, value, this], None);
            }
            Target::Invalid => {}
        }
    }

    /// `dst` itself if it may hold a partial result, or else a new temporary.
    fn result_register(&mut self, dst: Option<Reg>) -> Reg {
        match dst {
            Some(dst) => self.scratch(dst),
            None => self.temporary(),
        }
    }

    /// The assignment's own value goes to `dst`, if there is one.
    #[inline(never)]
    pub(super) fn assign(&mut self, operator: Tok, target: &'a Expr<'a>, value: &'a Expr<'a>, dst: Option<Reg>) {
        let variable = target.identifier().and_then(|name| self.writable_variable(name));
        let name = name_given(target);
        let result = match (operator, variable) {
            (Tok::Assign, Some(variable)) => {
                self.named_value(value, name, variable);
                variable
            }
            (Tok::Assign, None) if target.is_pattern() => {
                let source = self.result_register(dst);
                self.value(value, source);
                self.bind_value(target, Mode::Assign, source, value.span);
                source
            }
            (Tok::Assign, None) => {
                let target = self.target(target, value.span, None);
                let result = if value.is_anonymous_function() {
                    let result = self.result_register(dst);
                    self.named_value(value, name, result);
                    result
                } else {
                    self.operand_before(value, Span::default(), dst)
                };
                self.store(target, result);
                result
            }
            (Tok::AndAssign | Tok::OrAssign | Tok::CoalesceAssign, _) => {
                let target = self.target_for_update(target, value.span);
                let (result, end) = (variable.unwrap_or_else(|| self.result_register(dst)), self.label());
                self.load(target, result);
                self.short_circuit(operator, result, end);
                self.named_value(value, name, result);
                self.store(target, result);
                self.bind(end);
                result
            }
            (_, Some(variable)) => {
                let old = self.operand_before(target, value.span, None);
                self.apply(operator, old, value, variable);
                variable
            }
            (_, None) => {
                let target = self.target_for_update(target, value.span);
                let result = self.result_register(dst);
                self.load(target, result);
                self.apply(operator, result, value, result);
                self.store(target, result);
                result
            }
        };
        dst.inspect(|&dst| self.copy(dst, result));
    }

    #[inline(never)]
    pub(super) fn update(&mut self, increment: bool, prefix: bool, target: &'a Expr<'a>, dst: Option<Reg>) {
        let variable = target.identifier().and_then(|name| self.writable_variable(name));
        let reference = self.target_for_update(target, Span::default());
        let result = variable.filter(|_| prefix).unwrap_or_else(|| self.result_register(dst));
        let mut old = variable.unwrap_or(result);
        self.load(reference, old);
        self.out.position(target.span.start);
        let new = if prefix { result } else { variable.unwrap_or_else(|| self.temporary()) };
        if !prefix {
            self.out.emit_to_numeric(result, old);
            old = result;
        }
        let slot = self.slot(SlotKind::Types);
        if increment {
            self.out.emit_increment(new, old, slot)
        } else {
            self.out.emit_decrement(new, old, slot)
        }
        if variable.is_none() {
            self.store(reference, new);
        }
        dst.inspect(|&dst| self.copy(dst, result));
    }

    /// Gives `target` a value that is already computed, from the text `subject`. A pattern must not assign `value`.
    pub(super) fn bind_value(&mut self, target: &'a Expr<'a>, mode: Mode, value: Reg, subject: Span) {
        if self.must_stop() {
            return;
        }
        let top = self.top;
        match (target.kind, mode) {
            (ExprKind::Array(elements), _) => self.array_pattern(elements, mode, value, subject),
            (ExprKind::Object(properties), _) => self.object_pattern(properties, mode, value, subject),
            (ExprKind::Identifier(name), Mode::Initialize) => self.initialize(name, value),
            _ => {
                let target = self.target(target, Span::default(), None);
                self.store(target, value);
            }
        }
        self.top = top;
    }

    /// Replaces `value` with `default` if it is undefined.
    pub(super) fn apply_default(&mut self, target: &Expr, default: Option<&'a Expr<'a>>, value: Reg) {
        let Some(default) = default else { return };
        let end = self.label();
        self.out.emit_jump_if_type(value, TypeTest::Undefined, false, end);
        self.named_value(default, name_given(target), value);
        self.bind(end);
    }

    /// One element of a pattern, whose reference is evaluated before `fetch` gets its value.
    fn pattern_element(&mut self, element: &'a Expr<'a>, mode: Mode, fetch: impl FnOnce(&mut Self, Reg)) {
        let top = self.top;
        let (target, default) = element.split_default();
        let reference = (mode == Mode::Assign && !target.is_pattern())
            .then(|| self.target(target, Span::new(target.span.end, element.span.end), None));
        let fresh = target.identifier().filter(|_| mode == Mode::Initialize).and_then(|name| self.fresh_variable(name));
        let value = fresh.unwrap_or_else(|| self.temporary());
        fetch(self, value);
        self.apply_default(target, default, value);
        match reference {
            Some(reference) => self.store(reference, value),
            None => self.bind_value(target, mode, value, Span::default()),
        }
        self.top = top;
    }

    fn object_pattern(&mut self, properties: &'a [Property<'a>], mode: Mode, source: Reg, subject: Span) {
        let start = self.label();
        self.out.emit_jump_if_type(source, TypeTest::Nullish, false, start);
        self.point_at(subject);
        self.runtime(Runtime::ThrowNotDestructurable, &[source], None);
        self.bind(start);
        // With a rest element, the keys are collected after its target and source, ready for `CopyProperties`.
        let has_rest = matches!(properties.last(), Some(Property::Spread(_)));
        let mut collected = if has_rest { vec![self.temporary(), self.copy_operand(source)] } else { Vec::new() };
        for property in properties {
            let top = self.top;
            let (key, element) = match *property {
                Property::Value(key, element) => (key, element),
                Property::Prototype(element) => (Key::Name(Name::PROTO), element),
                Property::Spread(Expr { kind: ExprKind::Spread { argument, .. }, .. }) => {
                    return self.pattern_element(argument, mode, |g, dst| {
                        g.create_object(collected[0], Vec::new(), 0, collected[0]);
                        g.runtime(Runtime::CopyProperties, &collected, None);
                        g.copy(dst, collected[0]);
                    });
                }
                Property::Spread(_) | Property::Method(..) => continue,
            };
            let register = (has_rest || !matches!(key, Key::Name(_))).then(|| self.push_key(key));
            self.pattern_element(element, mode, |g, dst| {
                g.out.position(element.span.start);
                match (key, register) {
                    (Key::Name(name), _) => g.get_property(source, name, dst),
                    (_, key) => key.into_iter().for_each(|key| g.get_keyed(source, key, dst)),
                }
            });
            if has_rest { collected.extend(register) } else { self.top = top }
        }
    }

    /// Makes the next instruction's errors quote `subject`, if there is one.
    pub(super) fn point_at(&mut self, subject: Span) {
        if subject.start < subject.end {
            self.out.position_with_subject(subject.start, subject.start..subject.end);
        }
    }

    fn array_pattern(&mut self, elements: Exprs<'a>, mode: Mode, source: Reg, subject: Span) {
        let state = self.allocate(2);
        self.point_at(subject);
        self.get_iterator(state, source);
        let end = self.label();
        self.closing_on_exit(OpenIterator::Sync(state), end, |g| {
            for element in elements {
                match element.kind {
                    ExprKind::Hole => {
                        let unused = g.with_temporaries(Self::temporary);
                        g.step_or_undefined(state, true, unused);
                    }
                    ExprKind::Spread { argument, .. } => {
                        g.pattern_element(argument, mode, |g, dst| g.rest_of(state, dst))
                    }
                    _ => g.pattern_element(element, mode, |g, dst| g.step_or_undefined(state, false, dst)),
                }
            }
            g.out.emit_iterator_close(state, false);
        });
        self.bind(end);
    }

    fn step_or_undefined(&mut self, state: Reg, skip: bool, dst: Reg) {
        let next = self.label();
        self.out.emit_load_undefined(dst);
        self.iterator_step(state, skip, next, dst);
        self.bind(next);
    }

    fn rest_of(&mut self, state: Reg, array: Reg) {
        let (item, done) = (self.with_temporaries(Self::temporary), self.label());
        self.out.emit_create_array(array, item, 0);
        let header = self.loop_header();
        self.iterator_step(state, false, done, item);
        self.out.emit_append(array, item);
        self.jump(header);
        self.bind(done);
    }
}
