---
Shaders:
  - Stage:           Compute
    Entry:           main
Buffers:
  - Name:            Out
    Format:          Int32
    Stride:          4
    Data:            [ 4, 3, 6, 8, 8, 8, 1, 3, 7, 8, 2, 3, 4, 3, 1, 3,
                       1, 1, 8, 1, 2, 7, 1, 9, 4, 3, 4, 5, 5, 6, 5, 5,
                       7, 2, 2, 2, 5, 5, 8, 7, 4, 9, 4, 3, 6, 7, 7, 7,
                       2, 5, 6, 6, 5, 7, 7, 5, 6, 2, 3, 8, 1, 3, 1, 1 ]
  - Name:            Constants
    Format:          Int32
    Data:            [ 3, 1106839296, 1106841088, 1106842880 ]
DescriptorSets:
  - Resources:
      - Name:            Out
        Kind:            RWStructuredBuffer
        DirectXBinding:
          Register:        0
          Space:           0
      - Name:            Constants
        Kind:            ConstantBuffer
        DirectXBinding:
          Register:        0
          Space:           0
...
