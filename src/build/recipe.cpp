#include "build/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include "build/build_environment.hpp"
#include "support/process.hpp"

namespace tilefuzz::build {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

Arguments operator+(Arguments left, const Arguments& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// A module runs a reference for every case, so it is optimized. A program is not, so that each of
// its calls keeps a frame for reports to name.
Arguments host_flags(Product product) {
  if (product == Product::Program) return {"-g1", "-fPIE"};
  // A tail call would drop the line that launched a kernel from the stack.
  return {"-g1", "-O2", "-fno-optimize-sibling-calls", "-fPIC", "-fvisibility=hidden"};
}

std::string compute_number(const Variant& variant) {
  return variant.arch.substr(std::string_view("sm_").size());
}

// Returns the flags in the form that g++ and clang read from an @file.
std::string preprocessor_flags(const Job& job, const fs::path& headers) {
  Arguments flags = {"-DTILEFUZZ_CHECKED", fmt::format("-DTILEFUZZ_ARCH=\"{}\"", job.variant.arch)};
  for (const std::string& define : job.flags.defines) flags.push_back("-D" + define);
  for (const std::string& folder : job.flags.include_folders) flags.push_back("-I" + folder);
  flags.push_back("-I" + headers.string());
  flags.emplace_back("-Wp,-v");  // lists the folders that are searched

  std::string text;
  for (const std::string& flag : flags) {
    for (const char letter : flag) {
      if (std::string_view(" \t\r\n\"'\\").find(letter) != std::string_view::npos) text += '\\';
      text += letter;
    }
    text += '\n';
  }
  return text;
}

// A product holds PTX only, and no compiler reads the inline assembly in it. The cpu device would
// run all that sm_90a has, so for any other arch ptxas must say whether the arch has it too.
bool needs_ptx_check(const Job& job) { return job.variant.arch != "sm_90a"; }

// For a virtual arch, ptxas checks the text and generates nothing.
void add_ptx_check(Recipe& recipe, const Job& job, const Toolkit& toolkit) {
  if (!needs_ptx_check(job)) return;
  // clang writes file names as they are, and ptxas takes only ASCII.
  recipe.steps.push_back({"/bin/sh", "-c", R"(LC_ALL=C tr '\200-\377' _ <unit.ptx >ascii.ptx)"});
  recipe.steps.push_back({toolkit.root / "bin/ptxas", "-w",
                          "-arch=compute_" + compute_number(job.variant), "ascii.ptx"});
}

bool is_relocatable(const Recipe& recipe, const Job& job) {
  static const std::regex flag("(-rdc|--relocatable-device-code)[= ]true");
  return job.flags.is_relocatable || std::ranges::any_of(recipe.environment, [](const auto& entry) {
           return entry.first.starts_with("NVCC_") && std::regex_search(entry.second, flag);
         });
}

std::string gencode_of(const Variant& variant) {
  return fmt::format("-gencode=arch=compute_{0},code=compute_{0}", compute_number(variant));
}

void add_nvcc_steps(Recipe& recipe, const Job& job, const Toolkit& toolkit) {
  // After an #error, only the preprocessor itself lists the headers that it read.
  Arguments host = host_flags(job.product) + Arguments{"@preprocessor-flags", "-MD", "-MFhost.d"};
  // The loader merges such symbols across modules, whatever their visibility.
  const bool is_gcc = find_host_compiler().filename().string().find("clang") == std::string::npos;
  if (job.product == Product::Module && is_gcc) host.emplace_back("-fno-gnu-unique");
  // The assembler reads the files of an .incbin.
  if (is_gcc) host = host + Arguments{"-Xassembler", "--MD", "-Xassembler", "assembler.d"};
  recipe.tools.push_back(toolkit.nvcc);
  recipe.steps.push_back(Arguments{toolkit.nvcc, "-std=c++17", "--expt-relaxed-constexpr", "-w",
                                   gencode_of(job.variant),
                                   fmt::format("-Xcompiler={}", fmt::join(host, ","))} +
                         device_flags(job.variant.build) +
                         Arguments{"-MD", "-MF", "unit.d", "-c", "unit.cu", "-o", "unit.o"});
  if (needs_ptx_check(job)) recipe.steps.back().emplace_back("--keep");
  if (is_relocatable(recipe, job)) {
    recipe.steps.back().emplace_back("-rdc=true");
    recipe.steps.push_back({toolkit.nvcc, gencode_of(job.variant), "-Xcompiler=-fPIC", "-dlink",
                            "-L" + toolkit.library_folder.string(), "unit.o", "-o", "link.o"});
  }
  add_ptx_check(recipe, job, toolkit);
}

// What nvcc gives every source, and clang does not. CUTLASS leaves out TMA and wgmma without the
// version, and host code often calls min and max.
constexpr std::string_view kAsInNvcc = R"(
#ifndef __CUDACC_VER_MAJOR__
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#endif
#define TILEFUZZ_MIN_MAX(Result, A, B) \
  static inline __host__ Result min(A a, B b) { return (Result)b < (Result)a || a != a ? b : a; } \
  static inline __host__ Result max(A a, B b) { return (Result)a < (Result)b || a != a ? b : a; }
#define TILEFUZZ_EACH_PAIR(Narrow, Wide) \
  TILEFUZZ_MIN_MAX(Narrow, Narrow, Narrow) TILEFUZZ_MIN_MAX(Wide, Wide, Wide) \
  TILEFUZZ_MIN_MAX(Wide, Narrow, Wide) TILEFUZZ_MIN_MAX(Wide, Wide, Narrow)
TILEFUZZ_EACH_PAIR(int, unsigned)
TILEFUZZ_EACH_PAIR(long, unsigned long)
TILEFUZZ_EACH_PAIR(long long, unsigned long long)
TILEFUZZ_EACH_PAIR(float, double)
)";

// Left to itself, clang also assembles the PTX, and lists only the headers of the host's pass.
void add_clang_steps(Recipe& recipe, const Job& job, const Toolkit& toolkit) {
  if (job.flags.is_relocatable) throw std::runtime_error("-rdc=true needs a build with nvcc");
  const fs::path clang = find_clang();
  recipe.tools.push_back(clang);
  // clang includes this header always, but only a toolkit with cuRAND has it.
  recipe.files["absent/curand_mtgp32_kernel.h"] = "";
  recipe.files["unit.cu"].insert(0, kAsInNvcc);
  // clang knows no family targets. It builds for the plain one, whose name the PTX then changes.
  const std::string& arch = job.variant.arch;
  const bool is_family = arch.ends_with('f');
  const std::string known_arch = arch.substr(0, arch.size() - (is_family ? 1 : 0));
  Arguments common = {clang,
                      "-std=c++17",
                      "-w",
                      "--cuda-path=" + toolkit.root.string(),
                      "--cuda-gpu-arch=" + known_arch,
                      "--no-offload-new-driver",
                      "@preprocessor-flags",
                      "-isystem" + (toolkit.include_folder / "cccl").string(),
                      "-idirafterabsent",
                      "-MD",
                      "unit.cu"};
  // Without this, another toolkit's headers in /usr/local/include would come first.
  if (toolkit.include_folder != "/usr/include") {
    common.push_back("-isystem" + toolkit.include_folder.string());
  }
  Arguments for_device = common + device_flags(job.variant.build) +
                         Arguments{"--cuda-device-only", "-MFdevice.d", "-S", "-o", "unit.ptx"};
  if (is_family) for_device.emplace_back("-D__CUDA_ARCH_FAMILY_SPECIFIC__=__CUDA_ARCH__");
  recipe.steps.push_back(for_device);
  if (is_family) {
    recipe.steps.push_back(
        {"sed", "-i", fmt::format(R"(s/^\.target {}/&f/)", known_arch), "unit.ptx"});
  }
  add_ptx_check(recipe, job, toolkit);
  recipe.steps.push_back(
      {toolkit.root / "bin/fatbinary", "-64", "--create=unit.fatbin",
       fmt::format("--image3=kind=ptx,sm={},file=unit.ptx", compute_number(job.variant))});
  recipe.steps.push_back(common + host_flags(job.product) +
                         Arguments{"--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary",
                                   "-Xclang", "unit.fatbin", "-MFhost.d", "-c", "-o", "unit.o"});
}

// g++ leaves a folder of LIBRARY_PATH out while it is missing, and only GNU ld says where it looks.
void add_library_candidates(Recipe& recipe, const Job& job) {
  Arguments folders = job.flags.library_folders;
  if (const auto path = recipe.environment.find("LIBRARY_PATH"); path != recipe.environment.end()) {
    std::istringstream entries(path->second);
    for (std::string folder; std::getline(entries, folder, ':');) folders.push_back(folder);
  }
  for (const fs::path folder : folders) {
    for (const std::string& library : job.flags.libraries) {
      if (library.starts_with(':')) {
        recipe.libraries.push_back(folder / library.substr(1));
      } else {
        recipe.libraries.push_back(folder / fmt::format("lib{}.so", library));
        recipe.libraries.push_back(folder / fmt::format("lib{}.a", library));
      }
    }
  }
}

// The programs that the compilers start. NVIDIA's wheels update them apart from nvcc.
void add_indirect_tools(Recipe& recipe, const Toolkit& toolkit) {
  for (const char* part : {"bin/nvcc", "bin/nvcc.profile", "bin/cudafe++", "bin/ptxas",
                           "bin/fatbinary", "nvvm/bin/cicc", "nvvm/libdevice/libdevice.10.bc"}) {
    recipe.tools.push_back(toolkit.root / part);
  }
  for (const char* name : {"gcc", "as", "ld"}) {
    if (const auto program = find_program(name)) recipe.tools.push_back(*program);
  }
}

void add_link_steps(Recipe& recipe, const Job& job, const Toolkit& toolkit) {
  const fs::path linker = find_host_compiler();
  recipe.tools.push_back(linker);
  recipe.steps.push_back(
      {linker, "-shared", "-nostdlib", "-Wl,-soname,libcuda.so.1", "driver.s", "-o", "libcuda.so"});

  // The new tags let LD_LIBRARY_PATH win over these folders, as the CPU device needs.
  Arguments link = {linker, "unit.o", "-o", Recipe::kProduct,
                    "-Wl,--enable-new-dtags,--as-needed,--verbose"};
  if (job.product == Product::Module) {
    link = link + Arguments{"-shared", "-Wl,-Bsymbolic,--no-undefined"};
  }
  for (const std::string& folder : job.flags.library_folders + Arguments{toolkit.library_folder}) {
    link = link + Arguments{"-L" + folder, "-Xlinker", "-rpath", "-Xlinker", folder};
  }
  link.emplace_back("-L.");
  for (const std::string& library : job.flags.libraries) link.push_back("-l" + library);
  if (!traits_of(job.variant.build).uses_clang && is_relocatable(recipe, job))
    link = link + Arguments{"link.o", "-lcudadevrt"};
  // NVIDIA's wheels hold the runtime only under its versioned name.
  const std::string runtime = exists(toolkit.library_folder / "libcudart.so")
                                  ? "-lcudart"
                                  : fmt::format("-l:libcudart.so.{}", toolkit.major_version);
  recipe.steps.push_back(link + Arguments{runtime, "libcuda.so", "-pthread", "-ldl"});
}

}  // namespace

std::vector<std::string> plain_compile_words(const Variant& variant) {
  if (traits_of(variant.build).uses_clang) {
    // Unlike nvcc, clang finds neither the toolkit's libraries nor CCCL by itself.
    const Toolkit toolkit = find_toolkit();
    return Arguments{find_clang().filename(),
                     "-std=c++17",
                     "-Wno-unknown-cuda-version",
                     "--cuda-path=" + toolkit.root.string(),
                     "--cuda-gpu-arch=" + variant.arch,
                     "-isystem" + (toolkit.include_folder / "cccl").string(),
                     "-L" + toolkit.library_folder.string(),
                     "-lcudart_static"} +
           device_flags(variant.build);
  }
  const std::string code =
      fmt::format("-gencode=arch=compute_{0},code=[sm_{0},compute_{0}]", compute_number(variant));
  return Arguments{"nvcc", "-std=c++17", "--expt-relaxed-constexpr", code} +
         device_flags(variant.build);
}

std::string plain_prelude(const Variant& variant) {
  return std::string(traits_of(variant.build).uses_clang ? kAsInNvcc : "");
}

Recipe plan(const Job& job, const fs::path& headers, const Toolkit& toolkit) {
  check_arch_name(job.variant.arch);
  Recipe recipe;
  recipe.environment = build_environment();
  recipe.files["unit.cu"] = fmt::format("{}\n#include \"{}\"\n", job.prelude, job.source.string());
  recipe.files["preprocessor-flags"] = preprocessor_flags(job, headers);
  if (traits_of(job.variant.build).uses_clang) {
    add_clang_steps(recipe, job, toolkit);
  } else {
    add_nvcc_steps(recipe, job, toolkit);
  }
  add_link_steps(recipe, job, toolkit);
  add_library_candidates(recipe, job);
  add_indirect_tools(recipe, toolkit);
  return recipe;
}

}  // namespace tilefuzz::build
