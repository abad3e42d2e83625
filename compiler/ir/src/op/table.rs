//! The op table.

use super::Class::{Any, Bits, Float, Int, Only};
use super::MapResult::{Chosen, Is, Same};
use super::Signature::{Fixed, Map, MapWith, Own};
use super::Tolerance::{Exact, Rounded, Within};
use super::{ImmKind, OpInfo, Props, Signature, Tolerance};
use crate::Scalar::{Bool, F32, F64, I32, I64};
use crate::{ShaderFlags, Type};

const INT: Type = Type::I32;
const INT3: Type = Type::Num(I32, 3);
/// One bit for each of up to 128 lanes.
const BALLOT: Type = Type::Num(I32, 4);

const INT1: Signature = Map(1, Int, Same);
const INT2: Signature = Map(2, Int, Same);
const BITS2: Signature = Map(2, Bits, Same);
const BIT_COUNT: Signature = Map(1, Int, Is(I32));
const INT_TEST: Signature = Map(2, Int, Is(Bool));
const FLOAT1: Signature = Map(1, Float, Same);
const FLOAT2: Signature = Map(2, Float, Same);
const FLOAT_TEST: Signature = Map(2, Float, Is(Bool));
const FLOAT_CLASS: Signature = Map(1, Float, Is(Bool));
const ANY1: Signature = Map(1, Any, Same);

const fn ulps(ulps: f32) -> Tolerance {
    Within { ulps, absolute: 0.0, range: f32::INFINITY }
}

const fn near(ulps: f32, absolute: f32) -> Tolerance {
    Within { ulps, absolute, range: f32::INFINITY }
}

const TRIG: Tolerance = Within { ulps: 0.0, absolute: 0.0008, range: 100.0 * std::f32::consts::PI };

macro_rules! or {
    ($default:expr) => {
        $default
    };
    ($default:expr, $given:expr) => {
        $given
    };
}

/// A row: `Variant "name" (immediate) signature, [properties] needs [shader flags] within tolerance;`.
macro_rules! ops {
    ($($(#[$doc:meta])* $op:ident $name:literal $(($imm:ident))?: $signature:expr, [$($prop:ident)*]
       $(needs [$($flag:ident)*])? $(within $tolerance:expr)?;)*) => {
        /// What an instruction does. [`Op::info`] has each op's row of the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[allow(missing_docs, reason = "some names say it all")]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        // A constant, so that code which is compiled for one op knows its row.
        const TABLE: &[OpInfo] = &[$(OpInfo {
            name: $name,
            signature: $signature,
            imm: or!(ImmKind::None $(, ImmKind::$imm)?),
            props: Props::empty()$(.union(Props::$prop))*,
            tolerance: or!(Exact $(, $tolerance)?),
            flags: ShaderFlags::empty()$($(.union(ShaderFlags::$flag))*)?,
        },)*];

        impl Op {
            /// Every op.
            pub const ALL: &[Self] = &[$(Self::$op,)*];

            /// Its row of the table.
            #[inline]
            pub fn info(self) -> &'static OpInfo {
                &TABLE[self as usize]
            }

            /// The op with this name in IR text.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$op),)*
                    _ => None,
                }
            }
        }
    };
}

ops! {
    /// One region, run once.
    Scope "scope": Own, [CONSTRUCT];
    /// `condition`; two regions, then and else.
    If "if": Own, [CONSTRUCT];
    /// `selector`; one or more regions, the default last. A fall-through is an exit from a scope.
    Switch "switch" (Cases): Own, [CONSTRUCT];
    /// The first values of its region's parameters. A `continue` is an exit from a scope in that region.
    Loop "loop" (Count): Own, [CONSTRUCT];
    /// The results of the enclosing construct that it leaves.
    Exit "exit" (Label): Own, [TERMINATOR];
    /// The parameters of the next iteration of an enclosing loop.
    Repeat "repeat" (Label): Own, [TERMINATOR];
    Return "return": Own, [TERMINATOR];
    Unreachable "unreachable": Fixed(&[], &[]), [TERMINATOR MAY_TRAP];
    /// Ends the thread and drops its outputs: `OpKill`.
    Kill "kill": Fixed(&[], &[]), [TERMINATOR WRITES];
    /// Ends an any-hit shader, and keeps its outputs; likewise the next, which also ends the search.
    IgnoreHit "ignore_hit": Fixed(&[], &[]), [TERMINATOR READS WRITES];
    AcceptHit "accept_hit": Fixed(&[], &[]), [TERMINATOR READS WRITES];
    /// Turns the lane into a helper.
    Discard "discard": Fixed(&[], &[]), [WRITES];
    /// The callee's parameters. Pointers may be passed; there is no recursion.
    Call "call" (Function): Own, [READS WRITES CONVERGENT MAY_TRAP PER_LANE];
    /// Any operands and results.
    Opaque "opaque" (Opaque): Own, [READS WRITES CONVERGENT MAY_TRAP PER_LANE];

    IAdd "iadd": INT2, [COMMUTATIVE ASSOCIATIVE];
    ISub "isub": INT2, [];
    IMul "imul": INT2, [COMMUTATIVE ASSOCIATIVE];
    /// Dividing by zero, or the least integer by -1, is undefined behaviour; likewise the next three.
    SDiv "sdiv": INT2, [MAY_TRAP];
    UDiv "udiv": INT2, [MAY_TRAP];
    /// Has the sign of the dividend.
    SRem "srem": INT2, [MAY_TRAP];
    URem "urem": INT2, [MAY_TRAP];
    INeg "ineg": INT1, [];
    IAbs "iabs": INT1, [];
    SMin "smin": INT2, [COMMUTATIVE ASSOCIATIVE];
    SMax "smax": INT2, [COMMUTATIVE ASSOCIATIVE];
    UMin "umin": INT2, [COMMUTATIVE ASSOCIATIVE];
    UMax "umax": INT2, [COMMUTATIVE ASSOCIATIVE];
    /// The high half of the product.
    SMulHigh "smul_high": INT2, [COMMUTATIVE];
    UMulHigh "umul_high": INT2, [COMMUTATIVE];
    And "and": BITS2, [COMMUTATIVE ASSOCIATIVE];
    Or "or": BITS2, [COMMUTATIVE ASSOCIATIVE];
    Xor "xor": BITS2, [COMMUTATIVE ASSOCIATIVE];
    Not "not": Map(1, Bits, Same), [];
    /// A count of the width or more gives an undefined value; likewise the next two.
    Shl "shl": INT2, [MAY_BE_UNDEFINED];
    LShr "lshr": INT2, [MAY_BE_UNDEFINED];
    AShr "ashr": INT2, [MAY_BE_UNDEFINED];
    CountBits "count_bits": BIT_COUNT, [];
    ReverseBits "reverse_bits": INT1, [];
    /// Bits are numbered from the bottom, and -1 means none; likewise the next two.
    FirstBitLow "first_bit_low": BIT_COUNT, [];
    FirstBitHigh "first_bit_high": BIT_COUNT, [];
    /// The highest bit that differs from the sign.
    FirstBitHighSigned "first_bit_high_signed": BIT_COUNT, [];
    /// `reference, source, sum`: adds the differences of the bytes where the reference's is not zero.
    Msad "msad": Map(3, Only(I32), Same), [] needs [MSAD];
    IEq "ieq": Map(2, Bits, Is(Bool)), [COMMUTATIVE];
    INe "ine": Map(2, Bits, Is(Bool)), [COMMUTATIVE];
    SLt "slt": INT_TEST, [];
    SLe "sle": INT_TEST, [];
    ULt "ult": INT_TEST, [];
    ULe "ule": INT_TEST, [];

    FAdd "fadd": FLOAT2, [FLOAT_MATH COMMUTATIVE ASSOCIATIVE] within Rounded;
    FSub "fsub": FLOAT2, [FLOAT_MATH] within Rounded;
    FMul "fmul": FLOAT2, [FLOAT_MATH COMMUTATIVE ASSOCIATIVE] within Rounded;
    FDiv "fdiv": FLOAT2, [FLOAT_MATH] within ulps(2.5);
    /// Has the sign of the dividend.
    FRem "frem": FLOAT2, [FLOAT_MATH] within ulps(4.0);
    /// `a * b + c`. The model rounds twice.
    Mad "mad": Map(3, Float, Same), [FLOAT_MATH COMMUTATIVE] within Rounded;
    /// `a * b + c`, rounded once.
    Fma "fma": Map(3, Only(F64), Same), [FLOAT_MATH COMMUTATIVE] needs [DOUBLE_EXTENSIONS] within Rounded;
    /// Two float vectors of one type, to a scalar. The order of the sum is open even when precise.
    Dot "dot": Own, [FLOAT_MATH COMMUTATIVE] within ulps(1.0);
    /// Flips the sign bit.
    FNeg "fneg": FLOAT1, [FLOAT_MATH];
    FAbs "fabs": FLOAT1, [FLOAT_MATH];
    /// With one NaN, the other operand; likewise the next.
    FMin "fmin": FLOAT2, [FLOAT_MATH COMMUTATIVE ASSOCIATIVE];
    FMax "fmax": FLOAT2, [FLOAT_MATH COMMUTATIVE ASSOCIATIVE];
    /// NaN gives 0.
    Saturate "saturate": FLOAT1, [FLOAT_MATH];
    Floor "floor": FLOAT1, [FLOAT_MATH];
    Ceil "ceil": FLOAT1, [FLOAT_MATH];
    FTrunc "ftrunc": FLOAT1, [FLOAT_MATH];
    /// Ties go to even.
    Round "round": FLOAT1, [FLOAT_MATH];
    /// `x - floor(x)`.
    Frac "frac": FLOAT1, [FLOAT_MATH] within Rounded;
    Sqrt "sqrt": FLOAT1, [FLOAT_MATH] within ulps(5.0);
    Rsqrt "rsqrt": FLOAT1, [FLOAT_MATH] within ulps(4.0);
    /// The tolerance grows by two units for each unit of the operand.
    Exp2 "exp2": FLOAT1, [FLOAT_MATH] within ulps(4.0);
    Log2 "log2": FLOAT1, [FLOAT_MATH] within near(4.0, 4.8e-7);
    Sin "sin": FLOAT1, [FLOAT_MATH] within TRIG;
    Cos "cos": FLOAT1, [FLOAT_MATH] within TRIG;
    /// The tolerance is that of the sine and cosine that it divides.
    Tan "tan": FLOAT1, [FLOAT_MATH] within TRIG;
    Asin "asin": FLOAT1, [FLOAT_MATH] within near(4096.0, 0.0008);
    Acos "acos": FLOAT1, [FLOAT_MATH] within near(4096.0, 0.0008);
    Atan "atan": FLOAT1, [FLOAT_MATH] within near(4096.0, 0.0008);
    /// `y, x`.
    Atan2 "atan2": FLOAT2, [FLOAT_MATH] within near(4096.0, 0.0008);
    Sinh "sinh": FLOAT1, [FLOAT_MATH] within near(256.0, 0.0008);
    Cosh "cosh": FLOAT1, [FLOAT_MATH] within near(256.0, 0.0008);
    Tanh "tanh": FLOAT1, [FLOAT_MATH] within near(256.0, 0.0008);
    /// Two results of the operand's type: the fraction and the whole part, both with its sign.
    Modf "modf": Own, [FLOAT_MATH];
    /// Two results: the signed mantissa in [0.5, 1), and the exponent as `i32`s.
    Frexp "frexp": Own, [FLOAT_MATH];
    /// `x, pointer`: as `modf`, but stores the second result.
    ModfStore "modf_store": Own, [FLOAT_MATH WRITES MAY_TRAP];
    /// `x, pointer`: as `frexp`, but stores the second result.
    FrexpStore "frexp_store": Own, [FLOAT_MATH WRITES MAY_TRAP];
    /// False with a NaN, as are all but `fne`.
    FEq "feq": FLOAT_TEST, [FLOAT_MATH COMMUTATIVE];
    /// True with a NaN.
    FNe "fne": FLOAT_TEST, [FLOAT_MATH COMMUTATIVE];
    FOrderedNe "fone": FLOAT_TEST, [FLOAT_MATH COMMUTATIVE];
    FLt "flt": FLOAT_TEST, [FLOAT_MATH];
    FLe "fle": FLOAT_TEST, [FLOAT_MATH];
    IsNan "is_nan": FLOAT_CLASS, [];
    IsInf "is_inf": FLOAT_CLASS, [];
    IsFinite "is_finite": FLOAT_CLASS, [];
    IsNormal "is_normal": FLOAT_CLASS, [];

    /// To a narrower integer.
    Trunc "trunc": Map(1, Int, Chosen(Int)), [];
    /// An integer or boolean to a wider integer; likewise the next.
    ZExt "zext": Map(1, Bits, Chosen(Int)), [];
    SExt "sext": Map(1, Bits, Chosen(Int)), [];
    /// Truncates. Out of range, or NaN, gives an undefined value; likewise the next.
    FToS "ftos": Map(1, Float, Chosen(Int)), [MAY_BE_UNDEFINED];
    FToU "ftou": Map(1, Float, Chosen(Int)), [MAY_BE_UNDEFINED];
    SToF "stof": Map(1, Int, Chosen(Float)), [FLOAT_MATH] within Rounded;
    UToF "utof": Map(1, Int, Chosen(Float)), [FLOAT_MATH] within Rounded;
    /// To a float of another width.
    FConvert "fconvert": Map(1, Float, Chosen(Float)), [FLOAT_MATH] within Rounded;
    /// To the bits of a half, rounding toward zero as Direct3D does; an implementation may round to nearest.
    F32ToF16Bits "f32_to_f16_bits": Map(1, Only(F32), Is(I32)), [] within ulps(1.0);
    /// From the low 16 bits.
    F16BitsToF32 "f16_bits_to_f32": Map(1, Only(I32), Is(F32)), [];
    /// Between scalars or vectors of the same total size, low component first. No booleans.
    Bitcast "bitcast": Own, [];

    /// Any value, unchanged. It exists to carry a mark.
    Copy "copy": Own, [];
    /// `condition, then, else`. A scalar condition chooses between values of any type, a vector one by component.
    Select "select": Own, [];
    /// A vector from scalars and vectors laid end to end, or an aggregate from its members.
    Construct "construct": Own, [];
    /// One member of a vector or aggregate.
    Extract "extract" (Index): Own, [];
    /// `composite, member`.
    Insert "insert" (Index): Own, [];
    /// `vector, index`. An index out of range is undefined behaviour; likewise the next.
    ExtractDynamic "extract_dynamic": Own, [MAY_TRAP];
    /// `vector, component, index`.
    InsertDynamic "insert_dynamic": Own, [MAY_TRAP];
    /// Two scalars or vectors with one component type, to a vector.
    Shuffle "shuffle" (Components): Own, [];
    /// A boolean vector, to a boolean; likewise the next.
    All "all": Own, [];
    Any "any": Own, [];

    /// A local variable, whose contents are undefined each time this runs.
    Var "var": Own, [UNIQUE];
    /// `pointer, index`: a pointer to a member. The index is an `i32`, constant for a struct. Using a pointer made
    /// with an index out of range is undefined behaviour, except that a buffer load gives an undefined value.
    Access "access": Own, [];
    /// The same address with another pointee, in the same space. Outside buffers, scalars line up one for one
    /// when of equal size, and one of 64 bits with two of 32.
    PointerCast "pointer_cast": Own, [];
    /// Past the end of a buffer, it reads zero.
    Load "load": Own, [READS MAY_TRAP];
    /// `pointer, value`. Past the end of a buffer, it is dropped.
    Store "store": Own, [WRITES MAY_TRAP];
    /// `to, from`: a load and a store of one pointee type.
    CopyMemory "copy_memory": Own, [READS WRITES MAY_TRAP];
    /// `pointer, value`, to the old value: a 32- or 64-bit integer, or a float to add, bound or exchange.
    Atomic "atomic" (Atomic): Own, [READS WRITES MAY_TRAP PER_LANE];
    /// `pointer, expected, value`, to the old value. Compares bits.
    CompareExchange "compare_exchange": Own, [READS WRITES MAY_TRAP PER_LANE];
    Barrier "barrier" (Barrier): Fixed(&[], &[]), [READS WRITES CONVERGENT];

    /// `index` in the resource's array of descriptors. Using a handle from out of range is undefined behaviour.
    Handle "handle" (Resource): Own, [];
    /// `index` in the sampler heap or the resource heap, as the result's type says.
    HeapHandle "heap_handle": Own, [];
    /// `handle, element, byte offset`, to a buffer pointer of any layout. `element` is 0 unless structured.
    /// In addressed memory, the two are the high and the low half of an address.
    BufferPtr "buffer_ptr": Own, [];
    /// `handle`, to an `i32`: the elements of a structured buffer, else the bytes.
    BufferSize "buffer_size": Own, [MAY_TRAP];
    /// `handle`, to the counter's value before it goes up.
    CounterIncrement "counter_increment": Own, [READS WRITES MAY_TRAP PER_LANE];
    /// `handle`, to the counter's value after it goes down.
    CounterDecrement "counter_decrement": Own, [READS WRITES MAY_TRAP PER_LANE];
    /// `image, coordinate` and `lod`, `offset`, `sample`, to the first one to four channels.
    ImageLoad "image_load" (Image): Own, [READS MAY_TRAP];
    /// `image, coordinate, texel` and `sample`.
    ImageStore "image_store" (Image): Own, [WRITES MAY_TRAP];
    /// `image, coordinate`, to a pointer for atomics.
    TexelPtr "texel_ptr": Own, [];
    /// `image, sampler, coordinate` and optional operands but not `lod` or `grad`, to one to four channels.
    ImageSample "image_sample" (Image): Own, [CONVERGENT MAY_TRAP MAY_BE_UNDEFINED] needs [USES_DERIVATIVES];
    /// As `image_sample`, with `lod` or `grad` and so no derivatives.
    ImageSampleExplicit "image_sample_explicit" (Image): Own, [MAY_TRAP];
    /// `image, sampler, coordinate` and `compare`, `offset`, `channel`, to one channel of four texels.
    ImageGather "image_gather" (Image): Own, [MAY_TRAP];
    /// `image, sampler, coordinate` without the layer, to `f32x2`: the clamped and the unclamped level of detail.
    ImageLod "image_lod": Own, [CONVERGENT MAY_TRAP MAY_BE_UNDEFINED] needs [USES_DERIVATIVES];
    /// `image, mip level`, to [`crate::Shape::size_components`] `i32`s.
    ImageSize "image_size": Own, [MAY_TRAP];
    /// `image`, to an `i32`; likewise the next.
    ImageLevels "image_levels": Own, [MAY_TRAP];
    ImageSamples "image_samples": Own, [MAY_TRAP];
    /// `CheckAccessFullyMapped`. Everything is mapped in the model, where the status of an access is the constant 1.
    FullyMapped "fully_mapped": Fixed(&[INT], &[Type::BOOL]), [] needs [TILED_RESOURCES];
    /// `default`: the specialisation constant with this id.
    SpecConstant "spec_constant" (Index): ANY1, [];

    DispatchThreadId "dispatch_thread_id": Fixed(&[], &[INT3]), [PER_LANE];
    GroupThreadId "group_thread_id": Fixed(&[], &[INT3]), [PER_LANE];
    GroupIndex "group_index": Fixed(&[], &[INT]), [PER_LANE];
    GroupId "group_id": Fixed(&[], &[INT3]), [];
    GroupCount "group_count": Fixed(&[], &[INT3]), [];
    /// The wave's index in its group.
    WaveIndex "wave_index": Fixed(&[], &[INT]), [PER_LANE] needs [WAVE_OPS REQUIRES_GROUP];
    LaneIndex "lane_index": Fixed(&[], &[INT]), [PER_LANE] needs [WAVE_OPS];
    LaneCount "lane_count": Fixed(&[], &[INT]), [] needs [WAVE_OPS];
    IsHelper "is_helper": Fixed(&[], &[Type::BOOL]), [READS PER_LANE];

    WaveIsFirst "wave_is_first": Fixed(&[], &[Type::BOOL]), [CONVERGENT PER_LANE] needs [WAVE_OPS];
    WaveBallot "wave_ballot": Fixed(&[Type::BOOL], &[BALLOT]), [CONVERGENT WAVE_UNIFORM] needs [WAVE_OPS];
    WaveReduce "wave_reduce" (Reduction): ANY1, [CONVERGENT WAVE_UNIFORM] needs [WAVE_OPS];
    /// Combines the active lanes below this one.
    WavePrefix "wave_prefix" (Reduction): ANY1, [CONVERGENT PER_LANE] needs [WAVE_OPS];
    /// `value, mask`: as `wave_prefix`, among the lanes of the mask.
    WaveMultiPrefix "wave_multi_prefix" (Reduction): MapWith(Any, &[BALLOT]),
        [CONVERGENT PER_LANE MAY_BE_UNDEFINED] needs [WAVE_OPS];
    WaveAllEqual "wave_all_equal": Map(1, Any, Is(Bool)), [CONVERGENT WAVE_UNIFORM] needs [WAVE_OPS];
    /// A scalar or vector, to the ballot of the lanes that hold the same bits.
    WaveMatch "wave_match": Own, [CONVERGENT PER_LANE] needs [WAVE_OPS];
    WaveReadFirst "wave_read_first": ANY1, [CONVERGENT WAVE_UNIFORM] needs [WAVE_OPS];
    /// `value, lane`. An inactive lane gives an undefined value.
    WaveReadLane "wave_read_lane": MapWith(Any, &[INT]), [CONVERGENT MAY_BE_UNDEFINED] needs [WAVE_OPS];
    /// Reads the lane whose index is this one's xor 1, 2 or 3.
    QuadSwap "quad_swap" (Index): ANY1, [CONVERGENT MAY_BE_UNDEFINED] needs [WAVE_OPS];
    /// `value, lane of the quad`.
    QuadReadLane "quad_read_lane": MapWith(Any, &[INT]), [CONVERGENT MAY_BE_UNDEFINED] needs [WAVE_OPS];
    /// `QuadAll` and `QuadAny`, as `and` and `or`.
    QuadReduce "quad_reduce" (Reduction): ANY1, [CONVERGENT MAY_BE_UNDEFINED] needs [WAVE_OPS];
    DdxCoarse "ddx_coarse": FLOAT1, [CONVERGENT MAY_BE_UNDEFINED] needs [USES_DERIVATIVES] within Rounded;
    DdyCoarse "ddy_coarse": FLOAT1, [CONVERGENT MAY_BE_UNDEFINED] needs [USES_DERIVATIVES] within Rounded;
    DdxFine "ddx_fine": FLOAT1, [CONVERGENT MAY_BE_UNDEFINED] needs [USES_DERIVATIVES] within Rounded;
    DdyFine "ddy_fine": FLOAT1, [CONVERGENT MAY_BE_UNDEFINED] needs [USES_DERIVATIVES] within Rounded;

    /// `OpGroup…NonUniformAMD` with `Reduce`; the next two with `ExclusiveScan` and `InclusiveScan`.
    AmdReduce "amd_reduce" (Reduction): ANY1, [CONVERGENT WAVE_UNIFORM] needs [WAVE_OPS];
    AmdPrefix "amd_prefix" (Reduction): ANY1, [CONVERGENT PER_LANE] needs [WAVE_OPS];
    AmdInclusivePrefix "amd_inclusive_prefix" (Reduction): ANY1, [CONVERGENT PER_LANE] needs [WAVE_OPS];
    /// `value, replacement, lane`: the replacement in that lane, the value in the others.
    AmdWriteInvocation "amd_write_invocation": Own, [PER_LANE] needs [WAVE_OPS];
    /// The number of bits of the mask that are set below this lane's.
    AmdMbcnt "amd_mbcnt": Fixed(&[Type::Num(I64, 1)], &[INT]), [PER_LANE] needs [WAVE_OPS];

    /// `vertices, primitives`. It must dominate every store to an output.
    SetMeshOutputCounts "set_mesh_output_counts": Fixed(&[INT, INT], &[]), [WRITES CONVERGENT NO_DUPLICATE MAY_TRAP];
    /// To a pointer in the payload space.
    GetMeshPayload "get_mesh_payload": Own, [NO_DUPLICATE];
    /// `x, y, z, pointer to the payload`. Every path through the entry must reach it.
    DispatchMesh "dispatch_mesh": Own, [READS WRITES CONVERGENT NO_DUPLICATE MAY_TRAP];

    /// Sends the outputs to this stream as a vertex, and leaves them undefined. Past the entry's limit it is dropped.
    EmitVertex "emit_vertex" (Index): Fixed(&[], &[]), [READS WRITES];
    /// Makes the next vertex of this stream start a strip.
    EndPrimitive "end_primitive" (Index): Fixed(&[], &[]), [READS WRITES];

    /// `scene, flags, mask, hit group, stride, miss shader, origin, least t, direction, greatest t, payload`, to the
    /// payload as it comes back.
    TraceRay "trace_ray": Own, [READS WRITES MAY_TRAP PER_LANE];
    /// `shader, parameter`, to the parameter as it comes back.
    CallShader "call_shader": Own, [READS WRITES MAY_TRAP PER_LANE];
    /// `t, kind, attributes`, to whether the hit was accepted.
    ReportHit "report_hit": Own, [READS WRITES MAY_TRAP PER_LANE];

    /// `flags` for all its rays, to the number of a new ray query. The next ops take that first.
    NewQuery "new_query": Fixed(&[INT], &[INT]), [UNIQUE PER_LANE] needs [RAYTRACING_1_1];
    /// `scene, flags, mask, origin, least t, direction, greatest t`.
    QueryTrace "query_trace": Own, [READS WRITES MAY_TRAP];
    /// To whether there is a candidate for the shader to decide on.
    QueryProceed "query_proceed": Fixed(&[INT], &[Type::BOOL]), [READS WRITES PER_LANE];
    QueryAbort "query_abort": Fixed(&[INT], &[]), [READS WRITES];
    QueryCommitTriangle "query_commit_triangle": Fixed(&[INT], &[]), [READS WRITES];
    /// `t`.
    QueryCommitBox "query_commit_box": Fixed(&[INT, Type::F32], &[]), [READS WRITES];
    /// Undefined where the candidate has no such value. A query is no memory that an analysis follows, so this and the
    /// next count as writes and stay in place.
    QueryCandidate "query_candidate" (Ray): Own, [READS WRITES MAY_BE_UNDEFINED PER_LANE];
    /// Of the committed hit, or of the ray itself.
    QueryCommitted "query_committed" (Ray): Own, [READS WRITES MAY_BE_UNDEFINED PER_LANE];
}
