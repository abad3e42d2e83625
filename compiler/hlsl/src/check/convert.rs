//! Implicit conversions, casts, constructors and initialiser lists.

use wavecheck_ir::Shape as ResourceShape;

use super::Checker;
use super::structs::UNNAMED_STRUCT;
use crate::ast::{self, TypeName};
use crate::error::{Pos, Res, bail};
use crate::hir::{Argument, Expr, ExprKind, Node};
use crate::types::{Role, Scalar, Type};
use crate::{Version, limits};

/// Whether `?:` may give an integer literal that an `int` cannot hold.
fn chooses_wide_literal(node: Node) -> bool {
    match node.kind {
        ExprKind::Conditional(_, a, b) | ExprKind::Select(_, a, b) => {
            chooses_wide_literal(a) || chooses_wide_literal(b)
        }
        _ => node
            .as_value()
            .is_some_and(|value| value.scalar == Scalar::LiteralInt && i32::try_from(value.as_int()).is_err()),
    }
}

impl<'a> Checker<'a> {
    /// Whether one type converts to another without a cast or a conversion operator.
    pub(super) fn converts(&self, from: Type, to: Type) -> bool {
        let types = &self.program.types;
        if from == to {
            return true;
        }
        if let (Some((_, from)), Some((_, to))) = (from.numeric(), to.numeric()) {
            return from.converts_to(to);
        }
        match (types.as_object(from), types.as_object(to)) {
            (Some(from), Some(to)) => {
                from.kind.role == Role::HeapEntry && to.kind.is_resource()
                    || (from.kind, from.element) == (to.kind, to.element)
            }
            (Some(from), None) => from.kind.shape == ResourceShape::Constant && self.converts(from.element, to),
            (None, Some(_)) => false,
            (None, None) => match (types.as_array(from), types.as_array(to)) {
                (Some(from), Some(to)) if from.element == to.element => to.len <= from.len || from.len == 0,
                (Some(_), Some(_)) => self.same_leaves(from, to, false),
                _ => {
                    types.path_to_base(from, to).is_some()
                        || (self.options.version < Version::V2021 || self.is_unnamed(to))
                            && self.same_leaves(from, to, true)
                }
            },
        }
    }

    fn is_unnamed(&self, ty: Type) -> bool {
        matches!(ty, Type::Struct(id) if self.program.types.structs[id].name == UNNAMED_STRUCT)
    }

    /// Whether two aggregates hold as many scalars and objects, and, if `strictly`, of the same types.
    fn same_leaves(&self, from: Type, to: Type, strictly: bool) -> bool {
        let types = &self.program.types;
        let (a, b) = (types.contents(from), types.contents(to));
        let leaves = |ty| {
            let mut leaves = Vec::new();
            types.for_each_leaf(ty, &mut |leaf| leaves.push(leaf));
            leaves
        };
        let both_aggregates = [from, to].iter().all(|ty| matches!(ty, Type::Array(_) | Type::Struct(_)));
        let small = a.weight.max(b.weight) <= limits::FLATTENED_SIZE;
        both_aggregates
            && small
            && a.leaves == b.leaves
            && (!strictly && !a.objects && !b.objects || leaves(from) == leaves(to))
    }

    pub(super) fn convert(&mut self, node: Node<'a>, to: Type) -> Res<Node<'a>> {
        if self.converts(node.ty, to) {
            return self.conversion(node, to);
        }
        match self.user_conversion(node, Some(to))? {
            Some(converted) => self.conversion(converted, to),
            None => bail!(node.pos, "cannot convert a `{}` to a `{}`", self.show(node.ty), self.show(to)),
        }
    }

    /// Builds a conversion that is known to be allowed.
    fn conversion(&mut self, node: Node<'a>, to: Type) -> Res<Node<'a>> {
        if node.ty == to {
            return Ok(node);
        }
        if let Some(to_scalar) = to.scalar().filter(|_| node.ty.numeric().is_some()) {
            return Ok(self.numeric_conversion(node, to, to_scalar));
        }
        let node = if matches!(to, Type::Object(_)) { node } else { self.unwrapped(node) };
        if let Some(base) = self.to_base(node, to) {
            return Ok(base);
        }
        let (from_array, to_array) = (self.program.types.as_array(node.ty), self.program.types.as_array(to));
        if from_array
            .zip(to_array)
            .is_some_and(|(from, to)| from.element == to.element && (to.len == 0 || from.len == 0))
        {
            return Ok(node);
        }
        let is_zero = node.as_value().is_some_and(|value| value.bits() == 0);
        if !is_zero {
            self.require_flattenable(node.pos, node.ty)?;
            self.require_flattenable(node.pos, to)?;
        }
        Ok(self.node(node.pos, to, ExprKind::Convert(node)))
    }

    fn require_flattenable(&self, pos: Pos, ty: Type) -> Res<()> {
        pos.within(
            self.program.types.contents(ty).weight,
            limits::FLATTENED_SIZE,
            "the number of scalars in a cast or initialiser",
        )
    }

    fn numeric_conversion(&self, mut node: Node<'a>, to: Type, to_scalar: Scalar) -> Node<'a> {
        let is_literal = node.ty != node.ty.concrete();
        if is_literal && !matches!(node.kind, ExprKind::Constant(_)) {
            node = match self.evaluate(node) {
                Some(values) => self.node(node.pos, node.ty, ExprKind::Constant(values)),
                None if to_scalar.precision() == 64 || to_scalar.is_float() && chooses_wide_literal(node) => {
                    self.widened(node, 0)
                }
                None => node,
            };
        }
        let converted = self.node(node.pos, to, ExprKind::Convert(node));
        let values = matches!(node.kind, ExprKind::Constant(_)).then(|| self.evaluate(converted)).flatten();
        values.map_or(converted, |values| self.node(node.pos, to, ExprKind::Constant(values)))
    }

    /// An expression of literal type that is not constant, such as `c ? 1 : 2`, is computed in 32 bits. This is the
    /// same in 64, for a use that needs them.
    fn widened(&self, node: Node<'a>, depth: usize) -> Node<'a> {
        let wide = match node.ty.scalar() {
            _ if depth > limits::NESTING => return node,
            Some(Scalar::LiteralInt) => Scalar::I64,
            Some(Scalar::LiteralFloat) => Scalar::F64,
            _ => return node,
        };
        let ty = node.ty.with_scalar(wide);
        let part = |part: Node<'a>| match self.widened(part, depth + 1) {
            widened if widened.ty.scalar() == Some(wide) => widened,
            narrow => self.node(narrow.pos, narrow.ty.with_scalar(wide), ExprKind::Convert(narrow)),
        };
        let kind = match node.kind {
            ExprKind::Constant(values) => {
                ExprKind::Constant(self.arena.alloc_slice_fill_iter(values.iter().map(|value| value.convert(wide))))
            }
            ExprKind::Conditional(condition, a, b) => ExprKind::Conditional(condition, part(a), part(b)),
            ExprKind::Select(condition, a, b) => ExprKind::Select(condition, part(a), part(b)),
            ExprKind::Binary(op, a, b) => ExprKind::Binary(op, part(a), part(b)),
            ExprKind::Unary(op, a) => ExprKind::Unary(op, part(a)),
            ExprKind::Convert(a) => ExprKind::Convert(self.widened(a, depth + 1)),
            ExprKind::Intrinsic(select, &[condition, a, b]) if select.name == "select" => {
                let arm = |arm: Argument<'a>| Argument { expr: part(arm.expr), formal: ty, ..arm };
                ExprKind::Intrinsic(select, self.slice(&[condition, arm(a), arm(b)]))
            }
            _ => return node,
        };
        self.node(node.pos, ty, kind)
    }

    pub(super) fn written_cast(&mut self, pos: Pos, name: &TypeName<'a>, operand: &ast::Expr<'a>) -> Res<Node<'a>> {
        let to = self.type_name(name)?.ty;
        self.complete(pos, to)?;
        if let ast::ExprKind::List(_) = operand.kind {
            return self.initialiser(operand, to);
        }
        let operand = self.expr(operand)?;
        self.cast(pos, operand, to)
    }

    /// A cast may also spread one scalar over an aggregate, or take the first scalars of one to make another.
    fn cast(&mut self, pos: Pos, node: Node<'a>, to: Type) -> Res<Node<'a>> {
        if to == Type::Void {
            let nothing = self.node(pos, to, ExprKind::Nothing);
            return Ok(self.node(pos, to, ExprKind::Comma(self.slice(&[node, nothing]))));
        }
        if self.converts(node.ty, to) {
            return self.conversion(node, to);
        }
        if let Some(converted) = self.user_conversion(node, Some(to))? {
            return self.conversion(converted, to);
        }
        let node = self.unwrapped(node);
        let (from, into) = (self.program.types.contents(node.ty), self.program.types.contents(to));
        let spreads = node.ty.numeric().is_some() && from.leaves == 1;
        let both_numbers = node.ty.numeric().is_some() && to.numeric().is_some();
        let is_value = |ty| !matches!(ty, Type::Void | Type::String);
        let fits = spreads && !matches!(to, Type::Object(_))
            || from.leaves >= into.leaves && !both_numbers && self.leaves_fit(&[node], to);
        if !fits || into.unsized_arrays || !is_value(node.ty) || !is_value(to) {
            bail!(pos, "cannot cast a `{}` to a `{}`", self.show(node.ty), self.show(to));
        }
        self.conversion(node, to)
    }

    /// Whether, leaf by leaf, the objects of `items` and of `to` line up.
    fn leaves_fit(&self, items: &[Node<'a>], to: Type) -> bool {
        let types = &self.program.types;
        let all = || items.iter().map(|item| item.ty).chain([to]).map(|ty| types.contents(ty));
        if !all().any(|contents| contents.objects) {
            return true;
        }
        let (mut given, mut wanted) = (Vec::new(), Vec::new());
        all().map(|contents| contents.weight).sum::<u64>() <= limits::FLATTENED_SIZE && {
            items.iter().for_each(|item| types.for_each_leaf(item.ty, &mut |leaf| given.push(leaf)));
            types.for_each_leaf(to, &mut |leaf| wanted.push(leaf));
            given.into_iter().zip(wanted).all(|(from, to)| {
                matches!(from, Type::Object(_)) == matches!(to, Type::Object(_)) && self.converts(from, to)
            })
        }
    }

    /// `float3(a, b)`, or a cast written as a call.
    pub(super) fn construct(&mut self, pos: Pos, ty: Type, args: &[&ast::Expr<'a>]) -> Res<Node<'a>> {
        self.complete(pos, ty)?;
        let mut items = Vec::new();
        self.list_items(args, &mut items)?;
        match items[..] {
            [only] if ty.shape().count() == 1 => self.cast(pos, only, ty),
            [] if let Some(Role::RayQuery(_)) = self.program.types.role(ty) => {
                Ok(self.node(pos, ty, ExprKind::Nothing))
            }
            _ if ty.numeric().is_none() => bail!(pos, "`{}` has no constructor", self.show(ty)),
            _ => self.compose(pos, ty, &items),
        }
    }

    /// Checks the items of a list, whose inner braces mean nothing.
    fn list_items(&mut self, list: &[&ast::Expr<'a>], items: &mut Vec<Node<'a>>) -> Res<()> {
        for item in list {
            match item.kind {
                ast::ExprKind::List(inner) => self.list_items(inner, items)?,
                _ => items.push(self.expr(item)?),
            }
        }
        Ok(())
    }

    /// The value that `init` gives to something of type `ty`. An array with no length gets one.
    pub(super) fn initialiser(&mut self, init: &ast::Expr<'a>, mut ty: Type) -> Res<Node<'a>> {
        let ast::ExprKind::List(list) = init.kind else {
            let value = self.expr(init)?;
            return self.convert(value, ty);
        };
        let mut items = Vec::new();
        self.list_items(list, &mut items)?;
        if !self.program.types.contents(ty).objects {
            items.iter_mut().for_each(|item| *item = self.unwrapped(item));
        }
        if let Some(array) = self.program.types.as_array(ty).filter(|array| array.len == 0) {
            let each = self.program.types.contents(array.element).leaves;
            let len = self.leaf_count(&items).checked_div(each).unwrap_or(list.len() as u64);
            ty = self.program.types.array(array.element, len.clamp(1, u32::MAX.into()) as u32);
        }
        self.compose(init.pos, ty, &items)
    }

    fn leaf_count(&self, items: &[Node<'a>]) -> u64 {
        items.iter().map(|item| self.program.types.contents(item.ty).leaves).sum()
    }

    fn compose(&mut self, pos: Pos, ty: Type, items: &[Node<'a>]) -> Res<Node<'a>> {
        self.require_flattenable(pos, ty)?;
        let (given, wanted) = (self.leaf_count(items), self.program.types.contents(ty).leaves);
        if given != wanted {
            bail!(pos, "a `{}` has {wanted} components, but {given} are given", self.show(ty));
        }
        if items.iter().any(|item| matches!(item.ty, Type::Void | Type::String)) || !self.leaves_fit(items, ty) {
            bail!(pos, "these values cannot make a `{}`", self.show(ty));
        }
        let items = self.settle_literals(ty, items);
        let node = Expr { pos, ty, kind: ExprKind::Compose(items) };
        let values =
            items.iter().all(|item| matches!(item.kind, ExprKind::Constant(_))).then(|| self.evaluate(&node)).flatten();
        Ok(self.node(pos, ty, values.map_or(node.kind, ExprKind::Constant)))
    }

    /// Converts each item of literal type to the type of the component that it starts at, before it loses any bits.
    fn settle_literals(&self, ty: Type, items: &[Node<'a>]) -> &'a [Node<'a>] {
        let mut leaves = Vec::new();
        if ty.numeric().is_none() {
            self.program.types.for_each_leaf(ty, &mut |leaf| leaves.push(leaf));
        }
        let mut at = 0;
        self.arena.alloc_slice_fill_iter(items.iter().map(|&item| {
            let count = self.program.types.contents(item.ty).leaves as usize;
            let targets = leaves.get(at..at + count).unwrap_or_default();
            at += count;
            match targets.first().unwrap_or(&ty).scalar() {
                Some(scalar)
                    if item.ty != item.ty.concrete()
                        && targets.iter().all(|target| target.scalar() == Some(scalar)) =>
                {
                    self.numeric_conversion(item, item.ty.with_scalar(scalar), scalar)
                }
                _ => item,
            }
        }))
    }
}
