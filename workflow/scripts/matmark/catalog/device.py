"""What a device is and can do, in the same terms for every API."""

from dataclasses import dataclass, field

from matmark.declared_backends import BACKENDS

KINDS = ("discrete", "integrated", "virtual", "cpu")  # best first


@dataclass(frozen=True)
class MatrixShape:
    """One product that a subgroup's matrix unit offers: m×k times k×n, summed in 32 bits."""

    element: str  # float16, bfloat16 or uint8
    m: int
    n: int
    k: int


@dataclass(frozen=True)
class Device:
    backend: str
    index: int
    name: str
    kind: str
    api_version: str
    driver_version: str
    memory_bytes: int
    max_buffer_bytes: int
    cache_bytes: int  # the last level; an upper estimate where the API does not say
    compute_units: int  # 0 where the API does not say
    max_block: tuple[int, int, int] = (1, 1, 1)
    max_block_threads: int = 1
    max_grid: tuple[int, int, int] = (1, 1, 1)
    shared_bytes: int = 0  # the most that one block can have
    core_cache_bytes: int = 0  # the L2 cache of one of the host's cores, where the system says
    subgroup_size: int = 1
    compute_capability: int = 0  # CUDA's, as 90 for 9.0
    max_loop_iterations: int = 2**31 - 1  # of all loops in one invocation; lavapipe silently stops there
    # What descriptors can ask for. A dtype's feature says that kernels can use the type,
    # subnormals that float32 arithmetic keeps them, and exact_matrix_sums that any matrix units are known
    # to add whole numbers exactly.
    features: frozenset[str] = frozenset()
    matrix_shapes: tuple[MatrixShape, ...] = ()
    # The peers' libraries and the compiler, with versions. One that is missing is absent.
    libraries: dict[str, str] = field(default_factory=dict)
    # These two tell that devices of different APIs are one GPU.
    uuid: str = ""  # 32 hexadecimal digits, in lower case
    pci_address: str = ""  # as 0000:3b:00
    lacks_openmp: bool = False  # the host's compiler does, so that what it builds runs on one thread
    caveat: str = ""  # says so if the driver is software, or translates to another API
    details: dict[str, str] = field(default_factory=dict)  # further lines for `matmark devices`

    @property
    def id(self) -> str:
        return f"{self.backend}:{self.index}"

    @property
    def identity(self) -> tuple[str, ...]:
        """Equal for devices whose timings can stand side by side: the same model and driver."""
        return (self.backend, self.name, self.kind, self.api_version, self.driver_version)

    @property
    def is_host(self) -> bool:
        return BACKENDS[self.backend].is_host

    @property
    def is_software(self) -> bool:
        return self.kind == "cpu" and not self.is_host

    def is_same_gpu(self, other: "Device") -> bool:
        """Whether the two are one GPU, perhaps under different APIs."""
        if self.uuid and other.uuid:
            return self.uuid == other.uuid
        return bool(self.pci_address) and self.pci_address == other.pci_address
