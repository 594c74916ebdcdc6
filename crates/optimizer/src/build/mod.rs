//! Building the graph by abstract interpretation of the bytecode, with callees inlined on the way.

mod arithmetic;
mod calls;
mod control;
mod elements;
mod instructions;
mod intrinsics;
mod objects;
mod properties;

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallblock_bytecode::{ConstId, Instr, Liveness, Operand, Reg, Slot, TypeTest};
use smallblock_masm::{Cond, Width};
use smallblock_vm::deopt::{ExitFrame, Reason};
use smallblock_vm::execute::Status;
use smallblock_vm::ic::{Feedback, Site};
use smallblock_vm::optimized::{Needs, Request};
use smallblock_vm::{Cell, Frame, FunctionInfo, Object, Shape, Validity, Value, Vm};

use self::control::Join;
use crate::fold::{Emit, OBJECT};
use crate::ir::*;

/// The value of each word of the value stack, from the physical frame up. `None` is dead.
#[derive(Clone, Default)]
struct Environment {
    words: Vec<Option<Id>>,
    /// How many frames, from the outermost, have their headers on the value stack.
    headers_written: usize,
}

/// One function being read: the outermost, or an inlined one.
struct Activation<'a> {
    info: FunctionInfo,
    feedback: Feedback,
    code: &'a [u8],
    liveness: Rc<Liveness>,
    /// The word at which its frame starts.
    base: usize,
    /// Only for an inlined call.
    arguments: Option<Vec<Id>>,
    constructs: bool,
    /// The caller's state during the call.
    caller_state: Option<StateId>,
    /// The extent of the current instruction.
    start: u32,
    end: u32,
    /// Jumps that the walk has not caught up with, by target.
    joins: BTreeMap<u32, Join>,
    /// The header of each loop that has been entered, and the word of each of its phis.
    loops: FxHashMap<u32, (BlockId, Vec<usize>)>,
    returns: Join,
}

struct Builder<'a> {
    vm: &'a Vm,
    needs: &'a mut Needs,
    request: Request,
    graph: Graph,
    /// `None` in unreachable code.
    block: Option<BlockId>,
    environment: Environment,
    activations: Vec<Activation<'a>>,
    /// The current instruction's state, once something has needed it.
    state: Option<StateId>,
    /// The values of `Op::Heap` nodes, and what is known of closures.
    heap_values: FxHashMap<Id, Value>,
    closures: FxHashMap<Id, FunctionInfo>,
    /// The values that stay in a word of the physical frame throughout, so that nothing need store them there.
    in_frame: FxHashMap<Id, usize>,
    /// The shape that each object was last given here. It is only a guess, to be checked.
    likely_shapes: FxHashMap<Id, Shape>,
    /// The shape and length of each `arguments` object made for an inlined call.
    argument_lists: FxHashMap<Id, (Shape, u32)>,
    liveness: FxHashMap<u32, Option<Rc<Liveness>>>,
    inlined_bytes: usize,
}

pub fn build(vm: &Vm, request: Request, needs: &mut Needs) -> Option<Graph> {
    let mut builder = Builder {
        vm,
        needs,
        request,
        graph: Graph::default(),
        block: None,
        environment: Environment::default(),
        activations: Vec::new(),
        state: None,
        heap_values: FxHashMap::default(),
        closures: FxHashMap::default(),
        in_frame: FxHashMap::default(),
        likely_shapes: FxHashMap::default(),
        argument_lists: FxHashMap::default(),
        liveness: FxHashMap::default(),
        inlined_bytes: 0,
    };
    let (activation, entry) = (builder.activation(request.info, 0)?, builder.graph.block());
    builder.enter(activation);
    builder.start_block(entry);
    let start = request.loop_header.unwrap_or(0);
    for reg in builder.current().liveness.clone().live_at(start) {
        let offset = i32::from(reg.0) * 8;
        let value = match reg {
            Reg::CALLEE | Reg::NEW_TARGET => builder.graph.constant(Op::Header(offset), Rep::Tagged),
            _ => builder.pure(Op::FrameLoad(offset), Rep::Tagged, &[]),
        };
        builder.set(reg, value);
        if !builder.current().liveness.is_assigned(reg) {
            builder.in_frame.insert(value, reg.0.into());
        }
    }
    builder.walk(start);
    builder.graph.entry.parameter_count =
        if request.loop_header.is_some() { 0 } else { request.info.parameter_count(vm).into() };
    builder.needs.frame_bytes = builder.graph.entry.frame_bytes;
    Some(builder.graph)
}

impl Emit for Builder<'_> {
    fn graph(&mut self) -> &mut Graph {
        &mut self.graph
    }

    fn append(&mut self, op: Op, rep: Rep, inputs: &[Id], state: Option<StateId>) -> Id {
        let id = self.graph.node(op, rep, inputs, state);
        if let Some(block) = self.block {
            self.graph[block].nodes.push(id);
        }
        id
    }
}

impl<'a> Builder<'a> {
    /// `None` for a function that the optimizer does not take.
    fn activation(&mut self, info: FunctionInfo, base: usize) -> Option<Activation<'a>> {
        let (vm, feedback) = (self.vm, info.feedback(self.vm).filter(|_| info.can_be_optimized(self.vm))?);
        let code = info.bytecode(vm)?.as_slice(vm);
        let analyse = || {
            let handlers = info.handlers(vm).map_or(&[][..], |table| table.as_words(vm).as_chunks().0);
            Liveness::new(code, handlers, info.frame_bytes(vm) as usize / 8).map(Rc::new)
        };
        Some(Activation {
            info,
            feedback,
            code,
            liveness: self.liveness.entry(info.offset()).or_insert_with(analyse).clone()?,
            base,
            arguments: None,
            constructs: false,
            caller_state: None,
            start: 0,
            end: 0,
            joins: BTreeMap::new(),
            loops: FxHashMap::default(),
            returns: Join::default(),
        })
    }

    fn enter(&mut self, activation: Activation<'a>) {
        self.keep(Value::cell(activation.info));
        self.reach(activation.base + activation.info.frame_bytes(self.vm) as usize / 8);
        self.activations.push(activation);
    }

    fn reach(&mut self, words: usize) {
        self.graph.entry.frame_bytes = self.graph.entry.frame_bytes.max(words as u32 * 8);
    }

    fn current(&self) -> &Activation<'a> {
        self.activations.last().expect("there is always an outermost function")
    }

    fn current_mut(&mut self) -> &mut Activation<'a> {
        self.activations.last_mut().expect("there is always an outermost function")
    }

    fn word(&self, reg: Reg) -> usize {
        self.current().base + usize::from(reg.0)
    }

    /// In any representation.
    fn get(&mut self, reg: Reg) -> Id {
        let value = self.environment.words.get(self.word(reg)).copied().flatten();
        value.unwrap_or_else(|| self.graph.value(Value::UNDEFINED))
    }

    fn set(&mut self, reg: Reg, value: Id) {
        let (word, words) = (self.word(reg), &mut self.environment.words);
        words.resize(words.len().max(word + 1), None);
        words[word] = Some(value);
    }

    fn boxed(&mut self, value: Id) -> Id {
        self.convert(value, Rep::Tagged, None)
    }

    fn tagged(&mut self, reg: Reg) -> Id {
        let value = self.get(reg);
        self.boxed(value)
    }

    /// Converts, with a check if need be.
    fn checked(&mut self, value: Id, rep: Rep) -> Id {
        let state = (self.graph[value].rep > rep).then(|| self.state());
        self.convert(value, rep, state)
    }

    /// An operation that may fail.
    fn fallible(&mut self, op: Op, rep: Rep, inputs: &[Id]) -> Id {
        let state = self.state();
        self.emit(op, rep, inputs, Some(state))
    }

    fn guard(&mut self, test: Test, answer: bool, inputs: &[Id]) -> Id {
        self.fallible(Op::Guard(test, answer), Rep::None, inputs)
    }

    fn guard_int(&mut self, cond: Cond, a: Id, b: impl Into<i64>) -> Id {
        let b = self.graph.int(b);
        self.guard(Test::Int(Width::W32, cond), true, &[a, b])
    }

    fn pin(&mut self, value: Id, after: Id) -> Id {
        self.pure(Op::Pin, self.graph[value].rep, &[value, after])
    }

    fn require_type(&mut self, value: Id, test: TypeTest) -> Id {
        let guard = self.guard(Test::Type(test), true, &[value]);
        self.pin(value, guard)
    }

    /// The value as an object of this kind.
    fn require_kind(&mut self, value: Id, kind: u8) -> Id {
        if self.known_object(value).is_some_and(|object| object.kind(self.vm) == kind) {
            return value;
        }
        let object = self.require_type(value, TypeTest::AnyObject);
        let found = self.load(object, Datum::Unsigned(Width::W8), 0, Class::FIXED);
        let guard = self.guard_int(Cond::Equal, found, kind);
        self.pin(object, guard)
    }

    fn load(&mut self, base: Id, datum: Datum, offset: u32, class: Class) -> Id {
        let rep = match datum {
            Datum::Value => Rep::Tagged,
            Datum::Unsigned(Width::W64) => Rep::Int64,
            _ => Rep::Int32,
        };
        self.pure(Op::Load(Access { datum, offset, class }), rep, &[base])
    }

    /// Loads 32 bits.
    fn load_word(&mut self, base: Id, offset: u32, class: Class) -> Id {
        self.load(base, Datum::Unsigned(Width::W32), offset, class)
    }

    fn store_value(&mut self, base: Id, offset: u32, class: Class, value: Id) {
        self.pure(Op::Store(Access { datum: Datum::Value, offset, class }, true), Rep::None, &[base, value]);
    }

    /// Stores 32 bits, with no barrier.
    fn store_word(&mut self, base: Id, offset: u32, class: Class, value: Id) {
        self.pure(
            Op::Store(Access { datum: Datum::Unsigned(Width::W32), offset, class }, false),
            Rep::None,
            &[base, value],
        );
    }

    /// The cage offset of a tagged reference.
    fn offset_of(&mut self, value: Id) -> Id {
        let offset = self.pure(Op::Low32, Rep::Int32, &[value]);
        if self.graph[value].op == Op::Pin && self.graph.kind(value) != OBJECT {
            self.pin(offset, value)
        } else {
            offset
        }
    }

    /// Keeps a cell alive as long as the code, and returns its index in the code's table.
    fn keep(&mut self, value: Value) -> u32 {
        self.needs.constant(value)
    }

    fn retain(&mut self, cell: impl Cell) {
        self.keep(Value::cell(cell));
    }

    /// The offset of a cell that never moves.
    fn fixed(&mut self, cell: impl Cell) -> Id {
        self.keep(Value::cell(cell));
        self.graph.int(cell.offset())
    }

    /// Any value from the heap.
    fn known(&mut self, value: Value) -> Id {
        if smallblock_heap::value_ref(value.bits()).is_none() {
            return self.graph.value(value);
        }
        let index = self.keep(value);
        if value.as_symbol().is_some() || value.as_string().is_some_and(|text| text.known_atom(self.vm) == Some(text)) {
            return self.graph.value(value);
        }
        let id = self.graph.constant(Op::Heap(index, value.tag()), Rep::Tagged);
        self.heap_values.insert(id, value);
        id
    }

    fn known_object(&self, value: Id) -> Option<Object> {
        self.heap_values.get(&self.graph.unpinned(value))?.as_object()
    }

    /// Checks that nothing on which the code depends has changed, as any call may have made it.
    fn check_dependencies(&mut self) -> Id {
        let validity = self.graph.int(self.request.validity.offset());
        let inputs =
            [self.load(validity, Datum::Unsigned(Width::W8), Validity::VALID, Class::OTHER), self.graph.int(0)];
        self.guard(Test::Int(Width::W32, Cond::NotEqual), true, &inputs)
    }

    /// Relies on what a [`Validity`] promises of the prototype chain that starts at `start`.
    fn depend_on(&mut self, start: Option<Object>) {
        if let Some(start) = start {
            self.needs.depend_on(start);
            self.check_dependencies();
        }
    }

    fn constant(&self, id: ConstId) -> Value {
        self.current().feedback.constant(self.vm, id)
    }

    fn site(&self, slot: Slot) -> Site {
        Site::new(self.current().feedback, slot)
    }

    /// Whether a `Types` site has seen what a constant of [`smallblock_vm::ic::seen`] stands for.
    fn has_seen(&self, slot: Slot, types: u8) -> bool {
        self.current().feedback.word(self.vm, slot).0 as u8 & types == types
    }

    /// How often a bet made at the current instruction has been lost.
    fn failures(&self) -> u8 {
        self.current().feedback.failures_at(self.vm, self.current().start)
    }

    /// The state of the frame at `depth`, with the registers that are live at the offset `live_at` and below `limit`.
    fn capture(&mut self, depth: usize, live_at: u32, limit: usize, pc: u32, reason: Reason) -> StateId {
        let (activation, words) = (&self.activations[depth], &self.environment.words);
        let live = activation.liveness.live_at(live_at).map(|reg| activation.base + usize::from(reg.0));
        let mut values: Vec<(u32, Id)> = live
            .filter(|&word| word < limit)
            .filter_map(|word| Some((word as u32, (*words.get(word)?)?)))
            .filter(|&(word, id)| !self.is_in_frame(word as usize, id))
            .collect();
        let arguments = activation.arguments.as_deref().unwrap_or_default();
        if live_at < activation.liveness.arguments_needed_until() {
            let surplus = (activation.base as u32 + Frame::HEADER_WORDS as u32..).zip(arguments.iter().copied());
            values.extend(surplus.skip(activation.info.parameter_count(self.vm).into()));
        }
        let frame = ExitFrame {
            base: activation.base as u32,
            feedback: activation.feedback.offset(),
            pc: activation.info.code_start(self.vm) + pc,
            failures: activation.feedback.failures_at(self.vm, live_at),
            argument_count: arguments.len() as u32,
            constructs: activation.constructs,
        };
        let caller = activation.caller_state;
        self.graph.state(State { caller, frame, values, removed: Vec::new(), reason })
    }

    /// The state from which the interpreter runs the current instruction.
    fn state_for(&mut self, reason: Reason) -> StateId {
        let start = self.current().start;
        self.capture(self.activations.len() - 1, start, usize::MAX, start, reason)
    }

    /// [`Builder::state_for`] a lost bet. An instruction makes all its checks before it changes anything.
    fn state(&mut self) -> StateId {
        let state = self.state.unwrap_or_else(|| self.state_for(Reason::Guard));
        *self.state.insert(state)
    }

    /// The state at the handler for an exception in the current instruction, if any frame here has one.
    fn exception_state(&mut self) -> Option<StateId> {
        let handler = |activation: &Activation| activation.info.handler_for(self.vm, activation.end);
        let (depth, target) =
            self.activations.iter().enumerate().rev().find_map(|(depth, it)| Some((depth, handler(it)?)))?;
        let limit = self.activations.get(depth + 1).map_or(usize::MAX, |callee| callee.base);
        Some(self.capture(depth, target, limit, target, Reason::Exception))
    }

    /// Ends the block where the feedback shows that it has never run. Returns whether it did.
    fn give_up_if_unreached(&mut self, is_unreached: bool) -> bool {
        let gives_up =
            is_unreached && self.request.prunes && !self.current().feedback.was_reached(self.vm, self.current().start);
        if gives_up {
            let state = self.state_for(Reason::Unreached);
            self.finish_block(End::Exit(state));
        }
        gives_up
    }

    fn is_in_frame(&self, word: usize, value: Id) -> bool {
        self.in_frame.get(&self.graph.unpinned(value)) == Some(&word)
    }

    fn store_to_frame(&mut self, word: usize, value: Id) {
        let (offset, value) = (word as i32 * 8, self.boxed(value));
        if !self.is_in_frame(word, value) {
            self.pure(Op::FrameStore(offset, Width::W64), Rep::None, &[value]);
        }
    }

    fn store_frame_field(&mut self, base: usize, field: i32, width: Width, bits: u64) {
        let value = self.graph.constant(Op::Const(bits), if width == Width::W64 { Rep::Int64 } else { Rep::Int32 });
        self.pure(Op::FrameStore(base as i32 * 8 + field, width), Rep::None, &[value]);
    }

    /// Links the frame at the word `base` to that of the activation at `depth`.
    fn write_link(&mut self, depth: usize, base: usize, constructs: bool, argument_count: usize) {
        let caller = &self.activations[depth];
        let flags = if constructs { Frame::CONSTRUCT } else { 0 };
        let link = Frame::link(caller.info.code_start(self.vm) + caller.end, base - caller.base, flags);
        self.store_frame_field(base, Frame::LINK, Width::W64, link);
        self.store_frame_field(
            base,
            Frame::ARGUMENT_COUNT,
            Width::W32,
            (argument_count as u32 | Frame::COUNT_MARK).into(),
        );
    }

    /// Makes the inlined frames visible to the runtime.
    fn write_headers(&mut self) {
        for depth in self.environment.headers_written..self.activations.len() {
            let Activation { base, feedback, constructs, ref arguments, .. } = self.activations[depth];
            if let Some(count) = arguments.as_ref().map(Vec::len) {
                self.write_link(depth - 1, base, constructs, count);
                for word in [Reg::CALLEE, Reg::THIS].map(|reg| base + usize::from(reg.0)) {
                    self.environment.words[word].into_iter().for_each(|value| self.store_to_frame(word, value));
                }
            }
            self.store_frame_field(base, Frame::FEEDBACK, Width::W32, feedback.offset().into());
        }
        self.environment.headers_written = self.activations.len();
    }

    /// Calls the instruction's shared slow path, with its inputs in the frame, and returns its status.
    fn call_path(&mut self, instr: Instr, writes: Writes) -> Id {
        self.write_headers();
        instr.for_each_use(|reg| {
            let value = self.get(reg);
            self.store_to_frame(self.word(reg), value);
        });
        // The path keeps an iteration's state up to date in the frame, even when it throws.
        if let Some(state) = instr.iteration_state() {
            state.for_each(|reg| {
                self.environment.words[self.activations.last().map_or(0, |it| it.base) + usize::from(reg.0)] = None
            });
        }
        let (state, Activation { info, base, end, .. }) = (self.exception_state(), self.current());
        let op =
            Op::Path { opcode: instr.opcode(), pc: info.code_start(self.vm) + end, frame: *base as i32 * 8, writes };
        self.emit(op, Rep::Int32, &[], state)
    }

    fn reload(&mut self, reg: Reg) {
        let value = self.pure(Op::FrameLoad(self.word(reg) as i32 * 8), Rep::Tagged, &[]);
        self.set(reg, value);
    }

    /// Runs any instruction through its slow path.
    fn generic(&mut self, instr: Instr, writes: Writes) {
        let status = self.call_path(instr, writes);
        instr.iteration_state().into_iter().flatten().for_each(|reg| self.reload(reg));
        instr.for_each_operand(|operand| {
            if let Operand::Label(label) = operand {
                let inputs = [status, self.graph.int(Status::Jump as u32)];
                self.jump_if(Test::Int(Width::W32, Cond::Equal), &inputs, true, label);
            }
        });
        instr.for_each_definition(|reg| self.reload(reg));
    }
}
