//! The hook through which an isolate finds modules.

use std::sync::Arc;

use smallblock_vm::module::{Hooks, Host};
use smallblock_vm::{JsResult, Vm};

use crate::{Result, Scope, Value, function};

/// Finds the modules that scripts import. See [`crate::Context::set_module_loader`].
///
/// A module is known by its name, and is loaded once for each realm. An `Err` is thrown to the importer.
///
/// ```
/// use smallblock::{Context, Isolate, ModuleLoader, Result, Scope};
///
/// struct Greetings;
///
/// impl ModuleLoader for Greetings {
///     fn resolve(&self, _: &mut Scope, specifier: &str, _referrer: Option<&str>) -> Result<String> {
///         Ok(specifier.to_uppercase())
///     }
///
///     fn load(&self, _: &mut Scope, name: &str) -> Result<String> {
///         Ok(format!("export default {name:?}"))
///     }
/// }
///
/// let mut js = Isolate::new()?;
/// js.set_module_loader(Greetings);
/// let exports = js.run_module("main", "import word from 'hi'; export const text = word + '!'")?;
/// assert_eq!(exports.get(&mut js, "text")?.to::<String>(&mut js)?, "HI!");
/// # Ok::<(), smallblock::Error>(())
/// ```
pub trait ModuleLoader: Send + Sync + 'static {
    /// The name of the module that `specifier` means. `referrer` is the name of the module or script that asks, which
    /// is missing only for eval code that no script made.
    fn resolve(&self, cx: &mut Scope, specifier: &str, referrer: Option<&str>) -> Result<String>;

    /// The text of a module that [`ModuleLoader::resolve`] named: JavaScript, or JSON if it is imported as that.
    fn load(&self, cx: &mut Scope, name: &str) -> Result<String>;

    /// Fills in a module's `import.meta` before its first use. By default it stays empty.
    fn initialize_meta(&self, cx: &mut Scope, name: &str, meta: &Value) -> Result<()> {
        _ = (cx, name, meta);
        Ok(())
    }
}

#[derive(Default)]
struct Installed(Option<Arc<dyn ModuleLoader>>);

pub(crate) fn install(vm: &mut Vm, loader: Arc<dyn ModuleLoader>) {
    vm.extension::<Installed>().0 = Some(loader);
    vm.extension::<Host>().0 = Some(Hooks {
        resolve: |vm, specifier, referrer| ask(vm, |loader, cx| loader.resolve(cx, specifier, referrer)),
        load: |vm, name| ask(vm, |loader, cx| loader.load(cx, name)),
        initialize_meta: |vm, name, meta| {
            let meta = Value::root(vm, meta.into());
            ask(vm, |loader, cx| loader.initialize_meta(cx, name, &meta))
        },
    });
}

fn ask<T>(vm: &mut Vm, question: impl FnOnce(&dyn ModuleLoader, &mut Scope) -> Result<T>) -> JsResult<T> {
    let loader = vm.extension::<Installed>().0.clone().expect("installed with the hooks");
    function::guarded(vm, |cx| question(&*loader, cx))?.map_err(|error| error.throw(vm))
}
