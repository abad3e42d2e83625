//! The entry point of each stage: its inputs, its outputs, and the calls that it must make once.

use super::branches::Frame;
use super::functions::Exit;
use super::primitives::has_primitives;
use super::rounding::FLOAT_SLOTS;
use super::target::Stage;
use super::types::{BOOL, Scalar, UINT};
use super::value::Expr;
use super::variables::{Grade, Home, Space, Var};
use super::{Body, Effects, Generator};
use crate::Features;

pub(super) const POSITION: &str = "float4((float)(h & 3u), (float)(tid & 3u), 0.0f, 1.0f)";
const SET_COUNTS: &str = "SetMeshOutputCounts(vertexCount, triangleCount);";

/// A system value that a stage may have as a further parameter.
#[derive(Clone, Copy)]
pub(super) struct Semantic {
    stage: Stage,
    model: u32,
    is_output: bool,
    name: &'static str,
    variable: &'static str,
}

const fn semantic(stage: Stage, model: u32, is_output: bool, name: &'static str, variable: &'static str) -> Semantic {
    Semantic { stage, model, is_output, name, variable }
}

const SEMANTICS: &[Semantic] = &[
    semantic(Stage::Vertex, 0, false, "SV_InstanceID", "instance"),
    semantic(Stage::Vertex, 1, false, "SV_ViewID", "viewIndex"),
    semantic(Stage::Vertex, 8, false, "SV_StartInstanceLocation", "firstInstance"),
    semantic(Stage::Vertex, 0, true, "SV_RenderTargetArrayIndex", "layer"),
    semantic(Stage::Vertex, 0, true, "SV_ViewportArrayIndex", "viewport"),
    semantic(Stage::Vertex, 4, true, "SV_ShadingRate", "rate"),
    semantic(Stage::Pixel, 1, false, "SV_ViewID", "viewIndex"),
    semantic(Stage::Pixel, 0, false, "SV_InnerCoverage", "covered"),
    semantic(Stage::Pixel, 0, false, "SV_RenderTargetArrayIndex", "layer"),
    semantic(Stage::Pixel, 4, false, "SV_ShadingRate", "rate"),
    semantic(Stage::Pixel, 0, true, "SV_StencilRef", "stencil"),
    semantic(Stage::Mesh, 5, false, "SV_ViewID", "viewIndex"),
];

impl Generator<'_, '_> {
    pub(super) fn thread_index(&self) -> Var {
        Var { max: Some(self.target.threads - 1), ..Var::new("tid", UINT) }
    }

    pub(super) fn define_main(&mut self) {
        self.choose.open();
        // Most programs are short, and so quick to check and to reduce. A few are long, for bugs that need room.
        let longest = self.choose.pick(&[7, 7, 7, 7, 10, 10, 14, 26]);
        let budget = self.choose.between(longest / 2, longest);
        self.body = Body { checksum: "h", has_tid: true, exit: Exit::Main, budget, repeats: 1, ..Body::default() };
        // Mesh and amplification shaders have calls that every path must reach.
        if matches!(self.target.stage, Stage::Mesh | Stage::Amplification) {
            self.body.frames.push(Frame::Fence);
        }
        self.counts_pending = self.target.stage == Stage::Mesh;
        self.line("");
        let head = self.entry_head();
        self.braces(head, |g| {
            g.read_inputs();
            g.initialise_shared();
            g.declare_fixed();
            g.declare_flag();
            g.declare_any();
            g.statements(u32::MAX);
            g.choose.open();
            g.call_uncalled();
            g.set_mesh_counts_at_risk();
            // What is in a buffer is an output already.
            for var in &mut g.vars {
                let in_buffer = matches!(var.home, Home::Owned { space: Space::Device, .. });
                var.unread = !in_buffer && (var.unread || (var.writable && var.home != Home::Local));
            }
            g.observe_from(0);
            if let Some(result) = g.write_outputs() {
                g.line(format!("return {result};"));
            }
        });
        self.define_other_phase();
    }

    /// Writes the declarations and attributes that the entry point needs, and returns its signature.
    fn entry_head(&mut self) -> String {
        let (stage, threads) = (self.target.stage, self.target.threads);
        let slots = 0..if self.has(Features::ROUNDING) { FLOAT_SLOTS } else { 0 };
        let marks: Vec<_> = slots.map(|_| self.precision(&Scalar::F32.by(4).into(), Grade::Rounded)).collect();
        if stage.is_of_rays() {
            return self.ray_head();
        }
        if has_primitives(stage) {
            return self.primitive_head(&marks);
        }
        let floats = |semantic: &str| {
            let output = |(slot, precise)| format!(", out {precise}float4 shade{slot} : {semantic}{}", slot + 1);
            marks.iter().enumerate().map(output).collect::<String>()
        };
        let mut params = match stage {
            Stage::Vertex => format!(
                "uint id : SV_VertexID, uint4 data : DATA, out float4 position : SV_Position, \
                 out nointerpolation uint result : RESULT{}",
                floats("SHADE")
            ),
            Stage::Pixel => format!(
                "float4 position : SV_Position, nointerpolation uint4 data : DATA, out uint result : SV_Target0{}",
                floats("SV_Target")
            ),
            Stage::Mesh => format!(
                "uint tid : SV_GroupIndex, in payload Payload task, out vertices Vertex verts[{threads}], \
                 out indices uint3 triangles[{threads}]"
            ),
            _ => "uint tid : SV_GroupIndex".into(),
        };
        if matches!(stage, Stage::Mesh | Stage::Amplification) {
            self.line(format!("struct Payload {{ uint words[{threads}]; }};"));
        }
        match stage {
            Stage::Amplification => self.line("groupshared Payload task;"),
            Stage::Mesh => {
                self.line("struct Vertex { float4 position : SV_Position; uint result : RESULT; };");
                self.line("[outputtopology(\"triangle\")]");
            }
            _ => {}
        }
        if stage.is_dispatched() {
            let square = threads % 4 == 0 && self.choose.percent(15) && !self.has(Features::QUADS);
            self.line(if square {
                format!("[numthreads({}, 2, 1)]", threads / 2)
            } else {
                format!("[numthreads({threads}, 1, 1)]")
            });
        }

        for &semantic in SEMANTICS.iter().filter(|semantic| semantic.stage == stage) {
            if self.sometimes(Features::OPTIONAL_SEMANTICS, 35) && semantic.model <= self.target.model {
                let mode = if semantic.is_output { "out " } else { "" };
                params += &format!(", {mode}uint {} : {}", semantic.variable, semantic.name);
                self.semantics.push(semantic);
            }
        }
        if stage == Stage::Pixel && self.target.model >= 1 && self.sometimes(Features::OPTIONAL_SEMANTICS, 35) {
            params += ", float3 weights : SV_Barycentrics";
        }
        format!("void main({params})")
    }

    fn read_inputs(&mut self) {
        let threads = self.target.threads;
        match self.target.stage {
            Stage::Vertex => self.line(format!("uint tid = id % {threads}u;")),
            Stage::Pixel => {
                // A helper lane's position may lie outside the target.
                self.line("uint2 pixel = (uint2)clamp(position.xy, 0.0f, 4096.0f);");
                self.line(format!("uint tid = (pixel.x + pixel.y * 3u) % {threads}u;"));
            }
            Stage::Mesh => self.vars.push(Var { home: Home::Outer, ..Var::new("task.words[tid]", UINT) }),
            stage if stage.is_of_rays() => self.read_ray_inputs(),
            stage if has_primitives(stage) => self.read_primitive_inputs(),
            _ => {}
        }
        if !self.target.stage.is_dispatched() {
            self.vars.push(Var { grade: Grade::Raw, ..Var::new("data", Scalar::U32.by(4)) });
        }
        for input in self.semantics.clone().iter().filter(|semantic| !semantic.is_output) {
            self.vars.push(Var { unread: self.choose.percent(70), ..Var::new(input.variable, UINT) });
        }
        self.vars.push(self.thread_index());
        self.declare(Var::mutable("h", UINT), "tid");
        // Inputs may be all alike, so the thread index makes sure that lanes differ.
        let input = self.choose.pick(&["In[tid] + tid", "In[tid]", "In[tid] ^ (tid * 5u)"]);
        self.declare(Var::new("x", UINT), input);
    }

    /// `SetMeshOutputCounts`, which needs one call site that the whole group reaches.
    pub(super) fn set_mesh_counts(&mut self) -> Option<()> {
        (self.counts_pending && self.depth == 1).then_some(())?;
        self.declare_mesh_counts();
        self.line(SET_COUNTS);
        Some(())
    }

    /// Between branches or in a loop, a call that must not be copied is at some risk of it.
    fn set_mesh_counts_at_risk(&mut self) {
        if !self.counts_pending {
            return;
        }
        self.declare_mesh_counts();
        match self.choose.below(10) {
            0..=2 => self.between_correlated_branches(|g| g.line(SET_COUNTS)),
            3 | 4 if let Some(test) = self.group_test() => {
                let [flag, n] = ["c", "n"].map(|prefix| self.fresh(prefix));
                self.line(format!("bool {flag} = {test};"));
                self.line(format!("uint {n} = 0u;"));
                self.looping("do".into(), true, 1, |g| {
                    g.when(&Expr::atom(&flag, BOOL), true, Self::trifle);
                    g.line(SET_COUNTS);
                });
                self.append(&format!(" while (++{n} < (uint){flag});"));
            }
            _ => self.line(SET_COUNTS),
        }
    }

    fn declare_mesh_counts(&mut self) {
        self.counts_pending = false;
        let threads = self.target.threads;
        let [vertices, triangles] = [(); 2].map(|()| match self.choose.percent(50) {
            true => format!("{threads}u"),
            false => format!("{threads}u - {}", self.banning(Effects::VARYING, |g| g.small_uint(3, 0)).operand()),
        });
        self.line(format!("uint vertexCount = {vertices}, triangleCount = {triangles};"));
    }

    /// Gives every field of `outcome` its value, but for those that only its stage has.
    pub(super) fn fill_outcome(&mut self) {
        self.line("outcome.result = h;");
        for slot in 0..if self.has(Features::ROUNDING) { FLOAT_SLOTS } else { 0 } {
            self.line(format!("outcome.shade{slot} = Floats[{slot}];"));
        }
    }

    /// Ends the entry point, and gives what it must return.
    pub(super) fn write_outputs(&mut self) -> Option<&'static str> {
        let stage = self.target.stage;
        if has_primitives(stage) {
            return self.write_primitive_outputs();
        }
        if stage.is_of_rays() {
            self.write_ray_outputs();
            return None;
        }
        if stage.is_dispatched() {
            self.line("Result[tid] = h;");
        } else {
            self.line("result = h;");
            for slot in 0..if self.has(Features::ROUNDING) { FLOAT_SLOTS } else { 0 } {
                self.line(format!("shade{slot} = Floats[{slot}];"));
            }
        }
        for output in self.semantics.clone().iter().filter(|semantic| semantic.is_output) {
            self.line(format!("{} = h & 1u;", output.variable));
        }

        match stage {
            Stage::Vertex => self.line(format!("position = {POSITION};")),
            Stage::Mesh => {
                self.when(&Expr::loose("tid < vertexCount".into(), BOOL), false, |g| {
                    g.line(format!("verts[tid].position = {POSITION};"));
                    g.line("verts[tid].result = h;");
                });
                self.line("if (tid < triangleCount) triangles[tid] = uint3(tid, tid + 1u, h) % vertexCount;");
            }
            Stage::Amplification => {
                self.line("task.words[tid] = h;");
                if self.choose.percent(60) {
                    self.branch();
                }
                let groups = self.banning(Effects::VARYING, |g| g.small_uint(3, 1));
                self.line(format!("DispatchMesh({groups}, 1, 1, task);"));
            }
            _ => {}
        }
        None
    }
}
