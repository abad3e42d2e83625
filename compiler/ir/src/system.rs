//! The system values: inputs and outputs that mean something to the fixed functions.

use crate::Interface;

macro_rules! system_values {
    ($($(#[$doc:meta])* $value:ident $semantic:literal;)*) => {
        /// What the semantic of an input or output can stand for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "some names say it all")]
        pub enum SystemValue {
            $($(#[$doc])* $value,)*
        }

        impl SystemValue {
            /// As [`Interface::semantic`] spells it.
            pub const fn semantic(self) -> &'static str {
                match self {
                    $(Self::$value => $semantic,)*
                }
            }

            /// The value of a semantic in upper case, with or without an index.
            pub fn of(semantic: &str) -> Option<Self> {
                match semantic.trim_end_matches(|c: char| c.is_ascii_digit()) {
                    $($semantic => Some(Self::$value),)*
                    _ => None,
                }
            }
        }
    };
}

system_values! {
    Position "SV_POSITION";
    Target "SV_TARGET";
    Depth "SV_DEPTH";
    DepthGreaterEqual "SV_DEPTHGREATEREQUAL";
    DepthLessEqual "SV_DEPTHLESSEQUAL";
    StencilRef "SV_STENCILREF";
    Coverage "SV_COVERAGE";
    InnerCoverage "SV_INNERCOVERAGE";
    ClipDistance "SV_CLIPDISTANCE";
    CullDistance "SV_CULLDISTANCE";
    IsFrontFace "SV_ISFRONTFACE";
    SampleIndex "SV_SAMPLEINDEX";
    Barycentrics "SV_BARYCENTRICS";
    ShadingRate "SV_SHADINGRATE";
    VertexId "SV_VERTEXID";
    InstanceId "SV_INSTANCEID";
    StartVertexLocation "SV_STARTVERTEXLOCATION";
    StartInstanceLocation "SV_STARTINSTANCELOCATION";
    PrimitiveId "SV_PRIMITIVEID";
    ViewId "SV_VIEWID";
    RenderTargetArrayIndex "SV_RENDERTARGETARRAYINDEX";
    ViewportArrayIndex "SV_VIEWPORTARRAYINDEX";
    CullPrimitive "SV_CULLPRIMITIVE";
    DispatchThreadId "SV_DISPATCHTHREADID";
    GroupId "SV_GROUPID";
    GroupThreadId "SV_GROUPTHREADID";
    GroupIndex "SV_GROUPINDEX";
    GsInstanceId "SV_GSINSTANCEID";
    OutputControlPointId "SV_OUTPUTCONTROLPOINTID";
    DomainLocation "SV_DOMAINLOCATION";
    TessFactor "SV_TESSFACTOR";
    InsideTessFactor "SV_INSIDETESSFACTOR";
    /// Vulkan's own; likewise the next three.
    DeviceIndex "SV_DEVICEINDEX";
    DrawIndex "SV_DRAWINDEX";
    PointSize "SV_POINTSIZE";
    PatchVertices "SV_PATCHVERTICES";
    /// A mesh shader's `out indices`.
    Indices "SV_INDICES";
    /// One scalar of a ray's payload, or of a callable shader's parameter. The index says which.
    Payload "SV_PAYLOAD";
    /// One scalar of a hit's attributes.
    HitAttribute "SV_HITATTRIBUTE";
}

impl Interface {
    /// An element that is a system value, and states nothing else.
    pub fn of(value: SystemValue) -> Self {
        Self { semantic: value.semantic().into(), ..Self::default() }
    }

    /// The system value that it is, if any.
    pub fn system(&self) -> Option<SystemValue> {
        SystemValue::of(&self.semantic)
    }

    /// Whether it is this system value.
    pub fn is(&self, value: SystemValue) -> bool {
        self.semantic == value.semantic()
    }
}
