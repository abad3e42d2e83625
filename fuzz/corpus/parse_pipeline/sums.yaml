---
Shaders:
  - Stage: Compute
    Entry: main
Buffers:
  - Name: In
    Format: Hex32
    Stride: 12
    Data: [0x1, 0x0, 0x3f800000, 0x2, 0x0, 0x40800000]
  - Name: Out
    Format: Float32
    Stride: 4
    FillSize: 16
  - { Name: Wanted, Format: Float32, Stride: 4, Data: [6, 7.0e0, 0, -0.0] }
Results:
  - Result: Sums  # within one unit in the last place
    Rule: BufferFloatULP
    ULPT: 1
    Actual: Out
    Expected: Wanted
DescriptorSets:
  - Resources:
      - Name: In
        Kind: StructuredBuffer
        DirectXBinding: { Register: 0, Space: 0 }
        VulkanBinding: { Binding: 0 }
      - Name: Out
        Kind: RWStructuredBuffer
        DirectXBinding: { Register: 1, Space: 0 }
        VulkanBinding: { Binding: 1 }
...
