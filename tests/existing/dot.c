double dot(int count, const double* x, int step_x, const double* y, int step_y) {
    double class = 0;  // no name in C++
    for (int i = 0; i < count; i++) class += x[i * step_x] * y[i * step_y];
    return class;
}
