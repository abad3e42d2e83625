//! Functions, methods and templates, their returns, and calls to them.

use std::rc::Rc;

use super::types::{BOOL, Num, Scalar, Struct, Type, UINT};
use super::value::{Expr, list};
use super::variables::{Access, Grade, Home, Place, Var};
use super::{Body, Effects, Generator};
use crate::Features;

/// A call is left out if it would run more statements than this in one call of the caller.
const MAX_CALL_COST: u32 = 240;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    In,
    InOut,
    Out,
    /// A buffer or a texture, under another name.
    Resource,
    /// The caller's `tid`.
    Thread,
    /// The caller's checksum.
    Checksum,
}

struct Param {
    mode: Mode,
    qualifier: &'static str,
    var: Var,
}

/// What a `return` must do.
#[derive(Clone, Default)]
pub(super) enum Exit {
    #[default]
    Void,
    Value(Type, Grade),
    /// Returns a `uint` that includes the function's own checksum.
    WithChecksum,
    /// Writes the outputs of the stage.
    Main,
}

impl Exit {
    /// Early returns from `main` are kept rare, since they leave the rest of it to fewer threads.
    pub fn is_common(&self) -> bool {
        !matches!(self, Exit::Main)
    }

    fn result(&self) -> Option<(Type, Grade)> {
        match self {
            Exit::Value(ty, grade) => Some((ty.clone(), *grade)),
            Exit::WithChecksum => Some((UINT.into(), Grade::Exact)),
            Exit::Void | Exit::Main => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Plain,
    InNamespace,
    /// It has a template parameter `N`, below 4.
    Template,
    /// It is its owner's `operator()`.
    Operator,
}

pub(super) struct Function {
    name: String,
    spelling: Spelling,
    /// The struct of which it is a method.
    pub owner: Option<Rc<Struct>>,
    params: Vec<Param>,
    result: Option<(Type, Grade)>,
    effects: Effects,
    cost: u32,
}

impl Function {
    pub fn signature(&self, scope: &str) -> String {
        let params = self.params.iter().map(|param| {
            let mode = match param.mode {
                Mode::Resource => {
                    return format!("{} {}", param.var.resource.as_deref().unwrap_or_default(), param.var.name);
                }
                Mode::In | Mode::Thread => "",
                Mode::InOut | Mode::Checksum => "inout ",
                Mode::Out => "out ",
            };
            format!("{}{mode}{}", param.qualifier, param.var.ty.declare(&param.var.name))
        });
        let result = self.result.as_ref().map_or("void".into(), |(ty, _)| ty.to_string());
        let name = if self.spelling == Spelling::Operator { "operator()" } else { &self.name };
        format!("{result} {scope}{name}({})", list(&params.collect::<Vec<_>>()))
    }

    fn is_pure(&self) -> bool {
        let by_value = self.params.iter().all(|param| matches!(param.mode, Mode::In | Mode::Thread));
        by_value && self.owner.is_none() && !self.effects.contains(Effects::SIDE_EFFECT)
    }
}

impl Generator<'_, '_> {
    pub(super) fn define_functions(&mut self) {
        for _ in 0..if self.has(Features::FUNCTIONS) { self.choose.pick(&[1, 1, 1, 1, 1, 2, 2, 3]) } else { 0 } {
            self.choose.open();
            let function = self.scoped(Self::define_function);
            self.functions.push(Rc::new(function));
        }
    }

    /// A type for a parameter or result, often one that a buffer or another parameter has.
    fn passed_type(&mut self, earlier: &[Param]) -> (Type, Grade) {
        let alike = earlier.last().filter(|_| self.choose.percent(45)).map(|param| param.var.clone());
        let global = self.choose.any(&self.vars).filter(|var| var.ty.num().is_none() && self.choose.percent(60));
        match alike.or(global) {
            Some(var) => (var.ty, var.grade),
            None if self.sometimes(Features::ROUNDING, 45) => (self.rounded_type(), Grade::Rounded),
            None if self.choose.percent(12) => (Scalar::Bool.by(self.short_width()).into(), Grade::Exact),
            None => (self.any_type(), Grade::Exact),
        }
    }

    fn draw_params(&mut self, modes: &[Mode]) -> Vec<Param> {
        let mut params = Vec::new();
        for _ in 0..self.choose.between(1, 3) {
            let (mode, (ty, grade)) = (self.choose.pick(modes), self.passed_type(&params));
            let qualifier = self.precision(&ty, grade);
            let writable = mode != Mode::In || self.choose.percent(40);
            let var = Var { grade, writable, unread: mode == Mode::In, ..Var::new(self.fresh("a"), ty) };
            params.push(Param { mode, qualifier, var });
        }
        params
    }

    fn define_function(&mut self) -> Function {
        // A formula is one `return`; the others have statements, and so need a checksum.
        let formula = self.choose.percent(20);
        // Only the last struct can name every other in the signatures of its methods.
        let owner = self.structs.last().cloned().filter(|_| !formula && self.sometimes(Features::CLASSES, 50));
        let by_value = formula || owner.is_some() || self.choose.percent(25);
        let mut params =
            self.draw_params(if by_value { &[Mode::In] } else { &[Mode::In, Mode::InOut, Mode::InOut, Mode::Out] });
        let (ty, grade) = self.passed_type(&params);
        let exit = match self.choose.below(3) {
            _ if formula && ty.num().is_none() => Exit::Value(UINT.into(), Grade::Exact),
            _ if formula => Exit::Value(ty, grade),
            0 if !matches!(ty, Type::Array(..)) => Exit::Value(ty, grade),
            1 => Exit::Void,
            _ => Exit::WithChecksum,
        };
        let own_checksum = matches!(exit, Exit::WithChecksum);
        let shared = !own_checksum && self.sometimes(Features::STATICS, 50);
        if !formula && !own_checksum && !shared {
            params.push(Param { mode: Mode::Checksum, qualifier: "", var: Var::mutable("h", UINT) });
        }
        // Rounded values leave through the thread's own slots.
        let has_tid = !formula && (self.has(Features::ROUNDING) || self.choose.percent(70));
        if has_tid {
            params.push(Param { mode: Mode::Thread, qualifier: "", var: self.thread_index() });
        }
        // A method is declared before the structs that a buffer may hold.
        let may_pass = has_tid && owner.is_none() && self.has(Features::PASSED_RESOURCES);
        let resources = Vec::from_iter(self.vars.iter().filter(|var| may_pass && var.resource.is_some()).cloned());
        if let Some(resource) = self.choose.any(&resources) {
            params.push(Param { mode: Mode::Resource, qualifier: "", var: Var { name: self.fresh("a"), ..resource } });
        }
        let function = Function {
            name: self.fresh("f"),
            spelling: self.draw_spelling(owner.as_ref()),
            owner,
            params,
            result: exit.result(),
            effects: Effects::empty(),
            cost: 0,
        };
        let budget = if formula { 0 } else { self.choose.pick(&[2, 2, 3, 3, 4, 6]) };
        let checksum = if shared { "Checksum" } else { "h" };
        self.body = Body { checksum, has_tid, exit, budget, repeats: 1, cost: 1, ..Body::default() };
        let ((), mut effects) = self.tracking(|g| g.write_function(&function, formula));
        effects.set(Effects::SIDE_EFFECT, effects.contains(Effects::SIDE_EFFECT) || (shared && !formula));
        Function { effects: effects | Effects::VARYING, cost: self.body.cost, ..function }
    }

    fn draw_spelling(&mut self, owner: Option<&Rc<Struct>>) -> Spelling {
        let modern = self.sometimes(Features::CLASSES | Features::MODERN, 35);
        let has_operator = self.functions.iter().any(|function| function.spelling == Spelling::Operator);
        match owner {
            Some(_) if modern && !has_operator => Spelling::Operator,
            None if modern => Spelling::Template,
            None if self.sometimes(Features::CLASSES, 30) => Spelling::InNamespace,
            _ => Spelling::Plain,
        }
    }

    fn write_function(&mut self, function: &Function, formula: bool) {
        let scope = function.owner.as_ref().map_or(String::new(), |owner| format!("{}::", owner.name));
        self.line("");
        match function.spelling {
            Spelling::InNamespace => self.line("namespace Library {"),
            Spelling::Template => {
                self.line("template <uint N>");
                self.vars.push(Var { home: Home::Outer, uniform: true, max: Some(3), ..Var::new("N", UINT) });
            }
            Spelling::Plain | Spelling::Operator => {}
        }
        if self.sometimes(Features::NOINLINE, 60) {
            self.line("[noinline]");
        }
        let uniform = self.choose.percent(50);
        let result = function.result.as_ref().filter(|result| result.0.num().is_some() && function.owner.is_none());
        let precise = result.map_or("", |(ty, grade)| self.precision(ty, *grade));
        self.braces(format!("{precise}{}", function.signature(&scope)), |g| {
            let fields = function.owner.iter().flat_map(|owner| &owner.fields);
            g.vars.extend(fields.map(|f| Var { home: Home::Outer, ..Var::mutable(f.name.clone(), f.ty.clone()) }));
            let (outputs, inputs): (Vec<_>, Vec<_>) = function.params.iter().partition(|param| param.mode == Mode::Out);
            let first = g.vars.len();
            g.vars.extend(inputs.iter().map(|param| param.var.clone()));
            g.flow(uniform, |g| {
                if formula {
                    return g.write_return();
                }
                if matches!(g.body.exit, Exit::WithChecksum) {
                    g.declare(Var::mutable("h", UINT), "0u");
                }
                for param in outputs {
                    g.fill(&param.var.name, &param.var.ty, param.var.grade);
                    g.vars.push(param.var.clone());
                }
                g.statements(u32::MAX);
                g.observe_from(first);
                g.write_ending();
            });
        });
        if function.spelling == Spelling::InNamespace {
            self.line("}");
        }
    }

    /// Gives the whole of `place` its first value.
    pub(super) fn fill(&mut self, place: &str, ty: &Type, grade: Grade) {
        let value = self.value(ty, grade, 1).unwrap_or_else(|| self.declare_new(ty.clone(), grade));
        self.store(place, ty, &value);
    }

    fn write_ending(&mut self) {
        match self.choose.below(9) {
            0 => self.loop_until_return(),
            1 => {
                let (condition, uniform) = self.branch_condition();
                self.when(&condition, uniform, Self::write_return);
                self.flow(uniform, |g| g.braces("else", Self::write_return));
            }
            _ if matches!(self.body.exit, Exit::Void) => {}
            _ => self.write_return(),
        }
    }

    pub(super) fn write_return(&mut self) {
        let depth = self.any_depth();
        let value = match self.body.exit.clone() {
            Exit::Void => None,
            Exit::Main => self.write_outputs().map(String::from),
            Exit::WithChecksum => Some(format!("h + {}", self.expr(UINT, depth.min(1)).operand())),
            Exit::Value(Type::Num(ty), Grade::Exact) if self.body.cost > 1 && self.choose.percent(25) => {
                Some(self.constant(ty).text)
            }
            Exit::Value(ty, grade) => self.value(&ty, grade, depth).or_else(|| Some(self.declare_new(ty, grade))),
        };
        self.line(value.map_or("return;".into(), |value| format!("return {value};")));
    }

    fn pick_function(&mut self, test: impl Fn(&Function) -> bool) -> Option<Rc<Function>> {
        let callable = |function: &&Rc<Function>| {
            self.allows(function.effects)
                && function.cost * self.body.repeats <= MAX_CALL_COST
                && (self.body.has_tid || function.params.iter().all(|param| param.mode != Mode::Thread))
                && test(function)
        };
        let candidates: Vec<_> = self.functions.iter().filter(callable).cloned().collect();
        self.choose.recent(&candidates)
    }

    /// The text of a call. With `may_declare`, variables are declared for arguments that need one.
    fn call(&mut self, function: &Function, depth: u32, may_declare: bool) -> Option<String> {
        let mut arguments: Vec<String> = Vec::new();
        let mut written: Vec<usize> = Vec::new();
        for Param { mode, var: param @ Var { ty, grade, .. }, .. } in &function.params {
            let argument = match mode {
                Mode::Resource => {
                    let alike =
                        self.vars.iter().filter(|var| (&var.resource, var.home) == (&param.resource, param.home));
                    Some(self.choose.any(&Vec::from_iter(alike.map(|var| var.name.clone())))?)
                }
                Mode::Thread => Some("tid".into()),
                // The callee can name the static one too.
                Mode::Checksum => Some(self.body.checksum)
                    .filter(|&name| name == "h" || self.has(Features::ALIASED_ARGUMENTS))
                    .map(Into::into),
                Mode::In => self.value(ty, *grade, depth),
                Mode::InOut | Mode::Out => {
                    let aliasing = self.has(Features::ALIASED_ARGUMENTS);
                    let taken: Vec<_> = written.iter().map(|at| self.vars[*at].name.clone()).collect();
                    let again = self.choose.any(&taken).filter(|_| aliasing && self.choose.percent(50));
                    let suits = |var: &Var| {
                        let distinct = var.home == Home::Local && !taken.contains(&var.name);
                        (var.grade == *grade || !ty.has_floats())
                            && !var.uniform
                            && !var.is_checksum()
                            && (aliasing || distinct)
                    };
                    let aliased =
                        again.and_then(|name| self.place_of(ty, Access::Write, |var| suits(var) && var.name == name));
                    let converted =
                        self.sometimes(Features::CONVERTED_ARGUMENTS, 40).then(|| self.place_like(ty, suits));
                    let place = aliased.or(converted.flatten()).or_else(|| self.place_of(ty, Access::Write, suits));
                    written.extend(place.iter().map(|place| place.var));
                    place.map(|place| place.text)
                }
            };
            arguments.push(match argument {
                Some(argument) => argument,
                None if may_declare => {
                    let name = self.declare_new(ty.clone(), *grade);
                    written.push(self.vars.len() - 1);
                    name
                }
                None => return None,
            });
        }
        let callee = match (&function.owner, function.spelling) {
            (Some(owner), spelling) => {
                let ty = Type::Struct(owner.clone());
                let local = |var: &Var| var.home == Home::Local && var.grade == Grade::Exact && !var.uniform;
                let object = self.place_of(&ty, Access::Write, local).map(|place| place.text);
                let object = object.or_else(|| may_declare.then(|| self.declare_new(ty, Grade::Exact)))?;
                if spelling == Spelling::Operator { object } else { format!("{object}.{}", function.name) }
            }
            (None, Spelling::InNamespace) => format!("Library::{}", function.name),
            (None, Spelling::Template) => format!("{}<{}>", function.name, self.choose.below(4)),
            (None, _) => function.name.clone(),
        };
        for at in written {
            self.touch(at, Access::Write);
        }
        self.effects |= function.effects;
        self.body.cost += function.cost * self.body.repeats;
        Some(format!("{callee}({})", list(&arguments)))
    }

    /// A place that is no `ty` but is copied to and from one: some components of a vector, or the other sign.
    fn place_like(&mut self, ty: &Type, suits: impl Fn(&Var) -> bool) -> Option<Place> {
        let wanted = ty.num().filter(|num| num.width <= 4)?;
        let is_kin = |scalar: Scalar| {
            scalar == wanted.scalar || scalar.wraps() && wanted.scalar.wraps() && scalar.bits() == wanted.scalar.bits()
        };
        let fits = |part: &Type| {
            part != ty && part.num().is_some_and(|num| is_kin(num.scalar) && (wanted.width..=4).contains(&num.width))
        };
        let at = self.pick_var(Access::Write, |var| suits(var) && var.home == Home::Local && var.ty.holds(&fits))?;
        let mut place = self.part(at, Access::Write, 0, &fits);
        if let Some(num) = place.ty.num().filter(|num| num.width > 1) {
            place.text += &format!(".{}", self.swizzle(num.width, wanted.width, true));
        }
        Some(place)
    }

    /// A call without side effects, inside an expression.
    pub(super) fn pure_call(&mut self, ty: Num, grade: Grade, depth: u32) -> Option<Expr> {
        let returns = |function: &Function| {
            let result = function.result.as_ref().filter(|result| result.1 == grade)?.0.num()?;
            (grade == Grade::Exact || result.scalar == ty.scalar).then_some(result)
        };
        let function = self.pick_function(|function| function.is_pure() && returns(function).is_some())?;
        let value = Expr::atom(self.call(&function, depth.min(1), false)?, returns(&function)?);
        Some(match grade {
            Grade::Exact => self.convert(value, ty),
            _ => self.resize(value.at_most(super::rounding::RESTING_MAX), ty.width),
        })
    }

    /// A call that needs no statement before it, and the type of its result.
    pub(super) fn call_in_place(&mut self, test: impl Fn(&Function) -> bool) -> Option<(String, Option<Type>)> {
        let function = self.pick_function(test)?;
        Some((self.call(&function, 0, false)?, function.result.clone().map(|result| result.0)))
    }

    /// A condition with one side effect, perhaps behind a short circuit.
    pub(super) fn call_condition(&mut self) -> Option<Expr> {
        let returns_uint = |function: &Function| function.result.as_ref().is_some_and(|result| result.0 == UINT.into());
        let (call, _) = self.flow(false, |g| g.call_in_place(returns_uint))?;
        let test = format!("({call} & 1u) != 0u");
        let guard = self.sometimes(Features::MODERN, 60).then(|| self.condition(0).operand());
        Some(Expr::loose(
            guard.map_or(test.clone(), |guard| format!("{guard} {} {test}", self.choose.pick(&["&&", "||"]))),
            BOOL,
        ))
    }

    pub(super) fn call_statement(&mut self) -> Option<()> {
        let function = self.pick_function(|_| true)?;
        self.write_call(&function)
    }

    /// Calls the last function if nothing has yet, since it would be wasted otherwise.
    pub(super) fn call_uncalled(&mut self) {
        for function in self.functions.clone().iter().rev() {
            let mentions = self.out.matches(&format!("{}(", function.name)).count();
            if mentions <= 1 && self.pick_function(|other| other.name == function.name).is_some() {
                self.write_call(function);
            }
        }
    }

    fn write_call(&mut self, function: &Function) -> Option<()> {
        let call = self.call(function, 1, true)?;
        match function.result.clone() {
            Some((ty, grade)) => {
                let name = self.fresh("v");
                self.declare(Var { grade, ..Var::mutable(name, ty) }, &call);
            }
            None => self.line(call + ";"),
        }
        Some(())
    }
}
