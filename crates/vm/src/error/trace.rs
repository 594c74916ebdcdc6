//! Stack traces. An error records its frames when it is made, and formats them when `stack` is first read.

use crate::shape::Transition;
use crate::*;

/// A trace is an error's name and message, then each frame's function and `pc`.
const FIRST_FRAME: u32 = 2;
const MAX_FRAMES: f64 = 200.0;

pub struct SourceLocation {
    pub file: String,
    /// Both count from 1.
    pub line: u32,
    pub column: u32,
    pub source_line: String,
}

impl Vm {
    /// The innermost frames of scripts, below that of `constructor` if it is running.
    pub(super) fn capture_trace(&mut self, error: Object, constructor: Option<Object>) -> JsResult<Value> {
        let limit = self.intrinsic(Intrinsic::Error).peek(self, self.names.stack_trace_limit);
        let Some(limit) = limit.and_then(Value::as_number) else { return Ok(Value::UNDEFINED) };
        let mut trace = List::default();
        for key in [self.names.name, self.names.message] {
            trace.push(self, error.peek(self, key).filter(|value| !value.is_object()).unwrap_or(Value::UNDEFINED))?;
        }
        let is_constructor = |(frame, _): (Frame, u32)| Some(*frame.callee()) == constructor;
        let skipped = constructor.and_then(|_| self.frames().take(MAX_FRAMES as usize).position(is_constructor));
        for (frame, pc) in self.frames().skip(skipped.map_or(0, |depth| depth + 1)) {
            if (trace.len() - FIRST_FRAME) / 2 >= limit.min(MAX_FRAMES) as u32 {
                break;
            }
            let info = frame.info(self);
            if info.user_script(self).is_some() {
                trace.push(self, Value::cell(info))?;
                trace.push(self, Value::int(pc.wrapping_sub(info.code_start(self)) as i32))?;
            }
        }
        trace.into_value_array(self).map(Value::cell)
    }

    fn format_trace(&mut self, trace: ValueArray) -> JsResult<JsString> {
        let mut text = StringBuilder::default();
        let part = |vm: &mut Vm, index, default| match trace.get(vm, index) {
            value if value.is_undefined() || value.as_symbol().is_some() => Ok(vm.name_string(default)),
            value => value.to_string(vm),
        };
        let (name, message) = (part(self, 0, self.names.error_name)?, part(self, 1, self.names.empty)?);
        text.push_string(self, name)?;
        if !name.is_empty(self) && !message.is_empty(self) {
            text.push_str(": ");
        }
        text.push_string(self, message)?;
        for index in (FIRST_FRAME..trace.len(self)).step_by(2) {
            let (Some(info), Some(offset)) =
                (trace.get(self, index).as_cell::<FunctionInfo>(), trace.get(self, index + 1).as_int())
            else {
                continue;
            };
            let Some(script) = info.script(self) else { continue };
            let at = info.position_of(self, info.code_start(self).wrapping_add(offset as u32)).at;
            let (line, range) = script.line_at(self, at)?;
            let place = format!("{}:{line}:{}", script.name(self).to_rust(self)?, at.saturating_sub(range.start) + 1);
            match self.describe_text(info.name(self)) {
                name if name.is_empty() => text.push_str(&format!("\n    at {place}")),
                name => text.push_str(&format!("\n    at {name} ({place})")),
            }
        }
        text.finish(self)
    }

    /// Where the last exception was thrown, or the place of the last syntax error.
    pub fn throw_location(&mut self) -> JsResult<Option<SourceLocation>> {
        let thrown =
            self.roots.thrown_in.and_then(|info| Some((info.script(self)?, info.position_of(self, self.thrown_at).at)));
        let Some((script, at)) = self.roots.syntax_error_in.map(|script| (script, self.thrown_at)).or(thrown) else {
            return Ok(None);
        };
        let (line, range) = script.line_at(self, at)?;
        let text = script.text(self).units(self).slice(range.start as usize..range.end as usize).to_string();
        let source_line = text.trim_end_matches(['\n', '\r', '\u{2028}', '\u{2029}']).into();
        Ok(Some(SourceLocation {
            file: script.name(self).to_rust(self)?,
            line,
            column: at.saturating_sub(range.start) + 1,
            source_line,
        }))
    }
}

impl Object {
    pub(crate) fn read_stack(self, vm: &mut Vm, position: u32) -> JsResult<Value> {
        if let Some(trace) = self.property_at(vm, position).as_cell() {
            let text = vm.format_trace(trace)?;
            self.set_property_at(vm, position, text.into())?;
        }
        Ok(self.property_at(vm, position))
    }

    /// `Error.captureStackTrace(self, constructor)`
    pub fn capture_stack_trace(self, vm: &mut Vm, constructor: Option<Object>) -> JsResult<()> {
        let key = vm.names.stack;
        self.define_own_value(vm, key, Value::UNDEFINED, Attributes::HIDDEN)?;
        let trace = vm.capture_trace(self, constructor)?;
        if let crate::object::Place::Table(position, _) = self.place(vm, key) {
            self.change_shape(vm, Transition::Reconfigure(key, Attributes::HIDDEN | Attributes::COMPUTED))?;
            self.set_property_at(vm, position, trace)?;
        }
        Ok(())
    }
}
