module {
  AIE.device(ipu){
    %tile00 = AIE.tile(0, 0)
    %tile02 = AIE.tile(0, 2)
    %rtp_0_2 = AIE.buffer(%tile02) { sym_name = "rtp_0_2" } : memref<3xi32>

    AIE.objectFifo @itbuffer_0___ITout___scale___x(%tile00, {%tile02}, 2 : i32) : !AIE.objectFifo<memref<4xi32>>
    AIE.objectFifo @scale___y___itbuffer_1___ITin(%tile02, {%tile00}, 2 : i32) : !AIE.objectFifo<memref<4xi32>>

    func.func private @scale(memref<4xi32>, memref<4xi32>, i32) -> ()

    AIE.core(%tile02) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %intmax = arith.constant 0xFFFFFFFF : index
      scf.for %firing = %c0 to %intmax step %c1 {
        %subview0 = AIE.objectFifo.acquire @itbuffer_0___ITout___scale___x(Consume, 1) : !AIE.objectFifoSubview<memref<4xi32>>
        %elem0 = AIE.objectFifo.subview.access %subview0[0] : !AIE.objectFifoSubview<memref<4xi32>> -> memref<4xi32>
        %subview1 = AIE.objectFifo.acquire @scale___y___itbuffer_1___ITin(Produce, 1) : !AIE.objectFifoSubview<memref<4xi32>>
        %elem1 = AIE.objectFifo.subview.access %subview1[0] : !AIE.objectFifoSubview<memref<4xi32>> -> memref<4xi32>
        %slot2 = arith.constant 2 : index
        %rtp2 = memref.load %rtp_0_2[%slot2] : memref<3xi32>
        func.call @scale(%elem0, %elem1, %rtp2) : (memref<4xi32>, memref<4xi32>, i32) -> ()
        AIE.objectFifo.release @itbuffer_0___ITout___scale___x(Consume, 1)
        AIE.objectFifo.release @scale___y___itbuffer_1___ITin(Produce, 1)
      }
      AIE.end
    } { link_with="scale.o" }

    func.func @sequence(%itbuffer_0 : memref<2x4xi32>, %itbuffer_1 : memref<2x4xi32>) {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c2 = arith.constant 2 : i32
      %c4 = arith.constant 4 : i32
      AIEX.ipu.rtp_write(0, 2, 2, 2) { buffer_sym_name = "rtp_0_2" }
      AIEX.ipu.dma_memcpy_nd(%c0, %c0, %itbuffer_1[%c0, %c0, %c0, %c0][%c1, %c1, %c2, %c4][%c0, %c0, %c0]) { metadata = @scale___y___itbuffer_1___ITin, id = 1 : i32 } : (i32, i32, memref<2x4xi32>, [i32, i32, i32, i32], [i32, i32, i32, i32], [i32, i32, i32])
      AIEX.ipu.dma_memcpy_nd(%c0, %c0, %itbuffer_0[%c0, %c0, %c0, %c0][%c1, %c1, %c2, %c4][%c0, %c0, %c0]) { metadata = @itbuffer_0___ITout___scale___x, id = 0 : i32 } : (i32, i32, memref<2x4xi32>, [i32, i32, i32, i32], [i32, i32, i32, i32], [i32, i32, i32])
      AIEX.ipu.sync { column = 0 : i32, row = 0 : i32, direction = 0 : i32, channel = 0 : i32, column_num = 1 : i32, row_num = 1 : i32 }
      return
    }
  }
}
