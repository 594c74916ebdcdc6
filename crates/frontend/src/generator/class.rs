//! Classes and private members.

use smallblock_bytecode::{ErrorCode, Reg, Runtime, SlotKind, Text};

use super::binding::Initialized;
use super::expression::Naming;
use super::literal::method_name;
use super::{Generator, text_from_str};
use crate::ast::{Class, ClassElement, Context, ElementKind, Expr, Key, MethodKind};
use crate::names::Name;
use crate::scope::Kind;

/// The slots of a private method's binding, after its brand.
const GETTER: u16 = 1;
const SETTER: u16 = 2;

/// The names of the private methods and accessors on one side of a class, which share a brand.
fn private_methods(elements: &[ClassElement], is_static: bool) -> impl Iterator<Item = Name> {
    elements.iter().filter_map(move |element| match (element.key, element.kind) {
        (Key::Private(name), ElementKind::Method(_)) if element.is_static == is_static => Some(name),
        _ => None,
    })
}

impl<'a> Generator<'_, 'a> {
    /// An anonymous class may be named after the key in `name_key`.
    #[inline(never)]
    pub(super) fn class(&mut self, class: &'a Class<'a>, name: Text, name_key: Option<Reg>, dst: Reg) {
        let top = self.top;
        let (constructor, prototype) = (self.temporary(), self.temporary());
        let outer_context = self.context;
        self.context = outer_context | Context::STRICT;
        let mark = self.enter_scope(class.name_scope);
        let binding = (class.name != Name::NONE).then_some(mark.bindings);
        let outer_binding = std::mem::replace(&mut self.class_binding, binding);
        match class.heritage {
            Some(heritage) => self.value(heritage, prototype),
            None => self.out.emit_load_hole(prototype),
        }
        self.enter_scope(class.body_scope);
        self.create_private_names(class, &name);
        self.with_class_initialized(|g| g.class_constructor(class, name, name_key, [constructor, prototype]));
        for element in class.elements {
            let home = if element.is_static { constructor } else { prototype };
            self.with_temporaries(|g| g.class_element(element, home));
        }
        if binding.is_some() {
            self.initialize(class.name, constructor);
        }
        self.add_brand(class.elements, true, constructor);
        if let Some(initializer) = class.static_initializer {
            let window = self.window();
            self.method_closure(initializer, text_from_str("<static_initializer>"), constructor, window.callee());
            self.copy(window.this(), constructor);
            self.emit_call(window, prototype);
        }
        self.leave_scope(mark);
        (self.context, self.class_binding) = (outer_context, outer_binding);
        self.copy(dst, constructor);
        self.top = top;
    }

    /// Nothing can call a class's methods before its name is bound, so their closures need not check it.
    pub(super) fn with_class_initialized(&mut self, create_closures: impl FnOnce(&mut Self)) {
        let binding = self.class_binding;
        binding.inspect(|&index| self.binding_mut(index).initialized = Initialized::Yes);
        create_closures(self);
        binding.inspect(|&index| self.binding_mut(index).initialized = Initialized::No);
    }

    fn new_private_name(&mut self, description: Text, dst: Reg) {
        self.load_string(dst, description);
        self.runtime(Runtime::NewPrivateName, &[dst], Some(dst));
    }

    fn create_private_names(&mut self, class: &Class, class_name: &Text) {
        for element in class.elements {
            if let (Key::Private(name), ElementKind::Field { .. }) = (element.key, element.kind) {
                self.write_with(self.hidden(name), |g, key| g.new_private_name(g.name_text(name), key));
            }
        }
        for is_static in [false, true] {
            let (top, mut brand) = (self.top, None);
            for name in private_methods(class.elements, is_static) {
                let brand = *brand.get_or_insert_with(|| {
                    let brand = self.temporary();
                    self.new_private_name(class_name.clone(), brand);
                    brand
                });
                self.write_unchecked(self.hidden(name), brand);
            }
            self.top = top;
        }
    }

    /// `prototype` comes in with the parent class.
    fn class_constructor(&mut self, class: &'a Class<'a>, name: Text, name_key: Option<Reg>, registers: [Reg; 2]) {
        let [constructor, prototype] = registers;
        let mark = self.enter_scope(class.constructor.home);
        let is_field =
            |element: &&ClassElement| !element.is_static && matches!(element.kind, ElementKind::Field { .. });
        let field_count = class.elements.iter().filter(is_field).count().try_into().unwrap_or(u8::MAX);
        self.closure_with(class.constructor.function, name, constructor, |stub| {
            (stub.start, stub.end) = (class.span.start, class.span.end);
            stub.expected_properties = stub.expected_properties.saturating_add(field_count);
        });
        let own = |name| self.lookup(name).filter(|&index| index >= mark.bindings).map(|index| self.binding(index));
        let (home, fields) = (own(Name::HOME), own(Name::FIELDS));
        // The initializer is outside the constructor's scope.
        self.unbind(mark.bindings);
        name_key.inspect(|&key| self.runtime(Runtime::SetFunctionName, &[constructor, key], None));
        self.point_at(class.heritage.map_or(class.span, |heritage| heritage.span));
        self.runtime(Runtime::CreateClass, &registers, Some(prototype));
        home.inspect(|&home| self.write_unchecked(home, prototype));
        if let (Some(initializer), Some(fields)) = (class.instance_initializer, fields) {
            let name = text_from_str("<instance_members_initializer>");
            self.write_with(fields, |g, closure| g.method_closure(initializer, name, prototype, closure));
        }
        self.leave_scope(mark);
    }

    fn class_element(&mut self, element: &ClassElement<'a>, home: Reg) {
        match (element.key, element.kind) {
            (Key::Private(name), ElementKind::Method(method)) => {
                let slot = self.hidden(name).plus(if method.kind == MethodKind::Setter { SETTER } else { GETTER });
                let name = method_name(method.kind, &self.name_text(name));
                self.with_class_initialized(|g| g.write_with(slot, |g, dst| g.method_closure(method, name, home, dst)));
            }
            (key, ElementKind::Method(method)) => self.define_method(home, key, method, true),
            (key @ Key::Computed(_), ElementKind::Field { key_variable, .. }) => {
                let key = self.push_key(key);
                self.write_unchecked(self.hidden(key_variable), key);
            }
            _ => {}
        }
    }

    fn add_brand(&mut self, elements: &[ClassElement], is_static: bool, object: Reg) {
        let Some(name) = private_methods(elements, is_static).next() else { return };
        self.with_temporaries(|g| {
            let (brand, value) = (g.binding_operand(g.hidden(name)), g.undefined_operand());
            let slot = g.slot(SlotKind::Keyed);
            g.out.emit_define_private(object, brand, value, slot);
        });
    }

    /// The body of a class's instance or static initializer.
    pub(super) fn initializer_code(&mut self, elements: &'a [ClassElement<'a>], is_static: bool) {
        if !is_static {
            self.add_brand(elements, false, Reg::THIS);
        }
        for element in elements.iter().filter(|element| element.is_static == is_static) {
            match element.kind {
                ElementKind::Field { value, key_variable } => {
                    self.with_temporaries(|g| g.define_field(element.key, key_variable, value));
                }
                ElementKind::StaticBlock(block) => {
                    let mark = self.enter_scope(block.scope);
                    self.initialize_vars(mark);
                    self.hoist_functions(block.statements);
                    self.statements(block.statements);
                    self.leave_scope(mark);
                }
                ElementKind::Method(_) => {}
            }
        }
    }

    fn define_field(&mut self, key: Key<'a>, key_variable: Name, value: Option<&'a Expr<'a>>) {
        let naming = match (self.key_text(key), key) {
            (Some(text), _) => Naming::Text(text),
            (None, Key::Computed(_)) => Naming::Key(self.binding_operand(self.hidden(key_variable))),
            (None, _) => Naming::Key(self.push_key(key)),
        };
        let Key::Private(name) = key else { return self.define_property(Reg::THIS, naming, value) };
        let (value, key) = (self.initial_value(&naming, value), self.binding_operand(self.hidden(name)));
        let slot = self.slot(SlotKind::Keyed);
        self.out.emit_define_private(Reg::THIS, key, value, slot);
    }

    /// In a constructor: runs the class's instance initializer, if it has one.
    pub(super) fn initialize_fields(&mut self, this: Reg) {
        let initializer = self.hidden(Name::FIELDS);
        if initializer.kind != Kind::Absent {
            self.with_temporaries(|g| {
                let window = g.window();
                g.read(initializer, window.callee());
                g.copy(window.this(), this);
                g.emit_call(window, window.callee());
            });
        }
    }

    /// Reads a private field, or for a method the brand, which throws if `object` lacks it.
    fn get_private_slot(&mut self, object: Reg, name: Name, dst: Reg) {
        let (key, slot) = (self.binding_operand(self.hidden(name)), self.slot(SlotKind::Keyed));
        self.out.emit_get_private(object, key, slot, dst);
    }

    pub(super) fn get_private(&mut self, object: Reg, name: Name, dst: Reg) {
        let binding = self.hidden(name);
        if binding.kind == Kind::PrivateField {
            return self.get_private_slot(object, name, dst);
        }
        let spare = self.temporary();
        self.get_private_slot(object, name, spare);
        match binding.kind {
            Kind::PrivateMethod => self.read(binding.plus(GETTER), dst),
            Kind::PrivateSetter => self.throw_error(ErrorCode::PrivateWithoutGetter, name),
            _ => {
                self.read(binding.plus(GETTER), spare);
                self.call_registers(spare, object, &[], dst);
            }
        }
    }

    pub(super) fn set_private(&mut self, object: Reg, name: Name, value: Reg) {
        let binding = self.hidden(name);
        if binding.kind == Kind::PrivateField {
            let (key, slot) = (self.binding_operand(binding), self.slot(SlotKind::Keyed));
            return self.out.emit_set_private(object, key, value, slot);
        }
        let spare = self.temporary();
        self.get_private_slot(object, name, spare);
        match binding.kind {
            Kind::PrivateMethod => self.throw_error(ErrorCode::PrivateMethodNotWritable, name),
            Kind::PrivateGetter => self.throw_error(ErrorCode::PrivateWithoutSetter, name),
            _ => {
                self.read(binding.plus(SETTER), spare);
                self.call_registers(spare, object, &[value], spare);
            }
        }
    }

    #[inline(never)]
    pub(super) fn private_in(&mut self, name: Name, object: &'a Expr<'a>, dst: Reg) {
        let value = self.operand_for(object, dst);
        let (key, slot) = (self.binding_operand(self.hidden(name)), self.slot(SlotKind::Keyed));
        self.out.position(object.span.start);
        self.out.emit_has(key, value, slot, dst);
    }
}
