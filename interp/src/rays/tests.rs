use std::sync::Arc;

use super::*;
use crate::engine::Order;

/// Two triangles that face the origin's side, at z = 2 and z = 5, the nearer one perhaps opaque.
fn traverse(x: Approx, flags: RayFlags, is_opaque: bool, order: Order) -> Traversal {
    let at = |z: f32| Solid::Triangle([[0.0, 0.0, z], [0.0, 4.0, z], [4.0, 0.0, z]]);
    let geometries =
        [Geometry { solids: vec![at(4.0)], is_opaque: true }, Geometry { solids: vec![at(1.0)], is_opaque }];
    let mut to_world = IDENTITY;
    to_world[2][3] = 1.0;
    let instance = Instance {
        geometries: geometries.into(),
        to_world,
        id: 7,
        mask: 1,
        contribution: 0,
        flags: InstanceFlags::empty(),
    };
    let mut numbers = [0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 1.0, 100.0].map(|value| Approx { value, error: 0.0 });
    numbers[0] = x;
    Traversal::new(Arc::new(Scene { number: 0, instances: vec![instance] }), Ray::new(flags.bits(), 1, numbers), order)
}

const INSIDE: Approx = Approx { value: 1.0, error: 0.0 };

#[test]
fn the_nearest_opaque_hit_is_committed_in_any_order() {
    for order in [Order::Forward, Order::Reversed] {
        let mut ray = traverse(INSIDE, RayFlags::empty(), true, order);
        assert!(!ray.proceed());
        let hit = ray.committed.unwrap();
        assert_eq!((hit.geometry, hit.t.value, hit.is_front), (1, 2.0, true));
        assert_eq!(hit.barycentrics.map(|weight| weight.value), [0.5, 0.25]);
        assert!(!ray.depends_on_order && !ray.is_undecided);
    }
}

#[test]
fn a_candidate_that_is_left_alone_does_not_count() {
    let mut ray = traverse(INSIDE, RayFlags::empty(), false, Order::Forward);
    assert!(ray.proceed() && !ray.proceed() && ray.depends_on_order);
    assert_eq!(ray.committed.unwrap().t.value, 5.0);
}

#[test]
fn flags_cull() {
    for (flags, hits) in
        [(RayFlags::CULL_FRONT_FACES, false), (RayFlags::CULL_BACK_FACES, true), (RayFlags::CULL_OPAQUE, false)]
    {
        let mut ray = traverse(INSIDE, flags, true, Order::Forward);
        ray.proceed();
        assert_eq!(ray.committed.is_some(), hits, "{flags:?}");
    }
}

#[test]
fn a_ray_within_its_bound_of_an_edge_is_undecided() {
    for (value, is_undecided) in [(0.001, true), (-0.001, true), (0.1, false), (-0.1, false)] {
        let ray = traverse(Approx { value, error: 0.01 }, RayFlags::empty(), true, Order::Forward);
        assert_eq!(ray.is_undecided, is_undecided, "{value}");
    }
}
