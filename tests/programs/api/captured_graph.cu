// A capture forks to a second stream and joins again; the graph then runs three times.
#include "kernels.cuh"

int main() {
  int* values = counting(kCount);
  cudaStream_t origin, side;
  cudaEvent_t forked, joined;
  check(cudaStreamCreate(&origin));
  check(cudaStreamCreate(&side));
  check(cudaEventCreate(&forked));
  check(cudaEventCreate(&joined));

  cudaGraph_t graph;
  check(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  add<<<1, kCount, 0, origin>>>(values, 1);
  check(cudaEventRecord(forked, origin));
  check(cudaStreamWaitEvent(side, forked));
  add<<<1, kCount, 0, side>>>(values, 10);
  check(cudaEventRecord(joined, side));
  check(cudaStreamWaitEvent(origin, joined));
  check(cudaStreamEndCapture(origin, &graph));

  cudaGraphExec_t executable;
  check(cudaGraphInstantiate(&executable, graph));
  for (int i = 0; i < 3; ++i) check(cudaGraphLaunch(executable, origin));
  check(cudaStreamSynchronize(origin));
  return verdict(values, kCount, [](int i) { return i + 33; });
}
