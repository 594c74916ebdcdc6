//! What a module imports and exports.
//!
//! Each imported or exported binding lives in a *cell*, which is a context of one variable. The module's code is a
//! closure over a context of cells, so linking an import is copying a cell, and reading one takes two loads.

use smallblock_bytecode::CompiledFunction;

pub struct CompiledModule {
    /// Creates the module's functions, then suspends and returns its coroutine. Resuming that evaluates the module.
    pub code: CompiledFunction,
    pub interface: ModuleInterface,
}

#[derive(Default)]
pub struct ModuleInterface {
    /// In source order.
    pub requests: Vec<ModuleRequest>,
    /// Each import, with the cell that stands for it.
    pub imports: Vec<(ImportedName, u32)>,
    /// The module's own variables, by their exported names.
    pub local_exports: Vec<(String, u32)>,
    pub indirect_exports: Vec<(String, ImportedName)>,
    /// The requests of `export * from`.
    pub star_exports: Vec<u32>,
    /// Cell 0 is kept for the module's namespace object.
    pub cell_count: u32,
    pub has_top_level_await: bool,
}

pub struct ModuleRequest {
    pub specifier: String,
    pub attributes: Vec<(String, String)>,
}

#[derive(Clone)]
pub struct ImportedName {
    pub request: u32,
    /// `None` for the namespace object.
    pub name: Option<String>,
}
