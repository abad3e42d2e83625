//! `mem2reg`: turns variables into SSA values, which leave constructs as results and go round loops as parameters.
//!
//! Legality: the variable is only loaded and stored, whole or, for a vector, by component. While `precise` is
//! pending, each value that enters or leaves a precise variable, store or load becomes a precise copy. A vector
//! stays one value with one mark, however it is accessed.

use smallvec::SmallVec;
use wavecheck_ir::{Args, Inst, Marks, Op, Region, SecondaryMap, Type, Value, Version};

use crate::analysis::Tree;
use crate::editor::Editor;
use crate::fault::{Fault, wrong};
use crate::table::{Sparse, dense};

/// The most scalars in an aggregate that is kept as one value.
const MAX_LEAVES: u64 = 256;

struct Variable {
    declaration: Inst,
    ty: Type,
    promoted: bool,
    /// No read of it can run after an instruction with a later time.
    last_read: u32,
    writes: SmallVec<[Inst; 2]>,
    current: Value,
}

/// A pointer to a variable, or to the component of one that an index names.
#[derive(Clone, Copy)]
struct Place {
    variable: u32,
    component: Option<Value>,
}

struct Promoter {
    tree: Tree,
    variables: Vec<Variable>,
    places: SecondaryMap<Value, Option<Place>>,
    /// The variables that each construct writes and that outlive it.
    written: Sparse<Inst, SmallVec<[u32; 4]>>,
}

pub(crate) fn run(e: &mut Editor) {
    if !e.any(|data| data.op == Op::Var) {
        return;
    }
    let (places, written) = (dense(e.b.func.value_bound(), None), Sparse::default());
    let mut promoter = Promoter { tree: Tree::new(e.b.func), variables: Vec::new(), places, written };
    promoter.find_variables(e);
    promoter.ask_about_loops(e);
    if promoter.variables.iter().any(|variable| variable.promoted) {
        promoter.find_writers();
        promoter.rename(e, e.b.func.body);
        e.changed = true;
    }
}

impl Promoter {
    fn find_variables(&mut self, e: &Editor) {
        for &inst in &self.tree.order {
            let data = &e.b.func[inst];
            if data.op == Op::Var {
                let current = data.results[0];
                let ty = e.b.types.as_pointer(e.b.ty(current)).map_or(Type::I32, |pointer| pointer.pointee);
                let promoted = ty.is_vector() || e.b.types.leaf_count(ty) <= MAX_LEAVES;
                self.places[current] = Some(Place { variable: self.variables.len() as u32, component: None });
                let writes = SmallVec::new();
                self.variables.push(Variable { declaration: inst, ty, promoted, last_read: 0, writes, current });
            }
            for (position, &arg) in data.args.iter().enumerate() {
                let Some(place) = self.places[arg] else { continue };
                let variable = &mut self.variables[place.variable as usize];
                let (reads, writes) = match (data.op, position) {
                    _ if data.marks.contains(Marks::VOLATILE) => (false, false),
                    (Op::Load, _) | (Op::CopyMemory, 1) => (true, false),
                    (Op::Store | Op::CopyMemory, 0) => (place.component.is_some(), true),
                    (Op::Access, _) if variable.ty.is_vector() && e.rule("promote-component") => {
                        self.places[data.results[0]] = Some(Place { component: Some(data.args[1]), ..place });
                        continue;
                    }
                    _ => (false, false),
                };
                variable.promoted &= reads || writes;
                if reads && variable.promoted {
                    let horizon = self.tree.horizon(inst, self.tree.time(variable.declaration));
                    variable.last_read = variable.last_read.max(horizon);
                }
                variable.writes.extend(writes.then_some(inst));
            }
        }
    }

    /// A variable that a loop writes becomes a parameter of that loop, which is a rule of its own.
    fn ask_about_loops(&mut self, e: &Editor) {
        for variable in self.variables.iter_mut().filter(|variable| variable.promoted) {
            let declared = self.tree.time(variable.declaration);
            let mut around = variable.writes.iter().flat_map(|&write| {
                self.tree.ancestors(write).take_while(|&construct| self.tree.time(construct) >= declared)
            });
            let is_carried = around.any(|construct| e.b.func[construct].op == Op::Loop);
            drop(around);
            variable.promoted = !is_carried || e.rule("carry-round-loop");
        }
    }

    fn find_writers(&mut self) {
        for (variable, index) in self.variables.iter().zip(0..).filter(|(variable, _)| variable.promoted) {
            let declared = self.tree.time(variable.declaration);
            for &write in &variable.writes {
                for construct in self.tree.ancestors(write) {
                    if self.tree.time(construct) < declared || self.written[construct].last() == Some(&index) {
                        break;
                    }
                    self.written[construct].push(index);
                }
            }
        }
    }

    /// The variables that a construct's jumps of this kind carry.
    fn carried(&self, construct: Inst, jump: Op) -> SmallVec<[usize; 8]> {
        let from = if jump == Op::Exit { self.tree.end(construct) } else { self.tree.time(construct) };
        let written = self.written[construct].iter().map(|&index| index as usize);
        written.filter(|&index| self.variables[index].last_read >= from).collect()
    }

    fn place(&self, pointer: Value) -> Option<Place> {
        self.places[pointer].filter(|place| self.variables[place.variable as usize].promoted)
    }

    fn rename(&mut self, e: &mut Editor, region: Region) {
        for inst in e.take(region) {
            e.resolve_args(inst);
            let data = &e.b.func[inst];
            if let Some(label) = data.label() {
                let carried = self.carried(label, data.op);
                e.b.func[inst].args.extend(carried.into_iter().map(|index| self.variables[index].current));
                if e.fault(Fault::SsaRewriteLosesStore) {
                    wrong::lose_stores_after_inner_loop(e, &self.tree, inst, |it, jump| self.carried(it, jump));
                }
            } else if !data.regions.is_empty() {
                self.rename_construct(e, inst);
            } else if matches!(data.op, Op::Var | Op::Access | Op::Load | Op::Store | Op::CopyMemory) {
                e.b.rewriting(inst).region = region;
                if self.promote(e, inst).is_some() {
                    continue;
                }
            }
            e.b.func[region].insts.push(inst);
        }
    }

    fn rename_construct(&mut self, e: &mut Editor, construct: Inst) {
        let regions = e.regions(construct);
        if e.b.func[construct].op == Op::Loop {
            for index in self.carried(construct, Op::Repeat) {
                let variable = &mut self.variables[index];
                e.b.func[construct].args.push(variable.current);
                variable.current = e.b.func.add_param(regions[0], variable.ty);
            }
        }
        let on_entry: Args = self.written[construct].iter().map(|&i| self.variables[i as usize].current).collect();
        for region in regions {
            for (&index, &value) in self.written[construct].iter().zip(&on_entry) {
                self.variables[index as usize].current = value;
            }
            self.rename(e, region);
        }
        for index in self.carried(construct, Op::Exit) {
            let variable = &mut self.variables[index];
            variable.current = e.b.func.add_result(construct, variable.ty);
        }
    }

    /// Does the work of a memory instruction in values, if it touches a promoted variable.
    fn promote(&mut self, e: &mut Editor, inst: Inst) -> Option<()> {
        let (args, marks) = (e.args(inst), e.b.func[inst].marks);
        let is_root = e.env.pending && marks.contains(Marks::PRECISE);
        e.b.marks = Marks::empty();
        match e.b.func[inst].op {
            Op::Var => {
                let index = self.place(e.b.func.result(inst))?.variable as usize;
                self.variables[index].current = e.b.func.undef(self.variables[index].ty);
            }
            Op::Access => drop(self.place(args[0])?),
            Op::Load => {
                let value = self.read(e, self.place(args[0])?);
                let value = root_if(e, is_root, value);
                e.replace_inst(inst, value);
            }
            Op::Store => {
                let place = self.place(args[0])?;
                let value = root_if(e, is_root, args[1]);
                self.write(e, place, value);
            }
            _ => {
                let (to, from) = (self.place(args[0]), self.place(args[1]));
                to.or(from)?;
                e.b.marks = marks & Marks::VISIBLE;
                let value = if let Some(from) = from { self.read(e, from) } else { e.b.load(args[1]) };
                e.b.marks = marks & Marks::AVAILABLE;
                let value = root_if(e, is_root, value);
                match to {
                    Some(to) => self.write(e, to, value),
                    None => drop(e.b.store(args[0], value)),
                }
            }
        }
        Some(())
    }

    fn is_precise(&self, e: &Editor, place: Place) -> bool {
        let variable = &self.variables[place.variable as usize];
        let precise = e.env.pending && e.b.func[variable.declaration].marks.contains(Marks::PRECISE);
        let native_component = precise && place.component.is_some() && e.env.target.shader_model >= Version(6, 9);
        assert!(!(native_component && e.fault(Fault::PreciseVectorElementCrash)), "a precise vector is not a scalar");
        precise
    }

    fn read(&self, e: &mut Editor, place: Place) -> Value {
        // The branches that chose the value are precise too, so a value fresh from a join needs a root of its own.
        let whole = root_if(e, self.is_precise(e, place), self.variables[place.variable as usize].current);
        match place.component.map(|index| component(e, index, whole)) {
            None => whole,
            Some(Ok(index)) => e.b.extract(whole, index),
            Some(Err(index)) => e.b.op(Op::ExtractDynamic, &[whole, index]),
        }
    }

    fn write(&mut self, e: &mut Editor, place: Place, value: Value) {
        let precise = self.is_precise(e, place);
        let variable = &mut self.variables[place.variable as usize];
        let old = variable.current;
        let stride = if e.fault(Fault::SroaPaddedElementStride) { wrong::stride(e, variable.declaration) } else { 1 };
        let whole = match place.component.map(|index| component(e, index, old)) {
            None => value,
            Some(Ok(index)) => e.b.insert(old, index * stride % u32::from(variable.ty.width()), value),
            Some(Err(index)) => e.b.op(Op::InsertDynamic, &[old, value, index]),
        };
        variable.current = root_if(e, precise, whole);
    }
}

/// A component's index as a constant in range, or else as a value.
fn component(e: &Editor, index: Value, vector: Value) -> Result<u32, Value> {
    let index = e.resolve(index);
    e.b.func.as_bits(index).filter(|&bits| bits < e.b.ty(vector).width().into()).map(|bits| bits as u32).ok_or(index)
}

fn root_if(e: &mut Editor, precise: bool, value: Value) -> Value {
    if precise && !e.fault(Fault::DropPrecise) { e.precise_copy(value) } else { value }
}
