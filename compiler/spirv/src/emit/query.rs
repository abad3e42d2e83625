//! Ray queries. SPIR-V cannot copy one, so they all live in one private array, with an element for each `new_query`.
//! A query's number is its element, with the flags that it was made with above that.

use rspirv::spirv::{Capability, Op as S, StorageClass};
use wavecheck_ir::{FuncId, Function, Imm, InstData, Module, Op, RayValue, Region, Type, Value};

use super::function::Body;
use super::place::Index;
use super::writer::Ids;
use crate::binary::Id;
use crate::tables::{self, to_spirv};

/// What the flags are multiplied by.
const ELEMENTS: u32 = 1 << 16;

pub(super) struct Queries {
    /// The result of each `new_query`, with its function.
    sites: Vec<(FuncId, Value)>,
    array: Option<Id>,
}

/// Whether a query may still be in use when the instruction that made it runs again, as far as its direct uses show.
fn outlives_its_turn(func: &Function, region: Region, repeats: bool) -> bool {
    let escapes = |query: Value| {
        func.all_insts().into_iter().map(|inst| &func[inst]).any(|user| {
            let is_element = |pointer| {
                let access = func.def_inst(pointer).map(|inst| &func[inst]).filter(|it| it.op == Op::Access);
                access.is_some_and(|access| func.as_constant(access.args[1]).is_none())
            };
            user.args.contains(&query) && (user.op == Op::Return || user.op == Op::Store && is_element(user.args[0]))
        })
    };
    func[region].insts.iter().map(|&inst| &func[inst]).any(|data| {
        let inner = repeats || data.op == Op::Loop;
        repeats && data.op == Op::NewQuery && escapes(data.results[0])
            || data.regions.iter().any(|&nested| outlives_its_turn(func, nested, inner))
    })
}

impl Queries {
    /// `None` if one element for each site is not enough.
    pub fn new(module: &Module) -> Option<Self> {
        let mut sites = Vec::new();
        for (id, func) in module.functions.iter() {
            let made = func.all_insts().into_iter().filter(|&inst| func[inst].op == Op::NewQuery);
            let earlier = sites.len();
            sites.extend(made.map(|inst| (id, func.result(inst))));
            if sites.len() > earlier && outlives_its_turn(func, func.body, id != module.entry.function) {
                return None;
            }
        }
        (sites.len() <= ELEMENTS as usize).then_some(Self { sites, array: None })
    }
}

impl Body<'_, '_> {
    /// The number of a query, which is a constant where its `new_query` is in sight and has constant flags.
    fn query_number(&mut self, query: Value) -> Index {
        let site = self.e.queries.sites.iter().position(|&site| site == (self.function, query));
        let flags = self.func.def_inst(query).and_then(|inst| self.func.as_bits(*self.func[inst].args.first()?));
        match site.zip(flags) {
            Some((site, flags)) => Index::Const((flags as u32).wrapping_mul(ELEMENTS) | site as u32),
            None => self.index(query),
        }
    }

    fn query_pointer(&mut self, number: Index) -> Id {
        let w = &mut self.e.w;
        w.need(Capability::RayQueryKHR);
        let ty = w.declare(S::TypeRayQueryKHR, &[]);
        let count = self.e.queries.sites.len().max(1) as u32;
        let array = *self.e.queries.array.get_or_insert_with(|| {
            let len = w.uint(count);
            let pointee = if count == 1 { ty } else { w.declare(S::TypeArray, &[ty, len]) };
            let array = w.variable(StorageClass::Private, pointee, None);
            w.name(array, "queries");
            array
        });
        if count == 1 {
            return array;
        }
        let element = self.modulo(number, ELEMENTS);
        self.chain((array, StorageClass::Private), &[element], ty)
    }

    pub fn query(&mut self, data: &InstData) -> Option<Id> {
        if data.op == Op::NewQuery {
            let own = (self.function, data.results[0]);
            let site = self.e.queries.sites.iter().position(|&site| site == own)?;
            self.e.w.need(Capability::RayQueryKHR);
            self.allow_flags(data.args[0]);
            let flags = self.index(data.args[0]);
            let above = self.times(flags, ELEMENTS);
            let number = self.add(above, Index::Const(site as u32));
            return Some(self.index_id(number));
        }
        let op = to_spirv(tables::QUERY_OPS, data.op);
        if op.is_none() && !matches!(data.imm, Imm::Ray(_)) {
            return None;
        }
        let number = self.query_number(data.args[0]);
        let query = self.query_pointer(number);
        if let Imm::Ray(value) = data.imm {
            return Some(self.query_value(data.op, value, query));
        }
        match op? {
            S::RayQueryInitializeKHR => self.start_query(data, query, number),
            op @ S::RayQueryProceedKHR => return Some(self.e.w.op(op, Type::BOOL, &[query])),
            op => {
                let operands: Ids = [query].into_iter().chain(self.all_ids(&data.args[1..])).collect();
                self.e.w.effect(op, &operands);
            }
        }
        Some(0)
    }

    fn start_query(&mut self, data: &InstData, query: Id, number: Index) {
        self.allow_flags(data.args[2]);
        let flags = match (self.over(number, ELEMENTS), self.index(data.args[2])) {
            (Index::Const(own), Index::Const(given)) => self.e.w.int(own | given),
            (own, given) => {
                let both = [self.index_id(own), self.index_id(given)];
                self.e.w.op(S::BitwiseOr, Type::I32, &both)
            }
        };
        let ray = self.all_ids(&data.args[3..]);
        self.with_scene(data.args[1], |w, scene| {
            w.effect(S::RayQueryInitializeKHR, &[&[query, scene, flags], &*ray].concat());
        });
    }

    fn query_value(&mut self, op: Op, value: RayValue, query: Id) -> Id {
        let w = &mut self.e.w;
        if let Some(getter) = to_spirv(tables::RAY_GETTERS, value) {
            return w.op(getter, value.row(), &[query]);
        }
        if (op, value) == (Op::QueryCandidate, RayValue::IsNonOpaque) {
            let is_opaque = w.op(S::RayQueryGetIntersectionCandidateAABBOpaqueKHR, Type::BOOL, &[query]);
            return w.op(S::LogicalNot, Type::BOOL, &[is_opaque]);
        }
        let Some((getter, hit)) = to_spirv(tables::HIT_GETTERS, value).zip(to_spirv(tables::HITS, op)) else {
            return w.refuse(format!("asking a ray query for `{}`", <&str>::from(value)));
        };
        let operands = [query, w.uint(hit)];
        if !value.is_transform() {
            return w.op(getter, value.row(), &operands);
        }
        let matrix = w.transform_type();
        let columns = w.raw(getter, matrix, &operands);
        w.transform_rows(columns)
    }
}
