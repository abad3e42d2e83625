//! From a [`Pipeline`] to text, laid out as LLVM lays out YAML, since tests match on it.

use std::fmt::{self, Display};

use super::format::Digits;
use super::*;
use wavecheck_interp::image::CompareOp;

/// Values start this many columns after the start of their key.
const VALUE_COLUMN: usize = 17;
/// A list goes on to the next line once it is past this column.
const WRAP_COLUMN: usize = 70;

impl Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.to_text(Digits::Exact))
    }
}

impl Pipeline {
    /// The pipeline as the offload-test-suite's `offloader` prints it after a run: every number
    /// listed, and floats to six digits.
    pub fn offloader_text(&self) -> String {
        self.to_text(Digits::Six)
    }

    fn to_text(&self, digits: Digits) -> String {
        let mut out = Printer { text: "---\n".into(), indent: 0, starts_item: false, digits };
        out.list("Shaders", &self.shaders, Printer::shader);
        if !self.root_parameters.is_empty() {
            out.map("RuntimeSettings", |out| {
                out.map("DirectX", |out| out.list("RootParameters", &self.root_parameters, Printer::root));
            });
        }
        out.required_list("Buffers", &self.buffers, Printer::buffer);
        out.list("Samplers", &self.samplers, Printer::sampler);
        out.map("AccelerationStructures", |out| self.structures.print(out));
        if let Some(ray_tracing) = &self.ray_tracing {
            ray_tracing.print(&mut out);
        }
        out.list("Results", &self.results, Printer::expectation);
        out.required_list("DescriptorSets", &self.sets, |out, set| {
            out.required_list("Resources", set, Printer::resource);
        });
        out.map("Bindings", |out| out.bindings(&self.bindings));
        out.list("PushConstants", &self.push_constants, Printer::push_constants);
        out.map("DispatchParameters", |out| out.dispatch(&self.dispatch));
        out.text + "...\n"
    }
}

pub(super) struct Printer {
    text: String,
    indent: usize,
    /// Whether the next key opens a list item.
    starts_item: bool,
    digits: Digits,
}

impl Printer {
    fn shader(&mut self, shader: &Shader) {
        self.value("Stage", shader.stage.info().title);
        self.name("Entry", &shader.entry);
        self.list("SpecializationConstants", &shader.specialization, |out, constant| {
            out.value("ConstantID", constant.id);
            out.variant("Type", constant.format);
            out.value("Value", constant.format.spell(constant.bits, Digits::Exact));
        });
    }

    fn root(&mut self, parameter: &RootParameter) {
        match parameter {
            RootParameter::Table => self.value("Kind", "DescriptorTable"),
            RootParameter::Constant(resource) => {
                self.value("Kind", "Constant");
                self.name("Name", &resource.name);
            }
            RootParameter::Descriptor(resource) => {
                self.value("Kind", "RootDescriptor");
                self.map("Resource", |out| out.resource(resource));
            }
        }
    }

    fn buffer(&mut self, buffer: &Buffer) {
        self.name("Name", &buffer.name);
        self.variant("Format", buffer.format);
        self.unless("Channels", buffer.channels, 1);
        self.unless("Stride", buffer.stride, 0);
        self.unless("ArraySize", buffer.data.len(), 1);
        match buffer.counters[..] {
            [] => {}
            [counter] => self.value("Counter", counter),
            _ => self.integers("Counters", &buffer.counters),
        }
        self.data(buffer);
        let absent = Extent { size: [0; 3], mips: 1, layers: 1, samples: 1 };
        if let Some(extent) = buffer.extent.or((self.digits == Digits::Six).then_some(absent)) {
            self.map("OutputProps", |out| {
                for (key, axis) in [("Height", 1), ("Width", 0), ("Depth", 2)] {
                    out.value(key, extent.size[axis]);
                }
                out.unless("MipLevels", extent.mips, 1);
                out.unless("Layers", extent.layers, 1);
                out.unless("Samples", extent.samples, 1);
            });
        }
    }

    fn data(&mut self, buffer: &Buffer) {
        let format = buffer.format;
        let first = buffer.data[0].iter().take(format.byte_len()).cycle();
        let filled = buffer.data.iter().all(|block| block.iter().zip(first.clone()).all(|(a, b)| a == b));
        if self.digits == Digits::Exact && filled && buffer.byte_len() > format.byte_len() {
            self.value("FillSize", buffer.byte_len());
            let value = format.numbers(&buffer.data[0]).next().filter(|&bits| bits != 0);
            return self.optional("FillValue", value.map(|bits| format.spell(bits, Digits::Exact)));
        }
        if let [block] = &buffer.data[..] {
            self.padded_key("Data");
            return self.numbers(format, block);
        }
        self.list("Data", &buffer.data, |out, block| {
            out.start_line();
            out.numbers(format, block);
        });
    }

    fn sampler(&mut self, Sampler { name, desc }: &Sampler) {
        self.name("Name", name);
        self.value("Kind", if desc.compare == CompareOp::Never { "Sampler" } else { "SamplerComparison" });
        self.variant("MinFilter", desc.min_filter);
        self.variant("MagFilter", desc.mag_filter);
        self.unless("MipFilter", <&str>::from(desc.mip_filter), SamplerDesc::default().mip_filter.into());
        self.variant("Address", desc.address);
        for (key, value) in [("MinLOD", desc.min_lod), ("MaxLOD", desc.max_lod), ("MipLODBias", desc.lod_bias)] {
            self.value(key, DataFormat::Float32.spell(value.to_bits().into(), self.digits));
        }
        self.variant("ComparisonOp", desc.compare);
    }

    fn expectation(&mut self, result: &Expectation) {
        self.name("Result", &result.name);
        let (rule, tolerances) = match result.rule {
            Rule::Exact => ("BufferExact", vec![]),
            Rule::Epsilon(epsilon) => ("BufferFloatEpsilon", vec![("Epsilon", format!("{epsilon:?}"))]),
            Rule::Ulp { ulps, zero_tolerance } => {
                ("BufferFloatULP", vec![("ULPT", ulps.to_string()), ("ZeroTolerance", format!("{zero_tolerance:?}"))])
            }
        };
        self.value("Rule", rule);
        self.name("Actual", &result.actual);
        self.name("Expected", &result.expected);
        tolerances.into_iter().for_each(|(key, value)| self.value(key, value));
        self.unless("DenormMode", <&str>::from(result.denormals), DenormMode::Any.into());
    }

    fn resource(&mut self, resource: &Resource) {
        self.name("Name", &resource.name);
        self.variant("Kind", resource.kind);
        self.unless("HasCounter", resource.has_counter, false);
        if let Some(DirectXBinding { register, space }) = resource.directx {
            self.map("DirectXBinding", |out| {
                out.value("Register", register);
                out.value("Space", space);
            });
        }
        if let Some(VulkanBinding { set, binding, counter }) = resource.vulkan {
            self.map("VulkanBinding", |out| {
                out.optional("Set", set);
                out.value("Binding", binding);
                out.optional("CounterBinding", counter);
            });
        }
        self.optional("HeapIndex", resource.heap_index);
        self.optional("Address", resource.address.map(|address| format!("{address:#x}")));
    }

    fn bindings(&mut self, bindings: &Bindings) {
        self.optional("VertexBuffer", bindings.vertex_buffer.as_deref().map(quoted));
        self.list("VertexAttributes", &bindings.vertex_attributes, |out, attribute| {
            out.variant("Format", attribute.format);
            out.value("Channels", attribute.channels);
            out.value("Offset", attribute.offset);
            out.name("Name", &attribute.name);
        });
        self.optional("RenderTarget", bindings.render_target.as_deref().map(quoted));
        self.unless("Topology", <&str>::from(bindings.topology), Topology::default().into());
        self.optional("PatchControlPoints", bindings.patch_control_points);
        self.list("StageInputs", &bindings.stage_inputs, |out, input| {
            out.unless("Semantic", quoted(&input.semantic), quoted(""));
            out.optional("Location", input.location);
            out.name("Buffer", &input.buffer);
        });
        self.optional("Payload", bindings.payload.as_deref().map(quoted));
    }

    fn push_constants(&mut self, block: &PushConstants) {
        self.value("Stage", block.stage.info().title);
        self.required_list("Values", &block.values, |out, value| {
            out.variant("Format", value.format);
            out.value("Offset", value.offset);
            out.padded_key("Data");
            out.numbers(value.format, &value.bytes);
        });
    }

    fn dispatch(&mut self, dispatch: &Dispatch) {
        if dispatch.groups != [1; 3] {
            self.integers("DispatchGroupCount", &dispatch.groups);
        }
        self.optional("VertexCount", dispatch.vertex_count);
        self.optional("PixelCount", dispatch.pixel_count);
        self.optional("PrimitiveCount", dispatch.primitive_count);
        self.unless("AnswerSeed", dispatch.answer_seed, 0);
        if !dispatch.helper_lanes.is_empty() {
            self.integers("HelperLanes", &dispatch.helper_lanes);
        }
    }

    pub(super) fn start_line(&mut self) {
        let dash = if std::mem::take(&mut self.starts_item) { "- " } else { "" };
        self.text += &format!("{dash:>0$}", self.indent);
    }

    pub(super) fn padded_key(&mut self, key: &str) {
        self.start_line();
        self.text += &format!("{:<1$} ", format!("{key}:"), VALUE_COLUMN - 1);
    }

    pub(super) fn value(&mut self, key: &str, value: impl Display) {
        self.padded_key(key);
        self.text += &format!("{value}\n");
    }

    pub(super) fn name(&mut self, key: &str, name: &str) {
        self.value(key, quoted(name));
    }

    pub(super) fn variant(&mut self, key: &str, variant: impl Into<&'static str>) {
        self.value(key, variant.into());
    }

    pub(super) fn optional(&mut self, key: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.value(key, value);
        }
    }

    pub(super) fn unless<T: Display + PartialEq>(&mut self, key: &str, value: T, default: T) {
        self.optional(key, Some(value).filter(|value| *value != default));
    }

    /// Prints nothing if `body` prints nothing.
    pub(super) fn map(&mut self, key: &str, body: impl FnOnce(&mut Self)) {
        let before_key = self.text.len();
        self.start_line();
        self.text += &format!("{key}:\n");
        let after_key = self.text.len();
        self.indent += 2;
        body(self);
        self.indent -= 2;
        if self.text.len() == after_key {
            self.text.truncate(before_key);
        }
    }

    pub(super) fn list<T>(&mut self, key: &str, items: &[T], print: impl Fn(&mut Self, &T)) {
        self.map(key, |out| {
            out.indent += 2;
            for item in items {
                out.starts_item = true;
                print(out, item);
            }
            out.indent -= 2;
        });
    }

    pub(super) fn required_list<T>(&mut self, key: &str, items: &[T], print: impl Fn(&mut Self, &T)) {
        if items.is_empty() { self.value(key, "[]") } else { self.list(key, items, print) }
    }

    /// The item of a list that is a list itself.
    pub(super) fn inner_list<T>(&mut self, items: &[T], print: impl Fn(&mut Self, &T)) {
        self.start_line();
        self.text.pop();
        self.text += if items.is_empty() { " []\n" } else { "\n" };
        self.indent += 2;
        for item in items {
            self.starts_item = true;
            print(self, item);
        }
        self.indent -= 2;
    }

    fn integers(&mut self, key: &str, values: &[u32]) {
        self.padded_key(key);
        self.row(values.iter().map(u32::to_string));
    }

    pub(super) fn numbers(&mut self, format: DataFormat, bytes: &[u8]) {
        let digits = self.digits;
        self.row(format.numbers(bytes).map(|bits| format.spell(bits, digits)));
    }

    pub(super) fn row(&mut self, items: impl Iterator<Item = String>) {
        let mut line_start = self.text.rfind('\n').map_or(0, |newline| newline + 1);
        let continuation = " ".repeat(self.text.len() - line_start + 2);
        self.text += "[ ";
        for (index, item) in items.enumerate() {
            self.text += if index == 0 { "" } else { ", " };
            if self.text.len() - line_start > WRAP_COLUMN {
                self.text.pop();
                self.text.push('\n');
                line_start = self.text.len();
                self.text += &continuation;
            }
            self.text += &item;
        }
        self.text += " ]\n";
    }
}

pub(super) fn quoted(name: &str) -> String {
    let plain = name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    if plain { name.to_owned() } else { format!("'{}'", name.replace('\'', "''").replace('\n', " ")) }
}
