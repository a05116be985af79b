// Links only where OpenMP's runtime is installed. As a library, it brings that runtime's functions along.
#include <omp.h>

int main(void) { return omp_get_max_threads(); }
