//! The property names and symbols that Rust code uses, interned once in the image.

use crate::string::text_flags;
use crate::{JsResult, JsString, Key, Symbol, Units, Vm};

macro_rules! names {
    (strings { $($string:ident $(= $text:literal)?,)* } symbols { $($symbol:ident = $description:literal,)* }) => {
        /// Read as `vm.names.length`. Add a row when you need another.
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct Names { $(pub $string: Key,)* $(pub $symbol: Key,)* }

        impl Names {
            pub(crate) fn create(vm: &mut Vm) -> JsResult<Names> {
                Ok(Names {
                    $($string: vm.key([$($text,)? stringify!($string)][0])?,)*
                    $($symbol: well_known_symbol(vm, $description)?,)*
                })
            }

            /// Each well-known symbol, with its name as a property of `Symbol`.
            pub fn well_known_symbols(&self) -> impl Iterator<Item = (&'static str, Key)> + use<> {
                [$(($description, self.$symbol)),*].into_iter()
            }
        }
    };
}

fn well_known_symbol(vm: &mut Vm, name: &str) -> JsResult<Key> {
    let description = JsString::from_str(vm, &format!("Symbol.{name}"))?;
    Ok(Symbol::new(vm, Some(description))?.into())
}

impl Vm {
    /// The private symbol that the standard library spells `$$name`, for an internal slot kept as a property.
    pub fn internal_key(&mut self, name: Units) -> JsResult<Key> {
        let name = self.atom(name)?;
        Ok(Symbol::registered(self, name, text_flags::PRIVATE)?.into())
    }
}

names! {
    strings {
        empty = "",
        add,
        apply,
        bigint,
        boolean,
        bound_prefix = "bound ",
        callee,
        cause,
        configurable,
        construct,
        constructor,
        default,
        define_property = "defineProperty",
        delete_property = "deleteProperty",
        done,
        dot_all = "dotAll",
        enumerable,
        exec,
        error_name = "Error",
        false_ = "false",
        flags,
        function,
        get,
        get_own_property_descriptor = "getOwnPropertyDescriptor",
        get_prototype_of = "getPrototypeOf",
        global,
        groups,
        has,
        has_indices = "hasIndices",
        ignore_case = "ignoreCase",
        index,
        indices,
        input,
        is_extensible = "isExtensible",
        join,
        last_index = "lastIndex",
        length,
        message,
        multiline,
        name,
        next,
        null,
        number,
        object,
        own_keys = "ownKeys",
        prevent_extensions = "preventExtensions",
        prototype,
        proxy,
        raw,
        raw_json = "rawJSON",
        return_ = "return",
        revoke,
        set,
        set_prototype_of = "setPrototypeOf",
        source,
        stack,
        stack_trace_limit = "stackTraceLimit",
        sticky,
        string,
        symbol,
        then,
        throw,
        to_iso_string = "toISOString",
        to_json = "toJSON",
        to_string = "toString",
        true_ = "true",
        undefined,
        unicode,
        unicode_sets = "unicodeSets",
        value,
        value_of = "valueOf",
        writable,
    }
    symbols {
        symbol_async_dispose = "asyncDispose",
        symbol_async_iterator = "asyncIterator",
        symbol_dispose = "dispose",
        symbol_has_instance = "hasInstance",
        symbol_is_concat_spreadable = "isConcatSpreadable",
        symbol_iterator = "iterator",
        symbol_match = "match",
        symbol_match_all = "matchAll",
        symbol_replace = "replace",
        symbol_search = "search",
        symbol_species = "species",
        symbol_split = "split",
        symbol_to_primitive = "toPrimitive",
        symbol_to_string_tag = "toStringTag",
        symbol_unscopables = "unscopables",
    }
}
