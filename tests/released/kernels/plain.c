// A source may use any name that matmark did not define at format version 1.
static const int BATCHED = 0, HAS_MODULUS = 0;
typedef T T_B;

void gemm(int m, int n, int k, T_C alpha, const T* a, const T_B* b, T_C beta, T_C* c) {
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            T_SUM sum = BATCHED + HAS_MODULUS;
            for (int front = 0; front < k; front += batch)
                for (int p = front; p < k && p < front + batch; p++)
                    sum += (T_SUM)a[A_COL_MAJOR ? p * m + i : i * k + p] * b[B_COL_MAJOR ? j * k + p : p * n + j];
            c[i * n + j] = alpha * sum + (beta ? (T_SUM)beta * c[i * n + j] : 0);
        }
}
