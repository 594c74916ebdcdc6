//! Calls of every kind. Arguments are evaluated straight into the callee's frame, a window of registers.

use smallblock_bytecode::{Constant, ErrorCode, Reg, Runtime, SlotKind, TypeTest};

use super::Generator;
use super::assignment::Target;
use crate::ast::{Context, Expr, ExprKind, Exprs, Primitive};
use crate::blob::EvalScope;
use crate::names::Name;
use crate::scope::Link;
use crate::source::Span;

/// A callee's frame, being filled at the top of the registers.
#[derive(Clone, Copy)]
pub struct Window {
    base: Reg,
    /// For a call with no receiver: where the function is. The instruction copies it and clears the receiver.
    function: Option<Reg>,
}

impl Window {
    fn new_target(self) -> Reg {
        self.base.plus(Reg::NEW_TARGET.0)
    }

    pub fn callee(self) -> Reg {
        self.base.plus(Reg::CALLEE.0)
    }

    pub fn this(self) -> Reg {
        self.base.plus(Reg::THIS.0)
    }

    fn first_argument(self) -> Reg {
        self.base.plus(Reg::FIRST_ARGUMENT.0)
    }
}

fn span_of(arguments: Exprs) -> Span {
    match (arguments.first(), arguments.last()) {
        (Some(first), Some(last)) => Span::new(first.span.start, last.span.end),
        _ => Span::default(),
    }
}

impl<'a> Generator<'_, 'a> {
    /// Starts a window. Arguments are the temporaries allocated next.
    pub(super) fn window(&mut self) -> Window {
        Window { base: self.allocate(Reg::FIRST_ARGUMENT.0), function: None }
    }

    /// Starts a window with `callee` as its function.
    fn window_for(&mut self, callee: &'a Expr<'a>) -> Window {
        let window = Window { base: self.allocate(Reg::THIS.0), function: None };
        self.note_called(callee);
        self.value(callee, window.callee());
        self.temporary();
        window
    }

    fn note_called(&mut self, callee: &Expr) {
        if let ExprKind::Function(function) = callee.kind {
            self.called_at = Some(function.start);
        }
    }

    /// Calls a window whose arguments are all the registers above it.
    pub(super) fn emit_call(&mut self, window: Window, dst: Reg) {
        let (count, slot) = (self.top.saturating_sub(window.first_argument().0), self.slot(SlotKind::Call));
        match window.function {
            Some(function) => self.out.emit_call_function(function, window.base, count, slot, dst),
            None => self.out.emit_call(window.base, count, slot, dst),
        }
    }

    /// Calls a function that is in a register.
    pub(super) fn call_registers(&mut self, function: Reg, this: Reg, arguments: &[Reg], dst: Reg) {
        self.with_temporaries(|g| {
            let window = g.window();
            g.copy(window.callee(), function);
            g.copy(window.this(), this);
            for &argument in arguments {
                g.copy_operand(argument);
            }
            g.emit_call(window, dst);
        });
    }

    /// Evaluates a callee and its receiver. The code in `later` runs before the call.
    pub(super) fn callee(&mut self, callee: &'a Expr<'a>, later: Span) -> Window {
        let base = self.top;
        match callee.kind {
            ExprKind::Member { .. } | ExprKind::Index { .. } => self.method(callee),
            ExprKind::Chain(access @ Expr { kind: ExprKind::Member { .. } | ExprKind::Index { .. }, .. }) => {
                let window = Window { base: Reg(base), function: None };
                self.chain(|g| _ = g.method(access), |g| g.out.emit_fill_undefined(window.callee(), 2));
                window
            }
            ExprKind::Identifier(name) if self.is_dynamic(name) => {
                let window = self.window();
                self.out.position(callee.span.start);
                self.with_temporaries(|g| {
                    let object = g.resolve_dynamic(name, Some(window.this()));
                    g.load_dynamic(object, name, false, window.callee());
                });
                window
            }
            ExprKind::Identifier(name) if self.plain_variable(name).is_some() && !self.may_assign(name, later) => {
                Window { function: Some(self.operand(callee)), ..self.window() }
            }
            _ => {
                let window = self.window_for(callee);
                Window { function: Some(window.callee()), ..window }
            }
        }
    }

    fn method(&mut self, access: &'a Expr<'a>) -> Window {
        let base = self.top;
        if let ExprKind::Member { object, name, at, optional } = access.kind
            && !matches!(object.kind, ExprKind::Super)
            && !self.state.lexer.names.is_private(name)
        {
            if matches!(name, Name::CALL | Name::APPLY) {
                self.note_called(object);
            }
            let object = self.operand(object);
            self.optional_link(object, optional);
            self.top = base;
            let (window, constant, slot) = (self.window(), self.name_constant(name), self.slot(SlotKind::Named));
            self.out.position(at);
            self.out.emit_get_method(object, constant, slot, window.callee());
            return window;
        }
        let window = self.window();
        self.with_temporaries(|g| {
            let target = g.target(access, Span::default(), Some(window.this()));
            if let Target::Keyed { object: this, .. }
            | Target::Private { object: this, .. }
            | Target::Super { this, .. } = target
            {
                g.copy(window.this(), this);
            }
            g.load(target, window.callee());
        });
        window
    }

    /// Evaluates arguments above a window, and says whether it had to gather them into one array.
    fn arguments(&mut self, arguments: Exprs<'a>) -> bool {
        /// Longer lists go through an array too, so that they cannot exhaust the frame.
        const MAX_IN_REGISTERS: usize = 1 << 14;
        let in_array = arguments.len() > MAX_IN_REGISTERS || arguments.iter().any(|argument| argument.is_spread());
        if in_array {
            let array = self.temporary();
            self.with_temporaries(|g| g.array(arguments, array));
        } else {
            arguments.iter().for_each(|argument| _ = self.push(argument));
        }
        in_array
    }

    pub(super) fn point_at_callee(&mut self, callee: &Expr) {
        let at = if let ExprKind::Member { at, .. } = callee.kind { at } else { callee.span.start };
        self.out.position_with_subject(at, callee.span.start..callee.span.end);
    }

    fn finish_call(&mut self, window: Window, callee: &Expr, in_array: bool, dst: Reg) {
        self.point_at_callee(callee);
        if !in_array {
            return self.emit_call(window, dst);
        }
        if let Some(function) = window.function {
            self.copy(window.callee(), function);
            self.out.emit_load_undefined(window.this());
        }
        self.out.emit_call_spread(window.base, dst);
    }

    #[inline(never)]
    pub(super) fn call(&mut self, callee: &'a Expr<'a>, arguments: Exprs<'a>, optional: bool, dst: Reg) {
        self.reuse(dst);
        let window = self.callee(callee, span_of(arguments));
        self.optional_link(window.function.unwrap_or(window.callee()), optional);
        let in_array = self.arguments(arguments);
        self.finish_call(window, callee, in_array, dst);
    }

    #[inline(never)]
    pub(super) fn direct_eval(&mut self, callee: &'a Expr<'a>, arguments: Exprs<'a>, link: Link, dst: Reg) {
        let window = self.callee(callee, span_of(arguments));
        let in_array = self.arguments(arguments);
        let (ordinary, end) = (self.label(), self.label());
        self.with_temporaries(|g| {
            let function = g.copy_operand(window.function.unwrap_or(window.callee()));
            let (source, blob, context) = (g.temporary(), g.temporary(), g.temporary());
            if in_array {
                g.out.emit_load_int(source, 0);
                g.get_keyed(window.first_argument(), source, source);
            } else if arguments.is_empty() {
                g.out.emit_load_undefined(source);
            } else {
                g.copy(source, window.first_argument());
            }
            let outer = g.outer_variables(link, &[Name::EVERYTHING]);
            let linked = g.linked_context(link, !outer.is_empty(), context);
            g.copy(context, linked);
            let scope = EvalScope { context: g.context.only(Context::INHERITED), outer };
            let constant = g.constant(Constant::Blob(scope.encode(&g.state.lexer.names)));
            g.out.emit_load_const(blob, constant);
            g.point_at_callee(callee);
            g.runtime(Runtime::DirectEval, &[function, source, blob, context], Some(function));
            g.out.emit_jump_if_type(function, TypeTest::Undefined, true, ordinary);
            let code = Window { function: Some(function), ..g.window() };
            g.emit_call(code, dst);
        });
        self.jump(end);
        self.bind(ordinary);
        self.finish_call(window, callee, in_array, dst);
        self.bind(end);
    }

    #[inline(never)]
    pub(super) fn construct(&mut self, span: Span, callee: &'a Expr<'a>, arguments: Exprs<'a>, dst: Reg) {
        self.reuse(dst);
        let window = self.window_for(callee);
        let in_array = self.arguments(arguments);
        self.out.position_with_subject(span.start, callee.span.start..callee.span.end);
        if in_array {
            self.copy(window.new_target(), window.callee());
            self.out.emit_construct_spread(window.base, dst);
        } else {
            let slot = self.slot(SlotKind::Call);
            self.out.emit_new(window.base, arguments.len() as u16, slot, dst);
        }
    }

    #[inline(never)]
    pub(super) fn super_call(&mut self, span: Span, arguments: Exprs<'a>, dst: Reg) {
        let result = self.scratch(dst);
        self.with_temporaries(|g| {
            let window = g.super_window();
            let in_array = g.arguments(arguments);
            g.out.position_with_subject(span.start, span.start..span.start + "super".len() as u32);
            if in_array {
                g.out.emit_construct_spread(window.base, result);
            } else {
                let slot = g.slot(SlotKind::Call);
                g.out.emit_construct(window.base, arguments.len() as u16, slot, result);
            }
        });
        self.with_temporaries(|g| {
            let (this, unbound) = (g.hidden(Name::THIS), g.label());
            let old = this.register().unwrap_or_else(|| g.temporary());
            g.read_unchecked(this, old);
            g.out.emit_jump_if_type(old, TypeTest::Hole, true, unbound);
            g.throw_error(ErrorCode::SuperCalledTwice, Name::NONE);
            g.bind(unbound);
            g.write_unchecked(this, result);
        });
        self.initialize_fields(result);
        self.copy(dst, result);
    }

    fn super_window(&mut self) -> Window {
        let window = self.window();
        self.with_temporaries(|g| {
            let function = g.binding_operand(g.hidden(Name::FUNCTION));
            g.runtime(Runtime::GetPrototype, &[function], Some(window.callee()));
        });
        self.read(self.hidden(Name::NEW_TARGET), window.new_target());
        window
    }

    /// The body of a default derived constructor, whose arguments are the array `list`.
    pub(super) fn forward_to_super(&mut self, list: Reg) {
        self.with_temporaries(|g| {
            let window = g.super_window();
            g.copy_operand(list);
            g.out.emit_construct_spread(window.base, list);
        });
        self.initialize_fields(list);
        self.out.emit_return(list);
        self.mark_dead();
    }

    #[inline(never)]
    pub(super) fn dynamic_import(&mut self, span: Span, arguments: Exprs<'a>, dst: Reg) {
        let specifier = self.push(arguments[0]);
        let options = match arguments.get(1) {
            Some(options) => self.push(options),
            None => self.undefined_operand(),
        };
        self.out.position(span.start);
        self.runtime(Runtime::DynamicImport, &[specifier, options], Some(dst));
    }

    /// The parser has checked the number of arguments.
    #[inline(never)]
    pub(super) fn primitive(&mut self, expr: &'a Expr<'a>, primitive: Primitive, arguments: Exprs<'a>, dst: Reg) {
        match primitive {
            Primitive::IsObject | Primitive::IsCallable => self.boolean(expr, dst),
            Primitive::Native(id) => {
                self.reuse(dst);
                let first = Reg(self.top);
                let first = match arguments {
                    [only] => self.operand(only),
                    _ => arguments.iter().map(|argument| self.push(argument)).min().unwrap_or(first),
                };
                self.out.position(expr.span.start);
                self.out.emit_call_primitive(id, first, arguments.len() as u16, dst);
            }
            Primitive::Call | Primitive::CallSpread | Primitive::Construct | Primitive::ConstructSpread => {
                self.primitive_call(primitive, arguments, dst);
            }
            Primitive::ToNumber | Primitive::ToString | Primitive::ToObject => {
                let value = self.operand_for(arguments[0], dst);
                self.out.position(expr.span.start);
                match primitive {
                    Primitive::ToNumber => self.out.emit_to_number(dst, value),
                    Primitive::ToString => self.out.emit_to_string(dst, value),
                    _ => self.out.emit_to_object(dst, value),
                }
            }
            Primitive::Define | Primitive::Append => {
                let operand = |argument: &&'a Expr<'a>| {
                    self.operand_before(argument, Span::new(argument.span.end, expr.span.end), None)
                };
                let operands: Vec<Reg> = arguments.iter().map(operand).collect();
                self.out.position(expr.span.start);
                if let [object, key, value] = operands[..] {
                    let slot = self.slot(SlotKind::Keyed);
                    self.out.emit_define_keyed(object, key, value, slot);
                } else {
                    self.out.emit_append(operands[0], operands[1]);
                }
                self.out.emit_load_undefined(dst);
            }
        }
    }

    fn primitive_call(&mut self, primitive: Primitive, arguments: Exprs<'a>, dst: Reg) {
        self.reuse(dst);
        let window = self.window_for(arguments[0]);
        let is_call = matches!(primitive, Primitive::Call | Primitive::CallSpread);
        self.value(arguments[1], if is_call { window.this() } else { window.new_target() });
        arguments[2..].iter().for_each(|argument| _ = self.push(argument));
        self.out.position(arguments[0].span.start);
        match primitive {
            Primitive::Call => self.emit_call(window, dst),
            Primitive::CallSpread => self.out.emit_call_spread(window.base, dst),
            Primitive::ConstructSpread => self.out.emit_construct_spread(window.base, dst),
            _ => {
                let slot = self.slot(SlotKind::Call);
                self.out.emit_construct(window.base, arguments.len() as u16 - 2, slot, dst);
            }
        }
    }
}
