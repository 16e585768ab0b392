// Loads the library that its argument names, and calls it.
#include <dlfcn.h>

int main(int, char** arguments) {
  void* library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return 2;
  const int status = reinterpret_cast<int (*)()>(dlsym(library, "overrun"))();
  dlclose(library);
  return status;
}
