// The kernel that a harness compiles at 32 points, and a plain program at one.
#pragma once

template <class T, int TILE, int PAD>
__global__ void transpose_tiles(const T* from, T* to, int rows, int columns) {
  __shared__ T tile[TILE][TILE + PAD];
  const int first_row = blockIdx.y * TILE;
  const int first_column = blockIdx.x * TILE;
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  if (first_row + y < rows && first_column + x < columns) {
    tile[y][x] = from[(first_row + y) * columns + first_column + x];
  }
  __syncthreads();
  if (first_column + y < columns && first_row + x < rows) {
    to[(first_column + y) * rows + first_row + x] = tile[x][y];
  }
}

template <class T, int TILE, int PAD>
void transpose(const T* from, T* to, int rows, int columns) {
  const dim3 grid((columns + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
  transpose_tiles<T, TILE, PAD><<<grid, dim3(TILE, TILE)>>>(from, to, rows, columns);
}
