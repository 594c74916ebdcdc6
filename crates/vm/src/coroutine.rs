//! Suspending and resuming frames, for generators and async functions. All tiers share this format.

use smallblock_bytecode::{Instruction, Reg, YieldKind, flags, op};

use crate::*;

pub(crate) const NATIVES: &[Native] = natives! {
    "GeneratorPrototype.next = GeneratorNext", 1 => |vm, args| resume_generator(vm, args, Resume::Next);
    "GeneratorPrototype.return", 1 => |vm, args| resume_generator(vm, args, Resume::Return);
    "GeneratorPrototype.throw", 1 => |vm, args| resume_generator(vm, args, Resume::Throw);
};

/// An object of class `Generator`, `AsyncGenerator` or `AsyncFunction`.
#[derive(Clone, Copy)]
pub struct Coroutine(pub Object);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CoroutineState {
    Start,
    Yielded,
    /// What it yielded is already a result object.
    Delegating,
    Awaiting,
    Running,
    Finished,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Resume {
    Next,
    Return,
    Throw,
}

/// Why a resumed coroutine gave control back, other than by throwing.
#[derive(Clone, Copy)]
pub enum Resumed {
    Yielded(Value),
    Delegated(Value),
    Awaiting,
    Returned(Value),
}

const STATE: u32 = 0;
/// The frame's words from `Reg::NEW_TARGET` on.
const SAVED: u32 = 1;
/// The bytecode offset just past the instruction that suspended.
const OFFSET: u32 = 2;
const FIRST_SAVED: usize = Reg::NEW_TARGET.0 as usize;

impl Coroutine {
    /// The slot for an async function's promise, or an async generator's requests (a hole at first).
    pub const DRIVER: u32 = 3;

    /// For the function that is running in `frame`.
    pub(crate) fn new(vm: &mut Vm, frame: Frame) -> JsResult<Coroutine> {
        let (callee, info) = (*frame.callee(), frame.info(vm));
        let (class, default) = match (info.has_flag(vm, flags::GENERATOR), info.has_flag(vm, flags::ASYNC)) {
            (true, false) => (Class::Generator, Intrinsic::GeneratorPrototype),
            (true, true) => (Class::AsyncGenerator, Intrinsic::AsyncGeneratorPrototype),
            (false, _) => (Class::AsyncFunction, Intrinsic::AsyncFunctionPrototype),
        };
        let (prototype, driver) = match class {
            Class::AsyncFunction => (vm.intrinsic(default), promise::new_promise(vm)?.into()),
            _ => (Object::prototype_from_constructor(vm, callee, default)?, Value::HOLE),
        };
        let slots = [Value::int(CoroutineState::Running as i32), Value::HOLE, Value::HOLE, driver];
        Object::with_slots(vm, prototype, class, &slots).map(Coroutine)
    }

    #[inline]
    pub fn state(self, vm: &Vm) -> CoroutineState {
        use CoroutineState::*;
        [Start, Yielded, Delegating, Awaiting, Running, Finished][self.0.slot(vm, STATE).bits() as u8 as usize]
    }

    #[inline]
    fn set_state(self, vm: &mut Vm, state: CoroutineState) {
        self.0.set_slot(vm, STATE, Value::int(state as i32));
    }

    /// The callee, receiver and bytecode offset of a suspended coroutine.
    pub(crate) fn suspended_frame(self, vm: &Vm) -> Option<(Value, Value, i32)> {
        let saved = self.0.slot(vm, SAVED).as_cell::<ValueArray>()?;
        let register = |reg: Reg| saved.get(vm, u32::from(reg.0) - FIRST_SAVED as u32);
        Some((register(Reg::CALLEE), register(Reg::THIS), self.0.slot(vm, OFFSET).as_int()?))
    }

    pub fn finish(self, vm: &mut Vm) {
        self.set_state(vm, CoroutineState::Finished);
        self.0.set_slot(vm, SAVED, Value::HOLE);
    }

    /// Saves the innermost frame's first `live` words.
    fn save(self, vm: &mut Vm, live: u16, state: CoroutineState) -> JsResult<()> {
        let (frame, count) = (vm.frame, usize::from(live).max(Frame::HEADER_WORDS) - FIRST_SAVED);
        let saved = match self.0.slot(vm, SAVED).as_cell::<ValueArray>() {
            Some(saved) if saved.len(vm) as usize >= count => saved,
            _ => ValueArray::new(vm, count as u32)?,
        };
        saved.fill_with(vm, count as u32, |index| frame.word(FIRST_SAVED + index));
        self.0.set_slot(vm, SAVED, Value::cell(saved));
        self.0.set_slot(vm, OFFSET, (vm.pc - frame.info(vm).code_start(vm)).into());
        self.set_state(vm, state);
        Ok(())
    }

    /// Runs a `Yield` instruction, and returns what its frame returns.
    pub(crate) fn suspend_yield(self, vm: &mut Vm, live: u16, kind: YieldKind, value: Value) -> JsResult<Value> {
        let (state, result) = match kind {
            YieldKind::Start => (CoroutineState::Start, self.0.into()),
            YieldKind::Value => (CoroutineState::Yielded, value),
            YieldKind::Result => (CoroutineState::Delegating, value),
        };
        self.save(vm, live, state).map(|()| result)
    }

    /// Runs an `Await` instruction, and returns what its frame returns.
    pub(crate) fn suspend_await(self, vm: &mut Vm, live: u16, value: Value) -> JsResult<Value> {
        promise::await_value(vm, self, value)?;
        self.save(vm, live, CoroutineState::Awaiting)?;
        Ok(if self.0.class(vm) == Class::AsyncFunction { self.0.slot(vm, Self::DRIVER) } else { Value::UNDEFINED })
    }

    /// Continues the coroutine, which must not be running. One that has not started or has finished answers as a
    /// generator would. If this throws from inside the coroutine, it is finished.
    pub fn resume(self, vm: &mut Vm, how: Resume, value: Value) -> JsResult<Resumed> {
        let state = self.state(vm);
        let saved = self.0.slot(vm, SAVED).as_cell::<ValueArray>();
        let Some(saved) = saved.filter(|_| state != CoroutineState::Start || how == Resume::Next) else {
            self.finish(vm);
            return match how {
                Resume::Next => Ok(Resumed::Returned(Value::UNDEFINED)),
                Resume::Return => Ok(Resumed::Returned(value)),
                Resume::Throw => Err(vm.throw(value)),
            };
        };
        vm.check_stack()?;
        let frame = vm.push_frame(saved.get(vm, u32::from(Reg::CALLEE.0) - FIRST_SAVED as u32), Value::HOLE, 0, 0)?;
        let info = frame.info(vm);
        vm.reserve_stack(frame, frame.extent(vm))?;
        (FIRST_SAVED..).zip(saved.as_slice(vm)).for_each(|(index, &value)| frame.set_word(index, value));
        frame.set_feedback(info.feedback(vm).expect("it has run"));
        let end = self.0.slot(vm, OFFSET).bits() as u32;
        (vm.frame, vm.pc) = (frame, info.code_start(vm) + end);
        self.set_state(vm, CoroutineState::Running);

        let offset = if how == Resume::Throw {
            vm.throw(value);
            info.handler_for(vm, end)
        } else {
            frame.set(execute::destination_before(vm, vm.pc), value);
            Some(if how == Resume::Next { end } else { return_target(vm, end) })
        };
        let result = offset.map_or(Err(Throw(())), |offset| vm.run_from(frame, info, offset));
        vm.pop_frame(frame);
        match self.state(vm) {
            CoroutineState::Yielded => result.map(Resumed::Yielded),
            CoroutineState::Delegating => result.map(Resumed::Delegated),
            CoroutineState::Awaiting => result.map(|_| Resumed::Awaiting),
            _ => {
                self.finish(vm);
                result.map(Resumed::Returned)
            }
        }
    }

    /// [`Coroutine::resume`] for a synchronous generator that a script supplied.
    pub(crate) fn resume_checked(vm: &mut Vm, generator: Value, how: Resume, value: Value) -> JsResult<Resumed> {
        match generator.as_class(vm, Class::Generator).map(Coroutine) {
            Some(generator) if generator.state(vm) != CoroutineState::Running => generator.resume(vm, how, value),
            Some(_) => Err(vm.type_error("Generator is already running")),
            None => Err(vm.type_error_about("", generator, " is not a generator")),
        }
    }
}

/// Where the `Yield` that ends at `vm.pc`, the offset `end`, goes on `return`.
fn return_target(vm: &Vm, end: u32) -> u32 {
    let instruction: op::Yield = execute::instruction_before(vm, vm.pc);
    (end - op::Yield::SIZE as u32).wrapping_add_signed(instruction.on_return.0)
}

fn resume_generator(vm: &mut Vm, args: Args, how: Resume) -> JsResult<Value> {
    match Coroutine::resume_checked(vm, args.this(), how, args.get(0))? {
        Resumed::Yielded(value) => Object::iterator_result(vm, value, false).map(Value::from),
        Resumed::Returned(value) => Object::iterator_result(vm, value, true).map(Value::from),
        Resumed::Delegated(result) => Ok(result),
        Resumed::Awaiting => unreachable!("a synchronous generator has no await"),
    }
}
