#define SCALE 1
extern "C" double dot(int count, const double* x, int step_x, const double* y, int step_y);
