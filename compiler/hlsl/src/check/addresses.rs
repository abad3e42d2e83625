//! Buffer addresses: `vk::BufferPointer`, its casts, and `vk::RawBufferLoad` and `Store`.

use super::Checker;
use super::call::Site;
use super::template::Arg;
use crate::error::{Pos, Res, bail};
use crate::hir::{ExprKind, Node};
use crate::intrinsics;
use crate::types::{Pointer, Scalar, Type};

impl<'a> Checker<'a> {
    /// What it points at need not be defined yet, so that a struct can point at another of its kind.
    pub(super) fn pointer_type(&mut self, pos: Pos, args: &[Arg]) -> Res<Type> {
        let (pointee, alignment) = match *args {
            [Arg::Type(pointee)] => (pointee.ty, Ok(0)),
            [Arg::Type(pointee), Arg::Value(alignment)] => (pointee.ty, u32::try_from(alignment)),
            _ => bail!(pos, "a buffer pointer takes a type, and may take an alignment"),
        };
        let Some(alignment) = alignment.ok().filter(|&bytes| bytes == 0 || bytes.is_power_of_two()) else {
            bail!(pos, "an alignment must be a power of two");
        };
        let types = &self.program.types;
        let inner = |&ty: &Type| types.as_pointer(types.innermost(ty)).map(|pointer| pointer.pointee);
        let depth = std::iter::successors(Some(pointee), inner).count();
        pos.within(depth, crate::limits::TYPE_DEPTH, "the nesting of pointers")?;
        Ok(self.program.types.pointer(Pointer { pointee, alignment }))
    }

    fn require_addressable(&mut self, pos: Pos, ty: Type) -> Res<()> {
        self.complete(pos, ty)?;
        let contents = self.program.types.contents(ty);
        if contents.objects || contents.unsized_arrays || contents.weight == 0 {
            bail!(pos, "a buffer address cannot lead to a `{}`", self.show(ty));
        }
        Ok(())
    }

    /// The memory at an address.
    pub(super) fn pointee(&mut self, pos: Pos, address: Node<'a>, ty: Type) -> Res<Node<'a>> {
        self.require_addressable(pos, ty)?;
        let address = self.convert(address, Scalar::U64.into())?;
        Ok(self.node(pos, ty, ExprKind::Pointee(address)))
    }

    /// A call of a function of `vk`, if there is one of this name.
    pub(super) fn vulkan_call(&mut self, site: &Site<'_, 'a>) -> Res<Option<Node<'a>>> {
        let explicit = site.explicit.unwrap_or_default();
        let stated = if let [Arg::Type(ty)] = *explicit { Some(ty.ty) } else { None };
        let mut args = site.args.to_vec();
        match (site.name, &mut args[..]) {
            ("RawBufferLoad", [address, alignment @ ..]) if alignment.len() <= 1 => {
                self.require_constant_alignment(alignment)?;
                return self.pointee(site.pos, address, stated.unwrap_or(Type::UINT)).map(Some);
            }
            ("RawBufferStore", [_, value, alignment @ ..]) => {
                self.require_constant_alignment(alignment)?;
                let ty = stated.unwrap_or(self.unwrapped(value).ty.concrete());
                self.require_addressable(site.pos, ty)?;
                *value = self.convert(value, ty)?;
            }
            ("static_pointer_cast" | "reinterpret_pointer_cast", [pointer]) => {
                return self.pointer_cast(site, pointer).map(Some);
            }
            ("RawBufferLoad" | "static_pointer_cast" | "reinterpret_pointer_cast", _) => {
                return Err(self.no_overload(site));
            }
            _ => {}
        }
        let rows = intrinsics::vulkan_functions(site.name);
        let site = Site { args: &args, ..*site };
        match self.best_builtin(&site, None, rows) {
            Some(found) => self.builtin_call(&site, None, found).map(Some),
            None if rows.is_empty() => Ok(None),
            None => Err(self.no_overload(&site)),
        }
    }

    fn require_constant_alignment(&self, given: &[Node<'a>]) -> Res<()> {
        match given.iter().find(|alignment| self.evaluate(alignment).is_none()) {
            Some(alignment) => bail!(alignment.pos, "an alignment must be constant"),
            None => Ok(()),
        }
    }

    fn pointer_cast(&mut self, site: &Site<'_, 'a>, pointer: Node<'a>) -> Res<Node<'a>> {
        let to = self.pointer_type(site.pos, site.explicit.unwrap_or_default())?;
        let types = &self.program.types;
        let Some((old, new)) = types.as_pointer(pointer.ty).zip(types.as_pointer(to)) else {
            return Err(self.no_overload(site));
        };
        if site.name == "static_pointer_cast" {
            self.complete(site.pos, old.pointee)?;
            if self.program.types.path_to_base(old.pointee, new.pointee).is_none() {
                bail!(site.pos, "`{}` is not a base of `{}`", self.show(new.pointee), self.show(old.pointee));
            }
        }
        self.convert(pointer, to)
    }
}
