void turn(int rows, int columns, const T* from, T* to) {
    for (int at = 0; at < rows * columns; at++) to[at % columns * rows + at / columns] = from[at];
}

void scale_and_multiply(int m, int n, int k, T alpha, const T* a, const T* turned, T* c) {
    for (int at = 0; at < m * n; at++) {
        T sum = START;
        for (int p = 0; p < k; p++) sum += a[at / n * k + p] * turned[at % n * k + p];
        c[at] = alpha * sum;
    }
}
