#pragma once

template <class T>
__global__ void gather(const T* table, int pitch, const int* picks, T* out) {
  out[threadIdx.x] = table[picks[threadIdx.x] * pitch];
}
