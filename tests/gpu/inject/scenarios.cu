// The ways a program can get memory, code and work to the GPU: `scenarios NAME [fixed]`. Most end
// in a launch of `fill` that writes one element too many, unless they are fixed.
#include <cooperative_groups.h>
#include <cuda.h>
#include <nvrtc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

constexpr int kCount = 100;
constexpr std::size_t kBytes = kCount * sizeof(int);
constexpr std::uint64_t kMillisecond = 1000000;
const char* program;
bool fixed;
int excess;  // 1 unless fixed

template <class Status>
void check(Status status, int line = __builtin_LINE()) {
  if (status == 0) return;
  std::fprintf(stderr, "line %d: error %d\n", line, static_cast<int>(status));
  std::exit(3);
}

#define DRIVER(function) driver_function<decltype(function)>(#function)

template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &address, CUDA_VERSION, cudaEnableDefault));
  return reinterpret_cast<Function*>(address);
}

__device__ int table[kCount];

__global__ void fill(int* values, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) values[i] = i;  // in fill
}

__global__ void fill_through(int* const* values) { **values = 1; }

__global__ void fill_and_sync(int* values, int count) {
  if (blockIdx.x == 0 && threadIdx.x < count) values[threadIdx.x] = 1;
  cooperative_groups::this_grid().sync();
}

__device__ __noinline__ int fill_downwards(int* values, int index) {
  if (index < kCount - 12) return 0;
  const int below = fill_downwards(values, index - 1);
  return values[index] = below + 1;
}

__global__ void fill_by_recursion(int* values, int count) { fill_downwards(values, count - 1); }

__device__ std::uint64_t now() {
  std::uint64_t nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

// Waits for a flag, or until the time is up.
__global__ void await(volatile int* flag, std::uint64_t nanoseconds) {
  const std::uint64_t start = now();
  while (*flag == 0 && now() - start < nanoseconds) continue;
}

__global__ void sum_on_stack(int* values) {
  volatile int sums[150'000];
  sums[values[0]] = values[1];
  values[2] = sums[values[3]];
}

int* allocate() {
  int* values = nullptr;
  check(cudaMalloc(&values, kBytes));  // in allocate
  check(cudaMemset(values, 0, kBytes));
  check(cudaDeviceSynchronize());
  return values;
}

cudaStream_t new_stream() {
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void overrun(int* values, int count = kCount, cudaStream_t stream = nullptr) {
  fill<<<1, 128, 0, stream>>>(values, count + excess);  // in overrun
  check(cudaStreamSynchronize(stream));
}

// Queues a `fill` that cannot start before the host has gone on.
void fill_later(int* values, cudaStream_t stream) {
  int* never = allocate();
  fill<<<1, 128>>>(never, 0);  // loading a kernel waits for those that run
  await<<<1, 1, 0, stream>>>(never, 200 * kMillisecond);
  fill<<<1, 128, 0, stream>>>(values, kCount);
}

void run_child(const char* scenario) {
  const pid_t child = fork();
  if (child == 0) _exit(execl(program, program, scenario, fixed ? "fixed" : "", nullptr));
  int status = 1;
  waitpid(child, &status, 0);
  check(status);
}

// Allocations.

void plain() { overrun(allocate()); }

void pitched() {
  int* values;
  std::size_t pitch;
  check(cudaMallocPitch(&values, &pitch, kBytes, 3));
  overrun(values, 3 * pitch / sizeof(int));
}

void pinned() {
  int* values;
  check(cudaMallocHost(&values, kBytes));
  overrun(values);
}

void registered() {
  auto* values = static_cast<int*>(std::aligned_alloc(4096, 4096));
  check(cudaHostRegister(values, kBytes, cudaHostRegisterMapped));
  int* mapped;
  check(cudaHostGetDevicePointer(&mapped, values, 0));
  overrun(mapped);
  check(cudaHostUnregister(values));
}

void pooled() {
  cudaStream_t stream = new_stream();
  int* values;
  check(cudaMallocAsync(&values, kBytes, stream));
  overrun(values, kCount, stream);
  check(cudaFreeAsync(values, stream));
}

void variable() {
  int* values;
  check(cudaGetSymbolAddress(reinterpret_cast<void**>(&values), table));
  overrun(values);
}

void virtual_memory() {
  check(cudaSetDevice(0));
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  std::size_t page;
  check(
      DRIVER(cuMemGetAllocationGranularity)(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CUdeviceptr base;
  check(DRIVER(cuMemAddressReserve)(&base, 4 * page, 0, 0, 0));
  for (const CUdeviceptr piece : {base, base + page}) {
    CUmemGenericAllocationHandle memory;
    check(DRIVER(cuMemCreate)(&memory, page, &properties, 0));
    check(DRIVER(cuMemMap)(piece, page, 0, memory, 0));
  }
  check(DRIVER(cuMemSetAccess)(base, 2 * page, &access, 1));
  overrun(reinterpret_cast<int*>(base + page - kBytes), page / sizeof(int) + kCount);
}

// Frees.

void freed() {
  int* values = allocate();
  fill_later(values, new_stream());
  check(cudaFree(values));
  overrun(fixed ? allocate() : values, kCount - excess);
}

void freed_pinned() {
  int* values;
  check(cudaMallocHost(&values, kBytes));
  fill_later(values, new_stream());
  check(cudaFreeHost(values));
  overrun(fixed ? allocate() : values, kCount - excess);
}

void freed_in_stream() {
  cudaStream_t stream = new_stream();
  int* other = allocate();
  int* values;
  check(cudaMallocAsync(&values, kBytes, stream));
  fill_later(values, stream);
  check(cudaFreeAsync(values, stream));
  overrun(fixed ? other : values, kCount - excess, stream);
}

void freed_in_blocking_stream() {
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  int* other = allocate();
  int* values;
  check(cudaMallocAsync(&values, kBytes, stream));
  fill_later(values, stream);
  check(cudaFreeAsync(values, stream));
  overrun(fixed ? other : values, kCount - excess);
}

void freed_before_event() {
  cudaStream_t stream = new_stream(), waiter = new_stream();
  cudaEvent_t event;
  check(cudaEventCreate(&event));
  int* other = allocate();
  int* values;
  check(cudaMallocAsync(&values, kBytes, stream));
  fill_later(values, stream);
  check(cudaFreeAsync(values, stream));
  check(cudaEventRecord(event, stream));
  check(cudaStreamWaitEvent(waiter, event));
  overrun(fixed ? other : values, kCount - excess, waiter);
}

void freed_twice() {
  int* values = allocate();
  overrun(values, kCount - excess);
  check(cudaFree(values));
  if (!fixed && cudaFree(values) != cudaErrorInvalidValue) check(1);
}

// Each block fits only if tilefuzz has let go of the one before.
void most_of_the_card() {
  std::size_t free_bytes, total_bytes;
  check(cudaMemGetInfo(&free_bytes, &total_bytes));
  for (int i = 0; i < 2; ++i) {
    void* block;
    check(cudaMalloc(&block, total_bytes / 100 * 51));
    check(cudaFree(block));
  }
  plain();
}

void many_pooled_blocks() {
  cudaStream_t stream = new_stream();
  for (int i = 0; i < 2000; ++i) {
    int* values;
    check(cudaMallocAsync(&values, 1 << 20, stream));
    fill<<<1, 128, 0, stream>>>(values, kCount);
    check(cudaFreeAsync(values, stream));
  }
  pooled();
}

// Copies.

void copy() {
  int* values = allocate();
  overrun(values, kCount - excess);
  int host[kCount + 1];
  cudaMemcpy(host, values, kBytes + excess, cudaMemcpyDeviceToHost);
}

void copy_rows() {
  int* values = allocate();
  overrun(values, kCount - excess);
  const int host[kCount] = {};
  cudaMemcpy2DAsync(values, 40, host, 8, 8, 10 + excess, cudaMemcpyHostToDevice);
  check(cudaDeviceSynchronize());
}

void copy_batch() {
  int* values = allocate();
  overrun(values, kCount - excess);
  void* const targets[] = {allocate(), allocate()};
  const void* const sources[] = {values, values + 1};
  const std::size_t sizes[] = {kBytes, kBytes - sizeof(int) + excess};
  cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderStream};
  std::size_t first = 0;
  cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, new_stream());
  check(cudaDeviceSynchronize());
}

void copy_batch_of_boxes() {
  int* values = allocate();
  overrun(values, kCount - excess);
  const cudaMemcpy3DOperand by_pointer{cudaMemcpyOperandTypePointer};
  cudaMemcpy3DBatchOp copy{by_pointer, by_pointer};
  copy.src.op.ptr.ptr = allocate();
  copy.dst.op.ptr.ptr = values;
  copy.dst.op.ptr.rowLength = 40;
  copy.extent = {8, 10U + excess, 1};
  copy.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  cudaMemcpy3DBatchAsync(1, &copy, 0, new_stream());
  check(cudaDeviceSynchronize());
}

// Launches.

void never_waited_for() { fill<<<1, 128>>>(allocate(), kCount + excess); }

void recursion() { fill_by_recursion<<<1, 1>>>(allocate(), kCount + excess); }

void launch_graph(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  check(cudaGraphInstantiate(&executable, graph));
  check(cudaGraphLaunch(executable, nullptr));
  check(cudaDeviceSynchronize());
}

void captured() {
  int* values = allocate();
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  cudaGraph_t graph;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  fill<<<1, 128, 0, stream>>>(values, kCount + excess);
  check(cudaStreamEndCapture(stream, &graph));
  launch_graph(graph);
}

// The watchdog looks at the earlier launches of the stream meanwhile.
void captured_while_busy() {
  int* values = allocate();
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  fill_later(values, nullptr);
  await<<<1, 1, 0, stream>>>(values, 100 * kMillisecond);
  cudaGraph_t graph;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  fill<<<1, 128, 0, stream>>>(values, kCount + excess);
  usleep(500'000);
  check(cudaStreamEndCapture(stream, &graph));
  launch_graph(graph);
}

void graph_node() {
  int* values = allocate();
  int count = kCount + excess;
  void* arguments[] = {&values, &count};
  const cudaKernelNodeParams parameters{reinterpret_cast<void*>(fill), 1, 128, 0, arguments};
  cudaGraph_t graph;
  cudaGraphNode_t node;
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  launch_graph(graph);
}

void copy_node() {
  int* values = allocate();
  overrun(values, kCount - excess);
  static int host[kCount + 1];
  cudaGraph_t graph;
  cudaGraphNode_t node;
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, host, values, kBytes + excess,
                                 cudaMemcpyDeviceToHost));
  launch_graph(graph);
}

void memset_node() {
  int* values = allocate();
  overrun(values, kCount - excess);
  const cudaMemsetParams memset{values, 0, 1, sizeof(int), std::size_t{kCount} + excess, 1};
  cudaGraph_t graph;
  cudaGraphNode_t node;
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &memset));
  launch_graph(graph);
}

void memset_as_any_node() {
  int* values = allocate();
  overrun(values, kCount - excess);
  cudaGraphNodeParams any{cudaGraphNodeTypeMemset};
  any.memset = {values, 0, 1, sizeof(int), std::size_t{kCount} + excess, 1};
  cudaGraph_t graph;
  cudaGraphNode_t node;
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &any));
  launch_graph(graph);
}

// As many blocks as the card has threads for, whatever registers the kernel turns out to need.
void fullest_grid() {
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  int* values = allocate();
  int count = kCount;
  void* arguments[] = {&values, &count};
  const int blocks = device.multiProcessorCount * device.maxThreadsPerMultiProcessor / 512;
  check(cudaLaunchCooperativeKernel(fill_and_sync, blocks, 512, arguments));
  int last = 0;
  check(cudaMemcpy(&last, values + kCount - 1, sizeof(int), cudaMemcpyDeviceToHost));
  check(last - 1);
}

// The first kernel ends only because the second runs meanwhile.
void kernels_that_meet() {
  int* values = allocate();
  fill<<<1, 128>>>(values, 0);
  await<<<1, 1, 0, new_stream()>>>(values + 1, 20000 * kMillisecond);
  overrun(values, kCount, new_stream());
  check(cudaDeviceSynchronize());
}

void launch_on_several_gpus() {
  int* values = allocate();
  overrun(values, kCount - excess);
  int count = kCount;
  void* arguments[] = {&values, &count};
  CUDA_LAUNCH_PARAMS launch{nullptr, 1, 1, 1, 128, 1, 1, 0, new_stream(), arguments};
  check(cudaGetFuncBySymbol(&launch.function, reinterpret_cast<const void*>(fill)));
  using Launch = CUresult(CUDA_LAUNCH_PARAMS*, unsigned, unsigned);
  check(driver_function<Launch>("cuLaunchCooperativeKernelMultiDevice")(&launch, 1, 0) ==
        CUDA_SUCCESS);
}

void too_much_shared() {
  int* values = allocate();
  overrun(values, kCount - excess);
  fill<<<1, 128, excess * 50000>>>(values, kCount);
}

void endless() {
  await<<<1, 1>>>(allocate(), (fixed ? 1 : 20000) * kMillisecond);
  fill<<<1, 128>>>(allocate(), kCount);
  check(cudaDeviceSynchronize());
}

void oversized_stack() {
  sum_on_stack<<<1, 1>>>(allocate());
  check(cudaDeviceSynchronize());
  std::exit(4);
}

void null_pointer() {
  fill_through<<<1, 1>>>(reinterpret_cast<int**>(allocate()));
  check(cudaDeviceSynchronize());
}

void null_pointer_in_queue() {
  int* values = allocate();
  int** nulls = reinterpret_cast<int**>(allocate());
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, fill_through));  // this loads it
  fill_later(values, nullptr);
  fill_through<<<1, 1>>>(nulls);
  fill<<<1, 128>>>(values, kCount);
  check(cudaDeviceSynchronize());
}

// Threads, contexts, processes and code.

void threads() {
  std::vector<std::thread> workers(8);
  for (std::thread& worker : workers) {
    worker = std::thread([] {
      for (int round = 0; round < 20; ++round) {
        int* values;
        check(cudaMalloc(&values, kBytes));
        overrun(values, kCount, cudaStreamPerThread);
        check(cudaFree(values));
      }
    });
  }
  for (std::thread& worker : workers) worker.join();
}

void after_reset() {
  int* values = allocate();
  overrun(values, kCount - excess);
  check(cudaFree(values));
  check(cudaDeviceReset());
  plain();
}

void reset_while_busy() {
  fill_later(allocate(), nullptr);
  check(cudaDeviceReset());
  plain();
}

void second_context() {
  overrun(allocate(), kCount - excess);
  CUcontext context;
  check(DRIVER(cuCtxCreate)(&context, nullptr, 0, 0));
  fill<<<1, 128>>>(allocate(), kCount + excess);
  check(DRIVER(cuCtxDestroy)(context));
}

void child_process() {
  overrun(allocate(), kCount - excess);
  run_child("plain");
  std::exit(0);  // the child has printed the verdict
}

std::string compile(const char* source, std::vector<const char*> options = {}) {
  nvrtcProgram compilation;
  check(nvrtcCreateProgram(&compilation, source, "set.cu", 0, nullptr, nullptr));
  check(nvrtcCompileProgram(compilation, options.size(), options.data()));
  std::size_t size;
  check(nvrtcGetPTXSize(compilation, &size));
  std::string ptx(size, '\0');
  check(nvrtcGetPTX(compilation, ptx.data()));
  return ptx;
}

void load_and_set_last(const void* image, int* values) {
  int index = kCount - 1 + excess;
  void* arguments[] = {&values, &index};
  CUmodule module;
  CUfunction set;
  check(DRIVER(cuModuleLoadData)(&module, image));
  check(DRIVER(cuModuleGetFunction)(&set, module, "set"));
  check(DRIVER(cuLaunchKernel)(set, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  check(cudaDeviceSynchronize());
  check(DRIVER(cuModuleUnload)(module));
}

void compiled_at_run_time() {
  const std::string ptx = compile(R"(extern "C" __global__ void set(int* p, int i) { p[i] = 1; })");
  for (int i = 0; i < 2; ++i) load_and_set_last(ptx.c_str(), allocate());
}

void linked_at_run_time() {
  int* values = allocate();
  CUlinkState link;
  check(DRIVER(cuLinkCreate)(0, nullptr, nullptr, &link));
  for (const char* source : {"__device__ void put(int* p) { *p = 1; }",
                             R"(__device__ void put(int* p);
                                extern "C" __global__ void set(int* p, int i) { put(p + i); })"}) {
    std::string ptx = compile(source, {"-rdc=true"});
    check(DRIVER(cuLinkAddData)(link, CU_JIT_INPUT_PTX, ptx.data(), ptx.size(), "", 0, nullptr,
                                nullptr));
  }
  void* cubin;
  check(DRIVER(cuLinkComplete)(link, &cubin, nullptr));
  load_and_set_last(cubin, values);
}

int main(int argc, char** argv) {
#define SCENARIO(name) \
  {                    \
    #name, name        \
  }
  const std::map<std::string, void (*)()> scenarios{SCENARIO(plain),
                                                    SCENARIO(pitched),
                                                    SCENARIO(pinned),
                                                    SCENARIO(registered),
                                                    SCENARIO(pooled),
                                                    SCENARIO(variable),
                                                    SCENARIO(virtual_memory),
                                                    SCENARIO(freed),
                                                    SCENARIO(freed_pinned),
                                                    SCENARIO(freed_in_stream),
                                                    SCENARIO(freed_in_blocking_stream),
                                                    SCENARIO(freed_before_event),
                                                    SCENARIO(freed_twice),
                                                    SCENARIO(most_of_the_card),
                                                    SCENARIO(many_pooled_blocks),
                                                    SCENARIO(copy),
                                                    SCENARIO(copy_rows),
                                                    SCENARIO(copy_batch),
                                                    SCENARIO(copy_batch_of_boxes),
                                                    SCENARIO(copy_node),
                                                    SCENARIO(memset_node),
                                                    SCENARIO(memset_as_any_node),
                                                    SCENARIO(launch_on_several_gpus),
                                                    SCENARIO(never_waited_for),
                                                    SCENARIO(recursion),
                                                    SCENARIO(captured),
                                                    SCENARIO(captured_while_busy),
                                                    SCENARIO(graph_node),
                                                    SCENARIO(fullest_grid),
                                                    SCENARIO(kernels_that_meet),
                                                    SCENARIO(too_much_shared),
                                                    SCENARIO(endless),
                                                    SCENARIO(oversized_stack),
                                                    SCENARIO(null_pointer),
                                                    SCENARIO(null_pointer_in_queue),
                                                    SCENARIO(threads),
                                                    SCENARIO(after_reset),
                                                    SCENARIO(reset_while_busy),
                                                    SCENARIO(second_context),
                                                    SCENARIO(child_process),
                                                    SCENARIO(compiled_at_run_time),
                                                    SCENARIO(linked_at_run_time)};
  program = argv[0];
  fixed = argc > 2 && argv[2] == std::string("fixed");
  excess = fixed ? 0 : 1;
  scenarios.at(argv[1])();
  std::puts("ok");
}
