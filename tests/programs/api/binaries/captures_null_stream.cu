// Right only with a per-thread default stream.
__global__ void nothing() {}

int main() {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal);
  nothing<<<1, 1>>>();
  cudaLaunchKernel(nothing, 1, 1, nullptr);
  cudaStreamEndCapture(nullptr, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, nullptr);
  return cudaGetLastError() == cudaSuccess ? 0 : 3;
}
