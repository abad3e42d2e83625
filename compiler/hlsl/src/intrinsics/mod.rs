//! Intrinsic functions and the methods of built-in objects. A row of `functions` or `methods` gives a name, a
//! signature and what the call does; the checker reads the first two and lowering the third.
//!
//! A signature is its parameters, then `->` and the result if there is one:
//!
//! | Word | Type |
//! |---|---|
//! | `T` | the generic type, inferred from the arguments within the row's [`Class`] and [`Rank`] |
//! | `t`, `t4` | one, or four, of its components |
//! | `uint*` | `uint` in the shape of `T` |
//! | `float3` | just that |
//! | `E`, `e4` | the object's element; four of its components |
//! | `float#`, `int#+`, `int%` | a coordinate; one with a mip level; one without the array layer |
//! | `sampler`, `any` | a sampler; whatever is given |
//! | `scene`, `ray`, `record` | an acceleration structure; a `RayDesc`; a struct of numbers |
//! | `compare`, `bias`, `lod`, `grad`, `offset`, `clamp`, `sample` | an optional operand of an image op |
//!
//! `&` marks an output, `@` a place used in place, and `?` the point from which arguments may be left out.

pub(crate) mod formula;
mod functions;
mod methods;
pub(crate) mod tessellation;

use std::fmt;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use wavecheck_ir::{AtomicOp, BarrierMode, ImageOperands, Op, RayValue, Reduction, ShaderFlags, Value};

use crate::hir::Passing;
use crate::types::{Family, ObjectKind, Scalar, Shape, numeric_name};
use formula::Math;
use tessellation::{Blend, Inside};

/// The component types that `T` may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Any,
    Numeric,
    /// Floats but `double`.
    FloatLike,
    AnyFloat,
    AnyInt,
    /// Unsigned integers, to which nothing else is converted.
    Unsigned,
    /// Integers of this many bits, keeping their sign.
    Int(u8),
    /// What can be reinterpreted as this many bits.
    Bits(u8),
    /// What an atomic can work on.
    Atomic,
    Only(Scalar),
}

impl Class {
    /// The type that arguments of type `given` are converted to, if they are accepted.
    pub fn admit(self, given: Scalar) -> Option<Scalar> {
        let is_plain_int = given.is_int() && !given.is_min_precision();
        Some(match self {
            Class::Any => given,
            Class::Numeric if given != Scalar::Bool => given,
            Class::FloatLike | Class::AnyFloat if given == Scalar::LiteralInt => Scalar::LiteralFloat,
            Class::FloatLike if given.is_float() && given != Scalar::F64 => given,
            Class::AnyFloat if given.is_float() => given,
            Class::Numeric | Class::FloatLike | Class::AnyFloat => Scalar::F32,
            Class::AnyInt if is_plain_int => given,
            Class::AnyInt => Scalar::I32,
            Class::Int(bits) => {
                let signed = if bits == 64 { Scalar::I64 } else { Scalar::I32 };
                if given.family() == Family::Unsigned { signed.unsigned() } else { signed }
            }
            // As in DXC, even an integer literal is taken for a half.
            Class::Bits(16) if given.is_literal() => Scalar::F16,
            Class::Bits(bits) if given.stored().bytes() * 8 == u32::from(bits) && given != Scalar::Bool => given,
            Class::Atomic if is_plain_int && given.precision() >= 32 => given,
            Class::Unsigned if given.family() == Family::Unsigned || given == Scalar::LiteralInt => given,
            Class::Bits(_) | Class::Atomic | Class::Unsigned => return None,
            Class::Only(only) => only,
        })
    }
}

/// The shapes that `T` may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rank {
    Free,
    Single,
    Vector,
    Width(u16),
    Matrix,
}

/// The type of a parameter or result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Void,
    Generic,
    Components(u16),
    Shaped(Scalar),
    Fixed(Scalar, Shape),
    Element,
    FourChannels,
    /// With this many more components.
    Coordinate(Scalar, u16),
    Dimensions(Scalar),
    Sampler,
    AsGiven,
    Scene,
    Ray,
    Record,
}

#[derive(Clone, Copy)]
pub(crate) struct Param {
    pub form: Form,
    pub passing: Passing,
    /// The optional operand of an image op that it is, if any.
    pub operand: ImageOperands,
}

pub(crate) type Formula = fn(&mut Math, &[Value]) -> Value;

/// What a call does. Arrays of three are for floats, signed integers and unsigned ones.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// One op on the arguments. This and the next three work on a matrix row by row.
    Ops([Op; 3]),
    Wave(Op, [Reduction; 3]),
    Each(Formula),
    /// Gives two values: the result if there is one, then the outputs.
    Split(fn(&mut Math, &[Value]) -> [Value; 2]),
    Whole(Formula),
    /// Signed, then unsigned.
    Atomic([AtomicOp; 2]),
    CompareExchange,
    Barrier(BarrierMode),
    /// `Barrier`, which takes its mode from constant flags.
    FlaggedBarrier,
    /// One op with no result.
    Effect(Op),
    Clip,
    NonUniform,
    AttributeAtVertex,
    /// Does nothing in a shader that is not being debugged.
    Nothing,
    /// The model cannot run it.
    Opaque(ShaderFlags),
    /// Belongs to this feature, which is left out.
    Refused(&'static str),
    Sample,
    /// `SampleCmpLevelZero`.
    SampleLevelZero,
    Gather(u32),
    /// The clamped (0) or unclamped (1) level of detail.
    LevelOfDetail(u32),
    Load,
    Store,
    Dimensions,
    Append,
    Consume,
    SubpassLoad,
    /// `vk::RawBufferStore`.
    StoreAtAddress,
    /// A stream's `Append` or `RestartStrip`.
    Stream(Op),
    TessFactors(Inside, Blend),
    IsolineFactors,
    Ray(RayAction),
}

/// What a call does in a ray tracing stage, or to a ray query.
#[derive(Clone, Copy)]
pub(crate) enum RayAction {
    /// The ray's place in the launch, or the launch's size.
    Launch(Op),
    Input(RayValue),
    Trace,
    Call,
    Report,
    /// One of the two ways out of an any-hit shader.
    End(Op),
    QueryTrace,
    Candidate(RayValue),
    /// Of the committed hit, or of the ray itself.
    Committed(RayValue),
}

/// One way to call a name.
pub(crate) struct Intrinsic {
    pub name: &'static str,
    pub class: Class,
    pub rank: Rank,
    pub params: Vec<Param>,
    /// How many arguments must be given.
    pub required: usize,
    pub result: Form,
    pub action: Action,
    /// For a method: the objects that have it.
    pub owner: Option<Owner>,
}

pub(crate) type Owner = fn(ObjectKind) -> bool;

impl Intrinsic {
    pub fn is_method_of(&self, kind: ObjectKind) -> bool {
        self.owner.is_some_and(|owner| owner(kind))
    }
}

impl fmt::Debug for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

fn param(word: &str) -> Param {
    let (passing, word) = match word.split_at(1) {
        ("&", rest) => (Passing::Out, rest),
        ("@", rest) => (Passing::Reference, rest),
        _ => (Passing::In, word),
    };
    let (operand, word) = match word {
        "compare" => (ImageOperands::COMPARE, "float"),
        "bias" => (ImageOperands::BIAS, "float"),
        "lod" => (ImageOperands::LOD, "float"),
        "grad" => (ImageOperands::GRAD, "float%"),
        "offset" => (ImageOperands::OFFSET, "int%"),
        "clamp" => (ImageOperands::MIN_LOD, "float"),
        "sample" => (ImageOperands::SAMPLE, "int"),
        _ => (ImageOperands::empty(), word),
    };
    let stem = word.trim_end_matches(['*', '#', '+', '%']);
    let form = match (word, numeric_name(stem), &word[stem.len()..]) {
        (_, Some((scalar, _)), "*") => Form::Shaped(scalar),
        (_, Some((scalar, _)), "#") => Form::Coordinate(scalar, 0),
        (_, Some((scalar, _)), "#+") => Form::Coordinate(scalar, 1),
        (_, Some((scalar, _)), "%") => Form::Dimensions(scalar),
        (_, Some((scalar, shape)), _) => Form::Fixed(scalar, shape),
        ("T", ..) => Form::Generic,
        ("t", ..) => Form::Components(1),
        ("t4", ..) => Form::Components(4),
        ("E", ..) => Form::Element,
        ("e4", ..) => Form::FourChannels,
        ("sampler", ..) => Form::Sampler,
        ("any", ..) => Form::AsGiven,
        ("scene", ..) => Form::Scene,
        ("ray", ..) => Form::Ray,
        ("record", ..) => Form::Record,
        _ => panic!("`{word}` in the table of intrinsics is no type"),
    };
    Param { form, passing, operand }
}

/// Names with spaces between them share the row.
type Row = (&'static str, Class, Rank, &'static str, Action);
type Index = FxHashMap<&'static str, Vec<Intrinsic>>;

fn add(index: &mut Index, &(names, class, rank, signature, action): &Row, owner: Option<Owner>) {
    let (params, result) = signature
        .split_once("->")
        .map_or((signature, Form::Void), |(params, result)| (params, param(result.trim()).form));
    let required = params.split_whitespace().take_while(|&word| word != "?").count();
    let params: Vec<Param> = params.split_whitespace().filter(|&word| word != "?").map(param).collect();
    for name in names.split_whitespace() {
        let intrinsic = Intrinsic { name, class, rank, params: params.clone(), required, result, action, owner };
        index.entry(name).or_default().push(intrinsic);
    }
}

fn indexed<'r>(groups: impl IntoIterator<Item = (Option<Owner>, &'r [Row])>) -> Index {
    let mut index = Index::default();
    for (owner, rows) in groups {
        rows.iter().for_each(|row| add(&mut index, row, owner));
    }
    index
}

pub(crate) fn functions(name: &str) -> &'static [Intrinsic] {
    static INDEX: LazyLock<Index> = LazyLock::new(|| indexed([(None, functions::FUNCTIONS)]));
    INDEX.get(name).map_or(&[], Vec::as_slice)
}

/// The functions of namespace `vk` whose types a row can state.
pub(crate) fn vulkan_functions(name: &str) -> &'static [Intrinsic] {
    static INDEX: LazyLock<Index> = LazyLock::new(|| indexed([(None, functions::VULKAN)]));
    INDEX.get(name).map_or(&[], Vec::as_slice)
}

pub(crate) fn methods(name: &str) -> &'static [Intrinsic] {
    static INDEX: LazyLock<Index> =
        LazyLock::new(|| indexed(methods::METHODS.iter().map(|&(owner, rows)| (Some(owner), rows))));
    INDEX.get(name).map_or(&[], Vec::as_slice)
}
