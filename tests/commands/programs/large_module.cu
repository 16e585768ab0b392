// Loads 60 MB of PTX, as a library of templates has, and overruns a buffer in its last kernel.
#include <cuda.h>

#include <array>
#include <string>

int main() {
  std::string body = "(.param .u64 out) { .reg .f32 %f<4000>; .reg .b64 %rd;\nmov.f32 %f0, 1.0;\n";
  for (int i = 0; i < 1500; ++i) {
    const std::string source = ", %f" + std::to_string(i);
    body += "\tfma.rn.f32 \t%f" + std::to_string(i + 1);
    body.append(source).append(source).append(source).append(";\n");
  }
  body += "ld.param.u64 %rd, [out]; st.f32 [%rd+4], %f1500; ret; }\n";
  std::string text = ".version 8.0\n.target sm_75\n.address_size 64\n";
  std::string name;
  while (text.size() < 60'000'000) {
    name = "k" + std::to_string(text.size());
    text.append(".visible .entry ").append(name).append(body);
  }

  float* out = nullptr;
  cudaMalloc(&out, sizeof *out);
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  cuModuleLoadData(&module, text.c_str());
  cuModuleGetFunction(&kernel, module, name.c_str());
  std::array<void*, 1> arguments = {static_cast<void*>(&out)};
  cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments.data(), nullptr);
  return cudaDeviceSynchronize();
}
