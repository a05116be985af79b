// Holds a stream until the host has queued all that is to be timed, so that the device then runs it
// without waiting for the host. It gives up after a while, since a library's call may wait for the stream.

__device__ unsigned long long now_ns() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// Several gates can be in the stream at once.
// Each takes the next number, and waits until the host has opened that many.
extern "C" __global__ void gate(const volatile unsigned* opened, unsigned* arrived, int patience_ns) {
  const unsigned long long deadline = now_ns() + patience_ns;
  const unsigned number = ++*arrived;
  while (static_cast<int>(*opened - number) < 0 && now_ns() < deadline) {
  }
}
