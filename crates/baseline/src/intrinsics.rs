//! The common cases of small natives, inline at a site that has called nothing else.

use smallblock_bytecode::{Reg, Slot};
use smallblock_vm::ic::CallTarget;
use smallblock_vm::{Array, Cell, Function, Object, ValueArray, kind};

use crate::calls::Window;
use crate::compiler::Compiler;
use crate::machine::*;

/// Leaves the result in `A`, or goes to the label with nothing changed.
type Inline = fn(&mut Compiler, Window, Label);

fn inline_for(path: &str, argc: u16) -> Option<Inline> {
    Some(match (path.split(' ').next()?, argc) {
        ("ArrayPrototype.push", 1) => push,
        ("FunctionPrototype.call", 1..=8) => function_call,
        ("Math.abs", 1) => abs,
        ("Math.ceil", 1) => |this, window, slow| round(this, window, Masm::ceil_f64, slow),
        ("Math.floor", 1) => |this, window, slow| round(this, window, Masm::floor_f64, slow),
        ("Math.imul", 2) => imul,
        ("Math.max", 2) => |this, window, slow| extreme(this, window, Cond::Greater, slow),
        ("Math.min", 2) => |this, window, slow| extreme(this, window, Cond::Less, slow),
        ("Math.sqrt", 1) => sqrt,
        ("String.fromCharCode", 1) => from_char_code,
        ("StringPrototype.charAt", 1) => |this, window, slow| {
            code_unit(this, window, slow);
            this.character(slow);
        },
        ("StringPrototype.charCodeAt", 1) => |this, window, slow| {
            code_unit(this, window, slow);
            this.masm.box_int(A);
        },
        _ => return None,
    })
}

impl Compiler<'_> {
    /// Calls the callee in `A`, and leaves the result there.
    pub fn call_or_inline(&mut self, window: Window) {
        // Only the image's functions are sure to outlive the code.
        let target = match self.feedback.call_target(self.vm, window.slot) {
            CallTarget::Closure(closure) => {
                Some(closure.info(self.vm)).filter(|info| self.vm.heap.in_image(info.reference()))
            }
            _ => None,
        };
        let Some((info, inline)) =
            target.and_then(|info| Some((info, inline_for(info.as_native(self.vm)?.path, window.argc)?)))
        else {
            return self.call_window(window);
        };
        let done = self.masm.label();
        let call = self.defer(move |this| {
            this.load(A, window.at(Reg::CALLEE));
            this.call_window(window);
            this.masm.jump(done);
        });
        self.masm.object_or_constant(CELL, A, call);
        self.masm.require_kind(CELL, kind::FUNCTION, call);
        self.masm.branch(W32, Cond::NotEqual, field(CELL, Function::INFO), info.offset(), call);
        self.in_accumulator = None;
        inline(self, window, call);
        self.masm.bind(done);
    }
}

fn function_call(this: &mut Compiler, window: Window, slow: Label) {
    this.load(A, window.at(Reg::THIS));
    this.masm.object_or_constant(CELL, A, slow);
    this.masm.require_kind(CELL, kind::FUNCTION, slow);
    this.store(window.at(Reg::CALLEE));
    for index in 0..window.argc {
        this.masm.load(W64, B, register(window.argument(index)));
        this.masm.store(W64, register(window.at(Reg::THIS.plus(index))), B);
    }
    this.call_window(Window { argc: window.argc - 1, slot: Slot::OVERFLOW, ..window });
}

fn push(this: &mut Compiler, window: Window, slow: Label) {
    this.load(V, window.at(Reg::THIS));
    this.load(A, window.argument(0));
    this.masm.object_or_constant(CELL, V, slow);
    this.masm.require_kind(CELL, kind::ARRAY, slow);
    this.require_appendable(slow);
    this.masm.load(W32, B, field(CELL, Array::LENGTH));
    this.masm.load(W32, U, field(CELL, Object::ELEMENTS));
    this.masm.branch(W32, Cond::AboveOrEqual, B, field(U, ValueArray::LEN), slow);
    this.require_element_fits(slow);
    this.masm.lea(W64, T, Address::indexed(U, B, Scale::X8, ValueArray::SIZE as i32));
    this.masm.add(W32, B, 1);
    this.masm.store(W32, field(CELL, Array::LENGTH), B);
    // The barrier keeps no register but `A`, so the result waits in the window.
    this.masm.box_int(B);
    this.masm.store(W64, register(window.at(Reg::THIS)), B);
    this.store_element();
    this.masm.load(W64, A, register(window.at(Reg::THIS)));
}

fn code_unit(this: &mut Compiler, window: Window, slow: Label) {
    this.load(B, window.argument(0));
    this.load(A, window.at(Reg::THIS));
    this.unbox_index(slow);
    this.code_unit(slow);
}

fn from_char_code(this: &mut Compiler, window: Window, slow: Label) {
    this.load(B, window.argument(0));
    this.masm.branch_int(B, false, slow);
    this.masm.mov(W32, A, B);
    this.character(slow);
}

fn abs(this: &mut Compiler, window: Window, slow: Label) {
    this.load(A, window.argument(0));
    let (double, done, masm) = (this.masm.label(), this.masm.label(), &mut this.masm);
    masm.branch_int(A, false, double);
    masm.branch(W32, Cond::GreaterOrEqual, A, 0, done);
    masm.mul_checked(W32, A, -1, slow);
    masm.box_int(A);
    masm.jump(done);
    masm.bind(double);
    masm.branch_number(A, false, slow);
    masm.unbox_double(X, A);
    masm.abs_f64(X);
    masm.box_double(A, X);
    masm.bind(done);
}

fn round(this: &mut Compiler, window: Window, to_whole: fn(&mut Masm, Fpr), slow: Label) {
    let done = this.masm.label();
    this.load(A, window.argument(0));
    this.masm.branch_int(A, true, done);
    this.masm.branch_number(A, false, slow);
    this.masm.unbox_double(X, A);
    to_whole(&mut this.masm, X);
    this.masm.box_number(A, X);
    this.masm.bind(done);
}

fn sqrt(this: &mut Compiler, window: Window, slow: Label) {
    this.load(A, window.argument(0));
    this.unbox_number(X, A, slow);
    this.masm.sqrt_f64(X);
    this.masm.box_number(A, X);
}

fn imul(this: &mut Compiler, window: Window, slow: Label) {
    this.load(B, window.argument(1));
    this.load(A, window.argument(0));
    this.unbox_int32(A, slow);
    this.unbox_int32(B, slow);
    this.masm.mul(W32, A, B);
    this.masm.box_int(A);
}

/// Picks the second argument if it is `better` than the first.
fn extreme(this: &mut Compiler, window: Window, better: Cond, slow: Label) {
    let (rhs, doubles, done) = (window.argument(1).into(), this.masm.label(), this.masm.label());
    this.load_operands(window.argument(0), rhs);
    this.require_ints(rhs, doubles);
    this.masm.move_if(W32, better, B, A, A, B);
    this.masm.jump(done);
    this.masm.bind(doubles);
    this.unbox_numbers(rhs, slow);
    // NaN and the two zeros are left to the native.
    this.masm.branch_f64(FloatCond::EqualOrUnordered, X, Y, slow);
    this.masm.branch_f64(if better == Cond::Less { FloatCond::Less } else { FloatCond::Greater }, X, Y, done);
    this.masm.mov(W64, A, B);
    this.masm.bind(done);
}
