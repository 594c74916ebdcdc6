//! Smallblock, a JavaScript engine.
//!
//! An [`Isolate`] is a heap with a global object. A [`Value`] is an owned handle that keeps its target alive, and every
//! operation on one takes the [`Context`] that it belongs to: the isolate or, in a host function, a [`Scope`].
//!
//! ```
//! use smallblock::{Context, Isolate};
//!
//! let mut js = Isolate::new()?;
//! js.set_function("double", |cx, args| Ok(args.get(0).to::<f64>(cx)? * 2.0))?;
//! let volume = js.eval("level => double(level) + 1")?;
//! let result = volume.call(&mut js, &[5.into()])?;
//! assert_eq!(result.to::<f64>(&mut js)?, 11.0);
//! # Ok::<(), smallblock::Error>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod context;
mod convert;
mod error;
mod function;
mod inspect;
mod isolate;
mod module;
mod script;
mod shared_memory;
mod value;

pub use context::{Context, Scope};
pub use convert::{FromJs, IntoJs};
pub use error::{Error, Exception, Location, Result, Termination};
pub use function::Arguments;
pub use inspect::{Content, Internals, Property};
pub use isolate::{Builder, Isolate, Tier};
pub use module::ModuleLoader;
pub use shared_memory::SharedMemory;
pub use value::{Type, Value};
