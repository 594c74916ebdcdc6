//! The requests that wait on an async generator.
//!
//! A request stays first in the queue until its promise has been settled. So the generator is busy exactly when the
//! queue is not empty, even while settling runs a script that makes another request.

use super::queue::Queue;
use super::{Outcome, attempt, await_value, conclude, new_promise, reject};
use crate::*;

/// Each is how to resume, the value to resume with, and the promise for the answer.
type Requests = Queue<3>;

const RESUMPTIONS: [Resume; 3] = [Resume::Next, Resume::Return, Resume::Throw];

fn requests(vm: &Vm, generator: Coroutine) -> Requests {
    Queue(generator.0.slot(vm, Coroutine::DRIVER).as_cell())
}

fn set_requests(vm: &mut Vm, generator: Coroutine, requests: Requests) {
    generator.0.set_slot(vm, Coroutine::DRIVER, requests.0.map_or(Value::HOLE, Value::cell));
}

/// <https://tc39.es/ecma262/#sec-asyncgeneratorenqueue>
pub(super) fn request(vm: &mut Vm, args: Args, how: Resume) -> JsResult<Value> {
    let promise = new_promise(vm)?;
    let Some(generator) = args.this().as_class(vm, Class::AsyncGenerator).map(Coroutine) else {
        let thrown = vm.type_error_about("", args.this(), " is not an async generator");
        let reason = vm.catch(thrown)?;
        return reject(vm, promise, reason).map(|()| promise.into());
    };
    let mut queue = requests(vm, generator);
    let is_idle = queue.0.is_none();
    queue.push(vm, [Value::int(how as i32), args.get(0), promise.into()])?;
    set_requests(vm, generator, queue);
    if is_idle {
        serve(vm, generator)?;
    }
    Ok(promise.into())
}

pub(super) fn resume_after_await(vm: &mut Vm, generator: Coroutine, outcome: Outcome) -> JsResult<()> {
    let resumed = match outcome {
        // It was the argument of `return` that was awaited.
        Ok(value) if generator.state(vm) == CoroutineState::Finished => Ok(Resumed::Returned(value)),
        Ok(value) => generator.resume(vm, Resume::Next, value),
        Err(reason) => generator.resume(vm, Resume::Throw, reason),
    };
    if answer(vm, generator, resumed)? { serve(vm, generator) } else { Ok(()) }
}

/// Works through the queue until it is empty or the generator awaits.
fn serve(vm: &mut Vm, generator: Coroutine) -> JsResult<()> {
    while let Some([how, value, _]) = requests(vm, generator).first(vm) {
        let resumed = match (RESUMPTIONS[how.bits() as u8 as usize], generator.state(vm)) {
            (Resume::Return, CoroutineState::Start | CoroutineState::Finished) => {
                generator.finish(vm);
                await_value(vm, generator, value).map(|()| Resumed::Awaiting)
            }
            (how, _) => generator.resume(vm, how, value),
        };
        if !answer(vm, generator, resumed)? {
            break;
        }
    }
    Ok(())
}

/// Settles the first request, unless the generator is awaiting. Returns whether it did.
fn answer(vm: &mut Vm, generator: Coroutine, resumed: JsResult<Resumed>) -> JsResult<bool> {
    let outcome = match attempt(vm, resumed)? {
        Ok(Resumed::Awaiting) => return Ok(false),
        Ok(Resumed::Yielded(value)) => Ok(Object::iterator_result(vm, value, false)?.into()),
        Ok(Resumed::Returned(value)) => Ok(Object::iterator_result(vm, value, true)?.into()),
        Ok(Resumed::Delegated(result)) => Ok(result),
        Err(reason) => Err(reason),
    };
    if let Some(promise) = requests(vm, generator).first(vm).and_then(|[.., promise]| promise.as_object()) {
        conclude(vm, promise, outcome)?;
    }
    let mut queue = requests(vm, generator);
    queue.remove_first(vm);
    set_requests(vm, generator, queue);
    Ok(true)
}
