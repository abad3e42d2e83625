//! The entry points of geometry, hull and domain shaders.

use super::functions::Exit;
use super::stages::POSITION;
use super::target::Stage;
use super::types::{Scalar, UINT};
use super::variables::{Grade, Home, Var};
use super::{Effects, Generator};
use crate::Features;

/// Each with its number of vertices.
const GEOMETRY_INPUTS: [(&str, u32); 5] =
    [("triangle", 3), ("point", 1), ("line", 2), ("lineadj", 4), ("triangleadj", 6)];

const LAYER: &str = " uint layer : SV_RenderTargetArrayIndex;";
const VIEWPORT: &str = " uint viewport : SV_ViewportArrayIndex;";

/// Vulkan leaves a vertex past this undefined, so the program counts them.
const MAX_VERTICES: u32 = 6;
/// The most that it emits in a row as it ends. [`MAX_VERTICES`] has room for one of them.
const LAST_VERTICES: u32 = 2;

#[derive(Clone, Copy)]
struct Domain {
    name: &'static str,
    topology: &'static str,
    edges: u32,
    insides: u32,
    location: &'static str,
}

const DOMAINS: [Domain; 4] = [
    Domain { name: "tri", topology: "triangle_cw", edges: 3, insides: 1, location: "float3" },
    Domain { name: "quad", topology: "triangle_ccw", edges: 4, insides: 2, location: "float2" },
    Domain { name: "quad", topology: "point", edges: 4, insides: 2, location: "float2" },
    Domain { name: "isoline", topology: "line", edges: 2, insides: 0, location: "float2" },
];

/// Which of a hull shader's two functions is the generated one. The other is short.
#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    ControlPoints,
    PatchConstants,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Primitive {
    /// The vertices or control points that come in.
    corners: u32,
    /// The control points that a hull shader gives.
    points: u32,
    streams: u32,
    domain: usize,
    phase: Phase,
    /// Whether what goes out names a viewport.
    has_viewport: bool,
}

pub(super) fn has_primitives(stage: Stage) -> bool {
    matches!(stage, Stage::Geometry | Stage::Hull | Stage::Domain)
}

impl Domain {
    fn fields(self) -> String {
        let inside = match self.insides {
            0 => "",
            1 => " float inside : SV_InsideTessFactor;",
            _ => " float inside[2] : SV_InsideTessFactor;",
        };
        format!("float edges[{}] : SV_TessFactor;{inside}", self.edges)
    }

    /// Statements that give `patch` small factors from the bits of `word`.
    fn factors(self, patch: &str, word: &str) -> Vec<String> {
        let edges = (0..self.edges).map(|at| format!("edges[{at}]"));
        let inside = |at| if self.insides == 1 { "inside".into() } else { format!("inside[{at}]") };
        let fields = edges.chain((0..self.insides).map(inside));
        fields
            .enumerate()
            .map(|(at, field)| format!("{patch}.{field} = (float)(({word} >> {at}) & 3u) + 1.0f;"))
            .collect()
    }
}

/// The fields that carry the checksum and the rounded values. `marks` has a qualifier for each of the latter.
fn outcome_fields(marks: &[&str], semantic: &str) -> String {
    let shade = |(slot, precise)| format!(" {precise}float4 shade{slot} : {semantic}SHADE{slot};");
    format!("uint result : {semantic}RESULT;{}", marks.iter().enumerate().map(shade).collect::<String>())
}

impl Generator<'_, '_> {
    pub(super) fn primitive_head(&mut self, marks: &[&str]) -> String {
        self.primitive = Primitive {
            corners: self.choose.between(1, 5),
            points: self.choose.between(1, 5),
            streams: 1,
            domain: self.choose.below(DOMAINS.len()),
            phase: Phase::ControlPoints,
            has_viewport: self.sometimes(Features::OPTIONAL_SEMANTICS, 50),
        };
        let layer = if self.sometimes(Features::OPTIONAL_SEMANTICS, 50) { LAYER } else { "" };
        self.line(format!("struct Corner {{ float4 position : SV_Position; uint4 data : DATA;{layer} }};"));
        let stage = self.target.stage;
        if stage == Stage::Hull && self.choose.percent(50) {
            self.primitive.phase = Phase::PatchConstants;
            return self.patch_constants_head(marks);
        }
        let (fields, viewport) = (outcome_fields(marks, ""), if self.primitive.has_viewport { VIEWPORT } else { "" });
        self.line(format!("struct Outcome {{ float4 position : SV_Position; {fields}{viewport} }};"));
        match stage {
            Stage::Geometry => self.geometry_head(),
            Stage::Hull => self.control_points_head(),
            _ => self.domain_head(),
        }
    }

    fn geometry_head(&mut self) -> String {
        let (input, corners) = self.choose.pick(&GEOMETRY_INPUTS);
        let kind = self.choose.pick(&["Triangle", "Line", "Point", "Point"]);
        self.primitive.corners = corners;
        let mut second = "";
        // Only points may go to several streams.
        if kind == "Point" && self.choose.percent(60) && self.has(Features::STREAMS) {
            self.line("struct Note { uint word : NOTE; };");
            self.primitive.streams = 2;
            second = ", inout PointStream<Note> notes";
        }
        let instances = self.choose.pick(&[1, 1, 2, 3]);
        self.line(format!("[maxvertexcount({})] [instance({instances})]", MAX_VERTICES + LAST_VERTICES - 1));
        format!(
            "void main({input} Corner corners[{corners}], uint primitive : SV_PrimitiveID, uint id : SV_GSInstanceID, \
             inout {kind}Stream<Outcome> stream{second})"
        )
    }

    fn hull_head(&mut self, result: &str) -> String {
        let Primitive { corners, points, domain, .. } = self.primitive;
        let Domain { name, topology, .. } = DOMAINS[domain];
        let partitioning = self.choose.pick(&["integer", "fractional_odd", "fractional_even"]);
        self.line(format!("[domain(\"{name}\")] [partitioning(\"{partitioning}\")] [outputtopology(\"{topology}\")]"));
        self.line(format!("[outputcontrolpoints({points})] [patchconstantfunc(\"constants\")]"));
        format!(
            "{result} main(InputPatch<Corner, {corners}> corners, uint id : SV_OutputControlPointID, \
             uint primitive : SV_PrimitiveID)"
        )
    }

    fn control_points_head(&mut self) -> String {
        let Primitive { points, domain, .. } = self.primitive;
        self.line(format!("struct Patch {{ {} }};", DOMAINS[domain].fields()));
        self.braces(format!("Patch constants(OutputPatch<Outcome, {points}> points)"), |g| {
            g.line("Patch patch;");
            for statement in DOMAINS[domain].factors("patch", &format!("points[{}].result", points - 1)) {
                g.line(statement);
            }
            g.line("return patch;");
        });
        self.hull_head("Outcome")
    }

    fn patch_constants_head(&mut self, marks: &[&str]) -> String {
        let Primitive { corners, points, domain, .. } = self.primitive;
        self.line(format!("struct Outcome {{ {} {} }};", DOMAINS[domain].fields(), outcome_fields(marks, "PATCH")));
        format!(
            "Outcome constants(InputPatch<Corner, {corners}> corners, OutputPatch<Corner, {points}> points, \
             uint primitive : SV_PrimitiveID)"
        )
    }

    /// A hull shader's entry point, if what was generated is its patch constant function.
    pub(super) fn define_other_phase(&mut self) {
        if self.primitive.phase == Phase::PatchConstants {
            let head = self.hull_head("Corner");
            self.braces(head, |g| {
                g.line(format!("Corner corner = corners[id % {}u];", g.primitive.corners));
                g.line("corner.data += id * 7u + primitive;");
                g.line("return corner;");
            });
        }
    }

    fn domain_head(&mut self) -> String {
        let domain = DOMAINS[self.primitive.domain];
        self.line(format!("struct Patch {{ {} uint4 data : PATCH; }};", domain.fields()));
        self.line(format!("[domain(\"{}\")]", domain.name));
        format!(
            "Outcome main(Patch patch, {} place : SV_DomainLocation, OutputPatch<Corner, {}> corners, \
             uint primitive : SV_PrimitiveID)",
            domain.location, self.primitive.corners
        )
    }

    pub(super) fn read_primitive_inputs(&mut self) {
        let Primitive { corners, points, phase, .. } = self.primitive;
        let mut inputs = vec![format!("corners[{}].data", self.choose.between(0, corners - 1))];
        match (self.target.stage, phase) {
            (Stage::Geometry, _) => self.line("uint emitted = 0u;"),
            (Stage::Domain, _) => {
                self.line("uint id = (uint)(saturate(place.x) * 8.0f);");
                inputs.push("patch.data".into());
            }
            (_, Phase::PatchConstants) => {
                self.line("uint id = corners[0].data.x;");
                inputs.push(format!("points[primitive % {points}u].data"));
            }
            (_, Phase::ControlPoints) => {}
        }
        self.line("Outcome outcome;");
        self.line(format!("uint tid = (primitive * 3u + id) % {}u;", self.target.threads));
        self.line(format!("uint4 data = corners[tid % {corners}u].data;"));
        for name in inputs {
            self.vars.push(Var {
                home: Home::Outer,
                grade: Grade::Raw,
                unread: true,
                ..Var::new(name, Scalar::U32.by(4))
            });
        }
    }

    fn place_outcome(&mut self) {
        self.line(format!("outcome.position = {POSITION};"));
        if self.primitive.has_viewport {
            self.line("outcome.viewport = h & 1u;");
        }
    }

    fn append_outcome(&mut self) {
        self.fill_outcome();
        self.place_outcome();
        self.line("stream.Append(outcome);");
    }

    /// A vertex in mid-course, or the end of a strip.
    pub(super) fn emit(&mut self) -> Option<()> {
        (self.target.stage == Stage::Geometry && matches!(self.body.exit, Exit::Main)).then_some(())?;
        self.perform(Effects::SIDE_EFFECT | Effects::VARYING)?;
        if self.choose.percent(25) {
            self.line("stream.RestartStrip();");
            return Some(());
        }
        let note = (self.primitive.streams > 1 && self.choose.percent(50)).then(|| self.expr(UINT, 1));
        self.line(format!("emitted = min(emitted + 1u, {MAX_VERTICES}u);"));
        self.braces(format!("if (emitted < {MAX_VERTICES}u)"), |g| match note {
            Some(word) => g.line(format!("Note note = {{ {word} }}; notes.Append(note);")),
            None => g.append_outcome(),
        });
        Some(())
    }

    pub(super) fn write_primitive_outputs(&mut self) -> Option<&'static str> {
        if self.target.stage == Stage::Geometry {
            for _ in 1..self.choose.pick(&[1, LAST_VERTICES, LAST_VERTICES, LAST_VERTICES]) {
                self.append_outcome();
                self.footprint();
            }
            self.append_outcome();
            return None;
        }
        self.fill_outcome();
        match self.primitive.phase {
            Phase::ControlPoints => self.place_outcome(),
            Phase::PatchConstants => {
                for statement in DOMAINS[self.primitive.domain].factors("outcome", "h") {
                    self.line(statement);
                }
            }
        }
        Some("outcome")
    }
}
