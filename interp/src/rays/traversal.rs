//! The state of one ray: which primitives are still to come, the candidate, and the nearest hit.

use std::sync::Arc;

use wavecheck_ir::RayValue;

use super::intersect::{Bundle, inverse};
use super::{Instance, InstanceFlags, Ray, RayFlags, Scene, Solid};
use crate::engine::Order;
use crate::image::Approx;

const FRONT_FACE_KIND: u32 = 0xfe;
const BACK_FACE_KIND: u32 = 0xff;

#[derive(Clone, Copy, Debug, Default)]
pub struct Hit {
    pub instance: usize,
    pub geometry: u32,
    pub primitive: u32,
    pub is_box: bool,
    pub is_opaque: bool,
    pub is_front: bool,
    /// Until a box is committed, where the ray enters it.
    pub t: Approx,
    pub barycentrics: [Approx; 2],
}

/// One scalar of a [`RayValue`].
#[derive(Clone, Copy, Debug)]
pub enum Number {
    Int(u32),
    Float(Approx),
}

impl Number {
    pub fn bits(self) -> u64 {
        match self {
            Self::Int(bits) => bits.into(),
            Self::Float(number) => number.value.to_bits().into(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Traversal {
    scene: Arc<Scene>,
    pub ray: Ray,
    /// The next is last.
    pending: Vec<Hit>,
    pub candidate: Option<Hit>,
    pub committed: Option<Hit>,
    /// Within the ray's bounds, something could have gone the other way.
    pub is_undecided: bool,
    /// A device that meets the primitives in another order, or that takes boxes for larger than they are, could show
    /// the shader something else.
    pub depends_on_order: bool,
}

/// Whether `a < b`, or `None` if their bounds leave that open.
fn is_below(a: Approx, b: Approx) -> Option<bool> {
    let slack = a.error + b.error;
    (slack == 0.0 || (a.value - b.value).abs() > slack || a.value.is_nan() || b.value.is_nan())
        .then_some(a.value < b.value)
}

/// That the first of two numbers is below the second, or that it is not.
type Condition = (Approx, Approx, bool);

impl Traversal {
    pub fn new(scene: Arc<Scene>, ray: Ray, order: Order) -> Self {
        let mut traversal = Self {
            scene: scene.clone(),
            ray,
            pending: Vec::new(),
            candidate: None,
            committed: None,
            is_undecided: false,
            depends_on_order: false,
        };
        for (index, instance) in scene.instances.iter().enumerate().filter(|(_, it)| it.mask & ray.mask != 0) {
            traversal.add_instance(index, instance);
        }
        let met = std::mem::take(&mut traversal.pending);
        let count = met.len() as u32;
        let is_seen = ray.flags.contains(RayFlags::ACCEPT_FIRST_HIT) || met.iter().any(|it| it.is_box || !it.is_opaque);
        traversal.depends_on_order |= count > 1 && is_seen;
        traversal.pending = (0..count).rev().map(|turn| met[order.at(turn, count) as usize]).collect();
        traversal
    }

    fn all_hold(&mut self, conditions: &[Condition]) -> bool {
        let fails = |&(a, b, wanted): &Condition| is_below(a, b) == Some(!wanted);
        let is_open = |&(a, b, _): &Condition| is_below(a, b).is_none();
        self.is_undecided |= !conditions.iter().any(fails) && conditions.iter().any(is_open);
        conditions.iter().all(|&(a, b, wanted)| (a.value < b.value) == wanted)
    }

    fn add_instance(&mut self, index: usize, instance: &Instance) {
        let flags = self.ray.flags;
        let bundle = Bundle::new(&self.ray, &instance.to_world);
        for (geometry, own) in (0..).zip(instance.geometries.iter()) {
            let forced = [
                (flags.contains(RayFlags::FORCE_OPAQUE), true),
                (flags.contains(RayFlags::FORCE_NON_OPAQUE), false),
                (instance.flags.contains(InstanceFlags::FORCE_OPAQUE), true),
                (instance.flags.contains(InstanceFlags::FORCE_NON_OPAQUE), false),
            ];
            let is_opaque = forced.iter().find(|rule| rule.0).map_or(own.is_opaque, |rule| rule.1);
            if flags.contains(if is_opaque { RayFlags::CULL_OPAQUE } else { RayFlags::CULL_NON_OPAQUE }) {
                continue;
            }
            for (primitive, solid) in (0..).zip(&own.solids) {
                let hit = Hit { instance: index, geometry, primitive, is_opaque, ..Hit::default() };
                match *solid {
                    Solid::Triangle(corners) if !flags.contains(RayFlags::SKIP_TRIANGLES) => {
                        self.add_triangle(hit, bundle.triangle(corners), instance.flags);
                    }
                    Solid::Box(corners) if !flags.contains(RayFlags::SKIP_BOXES) => {
                        self.add_box(hit, bundle.cuboid(corners));
                    }
                    Solid::Triangle(_) | Solid::Box(_) => {}
                }
            }
        }
    }

    fn add_triangle(&mut self, hit: Hit, [t, u, v, w, facing]: [Approx; 5], instance: InstanceFlags) {
        let Ray { flags, t_min, t_max, .. } = self.ray;
        let zero = Approx::default();
        let is_front = (facing.value > 0.0) != instance.contains(InstanceFlags::FRONT_IS_COUNTER_CLOCKWISE);
        let is_culled = flags.contains(if is_front { RayFlags::CULL_FRONT_FACES } else { RayFlags::CULL_BACK_FACES })
            && !instance.contains(InstanceFlags::NEVER_CULL);
        let inside = [(u, zero, false), (v, zero, false), (w, zero, false), (t_min, t, true), (t, t_max, true)];
        if self.all_hold(&inside) && !is_culled {
            self.pending.push(Hit { is_front, t, barycentrics: [u, v], ..hit });
        }
    }

    fn add_box(&mut self, hit: Hit, [enters, leaves]: [Approx; 2]) {
        let Ray { t_min, t_max, .. } = self.ray;
        self.depends_on_order = true;
        if self.all_hold(&[(leaves, enters, false), (leaves, t_min, false), (t_max, enters, false)]) {
            self.pending.push(Hit { is_box: true, t: enters, ..hit });
        }
    }

    fn end(&self) -> Approx {
        self.committed.map_or(self.ray.t_max, |hit| hit.t)
    }

    /// Goes on to the next hit that a shader has to decide on, and says whether there is one.
    pub fn proceed(&mut self) -> bool {
        self.candidate = None;
        while let Some(hit) = self.pending.pop() {
            let is_nearer = if hit.is_box { (self.end(), hit.t, false) } else { (hit.t, self.end(), true) };
            if !self.all_hold(&[is_nearer]) {
                continue;
            }
            if hit.is_box || !hit.is_opaque {
                self.candidate = Some(hit);
                break;
            }
            self.commit(hit);
        }
        self.candidate.is_some()
    }

    pub fn commit(&mut self, hit: Hit) {
        self.committed = Some(hit);
        if self.ray.flags.contains(RayFlags::ACCEPT_FIRST_HIT) {
            self.abort();
        }
    }

    /// The candidate box, hit at this distance, if that is within what is left of the ray.
    pub fn box_at(&mut self, t: Approx) -> Option<Hit> {
        let hit = self.candidate.filter(|hit| hit.is_box)?;
        let is_within = self.all_hold(&[(t, self.ray.t_min, false), (self.end(), t, false)]) && !t.value.is_nan();
        is_within.then_some(Hit { t, ..hit })
    }

    pub fn abort(&mut self) {
        self.pending.clear();
    }

    pub fn instance(&self, hit: &Hit) -> &Instance {
        &self.scene.instances[hit.instance]
    }

    /// The scalars of a value of the ray with this hit, or with none. `None` if there is no such value.
    pub fn value(&self, value: RayValue, hit: Option<&Hit>) -> Option<Vec<Number>> {
        let int = |bits: u32| vec![Number::Int(bits)];
        let floats = |numbers: &[Approx]| numbers.iter().copied().map(Number::Float).collect();
        let exact = |value: f32| Number::Float(Approx { value, error: 0.0 });
        let instance = hit.map(|hit| self.instance(hit));
        let triangle = hit.filter(|hit| !hit.is_box);
        Some(match value {
            RayValue::Flags => int(self.ray.flags.bits()),
            RayValue::TMin => floats(&[self.ray.t_min]),
            RayValue::WorldOrigin => floats(&self.ray.origin),
            RayValue::WorldDirection => floats(&self.ray.direction),
            RayValue::T => floats(&[hit.map_or(self.ray.t_max, |hit| hit.t)]),
            RayValue::Status => int(hit.map_or(0, |hit| 1 + u32::from(hit.is_box))),
            RayValue::InstanceIndex => int(hit?.instance as u32),
            RayValue::InstanceId => int(instance?.id),
            RayValue::Contribution => int(instance?.contribution),
            RayValue::GeometryIndex => int(hit?.geometry),
            RayValue::PrimitiveIndex => int(hit?.primitive),
            RayValue::ObjectOrigin => floats(&Bundle::new(&self.ray, &instance?.to_world).part(0)),
            RayValue::ObjectDirection => floats(&Bundle::new(&self.ray, &instance?.to_world).part(1)),
            RayValue::ObjectToWorld => instance?.to_world.as_flattened().iter().copied().map(exact).collect(),
            RayValue::WorldToObject => {
                inverse(&instance?.to_world).as_flattened().iter().map(|&part| exact(part as f32)).collect()
            }
            RayValue::Barycentrics => floats(&triangle?.barycentrics),
            RayValue::IsFrontFace => int(triangle?.is_front.into()),
            RayValue::IsNonOpaque => int((!hit?.is_opaque).into()),
            RayValue::HitKind => int(if triangle?.is_front { FRONT_FACE_KIND } else { BACK_FACE_KIND }),
        })
    }

    /// As [`Traversal::value`], of the candidate.
    pub fn candidate_value(&self, value: RayValue) -> Option<Vec<Number>> {
        let hit = self.candidate.as_ref()?;
        match value {
            RayValue::Status => Some(vec![Number::Int(hit.is_box.into())]),
            RayValue::T if hit.is_box => None,
            _ => self.value(value, Some(hit)),
        }
    }
}
