// A whole program: a kernel, a function that launches it, and main.
#include <iostream>

#define WITHOUT_CUBLAS  // nvcc reads the real headers, and a toolkit may lack that one
#include "templated.cuh"

void run_product(size_t M, size_t N, size_t K, const float* A, const float* B, float* C) {
    cudaMemsetAsync(C, 0, M * N * sizeof(float));
    product<float, 8><<<dim3((N + 7) / 8, (M + 7) / 8), 64>>>(M, N, K, 1, A, B, 0, C);
}

int main() { std::cout << "not called\n"; }
