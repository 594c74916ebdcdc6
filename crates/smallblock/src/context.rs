//! What can be done with an isolate, from outside it or from a host function.

use std::marker::PhantomData;

use smallblock_vm::{Attributes, Collection, Intrinsic, JsResult, Object, Realm, Vm, promise};

use self::private::{Enter, Token};
use crate::{Arguments, Error, Exception, IntoJs, ModuleLoader, Result, Value, function, module, script};

pub(crate) mod private {
    /// No other crate can make one, so none can reach the VM through [`Enter`].
    pub struct Token(pub(super) ());

    pub trait Enter {
        fn enter(&mut self, token: Token) -> &mut smallblock_vm::Vm;
    }
}

pub(crate) fn vm_of(cx: &mut (impl Context + ?Sized)) -> &mut Vm {
    cx.enter(Token(()))
}

/// Runs `action` in the engine, and turns what it throws into an [`Error`].
pub(crate) fn attempt<T>(cx: &mut (impl Context + ?Sized), action: impl FnOnce(&mut Vm) -> JsResult<T>) -> Result<T> {
    let vm = vm_of(cx);
    action(vm).map_err(|thrown| Error::take(vm, thrown))
}

/// Like [`attempt`], for an action that makes a value.
pub(crate) fn produce<T: Into<smallblock_vm::Value>>(
    cx: &mut (impl Context + ?Sized),
    action: impl FnOnce(&mut Vm) -> JsResult<T>,
) -> Result<Value> {
    attempt(cx, |vm| action(vm).map(|made| Value::root(vm, made.into())))
}

/// Access to an isolate: the [`crate::Isolate`] itself, or the [`Scope`] that a host function is given.
pub trait Context: Enter {
    /// Runs `source` as a classic script, and returns its completion value.
    fn eval(&mut self, source: &str) -> Result<Value> {
        self.run_script("<eval>", source)
    }

    /// Runs a classic script, whose declarations are global. `name` is what errors and stack traces call it.
    fn run_script(&mut self, name: &str, source: &str) -> Result<Value> {
        produce(self, |vm| script::run_global(vm, name, source))
    }

    /// Runs `source` as the body of a function, as CommonJS does, and returns what that returns. Its declarations are
    /// its own and `this` is an empty object. It takes the text so as to wrap it in place and free it early.
    fn run_function_body(&mut self, name: &str, source: String) -> Result<Value> {
        produce(self, |vm| script::run_function_body(vm, name, source))
    }

    /// Runs `source` as an ES module, after those that it imports, and returns its namespace object. From then on
    /// `name` means this module.
    ///
    /// If a module awaits at its top level, this runs promise jobs, and fails if they run out before it has finished.
    fn run_module(&mut self, name: &str, source: &str) -> Result<Value> {
        produce(self, |vm| smallblock_vm::module::run(vm, name, source))
    }

    /// Sets how imports are found, in every realm. With no loader, each import fails with a `TypeError`.
    fn set_module_loader(&mut self, loader: impl ModuleLoader) {
        module::install(vm_of(self), std::sync::Arc::new(loader));
    }

    /// Runs promise jobs until none is left. After an error, the later ones are still queued.
    fn run_jobs(&mut self) -> Result<()> {
        attempt(self, promise::run_jobs)
    }

    /// The reason of the oldest rejected promise that has no handler. Each is reported once. Call it after
    /// [`Context::run_jobs`].
    fn take_unhandled_rejection(&mut self) -> Result<Option<Exception>> {
        attempt(self, |vm| promise::take_unhandled_rejection(vm).map(|reason| Exception::new(vm, reason)).transpose())
    }

    /// `globalThis`
    fn global(&mut self) -> Value {
        let vm = vm_of(self);
        Value::root(vm, vm.intrinsic(Intrinsic::Global).into())
    }

    /// Defines a global that, like the standard ones, is not enumerable.
    fn set_global(&mut self, name: &str, value: impl IntoJs) -> Result<()>
    where
        Self: Sized,
    {
        let value = value.into_js(self)?;
        attempt(self, |vm| {
            let (key, value) = (vm.key(name)?, value.raw(vm)?);
            vm.intrinsic(Intrinsic::Global).define_own_value(vm, key, value, Attributes::HIDDEN)
        })
    }

    /// `{}`
    fn new_object(&mut self) -> Result<Value> {
        produce(self, Object::plain)
    }

    /// A function that runs `body`, which lives as long as the isolate.
    ///
    /// An `Err` is thrown to the calling script. A panic stops the script, and resumes once it is out of the engine.
    fn new_function<T: IntoJs>(
        &mut self,
        name: &str,
        body: impl Fn(&mut Scope, &Arguments) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Value> {
        let body = std::sync::Arc::new(move |cx: &mut Scope, args: &Arguments| body(cx, args)?.into_js(cx));
        produce(self, |vm| function::create(vm, name, body))
    }

    /// Makes a function with [`Context::new_function`] and defines it as a global.
    fn set_function<T: IntoJs>(
        &mut self,
        name: &str,
        body: impl Fn(&mut Scope, &Arguments) -> Result<T> + Send + Sync + 'static,
    ) -> Result<()>
    where
        Self: Sized,
    {
        let function = self.new_function(name, body)?;
        self.set_global(name, function)
    }

    /// Makes another global object with its own standard library, and runs `action` there. Values pass freely between
    /// realms, and a host function always runs in the one that it was made in.
    fn in_new_realm<T>(&mut self, action: impl FnOnce(&mut Scope) -> Result<T>) -> Result<T> {
        attempt(self, |vm| {
            let realm = Realm::new(vm)?;
            vm.in_realm(realm, |vm| function::guarded(vm, action))
        })?
    }

    /// Runs a full garbage collection.
    fn collect_garbage(&mut self) {
        let vm = vm_of(self);
        crate::value::release_dropped(vm);
        vm.collect(Collection::Major);
    }
}

/// An isolate that is running, as a host function sees it. Its methods are those of [`Context`].
pub struct Scope<'a> {
    vm: &'a mut Vm,
    /// The collector scans the running thread's stack, so a scope must stay on it.
    not_send: PhantomData<*mut ()>,
}

impl Scope<'_> {
    pub(crate) fn new(vm: &mut Vm) -> Scope<'_> {
        Scope { vm, not_send: PhantomData }
    }
}

impl Enter for Scope<'_> {
    fn enter(&mut self, _: Token) -> &mut Vm {
        self.vm
    }
}

impl Context for Scope<'_> {}
