//! Short descriptions of values for error messages. None runs a script or throws.

use smallblock_numeric::{bigint, number};

use crate::{JsString, Object, Unpacked, Value, Vm};

const MAX_QUOTED_UNITS: usize = 200;

impl Vm {
    /// A string's text, cut short if it is long.
    pub fn describe_text(&mut self, string: JsString) -> String {
        let Ok(flat) = string.flatten(self) else { return "...".into() };
        let units = flat.units(self);
        let ellipsis = if units.len() > MAX_QUOTED_UNITS { "..." } else { "" };
        format!("{}{ellipsis}", units.slice(0..units.len().min(MAX_QUOTED_UNITS)))
    }

    /// The source text that the running instruction's position marks, such as a callee, if it is short and simple.
    pub(crate) fn subject_text(&self) -> Option<String> {
        let info = self.frame.info(self);
        let (script, position) = (info.user_script(self)?, info.position_of(self, self.pc));
        let range = position.subject_start as usize..position.subject_end as usize;
        let text = (1..MAX_QUOTED_UNITS).contains(&range.len()).then(|| script.text(self).units(self).slice(range))?;
        Some(text.to_string().lines().map(str::trim).collect())
    }
}

impl Object {
    /// The name of the function that made it, as far as can be told without running a script.
    pub fn constructor_name(self, vm: &mut Vm) -> Option<String> {
        let constructor = self.peek(vm, vm.names.constructor)?.as_function(vm)?;
        Some(vm.describe_text(constructor.peek_name(vm))).filter(|name| !name.is_empty())
    }
}

impl crate::Function {
    /// The `name` property if it is a plain string, and otherwise the name in the source.
    pub fn peek_name(self, vm: &Vm) -> JsString {
        self.peek(vm, vm.names.name).and_then(Value::as_string).unwrap_or(self.info(vm).name(vm))
    }
}

impl Value {
    /// With strings in quotes.
    pub fn describe(self, vm: &mut Vm) -> String {
        let text = self.describe_bare(vm);
        if self.is_string() { format!("\"{text}\"") } else { text }
    }

    pub fn describe_bare(self, vm: &mut Vm) -> String {
        match self.unpack() {
            Unpacked::Undefined => "undefined".into(),
            Unpacked::Null => "null".into(),
            Unpacked::Bool(value) => value.to_string(),
            Unpacked::Number(value) => number::to_string(value, &mut Default::default()).into(),
            Unpacked::String(string) => vm.describe_text(string),
            Unpacked::Symbol(symbol) => {
                format!("Symbol({})", symbol.description(vm).map_or_else(String::new, |text| vm.describe_text(text)))
            }
            Unpacked::BigInt(value) if value.len(vm) <= 8 => bigint::to_string(value.view(vm), 10),
            Unpacked::BigInt(_) => "a BigInt".into(),
            Unpacked::Object(object) => match object.as_function(vm) {
                Some(function) => format!("function {}", function.info(vm).describe(vm)),
                None => format!("#<{}>", object.constructor_name(vm).as_deref().unwrap_or("Object")),
            },
        }
    }
}
