//! `using` and `await using`. The library keeps a scope's resources and disposes of them; only the awaits are here.

use smallblock_bytecode::{Reg, Runtime, SlotKind};

use super::Generator;
use crate::ast::{Declarator, Disposal, Expr, Stmt, Stmts};

/// Splits a list before its first `using` declaration.
pub fn split_at_using(statements: Stmts<'_>) -> (Stmts<'_>, Stmts<'_>) {
    let first = statements.iter().position(|statement| matches!(statement, Stmt::Using(..)));
    statements.split_at(first.unwrap_or(statements.len()))
}

impl<'a> Generator<'_, 'a> {
    /// The rest of a statement list, from its first `using` declaration.
    #[inline(never)]
    pub(super) fn disposing_statements(&mut self, statements: Stmts<'a>) {
        let disposal =
            |statement: &&Stmt| if let Stmt::Using(disposal, _) = statement { Some(*disposal) } else { None };
        let disposal = statements.iter().filter_map(disposal).max();
        self.disposing(disposal, |g| statements.iter().for_each(|statement| g.statement(statement)));
    }

    /// Emits `body`, and with a `disposal` disposes of the resources that it adds, however it is left.
    pub(super) fn disposing(&mut self, disposal: Option<Disposal>, body: impl FnOnce(&mut Self)) {
        let Some(disposal) = disposal.filter(|_| !self.is_dead()) else { return body(self) };
        self.with_temporaries(|g| {
            let resources = g.temporary();
            let outer = std::mem::replace(&mut g.resources, resources);
            g.runtime(Runtime::CreateResources, &[], Some(resources));
            g.with_cleanup(body, Self::suppress, |g| g.dispose(disposal));
            g.resources = outer;
        });
    }

    fn suppress(&mut self, error: Reg) {
        self.runtime(Runtime::SuppressError, &[self.resources, error], None);
    }

    fn dispose(&mut self, disposal: Disposal) {
        if disposal == Disposal::Sync {
            return self.runtime(Runtime::DisposeResources, &[self.resources], None);
        }
        let (pending, slot, end) = (self.temporary(), self.slot(SlotKind::Types), self.label());
        let header = self.loop_header();
        self.runtime(Runtime::DisposeResources, &[self.resources], Some(pending));
        self.out.emit_jump_if_strict_equal(pending, self.resources, true, slot, end);
        let handler = self.guarded(|g| g.await_value(pending, pending));
        self.jump(header);
        self.catch(handler, pending);
        self.suppress(pending);
        self.jump(header);
        self.bind(end);
    }

    pub(super) fn using_declaration(&mut self, disposal: Disposal, declarators: &[Declarator<'a>]) {
        for &Declarator { target, value } in declarators {
            let (name, value) = target.identifier().zip(value).expect("the parser requires a name and a value");
            self.with_temporaries(|g| {
                let resource = g.temporary();
                g.named_value(value, Some(name), resource);
                g.add_resource(disposal, target, resource);
                g.initialize(name, resource);
            });
        }
    }

    pub(super) fn add_resource(&mut self, disposal: Disposal, target: &Expr, value: Reg) {
        self.with_temporaries(|g| {
            let arguments = [g.copy_operand(g.resources), g.copy_operand(value), g.temporary()];
            g.out.emit_load_bool(arguments[2], disposal == Disposal::Async);
            g.out.position(target.span.start);
            g.runtime(Runtime::AddResource, &arguments, None);
        });
    }
}
