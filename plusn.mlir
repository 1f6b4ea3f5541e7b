module {
  AIE.device(ipu){
    %tile00 = AIE.tile(0, 0)
    %tile02 = AIE.tile(0, 2)
    %rtp_0_2 = AIE.buffer(%tile02) { sym_name = "rtp_0_2" } : memref<4xi32>

    AIE.objectFifo @itbuffer_0___ITout___plusn_0___in_buffer(%tile00, {%tile02}, 2 : i32) : !AIE.objectFifo<memref<1280xi32>>
    AIE.objectFifo @plusn_0___out_buffer___itbuffer_1___ITin(%tile02, {%tile00}, 2 : i32) : !AIE.objectFifo<memref<1280xi32>>

    func.func private @plusn(memref<1280xi32>, memref<1280xi32>, i32, i32) -> ()

    AIE.core(%tile02) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %intmax = arith.constant 0xFFFFFFFF : index
      scf.for %firing = %c0 to %intmax step %c1 {
        %subview0 = AIE.objectFifo.acquire @itbuffer_0___ITout___plusn_0___in_buffer(Consume, 1) : !AIE.objectFifoSubview<memref<1280xi32>>
        %elem0 = AIE.objectFifo.subview.access %subview0[0] : !AIE.objectFifoSubview<memref<1280xi32>> -> memref<1280xi32>
        %subview1 = AIE.objectFifo.acquire @plusn_0___out_buffer___itbuffer_1___ITin(Produce, 1) : !AIE.objectFifoSubview<memref<1280xi32>>
        %elem1 = AIE.objectFifo.subview.access %subview1[0] : !AIE.objectFifoSubview<memref<1280xi32>> -> memref<1280xi32>
        %slot2 = arith.constant 2 : index
        %rtp2 = memref.load %rtp_0_2[%slot2] : memref<4xi32>
        %slot3 = arith.constant 3 : index
        %rtp3 = memref.load %rtp_0_2[%slot3] : memref<4xi32>
        func.call @plusn(%elem0, %elem1, %rtp2, %rtp3) : (memref<1280xi32>, memref<1280xi32>, i32, i32) -> ()
        AIE.objectFifo.release @itbuffer_0___ITout___plusn_0___in_buffer(Consume, 1)
        AIE.objectFifo.release @plusn_0___out_buffer___itbuffer_1___ITin(Produce, 1)
      }
      AIE.end
    } { link_with="plusn.o" }

    func.func @sequence(%itbuffer_0 : memref<720x1280x1xi32>, %itbuffer_1 : memref<720x1280x1xi32>) {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c720 = arith.constant 720 : i32
      %c1280 = arith.constant 1280 : i32
      AIEX.ipu.rtp_write(0, 2, 2, 2) { buffer_sym_name = "rtp_0_2" }
      AIEX.ipu.rtp_write(0, 2, 3, 3) { buffer_sym_name = "rtp_0_2" }
      AIEX.ipu.dma_memcpy_nd(%c0, %c0, %itbuffer_1[%c0, %c0, %c0, %c0][%c1, %c720, %c1280, %c1][%c0, %c0, %c0]) { metadata = @plusn_0___out_buffer___itbuffer_1___ITin, id = 1 : i32 } : (i32, i32, memref<720x1280x1xi32>, [i32, i32, i32, i32], [i32, i32, i32, i32], [i32, i32, i32])
      AIEX.ipu.dma_memcpy_nd(%c0, %c0, %itbuffer_0[%c0, %c0, %c0, %c0][%c1, %c720, %c1280, %c1][%c0, %c0, %c0]) { metadata = @itbuffer_0___ITout___plusn_0___in_buffer, id = 0 : i32 } : (i32, i32, memref<720x1280x1xi32>, [i32, i32, i32, i32], [i32, i32, i32, i32], [i32, i32, i32])
      AIEX.ipu.sync { column = 0 : i32, row = 0 : i32, direction = 0 : i32, channel = 0 : i32, column_num = 1 : i32, row_num = 1 : i32 }
      return
    }
  }
}
