//! Tests of the importer, on text written here. DXC's own output is tested from `corpus/dxil`.

mod errors;
mod forms;

/// A compute shader of eight threads with this body, whose instructions are separated by `; `. `%out` is a raw
/// buffer, and `%lane` the thread's index.
fn shader(declarations: &str, body: &str) -> String {
    let body = body.replace("; ", "\n");
    format!(
        r#"target triple = "dxil-ms-dx"
%dx.types.Handle = type {{ i8* }}
%ResRet = type {{ i32, i32, i32, i32, i32 }}
define void @main() {{
%out = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
%lane = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
{body}
}}
!dx.valver = !{{!0}}
!dx.shaderModel = !{{!1}}
!dx.resources = !{{!2}}
!dx.entryPoints = !{{!5}}
!0 = !{{i32 1, i32 8}}
!1 = !{{!"cs", i32 6, i32 6}}
!2 = !{{null, !3, null, null}}
!3 = !{{!4}}
!4 = !{{i32 0, i32* undef, !"Out", i32 0, i32 0, i32 1, i32 11, i1 false, i1 false, i1 false, null}}
!5 = !{{void ()* @main, !"main", null, !2, !6}}
!6 = !{{i32 0, i64 16, i32 4, !7}}
!7 = !{{i32 8, i32 1, i32 1}}
{declarations}
"#
    )
}
