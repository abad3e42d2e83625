//! The declarations at the top of a program: resources, constants, statics and shared memory.

use super::Generator;
use super::memory::SHARED_ATOMICS;
use super::rounding::FLOAT_SLOTS;
use super::types::{BOOL, Scalar, Type, UINT};
use super::value::{Expr, list};
use super::variables::{Grade, Home, Space, Var};
use crate::Features;

/// With the number of coordinates of each.
const WRITABLE_IMAGES: [(&str, u32); 6] = [
    ("RWBuffer", 1),
    ("RWTexture1D", 1),
    ("RWTexture2D", 2),
    ("RWTexture1DArray", 2),
    ("RWTexture2DArray", 3),
    ("RWTexture3D", 3),
];

/// Hands out registers. Numbers are not reused between letters, because Vulkan ignores the letter.
#[derive(Default)]
pub(super) struct Registers(u32);

impl Registers {
    pub fn take(&mut self, letter: char, count: u32) -> String {
        self.0 += count;
        format!("register({letter}{})", self.0 - count)
    }
}

impl Generator<'_, '_> {
    pub(super) fn declare_globals(&mut self) {
        self.choose.open();
        for _ in 0..if self.has(Features::STRUCTS) { self.choose.between(1, 2) } else { 0 } {
            self.invent_struct();
        }
        self.choose.open();
        let registers = &mut Registers::default();
        self.declare_constants(registers);
        self.declare_inputs(registers);
        self.choose.open();
        self.declare_outputs(registers);
        self.declare_statics();
        self.choose.open();
        self.declare_image(registers);
        self.declare_bits_of_doubles();
        self.declare_ray_resources(registers);
        self.declare_addresses(registers);
    }

    /// A type for the elements of a buffer, which cannot be arrays.
    pub(super) fn element_type(&mut self) -> Type {
        let mut ty = self.storable_type();
        while let Type::Array(element, _) = ty {
            ty = (*element).clone();
        }
        ty
    }

    /// The same, but `chance` times in a hundred a `uint`, and often 64 bits where atomics could use them.
    fn word_or_element_type(&mut self, chance: u32) -> Type {
        match () {
            () if self.sometimes(Features::ATOMICS | Features::INT_64, 50) => {
                if self.sometimes(Features::SIGNED, 40) { Scalar::I64 } else { Scalar::U64 }.by(1).into()
            }
            () if self.sometimes(Features::ATOMICS | Features::SIGNED, 25) => Scalar::I32.by(1).into(),
            () if self.choose.percent(chance) => UINT.into(),
            () => self.element_type(),
        }
    }

    fn declare_constants(&mut self, registers: &mut Registers) {
        let constant =
            |name: String, ty| Var { home: Home::Outer, grade: Grade::Raw, uniform: true, ..Var::new(name, ty) };
        let mut members = vec![constant("Params".into(), Scalar::U32.by(4).into())];
        for _ in 0..self.choose.pick(&[0, 1, 1, 2, 2, 4]) {
            members.push(constant(self.fresh("C"), self.storable_type()));
        }
        // A member of one row may be placed by hand, in any order and at any component that leaves it room.
        let fits_a_row = |member: &Var| member.ty.num().is_some_and(|num| num.scalar.bits() == 32);
        let is_placed = members.iter().all(fits_a_row) && self.sometimes(Features::PACK_OFFSETS, 100);
        self.braces(format!("cbuffer Constants : {}", registers.take('b', 1)), |g| {
            for (row, member) in members.iter().enumerate() {
                let (packing, room) = (g.packing(&member.ty), member.ty.num().map_or(1, |num| 5 - num.width));
                let component = char::from(b"xyzw"[g.choose.below(room as usize)]);
                let place =
                    if is_placed { format!(" : packoffset(c{}.{component})", row * 3 % 7) } else { String::new() };
                g.line(format!("{packing}{}{place};", member.ty.declare(&member.name)));
            }
        });
        self.vars.extend(members);
        if let Some(def) = self.choose.any(&self.structs).filter(|_| self.choose.percent(25)) {
            match self.sometimes(Features::VULKAN_CONSTANTS, 70) {
                true => self.line(format!("[[vk::push_constant]] ConstantBuffer<{}> Block;", def.name)),
                false => self.line(format!("ConstantBuffer<{}> Block : {};", def.name, registers.take('b', 1))),
            }
            let fields = def.fields.iter().map(|field| constant(format!("Block.{}", field.name), field.ty.clone()));
            self.vars.extend(fields);
        }
        if self.sometimes(Features::VULKAN_CONSTANTS, 60) {
            let (ty, value) =
                self.choose.pick(&[(UINT, "6u"), (Scalar::I32.by(1), "-3"), (BOOL, "true"), (BOOL, "false")]);
            self.line(format!("[[vk::constant_id(3)]] const {ty} Special = {value};"));
            self.vars.push(constant("Special".into(), ty.into()));
        }
        if self.has(Features::CLASSES) {
            let (first, macro_value) = (self.choose.below(4), self.choose.between(0, 7));
            self.line(format!("enum Mode {{ First = {first}, Second }};"));
            self.line(format!("#define LIMIT {macro_value}u"));
            let named =
                |name, max| Var { max: Some(max), grade: Grade::Exact, ..constant(String::from(name), UINT.into()) };
            self.vars.extend([named("uint(Second)", first as u32 + 1), named("(LIMIT)", macro_value)]);
            if self.has(Features::MODERN) {
                self.line("struct Packed { uint low : 5; int middle : 7; uint high : 12; };");
            }
        }
    }

    /// Declares a buffer, or at times an array of them, and brings its elements into scope.
    fn buffer(&mut self, kind: &str, name: &str, ty: Type, home: Home, registers: &mut Registers) {
        let writable = home != Home::Input;
        let bank =
            (name != "In" && self.sometimes(Features::RESOURCE_ARRAYS, 50)).then(|| self.choose.pick(&[2, 3, 9]));
        let register = registers.take(if writable { 'u' } else { 't' }, bank.unwrap_or(1));
        let length = bank.map_or(String::new(), |len| format!("[{len}]"));
        self.line(format!("{kind}<{ty}> {name}{length} : {register};"));
        let coordinates = WRITABLE_IMAGES.iter().find(|image| kind.ends_with(image.0)).map_or(1, |image| image.1);
        let resource = bank.is_none().then(|| format!("{kind}<{ty}>"));
        let (uniform, grade) = (!writable, Grade::Raw);
        self.vars.push(Var { home, bank, coordinates, resource, writable, uniform, grade, ..Var::new(name, ty) });
    }

    fn declare_inputs(&mut self, registers: &mut Registers) {
        if self.choose.percent(55) {
            let ty = self.element_type();
            self.buffer("StructuredBuffer", "Items", ty, Home::Input, registers);
        }
        if self.sometimes(Features::TEXTURES, 40) {
            self.buffer("Buffer", "Texels", Scalar::U32.by(4).into(), Home::Input, registers);
        }
        self.buffer("StructuredBuffer", "In", UINT.into(), Home::Input, registers);
        let others = [
            (Features::BYTE_BUFFERS, "ByteAddressBuffer Bytes", 't'),
            (Features::TEXTURES, "Texture2D<uint4> Grid", 't'),
            (Features::TEXTURES | Features::ROUNDING, "Texture2D<float4> Image", 't'),
            (Features::TEXTURES | Features::ROUNDING, "SamplerState Sampler", 's'),
            (Features::TEXTURES | Features::ROUNDING, "Texture2D<float> Depth", 't'),
            (Features::TEXTURES | Features::ROUNDING, "SamplerComparisonState Comparer", 's'),
            (Features::DISCARD, "RWStructuredBuffer<uint> Stamps", 'u'),
            (Features::ATOMICS, "RWStructuredBuffer<uint> Totals", 'u'),
        ];
        for (needs, declaration, letter) in others {
            if self.has(needs) {
                self.line(format!("{declaration} : {};", registers.take(letter, 1)));
            }
        }
        self.rarity = self.draw_rarity();
        if let Some(declaration) = self.rarity.and_then(|rarity| rarity.declaration) {
            let letter = if declaration.starts_with('R') { 'u' } else { 't' };
            self.line(format!("{declaration} : {};", registers.take(letter, 1)));
        }
    }

    fn declare_outputs(&mut self, registers: &mut Registers) {
        if !self.target.stage.is_dispatched() {
            if self.has(Features::ROUNDING) {
                let is_precise = self.sometimes(Features::PRECISE | Features::PRECISE_ANYWHERE, 15);
                let qualifier = if is_precise { "precise " } else { "" };
                let zeros = format!(" = {{ {} }}", list(&["(float4)0.0f"; FLOAT_SLOTS as usize]));
                let value = if self.has(Features::ZEROED_STATICS) { "" } else { &zeros };
                self.line(format!("static {qualifier}float4 Floats[{FLOAT_SLOTS}]{value};"));
            }
            return;
        }
        self.line(format!("RWStructuredBuffer<uint> Result : {};", registers.take('u', 1)));
        if self.has(Features::ROUNDING) {
            self.line(format!("RWStructuredBuffer<float4> Floats : {};", registers.take('u', 1)));
        }
        if self.has(Features::BYTE_BUFFERS) {
            self.line(format!("RWByteAddressBuffer Words : {};", registers.take('u', 1)));
        }
        if self.has(Features::COUNTERS) {
            self.line(format!("AppendStructuredBuffer<uint> Log : {};", registers.take('u', 1)));
            self.line(format!("ConsumeStructuredBuffer<uint> Queue : {};", registers.take('u', 1)));
        }
        let mut owned = |g: &mut Self, kind: &str, name, ty| {
            let home = Home::Owned { space: Space::Device, slots: g.choose.pick(&[1, 2, 2, 4]) };
            let coherent = if g.sometimes(Features::BARRIERS, 45) { "globallycoherent " } else { "" };
            g.buffer(&format!("{coherent}{kind}"), name, ty, home, registers);
        };
        let (typed, scalar) = (self.choose.pick(&WRITABLE_IMAGES).0, self.any_scalar());
        if self.sometimes(Features::TEXTURES, 55) {
            let width = if self.sometimes(Features::VECTORS, 40) { self.choose.pick(&[2, 4, 4]) } else { 1 };
            owned(self, typed, "Out", if scalar.bits() == 32 { scalar } else { Scalar::U32 }.by(width).into());
        } else {
            owned(self, "RWStructuredBuffer", "Out", UINT.into());
        }
        if self.choose.percent(40) {
            let ty = self.word_or_element_type(0);
            owned(self, "RWStructuredBuffer", "Records", ty);
        }
        if self.has(Features::GROUPSHARED) {
            let ty = self.word_or_element_type(55);
            let slots = self.choose.pick(&[1, 1, 2]);
            self.line(format!("groupshared {ty} Shared[{}];", slots * self.target.threads));
            self.vars.push(Var { home: Home::Owned { space: Space::Group, slots }, ..Var::mutable("Shared", ty) });
        }
        if self.sometimes(Features::GROUPSHARED | Features::BARRIERS, 60) {
            let ty = self.storable_type();
            self.line(format!("groupshared {};", ty.declare("Notice")));
            self.notice = Some(ty);
        }
        if self.has_group_totals() {
            self.line(format!("groupshared uint GroupTotals[{}];", SHARED_ATOMICS.len()));
        }
    }

    /// `asuint` of a double is a statement, so a function for each width makes it an expression.
    fn declare_bits_of_doubles(&mut self) {
        for width in (1..=4).filter(|_| self.has(Features::DOUBLES)).collect::<Vec<_>>() {
            let (words, doubles) = (Scalar::U32.by(width), Scalar::F64.by(width));
            self.line(format!(
                "{words} Bits{width}({doubles} d) {{ {words} a, b; asuint(d, a, b); return a ^ b ^ (b >> 15); }}"
            ));
        }
    }

    fn declare_statics(&mut self) {
        if !self.has(Features::STATICS) {
            return;
        }
        self.line("static uint Checksum = 1u;");
        self.vars.push(Var { home: Home::Outer, ..Var::mutable("Checksum", UINT) });
        for _ in 0..self.choose.between(1, 2) {
            let (name, writable) = (self.fresh("G"), self.choose.percent(65));
            let (ty, grade) = match writable && self.sometimes(Features::ROUNDING, 50) {
                true => (self.rounded_type(), Grade::Rounded),
                false => (self.any_type(), Grade::Exact),
            };
            let parts: Vec<Expr> = ty.leaves().into_iter().map(|(_, leaf)| self.constant(leaf)).collect();
            let value = if ty.num().is_some() { list(&parts) } else { format!("{{ {} }}", list(&parts)) };
            // A static without an initialiser is zero.
            let is_zeroed = writable && self.sometimes(Features::ZEROED_STATICS, 25);
            let value = if is_zeroed { String::new() } else { format!(" = {value}") };
            let qualifier = match writable {
                true if self.has(Features::PRECISE_ANYWHERE) => self.precision(&ty, grade),
                true => "",
                false => "const ",
            };
            self.line(format!("static {qualifier}{}{value};", ty.declare(&name)));
            self.vars.push(Var { home: Home::Outer, grade, writable, uniform: !writable, ..Var::new(name, ty) });
        }
    }
}
