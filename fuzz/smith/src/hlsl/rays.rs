//! The stages of a ray tracing pipeline, and ray queries.
//!
//! Only integers come back from a ray, since a device's intersections are not exact. A query decides on each candidate
//! from that candidate alone, so the order in which they come does not matter.

use super::globals::Registers;
use super::rounding::FLOAT_SLOTS;
use super::target::{BUFFER_LEN, Stage};
use super::types::{Scalar, UINT};
use super::value::Expr;
use super::variables::{Home, Var};
use super::{Effects, Generator};
use crate::Features;

const RAY_FLAGS: [&str; 7] = [
    "RAY_FLAG_NONE",
    "RAY_FLAG_NONE",
    "RAY_FLAG_FORCE_OPAQUE",
    "RAY_FLAG_FORCE_NON_OPAQUE",
    "RAY_FLAG_CULL_BACK_FACING_TRIANGLES",
    "RAY_FLAG_CULL_OPAQUE",
    "RAY_FLAG_CULL_NON_OPAQUE",
];

/// What a candidate and a committed hit both have.
const OF_A_HIT: [&str; 5] =
    ["InstanceID", "InstanceIndex", "PrimitiveIndex", "GeometryIndex", "InstanceContributionToHitGroupIndex"];

/// What a query says of its ray and of a hit in floats, which go only to outputs.
const MEASURES: [&str; 9] = [
    "RayTMin()",
    "WorldRayOrigin().x",
    "WorldRayDirection().y",
    "CommittedRayT()",
    "CommittedTriangleBarycentrics().x",
    "CommittedObjectRayOrigin().z",
    "CommittedObjectRayDirection().x",
    "CommittedObjectToWorld3x4()[1].w",
    "CommittedWorldToObject4x3()[3].x",
];

fn has_payload(stage: Stage) -> bool {
    !matches!(stage, Stage::RayGeneration | Stage::Intersection)
}

fn traces(stage: Stage) -> bool {
    matches!(stage, Stage::RayGeneration | Stage::ClosestHit | Stage::Miss)
}

impl Generator<'_, '_> {
    pub(super) fn declare_ray_resources(&mut self, registers: &mut Registers) {
        let stage = self.target.stage;
        if traces(stage) || self.has(Features::RAY_QUERIES) {
            self.line(format!("RaytracingAccelerationStructure Scene : {};", registers.take('t', 1)));
        }
        if !stage.is_of_rays() {
            return;
        }
        self.line("struct Message { uint word; uint2 more; };");
        let slots = 0..if self.has(Features::ROUNDING) { FLOAT_SLOTS } else { 0 };
        let shades: String = slots.map(|slot| format!(" float4 shade{slot};")).collect();
        self.line(format!("struct Outcome {{ uint4 data; uint result;{shades} }};"));
        if !has_payload(stage) {
            self.line(format!("RWStructuredBuffer<Outcome> Outcomes : {};", registers.take('u', 1)));
        }
    }

    pub(super) fn ray_head(&mut self) -> String {
        let stage = self.target.stage;
        self.line(format!("[shader(\"{}\")]", stage.info().attribute));
        let params = match stage {
            Stage::AnyHit | Stage::ClosestHit => "inout Outcome outcome, Message attributes",
            Stage::Miss | Stage::Callable => "inout Outcome outcome",
            _ => "",
        };
        format!("void main({params})")
    }

    pub(super) fn read_ray_inputs(&mut self) {
        let stage = self.target.stage;
        self.line("uint3 launch = DispatchRaysIndex(), size = DispatchRaysDimensions();");
        self.line("uint id = (launch.z * size.y + launch.y) * size.x + launch.x;");
        self.line(format!("uint tid = id % {}u;", self.target.threads));
        if has_payload(stage) {
            self.line("uint4 data = outcome.data;");
        } else {
            self.line("Outcome outcome;");
            self.line("uint4 data = uint4(launch, In[tid + 64u]);");
        }
        let inputs: &[&str] = match stage {
            Stage::Intersection => &["RayFlags()", "InstanceID()", "InstanceIndex()", "PrimitiveIndex()"],
            Stage::AnyHit | Stage::ClosestHit => {
                &["attributes.word", "attributes.more.y", "HitKind()", "InstanceID()", "PrimitiveIndex()"]
            }
            Stage::Miss => &["RayFlags()", "asuint(RayTCurrent())"],
            _ => &[],
        };
        for &name in inputs {
            self.vars.push(Var { home: Home::Outer, unread: self.choose.percent(40), ..Var::new(name, UINT) });
        }
    }

    pub(super) fn write_ray_outputs(&mut self) {
        self.fill_outcome();
        self.line("outcome.data = data.yzwx;");
        match self.target.stage {
            Stage::AnyHit => {
                for end in ["IgnoreHit", "AcceptHitAndEndSearch"] {
                    if self.choose.percent(70) {
                        let condition = self.condition(1);
                        self.line(format!("if ({condition}) {end}();"));
                    }
                }
                self.line("outcome.result += 1u;");
            }
            stage if has_payload(stage) => {}
            _ => self.line(format!("if (id < {BUFFER_LEN}u) Outcomes[id] = outcome;")),
        }
    }

    /// Declares a ray that starts near the origin, and is along no axis.
    fn declare_ray(&mut self) -> String {
        let [start, x, y] = [3, 7, 7].map(|max| self.small_uint(max, 0).operand());
        let name = self.fresh("ray");
        let z = self.choose.pick(&["1.0f", "-1.0f", "2.5f"]);
        let length = self.choose.pick(&["1024.0f", "1024.0f", "4.0f"]);
        self.line(format!(
            "RayDesc {name} = {{ float3((float){start} * 0.25f, 0.0f, 0.125f), 0.0f, \
             float3((float){x} - 3.5f, (float){y} - 3.25f, {z}), {length} }};"
        ));
        name
    }

    /// `TraceRay`, `CallShader` or `ReportHit`, whichever the stage has.
    pub(super) fn call_other_stage(&mut self) -> Option<()> {
        let stage = self.target.stage;
        (stage.is_of_rays() && stage != Stage::AnyHit).then_some(())?;
        self.perform(Effects::SIDE_EFFECT | Effects::VARYING)?;
        let name = self.fresh("message");
        let [word, more] = [UINT, UINT.scalar.by(2)].map(|ty| self.expr(ty, 1));
        self.line(format!("Message {name} = {{ {word}, {more} }};"));
        let number = self.small_uint(3, 0).operand();
        if stage == Stage::Intersection {
            let kind = self.small_uint(127, 0);
            let accepted = self.fresh("v");
            self.declare(
                Var::mutable(accepted, UINT),
                &format!("(uint)ReportHit((float){number} + 0.5f, {kind}, {name})"),
            );
            return Some(());
        }
        if traces(stage) && self.choose.percent(65) {
            let ray = self.declare_ray();
            let flags = self.choose.pick(&RAY_FLAGS);
            let [mask, group] = [255, 3].map(|max| self.small_uint(max, 0));
            self.line(format!("TraceRay(Scene, {flags}, {mask}, {group}, 1u, {number}, {ray}, {name});"));
        } else {
            self.line(format!("CallShader({number}, {name});"));
        }
        self.vars.push(Var::mutable(format!("{name}.word"), UINT));
        self.vars.push(Var::mutable(format!("{name}.more"), UINT.scalar.by(2)));
        Some(())
    }

    pub(super) fn ray_query(&mut self) -> Option<()> {
        // A traversal is many steps.
        (self.body.repeats <= 4).then_some(())?;
        self.perform(Effects::VARYING)?;
        self.body.cost += 16 * self.body.repeats;
        let ray = self.declare_ray();
        let query = self.fresh("query");
        let flags = self.choose.pick(&RAY_FLAGS);
        let [fixed, given] = if self.choose.percent(50) { [flags, RAY_FLAGS[0]] } else { [RAY_FLAGS[0], flags] };
        let mask = self.small_uint(255, 0).operand();
        let salt = self.declare_known("k", |g| g.small_uint(3, 1)).name;
        self.line(format!("RayQuery<{fixed}> {query};"));
        self.line(format!("{query}.TraceRayInline(Scene, {given}, {mask} | 1u, {ray});"));
        self.braces(format!("while ({query}.Proceed())"), |g| {
            let value = g.choose.pick(&OF_A_HIT);
            g.line(format!("if ((({query}.Candidate{value}() + {salt}) & 3u) == 0u) continue;"));
            g.line(format!(
                "if ({query}.CandidateType() == CANDIDATE_NON_OPAQUE_TRIANGLE) {query}.CommitNonOpaqueTriangleHit();"
            ));
            match g.choose.below(4) {
                0 => g.line(format!("else if ({query}.CandidateProceduralPrimitiveNonOpaque()) {query}.CommitProceduralPrimitiveHit(2048.0f);")),
                // The generator's flags are below this, so the candidates' order still decides nothing.
                1 => g.line(format!("if ({query}.RayFlags() >= 0x100u) {query}.Abort();")),
                _ => {}
            }
        });
        self.mix(Expr::atom(format!("{query}.CommittedStatus()"), UINT));
        self.braces(format!("if ({query}.CommittedStatus() == COMMITTED_TRIANGLE_HIT)"), |g| {
            let value = g.choose.pick(&OF_A_HIT);
            g.mix(Expr::atom(format!("{query}.Committed{value}()"), UINT));
            for _ in 0..if g.has(Features::ROUNDING) { 3 } else { 0 } {
                let measure = g.choose.pick(&MEASURES);
                g.output_float(Expr::atom(format!("{query}.{measure}"), Scalar::F32.by(1)));
            }
            if g.choose.percent(40) {
                g.mix(Expr::atom(format!("uint({query}.CommittedTriangleFrontFace())"), UINT));
            }
        });
        Some(())
    }
}
