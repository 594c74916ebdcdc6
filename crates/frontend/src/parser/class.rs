//! Classes.
//!
//! Fields and static blocks become the bodies of two hidden functions, one for instances and one for the class. Their
//! text is scattered, so their references are set aside until the class ends, and they are compiled with the class.

use smallblock_bytecode::FunctionKind;

use super::function::Head;
use super::primary::starts_key;
use super::{Parsed, Parser};
use crate::ast::{
    Block, Body, Class, ClassElement, Code, Context, ElementKind, Function, Key, Method, MethodKind, Summary,
};
use crate::lexer::Tok;
use crate::names::{NO_POSITION, Name};
use crate::scope::{Conflict, Kind, Reference, ScopeKind};
use crate::source::Span;

const INITIALIZER: Context =
    Context(Context::STRICT.0 | Context::NEW_TARGET.0 | Context::SUPER_PROPERTY.0 | Context::NO_ARGUMENTS.0);

/// What is gathered while reading a class body.
#[derive(Default)]
struct Members<'z> {
    is_derived: bool,
    constructor: Option<&'z Function<'z>>,
    constructor_references: Vec<Reference>,
    /// For the instance and the static initializer. One that is not needed has none.
    initializer_references: [Vec<Reference>; 2],
    computed_fields: u32,
}

impl Members<'_> {
    fn constructor_kind(&self) -> FunctionKind {
        if self.is_derived { FunctionKind::DerivedConstructor } else { FunctionKind::BaseConstructor }
    }
}

impl<'z> Parser<'_, '_, 'z> {
    pub(super) fn class(&mut self, is_declaration: bool) -> Parsed<&'z Class<'z>> {
        self.check_stack()?;
        let start = self.start();
        let outer_context = self.function.context;
        self.function.context = outer_context | Context::STRICT;
        self.advance();
        let at = self.start();
        let is_named = is_declaration || !matches!(self.kind(), Tok::Extends | Tok::LeftBrace);
        let name = if is_named { self.binding_identifier()? } else { Name::NONE };
        if is_declaration {
            self.declare(name, Kind::Let, at)?;
        }
        self.scopes.open(ScopeKind::Block);
        if is_named {
            self.scopes.add(name, Kind::Const, at);
        }
        let outer_cover_error = self.cover_error.take();
        let heritage = if self.eat(Tok::Extends) { Some(self.left_hand_side()?) } else { None };
        self.check_cover()?;
        self.cover_error = outer_cover_error;

        self.expect(Tok::LeftBrace)?;
        self.scopes.open(ScopeKind::Block);
        let mut members = Members { is_derived: heritage.is_some(), ..Members::default() };
        let mut elements = self.list();
        while !self.eat(Tok::RightBrace) {
            if !self.eat(Tok::Semicolon) {
                elements.extend(self.class_element(&mut members)?);
            }
        }
        let elements = elements.into_bump_slice();
        let span = self.span_from(start);
        let instance_initializer = self.initializer(&members, elements, false, span)?;
        let static_initializer = self.initializer(&members, elements, true, span)?;
        let constructor = self.constructor(&members, instance_initializer.is_some(), span)?;
        let body_scope = self.close_scope()?;
        let name_scope = self.close_scope()?;
        self.function.context = outer_context;
        Ok(self.zone.alloc(Class {
            name,
            name_scope,
            body_scope,
            heritage,
            constructor,
            elements,
            instance_initializer,
            static_initializer,
            span,
        }))
    }

    /// Gives nothing for the constructor.
    fn class_element(&mut self, members: &mut Members<'z>) -> Parsed<Option<ClassElement<'z>>> {
        let is_static = self.at_word(Name::STATIC) && {
            let next = self.lexer.peek(1).kind;
            starts_key(next) || matches!(next, Tok::Star | Tok::LeftBrace)
        };
        if is_static {
            self.advance();
            if self.at(Tok::LeftBrace) {
                let kind = ElementKind::StaticBlock(self.static_block(members)?);
                return Ok(Some(ClassElement { key: Key::None, is_static, kind }));
            }
        }
        let start = self.start();
        let modifiers = self.modifiers();
        let token = self.token();
        let key = if self.eat(Tok::PrivateName) { Key::Private(token.name) } else { self.property_key()? };
        let is_field = modifiers.is_empty() && !self.at(Tok::LeftParen);
        let is_constructor = self.key_is(key, Name::CONSTRUCTOR);
        if matches!(key, Key::Private(Name::PRIVATE_CONSTRUCTOR)) || (is_field && is_constructor) {
            return self.fail(token.span(), "Classes may not have a field named 'constructor'");
        }
        if is_static && self.key_is(key, Name::PROTOTYPE) {
            return self.fail(token.span(), "Classes may not have a static property named 'prototype'");
        }
        if let Key::Private(name) = key {
            let kind = match modifiers.kind {
                _ if is_field => Kind::PrivateField,
                MethodKind::Method => Kind::PrivateMethod,
                MethodKind::Getter => Kind::PrivateGetter,
                MethodKind::Setter => Kind::PrivateSetter,
            };
            self.declare_private(name, kind, is_static, token.start)?;
            if is_field || !is_static {
                let mark = self.scopes.mark();
                self.scopes.reference(name);
                self.set_aside(members, is_static, mark);
            }
        }
        if is_field {
            return Ok(Some(ClassElement { key, is_static, kind: self.field(members, key, is_static)? }));
        }
        if is_constructor && !is_static {
            if !modifiers.is_empty() {
                return self.fail(token.span(), "Class constructor may not be an accessor, a generator or async");
            }
            if members.constructor.is_some() {
                return self.fail(token.span(), "A class may only have one constructor");
            }
            let mark = self.scopes.mark();
            members.constructor = Some(self.function(self.head(members.constructor_kind(), start, false, false))?);
            members.constructor_references.extend(self.scopes.references.drain(mark as usize..));
            return Ok(None);
        }
        let head = self.head(FunctionKind::Method, start, modifiers.is_async, modifiers.is_generator);
        Ok(Some(ClassElement { key, is_static, kind: ElementKind::Method(self.method(head, modifiers.kind)?) }))
    }

    fn declare_private(&mut self, name: Name, kind: Kind, is_static: bool, at: u32) -> Parsed<()> {
        let Some(earlier) = self.scopes.local(name) else {
            self.scopes.add(name, kind, at).is_static = is_static;
            return Ok(());
        };
        match (earlier.kind, kind) {
            (Kind::PrivateGetter, Kind::PrivateSetter) | (Kind::PrivateSetter, Kind::PrivateGetter)
                if earlier.is_static == is_static =>
            {
                earlier.kind = Kind::PrivateAccessor;
                Ok(())
            }
            _ => self.redeclared(Conflict { name, at }),
        }
    }

    /// Gives the references since `mark` to an initializer.
    fn set_aside(&mut self, members: &mut Members, is_static: bool, mark: u32) {
        self.scopes.reference(Name::THIS);
        members.initializer_references[usize::from(is_static)].extend(self.scopes.references.drain(mark as usize..));
    }

    fn field(&mut self, members: &mut Members, key: Key, is_static: bool) -> Parsed<ElementKind<'z>> {
        let mark = self.scopes.mark();
        let mut key_variable = Name::NONE;
        if matches!(key, Key::Computed(_)) {
            members.computed_fields += 1;
            key_variable = self.lexer.names.intern(format!(".key{}", members.computed_fields).as_bytes(), NO_POSITION);
            self.scopes.add(key_variable, Kind::Hidden, 0);
            self.scopes.reference(key_variable);
        }
        let outer = self.enter_function(INITIALIZER);
        let value = if self.eat(Tok::Assign) { Some(self.assignment(false)?) } else { None };
        self.leave_function(outer);
        self.semicolon()?;
        self.set_aside(members, is_static, mark);
        Ok(ElementKind::Field { value, key_variable })
    }

    fn static_block(&mut self, members: &mut Members) -> Parsed<Block<'z>> {
        let mark = self.scopes.mark();
        let outer = self.enter_function(INITIALIZER | Context::AWAIT_RESERVED);
        self.scopes.open(ScopeKind::Var);
        let block = self.block_contents()?;
        self.leave_function(outer);
        self.set_aside(members, true, mark);
        Ok(block)
    }

    fn initializer(
        &mut self,
        members: &Members,
        elements: &'z [ClassElement<'z>],
        is_static: bool,
        span: Span,
    ) -> Parsed<Option<Method<'z>>> {
        let references = &members.initializer_references[usize::from(is_static)];
        if references.is_empty() {
            return Ok(None);
        }
        let mark = self.scopes.mark();
        self.scopes.references.extend_from_slice(references);
        let head = Head { context: INITIALIZER, ..self.head(FunctionKind::Method, span.start, false, false) };
        let function = self.hidden_function(&head, Code::Initializer { elements, is_static }, mark, span)?;
        Ok(Some(Method { kind: MethodKind::Method, function, home: self.home_scope(mark)? }))
    }

    fn constructor(&mut self, members: &Members<'z>, has_fields: bool, span: Span) -> Parsed<Method<'z>> {
        let mark = self.scopes.mark();
        self.scopes.references.extend_from_slice(&members.constructor_references);
        let function = match members.constructor {
            Some(function) => function,
            None => {
                if members.is_derived {
                    self.reference_super_call();
                }
                let head = self.head(members.constructor_kind(), span.start, false, false);
                self.hidden_function(&head, Code::DefaultConstructor, mark, span)?
            }
        };
        self.scopes.open_from(ScopeKind::Block, mark);
        self.declare_if_mentioned(Name::HOME);
        self.scopes.add(Name::FIELDS, if has_fields { Kind::Hidden } else { Kind::Absent }, 0);
        Ok(Method { kind: MethodKind::Method, function, home: self.close_scope()? })
    }

    /// Makes a function with no text of its own, whose references are those since `mark`.
    fn hidden_function(&mut self, head: &Head, code: Code<'z>, mark: u32, span: Span) -> Parsed<&'z Function<'z>> {
        self.scopes.open_from(ScopeKind::Var, mark);
        let (scope, maps_arguments) = self.close_function_scope(head, true)?;
        let body = Body { parameters: &[], scope, var_scope: None, code, maps_arguments, assignments: &[] };
        let summary = Summary { span, context: head.context, ..Summary::default() };
        Ok(self.finish_function(head, summary, Some(self.zone.alloc(body)), mark))
    }
}
