//! The entry points: whole scripts, eval code, and single functions.

use smallblock_bytecode::FunctionKind;

use super::function::Head;
use super::{Parsed, Parser};
use crate::ast::{Body, Code, Context, Function, Summary};
use crate::blob::{LazyFunction, OuterVariable};
use crate::lexer::Tok;
use crate::names::{NO_POSITION, Name};
use crate::scope::{Kind, Link, Scope, ScopeKind};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Script,
    /// The engine's own library.
    Builtin,
    Eval,
}

impl<'z> Parser<'_, '_, 'z> {
    /// `context` and `outer` describe the site of a direct eval.
    pub fn program(&mut self, goal: Goal, context: Context, outer: &[OuterVariable]) -> Parsed<&'z Function<'z>> {
        self.function.context = context | Context::STRICT.when(goal == Goal::Builtin);
        self.lexer.seek(0);
        self.scopes.open(ScopeKind::Script);
        let statements = self.body_statements(Tok::End, true)?;
        match goal {
            Goal::Script => {}
            Goal::Eval if !self.is_strict() => self.scopes.set_kind(ScopeKind::SloppyEval),
            Goal::Eval | Goal::Builtin => self.scopes.set_kind(ScopeKind::Var),
        }
        self.scopes.hoist_block_functions(Name::NONE);
        if self.scopes.mentions().has(Name::THIS) && !outer.iter().any(|variable| variable.name == Name::THIS) {
            self.scopes.add(Name::THIS, Kind::Hidden, 0);
        }
        let scope = self.close_scope()?;
        self.check_free_names(goal, outer)?;
        Ok(self.top_level(scope, Code::Program { statements, is_eval: goal == Goal::Eval }))
    }

    pub fn dynamic_function(&mut self, parameters_end: u32) -> Parsed<&'z Function<'z>> {
        self.lexer.seek(0);
        self.required_parameters_end = Some(parameters_end);
        self.likely_called_at = 0;
        let is_async = self.at_word(Name::ASYNC);
        if is_async {
            self.advance();
        }
        self.expect(Tok::Function)?;
        let is_generator = self.eat(Tok::Star);
        let name = self.identifier()?;
        let function = self.function(Head { name, ..self.head(FunctionKind::Normal, 0, is_async, is_generator) })?;
        if function.summary.span.end as usize != self.lexer.source.len() {
            return self.fail(self.token().span(), "Single function literal required.");
        }
        self.check_free_names(Goal::Script, &[])?;
        Ok(self.top_level(Scope::default(), Code::DynamicFunction(function)))
    }

    pub fn lazy_function(&mut self, lazy: &LazyFunction) -> Parsed<&'z Function<'z>> {
        // With the rest cut off, an arrow's body ends where it did in the first pass.
        self.lexer.source = self.lexer.source.slice(Span::new(0, lazy.span.end));
        self.lexer.seek(lazy.span.start);
        self.first_pass = false;
        self.records = lazy.inner_records.to_vec();
        self.expect_functions(Span::new(0, lazy.inner_records.len() as u32));
        let LazyFunction { kind, name, context, .. } = *lazy;
        let head = Head { kind, name, binds_name: name != Name::NONE, start: lazy.span.start, context, method: None };
        let marks = self.marks();
        let (summary, body) = self.parameters_and_body(&head, marks, None, false)?;
        Ok(self.finish_function(&head, summary, Some(body), marks.references))
    }

    /// Whatever is still unresolved must be something that can be global.
    pub(super) fn check_free_names(&mut self, goal: Goal, outer: &[OuterVariable]) -> Parsed<()> {
        self.scopes.enclose(0, false);
        let names = &self.lexer.names;
        let is_error = |name: Name| match name {
            Name::UNDEFINED | Name::NAN | Name::INFINITY => false,
            _ if names.is_private(name) => !outer.iter().any(|variable| variable.name == name),
            _ => goal == Goal::Builtin && names.is_identifier(name),
        };
        let Some(name) = self.scopes.references.iter().map(|reference| reference.name).find(|&name| is_error(name))
        else {
            return Ok(());
        };
        let message = match names.is_private(name) {
            true => format!("Private field '{}' must be declared in an enclosing class", self.text(name)),
            false => format!("{} is not defined", self.text(name)),
        };
        let at = names.position(name);
        self.fail(if at == NO_POSITION { Span::default() } else { self.name_span(name, at) }, message)
    }

    pub(super) fn top_level(&mut self, scope: Scope, code: Code<'z>) -> &'z Function<'z> {
        let assignments = self.take_assignments(0);
        let body = Body { parameters: &[], scope, var_scope: None, code, maps_arguments: false, assignments };
        self.zone.alloc(Function {
            kind: FunctionKind::TopLevel,
            name: Name::NONE,
            binds_name: false,
            start: 0,
            summary: Summary { context: self.function.context, ..Summary::default() },
            free: &[],
            link: Link::NONE,
            body: Some(self.zone.alloc(body)),
        })
    }
}
