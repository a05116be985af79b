ELEMENT at(__global const ELEMENT* matrix, int row, int column, int row_bytes) {
    return matrix[row * row_bytes / ELEMENT_BYTES + column];
}
