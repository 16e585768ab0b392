#pragma once

int blocks_for(int count);
// Right only for a whole number of blocks.
void fill_with_ones(int* out, int count);
