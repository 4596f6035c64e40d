// Atomics on 16-bit floats, of which bf16 needs sm_90.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

// The first thread of each block also adds the word `step`, read atomically.
extern "C" __global__ void half_atomics(__half* halves, __nv_bfloat16* brains,
                                        int* step) {
  const int place = threadIdx.x % 3;
  atomicAdd(&halves[place], __float2half(0.5f));
  atomicAdd(&brains[place], __float2bfloat16(2.0f));
  if (threadIdx.x != 0) return;
  atomicAdd(&step[1], __nv_atomic_load_n(&step[0], __NV_ATOMIC_RELAXED,
                                         __NV_THREAD_SCOPE_DEVICE));
}
