//! From written types to types.

use wavecheck_ir::Shape as ResourceShape;

use super::Checker;
use super::scope::{Entity, Wanted};
use super::template::Arg;
use crate::ast::{BaseType, Dims, Mods, Segment, TemplateArg, TypeName, TypeSpec};
use crate::error::{Pos, Res, bail};
use crate::limits;
use crate::types::{Array, Object, ObjectKind, Patch, Qualified, Role, Scalar, Shape, Type, numeric_name, object_name};

impl<'a> Checker<'a> {
    /// The type, which may still be incomplete.
    pub(super) fn type_spec(&mut self, spec: &TypeSpec<'a>) -> Res<Qualified> {
        let mut found: Qualified = match spec.base {
            BaseType::Struct(def) => self.struct_decl(def)?.into(),
            BaseType::Enum(def) => self.enum_decl(spec.pos, def)?.into(),
            BaseType::Of(expr) => self.expr(expr)?.ty.concrete().into(),
            BaseType::Named(path) => match self.resolve(&path, Wanted::NoValue)? {
                Some(Entity::Type(found)) => found,
                _ => bail!(path.pos, "unknown type `{}`", path.last.name),
            },
        };
        if spec.mods.intersects(Mods::ORIENTATION) {
            found.mods -= Mods::ORIENTATION;
        }
        if let (Type::Num(scalar, shape), true) = (found.ty, spec.mods.contains(Mods::UNSIGNED)) {
            found.ty = Type::Num(scalar.unsigned(), shape);
        }
        found.mods |= spec.mods - Mods::UNSIGNED - Mods::TYPEDEF;
        if !found.mods.intersects(Mods::ORIENTATION) {
            found.mods |= spec.packing;
        }
        found.mods.set(Mods::DEFAULT_ROW_MAJOR, self.options.row_major);
        Ok(found)
    }

    pub(super) fn with_dims(&mut self, pos: Pos, mut base: Qualified, dims: Dims<'a>) -> Res<Qualified> {
        for dim in dims.iter().rev() {
            if matches!(base.ty, Type::Void) || self.program.types.as_array(base.ty).is_some_and(|array| array.len == 0)
            {
                bail!(pos, "there are no arrays of `{}`", self.show(base.ty));
            }
            let len = match dim {
                Some(expr) => {
                    let len = self.constant_int(expr)?;
                    if len < 1 {
                        bail!(expr.pos, "an array's length must be positive, not {len}");
                    }
                    expr.pos.within(len, limits::TYPE_SIZE.into(), "the array's length").map(|()| len as u32)?
                }
                None => 0,
            };
            base.ty = self.program.types.array(base.ty, len);
            self.within_size_limits(pos, base.ty)?;
        }
        Ok(base)
    }

    pub(super) fn within_size_limits(&self, pos: Pos, ty: Type) -> Res<()> {
        let contents = self.program.types.contents(ty);
        pos.within(contents.depth, limits::TYPE_DEPTH, "the nesting of arrays and structs")?;
        pos.within(contents.weight, limits::TYPE_SIZE, "the number of scalars in one type")
    }

    pub(super) fn type_name(&mut self, name: &TypeName<'a>) -> Res<Qualified> {
        let base = self.type_spec(&name.spec)?;
        self.with_dims(name.spec.pos, base, name.dims)
    }

    /// Makes sure that values of the type can exist.
    pub(super) fn complete(&mut self, pos: Pos, ty: Type) -> Res<()> {
        let innermost = self.program.types.innermost(ty);
        let Type::Struct(id) = innermost else { return Ok(()) };
        self.instantiate(pos, innermost)?;
        if !self.program.types.structs[id].is_complete {
            bail!(pos, "`{}` is not defined yet", self.show(innermost));
        }
        self.within_size_limits(pos, ty)
    }

    /// The scalar that a name means under the current options.
    pub(super) fn scalar_named(&self, scalar: Scalar) -> Scalar {
        if self.options.native_16bit { scalar.native() } else { scalar }
    }

    pub(super) fn builtin_type(&mut self, pos: Pos, segment: &Segment<'a>) -> Res<Option<Type>> {
        let Segment { name, args } = *segment;
        if let Some((scalar, shape)) = numeric_name(name) {
            if scalar.stored().bits() == 16 && !self.options.native_16bit {
                bail!(pos, "`{name}` needs the option -enable-16bit-types");
            }
            return Ok(Some(Type::Num(self.scalar_named(scalar), shape)));
        }
        let args = args.unwrap_or_default();
        Ok(Some(match (name, object_name(name)) {
            ("void", _) => Type::Void,
            ("string", _) => Type::String,
            ("vector" | "matrix", _) => self.nested(pos, |this| this.vector_or_matrix(pos, name, args))?,
            ("InputPatch", _) => self.nested(pos, |this| this.patch_type(pos, Patch::Input, args))?,
            ("OutputPatch", _) => self.nested(pos, |this| this.patch_type(pos, Patch::Output, args))?,
            (_, Some(kind)) => self.nested(pos, |this| this.object_type(pos, kind, args))?,
            (_, None) => return Ok(None),
        }))
    }

    /// `vk::SampledTexture2D` and its kin, as a struct of the texture and a sampler.
    pub(super) fn sampled_texture(&mut self, pos: Pos, segment: &Segment<'a>) -> Res<Option<Type>> {
        let name = segment.name.strip_prefix("Sampled").unwrap_or_default().replace("CUBE", "Cube");
        let Some((kind, sampler)) = object_name(&name)
            .filter(|kind| kind.shape.is_image() && !kind.shape.is_subpass())
            .zip(object_name("sampler"))
        else {
            return Ok(None);
        };
        let texture = self.nested(pos, |this| this.object_type(pos, kind, segment.args.unwrap_or_default()))?;
        if let Some(&known) = self.sampled_textures.get(&texture) {
            return Ok(Some(known));
        }
        let (id, sampler) = (
            self.new_struct(format!("vk::Sampled{}", self.show(texture)), Self::global_scope()),
            self.object_type(pos, sampler, &[])?,
        );
        self.add_field(id, Self::plain_field(pos, "texture", texture))?;
        self.add_field(id, Self::plain_field(pos, "sampler", sampler))?;
        let def = &mut self.program.types.structs[id];
        (def.is_complete, def.is_sampled_texture) = (true, true);
        Ok(Some(*self.sampled_textures.entry(texture).or_insert(Type::Struct(id))))
    }

    fn patch_type(&mut self, pos: Pos, patch: Patch, args: &[TemplateArg<'a>]) -> Res<Type> {
        let [Arg::Type(Qualified { ty: element, .. }), Arg::Value(len @ (1..))] = self.template_args(args)?[..] else {
            bail!(pos, "`{}` takes a type and a positive number of control points", patch.name());
        };
        pos.within(len, limits::CONTROL_POINTS.into(), "the number of control points")?;
        self.complete(pos, element)?;
        if !self.is_plain_data(element) {
            bail!(pos, "`{}` cannot hold `{}`", patch.name(), self.show(element));
        }
        let ty = self.program.types.array_of(Array { element, len: len as u32, patch: Some(patch) });
        self.within_size_limits(pos, ty).map(|()| ty)
    }

    /// Whether values of the type hold numbers and nothing else.
    fn is_plain_data(&self, ty: Type) -> bool {
        let contents = self.program.types.contents(ty);
        !contents.objects && !contents.unsized_arrays && !matches!(ty, Type::Void | Type::String)
    }

    /// Whether it can be a payload, a callable shader's parameter or the attributes of a hit.
    pub(super) fn is_record(&self, ty: Type) -> bool {
        matches!(ty, Type::Struct(_)) && self.is_plain_data(ty)
    }

    fn vector_or_matrix(&mut self, pos: Pos, name: &str, args: &[TemplateArg<'a>]) -> Res<Type> {
        let is_vector = name == "vector";
        let (mut scalar, mut sizes) = (Scalar::F32, [4; 2]);
        for (at, arg) in args.iter().enumerate() {
            match (at, self.template_arg(arg)?) {
                (0, Arg::Type(Qualified { ty: Type::Num(component, Shape::Scalar), .. })) => scalar = component,
                (1, Arg::Value(size)) => sizes[0] = size,
                (2, Arg::Value(size)) if !is_vector => sizes[1] = size,
                _ => bail!(pos, "`{name}` takes a scalar type and {}", if is_vector { "a size" } else { "two sizes" }),
            }
        }
        if is_vector {
            pos.within(sizes[0], limits::VECTOR_WIDTH.into(), "the vector's size")?;
        }
        match sizes {
            [width @ (1..), _] if is_vector => Ok(Type::Num(scalar, Shape::Vector(width as u16))),
            [rows @ 1..=4, columns @ 1..=4] => Ok(Type::Num(scalar, Shape::Matrix(rows as u8, columns as u8))),
            _ => bail!(pos, "a {name} cannot have this size"),
        }
    }

    pub(super) fn special_object(&mut self, name: &'static str, role: Role) -> Type {
        self.program.types.object(Object {
            kind: ObjectKind::special(name, role),
            element: Type::Void,
            row_major: false,
            norm: Mods::empty(),
        })
    }

    fn object_type(&mut self, pos: Pos, mut kind: ObjectKind, args: &[TemplateArg<'a>]) -> Res<Type> {
        let args = args.iter().map(|arg| self.template_arg(arg)).collect::<Res<Vec<_>>>()?;
        if let (Role::RayQuery(_), Some(&Arg::Value(flags))) = (kind.role, args.first()) {
            kind.role = Role::RayQuery(flags as u32);
        }
        let has_element = kind.shape.is_image()
            || matches!(kind.role, Role::Stream(_))
            || matches!(kind.shape, ResourceShape::Constant | ResourceShape::Structured);
        let element = match args.first() {
            _ if !has_element => Type::Void.into(),
            Some(&Arg::Type(element)) => element,
            None if kind.shape.is_image() => Type::vector(Scalar::F32, 4).into(),
            _ => bail!(pos, "`{}` needs an element type", kind.name),
        };
        self.complete(pos, element.ty)?;
        let contents = self.program.types.contents(element.ty);
        if has_element
            && !(self.is_plain_data(element.ty) && (!kind.shape.is_image() || (1..=4).contains(&contents.leaves)))
        {
            bail!(pos, "`{}` cannot hold `{}`", kind.name, self.show(element.ty));
        }
        let norm = element.mods & (Mods::UNORM | Mods::SNORM);
        // As in DXC, neither an orientation nor a pragma reaches the element of a buffer.
        Ok(self.program.types.object(Object { kind, element: element.ty, row_major: self.options.row_major, norm }))
    }

    /// The size and alignment that `sizeof` sees: those of a structured buffer.
    pub(super) fn size_and_alignment(&self, ty: Type) -> (u64, u64) {
        if let Some((scalar, shape)) = ty.numeric() {
            let bytes = u64::from(scalar.stored().bytes());
            return (bytes * u64::from(shape.count()), bytes);
        }
        if let Some(array) = self.program.types.as_array(ty) {
            let (size, alignment) = self.size_and_alignment(array.element);
            return (size * u64::from(array.len), alignment);
        }
        let members = self.program.types.fields(ty).iter().filter(|field| field.starts_member());
        let (end, widest) = members.fold((0u64, 1), |(end, widest), field| {
            let (size, alignment) = self.size_and_alignment(field.ty.ty);
            (end.next_multiple_of(alignment) + size, alignment.max(widest))
        });
        (end.next_multiple_of(widest), widest)
    }
}
