//! CEL over one object, at a bounded cost.
//!
//! The crate has no limit of its own. So each read of data, and each list that is looped over, is wrapped in a call that
//! charges its size. Nothing else can make a value grow or a loop go on. `matches` is replaced by one that
//! charges for its pattern.

use std::{
    collections::HashMap,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use cel::{
    Context, Env, ExecutionError, IdedExpr, Value,
    common::ast::{CallExpr, EntryExpr, Expr, LiteralValue},
    objects::OptionalValue,
};
use parking_lot::Mutex;
use regex_automata::meta::Regex;

use crate::core::api::{Json, limits};

/// In values read and steps taken. The built-in rules spend about a thousandth of it.
const BUDGET: usize = 1_000_000;
const LONGEST: usize = 4096;
const DEEPEST: u16 = 40;
const CHARGE: &str = "@charge";
const MATCHES: &str = "@matches";
const VARIABLES: [&str; 5] = ["apiVersion", "kind", "metadata", "spec", "status"];
/// They do more than their arguments' size pays for.
const UNBOUNDED: [&str; 2] = ["range", "distinct"];

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    for extension in [cel::extensions::lists, cel::extensions::math] {
        env.add_extension(extension).expect("a test uses both extensions");
    }
    Arc::new(env)
});

/// One that does not compile is kept too, and fails each time: what it was meant to decide is then in doubt.
#[derive(Debug)]
pub struct Expression {
    /// Where it stands in its `GspKind`.
    field: String,
    compiled: Result<IdedExpr, String>,
}

/// An object, as expressions see it.
pub struct Scope {
    context: Context<'static, 'static>,
    spent: Arc<AtomicUsize>,
}

impl Scope {
    pub fn of(object: &Json) -> Self {
        let (mut context, spent) = (Context::with_env(ENV.clone()), Arc::new(AtomicUsize::new(0)));
        for name in VARIABLES {
            let value = if object[name].is_null() { value_of(&serde_json::json!({})) } else { value_of(&object[name]) };
            context.add_variable_from_value(name, value);
        }
        let account = spent.clone();
        let charge = move |value: Value, times: i64| {
            let cost = size(&value).saturating_add(length(&value).saturating_mul(times.try_into().unwrap_or(0)));
            spend(&account, cost).map(|()| value)
        };
        context.add_function(CHARGE, charge).expect("no function of CEL has this name");
        let (account, patterns) = (spent.clone(), Mutex::new(HashMap::new()));
        let matches =
            move |text: Arc<String>, pattern: Arc<String>| matches(&text, &pattern, &mut patterns.lock(), &account);
        context.add_function(MATCHES, matches).expect("no function of CEL has this name");
        Self { context, spent }
    }

    fn lacks(&self, expr: Expr) -> bool {
        matches!(self.context.resolve(&IdedExpr { id: 0, expr }), Err(ExecutionError::UndeclaredReference(_)))
    }
}

fn spend(account: &AtomicUsize, cost: usize) -> Result<(), ExecutionError> {
    let before = account.fetch_add(cost.min(BUDGET + 1), Ordering::Relaxed);
    (before.saturating_add(cost) <= BUDGET).then_some(()).ok_or_else(|| ExecutionError::function_error(CHARGE, "spent"))
}

/// Compiling takes time in proportion to the automaton's size, and matching at worst to that times the text's length.
fn matches(
    text: &str,
    pattern: &Arc<String>,
    compiled: &mut HashMap<Arc<String>, Regex>,
    account: &AtomicUsize,
) -> Result<bool, ExecutionError> {
    const LEAST_TO_COMPILE: usize = 1000;
    if !compiled.contains_key(pattern) {
        spend(account, LEAST_TO_COMPILE * (1 + pattern.len() / 16))?;
        let regex = Regex::new(pattern).map_err(|error| {
            // A loop may go on past an error, and finding one may have taken as long as the largest pattern.
            drop(spend(account, BUDGET / 2));
            ExecutionError::function_error("matches", error)
        })?;
        spend(account, regex.memory_usage() / 16)?;
        compiled.insert(pattern.clone(), regex);
    }
    let regex = &compiled[pattern];
    spend(account, (1 + text.len()).saturating_mul(1 + regex.memory_usage() / 1024) / 16)?;
    Ok(regex.is_match(text))
}

/// A null counts as absent, as it does in Kubernetes. Whole numbers are signed, as CEL's literals are.
fn value_of(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(truth) => Value::Bool(*truth),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| Value::Float(number.as_f64().unwrap_or(0.0)), Value::Int)
        }
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(value_of).collect::<Vec<_>>().into(),
        Json::Object(map) => {
            let present = map.iter().filter(|(_, value)| !value.is_null());
            present
                .map(|(key, value)| (key.clone(), value_of(value)))
                .collect::<std::collections::HashMap<_, _>>()
                .into()
        }
    }
}

fn length(value: &Value) -> usize {
    match value {
        Value::List(items) => items.len(),
        Value::Map(map) => map.map.len(),
        _ => 0,
    }
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::List(items) => items.iter().map(size).sum(),
        Value::Map(map) => map.map.iter().map(|(key, value)| size(&key.into()) + size(value)).sum(),
        Value::String(text) => text.len() / 16,
        Value::Bytes(bytes) => bytes.len() / 16,
        _ => <&OptionalValue>::try_from(value).ok().and_then(OptionalValue::value).map_or(0, size),
    }
}

impl Expression {
    pub fn new(field: impl Into<String>, source: &str) -> Self {
        Self { field: field.into(), compiled: compile(source) }
    }

    /// Nothing if it reads a field that is absent.
    fn evaluate(&self, scope: &Scope) -> Result<Option<Json>, String> {
        let compiled = self.compiled.as_ref().map_err(|why| self.fault(&format!("does not compile: {why}")))?;
        scope.spent.store(0, Ordering::Relaxed);
        match scope.context.resolve(compiled) {
            _ if scope.spent.load(Ordering::Relaxed) > BUDGET => Err(self.fault("costs too much to evaluate")),
            Ok(value) => value.json().map(Some).map_err(|_| self.fault("gives a value that JSON cannot hold")),
            Err(ExecutionError::NoSuchKey(_) | ExecutionError::IndexOutOfBounds(_)) => Ok(None),
            Err(error) => Err(self.fault(&format!("fails: {}", one_line(&error.to_string())))),
        }
    }

    /// `wanted` names the type in words.
    pub fn value<T: serde::de::DeserializeOwned>(&self, scope: &Scope, wanted: &str) -> Result<Option<T>, String> {
        let typed = self.evaluate(scope)?.map(serde_json::from_value);
        typed.transpose().map_err(|_| self.fault(&format!("must give {wanted}")))
    }

    pub fn is_true(&self, scope: &Scope) -> Result<bool, String> {
        Ok(self.value(scope, "true or false")? == Some(true))
    }

    fn fault(&self, words: &str) -> String {
        format!("{} {words}", self.field)
    }
}

fn one_line(text: &str) -> String {
    text.lines().next().unwrap_or_default().chars().take(200).collect()
}

/// On a thread of its own: the parser needs a deep stack, and its panic must stay an error.
fn compile(source: &str) -> Result<IdedExpr, String> {
    if source.chars().count() > LONGEST {
        return Err(format!("it is past the limit of {LONGEST} characters"));
    }
    let source = source.to_owned();
    let parsing = std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn(move || {
        let parsed = ENV.parser().max_recursion_depth(DEEPEST).parse(&source);
        let mut root = parsed.map_err(|errors| one_line(&errors.to_string()).replace("ERROR: <input>:", "at "))?;
        Meter { scope: Scope::of(&Json::Null), bound: Vec::new() }.visit(&mut root, 0, false)?;
        Ok(root)
    });
    parsing.map_err(|error| error.to_string())?.join().unwrap_or_else(|_| Err("it cannot be parsed".into()))
}

/// Adds the charges, and refuses names that nothing declares.
struct Meter {
    scope: Scope,
    /// The variables of the loops around the node.
    bound: Vec<String>,
}

impl Meter {
    /// Returns the number of nodes. Only the end of a path such as `spec.a[0].b` is charged.
    fn visit(&mut self, node: &mut IdedExpr, depth: u16, is_in_path: bool) -> Result<i64, String> {
        if depth > DEEPEST {
            return Err("it is nested too deeply".into());
        }
        let (mut nodes, mut is_read, depth) = (1, false, depth + 1);
        match &mut node.expr {
            Expr::Ident(name) if !self.bound.contains(name) && self.scope.lacks(Expr::Ident(name.clone())) => {
                return Err(format!("there is no variable `{name}`; there are {}", VARIABLES.join(", ")));
            }
            // A loop's own result is built from what has been charged already.
            Expr::Ident(name) => {
                is_read = !name.starts_with('@') && (self.bound.contains(name) || VARIABLES.contains(&name.as_str()));
            }
            Expr::Select(select) => {
                nodes += self.visit(&mut select.operand, depth, true)?;
                is_read = !select.test;
            }
            Expr::Call(call) => {
                let is_namespaced = self.check_function(call)?;
                is_read = matches!(call.func_name.as_str(), "_?._" | "_[_]" | "_[?_]");
                if let Some(target) = call.target.as_mut().filter(|_| !is_namespaced) {
                    nodes += self.visit(target, depth, false)?;
                }
                for (position, argument) in call.args.iter_mut().enumerate() {
                    nodes += self.visit(argument, depth, is_read && position == 0)?;
                }
                if call.func_name == "matches" {
                    call.func_name = MATCHES.into();
                    call.args.splice(..0, call.target.take().map(|text| *text));
                }
            }
            Expr::List(list) => {
                for item in &mut list.elements {
                    nodes += self.visit(item, depth, false)?;
                }
            }
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        nodes +=
                            self.visit(&mut entry.key, depth, false)? + self.visit(&mut entry.value, depth, false)?;
                    }
                }
            }
            Expr::Comprehension(each) => {
                nodes +=
                    self.visit(&mut each.iter_range, depth, true)? + self.visit(&mut each.accu_init, depth, false)?;
                let outer = self.bound.len();
                self.bound
                    .extend([each.iter_var.clone(), each.accu_var.clone()].into_iter().chain(each.iter_var2.clone()));
                let mut body = 0;
                for part in [&mut each.loop_cond, &mut each.loop_step, &mut each.result] {
                    body += self.visit(part, depth, false)?;
                }
                self.bound.truncate(outer);
                charge(&mut each.iter_range, body);
                nodes += body;
            }
            Expr::Literal(_) => {}
            Expr::Struct(_) | Expr::Unspecified => return Err("it is not a supported expression".into()),
        }
        if is_read && !is_in_path {
            charge(node, 0);
        }
        Ok(nodes)
    }

    /// Returns whether its target is a namespace, as in `math.abs(x)`.
    fn check_function(&self, call: &CallExpr) -> Result<bool, String> {
        let is_namespace = |target: &IdedExpr| matches!(&target.expr, Expr::Ident(name) if ["math", "lists", "optional"].contains(&name.as_str()) && !self.bound.contains(name));
        let is_namespaced = call.target.as_deref().is_some_and(is_namespace);
        let null = IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Null) };
        let target =
            call.target.as_ref().map(|target| if is_namespaced { target.clone() } else { Box::new(null.clone()) });
        let probe = CallExpr { func_name: call.func_name.clone(), target, args: vec![null; call.args.len()] };
        if UNBOUNDED.iter().any(|name| call.func_name.ends_with(name)) || self.scope.lacks(Expr::Call(probe)) {
            return Err(format!("there is no function `{}`", call.func_name));
        }
        Ok(is_namespaced)
    }
}

/// `times` is what each of its items costs on top of its size.
fn charge(node: &mut IdedExpr, times: i64) {
    let times = IdedExpr { id: node.id, expr: Expr::Literal(LiteralValue::Int(times.into())) };
    node.expr =
        Expr::Call(CallExpr { func_name: CHARGE.into(), target: None, args: vec![std::mem::take(node), times] });
}
