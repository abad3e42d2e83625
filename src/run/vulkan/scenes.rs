//! Builds a scene's acceleration structures on the device.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use ash::vk;
use wavecheck_interp::rays::{Geometry, IDENTITY, Instance, Scene, Solid, Transform};

use super::Failure;
use super::objects::Objects;

/// No device wants its scratch memory aligned to more.
const SCRATCH_ALIGNMENT: u64 = 256;
const VERTEX_BYTES: u64 = 12;
const BOX_BYTES: u64 = 24;

/// The top-level structure.
pub(super) fn build(objects: &mut Objects, scene: &Scene) -> Result<vk::AccelerationStructureKHR, Failure> {
    let mut bottoms = HashMap::new();
    let mut records = Vec::new();
    for instance in &scene.instances {
        let bottom = match bottoms.entry(Arc::as_ptr(&instance.geometries)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(bottom_level(objects, &instance.geometries)?),
        };
        records.extend(record(instance, bottom));
    }
    let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(input(objects, &records)?);
    let geometry = vk::AccelerationStructureGeometryKHR::default()
        .geometry_type(vk::GeometryTypeKHR::INSTANCES)
        .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
    structure(objects, vk::AccelerationStructureTypeKHR::TOP_LEVEL, &[geometry], &[scene.instances.len() as u32])
}

fn is_flat(transform: &Transform) -> bool {
    let [x, y, z] = transform.map(|row| row.map(f64::from));
    let term = |at: usize| x[at] * (y[(at + 1) % 3] * z[(at + 2) % 3] - y[(at + 2) % 3] * z[(at + 1) % 3]);
    (0..3).map(term).sum::<f64>() == 0.0
}

/// The bytes of a `VkAccelerationStructureInstanceKHR`. Vulkan allows no flat instance, and no ray hits one in the model.
fn record(instance: &Instance, bottom: vk::DeviceAddress) -> Vec<u8> {
    let (transform, mask) =
        if is_flat(&instance.to_world) { (IDENTITY, 0) } else { (instance.to_world, instance.mask) };
    let packed = |low: u32, high: u8| (low & 0xff_ffff | u32::from(high) << 24).to_ne_bytes();
    let mut bytes: Vec<u8> = transform.as_flattened().iter().flat_map(|number| number.to_ne_bytes()).collect();
    bytes.extend(packed(instance.id, mask));
    bytes.extend(packed(instance.contribution, instance.flags.bits()));
    bytes.extend(bottom.to_ne_bytes());
    bytes
}

fn input(objects: &mut Objects, bytes: &[u8]) -> Result<vk::DeviceOrHostAddressConstKHR, Failure> {
    let usage = vk::BufferUsageFlags::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
    Ok(vk::DeviceOrHostAddressConstKHR { device_address: objects.addressed_buffer(bytes, usage)?.1 })
}

fn bottom_level(objects: &mut Objects, geometries: &[Geometry]) -> Result<vk::DeviceAddress, Failure> {
    let solids = || geometries.iter().flat_map(|geometry| &geometry.solids);
    let is_box = |solid: &Solid| matches!(solid, Solid::Box(_));
    let has_boxes = solids().any(is_box);
    if has_boxes && !solids().all(is_box) {
        return Err(Failure::Unsupported("triangles and boxes in one bottom-level acceleration structure".into()));
    }
    let described = geometries.iter().map(|geometry| describe(objects, geometry, has_boxes));
    let described = described.collect::<Result<Vec<_>, _>>()?;
    let counts: Vec<u32> = geometries.iter().map(|geometry| geometry.solids.len() as u32).collect();
    let built = structure(objects, vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL, &described, &counts)?;
    let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(built);
    // SAFETY: the structure is alive in `objects`, in a buffer that has an address.
    Ok(unsafe { objects.device.scenes.get_acceleration_structure_device_address(&info) })
}

fn describe(
    objects: &mut Objects,
    geometry: &Geometry,
    has_boxes: bool,
) -> Result<vk::AccelerationStructureGeometryKHR<'static>, Failure> {
    let numbers = geometry.solids.iter().flat_map(|solid| match solid {
        Solid::Triangle(corners) => corners.as_flattened(),
        Solid::Box(corners) => corners.as_flattened(),
    });
    let data = input(objects, &Vec::from_iter(numbers.flat_map(|number| number.to_ne_bytes())))?;
    // The model shows a shader each candidate once.
    let mut flags = vk::GeometryFlagsKHR::NO_DUPLICATE_ANY_HIT_INVOCATION;
    if geometry.is_opaque {
        flags |= vk::GeometryFlagsKHR::OPAQUE;
    }
    let described = vk::AccelerationStructureGeometryKHR::default().flags(flags);
    if has_boxes {
        let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default().data(data).stride(BOX_BYTES);
        let described = described.geometry_type(vk::GeometryTypeKHR::AABBS);
        return Ok(described.geometry(vk::AccelerationStructureGeometryDataKHR { aabbs }));
    }
    let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
        .vertex_format(vk::Format::R32G32B32_SFLOAT)
        .vertex_data(data)
        .vertex_stride(VERTEX_BYTES)
        .max_vertex((3 * geometry.solids.len() as u32).saturating_sub(1))
        .index_type(vk::IndexType::NONE_KHR);
    let described = described.geometry_type(vk::GeometryTypeKHR::TRIANGLES);
    Ok(described.geometry(vk::AccelerationStructureGeometryDataKHR { triangles }))
}

/// `counts` has the number of primitives of each geometry.
fn structure(
    objects: &mut Objects,
    ty: vk::AccelerationStructureTypeKHR,
    geometries: &[vk::AccelerationStructureGeometryKHR],
    counts: &[u32],
) -> Result<vk::AccelerationStructureKHR, Failure> {
    use vk::BufferUsageFlags as Usage;
    let functions = objects.device.scenes.clone();
    let info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
        .ty(ty)
        .mode(vk::BuildAccelerationStructureModeKHR::BUILD)
        .geometries(geometries);
    let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
    let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
    // SAFETY: only a shader with ray queries has a scene, so the device was found to have the extension.
    unsafe { functions.get_acceleration_structure_build_sizes(on_device, &info, counts, &mut sizes) };
    let mut zeros = |size: u64, usage| objects.addressed_buffer(&vec![0; size as usize], usage);
    let (storage, _) = zeros(sizes.acceleration_structure_size, Usage::ACCELERATION_STRUCTURE_STORAGE_KHR)?;
    let (_, scratch) = zeros(sizes.build_scratch_size + SCRATCH_ALIGNMENT, Usage::STORAGE_BUFFER)?;

    let place = vk::AccelerationStructureCreateInfoKHR::default().ty(ty).buffer(storage.raw);
    // SAFETY: the buffer is alive in `objects`, and of the size that the device asked for.
    let built =
        unsafe { functions.create_acceleration_structure(&place.size(sizes.acceleration_structure_size), None) }?;
    let owner = functions.clone();
    // SAFETY: `Objects` runs this once, when the device has finished with the structure.
    objects.defer(move |_| unsafe { owner.destroy_acceleration_structure(built, None) });

    let scratch = vk::DeviceOrHostAddressKHR { device_address: scratch.next_multiple_of(SCRATCH_ALIGNMENT) };
    let info = info.dst_acceleration_structure(built).scratch_data(scratch);
    let range = |&count| vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count);
    let ranges: Vec<_> = counts.iter().map(range).collect();
    // SAFETY: each geometry's buffer is alive in `objects`, and holds as many primitives as its range says.
    objects.execute(|commands| unsafe {
        functions.cmd_build_acceleration_structures(commands.raw, &[info], &[&ranges])
    })?;
    Ok(built)
}
