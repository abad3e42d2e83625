//! Lowers `dx.op` calls. `table.rs` has a row for each opcode, and each family has a module for its rules.

mod buffer;
mod handle;
mod image;
mod math;
mod rays;
mod stage;
mod table;
mod wave;

use std::ops::Range;

pub(crate) use table::ATTRIBUTE_AT_VERTEX;
use wavecheck_ir::{Args, Constant, HandleType, Imm, Scalar, ShaderFlags, Shape, Type, Value};

use self::table::Rule;
use crate::error::{Position, Result};
use crate::llvm::{Operand, Operation, Ty};
use crate::lower::{Body, Lowered};

/// A `dx.op` call. Its arguments are counted from the one after the opcode.
#[derive(Clone, Copy)]
struct Call<'a> {
    operation: &'a Operation<'a>,
    args: &'a [Operand<'a>],
    at: Position,
}

impl<'a> Call<'a> {
    fn slice(self, range: Range<usize>) -> Result<&'a [Operand<'a>]> {
        self.args.get(range).ok_or_else(|| self.at.error(format!("{} needs more arguments", self.operation.callee)))
    }

    fn arg(self, index: usize) -> Result<&'a Operand<'a>> {
        self.slice(index..index + 1).map(|args| &args[0])
    }

    fn constant(self, index: usize) -> Result<u32> {
        self.arg(index)?.int().ok_or_else(|| self.bad_argument(index, "must be a constant"))
    }

    /// The entry of `options` that a constant argument selects.
    fn choice<T: Copy>(self, index: usize, options: &[T]) -> Result<T> {
        options.get(self.constant(index)? as usize).copied().ok_or_else(|| self.bad_argument(index, "is out of range"))
    }

    fn bad_argument(self, index: usize, problem: &str) -> crate::Error {
        self.at.error(format!("argument {} of {} {problem}", index + 2, self.operation.callee))
    }
}

impl<'a> Body<'a, '_> {
    pub(crate) fn dx_op(&mut self, operation: &'a Operation<'a>) -> Result<Lowered> {
        let opcode = operation.operands.split_first().and_then(|(opcode, args)| Some((opcode.int()?, args)));
        let (opcode, args) = opcode.ok_or_else(|| self.error("a dx.op call starts with a constant opcode"))?;
        let call = Call { operation, args, at: self.at };
        match table::rule(opcode) {
            Rule::Direct(op) => self.values(args).map(|args| self.op(op, &args).into()),
            Rule::Effect(op) => {
                let args = self.values(args)?;
                self.b.effect(op, Imm::None, &args);
                Ok(Lowered::Nothing)
            }
            Rule::Component(op) => {
                let vector = self.b.op(op, &[]);
                Ok(self.b.extract(vector, call.choice(0, &[0, 1, 2])?).into())
            }
            Rule::Ray(value) => rays::of_stage(self, call, value),
            Rule::Query(op, value) => rays::of_query(self, call, op, value),
            Rule::System(value) => {
                let global = self.unit.system_value(value, self.b.loc);
                let pointer = self.address(global);
                Ok(self.b.load(pointer).into())
            }
            Rule::Sample(op, extras) => image::sample(self, call, op, extras),
            Rule::With(lower) => lower(self, call),
            Rule::Opaque(flags) => self.opaque_call(operation, args, flags),
        }
    }

    fn opaque(&mut self, call: Call<'a>) -> Result<Lowered> {
        self.opaque_call(call.operation, call.args, ShaderFlags::empty())
    }

    fn arg(&mut self, call: Call<'a>, index: usize) -> Result<Value> {
        self.value(call.arg(index)?)
    }

    /// The first `N` arguments.
    fn args<const N: usize>(&mut self, call: Call<'a>) -> Result<[Value; N]> {
        let values = self.values(call.slice(0..N)?)?;
        Ok(std::array::from_fn(|index| values[index]))
    }

    /// A vector of consecutive arguments; a constant if they all are. Shader flags depend on the difference.
    fn vector(&mut self, call: Call<'a>, first: usize, width: u16) -> Result<Value> {
        let parts = self.values(call.slice(first..first + usize::from(width))?)?;
        Ok(self.pack(&parts))
    }

    fn pack(&mut self, parts: &[Value]) -> Value {
        let scalar = parts.first().and_then(|&first| self.b.ty(first).scalar()).unwrap_or(Scalar::I32);
        let ty = Type::Num(scalar, parts.len().max(1) as u16);
        let bits = |&part: &Value| self.b.func.as_bits(part).filter(|_| self.b.ty(part) == scalar.into());
        match parts.iter().map(bits).collect::<Option<Vec<_>>>() {
            Some(leaves) => self.b.func.constant(ty, Constant::from_leaves(&leaves)),
            None => self.b.construct(ty, parts),
        }
    }

    fn components(&mut self, vector: Value) -> Args {
        (0..self.b.ty(vector).width()).map(|index| self.b.extract(vector, index.into())).collect()
    }

    /// The handle in the first argument, which must be of a shape that `accepts`.
    fn handle(&mut self, call: Call<'a>, accepts: fn(Shape) -> bool) -> Result<(Value, HandleType)> {
        let handle = self.arg(call, 0)?;
        let ty = self.b.types.as_handle(self.b.ty(handle)).filter(|ty| accepts(ty.shape));
        Ok((handle, ty.ok_or_else(|| call.bad_argument(0, "is not a handle to the right kind of resource"))?))
    }

    /// The type and number of the like fields that a call's result starts with.
    fn result_fields(&mut self, call: Call<'a>) -> Result<(Type, usize)> {
        match self.unit.source.resolve(&call.operation.ty) {
            Ty::Struct(members) if !members.is_empty() => Ok((self.ty(&members[0])?, members.len())),
            _ => Err(self.error(format!("{} must give a struct", call.operation.callee))),
        }
    }

    fn result_scalar(&mut self, call: Call<'a>) -> Result<Scalar> {
        let (ty, _) = self.result_fields(call)?;
        ty.scalar().ok_or_else(|| self.error(format!("{} must give numbers", call.operation.callee)))
    }

    /// Up to four channels, and the status of an access, which in the model always finds its memory mapped.
    fn with_status(&mut self, channels: impl IntoIterator<Item = Option<Value>>) -> Lowered {
        let channels = channels.into_iter().chain(std::iter::repeat(None)).take(4);
        Lowered::Fields(channels.chain([Some(self.b.i32(1))]).collect())
    }
}
