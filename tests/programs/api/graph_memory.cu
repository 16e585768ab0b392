// A graph allocates one element too few for its kernels.
#include "kernels.cuh"

__global__ void count_up(int* values) {
  values[threadIdx.x] = threadIdx.x;  // expect here: out-of-bounds global write
}  // expect: 0 bytes past the end of an allocation

int main() {
  int *scratch, *result = zeros(kCount);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (const int count : {kFixed ? kCount : kCount - 1, kCount / 2}) {
    check(cudaMallocAsync(&scratch, count * sizeof(int), stream));
    count_up<<<1, count == kCount / 2 ? count : kCount, 0, stream>>>(scratch);
    check(cudaMemcpyAsync(result, scratch, count * sizeof(int), cudaMemcpyDefault, stream));
    check(cudaFreeAsync(scratch, stream));
  }
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph));
  for (int i = 0; i < 2; ++i) check(cudaGraphLaunch(executable, stream));
  return verdict(result, kCount, same);
}
