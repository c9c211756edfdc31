//! Walks a template's syntax for the names it uses and sets, the files it pulls in, and what it prints as written.

use std::{collections::BTreeSet, ops::Range};

use minijinja::machinery::{
    Span,
    ast::{BinOpKind, Call, CallArg, Expr, Macro, Stmt},
};

/// A word of the template, and the byte at which it stands.
#[derive(Debug)]
pub struct Mention {
    pub name: String,
    pub offset: usize,
}

#[derive(Debug, Default)]
pub struct Scan {
    /// Names read with no loop or macro around them that binds them, and no check that they exist.
    pub needed: Vec<Mention>,
    /// Names read in a condition or with a default.
    pub tested: Vec<Mention>,
    /// Names given by `set`, `macro` or `import`.
    pub assigned: BTreeSet<String>,
    /// Names of loop variables and macro arguments, which an included file may see.
    pub scoped: BTreeSet<String>,
    pub filters: Vec<Mention>,
    /// Files named outright, and whether they must exist.
    pub files: Vec<(Mention, bool)>,
    /// String literals that go straight to the output.
    pub printed_literals: Vec<Range<usize>>,
    /// Variables that are compared, or used as a key.
    pub compared: Vec<Range<usize>>,
    /// Multiplications: a repeated list costs no fuel until it is walked.
    pub products: Vec<Range<usize>>,
    /// Where each `{{ a if b }}` without an `else` has its first word.
    pub optional_prints: Vec<usize>,
    pub autoescapes: Vec<usize>,
    /// Names of macros and `set` blocks, whose text holds stand-ins.
    pub captured: BTreeSet<String>,
    /// Names that a `with` reads after it has bound them.
    pub chained: Vec<Mention>,
    pub included: Vec<String>,
    /// Names whose text, or whose call's, is split, searched or tested for truth.
    pub inspected: Vec<Mention>,
    /// Each `quote` that is the last step of what is printed.
    pub printed_quotes: Vec<Mention>,
    bound: Vec<String>,
    guarded: Vec<String>,
}

fn mention(name: &str, span: Span) -> Mention {
    Mention { name: name.to_owned(), offset: span.start_offset as usize }
}

fn targets(target: &Expr) -> Vec<String> {
    match target {
        Expr::Var(variable) => vec![variable.id.to_owned()],
        Expr::List(list) => list.items.iter().flat_map(targets).collect(),
        Expr::Tuple(tuple) => tuple.items.iter().flat_map(targets).collect(),
        _ => Vec::new(),
    }
}

impl Scan {
    pub fn of(template: &Stmt) -> Self {
        let mut scan = Self::default();
        scan.statement(template);
        scan
    }

    fn body(&mut self, statements: &[Stmt]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn scope(&mut self, names: Vec<String>, inside: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        self.scoped.extend(names.iter().cloned());
        self.bound.extend(names);
        inside(self);
        self.bound.truncate(outer);
    }

    /// Whatever the condition mentions counts as checked within `inside`.
    fn under(&mut self, condition: &Expr, inside: impl FnOnce(&mut Self)) {
        let (outer, first) = (self.guarded.len(), self.tested.len());
        self.inspect(condition);
        self.optional(condition);
        self.guarded.extend(self.tested[first..].iter().map(|tested| tested.name.clone()));
        inside(self);
        self.guarded.truncate(outer);
    }

    fn inspect(&mut self, expression: &Expr) {
        match expression {
            Expr::Var(variable) => self.inspected.push(mention(variable.id, variable.span())),
            Expr::Call(call) => self.inspect(&call.expr),
            _ => {}
        }
    }

    fn optional(&mut self, expression: &Expr) {
        let first = self.needed.len();
        self.expression(expression);
        self.tested.extend(self.needed.drain(first..));
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Template(template) => self.body(&template.children),
            Stmt::EmitExpr(emit) => {
                self.printed(&emit.expr);
                self.expression(&emit.expr);
            }
            Stmt::ForLoop(each) => {
                self.expression(&each.iter);
                self.scope([targets(&each.target), vec!["loop".into()]].concat(), |scan| {
                    scan.expressions(&each.filter_expr);
                    scan.body(&each.body);
                });
                self.body(&each.else_body);
            }
            Stmt::IfCond(branch) => self.under(&branch.expr, |scan| {
                scan.body(&branch.true_body);
                scan.body(&branch.false_body);
            }),
            Stmt::WithBlock(with) => {
                let mut earlier = Vec::new();
                for (target, value) in &with.assignments {
                    let mut alone = Self::default();
                    alone.expression(value);
                    self.chained
                        .extend(alone.needed.into_iter().chain(alone.tested).filter(|it| earlier.contains(&it.name)));
                    earlier.extend(targets(target));
                }
                let names = with.assignments.iter().flat_map(|(target, _)| targets(target));
                self.scope(names.collect(), |scan| {
                    scan.expressions(with.assignments.iter().map(|(_, value)| value));
                    scan.body(&with.body);
                });
            }
            Stmt::Set(set) => {
                self.assigned.extend(targets(&set.target));
                self.expression(&set.expr);
            }
            Stmt::SetBlock(set) => {
                self.captured.extend(targets(&set.target));
                self.assigned.extend(targets(&set.target));
                self.expressions(&set.filter);
                self.body(&set.body);
            }
            Stmt::FilterBlock(block) => {
                self.expression(&block.filter);
                self.body(&block.body);
            }
            Stmt::Block(block) => self.body(&block.body),
            Stmt::Import(import) => {
                self.assigned.extend(targets(&import.name));
                self.file(&import.expr, true);
            }
            Stmt::FromImport(import) => {
                let names = import.names.iter().flat_map(|(name, alias)| targets(alias.as_ref().unwrap_or(name)));
                self.assigned.extend(names);
                self.file(&import.expr, true);
            }
            Stmt::Extends(extends) => self.file(&extends.name, true),
            Stmt::Include(include) => {
                self.included.extend(include.name.as_const().map(|name| name.to_string()));
                self.file(&include.name, !include.ignore_missing);
            }
            Stmt::Macro(definition) => self.definition(definition),
            Stmt::CallBlock(block) => {
                self.call(&block.call);
                self.definition(&block.macro_decl);
            }
            Stmt::Do(statement) => self.call(&statement.call),
            Stmt::AutoEscape(block) => self.autoescapes.push(block.span().start_offset as usize),
            Stmt::EmitRaw(_) | Stmt::Continue(_) | Stmt::Break(_) => {}
        }
    }

    fn definition(&mut self, definition: &Macro) {
        self.assigned.insert(definition.name.to_owned());
        self.captured.insert(definition.name.to_owned());
        self.scope(definition.args.iter().flat_map(targets).collect(), |scan| {
            scan.expressions(&definition.defaults);
            scan.body(&definition.body);
        });
    }

    fn file(&mut self, name: &Expr, must_exist: bool) {
        match name {
            Expr::Const(name) => self.files.push((mention(&name.value.to_string(), name.span()), must_exist)),
            computed => self.expression(computed),
        }
    }

    fn call(&mut self, call: &Call) {
        self.expression(&call.expr);
        self.arguments(&call.args);
    }

    fn arguments(&mut self, arguments: &[CallArg]) {
        self.expressions(arguments.iter().map(argument_value));
    }

    fn expressions<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr<'a>>) {
        for expression in expressions {
            self.expression(expression);
        }
    }

    fn comparands<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr<'a>>) {
        for expression in expressions {
            if let Expr::Var(variable) = expression {
                let start = variable.span().start_offset as usize;
                self.compared.push(start..start + variable.id.len());
            }
            self.expression(expression);
        }
    }

    fn expression(&mut self, expression: &Expr) {
        match expression {
            Expr::Var(variable) => {
                if !self.bound.iter().chain(&self.guarded).any(|name| name == variable.id) {
                    self.needed.push(mention(variable.id, variable.span()));
                }
            }
            Expr::Const(_) => {}
            Expr::Slice(slice) => {
                self.expression(&slice.expr);
                self.expressions([&slice.start, &slice.stop, &slice.step].into_iter().flatten());
            }
            Expr::UnaryOp(unary) => self.expression(&unary.expr),
            Expr::BinOp(binary) if matches!(binary.op, BinOpKind::ScOr | BinOpKind::ScAnd) => {
                self.under(&binary.left, |scan| scan.expression(&binary.right));
            }
            Expr::BinOp(binary) if matches!(binary.op, BinOpKind::Eq | BinOpKind::Ne | BinOpKind::In) => {
                self.comparands([&binary.left, &binary.right]);
            }
            Expr::BinOp(binary) => {
                let whole = binary.span().start_offset as usize..binary.span().end_offset as usize;
                self.products.extend(matches!(binary.op, BinOpKind::Mul).then_some(whole));
                self.expressions([&binary.left, &binary.right]);
            }
            Expr::Compare(compare) => {
                self.comparands(compare.ops.iter().map(|operation| &operation.expr).chain([&compare.expr]));
            }
            Expr::IfExpr(choice) => self.under(&choice.test_expr, |scan| {
                scan.expression(&choice.true_expr);
                scan.expressions(&choice.false_expr);
            }),
            Expr::Filter(filter) => {
                self.filters.push(mention(filter.name, filter.span()));
                if let Some(input) = filter.expr.as_ref().filter(|_| matches!(filter.name, "replace" | "split")) {
                    self.inspect(input);
                }
                match &filter.expr {
                    Some(input) if matches!(filter.name, "default" | "d") => self.optional(input),
                    input => self.expressions(input),
                }
                self.arguments(&filter.args);
            }
            Expr::Test(test) => {
                self.optional(&test.expr);
                self.arguments(&test.args);
            }
            Expr::GetAttr(attribute) => self.expression(&attribute.expr),
            Expr::GetItem(item) => {
                self.expression(&item.expr);
                self.comparands([&item.subscript_expr]);
            }
            Expr::Call(call) => self.call(call),
            Expr::List(list) => self.expressions(&list.items),
            Expr::Tuple(tuple) => self.expressions(&tuple.items),
            Expr::Map(map) => self.expressions(map.keys.iter().chain(&map.values)),
        }
    }

    /// Follows the parts of a printed expression that reach the output unchanged.
    fn printed(&mut self, expression: &Expr) {
        match expression {
            Expr::Const(literal) if literal.value.as_str().is_some() => {
                self.printed_literals.push(literal.span().start_offset as usize..literal.span().end_offset as usize);
            }
            Expr::IfExpr(choice) => {
                self.printed(&choice.true_expr);
                match &choice.false_expr {
                    Some(otherwise) => self.printed(otherwise),
                    None => self.optional_prints.push(choice.test_expr.span().start_offset as usize),
                }
            }
            Expr::BinOp(binary) if matches!(binary.op, BinOpKind::Concat | BinOpKind::Add) => {
                self.printed(&binary.left);
                self.printed(&binary.right);
            }
            Expr::BinOp(binary) if matches!(binary.op, BinOpKind::ScOr | BinOpKind::ScAnd) => {
                self.printed(&binary.right);
            }
            Expr::Filter(filter) if matches!(filter.name, "default" | "d" | "join") => {
                filter
                    .args
                    .iter()
                    .take(1)
                    .filter(|first| matches!(first, CallArg::Pos(_)))
                    .for_each(|first| self.printed(argument_value(first)));
            }
            Expr::Filter(filter) if filter.name == "quote" => self.printed_quotes.push(mention("quote", filter.span())),
            Expr::Call(call) => match &call.expr {
                Expr::GetAttr(method) if method.name == "join" => self.printed(&method.expr),
                _ => {}
            },
            _ => {}
        }
    }
}

fn argument_value<'a>(argument: &'a CallArg<'a>) -> &'a Expr<'a> {
    let (CallArg::Pos(value) | CallArg::Kwarg(_, value) | CallArg::PosSplat(value) | CallArg::KwargSplat(value)) =
        argument;
    value
}
